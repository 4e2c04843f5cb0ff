/* Joint-space dynamics as numbers. All kernels are ready once the robot is made, so no later call allocates. */
#include "base/text.h"
#include "solve/sim.h"
#include "study/robot/joint_space.h"

/* Beyond this, the caller would wait many seconds for the compiler, to gain a factor of 2. */
enum { MOST_COMPILED_SPEEDS = 50 };

struct cdae_robot {
  trap trap;
  pool *pool;
  const cdae_model *model;
  int nq, nv, point_count;
  const char **names; /* of q, and then of v */
  int_list quaternions;
  layout layout;
  unsigned reads; /* the kinds of variable that the dynamics and the points depend on */
  int *input_slots;
  engine engine;
  kernel *inverse, *bias, *state, **points;
  kernel *mass; /* M; beyond MOST_WRITTEN_SPEEDS, M a */
  const double *data;
  double *x, *results;
};

static double *variables(const cdae_robot *robot, variable_kind kind) { return robot->x + robot->layout.start[kind]; }

/* ---- Taking values from a sim ---- */

typedef struct {
  cdae_robot *robot;
  cdae_sim *sim;
  double *q, *v;
} sync_request;

/* Parameters need no start, so the sim looks for one only if more is wanted. */
static void take_values(cdae_sim *sim, void *argument) {
  const sync_request *request = argument;
  cdae_robot *robot = request->robot;
  const cdae_model *model = robot->model;
  if (request->q || request->v ||
      (robot->reads & (ON(VAR_STATE) | ON(VAR_MOTION) | ON(VAR_INPUT) | ON(VAR_DISCRETE)))) {
    const double *y = sim_state(sim)->y;
    COPY(variables(robot, VAR_WORK), y, model->first_state);
    COPY(variables(robot, VAR_STATE), y + model->first_state, model->state_count);
  }
  for (int i = 0; (robot->reads & ON(VAR_INPUT)) && i < model->mechanism->inputs.count; i++)
    sim_read(sim, (slot_range){robot->input_slots[i], 1}, variables(robot, VAR_INPUT) + i);
  sim_evaluate(sim);
  *variables(robot, VAR_TIME) = sim_time(sim);
  const double *parameters = sim_variables(sim) + sim_model(sim)->layout.start[VAR_PARAMETER];
  size_t bytes = (size_t)model->mechanism->parameters.count * sizeof(double);
  robot->engine.version += memcmp(variables(robot, VAR_PARAMETER), parameters, bytes) != 0;
  memcpy(variables(robot, VAR_PARAMETER), parameters, bytes);
  COPY(variables(robot, VAR_DISCRETE), sim_variables(sim) + sim_model(sim)->layout.start[VAR_DISCRETE],
       model->mechanism->discretes.count);
}

static void synchronize(void *argument) {
  const sync_request *request = argument;
  cdae_robot *robot = request->robot;
  if (!request->sim || sim_model(request->sim)->source != robot->model)
    fail(&robot->trap, CDAE_ERROR_USAGE, "the sim is %s", request->sim ? "not of the robot's model" : "NULL");
  if (sim_call(request->sim, take_values, argument)) fail_with(&robot->trap, sim_error(request->sim));
  if (request->q || request->v) kernel_run(robot->state, robot->x, robot->results);
  if (request->q) COPY(request->q, robot->results, robot->nq);
  if (request->v) COPY(request->v, robot->results + robot->nq, robot->nv);
}

cdae_status cdae_robot_sync(cdae_robot *robot, cdae_sim *sim, double *q, double *v) {
  return robot ? trap_run(&robot->trap, synchronize, &(sync_request){robot, sim, q, v}) : CDAE_ERROR_USAGE;
}

/* ---- Making one ---- */

typedef struct {
  cdae_robot *robot;
  cdae_sim *sim;
  const char *points;
  joint_space *space;
  const node *roots; /* of the kernel that is being made */
  int count;
  bool hot;
  kernel *made;
} making;

static void build_kernel(void *argument) {
  making *job = argument;
  cdae_robot *robot = job->robot;
  tape *tape = tape_build(robot->pool, job->space->graph, &robot->layout, job->roots, job->count);
  tape->data = robot->data;
  job->made = kernel_new(robot->pool, &robot->engine, tape, job->hot);
}

/* A kernel that changed to native code later would allocate then. So `auto` compiles at once, if it can. */
static kernel *kernel_of(making *job, const node *roots, int count, bool hot) {
  cdae_robot *robot = job->robot;
  job->roots = roots;
  job->count = count;
  job->hot = hot;
  for (int i = 0; i < count; i++) robot->reads |= graph_at(job->space->graph, roots[i]).depends;
  if (sim_options(job->sim)->engine == ENGINE_AUTO) {
    if (trap_try(&robot->trap, build_kernel, job)) return job->made;
    robot->engine.choice = ENGINE_INTERPRET;
  }
  build_kernel(job);
  return job->made;
}

