#include "solve/integrate/corrector.h"

#include "base/wide.h"
#include <ida/ida.h>

/* The iteration. Sizes are in tolerances. docs/performance.md has the gain of each rule that is not IDA's own. */
enum { MOST_ITERATIONS = 4 };                 /* as in IDA */
static const double allowed_error = 0.33;     /* that the iteration may leave, as in IDA */
static const double negligible_change = 1e-5; /* ends it at any rate of convergence */
static const double stalled_rate = 0.9;       /* ends it as a failure, as in IDA */
static const double unknown_rate = 0.5;       /* assumed after a restart or a failure */
static const double best_rate = 1e-3;         /* a lower one is luck, and is not carried to the next step */
static const double rate_growth = 1.05;       /* in each step, so that an old rate is measured again now and then */

/* Stiffness, as newton.h defines it. Below these, the matrix is mostly M, and hardly depends on the step. */
static const double mild = 0.5, very_mild = 0.2;
static const double stiff = 3; /* a matrix below this shrinks no change to less than a quarter */

/* A matrix serves while cj stays within this factor of its own. The wider one lasts through a doubling of the step. */
static const double leeway = 1.5, very_mild_leeway = 2.2;

/* A matrix is worn once it is seen to converge slower than this. But it serves YOUNG steps, to repay its cost. */
static const double worn_rate = 0.02;
enum { YOUNG = 20 };

/* In a form of higher index, no tolerance is below this share of rtol times the unknown's typical size. Such a form
 * amplifies rounding by powers of 1/h, so it cannot take the tiny first steps that an unknown at 0 would ask for. */
static const double least_tolerance_share = 0.1;

/* Scales the weights in a step that is told, so that it passes IDA's error test. IDA still sees which order is best. */
static const double no_test = 1e-30;

bool corrector_start(corrector *corrector, double t, const double *state, double *y, double *slope) {
  flow *flow = corrector->flow;
  if (!flow_slope(flow, t, state, slope)) return false;
  if (corrector->dae)
    dae_start(corrector->dae, state, flow->dynamics->results, y, slope);
  else
    COPY(y, state, corrector->size);
  return true;
}

double *corrector_weigh(corrector *corrector) {
  const scales *scales = corrector->flow->scales;
  if (!corrector->dae && !corrector->told) return corrector->weights = scales->inverse_tolerance;
  for (int i = 0; i < scales->ws->size; i++) {
    double weight = scales->inverse_tolerance[i];
    if (corrector->dae && scales->options->atol == 0)
      weight = smaller(weight, 1 / (least_tolerance_share * scales->options->rtol * scales->typical[i]));
    if (corrector->dae && !dae_is_tested(corrector->dae, i)) weight = 0;
    corrector->own_weights[i] = corrector->told ? no_test * weight : weight;
  }
  return corrector->weights = corrector->own_weights;
}

double corrector_norm(const corrector *corrector, const double *change) {
  double sum = 0;
  for (int i = 0; i < corrector->size; i++)
    sum += (change[i] * corrector->weights[i]) * (change[i] * corrector->weights[i]);
  return sqrt(sum / corrector->size);
}

static bool set_up(corrector *self, double t, double cj, const double *y, const double *slope) {
  self->flow->log->counts.jacobians++;
  self->age = 0;
  self->seen_rate = 0;
  self->setup_t = t;
  if (self->dae) COPY(self->setup_y, y, self->flow->ws->size);
  if (self->dae) dae_jacobian(self->dae, t, cj, y, slope, self->entries);
  bool factored = self->dae ? lu_factor(self->lu, self->entries) : newton_setup(self->newton, 1 / cj);
  self->setup_cj = factored ? cj : 0;
  return factored;
}

/* Newton's matrix knows nothing of a switch that slides. What it would do across that surface is taken up by the
 * switch, so it comes out of the change and of its stiff part, which this returns. */
static double hold_surfaces(flow *flow, double h, const double *y, const double *slope, double *change) {
  workspace *ws = flow->ws;
  double sum = 0;
  for (int i = 0; i < ws->size; i++) ws->y[i] += change[i];
  flow_hold(flow, h);
  for (int i = 0, nq = flow->dynamics->nq; i < ws->size; i++) {
    change[i] = ws->y[i] - y[i];
    ws->y[i] = y[i];
    double part =
        i < nq ? 0
               : (change[i] - h * (flow->dynamics->results[i - nq] - slope[i])) * flow->scales->inverse_tolerance[i];
    sum += part * part;
  }
  return sqrt(sum / ws->size);
}

