#include "solve/assembly/start.h"

#include "base/random.h"
#include "base/text.h"
#include "linear/nearest.h"
#include "solve/dynamics/saddle.h"

/* A row's error is its residual as a share of the size of its terms. Near a singular position the search converges
 * slowly, so more error is allowed than NEAREST_TOLERANCE. A start within `exact` is left as it was given. */
#define ALLOWED_ERROR 1e-9
static const double exact = 2 * DBL_EPSILON;
/* A solve leaves rounding in every unknown, so none counts as smaller than these shares of the largest change and of
 * the largest unknown. */
static const double size_from_change = 1e-3, size_from_largest = 1e-7;
/* A held unknown counts this little in a row's length: just enough that a free one does not move for an entry that is
 * only rounding. */
static const double held_share = 1e-6;
static const double null_row = 1e-11;   /* of the terms of its constraint: a shorter row of G is rounding */
static const double close_guess = 1e-7; /* of the size: a descent that short is along the normal, to second order */
/* The constraints are nearly flat between the guess and the answer if one Newton step cuts the residuals to
 * `flat_ratio`, and the distance is below `flat_curvature` times their radius of curvature. */
static const double flat_ratio = 0.1, flat_curvature = 0.3;
static const double scatter_growth = 0.25; /* in spans: how much farther out each attempt begins */
static const double blamed_share = 1e-3;   /* of the worst error: a message names the rows above it */
enum { MOST_SMOOTH_STEPS = 100 };
enum { ATTEMPTS = 24, ATTEMPTS_IF_LARGE = 3, LARGE = 200 /* coordinates */ };

struct start_search {
  pool *pool;
  workspace *ws;
  sizing *sizing;
  run_log *log;
  nearest *search; /* its unknowns are q or v, in the workspace */
  bool rates, skips_balances;
  double *errors, *direction;
  uint64_t random;
  kernel *curvature_kernel; /* the lower triangle of d(G^T z)/dq */
  double *curvature;
};

static bool is_held(const start_search *start, int i) { return start->search->squares->weights[i] == 0; }

static bool is_skipped(const start_search *start, int j) {
  return start->skips_balances && start->ws->model->mechanism->constraints.items[j].is_balance;
}

static void evaluate(void *user) {
  start_search *start = user;
  workspace *ws = start->ws;
  workspace_classify(ws, false);
  workspace_constraints(ws);
  if (!start->skips_balances) return;
  const entry_list *jacobian = &ws->model->live.jacobian;
  for (int j = 0; j < ws->m; j++)
    if (is_skipped(start, j)) ws->violation[j] = ws->violation_rate[j] = 0;
  for (int k = 0; k < jacobian->count; k++)
    if (is_skipped(start, jacobian->items[k].row)) ws->jacobian[k] = 0;
}

/* A tree may meet a row of a cut joint by itself. Its G is then rounding, and must not be scaled up. */
static bool is_met_by_tree(const start_search *start, int j) {
  const cdae_model *model = start->ws->model;
  return model->reduction && model->mechanism->constraints.items[j].inner &&
         start->search->squares->sizes[j] < null_row * start->sizing->magnitudes[model->live.violation[j]];
}

/* Scales each row of G to length 1. A nonholonomic row says nothing about the coordinates. */
static void scale_rows(void *user) {
  const start_search *start = user;
  squares *squares = start->search->squares;
  ZERO(squares->sizes, squares->rows);
  for (int k = 0; k < squares->pattern.count; k++) {
    position each = squares->pattern.items[k];
    double entry =
        start->ws->jacobian[k] * squares->units[each.column] * (is_held(start, each.column) ? held_share : 1);
    if (isfinite(entry)) squares->sizes[each.row] = hypot(squares->sizes[each.row], entry);
  }
  for (int j = 0; j < squares->rows; j++)
    if (squares->sizes[j] == 0 || is_met_by_tree(start, j) ||
        !(start->rates || model_is_holonomic(start->ws->model, j)))
      squares->sizes[j] = INFINITY;
}

/* Fills start->errors, and returns the largest. */
static double measure_error(start_search *start) {
  const workspace *ws = start->ws;
  const nearest *search = start->search;
  const double *units = search->squares->units;
  if (largest_size(search->residuals, ws->m) == 0) return 0;
  double least = 0;
  for (int i = 0; i < ws->n; i++) {
    double change = fabs(fabs(search->u[i]) - fabs(search->target[i]));
    least = larger(least, larger(size_from_change * change, size_from_largest * fabs(search->u[i])) / units[i]);
  }
  ZERO(start->sizing->sizes, 1 + ws->size);
  for (int i = 0; i < ws->n; i++)
    start->sizing->sizes[search->u - ws->x + i] = larger(fabs(search->target[i]), least * units[i]);
  sizing_measure(start->sizing);
  const node *rows = start->rates ? ws->model->live.violation_rate : ws->model->live.violation;
  double worst = 0;
  for (int j = 0; j < ws->m; j++) {
    double error =
        search->residuals[j] == 0 ? 0 : fabs(search->residuals[j]) / (2 * start->sizing->magnitudes[rows[j]]);
    start->errors[j] = isnan(error) ? INFINITY : error;
    worst = larger(worst, start->errors[j]);
  }
  return worst;
}

