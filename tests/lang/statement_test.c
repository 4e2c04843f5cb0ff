#include "support/simulate.h"

TestSuite(statements, .timeout = 120);

#define UNIT_MASS "coord x = 0\nkinetic x'^2/2\n"
#define TWO_MASSES "coord x\ncoord y\nkinetic (x'^2 + y'^2)/2\n"

static void expect_at(const char *model, double t, const char *name, double wanted) {
  simulation run = simulation_of(model, "tol=1e-10 engine=interpret");
  advance_to(run, t);
  double found = value_of(run, name);
  cr_expect(fabs(found - wanted) < 1e-7, "%s is %.12g, not %.12g, in:\n%s", name, found, wanted, model);
  simulation_end(run);
}

Test(statements, energies_and_forces_add_up) {
  expect_at(UNIT_MASS "start x' = 1\nkinetic x'^2/2\npotential 3*x\npotential 5*x\ndissipation x'^2\ndissipation x'^2\n"
                      "force 1 on x\nforce 1 on x",
            0, "x''", (-8 - 4 + 2) / 2.0);
  expect_at("coord x = 2\nkinetic exp(t)*x'^2/2\nstart x' = 1", 1, "x'", exp(-1));
  expect_at(TWO_MASSES "start x' = 1\npotential -x*y'", M_PI, "y", -2); /* a charge in a magnetic field */
}

Test(statements, a_force_does_virtual_work) {
  expect_at(UNIT_MASS "force [2, 7] on [sin(x), -cos(x)]", 0, "x''", 2);
  expect_at(UNIT_MASS "force 2 on 3*x'", 0, "x''", 6);
  expect_at(UNIT_MASS "force [1, 10] on [2*x, 3*x']", 0, "x''", 32);
  expect_at(UNIT_MASS "force [0, 0, 4] on angular(rotz(x))", 0, "x''", 4);
}

Test(statements, a_multiplier_is_the_force_that_its_constraint_applies) {
  expect_at("coord x ~ 1\nkinetic x'^2\nforce 3 on x\nconstraint link: x = 2", 0, "link", -3);
  expect_at("coord x\nkinetic x'^2/2\nconstraint 2*x = t^2", 1, "system.c1", 0.5);
  expect_at(TWO_MASSES "force 2 on x\nconstraint roll: x' = y'", 1, "roll", -1);
  expect_at("coord x\nkinetic x'^2\nforce 5 on x\nconstraint a: x = 0\nconstraint b: 2*x = 0", 1, "b", -2);
  expect_at("coord p[2]\nkinetic dot(p', p')\nforce [1, 2] on p\nconstraint pin[0]: p = 0", 0, "pin[0][2]", -2);
}

Test(statements, held_starts_stay_and_guesses_move_least) {
  expect_at(TWO_MASSES "kinetic 9*y'^2\nconstraint x + 2*y = 5", 0, "y", 2);
  expect_at(TWO_MASSES "start x = 3\nconstraint x + 2*y = 5", 0, "y", 1);
  expect_at(TWO_MASSES "start x = 3\nstart x ~ 0\nconstraint x + 2*y = 5", 0, "x", 1);
  expect_at(TWO_MASSES "start x' ~ 5\nconstraint x + 2*y = 0", 0, "x'", 4);
  expect_at(TWO_MASSES "start x = 1\nstart y = 1 + 1e-11\nconstraint x = y", 0, "system.drift", 0);
  expect_at("coord P[2][2]\nstart P[2] = [3, 4]\nkinetic sum(P'[1]^2 + P'[2]^2)", 0, "P[2][1]", 3);
}

Test(statements, inputs_saturate_and_then_sample) {
  expect_at(UNIT_MASS "input u = t within 0, 1\nforce u on x", 2, "x'", 1.5);
  expect_at(UNIT_MASS "input u = t every 0.5\nforce u on x", 2, "x'", 1.5);
  expect_at(UNIT_MASS "input u = t within 0, 0.7 every 0.5\ninput w = 2*u\nforce w on x", 1.5, "x'", 1.2);
  expect_at(UNIT_MASS "input u = t every 0.1", 30 * 0.01, "u", 0.3);
}

Test(statements, states_and_motions) {
  expect_at("state s[2] = [1, 0]\nrate s[1] = -s[2]\nrate s[2] = s[1]\noutput d = s[2]'", 1, "d", cos(1));
  expect_at(UNIT_MASS "force 3 on x\nconstraint c: x = 0\nstate impulse = 0\nrate impulse = c", 2, "impulse", -6);
  expect_at("input u = 2\nmotion s = 3\nrate s' = u\ncoord x\nkinetic 2*x'^2\nconstraint c: x = s", 1, "c", 8);
}

Test(statements, loops_families_and_functions) {
  expect_at(UNIT_MASS "for i in 1:3\nfor j in i:3\nlet w = i*j\nforce w on x\nend\nend", 0, "x''", 25);
  expect_at(UNIT_MASS "for k in 1:0\nforce 1 on x\nend", 0, "x''", 0);
  expect_at(UNIT_MASS "let r[0] = 1\nfor k in 1:4\nlet r[k] = k*r[k - 1]\noutput y[k] = r[k]\nend", 0, "y[4]", 24);
  expect_at(UNIT_MASS "let f(x) = 2*x\nlet g(a) = f(a) + f(1)\noutput a = g(5)\noutput b = a + 1", 0, "b", 13);
}

Test(statements, keywords_and_predefined_names_are_free) {
  expect_at(UNIT_MASS "let e = 1\nlet I = 2\nlet gamma = 3\nlet lambda = 4\nlet rate = 5\nlet step = 6\nlet θ = 7\n"
                      "let pi = 3\nlet on = e + I + gamma + lambda + rate + step*step(1) + θ + pi\nforce on on x",
            0, "x''", 31);
  expect_at(UNIT_MASS "let sin(a) = 2*a\noutput y = sin(4)", 0, "y", 8);
}

Test(statements, a_line_goes_on_after_an_operator_a_comma_or_an_open_bracket) {
  expect_at(UNIT_MASS "input u = 1 + # one\n\n  sum([2,\n3\n]) within 0,\n 5.5", 0, "u", 5.5);
}

Test(statements, stop_ends_the_run_at_its_instant) {
  expect_at(UNIT_MASS "force 2 on x\nstop when x > 2", 5, "t", sqrt(2));
  expect_at(UNIT_MASS "force t on x\nstop when x'' >= 1.5\nstop when x > 9", 5, "t", 1.5);
}

Test(statements, switches_carry_momentum_miss_no_pulse_and_slide) {
  expect_at("coord x = 0\nstart x' = 3\nkinetic if(t < 1, 1, 3)*x'^2/2", 2, "x'", 1);
  expect_at(UNIT_MASS "force if(t > 5 and t < 5 + 2^-20, 2^20, 0) on x", 10, "x'", 1);
  expect_at(UNIT_MASS "start x' = 2\nforce -sign(x') + 0.5*step(t - 3) on x", 5, "x", 2);
}

Test(statements, two_frictions_on_one_surface_break_away_together) {
  expect_at(TWO_MASSES
            "param R = 0.5\nforce t on x\nforce t on y\nforce -0.25*sign(x'/R) on x/R\nforce -0.5*sign(x') on x",
            3, "x'", 2);
}

Test(statements, drawing_never_changes_the_motion) {
  expect_at(UNIT_MASS "force 2 on x\nlet p = [x, x'']\ndraw line([0, 0], p)\ndraw ball(p, 1)\ndraw trace(p)", 1, "x",
            1);
}
