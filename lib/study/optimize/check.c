#include "study/optimize/check.h"

#include <limits.h>

enum {
  LOOKS_IN_A_STEP = 8, /* at the conditions, at least; a step of the run is a smooth curve of degree 7 at most */
  LOOKS_IN_A_RUN = 400,
  MOST_HALVINGS = 30,
  STEPS_OF_AN_INTERVAL = 100, /* an explicit method that needs more than these meets a stiff model */
  SPARE_STEPS = 2000
};
static const double fine_share = 0.05; /* of the tolerance, or of an excess: how well a peak must be known */

typedef struct {
  check *made;
  const course *course;
  const problem *problem;
  const units *units;
  double tolerance;
  int_list watched;     /* conditions */
  double_list excesses; /* by look and by watched condition */
  long most_steps;
  bool is_stiff;
  cdae_monitor monitor;
  void *user;
} checker;

static double excess_at(const checker *self, int j, double t) {
  double excess = problem_excess(self->problem, j, sim_row_at(self->made->sim, t));
  return isnan(excess) ? INFINITY : excess;
}

/* Climbs from a look that is higher than the two beside it, at half their distance each time. The curve rises above the
 * highest of three looks by less than they differ. */
static worst climb(const checker *self, int j, const double *ends, worst best, double spacing, double spread) {
  double tolerance = self->tolerance * self->units->conditions[j];
  for (int i = 0; i < MOST_HALVINGS && best.excess + spread > 0 && spread > fine_share * larger(tolerance, best.excess);
       i++) {
    double centre = best.t, lowest = best.excess;
    spacing /= 2;
    for (int side = -1; side <= 1; side += 2) {
      double t = centre + side * spacing, excess = t > ends[0] && t < ends[1] ? excess_at(self, j, t) : NAN;
      if (excess > best.excess) best = (worst){excess, t};
      lowest = fmin(excess, lowest);
    }
    spread = best.excess - lowest;
  }
  return best;
}

static void on_stretch(void *user, double from, double to, bool continues) {
  (void)continues;
  checker *self = user;
  const course *course = self->course;
  int k = course_interval(course, (from + to) / 2), count = self->watched.count;
  int looks = (int)larger(ceil(LOOKS_IN_A_RUN * (to - from) / course_until(course)), LOOKS_IN_A_STEP);
  double spacing = (to - from) / looks;
  RESERVE(sim_pool(self->made->sim), self->excesses, (looks + 1L) * count);
  double *excesses = self->excesses.items;
  for (int look = 0; look <= looks; look++) {
    const double *row = sim_row_at(self->made->sim, look == looks ? to * (1 - 4 * INSTANT) : from + look * spacing);
    for (int i = 0; i < count; i++) {
      double excess = problem_excess(self->problem, self->watched.items[i], row);
      excesses[look * count + i] = isnan(excess) ? INFINITY : excess;
    }
  }
  for (int i = 0; i < count; i++) {
    int j = self->watched.items[i];
    worst *known = &self->made->worst[k * self->problem->conditions.count + j];
    for (int look = 0; look <= looks; look++) {
      double own = excesses[look * count + i], before = excesses[(look ? look - 1 : 1) * count + i];
      double after = excesses[(look < looks ? look + 1 : look - 1) * count + i];
      if (own < before || own < after) continue;
      worst found = climb(self, j, (double[]){from, to}, (worst){own, from + look * spacing}, spacing,
                          own - smaller(before, after));
      if (found.excess > known->excess) *known = found;
    }
    if (same_instant(to, course->knots[k + 1].t))
      self->made->at_knots[j] = larger(excesses[looks * count + i], self->made->at_knots[j]);
  }
}

static int on_progress(void *user, double t) {
  checker *self = user;
  self->is_stiff = sim_inspect(self->made->sim).log->counts.steps > self->most_steps;
  return self->is_stiff || self->monitor(self->user, t);
}

static void run(cdae_sim *sim, void *argument) {
  checker *self = argument;
  check *made = self->made;
  const problem *problem = self->problem;
  double until = course_until(self->course);
  for (int i = 0; i < self->course->count * problem->conditions.count; i++) made->worst[i].excess = -INFINITY;
  ZERO(made->at_knots, problem->conditions.count);
  sim_run(sim, until, until, NULL, NULL);
  const double *row = sim_row(sim);
  made->cost = row[problem->cost_slot];
  for (int j = 0; j < problem->conditions.count; j++) made->finals[j] = problem_excess(problem, j, row);
  made->is_finished = sim_time(sim) >= until * (1 - self->tolerance);
}

static void release(void *sim) { sim_free(sim); }

check *check_run(pool *parent, const course *course, const check_plan *plan) {
  const units *units = plan->units;
  options *options = plan->options;
  pool *own = pool_child(parent);
  const problem *problem = course->stage->problem;
  int conditions = problem->conditions.count;
  check *made = NEW(own, check, 1);
  *made = (check){own, .finals = NEW(own, double, conditions),
                  .worst = NEW(own, worst, (long)course->count * conditions), .at_knots = NEW(own, double, conditions)};
  cdae_error error;
  if (!(made->sim = sim_new(answer_model(own, course, plan->keeps_contacts ? NULL : units), &error)))
    fail_with(pool_trap(own), &error);
  pool_defer(own, release, made->sim);
  checker self = {made, course, problem, units, plan->tolerance, .monitor = plan->monitor, .user = plan->user};
  for (int j = 0; j < conditions; j++) /* a condition with no size is a bound on a cubic's coefficients */
    if (problem->conditions.items[j].kind != CONDITION_FINAL && units->conditions[j] > 0) PUSH(own, self.watched, j);
  sim_observer observer = {&self, .on_stretch = self.watched.count ? on_stretch : NULL, .on_progress = on_progress};
  sim_observe(made->sim, &observer);
  cdae_status status = CDAE_OK;
  for (bool may_change = !problem->question->has_solver && options->solver == SOLVER_RK;; may_change = false) {
    self.most_steps = may_change ? SPARE_STEPS + (long)STEPS_OF_AN_INTERVAL * course->count : LONG_MAX;
    sim_set_options(made->sim, options);
    status = sim_call(made->sim, run, &self);
    if (!may_change || !(self.is_stiff || status == CDAE_ERROR_SOLVER || status == CDAE_ERROR_USAGE)) break;
    options->solver = SOLVER_IDA;
    sim_reset(made->sim);
  }
  sim_unobserve(made->sim, &observer);
  if (status && status != CDAE_ERROR_SOLVER && status != CDAE_ERROR_START)
    fail_with(pool_trap(own), sim_error(made->sim));
  return made;
}
