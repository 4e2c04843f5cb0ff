/* Uses of the library, for allocations.c. Each gives one number, or fills the error and returns false. */
#ifndef CDAE_TESTS_SCENARIOS_H
#define CDAE_TESTS_SCENARIOS_H

#include <cdae/cdae.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  const char *name;
  bool (*study)(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result);
  const char *file, *set; /* the model, which has a parameter g */
  const char *option, *value;
} scenario;

static bool passes(const cdae_sim *sim, cdae_status status, cdae_error *error) {
  if (status) *error = *cdae_sim_error(sim);
  return !status;
}

static bool simulate(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  return passes(sim, cdae_sim_run(sim, 0.02, 0.01, NULL, NULL), error) &&
         passes(sim, cdae_sim_get(sim, "system.energy", result, 1), error) &&
         passes(sim, cdae_sim_set(sim, "g", &(double){5}, 1), error) &&
         passes(sim, cdae_sim_advance(sim, 0.04), error) &&
         passes(sim, cdae_sim_get(sim, "system.energy", result, 1), error);
}

static bool differentiate(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  int slot = cdae_model_find(model, "g");
  return passes(sim, cdae_sim_differentiate(sim, &slot, 1), error) && passes(sim, cdae_sim_advance(sim, 0.03), error) &&
         passes(sim, cdae_sim_derivatives(sim, cdae_model_find(model, "system.energy"), result, 1), error);
}

static bool summarize(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  int slots[] = {cdae_model_find(model, "result"), cdae_model_first(model, CDAE_MULTIPLIERS),
                 cdae_model_first(model, CDAE_OUTPUTS)};
  double summaries[3][CDAE_SUMMARY_SIZE] = {0};
  bool done = passes(sim, cdae_sim_summarize(sim, 0.02, slots, 3, *summaries), error);
  *result = summaries[1][CDAE_RMS];
  return done;
}

static bool restore(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  char saved[4096];
  return passes(sim, cdae_sim_save(sim, saved, sizeof saved, NULL), error) &&
         passes(sim, cdae_sim_restore(sim, saved), error) && simulate(model, sim, error, result);
}

static bool linearize(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  cdae_point *point = cdae_point_equilibrium(sim, NULL, NULL, error);
  cdae_linear *linear = point ? cdae_linearize(point, NULL, 0, error) : NULL;
  if (linear) *result = cdae_linear_matrix(linear, "eigenvalues", NULL, NULL)[1];
  bool done = linear != NULL;
  cdae_linear_free(linear);
  cdae_point_free(point);
  return done;
}

static bool close_loop(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  cdae_point *present = cdae_point_present(sim, error);
  cdae_point *point = present ? cdae_point_equilibrium(sim, NULL, NULL, error) : NULL;
  cdae_point_free(present);
  cdae_linear *linear = point ? cdae_linearize(point, NULL, 1, error) : NULL;
  cdae_formulas *formulas = linear ? cdae_formulas_new(model, NULL, CDAE_LINEAR, error) : NULL;
  bool done = formulas != NULL;
  if (done) *result = *cdae_linear_matrix(linear, "sampled_eigenvalues", NULL, NULL);
  cdae_formulas_free(formulas);
  cdae_linear_free(linear);
  cdae_point_free(point);
  return done;
}

static bool follow(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  static const char track[] = "hold(x) = 1 + table(\"drive.csv\", \"torque\", t)";
  cdae_point *point = cdae_point_equilibrium(sim, track, NULL, error);
  cdae_linear *linear = point ? cdae_linearize(point, "hold(x)", 0, error) : NULL;
  cdae_model *inverse = linear ? cdae_model_inverse(model, track, NULL, error) : NULL;
  bool done = inverse != NULL;
  if (done) *result = cdae_point_slots(point)[cdae_model_find(inverse, "F")];
  cdae_model_free(inverse);
  cdae_linear_free(linear);
  cdae_point_free(point);
  return done;
}

static int take_point(void *result, double value, const cdae_point *point, int stable) {
  *(double *)result = value + stable + cdae_point_slots(point)[1];
  return 0;
}

static bool follow_branch(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  return passes(sim, cdae_sim_branch(sim, "g", (double[]){2, 2}, 2, "a' = 1", NULL, take_point, result), error);
}

static bool find_modes(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  cdae_point *point = cdae_point_equilibrium(sim, NULL, NULL, error);
  cdae_linear *linear = point ? cdae_linearize_modes(point, 1, 0, error) : NULL;
  if (linear) *result = cdae_linear_matrix(linear, "eigenvalues", NULL, NULL)[1];
  bool done = linear != NULL;
  cdae_linear_free(linear);
  cdae_point_free(point);
  return done;
}

