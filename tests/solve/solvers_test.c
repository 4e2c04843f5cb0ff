#include "support/both_solvers.h"
#include <stdio.h>

TestSuite(solvers, .timeout = 60);

static const char *const forms[] = {"index3", "index2", "index1", "baumgarte", "projected", "baumgarte-projected",
                                    "ggl"};

/* A bead on a turning rod, at radius cosh t; a skate beside it; and a state that integrates a multiplier. */
#define MIXED                                                                                                          \
  "coord p[2] = [1, 0]\ncoord s[3] = 0\nstart s[3]' = 1\nkinetic dot(p', p')/2 + dot(s', s')/2\npotential -s[1]\n"     \
  "constraint rod: dot(p, [-sin(t), cos(t)]) = 0\nconstraint blade: s[1]'*sin(s[3]) = s[2]'*cos(s[3])\n"               \
  "state push = 0\nrate push = rod\n"

Test(solvers, every_form_follows_the_closed_form) {
  for (int i = 0; i < 7; i++) {
    simulation run = simulation_of(MIXED, "tol=1e-9");
    cr_assert_eq(cdae_sim_option(run.sim, "form", forms[i]), CDAE_OK);
    advance_to(run, 1);
    double margin = i == 0 ? 1e-3 : 1e-6;
    EXPECT_NEAR(value_of(run, "p[1]"), cosh(1) * cos(1), margin);
    EXPECT_NEAR(value_of(run, "s[1]"), sin(1) * sin(1) / 2, margin);
    EXPECT_NEAR(value_of(run, "push"), 2 * (cosh(1) - 1), margin);
    simulation_end(run);
  }
}

Test(solvers, every_forms_start_is_consistent_and_its_jacobian_exact) {
  enum { MOST = 32 };
  uint64_t seed = 5;
  for (int i = 0; i < 7; i++) {
    simulation run = simulation_of(MIXED "kinetic sin(p[1])^2*s[2]'^2\ndissipation p[1]'^4", "");
    size_t size = 0;
    double y[MOST], yp[MOST], high[MOST], low[MOST], jacobian[MOST * MOST];
    cr_assert(!cdae_sim_option(run.sim, "form", forms[i]) && !cdae_dae_size(run.sim, &size) && size <= MOST);
    cr_assert(!cdae_dae_start(run.sim, y, yp, NULL) && !cdae_dae_residual(run.sim, 0, y, yp, high));
    for (size_t k = 0; k < size; k++) {
      EXPECT_NEAR(high[k], 0, 1e-13);
      y[k] += random_between(&seed, -0.5, 0.5);
      yp[k] += random_between(&seed, -0.5, 0.5);
    }
    const double cj = 7;
    const double h = 1e-6;
    cr_assert(!cdae_dae_jacobian(run.sim, 0.3, cj, y, yp, jacobian));
    for (size_t column = 0; column < size; column++) {
      y[column] += h, yp[column] += cj * h;
      cr_assert(!cdae_dae_residual(run.sim, 0.3, y, yp, high));
      y[column] -= 2 * h, yp[column] -= 2 * cj * h;
      cr_assert(!cdae_dae_residual(run.sim, 0.3, y, yp, low));
      y[column] += h, yp[column] += cj * h;
      double length = 0;
      for (size_t row = 0; row < size; row++) {
        EXPECT_NEAR(jacobian[row * size + column], (high[row] - low[row]) / (2 * h), 1e-6);
        length += fabs(jacobian[row * size + column]);
      }
      cr_expect_gt(length, 1e-3);
    }
    simulation_end(run);
  }
}

Test(solvers, the_fixed_step_has_order_four) {
  double errors[2];
  for (int i = 0; i < 2; i++) {
    simulation run = simulation_of(MIXED, i ? "solver=rk step=0.025" : "solver=rk step=0.05");
    advance_to(run, 1);
    errors[i] = fabs(value_of(run, "p[1]") - cosh(1) * cos(1));
    cr_expect_eq(cdae_sim_stat(run.sim, "steps"), i ? 40 : 20);
    simulation_end(run);
  }
  EXPECT_NEAR(log2(errors[0] / errors[1]), 4, 0.4);
}

