/* Evaluates an expression's instructions on a stack of values. A call of the model's own function pushes a frame on a
 * second stack, so that nothing recurses. */
#include "base/text.h"
#include "lang/parts.h"

typedef struct frame {
  const instruction *at, *end;
  int base; /* where its arguments lie on the stack */
  place call;
} frame;

static const builtin *const builtin_lists[] = {scalar_builtins, matrix_builtins, table_builtins,
                                               body_builtins,   event_builtins,  goal_builtins};

const builtin *builtin_find(const char *name) {
  for (int i = 0; i < COUNT_OF(builtin_lists); i++)
    for (const builtin *each = builtin_lists[i]; each->name; each++)
      if (each->name[0] == name[0] && strcmp(each->name, name) == 0) return each;
  return NULL;
}

void builtin_suggest(suggestion *suggestion) {
  for (int i = 0; i < COUNT_OF(builtin_lists); i++)
    for (const builtin *each = builtin_lists[i]; each->name; each++) suggest(suggestion, each->name);
}

static const symbol *meaning(const reader *reader, const instruction *in) {
  return in->bound ? in->symbol : symbol_seen(reader, in->name, in->place);
}

static value named_value(reader *reader, const instruction *in) {
  const symbol *found = meaning(reader, in);
  if (found && found->argument_count < 0) return found->value;
  const char *name = name_text(reader, in->name);
  if (strcmp(name, "t") == 0) return value_scalar(reader, graph_variable(reader->graph, VAR_TIME, 0));
  if (strcmp(name, "pi") == 0 || strcmp(name, "π") == 0)
    return value_scalar(reader, graph_constant(reader->graph, M_PI));
  if (strcmp(name, "deg") == 0) return value_scalar(reader, graph_constant(reader->graph, M_PI / 180));
  if (strcmp(name, "ground") == 0) return ground_value(reader);
  if (strcmp(name, "system") == 0) return value_group(reader, in->name);
  refuse_unknown_name(reader, in->name, in->place, false);
}

static const symbol *own_function(const reader *reader, const instruction *in) {
  const symbol *found = meaning(reader, in);
  return found && found->argument_count >= 0 ? found : NULL;
}

static const builtin *called_builtin(reader *reader, const instruction *in) {
  const builtin *found = builtin_find(name_text(reader, in->name));
  if (!found) refuse_unknown_name(reader, in->name, in->place, true);
  return found;
}

static void check_count(const reader *reader, const instruction *in, int fewest, int most) {
  if (in->count >= fewest && in->count <= most) return;
  int wanted = in->count < fewest ? fewest : most;
  reader_refuse(reader, in->place, "%s takes %s%d argument%s, not %d", name_text(reader, in->name),
                fewest == most       ? ""
                : in->count < fewest ? "at least "
                                     : "at most ",
                wanted, wanted == 1 ? "" : "s", in->count);
}

static void refuse_keywords(const reader *reader, const instruction *in, const value *arguments) {
  for (int i = 0; i < in->count; i++)
    if (arguments[i].keyword != NO_NAME)
      reader_refuse(reader, arguments[i].place, "%s takes its arguments in order, without names",
                    name_text(reader, in->name));
}

static value *arrays(reader *reader, value *values, int count) {
  for (int i = 0; i < count; i++) values[i] = as_array(reader, values[i]);
  return values;
}

static bool is_decided(const reader *reader, value condition) {
  return condition.kind == VALUE_ARRAY && condition.rank == 0 && graph_is_constant(reader->graph, condition.scalar);
}

static value call_builtin(reader *reader, const instruction *in, value *arguments) {
  const builtin *function = called_builtin(reader, in);
  check_count(reader, in, function->fewest, function->most);
  if (!function->takes_any) refuse_keywords(reader, in, arguments);
  if (strcmp(function->name, "if") == 0 && is_decided(reader, arguments[0])) {
    value taken = arguments[arguments[0].scalar == NODE_ZERO ? 2 : 1];
    if (taken.kind == VALUE_GROUP) return taken; /* a body */
  }
  value made = function->call(reader, function, function->takes_any ? arguments : arrays(reader, arguments, in->count),
                              in->count);
  made.place = in->place;
  return made;
}

