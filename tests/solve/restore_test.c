/* The events of a run with contacts, and how it goes on from a saved state, a reset or a set. */
#include "support/both_solvers.h"

TestSuite(restore, .timeout = 60);

/* It lands at t = 1, 2, 2.5 and so on, and rests from t = 3. */
#define BALL                                                                                                           \
  "coord y = 1\nkinetic y'^2/2\npotential 2*y\nconstraint floor: y >= 0 bounce 0.5\ndiscrete touches\n"                \
  "discrete rises\nwhen y <= 0\nset touches = touches + 1\nend\nwhen y' > 0\nset rises = rises + 1\nend"

/* The force passes the friction's limit at t = 1, and both limits at t = 2. */
#define TWO_FRICTIONS "coord x = 0\nkinetic x'^2/2\nforce t - sign(x') on x\nfriction f: 1 on x'"

typedef struct {
  int count, cancels;
  cdae_event last;
} tally;

static int note(void *user, const cdae_event *event) {
  tally *seen = user;
  seen->count++;
  seen->last = *event;
  return seen->cancels;
}

static void restore_in_place(simulation run) {
  char saved[4096];
  cr_assert_eq(cdae_sim_save(run.sim, saved, sizeof saved, NULL), CDAE_OK);
  cdae_sim_reset(run.sim);
  cr_assert_eq(cdae_sim_restore(run.sim, saved), CDAE_OK, "%s", cdae_sim_error(run.sim)->message);
}

Test(restore, at_each_impact_counts_it_once_and_ends_the_bounces_alike) {
  WITH_BOTH_SOLVERS(run, BALL, "") {
    tally whole = {0}, broken = {.cancels = 1};
    cdae_sim_events(run.sim, note, &whole);
    advance_to(run, 4);
    double touches = value_of(run, "touches");
    cdae_sim_reset(run.sim);
    cdae_sim_events(run.sim, note, &broken);
    while (cdae_sim_advance(run.sim, 2.9) == CDAE_CANCELLED) restore_in_place(run);
    cr_expect_eq(value_of(run, "touches"), 5);
    while (cdae_sim_advance(run.sim, 4) == CDAE_CANCELLED) restore_in_place(run);
    cr_expect_eq(value_of(run, "touches"), touches);
    cr_expect_eq(broken.count, whole.count);
  }
}

Test(restore, a_friction_slips_only_once_a_sign_beside_it_gives_way_too) {
  for (int restores = 0; restores < 2; restores++) WITH_BOTH_SOLVERS(run, TWO_FRICTIONS, "") {
      tally seen = {0};
      cdae_sim_events(run.sim, note, &seen);
      advance_to(run, 1.5);
      if (restores) restore_in_place(run);
      advance_to(run, 4);
      cr_assert_eq(seen.count, 1);
      cr_expect_str_eq(seen.last.kind, "slip");
      EXPECT_NEAR(seen.last.t, 2, 1e-7);
      EXPECT_NEAR(value_of(run, "x"), 8.0 / 6, 1e-7);
    }
}

/* From the speed 1, it is slowed by 2 - 1.5, and then held by both. */
Test(restore, a_friction_sticks_where_only_a_sign_beside_it_holds_the_rest) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nstart x' = 1\nkinetic x'^2/2\nforce 1.5 - sign(x') on x\nfriction f: 1 on x'",
                    "") {
    tally seen = {0};
    cdae_sim_events(run.sim, note, &seen);
    advance_to(run, 4);
    cr_assert_eq(seen.count, 1);
    cr_expect_str_eq(seen.last.kind, "stick");
    EXPECT_NEAR(seen.last.t, 2, 1e-7);
  }
}

Test(restore, a_reset_leaves_nothing_of_the_loads) {
  WITH_BOTH_SOLVERS(run,
                    "coord p[2] = [0, 0]\nstart p' = [2, 0]\nkinetic dot(p', p')/2\npotential 10*p[2]\n"
                    "constraint table: p[2] >= 0 while p[1] < 1\nfriction 0.1*table on p[1]'",
                    "") {
    advance_to(run, 1);
    double first = value_of(run, "p[2]");
    EXPECT_NEAR(first, -5 * pow(sqrt(2) - 1, 2), 1e-6);
    cdae_sim_reset(run.sim);
    advance_to(run, 1);
    cr_expect_eq(value_of(run, "p[2]"), first);
  }
}

Test(restore, a_set_that_fails_in_mid_run_speaks_of_its_time_and_of_no_start) {
  static const char *const cases[][3] = {
      {BALL, "y", "the pose at t = 0.5 cannot meet `floor`"},
      {"coord y = 0\nkinetic y'^2\nconstraint pawl: y' >= 0", "y'",
       "the rates at t = 0.5 cannot meet `pawl`: `pawl` is off by -1"},
      {"body b(1, 1, [1, 0, 0])\njoint h = revolute(ground, b, [0, 0, 0], [0, 1, 0])", "b.pos[2]",
       "the pose at t = 0.5 cannot meet `h`"}};
  for (int i = 0; i < 3; i++) {
    simulation run = simulation_of(cases[i][0], "");
    advance_to(run, 0.5);
    set_value(run, cases[i][1], -1);
    EXPECT_FAILURE(run, 1, CDAE_ERROR_START, cases[i][2]);
    const char *message = cdae_sim_error(run.sim)->message;
    cr_expect(!strstr(message, "start") && !strchr(message, '~'), "%s", message);
    simulation_end(run);
  }
}
