#include "control/support.h"
#include "support/shell.h"
#include <stdio.h>

TestSuite(modes, .timeout = 120);

#define PAIR "coord x\ncoord y\nkinetic x'^2/2 + y'^2/2\n"

static const char *verdict_on(const char *model) {
  scratch_write("m.cdae", model);
  return shell("cdae linearize m.cdae").out;
}

Test(modes, of_thin_rods_that_spin_freely_are_exactly_zero) {
  simulation run = simulation_of_shipped("delta_robot_full", "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  for (int k = 0; k < 18; k++) { /* six spins, and three undamped swings */
    EXPECT_NEAR(entry_of(linear, "eigenvalues", k, 0), 0, 1e-10);
    cr_expect_eq(entry_of(linear, "eigenvalues", k, 1) == 0, k < 12);
  }
  cdae_linear_free(linear);
  simulation_end(run);
  EXPECT_CONTAINS(shell("cdae linearize delta_robot_full").out, "No mode is seen to grow");
}

Test(modes, keep_a_slow_growth_beside_a_stiff_spring) {
  const char *model = PAIR "potential 1e10*(x - y)^2/2 - 0.02*y^2/2";
  simulation run = simulation_of(model, "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  EXPECT_NEAR(fabs(entry_of(linear, "eigenvalues", 0, 0)), sqrt(0.02 / 2), 1e-4);
  cdae_linear_free(linear);
  simulation_end(run);
  EXPECT_CONTAINS(verdict_on(model), "Unstable");
}

Test(modes, near_rounding_get_no_verdict) {
  EXPECT_CONTAINS(verdict_on(PAIR "potential 1e12*(x - y)^2/2 - 0.02*y^2/2"), "Undecided");
  EXPECT_CONTAINS(verdict_on(PAIR "potential 1e16*(x - y)^2/2 - 0.02*y^2/2"), "cannot be told from");
  EXPECT_CONTAINS(verdict_on(PAIR "potential (x - y)^2/2"), "No mode is seen to grow");
}

/* Three unit masses, each pushed away from 0 by a stiffness of -4, in coordinates that are sheared by s: the
 * eigenvalues are -2 and 2, three times each, and only their rounding depends on s. */
Test(modes, of_one_size_have_an_order_that_rounding_does_not_change) {
  for (int shear = 1; shear <= 40; shear++) {
    char model[300];
    snprintf(model, sizeof model,
             "const s = %d/37\ncoord x\ncoord y\ncoord z\nlet p = [x + s*y, y - s*z/3, z + s*x/7]\n"
             "kinetic dot(p', p')/2\npotential -2*dot(p, p)",
             shear);
    simulation run = simulation_of(model, "");
    cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
    for (int k = 0; k < 6; k++) {
      EXPECT_NEAR(entry_of(linear, "eigenvalues", k, 0), k < 3 ? -2 : 2, 1e-12);
      cr_expect_eq(entry_of(linear, "eigenvalues", k, 1), 0);
      for (int i = 0; i < 3; i++) {
        EXPECT_NEAR(entry_of(linear, "eigenvectors", k, 2 * i), i == k % 3, 1e-9);
        cr_expect_eq(entry_of(linear, "eigenvectors", k, 2 * i + 1), 0);
      }
    }
    cdae_linear_free(linear);
    simulation_end(run);
  }
}

/* The eigenvalues are -1 ± 1e-15i, and the only vector is (1, 0). */
Test(modes, of_two_equal_lags_in_a_row_have_one_shape) {
  simulation run = simulation_of("state a = 0\nstate b = 0\nrate a = b - a\nrate b = -b - 1e-30*a", "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  for (int k = 0; k < 2; k++) {
    cr_expect_eq(entry_of(linear, "eigenvalues", k, 1), 0);
    EXPECT_NEAR(entry_of(linear, "eigenvectors", k, 0), 1, 1e-12);
    EXPECT_NEAR(entry_of(linear, "eigenvectors", k, 2), 0, 1e-12);
  }
  cdae_linear_free(linear);
  simulation_end(run);
}
