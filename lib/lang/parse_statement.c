#include "base/limits.h"
#include "base/text.h"
#include "lang/syntax.h"

static const char *keyword_of(const statement *statement);

static bool accept(parser *parser, int kind) {
  bool seen = parser->at->kind == kind;
  parser->at += seen;
  return seen;
}

static bool accept_word(parser *parser, const char *word) {
  bool seen = parser_sees_word(parser, word);
  parser->at += seen;
  return seen;
}

static void expect(parser *parser, int kind, const char *what) {
  if (!accept(parser, kind)) parser_expected(parser, what);
}

static void expect_word(parser *parser, const char *word) {
  if (!accept_word(parser, word)) parser_expected(parser, string_format(parser->pool, "`%s`", word));
}

static void read_name(parser *parser, statement *out) {
  out->place = (place){parser->source, parser->at->offset};
  out->name = parser->at->name;
  expect(parser, TOKEN_NAME, "a name");
  while (accept(parser, '[')) {
    if (out->subscript_count == MOST_SUBSCRIPTS)
      parser_refuse(parser, parser->at, "a name takes at most %d indices", MOST_SUBSCRIPTS);
    out->subscripts[out->subscript_count++] = parse_expression(parser);
    expect(parser, ']', "`]`, as in P[2][3]");
  }
  parser->code.count = 0;
}

static void read_arguments(parser *parser, statement *out) {
  out->is_function = true;
  while (!accept(parser, ')')) {
    if (out->arguments.count) expect(parser, ',', "`,` or `)`");
    if (out->arguments.count == LIMIT_ARGUMENTS)
      fail_at(pool_trap(parser->pool), CDAE_ERROR_LIMIT, out->place, "this %s passes the limit of %d arguments",
              out->kind == SAY_PART ? "part" : "function", LIMIT_ARGUMENTS);
    for (int i = 0; i < out->arguments.count && parser->at->kind == TOKEN_NAME; i++)
      if (out->arguments.items[i] == parser->at->name)
        parser_refuse(parser, parser->at, "two arguments have this name");
    PUSH(parser->pool, out->arguments, parser->at->name);
    expect(parser, TOKEN_NAME, "the name of an argument");
    if (out->kind != SAY_PART) continue;
    expression fallback = accept(parser, '=') ? parse_expression(parser) : (expression){0};
    PUSH(parser->pool, out->defaults, fallback);
  }
}

static void read_definition(parser *parser, statement *out) {
  read_name(parser, out);
  if (out->kind == SAY_LET && out->subscript_count == 0 && accept(parser, '(')) read_arguments(parser, out);
  expect(parser, '=', "`=` and a value");
  out->value = parse_expression(parser);
}

static void read_unknown(parser *parser, statement *out) {
  read_name(parser, out);
  if (parser->at->kind == ',')
    parser_refuse(parser, parser->at, "`%s` declares one name\ngive each a line of its own", keyword_of(out));
  out->is_guess = out->kind == SAY_COORD && accept(parser, '~');
  if (out->is_guess || accept(parser, '=')) out->value = parse_expression(parser);
  if (out->kind != SAY_INPUT) return;
  if (accept_word(parser, "within")) {
    out->low = parse_expression(parser);
    expect(parser, ',', "`,` and the upper limit");
    out->high = parse_expression(parser);
  }
  if (accept_word(parser, "every")) out->period = parse_expression(parser);
  if (parser_sees_word(parser, "within")) parser_refuse(parser, parser->at, "`within` comes before `every`");
}

static bool has_label(const token *at) {
  if (at->kind != TOKEN_NAME) return false;
  at++;
  for (int depth = 0; depth || at->kind == '['; at++) depth += (at->kind == '[') - (at->kind == ']');
  return at->kind == ':';
}

