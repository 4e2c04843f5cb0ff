#include "lang/token.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include <math.h>

typedef struct {
  pool *pool;
  names *names;
  const source *source;
  LIST(token) tokens;
  int_list open; /* tokens of the brackets that are open */
  int at;
} lexer;

static _Noreturn PRINTF_LIKE(3, 4) void refuse(const lexer *lexer, int offset, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(pool_trap(lexer->pool), CDAE_ERROR_MODEL, (place){lexer->source, offset}, format, arguments);
}

/* What typography makes of ASCII, undone. */
static int plain_character(const char *at, int *length) {
  int code = text_character(at, length);
  if (code >= 0x2000 && code <= 0x200F) return ' ';
  switch (code) {
  case '\t':
  case '\v':
  case '\f':
  case 0x1A:
  case 0xA0:
  case 0xAD:
  case 0x202F:
  case 0x205F:
  case 0x2060:
  case 0x3000:
  case 0xFEFF: return ' ';
  case 0x2010:
  case 0x2011:
  case 0x2013:
  case 0x2212: return '-';
  case 0xB4:
  case 0x2B9:
  case 0x2BC:
  case 0x2018:
  case 0x2019:
  case 0x2032: return '\'';
  case 0xB7:
  case 0x2217:
  case 0x2219:
  case 0x22C5: return '*';
  case 0x201C:
  case 0x201D:
  case 0x201E: return '"';
  case 0x2215:
  case 0xF7: return '/';
  case 0x2C6: return '^';
  case 0x2DC:
  case 0x223C: return '~';
  default: return code;
  }
}

static bool is_letter(int code) {
  if (code < 0x80) return code == '_' || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
  if (code < 0xC0) return code == 0xB5;
  if (code >= 0x2000 && code <= 0x303F) return (code >= 0x2080 && code <= 0x209C) || (code >= 0x2100 && code <= 0x214F);
  return code != 0xD7 && code != 0xFFFD;
}

static int name_length(const char *at) {
  int length = 0;
  for (int size = 0;; length += size) {
    int code = plain_character(at + length, &size);
    if (!is_letter(code) && !(length && code >= '0' && code <= '9')) return length;
  }
}

static void add(lexer *lexer, int kind, int length) {
  PUSH(lexer->pool, lexer->tokens, (token){.kind = kind, .offset = lexer->at, .length = length});
  lexer->at += length;
}

/* "1e−3" from a PDF has a minus sign that number_scan does not know. */
static int scan_number(const char *at, double *value) {
  int length = number_scan(at, value);
  if (length == 0 || length > 40 || (at[length] | 0x20) != 'e') return length;
  int size = 0;
  if (plain_character(at + length + 1, &size) != '-') return length;
  char plain[64];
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
  if (attached)
    refuse(lexer, lexer->at + length, "a number is followed by a name\nto multiply, write `*`: %.*s*%.*s", length, at,
           attached, at + length);
  if (!isfinite(value)) refuse(lexer, lexer->at, "this number is too large for a double");
  add(lexer, TOKEN_NUMBER, length);
  LAST(lexer->tokens).number = value;
  return true;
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
  const char *fix = code == 0xD7                   ? "\nwrite `*` for a product, or cross(a, b)"
                    : code == 0xB2 || code == 0xB3 ? "\nwrite a power with `^`: x^2"
                    : code == 0xB0                 ? "\nwrite degrees as 90*deg"
                    : code == '%'                  ? "\na comment starts with `#`, and a remainder is mod(a, b)"
                    : code == '&' || code == '!'   ? "\nconditions join with `and`, `or` and `not`"
                    : code == '|'                  ? "\nwrite abs(x), norm(v), or `or`"
                    : code == '{' || code == '}'   ? "\nbrackets are ( ) and [ ]"
                                                   : "";
  if (code < ' ' || (code >= 0x7F && code < 0xA0))
    refuse(lexer, lexer->at, "a control character (U+%04X) is out of place", (unsigned)code);
  refuse(lexer, lexer->at, "`%.*s` has no meaning in a model%s", length, at, fix);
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
  else if (code == 0x2264 || code == 0x2265)
    add(lexer, code == 0x2264 ? TOKEN_AT_MOST : TOKEN_AT_LEAST, length);
  else if (code == 0x2033)
    add(lexer, '\'', 0), add(lexer, '\'', length);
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
  lexer lexer = {.pool = pool, .names = names, .source = source};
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
    } else if (is_letter(code)) {
      if (name_length(at) > LIMIT_NAME_BYTES)
        fail_at(pool_trap(pool), CDAE_ERROR_LIMIT, (place){source, lexer.at},
                "this name is longer than the limit of %d bytes", LIMIT_NAME_BYTES);
      add(&lexer, TOKEN_NAME, name_length(at));
      LAST(lexer.tokens).name = names_add(names, at, LAST(lexer.tokens).length);
    } else if (!read_number(&lexer)) {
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
