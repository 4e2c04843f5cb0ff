/* The predefined functions of measured data. The numbers go into the graph's data, and an expression only looks up the
 * piece that it is on, so its size does not depend on the table's. */
#include "base/csv.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "expr/build.h"
#include "expr/walk.h"
#include "lang/table_fit.h"
#include "lang/tables.h"

typedef struct table_file {
  const char *path; /* as written, after the model's folder */
  csv *csv;
} table_file;

csv *table_open(reader *reader, const char *path, place place) {
  for (int i = 0; i < reader->table_files.count; i++)
    if (strcmp(reader->table_files.items[i].path, path) == 0) return reader->table_files.items[i].csv;

  mechanism *mechanism = reader->mechanism;
  const char *found = locate_file(reader, path, place);
  const char *text = read_file(reader, reader->pool, found, LIMIT_TABLE_BYTES, place);
  PUSH(mechanism->pool, mechanism->data_files, found);
  PUSH(reader->pool, reader->table_files,
       (table_file){string_format(reader->pool, "%s", path), csv_open(reader->pool, found, text)});
  return LAST(reader->table_files).csv;
}

/* Each column of a file gives the same warning, which is kept once. */
static void warn_once(mechanism *mechanism, const char *warning) {
  for (int i = 0; i < mechanism->warnings.count; i++)
    if (strcmp(mechanism->warnings.items[i], warning) == 0) return;
  PUSH(mechanism->pool, mechanism->warnings, string_format(mechanism->pool, "%s", warning));
}

/* Returns where the zeros start. */
static int grow_data(graph *graph, long count) {
  int start = graph->data.count;
  RESERVE(graph->pool, graph->data, start + count);
  ZERO(graph->data.items + start, count);
  graph->data.count += (int)count;
  return start;
}

/* Columns with the same knots share them, and with them one switch. A period's own switch serves for its two ends.
 * `x` holds each value once. */
static void store_knots(const mechanism *mechanism, const double *x, bool repeats, measured_column *made) {
  graph *graph = mechanism->graph;
  int count = made->pieces - 1;
  for (int i = 0; i < mechanism->measured.count; i++) {
    const measured_column *other = &mechanism->measured.items[i];
    const double *origins = graph->data.items + other->origins;
    bool same = other->pieces == made->pieces && origins[0] == x[0] && strcmp(other->path, made->path) == 0;
    for (int k = 0; same && k < count; k++) same = origins[1 + k] == x[repeats + k];
    if (!same) continue;
    made->knots = other->knots;
    made->origins = other->origins;
    return;
  }
  made->knots = grow_data(graph, made->pieces);
  made->origins = grow_data(graph, made->pieces);
  double *knots = graph->data.items + made->knots, *origins = graph->data.items + made->origins;
  knots[0] = count;
  origins[0] = x[0];
  COPY(knots + 1, x + repeats, count);
  COPY(origins + 1, x + repeats, count);
}

/* Returns x with each jump's value only once. */
static const double *distinct(pool *pool, const double *x, int n) {
  double *made = NEW(pool, double, n);
  for (int i = 0, count = 0; i < n; i++)
    if (i == 0 || x[i] != x[i - 1]) made[count++] = x[i];
  return made;
}

/* The last row closes the period, so only rounding may tell its value from the first. */
static void close_period(const reader *reader, csv_curve *points) {
  const double of_range = 1e-6;  /* a file with seven digits */
  const double of_value = 1e-14; /* a double's rounding, in a column that is all but constant */
  double *y = points->y.items, low = y[0], high = y[0];
  for (int i = 1; i < points->y.count; i++) {
    low = fmin(low, y[i]);
    high = fmax(high, y[i]);
  }
  if (fabs(LAST(points->y) - y[0]) > of_range * (high - low) + of_value * fabs(y[0]))
    reader_refuse(
        reader, points->last,
        "in line %d, a periodic column ends at %.15g, but it starts at %.15g\nend with a row one whole period "
        "after the first, with the same value",
        place_line(points->last), LAST(points->y), y[0]);
  LAST(points->y) = y[0];
}

/* It has no points unless the recipe gives this column. */
static csv_curve given_curve(const reader *reader, const measured_column *wanted) {
  for (const named_curve *each = reader->curves.items; each < END_OF(reader->curves); each++)
    if (strcmp(each->file, wanted->file) == 0 && strcmp(each->column, wanted->column) == 0)
      return (csv_curve){.x = each->x, .y = each->y};
  return (csv_curve){0};
}

