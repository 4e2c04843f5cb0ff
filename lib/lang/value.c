#include "base/limits.h"
#include "base/text.h"
#include "expr/build.h"
#include "lang/reader.h"

static const double largest_whole = 2e9;    /* fits an int */
static const double whole_tolerance = 1e-9; /* lets the rounding in an index such as 0.3/0.1 pass */

void value_set(value *v, int i, node n) { *(v->items ? &v->items[i] : &v->scalar) = n; }

value value_scalar(const reader *reader, node n) {
  return (value){.rows = 1, .columns = 1, .scalar = n, .keyword = NO_NAME, .place = reader->place};
}

value value_group(const reader *reader, int name) {
  value made = value_scalar(reader, NODE_ZERO);
  made.kind = VALUE_GROUP;
  made.name = name;
  return made;
}

value value_new(reader *reader, int rank, long rows, long columns) {
  value made = value_scalar(reader, NODE_ZERO);
  if (rank == 0) return made;
  if (rows * columns > LIMIT_ENTRIES)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, reader->place, "an array of %ld entries passes the limit of %d",
            rows * columns, LIMIT_ENTRIES);
  reader_spend(reader, rows * columns);
  made.rank = rank;
  made.rows = (int)rows;
  made.columns = (int)columns;
  made.items = NEW(reader->scratch, node, rows * columns);
  return made;
}

value value_like(reader *reader, value shape) { return value_new(reader, shape.rank, shape.rows, shape.columns); }

value value_vector(reader *reader, const node *items, int count) {
  value made = value_new(reader, 1, count, 1);
  COPY(made.items, items, count);
  return made;
}

const char *value_shape(const reader *reader, value v) {
  if (v.rank == 0) return "a scalar";
  if (v.rank == 1) return string_format(reader->scratch, "a vector of %d", v.rows);
  return string_format(reader->scratch, "a %d by %d matrix", v.rows, v.columns);
}

static bool same_shape(value a, value b) { return a.rank == b.rank && a.rows == b.rows && a.columns == b.columns; }

value value_list(reader *reader, const value *items, int count) {
  if (items[0].rank == 2)
    reader_refuse(reader, items[0].place, "an array has at most two indices, and this entry is a matrix");
  value made = value_new(reader, items[0].rank + 1, count, items[0].rows);
  made.is_condition = true;
  for (int i = 0; i < count; i++) {
    if (!same_shape(items[i], items[0]))
      reader_refuse(reader, items[i].place, "the entries of a list have one shape, but the first is %s and this is %s",
                    value_shape(reader, items[0]), value_shape(reader, items[i]));
    for (int j = 0; j < made.columns; j++) made.items[i * made.columns + j] = value_at(items[i], j);
    made.is_condition &= items[i].is_condition;
  }
  return made;
}

value as_array(reader *reader, value v) {
  if (v.kind == VALUE_ARRAY) return v;
  if (v.kind == VALUE_STRING) reader_refuse(reader, v.place, "a text in quotes is not a number");
  const char *name = name_text(reader, v.name);
  const symbol *family = symbol_find(reader, v.name);
  if (!family || family->lowest > family->highest)
    reader_refuse(reader, v.place, "`%s` is not a number; name one of its members",
                  strcmp(name, "system.ground") == 0 ? "ground" : name);
  LIST(value) members = {0};
  for (int k = 1; k <= family->highest || k == 1; k++) {
    const symbol *member = symbol_find(reader, name_with_index(reader, v.name, k));
    if (family->lowest != 1 || !member || member->value.kind != VALUE_ARRAY)
      reader_refuse(reader, v.place, "`%s` is a family; name one member, as in %s[%d]", name, name, family->lowest);
    PUSH(reader->scratch, members, member->value);
    LAST(members).place = v.place;
  }
  value made = value_list(reader, members.items, members.count);
  made.place = v.place;
  return made;
}

node as_scalar(reader *reader, value v, const char *what) {
  v = as_array(reader, v);
  if (value_count(v) != 1) reader_refuse(reader, v.place, "%s must be a scalar, not %s", what, value_shape(reader, v));
  return value_at(v, 0);
}

int as_whole(reader *reader, value v, const char *what) {
  node n = as_scalar(reader, v, what);
  if (!graph_is_constant(reader->graph, n))
    reader_refuse(
        reader, v.place,
        "%s must be known when the model is loaded\nuse numbers and `const` names; a `param` may change later", what);
  double x = graph_value(reader->graph, n);
  if (fabs(x) > largest_whole)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, v.place, "%s of %g passes every limit", what, x);
  if (!(fabs(x - round(x)) <= whole_tolerance))
    reader_refuse(reader, v.place, "%s must be a whole number, not %.10g", what, x);
  return (int)round(x);
}

