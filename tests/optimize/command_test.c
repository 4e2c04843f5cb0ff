#include "optimize/support.h"
#include "support/sanitized.h"
#include "support/shell.h"

TestSuite(command, .timeout = 120);

#define SWING                                                                                                          \
  "cdae optimize swing_up --minimize 'integral(F^2)' --final '[x, θ] = [1, pi]' --final \"[x, θ]' = 0\" --always "   \
  "'abs(x) <= 2'"

/* The pole is unstable at the top, so this asks much of the rows. */
Test(command, table_replays_the_rows) {
  outcome done = shell(
      SWING
      " -o best.csv && cdae run swing_up --set 'F=table(\"best.csv\", \"F\", t)' --solver rk --tol 1e-10 --every 2");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.err, "local");
  EXPECT_NEAR(csv_value(done.out, "θ", -1), M_PI, 1e-3);
  scratch_write("mass.cdae", MASS);
  done =
      shell("cdae optimize mass.cdae --minimize t --final 'x = 1' --final \"x' = 0\" --bounds u=-1:3 --until 0.1:9 -o "
            "best.csv && "
            "cdae run mass.cdae --set 'u=table(\"best.csv\", \"u\", t)' --until $(tail -n 1 best.csv | cut -d, -f1)");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "x", -1), 1, 1e-6);
  EXPECT_NEAR(csv_value(done.out, "x'", -1), 0, 1e-6);
}

Test(command, the_rows_have_the_columns_of_a_run) {
  outcome done = shell(SWING " --every 1 --quiet | head -n 1 >found && cdae run swing_up | head -n 1 | cmp - found");
  cr_expect_eq(done.status, 0, "%s%s", done.out, done.err);
}

Test(command, json_has_the_design) {
  scratch_write("throw.cdae", "param v = 1\ncoord h = 0\nstart h' = v\nkinetic h'^2/2\npotential 10*h\n");
  outcome done =
      shell("cdae optimize throw.cdae --minimize -h --free v --bounds v=0:10 --until 0.1:3 --json --every 1");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(json_value(done.out, "cost"), -5, 1e-6);
  EXPECT_NEAR(json_value(done.out, "until"), 1, 1e-6);
  EXPECT_NEAR(json_value(done.out, "value"), 10, 1e-6);
  EXPECT_CONTAINS(done.out, "\"upper\"");
  EXPECT_CONTAINS(done.out, "\"local\"");
}

Test(command, the_page_draws_the_bounds_and_keeps_text_as_text) {
  outcome done =
      shell(SWING " --always 'x <3 # </script>' -o best.html -o best.svg && grep -c '\"bound\": *true' best.html && "
                  "grep -q 'This optimum is local' best.html && grep -q 'x &#60;= 3' best.html && ! grep -q '# "
                  "</script>' best.html");
  cr_expect_eq(done.status, 0, "%s", done.err);
}

Test(command, a_conflict_exits_1_and_replaces_nothing) {
  outcome done = shell("echo kept >best.csv; " SWING " --final 'x = 1.5' -o best.csv; echo $?; cat best.csv");
  cr_expect_str_eq(done.out, "1\nkept\n");
  EXPECT_CONTAINS(done.err, "`x = 1.5` at the end");
}

Test(command, a_run_does_not_load_ipopt) {
  outcome done = shell(
      "LD_DEBUG=files " SWING
      " 2>&1 >/dev/null | grep -q libipopt || exit 7; ! LD_DEBUG=files cdae run swing_up 2>&1 | grep -q libipopt");
  if (done.status == 7) cr_skip_test("this loader does not tell what it loads");
  cr_expect_eq(done.status, 0);
}

/* Each example's command stands in the comment at its top. */
Test(command, the_examples_run_as_they_say, .disabled = SANITIZED) {
  outcome done = shell("for name in swing_up crane_move delta_pick_place; do "
                       "eval \"$(cdae models --show $name | sed -n '2,3s/^#//p') --accuracy 1e-3\" || exit; done; ls");
  cr_expect_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.out, "delta.html");
}

/* Each cost pushes its parameter against a bound. */
Test(command, bounds_are_read_as_a_fit_reads_them) {
  scratch_write("m.cdae", "param a = 0\nparam b = 0\nstate x = 0\nrate x = a - b\n");
  outcome done =
      shell("cdae optimize m.cdae --minimize x --until 1 --free a,b --bounds 'a = -30*deg : inf, b=:2^3' --json");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(json_value(done.out, "cost"), -M_PI / 6 - 8, 1e-5);
}

/* Words of the grammar in any order are read, or refused as bad usage. None frees `m`, so nothing is solved. */
Test(command, any_text_of_bounds_is_refused_cleanly) {
  static const char *const words[] = {"m", "m=", "=", ":", ",", "1", "-", "inf", " ", "(", ")", "[", "\"", "1:2"};
  cdae_model *model = cdae_model_parse(MASS, NULL);
  uint64_t seed = 1;
  for (int trial = 0; trial < 300; trial++) {
    char text[64];
    int length = 0;
    for (int i = 0; i <= trial % 8; i++)
      length +=
          snprintf(text + length, sizeof text - (size_t)length, "%s", words[(int)random_between(&seed, 0, 13.99)]);
    cdae_problem *problem = cdae_problem_new(model, NULL);
    cdae_problem_set(problem, "minimize", "x");
    cdae_problem_set(problem, "bounds", text);
    cr_expect_eq(cdae_problem_solve(problem), CDAE_ERROR_USAGE, "%s", text);
    cdae_problem_free(problem);
  }
  cdae_model_free(model);
}
