#include "solve/assembly/restore.h"

static const double least_damping = 1e-15, most_damping = 1e40;

/* A held unknown counts only this much in a row's length: enough that a free one with an entry of mere rounding stays.
 */
static const double held_share = 1e-6;

restorer *restorer_new(pool *pool, workspace *ws, sizing *sizing) {
  restorer *made = NEW(pool, restorer, 1);
  *made = (restorer){.ws = ws,
                     .sizing = sizing,
                     .pool = pool,
                     .units = NEW(pool, double, ws->n),
                     .reference = NEW(pool, double, ws->n),
                     .before = NEW(pool, double, ws->n),
                     .predicted = NEW(pool, double, ws->m)};
  return made;
}

void restorer_aim(restorer *restorer, bool rates, const bool *held) {
  workspace *ws = restorer->ws;
  restorer->rates = rates;
  restorer->held = held;
  restorer->unknowns = ws->y + (rates ? ws->n : 0);
  restorer->misses = rates ? ws->violation_rate : ws->violation;
  for (int i = 0; i < ws->n; i++) {
    restorer->units[i] = 1;
    restorer->reference[i] = fabs(restorer->unknowns[i]);
  }
}

void restorer_evaluate(restorer *restorer) {
  workspace_classify(restorer->ws, false);
  workspace_constraints(restorer->ws);
}

void restorer_scale(const restorer *restorer, saddle *saddle) {
  const workspace *ws = restorer->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *rows = saddle->factors + ws->n;
  ZERO(rows, ws->m);
  for (int k = 0; k < jacobian->count; k++) {
    double entry = ws->jacobian[k] * restorer->units[jacobian->items[k].column];
    if (restorer->held && restorer->held[jacobian->items[k].column]) entry *= held_share;
    if (isfinite(entry)) rows[jacobian->items[k].row] = hypot(rows[jacobian->items[k].row], entry);
  }
  for (int j = 0; j < ws->m; j++) {
    bool counts = restorer->rates || model_is_holonomic(ws->model, j);
    rows[j] = counts && rows[j] > 0 ? 1 / rows[j] : 0;
    saddle->diagonal[ws->n + j] = -least_damping;
  }
  for (int i = 0; i < ws->n; i++) {
    saddle->factors[i] = restorer->held && restorer->held[i] ? 0 : restorer->units[i];
    saddle->diagonal[i] = 1;
  }
}

static double length_of(const restorer *restorer, const double *misses) {
  double sum = 0;
  for (int j = 0; j < restorer->ws->m; j++) {
    double scaled = misses[j] * restorer->saddle->factors[restorer->ws->n + j];
    sum += scaled * scaled;
  }
  return sqrt(sum);
}

/* Takes the damped step, and returns the miss that the linear model expects after it. */
static double take_step(restorer *restorer, double damping) {
  const workspace *ws = restorer->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  saddle *saddle = restorer->saddle;
  for (int j = 0; j < ws->m; j++) saddle->diagonal[ws->n + j] = -damping;
  bool factored = saddle_factor(saddle, NULL);
  lu_check_memory(saddle->lu);
  if (!factored) return NAN;
  ZERO(saddle->x, ws->n);
  COPY(saddle->x + ws->n, restorer->misses, ws->m);
  COPY(restorer->predicted, restorer->misses, ws->m);
  saddle_solve(saddle);
  for (int i = 0; i < ws->n; i++) restorer->unknowns[i] -= saddle->x[i];
  for (int k = 0; k < jacobian->count; k++)
    if (saddle->x[jacobian->items[k].column] != 0)
      restorer->predicted[jacobian->items[k].row] -= ws->jacobian[k] * saddle->x[jacobian->items[k].column];
  return length_of(restorer, restorer->predicted);
}

static bool step_is_rounding(const restorer *restorer) {
  double size = 0;
  double change = 0;
  for (int i = 0; i < restorer->ws->n; i++) {
    size = larger(size, larger(fabs(restorer->before[i]), restorer->reference[i]) / restorer->units[i]);
    change = larger(change, fabs(restorer->unknowns[i] - restorer->before[i]) / restorer->units[i]);
  }
  return change <= 4 * DBL_EPSILON * size;
}

static void descend_at_one_scaling(restorer *restorer, bool first) {
  int n = restorer->ws->n;
  restorer_scale(restorer, restorer->saddle);
  double miss = length_of(restorer, restorer->misses);
  double damping = least_damping;
  for (int count = 0; count < 150 && miss > 0 && damping < most_damping; count++) {
    COPY(restorer->before, restorer->unknowns, n);
    double expected = take_step(restorer, damping);
    restorer_evaluate(restorer);
    double found = length_of(restorer, restorer->misses);
    if (first && count == 0) restorer->first_ratio = found / miss;
    bool stationary = expected >= (1 - 1e-6) * miss && damping < 1e3; /* heavy damping alone makes a step gain little */
    bool finished = stationary || (!isnan(expected) && step_is_rounding(restorer));
    if (found < miss && miss - found >= 0.6 * (miss - expected)) {
      miss = found;
      damping = larger(damping / (damping > 1e-3 ? 4 : 100), least_damping);
    } else {
      COPY(restorer->unknowns, restorer->before, n);
      restorer_evaluate(restorer);
      damping *= damping > 1e-3 ? 4 : 1000;
    }
    if (finished) return;
  }
}

void restorer_descend(restorer *restorer) {
  if (!restorer->saddle) restorer->saddle = saddle_new(restorer->pool, restorer->ws, NULL);
  restorer->first_ratio = 1;
  restorer_evaluate(restorer);
  descend_at_one_scaling(restorer, true);
  descend_at_one_scaling(restorer, false); /* the rows' lengths at a far guess may be far from those at the end */
}

double restorer_miss(restorer *restorer, double *shares) {
  const workspace *ws = restorer->ws;
  sizing *sizing = restorer->sizing;
  restorer_evaluate(restorer);
  if (shares) ZERO(shares, ws->m);
  if (largest_size(restorer->misses, ws->m) == 0) return 0;
  double *sizes = sizing->sizes + 1 + (restorer->rates ? ws->n : 0);
  double moved = 0; /* a solve leaves rounding of this size in every unknown */
  for (int i = 0; i < ws->n; i++)
    moved = larger(moved, fabs(fabs(restorer->unknowns[i]) - restorer->reference[i]) / restorer->units[i]);
  for (int i = 0; i < ws->n; i++) /* so does an earlier one: a miss below 1e-16 of the largest is none */
    moved = larger(moved, 1e-4 * fabs(restorer->unknowns[i]) / restorer->units[i]);
  ZERO(sizing->sizes, 1 + ws->size);
  for (int i = 0; i < ws->n; i++) sizes[i] = larger(restorer->reference[i], 1e-3 * moved * restorer->units[i]);
  sizing_measure(sizing);
  double worst = 0;
  for (int j = 0; j < ws->m; j++) {
    node row = restorer->rates ? ws->model->live.violation_rate[j] : ws->model->live.violation[j];
    double share = restorer->misses[j] == 0 ? 0 : fabs(restorer->misses[j]) / (2 * sizing->magnitudes[row]);
    if (isnan(share)) share = INFINITY;
    if (shares) shares[j] = share;
    worst = larger(worst, share);
  }
  return worst;
}
