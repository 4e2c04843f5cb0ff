/* The shipped models against the published values in bench/published.csv. */
#include "base/pool.h"
#include "support/simulate.h"
#include <stdio.h>
#include <stdlib.h>

TestSuite(published, .timeout = 120);

/* `margin` is for values after the start, relative to their size or to 1. Returns how many values there were. */
static int check_values(const char *model, const char *options, double margin) {
  FILE *file = fopen(CDAE_SOURCE "/bench/published.csv", "r");
  cr_assert(file);
  simulation run = simulation_of_shipped(model, options);
  int count = 0;
  for (char line[256]; fgets(line, sizeof line, file);) {
    char name[64], t[32], column[64], value[64];
    cr_assert_eq(sscanf(line, "%63[^,],%31[^,],%*[^,],%63[^,],%63s", name, t, column, value), 4);
    if (strcmp(name, model) != 0) continue;
    advance_to(run, strtod(t, NULL));
    double wanted = strtod(value, NULL), found = value_of(run, column);
    cr_expect(fabs(found - wanted) <= (cdae_sim_time(run.sim) > 0 ? margin : 1e-10) * fmax(fabs(wanted), 1),
              "%s, %s: %s at %s is %.17g, not %s", model, options, column, t, found, value);
    count++;
  }
  cr_assert_eq(fclose(file), 0);
  simulation_end(run);
  return count;
}

static void check_both_solvers(const char *model, int count, double margin) {
  cr_expect_eq(check_values(model, "tol=1e-10 solver=ida engine=interpret", margin), count);
  cr_expect_eq(check_values(model, "tol=1e-10 solver=rk engine=interpret", margin), count);
}

Test(published, andrews_squeezer) { check_both_solvers("andrews_squeezer", 19, 1e-5); }
Test(published, car_axis) { check_both_solvers("car_axis", 10, 1e-5); }
Test(published, double_four_bar) { check_both_solvers("double_four_bar", 8, 1e-5); }
Test(published, bicycle) { check_both_solvers("bicycle", 16, 0); }

Test(published, the_bicycle_keeps_its_energy) {
  simulation run = simulation_of_shipped("bicycle", "tol=1e-10 solver=rk engine=interpret");
  double energy = value_of(run, "system.energy");
  advance_to(run, 2);
  EXPECT_NEAR(value_of(run, "system.energy"), energy, 1e-7 * energy);
  simulation_end(run);
}
