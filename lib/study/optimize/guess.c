#include "study/optimize/guess.h"

#include "base/random.h"
#include "linear/matrix.h"
#include "study/optimize/mesh.h"

enum { FEWEST_INTERVALS = 8, MOST_FIRST_INTERVALS = 40, MOST_GUESS_STEPS = 5000 };
static const double radians_per_interval = 1.5; /* of the model's natural rate */
static const double off_balance =
    0.01; /* of a unit: a push that takes a search off a point where it has no direction */
static const double symmetry_push = 1e-3; /* of a unit: its square must still show in Ipopt's tolerance */
/* An equality repeats others if less than this share of its gradient is new. One that touches a constraint, as the
 * height of a hanging load does, is met only to about 1e-5. */
static const double least_new_share = 1e-3;

typedef struct {
  stage_set *stage;
  course *course;
  double *points; /* w at each point of each interval */
} sketch;

static double *point_of(const sketch *self, int p) { return self->points + (long)p * self->stage->at.count; }

static int is_slow(void *sim, double t) {
  (void)t;
  return sim_inspect(sim).log->counts.steps > MOST_GUESS_STEPS;
}

static void take_inputs(const stage_set *stage, const double *row, double *w) {
  for (int i = stage->at.at_inputs; i < stage->at.at_parameters; i++)
    if (stage->freedoms[i] >= 0)
      w[i] = row[model_find(stage->model, stage->problem->freedoms.items[stage->freedoms[i]].name).first];
}

static void follow_laws(cdae_sim *sim, void *argument) {
  const sketch *self = argument;
  const stage_set *stage = self->stage;
  const stage_layout *at = &stage->at;
  sim_monitor(sim, is_slow, sim);
  for (int p = 0; p < self->course->count * POINTS; p++) {
    double *w = point_of(self, p);
    sim_advance(sim, larger(w[AT_T], sim_time(sim)));
    take_inputs(stage, sim_row(sim), w);
    sim_load(sim, true);
    if (sim_model(sim) != stage->model) fail(sim_trap(sim), CDAE_ERROR_SOLVER, "the run has left its formulation");
    const int *kinds = stage->model->layout.start;
    for (int i = 0; i < at->size; i++) w[AT_Y + i] = sim_variables(sim)[kinds[VAR_COORDINATE] + stage->sources[i]];
    COPY(w + at->at_results, sim_variables(sim) + kinds[VAR_ACCELERATION], at->n);
  }
}

static void stay_at_start(cdae_sim *sim, void *argument) {
  const sketch *self = argument;
  for (int p = 0; p < self->course->count * POINTS; p++) take_inputs(self->stage, sim_row(sim), point_of(self, p));
}

/* Sizes for the entries of w from `first` to before `end`, and 0 for the others. */
static double *only(pool *pool, const stage_set *stage, const double *sizes, int first, int end) {
  double *made = NEW(pool, double, stage->at.count);
  for (int i = first; i < end; i++) made[i] = sizes[i] > 0 ? sizes[i] : 1;
  return made;
}

static bool close_on(closer *closer, const double *sizes, double *w, int count) {
  uint64_t seed = 1;
  if (closer_run(closer, w)) return true;
  for (int i = 0; i < count; i++) w[i] += off_balance * sizes[i] * random_signed(&seed);
  return closer_run(closer, w);
}

/* Moves the knots onto the constraints. That may change the way, so the rates are taken from it anew. */
static void keep_to_constraints(pool *pool, const sketch *self, const double *sizes) {
  const stage_set *stage = self->stage;
  const stage_layout *at = &stage->at;
  closer *onto = closer_new(pool, &stage->manifold, sizes);
  for (int pass = 0; pass < 2; pass++)
    for (int k = 1; k < self->course->count; k++) {
      double *w = point_of(self, k * POINTS);
      const double *before = point_of(self, (k - 1) * POINTS), *after = point_of(self, (k + 1) * POINTS - 1);
      for (int i = AT_Y; i < AT_Y + at->n && pass; i++)
        w[at->n + i] = (after[i] - before[i]) / (after[AT_T] - before[AT_T]);
      close_on(onto, sizes, w, at->count);
      COPY(point_of(self, k * POINTS - 1) + AT_Y, w + AT_Y, at->size);
    }
}

