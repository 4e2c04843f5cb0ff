/* Derivatives against closed forms, and what has none. */
#include "sensitivity/differences.h"

TestSuite(exact, .timeout = 120);

#define SPRING "param k = 4\nparam m = 1\ncoord x = 1\ninput u = 0\nkinetic m/2*x'^2\npotential k/2*x^2\nforce u on x"
#define PENDULUM "coord p[2] = [0.6, -0.8]\nkinetic dot(p', p')/2\npotential 9.81*p[2]\nconstraint rod: norm(p) = L\n"
#define BALL "param e = 0.5\ncoord y = 1\nkinetic y'^2/2\npotential 9.81*y\nconstraint floor: y >= 0 bounce e\n"

/* x = cos(w t), with w^2 = k/m. */
Test(exact, the_error_follows_the_tolerance) {
  const char *tolerances[] = {"1e-5", "1e-8", "1e-11"};
  for (int i = 0; i < 3; i++) WITH_BOTH_SOLVERS(run, SPRING, "") {
      double margin = (pass_ ? 30 : 3000) * strtod(tolerances[i], NULL);
      cr_assert(!cdae_sim_option(run.sim, "tol", tolerances[i]));
      differentiate(run, "k m start(x) start(x')");
      for (int row = 0; row <= 20; row++) {
        double t = row * 0.25;
        advance_to(run, t);
        double exact[] = {-t * sin(2 * t) / 4, t * sin(2 * t), cos(2 * t), sin(2 * t) / 2};
        for (int k = 0; k < 4; k++) EXPECT_NEAR(derivative_of(run, "x", k), exact[k], margin);
      }
    }
}

Test(exact, they_have_their_own_steps_where_the_state_is_at_rest) {
  WITH_BOTH_SOLVERS(run, SPRING, "") {
    set_value(run, "x", 0);
    differentiate(run, "start(x)");
    advance_to(run, 50);
    EXPECT_NEAR(derivative_of(run, "x", 0), cos(100), 2e-5);
  }
}

/* The lag tau takes away damping: x = exp(k tau t/2) cos(w t), to first order. */
Test(exact, ida_takes_stiff_ones_in_long_steps) {
  simulation run = simulation_of("param k = 3\nparam tau = 1e-9\ncoord x = 1\nstate f = k\nrate f = (k*x - f)/tau\n"
                                 "kinetic x'^2/2\nforce -f on x",
                                 "");
  differentiate(run, "k");
  advance_to(run, 5);
  EXPECT_NEAR(derivative_of(run, "x", 0), -5 * sin(5 * sqrt(3)) / (2 * sqrt(3)), 1e-5);
  cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 1000);
  simulation_end(run);
}

Test(exact, the_other_forms_and_a_fixed_step_agree_with_the_scaling_of_time) {
  const char *options[] = {"form=index3", "form=index2", "form=ggl", "solver=rk step=0.002"};
  for (int i = 0; i < 4; i++) { /* the motion depends on t only through t sqrt(g) */
    simulation run = simulation_of("param g = 4\ncoord p[2] = [0.6, -0.8]\nkinetic dot(p', p')/2\npotential g*p[2]\n"
                                   "constraint norm(p) = 1",
                                   options[i]);
    differentiate(run, "g");
    advance_to(run, 2);
    EXPECT_NEAR(derivative_of(run, "p[1]", 0), value_of(run, "p[1]'") * 2 / (2 * 4), i ? 1e-5 : 1e-3);
    simulation_end(run);
  }
}

Test(exact, a_singular_position_is_crossed) {
  for (int pass = 0; pass < 2; pass++) {
    simulation run = simulation_of_shipped("double_four_bar", pass ? "solver=rk tol=1e-10" : "tol=1e-10");
    differentiate(run, "m");
    advance_to(run, 3);
    cr_expect(warns_of(run, "singular position"));
    EXPECT_NEAR(derivative_of(run, "B[1][1]", 0), 0, 1e-9); /* all falls alike */
    EXPECT_NEAR(derivative_of(run, "crank[1]", 0), value_of(run, "crank[1]"), 1e-5);
    simulation_end(run);
  }
}

