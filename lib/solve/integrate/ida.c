/* The solver `ida`: IDA, and the one-step methods that start it (Gear, 1980).
 *
 * Left to itself, IDA starts at order 1. Each step of low order errs by about a tolerance, always to the same side, so
 * thousands of restarts would add up to thousands of tolerances. A restart therefore begins with a method that needs no
 * past: the explicit one if the model is mild, and else collocation. If the next restart leaves time for it, IDA then
 * takes over at order 5, with the last step of that method as its history.
 *
 * IDA chooses its order by the differences of its history. In a stiff model those may be noise, or a transient that has
 * died, and it then falls to order 1 or 2 and may stay there. Collocation then gives it a new history.
 *
 * IDA starts cold, at order 1, where collocation finds no step. It also does so at t = 0 in a form of index 1, since
 * that is cheaper and comes only once. */
#include "solve/integrate/bdf.h"
#include "solve/integrate/collocation.h"

/* Starting IDA costs about as much as this many explicit steps, so an interval that takes no more is left to them. */
enum { EXPLICIT_STEPS = 4 };

/* After a restart, IDA may take no step at a low order. But that order may be the right one, so each new history
 * doubles the number of such steps that it may take in a row, and adds one. A cold start is allowed this many more. */
enum { COLD_STEPS = 50 };

/* IDA's own errors may keep a stiff mode ringing. Each time that it loses its order, collocation goes on for so many
 * steps more, until they are long enough to damp that mode. */
enum { CALMING_STEPS = 3 };

typedef struct {
  stepper stepper;
  corrector *corrector;
  collocation *collocation;
  stepper *explicit, *implicit, *bdf; /* the stages; `implicit` is the collocation's stepper */
  stepper *stage;                     /* which took the last step, or is to take the first */
  long steps;                         /* of that stage */
  double from;                        /* where the last step began */
  long low_steps, most_low_steps;
  long least_steps; /* of collocation, before IDA takes over */
} ida;

static void enter(ida *self, stepper *stage) {
  self->stage = stage;
  self->steps = self->low_steps = 0;
  self->stepper.t = stage->t;
  self->stepper.y = stage->y;
}

static void start(ida *self, stepper *stage, double t, const double *y) {
  stage->restart(stage, t, y);
  enter(self, stage);
  if (stage == self->bdf) self->most_low_steps += COLD_STEPS;
}

static void restart(stepper *stepper, double t, const double *y) {
  ida *self = (ida *)stepper;
  struct stepper *last = self->stage;
  bool has_trend = stepper->remembers && self->steps > 0 && last != self->explicit && t > self->from && t <= last->t;
  if (!stepper->remembers) {
    corrector_forget(self->corrector);
    self->explicit->remembers = self->implicit->remembers = false;
  }
  stepper->remembers = true;
  self->most_low_steps = self->least_steps = 0;
  if (t == 0 && !self->corrector->dae) {
    start(self, self->bdf, t, y);
  } else if (corrector_is_mild(self->corrector, t, y)) {
    start(self, self->explicit, t, y);
  } else {
    start(self, self->implicit, t, y);
    if (has_trend) collocation_follow(self->collocation, last, self->from, t);
  }
}

/* Gives IDA the last step as its history. False if it cannot go on from there at a high order. */
static bool hand_over(ida *self) {
  corrector *corrector = self->corrector;
  double t = self->stepper.t;
  double h = t - (t - (t - self->from) / HISTORY_STEPS); /* so rounded that the times below are exact */
  for (long node = 0; node <= HISTORY_STEPS; node++) {
    double *y = bdf_history(self->bdf) + node * corrector->size;
    double then = t - (double)(HISTORY_STEPS - node) * h;
    if (corrector->dae)
      collocation_at(self->collocation, then, false, y);
    else
      self->stage->interpolate(self->stage, then, y);
    if (!flow_project(corrector->flow, then, y)) return false;
  }
  if (!bdf_take_over(self->bdf, t, h) || bdf_has_lost_order(self->bdf)) return false;
  enter(self, self->bdf);
  return true;
}

static void choose_stage(ida *self) {
  double t = self->stepper.t;
  if (self->steps == 0) return;
  if (self->stage == self->bdf) {
    self->low_steps = bdf_has_lost_order(self->bdf) ? self->low_steps + 1 : 0;
    if (self->low_steps <= self->most_low_steps) return;
    self->most_low_steps = 2 * self->most_low_steps + 1;
    self->least_steps += CALMING_STEPS;
    collocation_go_on(self->collocation, t, self->stepper.y, t - self->from);
    enter(self, self->implicit);
  } else if (self->stage == self->implicit) {
    if (self->collocation->is_settled && self->steps >= self->least_steps) hand_over(self);
  } else if (self->steps == EXPLICIT_STEPS && !hand_over(self)) {
    start(self, self->implicit, t, self->stepper.y);
  }
}

static bool step(stepper *stepper, double limit) {
  ida *self = (ida *)stepper;
  choose_stage(self);
  while (!self->stage->step(self->stage, limit)) {
    if (self->stage == self->bdf) return false;
    start(self, self->stage == self->explicit ? self->implicit : self->bdf, stepper->t, self->stage->y);
  }
  self->steps++;
  self->from = stepper->t;
  stepper->t = self->stage->t;
  stepper->y = self->stage->y;
  return true;
}

static void interpolate(stepper *stepper, double t, double *y) {
  struct stepper *stage = ((ida *)stepper)->stage;
  stage->interpolate(stage, t, y);
}

static void results(stepper *stepper, double t, double *out) {
  struct stepper *stage = ((ida *)stepper)->stage;
  stage->results(stage, t, out);
}

stepper *ida_new(pool *pool, flow *flow) {
  corrector *corrector = corrector_new(pool, flow);
  collocation *collocation = collocation_new(pool, corrector);
  ida *made = NEW(pool, ida, 1);
  *made = (ida){.stepper = {.projected = true,
                            .restart = restart,
                            .step = step,
                            .interpolate = interpolate,
                            .results = corrector->dae ? results : NULL},
                .corrector = corrector,
                .collocation = collocation,
                .explicit = rk_adaptive_new(pool, flow),
                .implicit = &collocation->stepper,
                .bdf = bdf_new(pool, corrector)};
  return &made->stepper;
}
