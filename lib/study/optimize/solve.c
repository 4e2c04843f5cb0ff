#include "study/optimize/solve.h"

#include "base/clock.h"
#include "base/limits.h"
#include "base/text.h"
#include "study/optimize/guess.h"
#include "study/optimize/mesh.h"
#include "study/optimize/transcribe.h"

enum {
  MOST_MESHES = 24,     /* from one guess */
  MESHES_FOR_JUMPS = 8, /* after these, a jump that is still smeared is refined like any other fault */
  MOST_ELASTIC_MESHES = 6,
  MOST_IDLE_MESHES = 3 /* in a row, on which the run's miss does not halve */
};
static const double usual_accuracy = 1e-6;
/* As shares of the accuracy: the conditions' tolerance, Ipopt's, and that of the checking run, which must leave room
 * for errors that an unstable motion amplifies. */
static const double condition_share = 0.1, ipopt_share = 1e-3, run_share = 1e-4;
static const double finest_tolerance = 1e-13;
static const double warm_barrier = 1e-7, rough_barrier = 1e-5; /* for a solve on a finer mesh, and with new jumps */
/* In an elastic program, a miss must cost more than any multiplier would save by it. */
static const double miss_weight = 1e4, weight_growth = 100, heaviest = 1e8;
static const double settled_share = 0.7; /* a miss that a finer mesh leaves above this share is no fault of the mesh */

typedef struct {
  cdae_problem *owner;
  pool *pool;
  stage_set *stage;
  course *course;
  check *check;
  transcription how;
  options options;
  double tolerance, last_cost;
  verdict verdict;
  int idle_jumps; /* meshes on which moving the jumps has saved nothing */
  /* Ipopt gets the whole program, and not the condensed one, once a solve has failed or where inputs may jump. There it
   * takes fewer and surer steps. */
  bool is_careful, is_convex_in_inputs;
} search;

static bool is_cancelled(const search *self) { return self->owner->monitor && self->owner->monitor(self->owner->user); }
static int on_step(void *user, double t) {
  (void)t;
  return is_cancelled(user);
}

static bool goes_on(void *user, double cost, double violation) {
  search *self = user;
  self->owner->iterations++;
  self->owner->cost = self->how.cost_weight > 0 ? cost : NAN;
  self->owner->violation = violation;
  return !is_cancelled(self);
}

static void replace_course(search *self, course *next) {
  if (self->course) pool_free(self->course->pool);
  self->course = next;
}

static void measure(search *self) { units_measure(self->stage, self->course, &self->owner->units); }

static course *copy_of(const search *self) {
  return course_on(self->pool, self->course, (knot_list){self->course->knots, self->course->count + 1, 0});
}

static nlp_outcome solve_once(search *self, double barrier) {
  double started = clock_seconds();
  self->owner->meshes++;
  self->owner->intervals = self->course->count;
  self->how.barrier = barrier;
  self->how.condenses = !self->is_careful && self->is_convex_in_inputs;
  nlp_outcome outcome = transcribe_and_solve(self->course, &self->how);
  self->owner->ipopt_seconds += clock_seconds() - started;
  self->owner->until = course_until(self->course);
  if (outcome == NLP_CANCELLED)
    fail(pool_trap(self->pool), CDAE_CANCELLED, "cancelled after %d iterations", self->owner->iterations);
  return outcome;
}

/* A failure leaves the course as it was. It is tried again cold, whole, and without margins. */
static nlp_outcome solve(search *self, double barrier) {
  for (;; barrier = 0) {
    course *before = copy_of(self);
    bool was_careful = self->is_careful || !self->is_convex_in_inputs;
    nlp_outcome outcome = solve_once(self, barrier);
    if (outcome == NLP_SOLVED) pool_free(before->pool);
    if (outcome != NLP_SOLVED) replace_course(self, before);
    self->is_careful |= outcome != NLP_SOLVED;
    if (outcome == NLP_SOLVED || (barrier == 0 && was_careful)) return outcome;
  }
}

/* The largest miss at the end on the course itself, in its tolerances: that of an equality which was dropped. */
static double dropped_miss(const search *self) {
  const smooth *last = &self->stage->last;
  double *w = NEW(self->course->pool, double, self->stage->at.count), largest = 0;
  course_at(self->course, self->course->count - 1, 1, w);
  const double *values = smooth_run(last, 0, w);
  for (int r = 0; r < last->terms.count; r++)
    if (last->terms.items[r].is_dropped)
      largest = larger(fabs(values[r]) / last->terms.items[r].size / self->tolerance, largest);
  return largest;
}

