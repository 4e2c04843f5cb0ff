/* Opens a table: finds its separator, and lists the cells that may be names of columns. */
#include "base/csv_layout.h"

#include "base/csv_time.h"
#include "base/text.h"
#include <strings.h>

enum { CLEAR_LEAD = 2 }; /* a less trusted separator wins only if it gives this many times the rows of data */

bool csv_is_data(const csv_rows *row) {
  csv_cell first = row->cells.items[row->first];
  return !row->is_comment && row->cells.count >= 2 && (csv_cell_is_number(first) || csv_cell_is_time(first));
}

static bool starts_with_data(const csv_rows *row) { return row->used - row->first > 1 && csv_is_data(row); }

static bool has_numbers(const csv_rows *row, int wanted) {
  int count = 0;
  for (int column = row->first; column < row->used && count < wanted; column++)
    count += csv_cell_is_number(row->cells.items[column]);
  return count == wanted && row->used > 1 && !row->is_comment;
}

static bool has_two_numbers(const csv_rows *row) { return has_numbers(row, 2); }
static bool has_a_number(const csv_rows *row) { return has_numbers(row, 1); }

/* The same row, split at blanks. */
static csv_rows split_at_blanks(const csv_rows *row) {
  csv_rows words = {.pool = row->pool, .next = row->start, .separator = ' '};
  csv_next_row(&words);
  return words.start == row->start && words.next == row->next ? words : (csv_rows){0};
}

/* Picks the separator that gives the most rows that `count`; false if none gives any. They are tried in order of trust,
 * since 0,5;1,5 also splits into numbers at its commas, and 1 000,5 at its space. With `needs_header`, a row counts
 * only below another row that could name all its cells. */
static bool find_separator(pool *scratch, csv *csv, bool (*counts)(const csv_rows *), bool needs_header) {
  static const char separators[] = {'\t', ';', '|', ',', ' '};
  int scores[COUNT_OF(separators)] = {0};
  int best = 0;
  for (int i = 0; i < COUNT_OF(separators); i++) {
    csv->separator = separators[i];
    csv_rows rows = csv_rows_from(scratch, csv, csv->start);
    int titles = 0, words = 0; /* the most cells of a row above; and the words of the last comment */
    bool has_header = !needs_header;
    for (int count = 0; count < CSV_SAMPLED_ROWS && csv_next_row(&rows); count++) {
      if (counts(&rows)) {
        has_header |= rows.used <= titles || rows.used == words;
        scores[i] += has_header;
      } else if (!has_header) {
        if (rows.cells.count > titles) titles = rows.cells.count;
        if (rows.is_comment) words = split_at_blanks(&rows).used;
      }
    }
    if (scores[i] > CLEAR_LEAD * scores[best]) best = i;
  }
  csv->separator = separators[best];
  return scores[best] > 0;
}

/* The usual width is found by Boyer and Moore's majority vote. */
static void measure_data(pool *scratch, csv *csv) {
  csv_rows rows = csv_rows_from(scratch, csv, csv->start);
  for (int count = 0, lead = 0; count < CSV_SAMPLED_ROWS && csv_next_row(&rows); count++) {
    if (!csv_is_data(&rows)) {
      csv->has_plain_titles |= !rows.is_comment && !csv->data_width;
      continue;
    }
    if (lead == 0) csv->data_width = rows.used;
    lead += rows.used == csv->data_width ? 1 : -1;
  }
}

static bool follows_one_space(const csv_cell *cell) {
  const char *end = cell[-1].at + cell[-1].length;
  return *end == ' ' && cell->at == end + 1;
}

/* In a table that is lined up with spaces, one space joins the words of a name, and several part the names. */
static bool join_words(csv_rows *row, int width) {
  csv_cell *cells = row->cells.items;
  int names = 1;
  for (int column = 1; column < row->used; column++) names += !follows_one_space(cells + column);
  if (names != width) return false;
  int last = 0;
  for (int column = 1; column < row->used; column++) {
    csv_cell pair[] = {cells[last], cells[column]};
    if (follows_one_space(pair + 1))
      cells[last].length += 1 + cells[column].length;
    else
      cells[++last] = cells[column];
  }
  row->used = row->cells.count = width;
  return true;
}

/* A comment's mark may be followed by a separator, or by a word such as `Columns:`. Neither is a column. */
static bool drop_lead(csv_rows *row, int width) {
  csv_cell lead = row->cells.items[0];
  if (row->used != width + 1 || (lead.length && lead.at[lead.length - 1] != ':')) return false;
  memmove(row->cells.items, row->cells.items + 1, (size_t)--row->cells.count * sizeof lead);
  row->used--;
  if (row->first)
    row->first--;
  else
    while (!row->cells.items[row->first].length) row->first++;
  return true;
}

/* A row that has not the width of the data is split in another way, if that gives it the width. */
bool csv_next_titles(const csv *csv, csv_rows *rows) {
  if (!csv_next_row(rows)) return false;
  int width = csv->data_width;
  if (width < 2 || rows->used == width || csv_is_data(rows)) return true;
  if (rows->separator == ' ' && rows->first == 0 && join_words(rows, width)) return true;
  if (!rows->is_comment || csv->has_plain_titles || drop_lead(rows, width) || rows->used > 1) return true;
  csv_rows words = split_at_blanks(rows);
  if (words.used != width) return true;
  words.separator = rows->separator;
  *rows = words;
  return true;
}

/* Lists the cells that may be names by their keys, so that finding a column does not cost a pass over the header. */
static void index_titles(pool *scratch, csv *csv) {
  csv_rows rows = csv_rows_from(scratch, csv, csv->start);
  text key = {.pool = scratch};
  int_list last_title = {0};
  RESERVE(scratch, last_title, 1);
  for (int count = 0, data_above = 0, rows_above = 0; count < CSV_SAMPLED_ROWS && csv_next_titles(csv, &rows);
       count++) {
    bool data = csv_is_data(&rows);
    data_above += data;
    bool fits = rows.separator == ' ' ? rows.used == csv->data_width : rows.cells.count >= csv->data_width;
    csv_title title = {.row = rows.start,
                       .rank = CSV_SEVERAL_CELLS * (rows.used > 1) + CSV_FITS_DATA * fits +
                               CSV_NO_COMMENT * !rows.is_comment,
                       .width = rows.used,
                       .rows_above = rows_above,
                       .after_time = csv_cell_names_time(rows.cells.items[rows.first]),
                       .data_above = data_above,
                       .next = -1};
    rows_above += !rows.is_comment;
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
      title.cell = cell;
      title.column = column;
      PUSH(csv->pool, csv->titles, title);
    }
  }
}

csv *csv_open(pool *owner, const char *name, const char *text) {
  csv *made = NEW(owner, csv, 1);
  *made = (csv){.pool = owner, .source = {.name = name, .text = text, .folder = ""}, .start = text, .keys.pool = owner};
  pool *scratch = pool_child(owner);
  if (strncasecmp(text, "sep=", 4) == 0 && text[4] && strchr(",;\t| :", text[4]) && text[5] == '\n') {
    made->separator = text[4];
    made->start += strlen("sep=;\n");
  } else if (!find_separator(scratch, made, starts_with_data, true) &&
             !find_separator(scratch, made, has_two_numbers, true) &&
             !find_separator(scratch, made, has_a_number, true) &&
             !find_separator(scratch, made, starts_with_data, false)) {
    const char *first_seen = strpbrk(text, ",;\t");
    if (first_seen) made->separator = *first_seen;
  }
  measure_data(scratch, made);
  index_titles(scratch, made);
  pool_free(scratch);
  return made;
}
