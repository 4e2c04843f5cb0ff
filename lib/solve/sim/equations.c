/* The equations as numbers, for a caller's own controller or integrator. */
#include "solve/sim/internal.h"

/* The rows of C and G go in the order of the multipliers' slots. */
void sim_equations(cdae_sim *sim, double *M, double *b, double *C, double *G) {
  sim_use_absolute(sim);
  sim_settle(sim);
  const cdae_model *model = sim->model;
  workspace *ws = sim->ws;
  long n = model->n;
  int count = ws->dynamics->tape->result_count;
  sim_results_at(sim, sim->state->t, sim->state->y);
  workspace_constraints(ws);
  flow_mix(sim->flow, ws->dynamics, ws->mass,
           sim->flow->surfaces.count ? NEW(workspace_scratch(ws), double, 2L * count) : NULL, count);
  if (M) ZERO(M, n * n);
  for (int k = 0; k < model->live.mass.count && M; k++) {
    entry each = model->live.mass.items[k];
    M[each.row * n + each.column] = M[each.column * n + each.row] = ws->mass[k];
  }
  if (b) COPY(b, ws->force, n);
  if (G) ZERO(G, model->m * n);
  for (int j = 0; j < model->m && C; j++)
    C[model->multiplier_places[j]] = model_is_holonomic(model, j) ? ws->violation[j] : ws->violation_rate[j];
  for (int k = 0; k < model->live.jacobian.count; k++) {
    entry each = model->live.jacobian.items[k];
    if (G) G[model->multiplier_places[each.row] * n + each.column] = ws->jacobian[k];
    if (b) b[each.column] += ws->jacobian[k] * ws->z[each.row];
  }
}

static dae *present_dae(cdae_sim *sim) {
  sim_use_absolute(sim);
  sim_settle(sim);
  if (sim->events->sampler->kernel)
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "a model with a sampled input (`every`) is not one DAE; set the input from your own loop");
  model_refuse_events(sim->model, &sim->trap, true, "the form F(t, y, y') = 0, which is one smooth DAE,");
  if (sim->dae) return sim->dae;
  dae *made = dae_new(sim_option_pool(sim), sim->ws, sim->options.form, true);
  sim->dae_entries = NEW(sim_option_pool(sim), double, made->pattern.count);
  return sim->dae = made;
}

/* A caller's integrator does not restart at switches, so each call takes the modes of its own point. */
static void evaluate(cdae_sim *sim, dae *dae, const dae_request *request) {
  state_copy(sim->undo, sim->state, ON(BLOCK_MODES)); /* no set waits, so that is free */
  workspace_load(sim->ws, request->t, request->task == DAE_PROJECT ? request->out : request->y);
  workspace_classify(sim->ws, false);
  bool finite = true;
  if (request->task == DAE_RESIDUAL) finite = dae_residual(dae, request->t, request->y, request->yp, request->out);
  if (request->task == DAE_PROJECT) finite = flow_project(sim->flow, request->t, request->out);
  if (request->task == DAE_JACOBIAN) {
    dae_jacobian(dae, request->t, request->cj, request->y, request->yp, sim->dae_entries);
    ZERO(request->out, (long)dae->size * dae->size);
    for (int k = 0; k < dae->pattern.count; k++)
      request->out[(long)dae->pattern.items[k].row * dae->size + dae->pattern.items[k].column] += sim->dae_entries[k];
  }
  state_copy(sim->state, sim->undo, ON(BLOCK_MODES));
  if (!finite)
    fail(&sim->trap, CDAE_ERROR_SOLVER, "at t = %.9g, the %s", request->t,
         request->task == DAE_PROJECT ? "projection does not converge" : "residual is not finite");
}

void sim_dae(cdae_sim *sim, const dae_request *request) {
  dae *dae = present_dae(sim);
  if (request->task == DAE_SIZE) {
    *request->size = (size_t)dae->size;
  } else if (request->task == DAE_START) {
    flow_evaluate(sim->flow, sim->state->t, sim->state->y);
    dae_start(dae, sim->state->y, sim->dynamics->results, request->out, request->out_rates);
    for (int i = 0; i < dae->size && request->tested; i++) request->tested[i] = dae_is_tested(dae, i);
  } else {
    evaluate(sim, dae, request);
  }
}
