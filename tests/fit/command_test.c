#include "support/shell.h"
#include "support/simulate.h"
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(fit_command, .timeout = 120);

/* A fall with g = 4 from y = 10: the height is 10 - 2 t^2. */
static const char fall[] = "# A stone.\nparam g = 9  # a guess\nparam h = 20\ncoord y = h\ninput u = 0\n"
                           "kinetic y'^2/2\npotential g*y\nforce u on y\n";
static const char heights[] = "t,height,speed\n0,10,0\n0.5,9.5,\n1,,-4\n1.25,6.875,-5\n2,2,-8\n";

static void write_fall(void) {
  scratch_write("fall.cdae", fall);
  scratch_write("log.csv", heights);
}

static double fitted(outcome done, const char *name) {
  char key[64];
  (void)snprintf(key, sizeof key, "\"%s\": {", name);
  const char *at = strstr(done.out, key);
  cr_assert(done.status == 0 && at, "%s", done.err);
  return json_value(at, "value");
}

Test(fit_command, files_as_people_save_them_give_the_same_fit) {
  static const char *const variants[] = {
      heights,
      "\xEF\xBB\xBFTime (s);Height (m);Speed\r\n0;10;0\r\n0,5;9,5;\r\n1;;-4\r\n1,25;6,8750;-5\r\n2;2;-8\r\n",
      "# a logger\nt\tspeed\theight\ns\tm/s\tm\n0\t0\t10\n0.5\t\t9.5\n1\t-4\t\n1.25\t-5\t6.875\n2\t-8\t2\n3\t\t",
      "t,height,speed\n2,2,-8\n1.25,6.875,-5\n1,\"\",-4\n0.5,9.5, \n0,10,0\n",
      ("when,height,speed\n2025-03-01 23:59:59,10,0\n2025-03-01 23:59:59.5,9.5,\n2025-03-02 00:00:00,,-4\n"
       "2025-03-02 00:00:00.25,6.875,-5\n2025-03-02 00:00:01,2,-8\n"),
      "t,height,speed\n1740873600,10,0\n1740873600.5,9.5,\n1740873601,,-4\n1740873601.25,6.875,-5\n1740873602,2,-8\n"};
  write_fall();
  for (size_t i = 0; i < sizeof variants / sizeof *variants; i++) {
    scratch_write("log.csv", variants[i]);
    outcome done =
        shell("cdae fit fall.cdae --data log.csv --match 'y = height ± 0.01' --match \"y' = speed +/- 2/100\" "
              "--free g --free h --json");
    EXPECT_NEAR(fitted(done, "g"), 4, 1e-5);
    EXPECT_NEAR(fitted(done, "h"), 10, 1e-5);
    cr_expect(json_value(done.out, "values") == 8 && !*done.err, "%zu: %s", i, done.err);
  }
}

Test(fit_command, the_clock_is_the_records_unless_from_starts_it) {
  write_fall();
  scratch_write("late.csv", "n,height,t,speed\n7,8,1,\n8,6.875,1.25,-5\n9,2,2,-8\n10,-8,3,-12\n");
  const char *fit = "cdae fit fall.cdae --data late.csv --against t --match 'y = height +- 0.01' --json";
  EXPECT_NEAR(fitted(shell("%s --free g,h", fit), "h"), 10, 1e-5);
  outcome done = shell("%s --from 'y = height' --from \"y' = speed\" --free g", fit);
  EXPECT_NEAR(fitted(done, "g"), 4, 1e-5);
  cr_expect_eq(json_value(done.out, "start_time"), 1.25);
  scratch_write("early.csv", "t,height\n-1,10\n0,10\n1,8\n2,2\n");
  done = shell("cdae fit fall.cdae --data early.csv --match 'y = height +- 0.01' --free g,h --json");
  EXPECT_NEAR(fitted(done, "g"), 4, 1e-5);
  EXPECT_CONTAINS(done.err, "before t = 0 are left out");
}

/* At rest, the spring is stretched by 10/k. */
Test(fit_command, each_run_can_start_at_its_own_equilibrium) {
  scratch_write("hung.cdae", "param k = 2\ncoord x = 0\nkinetic x'^2/2\npotential k*x^2/2 - 10*x\n");
  scratch_write("log.csv", "t,x\n0,2.5\n1,2.5\n2,2.5\n");
  outcome done = shell("cdae fit hung.cdae --data log.csv --match 'x = x +- 0.01' --free k --at equilibrium --json");
  EXPECT_NEAR(fitted(done, "k"), 4, 1e-5);
}