/* Adds the cubic in time that takes the end to the target and leaves the start alone, and a detour of sin^2. */
static void bend(pool *pool, const sketch *self, double detour) {
  const stage_set *stage = self->stage;
  const stage_layout *at = &stage->at;
  int count = self->course->count * POINTS;
  const double *sizes = only(pool, stage, stage->typical, AT_Y, at->at_results);
  double *change = CLONE(pool, double, point_of(self, count - 1), at->count), until = course_until(self->course),
         move = 0;
  close_on(closer_new(pool, &stage->target, sizes), sizes, change, at->count);
  for (int i = AT_Y; i < at->at_results; i++) change[i] -= point_of(self, count - 1)[i];
  for (int i = AT_Y; i < AT_Y + at->n; i++) move = larger(fabs(change[i]) / sizes[i], move);
  for (int p = 1; p < count; p++) {
    double *w = point_of(self, p), s = w[AT_T] / until;
    uint64_t seed = 1;
    for (int i = 0; i < at->size; i++) {
      if (i >= at->n && i < 2 * at->n) continue;
      double dq = change[AT_Y + i], dv = i < at->n ? change[AT_Y + at->n + i] * until : 0, pick = random_signed(&seed);
      double aside = detour * (move > 0 ? smaller(move, 1) : 1) * sizes[AT_Y + i] * (pick + copysign(1, pick)) / 2;
      w[AT_Y + i] += dq * s * s * (3 - 2 * s) + dv * s * s * (s - 1) + aside * pow(sin(M_PI * s), 2);
      if (i >= at->n) continue;
      w[AT_Y + at->n + i] += (dq * 6 * s * (1 - s) + dv * s * (3 * s - 2) + aside * M_PI * sin(2 * M_PI * s)) / until;
      w[at->at_results + i] +=
          (dq * (6 - 12 * s) + dv * (6 * s - 2) + aside * 2 * M_PI * M_PI * cos(2 * M_PI * s)) / (until * until);
    }
  }
  if (stage->manifold.terms.count) keep_to_constraints(pool, self, sizes);
}

/* The multipliers that fit the motion best. */
static void fill_results(pool *pool, const sketch *self) {
  const stage_layout *at = &self->stage->at;
  if (at->at_z == at->at_inputs) return;
  const double *sizes = only(pool, self->stage, self->stage->typical, at->at_z, at->at_inputs);
  closer *closer = closer_new(pool, &self->stage->path, sizes);
  for (int p = 0; p < self->course->count * POINTS; p++) {
    double *w = point_of(self, p);
    course_at(self->course, p / POINTS, point_places[p % POINTS], w);
    closer_solve_linear(closer, w);
    COPY(course_block(self->course, p / POINTS) + course_results_at(at, p % POINTS) + at->n + at->states, w + at->at_z,
         at->at_inputs - at->at_z);
  }
}

static course *empty_course(pool *owner, pool *scratch, const stage_set *stage, guess_plan plan) {
  double natural = ceil(stage->natural_rate * plan.until / radians_per_interval);
  int count = plan.fineness * (int)smaller(larger(natural, FEWEST_INTERVALS), MOST_FIRST_INTERVALS);
  knot_list knots = mesh_even(scratch, count, plan.until);
  mesh_pin_switches(scratch, course_new(scratch, stage, knots), &knots, NULL);
  return course_new(owner, stage, knots);
}

course *guess_course(pool *owner, stage_set *stage, guess_plan plan) {
  pool *scratch = pool_child(owner);
  course *made = empty_course(owner, scratch, stage, plan);
  sketch self = {stage, made, NEW(scratch, double, (long)made->count *POINTS * stage->at.count)};
  for (int p = 0; p < made->count * POINTS; p++) {
    double *w = point_of(&self, p);
    COPY(w, stage->start, stage->at.count);
    w[AT_H] = course_length(made, p / POINTS);
    w[AT_T] = made->knots[p / POINTS].t + point_places[p % POINTS] * w[AT_H];
    for (int i = 0; i < stage->at.n && !plan.runs; i++) { /* its rates die away, and take it back to where it began */
      double s = w[AT_T] / plan.until, v = w[AT_Y + stage->at.n + i];
      w[AT_Y + i] += v * w[AT_T] * (1 - s) * (1 - s);
      w[AT_Y + stage->at.n + i] = v * (1 - s) * (1 - 3 * s);
      w[stage->at.at_results + i] = v * (6 * s - 4) / plan.until;
    }
  }
  if (sim_inspect(stage->sim).advanced) sim_reset(stage->sim);
  cdae_status status = sim_call(stage->sim, plan.runs ? follow_laws : stay_at_start, &self);
  if (status == CDAE_ERROR_MEMORY || (status && !plan.runs)) fail_with(pool_trap(owner), sim_error(stage->sim));
  if (!status && plan.bends) bend(scratch, &self, plan.detour);
  for (int k = 0; k < made->count && !status; k++) course_fit(made, k, point_of(&self, k * POINTS));
  if (!status) fill_results(scratch, &self);
  pool_free(scratch);
  if (status) pool_free(made->pool);
  return status ? NULL : made;
}