/* Descends twice, since the rows' lengths at a far guess may be far from those at the end. */
static void descend(start_search *start) {
  scale_rows(start);
  nearest_descend(start->search);
  double first_ratio = start->search->first_ratio;
  scale_rows(start);
  nearest_descend(start->search);
  start->search->first_ratio = first_ratio;
}

/* The change of each coordinate that matters to the constraints. */
static const double *find_spans(start_search *start) {
  workspace *ws = start->ws;
  ZERO(start->sizing->sizes, 1 + ws->size);
  sizing_measure(start->sizing);
  sizing_spread(start->sizing, ws->model->live.violation, ws->m, NULL, 0);
  double *spans = start->sizing->variable_spans + 1;
  double largest = largest_size(ws->y, ws->n);
  for (int i = 0; i < ws->n; i++)
    if (!isfinite(spans[i])) spans[i] = largest > 0 ? largest : 1;
  return spans;
}

/* Returns the error. The plain sum of squares may hide an unknown whose unit is tiny. So if a descent fails, a second
 * one measures each unknown by its span. */
static double meet_constraints(start_search *start) {
  double *units = start->search->squares->units;
  descend(start);
  double error = measure_error(start);
  if (error <= NEAREST_TOLERANCE) return error;
  COPY(units, find_spans(start), start->ws->n);
  descend(start);
  error = measure_error(start);
  for (int i = 0; i < start->ws->n; i++) units[i] = 1;
  start->search->first_ratio = 1;
  return error;
}

static bool restore(void *user, double share) {
  (void)share;
  descend(user);
  return measure_error(user) <= NEAREST_TOLERANCE;
}

static double *find_curvature(void *user) {
  start_search *start = user;
  const nearest *search = start->search;
  for (int j = 0; j < start->ws->m; j++) start->ws->z[j] = search->multipliers[j] / search->squares->sizes[j];
  kernel_run(start->curvature_kernel, start->ws->x, start->curvature);
  return start->curvature;
}

/* Finds the multipliers, which the curvature needs. The first call derives the curvature. */
static bool find_multipliers(start_search *start) {
  workspace *ws = start->ws;
  if (!start->curvature_kernel) {
    pool *scratch = pool_child(start->pool);
    node *force = NEW(scratch, node, ws->n);
    entries_multiply(ws->graph, &ws->model->live.jacobian, true,
                     variables_of(scratch, ws->graph, VAR_MULTIPLIER, 0, ws->m), force);
    entry_list whole = expr_jacobian(scratch, ws->graph, force, ws->n, ON(VAR_COORDINATE), NULL);
    pattern lower = {0};
    node_list roots = {0};
    for (int k = 0; k < whole.count; k++) {
      if (whole.items[k].column > whole.items[k].row) continue;
      PUSH(start->pool, lower, (position){whole.items[k].row, whole.items[k].column});
      PUSH(scratch, roots, whole.items[k].value);
    }
    start->curvature = NEW(start->pool, double, roots.count);
    start->search->curved = CLONE(start->pool, squares, start->search->squares, 1);
    start->search->curved->lu = NULL;
    start->search->curved->curvature = lower;
    start->curvature_kernel = workspace_kernel(ws, start->pool, roots.items, roots.count, false);
    pool_free(scratch);
  }
  scale_rows(start);
  return nearest_tangent(start->search, NULL);
}

/* A descent takes the shortest step, which in a long cable grows any kink. These steps are short in a Sobolev norm,
 * whose matrix is the constraints' curvature, as if all were in tension. So neighbours move alike, and the shape stays
 * smooth. Returns the error; if the constraints are still not met, nothing has moved. */
