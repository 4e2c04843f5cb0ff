/* One-sided constraints, impacts and friction, against closed forms. */
#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(contact, .timeout = 60);

#define BLOCK "coord p[2] = [0, 0]\nkinetic dot(p', p')/2\npotential 10*p[2]\nconstraint floor: p[2] >= 0\n"
#define PUCK "coord p[2] = [0, 0]\nkinetic dot(p', p')/2\n"

static int note_closing(void *user, const cdae_event *event) {
  if (strcmp(event->kind, "close") == 0) *(double *)user = event->t;
  return 0;
}

Test(contact, endless_bounces_end_at_the_right_time) {
  static const double bounces[] = {0.1, 0.5, 0.9, 0.999}, floors[] = {0, 0.3};
  for (int k = 0; k < 16; k++) {
    double e = bounces[k / 4], closed = 0, end = sqrt(0.2) * (1 + e) / (1 - e);
    char text[256];
    (void)snprintf(text, sizeof text,
                   "coord y = 1 + %g\nkinetic y'^2/2\npotential 10*y\nconstraint floor: y >= %g bounce %g",
                   floors[k / 2 % 2], floors[k / 2 % 2], e);
    simulation run = simulation_of(text, k % 2 ? "solver=rk tol=1e-10" : "tol=1e-10");
    cdae_sim_events(run.sim, note_closing, &closed);
    advance_to(run, 2 * end);
    EXPECT_NEAR(closed, end, 2e-6 * end);
    EXPECT_NEAR(value_of(run, "floor"), 10, 1e-9);
    simulation_end(run);
  }
}

Test(contact, a_start_inside_a_wall_is_moved_out_if_it_is_a_guess) {
  WITH_BOTH_SOLVERS(run,
                    "coord p[2] ~ [-1, -3]\nstart p' = [0, 2]\nkinetic dot(p', p')/2\nconstraint p[2] >= 0\nconstraint "
                    "p[1] + p[2] >= -2",
                    "") {
    EXPECT_NEAR(value_of(run, "p[1]"), -1, 1e-12);
    EXPECT_NEAR(value_of(run, "p[2]"), 0, 1e-12);
    EXPECT_NEAR(value_of(run, "p[2]'"), 2, 0);
  }
  WITH_BOTH_SOLVERS(run,
                    "body b(mass = 1, inertia = 1, at = [1, 0, 0])\njoint j = revolute(ground, b, at = [0, 0, 0], axis "
                    "= [0, 0, 1])\nconstraint stop: j.angle >= 0.5",
                    "") {
    EXPECT_NEAR(value_of(run, "b.pos[2]"), sin(0.5), 1e-9);
    set_value(run, "j.angle", 0.2);
    EXPECT_FAILURE(run, 1, CDAE_ERROR_START, "stop");
  }
}

/* The floor sin(w t) throws the block off once its acceleration is below -g. */
Test(contact, a_moving_floor_lets_go_and_a_belt_carries) {
  WITH_BOTH_SOLVERS(run, "coord y = 0\nstart y' = 5\nkinetic y'^2/2\npotential 10*y\nconstraint floor: y >= sin(5*t)",
                    "tol=1e-10") {
    double left = asin(0.4) / 5, flown = 0.3 - left;
    advance_to(run, 0.3);
    EXPECT_NEAR(value_of(run, "y"), 0.4 + 5 * sqrt(0.84) * flown - 5 * flown * flown, 1e-8);
  }
  WITH_BOTH_SOLVERS(run,
                    BLOCK "potential p[1]^2/2\nstart p[1]' = 1\nfriction grip: 0.2*floor on p[1]' - 1 static 0.3*floor",
                    "tol=1e-10") {
    advance_to(run, 2.5);
    EXPECT_NEAR(value_of(run, "grip"), 2.5, 1e-9);
    advance_to(run, 4);
    EXPECT_NEAR(value_of(run, "p[1]"), 2 + cos(1) + sin(1), 1e-8);
    advance_to(run, 3 + 1.5 * M_PI + 1); /* it sticks again at x = 1 */
    EXPECT_NEAR(value_of(run, "p[1]"), 2, 1e-7);
  }
}

