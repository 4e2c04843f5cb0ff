/* Parses an expression by Dijkstra's shunting yard. Each operator waits on a stack until its operands have been
 * emitted, so nothing recurses. */
#include "base/text.h"
#include "lang/syntax.h"

/* An operator, or an open bracket, that waits for its operands. */
typedef struct pending {
  instruction instruction;
  int precedence; /* BRACKET for a bracket */
  bool groups;    /* a plain ( ) */
  int branch;     /* the DO_THEN or DO_ELSE that waits for its length, or -1 */
} pending;

enum { BRACKET, KEYWORD, OR, AND, NOT, COMPARE, SUM, PRODUCT, NEGATE, POWER };

parser parser_start(pool *pool, names *names, const source *source) {
  const token *first = tokenize(pool, names, source);
  return (parser){.pool = pool, .names = names, .source = source, .first = first, .at = first};
}

bool parser_sees_word(const parser *parser, const char *word) {
  return parser->at->kind == TOKEN_NAME && strcmp(parser->names->list.items[parser->at->name], word) == 0;
}

void parser_refuse(const parser *parser, const token *token, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(pool_trap(parser->pool), CDAE_ERROR_MODEL, (place){parser->source, token->offset}, format, arguments);
}

static int digits_of(const parser *parser, const token *at) {
  bool whole = at->kind == TOKEN_NUMBER && (int)strspn(parser->source->text + at->offset, "0123456789") == at->length;
  return whole ? at->length : 0;
}

/* Whether this token is a comma with three digits right after it. */
static bool starts_thousands(const parser *parser, const token *comma) {
  return comma->kind == ',' && comma[1].kind == TOKEN_NUMBER && comma[1].offset == comma->offset + 1 &&
         strspn(parser->source->text + comma[1].offset, "0123456789") == 3;
}

/* Refuses the comma if it may separate thousands: it follows one to three digits, of which the first is not 0. */
static void refuse_thousands(const parser *parser, const token *comma) {
  if (!starts_thousands(parser, comma)) return;
  const char *source = parser->source->text;
  const token *first = comma - 1;
  int digits = digits_of(parser, first);
  if (digits == 0 || digits > 3 || source[first->offset] == '0' || first->offset + digits != comma->offset) return;
  text joined = {.pool = parser->pool};
  text_bytes(&joined, source + first->offset, digits);
  for (const token *at = comma; starts_thousands(parser, at); at += 2)
    text_bytes(&joined, source + at[1].offset, at[1].length);
  if (joined.count > digits + 3) parser_refuse(parser, comma, "a number has no commas in it\nwrite %s", joined.items);
  parser_refuse(parser, comma, "a number has no commas in it\nwrite %s, or %.*s.%s if the comma is a decimal point",
                joined.items, digits, joined.items, joined.items + digits);
}

/* The 1.000 of 1.000,5 is a thousand. */
static const char *without_points(const parser *parser, const token *number) {
  text made = {.pool = parser->pool};
  for (const char *at = parser->source->text + number->offset, *end = at + number->length; at < end; at++)
    if (*at != '.') text_bytes(&made, at, 1);
  return text_string(&made);
}

void parser_expected(const parser *parser, const char *what) {
  const token *at = parser->at;
  const char *text = parser->source->text;
  if (at->kind == TOKEN_LINE || at->kind == TOKEN_END)
    parser_refuse(parser, at, "the line ends where %s should follow", what);
  if (at->kind == ',' && parser->code.count) refuse_thousands(parser, at);
  if (at->kind == ',' && at > parser->first && at[-1].kind == TOKEN_NUMBER && at[1].kind == TOKEN_NUMBER &&
      at[1].offset == at->offset + 1)
    parser_refuse(parser, at, "a comma is not a decimal point\nwrite %s.%.*s", without_points(parser, at - 1),
                  at[1].length, text + at[1].offset);
  if (parser->code.count && digits_of(parser, at - 1) && at->kind == TOKEN_NUMBER &&
      strspn(text + at->offset, "0123456789") == 3)
    parser_refuse(parser, at, "a number has no spaces in it\nwrite %.*s%.*s", at[-1].length, text + at[-1].offset,
                  at->length, text + at->offset);
  bool operand = at->kind == TOKEN_NAME || at->kind == TOKEN_NUMBER || at->kind == '(';
  parser_refuse(parser, at, "expected %s, not `%.*s`%s", what, at->length, text + at->offset,
                !operand || !parser->code.count ? ""
                : at[-1].kind == TOKEN_NAME     ? "\nto multiply, write `*`; a function takes brackets: sin(x)"
                                                : "\nto multiply, write `*`");
}

