/* Reads the columns that a fit names, and puts them on the model's clock. */
#include "study/fit/fit.h"

#include "base/csv.h"
#include "base/limits.h"
#include "base/text.h"
#include <stdlib.h>

static const double seconds_to_2001 = 1e9; /* times from here on count from 1970, and not from the run's start */
static const double short_piece = 0.5;     /* of the length asked for: such a last piece joins the one before */

/* The columns of one file, by the kind of link. */
typedef struct {
  fit_problem *problem;
  pool *scratch;
  const fit_data *data;
  csv_curve *curves[LINK_KINDS];
  double first, last; /* of the times of the matches */
  double end_of_drives;
} reading;

/* The reader's advice is for a model's table. */
static const char *for_a_record(pool *pool, const char *message) {
  static const char advice[] = "against = \"";
  const char *at = strstr(message, advice);
  return at ? string_format(pool, "%.*s--against \"%s", (int)(at - message), message, at + strlen(advice)) : message;
}

static csv_curve curve_of_rows(const reading *reading, const char *column) {
  const fit_data *data = reading->data;
  int index = 0;
  while (index < data->columns.count && strcmp(data->columns.items[index], column) != 0) index++;
  if (index == data->columns.count)
    fail(pool_trap(reading->scratch), CDAE_ERROR_USAGE, "%s has no column `%s`", data->name, column);
  csv_curve made = {0};
  for (long k = 0; k < data->row_count; k++) {
    const double *row = data->rows + k * data->columns.count;
    if (isnan(row[index])) continue;
    PUSH(reading->scratch, made.x, row[0]);
    PUSH(reading->scratch, made.y, row[index]);
  }
  return made;
}

static void read_columns(void *argument) {
  reading *reading = argument;
  pool *scratch = reading->scratch;
  const cdae_fit *fit = reading->problem->fit;
  const fit_data *data = reading->data;
  csv *table = data->text ? csv_open(scratch, data->name, data->text) : NULL;
  for (int kind = 0; kind < LINK_KINDS; kind++) {
    reading->curves[kind] = NEW(scratch, csv_curve, fit->links[kind].count);
    for (int i = 0; i < fit->links[kind].count; i++) {
      const char *column = fit->links[kind].items[i].column;
      csv_curve curve = reading->curves[kind][i] =
          table ? csv_read_measured(scratch, table, column, fit->against, (place){0}) : curve_of_rows(reading, column);
      if (curve.warning) fit_warn(reading->problem, "%s %s", data->name, for_a_record(scratch, curve.warning));
      if (!curve.x.count && kind != LINK_MATCH)
        fail(pool_trap(scratch), CDAE_ERROR_USAGE, "the column `%s` of %s is empty", column, data->name);
      if (!curve.x.count || kind != LINK_MATCH) continue;
      reading->first = smaller(reading->first, curve.x.items[0]);
      reading->last = larger(reading->last, LAST(curve.x));
    }
  }
}

