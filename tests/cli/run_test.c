#include "support/shell.h"
#include "support/simulate.h"

TestSuite(run, .timeout = 60);

Test(run, a_shipped_model_runs_from_any_folder) {
  outcome done = shell("cdae run pendulum --until 0");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "tension", 0), 9.81 * cos(M_PI / 3), 1e-12);
}
