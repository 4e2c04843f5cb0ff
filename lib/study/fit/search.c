/* The global search. It grows the horizon from the model's guesses and, while the fit is poor, again from others and
 * with other steps. The best attempt gets the last descents, which have all rows and no prior. */
#include "study/fit/fit.h"

#include "base/random.h"
#include "base/text.h"
#include "study/verify.h"

/* The guesses are multiplied by `factor`; 0 draws one for each, mostly near the ends of `scatter`. */
typedef struct {
  double factor;
  fit_approach approach;
} plan;

static const plan plans[] = {{1, {5e-3, 1, 1}},   {1, {5e-4, 0.1, 0.5}}, {0.5, {5e-3, 1, 1}},
                             {2, {5e-3, 1, 0.5}}, {1, {2e-2, 1, 1}},     {0, {2e-3, 0.3, 0.5}},
                             {0, {2e-3, 0.3, 1}}, {0, {1e-2, 1, 0.5}},   {0, {1e-2, 1, 1}}};
static const double scatter = 2.5;

/* The plans that draw take turns until there have been so many attempts. One is given up when it goes astray. If all
 * do, the model may be that poor, and the first few are made again to their end. */
enum { DRAWING_PLANS = 4, MOST_ATTEMPTS = 21, PATIENT_ATTEMPTS = 5 };

/* An unknown that the first attempt moves by less than this share of its unit may sit on a maximum or a saddle of the
 * cost, as w = 0 does in k = w^2. The later ones start it aside: by what moves the matches by their spread, but at most
 * by `aside_share` of its guess, or by 1 from a guess of 0. */
static const double unmoved_share = 1e-6, aside_share = 0.3;

/* The search ends at a fit whose residuals are noise, within `near_noise` times the expected, or below `exact_share` of
 * the spread. It also ends if two attempts agree to `same_rms`, and miss by less than `fair_share` of the spread; or if
 * a poorer fit is confirmed several times, and misses by less than `idle_share`. */
enum { CONFIRMATIONS = 3 };
static const double near_noise = 1.5, exact_share = 1e-3, same_rms = 0.05, fair_share = 0.1, idle_share = 0.7;

/* Of two attempts whose scores differ by less than this, the one nearer the guesses is kept. So an angle does not come
 * out a whole turn away. */
static const double clear_gain = 10;

/* The solver's error may move the result by this many standard errors. A tighter run leaves at most `tighter_error`
 * of it. */
static const double allowed_shift = 0.03, tighter_error = 0.05;
enum { MOST_TIGHTENINGS = 3 };

/* A chaotic record may need hundreds of iterations. A fit that is astray is not worth them. */
enum { FINE_ITERATIONS = 300, ASTRAY_ITERATIONS = 40 };

typedef struct {
  fit_problem *problem;
  uint64_t random;
  double *draws, *asides;
  cdae_error failure; /* of the attempt from the model's own guesses */

  /* The best attempt so far. */
  double score, tol;
  double *x, *rms;
  int *horizons;
  bool is_astray;
  int confirmations; /* by other attempts */
} search;

static const plan *plan_of(int attempt) {
  int first = COUNT_OF(plans) - DRAWING_PLANS;
  return &plans[attempt < first ? attempt : first + (attempt - first) % DRAWING_PLANS];
}

static void choose_centres(search *search, int attempt) {
  const fit_problem *problem = search->problem;
  for (int i = 0; i < problem->unknowns.count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    double factor = plan_of(attempt)->factor;
    search->draws[i] = attempt % 2 ? random_signed(&search->random) : -search->draws[i]; /* in opposite pairs */
    if (factor == 0) factor = pow(scatter, copysign(sqrt(fabs(search->draws[i])), search->draws[i]));
    for (int k = 0; k < problem->from_slots.count; k++)
      if (problem->from_slots.items[k] == each->slot) factor = 1; /* it was measured */
    problem->centres[i] = smaller(larger((each->guess + search->asides[i]) * factor, each->low), each->high);
  }
}

/* Returns whether there is such an unknown. */
static bool step_aside(search *search) {
  const fit_problem *problem = search->problem;
  bool any = false;
  for (int i = 0; i < problem->unknowns.count; i++) {
    const fit_unknown *each = &problem->unknowns.items[i];
    if (!(fabs(problem->present->x[i] - each->guess) < unmoved_share * problem->units[i])) continue;
    double length = fmin(1 / fit_influence(problem, i), each->guess != 0 ? aside_share * fabs(each->guess) : 1);
    search->asides[i] = each->high - each->guess >= each->guess - each->low ? length : -length;
    any = true;
  }
  return any;
}

static double distance_from_guesses(const fit_problem *problem, const double *x) {
  double sum = 0;
  for (int i = 0; i < problem->unknowns.count; i++)
    sum += fabs(x[i] - problem->unknowns.items[i].guess) / problem->units[i];
  return sum;
}

