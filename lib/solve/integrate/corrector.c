#include "solve/integrate/corrector.h"

#include "base/wide.h"
#include <ida/ida.h>

/* What Newton's method may leave undone, in tolerances. It is a bias, so it is well below IDA's usual third. */
static const double allowed_error = 0.1;
enum { MOST_ITERATIONS = 4, SETTLED = 5, YOUNG = 20, OLD = 400 };

int corrector_residual(double t, N_Vector y, N_Vector yp, N_Vector residual, void *user) {
  const corrector *self = user;
  workspace *ws = self->flow->ws;
  const double *state = vector_data(y);
  const double *slope = vector_data(yp);
  double *out = vector_data(residual);
  if (self->dae) {
    self->flow->log->counts.residuals++;
    return !dae_residual(self->dae, self->origin + t, state, slope, out);
  }
  if (!flow_slope(self->flow, self->origin + t, state, out)) return 1;
  for (int i = 0; i < ws->size; i++) out[i] = slope[i] - out[i];
  return 0;
}

typedef struct {
  double t, cj;
  N_Vector predicted, predicted_slope, correction, weights;
  N_Vector y, slope, change; /* of the last iteration */
  double stiff_part;         /* of its change */
} attempt;

static bool set_up(corrector *self, const attempt *step) {
  self->flow->log->counts.jacobians++;
  self->age = 0;
  self->seen_rate = 0;
  if (self->dae)
    dae_jacobian(self->dae, self->origin + step->t, step->cj, vector_data(step->predicted),
                 vector_data(step->predicted_slope), self->entries);
  bool factored = self->dae ? lu_factor(self->lu, self->entries) : newton_setup(self->newton, 1 / step->cj);
  self->setup_cj = factored ? step->cj : 0;
  return factored;
}

/* Leaves y in the workspace. */
static bool find_change(corrector *self, attempt *step, bool fresh) {
  double *change = vector_overwrite(step->change);
  if (self->dae ? corrector_residual(step->t, step->y, step->slope, step->change, self) != 0
                : !flow_evaluate(self->flow, self->origin + step->t, vector_data(step->y)))
    return false;
  if (fresh && !set_up(self, step)) return false;
  if (self->dae) {
    for (int i = 0; i < self->dae->size; i++) change[i] = -change[i];
    lu_solve(self->lu, change);
  } else {
    step->stiff_part = newton_solve(self->newton, 1 / step->cj, vector_data(step->slope), change);
  }
  return true;
}

/* The first iteration starts from the prediction, and its change is the correction. */
static bool iterate_once(corrector *self, attempt *step, int count, bool fresh) {
  step->y = count ? self->y : step->predicted;
  step->slope = count ? self->slope : step->predicted_slope;
  step->change = count ? self->change : step->correction;
  if (count == 0) return find_change(self, step, fresh);
  N_Vector_Ops vectors = self->y->ops;
  vectors->nvlinearsum(1, step->predicted, 1, step->correction, step->y);
  vectors->nvlinearsum(1, step->predicted_slope, step->cj, step->correction, step->slope);
  if (!find_change(self, step, false)) return false;
  vectors->nvlinearsum(1, step->correction, 1, step->change, step->correction);
  return true;
}

/* The rate of convergence is carried from step to step, and grows doubtful with age, so most steps take one iteration.
 * An old matrix may hold a stiffness that has gone, and shrink a change that is needed. So what it takes off must
 * converge too, and must be seen to where it is most of the change. */
static bool iterate(corrector *self, attempt *step, bool fresh) {
  double last = 0;
  for (int count = 0; count < MOST_ITERATIONS; count++) {
    if (!iterate_once(self, step, count, fresh)) return false;
    N_Vector change = step->change;
    double size = self->dae ? change->ops->nvwrmsnormmask(change, step->weights, self->tested)
                            : change->ops->nvwrmsnorm(change, step->weights);
    bool may_end = (count || !self->dae) && (fresh || step->stiff_part <= larger(size, 1));
    if (!fresh) size = larger(step->stiff_part, size);
    if (!(size <= DBL_MAX)) return false;
    if (size < 1e-4 * allowed_error && may_end) return true;
    if (count) self->seen_rate = size / last;
    if (count && size > 0.9 * last) return size < allowed_error; /* stalled, perhaps on rounding */
    if (count) self->rate = larger(self->seen_rate, 1e-3);
    if (self->rate * size <= allowed_error * (1 - self->rate) && may_end) return true;
    last = size;
  }
  return false;
}

/* IDA has no more use for the prediction, so the step's end takes its place. */
WIDE_VECTORS static bool project(corrector *self, const attempt *step) {
  const workspace *ws = self->flow->ws;
  double *end = self->end = vector_data(step->predicted);
  double *correction = vector_data(step->correction);
  const double *change = vector_data(step->change);
  double *y = ws->y;
#pragma omp simd
  for (long i = 0; i < ws->size; i++) y[i] += change[i];
  long count = dynamics_projects(self->flow->dynamics) ? ws->first_state : 0;
  const double *moved = count ? self->flow->dynamics->project(self->flow->dynamics) : y;
  if (!moved) return false;
#pragma omp simd
  for (long i = 0; i < count; i++) {
    correction[i] = moved[i] - end[i];
    end[i] = moved[i];
  }
  wide_copy(end + count, y + count, ws->size - count);
  return true;
}

/* The stiff terms go with h^2, so a matrix made for another step converges no faster than this, whatever was last seen.
 * What the iteration left in a stiff spring would ring, and hold IDA at order 1. */