static instruction here(const parser *parser, action action) {
  return (instruction){.action = action,
                       .name = parser->at->name,
                       .number = parser->at->number,
                       .place = {parser->source, parser->at->offset}};
}

static void hold(parser *parser, action action, int precedence) {
  PUSH(parser->pool, parser->pending, (pending){here(parser, action), precedence, false, -1});
}

/* Emits the waiting operators that bind at least as tightly as `precedence`. */
static void release(parser *parser, int precedence) {
  for (; parser->pending.count && LAST(parser->pending).precedence >= precedence; parser->pending.count--)
    PUSH(parser->pool, parser->code, LAST(parser->pending).instruction);
}

static bool starts_operand(const token *token) {
  return token->kind == TOKEN_NAME || token->kind == TOKEN_NUMBER || token->kind == '(' || token->kind == '-';
}

/* Reads a prefix or an operand. Returns whether it was an operand. */
static bool read_operand(parser *parser) {
  const token *at = parser->at;
  bool in_call = parser->pending.count && LAST(parser->pending).instruction.action == DO_CALL;
  bool complete = false;
  if (at->kind == TOKEN_NUMBER || at->kind == TOKEN_STRING) {
    PUSH(parser->pool, parser->code, here(parser, at->kind == TOKEN_NUMBER ? DO_NUMBER : DO_STRING));
    complete = true;
  } else if (parser_sees_word(parser, "not") && starts_operand(at + 1)) {
    hold(parser, DO_NOT, NOT);
  } else if (at->kind == TOKEN_NAME && at[1].kind == '(' && at[2].kind == ')') {
    PUSH(parser->pool, parser->code, here(parser, DO_CALL));
    parser->at += 2;
    complete = true;
  } else if (at->kind == TOKEN_NAME && (at[1].kind == '(' || (at[1].kind == '=' && in_call))) {
    hold(parser, at[1].kind == '(' ? DO_CALL : DO_KEYWORD, at[1].kind == '(' ? BRACKET : KEYWORD);
    parser->at++;
  } else if (at->kind == TOKEN_NAME) {
    PUSH(parser->pool, parser->code, here(parser, DO_NAME));
    complete = true;
  } else if (at->kind == '(' || at->kind == '[') {
    hold(parser, DO_LIST, BRACKET);
    LAST(parser->pending).groups = at->kind == '(';
  } else if (at->kind == '-') {
    hold(parser, DO_NEGATE, NEGATE);
  } else if (at->kind == TOKEN_LINE && at > parser->first &&
             (parser->code.count || at[-1].kind == ',' || at[-1].kind == TOKEN_LINE || at[-1].kind == '=') &&
             at[1].kind != TOKEN_END) {
    /* the line goes on after an operator */
  } else if (at->kind != '+') {
    parser_expected(parser, "a value");
  }
  parser->at++;
  return complete;
}

static bool binary_operator(const parser *parser, action *found, int *precedence) {
  static const struct {
    int kind;
    action action;
    int precedence;
  } operators[] = {{'+', DO_ADD, SUM},
                   {'-', DO_SUBTRACT, SUM},
                   {'*', DO_MULTIPLY, PRODUCT},
                   {'/', DO_DIVIDE, PRODUCT},
                   {'^', DO_POWER, POWER},
                   {'<', DO_LESS, COMPARE},
                   {'>', DO_GREATER, COMPARE},
                   {TOKEN_AT_MOST, DO_AT_MOST, COMPARE},
                   {TOKEN_AT_LEAST, DO_AT_LEAST, COMPARE}};
  for (int i = 0; i < COUNT_OF(operators); i++) {
    if (operators[i].kind != parser->at->kind) continue;
    *found = operators[i].action;
    *precedence = operators[i].precedence;
    return true;
  }
  bool both = parser_sees_word(parser, "and");
  *found = both ? DO_AND : DO_OR;
  *precedence = both ? AND : OR;
  return both || parser_sees_word(parser, "or");
}

static void end_branch(parser *parser, pending *bracket) {
  if (bracket->branch >= 0) parser->code.items[bracket->branch].count = parser->code.count - bracket->branch - 1;
  bracket->branch = -1;
}

