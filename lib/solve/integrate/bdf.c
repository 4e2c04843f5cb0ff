#include "solve/integrate/bdf.h"

#include <ida/ida.h>
#include <stdlib.h>

enum { MOST_FAILURES = 40 }; /* in one step. Each quarters it, so IDA's usual 10 could shorten it only a millionfold. */
enum { CONTEXT_BYTES = 1 << 16 }; /* far more than a SUNDIALS context takes */

enum { LOW_ORDER = 2 };
static const double negligible_error = 1e-5; /* in tolerances: a step that errs by less is as good as exact */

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
} bdf;

/* Gives IDA 1/tolerance of each unknown. */
static int error_weights(N_Vector y, N_Vector weights, void *user) {
  vector_waive_norm(y); /* IDA needs it only to refuse tolerances below rounding, which the scales never give */
  vector_borrow(weights, corrector_weigh(user));
  return 0;
}

static void restart(stepper *stepper, double t, const double *y) {
  bdf *self = (bdf *)stepper;
  stepper->t = t;
  COPY(stepper->y, y, self->flow->ws->size);
  self->launched = false;
}

/* From the vectors y and yp. */
static bool begin(bdf *self, double t, double first_step) {
  corrector_restart(self->corrector, t);
  self->elapsed = 0;
  self->limit = NAN;
  self->launched = !IDAReInit(self->memory, 0, self->y, self->yp) && !IDASetInitStep(self->memory, first_step);
  return self->launched;
}

/* Starts IDA at order 1. We choose the first step, since IDA's own choice depends on the first output time, and the
 * rows that a user asks for must not change the motion. The start is projected first, or IDA would take that move for
 * an error of its step, however short. */
static bool launch(bdf *self) {
  double t = self->stepper.t;
  double *y = self->stepper.y;
  double *slope = vector_data(self->yp);
  return flow_project(self->flow, t, y) && corrector_start(self->corrector, t, y, vector_data(self->y), slope) &&
         begin(self, t, first_step_share * stepper_euler_step(self->flow, t, y, slope, self->work));
}

double *bdf_history(stepper *stepper) { return ((bdf *)stepper)->work; }

/* IDA has no call that sets its history. But at a start it raises its order with each step, so we let it take five
 * steps of h, whose ends the corrector does not solve for but is told. The slope at their start then has no effect. */
bool bdf_take_over(stepper *stepper, double t, double h) {
  bdf *self = (bdf *)stepper;
  corrector *corrector = self->corrector;
  long size = corrector->size;
  COPY(vector_data(self->y), self->work, size);
  ZERO(vector_data(self->yp), size);
  bool told = begin(self, t - HISTORY_STEPS * h, h) && !IDASetMaxStep(self->memory, h) &&
              !IDASetStopTime(self->memory, end_of_time);
  for (int node = 1; node <= HISTORY_STEPS && told; node++) {
    corrector->told = self->work + node * size;
    told = IDASolve(self->memory, self->elapsed + 1, &self->elapsed, self->sink, self->sink, IDA_ONE_STEP) >= 0;
    corrector_accept(corrector, self->elapsed);
  }
  corrector->told = NULL;
  restart(stepper, t, self->work + HISTORY_STEPS * size);
  return self->launched = !IDASetMaxStep(self->memory, 0) && told;
}

/* The k-th derivative of IDA's interpolating polynomial, at a time within the last step. It lies in `spare`. */
static const double *polynomial(const bdf *self, double t, int k) {
  double used = 0;
  IDAGetLastStep(self->memory, &used);
  IDAGetDky(self->memory, larger(smaller(t - self->corrector->origin, self->elapsed), self->elapsed - used), k,
            self->spare);
  return vector_data(self->spare);
}

static bool step(stepper *stepper, double limit) {
  bdf *self = (bdf *)stepper;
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

bool bdf_has_lost_order(const stepper *stepper) {
  const bdf *self = (const bdf *)stepper;
  int order = 0;
  IDAGetCurrentOrder(self->memory, &order);
  if (order > LOW_ORDER) return false;
  IDAGetEstLocalErrors(self->memory, self->spare);
  corrector_weigh(self->corrector);
  return corrector_norm(self->corrector, vector_data(self->spare)) > negligible_error;
}

static void interpolate(stepper *stepper, double t, double *y) {
  const bdf *self = (const bdf *)stepper;
  COPY(y, polynomial(self, t, 0), self->flow->ws->size);
}

static void results(stepper *stepper, double t, double *out) {
  const bdf *self = (const bdf *)stepper;
  const double *y = COPY(self->work, polynomial(self, t, 0), self->corrector->size);
  dae_results(self->corrector->dae, y, polynomial(self, t, 1), out);
}

static void release(void *argument) {
  bdf *self = argument;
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
static bool open_silently(bdf *self) {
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
static bool open_silently(bdf *self) {
  if (SUNContext_Create(NULL, &self->context) != 0) return false;
  self->memory = IDACreate(self->context);
  return self->memory && IDASetErrFile(self->memory, NULL) == IDA_SUCCESS;
}
#endif

/* IDA insists on a residual function, but leaves all calls of it to the corrector, which has its own. */
static int no_residual(double t, N_Vector y, N_Vector yp, N_Vector residual, void *user) {
  (void)t, (void)y, (void)yp, (void)residual, (void)user;
  return -1;
}

static bool configure(const bdf *self) {
  void *memory = self->memory;
  corrector *corrector = self->corrector;
  return !IDAInit(memory, no_residual, 0, self->y, self->yp) && !IDASetUserData(memory, corrector) &&
         !IDAWFtolerances(memory, error_weights) && !IDASetNonlinearSolver(memory, &corrector->solver) &&
         !IDASetMaxErrTestFails(memory, MOST_FAILURES) && !IDASetMaxConvFails(memory, MOST_FAILURES);
}

stepper *bdf_new(pool *pool, corrector *corrector) {
  flow *flow = corrector->flow;
  bdf *made = NEW(pool, bdf, 1);
  *made = (bdf){.stepper = {.y = NEW(pool, double, corrector->size),
                            .restart = restart,
                            .step = step,
                            .interpolate = interpolate},
                .flow = flow,
                .corrector = corrector,
                .work = NEW(pool, double, (HISTORY_STEPS + 1L) * corrector->size)};
  if (made->corrector->dae) made->stepper.results = results;
  pool_defer(pool, release, made);
  if (!has_room() || !open_silently(made)) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  made->y = vector_new(pool, corrector->size, made->context);
  made->yp = N_VClone(made->y);
  made->spare = N_VClone(made->y);
  made->sink = vector_new_sink(made->y);
  corrector_attach(made->corrector, made->y);
  if (!configure(made)) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  return &made->stepper;
}
