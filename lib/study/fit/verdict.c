/* What a fit's result is worth: standard errors and correlations from (J^T W J)^-1, and what to doubt. */
#include "study/fit/fit.h"

#include "base/text.h"

/* The variance of an unknown that the records do not determine comes from the damping alone. So it is found with two
 * dampings, `damping_ratio` apart, and counts as infinite if it then differs by more than `variance_ratio`. */
static const double damping_ratio = 3, variance_ratio = 2;

/* Two unknowns can hardly be told apart if they are so correlated, and each has an error above this share of it. */
static const double high_correlation = 0.99, poor_share = 0.5;

static const double far_above = 2; /* times the stated SD, besides what chance gives */
static const double chance = 3;    /* standard deviations of the estimate of an SD */
static const double smooth = 1e-5; /* of the spread: such residuals may be the solver's own, or the data's rounding */
static const double far_off = 0.3; /* of the spread: such residuals call for more than a word on the errors */
enum { MOST_BOUND_WARNINGS = 10 };

static double *inverse_row(const fit_problem *problem, int unknown) {
  return problem->inverse_rows + (long)unknown * problem->system->width;
}

static double covariance(const fit_problem *problem, int a, int b) {
  return angular_covariance(problem->system, a, inverse_row(problem, a), b, inverse_row(problem, b));
}

static void invert(fit_problem *problem, double damping) {
  angular *system = problem->system;
  for (int i = 0; i < system->count; i++) {
    system->fixed[i] = problem->unknowns.items[i].finding == FOUND_ON_BOUND;
    system->dampings[i] = damping / problem->units[i];
    system->targets[i] = 0;
  }
  angular_solve(system, problem->step);
  for (int i = 0; i < system->count; i++) angular_inverse_row(system, i, inverse_row(problem, i));
}

static void find_errors(fit_problem *problem) {
  fit_unknown *unknowns = problem->unknowns.items;
  int count = problem->unknowns.count;
  problem->inverse_rows = NEW(problem->pool, double, (long)count * problem->system->width);
  for (int i = 0; i < count; i++) {
    unknowns[i].value = problem->present->x[i];
    if (unknowns[i].value <= unknowns[i].low || unknowns[i].value >= unknowns[i].high)
      unknowns[i].finding = FOUND_ON_BOUND;
  }
  fit_choose_units(problem);
  fit_linearize(problem, problem->present);
  double damping = fit_least_damping(problem);
  invert(problem, damping_ratio * damping);
  for (int i = 0; i < count; i++) unknowns[i].error = covariance(problem, i, i);
  invert(problem, damping);
  for (int i = 0; i < count; i++) {
    fit_unknown *each = &unknowns[i];
    double variance = covariance(problem, i, i);
    if (each->finding != FOUND_ON_BOUND && !(variance <= variance_ratio * each->error))
      each->finding = fit_is_felt(problem, i) ? FOUND_CONFOUNDED : FOUND_IDLE;
    each->error = each->finding == FOUND_WELL ? sqrt(variance) : each->finding == FOUND_ON_BOUND ? NAN : INFINITY;
  }
}

double fit_correlation(const fit_problem *problem, int a, int b) {
  const fit_unknown *unknowns = problem->unknowns.items;
  if (unknowns[a].finding == FOUND_ON_BOUND || unknowns[b].finding == FOUND_ON_BOUND) return NAN;
  if (a == b) return 1;
  double value = covariance(problem, a, b) / sqrt(covariance(problem, a, a)) / sqrt(covariance(problem, b, b));
  return larger(-1, smaller(value, 1));
}

/* "`a`, `b` and `c`". Sets their count. */
static const char *names_of(const fit_problem *problem, fit_finding finding, int *count) {
  text list = {.pool = problem->pool};
  *count = 0;
  for (int i = 0; i < problem->unknowns.count; i++) *count += problem->unknowns.items[i].finding == finding;
  for (int i = 0, listed = 0; i < problem->unknowns.count; i++)
    if (problem->unknowns.items[i].finding == finding)
      text_add_listed(&list, string_format(problem->pool, "`%s`", problem->unknowns.items[i].name), listed++, *count);
  return text_string(&list);
}

static bool is_poor(const fit_unknown *unknown) {
  return unknown->finding == FOUND_WELL && unknown->error > poor_share * fabs(unknown->value);
}

