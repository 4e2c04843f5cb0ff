#include "report/linear_tables.h"

#include "base/text.h"
#include "study/control/linear.h"

enum { MOST_MODES = 40, MOST_COLUMNS = 16, MOST_ROWS = 40, SHAPE_ENTRIES = 4 };
/* Entries of a shape that are this near keep their order, whatever rounding does. */
static const double prints_alike = 1e-4;

linear_mode_list linear_modes(const linear_report *report) {
  matrix values = report->linear->eigenvalues;
  linear_mode_list modes = {0};
  for (int k = 0; k < values.rows; k++) {
    linear_mode mode = {.index = k, .re = matrix_row(values, k)[0], .im = matrix_row(values, k)[1]};
    mode.frequency = hypot(mode.re, mode.im);
    mode.hertz = mode.frequency / (2 * M_PI);
    mode.is_zero = linear_is_zero(report->linear, k);
    mode.is_neutral = linear_is_neutral(report->linear, k);
    mode.damping_ratio = mode.is_zero ? NAN : -mode.re / mode.frequency + 0.0;
    if (mode.im >= 0 || mode.is_zero) PUSH(report->pool, modes, mode);
  }
  return modes;
}

static const char *sampled_verdict(const linear_report *report) {
  const cdae_linear *linear = report->linear;
  if (linear->sampled_growth > 0)
    return string_format(report->pool, "Unstable as sampled: a small disturbance doubles in a time of %.3g.",
                         log(2) / linear->sampled_growth);
  return linear->sampled_growth == 0 ? "As sampled, no mode grows exponentially, but not every mode dies away."
                                     : "Stable as sampled: every mode dies away.";
}

static const char *continuous_verdict(const linear_report *report) {
  linear_mode_list modes = linear_modes(report);
  double growth = report->linear->growth;
  bool neutral = false;
  for (int k = 0; k < modes.count; k++) neutral |= modes.items[k].is_neutral;
  if (modes.count == 0) return "Nothing is free to move.";
  if (growth > 0)
    return string_format(report->pool, "Unstable: a small disturbance doubles in a time of %.3g.", log(2) / growth);
  if (report->linear->is_blurred) return "Undecided: the slowest modes cannot be told from rounding, and may grow.";
  if (report->linear->is_partial) return "None of these modes grows exponentially; faster ones are not judged.";
  double fastest = modes.items[modes.count - 1].frequency;
  if (modes.items[0].is_zero && fastest > 0)
    return string_format(report->pool,
                         "No mode is seen to grow exponentially, but not every mode dies away; "
                         "a rate below about %.1g cannot be told from 0.",
                         1e-6 * fastest);
  return neutral ? "No mode grows exponentially, but not every mode dies away." : "Stable: every mode dies away.";
}

const char *linear_verdict(const linear_report *report) {
  const cdae_linear *linear = report->linear;
  if (linear->doubt)
    return string_format(report->pool, "Undecided: %s, so these modes do not decide stability.", linear->doubt);
  return string_format(report->pool, "%s%s",
                       linear->sampled_eigenvalues.rows ? sampled_verdict(report) : continuous_verdict(report),
                       linear->is_one_sided ? " That holds on one side of a kink at most." : "");
}

static void add_cell(pool *pool, titled_table *table, const char *cell) { PUSH(pool, table->cells, cell); }

/* The largest entries among the coordinates; a phase shows where it is neither 0 nor 180 degrees. */
static const char *shape_of(const linear_report *report, linear_mode mode) {
  const cdae_linear *linear = report->linear;
  const double *vector = matrix_row(linear->eigenvectors, mode.index);
  long count = linear->coordinates.count;
  if (!(largest_size(vector, 2 * (int)count) > 0.5)) count = linear->states.count;
  bool *shown = NEW(report->pool, bool, count);
  text shape = {.pool = report->pool};
  for (int listed = 0;; listed++) {
    long best = -1;
    double size = 1e-3;
    for (long i = 0; i < count; i++)
      if (!shown[i] && hypot(vector[2 * i], vector[2 * i + 1]) > size * (1 + prints_alike))
        best = i, size = hypot(vector[2 * i], vector[2 * i + 1]);
    if (best >= 0 && listed == SHAPE_ENTRIES) text_add(&shape, ", ...");
    if (best < 0 || listed == SHAPE_ENTRIES) return text_string(&shape);
    shown[best] = true;
    bool is_real = fabs(vector[2 * best + 1]) < 0.008 * size;
    text_format(&shape, "%s%s %.3g", listed ? ", " : "", linear->states.items[best], is_real ? vector[2 * best] : size);
    if (!is_real) text_format(&shape, " at %.0f°", atan2(vector[2 * best + 1], vector[2 * best]) * 180 / M_PI);
  }
}