value as_condition(reader *reader, value v) {
  if (v.is_condition) return v;
  value made = value_like(reader, v);
  for (int i = 0; i < value_count(v); i++) {
    node sign = expr_unary(reader->graph, OP_SIGN, value_at(v, i));
    value_set(&made, i, expr_mul(reader->graph, sign, sign));
  }
  made.is_condition = true;
  return made;
}

value as_shape(reader *reader, value v, value shape, const char *what) {
  if (same_shape(v, shape)) return v;
  if (value_count(v) != 1 || (v.rank && value_count(shape) != 1))
    reader_refuse(reader, v.place, "%s is %s, but this is %s", what, value_shape(reader, shape),
                  value_shape(reader, v));
  value made = value_like(reader, shape);
  for (int i = 0; i < value_count(made); i++) value_set(&made, i, value_at(v, 0));
  made.place = v.place;
  return made;
}

value value_common_shape(reader *reader, const value *values, int count, const char *what) {
  value shape = values[0];
  for (int i = 1; i < count; i++) {
    if (shape.rank && values[i].rank && !same_shape(shape, values[i]))
      reader_refuse(reader, reader->place, "%s needs one shape, but has %s and %s", what, value_shape(reader, shape),
                    value_shape(reader, values[i]));
    if (values[i].rank) shape = values[i];
  }
  return value_like(reader, shape);
}

value value_slice(reader *reader, value whole, int first, int last, bool one) {
  if (whole.rank == 0) reader_refuse(reader, reader->place, "a scalar has no entries to index");
  if (last < first) reader_refuse(reader, reader->place, "the slice %d:%d is empty", first, last);
  if (first < 1 || last > whole.rows)
    reader_refuse(reader, reader->place, "index %d is outside %s\nindices run from 1 to %d", first < 1 ? first : last,
                  value_shape(reader, whole), whole.rows);
  value part = whole;
  part.items += (long)(first - 1) * whole.columns;
  part.rows = one ? whole.columns : last - first + 1;
  part.columns = one ? 1 : whole.columns;
  part.rank -= one;
  if (part.rank == 0) {
    part.scalar = part.items[0];
    part.items = NULL;
  }
  return part;
}

value value_product(reader *reader, value a, value b) {
  int rows = a.rank == 1 ? 1 : a.rows;
  int inner = a.rank == 1 ? a.rows : a.columns;
  if (inner != b.rows)
    reader_refuse(reader, reader->place, "cannot multiply %s by %s", value_shape(reader, a), value_shape(reader, b));
  int rank = a.rank + b.rank - 2;
  value made = rank == 2 ? value_new(reader, 2, rows, b.columns) : value_new(reader, rank, (long)rows * b.columns, 1);
  reader_spend(reader, (long)value_count(made) * inner);
  node *terms = NEW(reader->scratch, node, inner);
  for (int i = 0; i < value_count(made); i++) {
    for (int k = 0; k < inner; k++)
      terms[k] = expr_mul(reader->graph, value_at(a, i / b.columns * inner + k), value_entry(b, k, i % b.columns));
    value_set(&made, i, expr_sum(reader->graph, terms, inner));
  }
  return made;
}

static node operate(graph *graph, action action, node a, node b) {
  switch (action) {
  case DO_NEGATE: return expr_neg(graph, a);
  case DO_NOT: return expr_not(graph, a);
  case DO_OR: return expr_or(graph, a, b);
  case DO_AND: return expr_binary(graph, OP_GATE, a, b);
  case DO_LESS: return expr_less(graph, a, b);
  case DO_GREATER: return expr_less(graph, b, a);
  case DO_AT_MOST: return expr_not(graph, expr_less(graph, b, a));
  case DO_AT_LEAST: return expr_not(graph, expr_less(graph, a, b));
  case DO_ADD: return expr_add(graph, a, b);
  case DO_SUBTRACT: return expr_sub(graph, a, b);
  case DO_MULTIPLY: return expr_mul(graph, a, b);
  case DO_DIVIDE: return expr_div(graph, a, b);
  default: return expr_binary(graph, OP_POW, a, b);
  }
}

