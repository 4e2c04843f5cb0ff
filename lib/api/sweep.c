/* Sweeps: checks of the arguments, and the trap around each call. */
#include "study/sweep/sweep.h"

#include "base/limits.h"

typedef struct {
  cdae_sweep *sweep;
  const char *name, *text;
  const int *slots;
  const double *times;
  size_t count, time_count, skip;
  cdae_sweep_callback row;
  void *user;
  bool is_envelope;
} call;

static cdae_status attempt(void (*body)(cdae_sim *, void *), call call) {
  return sim_call(call.sweep ? call.sweep->nominal : NULL, body, &call);
}

static void make(cdae_sim *nominal, void *out) {
  cdae_sweep *made = NEW(sim_pool(nominal), cdae_sweep, 1);
  made->nominal = nominal;
  made->pool = sim_pool(nominal);
  made->until = NAN;
  *(cdae_sweep **)out = made;
}

cdae_sweep *cdae_sweep_new(const cdae_model *model, cdae_error *error) {
  cdae_sim *nominal = cdae_sim_new(model, error);
  cdae_sweep *made = NULL;
  if (nominal && sim_call(nominal, make, &made)) {
    if (error) *error = *sim_error(nominal);
    sim_free(nominal);
  }
  return made;
}

void cdae_sweep_free(cdae_sweep *sweep) {
  if (!sweep) return;
  sweep_changed(sweep);
  sim_free(sweep->nominal);
}

const cdae_error *cdae_sweep_error(const cdae_sweep *sweep) {
  static const cdae_error no_sweep = {.status = CDAE_ERROR_USAGE, .message = "the sweep is NULL"};
  return sweep ? sim_error(sweep->nominal) : &no_sweep;
}

static void vary(cdae_sim *nominal, void *argument) {
  const call *call = argument;
  if (!call->name || !call->text) fail(sim_trap(nominal), CDAE_ERROR_USAGE, "the name or the spec is NULL");
  sweep_vary(call->sweep, call->name, call->text);
}

cdae_status cdae_sweep_vary(cdae_sweep *sweep, const char *name, const char *spec) {
  return attempt(vary, (call){.sweep = sweep, .name = name, .text = spec});
}

static void set_option(cdae_sim *nominal, void *argument) {
  const call *call = argument;
  if (!call->name) fail(sim_trap(nominal), CDAE_ERROR_USAGE, "the name is NULL");
  sweep_option(call->sweep, call->name, call->text);
}

cdae_status cdae_sweep_option(cdae_sweep *sweep, const char *name, const char *value) {
  return attempt(set_option, (call){.sweep = sweep, .name = name, .text = value});
}

static int_list checked_slots(cdae_sim *nominal, const call *call) {
  if (model_check_slots(sim_model(nominal), call->slots, call->count, sim_error(nominal)))
    fail_with(sim_trap(nominal), sim_error(nominal));
  return (int_list){CLONE(sim_pool(nominal), int, call->slots, (long)call->count), (int)call->count, 0};
}

static void set_columns(cdae_sim *nominal, void *argument) {
  const call *call = argument;
  call->sweep->wanted_columns = checked_slots(nominal, call);
  call->sweep->has_columns = true;
  sweep_changed(call->sweep);
}

cdae_status cdae_sweep_columns(cdae_sweep *sweep, const int *slots, size_t count) {
  return attempt(set_columns, (call){.sweep = sweep, .slots = slots, .count = count});
}

static void set_trace(cdae_sim *nominal, void *argument) {
  const call *call = argument;
  int_list slots = checked_slots(nominal, call);
  if (call->time_count && !call->times) fail(sim_trap(nominal), CDAE_ERROR_USAGE, "the array of times is NULL");
  if ((double)call->time_count * slots.count * (call->is_envelope ? 2 : 1) > LIMIT_ENTRIES)
    fail(sim_trap(nominal), CDAE_ERROR_LIMIT, "%d slots at %zu times pass the limit of %d numbers in a trace",
         slots.count, call->time_count, LIMIT_ENTRIES);
  double_list times = {0};
  for (size_t k = 0; k < call->time_count && slots.count; k++) {
    if (!(isfinite(call->times[k]) && (k ? call->times[k] > call->times[k - 1] : call->times[k] >= 0)))
      fail(sim_trap(nominal), CDAE_ERROR_USAGE, "the times of a trace must be finite, at least 0, and rising");
    PUSH(sim_pool(nominal), times, call->times[k]);
  }
  call->sweep->traced = slots;
  call->sweep->times = times;
  call->sweep->is_envelope = call->is_envelope && times.count;
  sweep_changed(call->sweep);
}

