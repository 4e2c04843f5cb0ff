/* The law of the free inputs in a sim of inverse dynamics, and the audit of what it gave. */
#include "base/text.h"
#include "study/control/actuation.h"
#include "study/control/asking.h"
#include "study/control/inverse.h"

typedef struct {
  cdae_sim *sim;
  const inversion *inversion;
  actuation *actuation;
  bool solved; /* at the plant's last load */
  kernel *limit_kernel;
  double *limits, *y, *last, *now;
  bool *warned;
} follower;

static void solve(follower *follower) {
  plant *plant = follower->sim->plant;
  const int_list *inputs = &follower->inversion->inputs;
  follower->solved = actuation_solve(follower->actuation, NULL, larger(1e-7, 10 * follower->sim->options.rtol));
  for (int k = 0; k < inputs->count; k++) {
    double value = follower->actuation->inputs[k];
    plant->held[plant->model->held.replacement + inputs->items[k]] = isfinite(value) ? value : 0;
  }
}

/* The first free input's callback gives them all. Until the start has its scales, they are 1. */
static void give_inputs(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  (void)t, (void)q, (void)v, (void)states;
  follower *follower = user;
  const plant *plant = follower->sim->plant;
  if (!follower->sim->started && plant->statistics.residuals == 0)
    *input = 1;
  else if (input == plant->held + plant->model->held.replacement + follower->inversion->inputs.items[0])
    solve(follower);
}

static _Noreturn void refuse_to_follow(const follower *follower, double t) {
  plant *plant = follower->sim->plant;
  const cdae_model *model = plant->model;
  lu_check_memory(follower->actuation->squares->lu);
  const squares *squares = follower->actuation->squares;
  const double *misses = follower->actuation->residuals->misses;
  pool *scratch = plant_scratch(plant);
  bool *lacking = NEW(scratch, bool, plant->n);
  double worst = 0;
  for (int i = 0; i < plant->n; i++) worst = larger(worst, fabs(misses[i]) / squares->sizes[i]);
  for (int i = 0; i < plant->n; i++) lacking[i] = !(fabs(misses[i]) / squares->sizes[i] < 0.3 * worst);
  fail(pool_trap(scratch), CDAE_ERROR_SOLVER,
       "at t = %.9g, %s cannot follow the tracks: the motion needs a force on %s that no free input gives\n"
       "each degree of freedom needs an input that acts on it%s",
       t, input_names(scratch, model, follower->inversion->inputs), plant_coordinate_names(plant, scratch, lacking, ""),
       model->mechanism->states.count ? " at once, and not through a `state`" : "");
}

static void check_limits(follower *follower, double t) {
  plant *plant = follower->sim->plant;
  const int_list *inputs = &follower->inversion->inputs;
  kernel_run(follower->limit_kernel, follower->actuation->x, follower->limits);
  for (int k = 0; k < inputs->count; k++) {
    double value = follower->actuation->inputs[k];
    bool above = value > follower->limits[inputs->count + k] + 1e-12 * fabs(value);
    if (follower->warned[k] || !(above || value < follower->limits[k] - 1e-12 * fabs(value))) continue;
    follower->warned[k] = true;
    plant->warned[WARN_OTHER] = 0; /* every input is named, once */
    plant_warn(plant, WARN_OTHER,
               "by t = %.6g, `%s` has passed its %s limit of %.6g, so the real machine cannot follow", t,
               plant->model->mechanism->inputs.items[inputs->items[k]].label.name, above ? "upper" : "lower",
               follower->limits[above * inputs->count + k]);
  }
}

static bool can_follow(follower *follower, double t) {
  march_state(follower->sim->march, t, follower->y);
  plant_load(follower->sim->plant, t, follower->y);
  return follower->solved;
}

/* Where there are none, halving finds the time after `since` at which they ceased. */
static const double *inputs_at(follower *follower, double since, double t) {
  if (can_follow(follower, t)) return follower->actuation->inputs;
  for (int count = 0; count < 40; count++) {
    double middle = (since + t) / 2;
    *(can_follow(follower, middle) ? &since : &t) = middle;
  }
  can_follow(follower, t);
  refuse_to_follow(follower, t);
}

