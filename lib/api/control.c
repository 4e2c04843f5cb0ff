/* Operating points, linear models and inverse dynamics: checks of the arguments. */
#include "study/control/branch.h"
#include "study/control/inverse.h"
#include "study/control/linear.h"

static bool is_usable(const cdae_model *model, const char *what, cdae_error *error) {
  if (!model) error_set(error, CDAE_ERROR_USAGE, "the %s is NULL", what);
  if (model && model->attach)
    error_set(error, CDAE_ERROR_USAGE, "this is a model of inverse dynamics; use the model that it was made from");
  return model && !model->attach;
}

cdae_point *cdae_point_equilibrium(cdae_sim *sim, const char *tracks, const char *free_names, cdae_error *error) {
  if (!is_usable(sim ? sim_model(sim) : NULL, "sim", error)) return NULL;
  return point_new(sim, point_at_rest, &(trim){.tracks = tracks, .free_names = free_names}, error);
}

typedef struct {
  const cdae_sim *sim;
  branch_request request;
} branch_call;

static void follow_branch(pool *scratch, void *argument) {
  const branch_call *call = argument;
  if (!call->request.name || !call->request.take || (call->request.count && !call->request.values))
    fail(pool_trap(scratch), CDAE_ERROR_USAGE, "a branch needs a name, values and a callback, not NULL");
  branch_follow(scratch, call->sim, &call->request);
}

cdae_status cdae_sim_branch(cdae_sim *sim, const char *name, const double *values, size_t count, const char *tracks,
                            const char *free_names, cdae_branch_callback take, void *user) {
  if (!sim || !is_usable(sim_model(sim), "sim", sim_error(sim))) return CDAE_ERROR_USAGE;
  return pool_run(follow_branch, &(branch_call){sim, {name, values, count, tracks, free_names, take, user}},
                  sim_error(sim));
}

cdae_point *cdae_point_present(cdae_sim *sim, cdae_error *error) {
  return is_usable(sim ? sim_model(sim) : NULL, "sim", error) ? point_new(sim, point_at_present, NULL, error) : NULL;
}

static const char *entry_of(const string_list *list, int index) {
  return list && index >= 0 && index < list->count ? list->items[index] : NULL;
}

const double *cdae_point_slots(const cdae_point *point) { return point ? point->slots : NULL; }
const char *cdae_point_warning(const cdae_point *point, int index) {
  return entry_of(point ? &point->warnings : NULL, index);
}
void cdae_point_free(cdae_point *point) { handle_free(point); }

cdae_linear *cdae_linearize(const cdae_point *point, const char *coordinates, int closed_loop, cdae_error *error) {
  if (!is_usable(point ? point->model : NULL, "point", error)) return NULL;
  return linear_new((linear_request){.point = point, .coordinates = coordinates, .closed_loop = closed_loop != 0},
                    error);
}

cdae_linear *cdae_linearize_modes(const cdae_point *point, int count, int closed_loop, cdae_error *error) {
  if (!is_usable(point ? point->model : NULL, "point", error)) return NULL;
  if (count < 1) error_set(error, CDAE_ERROR_USAGE, "the count of modes must be at least 1, not %d", count);
  return count < 1
             ? NULL
             : linear_new((linear_request){.point = point, .closed_loop = closed_loop != 0, .modes = count}, error);
}

typedef struct {
  cdae_linear *linear;
  double period;
} sample_call;

static void sample(pool *scratch, void *argument) {
  const sample_call *call = argument;
  linear_discretize(call->linear, scratch, call->period);
}

cdae_status cdae_linear_sample(cdae_linear *linear, double period, cdae_error *error) {
  if (!is_usable(linear ? linear->model : NULL, "linear model", error)) return CDAE_ERROR_USAGE;
  return pool_run(sample, &(sample_call){linear, period}, error);
}

static int index_among(const char *name, const char *const *names, int count) {
  for (int i = 0; i < count && name; i++)
    if (strcmp(name, names[i]) == 0) return i;
  return -1;
}

const double *cdae_linear_matrix(const cdae_linear *linear, const char *name, int *rows, int *columns) {
  static const char *const names[] = {"A",
                                      "B",
                                      "C",
                                      "D",
                                      "mass",
                                      "damping",
                                      "stiffness",
                                      "forcing",
                                      "eigenvalues",
                                      "eigenvectors",
                                      "sampled_eigenvalues",
                                      "sampled_period"};
  int index = index_among(name, names, COUNT_OF(names));
  matrix found = {0};
  if (linear && index >= 0)
    found = (matrix[]){linear->A,
                       linear->B,
                       linear->C,
                       linear->D,
                       linear->mass,
                       linear->damping,
                       linear->stiffness,
                       linear->forcing,
                       linear->eigenvalues,
                       linear->eigenvectors,
                       linear->sampled_eigenvalues,
                       linear->sampled_period}[index];
  if (rows) *rows = found.rows;
  if (columns) *columns = found.columns;
  return found.values;
}

const char *cdae_linear_text(const cdae_linear *linear, const char *list, int index) {
  static const char *const names[] = {"coordinates", "states", "inputs", "outputs", "contacts", "warnings"};
  int which = index_among(list, names, COUNT_OF(names));
  if (!linear || which < 0) return NULL;
  const string_list *lists[] = {&linear->coordinates, &linear->states,   &linear->inputs,
                                &linear->outputs,     &linear->contacts, &linear->warnings};
  return entry_of(lists[which], index);
}

void cdae_linear_free(cdae_linear *linear) { handle_free(linear); }

typedef struct {
  const cdae_model *model;
  const char *tracks, *free_names;
  cdae_model *made;
} inverse_request;

static void derive_inverse(pool *scratch, void *argument) {
  inverse_request *request = argument;
  request->made = inverse_build(scratch, request->model, request->tracks, request->free_names);
}

cdae_model *cdae_model_inverse(const cdae_model *model, const char *tracks, const char *free_names, cdae_error *error) {
  inverse_request request = {model, tracks, free_names, NULL};
  if (is_usable(model, "model", error)) pool_run(derive_inverse, &request, error);
  return request.made;
}
