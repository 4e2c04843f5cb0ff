/* The inputs that give chosen accelerations at a sim's present state. */
#include "base/text.h"
#include "solve/sim.h"
#include "study/control/actuation.h"
#include "study/control/asking.h"

/* The handle lies on the model's shelf, and all else in a child of the sim's pool. So the caller may free it before
 * or after the sim, or never. */
struct cdae_actuator {
  shelf *shelf;
  cdae_sim *sim; /* NULL once the pool is gone */
  pool *pool;
  actuation *actuation;
  const char *complaint;
  long version; /* of the parameters, when the scales were found */
};

typedef struct {
  const char *targets, *inputs;
  pool *pool;
  cdae_actuator *made;
} actuator_request;

/* An output is taken as written, since it may hold the inputs. No other slot that qualifies does. */
static node target_of(const cdae_sim *sim, pool *pool, int slot) {
  const cdae_model *model = sim_model(sim);
  int output = output_of_slot(model, slot);
  node value = output >= 0 ? model->mechanism->outputs.items[output].value : model->slots.items[slot].value;
  if (value == NO_NODE || !graph_depends(model->graph, value, ON_RESULTS))
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "no input can change `%s` at once; a target is an acceleration, such as `x''`, a multiplier, or an output of "
         "those",
         model->slots.items[slot].name);
  return value;
}

static void detach(void *actuator) { ((cdae_actuator *)actuator)->sim = NULL; }

static void make_actuator(cdae_sim *sim, void *argument) {
  actuator_request *request = argument;
  if (sim_model(sim)->attach)
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "in a model of inverse dynamics, the tracks fix all accelerations");
  sim_use_absolute(sim);
  pool *own = request->pool = pool_child(sim_pool(sim));
  int_list slots = slots_named(own, sim_model(sim), request->targets);
  if (slots.count == 0) fail(sim_trap(sim), CDAE_ERROR_USAGE, "an actuator needs a target, such as `x''`");
  actuation_task task = {.inputs = inputs_named(own, sim_model(sim), request->inputs),
                         .pushing_rows = sim_model(sim)->m};
  for (int k = 0; k < slots.count; k++) PUSH(own, task.targets, target_of(sim, own, slots.items[k]));
  task.has_spare_inputs = task.inputs.count > slots.count;
  cdae_actuator filled = {sim_model(sim)->handles,
                          sim,
                          own,
                          actuation_new(own, sim, task),
                          string_format(own, "no values of %s give `%s` what is wanted",
                                        input_names(own, sim_model(sim), task.inputs), request->targets),
                          0};
  request->made = shelf_take(filled.shelf, sizeof filled);
  if (!request->made) fail(sim_trap(sim), CDAE_ERROR_MEMORY, "out of memory");
  *request->made = filled;
  pool_defer(own, detach, request->made);
}

cdae_actuator *cdae_sim_actuator(cdae_sim *sim, const char *targets, const char *inputs) {
  actuator_request request = {.targets = targets, .inputs = inputs};
  if (sim_call(sim, make_actuator, &request) == CDAE_OK) return request.made;
  pool_free(request.pool);
  cdae_actuator_free(request.made);
  return NULL;
}

void cdae_actuator_free(cdae_actuator *actuator) {
  if (!actuator) return;
  if (actuator->sim) pool_free(actuator->pool);
  shelf_give_back(actuator->shelf, actuator);
}

typedef struct {
  cdae_actuator *actuator;
  const double *wanted;
  double *inputs;
  size_t wanted_count, input_count;
} solve_request;

static void solve(cdae_sim *sim, void *argument) {
  const solve_request *request = argument;
  cdae_actuator *actuator = request->actuator;
  actuation *actuation = actuator->actuation;
  const actuation_task *task = &actuation->task;
  if (!request->wanted || !request->inputs) fail(sim_trap(sim), CDAE_ERROR_USAGE, "an array is NULL");
  if (request->wanted_count != (size_t)task->targets.count || request->input_count != (size_t)task->inputs.count)
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "the actuator has %d targets and %d inputs, not %zu and %zu",
         task->targets.count, task->inputs.count, request->wanted_count, request->input_count);
  if (!all_finite(request->wanted, task->targets.count))
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "a wanted value is not a finite number");
  sim_use_absolute(sim);
  sim_load(sim, false);
  sim_share(sim, actuation->ws);
  if (actuator->version != actuation->ws->engine.version) actuation_calibrate(actuation);
  actuator->version = actuation->ws->engine.version;
  if (!actuation_solve_with_contacts(actuation, request->wanted, 1e-7)) {
    lu_check_memory(actuation->squares->lu);
    if (actuation->blamed)
      fail(sim_trap(sim), CDAE_ERROR_SOLVER, "at t = %.9g, %s within the law of `%s`\n%s", sim_time(sim),
           actuator->complaint, actuation->blamed->label.name,
           actuation->blamed->static_limit != actuation->blamed->limit
               ? "a friction with a `static` limit breaks away with a jump, so an actuator does not start it slipping"
               : "the wanted motion may go into a stop, or need a force that the contact cannot give");
    fail(sim_trap(sim), CDAE_ERROR_SOLVER,
         "at t = %.9g, %s\nthe constraints may forbid it, the inputs may be too few, or the pose may be singular",
         sim_time(sim), actuator->complaint);
  }
  COPY(request->inputs, actuation->inputs, task->inputs.count);
}

cdae_status cdae_actuator_solve(cdae_actuator *actuator, const double *wanted, size_t wanted_count, double *inputs,
                                size_t input_count) {
  return sim_call(actuator ? actuator->sim : NULL, solve,
                  &(solve_request){actuator, wanted, inputs, wanted_count, input_count});
}