static titled_table mode_table(const linear_report *report) {
  static const char *const head[] = {"mode", "eigenvalue", "rad/s", "Hz", "damping ratio", "shape"};
  pool *pool = report->pool;
  linear_mode_list modes = linear_modes(report);
  titled_table table = {.title = modes.count > MOST_MODES
                                     ? string_format(pool, "The slowest %d of %d modes", MOST_MODES, modes.count)
                                     : "Modes",
                        .columns = COUNT_OF(head)};
  int_list listed = {0};
  for (int k = 0; k < modes.count && listed.count < 2 * MOST_MODES; k++)
    if (k < MOST_MODES || (modes.items[k].re > 0 && !modes.items[k].is_neutral)) PUSH(pool, listed, k);
  if (listed.count > MOST_MODES)
    table.title = string_format(pool, "%s, and %d more that grow%s", table.title, listed.count - MOST_MODES,
                                listed.count == MOST_MODES + 1 ? "s" : "");
  if (report->linear->sampled_eigenvalues.rows)
    table.title = string_format(pool, "%s, with the laws unsampled", table.title);
  for (int j = 0; j < table.columns; j++) add_cell(pool, &table, head[j]);
  for (const int *k = listed.items; k < END_OF(listed); k++) {
    linear_mode mode = modes.items[*k];
    double re = mode.is_neutral ? 0 : mode.re;
    add_cell(pool, &table, string_format(pool, "%d", *k + 1));
    add_cell(pool, &table,
             mode.im == 0 || mode.is_zero ? string_format(pool, "%.6g", re)
                                          : string_format(pool, "%.6g ± %.6gi", re, mode.im));
    add_cell(pool, &table, string_format(pool, "%.6g", mode.is_zero ? 0 : mode.frequency));
    add_cell(pool, &table, string_format(pool, "%.6g", mode.is_zero ? 0 : mode.hertz));
    add_cell(pool, &table, mode.is_zero ? "" : string_format(pool, "%.4g", mode.is_neutral ? 0 : mode.damping_ratio));
    add_cell(pool, &table, shape_of(report, mode));
  }
  return table;
}

static titled_table point_table(const linear_report *report) {
  const cdae_model *model = report->model;
  pool *pool = report->pool;
  titled_table table = {.title = "The point (what is not listed is 0)", .columns = 2};
  add_cell(pool, &table, "");
  add_cell(pool, &table, "value");
  int end = cdae_model_first(model, CDAE_OUTPUTS);
  double rounding = 1e-18 * largest_size(report->point->slots, end);
  for (int slot = 1; slot < end; slot++) {
    if (fabs(report->point->slots[slot]) <= rounding) continue;
    add_cell(pool, &table, cdae_model_name(model, slot));
    add_cell(pool, &table, string_format(pool, "%.9g", report->point->slots[slot]));
  }
  if (table.cells.count > 2 * MOST_ROWS) table = (titled_table){.title = "The point", .columns = 2};
  return table;
}

static titled_table contact_table(const linear_report *report) {
  const mechanism *mechanism = report->point->model->mechanism;
  titled_table table = {.title = "Contacts (what is not listed is open)", .columns = 2};
  add_cell(report->pool, &table, "");
  add_cell(report->pool, &table, "mode");
  for (int i = 0; i < mechanism->contacts.count; i++) {
    contact_mode mode = report->point->contacts[i];
    if (!mode.is_held && !mode.slips) continue;
    add_cell(report->pool, &table, mechanism->contacts.items[i].label.name);
    add_cell(report->pool, &table, mode.slips ? "slips" : "held");
  }
  if (table.cells.count > 2 * MOST_ROWS) table = (titled_table){.title = "Contacts", .columns = 2};
  return table;
}

static void add_matrix(pool *pool, titled_table_list *tables, const char *title, matrix values, string_list rows,
                       string_list columns) {
  if (!values.values || values.rows == 0 || values.columns == 0) return;
  titled_table table = {.title = title, .columns = values.columns + 1};
  for (int i = -1; i < values.rows && values.columns <= MOST_COLUMNS && values.rows <= MOST_ROWS; i++) {
    add_cell(pool, &table, i < 0 ? "" : rows.items[i]);
    double rounding = i < 0 ? 0 : 1e-14 * largest_size(matrix_row(values, i), values.columns);
    for (int j = 0; j < values.columns; j++)
      add_cell(pool, &table,
               i < 0 ? columns.items[j]
                     : string_format(pool, "%.6g",
                                     fabs(matrix_row(values, i)[j]) <= rounding ? 0 : matrix_row(values, i)[j]));
  }
  PUSH(pool, *tables, table);
}

titled_table_list linear_tables(const linear_report *report) {
  const cdae_linear *linear = report->linear;
  pool *pool = report->pool;
  titled_table_list tables = {0};
  PUSH(pool, tables, mode_table(report));
  PUSH(pool, tables, point_table(report));
  PUSH(pool, tables, contact_table(report));
  add_matrix(pool, &tables,
             linear->period > 0
                 ? string_format(pool, "A, in x[k+1] = A x[k] + B u[k], with a period of %g", linear->period)
                 : "A, in x' = A x + B u",
             linear->A, linear->states, linear->states);
  add_matrix(pool, &tables, "B", linear->B, linear->states, linear->inputs);
  add_matrix(pool, &tables, "C, in y = C x + D u", linear->C, linear->outputs, linear->states);
  add_matrix(pool, &tables, "D", linear->D, linear->outputs, linear->inputs);
  add_matrix(pool, &tables, "Mass", linear->mass, linear->coordinates, linear->coordinates);
  add_matrix(pool, &tables, "Damping", linear->damping, linear->coordinates, linear->coordinates);
  add_matrix(pool, &tables, "Stiffness", linear->stiffness, linear->coordinates, linear->coordinates);
  add_matrix(pool, &tables, "Forcing", linear->forcing, linear->coordinates, linear->inputs);
  return tables;
}
