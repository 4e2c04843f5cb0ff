/* The statements that declare a name for numbers, unknowns or expressions. */
#include "base/limits.h"
#include "base/text.h"
#include "lang/reader.h"

label entry_label(reader *reader, int name, value shape, int index, place place) {
  char suffix[32] = "";
  if (shape.rank == 1) (void)snprintf(suffix, sizeof suffix, "[%d]", index + 1);
  if (shape.rank == 2)
    (void)snprintf(suffix, sizeof suffix, "[%d][%d]", index / shape.columns + 1, index % shape.columns + 1);
  size_t stem = strlen(name_text(reader, name));
  reader_spend(reader, (long)stem / 8);
  char *joined = NEW(reader->mechanism->pool, char, (long)(stem + strlen(suffix) + 1));
  COPY(joined, name_text(reader, name), stem);
  COPY(joined + stem, suffix, strlen(suffix));
  return (label){joined, place};
}

static void check_room(const reader *reader, const statement *statement, long count, int limit, const char *what) {
  if (count > limit)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, statement->place, "%ld %s pass the limit of %d", count, what,
            limit);
}

/* Evaluates the value of a declaration, which is 0 if it has none. If the statement declares a size, the value is
 * brought to that shape. */
static value sized_value(reader *reader, const statement *statement) {
  value given = statement->value.length ? evaluate_array(reader, statement->value) : value_scalar(reader, NODE_ZERO);
  if (statement->subscript_count == 0) return given;
  if (statement->subscript_count > 2)
    reader_refuse(reader, statement->subscripts[2].place, "an array has at most two sizes");
  int sizes[2] = {1, 1};
  for (int i = 0; i < statement->subscript_count; i++) {
    sizes[i] = as_whole(reader, evaluate(reader, statement->subscripts[i]), "a size");
    if (sizes[i] < 1)
      reader_refuse(reader, statement->subscripts[i].place, "a size must be at least 1, not %d", sizes[i]);
  }
  value shape = value_new(reader, statement->subscript_count, sizes[0], sizes[1]);
  return as_shape(reader, given, shape, string_format(reader->scratch, "`%s`", name_text(reader, statement->name)));
}

static value declare_variables(reader *reader, const statement *statement, value shape, variable_kind kind, int first) {
  int stride = kind == VAR_MOTION ? 2 : 1;
  check_room(reader, statement, first + (long)stride * value_count(shape),
             kind == VAR_PARAMETER ? LIMIT_ENTRIES : LIMIT_UNKNOWNS,
             kind == VAR_PARAMETER    ? "parameters"
             : kind == VAR_COORDINATE ? "coordinates"
             : kind == VAR_INPUT      ? "inputs"
             : kind == VAR_DISCRETE   ? "discrete values"
                                      : "states");
  value made = value_like(reader, shape);
  for (int i = 0; i < value_count(made); i++)
    value_set(&made, i, graph_variable(reader->graph, kind, first + stride * i));
  symbol_declare(reader, statement->name, statement->kind, statement->place, made);
  return made;
}

static label label_of(reader *reader, const statement *statement, value shape, int index) {
  return entry_label(reader, statement->name, shape, index, statement->place);
}

static void declare_parameter(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value given = sized_value(reader, statement);
  forbid(reader, given, ON_CHANGING, "in a `param`, which is constant in a run; use `let`");
  value made = declare_variables(reader, statement, given, VAR_PARAMETER, mechanism->parameters.count);
  for (int i = 0; i < value_count(given); i++)
    map_set(&reader->scope->parameter_values, value_at(made, i), value_at(given, i));
  for (int i = 0; i < value_count(given); i++)
    PUSH(mechanism->pool, mechanism->parameters,
         (parameter){label_of(reader, statement, given, i), value_at(given, i)});
}

static void declare_coordinate(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value start = sized_value(reader, statement);
  value made = declare_variables(reader, statement, start, VAR_COORDINATE, mechanism->coordinates.count);
  for (int i = 0; i < value_count(made); i++)
    PUSH(mechanism->pool, mechanism->coordinates, (coordinate){.label = label_of(reader, statement, made, i)});
  note_points(reader, made);
  if (statement->value.length) set_start(reader, made, start, statement->is_guess);
}

static void declare_state(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  bool is_motion = statement->kind == SAY_MOTION;
  value start = sized_value(reader, statement);
  value made = declare_variables(reader, statement, start, is_motion ? VAR_MOTION : VAR_STATE,
                                 is_motion ? mechanism->motions.count : mechanism->states.count);
  for (int i = 0; i < value_count(made); i++) {
    state_variable entry = {.label = label_of(reader, statement, made, i), .rate = NO_NODE};
    if (!is_motion) {
      PUSH(mechanism->pool, mechanism->states, entry);
      continue;
    }
    PUSH(mechanism->pool, mechanism->motions, entry);
    LAST(mechanism->motions).rate = graph_variable(reader->graph, VAR_MOTION, mechanism->motions.count);
    entry.label.name = string_format(mechanism->pool, "%s'", entry.label.name);
    PUSH(mechanism->pool, mechanism->motions, entry);
  }
  set_start(reader, made, start, false);
}

