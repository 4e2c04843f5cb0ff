/* Continuation in the natural parameter. Each step searches beside the last point, and is kept if it goes on as the
 * step before it did. A jump to another branch does not, however short the step. So the steps shrink towards a fold,
 * and also at a kink, which a very short step then crosses. */
#include "study/control/branch.h"

#include "base/text.h"
#include "study/control/linear.h"

/* Steps, as shares of the whole range. The longest bounds how narrow a snap may be and still be seen. */
static const double longest_step = 1.0 / 24, shortest_step = 1e-9, first_step = 1e-7;
/* Moves, in the units of the state. */
static const double tiny_move = 1e-5;       /* is taken whatever its direction */
static const double steepest_move = 3e-3;   /* in the shortest step: the root of a cubic moves by 1e-3 */
static const double idle_speed = 1e-2;      /* over the whole range: a slower branch counts as that fast */
static const double allowed_surprise = 0.3; /* of a move: by how much it may differ from what was expected */
enum { MOST_GROWTH = 16, MOST_STEPS_TO_A_ROW = 100000 };

typedef struct {
  pool *pool;
  cdae_sim *sim;
  const branch_request *request;
  int slot;
  cdae_point *point, *trial;
  double value, range, step;
  double *slopes; /* of the state by the value, over the last step */
} branch;

static void free_points(void *argument) {
  const branch *branch = argument;
  handle_free(branch->point);
  handle_free(branch->trial);
}

static void set_value(cdae_sim *sim, void *argument) {
  const branch *branch = argument;
  sim_write(sim, (slot_range){branch->slot, 1}, &branch->value);
  sim_evaluate(sim);
}

static int slot_of(pool *pool, const cdae_model *model, const branch_request *request) {
  int_list slots = slots_named(pool, model, request->name);
  if (slots.count != 1 || (input_of_slot(model, slots.items[0]) < 0 && parameter_of_slot(model, slots.items[0]) < 0))
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "a branch goes along one parameter or input, and `%s` is not that\n"
         "to go along a coordinate, tie it to a parameter by a track",
         request->name);
  int_list free_slots = slots_named(pool, model, request->free_names);
  for (int k = 0; k < free_slots.count; k++)
    if (free_slots.items[k] == slots.items[0])
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "the branch goes along `%s`, so that cannot be free", request->name);
  return slots.items[0];
}

/* Leaves the trial NULL if there is no rest point beside the last. */
static void seek(branch *branch, double value) {
  const branch_request *request = branch->request;
  trim trim = {request->tracks, request->free_names, branch->slot, value, branch->point};
  cdae_error error;
  handle_free(branch->trial);
  branch->trial = point_new(branch->sim, point_at_rest, &trim, &error);
  if (!branch->trial && (!branch->point || error.status != CDAE_ERROR_SOLVER))
    fail_with(pool_trap(branch->pool), &error);
}

/* How far the trial is from the expected point, over what is allowed. Sets the length of its move. */
static double surprise_of(const branch *branch, double change, double *move) {
  const cdae_point *from = branch->point;
  double miss = 0;
  *move = 0;
  for (int i = 0; i < from->model->size; i++) {
    double moved = branch->trial->x[1 + i] - from->x[1 + i];
    *move = larger(*move, fabs(moved) / branch->trial->units[i]);
    miss = larger(miss, fabs(moved - change * branch->slopes[i]) / branch->trial->units[i]);
  }
  return miss / larger(allowed_surprise * larger(*move, idle_speed * fabs(change) / branch->range), tiny_move);
}

static _Noreturn void refuse_fold(const branch *branch) {
  bool has_tracks = branch->request->tracks && *branch->request->tracks;
  double resolution = 1e3 * shortest_step * branch->range;
  fail(pool_trap(branch->pool), CDAE_ERROR_SOLVER,
       "the branch ends in a fold at %s = %.6g: beyond it, no rest point is near\n%s", branch->request->name,
       fabs(branch->value) < resolution ? 0 : branch->value,
       has_tracks ? "a track may go out of reach there, or the mechanism may snap to another pose"
                  : "the mechanism snaps or slips there; to go round the fold, track a coordinate and free the load");
}

