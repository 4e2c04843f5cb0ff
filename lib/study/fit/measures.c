/* Residuals, weights and scales at a point. */
#include "study/fit/fit.h"

/* Residuals have a pattern if each is correlated with the next by more than `strong_pattern`, and by more than
 * `chance` times what noise would give. */
static const double strong_pattern = 0.2, chance = 4;

static const double finest_sd = 1e-10; /* of the spread: no run is more exact, so no estimate of the SD is lower */

/* An unknown is felt if a change by its own size moves the matches by more than `faint` times the tolerance. If it is
 * 0 it has no size, and anything above rounding counts. */
static const double faint = 100, rounding = 1e-13;

/* A parameter with no size of its own takes the change that moves the matches by this share of their spread. */
static const double natural_share = 0.1;

int fit_rows(const fit_problem *problem, const fit_point *point) {
  int rows = 0;
  for (int r = 0; r < problem->records.count; r++) rows += point->horizons[r];
  return rows;
}

fit_misfit fit_misfit_of(const fit_problem *problem, const fit_point *point, int match) {
  fit_misfit made = {0};
  double products = 0;
  for (int r = 0; r < problem->records.count; r++) {
    double before = 0;
    for (int first = problem->records.items[r].first, k = first; k < first + point->horizons[r]; k++) {
      if (problem->samples.items[k].match != match || !fit_counts(problem, &problem->samples.items[k])) continue;
      double residual = problem->samples.items[k].value - point->fitted[k];
      made.count++;
      made.squares += residual * residual;
      made.largest = larger(made.largest, fabs(residual));
      products += residual * before;
      before = residual;
    }
  }
  if (made.squares > 0) made.rms = sqrt(made.squares / made.count), made.pattern = products / made.squares;
  return made;
}

bool fit_has_pattern(fit_misfit misfit) {
  return misfit.pattern > strong_pattern && misfit.pattern * sqrt(misfit.count) > chance;
}

/* The square of the length of an unknown's derivatives, weighted by 1 over each match's spread if `weights` is NULL. */
static double column_square(const fit_problem *problem, int unknown, const double *weights, int *rows) {
  const angular *system = problem->system;
  int own = problem->unknowns.items[unknown].record;
  int column = own < 0 ? system->own + unknown : (unknown - system->shared) % system->own;
  double sum = 0;
  for (int record = own < 0 ? 0 : own; record < (own < 0 ? system->blocks : own + 1); record++) {
    *rows += problem->present->horizons[record];
    for (int i = 0; i < problem->matches.count; i++) {
      double weight = weights ? weights[i] : 1 / problem->matches.items[i].spread;
      sum += weight * weight *
             triangle_column_square(fit_triangle(problem, problem->present, record, i), system->width, column);
    }
  }
  return sum;
}

double fit_influence(const fit_problem *problem, int unknown) {
  int rows = 0;
  double square = column_square(problem, unknown, NULL, &rows);
  return sqrt(square / rows);
}

static double size_of(const fit_problem *problem, int unknown) {
  const fit_point *present = problem->present;
  return larger(larger(fabs(problem->unknowns.items[unknown].guess), fabs(present->x[unknown])),
                present->peaks[unknown]);
}

bool fit_is_felt(const fit_problem *problem, int unknown) {
  double size = size_of(problem, unknown), influence = fit_influence(problem, unknown);
  bool has_size = size > 0 && problem->unknowns.items[unknown].guess != 0;
  return has_size ? influence * size > faint * problem->options.rtol : influence * larger(size, 1) > rounding;
}

double fit_amplification(const fit_problem *problem) {
  double most = 0;
  for (int i = 0; i < problem->unknowns.count; i++)
    most = larger(most, problem->units[i] * sqrt(column_square(problem, i, problem->weights, &(int){0})));
  return most;
}

/* While the horizon is short, a parameter may be hardly felt yet. Only its guess then says what is large for it. */
void fit_choose_units(fit_problem *problem) {
  for (int i = 0; i < problem->unknowns.count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    double unit = size_of(problem, i);
    if (fit_is_felt(problem, i) && (each->record >= 0 || each->guess == 0 || !problem->centres))
      unit = larger(unit, (each->record >= 0 ? 1 : natural_share * problem->boldness) / fit_influence(problem, i));
    problem->units[i] = unit > 0 ? unit : 1;
  }
}

/* Each match bears its share of the unknowns, as lost degrees of freedom. */
void fit_weigh_by_residuals(fit_problem *problem) {
  double rows = fit_rows(problem, problem->present);
  double left = larger(rows - problem->unknowns.count, 1) / rows;
  for (int i = 0; i < problem->matches.count; i++) {
    fit_match *match = &problem->matches.items[i];
    match->rms = fit_misfit_of(problem, problem->present, i).rms;
    match->sd = isnan(match->link.sd) ? larger(match->rms / sqrt(left), finest_sd * match->spread) : match->link.sd;
    problem->weights[i] = 1 / match->sd;
  }
}