static void declare_discrete(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value start = sized_value(reader, statement);
  value made = declare_variables(reader, statement, start, VAR_DISCRETE, mechanism->discretes.count);
  for (int i = 0; i < value_count(made); i++)
    PUSH(mechanism->pool, mechanism->discretes, (discrete_value){.label = label_of(reader, statement, made, i)});
  set_start(reader, made, start, false);
}

void set_law(reader *reader, value target, value law) {
  law = as_shape(reader, law, target, "the input");
  forbid(reader, law, ON_RESULTS, "in an input's law");
  for (int i = 0; i < value_count(target); i++) {
    input *each = &reader->mechanism->inputs.items[graph_at(reader->graph, value_at(target, i)).b];
    each->law = value_at(law, i);
    if (each->period == NO_NODE) refuse_noise(reader, law);
  }
}

static value input_tail(reader *reader, expression expression, value shape, unsigned forbidden, const char *where) {
  if (expression.length == 0) return value_scalar(reader, NO_NODE);
  value made = as_shape(reader, evaluate_array(reader, expression), shape, "the input");
  forbid(reader, made, forbidden, where);
  return made;
}

static void declare_input(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value law = sized_value(reader, statement);
  reader->takes_noise = false;
  value low = input_tail(reader, statement->low, law, ON_RESULTS, "in a limit");
  value high = input_tail(reader, statement->high, law, ON_RESULTS, "in a limit");
  value period = input_tail(reader, statement->period, law, 0, "");
  if (statement->period.length) forbid_changing(reader, period, "in a sampling period");
  value made = declare_variables(reader, statement, law, VAR_INPUT, mechanism->inputs.count);
  for (int i = 0; i < value_count(made); i++)
    PUSH(mechanism->pool, mechanism->inputs,
         (input){label_of(reader, statement, made, i), NODE_ZERO, value_at(low, i), value_at(high, i),
                 value_at(period, i)});
  set_law(reader, made, law);
}

static void declare_constant(reader *reader, const statement *declaration) {
  int name = symbol_member_name(reader, declaration);
  value given = evaluate_array(reader, declaration->value);
  const char *text = name_text(reader, name);
  const statement *replacement = assignment_to_constant(reader, name);
  if (replacement) {
    value other = evaluate_array(reader, replacement->value);
    given =
        other.rank == given.rank ? other : as_shape(reader, other, given, string_format(reader->scratch, "`%s`", text));
  }
  forbid(reader, given, ON_ANYTHING & ~(unsigned)ON_SWITCH, "in a `const`, which is fixed when the model is loaded");
  for (int i = 0; i < value_count(given); i++)
    if (!isfinite(graph_value(reader->graph, value_at(given, i))))
      reader_refuse(reader, given.place, "`%s` is not a finite number", text);
  symbol_declare(reader, name, SAY_CONST, declaration->place, given);
}

static void declare_name(reader *reader, const statement *statement) {
  if (statement->is_function) {
    expression body = bind_function(reader, statement);
    symbol *made = symbol_declare(reader, statement->name, SAY_LET, statement->place, value_scalar(reader, NODE_ZERO));
    made->argument_count = statement->arguments.count;
    made->body = body;
    return;
  }
  value given = evaluate(reader, statement->value);
  symbol_declare(reader, symbol_member_name(reader, statement), SAY_LET, statement->place, given);
  if (given.rank == 1 && (statement->subscript_count || !reader->loop_depth)) note_points(reader, given);
}

static void declare_output(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value given = evaluate_array(reader, statement->value);
  int name = symbol_member_name(reader, statement);
  symbol_declare(reader, name, SAY_OUTPUT, statement->place, given);
  if (given.rank == 1) note_points(reader, given);
  check_room(reader, statement, (long)mechanism->outputs.count + value_count(given), LIMIT_ENTRIES, "outputs");
  for (int i = 0; i < value_count(given); i++)
    PUSH(mechanism->pool, mechanism->outputs,
         (output){entry_label(reader, name, given, i, statement->place), value_at(given, i)});
}

void declare(reader *reader, const statement *statement) {
  switch (statement->kind) {
  case SAY_CONST: declare_constant(reader, statement); break;
  case SAY_PARAM: declare_parameter(reader, statement); break;
  case SAY_COORD: declare_coordinate(reader, statement); break;
  case SAY_DISCRETE: declare_discrete(reader, statement); break;
  case SAY_INPUT: declare_input(reader, statement); break;
  case SAY_LET: declare_name(reader, statement); break;
  case SAY_OUTPUT: declare_output(reader, statement); break;
  default: declare_state(reader, statement);
  }
}
