#include "lang/token.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "lang/typography.h"
#include <math.h>

typedef struct {
  pool *pool;
  names *names;
  const source *source;
  LIST(token) tokens;
  int_list open; /* tokens of the brackets that are open */
  int at;
  text spelling; /* of the name that is being read */
} lexer;

static _Noreturn PRINTF_LIKE(3, 4) void refuse(const lexer *lexer, int offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(pool_trap(lexer->pool), CDAE_ERROR_MODEL, (place){lexer->source, offset}, format, arguments);
}

static int name_length(const char *at) {
  int length = 0;
  for (int size = 0;; length += size) {
    int code = plain_character(at + length, &size);
    if (!is_name_letter(code) && !(length && code >= '0' && code <= '9')) return length;
  }
}

static void add(lexer *lexer, int kind, int length) {
  PUSH(lexer->pool, lexer->tokens, (token){.kind = kind, .offset = lexer->at, .length = length});
  lexer->at += length;
}

/* "1e−3" from a PDF has a minus sign that number_scan does not know. */
static int scan_number(const char *at, double *value) {
  int length = number_scan(at, value);
  enum { MOST_DIGITS = 40, PLAIN_BYTES = 64 }; /* more than anyone typesets; and room for these with an exponent */
  if (length == 0 || length > MOST_DIGITS || (at[length] | 0x20) != 'e') return length;
  int size = 0;
  if (plain_character(at + length + 1, &size) != '-') return length;
  char plain[PLAIN_BYTES];
  format_into(plain, sizeof plain, "%.*se-%.9s", length, at, at + length + 1 + size);
  int whole = number_scan(plain, value);
  return whole > length ? whole + size - 1 : length;
}

static bool read_number(lexer *lexer) {
  const char *at = lexer->source->text + lexer->at;
  double value = 0;
  int length = scan_number(at, &value);
  if (length == 0) return false;
  int attached = name_length(at + length);
  const char *exponent = at + length + 1;
  if ((at[length] | 0x20) == 'd' && *exponent && strchr("+-0123456789", *exponent) && memchr(at, '.', (size_t)length))
    refuse(lexer, lexer->at + length,
           "a number is followed by a name\nwrite an exponent with `e`, as in 1.5e+01; to multiply, write `*`");
  if (attached)
    refuse(lexer, lexer->at + length, "a number is followed by a name\nto multiply, write `*`: %.*s*%.*s", length, at,
           attached, at + length);
  if (!isfinite(value)) refuse(lexer, lexer->at, "this number is too large for a double");
  add(lexer, TOKEN_NUMBER, length);
  LAST(lexer->tokens).number = value;
  return true;
}

/* Italic letters and ligatures become plain, so that 𝑠𝑖𝑛 is sin. A µ stays as it is typed, since people type both of
 * its spellings; `names` takes them as one. */
static void read_name(lexer *lexer) {
  enum { MICRO = 0xB5, OHM = 0x2126, FIRST_LIGATURE = 0xFB00 };
  static const char *const ligatures[] = {"ff", "fi", "fl", "ffi", "ffl"};
  const char *at = lexer->source->text + lexer->at;
  int length = name_length(at);
  if (length > LIMIT_NAME_BYTES)
    fail_at(pool_trap(lexer->pool), CDAE_ERROR_LIMIT, (place){lexer->source, lexer->at},
            "this name is longer than the limit of %d bytes", LIMIT_NAME_BYTES);
  lexer->spelling.count = 0;
  for (int i = 0, size = 0; i < length; i += size) {
    int code = text_character(at + i, &size);
    if (code < 0x80 || code == MICRO || code == OHM)
      text_bytes(&lexer->spelling, at + i, size);
    else if (code >= FIRST_LIGATURE && code < FIRST_LIGATURE + COUNT_OF(ligatures))
      text_add(&lexer->spelling, ligatures[code - FIRST_LIGATURE]);
    else
      text_add_character(&lexer->spelling, text_plain_letter(code));
  }
  add(lexer, TOKEN_NAME, length);
  LAST(lexer->tokens).name = names_add(lexer->names, lexer->spelling.items, lexer->spelling.count);
}

/* The next character that is no blank, from `at` on. Sets where it is. */
static int peek(const char **at) {
  int length = 0, code = 0;
  while ((code = plain_character(*at, &length)) == ' ') *at += length;
  return code;
}

/* The kind of the token so many before the next; a line end before the first. */
static int kind_before(const lexer *lexer, int back) {
  return lexer->tokens.items && back <= lexer->tokens.count ? lexer->tokens.items[lexer->tokens.count - back].kind
                                                            : TOKEN_LINE;
}

