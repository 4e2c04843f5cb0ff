/* `discrete`, `when`, `while` and noise(). */
#include "support/both_solvers.h"
#include "support/shell.h"
#include <stdio.h>

TestSuite(events, .timeout = 60);

#define FREE_MASS "coord x = 0\nkinetic x'^2/2\n"
#define FALLING "coord y = 1\nkinetic y'^2/2\npotential 10*y\n"

typedef struct {
  int count;
  cdae_event events[64];
} record;

static int keep(void *user, const cdae_event *event) {
  record *seen = user;
  if (seen->count < 64) seen->events[seen->count++] = *event;
  return 0;
}

Test(events, a_when_fires_as_its_condition_turns_true_however_briefly) {
  WITH_BOTH_SOLVERS(run,
                    FREE_MASS "start x' = 1\ndiscrete n[4] = 0\n"
                              "when abs(x - 3) < 1e-9\nset n[1] = n[1] + 1\nend\n"
                              "when x >= 0\nset n[2] = 1\nend\n"
                              "when x > 0\nset n[3] = n[3] + 1\nend\n"
                              "when sin(t) > 0.999999\nset n[4] = n[4] + 1\nend\n",
                    "") {
    advance_to(run, 100);
    EXPECT_NEAR(value_of(run, "n[1]"), 1, 0);
    EXPECT_NEAR(value_of(run, "n[2]"), 0, 0); /* true at the start */
    EXPECT_NEAR(value_of(run, "n[3]"), 1, 0); /* false there */
    EXPECT_NEAR(value_of(run, "n[4]"), 16, 0);
  }
}

Test(events, ticks_that_coincide_are_one_instant) {
  WITH_BOTH_SOLVERS(run,
                    FREE_MASS "discrete a = 1\ndiscrete b = 2\ndiscrete n\n"
                              "when every 0.1\nset a = b\nset n = n + 1\nend\nwhen every 0.3\nset b = a + 10\nend\n",
                    "") {
    double a = 1, b = 2;
    for (int k = 0; k <= 300; k++) {
      double old = a;
      a = b;
      if (k % 3 == 0) b = old + 10;
      advance_to(run, k / 10.0);
      ASSERT_QUIETLY(value_of(run, "a") == a && value_of(run, "b") == b && value_of(run, "n") == k + 1, "tick %d", k);
    }
  }
}

Test(events, one_event_sets_off_others_at_the_same_instant) {
  WITH_BOTH_SOLVERS(run,
                    FREE_MASS
                    "discrete a\ndiscrete b\ndiscrete c\nforce 3*b on x\n"
                    "when t >= 1\nset a = 1\nend\nwhen a > 0\nset b = a + 1\nend\nwhen x'' > 5\nset c = x''\nend\n",
                    "") {
    record seen = {0};
    cdae_sim_events(run.sim, keep, &seen);
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "c"), 6, 0);
    cr_assert_eq(seen.count, 3);
    for (int i = 0; i < 3; i++) {
      cr_expect_eq(seen.events[i].line, 7 + 3 * i);
      cr_expect_str_eq(seen.events[i].kind, "when");
      EXPECT_NEAR(seen.events[i].t, 1, 1e-14);
    }
  }
}

Test(events, events_that_pile_up_fail_with_their_line) {
  static const char *const endless[][2] = {
      {FALLING "when y < 0\nset y' = -0.5*y'\nend", "at t = 1.341"},
      {FALLING "when y <= 0\nset y = 0\nset y' = -0.9*y'\nend", "at t = 8.49"},
      {FREE_MASS "discrete on = 1\nwhen x' > 1\nset on = -1\nend\nwhen x' < 1\nset on = 1\nend\nforce on on x",
       "at t = 1"},
      {FREE_MASS "discrete next = 1\nwhen t >= next\nset next = (t + 2)/2\nend", "at t = 2, this `when`"}};
  for (int i = 0; i < 2 * (int)(sizeof endless / sizeof *endless); i++) {
    simulation run = simulation_of(endless[i / 2][0], i % 2 ? "solver=rk" : "");
    EXPECT_FAILURE(run, 20, CDAE_ERROR_SOLVER, endless[i / 2][1]);
    cr_expect_geq(cdae_sim_error(run.sim)->line, 4);
    simulation_end(run);
  }
}

Test(events, a_set_that_stops_the_motion_at_the_level_fires_once) {
  WITH_BOTH_SOLVERS(run, FALLING "discrete n\nwhen y < 0\nset y' = 0\nset n = n + 1\nend", "") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "n"), 1, 0);
  }
}

