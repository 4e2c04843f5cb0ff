/* `constraint`, with its one-sided and conditional forms, and `friction`. */
#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"
#include "mech/bodies.h"

void add_contact(mechanism *mechanism, contact made) {
  for (int j = made.row; j < made.row + made.rows; j++)
    mechanism->constraints.items[j].holds = made.kind == CONTACT_WHILE ? ROW_WHILE : ROW_BY_FORCE;
  PUSH(mechanism->pool, mechanism->contacts, made);
}

/* One that changes in a run is checked at each impact. */
static value read_bounce(reader *reader, expression given, value shape) {
  graph *graph = reader->graph;
  if (given.length == 0) return value_scalar(reader, NODE_ZERO);
  value bounce = as_shape(reader, evaluate_array(reader, given), shape, "the constraint");
  forbid(reader, bounce, ON_RESULTS, "in `bounce`");
  for (int i = 0; i < value_count(shape); i++) {
    node e = value_at(bounce, i);
    node outside = expr_or(graph, expr_less(graph, e, NODE_ZERO), expr_less(graph, NODE_ONE, e));
    if (!graph_depends(graph, e, ON_CHANGING))
      mechanism_require(reader->mechanism, expr_not(graph, outside), given.place, "`bounce` must be from 0 to 1");
  }
  return bounce;
}

static value left_less_right(reader *reader, const statement *statement) {
  value sides[2];
  if (statement->side) {
    const value *operands = evaluate_arguments(reader, statement->left);
    for (int k = 0; k < 2; k++) sides[k] = as_array(reader, operands[k]);
  } else {
    sides[0] = evaluate_array(reader, statement->left);
    sides[1] = evaluate_array(reader, statement->value);
  }
  value rows = value_operate(reader, DO_SUBTRACT, sides[0], sides[1]);
  rows.place = sides[0].place;
  return rows;
}

void add_constraint(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  value rows = left_less_right(reader, statement);
  int first = mechanism->constraints.count;
  add_rows(reader, statement, rows, "c", &reader->scope->unnamed_constraints);
  if (!statement->side && !statement->condition.length) return;
  value bounce = read_bounce(reader, statement->bounce, rows);
  value condition = value_scalar(reader, NODE_ONE);
  if (statement->condition.length)
    condition =
        as_shape(reader, as_condition(reader, evaluate_array(reader, statement->condition)), rows, "the constraint");
  for (int i = 0; i < value_count(rows); i++)
    add_contact(mechanism,
                (contact){mechanism->constraints.items[first + i].label,
                          statement->side ? CONTACT_ONE_SIDED : CONTACT_WHILE, first + i, 1,
                          statement->side < 0 ? -1 : 1, value_at(condition, i), .bounce = value_at(bounce, i)});
}

/* Limits that change in a run are checked while the friction is at rest, since a sliding one may grow with the speed.
 */
static void require_sticking(reader *reader, const statement *statement, int name, node limit, node static_limit) {
  graph *graph = reader->graph;
  node is_below = expr_less(graph, static_limit, expr_scale(graph, 1 - SAME_LIMIT_SHARE, limit));
  mechanism_require(
      reader->mechanism, expr_not(graph, is_below), statement->static_limit.place,
      string_format(reader->scratch,
                    "the `static` limit of `%s` is below its sliding limit, so it could neither stick nor slip",
                    name_text(reader, name)));
}

void add_friction(reader *reader, const statement *statement) {
  mechanism *mechanism = reader->mechanism;
  node limit = as_scalar(reader, evaluate_array(reader, statement->left), "the limit of friction");
  node static_limit = statement->static_limit.length
                          ? as_scalar(reader, evaluate_array(reader, statement->static_limit), "the static limit")
                          : limit;
  value slip = evaluate_array(reader, statement->value);
  bool has_rate = false;
  for (int i = 0; i < value_count(slip); i++) has_rate |= graph_depends(reader->graph, value_at(slip, i), ON(VAR_RATE));
  if (slip.rank == 2)
    reader_refuse(reader, slip.place, "friction acts on a scalar or a vector, not on %s", value_shape(reader, slip));
  if (!has_rate)
    reader_refuse(reader, slip.place,
                  "friction acts on something that is linear in the rates, and this holds no rate\n"
                  "write a prime, as in: friction 2 on x'");
  int first = mechanism->constraints.count;
  int name = add_rows(reader, statement, slip, "f", &reader->scope->unnamed_frictions);
  if (!graph_depends(reader->graph, limit, ON_CHANGING) && !graph_depends(reader->graph, static_limit, ON_CHANGING) &&
      static_limit != limit)
    require_sticking(reader, statement, name, limit, static_limit);
  add_contact(mechanism, (contact){entry_label(reader, name, value_scalar(reader, NODE_ZERO), 0, statement->place),
                                   CONTACT_FRICTION, first, value_count(slip), 1, NODE_ONE, .limit = limit,
                                   .static_limit = static_limit});
}
