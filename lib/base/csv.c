/* Turns two columns of a table into a curve. */
#include "base/csv.h"

#include "base/csv_layout.h"
#include "base/csv_time.h"
#include "base/text.h"
#include <math.h>

enum { SEEN_POINT = 1, SEEN_COMMA = 2 };
enum { ROWS_OF_A_FORMAT = 5 }; /* so many numbers with equally many decimals show that a program wrote them so */

typedef struct {
  pool *pool;
  const csv *csv;
  const csv_body *body;
  int index;
  double *values;
  int marks;      /* the decimal marks of the cells that have only one reading */
  bool ambiguous; /* some cells have two readings, and are still NaN in `values` */
} column;

static csv_cell cell_of(const column *column, int row) {
  return csv_body_cell(column->csv, column->body, row, column->index);
}

static const char *name_of(const column *column) {
  csv_cell name = csv_cell_at(&column->body->header, column->index);
  return name.length ? string_format(column->pool, "`%s`", csv_shown(column->pool, name)) : "the first column";
}

static const char choose_argument[] = "to read against another column, add: against = \"its name\"";

static _Noreturn void refuse_cell(const column *column, int row, const char *is_not, const char *advice) {
  csv_cell cell = cell_of(column, row);
  if (!cell.length)
    csv_refuse(column->csv, cell.at, "the cell of %s is empty\nfill it in, or remove the row", name_of(column));
  csv_refuse(column->csv, cell.at, "%s is `%s`, which is not %s\n%s", name_of(column), csv_shown(column->pool, cell),
             is_not, advice);
}

static void read_numbers(column *column, bool is_argument) {
  for (int row = 0; row < column->body->row_count; row++) {
    csv_number number = csv_cell_number(cell_of(column, row));
    bool point = !isnan(number.with_point), comma = !isnan(number.with_comma);
    if (!point && !comma && is_argument && row == 0)
      refuse_cell(column, row, "a finite number, a date, or a time with hours, minutes and seconds",
                  string_format(column->pool, "write one, or remove the row; %s", choose_argument));
    if (!point && !comma)
      refuse_cell(column, row, "a finite number", "write a plain number, such as -1.5e-3, or remove the row");
    bool ambiguous = point && comma && number.with_point != number.with_comma;
    column->values[row] = ambiguous ? NAN : point ? number.with_point : number.with_comma;
    column->ambiguous |= ambiguous;
    if (point != comma) column->marks |= point ? SEEN_POINT : SEEN_COMMA;
  }
}

/* 1.234 and 1,234 have two readings. The column's other numbers decide; else those of the other column that is read;
 * else the custom that goes with the separator. The other columns have no say, since they may hold anything. */
static void choose_readings(column *column, int other_marks) {
  int marks = column->marks ? column->marks : other_marks;
  bool semicolons = column->csv->separator == ';';
  for (int row = 0; column->ambiguous && row < column->body->row_count; row++) {
    if (!isnan(column->values[row])) continue;
    csv_cell cell = cell_of(column, row);
    csv_number number = csv_cell_number(cell);
    bool has_point = fabs(number.with_point) < fabs(number.with_comma);
    int mark = marks ? marks : has_point == semicolons ? 0 : has_point ? SEEN_POINT : SEEN_COMMA;
    if (mark != SEEN_POINT && mark != SEEN_COMMA)
      csv_refuse(column->csv, cell.at,
                 "`%s` may be %.15g or %.15g, and the other numbers do not say which\nsave the file with one kind of "
                 "decimal mark and no mark for thousands, and give one number of this column a fourth decimal",
                 csv_shown(column->pool, cell), number.with_point, number.with_comma);
    column->values[row] = mark == SEEN_POINT ? number.with_point : number.with_comma;
  }
}

/* The bytes from a cell's decimal mark to its end; 0 if it has none. */
static int decimals_of(csv_cell cell) {
  for (int i = cell.length - 1; i >= 0; i--)
    if (cell.at[i] == '.' || cell.at[i] == ',') return cell.length - i;
  return 0;
}

