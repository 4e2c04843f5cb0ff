/* Tables that are written in the model, and maps of two arguments.
 *
 * A fit is linear in its values. So with b_k the fit that is 1 at point k and 0 at the others (a cardinal function), a
 * value v that is no plain number adds v b_k(x). A map is the tensor product: a table along one argument, whose values
 * are tables along the other. */
#include "base/limits.h"
#include "base/text.h"
#include "expr/build.h"
#include "lang/table_fit.h"
#include "lang/tables.h"

typedef struct {
  reader *reader;
  const builtin *function;
  const char *name; /* for messages; it lasts as long as the mechanism */
  place place;
} table_call;

static bool same_numbers(const double *a, const double *b, int n) {
  for (int i = 0; i < n; i++)
    if (a[i] != b[i]) return false;
  return true;
}

/* A call in a loop or a function is fitted once. */
static node numbers_at(const table_call *call, const double_list *x, const double *y, node at) {
  mechanism *mechanism = call->reader->mechanism;
  int n = x->count;
  reader_spend(call->reader, (n + mechanism->measured.count) / 8);
  for (const measured_column *old = mechanism->measured.items; old < END_OF(mechanism->measured); old++)
    if (old->function == call->function->name && old->points == n && same_numbers(old->y, y, n) &&
        same_numbers(old->x, x->items, n) && strcmp(old->path, call->name) == 0)
      return table_at(call->reader, old, at);
  measured_column made = {call->function->name, call->name, "table", .path = call->name, .points = n};
  made.x = CLONE(mechanism->pool, double, x->items, n);
  made.y = CLONE(mechanism->pool, double, y, n);
  table_store(call->reader, call->function, &made, made.x, made.y, n, call->place);
  return table_at(call->reader, &made, at);
}

static node values_at(const table_call *call, const double_list *x, const node *values, node at) {
  graph *graph = call->reader->graph;
  pool *scratch = pool_child(call->reader->scratch);
  int n = x->count, varying = 0;
  bool repeats = call->function->variant == FIT_PERIODIC;
  double *y = NEW(scratch, double, n);
  node_list terms = {0};
  for (int k = 0; k < n; k++) {
    varying += !graph_is_constant(graph, values[k]);
    y[k] = graph_is_constant(graph, values[k]) ? graph_value(graph, values[k]) : 0;
  }
  if (varying > LIMIT_MAP_SIDE)
    fail_at(pool_trap(scratch), CDAE_ERROR_LIMIT, call->place,
            "%d values that are not plain numbers, or as many points along both sides of a map, pass the limit of %d",
            varying, LIMIT_MAP_SIDE);
  if (varying < n) PUSH(scratch, terms, numbers_at(call, x, y, at));
  for (int k = 0; k < n - repeats; k++) {
    if (graph_is_constant(graph, values[k])) continue;
    ZERO(y, n);
    y[k] = 1;
    if (repeats) y[n - 1] = y[0];
    PUSH(scratch, terms, expr_mul(graph, values[k], numbers_at(call, x, y, at)));
  }
  node sum = expr_sum(graph, terms.items, terms.count);
  pool_free(scratch);
  return sum;
}

/* `values` has a row for each point of the first axis. The sum runs over the shorter axis. */
static value map_at(const table_call *call, const double_list axes[2], const node *values, const value *arguments) {
  reader *reader = call->reader;
  if (call->function->variant == FIT_PERIODIC)
    reader_refuse(reader, call->place, "`periodic` takes one argument\nfor a map of two, use `table` or `spline`");
  const value at[2] = {as_array(reader, arguments[0]), as_array(reader, arguments[1])};
  value made = value_like(reader, value_common_shape(reader, at, 2, call->function->name));
  int outer = axes[1].count <= axes[0].count, inner = !outer;
  const long strides[2] = {axes[1].count, 1};
  node *line = NEW(reader->scratch, node, axes[inner].count), *lines = NEW(reader->scratch, node, axes[outer].count);
  for (int i = 0; i < value_count(made); i++) {
    for (int j = 0; j < axes[outer].count; j++) {
      for (int k = 0; k < axes[inner].count; k++) line[k] = values[j * strides[outer] + k * strides[inner]];
      lines[j] = values_at(call, &axes[inner], line, value_at(at[inner], i));
    }
    value_set(&made, i, values_at(call, &axes[outer], lines, value_at(at[outer], i)));
  }
  return made;
}

static void refuse_infinite(reader *reader, value given) {
  for (int i = 0; i < value_count(given); i++)
    if (graph_is_constant(reader->graph, value_at(given, i)) &&
        !isfinite(graph_value(reader->graph, value_at(given, i))))
      reader_refuse(reader, given.place, "entry %d of this is not a finite number", i + 1);
}