ALWAYS_INLINE double find_change(corrector *self, double t, double cj, const double *y, const double *slope, bool fresh,
                                 double *change) {
  self->flow->log->counts.residuals += self->dae != NULL;
  if (self->dae ? !dae_residual(self->dae, t, y, slope, change) : !flow_evaluate(self->flow, t, y)) return NAN;
  if (fresh && !set_up(self, t, cj, y, slope)) return NAN;
  if (!self->dae) {
    double stiff_part = newton_solve(self->newton, 1 / cj, slope, change);
    return self->flow->surfaces.count ? hold_surfaces(self->flow, 1 / cj, y, slope, change) : stiff_part;
  }
  for (int i = 0; i < self->size; i++) change[i] = -change[i];
  lu_solve(self->lu, change);
  return 0;
}

double corrector_change(corrector *corrector, double t, double cj, const double *y, const double *slope, bool fresh,
                        double *change) {
  return find_change(corrector, t, cj, y, slope, fresh, change);
}

bool corrector_is_mild(corrector *corrector, double t, const double *y) {
  if (corrector->dae || corrector->setup_cj == 0) return false;
  return (newton_is_probed(corrector->newton) || flow_evaluate(corrector->flow, t, y)) &&
         newton_stiffness(corrector->newton) < mild;
}

/* One try at a step. */
typedef struct {
  double t, cj;
  N_Vector predicted, predicted_slope, correction, weights;
  N_Vector change;   /* of the last iteration */
  double stiff_part; /* of its change; see newton_solve */
} attempt;

/* The first iteration starts from the prediction, and its change is the correction. It leaves y in the workspace. */
static bool iterate_once(corrector *self, attempt *step, int count, bool fresh) {
  N_Vector y = count ? self->y : step->predicted;
  N_Vector slope = count ? self->slope : step->predicted_slope;
  step->change = count ? self->change : step->correction;
  N_Vector_Ops vectors = y->ops;
  if (count) vectors->nvlinearsum(1, step->predicted, 1, step->correction, y);
  if (count) vectors->nvlinearsum(1, step->predicted_slope, step->cj, step->correction, slope);
  step->stiff_part = find_change(self, self->origin + step->t, step->cj, vector_data(y), vector_data(slope),
                                 fresh && count == 0, vector_data(step->change));
  if (count) vectors->nvlinearsum(1, step->correction, 1, step->change, step->correction);
  return !isnan(step->stiff_part);
}

/* Iterates until the error that is left, |change| rate/(1 - rate), is allowed. The rate is carried from step to step,
 * so most steps need one iteration.
 *
 * An old matrix may hold a stiffness that the model has since lost. It then shrinks a change that is needed, and a
 * small change would pass for convergence. So with an old matrix, the stiff part counts in the size; and where it is
 * the larger, a second iteration must show the rate. A form of higher index always takes two. With a new matrix, the
 * rounding of the stiff part still counts: deep inside a steep wall, all of the change is lost in it. */
static bool iterate(corrector *self, attempt *step, bool fresh) {
  double last = 0;
  for (int count = 0; count < MOST_ITERATIONS; count++) {
    if (!iterate_once(self, step, count, fresh)) return false;
    double size = step->change->ops->nvwrmsnorm(step->change, step->weights);
    bool may_end = (count || !self->dae) && (fresh || step->stiff_part <= larger(size, 1));
    size = larger(fresh ? DBL_EPSILON * step->stiff_part : step->stiff_part, size);
    if (!(size <= DBL_MAX)) return false;
    if (size < negligible_change && may_end) return true;
    if (count) self->seen_rate = size / last;
    if (count && size > stalled_rate * last) return size < allowed_error; /* stalled, perhaps on rounding */
    if (count) self->rate = larger(self->seen_rate, best_rate);
    if (self->rate * size <= allowed_error * (1 - self->rate) && may_end) return true;
    last = size;
  }
  return false;
}

/* Adds the last change, projects the result, and makes the correction lead there. The step's end is written over the
 * prediction, which IDA needs no more. */
WIDE_VECTORS static bool project(corrector *self, const attempt *step) {
  const workspace *ws = self->flow->ws;
  dynamics *dynamics = self->flow->dynamics;
  double *end = self->end = vector_data(step->predicted);
  double *correction = vector_data(step->correction);
  const double *change = vector_data(step->change);
  double *y = ws->y;
#pragma omp simd
  for (long i = 0; i < ws->size; i++) y[i] += change[i];
  long count = dynamics_projects(dynamics) ? dynamics->nq + dynamics->nv : 0;
  const double *moved = count ? dynamics->project(dynamics) : y;
  if (!moved) return false;
#pragma omp simd
  for (long i = 0; i < count; i++) {
    correction[i] = moved[i] - end[i];
    end[i] = moved[i];
  }
  wide_copy(end + count, y + count, ws->size - count);
  return true;
}

