/* Turns two columns of a table into a curve. */
#include "base/csv.h"

#include "base/csv_column.h"
#include "base/text.h"
#include <math.h>

enum { SEEN_POINT = 1, SEEN_COMMA = 2 };

static const char *name_of(const csv_column *column) {
  csv_cell name = csv_cell_at(&column->body->header, column->index);
  return name.length ? string_format(column->pool, "`%s`", csv_shown(column->pool, name)) : "the first column";
}

static const char choose_argument[] = "to read against another column, add: against = \"its name\"";

void csv_refuse_cell(const csv_column *column, int row, const char *is_not, const char *advice) {
  csv_cell cell = csv_column_cell(column, row);
  if (!cell.length)
    csv_refuse(column->csv, cell.at, "the cell of %s is empty\nfill it in, or remove the row", name_of(column));
  csv_refuse(column->csv, cell.at, "%s is `%s`, which is not %s\n%s", name_of(column), csv_shown(column->pool, cell),
             is_not, advice);
}

static void read_numbers(csv_column *column, bool is_argument) {
  for (int row = 0; row < column->body->row_count; row++) {
    if (column->has_gaps && !csv_column_cell(column, row).length) {
      column->values[row] = INFINITY;
      continue;
    }
    csv_number number = csv_cell_number(csv_column_cell(column, row));
    bool point = !isnan(number.with_point), comma = !isnan(number.with_comma);
    if (!point && !comma && is_argument && row == 0)
      csv_refuse_cell(column, row, "a finite number, a date, or a time with hours, minutes and seconds",
                      string_format(column->pool, "write one, or remove the row; %s", choose_argument));
    if (!point && !comma)
      csv_refuse_cell(column, row, "a finite number", "write a plain number, such as -1.5e-3, or remove the row");
    bool ambiguous = point && comma && number.with_point != number.with_comma;
    column->values[row] = ambiguous ? NAN : point ? number.with_point : number.with_comma;
    column->ambiguous |= ambiguous;
    if (point != comma) column->marks |= point ? SEEN_POINT : SEEN_COMMA;
  }
}

/* Whether a column looks like whole numbers with marks for thousands, as 950 beside 1.250 does. With decimals, a
 * program would write either 950.000 or 1.25; and numbers that need no mark would hardly be hundreds of times the
 * others. */
static bool suggests_thousands(const csv_column *column) {
  double most_unmarked = 0;
  bool padded = false;
  for (int row = 0; row < column->body->row_count; row++) {
    csv_cell cell = csv_column_cell(column, row);
    if (isnan(column->values[row]))
      padded |= cell.at[cell.length - 1] == '0';
    else if (cell.length)
      most_unmarked = fmax(most_unmarked, fabs(column->values[row]));
  }
  return most_unmarked < 1000 && most_unmarked >= (padded ? 10 : 100);
}

/* 1.234 and 1,234 have two readings. The column's other numbers decide; else those of the other column that is read;
 * else the custom that goes with the separator, unless the column's look speaks against it. The other columns have no
 * say, since they may hold anything. */
static void choose_readings(csv_column *column, int other_marks) {
  if (!column->ambiguous) return;
  char separator = column->csv->separator;
  int custom = separator == ';' ? SEEN_COMMA : SEEN_POINT;
  bool thousands = separator != ',' && suggests_thousands(column);
  for (int row = 0; row < column->body->row_count; row++) {
    if (!isnan(column->values[row])) continue;
    csv_cell cell = csv_column_cell(column, row);
    csv_number number = csv_cell_number(cell);
    int own = fabs(number.with_point) < fabs(number.with_comma) ? SEEN_POINT : SEEN_COMMA;
    int mark = column->marks ? column->marks : other_marks;
    if (!column->marks && own == custom && !thousands) /* a logger's time may have a point beside decimal commas */
      mark = !mark || mark == own ? own : separator == ';' ? 0 : mark;
    if (mark != SEEN_POINT && mark != SEEN_COMMA)
      csv_refuse(column->csv, cell.at,
                 "`%s` may be %.15g or %.15g, and the other numbers do not say which\nsave the file with one kind of "
                 "decimal mark and no mark for thousands, and give one number of this column a fourth decimal",
                 csv_shown(column->pool, cell), number.with_point, number.with_comma);
    column->values[row] = mark == SEEN_POINT ? number.with_point : number.with_comma;
  }
}

void csv_read_numbers(csv_column *columns, int count) {
  int marks = 0;
  for (csv_column *each = columns; each < columns + count; each++) {
    each->values = NEW(each->pool, double, each->body->row_count);
    read_numbers(each, false);
    marks |= each->marks;
  }
  for (csv_column *each = columns; each < columns + count; each++) {
    choose_readings(each, marks);
    csv_refuse_cut_number(each);
  }
}

/* Whether a column holds whole numbers, and most of them differ by 1 from the one above; some rows may have been lost.
 */
static bool is_whole(const csv_column *x, bool *steps_of_one) {
  int steps = 0;
  double previous = 0;
  for (int row = 0; row < x->body->row_count; row++) {
    csv_number number = csv_cell_number(csv_column_cell(x, row));
    double value = isnan(number.with_point) ? number.with_comma : number.with_point;
    if (value != floor(value)) return false;
    steps += row > 0 && fabs(value - previous) <= 1;
    previous = value;
  }
  *steps_of_one = 2 * steps >= x->body->row_count;
  return true;
}

/* Data frames and loggers put row numbers first, and yet 0, 1, 2 may just as well be seconds. There are three signs of
 * row numbers: steps of 1; a counter's name, or none; and another column that is named as the time. All three move x to
 * that column, and a data frame's index needs no steps of 1, since rows may have been dropped. Two signs give a
 * warning. Returns the warning, or NULL. */
