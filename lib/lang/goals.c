#include "lang/goals.h"

#include "base/text.h"
#include "lang/reader.h"

static const char integral_name[] = "system.integral";

static value integral(reader *reader, const builtin *self, const value *arguments, int count) {
  (void)self, (void)count;
  if (!reader->reads_goal)
    reader_refuse(reader, reader->place,
                  "`integral` belongs in the cost or a condition of `optimize`\n"
                  "in a model, declare a state: `state w = 0` and `rate w = ...`");
  mechanism *mechanism = reader->mechanism;
  value made = value_like(reader, arguments[0]);
  int known = 0;
  for (int i = 0; i < mechanism->states.count; i++)
    known += strncmp(mechanism->states.items[i].label.name, integral_name, strlen(integral_name)) == 0;
  for (int i = 0; i < value_count(made); i++) {
    label label = {string_format(mechanism->pool, "%s[%d]", integral_name, known + i + 1), reader->place};
    value_set(&made, i, graph_variable(reader->graph, VAR_STATE, mechanism->states.count));
    PUSH(mechanism->pool, mechanism->states, (state_variable){.label = label, .rate = value_at(arguments[0], i)});
  }
  return made;
}

const builtin goal_builtins[] = {{"integral", 1, 1, integral, 0, false}, {0}};

static parser open_goal(reader *reader, const char *name, const char *text) {
  scope *scope = reader->scope;
  const source *own =
      CLONE(scope->mechanism->pool, source, (&(source){.name = name, .text = text, .folder = scope->folder}), 1);
  reader->reads_goal = true;
  reader->scratch = reader->pool;
  reader->place = (place){own, 0};
  return parser_start(reader->pool, &scope->names, own);
}

static void close_goal(reader *reader) {
  refuse_still_primes(reader);
  check_joint_diffs(reader);
  pool_free(reader->pool);
}

node read_cost(scope *scope, const char *name, const char *text) {
  reader reader = reader_start(scope);
  parser parser = open_goal(&reader, name, text);
  node cost = as_scalar(&reader, evaluate_array(&reader, parse_alone(&parser, SAY_OUTPUT).left), "the cost");
  close_goal(&reader);
  return cost;
}

static bool compares(int kind) {
  return kind == '=' || kind == '<' || kind == '>' || kind == TOKEN_AT_MOST || kind == TOKEN_AT_LEAST;
}

typedef struct {
  value value;
  const char *text;
  LIST(const char *) entries; /* their texts, if it is written as a list: [a, b] or [a, b]' */
} side;

static const char *text_between(const reader *reader, const parser *parser, const token *first, const token *end) {
  return string_copy(reader->mechanism->pool, parser->source->text + first->offset,
                     end[-1].offset + end[-1].length - first->offset);
}

static void list_entries(reader *reader, const parser *parser, const token *first, side *side) {
  const token *end = parser->at;
  while (end[-1].kind == '\'') end--;
  const token *entry = first + 1;
  int depth = 0;
  for (const token *at = first; at < end && first->kind == '['; at++) {
    depth += (at->kind == '(' || at->kind == '[') - (at->kind == ')' || at->kind == ']');
    if (depth == 0 && at + 1 < end) break;
    if ((depth > 1 || at->kind != ',') && depth > 0) continue;
    bool is_bracketed = end < parser->at && at - entry > 1;
    if (at > entry)
      PUSH(reader->pool, side->entries,
           string_format(reader->mechanism->pool, is_bracketed ? "(%s)%.*s" : "%s%.*s",
                         text_between(reader, parser, entry, at), (int)(parser->at - end), "'''"));
    entry = at + 1;
  }
}

/* Reads up to the next comparison or `and` outside brackets. The parser sees the end of the text there. */
static side read_side(reader *reader, parser *outer) {
  const token *first = outer->at;
  for (int depth = 0; outer->at->kind != TOKEN_END && outer->at->kind != TOKEN_LINE; outer->at++) {
    int kind = outer->at->kind;
    if (depth == 0 && (compares(kind) || parser_sees_word(outer, "and"))) break;
    if (depth == 0 && parser_sees_word(outer, "or"))
      parser_refuse(outer, outer->at, "a condition cannot offer a choice\nwrite min(a, b) <= 0 for a <= 0 or b <= 0");
    depth += (kind == '(' || kind == '[') - (kind == ')' || kind == ']');
  }
  long count = outer->at - first;
  if (count == 0) parser_expected(outer, "a value");
  token *own = CLONE(reader->pool, token, first, count + 1);
  own[count].kind = TOKEN_END;
  parser inner = *outer;
  inner.first = inner.at = own;
  expression parsed = parse_expression(&inner);
  if (inner.at->kind != TOKEN_END) parser_expected(&inner, "an operator or a comparison");
  side made = {evaluate_array(reader, parsed), .text = text_between(reader, outer, first, outer->at)};
  list_entries(reader, outer, first, &made);
  return made;
}

static void add_entries(reader *reader, const side *sides, int sense, comparison_list *out) {
  pool *pool = reader->mechanism->pool;
  value shape = value_common_shape(reader, (value[]){sides[0].value, sides[1].value}, 2, "a comparison");
  for (int k = 0; k < value_count(shape); k++) {
    const char *index = entry_label(reader, name_of(reader, ""), shape, k, reader->place).name;
    comparison made = {.sense = sense};
    for (int i = 0; i < 2; i++) {
      const char *text = sides[i].text;
      bool is_compound = strpbrk(text, "+-*/^") != NULL;
      made.sides[i] = value_at(sides[i].value, k);
      made.texts[i] = sides[i].value.rank == 0                       ? text
                      : sides[i].entries.count == value_count(shape) ? sides[i].entries.items[k]
                      : is_compound                                  ? string_format(pool, "(%s)%s", text, index)
                                                                     : string_format(pool, "%s%s", text, index);
    }
    PUSH(pool, *out, made);
  }
}

comparison_list read_comparisons(scope *scope, const char *name, const char *text) {
  reader reader = reader_start(scope);
  parser parser = open_goal(&reader, name, text);
  comparison_list made = {0};
  do {
    side sides[2] = {[1] = read_side(&reader, &parser)};
    if (!compares(parser.at->kind))
      parser_refuse(&parser, parser.at, "a condition compares two sides\nwrite A = B, A <= B or A >= B");
    while (compares(parser.at->kind)) {
      int kind = parser.at++->kind;
      sides[0] = sides[1];
      sides[1] = read_side(&reader, &parser);
      add_entries(&reader, sides, kind == '=' ? 0 : kind == '<' || kind == TOKEN_AT_MOST ? 1 : -1, &made);
    }
    if (parser_sees_word(&parser, "and")) parser.at++;
    while (parser.at->kind == TOKEN_LINE) parser.at++;
  } while (parser.at->kind != TOKEN_END);
  close_goal(&reader);
  return made;
}
