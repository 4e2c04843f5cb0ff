/* What every user of the command relies on: flags, exit statuses, and the form of the results. */
#include "support/shell.h"
#include "support/simulate.h"

static void write_model(void) {
  scratch_write("m.cdae",
                "const N = 2\nparam m = 2\nparam k = 4*m\ncoord p[N] = 1\ninput F = 0\nkinetic m/2*dot(p', p')\n"
                "potential k/2*dot(p, p)\nforce F on p[1]\noutput twice = 2*p[1]\nduration 3\n");
}

TestSuite(contract, .timeout = 120, .init = write_model);

static const char *rows_of(const char *flags) {
  outcome done = shell("cdae run m.cdae %s", flags);
  cr_assert(done.status == 0 && !done.err[0], "%s: %s", flags, done.err);
  return done.out;
}

static void expect_exit(int status, const char *line, const char *part) {
  outcome done = shell("%s", line);
  cr_expect(done.status == status && !done.out[0] && strstr(done.err, part), "%s gave %d: %s", line, done.status,
            done.err);
}

Test(contract, rows_come_at_multiples_of_every_and_at_the_end) {
  cr_expect_str_eq(rows_of("--until 0"), "t,p[1],p[2],p[1]',p[2]',F,twice,system.energy,system.drift,system.drift'\n"
                                         "0,1,1,0,0,0,2,8,0,0\n");
  cr_expect_str_eq(rows_of("--until 0.35 --every=0.1 --columns t"), "t\n0\n0.1\n0.2\n0.3\n0.35\n");
  cr_expect_str_eq(rows_of("--every 7 --columns t"), "t\n0\n3\n");
  cr_expect_str_eq(rows_of("| wc -l"), "502\n");
  cr_expect_str_eq(rows_of("--until 0 --columns \"twice, p'\""), "t,twice,p[1]',p[2]'\n0,2,0,0\n");
}

Test(contract, rows_never_change_the_steps) {
  double sparse = csv_value(rows_of("--every 3"), "p[1]", -1);
  cr_expect_eq(csv_value(rows_of("--every 0.007"), "p[1]", -1), sparse);
  EXPECT_NEAR(sparse, cos(6), 1e-5);
}

Test(contract, a_tighter_tolerance_is_more_accurate_at_any_scale) {
  EXPECT_NEAR(csv_value(rows_of("--tol 1e-12"), "p[1]", -1), cos(6), 1e-9);
  EXPECT_NEAR(csv_value(rows_of("--set p=1e-9"), "p[1]", -1), 1e-9 * cos(6), 1e-14);
  cr_expect_gt(fabs(csv_value(rows_of("--tol 1e-3"), "p[1]", -1) - cos(6)), 1e-5);
}

Test(contract, set_and_add) {
  EXPECT_NEAR(csv_value(rows_of("--set N=3 --set m=7"), "p[3]", -1), cos(6), 1e-5); /* k follows m */
  EXPECT_NEAR(csv_value(rows_of("--set 'p[1]=0' --set \"p[1]'=2\""), "p[1]", -1), sin(6), 1e-5);
  EXPECT_NEAR(csv_value(rows_of("--set 'F=3*m*p[1]'"), "p[1]", -1), cos(3), 1e-5);
  EXPECT_NEAR(csv_value(rows_of("--add 'constraint p[2] = 3*p[1]' --set 'p[2]~0'"), "p[2]", 0), 3, 1e-12);
  EXPECT_NEAR(csv_value(rows_of("--add 'stop when p[1] < 0'"), "t", -1), M_PI / 4, 1e-6);
}

Test(contract, stats_have_every_key) {
  static const char *const counts[] = {"rtol",   "alpha", "beta",       "steps",         "residuals",    "jacobians",
                                       "events", "drift", "rate_drift", "setup_seconds", "solve_seconds"};
  const char *stats = shell("cdae run pendulum --form baumgarte --baumgarte 3,4 --tol 1e-6 --engine interpret "
                            "--stats stats.json >rows && cat stats.json")
                          .out;
  for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) cr_expect_geq(json_value(stats, counts[i]), 0);
  cr_expect(json_value(stats, "alpha") == 3 && json_value(stats, "beta") == 4 && json_value(stats, "rtol") == 1e-6);
  cr_expect(json_value(stats, "residuals") >= json_value(stats, "steps") && json_value(stats, "drift") > 0);
  EXPECT_CONTAINS(stats, "\"form\": \"baumgarte\"");
  EXPECT_CONTAINS(stats, "\"solver\": \"ida\"");
  EXPECT_CONTAINS(stats, "\"engine\": \"interpret\"");
  cr_expect(strstr(stats, "\"version\"") && strstr(stats, "\"warnings\""));
}