cdae_status cdae_sweep_trace(cdae_sweep *sweep, const int *slots, size_t count, const double *times,
                             size_t time_count) {
  return attempt(set_trace,
                 (call){.sweep = sweep, .slots = slots, .count = count, .times = times, .time_count = time_count});
}

cdae_status cdae_sweep_envelope(cdae_sweep *sweep, const int *slots, size_t count, const double *times,
                                size_t time_count) {
  return attempt(set_trace, (call){.sweep = sweep,
                                   .slots = slots,
                                   .count = count,
                                   .times = times,
                                   .time_count = time_count,
                                   .is_envelope = true});
}

static void prepare(cdae_sim *nominal, void *argument) {
  (void)nominal;
  sweep_prepare(((const call *)argument)->sweep);
}

cdae_status cdae_sweep_size(cdae_sweep *sweep, size_t *runs, size_t *fields) {
  cdae_status status = attempt(prepare, (call){.sweep = sweep});
  if (status || !sweep) return status;
  if (runs) *runs = (size_t)sweep->runs;
  if (fields) *fields = (size_t)sweep->fields.count;
  return CDAE_OK;
}

cdae_status cdae_sweep_values(cdae_sweep *sweep, size_t skip, double *values, size_t count) {
  cdae_status status = cdae_sweep_size(sweep, NULL, NULL);
  if (status || !sweep) return status;
  if (!values || count != (size_t)sweep->ok_field - 1 || skip >= (size_t)sweep->runs)
    return error_set(sim_error(sweep->nominal), CDAE_ERROR_USAGE, "the sweep has %ld runs of %d varied values each",
                     sweep->runs, sweep->ok_field - 1);
  variations_draw(&sweep->variations, sim_options(sweep->nominal)->seed, (long)skip, values);
  return CDAE_OK;
}

const char *cdae_sweep_field(cdae_sweep *sweep, size_t index) {
  size_t count = 0;
  return cdae_sweep_size(sweep, NULL, &count) == CDAE_OK && index < count ? sweep->fields.items[index] : NULL;
}

static void run(cdae_sim *nominal, void *argument) {
  (void)nominal;
  const call *call = argument;
  sweep_prepare(call->sweep);
  size_t runs = (size_t)call->sweep->runs;
  size_t first = call->skip < runs ? call->skip : runs;
  size_t end = call->count < runs - first ? first + call->count : runs;
  sweep_run(call->sweep, (long)first, (long)end, call->row, call->user);
}

cdae_status cdae_sweep_run(cdae_sweep *sweep, size_t skip, size_t count, cdae_sweep_callback row, void *user) {
  return attempt(run, (call){.sweep = sweep, .skip = skip, .count = count, .row = row, .user = user});
}

void cdae_sweep_monitor(cdae_sweep *sweep, int (*monitor)(void *user), void *user) {
  if (!sweep) return;
  sweep->monitor = monitor;
  sweep->monitor_user = user;
}

double cdae_sweep_stat(const cdae_sweep *sweep, const char *name) {
  if (!sweep || !name) return NAN;
  if (strcmp(name, "runs") == 0) return (double)sweep->last.runs;
  if (strcmp(name, "failed") == 0) return (double)sweep->last.failed;
  if (strcmp(name, "in_lanes") == 0) return (double)sweep->last.in_lanes;
  if (strcmp(name, "lanes") == 0) return sweep->last.lanes;
  return strcmp(name, "threads") == 0 ? (double)sweep->last.threads : NAN;
}