/* With a pull of k times the limit, and h the angle from it, s sin(h) / tan(h/2)^(1/k) stays the same. */
Test(contact, friction_on_a_plane_turns_the_slip_and_stops_it) {
  WITH_BOTH_SOLVERS(run, PUCK "start p' = [0, 1]\nforce 1 on p[1]\nfriction 2 on p'", "tol=1e-10") {
    advance_to(run, 0.3);
    double across = value_of(run, "p[2]'");
    EXPECT_NEAR(across, pow(tan(atan2(across, value_of(run, "p[1]'")) / 2), 2), 1e-8);
    advance_to(run, 5);
    EXPECT_NEAR(value_of(run, "p[2]"), 4.0 / 15, 1e-8);
    EXPECT_NEAR(value_of(run, "p[1]'"), 0, 1e-14);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 2000);
  }
}

/* The push turns as it grows. In a frame that turns too, the slip ends up steady: s w = sqrt(F^2 - L^2). */
Test(contact, a_push_that_turns_breaks_away_smoothly) {
  WITH_BOTH_SOLVERS(run, PUCK "force min(t, 1.25)*[cos(2*t), sin(2*t)] on p\nfriction 1 on p'\noutput speed = norm(p')",
                    "tol=1e-10") {
    advance_to(run, 0.999);
    EXPECT_NEAR(value_of(run, "p[1]"), 0, 1e-14);
    advance_to(run, 30);
    EXPECT_NEAR(value_of(run, "speed"), 0.375, 1e-7);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 10000);
  }
}

Test(contact, friction_follows_a_prescribed_motion) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nconstraint drive: x = 1 - cos(t)\nfriction rub: 3 on x'", "") {
    for (int k = 1; k < 9; k++) {
      advance_to(run, k);
      EXPECT_NEAR(value_of(run, "rub"), sin(k) > 0 ? -3 : 3, 1e-9);
      EXPECT_NEAR(value_of(run, "drive"), cos(k) - value_of(run, "rub"), 1e-6);
    }
  }
}

/* Two frictions hold 1 + 3 together, although an even split would break the weaker at 2. */
Test(contact, redundant_frictions_hold_as_long_as_any_split_does) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce t on x\nfriction a: 1 on x'\nfriction b: 3 on x'",
                    "tol=1e-10") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "a"), -0.5, 1e-9);
    advance_to(run, 3.5);
    EXPECT_NEAR(value_of(run, "b"), -2.5, 1e-9);
    EXPECT_NEAR(value_of(run, "x"), 0, 1e-14);
    advance_to(run, 5);
    EXPECT_NEAR(value_of(run, "x"), 1.0 / 6, 1e-8);
    cr_expect_null(cdae_sim_warning(run.sim, 0));
  }
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce 4.0001*sin(t) on x\nfriction 1 on x'\nfriction 3 on x'",
                    "") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), 4.5 * 1e-8 / 4, 1e-11); /* 9 d^2/(2 F), for a peak that is d too high */
  }
}

Test(contact, a_limit_may_follow_the_speed_the_place_and_a_two_sided_load) {
  WITH_BOTH_SOLVERS(run, BLOCK "start p[1]' = 2\nfriction (1 + abs(p[1]'))*floor/10 on p[1]'", "tol=1e-10") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "p[1]"), 2 - log(3), 1e-8);
  }
  WITH_BOTH_SOLVERS(run, BLOCK "start p[1]' = 2\nfriction if(p[1] > 1, 0.4, 0.1)*floor on p[1]'", "tol=1e-10") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "p[1]"), 1.25, 1e-8);
  }
  WITH_BOTH_SOLVERS(
      run, PUCK "start p[1]' = 9\nforce sin(t) on p[2]\nconstraint rail: p[2] = 0\nfriction abs(rail) on p[1]'",
      "tol=1e-10") {
    advance_to(run, 3 * M_PI);
    EXPECT_NEAR(value_of(run, "p[1]'"), 3, 1e-6);
  }
  WITH_BOTH_SOLVERS(
      run, PUCK "start p[1]' = 9\nforce sin(t) on p[2]\nconstraint rail: p[2] = 0\nfriction rub: -rail on p[1]'", "") {
    EXPECT_FAILURE(run, 6, CDAE_ERROR_SOLVER, "limit of the friction `rub`");
  }
}