static int most_missed(const course *course) {
  int worst = 0;
  for (int owner = 1; owner < course_owners(course); owner++)
    if (course->slacks[owner] > course->slacks[worst]) worst = owner;
  return worst;
}

static double largest_slack(const course *course) { return largest_size(course->slacks, course_owners(course)); }

static _Noreturn void refuse_slack(const search *self) {
  int missed = most_missed(self->course);
  double size = missed < self->stage->problem->conditions.count ? self->owner->units.conditions[missed] : 1;
  refuse_conflict(self->pool, self->course, &self->owner->units, missed, self->course->slacks[missed] * size);
}

static _Noreturn void refuse_unchecked(const search *self) {
  trap *trap = pool_trap(self->pool);
  const verdict *verdict = &self->verdict;
  cdae_sim *sim = self->check->sim;
  if (!self->check->is_finished && sim_inspect(sim).stopped)
    fail(trap, CDAE_ERROR_SOLVER,
         "the best motion meets the model's `stop when` at t = %.6g, and `optimize` cannot pass that\n"
         "keep away from it with --always, or end there with --final and a free end time",
         sim_time(sim));
  if (!self->check->is_finished)
    fail(trap, CDAE_ERROR_SOLVER, "the run that checks the answer fails: %s", sim_error(sim)->message);
  double miss = larger(verdict->run, verdict->between);
  if (miss <= 1)
    fail(trap, CDAE_ERROR_SOLVER,
         "the cost still falls as the mesh is refined; it is %.9g on %d intervals\n"
         "the best inputs may be impulses, or chatter: bound them, or add their squares to the cost; or ask for less, "
         "as with --accuracy 1e-3",
         self->check->cost, self->course->count);
  fail(trap, CDAE_ERROR_SOLVER,
       "a run under the best inputs does not follow the motion that was found: on %d intervals, it misses %s by %.3g "
       "times the tolerance\n"
       "the motion may be unstable, and amplify rounding: end sooner, or add feedback to the force; or ask for less, "
       "as with --accuracy 1e-3",
       self->course->count,
       verdict->worst == NO_OWNER ? "the cost" : self->stage->problem->conditions.items[verdict->worst].name, miss);
}

static course *check_and_refine(search *self, refinement how, bool keeps_contacts) {
  if (self->check) pool_free(self->check->pool);
  self->check = NULL;
  check_plan plan = {&self->owner->units, self->tolerance, &self->options, keeps_contacts, on_step, self};
  how.check = self->check = check_run(self->pool, self->course, &plan);
  course *next = refine(self->pool, &how, &self->verdict);
  return next;
}

/* Returns the next course, or NULL if this one holds. The last word is that of a run with the model's own contacts. */
static course *judge(search *self, int round) {
  measure(self);
  const units *units = &self->owner->units;
  bool has_settled =
      round && self->verdict.gain > 1 && fabs(self->course->cost - self->last_cost) < self->how.accuracy * units->cost;
  if (!round) self->idle_jumps = 0;
  self->idle_jumps +=
      round && self->verdict.is_blunt && self->course->cost > self->last_cost - self->how.accuracy * units->cost / 10;
  self->last_cost = self->course->cost;
  refinement how = {self->course,
                    units,
                    NULL,
                    self->how.accuracy,
                    self->tolerance,
                    round < MESHES_FOR_JUMPS && self->idle_jumps<2, round> 1 && self->verdict.run > 1,
                    has_settled};
  course *next = check_and_refine(self, how, false);
  return next || self->stage->model->mechanism->contacts.count == 0 ? next : check_and_refine(self, how, true);
}

