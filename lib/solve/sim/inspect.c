/* What a simulation can say about itself. */
#include "solve/dynamics/fuse.h"
#include "solve/sim/internal.h"

sim_status sim_inspect(const cdae_sim *sim) {
  bool started = sim_started(sim);
  bool planned = sim->state && sim->scales->rate > 0;
  const double *settings = planned ? sim->ws->settings : NULL;
  return (sim_status){.started = started,
                      .advanced = sim->advanced,
                      .stopped = started && sim->events->stopped,
                      .compiled = started && sim->ws->engine.compiled && sim->options.engine != ENGINE_INTERPRET,
                      .choices = sim->choices.count,
                      .log = &sim->log,
                      .drift = larger(sim->earlier_drift[0], sim->log.counts.drift),
                      .rate_drift = larger(sim->earlier_drift[1], sim->log.counts.rate_drift),
                      .setup_seconds = sim->setup_seconds,
                      .solve_seconds = sim->solve_seconds,
                      .independent = planned ? sim->dynamics->plan.independent : NULL,
                      .basis = planned ? sim->dynamics->plan.basis : NULL,
                      .typical = planned ? sim->scales->typical : NULL,
                      .natural = planned ? sim->scales->natural : NULL,
                      .noise = planned ? sim->scales->noise : NULL,
                      .violation = planned ? sim->scales->violation : NULL,
                      .violation_rate = planned ? sim->scales->violation_rate : NULL,
                      .rank = planned ? (double)sim->dynamics->plan.rank : NAN,
                      .open = planned ? sim->ws->inactive : 0,
                      .sigma = started ? singular_sigma(sim->singular, false) : NAN,
                      .natural_rate = planned ? sim->scales->rate : NAN,
                      .alpha = planned ? settings[sim->model->settings.alpha] : NAN,
                      .beta = planned ? settings[sim->model->settings.beta] : NAN};
}

bool sim_contact_is_closed(const cdae_sim *sim, int index) { return workspace_is_closed(sim->ws, index); }

void sim_take_drift(cdae_sim *sim, double *drift, double *rate_drift) {
  statistics *counts = &sim->log.counts;
  sim->earlier_drift[0] = larger(sim->earlier_drift[0], *drift = counts->drift);
  sim->earlier_drift[1] = larger(sim->earlier_drift[1], *rate_drift = counts->rate_drift);
  counts->drift = counts->rate_drift = 0;
}

void sim_load(cdae_sim *sim, bool results) {
  sim_settle(sim);
  if (results)
    sim_results_at(sim, sim->state->t, sim->state->y);
  else
    workspace_load(sim->ws, sim->state->t, sim->state->y);
}

const double *sim_variables(const cdae_sim *sim) { return sim->ws->x; }

void sim_share(const cdae_sim *sim, workspace *into) {
  COPY(into->x, sim->ws->x, sim->model->layout.start[VAR_WORK]);
  into->engine.version = sim->ws->engine.version;
}

bool *sim_dependent_rows(cdae_sim *sim) {
  sim_load(sim, false);
  return sim->dynamics->plan.spare ? events_dependent_rows(sim->events, workspace_scratch(sim->ws)) : NULL;
}

bool sim_fuse(cdae_sim *sim, pool *pool, workspace *ws, const bool *gates, node_list *accelerations,
              node_list *projection) {
  plan own = sim->dynamics->plan, *plan = &own;
  if (!plan->definite) return false;
  plan->gated = CLONE(pool, bool, plan->gated, ws->m);
  for (int j = 0; j < ws->m && gates; j++) plan->gated[j] |= gates[j];
  *accelerations = fuse_dynamics(pool, ws, plan, true);
  *projection = ws->m ? fuse_projection(pool, ws, plan) : (node_list){0};
  return true;
}

double *state_units(pool *pool, workspace *ws, bool *is_natural) {
  options defaults = options_default();
  workspace_add_terms(ws);
  scales *scales = scales_new(pool, ws, &defaults);
  scales_forget_peaks(scales, NULL);
  scales_find(scales);
  for (int i = 0; i < ws->n; i++) {
    if (scales->natural[i] > 0) scales->typical[i] = scales->natural[i];
    if (is_natural) is_natural[i] = scales->natural[i] > 0;
  }
  return scales->typical;
}