/* After the first bounce, at T = sqrt(2 h/g): y = e g T (t - T) - g (t - T)^2/2. */
Test(exact, an_impact_moves_and_endless_bounces_leave_nothing) {
  WITH_BOTH_SOLVERS(run, BALL, "tol=1e-10") {
    double g = 9.81, first = sqrt(2 / g), since = 0.7 - first;
    differentiate(run, "e start(y)");
    advance_to(run, 0.7);
    EXPECT_NEAR(derivative_of(run, "y", 0), g * first * since, 1e-8);
    EXPECT_NEAR(derivative_of(run, "y", 1), (1.5 * g * since - 0.5 * g * first) * first / 2, 1e-8);
    advance_to(run, 2);
    for (int k = 0; k < 2; k++)
      EXPECT_NEAR(fabs(derivative_of(run, "y", k)) + fabs(derivative_of(run, "y'", k)), 0, 1e-12);
  }
}

Test(exact, the_end_of_a_stop_moves_too) {
  WITH_BOTH_SOLVERS(run,
                    "param v = 3\ncoord x = 0\ncoord y = 0\nstart x' = 2\nstart y' = v\n"
                    "kinetic (x'^2 + y'^2)/2\npotential 10*y\nstop when y < 0 and t > 0",
                    "") {
    differentiate(run, "v");
    advance_to(run, 5);
    EXPECT_NEAR(derivative_of(run, "t", 0), 0.2, 1e-6);
    EXPECT_NEAR(derivative_of(run, "x", 0), 0.4, 1e-6);
    EXPECT_NEAR(derivative_of(run, "y", 0), 0, 1e-6);
  }
}

Test(exact, events_at_one_instant_pass_if_they_are_apart_or_add_up) {
  WITH_BOTH_SOLVERS(run, BALL "coord z = 1\nkinetic z'^2/2\npotential 9.81*z\nconstraint z >= 0 bounce e", "") {
    differentiate(run, "start(y) start(z)");
    advance_to(run, 0.7);
    EXPECT_NEAR(derivative_of(run, "y", 0), 1.5 * 9.81 * (0.7 - sqrt(2 / 9.81)) * sqrt(2 / 9.81) / 2 - 0.5, 1e-6);
    EXPECT_NEAR(derivative_of(run, "z", 1), derivative_of(run, "y", 0), 1e-9);
    EXPECT_NEAR(derivative_of(run, "z", 0), 0, 1e-12);
  }
  WITH_BOTH_SOLVERS(
      run, "param a = 1\nparam b = 1\ncoord x = 0\nkinetic x'^2/2\nforce step(t - a) + 2*step(t - b) on x", "") {
    differentiate(run, "a b");
    advance_to(run, 2);
    EXPECT_NEAR(derivative_of(run, "x'", 0), -1, 1e-9);
    EXPECT_NEAR(derivative_of(run, "x'", 1), -2, 1e-9);
  }
}

static void expect_refusal(const char *text, const char *names, cdae_status status, const char *words) {
  WITH_BOTH_SOLVERS(run, text, "") {
    differentiate(run, names);
    EXPECT_FAILURE(run, 3, status, words);
    cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_differentiate(run.sim, NULL, 0));
    advance_to(run, 3);
  }
}

Test(exact, what_has_no_derivative_is_refused_by_name) {
  expect_refusal("param L = 1\n" PENDULUM, "L", CDAE_ERROR_START,
                 "by `L`: after any change of that, the start cannot meet `rod`");
  expect_refusal("param L = 1\n" PENDULUM, "start(p[1])", CDAE_ERROR_START, "by `start(p[1])`");
  expect_refusal("param s = 0\nconst L = 1\n" PENDULUM "constraint twin: dot(p, p) = 1 + s*t^3", "s", CDAE_ERROR_SOLVER,
                 "the redundant constraint");
  expect_refusal("coord y = 1\ncoord tilt = 0\nkinetic (y'^2 + tilt'^2)/2\npotential 9.81*y\n"
                 "constraint y + tilt >= 0\nconstraint y - tilt >= 0",
                 "start(tilt)", CDAE_ERROR_SOLVER, "two events coincide");
  expect_refusal("param t0 = 1\ncoord x = 0\nstart x' = 1\nkinetic x'^2/2\nconstraint x = 1 while t >= t0", "t0",
                 CDAE_ERROR_SOLVER, "move in no time");
  expect_refusal("gravity [0, 0, -1]\nbody b(mass = 1, inertia = 1, at = [1, 0, 0])\n"
                 "joint j = revolute(ground, b, at = [0, 0, 0], axis = [0, 1, 0])",
                 "start(b.pos[3])", CDAE_ERROR_USAGE, "only follows");
}

