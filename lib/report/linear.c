/* A linear model for the terminal and for other programs. */
#include "study/control/linear.h"
#include "base/text.h"
#include "report/columns.h"
#include "report/csv.h"
#include "report/linear_tables.h"

void linear_refuse_if_large(const cdae_model *model, trap *trap) { linear_check_size(model, trap); }

void linear_write_text(const linear_report *report, FILE *out) {
  fprintf(out, "%s.\n%s\n", report->subtitle, linear_verdict(report));
  titled_table_list tables = linear_tables(report);
  for (int i = 0; i < tables.count; i++)
    if (tables.items[i].cells.count != tables.items[i].columns)
      columns_print_table(report->pool, out, &tables.items[i], i == 0);
}

static void write_texts(json *json, const cdae_linear *linear, const char *list) {
  for (int i = 0; cdae_linear_text(linear, list, i); i++) json_string(json, NULL, cdae_linear_text(linear, list, i));
}

static void write_matrix(json *json, const cdae_linear *linear, const char *name) {
  int rows = 0;
  int columns = 0;
  const double *values = cdae_linear_matrix(linear, name, &rows, &columns);
  if (!values) {
    json_string(json, name, NULL);
    return;
  }
  json_open(json, name, '[');
  for (long i = 0; i < rows; i++) json_numbers(json, NULL, values + i * columns, columns);
  json_close(json, ']');
}

static void write_modes(json *json, const linear_report *report) {
  int size = report->linear->states.count;
  const double *vectors = report->linear->eigenvectors.values;
  linear_mode_list modes = linear_modes(report);
  double *part = NEW(report->pool, double, size);
  json_open(json, "modes", '[');
  for (int k = 0; k < modes.count; k++) {
    linear_mode mode = modes.items[k];
    json_open(json, NULL, '{');
    json_numbers(json, "eigenvalue", (double[]){mode.re, mode.im}, 2);
    json_number(json, "frequency", mode.frequency);
    json_number(json, "hertz", mode.hertz);
    json_number(json, "damping_ratio", mode.damping_ratio);
    for (int imaginary = 0; imaginary < 2; imaginary++) {
      for (long i = 0; i < size; i++) part[i] = vectors[2 * ((long)mode.index * size + i) + imaginary];
      json_numbers(json, imaginary ? "shape_im" : "shape_re", part, size);
    }
    json_close(json, '}');
  }
  json_close(json, ']');
}

void linear_write_json(const linear_report *report, FILE *out) {
  static const char *const lists[] = {"coordinates", "states", "inputs", "outputs", "contacts"};
  static const char *const matrices[] = {"A", "B", "C", "D", "mass", "damping", "stiffness", "forcing", "eigenvalues"};
  json json = {.out = out};
  json_open(&json, NULL, '{');
  for (int i = 0; i < COUNT_OF(lists); i++) {
    json_open(&json, lists[i], '[');
    write_texts(&json, report->linear, lists[i]);
    json_close(&json, ']');
  }
  for (int i = 0; i < COUNT_OF(matrices); i++) write_matrix(&json, report->linear, matrices[i]);
  json_number(&json, "dt", report->linear->period > 0 ? report->linear->period : NAN);
  write_modes(&json, report);
  const double *period = cdae_linear_matrix(report->linear, "sampled_period", NULL, NULL);
  json_number(&json, "sampled_period", period ? *period : NAN);
  write_matrix(&json, report->linear, "sampled_eigenvalues");
  json_string(&json, "verdict", linear_verdict(report));
  json_open(&json, "point", '{');
  for (int slot = 0; slot < cdae_model_count(report->model, CDAE_SLOTS); slot++)
    json_number(&json, cdae_model_name(report->model, slot), cdae_point_slots(report->point)[slot]);
  json_close(&json, '}');
  json_open(&json, "warnings", '[');
  for (int i = 0; cdae_point_warning(report->point, i); i++)
    json_string(&json, NULL, cdae_point_warning(report->point, i));
  write_texts(&json, report->linear, "warnings");
  json_close(&json, ']');
  json_close(&json, '}');
}

void linear_write_csv(const linear_report *report, FILE *out) {
  static const char *const head[] = {"mode", "re", "im", "frequency", "hertz", "damping_ratio"};
  csv_write_header(out, head, COUNT_OF(head));
  linear_mode_list modes = linear_modes(report);
  for (int k = 0; k < modes.count; k++) {
    linear_mode mode = modes.items[k];
    csv_write_numbers(out, (double[]){k + 1, mode.re, mode.im, mode.frequency, mode.hertz, mode.damping_ratio},
                      COUNT_OF(head), '\n');
  }
}