static void doubt_unknowns(fit_problem *problem) {
  const fit_unknown *unknowns = problem->unknowns.items;
  int count = 0;
  const char *names = names_of(problem, FOUND_CONFOUNDED, &count);
  if (count > 1)
    fit_warn(problem, "%s cannot be told apart: other values fit as well. Fix one, or measure something else", names);
  if (count == 1) fit_warn(problem, "the records do not determine %s: other values fit as well", names);
  names = names_of(problem, FOUND_IDLE, &count);
  if (count)
    fit_warn(problem, "the records do not determine %s, which %s no effect on what is matched", names,
             count > 1 ? "have" : "has");
  for (int a = 0; a < problem->system->shared; a++)
    for (int b = a + 1; is_poor(&unknowns[a]) && b < problem->system->shared; b++)
      if (is_poor(&unknowns[b]) && fabs(fit_correlation(problem, a, b)) > high_correlation) {
        fit_warn(problem, "`%s` and `%s` can hardly be told apart: their correlation is %.4f", unknowns[a].name,
                 unknowns[b].name, fit_correlation(problem, a, b));
        break;
      }
  names = names_of(problem, FOUND_ON_BOUND, &count);
  if (count > MOST_BOUND_WARNINGS)
    fit_warn(problem, "%s lie on their bounds; the other errors are for those values", names);
  for (const fit_unknown *each = unknowns; count <= MOST_BOUND_WARNINGS && each < END_OF(problem->unknowns); each++)
    if (each->finding == FOUND_ON_BOUND)
      fit_warn(problem, "`%s` lies on its %s bound, %g; it has no error, and the other errors are for that value",
               each->name, each->value <= each->low ? "lower" : "upper", each->value);
}

static void doubt_match(fit_problem *problem, int index) {
  const fit_match *match = &problem->matches.items[index];
  fit_misfit misfit = fit_misfit_of(problem, problem->present, index);
  double ratio = misfit.rms / match->sd;
  problem->chi_square += misfit.count * ratio * ratio;
  const char *cause = misfit.rms > far_off * match->spread
                          ? "the model does not follow the records: it lacks something, or the guesses are too far off"
                          : "the model misses something, and the true errors are larger than those given";
  if (!isnan(match->link.sd) && ratio > larger(far_above, 1 + chance / sqrt(2.0 * misfit.count)))
    fit_warn(problem, "the residuals of `%s` are far above the stated SD: their rms is %.3g, or %.3g times %g; %s",
             match->link.left, misfit.rms, ratio, match->sd,
             fit_has_pattern(misfit) || misfit.rms > far_off * match->spread
                 ? cause
                 : "they look like noise, so leave the SD out to have it estimated");
  else if (fit_has_pattern(misfit) && misfit.rms > smooth * match->spread && ratio > 1 / far_above)
    fit_warn(problem, "the residuals of `%s` are no noise, as each is like the next (correlation %.2f); %s",
             match->link.left, misfit.pattern, cause);
  else if (misfit.rms > 2 * far_off * match->spread && isnan(match->link.sd))
    fit_warn(problem, "the residuals of `%s` are %.0f%% of the data's own spread, so the fit explains little of it",
             match->link.left, 100 * misfit.rms / match->spread);
}

/* Least squares gives an outlier a great weight. It is a spike that the model does not explain either. */
static void doubt_spikes(fit_problem *problem, int index) {
  const fit_match *match = &problem->matches.items[index];
  const char *first = NULL;
  int count = 0;
  for (int r = 0; r < problem->records.count; r++) {
    const fit_record *record = &problem->records.items[r];
    for (int k = record->first; k < record->first + problem->present->horizons[r]; k++) {
      const fit_sample *each = &problem->samples.items[k];
      if (each->match != index || !each->is_spike || fabs(each->value - problem->present->fitted[k]) < match->spread)
        continue;
      if (!count++) first = string_format(problem->pool, "t = %.10g in %s", record->origin + each->t, record->name);
    }
  }
  if (count)
    fit_warn(problem,
             "`%s` has %d outlier%s, far from both the model and the rows around; the first is at %s. An outlier pulls "
             "the fit; empty its cell if it is a glitch",
             match->link.column, count, count > 1 ? "s" : "", first);
}

static void list_curves(fit_problem *problem) {
  int matches = problem->matches.count;
  problem->curves = NEW(problem->pool, double_list, (long)problem->records.count * matches);
  for (int r = 0; r < problem->records.count; r++) {
    const fit_record *record = &problem->records.items[r];
    for (int k = 0; k < record->count; k++) {
      const fit_sample *sample = &problem->samples.items[record->first + k];
      double_list *curve = &problem->curves[(long)r * matches + sample->match];
      PUSH(problem->pool, *curve, record->origin + sample->t);
      PUSH(problem->pool, *curve, sample->value);
      PUSH(problem->pool, *curve,
           k < problem->present->horizons[r] ? problem->present->fitted[record->first + k] : NAN);
    }
  }
}

void fit_judge(fit_problem *problem) {
  fit_point *again = problem->spare[0];
  COPY(again->x, problem->present->x, problem->unknowns.count);
  COPY(again->horizons, problem->present->horizons, problem->records.count);
  fit_run(problem, again, (fit_errand){.reports = true});
  find_errors(problem);
  doubt_unknowns(problem);
  if (problem->shortfall > 0 && !problem->unfinished)
    fit_warn(problem,
             "the sum of squares has a jump or a corner at the result, as where a row meets an impact; without that, "
             "the result would move by %.1f standard errors",
             problem->shortfall);
  for (int i = 0; i < problem->matches.count; i++) doubt_spikes(problem, i), doubt_match(problem, i);
  list_curves(problem);
}