static void push(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  (void)user, (void)t, (void)v, (void)states;
  *input = -*q;
}

Test(exact, the_calls_check_what_they_are_given) {
  simulation run = simulation_of(SPRING, "");
  double values[4];
  int result = cdae_model_find(run.model, "system.energy");
  cr_expect_eq(cdae_sim_derivatives(run.sim, 1, values, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_differentiate(run.sim, &result, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_differentiate(run.sim, &(int){-1}, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_differentiate(run.sim, NULL, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_differentiate(NULL, NULL, 0), CDAE_ERROR_USAGE);
  differentiate(run, "k");
  cr_expect_eq(cdae_sim_derivatives(run.sim, 1, NULL, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sim_derivatives(run.sim, 1, values, 1000), CDAE_ERROR_USAGE);
  cr_assert(!cdae_sim_law(run.sim, "u", push, NULL));
  EXPECT_FAILURE(run, 1, CDAE_ERROR_USAGE, "the law of `u`");
  cr_assert(!cdae_sim_law(run.sim, "u", NULL, NULL) && !cdae_sim_option(run.sim, "keep-start", "1"));
  EXPECT_FAILURE(run, 1, CDAE_ERROR_USAGE, "keep-start");
  simulation_end(run);
}

Test(exact, an_input_keeps_them_and_any_other_set_begins_them_anew) {
  WITH_BOTH_SOLVERS(run, SPRING, "tol=1e-10") {
    char saved[2048];
    differentiate(run, "start(x) k");
    advance_to(run, 1);
    set_value(run, "u", 3);
    cr_assert(!cdae_sim_option(run.sim, "tol", "1e-11"));
    advance_to(run, 2);
    EXPECT_NEAR(derivative_of(run, "x", 0), cos(4), 1e-7);
    cr_assert(!cdae_sim_save(run.sim, saved, sizeof saved, NULL));
    set_value(run, "x", 0.5);
    EXPECT_NEAR(derivative_of(run, "x", 1), 0, 0);
    advance_to(run, 3);
    EXPECT_NEAR(derivative_of(run, "x", 0), cos(2), 1e-7);
    cr_assert(!cdae_sim_restore(run.sim, saved));
    advance_to(run, 2.5);
    EXPECT_NEAR(derivative_of(run, "x", 0), cos(1), 1e-7);
    cr_assert(!cdae_sim_reset(run.sim));
    advance_to(run, 1);
    EXPECT_NEAR(derivative_of(run, "x", 1), -sin(2) / 4, 1e-7);
  }
}

Test(exact, a_parameter_acts_through_definitions_until_they_are_set) {
  simulation run = simulation_of("param a = 2\nparam b = a^2\ncoord x = 3*b + a\nkinetic x'^2/2", "");
  differentiate(run, "a b");
  EXPECT_NEAR(derivative_of(run, "x", 0), 13, 1e-14);
  EXPECT_NEAR(derivative_of(run, "x", 1), 3, 1e-14);
  set_value(run, "b", 4);
  EXPECT_NEAR(derivative_of(run, "x", 0), 1, 1e-14);
  set_value(run, "x", 14);
  EXPECT_NEAR(derivative_of(run, "x", 0), 0, 0);
  simulation_end(run);
}

Test(exact, the_bits_depend_on_neither_the_rows_nor_the_engine_nor_an_earlier_run) {
  WITH_BOTH_SOLVERS(run, BALL "force sin(3*y) on y", "engine=interpret") {
    differentiate(run, "e");
    advance_to(run, 1);
    double first = derivative_of(run, "y", 0);
    cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_option(run.sim, "engine", "auto"));
    for (int row = 1; row <= 50; row++) advance_to(run, row / 50.0), derivative_of(run, "floor", 0);
    cr_expect_eq(derivative_of(run, "y", 0), first);
  }
}