static const char *pass_row_numbers(csv_column *x, const csv_column *y) {
  const csv_body *body = x->body;
  csv_cell name = csv_cell_at(&body->header, x->index);
  if (x->index == body->time_column) return NULL;
  if (x->index == y->index)
    return string_format(x->pool, "starts with %s, so that column is read against itself; %s", name_of(x),
                         choose_argument);
  bool steps_of_one = false;
  if (!is_whole(x, &steps_of_one)) return NULL;
  bool unnamed = csv_cell_is_unnamed(name);
  bool counter = unnamed || csv_cell_names_counter(name);
  bool has_time = body->time_column >= 0 && body->time_column != y->index;
  if (steps_of_one + counter + has_time < 2) return NULL;
  if (unnamed && !has_time && body->header.used - x->index > 2)
    csv_refuse(x->csv, body->header.start,
               "the first column has no name, and only counts the rows\nname it if it is the argument; %s",
               choose_argument);
  const char *first = name_of(x);
  const char *time = has_time ? csv_shown(x->pool, body->header.cells.items[body->time_column]) : "its name";
  if (!has_time || !(unnamed || (counter && steps_of_one)))
    return string_format(
        x->pool, "is read against %s, which may only count the rows; to choose the column, add: against = \"%s\"",
        first, time);
  x->index = body->time_column;
  return string_format(
      x->pool, "is read against `%s`, since %s only counts the rows; to choose the column, add: against = \"%s\"", time,
      first, time);
}

/* Several tables may stand side by side, each with its own time. Returns a warning, or NULL. */
static const char *doubt_argument(const csv_column *x, const csv_column *y) {
  int second = x->body->second_argument;
  if (second < 0 || y->index <= second) return NULL;
  return string_format(x->pool, "is read against %s, but its column %d, `%s`, has a like name and other values; %s",
                       name_of(x), second + 1, csv_shown(x->pool, x->body->header.cells.items[second]),
                       choose_argument);
}

/* Takes the rows in the order in which x rises, and a row that is written twice only once. */
static csv_curve make_curve(const csv_column *x, const csv_column *y) {
  int count = x->body->row_count, kept = 0;
  double *xs = x->values, *ys = y->values, direction = 0;
  for (int row = 1; row < count; row++) {
    double step = xs[row] - xs[row - 1];
    if (direction == 0 && step != 0) direction = copysign(1, step);
    if (step * direction < 0)
      csv_refuse(x->csv, csv_column_cell(x, row).at, "%s does not %s: `%s` follows `%s`\nsort the rows by it; %s",
                 name_of(x), direction > 0 ? "rise" : "go on falling", csv_shown(x->pool, csv_column_cell(x, row)),
                 csv_shown(x->pool, csv_column_cell(x, row - 1)), choose_argument);
  }
  if (direction == 0)
    csv_refuse(x->csv, csv_column_cell(x, 1).at, "%s is the same in every row; a table needs at least two values\n%s",
               name_of(x), choose_argument);
  csv_curve curve = {.last = csv_place(x->csv, csv_column_cell(y, direction > 0 ? count - 1 : 0).at)};
  RESERVE(x->pool, curve.x, count);
  RESERVE(x->pool, curve.y, count);
  for (int i = 0; i < count; i++) {
    int row = direction > 0 ? i : count - 1 - i;
    if (isinf(ys[row])) continue;
    if (kept && xs[row] == curve.x.items[kept - 1] && ys[row] == curve.y.items[kept - 1]) continue;
    if (kept > 1 && xs[row] == curve.x.items[kept - 2])
      csv_refuse(x->csv, csv_column_cell(x, row).at,
                 "%s is `%s` for a third value of %s\ntwo rows with one argument are a jump; for more, save the "
                 "argument with more digits; %s",
                 name_of(x), csv_shown(x->pool, csv_column_cell(x, row)), name_of(y), choose_argument);
    curve.x.items[kept] = xs[row];
    curve.y.items[kept++] = ys[row];
  }
  curve.x.count = curve.y.count = kept;
  return curve;
}

static csv_curve read_curve(pool *pool, csv *csv, const char *name, const char *against, place asked, bool has_gaps) {
  csv_column x = {.pool = pool, .csv = csv}, y = {.pool = pool, .csv = csv, .has_gaps = has_gaps};
  x.body = y.body = csv_body_under(csv, csv_find_header(pool, csv, name, against, asked, &x.index, &y.index));
  if (!against) x.index = x.body->first_column;
  const char *warning = against ? NULL : pass_row_numbers(&x, &y);
  if (!against && !warning) warning = doubt_argument(&x, &y);
  x.values = NEW(pool, double, x.body->row_count);
  y.values = NEW(pool, double, x.body->row_count);
  bool times = csv_read_seconds(&x);
  if (!times) read_numbers(&x, true);
  read_numbers(&y, false);
  choose_readings(&x, y.marks);
  choose_readings(&y, x.marks);
  if (!times) csv_refuse_cut_number(&x);
  csv_refuse_cut_number(&y);
  csv_curve curve = make_curve(&x, &y);
  curve.warning = warning;
  return curve;
}

csv_curve csv_read_curve(pool *pool, csv *csv, const char *name, const char *against, place asked) {
  return read_curve(pool, csv, name, against, asked, false);
}

csv_curve csv_read_measured(pool *pool, csv *csv, const char *name, const char *against, place asked) {
  return read_curve(pool, csv, name, against, asked, true);
}
