/* A file may stop in the middle of its last number. Many whole files lack their last line end too, so that alone shows
 * nothing. The number must also break a habit of the rows just above it. */
#include "base/csv_column.h"

enum {
  ROWS_OF_A_FORMAT = 5, /* so many numbers that are written alike show that a program wrote them */
  ROWS_OF_A_HABIT = 2   /* enough, where people would not write a number so */
};

typedef struct {
  int whole;    /* digits before the mark */
  int decimals; /* digits after it; -1 if there is no mark */
  int exponent; /* its digits */
  bool padded;  /* with a 0 as the last of several decimals */
} shape;

static shape shape_of(csv_cell cell) {
  shape made = {.decimals = -1};
  int *digits = &made.whole;
  for (int i = 0; i < cell.length; i++) {
    char c = cell.at[i];
    if (c == '.' || c == ',') *(digits = &made.decimals) = 0;
    if ((c | 0x20) == 'e' || (c | 0x20) == 'd') digits = &made.exponent;
    if (c < '0' || c > '9') continue;
    ++*digits;
    if (digits == &made.decimals) made.padded = c == '0' && made.decimals > 1;
  }
  return made;
}

/* What the numbers just above the last have in common. */
typedef struct {
  shape least;
  bool same_decimals;
  bool followed; /* by a separator */
} habit;

static habit habit_of(const csv_column *column, int rows) {
  int above = column->body->row_count - 2;
  habit made = {shape_of(csv_column_cell(column, above)), true, column->csv->separator != ' '};
  for (int row = above; row > above - rows; row--) {
    csv_cell cell = csv_column_cell(column, row);
    shape each = shape_of(cell);
    made.same_decimals &= each.decimals == made.least.decimals;
    made.followed &= cell.at[cell.length] == column->csv->separator;
    made.least.padded |= each.padded;
    if (each.whole < made.least.whole) made.least.whole = each.whole;
    if (each.decimals < made.least.decimals) made.least.decimals = each.decimals;
    if (each.exponent < made.least.exponent) made.least.exponent = each.exponent;
  }
  return made;
}

static bool breaks_habit(const csv_column *column, csv_cell cell) {
  int last = column->body->row_count - 1;
  shape own = shape_of(cell);
  habit near = habit_of(column, ROWS_OF_A_HABIT);
  bool is_mantissa = own.whole == 1 && cell.at[*cell.at == '-'] != '0';
  bool starts_the_one_above = strncmp(cell.at, csv_column_cell(column, last - 1).at, (size_t)cell.length) == 0;
  if (near.followed && column->index == column->body->header.used - 1) return true;
  if (near.least.exponent > 1 && own.exponent < 2 && (is_mantissa || own.exponent)) return true;
  if (own.exponent) return false;
  if (own.decimals == 0 && near.least.decimals > 0) return true;
  if (own.decimals < 0 && own.whole < near.least.whole && starts_the_one_above) return true;
  if (near.same_decimals && near.least.padded && own.decimals < near.least.decimals) return true;
  if (last < ROWS_OF_A_FORMAT) return false;
  habit far = habit_of(column, ROWS_OF_A_FORMAT);
  if (far.same_decimals)
    return own.decimals < far.least.decimals || (far.least.exponent && own.decimals == far.least.decimals);
  return own.decimals < 0 && far.least.decimals > 1;
}

void csv_refuse_cut_number(const csv_column *column) {
  int last = column->body->row_count - 1;
  csv_cell cell = csv_column_cell(column, last);
  if (cell.length && cell.at[cell.length] == '\0' && last >= ROWS_OF_A_HABIT && breaks_habit(column, cell))
    csv_refuse(column->csv, cell.at,
               "`%s` stops short of the rows above it, and no line end follows, so it may have been cut off\n"
               "remove the row, or end its line if it is whole",
               csv_shown(column->pool, cell));
}