static double_list read_axis(reader *reader, value given) {
  given = as_array(reader, given);
  if (given.rank != 1 || given.rows < 2)
    reader_refuse(reader, given.place, "the points of a table are a vector of at least 2, not %s",
                  value_shape(reader, given));
  refuse_infinite(reader, given);
  double_list made = {0};
  for (int i = 0; i < given.rows; i++) {
    if (!graph_is_constant(reader->graph, given.items[i]))
      reader_refuse(reader, given.place,
                    "the points of a table are fixed when the model is loaded\n"
                    "use numbers or a `const`; to stretch them by a parameter, divide the argument by it");
    PUSH(reader->scratch, made, graph_value(reader->graph, given.items[i]));
    const double *x = made.items;
    if (i > 0 && (x[i] < x[i - 1] || (x[i] == x[i - 1] && (i > 1 ? x[i] == x[i - 2] : given.rows == 2))))
      reader_refuse(reader, given.place,
                    "the points of a table must rise, but %.15g follows %.15g\n"
                    "sort them; one may stand twice, for a jump",
                    x[i], x[i - 1]);
  }
  return made;
}

static _Noreturn void refuse_form(reader *reader, const builtin *function, place place) {
  const char *name = function->name;
  reader_refuse(reader, place,
                "%s takes a file and a column, both in quotes, or else points and values; and then a number\n"
                "as in %s(\"road.csv\", \"height\", t) or %s([0, 1], [0, 5], t); a map is %s(\"map.csv\", x, y)",
                name, name, name, name);
}

value table_written(reader *reader, const builtin *function, const value *arguments, int count) {
  for (int i = 0; i < count; i++)
    if (arguments[i].keyword != NO_NAME || arguments[i].kind == VALUE_STRING || (count != 3 && count != 5))
      refuse_form(reader, function, arguments[i].place);
  place place = arguments[0].place;
  table_call call = {reader, function,
                     string_format(reader->mechanism->pool, "the table in line %d", place_line(place)), place};
  bool is_map = count == 5;
  const double_list axes[2] = {read_axis(reader, arguments[0]), read_axis(reader, arguments[is_map])};
  value values = as_array(reader, arguments[1 + is_map]);
  int n = axes[0].count;
  refuse_infinite(reader, values);
  if (is_map && (values.rank != 2 || values.rows != n || values.columns != axes[1].count))
    reader_refuse(reader, values.place, "the values of this map are a %d by %d matrix, not %s", n, axes[1].count,
                  value_shape(reader, values));
  if (is_map) return map_at(&call, axes, values.items, arguments + 3);
  if (values.rank != 1 || values.rows != n)
    reader_refuse(reader, values.place, "the table has %d points, so its values are a vector of %d, not %s", n, n,
                  value_shape(reader, values));
  if (function->variant == FIT_PERIODIC && values.items[0] != values.items[n - 1])
    reader_refuse(reader, values.place,
                  "a periodic table must end with its first value\nend with a point one whole period after the first");
  value at = as_array(reader, arguments[2]), made = value_like(reader, at);
  for (int i = 0; i < value_count(at); i++) value_set(&made, i, values_at(&call, axes, values.items, value_at(at, i)));
  return made;
}

value table_of_map_file(reader *reader, const builtin *function, const value *arguments, int count) {
  bool is_listed = arguments[1].kind == VALUE_STRING;
  int first = 1 + is_listed;
  const char *names[2] = {NULL, NULL};
  for (int i = 0; i < count; i++) {
    bool is_named = is_listed && i >= first + 2, is_across = arguments[i].keyword == name_of(reader, "across");
    int wanted = is_named ? name_of(reader, is_across ? "across" : "against") : NO_NAME;
    if (arguments[i].keyword != wanted || (arguments[i].kind == VALUE_STRING) != (i < first || is_named) ||
        (is_named && names[is_across]) || (!is_listed && count != 3))
      refuse_form(reader, function, arguments[i].place);
    if (is_named) names[is_across] = name_text(reader, arguments[i].name);
  }
  place place = arguments[0].place;
  csv *file = table_open(reader, string_path(reader, arguments[0]), place);
  csv_map map = is_listed ? csv_read_listed_map(reader->scratch, file, name_text(reader, arguments[1].name), names,
                                                arguments[1].place)
                          : csv_read_grid(reader->scratch, file);
  long size = (long)map.x.count * map.y.count;
  reader_spend(reader, size);
  node *values = NEW(reader->scratch, node, size);
  for (long i = 0; i < size; i++) values[i] = graph_constant(reader->graph, map.values[i]);
  table_call call = {reader, function, name_text(reader, arguments[0].name), place};
  return map_at(&call, (double_list[]){map.x, map.y}, values, arguments + first);
}