static const symbol *find_member(reader *reader, value group, int name) {
  const symbol *found = symbol_find(reader, name);
  if (!found) {
    suggestion near = {.wanted = name_text(reader, name)};
    size_t prefix = strlen(name_text(reader, group.name));
    LIST(const char *) members = {0};
    for (int other = 0; other < reader->scope->symbols.count && near.wanted[prefix] == '.'; other++) {
      if (!symbol_find(reader, other) || strncmp(name_text(reader, other), near.wanted, prefix + 1) != 0) continue;
      if (strpbrk(name_text(reader, other) + prefix + 1, ".[ ")) continue; /* a member's own member, or a part */
      suggest(&near, name_text(reader, other));
      PUSH(reader->scratch, members, name_text(reader, other) + prefix);
    }
    text list = {.pool = reader->scratch};
    for (int i = 0; i < members.count; i++) text_add_listed(&list, members.items[i], i, members.count);
    if (members.count && symbol_find(reader, group.name))
      reader_refuse(reader, reader->place, "`%s` is not declared\n`%s` has %s", near.wanted,
                    name_text(reader, group.name), text_string(&list));
    reader_refuse(reader, reader->place, "`%s` is not declared%s", near.wanted,
                  suggestion_text(reader->scratch, &near));
  }
  return found;
}

static const symbol *named_member(reader *reader, const instruction *in, value whole) {
  const char *word = name_text(reader, in->name);
  if (whole.kind != VALUE_GROUP)
    reader_refuse(reader, in->place,
                  "only bodies, joints and parts have members such as `.%s`\nentries are indexed from 1, as in p[1]",
                  word);
  const symbol *owner = symbol_find(reader, whole.name);
  if (owner && owner->lowest <= owner->highest)
    reader_refuse(reader, in->place, "`%s` is a family; name one member, as in %s[%d].%s",
                  name_text(reader, whole.name), name_text(reader, whole.name), owner->lowest, word);
  const char *name = string_format(reader->scratch, "%s.%s", name_text(reader, whole.name), word);
  const symbol *found = find_member(reader, whole, name_of(reader, name));
  if (in->action == DO_MEMBER && found->argument_count >= 0)
    reader_refuse(reader, in->place, "`%s` is a function, and needs its arguments: %s(...)", name, name);
  if (in->action != DO_MEMBER && found->argument_count < 0)
    reader_refuse(reader, in->place, "`%s` is not a function\nto multiply, write %s*(...); to index, %s[...]", name,
                  name, name);
  return found;
}

static value select_part(reader *reader, const instruction *in, const value *operands) {
  value whole = operands[0];
  bool one = in->action == DO_INDEX;
  const symbol *found = in->action == DO_MEMBER ? named_member(reader, in, whole) : NULL;
  int first = found ? 0 : as_whole(reader, operands[1], "an index");
  if (one && whole.kind == VALUE_GROUP) found = find_member(reader, whole, name_with_index(reader, whole.name, first));
  int last = one || found ? first : as_whole(reader, operands[2], "an index");
  value made = found ? found->value : value_slice(reader, as_array(reader, whole), first, last, one);
  if (found) made.place = whole.place;
  made.member = in->action == DO_MEMBER ? found : whole.member;
  return made;
}

static int operand_count(const instruction *in) {
  switch (in->action) {
  case DO_NUMBER:
  case DO_STRING:
  case DO_NAME:
  case DO_ARGUMENT: return 0;
  case DO_CALL:
  case DO_LIST: return in->count;
  case DO_CALL_MEMBER: return in->count + 1;
  case DO_SLICE: return 3;
  case DO_INDEX: return 2;
  default: return in->action >= DO_OR ? 2 : 1;
  }
}

static value result_of(reader *reader, const instruction *in, value *operands, int count) {
  value made;
  switch (in->action) {
  case DO_NUMBER: return value_scalar(reader, graph_constant(reader->graph, in->number));
  case DO_CALL: return call_builtin(reader, in, operands);
  case DO_LIST: return value_list(reader, arrays(reader, operands, count), count);
  case DO_INDEX:
  case DO_SLICE:
  case DO_MEMBER: return select_part(reader, in, operands);
  case DO_STRING:
    made = value_group(reader, in->name);
    made.kind = VALUE_STRING;
    made.folder = in->place.source->folder;
    return made;
  case DO_NAME:
  case DO_ARGUMENT:
    made = in->action == DO_NAME ? named_value(reader, in) : reader->stack.items[LAST(reader->frames).base + in->count];
    made.place = in->place;
    return made;
  case DO_KEYWORD: operands[0].keyword = in->name; return operands[0];
  default:
    arrays(reader, operands, count);
    if (in->action == DO_PRIME) note_prime(reader, in, operands[0]);
    made = in->action == DO_PRIME ? value_rate(reader, operands[0])
                                  : value_operate(reader, in->action, operands[0], operands[count - 1]);
    if (in->action != DO_NEGATE && in->action != DO_NOT) made.place = operands[0].place;
    return made;
  }
}

