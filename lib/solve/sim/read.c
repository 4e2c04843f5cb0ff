/* Rows: every slot at one time. */
#include "base/limits.h"
#include "solve/sim/internal.h"

static const double last_row_share = 1e-12; /* a row that is so near to the end, as a share of it, is the last one */

static void make_row_kernel(cdae_sim *sim) {
  const cdae_model *model = sim->model;
  pool *scratch = workspace_scratch(sim->ws);
  node_list roots = {0};
  for (int i = 0; i < model->slots.count; i++)
    PUSH(scratch, roots, model->slots.items[i].value == NO_NODE ? NODE_ZERO : model->slots.items[i].value);
  nodes_append(scratch, &roots, model->live.violation, model->m);
  nodes_append(scratch, &roots, model->live.violation_rate, model->m);
  sim->row_kernel =
      workspace_kernel(sim->ws, sim_option_pool(sim), roots.items, roots.count, sim->options.engine == ENGINE_AUTO);
}

static void warn_of_column(cdae_sim *sim, double t) {
  int slot = 0;
  while (isfinite(sim->row[slot])) slot++;
  log_warn(&sim->log, WARN_COLUMN, "at t = %.9g, `%s` is not a finite number", t, sim->model->slots.items[slot].name);
}

static void evaluate(cdae_sim *sim, double t, const double *y, kernel *kernel, double *row, int drift_place) {
  int m = sim->model->m;
  int count = kernel->tape->result_count;
  sim->ws->held[sim->model->held.just_after] = t + INSTANT * t;
  sim_results_at(sim, t, y);
  flow_mix(sim->flow, kernel, row, row + count, count);
  double *violations = row + count - 2L * m;
  workspace_mask_rows(sim->ws, violations);
  row[drift_place] = largest_size(violations, m);
  row[drift_place + 1] = largest_size(violations + m, m);
  if (sim->tables) tables_check(sim);
}

void sim_evaluate_at(cdae_sim *sim, double t, kernel *kernel, double *out) {
  sim_state_at(sim, t, sim->spare);
  kernel->engine->version = sim->ws->engine.version;
  evaluate(sim, t, sim->spare, kernel, out, 0);
}

static void fill_row(cdae_sim *sim, double t, const double *y) {
  if (!sim->row_kernel) make_row_kernel(sim);
  evaluate(sim, t, y, sim->row_kernel, sim->row, sim->model->drift_slot);
  if (!sim->log.warned[WARN_COLUMN] && !all_finite(sim->row, sim->model->slots.count)) warn_of_column(sim, t);
}

const double *sim_row(cdae_sim *sim) {
  sim_settle(sim);
  if (!sim->row_is_current) fill_row(sim, sim->state->t, sim->state->y);
  sim->row_is_current = true;
  return sim->row;
}

const double *sim_row_at(cdae_sim *sim, double t) {
  sim_state_at(sim, t, sim->spare);
  sim->row_is_current = false;
  fill_row(sim, t, sim->spare);
  return sim->row;
}

void sim_visit(cdae_sim *sim, double t) {
  sim_state_at(sim, t, sim->spare);
  workspace_load(sim->ws, t, sim->spare);
}

double sim_time(const cdae_sim *sim) { return sim->state ? sim->state->t : 0; }

void sim_read(cdae_sim *sim, slot_range slots, double *values) {
  sim_settle(sim);
  const cdae_model *model = sim->model;
  for (int i = 0; i < slots.count; i++) {
    node value = model->slots.items[slots.first + i].value;
    int index = -1;
    if (slots.first + i > 0 && value != NO_NODE && graph_op(model->graph, value) == OP_VARIABLE)
      index = model->layout.start[graph_at(model->graph, value).a] + graph_at(model->graph, value).b - 1;
    if (index < 0 || index >= model->size) {
      COPY(values, sim_row(sim) + slots.first, slots.count);
      return;
    }
    values[i] = sim->state->y[index];
  }
}

/* `every` as a whole number over a power of ten, where it is one, so that the third row of 0.1 is at 0.3. */
typedef struct {
  double units, per;
} spacing;

static spacing as_decimal(double every) {
  enum { MOST_DECIMALS = 20, MOST_UNITS = 1000000000 }; /* as people type; a power of ten is exact up to 1e22 */
  double per = 1;
  for (int digits = 0; digits < MOST_DECIMALS && every * per < MOST_UNITS; digits++, per *= 10)
    if (fabs(round(every * per) / per - every) <= 2 * DBL_EPSILON * every) return (spacing){round(every * per), per};
  return (spacing){every, 1};
}

static void give_row(cdae_sim *sim, cdae_row_callback row, void *user) {
  if (row && row(user, sim_row(sim))) fail(&sim->trap, CDAE_CANCELLED, "cancelled at t = %.9g", sim_time(sim));
}

void sim_run(cdae_sim *sim, double until, double every, cdae_row_callback row, void *user) {
  if (!(until >= sim_time(sim) && until <= DBL_MAX))
    fail(&sim->trap, CDAE_ERROR_USAGE, "the end time must be a finite number of at least %.17g, not %g", sim_time(sim),
         until);
  if (!(every >= 0 && every <= DBL_MAX))
    fail(&sim->trap, CDAE_ERROR_USAGE, "the time between rows must be above 0, not %g", every);
  if (every == 0) every = larger(until / USUAL_ROWS, DBL_MIN);
  if (until / every > LIMIT_ROWS)
    fail(&sim->trap, CDAE_ERROR_LIMIT, "a row every %g until %g passes the limit of %d rows", every, until, LIMIT_ROWS);
  give_row(sim, row, user);
  sim_settle(sim);
  if (sim->log.events.count) sim_advance(sim, sim_time(sim));
  sim_expect_end(sim, until);
  spacing spacing = as_decimal(every);
  for (long k = (long)(sim_time(sim) * (1 + 2 * INSTANT) / every) + 1; sim_time(sim) < until && !sim->events->stopped;
       k++) {
    double t = (double)k * spacing.units / spacing.per;
    sim_advance(sim, t < until * (1 - last_row_share) ? t : until);
    give_row(sim, row, user);
  }
}
