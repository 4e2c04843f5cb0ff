#include "support/shell.h"
#include "support/simulate.h"

TestSuite(after, .timeout = 120);

/* x = v t, whose mean square from 1 to 3 is 13 v^2/3. */
static const char drifting[] = "param v = 1\ncoord x = 0\nstart x' = v\nkinetic x'^2/2\nduration 3\n";

Test(after, a_summary_begins_there) {
  scratch_write("m.cdae", drifting);
  const char *out = shell("cdae run m.cdae --summary --after 1 --columns x").out;
  EXPECT_NEAR(csv_value(out, "min", -1), 1, 1e-9);
  EXPECT_NEAR(csv_value(out, "mean", -1), 2, 1e-9);
  EXPECT_NEAR(csv_value(out, "rms", -1), sqrt(13.0 / 3), 1e-9);
  EXPECT_CONTAINS(shell("cdae run m.cdae --after 1").err, "needs --summary");
  EXPECT_CONTAINS(shell("cdae run m.cdae --summary --after 3").err, "nothing to sum up");
  EXPECT_CONTAINS(shell("cdae run m.cdae --summary --after 2 --add 'stop when x > 1'").err, "before its summary");
}

Test(after, so_does_each_run_of_a_sweep) {
  static const char *const ways[] = {"", "--solver rk", "--solver rk --lanes 1", "--solver rk --step 0.25"};
  scratch_write("m.cdae", drifting);
  for (int i = 0; i < 4; i++) {
    const char *out = shell("cdae sweep m.cdae --vary v=1,2 --after 1 %s", ways[i]).out;
    EXPECT_NEAR(csv_value(out, "min(x)", 1), 2, 1e-9);
    EXPECT_NEAR(csv_value(out, "rms(x)", 1), 2 * sqrt(13.0 / 3), 1e-9);
    outcome stopped = shell("cdae sweep m.cdae --vary v=1,4 --after 1 --add 'stop when x > 2' %s", ways[i]);
    EXPECT_NEAR(csv_value(stopped.out, "max(x)", 0), 2, 1e-7);
    EXPECT_NEAR(csv_value(stopped.out, "sweep.ok", 1), 0, 0);
    EXPECT_CONTAINS(stopped.err, "before its summary");
  }
}