static void read_equation(parser *parser, statement *out) {
  out->left = parse_expression(parser);
  instruction last = out->left.code[out->left.length - 1];
  if (out->kind == SAY_CONSTRAINT && last.action >= DO_LESS && last.action <= DO_AT_LEAST && parser->at->kind != '=') {
    out->side = last.action == DO_LESS || last.action == DO_AT_MOST ? -1 : 1;
    if (last.action == DO_AT_MOST || last.action == DO_AT_LEAST) return;
    fail_at(pool_trap(parser->pool), CDAE_ERROR_MODEL, last.place,
            "a one-sided constraint lets its two sides touch\nwrite `%c=`", out->side < 0 ? '<' : '>');
  }
  out->is_guess = out->kind == SAY_START && accept(parser, '~');
  if (!out->is_guess) expect(parser, '=', out->kind == SAY_START ? "`=` or `~`" : "`=`");
  out->value = parse_expression(parser);
}

static void read_label(parser *parser, statement *out) {
  if (!has_label(parser->at)) return;
  read_name(parser, out);
  expect(parser, ':', "`:`");
}

static void read_constraint(parser *parser, statement *out) {
  read_label(parser, out);
  read_equation(parser, out);
  if (!out->side && parser_sees_word(parser, "bounce"))
    parser_refuse(parser, parser->at, "only a one-sided constraint, with `>=` or `<=`, can bounce");
  if (accept_word(parser, "bounce")) out->bounce = parse_expression(parser);
  if (accept_word(parser, "while")) out->condition = parse_expression(parser);
  if (parser_sees_word(parser, "bounce")) parser_refuse(parser, parser->at, "`bounce` comes before `while`");
}

static void read_loop(parser *parser, statement *out) {
  out->place = (place){parser->source, parser->at->offset};
  out->name = parser->at->name;
  expect(parser, TOKEN_NAME, "a name");
  expect_word(parser, "in");
  out->left = parse_expression(parser);
  expect(parser, ':', "`:`, as in 1:N");
  out->value = parse_expression(parser);
}

static void read_body(parser *parser, statement *out) {
  read_name(parser, out);
  if (parser->at->kind != '(') parser_expected(parser, "`(`, as in: body arm(mass = 1, inertia = [1, 1, 1], at = p)");
  out->value = parse_arguments(parser, out->name);
}

static void read_force(parser *parser, statement *out) {
  out->left = parse_expression(parser);
  expect_word(parser, "on");
  out->value = parse_expression(parser);
}

static void read_friction(parser *parser, statement *out) {
  read_label(parser, out);
  read_force(parser, out);
  if (accept_word(parser, "static")) out->static_limit = parse_expression(parser);
  if (parser_sees_word(parser, "while"))
    parser_refuse(parser, parser->at, "friction has no `while`\nswitch its limit instead: if(COND, LIMIT, 0)");
}

/* `every` may also be the model's own name, as in `when every > 1`. */
static void read_when(parser *parser, statement *out) {
  int next = parser_sees_word(parser, "every") ? parser->at[1].kind : 0;
  bool is_clock = next == TOKEN_NAME || next == TOKEN_NUMBER || next == '(' || next == TOKEN_LINE;
  parser->at += is_clock;
  *(is_clock ? &out->period : &out->condition) = parse_expression(parser);
  if (parser->at->kind == '=')
    parser_refuse(parser, parser->at,
                  "a condition compares with `<`, `<=`, `>` or `>=`\nfor a time, write: when t >= 1");
}

static void read_stop(parser *parser, statement *out) {
  expect_word(parser, "when");
  out->value = parse_expression(parser);
}

static void read_value(parser *parser, statement *out) {
  if (parser->at->kind == '=') parser_refuse(parser, parser->at, "`%s` takes no `=`", keyword_of(out));
  out->value = parse_expression(parser);
}

static void read_override(parser *parser, statement *out) {
  if (parser->at->kind != TOKEN_NAME) parser_expected(parser, "a name, as in: override leg.mass = 2");
  *out = (statement){
      .kind = SAY_START, .name = parser->at->name, .place = {parser->source, parser->at->offset}, .first = out->first};
  read_equation(parser, out);
  out->kind = SAY_OVERRIDE;
}