Test(fit_command, wrong_requests_are_named) {
  static const char *const wrong[][2] = {
      {"--match 'y = height' --free g", "needs a record"},
      {"--data log.csv --free g", "needs something to compare"},
      {"--data log.csv --match 'y = height'", "needs something to find"},
      {"--data lag.csv --match 'y = height' --free g", "did you mean `log.csv`"},
      {"--data log.csv --match 'y = hieght' --free g", "did you mean `height`"},
      {"--data log.csv --match 'z = height' --free g", "`z`"},
      {"--data log.csv --match y --free g", "EXPR = COLUMN"},
      {"--data log.csv --match 'y; stop when t > 0 = height' --free g", "EXPR = COLUMN"},
      {"--data log.csv --match '[y, y] = height' --free g", "2 entries"},
      {"--data log.csv --match 'y = height +- 0' --free g", "above 0"},
      {"--data log.csv --match 'y = height +- 0,1' --free g", "decimal mark"},
      {"--data log.csv --match 'y = height' --free u", "`u`"},
      {"--data log.csv --match 'y = height' --free g,g", "twice"},
      {"--data log.csv --match 'y = height' --free \"g,h,start(y),start(y')\"", "too few"},
      {"--data log.csv --match 'y = height' --free g --bounds h=0:1", "not free"},
      {"--data log.csv --match 'y = height' --free g --bounds g=1:0", "lower bound"},
      {"--data log.csv --match 'y = height' --free g --bounds g=1", "NAME=LO:HI"},
      {"--data log.csv --match 'y = height' --free g --drive 'y = speed'", "not an input"},
      {"--data log.csv --match 'y = height' --free g --from 'u = speed'", "has no start"},
      {"--data log.csv --match 'y = height' --free g --from 'g = speed'", "shared"},
      {"--data log.csv --match 'y = height' --free g --split 1", "--from"},
      {"--data log.csv --match 'y = height' --free g --from 'y = height' --split 1 --at equilibrium", "start at rest"},
      {"--data bad.csv --match 'y = height' --free g", "bad.csv:3"},
      {"--data empty.csv --match 'y = height' --free g", "no value"},
      {"--data log.csv --match 'y = height' --free g -o log.csv", "will not be overwritten"},
      {"--data log.csv --match 'y = height' --free g -o fall.cdae", "will not be overwritten"}};
  write_fall();
  scratch_write("bad.csv", "t,height\n0,10\n1,8 m\n2,2\n");
  scratch_write("empty.csv", "t,height,x\n0,,1\n1,,2\n");
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    outcome done = shell("cdae fit fall.cdae %s", wrong[i][0]);
    cr_expect(done.status == 2 && !*done.out && strstr(done.err, wrong[i][1]), "%s: %s", wrong[i][0], done.err);
  }
  cr_expect_str_eq(shell("cat log.csv").out, heights);
}

Test(fit_command, the_fitted_model_keeps_its_text_and_runs_from_another_folder) {
  shell("mkdir -p rig/parts results");
  scratch_write("rig/log.csv", heights);
  scratch_write("rig/lift.csv", "t,lift\n0,1\n9,1\n");
  scratch_write("rig/parts/stone.cdae", "part stone()\n  param w[2] = [9, 1]\n  coord y = 0\n  kinetic y'^2/2\n"
                                        "  potential w[1]*y\nend\n");
  scratch_write("rig/fall.cdae",
                "include \"parts/stone.cdae\"\nconst N = 5\nparam gain = 2 # a guess\nuse s = stone()\n"
                "force N*table(\"lift.csv\", \"lift\", t) on s.y\n");
  outcome done = shell("cdae fit rig/fall.cdae --set N=1 --add 'output height = s.y' --data log.csv "
                       "--match 'height = height +- 0.01' --match \"gain*s.y' = speed +- 0.01\" "
                       "--free 's.w[1],gain,start(s.y)' -o results/fitted.cdae && cat results/fitted.cdae");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect(strstr(done.out, "# a guess") && !strstr(done.out, "gain = 2"), "%s", done.out);
  done = shell("cd results && cdae run fitted.cdae --until 2 --columns height,gain,s.w");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "height", -1), 2, 1e-5);
  EXPECT_NEAR(csv_value(done.out, "gain", -1), 1, 1e-5);
  EXPECT_NEAR(csv_value(done.out, "s.w[1]", -1), 5, 1e-5);
  cr_expect_eq(csv_value(done.out, "s.w[2]", -1), 1);
}

