/* The law of the free inputs in a sim of inverse dynamics, and the audit of what it gave. */
#include "base/text.h"
#include "study/control/actuation.h"
#include "study/control/asking.h"
#include "study/control/inverse.h"

/* The equations must hold to this share of their terms, or to ten tolerances, which is as well as the state is known.
 */
static const double least_miss = 1e-7, miss_in_tolerances = 10;
static const double blamed_share = 0.3;     /* of the worst miss: a coordinate that misses by as much is named too */
static const double limit_rounding = 1e-12; /* an input that sits on its limit has not passed it */
enum { PARTS_OF_LONG_STEP = 8 };            /* at which the inputs are checked, since the steps of rk are long */
enum { HALVINGS = 50 };                     /* of a step, which leave about a rounding of the time */

/* Towards a pole, each halving of the distance doubles an input. It counts as a pole after so many halvings in a row
 * have each given at least this growth, and this much in all. */
enum { POLE_HALVINGS = 16 };
static const double pole_growth = 1.5, pole_total_growth = 1e4;
static const double idle_share = 1e-6; /* of its unit: the rounding of an input of 0 also grows towards a dead centre */

typedef struct {
  cdae_sim *sim;
  const cdae_model *model;
  const inversion *inversion;
  actuation *actuation;
  sim_observer observer;
  bool calibrated; /* since the start */
  bool solved;     /* at the sim's last load */
  int turn;        /* the free input whose law the sim calls next */
  kernel *limit_kernel;
  double *limits, *last, *now;
  double *zeros; /* what the misses of the states should be */
  bool *warned;
} follower;

static void solve(follower *follower) {
  double tolerance = larger(least_miss, miss_in_tolerances * sim_options(follower->sim)->rtol);
  follower->solved = actuation_solve(follower->actuation, follower->zeros, tolerance);
}

/* The sim calls this for each free input in turn, and the first call solves for all. Until the start has its scales,
 * they are 1. */
static void give_input(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  (void)t, (void)q, (void)v, (void)states;
  follower *follower = user;
  if (follower->turn == 0 && follower->calibrated) solve(follower);
  double value = follower->calibrated ? follower->actuation->inputs[follower->turn] : 1;
  *input = isfinite(value) ? value : 0;
  follower->turn = (follower->turn + 1) % follower->inversion->inputs.count;
}

/* Advice on the one-sided constraints and frictions that are closed; "" if there are none. */
static const char *closed_contacts(const follower *follower, pool *pool) {
  const mechanism *mechanism = follower->model->mechanism;
  bool *closed = NEW(pool, bool, follower->model->m);
  for (int i = 0; i < mechanism->contacts.count; i++)
    closed[mechanism->contacts.items[i].row] =
        mechanism->contacts.items[i].kind != CONTACT_WHILE && sim_contact_is_closed(follower->sim, i);
  const char *names = model_row_names(follower->model, pool, closed);
  return *names
             ? string_format(pool,
                             "\ninverse dynamics cannot lean on %s; for a contact that always holds, write an equation",
                             names)
             : "";
}

static _Noreturn void refuse_to_follow(const follower *follower, double t) {
  workspace *ws = follower->actuation->ws;
  const cdae_model *model = ws->model;
  lu_check_memory(follower->actuation->squares->lu);
  const squares *squares = follower->actuation->squares;
  const double *misses = follower->actuation->residuals->misses;
  pool *scratch = workspace_scratch(ws);
  bool *lacking = NEW(scratch, bool, ws->n);
  double worst = 0;
  for (int i = 0; i < ws->n; i++) worst = larger(worst, fabs(misses[i]) / squares->sizes[i]);
  for (int i = 0; i < ws->n; i++) lacking[i] = !(fabs(misses[i]) / squares->sizes[i] < blamed_share * worst);
  fail(pool_trap(scratch), CDAE_ERROR_SOLVER,
       "at t = %.9g, %s cannot follow the tracks: the motion needs a force on %s that no free input gives\n"
       "each track needs an input that reaches it; docs/control.md lists what may lie between the two%s",
       t, input_names(scratch, model, follower->inversion->inputs),
       model_coordinate_names(ws->model, scratch, lacking, ""), closed_contacts(follower, scratch));
}

static void check_limits(follower *follower, double t) {
  workspace *ws = follower->actuation->ws;
  const int_list *inputs = &follower->inversion->inputs;
  kernel_run(follower->limit_kernel, follower->actuation->ws->x, follower->limits);
  for (int k = 0; k < inputs->count; k++) {
    double value = follower->actuation->inputs[k];
    bool above = value > follower->limits[inputs->count + k] + limit_rounding * fabs(value);
    if (follower->warned[k] || !(above || value < follower->limits[k] - limit_rounding * fabs(value))) continue;
    follower->warned[k] = true;
    char message[512];
    format_into(message, sizeof message,
                "by t = %.6g, `%s` has passed its %s limit of %.6g, so the real machine cannot follow", t,
                ws->model->mechanism->inputs.items[inputs->items[k]].label.name, above ? "upper" : "lower",
                follower->limits[above * inputs->count + k]);
    sim_warn(follower->sim, message);
  }
}

static bool can_follow(follower *follower, double t) {
  sim_visit(follower->sim, t);
  return follower->solved;
}