static void read_include(parser *parser, statement *out) {
  if (parser->at->kind != TOKEN_STRING) parser_expected(parser, "a path in quotes, as in: include \"leg.cdae\"");
  out->place.offset = parser->at->offset;
  out->name = parser->at++->name;
}

static void read_part(parser *parser, statement *out) {
  read_name(parser, out);
  if (out->subscript_count) parser_refuse(parser, out->first + 2, "a part has no index\nits uses may: use w[k] = ...");
  if (accept(parser, '(')) read_arguments(parser, out);
  parser->code.count = 0;
}

static void read_use(parser *parser, statement *out) {
  read_name(parser, out);
  if (!accept(parser, '=') || parser->at->kind != TOKEN_NAME || parser->at[1].kind != '(')
    parser_refuse(parser, parser->at, "`use` takes a name, and a part with its arguments\nas in: use left = leg(hip)");
  const token *part = parser->at;
  out->value = parse_expression(parser);
  place last = out->value.code[out->value.length - 1].place;
  if (last.offset != part->offset)
    fail_at(pool_trap(parser->pool), CDAE_ERROR_MODEL, last, "nothing may follow the arguments of a part");
}

static const struct {
  const char *word;
  void (*read_rest)(parser *parser, statement *out); /* NULL if nothing follows the word */
} keywords[] = {[SAY_CONST] = {"const", read_definition},
                [SAY_PARAM] = {"param", read_definition},
                [SAY_COORD] = {"coord", read_unknown},
                [SAY_INPUT] = {"input", read_unknown},
                [SAY_STATE] = {"state", read_unknown},
                [SAY_DISCRETE] = {"discrete", read_unknown},
                [SAY_MOTION] = {"motion", read_unknown},
                [SAY_LET] = {"let", read_definition},
                [SAY_OUTPUT] = {"output", read_definition},
                [SAY_CONSTRAINT] = {"constraint", read_constraint},
                [SAY_START] = {"start", read_equation},
                [SAY_RATE] = {"rate", read_equation},
                [SAY_KINETIC] = {"kinetic", read_value},
                [SAY_POTENTIAL] = {"potential", read_value},
                [SAY_DISSIPATION] = {"dissipation", read_value},
                [SAY_FORCE] = {"force", read_force},
                [SAY_FRICTION] = {"friction", read_friction},
                [SAY_SET] = {"set", read_equation},
                [SAY_WHEN] = {"when", read_when},
                [SAY_FOR] = {"for", read_loop},
                [SAY_END] = {"end", NULL},
                [SAY_DURATION] = {"duration", read_value},
                [SAY_STOP] = {"stop", read_stop},
                [SAY_REQUIRE] = {"require", read_value},
                [SAY_GRAVITY] = {"gravity", read_value},
                [SAY_BODY] = {"body", read_body},
                [SAY_JOINT] = {"joint", read_definition},
                [SAY_DRAW] = {"draw", read_value},
                [SAY_OVERRIDE] = {"override", read_override},
                [SAY_INCLUDE] = {"include", read_include},
                [SAY_PART] = {"part", read_part},
                [SAY_USE] = {"use", read_use}};

static const char *keyword_of(const statement *statement) { return keywords[statement->kind].word; }