value value_operate(reader *reader, action action, value a, value b) {
  if (action == DO_MULTIPLY && a.rank == 1 && b.rank == 1)
    reader_refuse(reader, reader->place,
                  "`*` of two vectors is ambiguous\nwrite dot(a, b) or cross(a, b); "
                  "a `'` is the time derivative, so leave out one that is meant to transpose");
  if (action == DO_MULTIPLY && a.rank && b.rank) return value_product(reader, a, b);
  if (action == DO_POWER && (a.rank == 2 || b.rank == 2))
    reader_refuse(reader, reader->place, "`^` of a matrix is ambiguous\nwrite A*A, or solve(A, b) for an inverse");
  if (action >= DO_NOT && action <= DO_AND) {
    a = as_condition(reader, a);
    b = as_condition(reader, b);
  }
  value made = value_common_shape(reader, (value[]){a, b}, 2, "this operation");
  for (int i = 0; i < value_count(made); i++)
    value_set(&made, i, operate(reader->graph, action, value_at(a, i), value_at(b, i)));
  made.is_condition = action >= DO_NOT && action <= DO_AT_LEAST;
  return made;
}

value value_rate(reader *reader, value v) {
  value made = value_like(reader, v);
  int nodes_before = reader->graph->nodes.count;
  for (int i = 0; i < value_count(v); i++) {
    value_set(&made, i, tangent_of(reader->in_time, value_at(v, i)));
    node undefined = walk_find_variable(reader->graph, value_at(made, i), ON(VAR_UNDEFINED));
    if (undefined == NO_NODE) continue;
    int kind = graph_at(reader->graph, undefined).b;
    reader_refuse(reader, reader->place, "%s",
                  kind == VAR_INPUT
                      ? "an input has no derivative\nfor a signal with a rate, declare a `state` or a `motion`"
                  : kind == VAR_MULTIPLIER || kind == VAR_FOUND ? "a multiplier or a reaction has no derivative"
                  : kind == VAR_STATE_RATE                      ? "a state has only one derivative"
                                                                : "an acceleration has no derivative");
  }
  reader_spend(reader, 5L * (reader->graph->nodes.count - nodes_before));
  return made;
}

static const char *describe_variable(const reader *reader, node_record variable) {
  const mechanism *mechanism = reader->mechanism;
  pool *pool = reader->scratch;
  int i = variable.b;
  bool of_coordinate = variable.a == VAR_COORDINATE || variable.a == VAR_RATE || variable.a == VAR_ACCELERATION;
  if (of_coordinate && mechanism->coordinates.items[i].body_name)
    return string_format(pool, "the %s of `%s`",
                         variable.a == VAR_COORDINATE ? "pose"
                         : variable.a == VAR_RATE     ? "velocity"
                                                      : "acceleration",
                         mechanism->coordinates.items[i].body_name);
  if (variable.a == VAR_FOUND)
    return string_format(pool, "the reaction of `%s`",
                         mechanism->joints.items[mechanism->found.items[i].owner].label.name);
  switch (variable.a) {
  case VAR_TIME: return "`t`";
  case VAR_DRAW: return "noise()";
  case VAR_DISCRETE: return string_format(pool, "the discrete value `%s`", mechanism->discretes.items[i].label.name);
  case VAR_COORDINATE: return string_format(pool, "the coordinate `%s`", mechanism->coordinates.items[i].label.name);
  case VAR_RATE: return string_format(pool, "the rate `%s'`", mechanism->coordinates.items[i].label.name);
  case VAR_ACCELERATION:
    return string_format(pool, "the acceleration `%s''`", mechanism->coordinates.items[i].label.name);
  case VAR_STATE:
  case VAR_STATE_RATE: return string_format(pool, "the state `%s`", mechanism->states.items[i].label.name);
  case VAR_MOTION: return string_format(pool, "the motion `%s`", mechanism->motions.items[i].label.name);
  case VAR_MOTION_ACCELERATION:
    return string_format(pool, "the motion `%s`", mechanism->motions.items[i - 1].label.name);
  case VAR_MULTIPLIER: return string_format(pool, "the multiplier `%s`", mechanism->constraints.items[i].label.name);
  case VAR_INPUT: return string_format(pool, "the input `%s`", mechanism->inputs.items[i].label.name);
  default: return string_format(pool, "the parameter `%s`", mechanism->parameters.items[i].label.name);
  }
}

void forbid(reader *reader, value v, unsigned mask, const char *where) {
  for (int i = 0; i < value_count(v); i++) {
    node found = walk_find_variable(reader->graph, value_at(v, i), mask);
    if (found == NO_NODE) continue;
    bool result = graph_depends(reader->graph, found, ON_RESULTS);
    bool signal = graph_depends(reader->graph, found, ON_SIGNALS) && !(mask & ON(VAR_MOTION));
    reader_refuse(reader, v.place, "%s may not appear %s%s", describe_variable(reader, graph_at(reader->graph, found)),
                  where,
                  result   ? "\nmultipliers, reactions and accelerations belong in `output`, `draw`, `stop`, `when`, "
                             "`friction` and a state's `rate`"
                  : signal ? "\nfor a commanded position, declare a `motion`, whose `rate` may use inputs"
                           : "");
  }
}
