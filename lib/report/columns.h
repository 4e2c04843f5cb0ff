/* A table for the terminal. */
#ifndef CDAE_REPORT_COLUMNS_H
#define CDAE_REPORT_COLUMNS_H

#include "base/text.h"

/* `cells` lie row by row. Numbers are set right; the first column, and the last if `ends_in_words`, are set left. */
void columns_print(pool *pool, FILE *out, const char *const *cells, int rows, int columns, bool ends_in_words);

#endif