static double meet_smoothly(start_search *start) {
  nearest *search = start->search;
  int n = start->ws->n;
  COPY(search->best, search->u, n);
  nearest_load(search, search->target);
  find_multipliers(start);
  const pattern *lower = &search->curved->curvature;
  double error = INFINITY;
  for (int count = 0; count < MOST_SMOOTH_STEPS && !(error <= NEAREST_TOLERANCE); count++) {
    scale_rows(start);
    for (int j = 0; j < start->ws->m; j++) search->multipliers[j] = 1;
    double *curvature = find_curvature(start);
    double bend = largest_size(curvature, lower->count); /* one over the shortest radius */
    double trace = 0;
    for (int k = 0; k < lower->count; k++) trace += lower->items[k].row == lower->items[k].column ? curvature[k] : 0;
    if (!(bend > 0)) break;
    for (int k = 0; k < lower->count; k++) curvature[k] *= copysign((double)n * n, trace) / bend;
    if (!nearest_factor(search, curvature, search->method->least_damping / n)) break;
    squares_solve(search->curved, search->residuals, NULL, search->step);
    double length = squares_length(search->squares, search->residuals);
    nearest_move(search, 1);
    for (double share = 1;
         share > search->method->least_share && !(squares_length(search->squares, search->residuals) < length);
         share /= 2)
      nearest_move(search, -share / 2);
    error = measure_error(start);
  }
  if (!(error <= NEAREST_TOLERANCE)) nearest_load(search, search->best);
  return measure_error(start);
}

static void slide(start_search *start) {
  double size = largest_size(start->search->u, start->ws->n);
  if (nearest_distance(start->search) >= close_guess * size && find_multipliers(start)) nearest_slide(start->search);
}

/* Whether the constraints bend so much, over the way from the guess, that the point found may not be the nearest. For
 * example, a guess on an axis of symmetry leads straight to a point that may be the farthest one around. */
static bool bends_sharply(start_search *start) {
  if (!find_multipliers(start)) return true;
  const double *curvature = find_curvature(start);
  const pattern *lower = &start->search->curved->curvature;
  for (int k = 0; k < lower->count; k++)
    if (!is_held(start, lower->items[k].row) && !is_held(start, lower->items[k].column) &&
        fabs(curvature[k]) > flat_curvature)
      return true;
  return false;
}

/* Searches from a random point near the guess. Such points come in opposite pairs. */
static double retry(void *user, int attempt, double radius) {
  start_search *start = user;
  nearest *search = start->search;
  COPY(search->u, search->target, start->ws->n);
  const double *spans = find_spans(start);
  if (attempt == 0) start->random = 1;
  for (int i = 0; i < start->ws->n; i++) {
    start->direction[i] = attempt % 2 ? -start->direction[i] : random_signed(&start->random);
    double width = radius > 0 ? radius : spans[i] * scatter_growth * (1 + attempt);
    search->step[i] = is_held(start, i) ? 0 : width * start->direction[i];
  }
  nearest_move(search, 1);
  double error = meet_constraints(start);
  if (error <= NEAREST_TOLERANCE) slide(start);
  return error;
}

/* The least damping is the root of rounding, which is enough to factor redundant rows. The high gain keeps a descent
 * on its branch. */
static const nearest_method method = {.evaluate = evaluate,
                                      .pivoting = ON_DIAGONAL,
                                      .first_damping = 3e-8,
                                      .least_damping = 3e-8,
                                      .heavy_damping = 30,
                                      .least_gain = 0.6,
                                      .prepare = scale_rows,
                                      .restore = restore,
                                      .curvature = find_curvature,
                                      .slide_damping = 1e-7,
                                      .least_share = 1e-6,
                                      .most_steps = 80,
                                      .retry = retry,
                                      .allowed_error = ALLOWED_ERROR,
                                      .tie = 1e-7};

start_search *start_new(pool *pool, workspace *ws, sizing *sizing, run_log *log) {
  start_search *made = NEW(pool, start_search, 1);
  pattern jacobian = {0};
  pattern_append(pool, &jacobian, &ws->model->live.jacobian, 0);
  *made = (start_search){pool, ws, sizing, log, .search = nearest_new(pool, &method, made, ws->m, ws->n, jacobian)};
  made->errors = NEW(pool, double, ws->m);
  made->direction = NEW(pool, double, ws->n);
  return made;
}

/* Takes the workspace's values as the guess, and returns their error. */
static double begin(start_search *start, bool rates, const bool *held) {
  workspace *ws = start->ws;
  nearest *search = start->search;
  start->rates = rates;
  search->u = ws->y + (rates ? ws->n : 0);
  search->residuals = rates ? ws->violation_rate : ws->violation;
  search->jacobian = ws->jacobian;
  for (int i = 0; i < ws->n; i++) {
    search->target[i] = search->u[i];
    search->metric[i] = search->squares->units[i] = 1;
    search->squares->weights[i] = !held || !held[i];
  }
  evaluate(start);
  return measure_error(start);
}