static double pushed(const stage_set *stage, int entry, double value, double push) {
  if (value + push < stage->low[entry] || value + push > stage->high[entry]) push = -push;
  return smaller(larger(value + push, stage->low[entry]), stage->high[entry]);
}

void guess_break_symmetry(course *course, const units *units) {
  const stage_set *stage = course->stage;
  const stage_layout *at = &stage->at;
  uint64_t seed = 1;
  for (int entry = at->at_inputs; entry < at->count; entry++) {
    double pick = random_signed(&seed), push = symmetry_push * units->variables[entry] * (1 + pick / 2);
    if (entry >= at->at_parameters) {
      double *value = &course->parameters[entry - at->at_parameters];
      if (stage->freedoms[entry] >= 0) *value = pushed(stage, entry, *value, push);
      continue;
    }
    for (int k = 0; k < course->count; k++) {
      double *cubic = course_block(course, k) + course_input_at(at, entry - at->at_inputs);
      for (int j = 0; j < COEFFICIENTS; j++)
        cubic[j] = pushed(stage, entry, cubic[j], push * (1 + pick * (k + j / (COEFFICIENTS - 1.0)) / course->count));
    }
  }
}

void guess_drop_repeats(stage_set *stage, const course *course, const units *units) {
  pool *scratch = pool_child(course->pool);
  const stage_layout *at = &stage->at;
  double *w = NEW(scratch, double, at->count), *sizes = CLONE(scratch, double, units->variables, at->count);
  course_at(course, course->count - 1, 1, w);
  const double *of_state = only(scratch, stage, stage->typical, AT_Y, at->at_results);
  closer_run(closer_new(scratch, &stage->target, of_state), w);
  if (stage->until[0] == stage->until[1]) sizes[AT_T] = 0;
  smooth *functions[] = {&stage->manifold, &stage->kept, &stage->path, &stage->last};
  int firsts[COUNT_OF(functions) + 1] = {0};
  for (int f = 0; f < COUNT_OF(functions); f++) firsts[f + 1] = firsts[f] + functions[f]->terms.count;
  matrix rows = matrix_new(scratch, firsts[COUNT_OF(functions)], at->count);
  for (int f = 0; f < COUNT_OF(functions); f++) smooth_directions(functions[f], w, sizes, matrix_row(rows, firsts[f]));
  while (matrix_pick_row(rows, 0, firsts[2] + at->results, 1, sqrt(DBL_EPSILON)) >= 0)
    continue; /* up to the dynamics */
  for (int f = 2; f < COUNT_OF(functions); f++) {
    smooth_term *terms = functions[f]->terms.items;
    for (int r = 0; r < functions[f]->terms.count; r++)
      if (terms[r].role == ROLE_EQUATION) terms[r].is_dropped = terms[r].owner != NO_OWNER;
    for (int r = 0; (r = matrix_pick_row(rows, firsts[f], functions[f]->terms.count, 1, least_new_share)) >= 0;)
      terms[r - firsts[f]].is_dropped = false;
  }
  pool_free(scratch);
}

bool guess_blocking_rows(pool *pool, const course *course, const units *units, bool *rows) {
  const double blamed = 1e-6; /* of a row's size */
  const stage_set *stage = course->stage;
  const smooth *target = &stage->target;
  double *w = NEW(pool, double, stage->at.count), *sizes = NEW(pool, double, target->terms.count);
  course_at(course, course->count - 1, 1, w);
  if (closer_run(closer_new(pool, target, only(pool, stage, units->variables, AT_Y, stage->at.at_results)), w))
    return false;
  const double *values = smooth_run(target, 0, w), *slopes = smooth_run(target, 1, w);
  for (int k = 0; k < target->jacobian.count; k++)
    sizes[target->jacobian.items[k].row] += fabs(slopes[k]) * units->variables[target->jacobian.items[k].column];
  bool any = false;
  for (int r = 0; r < target->terms.count; r++)
    if (target->terms.items[r].owner != NO_OWNER && fabs(values[r]) > blamed * sizes[r])
      any = rows[target->terms.items[r].owner] = true;
  return any;
}
