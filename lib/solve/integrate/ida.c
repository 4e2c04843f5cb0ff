/* SUNDIALS IDA as a stepper. IDA chooses the steps and the order, and calls the corrector to solve each step. */
#include "solve/integrate/corrector.h"
#include "solve/integrate/stepper.h"
#include <ida/ida.h>
#include <stdlib.h>

enum { MOST_FAILURES = 40 }; /* in one step. Each quarters it, so IDA's usual 10 could shorten it only a millionfold. */
enum { CONTEXT_BYTES = 1 << 16 }; /* far more than a SUNDIALS context takes */

/* In a form of higher index, no tolerance is below this share of rtol times the unknown's typical size. Such a form
 * amplifies rounding by powers of 1/h, so it cannot take the tiny first steps that an unknown at 0 would ask for. */
static const double least_tolerance_share = 0.1;

static const double first_step_share = 0.5;         /* of the step over which Euler's method errs by one tolerance */
static const double stalled_step = 8 * DBL_EPSILON; /* as a share of IDA's time: a shorter step is lost in rounding */
static const double end_of_time = 1e299;            /* a later time would overflow within a few steps */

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
  bool launched;
} ida;

/* Gives IDA 1/tolerance of each unknown, from the scales. */
static int error_weights(N_Vector y, N_Vector weights, void *user) {
  vector_waive_norm(y); /* IDA needs it only to refuse tolerances below rounding, which the scales never give */
  const corrector *corrector = user;
  const scales *scales = corrector->flow->scales;
  if (!corrector->dae) {
    vector_borrow(weights, scales->inverse_tolerance);
    return 0;
  }
  double *out = COPY(vector_data(weights), scales->inverse_tolerance, scales->ws->size);
  for (int i = 0; scales->options->atol == 0 && i < scales->ws->size; i++)
    out[i] = smaller(out[i], 1 / (least_tolerance_share * scales->options->rtol * scales->typical[i]));
  return 0;
}

static void restart(stepper *stepper, double t, const double *y) {
  ida *self = (ida *)stepper;
  stepper->t = t;
  COPY(stepper->y, y, self->flow->ws->size);
  self->launched = false;
}

/* Starts IDA at order 1. We choose the first step, since IDA's own choice depends on the first output time, and the
 * rows that a user asks for must not change the motion. */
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
  self->elapsed = 0;
  self->limit = NAN;
  double first_step = first_step_share * stepper_euler_step(self->flow, t, y, slope, self->work);
  self->launched = !IDAReInit(self->memory, 0, self->y, self->yp) && !IDASetInitStep(self->memory, first_step);
  return self->launched;
}

/* The k-th derivative of IDA's interpolating polynomial, at a time within the last step. It lies in `spare`. */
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
  double stop = smaller(limit - origin, 10 * end_of_time);
  if (limit != self->limit && IDASetStopTime(self->memory, stop) != IDA_SUCCESS) return false;
  self->limit = limit;
  double before = self->elapsed;
  self->corrector->end = NULL;
  int flag = IDASolve(self->memory, before + 1, &self->elapsed, self->sink, self->sink, IDA_ONE_STEP);
  bool landed = flag == IDA_TSTOP_RETURN || self->elapsed >= stop;
  int size = self->flow->ws->size;
  if (flag < 0 || (!landed && self->elapsed - before < stalled_step * before) || self->elapsed > end_of_time) {
    COPY(stepper->y, polynomial(self, stepper->t, 0), size); /* IDA may have written a prediction over y */
    return false;
  }
  if (landed) self->limit = NAN;
  stepper->t = landed ? limit : smaller(origin + self->elapsed, limit);
  if (self->corrector->end) {
    corrector_accept(self->corrector, self->elapsed);
    stepper->y = self->corrector->end; /* IDA's vector, which it writes only in a step */
  } else {                             /* the limit was within rounding, so IDA took no step */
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
  void *volatile room = malloc(CONTEXT_BYTES);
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

static bool configure(const ida *self) {
  void *memory = self->memory;
  corrector *corrector = self->corrector;
  if (IDAInit(memory, corrector_residual, 0, self->y, self->yp) || IDASetUserData(memory, corrector) ||
      IDAWFtolerances(memory, error_weights) || IDASetNonlinearSolver(memory, &corrector->solver) ||
      IDASetMaxErrTestFails(memory, MOST_FAILURES) || IDASetMaxConvFails(memory, MOST_FAILURES))
    return false;
  return !corrector->dae || (!IDASetId(memory, corrector->tested) && !IDASetSuppressAlg(memory, SUNTRUE));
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