Test(events, a_motion_that_dies_out_is_no_pile) {
  WITH_BOTH_SOLVERS(
      run,
      "coord x = 1\nkinetic x'^2/2\npotential 50*x^2\ndissipation x'^2\ndiscrete n\nwhen x < 0\nset n = n + 1\nend",
      "") {
    advance_to(run, 5);
    EXPECT_NEAR(value_of(run, "n"), 8, 0); /* the period is 2 pi/sqrt(99) */
    advance_to(run, 100);
  }
}

#define HINGED_ROD                                                                                                     \
  "discrete m = 2\nbody rod(mass = m, inertia = m*[0.01, 1/12, 1/12], at = [0.5, 0, 0])\n"                             \
  "joint pin = revolute(ground, rod, at = [0, 0, 0], axis = [0, 0, 1])\nforce 1 on pin.angle\n"

Test(events, a_discrete_mass_and_a_joints_members_can_be_set) {
  for (int pass = 0; pass < 4; pass++) {
    static const char *const options[] = {"", "solver=rk", "formulation=absolute", "formulation=absolute solver=rk"};
    simulation run = simulation_of(
        HINGED_ROD "when t >= 1\nset m = 6\nend\nwhen t >= 2\nset pin.angle = 0.25\nset rod.omega[3] = -1\nend",
        options[pass]);
    advance_to(run, 1.5);
    EXPECT_NEAR(value_of(run, "pin.angle'"), 1.5 + 0.25, 1e-6);
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "pin.angle"), 0.25 - 1 + 0.25, 1e-6);
    set_value(run, "m", 3);
    advance_to(run, 4);
    EXPECT_NEAR(value_of(run, "pin.angle'"), -0.5 + 1, 1e-6);
    simulation_end(run);
  }
}

Test(events, a_discrete_value_is_set_from_c_as_a_start_or_in_mid_run) {
  WITH_BOTH_SOLVERS(run,
                    "discrete f = 1\ndiscrete g = 2*f\ncoord x = g\nkinetic x'^2/2\nforce f on x\ndiscrete n\nwhen f < "
                    "0\nset n = 1\nend",
                    "") {
    set_value(run, "f", 3);
    EXPECT_NEAR(value_of(run, "x"), 6, 0);
    advance_to(run, 1);
    set_value(run, "f", -1);
    EXPECT_NEAR(value_of(run, "n"), 1, 0);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x'"), 2, 1e-8);
    cdae_sim_reset(run.sim);
    EXPECT_NEAR(value_of(run, "f"), 3, 0);
    EXPECT_NEAR(value_of(run, "n"), 0, 0);
    cr_expect_eq(cdae_model_count(run.model, CDAE_DISCRETES), 3);
  }
}

Test(events, a_latch_on_positions_closes_with_an_impulse) {
  WITH_BOTH_SOLVERS(run,
                    "coord a = 0\ncoord b = 1\nstart a' = 4\nkinetic a'^2/2 + 3*b'^2/2\ndiscrete latched\n"
                    "constraint hook: a = b while latched\nwhen a >= b\nset latched = 1\nend\nwhen t > 1\nset latched "
                    "= 0\nset a' = 0\nend",
                    "") {
    record seen = {0};
    cdae_sim_events(run.sim, keep, &seen);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "a"), 1.75, 1e-8);
    EXPECT_NEAR(value_of(run, "b"), 2.75, 1e-8);
    cr_assert_eq(seen.count, 4);
    cr_expect_str_eq(seen.events[1].name, "hook");
    EXPECT_NEAR(seen.events[1].impulse, -3, 1e-12);
    cr_expect_str_eq(seen.events[3].kind, "open");
  }
}

Test(events, a_clutch_between_two_drives_cannot_close) {
  WITH_BOTH_SOLVERS(run,
                    "coord a = 0\ncoord b = 0\nkinetic a'^2 + b'^2\nconstraint a' = 1\nconstraint b' = 2\nconstraint "
                    "dog: a' = b' while t > 1",
                    "") {
    EXPECT_FAILURE(run, 2, CDAE_ERROR_SOLVER, "no impulse meets");
  }
}

#define NOISY                                                                                                          \
  FALLING "constraint floor: y >= 0 bounce 0.5\ninput w = noise() every 0.1\ndiscrete z[2]\ndiscrete sum\n"            \
          "when every 0.25\nset z = noise(2)\nset sum = sum + w\nend\nfriction 0.1 on y'\nforce w on y\nwhen y < "     \
          "0.5\nset sum = sum + 100\nend\n"

