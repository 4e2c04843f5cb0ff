#include "report/columns.h"

void columns_print(pool *pool, FILE *out, const char *const *cells, int rows, int columns, bool ends_in_words) {
  int *widths = NEW(pool, int, columns);
  for (int k = 0; k < rows * columns; k++)
    if (string_width(cells[k]) > widths[k % columns]) widths[k % columns] = string_width(cells[k]);
  for (int k = 0; k < rows * columns; k++) {
    int column = k % columns;
    bool is_last = column == columns - 1;
    int padding = is_last && ends_in_words ? 0 : widths[column] - string_width(cells[k]);
    fprintf(out, "  %*s%s%*s%s", column ? padding : 0, "", cells[k], column ? 0 : padding, "", is_last ? "\n" : "");
  }
}

void columns_print_table(pool *pool, FILE *out, const titled_table *table, bool ends_in_words) {
  fprintf(out, "\n%s%s\n", table->title, table->cells.count ? "" : ": too large to show; --json has it");
  columns_print(pool, out, table->cells.items, table->cells.count / table->columns, table->columns, ends_in_words);
}