/* How many points lie before t, or with `or_at`, up to it. */
static int count_before(const csv_curve *curve, double t, bool or_at) {
  int low = 0, high = curve->x.count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (curve->x.items[middle] < t || (or_at && curve->x.items[middle] == t))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* As `table` gives it. */
static double value_at(const csv_curve *curve, double t) {
  const double *x = curve->x.items, *y = curve->y.items;
  int k = count_before(curve, t, true);
  if (k == 0 || k == curve->x.count) return y[k ? k - 1 : 0];
  return y[k - 1] + (y[k] - y[k - 1]) * ((t - x[k - 1]) / (x[k] - x[k - 1]));
}

/* The first time from t on by which every column of first values has been measured. */
static double first_values_from(const reading *reading, double t) {
  double latest = -INFINITY;
  for (int i = 0; i < reading->problem->fit->links[LINK_FROM].count; i++) {
    const csv_curve *curve = &reading->curves[LINK_FROM][i];
    int k = count_before(curve, t, false);
    latest = larger(latest, k < curve->x.count ? curve->x.items[k] : INFINITY);
  }
  return latest;
}

static int by_time(const void *left, const void *right) {
  const fit_sample *a = left, *b = right;
  if (a->t != b->t) return a->t < b->t ? -1 : 1;
  return a->match != b->match ? a->match - b->match : (a->value > b->value) - (a->value < b->value);
}

/* One table serves each drive in all records, so that one model does. The records lie in it one after the other, and
 * each holds its end values for a margin. */
static void add_drives(reading *reading, fit_record *record, double length) {
  fit_problem *problem = reading->problem;
  double margin = length > 0 ? length / 8 : 1;
  record->shift = problem->records.count ? reading->end_of_drives + 2 * margin : 0;
  reading->end_of_drives = record->shift + length + margin;
  for (int i = 0; i < problem->drives.count; i++) {
    const csv_curve *curve = &reading->curves[LINK_DRIVE][i];
    named_curve *drive = &problem->drives.items[i];
    double from = record->origin - margin, to = record->origin + length + margin;
    int first = count_before(curve, from, true), end = count_before(curve, to, false);
    for (int k = first - 1; k <= end; k++) {
      double t = k < first ? from : k == end ? to : curve->x.items[k];
      double x = t - record->origin + record->shift;
      if (drive->x.count > 1 && x == drive->x.items[drive->x.count - 2]) drive->x.count--, drive->y.count--;
      PUSH(problem->pool, drive->x, x);
      PUSH(problem->pool, drive->y, k < first || k == end ? value_at(curve, t) : curve->y.items[k]);
    }
  }
}

/* Takes the rows from `origin` on, and before `end`. */
static void add_record(reading *reading, const char *name, double origin, double end) {
  fit_problem *problem = reading->problem;
  fit_record made = {name, origin, .first = problem->samples.count};
  for (int match = 0; match < problem->matches.count; match++) {
    const csv_curve *curve = &reading->curves[LINK_MATCH][match];
    for (int k = count_before(curve, origin, false); k < curve->x.count && curve->x.items[k] < end; k++)
      PUSH(problem->pool, problem->samples, (fit_sample){curve->x.items[k] - origin, curve->y.items[k], match, false});
  }
  made.count = problem->samples.count - made.first;
  if (!made.count) return;
  qsort(problem->samples.items + made.first, (size_t)made.count, sizeof(fit_sample), by_time);
  int count = problem->fit->links[LINK_FROM].count;
  made.from = NEW(problem->pool, double, count);
  for (int i = 0; i < count; i++) made.from[i] = value_at(&reading->curves[LINK_FROM][i], origin);
  add_drives(reading, &made, LAST(problem->samples).t);
  PUSH(problem->pool, problem->records, made);
}

static void check_coverage(const reading *reading, double origin) {
  fit_problem *problem = reading->problem;
  const char *name = reading->data->name;
  if (origin > reading->first && !problem->fit->links[LINK_FROM].count)
    fit_warn(problem, "the rows of %s before t = 0 are left out, since a run starts there", name);
  if (reading->first - origin > reading->last - reading->first && reading->last > reading->first)
    fit_warn(problem,
             "%s begins at t = %g, but the model starts at t = 0; --from starts it at the record's first values", name,
             reading->first);
  for (int i = 0; i < problem->drives.count; i++) {
    const double_list *x = &reading->curves[LINK_DRIVE][i].x;
    double gap = x->count > 1 ? 2 * (LAST(*x) - x->items[0]) / (x->count - 1) : 0;
    if (x->items[0] > origin + gap || LAST(*x) < reading->last - gap)
      fit_warn(problem, "`%s` of %s runs only from t = %g to %g; beyond that, the drive holds its end values",
               problem->fit->links[LINK_DRIVE].items[i].column, name, x->items[0], LAST(*x));
  }
}

static void add_records(reading *reading) {
  fit_problem *problem = reading->problem;
  const cdae_fit *fit = problem->fit;
  const char *name = reading->data->name;
  int earlier = problem->records.count;
  double origin = fit->links[LINK_FROM].count         ? first_values_from(reading, -INFINITY)
                  : reading->first >= seconds_to_2001 ? reading->first
                                                      : 0;
  check_coverage(reading, origin);
  while (origin <= reading->last) {
    bool is_last = fit->split == 0 || origin + (1 + short_piece) * fit->split > reading->last;
    double end = is_last ? INFINITY : first_values_from(reading, nextafter(origin + fit->split * (1 - 1e-9), INFINITY));
    add_record(reading, fit->split > 0 ? string_format(problem->pool, "%s from t = %.10g", name, origin) : name, origin,
               end);
    origin = end;
  }
  if (problem->records.count == earlier)
    fail(pool_trap(problem->pool), CDAE_ERROR_USAGE, "%s has no value to match from its start on", name);
}

void fit_read_records(fit_problem *problem) {
  const cdae_fit *fit = problem->fit;
  trap *trap = pool_trap(problem->pool);
  for (int i = 0; i < fit->links[LINK_MATCH].count; i++)
    PUSH(problem->pool, problem->matches, (fit_match){.link = fit->links[LINK_MATCH].items[i]});
  for (int i = 0; i < fit->links[LINK_DRIVE].count; i++)
    PUSH(problem->pool, problem->drives,
         (named_curve){.file = "<records>", .column = fit->links[LINK_DRIVE].items[i].left});
  double end_of_drives = 0;
  for (const fit_data *data = fit->data.items; data < END_OF(fit->data); data++) {
    reading reading = {problem, pool_child(problem->pool), data, {NULL}, INFINITY, -INFINITY, end_of_drives};
    if (data->warning) fit_warn(problem, "%s", data->warning);
    if (trap_run(trap, read_columns, &reading)) {
      cdae_error error = trap->error;
      if (error.status != CDAE_ERROR_MEMORY)
        format_into(error.message, sizeof error.message, "%s", for_a_record(reading.scratch, trap->error.message));
      fail_with(trap, &error);
    }
    add_records(&reading);
    end_of_drives = reading.end_of_drives;
    pool_free(reading.scratch);
  }
  for (int i = 0; i < problem->matches.count; i++) fit_describe_match(problem, i);
}