static void make_kernels(making *job) {
  cdae_robot *robot = job->robot;
  joint_space *space = job->space;
  int nv = space->nv;
  robot->data = CLONE(robot->pool, double, space->graph->data.items, space->graph->data.count);
  robot->engine = (engine){.pool = robot->pool, .version = 1};
  bool compiles = sim_options(job->sim)->engine != ENGINE_INTERPRET && nv <= MOST_COMPILED_SPEEDS;
  robot->engine.choice = compiles ? ENGINE_NATIVE : ENGINE_INTERPRET;
  robot->inverse = kernel_of(job, joint_space_inverse(space), nv, true);
  robot->bias = kernel_of(job, joint_space_bias(space), nv, true);
  robot->mass = nv <= MOST_WRITTEN_SPEEDS ? kernel_of(job, joint_space_mass(space), nv * nv, true)
                                          : kernel_of(job, joint_space_mass_product(space), nv, true);
  robot->points = NEW(robot->pool, kernel *, space->points.count);
  for (int i = 0; i < space->points.count; i++)
    robot->points[i] = kernel_of(job, joint_space_point(space, i), joint_space_point_size(space), true);
  robot->state = kernel_of(job, joint_space_state(space), space->nq + nv, false);
}

static void make_robot(void *argument) {
  making *job = argument;
  cdae_robot *robot = job->robot;
  pool *scratch = pool_child(robot->pool);
  joint_space *space = job->space = joint_space_new(scratch, sim_model(job->sim), job->points);
  const mechanism *mechanism = space->model->mechanism;
  robot->model = space->model;
  robot->nq = space->nq;
  robot->nv = space->nv;
  robot->point_count = space->points.count;
  robot->layout = space->layout;
  robot->quaternions = space->quaternions;
  UNSHARE(robot->pool, robot->quaternions);
  robot->names = NEW(robot->pool, const char *, space->nq + space->nv);
  for (int i = 0; i < space->nq + space->nv; i++) {
    const char *name = i < space->nq ? space->coordinate_names[i] : space->speed_names[i - space->nq];
    robot->names[i] = string_copy(robot->pool, name, (long)strlen(name));
  }
  robot->input_slots = NEW(robot->pool, int, mechanism->inputs.count);
  for (int i = 0; i < mechanism->inputs.count; i++)
    robot->input_slots[i] = model_find(robot->model, mechanism->inputs.items[i].label.name).first;
  robot->x = NEW(robot->pool, double, space->layout.start[VAR_KINDS]);
  robot->results = NEW(robot->pool, double, joint_space_point_size(space)); /* more than q and v take */
  make_kernels(job);
  pool_free(scratch);
  synchronize(&(sync_request){.robot = robot, .sim = job->sim});
}

cdae_robot *cdae_robot_new(cdae_sim *sim, const char *points, cdae_error *error) {
  if (!sim) {
    error_set(error, CDAE_ERROR_USAGE, "the sim is NULL");
    return NULL;
  }
  cdae_robot *made = handle_new(sizeof *made, error);
  return made ? handle_fill(made, make_robot, &(making){.robot = made, .sim = sim, .points = points}, error) : NULL;
}

void cdae_robot_free(cdae_robot *robot) { handle_free(robot); }

const cdae_error *cdae_robot_error(const cdae_robot *robot) {
  static const cdae_error no_robot = {.status = CDAE_ERROR_USAGE, .message = "the robot is NULL"};
  return robot ? &robot->trap.error : &no_robot;
}

int cdae_robot_count(const cdae_robot *robot, cdae_group group) {
  return !robot ? 0 : group == CDAE_COORDINATES ? robot->nq : group == CDAE_RATES ? robot->nv : 0;
}

const char *cdae_robot_name(const cdae_robot *robot, cdae_group group, int index) {
  if (index < 0 || index >= cdae_robot_count(robot, group)) return NULL;
  return robot->names[group == CDAE_RATES ? robot->nq + index : index];
}

/* ---- Evaluating ---- */

typedef struct {
  cdae_robot *robot;
  const double *q, *v, *a;
  double *out;
  int point;
  double *position, *rotation;
} evaluation;

