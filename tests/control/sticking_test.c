/* Rest points and linear models with dry friction. */
#include "control/support.h"
#include <stdio.h>

TestSuite(sticking, .timeout = 120);

static simulation block(double start, const char *friction) {
  char text[400];
  (void)snprintf(text, sizeof text,
                 "coord x = %g\ninput u = 0\nkinetic x'^2/2\npotential x^2/2\nlet f = %s\nforce f + u on x\n"
                 "output holding = f\noutput moving = x' > 0",
                 start, friction);
  return simulation_of(text, "");
}

Test(sticking, a_block_rests_where_it_stands_or_at_the_edge_of_its_friction) {
  static const struct {
    const char *friction;
    double start, rest;
  } cases[] = {{"-0.5*sign(x')", 0.3, 0.3},
               {"-0.5*sign(x')", -2, -0.5},
               {"if(x' > 0, -2, 3)", 5, 3},
               {"if(x' > 0, -2, if(x' < 0, 3, 0))", -5, -2},
               {"-if(abs(x') > 0, 2, 3)*sign(x')", 5, 3},
               {"-(2 + exp(-sqrt(abs(x')/1e-4)))*sign(x')", 2.5, 2.5},
               {"-0.5*sign(x' - 1)", 0, 0.5},
               {"-x'*abs(x')", 1, 0}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    simulation run = block(cases[i].start, cases[i].friction);
    cdae_point *point = rest_of(run, NULL, NULL);
    EXPECT_NEAR(at_point(run, point, "x"), cases[i].rest, 1e-11);
    EXPECT_NEAR(at_point(run, point, "holding"), cases[i].rest, 1e-11);
    EXPECT_NEAR(at_point(run, point, "moving"), 0, 0);
    cdae_point_free(point);
    simulation_end(run);
  }
}

Test(sticking, leaves_the_load_to_a_free_input_and_cannot_hold_more_than_its_bound) {
  simulation run = block(0, "-0.5*sign(x')");
  cdae_point *point = rest_of(run, "x = 1", NULL);
  EXPECT_NEAR(at_point(run, point, "u"), 1, 1e-11);
  cdae_point_free(point);
  simulation_end(run);
  run = simulation_of("coord x\nkinetic x'^2\nforce 0.6 - 0.5*sign(x') on x", "");
  cdae_error error;
  cr_expect_null(cdae_point_equilibrium(run.sim, NULL, NULL, &error));
  EXPECT_SAYS(error.message, "do not balance (off by 0.1)");
  simulation_end(run);
}

enum { BLOCKS = 7 };

/* Hildreth's method moves x to the nearest point with |K x| <= mu. */
static void project(double K[BLOCKS][BLOCKS], const double *mu, double *x) {
  double multipliers[BLOCKS] = {0};
  for (int sweep = 0; sweep < 20000; sweep++) {
    for (int i = 0; i < BLOCKS; i++) {
      double square = 0;
      double force = 0;
      for (int j = 0; j < BLOCKS; j++) square += K[i][j] * K[i][j], force += K[i][j] * x[j];
      force += multipliers[i] * square;
      double change = (force - fmax(-mu[i], fmin(mu[i], force))) / square - multipliers[i];
      for (int j = 0; j < BLOCKS; j++) x[j] -= change * K[i][j];
      multipliers[i] += change;
    }
  }
}