/* Solves on finer and finer meshes until the answer holds. Returns how the last solve ended. */
static nlp_outcome pursue(search *self) {
  double barrier = 0, dropped = INFINITY, slack = INFINITY, run = INFINITY;
  for (int round = 0, idle = 0; round < MOST_MESHES && idle < MOST_IDLE_MESHES; round++) {
    nlp_outcome outcome = solve(self, barrier);
    if (outcome != NLP_SOLVED) return outcome;
    double last_dropped = dropped, last_slack = slack;
    dropped = self->how.miss_weight > 0 ? 0 : dropped_miss(self);
    slack = largest_slack(self->course) / self->tolerance;
    if (dropped > 1 && dropped > settled_share * last_dropped) return NLP_INFEASIBLE;
    if (slack > 1 && slack > settled_share * last_slack && self->how.miss_weight >= heaviest) refuse_slack(self);
    course *next = judge(self, round);
    if (!next) return NLP_SOLVED;
    if (next->count > LIMIT_MESH_INTERVALS) break;
    if (slack > 1) self->how.miss_weight = smaller(weight_growth * self->how.miss_weight, heaviest);
    idle = self->verdict.run > 1 && !self->verdict.is_coarse && slack <= 1 && !(self->verdict.run < run / 2) ? idle + 1
                                                                                                             : 0;
    run = self->verdict.run;
    if (idle) { /* it may be these that an unstable motion amplifies */
      if (!self->stage->problem->question->has_tolerance)
        self->options.rtol = larger(self->options.rtol / 30, finest_tolerance);
      self->how.tolerance = larger(self->how.tolerance / 10, 10 * finest_tolerance);
    }
    barrier = self->verdict.is_blunt ? rough_barrier : warm_barrier;
    if (round + 1 < MOST_MESHES && idle < MOST_IDLE_MESHES) replace_course(self, next);
  }
  refuse_unchecked(self);
}

/* Minimises the misses alone, until there are none. Fails with the conflict if a finer mesh does not help. */
static nlp_outcome find_feasible(search *self) {
  self->how.cost_weight = 0;
  self->how.miss_weight = 1;
  double slack = INFINITY;
  for (int round = 0;; round++) {
    nlp_outcome outcome = solve(self, round ? rough_barrier : 0);
    if (outcome != NLP_SOLVED) return outcome;
    double last = slack;
    slack = largest_slack(self->course);
    if (slack <= sqrt(self->tolerance) / 100) return NLP_SOLVED;
    if ((round > 1 && slack > settled_share * last) || round == MOST_ELASTIC_MESHES ||
        self->course->count > LIMIT_MESH_INTERVALS / 4)
      refuse_slack(self);
    refinement how = {self->course,    &self->owner->units, NULL, larger(slack / 100, self->how.accuracy),
                      self->tolerance, .seeks_jumps = true};
    replace_course(self, refine(self->pool, &how, &self->verdict));
  }
}

static bool start_from(search *self, guess_plan plan) {
  course *guess = guess_course(self->pool, self->stage, plan);
  if (!guess) return false;
  replace_course(self, guess);
  measure(self);
  guess_drop_repeats(self->stage, guess, &self->owner->units);
  guess_break_symmetry(guess, &self->owner->units);
  return true;
}

/* What no motion can change: bounds that cross, and a condition that the start fails. */
static void refuse_hopeless(const search *self) {
  const stage_set *stage = self->stage;
  const problem *problem = stage->problem;
  for (int i = 0; i < stage->at.count; i++)
    if (stage->low[i] > stage->high[i])
      fail(pool_trap(self->pool), CDAE_ERROR_SOLVER, "no motion meets both %s and %s, as they conflict",
           problem_owner_name(self->pool, problem, stage->low_owners[i]),
           problem_owner_name(self->pool, problem, stage->high_owners[i]));
  const double *values = smooth_run(&stage->path, 0, stage->start);
  for (int r = 0; r < stage->path.terms.count && !stage->start_moves; r++) {
    const smooth_term *term = &stage->path.terms.items[r];
    if (term->role == ROLE_BOUND && term->owner != NO_OWNER && values[r] > self->tolerance * term->size &&
        !stage_reads(self->pool, stage, term->value, stage->at.at_results, stage->at.count))
      fail(pool_trap(self->pool), CDAE_ERROR_SOLVER, "no motion meets %s, as that conflicts with the start",
           problem->conditions.items[term->owner].name);
  }
  values = smooth_run(&stage->kept, 0, stage->start);
  for (int r = 1; r < stage->kept.terms.count && !stage->start_moves; r++) {
    int owner = stage->kept.terms.items[r].owner;
    if (owner == stage->kept.terms.items[r - 1].owner &&
        fabs(values[r]) > self->tolerance * self->owner->units.conditions[owner] * stage_gain(stage))
      fail(pool_trap(self->pool), CDAE_ERROR_SOLVER,
           "no motion meets %s, as that conflicts with the rates at the start", problem->conditions.items[owner].name);
  }
}