Test(fit_command, a_robots_file_is_fitted_and_then_included) {
  outcome done =
      shell("mkdir results && cp '" CDAE_SOURCE "/examples/arm.urdf' . && "
            "cdae run arm.urdf --set upper.mass=3 --set shoulder.effort=20 --until 0.3 --every 0.02 -o log.csv && "
            "cdae fit arm.urdf --set shoulder.effort=20 --data log.csv --free upper.mass "
            "--match 'shoulder.angle = shoulder.angle +- 1e-3' -o results/arm.cdae && "
            "cdae run results/arm.cdae --until 0 --columns upper.mass,shoulder.effort");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_NEAR(csv_value(done.out, "upper.mass", 0), 3, 1e-4);
  cr_expect_eq(csv_value(done.out, "shoulder.effort", 0), 20);
}

Test(fit_command, an_override_acts_before_set_and_after_what_it_includes) {
  scratch_write("inner.cdae", "const N = 1\nparam a = N\nparam b = 1\nparam c = 1\ncoord x\nkinetic x'^2/2\n"
                              "override N = 2\noverride b = 2\noverride c = 2\n");
  scratch_write("outer.cdae", "include \"inner.cdae\"\noverride b = 3\noverride c = 3\noverride x' = b\n");
  outcome done = shell("cdae run outer.cdae --set c=4 --until 0 --columns \"a,b,c,x'\"");
  cr_expect_str_eq(done.out, "t,a,b,c,x'\n0,2,3,4,3\n", "%s%s", done.out, done.err);
  EXPECT_CONTAINS(shell("cdae run outer.cdae --add 'for k in 1:2; override b = k; end'").err, "inside `for`");
}

Test(fit_command, the_outputs_show_data_fit_and_residuals_and_keep_text_as_text) {
  write_fall();
  scratch_write("<b>.csv", "t,<i>\n0,10.1\n1,7.9\n2,2.1\n3,-8\n");
  outcome done = shell("cdae fit fall.cdae --data \"$PWD/<b>.csv\" --match 'y = <i> +- 0.01' --free g --set h=10 "
                       "-o fit.html -o fit.svg -o fit.csv -o - && cat fit.csv");
  cr_assert_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.out, "standard error");
  double g = 2 * (2.1 + 4 * 7.9 + 9 * 18) / (1 + 16 + 81); /* regression of 10 - y on t^2/2 */
  const char *rows = strstr(done.out, "record,match");
  EXPECT_NEAR(csv_value(rows, "fitted", 2), 10 - 2 * g, 1e-5);
  EXPECT_NEAR(csv_value(rows, "residual", 0), 0.1, 1e-12);
  cr_expect_eq(shell("grep -F -e '<b>' -e '<i>' -e \"$PWD\" fit.html fit.svg").status, 1);
  cr_expect_eq(shell("grep -q 'class=\"warning\">.*far above' fit.html").status, 0);
  cr_expect_str_eq(shell("grep -o 'm-3 0a3' fit.svg | wc -l").out,
                   "10\n"); /* a disc twice for each row, and two keys */
}

Test(fit_command, a_fit_that_has_not_converged_keeps_an_earlier_result) {
  scratch_write("steep.cdae", "state x = 1.1\nrate x = 5*(x - 1 - t) + 1\n");
  scratch_write("fitted.cdae", "earlier");
  outcome done = shell("(echo t,x; seq 0 0.25 10 | awk '{print $1 \",\" $1 + 1}') >log.csv; cdae fit steep.cdae "
                       "--data log.csv --match 'x = x +- 0.01' --free 'start(x)' --solver rk --json -o fitted.cdae");
  cr_expect(done.status == 1 && strstr(done.out, "\"converged\": false") && strstr(done.err, "not converged"), "%s",
            done.err);
  cr_expect_str_eq(shell("cat fitted.cdae").out, "earlier");
  EXPECT_CONTAINS(shell("cat fitted.partial.cdae").out, "NOT converged");
}

Test(fit_command, the_example_finds_its_spring_and_damper) {
  if (access(CDAE_BUILD "/examples/identify", F_OK) != 0) cr_skip_test("the examples are not built");
  outcome done = shell("'" CDAE_BUILD "/examples/identify'");
  cr_assert(done.status == 0 && !*done.err, "%s", done.err);
  EXPECT_NEAR(strtod(strstr(done.out, "k = ") + 4, NULL), 7, 0.01);
  EXPECT_NEAR(strtod(strstr(done.out, "b = ") + 4, NULL), 0.2, 0.01);
}
