/* Finds the header that names a column. */
#include "base/csv_layout.h"

#include "base/csv_time.h"
#include "base/text.h"

/* The titles that match a name, from the top of the file down. */
typedef struct {
  const csv *csv;
  const char *name;
  int next;
} search;

/* The cell of one row that matches best, and another that matches just as well. */
typedef struct {
  const csv_title *title, *twin;
} finding;

static search search_for(pool *scratch, const csv *csv, const char *name) {
  text key = {.pool = scratch};
  csv_cell_key((csv_cell){name, (int)strlen(name)}, &key);
  int known = names_find(&csv->keys, key.items, key.count);
  return (search){csv, name, known < 0 ? -1 : csv->first_title.items[known]};
}

/* Goes on to the next row that has the name; `title` is NULL at the end. */
static finding find_next(search *search) {
  finding found = {0};
  for (name_match best = NAME_DIFFERS; search->next >= 0;) {
    const csv_title *title = &search->csv->titles.items[search->next];
    if (found.title && title->row != found.title->row) break;
    search->next = title->next;
    name_match match = csv_cell_match(title->cell, search->name);
    if (match == NAME_DIFFERS || match < best) continue;
    found = match > best ? (finding){title, NULL} : (finding){found.title, title};
    best = match;
  }
  return found;
}

/* Lists the names in `header`, or if that is NULL, in the widest row above the data. */
static _Noreturn void refuse_column(pool *scratch, const csv *csv, const char *header, const char *wanted,
                                    place asked) {
  csv_rows rows = csv_rows_from(scratch, csv, csv->start);
  int most_rows = header ? 0 : CSV_SAMPLED_ROWS;
  for (int count = 0, widest = 1; count < most_rows && csv_next_titles(csv, &rows) && !csv_is_data(&rows); count++) {
    if (header && rows.used - rows.first <= widest) continue;
    header = rows.start;
    widest = rows.used - rows.first;
  }
  trap *trap = pool_trap(scratch);
  if (!header)
    fail_at(trap, CDAE_ERROR_MODEL, asked, "%s %s, so it has no column `%s`\n%s", csv->source.name,
            rows.used ? "has no header" : "is empty", wanted,
            "its first row should name the columns, as in: time,height");
  rows.next = header;
  csv_next_titles(csv, &rows);
  suggestion near = {.wanted = wanted};
  text all = {.pool = scratch};
  for (int column = rows.first; column < rows.used; column++) {
    const char *name = csv_shown(scratch, rows.cells.items[column]);
    suggest(&near, name);
    text_add_listed(&all, string_format(scratch, "`%s`", name), column - rows.first, rows.used - rows.first);
  }
  fail_at(trap, CDAE_ERROR_MODEL, asked, "%s has no column `%s`%s\nits columns are %s", csv->source.name, wanted,
          suggestion_text(scratch, &near), text_string(&all));
}

static int only_column(const csv *csv, finding found, const char *name) {
  if (found.twin)
    csv_refuse(csv, found.twin->cell.at, "columns %d and %d are both named `%s`\nrename one of them",
               found.title->column + 1, found.twin->column + 1, name);
  return found.title->column;
}

/* Whether a number or a time stands under the argument's title, above the row at `end`. This finds where the data begin
 * when the first column holds text. */
static bool has_data_before(pool *scratch, const csv *csv, const csv_title *argument, const char *end) {
  for (csv_rows rows = csv_rows_from(scratch, csv, argument->row); csv_next_row(&rows) && rows.start < end;) {
    csv_cell cell = csv_cell_at(&rows, argument->column);
    if (!rows.is_comment && (csv_cell_is_number(cell) || csv_cell_is_time(cell))) return true;
  }
  return false;
}

/* Whether a row is the header although a lower one, of equal rank, has the name too. The lower may be a remark, or hold
 * the units, as `s,m,kg` does below `t,x,m`. Where that would change the column, only a name for the time decides. */
static bool outranks(const csv *csv, const csv_title *upper, const csv_title *lower, const char *name) {
  if (lower->rank != upper->rank) return lower->rank < upper->rank;
  if (lower->column == upper->column || lower->width > upper->width || lower->data_above > upper->data_above ||
      lower->rows_above - upper->rows_above > CSV_MOST_ROWS_OF_UNITS)
    return false;
  if (upper->after_time == lower->after_time)
    csv_refuse(csv, lower->cell.at,
               "`%s` stands in column %d, but in line %d it stands in column %d, and either row may be the header\n"
               "remove the other row, or name the argument's column too: against = \"its name\"",
               name, lower->column + 1, place_line(csv_place(csv, upper->row)), upper->column + 1);
  return upper->after_time;
}

/* A title may name the column too. So of the rows above the data, that of the highest rank is preferred, and then as a
 * rule the lowest. */
const char *csv_find_header(pool *scratch, const csv *csv, const char *column, const char *against, place asked, int *x,
                            int *y) {
  search values = search_for(scratch, csv, column), arguments = search_for(scratch, csv, against ? against : column);
  finding best = {0}, best_argument = {0}, argument = find_next(&arguments);
  const char *without_argument = NULL;
  for (finding found; (found = find_next(&values)).title;) {
    if (best.title && best.title->rank >= CSV_SEVERAL_CELLS && found.title->data_above > best.title->data_above) break;
    while (argument.title && argument.title->row < found.title->row) argument = find_next(&arguments);
    if (!argument.title || argument.title->row != found.title->row) {
      if (!without_argument) without_argument = found.title->row;
      continue;
    }
    if (best.title && against && has_data_before(scratch, csv, best_argument.title, found.title->row)) break;
    if (best.title && outranks(csv, best.title, found.title, column)) continue;
    best = found;
    best_argument = argument;
  }
  if (!best.title) refuse_column(scratch, csv, without_argument, without_argument ? against : column, asked);
  *y = only_column(csv, best, column);
  *x = against ? only_column(csv, best_argument, against) : -1;
  return best.title->row;
}
