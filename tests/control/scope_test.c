/* A study reads its expressions against the loaded model, and needs none of the model's files. */
#include "control/support.h"
#include "support/shell.h"
#include <stdio.h>

TestSuite(scope, .timeout = 120);

/* 2 x'' = F - k 4 x, where 4 x is measured. The model's text and its table are gone once it is loaded. */
static simulation without_its_files(void) {
  scratch_write("spring.csv", "x,force\n-10,-40\n10,40\n");
  scratch_write("m.cdae", "param k = 1\nconst half = 0.5\ncoord x = 0.1\ninput F = 0\n"
                          "let spring(s) = table(\"spring.csv\", \"force\", s)\n"
                          "for i in 1:2\n  let part = i*x\n  let multiple[i] = part\nend\n"
                          "kinetic x'^2\nforce F - k*spring(x) on x\nduration 1");
  cdae_error error;
  simulation made = {.model = cdae_model_load(scratch_path("m.cdae"), &error)};
  cr_assert_not_null(made.model, "%s", error.message);
  cr_assert(remove(scratch_path("spring.csv")) == 0 && remove(scratch_path("m.cdae")) == 0);
  made.sim = cdae_sim_new(made.model, NULL);
  return made;
}

Test(scope, a_track_may_hold_all_that_the_model_s_text_may) {
  simulation run = without_its_files();
  scratch_write("new.csv", "t,a\n-1,0\n1,1\n");
  static const char *const tracks[] = {"x = half",
                                       "spring(x) = 2",
                                       "table(\"spring.csv\", \"force\", x) = 2",
                                       "x = table(\"new.csv\", \"a\", t)",
                                       "multiple[2] = if(x > 0, 1, -1) # a comment",
                                       "x + x' + norm(ground.pos) = half*step(t)"};
  for (size_t i = 0; i < sizeof tracks / sizeof *tracks; i++) {
    cdae_point *point = rest_of(run, tracks[i], NULL);
    EXPECT_NEAR(at_point(run, point, "x"), 0.5, 1e-12);
    EXPECT_NEAR(at_point(run, point, "F"), 2, 1e-12);
    cdae_point_free(point);
  }
  cdae_error error;
  cr_expect_null(cdae_point_equilibrium(run.sim, "part = 1", NULL, &error));
  EXPECT_SAYS(error.message, "`part` is not declared");
  cr_expect_null(cdae_point_equilibrium(run.sim, "x = hlaf", NULL, &error));
  EXPECT_SAYS(error.message, "did you mean `half`?");
  simulation_end(run);
}

Test(scope, linearizes_and_actuates) {
  simulation run = without_its_files();
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), "spring(x)", 0);
  EXPECT_NEAR(entry_of(linear, "A", 1, 0), -2, 1e-12);
  EXPECT_NEAR(entry_of(linear, "B", 1, 0), 2, 1e-12);
  cdae_linear_free(linear);
  double force = 0;
  cr_assert_eq(cdae_actuator_solve(cdae_sim_actuator(run.sim, "x''", NULL), &(double){3}, 1, &force, 1), CDAE_OK);
  EXPECT_NEAR(force, 6.4, 1e-12);
  simulation_end(run);
}

/* The fields are the run, k, ok, t and F. On x = t^2/4, F = 1 + k at t = 1. */
static int check_row(void *count, const double *fields, const double *trace, const char *reason, const char *warning) {
  (void)trace, (void)warning;
  cr_expect_str_empty(reason);
  EXPECT_NEAR(fields[1], ++*(int *)count * M_PI, 1e-14);
  EXPECT_NEAR(fields[4], 1 + fields[1], 1e-9);
  return 0;
}

Test(scope, an_inverse_model_outlives_its_original_and_can_be_swept) {
  simulation run = without_its_files();
  cdae_error error;
  cdae_model *other = cdae_model_inverse(run.model, "x = floor(1e6*t)", NULL, &error);
  cdae_model *inverse = cdae_model_inverse(run.model, "spring(x) = t^2", NULL, &error);
  cr_assert(other && inverse, "%s", error.message);
  cdae_model_free(other);
  advance_to(run, 1);
  EXPECT_NEAR(value_of(run, "x"), 0.1 * cos(sqrt(2)), 1e-6); /* the original is as it was */
  simulation_end(run);

  cdae_sweep *sweep = cdae_sweep_new(inverse, NULL);
  int rows = 0;
  cr_assert(!cdae_sweep_vary(sweep, "k", "180*deg,2*pi") &&
            !cdae_sweep_columns(sweep, &(int){cdae_model_find(inverse, "F")}, 1) &&
            !cdae_sweep_run(sweep, 0, 2, check_row, &rows));
  cr_expect_eq(rows, 2);
  cdae_sweep_free(sweep);
  cdae_model_free(inverse);
}
