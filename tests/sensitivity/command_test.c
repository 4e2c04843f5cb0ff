#include "support/shell.h"
#include "support/simulate.h"

TestSuite(command, .timeout = 60);

static void write_model(void) {
  scratch_write("m.cdae", "param a[2] = [2, 3]\nconst c = 1\ncoord x = 0\nkinetic x'^2/2\nforce a[1]*a[2] on x\n");
}

Test(command, each_chosen_column_gets_one_for_each_name, .init = write_model) {
  outcome done =
      shell("cdae run m.cdae --until 2 --every 1 --columns x --sensitivity \"a, start( x' )\" --sensitivity a[1]");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.out, "t,x,d(x)/d(a[1]),d(x)/d(a[2]),d(x)/d(start(x'))\n0,0,0,0,0\n");
  EXPECT_NEAR(csv_value(done.out, "d(x)/d(a[1])", -1), 6, 1e-6);
  EXPECT_NEAR(csv_value(done.out, "d(x)/d(start(x'))", -1), 2, 1e-6);
  done = shell("cdae run m.cdae --until 0 --sensitivity 'start(x)' --json");
  EXPECT_CONTAINS(done.out, "\"d(system.energy)/d(start(x))\"");
  cr_expect_null(strstr(done.out, "d(system.drift)"));
}

Test(command, a_wrong_name_or_output_is_refused, .init = write_model) {
  static const char *const refused[][2] = {{"x", "`start(x)`"},
                                           {"'start(a)'", "is a parameter"},
                                           {"c", "no parameter `c`"},
                                           {"system.energy", "is a result"},
                                           {"'start(xx)'", "did you mean `x`"},
                                           {"'start('", "no parameter"},
                                           {"'start()'", "no coordinate"},
                                           {"a,", "empty name"},
                                           {"a --summary", "--summary"},
                                           {"a --verify", "--verify"},
                                           {"a -o page.html", "page.html"}};
  for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
    outcome done = shell("cdae run m.cdae --sensitivity %s", refused[i][0]);
    cr_expect_eq(done.status, 2, "%s", refused[i][0]);
    EXPECT_CONTAINS(done.err, refused[i][1]);
  }
  cr_expect_neq(shell("test -e page.html").status, 0);
}
