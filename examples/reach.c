/* Moves the tip of an arm to a goal: the Jacobian turns the wanted velocity of the tip into joint speeds, and inverse
 * dynamics gives the torques that follow them. Halfway, the arm picks up a load. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>

static const char arm[] = "param load = 0\n"
                          "gravity [0, -9.81, 0]\n"
                          "body upper(mass = 2, inertia = 0.2, at = [0.5, 0, 0])\n"
                          "body fore(mass = 1 + load, inertia = 0.1, at = [1, 0.5, 0])\n"
                          "joint hip = revolute(ground, upper, at = [0, 0, 0], axis = [0, 0, 1])\n"
                          "joint knee = revolute(upper, fore, at = [1, 0, 0], axis = [0, 0, 1])\n"
                          "input tau[2] = [0, 0]\n"
                          "force tau on [hip.angle, knee.angle]\n"
                          "output tip = point(fore, [1, 1, 0])\n";

enum { N = 2, TICKS = 3000 };
static const double period = 0.001, goal[] = {-0.5, 1.2};
static const double tip_gain = 5, speed_gain = 50; /* in 1/s */

static cdae_status find_torques(cdae_robot *robot, cdae_sim *sim, double *miss, double tau[N]) {
  double q[N], v[N], a[N], tip[3], J[6][N];
  cdae_status status = cdae_robot_sync(robot, sim, q, v);
  if (status || (status = cdae_robot_point(robot, 0, q, tip, NULL, (double *)J))) return status;
  double x = goal[0] - tip[0], y = goal[1] - tip[1];
  double scale = tip_gain / (J[0][0] * J[1][1] - J[0][1] * J[1][0]);
  a[0] = speed_gain * (scale * (J[1][1] * x - J[0][1] * y) - v[0]);
  a[1] = speed_gain * (scale * (J[0][0] * y - J[1][0] * x) - v[1]);
  *miss = hypot(x, y);
  return cdae_robot_inverse(robot, q, v, a, tau);
}

static const cdae_error *reach(cdae_robot *robot, cdae_sim *sim) {
  double tau[N] = {0}, miss = 0;
  for (int tick = 1; tick <= TICKS; tick++) {
    if (tick == TICKS / 2 && cdae_sim_set(sim, "load", &(double){3}, 1)) return cdae_sim_error(sim);
    if (find_torques(robot, sim, &miss, tau)) return cdae_robot_error(robot);
    if (cdae_sim_set(sim, "tau", tau, N) || cdae_sim_advance(sim, tick * period)) return cdae_sim_error(sim);
  }
  printf("the tip misses its goal by %.1e m, with torques of %.3f and %.3f N m\n", miss, tau[0], tau[1]);
  return NULL;
}

int main(void) {
  cdae_error error;
  cdae_model *model = cdae_model_parse(arm, &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  cdae_robot *robot = sim ? cdae_robot_new(sim, "tip", &error) : NULL;
  const cdae_error *failure = robot ? reach(robot, sim) : &error;
  if (failure) fprintf(stderr, "%s\n", failure->message);
  int status = failure != NULL;
  cdae_robot_free(robot);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return status;
}