/* A file may stop in the middle of its last number. That shows only where all the others have equally many decimals. */
static void refuse_cut_number(const column *column) {
  int last = column->body->row_count - 1, decimals = decimals_of(cell_of(column, 0));
  csv_cell cell = cell_of(column, last);
  if (cell.at[cell.length] != '\0' || last < ROWS_OF_A_FORMAT || decimals_of(cell) >= decimals) return;
  for (int row = 1; row < last; row++)
    if (decimals_of(cell_of(column, row)) != decimals) return;
  csv_refuse(column->csv, cell.at,
             "`%s` is shorter than all the numbers above it, and no line end follows, so it may have been cut off\n"
             "remove the row, or end its line if it is whole",
             csv_shown(column->pool, cell));
}

/* A date with no clock time takes that of the next column, if there is one: many loggers keep the two apart. */
static bool time_in_row(const column *column, int row, int format, csv_time *time) {
  csv_time clock;
  if (!csv_cell_time(cell_of(column, row), format, time)) return false;
  csv_cell next = csv_body_cell(column->csv, column->body, row, column->index + 1);
  if (time->has_clock || !csv_cell_time(next, format, &clock) || clock.has_date) return true;
  *time = (csv_time){true, true, time->seconds + clock.seconds, clock.fraction};
  return true;
}

/* Fills `seconds` from the first row on, and returns how many rows fit the format. A clock with no date that steps back
 * by more than half a day has passed midnight. */
static int read_times_as(const column *column, int format, double *seconds) {
  csv_time first, time;
  if (!time_in_row(column, 0, format, &first)) return 0;
  double midnights = 0;
  for (int row = 0; row < column->body->row_count; row++) {
    if (!time_in_row(column, row, format, &time) || time.has_date != first.has_date) return row;
    double whole = time.seconds - first.seconds + midnights * CSV_DAY_SECONDS;
    bool new_day = row && !time.has_date && seconds[row - 1] - whole > CSV_DAY_SECONDS / 2.0;
    midnights += new_day;
    seconds[row] = whole + new_day * CSV_DAY_SECONDS + (time.fraction - first.fraction);
  }
  return column->body->row_count;
}

/* Every format that fits the whole column must give the same seconds. */
static void read_times(column *column) {
  int count = column->body->row_count, most = 0;
  double *seconds = NEW(column->pool, double, count);
  csv_time first;
  bool clock_only = csv_cell_time(cell_of(column, 0), 0, &first) && !first.has_date;
  for (int format = 0; format < (clock_only ? 1 : csv_date_formats); format++) {
    int fitting = read_times_as(column, format, most == count ? seconds : column->values);
    for (int row = 0; most == count && fitting == count && row < count; row++)
      if (seconds[row] != column->values[row])
        refuse_cell(column, row, "one certain date: its day, month and year may be in another order",
                    "write dates as year-month-day: 2025-03-01");
    if (fitting > most) most = fitting;
  }
  if (most < count)
    refuse_cell(column, most, "a date or time like those above it", "write them all alike, as in: 2025-03-01 14:30:00");
  double earliest = fmin(0, column->values[count - 1]);
  for (int row = 0; row < count; row++) column->values[row] -= earliest;
}

/* Data frames and loggers put row numbers first, and yet 0, 1, 2 may just as well be seconds. There are three signs of
 * row numbers: steps of 1; a counter's name, or none; and another column that is named as the time. All three move x to
 * that column, and a data frame's index needs no steps of 1, since rows may have been dropped. Two signs give a
 * warning. Returns the warning, or NULL. */
