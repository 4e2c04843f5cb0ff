/* Studies of one run. */
#include "study/summary.h"

#include "study/verify.h"

typedef struct {
  cdae_sim *sim;
  double until, every;
  const int *slots;
  size_t count;
  double *out;
  pool *pool; /* of the summary */
  summary *summary;
} study;

static void add_motion(cdae_sim *sim, void *argument) {
  study *study = argument;
  study->pool = pool_child(sim_pool(sim));
  study->summary = summary_new(study->pool, sim, study->slots, (int)study->count);
  summary_run(study->summary, study->until);
}

static void summarize(pool *pool, void *argument) {
  study *study = argument;
  int total = sim_model(study->sim)->slots.count;
  if (!study->slots || !study->out || study->count > 1U << 30)
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "an array is NULL, or its count is wrong");
  for (size_t i = 0; i < study->count; i++)
    if (study->slots[i] < 0 || study->slots[i] >= total)
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "the model has no slot %d", study->slots[i]);
  cdae_status status = sim_call(study->sim, add_motion, study);
  if (study->summary) summary_finish(study->summary, study->out);
  pool_free(study->pool);
  if (status) fail_with(pool_trap(pool), sim_error(study->sim));
}

cdae_status cdae_sim_summarize(cdae_sim *sim, double until, const int *slots, size_t count, double *summaries) {
  return sim ? pool_run(summarize,
                        &(study){.sim = sim, .until = until, .slots = slots, .count = count, .out = summaries},
                        sim_error(sim))
             : CDAE_ERROR_USAGE;
}

static void verify(pool *pool, void *argument) {
  const study *study = argument;
  if (!study->out) fail(pool_trap(pool), CDAE_ERROR_USAGE, "the array for the errors is NULL");
  verify_run(pool, study->sim, study->until, study->every, study->out);
}

cdae_status cdae_sim_verify(cdae_sim *sim, double until, double every, double *errors) {
  return sim ? pool_run(verify, &(study){.sim = sim, .until = until, .every = every, .out = errors}, sim_error(sim))
             : CDAE_ERROR_USAGE;
}
