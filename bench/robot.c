/* Times the joint-space calls on a model: bench/robot MODEL [POINT [ENGINE]]. Each time is the best of many rounds,
 * over states that differ from call to call. */
#include <cdae/cdae.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { INVERSE, BIAS, MASS, POINT, CALLS };
enum { STATES = 64 };
static const double round_seconds = 0.002, total_seconds = 0.5; /* short rounds, so that some run undisturbed */

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* State k begins at values[k]. */
static double seconds_of(cdae_robot *robot, int call, long count, const double *values, double *out) {
  double started = now();
  for (long k = 0; k < count; k++) {
    const double *q = values + k % STATES;
    cdae_status status = call == INVERSE ? cdae_robot_inverse(robot, q, q + 1, q + 2, out)
                         : call == BIAS  ? cdae_robot_bias(robot, q, q + 1, out)
                         : call == MASS  ? cdae_robot_mass(robot, q, out)
                                         : cdae_robot_point(robot, 0, q, NULL, NULL, out);
    if (status) return NAN;
  }
  return (now() - started) / (double)count;
}

static void time_calls(cdae_robot *robot, int calls) {
  static const char *const names[CALLS] = {"inverse dynamics", "bias", "M", "a point and its Jacobian"};
  size_t nq = (size_t)cdae_robot_count(robot, CDAE_COORDINATES);
  double *values = calloc(nq + STATES + 2, sizeof *values);
  double *out = calloc((nq + 6) * nq, sizeof *out);
  for (size_t i = 0; values && i < nq + STATES + 2; i++) values[i] = 3 * sin(1 + 7.0 * (double)(i * i));
  for (int call = 0; values && out && call < calls; call++) {
    double best = seconds_of(robot, call, 1, values, out);
    for (double end = now() + total_seconds; best > 0 && now() < end;)
      best = fmin(best, seconds_of(robot, call, 1 + (long)(round_seconds / best), values, out));
    printf("%s: %.0f ns\n", names[call], 1e9 * best);
  }
  free(values);
  free(out);
}

int main(int count, char **words) {
  if (count < 2) return fputs("usage: robot MODEL [POINT [ENGINE]]\n", stderr), 2;
  cdae_error error;
  cdae_model *model = cdae_model_load(words[1], &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : NULL;
  int refused = sim && count > 3 && cdae_sim_option(sim, "engine", words[3]);
  double started = now();
  cdae_robot *robot = refused || !sim ? NULL : cdae_robot_new(sim, count > 2 ? words[2] : NULL, &error);
  if (robot) {
    printf("%d speeds; making the robot: %.1f ms\n", cdae_robot_count(robot, CDAE_RATES), 1e3 * (now() - started));
    time_calls(robot, count > 2 ? CALLS : POINT);
  } else {
    fprintf(stderr, "%s\n", (refused ? cdae_sim_error(sim) : &error)->message);
  }
  int status = !robot;
  cdae_robot_free(robot);
  cdae_sim_free(sim);
  cdae_model_free(model);
  return status;
}
