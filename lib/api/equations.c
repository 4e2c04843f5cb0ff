/* The equations as numbers, for a caller's own controller or integrator. */
#include "solve/sim.h"

typedef struct {
  double *M, *b, *C, *G;
} terms_request;

static void find_terms(cdae_sim *sim, void *argument) {
  const terms_request *out = argument;
  sim_equations(sim, out->M, out->b, out->C, out->G);
}

cdae_status cdae_sim_equations(cdae_sim *sim, double *M, double *b, double *C, double *G) {
  return sim_call(sim, find_terms, &(terms_request){M, b, C, G});
}

static void serve_dae(cdae_sim *sim, void *argument) {
  const dae_request *request = argument;
  bool reads = request->task == DAE_RESIDUAL || request->task == DAE_JACOBIAN;
  bool complete = request->task == DAE_SIZE ? request->size != NULL
                                            : request->out && (request->task != DAE_START || request->out_rates) &&
                                                  (!reads || (request->y && request->yp));
  if (!complete) fail(sim_trap(sim), CDAE_ERROR_USAGE, "an array is NULL");
  sim_dae(sim, request);
}

cdae_status cdae_dae_size(cdae_sim *sim, size_t *size) {
  return sim_call(sim, serve_dae, &(dae_request){.task = DAE_SIZE, .size = size});
}

cdae_status cdae_dae_start(cdae_sim *sim, double *y, double *yp, double *tested) {
  return sim_call(sim, serve_dae, &(dae_request){.task = DAE_START, .out = y, .out_rates = yp, .tested = tested});
}

cdae_status cdae_dae_residual(cdae_sim *sim, double t, const double *y, const double *yp, double *residual) {
  return sim_call(sim, serve_dae, &(dae_request){.task = DAE_RESIDUAL, .t = t, .y = y, .yp = yp, .out = residual});
}

cdae_status cdae_dae_jacobian(cdae_sim *sim, double t, double cj, const double *y, const double *yp, double *jacobian) {
  return sim_call(sim, serve_dae,
                  &(dae_request){.task = DAE_JACOBIAN, .t = t, .cj = cj, .y = y, .yp = yp, .out = jacobian});
}

cdae_status cdae_dae_project(cdae_sim *sim, double t, double *y) {
  return sim_call(sim, serve_dae, &(dae_request){.task = DAE_PROJECT, .t = t, .out = y});
}