static _Noreturn void refuse_outcome(const search *self, nlp_outcome outcome) {
  const char *why =
      outcome == NLP_UNBOUNDED
          ? "the cost falls without bound\nbound the inputs and parameters, with `within` or --bounds"
      : outcome == NLP_NOT_FINITE
          ? "the cost, a condition or a force is not a finite number, or has no finite slope, on the first guess\n"
            "keep the arguments of sqrt, log and the like inside their ranges, with other laws or values"
          : "Ipopt does not converge\nif the best inputs may be impulses, bound them or add their squares to the cost; "
            "else give other laws or values as the first guess";
  fail(pool_trap(self->pool), CDAE_ERROR_SOLVER, "no optimum was found: %s", why);
}

/* Where the laws say nothing, a smooth move from the start to the target is a better guess than a free fall. */
static void find_optimum(search *self) {
  const stage_set *stage = self->stage;
  bool has_target = stage->target.terms.count > stage->manifold.terms.count, has_inputs = stage->at.inputs > 0;
  bool runs = stage->has_laws || !has_target || !has_inputs;
  const guess_plan plans[] = {{runs, has_target && has_inputs, stage->first_until, 1, 0},
                              {false, true, stage->first_until, 2, 0.5},
                              {!runs, has_target, sqrt(stage->first_until * stage->until[1]), 2, -0.2}};
  nlp_outcome outcome = NLP_STALLED;
  for (int k = 0; k < COUNT_OF(plans) && outcome != NLP_SOLVED; k++) {
    if (!start_from(self, plans[k])) continue;
    refuse_hopeless(self);
    outcome = pursue(self);
  }
  if (outcome == NLP_SOLVED) return;
  if (outcome == NLP_UNBOUNDED || find_feasible(self) != NLP_SOLVED) refuse_outcome(self, outcome);
  self->how.cost_weight = 1;
  self->how.miss_weight = miss_weight;
  self->course->is_solved = false;
  measure(self);
  outcome = pursue(self);
  if (outcome != NLP_SOLVED) refuse_outcome(self, outcome);
}

void optimize(cdae_problem *owner) {
  double started = clock_seconds();
  pool_free(owner->work);
  *owner = (cdae_problem){owner->trap, owner->pool,  owner->model, owner->question, owner->monitor,
                          owner->user, owner->error, .cost = NAN,  .until = NAN,    .violation = NAN};
  pool *pool = owner->work = pool_child(owner->pool);
  const question *asked = &owner->question;
  double accuracy = isnan(asked->accuracy) ? usual_accuracy : asked->accuracy;
  search self = {owner, pool, .options = asked->options, .tolerance = condition_share * accuracy};
  self.how = (transcription){&owner->units,      accuracy,     .cost_weight = 1, .tolerance = ipopt_share * accuracy,
                             .goes_on = goes_on, .user = &self};
  if (!asked->has_solver) self.options.solver = SOLVER_RK;
  if (!asked->has_tolerance) self.options.rtol = run_share * accuracy;
  options_check(&owner->trap, &self.options);
  owner->posed = problem_pose(pool, owner->model, asked);
  self.stage = stage_new(pool, owner->posed);
  owner->units =
      (units){NEW(pool, double, self.stage->at.count), .conditions = NEW(pool, double, owner->posed->conditions.count)};
  self.is_convex_in_inputs = true;
  for (int i = 0; i < self.stage->at.inputs; i++) self.is_convex_in_inputs &= !mesh_may_jump(pool, self.stage, i);
  find_optimum(&self);
  owner->cost = self.check->cost;
  owner->violation = self.tolerance * self.verdict.between;
  for (int j = 0; j < owner->posed->conditions.count; j++)
    if (owner->posed->conditions.items[j].kind == CONDITION_FINAL)
      owner->violation = larger(self.check->finals[j] / owner->units.conditions[j], owner->violation);
  owner->course = self.course;
  owner->check = self.check;
  owner->seconds = clock_seconds() - started;
}
