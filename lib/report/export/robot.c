/* The kernels and the constants of the joint-space functions. */
#include "report/export/parts.h"

joint_space *export_joint_space(pool *pool, const cdae_model *model, const char *points) {
  const cdae_model *in_tree = model_in_tree(model);
  const tree *tree = in_tree ? in_tree->reduction->tree : NULL;
  int by_force = 0; /* rows whose forces count as applied ones */
  for (int j = 0; j < model->m; j++) by_force += model->mechanism->constraints.items[j].holds == ROW_BY_FORCE;
  bool fits = tree && tree->m == tree->balls + by_force && tree->n - tree->balls <= MOST_WRITTEN_SPEEDS;
  joint_space *space = fits || points ? joint_space_new(pool, model, points) : NULL;
  if (space && space->nv == 0)
    fail(pool_trap(pool), CDAE_ERROR_MODEL, "cannot export a point of a model in which nothing can move");
  return space;
}

static void add_places(text *out, const joint_space *space) {
  const int *start = space->layout.start;
  const mechanism *mechanism = space->model->mechanism;
  text_format(
      out,
      "enum { JOINT_Q = %d, JOINT_V = %d, JOINT_STATE = %d, JOINT_A = %d, JOINT_INPUT = %d, JOINT_PARAM = %d };\n"
      "enum { JOINT_VARIABLES = %d, QUATERNIONS = %d };\n",
      start[VAR_COORDINATE], start[VAR_RATE], start[VAR_STATE], start[VAR_ACCELERATION], start[VAR_INPUT],
      start[VAR_PARAMETER], start[VAR_WORK], space->quaternions.count);
  double *places = NEW(out->pool, double, space->quaternions.count + mechanism->inputs.count);
  for (int k = 0; k < space->quaternions.count; k++) places[k] = space->quaternions.items[k];
  export_numbers(out, "static const int quaternion_at", places, space->quaternions.count);
  for (int i = 0; i < mechanism->inputs.count; i++)
    places[i] =
        model_find(space->model, mechanism->inputs.items[i].label.name).first - space->model->groups[CDAE_INPUTS].first;
  export_numbers(out, "static const int applied_at", places, mechanism->inputs.count);
  if (export_has_events(space->model)) text_format(out, "enum { JOINT_DISCRETE = %d };\n", start[VAR_DISCRETE]);
  text_add(out, "\n");
}

void export_joint_kernels(text *functions, text *cases, joint_space *space) {
  pool *pool = functions->pool;
  const graph *graph = space->graph;
  int nv = space->nv;
  add_places(functions, space);
  export_cold_kernel(functions, "evaluate_inertia", "M.",
                     tape_build(pool, graph, &space->layout, joint_space_mass(space), nv * nv));
  export_cold_kernel(functions, "evaluate_forces", "M a + bias.",
                     tape_build(pool, graph, &space->layout, joint_space_inverse(space), nv));
  layout of_y = {0};
  for (int kind = VAR_WORK + 1; kind <= VAR_KINDS; kind++) of_y.start[kind] = space->model->first_state;
  export_cold_kernel(functions, "evaluate_joint_space", "q and v, from y.",
                     tape_build(pool, graph, &of_y, joint_space_state(space), space->nq + nv));
  for (int k = 0; k < space->points.count; k++) {
    const char *name = string_format(pool, "evaluate_point_%d", k);
    export_cold_kernel(
        functions, name, "A position, a rotation and a Jacobian.",
        tape_build(pool, graph, &space->layout, joint_space_point(space, k), joint_space_point_size(space)));
    text_format(cases, "  case %d: %s(x, found); break;\n", k, name);
  }
}