Test(contract, json_is_valid_and_has_null_for_nan) {
  if (shell("command -v python3").status) cr_skip_test("there is no python3");
  outcome done =
      shell("cdae run m.cdae --add 'output θ = sqrt(-1 - t)' --until 0 --json | tee out.json | "
            "python3 -c 'import json, sys; json.load(sys.stdin.buffer, parse_constant=sys.exit)' && cat out.json");
  cr_expect_eq(done.status, 0, "%s", done.err);
  EXPECT_CONTAINS(done.out, "null");
  EXPECT_CONTAINS(done.err, "`θ` is not a finite number");
  cr_expect_str_eq(shell("cdae run m.cdae --add 'output y = sqrt(-1 - t)' --quiet").err, "");
}

Test(contract, check_counts) {
  const char *json = shell("cdae check pendulum --add 'constraint x^2 + y^2 = L^2' --json").out;
  cr_expect(json_value(json, "coordinates") == 2 && json_value(json, "constraints") == 2 &&
            json_value(json, "rank") == 1);
  cr_expect(json_value(json, "redundant") == 1 && json_value(json, "dof") == 1 && json_value(json, "index") == 3);
  cr_expect_eq(json_value(shell("cdae check m.cdae --json").out, "index"), 0);
  cr_expect_eq(json_value(shell("cdae check m.cdae --add \"constraint p[1]' = p[2]'\" --json").out, "index"), 2);
}

Test(contract, wrong_usage_exits_with_2) {
  expect_exit(2, "cdae", "usage");
  expect_exit(2, "cdae rnu m.cdae", "did you mean `run`");
  expect_exit(2, "cdae run", "needs a model");
  expect_exit(2, "cdae run pendulm", "did you mean `pendulum`");
  expect_exit(2, "cdae run m.cdae --untill 1", "did you mean `--until`");
  expect_exit(2, "cdae run m.cdae --until", "needs a value");
  expect_exit(2, "cdae run m.cdae --until -1", "at least 0");
  expect_exit(2, "cdae run m.cdae --every 0,1", "point");
  expect_exit(2, "cdae run m.cdae --tol nan", "tol");
  expect_exit(2, "cdae run m.cdae --form gl", "did you mean `ggl`");
  expect_exit(2, "cdae run m.cdae --form index3 --solver rk", "explicit");
  expect_exit(2, "cdae run m.cdae --columns twise", "did you mean `twice`");
  expect_exit(2, "cdae run m.cdae --set M=1", "did you mean `m`");
  expect_exit(2, "cdae run m.cdae --set m=2*k", "in terms of itself");
}

Test(contract, a_wrong_model_exits_with_2) {
  expect_exit(2, "echo 'force G on p' >>m.cdae; cdae run m.cdae", "m.cdae:11:7: error: `G` is not declared");
  expect_exit(2, "cdae run pendulum --set y=-1", "`rod`");
  expect_exit(2, "cdae run pendulum --set y=-1", "`~`");
}

Test(contract, a_failed_run_exits_with_1_and_keeps_its_rows) {
  outcome done = shell("cdae run m.cdae --set 'F=sqrt(1.25 - t)' --every 0.5");
  cr_expect(done.status == 1 && csv_value(done.out, "t", 2) == 1);
  EXPECT_CONTAINS(done.err, "at t = 1.2");
  EXPECT_CONTAINS(done.err, "`p[1]");
}

Test(contract, every_command_has_help_and_every_model_checks) {
  outcome done =
      shell("for name in $(cdae --help | awk '/^  [a-z]/ {print $1}'); do cdae $name --help || exit 1; done");
  cr_expect(done.status == 0 && strstr(done.out, "--until T"));
  done = shell("for file in '" CDAE_SOURCE
               "'/models/*.cdae; do name=$(basename \"$file\" .cdae); cdae models | grep -qw $name "
               "&& cdae check $name >report || { echo $name; exit 1; }; done");
  cr_expect_eq(done.status, 0, "%s%s", done.out, done.err);
}
