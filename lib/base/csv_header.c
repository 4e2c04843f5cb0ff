/* Finds a table's separator, and the header that names a column. */
#include "base/csv_layout.h"

#include "base/csv_time.h"
#include "base/text.h"
#include <strings.h>

enum {
  SAMPLED_ROWS = 1000, /* searched for the separator and the header; more than any logger's preamble */
  CLEAR_LEAD = 2       /* a less trusted separator wins only if it gives this many times the rows of data */
};

static bool is_data(const csv_rows *row) {
  csv_cell first = row->cells.items[row->first];
  return !row->is_comment && row->cells.count >= 2 && (csv_cell_is_number(first) || csv_cell_is_time(first));
}

static bool starts_with_data(const csv_rows *row) { return row->used - row->first > 1 && is_data(row); }

static bool has_two_numbers(const csv_rows *row) {
  int count = 0;
  for (int column = row->first; column < row->used && count < 2; column++)
    count += csv_cell_is_number(row->cells.items[column]);
  return count == 2 && !row->is_comment;
}

/* Picks the separator that gives the most rows that `count`; false if none gives any. They are tried in order of trust,
 * since 0,5;1,5 also splits into numbers at its commas, and 1 000,5 at its space. */
static bool find_separator(pool *scratch, csv *csv, bool (*counts)(const csv_rows *)) {
  static const char separators[] = {'\t', ';', '|', ',', ' '};
  int scores[COUNT_OF(separators)] = {0};
  int best = 0;
  for (int i = 0; i < COUNT_OF(separators); i++) {
    csv->separator = separators[i];
    csv_rows rows = csv_rows_from(scratch, csv, csv->start);
    for (int count = 0; count < SAMPLED_ROWS && csv_next_row(&rows); count++) scores[i] += counts(&rows);
    if (scores[i] > CLEAR_LEAD * scores[best]) best = i;
  }
  csv->separator = separators[best];
  return scores[best] > 0;
}

/* Lists the cells that may be names by their keys, so that finding a column does not cost a pass over the header. */
static void index_titles(pool *scratch, csv *csv) {
  csv_rows rows = csv_rows_from(scratch, csv, csv->start);
  text key = {.pool = scratch};
  int_list last_title = {0};
  RESERVE(scratch, last_title, 1);
  for (int count = 0, data_above = 0; count < SAMPLED_ROWS && csv_next_row(&rows); count++) {
    bool data = is_data(&rows);
    data_above += data;
    for (int column = rows.first; column < rows.used; column++) {
      csv_cell cell = rows.cells.items[column];
      if (!cell.length || (data && csv_cell_is_number(cell))) continue;
      csv_cell_key(cell, &key);
      int known = names_add(&csv->keys, key.items, key.count);
      if (known == csv->first_title.count) {
        PUSH(csv->pool, csv->first_title, csv->titles.count);
        PUSH(scratch, last_title, csv->titles.count);
      } else {
        csv->titles.items[last_title.items[known]].next = csv->titles.count;
        last_title.items[known] = csv->titles.count;
      }
      PUSH(csv->pool, csv->titles,
           (csv_title){cell, rows.start, column, CSV_SEVERAL_CELLS * (rows.used > 1) + !rows.is_comment, data_above,
                       -1});
    }
  }
}

csv *csv_open(pool *owner, const char *name, const char *text) {
  csv *made = NEW(owner, csv, 1);
  *made = (csv){.pool = owner, .source = {name, text, ""}, .start = text, .keys.pool = owner};
  pool *scratch = pool_child(owner);
  if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t| :", text[4]) && text[5] == '\n') {
    made->separator = text[4];
    made->start += strlen("sep=;\n");
  } else if (!find_separator(scratch, made, starts_with_data) && !find_separator(scratch, made, has_two_numbers)) {
    const char *first_seen = strpbrk(text, ",;\t");
    if (first_seen) made->separator = *first_seen;
  }
  index_titles(scratch, made);
  pool_free(scratch);
  return made;
}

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
  int most_rows = header ? 0 : SAMPLED_ROWS;
  for (int count = 0, widest = 1; count < most_rows && csv_next_row(&rows) && !is_data(&rows); count++) {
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
  csv_next_row(&rows);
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

/* A title may name the column too. So of the rows above the data, one of several cells is preferred, then one that is
 * no comment, and then the lowest. */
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
    if (best.title && found.title->rank < best.title->rank) continue;
    best = found;
    best_argument = argument;
  }
  if (!best.title) refuse_column(scratch, csv, without_argument, without_argument ? against : column, asked);
  *y = only_column(csv, best, column);
  *x = against ? only_column(csv, best_argument, against) : -1;
  return best.title->row;
}