/* Friction that falls with the speed: v' = t - 1 + v after the breakaway at t = 1. */
Test(contact, an_unstable_breakaway_is_followed) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce t on x\nfriction max(1 - abs(x'), 0) on x'", "tol=1e-10") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x'"), M_E - 2, 1e-7);
  }
}

Test(contact, a_wall_may_end_drop_away_or_be_met_by_a_switch) {
  WITH_BOTH_SOLVERS(run, PUCK "potential 10*p[2]\nstart p[1]' = 1\nconstraint p[2] >= 0 while p[1] < 1", "") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "p[2]"), -5, 1e-6);
  }
  WITH_BOTH_SOLVERS(run, PUCK "potential 10*p[2]\nstart p[1]' = 1\nconstraint p[2] >= -floor(p[1])", "") {
    advance_to(run, 3.2);
    EXPECT_NEAR(value_of(run, "p[2]"), -2.2, 1e-6);
  }
  WITH_BOTH_SOLVERS(run, PUCK "potential 10*p[2]\nstart p[1]' = 1\nconstraint stair: p[2] >= floor(p[1])", "") {
    EXPECT_FAILURE(run, 2, CDAE_ERROR_SOLVER, "inside `stair`");
  }
  WITH_BOTH_SOLVERS(run, "coord y = 0\nkinetic y'^2/2\npotential 10*y\nconstraint y >= min(t, 1)*4", "") {
    advance_to(run, 1.4);
    EXPECT_NEAR(value_of(run, "y"), 4.8, 1e-6); /* the lift stops, and cannot pull */
  }
}

Test(contact, a_when_sees_a_touch_and_the_speed_before_it) {
  WITH_BOTH_SOLVERS(run,
                    "coord y = 1\nkinetic y'^2/2\npotential 10*y\nconstraint floor: y >= 0 bounce 0.5\ndiscrete "
                    "n\ndiscrete speed\ndiscrete landed\n"
                    "when y <= 0\nset n = n + 1\nset speed = y'\nend\nwhen floor > 0\nset landed = t\nend",
                    "tol=1e-10") {
    advance_to(run, 1);
    EXPECT_NEAR(value_of(run, "n"), 2, 0);
    EXPECT_NEAR(value_of(run, "speed"), -sqrt(5), 1e-8);
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "landed"), 3 * sqrt(0.2), 1e-6);
    set_value(run, "y'", 5);
    advance_to(run, 3.5);
    EXPECT_NEAR(value_of(run, "y"), 1.25, 1e-8);
  }
}

#define ROD(mu, e)                                                                                                     \
  "coord p[2] = [0, sin(1.2)]\ncoord a = 1.2\nkinetic (dot(p', p') + a'^2/3)/2\nconstraint floor: p[2] >= sin(a) "     \
  "bounce " #e "\n"                                                                                                    \
  "friction rub: " #mu "*floor on (p[1] - cos(a))'\n"

Test(contact, a_jam_and_a_gain_of_energy_are_named) {
  WITH_BOTH_SOLVERS(run, ROD(2, 0) "potential 10*p[2]\nstart p[1]' = -1", "") {
    EXPECT_FAILURE(run, 1, CDAE_ERROR_SOLVER, "`rub` allows no motion");
  }
  WITH_BOTH_SOLVERS(run, ROD(1, 1) "start p' = [0.3, -1]", "") {
    advance_to(run, 0.01);
    EXPECT_NEAR(value_of(run, "system.energy"), 1.09 / 2, 1e-7);
    cr_expect(warns_of(run, "would gain energy"));
  }
}