static void load(cdae_robot *robot, variable_kind kind, const double *values, const char *name) {
  int count = layout_count(&robot->layout, kind);
  if (!values) fail(&robot->trap, CDAE_ERROR_USAGE, "the array %s is NULL", name);
  double *loaded = variables(robot, kind);
  for (int i = 0; i < count; i++) {
    if (!isfinite(values[i])) fail(&robot->trap, CDAE_ERROR_USAGE, "%s[%d] is not a finite number", name, i);
    loaded[i] = values[i];
  }
}

static void load_coordinates(cdae_robot *robot, const double *values) {
  load(robot, VAR_COORDINATE, values, "q");
  for (int k = 0; k < robot->quaternions.count; k++) {
    int first = robot->quaternions.items[k];
    double *q = variables(robot, VAR_COORDINATE) + first;
    double squared = q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3];
    if (!isnormal(squared))
      fail(&robot->trap, CDAE_ERROR_USAGE,
           "the quaternion at q[%d], `%s`, has the length %g; as built it is 1, 0, 0, 0", first, robot->names[first],
           sqrt(squared));
    double scale = 1 / sqrt(squared);
    for (int i = 0; i < 4; i++) q[i] *= scale;
  }
}

static void run(cdae_robot *robot, kernel *kernel, double *out, const char *what) {
  if (!out) fail(&robot->trap, CDAE_ERROR_USAGE, "the array for %s is NULL", what);
  kernel_run(kernel, robot->x, out);
  if (!all_finite(out, kernel->tape->result_count))
    fail(&robot->trap, CDAE_ERROR_SOLVER, "an entry of %s is not a finite number at this state", what);
}

static void find_inverse(void *argument) {
  const evaluation *call = argument;
  load_coordinates(call->robot, call->q);
  load(call->robot, VAR_RATE, call->v, "v");
  load(call->robot, VAR_ACCELERATION, call->a, "a");
  run(call->robot, call->robot->inverse, call->out, "the forces");
}

static void find_bias(void *argument) {
  const evaluation *call = argument;
  load_coordinates(call->robot, call->q);
  load(call->robot, VAR_RATE, call->v, "v");
  run(call->robot, call->robot->bias, call->out, "the bias");
}

/* Row i is M times a unit acceleration of speed i. Each entry is found twice, and one is kept, so M is symmetric. */
static void find_mass_by_rows(cdae_robot *robot, double *M) {
  long nv = robot->nv;
  double *a = variables(robot, VAR_ACCELERATION);
  ZERO(a, nv);
  for (long i = 0; i < nv; i++) {
    a[i] = 1;
    run(robot, robot->mass, M + i * nv, "M");
    a[i] = 0;
    for (long j = 0; j < i; j++) M[j * nv + i] = M[i * nv + j];
  }
}

static void find_mass(void *argument) {
  const evaluation *call = argument;
  cdae_robot *robot = call->robot;
  load_coordinates(robot, call->q);
  if (robot->nv > MOST_WRITTEN_SPEEDS && call->out)
    find_mass_by_rows(robot, call->out);
  else
    run(robot, robot->mass, call->out, "M");
}

static void find_point(void *argument) {
  const evaluation *call = argument;
  cdae_robot *robot = call->robot;
  if (call->point < 0 || call->point >= robot->point_count)
    fail(&robot->trap, CDAE_ERROR_USAGE, "there is no point %d; the robot was made with %d, and they count from 0",
         call->point, robot->point_count);
  load_coordinates(robot, call->q);
  run(robot, robot->points[call->point], robot->results, "the point");
  if (call->position) COPY(call->position, robot->results, POINT_ROTATION);
  if (call->rotation) COPY(call->rotation, robot->results + POINT_ROTATION, POINT_JACOBIAN - POINT_ROTATION);
  if (call->out) COPY(call->out, robot->results + POINT_JACOBIAN, JACOBIAN_ROWS * robot->nv);
}

static cdae_status evaluate(void (*find)(void *), evaluation *call) {
  return call->robot ? trap_run(&call->robot->trap, find, call) : CDAE_ERROR_USAGE;
}

cdae_status cdae_robot_inverse(cdae_robot *robot, const double *q, const double *v, const double *a, double *forces) {
  return evaluate(find_inverse, &(evaluation){robot, q, v, a, .out = forces});
}

cdae_status cdae_robot_bias(cdae_robot *robot, const double *q, const double *v, double *bias) {
  return evaluate(find_bias, &(evaluation){robot, q, v, .out = bias});
}

cdae_status cdae_robot_mass(cdae_robot *robot, const double *q, double *M) {
  return evaluate(find_mass, &(evaluation){robot, q, .out = M});
}

cdae_status cdae_robot_point(cdae_robot *robot, int point, const double *q, double *position, double *rotation,
                             double *J) {
  return evaluate(find_point, &(evaluation){robot, q, .out = J, point, position, rotation});
}
