/* `when`, `set` and noise(). */
#include "base/limits.h"
#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"

void check_place(reader *reader, const statement *statement) {
  statement_kind kind = statement->kind;
  if (kind == SAY_SET && !reader->in_when)
    reader_refuse(reader, statement->place,
                  "`set` belongs between `when` and `end`\nfor a value at t = 0, write `start`");
  if (reader->in_when && kind != SAY_SET && kind != SAY_LET && kind != SAY_CONST && kind != SAY_FOR && kind != SAY_END)
    reader_refuse(reader, statement->place,
                  "a `when` holds only `set`, `let`, `const` and `for`\nto change the equations, let them read a "
                  "`discrete` value");
  reader->takes_noise = kind == SAY_SET || kind == SAY_LET || kind == SAY_INPUT;
}

void refuse_noise(reader *reader, value v) {
  if (v.kind == VALUE_ARRAY)
    forbid(reader, v, ON(VAR_DRAW),
           "here, since it has a value only where it is sampled\n"
           "use it in a `set`, or in an input with `every`: input w = noise() every 0.01");
}

void forbid_changing(reader *reader, value v, const char *where) {
  forbid(reader, v, ON_CHANGING & ~ON(VAR_DISCRETE), where);
  if (reader->mechanism->discretes.count == 0) return;
  walk walk = {.pool = reader->scratch, .mask = ON(VAR_DISCRETE)};
  walk_from(&walk, reader->graph, v.items ? v.items : &v.scalar, value_count(v));
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(reader->graph, *n) == OP_VARIABLE)
      reader->mechanism->discretes.items[graph_at(reader->graph, *n).b].is_structural = true;
}

void open_when(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  when_block made = {{string_format(mechanism->pool, "system.when%d", mechanism->whens.count + 1), statement->place},
                     .first = mechanism->resets.count};
  if (statement->period.length) {
    value period = evaluate_array(reader, statement->period);
    forbid_changing(reader, period, "in a period");
    made.period = as_scalar(reader, period, "the period");
    if (made.period == NODE_ZERO) reader_refuse(reader, period.place, "the period must be above 0, not 0");
  } else {
    made.condition =
        as_scalar(reader, as_condition(reader, evaluate_array(reader, statement->condition)), "the condition");
  }
  PUSH(mechanism->pool, mechanism->whens, made);
  reader->in_when = true;
}

static reset reset_of(reader *reader, node target, place place) {
  int derived = map_get(&reader->derived_values, target);
  if (derived != NO_NODE) return (reset){VAR_KINDS, derived, .place = place};
  node_record variable = graph_at(reader->graph, target);
  variable_kind kind = variable.op == OP_VARIABLE ? (variable_kind)variable.a : VAR_KINDS;
  if (kind == VAR_PARAMETER || kind == VAR_INPUT) {
    const mechanism *mechanism = reader->mechanism;
    reader_refuse(reader, place, "`%s` is %s, which an event cannot change\ndeclare it as `discrete`",
                  kind == VAR_INPUT ? mechanism->inputs.items[variable.b].label.name
                                    : mechanism->parameters.items[variable.b].label.name,
                  kind == VAR_INPUT ? "an input" : "a parameter");
  }
  if (!(ON(kind) & (ON_MOVING | ON(VAR_DISCRETE))) || kind == VAR_TIME)
    reader_refuse(
        reader, place, "only a `discrete` value, a state, a coordinate or a rate can be set%s",
        reader->mechanism->bodies.count
            ? "\na body takes .pos, .rpy, .pos' and .omega; a joint takes its angles and slides, and their rates"
            : "");
  return (reset){kind, variable.b, .place = place};
}

void add_reset(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value target = evaluate_array(reader, statement->left);
  value given = as_shape(reader, evaluate_array(reader, statement->value), target, "what is set");
  for (int i = 0; i < value_count(target); i++) {
    reset made = reset_of(reader, value_at(target, i), statement->left.place);
    made.value = value_at(given, i);
    PUSH(mechanism->pool, mechanism->resets, made);
  }
  LAST(mechanism->whens).count += value_count(target);
}

/* noise() is one standard normal, and noise(N) a vector of N. */
static value noise(reader *reader, const builtin *self, const value *arguments, int count) {
  mechanism *mechanism = reader->mechanism;
  int size = count ? as_whole(reader, arguments[0], "the size of noise") : 1;
  if (size < 1) reader_refuse(reader, arguments[0].place, "%s(N) is a vector of N, so N is at least 1", self->name);
  if ((long)mechanism->draws.count + size > LIMIT_UNKNOWNS)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, reader->place, "the uses of noise() pass the limit of %d",
            LIMIT_UNKNOWNS);
  value made = count ? value_new(reader, 1, size, 1) : value_scalar(reader, NODE_ZERO);
  for (int i = 0; i < size; i++) {
    value_set(&made, i, graph_variable(reader->graph, VAR_DRAW, mechanism->draws.count));
    label stream = {string_format(mechanism->pool, "system.noise%d", mechanism->draws.count + 1), reader->place};
    PUSH(mechanism->pool, mechanism->draws, stream);
  }
  return made;
}

const builtin event_builtins[] = {{"noise", 0, 1, noise, 0, false}, {0}};
