/* Computed-torque control of the delta robot, with a payload that is picked up on the way.
 *
 * The controller has a sim of its own as its idea of the robot. Each millisecond it puts the measured state in, and
 * asks for the torques that give the nacelle the acceleration that it wants. The run is saved at the pick, and goes on
 * from there twice: with the controller unaware of the payload, and with the controller told. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static const double nacelle = 0.5, payload = 0.3; /* kg */
static const double bandwidth = 40;               /* rad/s, of the error's critically damped decay */
static const double period = 1e-3;
enum { PICK_TICK = 1000, LAST_TICK = 2000 };

typedef struct {
  cdae_sim *robot, *idea;
  cdae_actuator *motors; /* of the idea */
} loop;

static void check(const cdae_sim *sim, bool failed) {
  if (!failed) return;
  fprintf(stderr, "error: %s\n", cdae_sim_error(sim)->message);
  exit(EXIT_FAILURE);
}

/* Swings out by 0.15 m and comes to rest, once a second; path[k] is the k-th derivative. */
static void plan(double t, double path[3][3]) {
  static const double home[3] = {0, 0, -0.45}, reach[3] = {0.15, 0.05, -0.05};
  double w = 2 * acos(-1);
  double shares[3] = {(1 - cos(w * t)) / 2, w * sin(w * t) / 2, w * w * cos(w * t) / 2};
  for (int k = 0; k < 3; k++)
    for (int i = 0; i < 3; i++) path[k][i] = (k == 0 ? home[i] : 0) + shares[k] * reach[i];
}

/* Sets the torques for the next period, and returns the distance from the path. */
static double control(const loop *loop, double t) {
  double path[3][3], p[3], v[3], wanted[3], torque[3];
  plan(t, path);
  check(loop->robot, cdae_sim_get(loop->robot, "p", p, 3) || cdae_sim_get(loop->robot, "p'", v, 3));
  for (int i = 0; i < 3; i++)
    wanted[i] = path[2][i] + 2 * bandwidth * (path[1][i] - v[i]) + bandwidth * bandwidth * (path[0][i] - p[i]);
  /* The arms' angles are not set, so they follow from the constraints. */
  check(loop->idea, cdae_sim_set(loop->idea, "p", p, 3) || cdae_sim_set(loop->idea, "p'", v, 3) ||
                        cdae_actuator_solve(loop->motors, wanted, 3, torque, 3));
  check(loop->robot, cdae_sim_set(loop->robot, "tau", torque, 3));
  return hypot(hypot(p[0] - path[0][0], p[1] - path[0][1]), p[2] - path[0][2]);
}

static void follow(const loop *loop, int first_tick, int last_tick, const char *title) {
  double largest = 0;
  for (int tick = first_tick; tick < last_tick; tick++) {
    largest = fmax(largest, control(loop, tick * period));
    check(loop->robot, cdae_sim_advance(loop->robot, (tick + 1) * period));
  }
  printf("%-32s the nacelle strays by at most %.4f mm\n", title, 1e3 * largest);
}

int main(void) {
  cdae_error error;
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, MODELS "delta_robot.cdae");
  cdae_builder_set(builder, "alpha ~ 0.4");
  cdae_builder_set(builder, "p = [0, 0, -0.45]");
  cdae_model *model = cdae_builder_build(builder, &error);
  cdae_builder_free(builder);
  loop loop = {.robot = model ? cdae_sim_new(model, &error) : NULL};
  loop.idea = loop.robot ? cdae_sim_new(model, &error) : NULL;
  if (!loop.idea) {
    fprintf(stderr, "error: %s\n", error.message);
    return EXIT_FAILURE;
  }
  check(loop.robot, cdae_sim_option(loop.robot, "solver", "rk") || cdae_sim_option(loop.robot, "step", "0.001"));
  loop.motors = cdae_sim_actuator(loop.idea, "p''", "tau");
  check(loop.idea, !loop.motors || cdae_sim_advance(loop.idea, 0)); /* from now on, sets move it from where it is */

  follow(&loop, 0, PICK_TICK, "Empty,");
  char at_pick[2048];
  check(loop.robot, cdae_sim_set(loop.robot, "m", &(double){nacelle + payload}, 1) ||
                        cdae_sim_save(loop.robot, at_pick, sizeof at_pick, NULL));
  follow(&loop, PICK_TICK, LAST_TICK, "With an unknown payload,");

  check(loop.robot, cdae_sim_restore(loop.robot, at_pick));
  check(loop.idea, cdae_sim_set(loop.idea, "m", &(double){nacelle + payload}, 1));
  follow(&loop, PICK_TICK, LAST_TICK, "With a known payload,");

  cdae_sim_free(loop.idea);
  cdae_sim_free(loop.robot);
  cdae_model_free(model);
  return EXIT_SUCCESS;
}
