/* SUNDIALS IDA as a stepper. */
#include "solve/integrate/corrector.h"
#include "solve/integrate/stepper.h"
#include <ida/ida.h>
#include <stdlib.h>

enum { CYCLE_STEPS = 4, HELD_STEPS = 8 };
static const double usual_growth = 2, wary_growth = 1.1;

typedef struct {
  stepper stepper;
  flow *flow;
  corrector *corrector;
  SUNContext context;
  void *memory;
  N_Vector y, yp; /* at the last restart */
  N_Vector sink;  /* for IDA's own copies of a step's end, which the corrector has already */
  N_Vector spare;
  double *work;
  double elapsed, limit; /* in IDA's time, and as IDA was last told */
  double last_step;
  double too_long; /* the last step that failed by growing, or 0 */
  int failures;    /* of a longer step, in a row */
  int held;        /* steps for which the step may not grow */
  bool launched;
} ida;

static int error_weights(N_Vector y, N_Vector weights, void *user) {
  vector_waive_norm(y); /* IDA takes it only to refuse tolerances below rounding, and the scales give none */
  const corrector *corrector = user;
  const scales *scales = corrector->flow->scales;
  if (!corrector->dae) {
    vector_borrow(weights, scales->inverse_tolerance);
    return 0;
  }
  double *out = COPY(vector_data(weights), scales->inverse_tolerance, scales->ws->size);
  /* A higher index amplifies rounding by powers of 1/h, so it cannot take the tiny first steps of an unknown at 0. */
  for (int i = 0; scales->options->atol == 0 && i < scales->ws->size; i++)
    out[i] = smaller(out[i], 10 / (scales->options->rtol * scales->typical[i]));
  return 0;
}

static void restart(stepper *stepper, double t, const double *y) {
  ida *self = (ida *)stepper;
  stepper->t = t;
  COPY(stepper->y, y, self->flow->ws->size);
  self->launched = false;
}

static bool launch(ida *self) {
  double t = self->stepper.t;
  const double *y = self->stepper.y;
  int size = self->flow->ws->size;
  double *slope = vector_data(self->yp);
  if (!flow_slope(self->flow, t, y, slope)) return false;
  if (self->corrector->dae)
    dae_start(self->corrector->dae, y, self->flow->dynamics->results, vector_data(self->y), slope);
  else
    COPY(vector_data(self->y), y, size);
  corrector_restart(self->corrector, t);
  self->elapsed = self->last_step = self->too_long = 0;
  self->failures = self->held = 0;
  self->limit = NAN;
  /* IDA's own first step depends on the first output time, and rows must not change the steps. */
  self->launched =
      IDAReInit(self->memory, 0, self->y, self->yp) == IDA_SUCCESS && IDASetMaxStep(self->memory, 0) == IDA_SUCCESS &&
      IDASetEtaMax(self->memory, usual_growth) == IDA_SUCCESS &&
      IDASetInitStep(self->memory, 0.5 * stepper_euler_step(self->flow, t, y, slope, self->work)) == IDA_SUCCESS;
  return self->launched;
}

/* At a low order, IDA can double its step, fail and halve it for ever, with two new matrices each time. Steps of one
 * length let it raise the order. In a stiff model that would leave the only orders that are stable. */
static void break_cycle(ida *self, double taken) {
  const newton *newton = self->corrector->newton;
  if (self->held && --self->held == 0) IDASetMaxStep(self->memory, 0);
  if (self->failures < CYCLE_STEPS || !newton || newton_stiffness(newton) > 10) return;
  self->held = HELD_STEPS;
  IDASetMaxStep(self->memory, taken);
}

/* Where an undamped mode turns by a good part of a radian in a step, stability bounds the step, and a doubled one is
 * sure to fail. So just below a length that has failed, the step grows by tenths. */
static void temper_growth(ida *self, double tried, double taken) {
  const newton *newton = self->corrector->newton;
  if (!newton || (!self->failures && self->too_long == 0)) return;
  if (self->failures) self->too_long = tried;
  int order = 0;
  IDAGetLastOrder(self->memory, &order);
  bool bounded = order > 1 && newton_stiffness(newton) > 0.01 && newton_is_milder(newton, 0.5);
  if (!bounded || taken > self->too_long) self->too_long = 0;
  IDASetEtaMax(self->memory, self->too_long > 0 && 2.5 * taken > self->too_long ? wary_growth : usual_growth);
}

static void guide_steps(ida *self, double before) {
  double tried = self->corrector->furthest - before;
  double taken = self->elapsed - before;
  self->failures = tried > 1.01 * taken && tried > 1.4 * self->last_step ? self->failures + 1 : 0;
  self->last_step = taken;
  break_cycle(self, taken);
  temper_growth(self, tried, taken);
}

/* The k-th derivative of IDA's polynomial, in `spare`. */
static const double *polynomial(const ida *self, double t, int k) {
  double used = 0;
  IDAGetLastStep(self->memory, &used);
  IDAGetDky(self->memory, larger(smaller(t - self->corrector->origin, self->elapsed), self->elapsed - used), k,
            self->spare);
  return vector_data(self->spare);
}

