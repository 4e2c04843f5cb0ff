/* Simulations: checks of the arguments, and the trap around each call. */
#include "solve/sim.h"
#include "study/control/point.h"

cdae_sim *cdae_sim_new(const cdae_model *model, cdae_error *error) {
  if (!model) error_set(error, CDAE_ERROR_USAGE, "the model is NULL");
  return model ? sim_new(model, error) : NULL;
}

void cdae_sim_free(cdae_sim *sim) { sim_free(sim); }
double cdae_sim_time(const cdae_sim *sim) { return sim ? sim_time(sim) : NAN; }
int cdae_sim_stopped(const cdae_sim *sim) { return sim && sim_inspect(sim).stopped; }

const cdae_error *cdae_sim_error(const cdae_sim *sim) {
  static const cdae_error no_sim = {.status = CDAE_ERROR_USAGE, .message = "the sim is NULL"};
  return sim ? sim_error(sim) : &no_sim;
}

typedef struct {
  bool by_name;
  const char *name, *text;
  int slot;
  size_t count;
  const double *in;
  double *out;
  cdae_law law;
  void *user;
} access;

static slot_range named_slots(cdae_sim *sim, const char *name) {
  if (!name) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the name is NULL");
  slot_range found = model_find(sim_model(sim), name);
  if (found.count == 0) model_refuse_name(sim_model(sim), sim_trap(sim), name);
  return found;
}

static slot_range accessed_slots(cdae_sim *sim, const access *access, bool has_values) {
  int total = sim_model(sim)->slots.count;
  if (access->by_name) {
    slot_range found = named_slots(sim, access->name);
    if (access->count != (size_t)found.count && (has_values || access->count))
      fail(sim_trap(sim), CDAE_ERROR_USAGE, "`%s` has %d value%s, not %zu", access->name, found.count,
           found.count == 1 ? "" : "s", access->count);
    return found;
  }
  if (access->slot < 0 || access->slot > total || access->count > (size_t)(total - access->slot))
    fail(sim_trap(sim), CDAE_ERROR_USAGE, "%zu slots from slot %d do not lie among the model's %d", access->count,
         access->slot, total);
  return (slot_range){access->slot, (int)access->count};
}

static void write_values(cdae_sim *sim, void *argument) {
  const access *access = argument;
  sim_write(sim, accessed_slots(sim, access, access->in != NULL), access->in);
}

static void read_values(cdae_sim *sim, void *argument) {
  const access *access = argument;
  slot_range slots = accessed_slots(sim, access, true);
  if (!access->out && slots.count) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the array for the values is NULL");
  sim_read(sim, slots, access->out);
}

cdae_status cdae_sim_set(cdae_sim *sim, const char *name, const double *values, size_t count) {
  return sim_call(sim, write_values, &(access){.by_name = true, .name = name, .in = values, .count = count});
}

cdae_status cdae_sim_get(cdae_sim *sim, const char *name, double *values, size_t count) {
  return sim_call(sim, read_values, &(access){.by_name = true, .name = name, .out = values, .count = count});
}

cdae_status cdae_sim_write(cdae_sim *sim, int slot, const double *values, size_t count) {
  return sim_call(sim, write_values, &(access){.slot = slot, .in = values, .count = count});
}

cdae_status cdae_sim_read(cdae_sim *sim, int slot, double *values, size_t count) {
  return sim_call(sim, read_values, &(access){.slot = slot, .out = values, .count = count});
}

static void set_option(cdae_sim *sim, void *argument) {
  const access *access = argument;
  if (!access->name) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the name is NULL");
  study_sim_option(sim, access->name, access->text);
}

cdae_status cdae_sim_option(cdae_sim *sim, const char *name, const char *value) {
  return sim_call(sim, set_option, &(access){.name = name, .text = value});
}

static void set_law(cdae_sim *sim, void *argument) {
  const access *access = argument;
  sim_law(sim, named_slots(sim, access->name), access->law, access->user, true);
}

cdae_status cdae_sim_law(cdae_sim *sim, const char *name, cdae_law law, void *user) {
  return sim_call(sim, set_law, &(access){.name = name, .law = law, .user = user});
}

static void advance(cdae_sim *sim, void *t) { sim_advance(sim, *(double *)t); }
cdae_status cdae_sim_advance(cdae_sim *sim, double t) { return sim_call(sim, advance, &t); }

cdae_status cdae_sim_reset(cdae_sim *sim) {
  if (sim) sim_reset(sim);
  return sim ? CDAE_OK : CDAE_ERROR_USAGE;
}

static void find_duration(cdae_sim *sim, void *out) {
  if (!out) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the place for the duration is NULL");
  *(double *)out = sim_duration(sim);
}

cdae_status cdae_sim_duration(cdae_sim *sim, double *duration) { return sim_call(sim, find_duration, duration); }

typedef struct {
  double until, every;
  cdae_row_callback row;
  void *user;
} run_request;

static void run(cdae_sim *sim, void *argument) {
  const run_request *request = argument;
  sim_run(sim, request->until, request->every, request->row, request->user);
}

cdae_status cdae_sim_run(cdae_sim *sim, double until, double every, cdae_row_callback row, void *user) {
  return sim_call(sim, run, &(run_request){until, every, row, user});
}

void cdae_sim_monitor(cdae_sim *sim, cdae_monitor monitor, void *user) {
  if (sim) sim_monitor(sim, monitor, user);
}

void cdae_sim_events(cdae_sim *sim, cdae_event_callback callback, void *user) {
  if (sim) sim_listen(sim, callback, user);
}
