// libcdae through its C API, timed as the peers are:   cdae_peer MODEL UNTIL SOLVER ENGINE TOL
// "forward" is the solve over its evaluations, so it includes the integrator and the projection.
// "inverse" is timed with the engine `native`, and is 0 otherwise.
#include <cdae/cdae.h>

#include "peer.hpp"

// At the sim's state, as the peers' is. The time does not depend on the accelerations.
static double inverse_time(cdae_sim *sim) {
  cdae_error error;
  cdae_robot *robot = cdae_robot_new(sim, nullptr, &error);
  if (!robot) fprintf(stderr, "%s\n", error.message), exit(1);
  auto check = [&](cdae_status status) {
    if (status) fprintf(stderr, "%s\n", cdae_robot_error(robot)->message), exit(1);
  };
  const size_t nv = cdae_robot_count(robot, CDAE_RATES);
  Numbers q(cdae_robot_count(robot, CDAE_COORDINATES)), v(nv), a(nv, 1), forces(nv);
  check(cdae_robot_sync(robot, sim, q.data(), v.data()));
  const double seconds = best_time([&] { check(cdae_robot_inverse(robot, q.data(), v.data(), a.data(), forces.data())); });
  cdae_robot_free(robot);
  return seconds;
}

int main(int argc, char **argv) {
  if (argc != 6) return fputs("usage: cdae_peer MODEL UNTIL SOLVER ENGINE TOL\n", stderr), 2;
  const double until = atof(argv[2]), begun = cpu();
  cdae_error error;
  cdae_model *model = cdae_model_load(argv[1], &error);
  cdae_sim *sim = model ? cdae_sim_new(model, &error) : nullptr;
  if (!sim) return fprintf(stderr, "%s\n", error.message), 1;
  auto check = [&](cdae_status status) {
    if (status) fprintf(stderr, "%s\n", cdae_sim_error(sim)->message), exit(1);
  };
  check(cdae_sim_option(sim, "solver", argv[3]));
  check(cdae_sim_option(sim, "engine", argv[4]));
  check(cdae_sim_option(sim, "tol", argv[5]));
  Numbers points(cdae_model_size(model, "watched"));
  auto read = [&] { check(cdae_sim_get(sim, "watched", points.data(), points.size())); };
  read();
  const double setup = cpu() - begun;

  double solve = INFINITY;
  long calls = 0;
  for (const double since = cpu();;) { // finding the start again is not timed
    const double before = cpu(), calls_before = cdae_sim_stat(sim, "residuals");
    check(cdae_sim_advance(sim, until));
    solve = std::min(solve, cpu() - before);
    calls = cdae_sim_stat(sim, "residuals") - calls_before;
    read();
    if (cpu() - since > 0.06) break;
    check(cdae_sim_reset(sim));
    read();
  }
  report(points, calls, setup, solve, solve / calls, std::string(argv[4]) == "native" ? inverse_time(sim) : 0);
  cdae_sim_free(sim), cdae_model_free(model);
}
