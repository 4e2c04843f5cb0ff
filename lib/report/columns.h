/* A table for the terminal. */
#ifndef CDAE_REPORT_COLUMNS_H
#define CDAE_REPORT_COLUMNS_H

#include "base/text.h"

/* `cells` lie row by row. Numbers are set right; the first column, and the last if `ends_in_words`, are set left. */
void columns_print(pool *pool, FILE *out, const char *const *cells, int rows, int columns, bool ends_in_words);

/* Cells row by row, the head first. A table too large to read has no rows. */
typedef struct {
  const char *title;
  LIST(const char *) cells;
  int columns;
} titled_table;
typedef LIST(titled_table) titled_table_list;

void columns_print_table(pool *pool, FILE *out, const titled_table *table, bool ends_in_words);

#endif