static void read_comma(parser *parser, pending *bracket) {
  action action = bracket->instruction.action;
  if (action == DO_INDEX || action == DO_SLICE)
    parser_refuse(parser, parser->at, "an index is one number\nfor an entry of a matrix, write A[i][j]");
  if (bracket->groups) parser_expected(parser, "`)`; a vector is written [a, b]");
  /* [1,500] is two numbers. But nobody writes a second number as 000 or 050. */
  if (parser->source->text[parser->at->offset + 1] == '0') refuse_thousands(parser, parser->at);
  end_branch(parser, bracket);
  int done = ++bracket->instruction.count;
  if (action != DO_CALL || done > 2 || strcmp(parser->names->list.items[bracket->instruction.name], "if") != 0) return;
  bracket->branch = parser->code.count;
  instruction branch = bracket->instruction;
  branch.action = done == 1 ? DO_THEN : DO_ELSE;
  PUSH(parser->pool, parser->code, branch);
}

/* Reads a comma, a colon or a closing bracket. Returns whether an operand is complete after it. */
static bool read_separator(parser *parser) {
  pending *bracket = &LAST(parser->pending);
  int kind = parser->at->kind;
  bool trailing_comma = kind == ',' && parser->at[1].kind == ']' && bracket->instruction.action == DO_LIST;
  if (trailing_comma) kind = (++parser->at)->kind;
  if (kind == ',') {
    read_comma(parser, bracket);
  } else if (kind == ':' && bracket->instruction.action == DO_INDEX) {
    bracket->instruction.action = DO_SLICE;
  } else if (kind == ')' || kind == ']') {
    end_branch(parser, bracket);
    bracket->instruction.count++;
    if (!bracket->groups) PUSH(parser->pool, parser->code, bracket->instruction);
    parser->pending.count--;
  } else {
    parser_expected(parser, "an operator, a comma or a closing bracket");
  }
  parser->at++;
  return kind == ')' || kind == ']';
}

/* Reads the `.f(` of x.f(a), or the whole `.f()`. Returns whether the call is complete. */
static bool read_member_call(parser *parser) {
  parser->at++;
  bool complete = parser->at[2].kind == ')';
  if (complete)
    PUSH(parser->pool, parser->code, here(parser, DO_CALL_MEMBER));
  else
    hold(parser, DO_CALL_MEMBER, BRACKET);
  parser->at += 2 + complete;
  return complete;
}

static bool read_postfix(parser *parser) {
  if (parser->at->kind == '.' && parser->at[1].kind == TOKEN_NAME) {
    parser->at++;
    PUSH(parser->pool, parser->code, here(parser, DO_MEMBER));
  } else if (parser->at->kind == '\'') {
    PUSH(parser->pool, parser->code, here(parser, DO_PRIME));
    LAST(parser->code).count = parser->at[1].kind == '*';
  } else {
    return false;
  }
  parser->at++;
  return true;
}

static expression read_to_end(parser *parser, bool ends_with_bracket) {
  place start = {parser->source, parser->at->offset};
  for (bool complete = false; parser->pending.count || !ends_with_bracket;) {
    action action = DO_ADD;
    int precedence = BRACKET;
    if (!complete) {
      complete = read_operand(parser);
    } else if (parser->at->kind == '.' && parser->at[1].kind == TOKEN_NAME && parser->at[2].kind == '(') {
      complete = read_member_call(parser);
    } else if (read_postfix(parser)) {
      continue;
    } else if (parser->at->kind == '[') {
      hold(parser, DO_INDEX, BRACKET);
      parser->at++;
      complete = false;
    } else if (binary_operator(parser, &action, &precedence)) {
      release(parser, precedence + (precedence == POWER || precedence == COMPARE));
      if (precedence == COMPARE && parser->pending.count && LAST(parser->pending).precedence == COMPARE)
        parser_refuse(
            parser, parser->at,
            "comparisons do not chain\nwrite a < x and x < b; as constraints, give each side a line of its own");
      hold(parser, action, precedence);
      parser->at++;
      complete = false;
    } else {
      release(parser, KEYWORD);
      if (parser->pending.count == 0) break;
      complete = read_separator(parser);
    }
  }
  return (expression){CLONE(parser->pool, instruction, parser->code.items, parser->code.count), parser->code.count,
                      start};
}

expression parse_expression(parser *parser) {
  parser->code.count = parser->pending.count = 0;
  return read_to_end(parser, false);
}

expression parse_arguments(parser *parser, int name) {
  parser->code.count = parser->pending.count = 0;
  hold(parser, DO_CALL, BRACKET);
  LAST(parser->pending).instruction.name = name;
  parser->at++;
  return read_to_end(parser, true);
}
