/* Turns a column of dates or clock times into seconds. */
#include "base/csv_column.h"
#include "base/csv_time.h"
#include <math.h>

/* Many loggers keep the date and the clock in two columns. The two are the same if one cell holds all there is, and
 * `clock` is -1 for a date alone. */
typedef struct {
  int date, clock;
} time_columns;

static csv_cell cell_at(const csv_column *column, int row, int index) {
  return csv_body_cell(column->csv, column->body, row, index);
}

static bool is_bare_date(csv_cell cell) {
  csv_time time;
  for (int format = 0; format < csv_date_formats; format++)
    if (csv_cell_time(cell, format, &time)) return !time.has_clock;
  return false;
}

/* A date's clock is in the next column, or else in the first that is named as a time. Returns -1 if there is none. */
static int clock_of_date(const csv_column *column, int date) {
  const csv_rows *header = &column->body->header;
  if (csv_cell_add_clock(cell_at(column, 0, date + 1), &(csv_time){0})) return date + 1;
  for (int i = header->first; i < header->used; i++)
    if (csv_cell_names_time(header->cells.items[i]) && csv_cell_add_clock(cell_at(column, 0, i), &(csv_time){0}))
      return i;
  return -1;
}

/* False if the column holds no times. */
static bool find_columns(const csv_column *column, time_columns *found) {
  csv_cell first = csv_column_cell(column, 0);
  int own = column->index;
  if (csv_cell_is_number(first)) return false;
  *found = is_bare_date(first) ? (time_columns){own, clock_of_date(column, own)} : (time_columns){own, own};
  if (!csv_cell_add_clock(first, &(csv_time){0})) return csv_cell_is_time(first);
  int date = own > 0 && is_bare_date(cell_at(column, 0, own - 1)) ? own - 1 : 0;
  while (date < column->body->header.used && !is_bare_date(cell_at(column, 0, date))) date++;
  if (date < column->body->header.used && clock_of_date(column, date) == own) found->date = date;
  return found->date != own || csv_cell_is_time(first);
}

static _Noreturn void refuse_in(const csv_column *column, int index, int row, const char *is_not, const char *advice) {
  csv_column other = *column;
  other.index = index;
  csv_refuse_cell(&other, row, is_not, advice);
}

static const char unlike[] = "a date or time like those above it";
static const char write_alike[] = "write them all alike, as in: 2025-03-01 14:30:00";

static bool time_in_row(const csv_column *column, time_columns at, int row, int format, csv_time *time) {
  if (!csv_cell_time(cell_at(column, row, at.date), format, time)) return false;
  if (at.clock < 0 || at.clock == at.date) return true;
  if (time->has_clock) return false;
  if (!csv_cell_add_clock(cell_at(column, row, at.clock), time)) refuse_in(column, at.clock, row, unlike, write_alike);
  return true;
}

/* A clock with no date starts again at midnight, and one with no hours at each hour. A step of over half that period,
 * against the way that most of the shorter steps go, has passed such a point. */
static void unwrap(double *seconds, int count, double period) {
  int rising = 0;
  for (int row = 1; row < count; row++) {
    double step = seconds[row] - seconds[row - 1];
    if (fabs(step) < period / 2) rising += (step > 0) - (step < 0);
  }
  double turn = rising < 0 ? -period : period, added = 0;
  for (int row = 1; row < count; row++) {
    if ((seconds[row - 1] - seconds[row] - added) / turn > 0.5) added += turn;
    seconds[row] += added;
  }
}

/* Fills `seconds` from the first row on, and returns how many rows fit the format. */
static int read_as(const csv_column *column, time_columns at, int format, double *seconds) {
  csv_time first, time;
  if (!time_in_row(column, at, 0, format, &first)) return 0;
  double period = first.lacks_hours ? CSV_HOUR_SECONDS : CSV_DAY_SECONDS;
  bool wraps = !first.has_date;
  for (int row = 0; row < column->body->row_count; row++) {
    if (!time_in_row(column, at, row, format, &time) || time.has_date != first.has_date ||
        (time.has_clock && first.has_clock && time.has_zone != first.has_zone))
      return row;
    wraps &=
        time.has_zone || (time.seconds < period && time.lacks_hours == first.lacks_hours); /* else it is elapsed time */
    seconds[row] = time.seconds - first.seconds + (time.fraction - first.fraction);
  }
  if (wraps) unwrap(seconds, column->body->row_count, period);
  return column->body->row_count;
}

/* Every format that fits the whole column must give the same seconds. */
bool csv_read_seconds(csv_column *column) {
  time_columns at;
  if (!find_columns(column, &at)) return false;
  int count = column->body->row_count, most = 0;
  double *seconds = NEW(column->pool, double, count);
  csv_time first;
  bool clock_only = csv_cell_time(cell_at(column, 0, at.date), 0, &first) && !first.has_date;
  for (int format = 0; format < (clock_only ? 1 : csv_date_formats); format++) {
    int fitting = read_as(column, at, format, most == count ? seconds : column->values);
    for (int row = 0; most == count && fitting == count && row < count; row++)
      if (seconds[row] != column->values[row])
        refuse_in(column, at.date, row, "one certain date: its day, month and year may be in another order",
                  "write dates as year-month-day: 2025-03-01");
    if (fitting > most) most = fitting;
  }
  if (most < count) refuse_in(column, at.date, most, unlike, write_alike);
  double earliest = fmin(0, column->values[count - 1]);
  for (int row = 0; row < count; row++) column->values[row] -= earliest;
  return true;
}
