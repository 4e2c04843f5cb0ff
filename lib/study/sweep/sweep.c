#include "study/sweep/sweep.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"
#include "base/threads.h"
#include "study/control/point.h"
#include <errno.h>
#include <stdlib.h>

enum { USUAL_DRAWS = 100 };
enum { TRIAL_RUNS = 8 }; /* runs tried for a start, if the model's own values have none */

void sweep_changed(cdae_sweep *sweep) {
  pool_free(sweep->prepared);
  sweep->prepared = NULL;
  sweep->runs = 0;
}

static bool is_varied(const cdae_sweep *sweep, int slot) {
  for (int i = 0; i < sweep->variations.count; i++) {
    slot_range slots = sweep->variations.items[i].slots;
    if (slot >= slots.first && slot < slots.first + slots.count) return true;
  }
  return false;
}

void sweep_vary(cdae_sweep *sweep, const char *name, const char *spec) {
  cdae_sim *nominal = sweep->nominal;
  variation made = variation_parse(sweep->pool, nominal, name, spec);
  for (int slot = made.slots.first; slot < made.slots.first + made.slots.count; slot++)
    if (is_varied(sweep, slot))
      fail(sim_trap(nominal), CDAE_ERROR_USAGE, "`%s` is varied twice", sim_model(nominal)->slots.items[slot].name);
  PUSH(sweep->pool, sweep->variations, made);
  sweep_changed(sweep);
}

static long count_of(trap *trap, const char *name, const char *value, long most) {
  double x = 0;
  if (value && (!number_parse(value, &x) || x < 1 || x > (double)most || x != floor(x)))
    fail(trap, CDAE_ERROR_USAGE, "%s must be a whole number from 1 to %ld, not `%s`", name, most, value);
  return (long)x;
}

static int lanes_of(trap *trap, const char *value) {
  int widest = lanes_widest();
  double x = 0;
  if (value && (!number_parse(value, &x) || x < 1 || x > widest || x != floor(x) || widest % (int)x))
    fail(trap, CDAE_ERROR_USAGE, "lanes must be a power of 2, from 1 to the %d that this CPU has, not `%s`", widest,
         value);
  return (int)x;
}

static double time_of(trap *trap, const char *name, const char *value, double usual) {
  double t = usual;
  if (value && (!number_parse(value, &t) || t < 0))
    fail(trap, CDAE_ERROR_USAGE, "%s must be a number of at least 0, not `%s`", name, value);
  return t;
}

void sweep_option(cdae_sweep *sweep, const char *name, const char *value) {
  trap *trap = sim_trap(sweep->nominal);
  if (strcmp(name, "runs") == 0) {
    sweep->draws = count_of(trap, name, value, LIMIT_ROWS);
  } else if (strcmp(name, "threads") == 0) {
    sweep->wanted_threads = (int)count_of(trap, name, value, MOST_THREADS);
  } else if (strcmp(name, "lanes") == 0) {
    sweep->wanted_lanes = lanes_of(trap, value);
  } else if (strcmp(name, "warnings") == 0) {
    if (value && strcmp(value, "first") != 0 && strcmp(value, "all") != 0)
      fail(trap, CDAE_ERROR_USAGE, "warnings must be first or all, not `%s`", value);
    sweep->tells_all_warnings = value && strcmp(value, "all") == 0;
  } else if (strcmp(name, "after") == 0) {
    sweep->after = time_of(trap, name, value, 0);
  } else if (strcmp(name, "until") == 0) {
    sweep->until = time_of(trap, name, value, NAN);
  } else {
    study_sim_option(sweep->nominal, name, value);
  }
  sweep_changed(sweep);
}

static long count_runs(const cdae_sweep *sweep) {
  trap *trap = sim_trap(sweep->nominal);
  double points = 1;
  bool is_random = sim_model(sweep->nominal)->mechanism->draws.count && (sweep->draws || !sweep->variations.count);
  for (int i = 0; i < sweep->variations.count; i++) {
    long count = sweep->variations.items[i].count;
    is_random |= count == 0;
    points *= count ? (double)count : 1;
  }
  double runs = is_random ? points * (double)(sweep->draws ? sweep->draws : USUAL_DRAWS) : points;
  if (runs > LIMIT_ROWS) fail(trap, CDAE_ERROR_LIMIT, "%.3g runs pass the limit of %d", runs, LIMIT_ROWS);
  if (!is_random && sweep->draws && sweep->draws != (long)points)
    fail(
        trap, CDAE_ERROR_USAGE,
        "%ld runs are asked for, but nothing is random, and the grid has %ld point%s\nleave the number of runs out, or "
        "vary something by a percentage, uniform(LO,HI) or normal(MEAN,SD)",
        sweep->draws, (long)points, points == 1 ? "" : "s");
  return (long)runs;
}