/* Where there are none, halving finds the time after `since` at which they ceased. */
static const double *inputs_at(follower *follower, double since, double t) {
  if (can_follow(follower, t)) return follower->actuation->inputs;
  for (int count = 0; count < HALVINGS; count++) {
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
  if (sim_inspect(follower->sim).log->warned[WARN_SINGULAR] && first < idle_share * unit) return;
  for (int count = 0; count < HALVINGS; count++) {
    double t = (times[0] + times[1]) / 2;
    double value = inputs_at(follower, times[0], t)[k];
    int side = (value > 0) == (values[1] > 0);
    if (!(fabs(value) > pole_growth * fabs(values[side]))) return;
    times[side] = t;
    values[side] = value;
    if (count >= POLE_HALVINGS && fabs(value) > pole_total_growth * first)
      fail(
          sim_trap(follower->sim), CDAE_ERROR_SOLVER,
          "at t = %.6g, `%s` cannot follow the tracks: it would have to be infinite, since it loses its leverage there",
          t, follower->model->mechanism->inputs.items[follower->inversion->inputs.items[k]].label.name);
  }
}

static void check_laws(const follower *follower) {
  for (int k = 0; k < follower->inversion->inputs.count; k++)
    if (sim_law_of(follower->sim, follower->inversion->inputs.items[k]) != give_input)
      fail(sim_trap(follower->sim), CDAE_ERROR_USAGE,
           "a free input of inverse dynamics is a result, so it takes no value and no law");
}

static void begin_run(void *user) {
  follower *follower = user;
  follower->calibrated = false;
  ZERO(follower->warned, follower->inversion->inputs.count);
}

/* Why no freedom may stay open, or NULL. A contact would pass its forces and impacts on to the tracks. */
static const char *why_none_may_be_open(const follower *follower) {
  const inversion *inversion = follower->inversion;
  if (inversion->inputs.count > inversion->track_rows) return "or free only as many inputs as there are tracks";
  if (follower->model->mechanism->contacts.count) return "as a model with friction, stops or `while` needs";
  if (follower->model->n > MOST_REDUCED_COORDINATES) return "as a model of this size needs";
  return inversion->is_open ? NULL : "or an input that reaches each track";
}

/* A contact may open at any time, so it does not count. */
static void check_freedoms(const follower *follower, double t) {
  sim_status status = sim_inspect(follower->sim);
  int left = follower->model->n;
  for (int j = 0; j < follower->model->m; j++) left -= status.basis[j];
  const char *why = why_none_may_be_open(follower);
  if (left > 0 && why)
    fail(sim_trap(follower->sim), CDAE_ERROR_USAGE,
         "at t = %.9g, the tracks leave %d degree%s of freedom open, so they do not fix the motion\n"
         "unless this pose is singular, add a track for each, %s%s",
         t, left, left == 1 ? "" : "s", why, closed_contacts(follower, workspace_scratch(follower->actuation->ws)));
}

static void audit_plan(void *user, double t) {
  follower *follower = user;
  check_laws(follower);
  check_freedoms(follower, t);
  actuation_calibrate(follower->actuation);
  follower->calibrated = true;
  solve(follower);
  /* What the tracks imply counts on the friction that slips, and a first plan comes before that is decided. */
  if (!follower->solved && follower->inversion->is_open && follower->model->mechanism->contacts.count) return;
  if (!follower->solved) refuse_to_follow(follower, t);
  check_limits(follower, t);
}

static void audit_stretch(void *user, double from, double to, bool continues) {
  follower *follower = user;
  int count = follower->inversion->inputs.count;
  check_laws(follower);
  if (!continues && follower->actuation->gauge) check_freedoms(follower, from);
  int parts = sim_options(follower->sim)->solver == SOLVER_IDA ? 1 : PARTS_OF_LONG_STEP;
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
  const cdae_model *model = sim_model(sim);
  const inversion *inversion = model->study;
  pool *own = sim_pool(sim);
  int count = inversion->inputs.count;
  actuation_task task = {.inputs = inversion->inputs,
                         .pushing_rows = model->m - inversion->track_rows - inversion->hidden_rows,
                         .targets = inversion->state_misses,
                         .has_spare_inputs =
                             count > inversion->track_rows || (count > 1 && inversion->firm_rows > model->n)};
  actuation *actuation = actuation_new(own, sim, task);
  pool *scratch = workspace_scratch(actuation->ws);
  rewriter *closing = closing_rewriter(scratch, actuation->ws, inversion->inputs);
  const node *limits = rewrite_all(closing, scratch, inversion->limits.items, 2 * count);
  /* Tracks beyond the forces that inputs give only repeat the constraints, and leave no multiplier of the model open.
   */
  int repeating = inversion->track_rows - (count - model->mechanism->motions.count / 2);
  follower *made = NEW(own, follower, 1);
  *made = (follower){
      .sim = sim,
      .model = model,
      .inversion = inversion,
      .actuation = actuation,
      .observer = {made, begin_run, audit_plan, audit_stretch, .expected_redundant = repeating > 0 ? repeating : 0},
      .limit_kernel = workspace_kernel(actuation->ws, own, limits, 2 * count, false),
      .limits = NEW(own, double, 2 * count),
      .last = NEW(own, double, count),
      .now = NEW(own, double, count),
      .zeros = NEW(own, double, inversion->state_misses.count),
      .warned = NEW(own, bool, count)};
  for (int k = 0; k < count; k++)
    sim_law(sim, (slot_range){model->groups[CDAE_INPUTS].first + inversion->inputs.items[k], 1}, give_input, made,
            false);
  sim_observe(sim, &made->observer);
  if (inversion->is_open) inverse_watch(sim);
}