static bool reduce_index(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)sim;
  cdae_model *inverse = cdae_model_inverse(model, "b = sin(t)", NULL, error);
  cdae_sim *own = inverse ? cdae_sim_new(inverse, error) : NULL;
  bool done = own && passes(own, cdae_sim_advance(own, 0.02), error) &&
              passes(own, cdae_sim_get(own, "volts", result, 1), error);
  cdae_sim_free(own);
  cdae_model_free(inverse);
  return done;
}

static bool actuate(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  cdae_actuator *motor = cdae_sim_actuator(sim, "x''", NULL);
  bool done =
      passes(sim, motor ? cdae_actuator_solve(motor, &(double){1}, 1, result, 1) : cdae_sim_error(sim)->status, error);
  cdae_actuator_free(motor);
  return done;
}

static bool measure(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)model;
  double largest[CDAE_MEASURE_COUNT] = {0};
  cdae_reference *reference = cdae_reference_new(sim, 0.02, 0.01, NULL, 0, error);
  bool done = reference && passes(sim, cdae_sim_measure(sim, reference, largest, NULL, NULL), error);
  *result = largest[CDAE_SLOT_ERROR];
  cdae_reference_free(reference);
  return done;
}

static bool formulate(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)sim;
  cdae_formulas *formulas = cdae_formulas_new(model, "baumgarte", CDAE_STEPS, error);
  if (!formulas) return false;
  *result = (double)cdae_formulas_operations(formulas, "b");
  cdae_formulas_free(formulas);
  return true;
}

static bool invert(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  cdae_formulas *formulas = cdae_formulas_new(model, NULL, CDAE_JOINT_SPACE, error);
  cdae_robot *robot = formulas ? cdae_robot_new(sim, "arm.pos", error) : NULL;
  double q = 0, v = 0;
  bool done = robot && !cdae_robot_sync(robot, sim, &q, &v) && !cdae_robot_inverse(robot, &q, &v, &q, result);
  if (robot && !done) *error = *cdae_robot_error(robot);
  cdae_robot_free(robot);
  cdae_formulas_free(formulas);
  return done;
}

static bool improve(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)sim;
  static const char *const settings[][2] = {{"minimize", "integral(u^2) + abs(g)"},
                                            {"free", "u, g"},
                                            {"bounds", "g=1:2"},
                                            {"until", "1"},
                                            {"final", "[p[2], p[2]'] = [0.3, 0]"},
                                            {"always", "abs(rod) <= 9"},
                                            {"accuracy", "1e-2"},
                                            {"engine", "interpret"}};
  cdae_problem *problem = cdae_problem_new(model, error);
  bool done = problem != NULL;
  for (size_t i = 0; i < sizeof settings / sizeof *settings && done; i++)
    done = !cdae_problem_set(problem, settings[i][0], settings[i][1]);
  done = done && !cdae_problem_solve(problem) && !cdae_problem_run(problem, 0.5, NULL, NULL);
  if (problem && !done) *error = *cdae_problem_error(problem);
  if (done) *result = cdae_problem_stat(problem, "cost");
  cdae_problem_free(problem);
  return done;
}

/* The records are made up, and one of them is a file. */
static bool fit(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  (void)sim;
  static const double rows[] = {0, 1, 0.1, 0.1, 2, 0.11, 0.2, 1, 0.13, 0.3, 0, 0.15};
  cdae_fit *made = cdae_fit_new(model, error);
  bool done = made && !cdae_fit_option(made, "engine", "interpret") && !cdae_fit_option(made, "solver", "rk") &&
              !cdae_fit_option(made, "threads", "1") && !cdae_fit_data(made, "record.csv") &&
              !cdae_fit_rows(made, "rows", (const char *[]){"t", "push", "place"}, 3, rows, 4) &&
              !cdae_fit_match(made, "2*x = place +- 1/10") && !cdae_fit_drive(made, "F = push") &&
              !cdae_fit_from(made, "x = place") && !cdae_fit_vary(made, "g,start(x)") &&
              !cdae_fit_bounds(made, "g=0:") && !cdae_fit_solve(made) && cdae_fit_model_text(made, "/");
  if (made && !done) *error = *cdae_fit_error(made);
  *result = cdae_fit_value(made, "g");
  cdae_fit_free(made);
  return done;
}

static int keep_last_max(void *result, const double *fields, const double *envelope, const char *reason,
                         const char *warning) {
  (void)fields, (void)reason, (void)warning;
  *(double *)result = envelope[3];
  return 0;
}

static bool envelop(const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  int slot = cdae_model_find(model, "system.energy");
  cdae_sweep *made = cdae_sweep_new(model, error);
  bool done = made && !cdae_sweep_option(made, "engine", "interpret") && !cdae_sweep_option(made, "threads", "1") &&
              !cdae_sweep_option(made, "solver", cdae_sim_setting(sim, "solver")) &&
              !cdae_sweep_option(made, "until", "0.02") && !cdae_sweep_vary(made, "g", "8,9") &&
              !cdae_sweep_columns(made, &slot, 1) && !cdae_sweep_envelope(made, &slot, 1, (double[]){0.01, 0.02}, 2) &&
              !cdae_sweep_run(made, 0, 2, keep_last_max, result);
  if (made && !done) *error = *cdae_sweep_error(made);
  cdae_sweep_free(made);
  return done;
}