static const char *pass_row_numbers(column *x, const column *y) {
  const csv_body *body = x->body;
  csv_cell name = csv_cell_at(&body->header, x->index);
  if (csv_cell_names_time(name)) return NULL;
  if (x->index == y->index)
    return string_format(x->pool, "in %s, %s is the first column, and so is read against itself; %s",
                         x->csv->source.name, name_of(x), choose_argument);
  bool steps_of_one = true;
  double previous = 0;
  for (int row = 0; row < body->row_count; row++) {
    double value = csv_cell_number(cell_of(x, row)).with_point;
    if (value != floor(value)) return NULL;
    steps_of_one &= row == 0 || fabs(value - previous) <= 1;
    previous = value;
  }
  bool unnamed = !name.length || strncmp(name.at, "Unnamed", strlen("Unnamed")) == 0; /* as pandas calls it */
  bool counter = unnamed || csv_cell_names_counter(name);
  bool has_time = body->time_column >= 0 && body->time_column != y->index;
  if (steps_of_one + counter + has_time < 2) return NULL;
  if (unnamed && !has_time && body->header.used - x->index > 2)
    csv_refuse(x->csv, body->header.start,
               "the first column has no name, and only counts the rows\nname it if it is the argument; %s",
               choose_argument);
  const char *first = name_of(x), *file = x->csv->source.name;
  const char *time = has_time ? csv_shown(x->pool, body->header.cells.items[body->time_column]) : "its name";
  if (!has_time || !(unnamed || (counter && steps_of_one)))
    return string_format(
        x->pool, "%s is read against %s, which may only count the rows; to choose the column, add: against = \"%s\"",
        file, first, time);
  x->index = body->time_column;
  return string_format(
      x->pool, "%s is read against `%s`, since %s only counts the rows; to choose the column, add: against = \"%s\"",
      file, time, first, time);
}

/* Takes the rows in the order in which x rises, and a row that is written twice only once. */
static csv_curve make_curve(const column *x, const column *y) {
  int count = x->body->row_count, kept = 0;
  double *xs = x->values, *ys = y->values, direction = 0;
  for (int row = 1; row < count; row++) {
    double step = xs[row] - xs[row - 1];
    if (direction == 0 && step != 0) direction = copysign(1, step);
    if (step * direction < 0)
      csv_refuse(x->csv, cell_of(x, row).at, "%s does not %s: `%s` follows `%s`\nsort the rows by it; %s", name_of(x),
                 direction > 0 ? "rise" : "go on falling", csv_shown(x->pool, cell_of(x, row)),
                 csv_shown(x->pool, cell_of(x, row - 1)), choose_argument);
  }
  if (direction == 0)
    csv_refuse(x->csv, cell_of(x, 1).at, "%s is the same in every row; a table needs at least two values\n%s",
               name_of(x), choose_argument);
  csv_curve curve = {.last = csv_place(x->csv, cell_of(y, direction > 0 ? count - 1 : 0).at)};
  RESERVE(x->pool, curve.x, count);
  RESERVE(x->pool, curve.y, count);
  for (int i = 0; i < count; i++) {
    int row = direction > 0 ? i : count - 1 - i;
    if (kept && xs[row] == curve.x.items[kept - 1] && ys[row] == curve.y.items[kept - 1]) continue;
    if (kept > 1 && xs[row] == curve.x.items[kept - 2])
      csv_refuse(x->csv, cell_of(x, row).at,
                 "%s is `%s` for a third value of %s\ntwo rows with one argument are a jump; for more, save the "
                 "argument with more digits; %s",
                 name_of(x), csv_shown(x->pool, cell_of(x, row)), name_of(y), choose_argument);
    curve.x.items[kept] = xs[row];
    curve.y.items[kept++] = ys[row];
  }
  curve.x.count = curve.y.count = kept;
  return curve;
}

csv_curve csv_read_curve(pool *pool, csv *csv, const char *name, const char *against, place asked) {
  column x = {.pool = pool, .csv = csv}, y = x;
  x.body = y.body = csv_body_under(csv, csv_find_header(pool, csv, name, against, asked, &x.index, &y.index));
  if (!against) x.index = x.body->first_column;
  const char *warning = against ? NULL : pass_row_numbers(&x, &y);
  x.values = NEW(pool, double, x.body->row_count);
  y.values = NEW(pool, double, x.body->row_count);
  bool times = !csv_cell_is_number(cell_of(&x, 0)) && csv_cell_is_time(cell_of(&x, 0));
  if (times)
    read_times(&x);
  else
    read_numbers(&x, true);
  read_numbers(&y, false);
  choose_readings(&x, y.marks);
  choose_readings(&y, x.marks);
  if (!times) refuse_cut_number(&x);
  refuse_cut_number(&y);
  csv_curve curve = make_curve(&x, &y);
  curve.warning = warning;
  return curve;
}