static bool is_milder(const corrector *self, double stiffness) {
  return !self->dae && newton_is_milder(self->newton, stiffness);
}

/* A form of higher index has no stiff part to watch. So it keeps no stiff matrix, which might shrink a change unseen.
 * Its stiffness is that of the same motion in the form of index 1. */
static bool has_stiff_matrix(corrector *self, const attempt *step) {
  if (self->age > 1) return false;
  return !flow_evaluate(self->flow, self->setup_t, self->setup_y) || !newton_setup(self->newton, 1 / step->cj) ||
         !(newton_stiffness(self->newton) < stiff);
}

static bool needs_new_matrix(corrector *self, const attempt *step) {
  double cj = step->cj;
  double factor = self->dae ? 1 : is_milder(self, very_mild) ? very_mild_leeway : leeway;
  if (cj > factor * self->setup_cj || factor * cj < self->setup_cj) return true;
  if (self->dae && has_stiff_matrix(self, step)) return true;
  return self->age > YOUNG && self->seen_rate > worn_rate;
}

/* Raises IDA's order from 5 to 6 on a mild model. Its prediction of order 5 passes through six past states, so the
 * formula of order 6 differs from IDA's only in
 *     cj = sum of 1/(t - t_i) over those six.
 * Both formulas are stable for an undamped mode up to |h lambda| = 0.72, which is a stiffness of about `mild`. Beyond
 * that, IDA's is the safer. IDA still bounds the error of order 5. */
static double leading_coefficient(const corrector *self, void *ida, const attempt *step) {
  if (!is_milder(self, mild) || isnan(self->times[PAST_STATES - 1])) return step->cj;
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
  for (int i = 0; self->told && i < self->size; i++)
    vector_data(correction)[i] = self->told[i] - vector_data(step.predicted)[i];
  if (self->told) return 0;
  step.cj = leading_coefficient(self, ida, &step);
  self->age++;
  self->rate = smaller(self->rate * rate_growth, unknown_rate);
  bool fresh = needs_new_matrix(self, &step);
  bool converged = iterate(self, &step, fresh);
  if (!converged && !fresh) {
    self->rate = unknown_rate;
    converged = iterate(self, &step, true);
  }
  if (converged && project(self, &step)) return 0;
  self->rate = unknown_rate;
  return SUN_NLS_CONV_RECVR;
}

static SUNNonlinearSolver_Type root_finder(SUNNonlinearSolver solver) {
  (void)solver;
  return SUNNONLINEARSOLVER_ROOTFIND;
}

/* IDA offers its own function for the residual of a correction. We cannot use it, since it works in the vectors that
 * IDASolve returns, and bdf.c passes sinks for those. */
static int decline_system(SUNNonlinearSolver solver, SUNNonlinSolSysFn system) {
  (void)solver, (void)system;
  return 0;
}

corrector *corrector_new(pool *pool, flow *flow) {
  form form = flow->options->form;
  corrector *made = NEW(pool, corrector, 1);
  *made = (corrector){.solver = {.content = made, .ops = &made->operations},
                      .operations = {.gettype = root_finder, .solve = solve, .setsysfn = decline_system},
                      .flow = flow,
                      .size = flow->ws->size,
                      .newton = newton_new(pool, flow)};
  if (!form_is_index1(form) && flow->ws->m > 0) {
    made->dae = dae_new(pool, flow->ws, form, true);
    made->size = made->dae->size;
    made->lu = lu_new_off_diagonal(pool, made->size, &made->dae->pattern);
    made->entries = NEW(pool, double, made->dae->pattern.count);
    made->setup_y = NEW(pool, double, flow->ws->size);
  }
  made->own_weights = NEW(pool, double, made->size + PADDING);
  return made;
}

void corrector_attach(corrector *corrector, N_Vector like) {
  corrector->solver.sunctx = like->sunctx;
  corrector->y = N_VClone(like);
  corrector->slope = N_VClone(like);
  corrector->change = N_VClone(like);
}

void corrector_restart(corrector *corrector, double t) {
  corrector->origin = t;
  corrector->setup_cj = 0;
  corrector->rate = unknown_rate;
  for (int i = 0; i < PAST_STATES; i++) corrector->times[i] = i ? NAN : 0;
}

void corrector_forget(corrector *corrector) { corrector->setup_cj = 0; }

void corrector_accept(corrector *corrector, double t) {
  for (int i = PAST_STATES - 1; i > 0; i--) corrector->times[i] = corrector->times[i - 1];
  corrector->times[0] = t;
}