static const scenario scenarios[] = {
    {"a run", simulate, "tests/faults/busy.cdae", "g=9", "solver", "ida"},
    {"a run", simulate, "tests/faults/busy.cdae", "g=9", "solver", "rk"},
    {"a run", simulate, "models/pendulum.cdae", "m=2", "engine", "native"},
    {"a run", simulate, "models/chain.cdae", "N=12", "form", "ggl"},
    {"a run", simulate, "tests/faults/hinged.cdae", "g=9", "solver", "ida"},
    {"a run", simulate, "tests/faults/crossed.cdae", "g=2", "form", "index2"},
    {"a run", simulate, "tests/faults/linkage.cdae", "g=9", "solver", "rk"},
    {"a run", simulate, "tests/faults/long_chain.cdae", "g=9", "solver", "ida"},
    {"a run", simulate, "tests/faults/parted.cdae", "w[2].N=2", "solver", "rk"},
    {"a run", simulate, "tests/faults/imported.cdae", "r.b.mass=2", "solver", "rk"},
    {"a restored run", restore, "tests/faults/striking.cdae", "g=9", "solver", "rk"},
    {"a restored run", restore, "tests/faults/hinged.cdae", "g=9", "solver", "rk"},
    {"a restored run", restore, "tests/faults/busy.cdae", "g=9", "solver", "rk"},
    {"derivatives", differentiate, "tests/faults/busy.cdae", "g=9", "solver", "rk"},
    {"derivatives", differentiate, "tests/faults/striking.cdae", "g=9", "solver", "rk"},
    {"a summary", summarize, "tests/faults/busy.cdae", "g=9", "solver", "rk"},
    {"an envelope", envelop, "tests/faults/elastic.cdae", "g=2", "solver", "ida"},
    {"an envelope", envelop, "tests/faults/elastic.cdae", "g=2", "solver", "rk"},
    {"a linearisation", linearize, "models/pendulum.cdae", "m=2", "solver", "ida"},
    {"a sampled loop", close_loop, "tests/faults/looped.cdae", "g=2", "solver", "ida"},
    {"a track", follow, "tests/faults/tracked.cdae", "g=2", "solver", "ida"},
    {"a track of a high index", reduce_index, "tests/faults/elastic.cdae", "g=2", "solver", "ida"},
    {"an actuator", actuate, "tests/faults/tracked.cdae", "g=2", "solver", "ida"},
    {"a linearisation", linearize, "tests/faults/resting.cdae", "g=2", "solver", "ida"},
    {"a run from rest", simulate, "tests/faults/sprung.cdae", "N=1", "at", "equilibrium"},
    {"a branch", follow_branch, "tests/faults/sprung.cdae", "N=1", "solver", "ida"},
    {"the lowest modes", find_modes, "tests/faults/sprung.cdae", "N=41", "solver", "ida"},
    {"a robot", invert, "tests/faults/hinged.cdae", "g=9", "solver", "ida"},
    {"an optimum", improve, "tests/faults/steered.cdae", "g=2", "solver", "rk"},
    {"a fit", fit, "tests/faults/fitted.cdae", "g=2", "solver", "rk"},
    {"the drift", measure, "models/pendulum.cdae", "m=2", "form", "index2"},
    {"the equations", formulate, "models/pendulum.cdae", "m=2", "solver", "ida"},
    {"the equations", formulate, "tests/faults/striking.cdae", "g=9", "solver", "ida"},
};

static cdae_model *build(const scenario *scenario, cdae_error *error) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s/%s", CDAE_SOURCE, scenario->file);
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, path);
  cdae_builder_param(builder, "extra", (double[]){1, 2}, 2);
  static const char provided[] = "output result = t*extra[2]";
  cdae_builder_provide(builder, "/provided.cdae", provided, strlen(provided));
  cdae_builder_add(builder, "include \"%s\"", "/provided.cdae");
  cdae_builder_set(builder, "%s", scenario->set);
  cdae_model *model = cdae_builder_build(builder, error);
  cdae_builder_free(builder);
  return model;
}

static bool use(const scenario *scenario, const cdae_model *model, cdae_sim *sim, cdae_error *error, double *result) {
  return passes(sim, cdae_sim_option(sim, "tol", "1e-5"), error) &&
         passes(sim, cdae_sim_option(sim, "engine", "interpret"), error) &&
         passes(sim, cdae_sim_option(sim, scenario->option, scenario->value), error) &&
         scenario->study(model, sim, error, result);
}

#endif