/* Keeps the attempt if it is the best so far, by minus twice the log of its likelihood. Returns whether to stop. */
static bool judge_attempt(search *search) {
  const fit_problem *problem = search->problem;
  const fit_point *present = problem->present;
  bool is_good = fit_covered(problem) == 1, is_same = true, is_fair = true, explains = true;
  double score = 0;
  for (int i = 0; i < problem->matches.count; i++) {
    const fit_match *match = &problem->matches.items[i];
    fit_misfit misfit = fit_misfit_of(problem, present, i);
    double rms = larger(misfit.rms, exact_share * exact_share * match->spread), sd = match->link.sd;
    double noise = fit_has_pattern(misfit) ? 0 : isnan(sd) ? smaller(match->noise, fair_share * match->spread) : sd;
    double unseen = FIT_ASTRAY_SHARE * match->spread; /* the miss that a row beyond the horizon is taken to have */
    double square = rms * rms + (1 - fit_covered(problem)) * unseen * unseen;
    score += match->count * (isnan(sd) ? log(square) : square / (sd * sd));
    is_good &= rms <= larger(near_noise * noise, exact_share * match->spread);
    is_same &= fabs(rms - search->rms[i]) <= same_rms * rms;
    is_fair &= rms <= fair_share * match->spread;
    explains &= rms <= idle_share * match->spread;
  }
  search->confirmations = is_same ? search->confirmations + 1 : score < search->score ? 0 : search->confirmations;
  bool is_nearer = distance_from_guesses(problem, present->x) < distance_from_guesses(problem, search->x);
  if (!search->horizons[0] || score < search->score + (is_nearer ? clear_gain : -clear_gain)) {
    search->score = score;
    search->is_astray = fit_is_astray(problem);
    search->tol = problem->options.rtol;
    COPY(search->x, present->x, problem->unknowns.count);
    COPY(search->horizons, present->horizons, problem->records.count);
    for (int i = 0; i < problem->matches.count; i++) search->rms[i] = fit_misfit_of(problem, present, i).rms;
  }
  return is_good || (is_same && is_fair) || (search->confirmations >= CONFIRMATIONS && explains && !search->is_astray);
}

/* How far a run with the present options is from the present point's, in weighted residuals. That bounds the shift of
 * the result, in standard errors. 0 if it fails, since nothing better can then be had. */
static double shift_by_tighter_run(fit_problem *problem) {
  const fit_point *present = problem->present;
  fit_point *tight = problem->spare[0];
  COPY(tight->x, present->x, problem->unknowns.count);
  COPY(tight->horizons, present->horizons, problem->records.count);
  if (!fit_run(problem, tight, (fit_errand){0})) return 0;
  double sum = 0;
  for (int r = 0; r < problem->records.count; r++)
    for (int first = problem->records.items[r].first, k = first; k < first + present->horizons[r]; k++) {
      double change = (tight->fitted[k] - present->fitted[k]) * problem->weights[problem->samples.items[k].match];
      sum += change * change;
    }
  return sqrt(sum);
}

static void descend_finely(fit_problem *problem, bool is_astray) {
  fit_choose_units(problem);
  problem->unfinished = fit_descend(problem, is_astray ? ASTRAY_ITERATIONS : FINE_ITERATIONS);
  fit_weigh_by_residuals(problem);
}

/* The last descents, with tighter runs for as long as the solver's error could move the result. */
static void polish(fit_problem *problem, bool is_astray) {
  descend_finely(problem, is_astray);
  for (int round = 0; round < MOST_TIGHTENINGS && problem->options.rtol > FIT_TIGHTEST; round++) {
    options usual = problem->options;
    problem->options = verify_options(&usual);
    double shift = shift_by_tighter_run(problem);
    fit_point *tight = problem->spare[0];
    if (shift <= allowed_shift || !fit_run(problem, tight, (fit_errand){.derivatives = true})) {
      problem->options = usual;
      return;
    }
    problem->spare[0] = problem->present;
    problem->present = tight;
    descend_finely(problem, is_astray);
    if (tighter_error * shift <= allowed_shift) return;
  }
}

static void note_partial_cover(fit_problem *problem) {
  for (int r = 0; r < problem->records.count; r++) {
    const fit_record *record = &problem->records.items[r];
    if (problem->present->horizons[r] == record->count) continue;
    double reached = problem->samples.items[record->first + problem->present->horizons[r] - 1].t;
    problem->unfinished = string_format(
        problem->pool,
        "the motion is so sensitive that no run can follow %s past t = %g, and the later rows are left out\n"
        "cut the records into pieces with --split %.2g, and give each its start with --from and free starts",
        record->name, record->origin + reached, reached / 4);
    return;
  }
}

static void make_attempts(search *search, int most, bool is_patient) {
  bool ends = false;
  for (int attempt = 0; attempt < most && !ends; attempt++, search->problem->attempts++) {
    choose_centres(search, attempt);
    ends = fit_grow(search->problem, &plan_of(attempt)->approach, is_patient) && judge_attempt(search);
    if (attempt == 0) search->failure = search->problem->failure;
    if (search->problem->attempts == 0 && step_aside(search)) ends = false;
  }
}

void fit_search(fit_problem *problem) {
  pool *pool = problem->pool;
  int count = problem->unknowns.count, records = problem->records.count;
  search search = {.problem = problem, .random = 1, .score = INFINITY};
  problem->centres = NEW(pool, double, count);
  search.draws = NEW(pool, double, count);
  search.asides = NEW(pool, double, count);
  search.x = NEW(pool, double, count);
  search.rms = NEW(pool, double, problem->matches.count);
  search.horizons = NEW(pool, int, records);
  make_attempts(&search, MOST_ATTEMPTS, false);
  if (!search.horizons[0] || search.is_astray) make_attempts(&search, PATIENT_ATTEMPTS, true);
  if (!search.horizons[0]) fail_with(pool_trap(pool), &search.failure);
  problem->centres = NULL;
  problem->boldness = 1;
  problem->patience = 0;
  problem->share = FIT_ROUGH_WORK;
  COPY(problem->present->x, search.x, count);
  COPY(problem->present->horizons, search.horizons, records);
  fit_set_tolerance(problem, smaller(search.tol, problem->fit->options.rtol));
  if (!fit_run(problem, problem->present, (fit_errand){.derivatives = true}))
    fail_with(pool_trap(pool), &problem->failure);
  polish(problem, search.is_astray);
  note_partial_cover(problem);
}