Test(contact, a_heavy_block_rests_on_a_light_one_in_any_units) {
  for (int k = 0; k < 6; k++) {
    static const double units[] = {1e-6, 1, 1e6};
    char text[512];
    (void)snprintf(
        text, sizeof text,
        "param u = %g\ncoord a = 0\ncoord b = 2*u\nkinetic (1e-3*a'^2 + 1e4*b'^2)/2\npotential 10*u*(1e-3*a + 1e4*b)\n"
        "constraint floor: a >= 0\nconstraint top: b - a >= u bounce 0.3",
        units[k / 2]);
    simulation run = simulation_of(text, k % 2 ? "solver=rk" : "");
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "b") / units[k / 2], 1, 1e-12);
    EXPECT_NEAR(value_of(run, "floor") / units[k / 2], 1e5 + 1e-2, 1e-4);
    simulation_end(run);
  }
}

Test(contact, a_blow_passes_through_a_heavy_block_and_a_light_shim) {
  WITH_BOTH_SOLVERS(
      run,
      "coord y[3] = [0, 1, 3]\nkinetic (1e-5*y[1]'^2 + 1e5*y[2]'^2 + y[3]'^2)/2\npotential 10*dot([1e-5, 1e5, 1], y)\n"
      "constraint y[1] >= 0\nconstraint y[2] >= y[1] + 1\nconstraint y[3] >= y[2] + 1 bounce 0.5",
      "") {
    advance_to(run, 1.5 * sqrt(0.2));
    EXPECT_NEAR(value_of(run, "y[3]"), 2.25, 1e-6);
  }
}

/* Galperin's billiard: with a mass ratio of 100^3 its impacts keep the energy, though some are a thousandth apart. */
Test(contact, a_loose_tolerance_joins_no_impacts) {
  WITH_BOTH_SOLVERS(run,
                    "coord a = 1\ncoord b = 2\nstart b' = -1\nkinetic a'^2/2 + 1e6*b'^2/2\nconstraint a >= 0 bounce "
                    "1\nconstraint b >= a bounce 1",
                    "tol=1e-3") {
    advance_to(run, 1e4);
    EXPECT_NEAR(value_of(run, "system.energy"), 5e5, 1e-3);
  }
}

Test(contact, play_stays_open_however_far_the_parts_have_gone) {
  WITH_BOTH_SOLVERS(run,
                    "coord a = 1e5\ncoord b = 1e5\nstart a' = 1000\nstart b' = 1000.01\nkinetic a'^2 + b'^2\n"
                    "constraint b - a <= 1e-3 bounce 1\nconstraint b - a >= -1e-3 bounce 1\noutput play = b - a",
                    "tol=1e-5") {
    advance_to(run, 20.25);
    EXPECT_NEAR(value_of(run, "play"), -5e-4, 1e-6);
  }
}

Test(contact, a_long_step_hides_no_wall_that_shakes) {
  WITH_BOTH_SOLVERS(
      run, "coord y = 1.5\nstart y' = -0.1\nkinetic y'^2/2\nconstraint y >= sin(3000*t)\nstop when y' > 0", "") {
    advance_to(run, 6);
    EXPECT_NEAR(cdae_sim_time(run.sim), 5 + M_PI / 3000, M_PI / 3000); /* within a period of coming into reach */
  }
}

Test(contact, a_kink_in_a_wall_strikes_what_rests_on_it) {
  WITH_BOTH_SOLVERS(run, "coord y = 0\nkinetic y'^2/2\npotential 2*y\nconstraint y >= max(0, t - 1) bounce 1", "") {
    advance_to(run, 1.5);
    EXPECT_NEAR(value_of(run, "y"), 0.75, 1e-7);
  }
}

Test(contact, a_stop_sees_a_touch) {
  WITH_BOTH_SOLVERS(run, "coord y = 1\nkinetic y'^2/2\npotential 2*y\nconstraint y >= 0 bounce 0.5\nstop when y <= 0",
                    "") {
    advance_to(run, 9);
    EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-7);
  }
}

