/* Eigenvalues decide stability only if the linear model stays the same as time passes. */
#include "base/text.h"
#include "study/control/linear.h"

static const double steady = 1e-8; /* of its terms: a smaller acceleration is what a run's tolerance leaves of 0 */
/* To see whether A changes along a motion, the point moves by `probe` of its units. A true change of A is of that
 * order, and the error of the move is of its square. `notable_change` lies between them. */
static const double probe = 1e-5, notable_change = 1e-7;
static const double spin_rounding = 1e-13; /* of a term that the spin gives, after three solves */
/* At rest, the slopes are compared at these later times, which share no period and span the usual time scales. */
static const double later_times[] = {1.37e-4, 0.0713, 11.9};

/* Away from a steady motion, the linear model holds only for an instant. */
static bool warn_if_accelerating(const linearizer *linearizer) {
  const residuals *residuals = linearizer->residuals;
  const double *units = linearizer->out->units;
  int n = linearizer->ws->n;
  for (int k = 0; k < linearizer->rates.count; k++) {
    int row = linearizer->candidate_accelerations.first + linearizer->rates.items[k];
    double size = linearizer->magnitudes[row];
    for (int e = linearizer->row_starts[row]; e < linearizer->row_starts[row + 1]; e++) {
      int i = residuals->pattern.items[e].column - column_of(linearizer, VAR_ACCELERATION);
      if (i >= 0 && i < n) size += fabs(residuals->entries[e]) * units[n + i] * units[n + i] / units[i];
    }
    if (!(fabs(residuals->misses[row]) > steady * size)) continue;
    linearizer->out->doubt = "this point is no steady motion";
    linear_warn(linearizer->out,
                string_format(linearizer->pool,
                              "this point is no steady motion, since `%s` is %.6g; the linear model holds only "
                              "for the instant, and its eigenvalues do not decide stability",
                              linearizer->row_names.items[row], residuals->misses[row]));
    return true;
  }
  return false;
}

/* In units, of the fastest coordinate; or of the fastest among those of the bodies' attitudes. */
static double speed_of(const linearizer *linearizer, bool only_spin) {
  const workspace *ws = linearizer->ws;
  double speed = 0;
  for (int i = 0; i < ws->n; i++)
    if (!only_spin || ws->model->mechanism->coordinates.items[i].role == ROLE_ATTITUDE)
      speed = larger(speed, fabs(ws->y[ws->n + i]) / linearizer->out->units[i]);
  return speed;
}

/* For each of the linear model's states, the change that moves a coordinate by its unit, or a rate by that speed. */
static const double *units_of_states(const linearizer *linearizer, double speed) {
  const cdae_linear *out = linearizer->out;
  int n = linearizer->ws->n;
  double *units = NEW(linearizer->pool, double, out->lift.columns);
  for (int j = 0; j < out->lift.columns; j++) {
    double most = 0;
    for (int i = 0; i < out->lift.rows; i++)
      most = larger(most, fabs(matrix_row(out->lift, i)[j]) /
                              (i >= n && i < 2 * n ? speed * out->units[i - n] : out->units[i]));
    units[j] = 1 / most;
  }
  return units;
}

/* The gyroscopic terms of a spinning body cancel in many entries of A, and their rounding would split a repeated 0. */
void linearizer_clear_spin_rounding(const linearizer *linearizer) {
  double spin = speed_of(linearizer, true);
  if (spin == 0) return;
  const double *units = units_of_states(linearizer, spin);
  matrix A = linearizer->out->A;
  for (int i = 0; i < A.rows; i++)
    for (int j = 0; j < A.columns; j++)
      if (fabs(matrix_row(A, i)[j]) <= spin_rounding * spin * units[i] / units[j]) matrix_row(A, i)[j] = 0;
}

static void move_along_motion(const linearizer *linearizer, double speed) {
  workspace *ws = linearizer->ws;
  const int *places = linearizer->residuals->unknowns.items;
  for (int k = 0; k < linearizer->coordinates.count; k++) {
    double rate = linearizer->residuals->misses[linearizer->candidate_rates.first + linearizer->coordinates.items[k]];
    for (int i = 0; i < linearizer->variations.rows; i++)
      ws->x[places[i]] += matrix_row(linearizer->variations, i)[k] * rate * probe / speed;
  }
}

/* Constant rates do not make a motion steady: A must stay the same along it, as it does not in a spinning frame. */
static bool warn_if_changing(linearizer *linearizer, double speed) {
  const double *units = units_of_states(linearizer, speed);
  move_along_motion(linearizer, speed);
  linearizer_evaluate(linearizer);
  matrix later = linearizer_solve(linearizer, linearizer->laws, NULL);
  matrix now = linearizer->out->A;
  double *columns = NEW(linearizer->pool, double, now.columns);
  for (int i = 0; i < now.rows; i++)
    for (int j = 0; j < now.columns; j++) columns[j] = larger(columns[j], fabs(matrix_row(now, i)[j]));
  for (int i = 0; i < now.rows; i++) {
    double row = largest_size(matrix_row(now, i), now.columns);
    for (int j = 0; j < now.columns; j++) {
      double size = larger(row + columns[j], speed * units[i] / units[j]);
      if (fabs(matrix_row(later, i)[j] - matrix_row(now, i)[j]) <= notable_change * size) continue;
      linearizer->out->doubt = "the linear model changes along this motion";
      linear_warn(
          linearizer->out,
          string_format(linearizer->pool,
                        "the linear model changes along this motion, in the row of `%s`, so its eigenvalues may "
                        "not decide stability; coordinates that move with the motion may make it steady",
                        linearizer->out->states.items[i]));
      return true;
    }
  }
  return false;
}

/* A stiffness that changes in time can shake a stable rest point loose, as in Mathieu's equation. */
static bool warn_if_varying(const linearizer *linearizer) {
  residuals *residuals = linearizer->residuals;
  workspace *ws = linearizer->ws;
  residuals_evaluate(residuals, ws->x);
  const double *now = CLONE(linearizer->pool, double, residuals->entries, residuals->pattern.count);
  int first = linearizer->row_starts[linearizer->imbalances.first];
  int end = linearizer->row_starts[linearizer->imbalances.first + linearizer->imbalances.count];
  for (int i = 0; i < COUNT_OF(later_times); i++) {
    ws->x[0] = linearizer->out->x[0] + later_times[i];
    residuals_evaluate(residuals, ws->x);
    for (int k = first; k < end; k++) {
      if (!(fabs(residuals->entries[k] - now[k]) > notable_change * linearizer->magnitudes[residuals->count + k]))
        continue;
      linearizer->out->doubt = "the linear model changes with time";
      linear_warn(linearizer->out,
                  string_format(linearizer->pool,
                                "the linear model changes with time, in the equation of `%s`, so its eigenvalues do "
                                "not decide stability",
                                linearizer->row_names.items[residuals->pattern.items[k].row]));
      return true;
    }
  }
  return false;
}

bool linearizer_check_steadiness(linearizer *linearizer) {
  if (warn_if_accelerating(linearizer)) return false;
  double speed = speed_of(linearizer, false);
  return speed > 0 ? !warn_if_changing(linearizer, speed) : !warn_if_varying(linearizer);
}
