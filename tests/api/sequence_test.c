/* Random sequences of calls, against the closed form of a mass that is driven round a ring. */
#include "support/simulate.h"

TestSuite(sequences, .timeout = 120);

static const char driven[] = "param m = 2\ncoord x = 1\ncoord y ~ 0\ninput torque = 1 within -3, 3\n"
                             "kinetic m/2*(x'^2 + y'^2)\nforce torque on atan2(y, x)\nconstraint ring: x^2 + y^2 = 1";

typedef struct {
  double t, angle, speed, mass, torque;
} truth;

static void advance_both(simulation run, truth *now, double h) {
  double acceleration = fmax(-3, fmin(3, now->torque)) / now->mass;
  now->t += h;
  now->angle += h * (now->speed + h / 2 * acceleration);
  now->speed += h * acceleration;
  ASSERT_QUIETLY(!cdae_sim_advance(run.sim, now->t), "%s", cdae_sim_error(run.sim)->message);
}

static void set_quietly(simulation run, const char *name, double value) {
  ASSERT_QUIETLY(!cdae_sim_set(run.sim, name, &value, 1), "%s", cdae_sim_error(run.sim)->message);
}

static void compare(simulation run, const truth *now, int seed, int call) {
  double y[5];
  ASSERT_QUIETLY(!cdae_sim_read(run.sim, 1, y, 5), "%s", cdae_sim_error(run.sim)->message);
  double error = hypot(y[0] - cos(now->angle), y[1] - sin(now->angle)) + fabs(y[0] * y[3] - y[1] * y[2] - now->speed);
  double pull = -now->mass * now->speed * now->speed / 2;
  ASSERT_QUIETLY(error < 1e-5 && fabs(y[4] - pull) < 1e-3 && cdae_sim_time(run.sim) == now->t,
                 "seed %d, call %d: the state is off by %g, and the multiplier by %g", seed, call, error, y[4] - pull);
}

static void change_option(simulation run, uint64_t *seed) {
  static const char *const choices[][2] = {{"ida", "baumgarte-projected"}, {"ida", "projected"}, {"ida", "ggl"},
                                           {"ida", "baumgarte"},           {"rk", "projected"},  {"rk", "baumgarte"}};
  const char *const *chosen = choices[random_below(seed, 6)];
  ASSERT_QUIETLY(!cdae_sim_option(run.sim, "solver", chosen[0]) && !cdae_sim_option(run.sim, "form", chosen[1]),
                 "refused");
}

static void follow_sequence(int number) {
  uint64_t seed = (uint64_t)number * 7919;
  simulation run = simulation_of(driven, "tol=1e-10 engine=interpret");
  truth now = {.mass = 2, .torque = 1};
  advance_both(run, &now, 0.1);
  for (int call = 0; call < 60; call++) {
    switch (random_below(&seed, 10)) {
    case 0: set_quietly(run, "torque", now.torque = random_between(&seed, -5, 5)); break;
    case 1: set_quietly(run, "m", now.mass = random_between(&seed, 1, 3)); break;
    case 2: now.torque = 1, cdae_sim_set(run.sim, "torque", NULL, 0); break;
    case 3: change_option(run, &seed); break;
    case 4: compare(run, &now, number, call); break;
    case 5: /* an impossible set, which must leave no trace */
      compare(run, &now, number, call);
      set_quietly(run, "m", 9), set_quietly(run, "torque", 2), set_quietly(run, "x", 2);
      ASSERT_QUIETLY(cdae_sim_advance(run.sim, now.t + 1) == CDAE_ERROR_START, "x = 2 was accepted");
      break;
    case 6:
      if (random_below(&seed, 4)) break;
      cdae_sim_reset(run.sim);
      now = (truth){.mass = now.mass, .torque = 1};
      advance_both(run, &now, 0);
      break;
    default: advance_both(run, &now, pow(10, random_between(&seed, call % 2 ? -16 : -2, -0.3)));
    }
  }
  compare(run, &now, number, -1);
  simulation_end(run);
}

Test(sequences, any_order_of_calls_gives_the_true_motion) {
  for (int number = 0; number < 60; number++) follow_sequence(number);
}