Test(events, noise_follows_the_seed_and_not_the_solver) {
  double found[3][3];
  static const char *const options[] = {"seed=3", "seed=3 solver=rk tol=1e-4", "seed=4"};
  for (int i = 0; i < 3; i++) {
    simulation run = simulation_of(NOISY, options[i]);
    advance_to(run, 5);
    found[i][0] = value_of(run, "w"), found[i][1] = value_of(run, "z[1]"), found[i][2] = value_of(run, "z[2]");
    simulation_end(run);
  }
  for (int k = 0; k < 3; k++)
    cr_expect(found[0][k] == found[1][k] && found[0][k] != found[2][k] && found[0][k] != found[0][(k + 1) % 3]);
  scratch_write("m.cdae", NOISY);
  const char *rows = shell("cdae sweep m.cdae --vary 'y=1,1' --until 1 --columns w").out;
  cr_expect_neq(csv_value(rows, "w", 0), csv_value(rows, "w", 1));
}

Test(events, a_saved_state_holds_discrete_values_modes_and_noise) {
  for (int k = 0; k < 8; k++) {
    simulation first = simulation_of(NOISY, k % 2 ? "seed=9 solver=rk tol=1e-11" : "seed=9 tol=1e-11");
    simulation second = simulation_of(NOISY, k % 2 ? "solver=rk tol=1e-11" : "tol=1e-11");
    char saved[4096];
    advance_to(first, 0.25 * k);
    cr_assert_eq(cdae_sim_save(first.sim, saved, sizeof saved, NULL), CDAE_OK);
    cr_assert_eq(cdae_sim_restore(second.sim, saved), CDAE_OK, "%s", cdae_sim_error(second.sim)->message);
    static const char *const names[] = {"y", "floor", "sum", "z[2]", "w"};
    for (int later = 0; later < 2; later++) {
      advance_to(first, 0.25 * k + 0.3 * later);
      advance_to(second, 0.25 * k + 0.3 * later);
      for (int i = 0; i < 5; i++) EXPECT_NEAR(value_of(second, names[i]), value_of(first, names[i]), 1e-7);
    }
    simulation_end(first);
    simulation_end(second);
  }
}

static int cancel(void *user, const cdae_event *event) {
  *(double *)user = event->t;
  return 1;
}

Test(events, a_callback_cancels_at_its_event_and_the_run_may_go_on) {
  WITH_BOTH_SOLVERS(run, FALLING "constraint y >= 0 bounce 1", "tol=1e-11") {
    double t = 0;
    cdae_sim_events(run.sim, cancel, &t);
    for (int k = 1; k < 6; k += 2) {
      cr_expect_eq(cdae_sim_advance(run.sim, 10), CDAE_CANCELLED);
      EXPECT_NEAR(t, k * sqrt(0.2), 1e-9);
      EXPECT_NEAR(cdae_sim_time(run.sim), t, 0);
      EXPECT_NEAR(value_of(run, "y'"), sqrt(20), 1e-8);
    }
  }
}

Test(events, each_mistake_is_named) {
  static const char *const mistakes[][2] = {{"set x = 1", "between `when` and `end`"},
                                            {"when t > 1\nforce 1 on x\nend", "holds only `set`"},
                                            {"when t > 1\nset x = 1", "`when` has no `end`"},
                                            {"when t = 1\nend", "when t >= 1"},
                                            {"when t > 1\nset x'' = 1\nend", "can be set"},
                                            {"input u\nwhen t > 1\nset u = 1\nend", "`discrete`"},
                                            {"when every x\nend", "in a period"},
                                            {"when noise() > 1\nend", "sampled"},
                                            {"input u = noise()", "every"},
                                            {"let n = noise()\noutput o = 2*n", "sampled"},
                                            {"discrete n\nparam p = n", "the discrete value `n`"},
                                            {"constraint x = 1 bounce 1", "one-sided"},
                                            {"constraint x >= 1 bounce -1", "from 0 to 1"},
                                            {"friction 1 on x", "linear in the rates"},
                                            {"input u\nfriction 1 on x' - u", "motion"}};
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
    char text[256];
    cdae_error error;
    (void)snprintf(text, sizeof text, FREE_MASS "%s", mistakes[i][0]);
    cr_assert_null(cdae_model_parse(text, &error), "%s", text);
    EXPECT_CONTAINS(error.message, mistakes[i][1]);
  }
}