static double rate_of_mismatch(const corrector *self, double cj) {
  double stiffness = self->newton ? newton_stiffness(self->newton) : 0;
  return smaller(2 * fabs(self->setup_cj - cj) * stiffness / (cj * (1 + stiffness)), 0.5);
}

/* A mild matrix matters little, so it serves until it is seen to converge slowly. */
static bool is_worn(const corrector *self) {
  bool mild = self->newton && newton_is_milder(self->newton, 0.5);
  return mild && self->age < OLD ? self->seen_rate > 0.02 : self->rate > 0.05;
}

static bool needs_new_matrix(corrector *self, double cj, double mismatch) {
  double leeway = self->dae ? 1 : newton_is_milder(self->newton, 0.2) ? 2.2 : 1.5;
  if (cj > leeway * self->setup_cj || leeway * cj < self->setup_cj) return true;
  if (++self->age > YOUNG && is_worn(self)) return true;
  if (self->age > SETTLED && mismatch > 0.05) return true;
  /* The huge accelerations of a small miss in a stiff spring turn with G and M, so only a new matrix cancels them. */
  return self->newton && newton_stiffness(self->newton) > 1e3;
}

/* IDA's prediction of order 5 passes through six states. So the formula of order 6 differs from IDA's in cj alone: it
 * is the sum of 1/(t - t_i) over them. Both are stable up to |h lambda| = 0.72; beyond that, IDA's is the safer. IDA
 * still bounds the error of order 5. */
static double leading_coefficient(const corrector *self, void *ida, const attempt *step) {
  if (!self->newton || !newton_is_milder(self->newton, 0.5) || isnan(self->times[PAST_STATES - 1])) return step->cj;
  int order = 0;
  IDAGetCurrentOrder(ida, &order);
  if (order != PAST_STATES - 1) return step->cj;
  double sum = 0;
  for (int i = 0; i < PAST_STATES; i++) sum += 1 / (step->t - self->times[i]);
  return sum;
}

static int solve(SUNNonlinearSolver solver, N_Vector guess, N_Vector correction, N_Vector weights, double tolerance,
                 sunbooleantype set_up_now, void *ida) {
  (void)guess, (void)tolerance, (void)set_up_now;
  corrector *self = solver->content;
  attempt step = {.correction = correction, .weights = weights};
  N_Vector unused = NULL;
  void *user = NULL;
  IDAGetNonlinearSystemData(ida, &step.t, &step.predicted, &step.predicted_slope, &unused, &unused, &unused, &step.cj,
                            &user);
  self->furthest = larger(step.t, self->furthest);
  double doubt = step.cj == self->last_cj ? 1.05 : 1.5;
  self->last_cj = step.cj;
  step.cj = leading_coefficient(self, ida, &step);
  double mismatch = rate_of_mismatch(self, step.cj);
  bool fresh = needs_new_matrix(self, step.cj, mismatch);
  self->rate = smaller(self->rate * doubt, 0.5);
  if (!fresh) self->rate = larger(mismatch, self->rate);
  bool converged = iterate(self, &step, fresh);
  if (!converged && !fresh) {
    self->rate = 0.5;
    converged = iterate(self, &step, true);
  }
  if (converged && project(self, &step)) return 0;
  self->rate = 0.5;
  return SUN_NLS_CONV_RECVR;
}

static SUNNonlinearSolver_Type root_finder(SUNNonlinearSolver solver) {
  (void)solver;
  return SUNNONLINEARSOLVER_ROOTFIND;
}

/* IDA's system would add the correction in the vectors that it returns, and those are sinks. */
static int decline_system(SUNNonlinearSolver solver, SUNNonlinSolSysFn system) {
  (void)solver, (void)system;
  return 0;
}

corrector *corrector_new(pool *pool, flow *flow) {
  form form = flow->options->form;
  corrector *made = NEW(pool, corrector, 1);
  *made = (corrector){.solver = {.content = made, .ops = &made->operations},
                      .operations = {.gettype = root_finder, .solve = solve, .setsysfn = decline_system},
                      .flow = flow};
  if (form_is_index1(form) || flow->ws->m == 0) {
    made->newton = newton_new(pool, flow);
    return made;
  }
  made->dae = dae_new(pool, flow->ws, form, true);
  made->lu = lu_new(pool, made->dae->size, &made->dae->pattern, false);
  made->entries = NEW(pool, double, made->dae->pattern.count);
  return made;
}

int corrector_size(const corrector *corrector) {
  return corrector->dae ? corrector->dae->size : corrector->flow->ws->size;
}

void corrector_attach(corrector *corrector, N_Vector like) {
  corrector->solver.sunctx = like->sunctx;
  corrector->y = N_VClone(like);
  corrector->slope = N_VClone(like);
  corrector->change = N_VClone(like);
  corrector->tested = N_VClone(like);
  for (int i = 0; i < corrector_size(corrector); i++)
    vector_data(corrector->tested)[i] = !corrector->dae || dae_is_tested(corrector->dae, i);
}

void corrector_restart(corrector *corrector, double t) {
  corrector->origin = t;
  corrector->setup_cj = 0;
  corrector->rate = 0.5;
  for (int i = 0; i < PAST_STATES; i++) corrector->times[i] = i ? NAN : 0;
}

void corrector_accept(corrector *corrector, double t) {
  for (int i = PAST_STATES - 1; i > 0; i--) corrector->times[i] = corrector->times[i - 1];
  corrector->times[0] = t;
}
