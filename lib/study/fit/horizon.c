/* A growing horizon, or quasi-static variational assimilation (Pires, Vautard and Talagrand).
 *
 * Over a short time the residuals are nearly linear in the unknowns, and have one minimum. That fit follows the records
 * a little further than it was made for, and the horizon moves to where it loses them. So each descent starts in the
 * right valley. A weak prior keeps what the early rows say nothing about near its guess. */
#include "study/fit/fit.h"

/* While the horizon grows, no match counts as more exact than the `grain`, a share of its spread: a real mechanism
 * differs from its model. A record is lost where a residual is `lost_grains` of those, and `lost_sds` of the noise. */
static const double lost_grains = 20, lost_sds = 4;

/* A horizon grows by at least this share. The share doubles for as long as the record is lost before that. */
static const double least_growth = 0.03;

/* An error of the solver acts as a change of the unknowns by the tolerance, or by a hundred times that. So the
 * tolerance times the amplification is kept below `most_blur`. At the tightest, a run can follow chaos up to
 * `hopeless_blur`. */
static const double loosest = 1e-5, most_blur = 1e-2, hopeless_blur = 0.1;

/* An attempt may wander to where the motion runs away, or is far faster than the rows can show. So its runs fail at
 * this many times the steps of the first one, or its square if it is patient. Steps grow as the tolerance to
 * `step_power`. */
static const double patience = 30, step_power = -0.2;

enum { ROUGH_ITERATIONS = 12 };

typedef struct {
  fit_problem *problem;
  double *lost;    /* of each match */
  double *growths; /* of each record */
  int *least_horizons;
} growing;

void fit_set_tolerance(fit_problem *problem, double tol) {
  double before = problem->options.rtol;
  problem->options = problem->fit->options;
  if (problem->options.step > 0) return;
  problem->patience *= pow(tol / before, step_power);
  problem->options.atol *= tol / problem->options.rtol;
  problem->options.rtol = tol;
}

static void weigh_roughly(growing *growing, const fit_approach *approach) {
  fit_problem *problem = growing->problem;
  for (int i = 0; i < problem->matches.count; i++) {
    const fit_match *match = &problem->matches.items[i];
    double noise = isnan(match->link.sd) ? match->noise : smaller(match->noise, match->link.sd);
    double sd = larger(approach->trust * noise, fit_misfit_of(problem, problem->present, i).rms);
    problem->weights[i] = 1 / larger(sd, approach->grain * match->spread);
    growing->lost[i] = larger(lost_sds * sd, lost_grains * approach->grain * match->spread);
  }
}

static void note_paces(fit_problem *problem) {
  for (int r = 0; r < problem->records.count; r++) {
    fit_record *record = &problem->records.items[r];
    double t = problem->samples.items[record->first + problem->present->horizons[r] - 1].t;
    if (record->pace == 0 && t > 0) record->pace = (double)problem->present->steps[r] / t;
  }
}

static bool extend(growing *growing) {
  fit_problem *problem = growing->problem;
  int *horizons = problem->present->horizons;
  for (int r = 0; r < problem->records.count; r++) {
    double least = horizons[r] * (1 + growing->growths[r]) + 2 * problem->matches.count;
    growing->least_horizons[r] = horizons[r] = (int)smaller(least, problem->records.items[r].count);
  }
  if (!fit_run(problem, problem->present, (fit_errand){.derivatives = true, .lost = growing->lost})) return false;
  for (int r = 0; r < problem->records.count; r++) {
    bool was_lost = horizons[r] < growing->least_horizons[r] + problem->matches.count;
    growing->growths[r] = was_lost ? smaller(2 * growing->growths[r], 1) : least_growth;
  }
  note_paces(problem);
  return true;
}

typedef enum { GROWN, FAILED, TOO_SENSITIVE } growth;

static growth keep_sharp(fit_problem *problem) {
  fit_choose_units(problem);
  double amplification = fit_amplification(problem);
  if (amplification * FIT_TIGHTEST > hopeless_blur) return TOO_SENSITIVE;
  double tol = problem->options.rtol;
  if (amplification * tol <= most_blur || tol <= FIT_TIGHTEST || problem->options.step > 0) return GROWN;
  fit_set_tolerance(problem, larger(pow(10, floor(log10(most_blur / amplification) - 0.5)), FIT_TIGHTEST));
  return fit_run(problem, problem->present, (fit_errand){.derivatives = true}) ? GROWN : FAILED;
}

/* The largest residual does not count: it may only be that of a row on the wrong side of a jump. */
bool fit_is_astray(const fit_problem *problem) {
  for (int i = 0; i < problem->matches.count; i++) {
    const fit_match *match = &problem->matches.items[i];
    double noise = isnan(match->link.sd) ? match->noise : match->link.sd;
    double most = larger(FIT_ASTRAY_SHARE * match->spread, lost_sds * noise);
    fit_misfit misfit = fit_misfit_of(problem, problem->present, i);
    if (misfit.squares - misfit.largest * misfit.largest > misfit.count * most * most) return true;
  }
  return false;
}

static bool grow(growing *growing, const fit_approach *approach, bool is_patient) {
  fit_problem *problem = growing->problem;
  int records = problem->records.count;
  COPY(problem->present->x, problem->centres, problem->unknowns.count);
  ZERO(problem->present->horizons, records);
  for (int r = 0; r < records; r++) growing->growths[r] = least_growth;
  fit_set_tolerance(problem, larger(loosest, problem->fit->options.rtol));
  problem->patience = is_patient ? patience * patience : patience;
  while (fit_covered(problem) < 1) {
    if (!is_patient && fit_is_astray(problem)) return false;
    weigh_roughly(growing, approach);
    int *before = COPY(problem->spare[0]->horizons, problem->present->horizons, records);
    if (!extend(growing)) return false;
    problem->boldness = pow(fit_covered(problem), approach->caution); /* early rows say little of a size */
    growth growth = keep_sharp(problem);
    if (growth == FAILED) return false;
    if (growth == TOO_SENSITIVE && before[0]) {
      COPY(problem->present->horizons, before, records);
      return fit_run(problem, problem->present, (fit_errand){0});
    }
    for (int i = problem->system->shared; i < problem->unknowns.count; i++)
      problem->centres[i] = problem->present->x[i];
    double done = FIT_ROUGH_WORK * (1 - (1 - fit_covered(problem) / 2) / pow(2, problem->attempts));
    problem->share = larger(problem->share, done);
    fit_descend(problem, ROUGH_ITERATIONS);
  }
  return true;
}

bool fit_grow(fit_problem *problem, const fit_approach *approach, bool is_patient) {
  pool *scratch = pool_child(problem->pool);
  growing growing = {problem, NEW(scratch, double, problem->matches.count),
                     NEW(scratch, double, problem->records.count), NEW(scratch, int, problem->records.count)};
  bool grown = grow(&growing, approach, is_patient);
  pool_free(scratch);
  return grown;
}