static void go_to(branch *branch, double goal) {
  double shortest = larger(shortest_step * branch->range, 4 * DBL_EPSILON * fabs(goal));
  for (int count = 0; branch->value != goal; count++) {
    if (count == MOST_STEPS_TO_A_ROW)
      fail(pool_trap(branch->pool), CDAE_ERROR_LIMIT, "the branch is too rough to follow at %s = %.6g",
           branch->request->name, branch->value);
    double way = goal - branch->value;
    double steps = ceil(fabs(way) / branch->step - shortest_step);
    double value = steps <= 1 ? goal : branch->value + way / steps;
    double change = value - branch->value;
    seek(branch, value);
    double move = INFINITY;
    double surprise = branch->trial ? surprise_of(branch, change, &move) : INFINITY;
    bool is_shortest = branch->step <= shortest;
    if (surprise > 1 && !(is_shortest && move <= steepest_move)) {
      if (is_shortest) refuse_fold(branch);
      branch->step = larger(fabs(change) / 4, shortest);
      continue;
    }
    for (int i = 0; i < branch->point->model->size; i++)
      branch->slopes[i] = (branch->trial->x[1 + i] - branch->point->x[1 + i]) / change;
    handle_free(branch->point);
    branch->point = branch->trial;
    branch->trial = NULL;
    branch->value = value;
    double growth = surprise > 0 ? larger(smaller(0.5 / surprise, MOST_GROWTH), 1) : MOST_GROWTH;
    branch->step = smaller(larger(growth * fabs(change), branch->step), longest_step * branch->range);
  }
}

typedef struct {
  cdae_point *point;
  bool is_stable;
} verdict;

static void judge(void *argument) {
  verdict *verdict = argument;
  cdae_point *point = verdict->point;
  const char *doubt = NULL;
  verdict->is_stable = linear_is_stable(point, &doubt);
  if (doubt) PUSH(point->pool, point->warnings, string_format(point->pool, "`system.stable` is in doubt: %s", doubt));
}

static void hand_over(branch *branch) {
  cdae_point *point = branch->point;
  verdict verdict = {point, false};
  if (trap_run(&point->trap, judge, &verdict)) fail_with(pool_trap(branch->pool), &point->trap.error);
  if (branch->request->take(branch->request->user, branch->value, point, verdict.is_stable))
    fail(pool_trap(branch->pool), CDAE_CANCELLED, "cancelled");
}

void branch_follow(pool *pool, const cdae_sim *sim, const branch_request *request) {
  branch *self = NEW(pool, branch, 1);
  self->pool = pool;
  self->request = request;
  pool_defer(pool, free_points, self);
  self->slot = slot_of(pool, sim_model(sim), request);
  for (size_t k = 0; k < request->count; k++) {
    self->range = larger(self->range, fabs(request->values[k] - request->values[0]));
    if (!isfinite(request->values[k] - request->values[0]))
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "a value for `%s` is not a finite number", request->name);
  }
  self->sim = sim_clone(pool, sim);
  self->step = first_step * self->range;
  for (size_t k = 0; k < request->count; k++) {
    double reached = self->value;
    self->value = request->values[k]; /* the sim checks what the model requires of it */
    if (sim_call(self->sim, set_value, self)) fail_with(pool_trap(pool), sim_error(self->sim));
    if (k == 0) {
      seek(self, self->value);
      self->point = self->trial;
      self->trial = NULL;
      self->slopes = NEW(pool, double, self->point->model->size);
    } else {
      self->value = reached;
      go_to(self, request->values[k]);
    }
    hand_over(self);
  }
}
