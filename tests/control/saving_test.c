#include "control/support.h"

TestSuite(saving, .timeout = 120);

static const char sampled[] = "param m = 1\nparam k = m\ncoord x = 1\nstate sum = 0\nrate sum = x\n"
                              "input push = 0\ninput u = -x every 0.5\n"
                              "kinetic m*x'^2/2\npotential k*x^2/2\nforce push + u on x";

/* Written from the documented format, not by the library. Every later release must read it. */
static const char version_1[] = "cdae-state 1\r\n"
                                "time t 0.25\r\n"
                                "drift system.drift 0\r\n"
                                "coordinate x 1\r\n"
                                "rate x 2\r\n"
                                "state sum 3\r\n"
                                "set m 4\r\n"
                                "parameter k 0\r\n"
                                "held push 6\r\n"
                                "sample u -2\r\n"
                                "sampled u 0\r\n"
                                "due u 0.5\r\n"
                                "check 81a2048fc9157fa5\r\n";

static void restore(simulation run, const char *saved) {
  cr_assert(!cdae_sim_restore(run.sim, saved), "%s", cdae_sim_error(run.sim)->message);
}

Test(saving, version_1_is_read) {
  simulation run = simulation_of(sampled, "tol=1e-11");
  restore(run, version_1);
  EXPECT_NEAR(cdae_sim_time(run.sim), 0.25, 0);
  EXPECT_NEAR(value_of(run, "sum"), 3, 0);
  EXPECT_NEAR(value_of(run, "x''"), 1, 1e-15);
  advance_to(run, 0.5);
  EXPECT_NEAR(value_of(run, "u"), -(1 + 2 * 0.25 + 0.25 * 0.25 / 2), 1e-9);
  simulation_end(run);
}

Test(saving, a_run_goes_on_as_it_would_have_in_any_sim_and_to_the_bit_after_each_restore) {
  const char *models[] = {sampled, "param m = 1\ninput push = 0\ngravity [0, 0, -9.81]\n"
                                   "body rod(mass = m, inertia = [0.01, 0.1, 0.1], at = [0.5, 0, 0])\n"
                                   "joint hinge = revolute(ground, rod, at = [0, 0, 0], axis = [0, 1, 0])\n"
                                   "start hinge.angle' = 12\nforce push - sign(hinge.angle') on hinge.angle\n"
                                   "output x = hinge.angle"};
  uint64_t seed = 7;
  for (int trial = 0; trial < 8; trial++) {
    const char *options = trial / 2 % 2 ? "tol=1e-10 solver=rk" : "tol=1e-10";
    simulation run = simulation_of(models[trial % 2], options);
    simulation fresh = simulation_of(models[trial % 2], options);
    char saved[2048];
    advance_to(run, trial < 4 ? random_between(&seed, 0, 2) : 1);
    set_value(run, "m", random_between(&seed, 1, 2));
    set_value(run, "push", random_between(&seed, -1, 1));
    cr_assert(!cdae_sim_save(run.sim, saved, sizeof saved, NULL));
    advance_to(run, 3);
    double unbroken = value_of(run, "x");
    set_value(run, "m", 9);
    set_value(run, "push", 9);
    restore(run, saved);
    restore(fresh, saved);
    advance_to(run, 3);
    advance_to(fresh, 3);
    EXPECT_NEAR(value_of(run, "x"), unbroken, 1e-6);
    EXPECT_NEAR(value_of(fresh, "x"), value_of(run, "x"), 0);
    simulation_end(fresh);
    simulation_end(run);
  }
}

Test(saving, a_parameter_goes_on_following_its_definition) {
  simulation run = simulation_of(sampled, "");
  char saved[512];
  size_t size = 0;
  cr_assert(!cdae_sim_save(run.sim, NULL, 0, &size) && size <= sizeof saved);
  cr_expect_eq(cdae_sim_save(run.sim, saved, size - 1, NULL), CDAE_ERROR_USAGE);
  cr_assert(!cdae_sim_save(run.sim, saved, size, NULL));
  cr_expect_eq(strlen(saved) + 1, size);
  restore(run, saved);
  set_value(run, "m", 3);
  EXPECT_NEAR(value_of(run, "k"), 3, 0);
  simulation_end(run);
}

Test(saving, any_damage_is_refused_and_changes_nothing) {
  simulation run = simulation_of(sampled, "");
  advance_to(run, 1);
  double before = value_of(run, "x");
  for (size_t at = 0; at + 3 < sizeof version_1; at++) {
    char damaged[sizeof version_1];
    memcpy(damaged, version_1, sizeof damaged);
    damaged[at] ^= 1;
    ASSERT_QUIETLY(cdae_sim_restore(run.sim, damaged) == CDAE_ERROR_USAGE, "a changed byte %zu is taken", at);
    damaged[at] = 0;
    ASSERT_QUIETLY(cdae_sim_restore(run.sim, damaged) == CDAE_ERROR_USAGE, "a cut at %zu is taken", at);
  }
  cr_expect_eq(cdae_sim_restore(run.sim, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_restore(run.sim, "cdae-state 2\n"), CDAE_ERROR_USAGE);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "version 2");
  EXPECT_NEAR(value_of(run, "x"), before, 0);
  simulation_end(run);
}

Test(saving, a_state_of_another_model_is_refused_and_the_run_goes_on) {
  simulation circle = simulation_of("coord p[2] ~ [2, 0]\nkinetic dot(p', p')\nconstraint norm(p) = 2", "");
  simulation run =
      simulation_of("coord p[2] = [1, 0]\nstart p' = [0, 1]\nkinetic dot(p', p')\nconstraint rod: norm(p) = 1", "");
  char saved[512];
  cr_assert(!cdae_sim_save(circle.sim, saved, sizeof saved, NULL));
  for (int t = 0; t < 2; t++) {
    cr_expect_eq(cdae_sim_restore(run.sim, saved), CDAE_ERROR_USAGE);
    EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "misses the constraint `rod` by 1");
    advance_to(run, t + 1);
    EXPECT_NEAR(value_of(run, "p[2]"), sin(t + 1), 1e-6);
  }
  cr_expect_eq(cdae_sim_restore(run.sim, version_1), CDAE_ERROR_USAGE);
  EXPECT_CONTAINS(cdae_sim_error(run.sim)->message, "no place for `coordinate x 1`");
  simulation_end(circle);
  simulation_end(run);
}