/* An input that changes its sign goes through 0, or through infinity. Halving tells which: towards a pole it grows. */
static void look_for_pole(follower *follower, int k, double from, double to) {
  double times[2] = {from, to};
  double values[2] = {follower->last[k], follower->now[k]};
  double first = larger(fabs(values[0]), fabs(values[1]));
  const squares *squares = follower->actuation->squares;
  double unit = squares->units[squares->columns - follower->inversion->inputs.count + k];
  /* The rounding of an input of 0 also grows towards a dead centre. */
  if (follower->sim->plant->warned[WARN_SINGULAR] && first < 1e-6 * unit) return;
  for (int count = 0; count < 50; count++) {
    double t = (times[0] + times[1]) / 2;
    double value = inputs_at(follower, times[0], t)[k];
    int side = (value > 0) == (values[1] > 0);
    if (!(fabs(value) > 1.5 * fabs(values[side]))) return;
    times[side] = t;
    values[side] = value;
    if (count >= 16 && fabs(value) > 1e4 * first)
      fail(
          pool_trap(follower->sim->pool), CDAE_ERROR_SOLVER,
          "at t = %.6g, `%s` cannot follow the tracks: it would have to be infinite, since it loses its leverage there",
          t, follower->sim->model->mechanism->inputs.items[follower->inversion->inputs.items[k]].label.name);
  }
}

static void check_callbacks(const follower *follower) {
  const plant *plant = follower->sim->plant;
  int count = 0;
  for (int i = 0; i < plant->callbacks.count; i++) count += plant->callbacks.items[i].user == follower;
  if (count != follower->inversion->inputs.count)
    fail(pool_trap(plant->pool), CDAE_ERROR_USAGE,
         "a free input of inverse dynamics is a result, and cannot be set; make a new sim");
}

static void check_determined(const follower *follower) {
  const march *march = follower->sim->march;
  plant *plant = march->plant;
  int left = plant->n - march->plan->choice.rank;
  if (left > 0)
    fail(
        pool_trap(plant->pool), CDAE_ERROR_USAGE,
        "at t = %.9g, the tracks leave %d degree%s of freedom open, so they do not fix the motion\n"
        "add a track for each, unless this pose is singular; to drive only a part of a model, run it with a constraint",
        plant->x[0], left, left == 1 ? "" : "s");
  /* Tracks that repeat the constraints leave no multiplier of the model arbitrary. */
  int forces = follower->inversion->inputs.count - plant->model->mechanism->motions.count / 2;
  if (plant->m - plant->n <= follower->inversion->track_rows - forces)
    plant->warned[WARN_REDUNDANT] = WARNINGS_OF_A_KIND;
}

static void audit_plan(follower *follower, double t) {
  cdae_sim *sim = follower->sim;
  if (!sim->started) ZERO(follower->warned, follower->inversion->inputs.count);
  check_determined(follower);
  actuation_calibrate(follower->actuation, sim->march->scales);
  solve(follower);
  if (!follower->solved) refuse_to_follow(follower, t);
  check_limits(follower, t);
}

static void audit(void *user, double from, double to) {
  follower *follower = user;
  int count = follower->inversion->inputs.count;
  check_callbacks(follower);
  if (from == to) {
    audit_plan(follower, to);
    return;
  }
  int parts = follower->sim->options.solver == SOLVER_IDA ? 1 : 8; /* the steps of rk are long */
  COPY(follower->now, inputs_at(follower, from, from), count);
  for (int part = 1; part <= parts; part++) {
    double before = from + (to - from) * (part - 1) / parts;
    double t = part == parts ? to : from + (to - from) * part / parts;
    COPY(follower->last, follower->now, count);
    COPY(follower->now, inputs_at(follower, before, t), count);
    check_limits(follower, t);
    for (int k = 0; k < count; k++)
      if (follower->last[k] * follower->now[k] < 0) look_for_pole(follower, k, before, t);
  }
}

void inverse_attach(cdae_sim *sim) {
  march *march = sim->march;
  sim->march = NULL; /* if memory runs out here, the sim must be equipped anew, and not run without the law */
  plant *plant = sim->plant;
  pool *own = plant->pool;
  const inversion *inversion = sim->model->study;
  int count = inversion->inputs.count;
  actuation_task task = {.inputs = inversion->inputs,
                         .pushing_rows = plant->m - inversion->track_rows,
                         .has_spare_inputs = count > inversion->track_rows || (count > 1 && plant->m > plant->n)};
  pool *scratch = plant_scratch(plant);
  const node *limits =
      rewrite_all(closing_rewriter(scratch, plant, inversion->inputs), scratch, inversion->limits.items, 2 * count);
  follower *made = NEW(own, follower, 1);
  *made = (follower){.sim = sim,
                     .inversion = inversion,
                     .actuation = actuation_new(own, plant, task),
                     .limit_kernel = plant_kernel(plant, own, limits, 2 * count, false),
                     .limits = NEW(own, double, 2 * count),
                     .y = NEW(own, double, plant->size),
                     .last = NEW(own, double, count),
                     .now = NEW(own, double, count),
                     .warned = NEW(own, bool, count)};
  for (int k = 0; k < count; k++) {
    PUSH(own, plant->callbacks, (callback){inversion->inputs.items[k], 1, give_inputs, made});
    plant->held[sim->model->held.replaced + inversion->inputs.items[k]] = 1;
  }
  march->auditor = audit;
  march->auditor_user = made;
  sim->march = march;
}