static void lay_out_fields(cdae_sweep *sweep) {
  static const char *const measures[FIELDS_OF_A_COLUMN] = {NULL, "min", "max", "rms"};
  const cdae_model *model = sim_model(sweep->nominal);
  pool *pool = sweep->prepared;
  PUSH(pool, sweep->fields, "sweep.run");
  for (int i = 0; i < sweep->variations.count; i++) {
    slot_range slots = sweep->variations.items[i].slots;
    for (int slot = slots.first; slot < slots.first + slots.count; slot++) {
      const char *name = model->slots.items[slot].name;
      PUSH(pool, sweep->fields, model_start_index(model, slot) >= 0 ? string_format(pool, "start(%s)", name) : name);
    }
  }
  sweep->ok_field = sweep->fields.count;
  PUSH(pool, sweep->fields, "sweep.ok");
  PUSH(pool, sweep->fields, "t");
  for (int i = 0; i < (sweep->has_columns ? sweep->wanted_columns.count : model->groups[CDAE_COLUMNS].count); i++) {
    int slot = sweep->has_columns ? sweep->wanted_columns.items[i] : i;
    if (slot == 0 || (model_start_index(model, slot) < 0 && is_varied(sweep, slot)))
      continue; /* it is a field already */
    const char *name = model->slots.items[slot].name;
    PUSH(pool, sweep->columns, slot);
    for (int k = 0; k < FIELDS_OF_A_COLUMN; k++)
      PUSH(pool, sweep->fields, measures[k] ? string_format(pool, "%s(%s)", measures[k], name) : name);
  }
}

static void settle(cdae_sim *sim, void *unused) {
  (void)unused;
  sim_settle(sim);
}

/* Builds the lanes' kernels. They need a plan of pivots, and so a sim that has started. It starts at the model's own
 * values or, if those have no consistent start, at those of one of the first runs. */
static void prepare_lanes(cdae_sweep *sweep) {
  const options *options = sim_options(sweep->nominal);
  pool *pool = sweep->prepared;
  int width = sweep->wanted_lanes ? sweep->wanted_lanes : lanes_widest();
  sweep->lanes = NULL;
  sweep->width = 1;
  if (options->solver != SOLVER_RK || width == 1) return;
  sweep_worker *worker = sweep_worker_new(sweep);
  sweep_row *row = NEW(pool, sweep_row, 1);
  row->fields = NEW(pool, double, sweep->fields.count + sweep_trace_size(sweep));
  row->trace = row->fields + sweep->fields.count;
  sim_option(worker->sim, "engine", "interpret");
  for (bool started = sim_call(worker->sim, settle, NULL) == CDAE_OK; !started; row->run++) {
    if (sim_error(worker->sim)->status == CDAE_ERROR_MEMORY) fail_with(pool_trap(pool), sim_error(worker->sim));
    if (row->run == TRIAL_RUNS) return;
    started = !isnan(sweep_worker_start(worker, row));
  }
  int_list slots = {0};
  for (int i = 0; i < sweep->columns.count; i++) PUSH(pool, slots, sweep->columns.items[i]);
  for (int i = 0; i < sweep->traced.count && !sweep->is_envelope; i++) PUSH(pool, slots, sweep->traced.items[i]);
  const cdae_model *model = sweep->lane_model = sim_model(worker->sim);
  graph *graph = graph_copy(pool, model->graph);
  sweep->channels = channels_new(pool, model, graph, slots.items, slots.count, sweep->columns.count, NULL);
  int_list traced = sweep->traced;
  sweep->enveloped = sweep->is_envelope
                         ? channels_new(pool, model, graph, traced.items, traced.count, traced.count, sweep->channels)
                         : NULL;
  node_list roots = (sweep->enveloped ? sweep->enveloped : sweep->channels)->roots;
  sweep->lanes = lane_program_new(pool, worker->sim, options, width, graph, roots);
  if (sweep->lanes) sweep->width = width;
}

void sweep_prepare(cdae_sweep *sweep) {
  if (sweep->runs) return;
  trap *trap = sim_trap(sweep->nominal);
  if (sweep->variations.count == 0 && !sim_model(sweep->nominal)->mechanism->draws.count)
    fail(trap, CDAE_ERROR_USAGE, "a sweep needs something to vary");
  if (sweep->after > 0 && sweep->after >= sweep->until)
    fail(trap, CDAE_ERROR_USAGE, "after is %.9g, which leaves nothing to sum up, since the runs end at %.9g",
         sweep->after, sweep->until);
  options_check(trap, sim_options(sweep->nominal));
  long runs = count_runs(sweep);
  sweep_changed(sweep);
  sweep->prepared = pool_child(sweep->pool);
  ZERO(&sweep->columns, 1);
  ZERO(&sweep->fields, 1);
  ZERO(&sweep->workers, 1);
  lay_out_fields(sweep);
  sweep->cancelled = false;
  prepare_lanes(sweep);
  sweep->runs = runs;
}
