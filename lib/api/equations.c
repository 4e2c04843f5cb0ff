/* The equations as numbers, for a caller's own controller or integrator. */
#include "solve/sim.h"

typedef struct {
  double *M, *b, *C, *G;
} terms_request;

/* The rows of C and G go in the order of the multipliers' slots. */
static void write_constraints(cdae_sim *sim, const terms_request *out) {
  const cdae_model *model = sim->model;
  const plant *plant = sim->plant;
  const entry_list *jacobian = &model->live.jacobian;
  if (out->G) ZERO(out->G, (long)model->m * model->n);
  for (int j = 0; j < model->m && out->C; j++)
    out->C[model->multiplier_places[j]] =
        model->mechanism->constraints.items[j].nonholonomic ? plant->violation_rate[j] : plant->violation[j];
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    if (out->G) out->G[(long)model->multiplier_places[each.row] * model->n + each.column] = plant->jacobian[k];
    if (out->b) out->b[each.column] += plant->jacobian[k] * plant->z[each.row];
  }
}

static void find_terms(cdae_sim *sim, void *argument) {
  const terms_request *out = argument;
  sim_settle(sim);
  plant *plant = sim->plant;
  const entry_list *mass = &sim->model->live.mass;
  long n = plant->n;
  int count = plant->dynamics->tape->result_count;
  march_results(sim->march, sim->t, sim->y);
  plant_constraints(plant);
  flow_mix(sim->march->flow, plant->dynamics, plant->mass,
           sim->march->flow->surfaces.count ? NEW(plant_scratch(plant), double, 2L * count) : NULL, count);
  if (out->M) ZERO(out->M, n * n);
  for (int k = 0; k < mass->count && out->M; k++)
    out->M[mass->items[k].row * n + mass->items[k].column] = out->M[mass->items[k].column * n + mass->items[k].row] =
        plant->mass[k];
  if (out->b) COPY(out->b, plant->force, n);
  write_constraints(sim, out);
}

cdae_status cdae_sim_equations(cdae_sim *sim, double *M, double *b, double *C, double *G) {
  return sim_call(sim, find_terms, &(terms_request){M, b, C, G});
}

typedef struct {
  enum { SIZE, START, RESIDUAL, JACOBIAN, PROJECT } task;
  double t, cj;
  const double *y, *yp;
  double *out, *out_rates, *tested;
  size_t *size;
} dae_request;

static dae *present_dae(cdae_sim *sim) {
  sim_settle(sim);
  if (sim->march->sampler->kernel)
    fail(&sim->trap, CDAE_ERROR_USAGE,
         "a model with a sampled input (`every`) is not one DAE; set the input from your own loop");
  if (sim->dae) return sim->dae;
  dae *made = dae_new(sim_option_pool(sim), sim->plant, sim->options.form, true);
  sim->dae_entries = NEW(sim_option_pool(sim), double, made->pattern.count + sim->model->switches.count);
  return sim->dae = made;
}

/* A caller's integrator does not restart at switches, so each call takes the modes of its own point. */
static void evaluate(cdae_sim *sim, dae *dae, const dae_request *request) {
  plant *plant = sim->plant;
  double *modes = sim->dae_entries + dae->pattern.count;
  COPY(modes, plant->modes, sim->model->switches.count);
  plant_load(plant, request->t, request->task == PROJECT ? request->out : request->y);
  plant_classify(plant, false);
  bool finite = true;
  if (request->task == RESIDUAL) finite = dae_residual(dae, request->t, request->y, request->yp, request->out);
  if (request->task == PROJECT) finite = flow_project(sim->march->flow, request->t, request->out);
  if (request->task == JACOBIAN) {
    dae_jacobian(dae, request->t, request->cj, request->y, request->yp, sim->dae_entries);
    ZERO(request->out, (long)dae->size * dae->size);
    for (int k = 0; k < dae->pattern.count; k++)
      request->out[(long)dae->pattern.items[k].row * dae->size + dae->pattern.items[k].column] += sim->dae_entries[k];
  }
  COPY(plant->modes, modes, sim->model->switches.count);
  if (!finite)
    fail(&sim->trap, CDAE_ERROR_SOLVER, "at t = %.9g, the %s", request->t,
         request->task == PROJECT ? "projection does not converge" : "residual is not finite");
}

static void serve_dae(cdae_sim *sim, void *argument) {
  const dae_request *request = argument;
  bool reads = request->task == RESIDUAL || request->task == JACOBIAN;
  bool complete = request->task == SIZE ? request->size != NULL
                                        : request->out && (request->task != START || request->out_rates) &&
                                              (!reads || (request->y && request->yp));
  if (!complete) fail(&sim->trap, CDAE_ERROR_USAGE, "an array is NULL");
  dae *dae = present_dae(sim);
  if (request->task == SIZE) {
    *request->size = (size_t)dae->size;
  } else if (request->task == START) {
    flow_evaluate(sim->march->flow, sim->t, sim->y);
    dae_start(dae, sim->y, sim->march->plan->results, request->out, request->out_rates);
    for (int i = 0; i < dae->size && request->tested; i++) request->tested[i] = dae_is_tested(dae, i);
  } else {
    evaluate(sim, dae, request);
  }
}

cdae_status cdae_dae_size(cdae_sim *sim, size_t *size) {
  return sim_call(sim, serve_dae, &(dae_request){.task = SIZE, .size = size});
}

cdae_status cdae_dae_start(cdae_sim *sim, double *y, double *yp, double *tested) {
  return sim_call(sim, serve_dae, &(dae_request){.task = START, .out = y, .out_rates = yp, .tested = tested});
}

cdae_status cdae_dae_residual(cdae_sim *sim, double t, const double *y, const double *yp, double *residual) {
  return sim_call(sim, serve_dae, &(dae_request){.task = RESIDUAL, .t = t, .y = y, .yp = yp, .out = residual});
}

cdae_status cdae_dae_jacobian(cdae_sim *sim, double t, double cj, const double *y, const double *yp, double *jacobian) {
  return sim_call(sim, serve_dae,
                  &(dae_request){.task = JACOBIAN, .t = t, .cj = cj, .y = y, .yp = yp, .out = jacobian});
}

cdae_status cdae_dae_project(cdae_sim *sim, double t, double *y) {
  return sim_call(sim, serve_dae, &(dae_request){.task = PROJECT, .t = t, .out = y});
}
