#include "report/sparklines.h"

#include "base/text.h"
#include <math.h>

enum { LEVELS = 8, MOST_CELLS = 60, FEWEST_CELLS = 8, NUMBERS_WIDTH = 3 * 11 + 2 };

typedef struct {
  const double *rows;
  int count, width;
} table;

/* Widens the range of the rows, and shades the cells in which a column leaves that by more than a level. */
static void take_excursions(excursion_list missed, double end, double range[2], bool *shaded, int cells) {
  double low = range[0], high = range[1];
  for (const excursion *each = missed.items; each < END_OF(missed); each++) {
    range[0] = fmin(range[0], each->low);
    range[1] = fmax(range[1], each->high);
  }
  double level = (range[1] - range[0]) / LEVELS;
  for (const excursion *each = missed.items; each < END_OF(missed); each++)
    for (int cell = (int)(each->from / end * cells); cell < cells && cell < each->to / end * cells; cell++)
      shaded[cell] |= each->low < low - level || each->high > high + level;
}

/* Draws one column. Each character shows the value at the middle of its stretch of rows. That could miss a narrow peak,
 * so a value far outside the range of those shown takes its place. */
static void write_course(FILE *out, table table, int column, const double range[2], const bool *shaded, int cells,
                         bool unicode) {
  static const char *const blocks[LEVELS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  static const char *const marks[LEVELS] = {"_", ".", ",", "-", "~", "+", "*", "#"};
  const double *values = table.rows + column;
  double shown[MOST_CELLS] = {0}, low = NAN, high = NAN, margin = (range[1] - range[0]) / LEVELS;
  for (int cell = 0; cell < cells; cell++) {
    shown[cell] = values[(2 * cell + 1) * table.count / (2 * cells) * table.width];
    low = fmin(low, shown[cell]);
    high = fmax(high, shown[cell]);
  }
  double middle = (low + high) / 2;
  for (int row = 0; row < table.count; row++) {
    double value = values[row * table.width], *cell = &shown[row * cells / table.count];
    if ((value < low - margin || value > high + margin) && !(fabs(value - middle) < fabs(*cell - middle)))
      *cell = value;
  }
  for (int cell = 0; cell < cells; cell++) {
    double share = (shown[cell] - range[0]) / (range[1] - range[0]);
    int level = share > 0 ? (int)fmin(share * LEVELS, LEVELS - 1) : 0;
    const char *sign = isnan(shown[cell]) ? " " : (unicode ? blocks : marks)[level];
    fputs(!shaded[cell] ? sign : unicode ? "▒" : "|", out);
  }
}

void sparklines_write(pool *pool, FILE *out, const record *record, terminal terminal) {
  double_list rows = envelope_rows(&record->envelope, pool);
  table table = {rows.items, rows.count / record->slots.count, record->slots.count};
  int name_width = 0;
  for (int i = 1; i < table.width; i++)
    name_width = (int)fmax(name_width, string_width(cdae_model_name(record->model, record->slots.items[i])));
  int cells = (int)fmax(fmin(terminal.width - 1 - name_width - NUMBERS_WIDTH, MOST_CELLS), FEWEST_CELLS);
  const char *faint = terminal.colour ? "\033[2m" : "", *tint = terminal.colour ? "\033[36m" : "";
  const char *plain = terminal.colour ? "\033[0m" : "";
  if (table.count > 1)
    fprintf(out, "%s%*s%11s%11s%11s%s\n", faint, name_width + 2 + cells, "", "min", "max", "last", plain);
  for (int i = 1; i < table.width; i++) {
    const char *name = cdae_model_name(record->model, record->slots.items[i]);
    fprintf(out, "%s%*s", name, name_width + 2 - string_width(name), "");
    if (table.count == 1) {
      fprintf(out, "% .12g\n", table.rows[i]);
      continue;
    }
    double range[2] = {NAN, NAN};
    for (int row = 0; row < table.count; row++) {
      range[0] = fmin(range[0], table.rows[row * table.width + i]);
      range[1] = fmax(range[1], table.rows[row * table.width + i]);
    }
    bool shaded[MOST_CELLS] = {0};
    take_excursions(reach_excursions(record->reach, pool, i), record->envelope.last[0], range, shaded, cells);
    fputs(tint, out);
    write_course(out, table, i, range, shaded, cells, terminal.unicode);
    fprintf(out, "%s %10.4g %10.4g %10.4g\n", plain, range[0], range[1], record->envelope.last[i]);
  }
  if (record->left_out)
    fprintf(out, "%sand %d more columns; --columns chooses them%s\n", faint, record->left_out, plain);
}