/* Under 2 exp(-s^2) the speed peaks at s = sqrt(log 2), as far after the top as the breakaway came before it. */
Test(contact, a_narrow_pulse_breaks_a_friction_away_and_a_fading_limit_fails_in_time) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce 2*exp(-((t - 5)/0.01)^2) on x\nfriction 1 on x'", "") {
    double s = sqrt(log(2));
    advance_to(run, 5 + 0.01 * s);
    EXPECT_NEAR(value_of(run, "x'"), 0.02 * (sqrt(M_PI) * erf(s) - s), 1e-9);
  }
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce 0.5 on x\nfriction 1 - t on x'", "") {
    EXPECT_FAILURE(run, 2, CDAE_ERROR_SOLVER, "must be at least 0");
    EXPECT_NEAR(cdae_sim_time(run.sim), 1, 1e-6);
  }
}

/* The load circles beyond where one leg at a time must lift: by statics, the other three then carry it. */
Test(contact, every_form_shares_a_moving_load_among_four_legs) {
  static const char *const forms[] = {"form=index3", "form=index1", "form=baumgarte solver=rk", "form=ggl",
                                      "solver=rk"};
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    simulation run =
        simulation_of("coord q[3] = 0\nkinetic dot(q', q')/2\npotential 4*dot([1, 0.9*sin(t), 0.9*sin(t)], q)\n"
                      "constraint leg: q[1] + [1, 1, -1, -1]*q[2] + [1, -1, 1, -1]*q[3] >= 0",
                      forms[i]);
    advance_to(run, M_PI / 2);
    EXPECT_NEAR(value_of(run, "leg[1]"), 3.6, 1e-6);
    EXPECT_NEAR(value_of(run, "leg[4]"), 0, 1e-6);
    advance_to(run, M_PI);
    EXPECT_NEAR(value_of(run, "leg[4]"), 1, 1e-6);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 500, "%s", forms[i]);
    simulation_end(run);
  }
}

Test(contact, a_wall_that_is_far_away_costs_no_accuracy) {
  WITH_BOTH_SOLVERS(run, "coord x = 1e-3\nkinetic x'^2/2\npotential x^2/2\nconstraint x <= 1e12", "") {
    advance_to(run, 10);
    EXPECT_NEAR(value_of(run, "x"), 1e-3 * cos(10), 1e-9);
  }
}

Test(contact, every_form_follows_a_slack_rope_or_refuses) {
  static const char *const forms[] = {
      "index3", "index2", "index1", "baumgarte", "projected", "ggl", "baumgarte-projected solver=rk step=1e-3"};
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    char options[80];
    (void)snprintf(options, sizeof options, "tol=1e-9 form=%s", forms[i]);
    simulation run = simulation_of("coord p[2] = [0, -1]\nstart p' = [sqrt(3.5*9.81), 0]\nkinetic dot(p', "
                                   "p')/2\npotential 9.81*p[2]\nconstraint norm(p) <= 1",
                                   options);
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "system.energy"), -9.196875, 1e-3);
    simulation_end(run);
    run = simulation_of(BLOCK "start p[1]' = 3\nforce -10*t on p[2]\nfriction 0.2*floor on p[1]'", options);
    if (i == 0) EXPECT_FAILURE(run, 2, CDAE_ERROR_SOLVER, "cannot follow");
    if (i > 0) advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "p[1]"), i ? 5.0 / 3 : 0, 1e-5);
    simulation_end(run);
  }
  simulation run =
      simulation_of(BLOCK "start p[1]' = 1\nfriction rub: 0.1*floor on p[1]'\nconstraint p[2] >= 0", "form=ggl");
  EXPECT_FAILURE(run, 1, CDAE_ERROR_SOLVER, "`rub`");
  simulation_end(run);
}

Test(contact, friction_by_sign_works_beside_a_wall) {
  WITH_BOTH_SOLVERS(
      run, "coord x = 0\nstart x' = 3\nkinetic x'^2/2\nforce -2*sign(x') on x\nconstraint x <= 1.25 bounce 0.5",
      "tol=1e-10") {
    advance_to(run, 3);
    EXPECT_NEAR(value_of(run, "x"), 1, 1e-8);
  }
}