/* x/2×10³ is x/2000 to a reader, but would be 500 x here. `back` counts the tokens since the 2. */
static void refuse_split_number(const lexer *lexer, int back) {
  int before = kind_before(lexer, back + 1);
  if (lexer->tokens.items && kind_before(lexer, back) == TOKEN_NUMBER && (before == '/' || before == '^'))
    refuse(lexer, lexer->tokens.items[lexer->tokens.count - back].offset,
           "after `%c`, it is not clear whether the power of ten belongs to this number\nwrite a number such as 2e3, "
           "or add brackets",
           before);
}

/* x² and 10⁻³ become x^2 and 10^-3. */
static bool read_superscript(lexer *lexer) {
  const char *at = lexer->source->text + lexer->at;
  double value = 0;
  int length = scan_superscript(at, &value);
  if (length == 0) return false;
  int before = kind_before(lexer, 1);
  if (before == '/' || before == '*' || before == '-' || before == '.')
    refuse(lexer, lexer->at, "only a whole number can be a raised power\nwrite the power with `^`: x^(1/2), 10^-3");
  const char *after = at + length;
  int next = peek(&after);
  if (next == '(')
    refuse(lexer, lexer->at,
           "a power is followed by `(`\nwrite sin(x)^2 for a function's power, and `*` for a product");
  double again = 0;
  if (next == '\'' || next == SIGN_DOUBLE_PRIME || next == '^' || next == '[' || scan_superscript(after, &again))
    refuse(lexer, lexer->at, "it is not clear where this power ends\nwrite it with `^` and brackets: (x^2)'");
  if (!isfinite(value)) refuse(lexer, lexer->at, "this number is too large for a double");
  if (kind_before(lexer, 1) == TOKEN_NUMBER && LAST(lexer->tokens).number == 10 && kind_before(lexer, 2) == '*')
    refuse_split_number(lexer, 3);
  add(lexer, '^', length);
  lexer->at -= length; /* both tokens show the whole superscript in a message */
  add(lexer, TOKEN_NUMBER, length);
  LAST(lexer->tokens).number = value;
  return true;
}

/* Copying from a PDF often lowers an exponent, and 2×10⁻³ then arrives as 2×10−3, or 2·10³ as 2·103. `next` follows the
 * typeset sign of the product. */
static void refuse_lowered_exponent(const lexer *lexer, const char *next) {
  peek(&next);
  if (strncmp(next, "10", 2) != 0) return;
  const char *after = next + 2;
  bool lowered = *after >= '1' && *after <= '9';
  int sign = peek(&after), size = 0;
  if (sign == '-' || sign == '+') {
    plain_character(after, &size);
    after += size;
    int digit = peek(&after);
    lowered = digit >= '0' && digit <= '9';
  }
  if (lowered)
    refuse(lexer, lexer->at,
           "this may be a power of ten whose exponent is no longer raised\nwrite a number such as 2e-3, or `*` for a "
           "product");
  if (sign == '^') refuse_split_number(lexer, 1);
}

/* A raised dot is always a product. Beside a number, so is ×; elsewhere it may be a cross product. */
static void read_times_sign(lexer *lexer, int code, int length) {
  const char *next = lexer->source->text + lexer->at + length;
  int first = peek(&next);
  bool after_number = kind_before(lexer, 1) == TOKEN_NUMBER && kind_before(lexer, 2) != '^';
  if (code == SIGN_TIMES && !after_number && !(first >= '0' && first <= '9'))
    refuse(lexer, lexer->at, "`×` may be a product or a cross product\nwrite `*` for a product, or cross(a, b)");
  if (code == SIGN_TIMES || after_number) refuse_lowered_exponent(lexer, next);
  add(lexer, '*', length);
}

/* The bar that shows where a root ends is lost in copying. So √ is read only before a bracket, or before one number or
 * name that nothing follows. */
static void read_root(lexer *lexer, int length) {
  const char *operand = lexer->source->text + lexer->at + length;
  bool bracketed = peek(&operand) == '(';
  double value = 0;
  int size = name_length(operand) ? name_length(operand) : scan_number(operand, &value);
  const char *after = operand + size;
  int next = peek(&after);
  bool ends = next == '\0' || (next == '\n' && !lexer->open.count) || (next < 0x80 && strchr(")],;", next)) ||
              (next == '#' && !lexer->open.count);
  if (!bracketed && !(size && ends))
    refuse(lexer, lexer->at, "it is not clear where this root ends\nwrite it with brackets: sqrt(g/l)");
  add(lexer, TOKEN_NAME, length);
  LAST(lexer->tokens).name = names_add(lexer->names, "sqrt", (int)strlen("sqrt"));
  if (bracketed) return;
  lexer->at = (int)(operand - lexer->source->text);
  add(lexer, '(', 0);
  if (!read_number(lexer)) read_name(lexer);
  add(lexer, ')', 0);
}

