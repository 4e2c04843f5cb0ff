/* Seeded random trees, against a simulation in the bodies' own coordinates, which shares no recursion with them. */
#include "base/text.h"
#include "robot/support.h"

TestSuite(random_trees, .timeout = 60);

enum { BODIES = 4, MOST = 7 * BODIES + 1, TREES = 12 };

static const char *vector(text *model, uint64_t *seed) {
  double x = random_between(seed, -1, 1), y = random_between(seed, -1, 1), z = random_between(seed, -1, 1);
  return string_format(model->pool, "[%.3f, %.3f, %.3f]", x, y, z);
}

/* The force on speed k is tau[k], so that is what inverse dynamics must give. A torque on a ball is in its body's axes.
 */
static void add_joint(text *model, uint64_t *seed, int body, int *speeds) {
  static const struct {
    const char *name, *members[2];
    int axes;
  } kinds[] = {{"revolute", {"angle"}, 1},
               {"prismatic", {"slide"}, 1},
               {"cylindrical", {"angle", "slide"}, 1},
               {"universal", {"angle", "angle2"}, 2},
               {"fixed", {NULL}, 0},
               {"spherical", {NULL}, 0}};
  enum { SPHERICAL = COUNT_OF(kinds) - 1, FREE };
  int kind = body == 1 && random_below(seed, 3) == 0 ? FREE : random_below(seed, COUNT_OF(kinds));
  int parent = body == 1 ? 0 : 1 + random_below(seed, body - 1);
  bool reversed = random_below(seed, 2);
  if (kind == FREE) {
    text_format(model, "force [tau[%d], tau[%d], tau[%d]] on b[1].pos\n", *speeds + 1, *speeds + 2, *speeds + 3);
    text_add(model, "start b[1].pos' = [1, -1, 0.5]\nstart b[1].omega = [0.5, 2, -1]\n");
    *speeds += 3;
  } else {
    text_format(model, "joint j%d = %s(b[%d], b[%d], %s", body, kinds[kind].name, reversed ? body : parent,
                reversed ? parent : body, vector(model, seed));
    for (int k = 0; k < kinds[kind].axes; k++) text_format(model, ", %s", vector(model, seed));
    text_add(model, ")\n");
  }
  for (int k = 0; kind < SPHERICAL && k < 2 && kinds[kind].members[k]; k++) {
    const char *name = string_format(model->pool, "j%d.%s", body, kinds[kind].members[k]);
    text_format(model, "force tau[%d] on %s\nkinetic 0.1*%s'^2\n", ++*speeds, name, name);
  }
  if (kind < SPHERICAL) return;
  text_format(model, "force b[%d].R*[tau[%d], tau[%d], tau[%d]] on b[%d].omega - b[%d].omega\n", body, *speeds + 1,
              *speeds + 2, *speeds + 3, body, parent);
  *speeds += 3;
}

/* A point mass hangs from the last body by a spring, and has drag, so the model's own energies reach every joint. */
static const char *random_tree(pool *pool, uint64_t *seed) {
  text model = {.pool = pool};
  int speeds = 0;
  text_format(&model, "gravity [1, -2, -9]\nlet b[0] = ground\ninput tau[%d] = [1", MOST);
  for (int k = 1; k < MOST; k++) text_format(&model, ", %.3f", random_between(seed, -3, 3));
  text_add(&model, "]\n");
  for (int body = 1; body <= BODIES; body++) {
    text_format(&model, "body b[%d](mass = %.3f, inertia = [0.3, 0.4, 0.5], at = %s, axes = rotx(%d)*rotz(1))\n", body,
                random_between(seed, 0.5, 2), vector(&model, seed), body);
    add_joint(&model, seed, body, &speeds);
  }
  text_format(&model, "coord x = 0.5\nforce tau[%d] on x\nlet tip = point(b[%d], %s)\n", speeds + 1, BODIES,
              vector(&model, seed));
  text_format(&model, "output p = tip\noutput w = tip'\noutput R = b[%d].R\noutput omega = b[%d].omega\n", BODIES,
              BODIES);
  text_add(&model, "let bob = tip + [x, 0, 0]\nkinetic dot(bob', bob')/4\npotential dot(bob, bob) + x^2\n"
                   "dissipation dot(tip', tip')/3\n");
  return text_string(&model);
}

static void get(simulation tree, const char *name, double *values, size_t count) {
  ASSERT_QUIETLY(!cdae_sim_get(tree.sim, name, values, count), "%s", cdae_sim_error(tree.sim)->message);
}

static void multiply_add(const double *matrix, const double *x, int rows, int columns, double *sums) {
  for (int i = 0; i < rows * columns; i++) sums[i / columns] += matrix[i] * x[i % columns];
}

static void expect_point(simulation tree, cdae_robot *robot, const double *q, const double *v) {
  double found[18] = {0}, wanted[18], J[6 * MOST];
  ROBOT_DOES(robot, cdae_robot_point(robot, 0, q, found, found + 3, J));
  multiply_add(J, v, 6, cdae_robot_count(robot, CDAE_RATES), found + 12);
  get(tree, "p", wanted, 3);
  get(tree, "R", wanted + 3, 9);
  get(tree, "w", wanted + 12, 3);
  get(tree, "omega", wanted + 15, 3);
  expect_all_near("position, rotation and J v", found, wanted, 18, 1e-9);
}

/* The accelerations are central differences of the simulated speeds. */
static void expect_dynamics(simulation tree, cdae_robot *robot) {
  const double t = 0.2, h = 2e-5;
  int nv = cdae_robot_count(robot, CDAE_RATES);
  double q[MOST], v[MOST], before[MOST], a[MOST], tau[MOST], forces[MOST], sums[MOST], M[MOST * MOST];
  advance_to(tree, t - h);
  ROBOT_DOES(robot, cdae_robot_sync(robot, tree.sim, NULL, before));
  advance_to(tree, t);
  ROBOT_DOES(robot, cdae_robot_sync(robot, tree.sim, q, v));
  expect_point(tree, robot, q, v);
  advance_to(tree, t + h);
  ROBOT_DOES(robot, cdae_robot_sync(robot, tree.sim, NULL, a));
  for (int i = 0; i < nv; i++) a[i] = (a[i] - before[i]) / (2 * h);
  get(tree, "tau", tau, MOST);
  ROBOT_DOES(robot, cdae_robot_inverse(robot, q, v, a, forces));
  expect_all_near("inverse dynamics", forces, tau, nv, 1e-6);
  ROBOT_DOES(robot, cdae_robot_mass(robot, q, M));
  ROBOT_DOES(robot, cdae_robot_bias(robot, q, v, sums));
  multiply_add(M, a, nv, nv, sums);
  expect_all_near("M a + bias", sums, forces, nv, 1e-12);
}

static void try_trees(pool *pool, void *unused) {
  (void)unused;
  uint64_t seed = 19;
  for (int k = 0; k < TREES; k++) {
    simulation tree =
        simulation_of(random_tree(pool, &seed), "engine=interpret formulation=absolute solver=rk tol=1e-11");
    cdae_robot *robot = robot_of(tree, "tip");
    expect_dynamics(tree, robot);
    cdae_robot_free(robot);
    simulation_end(tree);
  }
}

Test(random_trees, inverse_dynamics_gives_back_the_forces_of_a_simulation) {
  cr_expect_eq(pool_run(try_trees, NULL, NULL), CDAE_OK);
}
