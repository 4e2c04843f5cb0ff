/* Optimal motions and designs: checks of the arguments, and the trap around each call. */
#include "study/optimize/solve.h"

typedef struct {
  cdae_problem *problem;
  const char *name, *text;
  double every;
  cdae_row_callback row;
  void *user;
} call;

static cdae_status attempt(void (*body)(void *), call call) {
  if (!call.problem) return CDAE_ERROR_USAGE;
  cdae_status status = trap_run(&call.problem->trap, body, &call);
  if (status) call.problem->error = call.problem->trap.error;
  return status;
}

cdae_problem *cdae_problem_new(const cdae_model *model, cdae_error *error) {
  if (!model || model->attach) {
    error_set(error, CDAE_ERROR_USAGE,
              model ? "this is a model of inverse dynamics; use the model that it was made from" : "the model is NULL");
    return NULL;
  }
  cdae_problem *made = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->model = model;
  made->question = (question){.until = {NAN, NAN}, .accuracy = NAN, .options = options_default()};
  made->cost = made->until = made->violation = NAN;
  return made;
}

void cdae_problem_free(cdae_problem *problem) { handle_free(problem); }

const cdae_error *cdae_problem_error(const cdae_problem *problem) {
  static const cdae_error no_problem = {.status = CDAE_ERROR_USAGE, .message = "the problem is NULL"};
  return problem ? &problem->error : &no_problem;
}

static void set(void *argument) {
  const call *call = argument;
  if (!call->name) fail(&call->problem->trap, CDAE_ERROR_USAGE, "the name is NULL");
  question_set(call->problem->pool, &call->problem->question, call->name, call->text);
}

cdae_status cdae_problem_set(cdae_problem *problem, const char *name, const char *text) {
  return attempt(set, (call){.problem = problem, .name = name, .text = text});
}

void cdae_problem_monitor(cdae_problem *problem, int (*monitor)(void *user), void *user) {
  if (!problem) return;
  problem->monitor = monitor;
  problem->user = user;
}

static void solve(void *argument) { optimize(((const call *)argument)->problem); }

cdae_status cdae_problem_solve(cdae_problem *problem) {
  cdae_status status = attempt(solve, (call){.problem = problem});
  if (problem && status) problem->cost = problem->until = problem->violation = NAN;
  return status;
}

double cdae_problem_stat(const cdae_problem *problem, const char *name) {
  if (!problem || !name) return NAN;
  const struct {
    const char *name;
    double value;
  } stats[] = {{"cost", problem->cost},           {"until", problem->until},
               {"violation", problem->violation}, {"meshes", problem->meshes},
               {"intervals", problem->intervals}, {"iterations", problem->iterations},
               {"seconds", problem->seconds},     {"ipopt_seconds", problem->ipopt_seconds}};
  for (int i = 0; i < COUNT_OF(stats); i++)
    if (strcmp(name, stats[i].name) == 0) return stats[i].value;
  return NAN;
}

const char *cdae_problem_name(const cdae_problem *problem, int index) {
  if (!problem || !problem->check || index < 0 || index >= problem->posed->freedoms.count) return NULL;
  return problem->posed->freedoms.items[index].name;
}

const cdae_model *cdae_problem_model(const cdae_problem *problem) {
  return problem && problem->check ? sim_model(problem->check->sim)->source : NULL;
}

cdae_sim *cdae_problem_sim(cdae_problem *problem) { return problem && problem->check ? problem->check->sim : NULL; }

static void run_sim(cdae_sim *sim, void *argument) {
  const call *call = argument;
  (void)sim;
  optimum_run(call->problem, call->every, OPTIMUM_INTERVALS, call->row, call->user);
}

static void run(void *argument) {
  cdae_problem *problem = ((const call *)argument)->problem;
  if (!problem->check)
    fail(&problem->trap, CDAE_ERROR_USAGE, "the problem has no answer yet\ncall cdae_problem_solve first");
  if (sim_call(problem->check->sim, run_sim, argument)) fail_with(&problem->trap, sim_error(problem->check->sim));
}

cdae_status cdae_problem_run(cdae_problem *problem, double every, cdae_row_callback row, void *user) {
  return attempt(run, (call){.problem = problem, .every = every, .row = row, .user = user});
}