static void read_string(lexer *lexer, int quote_length) {
  const char *from = lexer->source->text + lexer->at + quote_length;
  int length = 0;
  int size = 0;
  for (int code = 0; (code = plain_character(from + length, &size)) != '"'; length += size)
    if (code == '\n' || code == '\0') refuse(lexer, lexer->at, "this `\"` is never closed");
  add(lexer, TOKEN_STRING, quote_length + length + size);
  LAST(lexer->tokens).name = names_add(lexer->names, from, length);
}

static void read_bracket(lexer *lexer, int code) {
  if (code == '(' || code == '[') {
    if (lexer->open.count >= LIMIT_NESTING)
      fail_at(pool_trap(lexer->pool), CDAE_ERROR_LIMIT, (place){lexer->source, lexer->at},
              "brackets nest deeper than the limit of %d", LIMIT_NESTING);
    PUSH(lexer->pool, lexer->open, lexer->tokens.count);
  } else {
    if (lexer->open.count == 0) refuse(lexer, lexer->at, "this `%c` closes nothing", code);
    const token *opening = &lexer->tokens.items[lexer->open.items[--lexer->open.count]];
    if ((opening->kind == '(') != (code == ')'))
      refuse(lexer, opening->offset, "this `%c` is closed by a `%c` on line %d", opening->kind, code,
             place_line((place){lexer->source, lexer->at}));
  }
  add(lexer, code, 1);
}

static _Noreturn void refuse_character(const lexer *lexer, int code, int length) {
  const char *at = lexer->source->text + lexer->at;
  if (code < ' ' || (code >= 0x7F && code < 0xA0))
    refuse(lexer, lexer->at, "a control character (U+%04X) is out of place", (unsigned)code);
  refuse(lexer, lexer->at, "`%.*s` has no meaning in a model%s", length, at, character_advice(code));
}

static void read_punctuation(lexer *lexer, int code, int length) {
  int next_length = 0;
  int next = plain_character(lexer->source->text + lexer->at + length, &next_length);
  if (code == '*' && next == '*')
    add(lexer, '^', length + next_length);
  else if (code == '/' && next == '/')
    refuse(lexer, lexer->at, "`//` has no meaning in a model\na comment starts with `#`");
  else if (code == '=' && next == '=')
    refuse(lexer, lexer->at, "there is no `==`\na constraint has one `=`, and a condition uses <, <=, > or >=");
  else if ((code == '<' || code == '>') && next == '=')
    add(lexer, code == '<' ? TOKEN_AT_MOST : TOKEN_AT_LEAST, 2);
  else if (code == SIGN_AT_MOST || code == SIGN_AT_LEAST)
    add(lexer, code == SIGN_AT_MOST ? TOKEN_AT_MOST : TOKEN_AT_LEAST, length);
  else if (code == SIGN_DOUBLE_PRIME)
    add(lexer, '\'', 0), add(lexer, '\'', length);
  else if (code == SIGN_TIMES || (code == '*' && length > 1))
    read_times_sign(lexer, code, length);
  else if (code == '.' && next && next < 0x80 && strchr("*/^'", next))
    refuse(lexer, lexer->at, "there is no `.%c`\n%s", next,
           next == '\''
               ? "write transpose(A)"
               : "leave out the point: `/`, `^` and the scalar functions go entry by entry, and so does diag(a)*b");
  else if (code == SIGN_ROOT)
    read_root(lexer, length);
  else if (code == ';' && lexer->open.count)
    refuse(lexer, lexer->at, "`;` inside brackets\nwrite a matrix row by row: [[a, b], [c, d]]");
  else if (code == ';')
    add(lexer, TOKEN_LINE, length);
  else if (code < 0x80 && strchr("()[]", code))
    read_bracket(lexer, code);
  else if (code < 0x80 && strchr("+-*/^',:.=~<>", code))
    add(lexer, code, length);
  else
    refuse_character(lexer, code, length);
}

const token *tokenize(pool *pool, names *names, const source *source) {
  lexer lexer = {.pool = pool, .names = names, .source = source, .spelling.pool = pool};
  for (const char *at = source->text; *at; at = source->text + lexer.at) {
    int length = 0;
    int code = plain_character(at, &length);
    if (code == '#') {
      lexer.at += (int)strcspn(at, "\n");
    } else if (code == ' ' || (code == '\n' && lexer.open.count)) {
      lexer.at += length;
    } else if (code == '\n') {
      add(&lexer, TOKEN_LINE, 1);
    } else if (code == '"') {
      read_string(&lexer, length);
    } else if (is_name_letter(code)) {
      read_name(&lexer);
    } else if (!read_number(&lexer) && !read_superscript(&lexer)) {
      read_punctuation(&lexer, code, length);
    }
  }
  if (lexer.open.count) {
    const token *opening = &lexer.tokens.items[LAST(lexer.open)];
    refuse(&lexer, opening->offset, "this `%c` is never closed", opening->kind);
  }
  add(&lexer, TOKEN_LINE, 0);
  add(&lexer, TOKEN_END, 0);
  return lexer.tokens.items;
}