/* Returns the error that is left. C' is linear in the rates, so for them one descent finds the nearest point. */
static double search_nearest(start_search *start, bool warns) {
  nearest *search = start->search;
  int n = start->ws->n;
  double error = meet_constraints(start);
  if (start->rates || largest_size(search->squares->weights, n) == 0) return error;
  if (error > ALLOWED_ERROR) error = meet_smoothly(start);
  bool is_flat = search->first_ratio < flat_ratio;
  bool is_close = nearest_distance(search) < close_guess * largest_size(search->target, n);
  if (error <= NEAREST_TOLERANCE) slide(start);
  int rival = -1;
  if (error > ALLOWED_ERROR || (!is_close && (!is_flat || bends_sharply(start))))
    nearest_multistart(search, error, n > LARGE ? ATTEMPTS_IF_LARGE : ATTEMPTS, 0, &rival);
  if (rival >= 0 && warns && start_is_past(start->ws))
    log_warn(start->log, WARN_START,
             "at t = %.6g, the constraints can be met in more than one nearest way; the one with %s = %.6g is taken",
             start->ws->x[0], start->ws->model->mechanism->coordinates.items[rival].label.name, search->u[rival]);
  else if (rival >= 0 && warns)
    log_warn(
        start->log, WARN_START,
        "more than one start is nearest to the guesses; the one with %s = %.6g is taken. A closer guess (`~`) chooses",
        start->ws->model->mechanism->coordinates.items[rival].label.name, search->u[rival]);
  return measure_error(start);
}

const char *start_subject(pool *pool, const workspace *ws, bool rates) {
  if (!start_is_past(ws)) return rates ? "the start's rates" : "the start";
  return string_format(pool, "the %s at t = %.9g", rates ? "rates" : "pose", ws->x[0]);
}

/* After measure_error, which gave `error`. */
static void refuse_if_unmet(start_search *start, double error) {
  if (error <= ALLOWED_ERROR) return;
  workspace *ws = start->ws;
  const cdae_model *model = ws->model;
  pool *scratch = workspace_scratch(ws);
  bool *missed = NEW(scratch, bool, ws->m);
  bool *blamed = NEW(scratch, bool, ws->n);
  int worst = 0;
  for (int j = 0; j < ws->m; j++) {
    missed[j] = start->errors[j] > ALLOWED_ERROR && start->errors[j] >= blamed_share * error;
    if (start->errors[j] > start->errors[worst]) worst = j;
  }
  for (int k = 0; k < model->live.jacobian.count; k++) {
    entry each = model->live.jacobian.items[k];
    blamed[each.column] |= missed[each.row] && is_held(start, each.column);
  }
  const label *label = &model->mechanism->constraints.items[worst].label;
  const char *held = model_coordinate_names(model, scratch, blamed, start->rates ? "'" : "");
  double residual = start->search->residuals[worst];
  bool is_past = start_is_past(ws);
  const char *fix;
  if (!isfinite(residual))
    fix = "look for a root, a logarithm or a division at these values";
  else if (model->mechanism->constraints.items[worst].is_balance)
    fix = string_format(scratch,
                        "no kinetic energy resists this coordinate, so the forces on it must balance; give it a mass%s",
                        is_past ? "" : ", or a guess (`~`) near to where they do");
  else if (*held)
    fix = string_format(scratch, "held values: %s; %s", held, start_advice_on_held(ws));
  else
    fix = is_past ? "the constraints contradict each other, or the change is too large"
                  : "the constraints contradict each other, or the guesses (`~`) are too far off";
  bool of_rate = start->rates && model_is_holonomic(model, worst);
  fail_at(pool_trap(scratch), CDAE_ERROR_START, label->place, "%s cannot meet %s: %s`%s` is off by %.3g\n%s",
          start_subject(scratch, ws, start->rates), model_row_names(model, scratch, missed),
          of_rate ? "the rate of " : "", label->name, residual, fix);
}

/* Lets the held values move too, to remove an error that is too small to refuse. */
static void descend_with_none_held(start_search *start) {
  for (int i = 0; i < start->ws->n; i++) start->search->squares->weights[i] = 1;
  descend(start);
}

void start_skip_balances(start_search *start, bool skips) { start->skips_balances = skips; }

void start_find(start_search *start, bool rates, const bool *held) {
  if (begin(start, rates, held) <= exact) return;
  double error = search_nearest(start, true);
  refuse_if_unmet(start, error);
  if (error > 4 * exact) descend_with_none_held(start);
  /* Where a guess went to 0, the rounding that is left of it would later be taken for the unknown's size. */
  for (int i = 0; i < start->ws->n; i++)
    if (fabs(start->search->u[i]) <= DBL_EPSILON * fabs(start->search->target[i])) start->search->u[i] = 0;
}

bool start_try(start_search *start, bool rates, const bool *held, bool warns) {
  return begin(start, rates, held) <= exact || search_nearest(start, warns) <= NEAREST_TOLERANCE;
}

void start_check(start_search *start, bool rates, const bool *held) {
  refuse_if_unmet(start, begin(start, rates, held));
}

void start_polish(start_search *start, bool rates, const bool *held) {
  if (begin(start, rates, held) <= exact) return;
  descend(start);
  if (measure_error(start) > NEAREST_TOLERANCE) descend_with_none_held(start);
}