static statement_kind read_keyword(parser *parser) {
  for (int kind = 0; kind < COUNT_OF(keywords); kind++)
    if (accept_word(parser, keywords[kind].word)) return (statement_kind)kind;
  const token *at = parser->at;
  if (at->kind != TOKEN_NAME)
    parser_refuse(parser, at, "a statement starts with a keyword, such as `param`, `coord` or `kinetic`%s",
                  at->kind == '+' || at->kind == '-' ? "\nto go on from the line above, end that line with the operator"
                                                     : "");
  suggestion near = {.wanted = parser->names->list.items[at->name]};
  for (int kind = 0; kind < COUNT_OF(keywords); kind++) suggest(&near, keywords[kind].word);
  for (int kind = 0; kind < COUNT_OF(keywords) && !near.best; kind++)
    if (strncmp(near.wanted, keywords[kind].word, strlen(keywords[kind].word)) == 0) near.best = keywords[kind].word;
  parser_refuse(parser, at, "`%s` is not a statement%s", near.wanted,
                at[1].kind == '=' ? "\nto name a value, start the line with `param` or `let`"
                                  : suggestion_text(parser->pool, &near));
}

static void pair_loops(parser *parser, statement_list *out, int_list *open) {
  int index = out->count - 1;
  statement *last = &out->items[index];
  trap *trap = pool_trap(parser->pool);
  if (last->kind == SAY_OVERRIDE && open->count)
    fail_at(trap, CDAE_ERROR_MODEL, last->place, "`override` acts on the whole model, so it cannot stand inside `%s`",
            keyword_of(&out->items[LAST(*open)]));
  if (last->kind == SAY_PART && open->count && out->items[LAST(*open)].kind != SAY_PART)
    fail_at(trap, CDAE_ERROR_MODEL, last->place,
            "a part cannot be defined inside `%s`\ndefine it before, and `use` it here",
            keyword_of(&out->items[LAST(*open)]));
  if (last->kind == SAY_FOR || last->kind == SAY_PART || last->kind == SAY_WHEN) {
    if (open->count == LIMIT_NESTING)
      fail_at(trap, CDAE_ERROR_LIMIT, last->place, "loops nest deeper than the limit of %d", LIMIT_NESTING);
    PUSH(parser->pool, *open, index);
  } else if (last->kind == SAY_END) {
    if (open->count == 0) fail_at(trap, CDAE_ERROR_MODEL, last->place, "this `end` has no `for`, `when` or `part`");
    last->partner = open->items[--open->count];
    out->items[last->partner].partner = index;
  }
}

statement parse_statement(parser *parser) {
  statement made = {.name = NO_NAME, .place = {parser->source, parser->at->offset}, .first = parser->at};
  parser->code.count = 0;
  made.kind = read_keyword(parser);
  if (keywords[made.kind].read_rest) keywords[made.kind].read_rest(parser, &made);
  expect(parser, TOKEN_LINE, parser->code.count ? "an operator or the end of the line" : "the end of the line");
  return made;
}

void parse_statements(parser *parser, statement_list *out, int_list *open) {
  while (parser->at->kind != TOKEN_END) {
    if (accept(parser, TOKEN_LINE)) continue;
    statement made = parse_statement(parser);
    PUSH(parser->pool, *out, made);
    pair_loops(parser, out, open);
  }
}

void refuse_open_blocks(pool *pool, const statement_list *statements, const int_list *open) {
  if (open->count == 0) return;
  const statement *last = &statements->items[LAST(*open)];
  fail_at(pool_trap(pool), CDAE_ERROR_MODEL, last->place, "this `%s` has no `end`", keyword_of(last));
}

statement parse_alone(parser *parser, statement_kind kind) {
  statement made = {.kind = kind, .name = parser->at->name, .place = {parser->source, parser->at->offset}};
  if (kind == SAY_START && parser->at->kind != TOKEN_NAME) parser_refuse(parser, parser->at, "expected NAME=VALUE");
  if (kind == SAY_OUTPUT)
    made.left = parse_expression(parser);
  else
    read_equation(parser, &made);
  if (made.side)
    fail_at(pool_trap(parser->pool), CDAE_ERROR_MODEL, made.left.code[made.left.length - 1].place,
            "this must be an equation, and cannot be an inequality");
  while (parser->at->kind != TOKEN_END) expect(parser, TOKEN_LINE, "an operator or the end");
  return made;
}