Test(solvers, a_fixed_step_that_is_too_long_is_warned_of) {
  simulation run = simulation_of("coord x = 1\nkinetic x'^2/2\npotential 1e4*x^2/2", "solver=rk step=0.02");
  advance_to(run, 1);
  cr_expect(warns_of(run, "too long"));
  simulation_end(run);
}

#define STIFF "coord x = 1\nkinetic x'^2/2\npotential 1e9*x^2/2\ndissipation 1e9*x'^2/2"

Test(solvers, a_stiff_model_is_cheap_for_ida_and_refused_by_rk) {
  simulation run = simulation_of(STIFF, "");
  advance_to(run, 5);
  EXPECT_NEAR(value_of(run, "x"), exp(-5), 1e-6);
  cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 1000);
  simulation_end(run);
  run = simulation_of(STIFF, "solver=rk");
  EXPECT_FAILURE(run, 5, CDAE_ERROR_SOLVER, "use the solver ida");
  simulation_end(run);
}

/* Here steps are about as long as the spring's period. A cycle of failures would take two matrices a step. */
Test(solvers, ida_does_not_double_and_halve_its_step_for_ever) {
  simulation run = simulation_of("coord p[2] = [0.6, -0.8]\nlet r = sqrt(dot(p, p))\nkinetic dot(p', p')/2\n"
                                 "potential 9.81*p[2] + 5e9*(r - 1)^2\ndissipation 5e3*r'^2",
                                 "tol=1e-6");
  advance_to(run, 0.5);
  cr_expect_lt(cdae_sim_stat(run.sim, "jacobians"), cdae_sim_stat(run.sim, "steps"));
  simulation_end(run);
}

/* What Newton's method leaves in the springs can ring, and hold IDA at a low order. Rounding decides where. */
Test(solvers, most_ropes_of_stiff_springs_take_long_steps) {
  enum { MANY_STEPS = 8000 };
  int quick = 0;
  for (int links = 28; links <= 40 && quick < 4; links += 2) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "const N = %d\ncoord P[N][2]\nlet X[0] = [0.02*(1 - cos(pi*t))^2, 0]\nfor k in 1:N\n"
                   "let X[k] = P[k]\nstart P[k] = [0, -k/N]\nkinetic dot(P[k]', P[k]')/2\n"
                   "let r = norm(X[k] - X[k - 1])\npotential 9.81*P[k][2] + 1e9*(r - 1/N)^2\ndissipation 1e5*r'^2\nend",
                   links);
    simulation run = simulation_of(text, "engine=interpret");
    for (int k = 1; k <= 100 && !(cdae_sim_stat(run.sim, "steps") > MANY_STEPS); k++) advance_to(run, 0.01 * k);
    quick += cdae_sim_stat(run.sim, "steps") <= MANY_STEPS;
    simulation_end(run);
  }
  cr_expect_eq(quick, 4);
}

/* The chain's highest mode bounds the step, and a step that doubles is sure to fail. */
Test(solvers, ida_seldom_needs_a_new_matrix_at_the_limit_of_stability) {
  simulation run = simulation_of("const N = 200\ncoord P[N][2]\nlet X[0] = [0.02*(1 - cos(pi*t))^2, 0]\nfor k in 1:N\n"
                                 "let X[k] = P[k]\nstart P[k] = [0, -k/N]\nkinetic dot(P[k]', P[k]')/2\n"
                                 "potential 9.81*P[k][2]\nlet e = X[k] - X[k - 1]\nconstraint dot(e, e) = 1/N^2\nend",
                                 "engine=interpret");
  advance_to(run, 2);
  cr_expect_lt(40 * cdae_sim_stat(run.sim, "jacobians"), cdae_sim_stat(run.sim, "steps"));
  simulation_end(run);
}

Test(solvers, reading_rows_never_changes_the_steps) {
  for (int pass = 0; pass < 2; pass++) {
    double ends[2];
    for (int rows = 0; rows < 2; rows++) {
      simulation run = simulation_of_shipped("delta_robot", pass ? "solver=rk" : "");
      for (int k = 1; k < 300 * rows; k++) advance_to(run, k * 0.01), value_of(run, "rod[1]");
      advance_to(run, 3);
      ends[rows] = value_of(run, "p[1]");
      simulation_end(run);
    }
    EXPECT_NEAR(ends[0], ends[1], 1e-15);
  }
}