void table_store(reader *reader, const builtin *function, measured_column *made, const double *x, const double *y,
                 int n, place place) {
  mechanism *mechanism = reader->mechanism;
  graph *graph = reader->graph;
  fit_kind kind = (fit_kind)function->variant;
  pool *scratch = pool_child(reader->scratch);
  made->pieces = fit_pieces(kind, x, n);
  made->term_count = fit_terms(kind);
  made->period = x[n - 1] - x[0];
  long term_count = (long)made->term_count * made->pieces;
  if (graph->data.count + term_count + 2L * made->pieces > LIMIT_TABLE_BYTES)
    fail_at(pool_trap(scratch), CDAE_ERROR_LIMIT, place, "the tables pass the limit of %d numbers in all",
            LIMIT_TABLE_BYTES);
  store_knots(mechanism, distinct(scratch, x, n), kind == FIT_PERIODIC, made);
  made->terms = grow_data(graph, term_count);
  fit_curve(kind, x, y, n, graph->data.items + made->terms, NEW(scratch, double, 3L * n));
  for (long i = 0; i < term_count; i++)
    if (!isfinite(graph->data.items[made->terms + i] * made->period))
      reader_refuse(reader, place, "%s is too steep or too long to be interpolated",
                    made->points ? made->file : string_format(scratch, "the column `%s`", made->column));
  pool_free(scratch);
  PUSH(mechanism->pool, mechanism->measured, *made);
}

/* A column that the mechanism already has needs no file. */
static measured_column fitted_column(reader *reader, const builtin *function, value name, value column,
                                     const char *against) {
  mechanism *mechanism = reader->mechanism;
  measured_column made = {.function = function->name,
                          .file = name_text(reader, name.name),
                          .column = name_text(reader, column.name),
                          .against = against,
                          .path = string_path(reader, name)};
  for (int i = 0; i < mechanism->measured.count; i++) {
    const measured_column *old = &mechanism->measured.items[i];
    if (old->function == made.function && old->column == made.column && old->against == against &&
        strcmp(old->path, made.path) == 0)
      return *old;
  }
  made.path = string_format(mechanism->pool, "%s", made.path);
  pool *scratch = pool_child(reader->scratch);
  csv_curve points = given_curve(reader, &made);
  if (!points.x.count)
    points = csv_read_curve(scratch, table_open(reader, made.path, name.place), made.column, against, column.place);
  if (function->variant == FIT_PERIODIC) close_period(reader, &points);
  table_store(reader, function, &made, points.x.items, points.y.items, points.x.count, column.place);
  if (points.warning) warn_once(mechanism, string_format(scratch, "%s %s", made.file, points.warning));
  pool_free(scratch);
  return made;
}

static node looked_up(graph *graph, int start, node piece) {
  return expr_unary(graph, OP_LOOKUP, expr_add(graph, piece, graph_constant(graph, start)));
}

node table_curve_at(graph *graph, const measured_column *curve, bool repeats, node x) {
  if (repeats) {
    node period = graph_constant(graph, curve->period);
    node turns = expr_div(graph, expr_sub(graph, x, graph_constant(graph, graph->data.items[curve->origins])), period);
    x = expr_sub(graph, x, expr_mul(graph, period, expr_unary(graph, OP_FLOOR, turns)));
  }
  node piece = expr_binary(graph, OP_SEGMENT, x, graph_constant(graph, curve->knots));
  node along = expr_sub(graph, x, looked_up(graph, curve->origins, piece));
  node sum = NODE_ZERO;
  for (int power = curve->term_count - 1; power >= 0; power--)
    sum = expr_add(graph, looked_up(graph, curve->terms + power * curve->pieces, piece), expr_mul(graph, along, sum));
  return sum;
}

node table_at(reader *reader, const measured_column *curve, node x) {
  graph *graph = reader->graph;
  if (graph_is_constant(graph, x)) {
    node segment = graph_intern(graph, OP_SEGMENT, x, graph_constant(graph, curve->knots));
    PUSH(reader->mechanism->pool, reader->mechanism->constant_reads, segment);
  }
  return table_curve_at(graph, curve, strcmp(curve->function, "periodic") == 0, x);
}

static bool is_at_least(const graph *graph, node n, double size) {
  return n != NO_NODE && graph_is_constant(graph, n) && fabs(graph_value(graph, n)) >= size;
}

