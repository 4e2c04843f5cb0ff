/* Turns a table into a map of two arguments. */
#include "base/csv.h"

#include "base/csv_column.h"
#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double_list axis_of(const csv_column *column) {
  int count = column->body->row_count;
  double_list made = {CLONE(column->pool, double, column->values, count), 0, count};
  qsort(made.items, (size_t)count, sizeof(double), by_value);
  for (int i = 0; i < count; i++)
    if (i == 0 || made.items[i] != LAST(made)) made.items[made.count++] = made.items[i];
  if (made.count < 2)
    csv_refuse(column->csv, csv_column_cell(column, 0).at,
               "an argument of the map has only the value %.15g; it needs at least two", made.items[0]);
  return made;
}

static long place_on(const double_list *axis, double value) {
  return (const double *)bsearch(&value, axis->items, (size_t)axis->count, sizeof value, by_value) - axis->items;
}

/* `points` is how many values the file has. Those of the map are NaN until they are put in. */
static csv_map empty_map(const csv_column *x, const csv_column *y, long points) {
  csv_map map = {axis_of(x), axis_of(y), NULL};
  long size = (long)map.x.count * map.y.count;
  if (size > points)
    csv_refuse(x->csv, x->body->header.start,
               "the arguments have %d and %d values, which make %ld pairs, but there are only %ld rows\n"
               "a map needs a row for each pair; to choose the arguments, add: against = \"NAME\", across = \"NAME\"",
               map.x.count, map.y.count, size, points);
  map.values = NEW(x->pool, double, size);
  for (long i = 0; i < size; i++) map.values[i] = NAN;
  return map;
}

static void put(csv_map *map, double x, double y, const csv_column *column, int row) {
  double *value = map->values + place_on(&map->x, x) * map->y.count + place_on(&map->y, y);
  if (!isnan(*value) && *value != column->values[row])
    csv_refuse(column->csv, csv_column_cell(column, row).at,
               "the map has a second value at %.15g and %.15g\nkeep one of the two", x, y);
  *value = column->values[row];
}

csv_map csv_read_listed_map(pool *pool, csv *csv, const char *name, const char *const arguments[2], place asked) {
  csv_column columns[3] = {{.pool = pool, .csv = csv}, {.pool = pool, .csv = csv}, {.pool = pool, .csv = csv}};
  csv_column *x = columns, *y = columns + 1, *z = columns + 2;
  const char *header = csv_find_header(pool, csv, name, arguments[0], asked, &x->index, &z->index);
  if (csv_find_header(pool, csv, name, arguments[1], asked, &y->index, &z->index) != header)
    csv_refuse(csv, header, "this header does not name all three columns of the map");
  x->body = y->body = z->body = csv_body_under(csv, header);
  for (int k = 0, next = z->body->first_column; k < 2; k++) {
    while (next == x->index || next == y->index || next == z->index) next++;
    if (!arguments[k]) columns[k].index = next;
  }
  if (x->index == y->index || x->index == z->index || y->index == z->index || x->index >= z->body->header.used ||
      y->index >= z->body->header.used)
    csv_refuse(csv, header, "a map needs three different columns: its two arguments, and its value");
  csv_read_numbers(columns, 3);
  csv_map map = empty_map(x, y, z->body->row_count);
  for (int row = 0; row < z->body->row_count; row++) put(&map, x->values[row], y->values[row], z, row);
  for (long i = 0; i < (long)map.x.count * map.y.count; i++)
    if (isnan(map.values[i]))
      csv_refuse(csv, header, "the map has no value at %.15g and %.15g\nit needs a row for each pair",
                 map.x.items[i / map.y.count], map.y.items[i % map.y.count]);
  return map;
}

/* The first row that ends in two numbers. */
static const char *find_grid(pool *pool, const csv *csv) {
  for (csv_rows row = csv_rows_from(pool, csv, csv->start); csv_next_row(&row);)
    if (!row.is_comment && row.used - row.first >= 2 && csv_cell_is_number(row.cells.items[row.used - 1]) &&
        csv_cell_is_number(row.cells.items[row.used - 2]))
      return row.start;
  csv_refuse(csv, csv->start,
             "no row holds the values of the map's second argument\nwrite them as plain numbers, above the map");
}

/* The numbers of the header, as the one column of a table of their own. */
static csv_column header_as_column(pool *pool, const csv *csv, const csv_body *body) {
  static const char name[] = "a heading";
  csv_body *turned = NEW(pool, csv_body, 1);
  PUSH(pool, turned->header.cells, (csv_cell){name, (int)strlen(name)});
  PUSH(pool, turned->starts, 0);
  for (int column = body->first_column + 1; column < body->header.used; column++) {
    csv_cell cell = body->header.cells.items[column];
    PUSH(pool, turned->cells, (csv_span){csv_place(csv, cell.at).offset, cell.length});
    PUSH(pool, turned->starts, ++turned->row_count);
  }
  return (csv_column){.pool = pool, .csv = csv, .body = turned};
}

csv_map csv_read_grid(pool *pool, csv *csv) {
  const csv_body *body = csv_body_under(csv, find_grid(pool, csv));
  csv_cell corner = csv_cell_at(&body->header, body->first_column);
  int width = body->header.used - body->first_column - 1;
  if (csv_cell_is_number(corner) || width < 2)
    csv_refuse(csv, corner.at,
               "a map's first row starts with a name or an empty cell, and then has the second argument's values\n"
               "in any other file, name the column, in quotes: table(FILE, COLUMN, x) or table(FILE, COLUMN, x, y)");
  csv_column *columns = NEW(pool, csv_column, 2 + width);
  columns[0] = header_as_column(pool, csv, body);
  for (int k = 0; k <= width; k++)
    columns[1 + k] = (csv_column){.pool = pool, .csv = csv, .body = body, .index = body->first_column + k};
  csv_read_numbers(columns, 2 + width);
  const csv_column *x = columns + 1, *y = columns;
  csv_map map = empty_map(x, y, (long)width * body->row_count);
  for (int k = 0; k < width; k++)
    for (int row = 0; row < body->row_count; row++) put(&map, x->values[row], y->values[k], columns + 2 + k, row);
  return map;
}