Test(sticking, a_random_chain_of_blocks_rests_at_the_nearest_point_that_friction_can_hold) {
  uint64_t seed = 5;
  for (int trial = 0; trial < 20; trial++) {
    double K[BLOCKS][BLOCKS] = {{0}};
    double x[BLOCKS];
    double mu[BLOCKS];
    char text[3000];
    int length = 0;
    for (int i = 0; i < BLOCKS; i++) {
      double k = i ? random_between(&seed, 0.3, 3) : 0;
      x[i] = random_between(&seed, -3, 3);
      mu[i] = random_between(&seed, 0.2, 2);
      length += snprintf(
          text + length, sizeof text - (size_t)length,
          "coord x%d = %.17g\nkinetic x%d'^2\nforce -%.17g*sign(x%d') on x%d\npotential %.17g*(x%d - x%d)^2/2\n", i,
          x[i], i, mu[i], i, i, k, i, i ? i - 1 : 0);
      for (int a = i - 1; i && a <= i; a++)
        for (int b = i - 1; b <= i; b++) K[a][b] += a == b ? k : -k;
    }
    project(K, mu, x);
    simulation run = simulation_of(text, "");
    cdae_point *point = rest_of(run, NULL, NULL);
    for (int i = 0; i < BLOCKS; i++)
      EXPECT_NEAR(cdae_point_slots(point)[cdae_model_find(run.model, "x0") + i], x[i], 1e-7);
    cdae_point_free(point);
    simulation_end(run);
  }
}

/* Two pads hold 3.9 of the 1 + 3 that they could, so one is at its limit and the pair is not. */
Test(sticking, pads_share_a_load_within_their_bounds) {
  simulation run =
      simulation_of("coord x = 0\ncoord y = 0\ncoord w\nkinetic x'^2 + y'^2 + w'^2\npotential 4*(w - x)^2\n"
                    "constraint y = 2*x\nforce 3.9 - sign(x') on x\nforce -1.5*sign(y') on y",
                    "");
  for (int at_rest = 0; at_rest < 2; at_rest++) {
    cdae_linear *linear = linear_of(at_rest ? rest_of(run, NULL, NULL) : cdae_point_present(run.sim, NULL), NULL, 0);
    EXPECT_NEAR(entry_of(linear, "eigenvalues", 0, 1), 2, 1e-12);
    cr_expect_null(cdae_linear_text(linear, "states", 2));
    EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "for motions that make it slip");
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

Test(sticking, a_clutch_joins_two_inertias_once_a_run_has_locked_it) {
  simulation run = simulation_of("coord a = 0\ncoord b = 0\ncoord c = 0\nstart a' = 3\nkinetic a'^2/2 + b'^2 + 2*c'^2\n"
                                 "potential 100*(b - c)^2/2\nforce -50*sign(a' - b') on a - b",
                                 "");
  for (int locked = 0; locked < 2; locked++) {
    advance_to(run, locked ? 2 : 0.01);
    cdae_linear *linear = linear_of(cdae_point_present(run.sim, NULL), NULL, 0);
    int count = 0;
    cdae_linear_matrix(linear, "eigenvalues", &count, NULL);
    cr_expect_eq(count, locked ? 4 : 6);
    EXPECT_NEAR(entry_of(linear, "eigenvalues", count - 2, 1), sqrt(100 * (1.0 / (2 + locked) + 0.25)), 1e-10);
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

Test(sticking, a_held_shoulder_leaves_the_forearm_to_swing) {
  simulation run = simulation_of("gravity [0, 0, -9.81]\nbody r(mass = 1, inertia = 0.1, at = [1, 0, 0])\nbody s(mass "
                                 "= 1, inertia = 0.1, at = [2, 0, -1])\n"
                                 "joint h = revolute(ground, r, at = [0, 0, 0], axis = [0, 1, 0])\njoint k = "
                                 "revolute(r, s, at = [2, 0, 0], axis = [0, 1, 0])\n"
                                 "force -40*sign(h.angle') on h.angle",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  cr_expect_str_eq(cdae_linear_text(linear, "states", 1), "k.angle'");
  EXPECT_NEAR(entry_of(linear, "eigenvalues", 0, 1), sqrt(9.81 / 1.1), 1e-10);
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(sticking, at_its_limit_is_one_sided) {
  simulation run = block(2, "-0.5*sign(x')");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "at its limit");
  cdae_linear_free(linear);
  simulation_end(run);
}