/* Whether x holds a constant of at least this size, itself or through its parameters. */
static bool holds_constant(reader *reader, node x, double size) {
  graph *graph = reader->graph;
  walk walk = {.pool = reader->scratch, .mask = ON_ANYTHING, .definitions = &reader->scope->parameter_values};
  walk_from(&walk, graph, &x, 1);
  reader_spend(reader, walk.order.count);
  for (int i = 0; i < walk.order.count; i++) {
    node_record each = graph_at(graph, walk.order.items[i]);
    if (graph_is_variable(graph, walk.order.items[i], VAR_PARAMETER))
      each.a = each.b = map_get(&reader->scope->parameter_values, walk.order.items[i]);
    else if (each.op == OP_VARIABLE || each.op == OP_CONSTANT)
      continue;
    if (is_at_least(graph, each.a, size) || is_at_least(graph, each.b, size)) return true;
  }
  return false;
}

/* Loggers count seconds from 1970, and spreadsheets count days from 1900. A run starts at t = 0, so it would see only
 * the first row of such a table, unless the argument holds a number that shifts it. Seconds from 1970 are refused. Days
 * get a warning, since a long run can well reach as many seconds. */
static void check_origin_of_time(reader *reader, const measured_column *curve, node x, place place) {
  const double seconds_to_2001 = 1e9, days_to_2000 = 36526;
  const double longest_log = 0.1; /* of the time since the origin: several years */
  double start = reader->graph->data.items[curve->origins];
  if (start < days_to_2000 || curve->period > longest_log * start) return;
  if (!graph_depends(reader->graph, x, ON(VAR_TIME)) || holds_constant(reader, x, fmin(start / 2, seconds_to_2001)))
    return;
  const char *file = curve->file;
  char first[NUMBER_BYTES];
  number_print(first, start);
  if (start >= seconds_to_2001)
    reader_refuse(
        reader, place,
        "the times in %s start at %s, as if counted from 1970, but a run starts at t = 0\nsubtract the first time "
        "from the column, or read it at `%s + t` (with 1000*t if it counts milliseconds)",
        file, first, first);
  warn_once(reader->mechanism,
            string_format(reader->scratch,
                          "the times in %s start at %s, but a run starts at t = 0; if they are a spreadsheet's "
                          "days, read the column at `%s + t/86400`",
                          file, first, first));
}

static value interpolate(reader *reader, const builtin *self, const value *arguments, int count) {
  enum { FILE_NAME, COLUMN, ARGUMENT, AGAINST };
  if (arguments[FILE_NAME].kind != VALUE_STRING) return table_written(reader, self, arguments, count);
  if (arguments[COLUMN].kind != VALUE_STRING || count > AGAINST + 1 ||
      (count > AGAINST && arguments[AGAINST].kind != VALUE_STRING))
    return table_of_map_file(reader, self, arguments, count);
  for (int i = 0; i < count; i++)
    if (arguments[i].keyword != (i == AGAINST ? name_of(reader, "against") : NO_NAME) ||
        (arguments[i].kind == VALUE_STRING) == (i == ARGUMENT))
      reader_refuse(reader, arguments[i].place,
                    "%s takes a file and a column, both in quotes, and then a number\nas in %s(\"road.csv\", "
                    "\"height\", t), or %s(\"road.csv\", \"height\", t, against = \"time\")",
                    self->name, self->name, self->name);
  const char *against = count > AGAINST ? name_text(reader, arguments[AGAINST].name) : NULL;
  measured_column curve = fitted_column(reader, self, arguments[FILE_NAME], arguments[COLUMN], against);
  value x = as_array(reader, arguments[ARGUMENT]);
  for (int i = 0; self->variant != FIT_PERIODIC && i < value_count(x); i++)
    check_origin_of_time(reader, &curve, value_at(x, i), arguments[FILE_NAME].place);
  value made = value_like(reader, x);
  for (int i = 0; i < value_count(x); i++) value_set(&made, i, table_at(reader, &curve, value_at(x, i)));
  return made;
}

const builtin table_builtins[] = {{"table", 3, 6, interpolate, FIT_LINEAR, true},
                                  {"spline", 3, 6, interpolate, FIT_NATURAL, true},
                                  {"periodic", 3, 6, interpolate, FIT_PERIODIC, true},
                                  {0}};
