/* Makes, clones and frees a simulation, and keeps its observers. */
#include "solve/sim/internal.h"
#include <stdlib.h>

cdae_sim *sim_new(const cdae_model *model, cdae_error *error) {
  cdae_sim *sim = calloc(1, sizeof *sim);
  if (sim) sim->pool = sim->log.pool = pool_root(&sim->trap);
  if (!sim || !sim->pool) {
    error_set(error, CDAE_ERROR_MEMORY, "out of memory");
    free(sim);
    return NULL;
  }
  sim->model = model->source;
  sim->options = options_default();
  return sim;
}

void sim_free(cdae_sim *sim) {
  if (sim) pool_free(sim->pool);
  free(sim);
}

typedef struct {
  void (*body)(cdae_sim *, void *);
  cdae_sim *sim;
  void *argument;
} bound_call;

static void call_bound(void *argument) {
  const bound_call *call = argument;
  call->body(call->sim, call->argument);
}

cdae_status sim_call(cdae_sim *sim, void (*body)(cdae_sim *, void *), void *argument) {
  if (!sim) return CDAE_ERROR_USAGE;
  cdae_status status = trap_run(&sim->trap, call_bound, &(bound_call){body, sim, argument});
  if (status) sim->error = sim->trap.error;
  return status;
}

cdae_error *sim_error(const cdae_sim *sim) { return (cdae_error *)&sim->error; }
trap *sim_trap(cdae_sim *sim) { return &sim->trap; }
pool *sim_pool(const cdae_sim *sim) { return sim->pool; }
const cdae_model *sim_model(const cdae_sim *sim) { return sim->model; }

pool *sim_option_pool(cdae_sim *sim) {
  if (!sim->option_pool) sim->option_pool = pool_child(sim->pool);
  return sim->option_pool;
}

void sim_drop_option_pool(cdae_sim *sim) {
  pool_free(sim->option_pool);
  sim->option_pool = NULL;
  sim->solver = sim->active = NULL;
  sim->row_kernel = NULL;
  sim->dae = NULL;
}

static void take_over(cdae_sim *clone, void *argument) {
  const cdae_sim *original = argument;
  sim_differentiate(clone, original->choices.items, original->choices.count);
  if (!original->state) return;
  sim_equip(clone);
  state_copy(clone->state, original->state, blocks_from_caller());
  for (int i = 0; i < original->ws->callbacks.count; i++) {
    callback each = original->ws->callbacks.items[i];
    if (!sim_law_of(clone, each.first))
      PUSH(clone->ws->pool, clone->ws->callbacks, each); /* a study's laws are its own */
  }
}

static void release(void *sim) { sim_free(sim); }

cdae_sim *sim_clone(pool *pool, const cdae_sim *original) {
  cdae_error error;
  cdae_sim *clone = sim_new(original->model, &error);
  if (!clone) fail_with(pool_trap(pool), &error);
  pool_defer(pool, release, clone);
  clone->options = original->options;
  clone->streams = original->streams;
  sim_monitor(clone, original->observers.on_progress, original->observers.user);
  if (sim_call(clone, take_over, (void *)original)) fail_with(pool_trap(pool), &clone->error);
  return clone;
}

void sim_monitor(cdae_sim *sim, cdae_monitor monitor, void *user) {
  sim->observers.on_progress = monitor;
  sim->observers.user = user;
}

void sim_listen(cdae_sim *sim, cdae_event_callback callback, void *user) {
  sim->listener = (sim_observer){.user = user, .on_event = callback};
}

void sim_choose_streams(cdae_sim *sim, long run) { sim->streams = run; }

static sim_observer **link_to(cdae_sim *sim, const sim_observer *observer) {
  sim_observer **link = &sim->observers.next;
  while (*link != observer) link = &(*link)->next;
  return link;
}

void sim_observe(cdae_sim *sim, sim_observer *observer) { *link_to(sim, observer->next = NULL) = observer; }
void sim_unobserve(cdae_sim *sim, const sim_observer *observer) { *link_to(sim, observer) = observer->next; }
void sim_warn(cdae_sim *sim, const char *message) { log_warn(&sim->log, WARN_EACH, "%s", message); }