/* Skips a branch of `if` that a constant condition rules out, and pushes a 0 in its place. So `if(k > 1, P[k - 1], 0)`
 * is no error at k = 1. */
static void enter_branch(reader *reader, const instruction *in) {
  value condition = reader->stack.items[reader->stack.count - (in->action == DO_THEN ? 1 : 2)];
  if (!is_decided(reader, condition) || own_function(reader, in) ||
      (condition.scalar == NODE_ZERO) != (in->action == DO_THEN))
    return;
  LAST(reader->frames).at += in->count;
  PUSH(reader->pool, reader->stack, value_scalar(reader, NODE_ZERO));
}

static void perform(reader *reader, const instruction *in) {
  reader->place = in->place;
  reader_spend(reader, 1);
  if (in->action == DO_THEN || in->action == DO_ELSE) {
    enter_branch(reader, in);
    return;
  }
  int count = operand_count(in);
  int base = reader->stack.count - count;
  RESERVE(reader->pool, reader->stack, base + 1);
  const symbol *function = in->action == DO_CALL ? own_function(reader, in) : NULL;
  if (in->action == DO_CALL_MEMBER) {
    function = named_member(reader, in, reader->stack.items[base]);
    COPY(reader->stack.items + base, reader->stack.items + base + 1, in->count);
    reader->stack.count--;
  }
  if (function) {
    check_count(reader, in, function->argument_count, function->argument_count);
    refuse_keywords(reader, in, reader->stack.items + base);
    PUSH(reader->pool, reader->frames,
         (frame){function->body.code, function->body.code + function->body.length, base, in->place});
    return;
  }
  reader->stack.items[base] = result_of(reader, in, reader->stack.items + base, count);
  reader->stack.count = base + 1;
}

static void run_program(reader *reader, expression expression) {
  reader->stack.count = reader->frames.count = 0;
  PUSH(reader->pool, reader->frames,
       (frame){expression.code, expression.code + expression.length, 0, expression.place});
  for (;;) {
    frame *top = &LAST(reader->frames);
    if (top->at < top->end) {
      perform(reader, top->at++);
      continue;
    }
    if (reader->frames.count == 1) break;
    reader->stack.items[top->base] = LAST(reader->stack);
    reader->stack.items[top->base].place = top->call;
    reader->stack.count = top->base + 1;
    reader->frames.count--;
  }
  reader->place = expression.place;
  for (int i = 0; i < reader->stack.count && reader->mechanism->draws.count && !reader->takes_noise; i++)
    refuse_noise(reader, reader->stack.items[i]);
}

value evaluate(reader *reader, expression expression) {
  run_program(reader, expression);
  return reader->stack.items[0];
}

value *evaluate_arguments(reader *reader, expression call) {
  call.length--;
  run_program(reader, call);
  return CLONE(reader->scratch, value, reader->stack.items, reader->stack.count);
}

value evaluate_array(reader *reader, expression expression) { return as_array(reader, evaluate(reader, expression)); }

/* Prepares a function's body. Its arguments become positions, and every other name is tied to what it means now, so
 * that a later declaration cannot change the function. */
expression bind_function(reader *reader, const statement *statement) {
  expression body = statement->value;
  reader_spend(reader, 16L * body.length);
  instruction *code =
      CLONE(reader->loop_depth ? reader->pool : reader->mechanism->pool, instruction, body.code, body.length);
  for (instruction *in = code; in < code + body.length; in++) {
    for (int i = 0; i < statement->arguments.count && in->action == DO_NAME; i++)
      if (statement->arguments.items[i] == in->name)
        *in = (instruction){.action = DO_ARGUMENT, .count = i, .place = in->place};
    if (in->action == DO_NAME) named_value(reader, in);
    if (in->action == DO_CALL && !own_function(reader, in)) called_builtin(reader, in);
    in->symbol = symbol_seen(reader, in->name, in->place);
    in->bound = true;
  }
  body.code = code;
  return body;
}