static bool step(stepper *stepper, double limit) {
  ida *self = (ida *)stepper;
  if (!self->launched && !launch(self)) return false;
  double origin = self->corrector->origin;
  double stop = smaller(limit - origin, 1e300);
  if (limit != self->limit && IDASetStopTime(self->memory, stop) != IDA_SUCCESS) return false;
  self->limit = limit;
  double before = self->elapsed;
  self->corrector->furthest = before;
  int flag = IDASolve(self->memory, before + 1, &self->elapsed, self->sink, self->sink, IDA_ONE_STEP);
  bool landed = flag == IDA_TSTOP_RETURN || self->elapsed >= stop;
  int size = self->flow->ws->size;
  if (flag < 0 || (!landed && self->elapsed - before < 8 * DBL_EPSILON * before) || self->elapsed > 1e299) {
    COPY(stepper->y, polynomial(self, stepper->t, 0), size); /* a prediction may have taken its place */
    return false;
  }
  if (landed) self->limit = NAN;
  guide_steps(self, before);
  stepper->t = landed ? limit : smaller(origin + self->elapsed, limit);
  if (self->corrector->furthest > before) {
    corrector_accept(self->corrector, self->elapsed);
    stepper->y = self->corrector->end; /* IDA's vector, which it writes only in a step */
  } else {                             /* IDA lands without a step where the limit is a rounding away */
    COPY(stepper->y, polynomial(self, limit, 0), size);
  }
  return true;
}

static void interpolate(stepper *stepper, double t, double *y) {
  const ida *self = (const ida *)stepper;
  COPY(y, polynomial(self, t, 0), self->flow->ws->size);
}

/* In a form of higher index, the accelerations and multipliers are IDA's own, with whatever error that form gives them.
 */
static void results(stepper *stepper, double t, double *out) {
  const ida *self = (const ida *)stepper;
  const workspace *ws = self->flow->ws;
  int nq = self->flow->dynamics->nq;
  COPY(out, polynomial(self, t, 1) + nq, ws->size - nq);
  COPY(out + ws->size - nq, polynomial(self, t, 0) + ws->size, ws->m);
}

static void release(void *argument) {
  ida *self = argument;
  IDAFree(&self->memory);
  if (self->context) SUNContext_Free(&self->context);
}

/* SUNContext_Create crashes where its own few allocations fail, so it is called only where there is room for them. */
static bool has_room(void) {
  void *volatile room = malloc(1 << 16);
  bool found = room != NULL;
  free(room);
  return found;
}

#if SUNDIALS_VERSION_MAJOR >= 7
static bool open_silently(ida *self) {
  SUNLogger logger = NULL;
  if (SUNContext_Create(SUN_COMM_NULL, &self->context) != 0) return false;
  SUNContext_ClearErrHandlers(self->context);
  SUNContext_GetLogger(self->context, &logger);
  SUNLogger_SetWarningFilename(logger, "");
  SUNLogger_SetErrorFilename(logger, "");
  self->memory = IDACreate(self->context);
  return self->memory != NULL;
}
#else
static bool open_silently(ida *self) {
  if (SUNContext_Create(NULL, &self->context) != 0) return false;
  self->memory = IDACreate(self->context);
  return self->memory && IDASetErrFile(self->memory, NULL) == IDA_SUCCESS;
}
#endif

/* With no linear solver of IDA's to set up again, a new step size is cheap, so it may follow the error more closely. */
static bool configure(const ida *self) {
  void *memory = self->memory;
  corrector *corrector = self->corrector;
  if (IDAInit(memory, corrector_residual, 0, self->y, self->yp) || IDASetUserData(memory, corrector) ||
      IDAWFtolerances(memory, error_weights) || IDASetNonlinearSolver(memory, &corrector->solver) ||
      IDASetMaxErrTestFails(memory, 40) || IDASetMaxConvFails(memory, 40))
    return false;
  if (corrector->dae) return !IDASetId(memory, corrector->tested) && !IDASetSuppressAlg(memory, SUNTRUE);
  return !IDASetEtaFixedStepBounds(memory, 1, 1.5);
}

stepper *ida_new(pool *pool, flow *flow) {
  ida *made = NEW(pool, ida, 1);
  *made = (ida){.stepper = {.y = NEW(pool, double, flow->ws->size),
                            .projected = true,
                            .restart = restart,
                            .step = step,
                            .interpolate = interpolate},
                .flow = flow,
                .corrector = corrector_new(pool, flow),
                .work = NEW(pool, double, 2 * flow->ws->size)};
  if (made->corrector->dae) made->stepper.results = results;
  pool_defer(pool, release, made);
  if (!has_room() || !open_silently(made)) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  made->y = vector_new(pool, corrector_size(made->corrector), made->context);
  made->yp = N_VClone(made->y);
  made->spare = N_VClone(made->y);
  made->sink = vector_new_sink(made->y);
  corrector_attach(made->corrector, made->y);
  if (!configure(made)) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  return &made->stepper;
}
