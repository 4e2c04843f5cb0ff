#include "support/shell.h"
#include "support/simulate.h"
#include <string.h>

TestSuite(sweep_command, .timeout = 120);

/* A run fails where `a` is below 1, with a reason that holds commas. */
static const char model[] = "param a = 2\ncoord x = 0\nkinetic x'^2/2\nforce sqrt(a - t) on x\nduration 1\n";
#define SWEEP "cdae sweep m.cdae --vary 'a=uniform(0.8,3)' --solver rk --columns x "

Test(sweep_command, the_columns_are_as_promised) {
  scratch_write("m.cdae", model);
  outcome done = shell("cdae sweep m.cdae --vary a=2,0.5 --vary \"x'=1\" --columns x,a");
  cr_expect_eq(done.status, 1);
  const char header[] = "sweep.run,a,start(x'),sweep.ok,sweep.reason,t,x,min(x),max(x),rms(x)\n1,2,1,1,,1,";
  cr_expect(strncmp(done.out, header, strlen(header)) == 0, "%s", done.out);
  cr_expect(strstr(done.err, "1 of 2 runs failed\nrun 2: "), "%s", done.err);
  cr_expect_str_eq(shell("cdae sweep m.cdae --vary a=2,0.5 | wc -l").out, "3\n");
}

Test(sweep_command, resume_finishes_from_any_cut) {
  scratch_write("m.cdae", model);
  cr_assert_eq(shell(SWEEP "--runs 40 -o whole.csv -o whole.json").status, 1);
  uint64_t seed = 1;
  for (int trial = 0; trial < 8; trial++) {
    int cut = trial < 3 ? (int[]){0, 20, 100000}[trial] : (int)random_between(&seed, 60, 4000);
    outcome done = shell("head -c %d whole.csv >a.csv%s; " SWEEP "--runs 40 -o a.csv -o a.json --resume; "
                         "cmp a.csv whole.csv && cmp a.json whole.json && test ! -e a.csv.part && rm a.csv a.json",
                         cut, trial % 2 ? "" : ".part");
    cr_expect_eq(done.status, 0, "cut at %d: %s%s", cut, done.out, done.err);
  }
  outcome done = shell(SWEEP "--runs 25 -o a.csv; " SWEEP "--runs 40 -o a.csv --resume --stats -; cmp a.csv whole.csv");
  cr_expect_eq(done.status, 0);
  cr_expect_eq(json_value(done.out, "resumed"), 25);
}

Test(sweep_command, a_killed_sweep_leaves_the_earlier_file_and_can_be_finished) {
  scratch_write("m.cdae", model);
  outcome done = shell("echo earlier >a.csv; '" CDAE_PROGRAM "' sweep m.cdae --vary 'a=uniform(0.8,3)' --solver rk "
                       "--columns x --runs 1e9 -o a.csv & "
                       "while kill -0 $! && ! grep -qs '^9,' a.csv.part; do sleep 0.01; done; "
                       "kill -STOP $!; " SWEEP "-o a.csv; kill -KILL $!; wait; cat a.csv");
  cr_expect_str_eq(done.out, "earlier\n");
  cr_expect(strstr(done.err, "another sweep is writing a.csv"), "%s", done.err);
  done = shell("n=$(($(wc -l <a.csv.part) + 20)); " SWEEP "--runs $n -o a.csv --resume; " SWEEP
               "--runs $n | cmp - a.partial.csv");
  cr_expect_eq(done.status, 0, "%s%s", done.out, done.err);
  cr_expect_str_eq(shell("cat a.csv").out, "earlier\n"); /* some runs fail */
}

Test(sweep_command, resume_refuses_another_sweep_and_loses_nothing) {
  static const char *const changes[] = {"--seed 1", "--until 0.5", "--add 'force 1e-3 on x'", "--columns \"x'\"",
                                        "--runs 3"};
  scratch_write("m.cdae", model);
  shell(SWEEP "--runs 6 >a.csv.part; cp a.csv.part kept");
  for (int i = 0; i < 5; i++) {
    outcome done = shell(SWEEP "--runs 9 -o a.csv --resume %s", changes[i]);
    cr_expect(done.status == 2 && strstr(done.err, "cannot resume"), "%s: %s", changes[i], done.err);
  }
  cr_expect_eq(shell("cmp a.csv.part kept && test ! -e a.csv").status, 0);
  cr_expect_eq(shell("sed 3d kept >a.csv.part; " SWEEP "--runs 9 -o a.csv --resume").status, 2);
  cr_expect_eq(shell(SWEEP "--resume").status, 2);
}

Test(sweep_command, the_summary_and_the_bands_leave_failed_runs_out) {
  scratch_write("m.cdae", "param v = 1\nparam a = 1/v\ncoord x = 0\nstart x' = v\nkinetic x'^2/2\nduration 2\n");
  outcome done =
      shell("cdae sweep m.cdae --vary v=0:5:6 --columns x --summary -o b.html -o b.svg -o s.csv; grep ^x, s.csv");
  cr_expect(strstr(done.err, "1 of 6"), "%s", done.err);
  done = shell("sed -n '1p;/^x,/p' s.csv | cut -d, -f2-");
  static const char *const names[] = {"count", "mean", "sd", "min", "p25", "p50", "max"};
  const double wanted[] = {5, 6, sqrt(10), 2, 4, 6, 10};
  for (int i = 0; i < 7; i++) EXPECT_NEAR(csv_value(done.out, names[i], 0), wanted[i], 1e-9);
  cr_expect_eq(shell("grep -q '1 of 6 runs failed' b.html && grep -q '<figure' b.html && grep -q median b.svg").status,
               0);
}

Test(sweep_command, a_resumed_sweep_draws_the_bands_of_all_runs) {
  scratch_write("m.cdae", model);
  shell(SWEEP "--runs 30 -o whole.csv -o whole.svg");
  outcome done = shell("head -c 900 whole.csv >a.csv.part; " SWEEP "--runs 30 -o a.csv -o a.svg --resume; "
                       "cmp a.csv whole.csv && cmp a.svg whole.svg");
  cr_expect_eq(done.status, 0, "%s%s", done.out, done.err);
  EXPECT_CONTAINS(done.err, "earlier runs are done again");
}

/* Every run warns of its redundant row first. Those with v > 1 then read beyond the table, and those with a < 1 fail.
 */
Test(sweep_command, json_counts_each_kind_of_warning_and_failure) {
  scratch_write("d.csv", "t,z\n0,2\n1,4\n");
  scratch_write("m.cdae", "param a = 2\nparam v = 1\ncoord x = 0\ncoord y\nkinetic (x'^2 + y'^2)/2\nconstraint x = y\n"
                          "constraint 2*x = 2*y\nforce sqrt(a - t) + table(\"d.csv\", \"z\", v*t) on x\n"
                          "stop when t > 0.9*a\nduration 1\n");
  outcome done = shell("cdae sweep m.cdae --vary a=-2,-1,1,2 --vary v=0.5,2,3 --columns x --summary --json");
  cr_expect_eq(json_value(done.out, "planned"), 12);
  cr_expect_eq(json_value(done.out, "failed"), 6);
  cr_expect_eq(json_value(done.out, "ended_early"), 3);
  EXPECT_CONTAINS(done.out, "\"a\": [-2, -1]");
  EXPECT_CONTAINS(done.out, "\"6 runs, such as run 7: ");
  EXPECT_CONTAINS(done.out, "\"4 runs, such as run 8: ");
}

Test(sweep_command, an_interrupted_sweep_is_not_ok) {
  scratch_write("m.cdae", model);
  outcome done = shell("'" CDAE_PROGRAM "' sweep m.cdae --vary a=20%% --solver rk --columns x --runs 1e9 -o a.json "
                       "-o a.svg -o - >rows & while kill -0 $! && ! test -s rows; do sleep 0.01; done; kill -TERM $!; "
                       "wait; grep -v '^ *\\[' a.json; grep -o 'only the first [0-9]* of [0-9]*' a.svg");
  EXPECT_CONTAINS(done.out, "\"ok\": false");
  EXPECT_CONTAINS(done.out, "\"interrupted\": true");
  EXPECT_CONTAINS(done.out, "of 1000000000");
}

Test(sweep_command, verify_finds_the_size_of_the_error) {
  scratch_write("m.cdae", "param k = 1\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\n");
  outcome done = shell("cdae sweep m.cdae --vary k=4 --tol 1e-4 --columns x --verify --stats s.json | cut -d, -f6");
  double error = fabs(csv_value(done.out, "x", 0) - cos(20));
  EXPECT_NEAR(json_value(shell("cat s.json").out, "x"), error, 0.1 * error);
}

Test(sweep_command, track_sweeps_the_inverse_dynamics) {
  scratch_write("m.cdae", "param m = 1\ncoord x\ninput F = 0\nkinetic m*x'^2/2\npotential 10*m*x\nforce F on x\n");
  for (int rk = 0; rk < 2; rk++) {
    outcome done = shell("cdae sweep m.cdae --track 'x = sin(t)' --vary m=2,3 --until 5 --columns F --solver %s | "
                         "cut -d, -f6-",
                         rk ? "rk" : "ida");
    for (int row = 0; row < 2; row++) { /* F = m (10 - sin t) */
      EXPECT_NEAR(csv_value(done.out, "F", row), (row + 2) * (10 - sin(5)), 1e-5);
      EXPECT_NEAR(csv_value(done.out, "max(F)", row), (row + 2) * 11, 1e-5);
    }
  }
}

Test(sweep_command, resume_refuses_rows_of_other_values) {
  outcome done = shell("cdae sweep pendulum --until 0.1 --vary m=1,2,3,4,5,6,7,8 -o g.csv && "
                       "cdae sweep pendulum --until 0.1 --vary m=1,2,30,4,5,6,7,8,9 -o g.csv --resume");
  cr_expect_eq(done.status, 2);
  cr_expect(strstr(done.err, "run 3 now has other values"), "%s", done.err);
}

Test(sweep_command, the_journal_never_replaces_the_model) {
  outcome done = shell(
      "cdae models --show pendulum >p.csv.part; cdae sweep p.csv.part --vary m=1,2 -o p.csv; head -c 3 p.csv.part");
  cr_expect_str_eq(done.out, "# A");
}

Test(sweep_command, a_negative_mass_is_a_failed_run) {
  scratch_write("tied.cdae", "param m = 1\ncoord x = 1\ncoord y\nkinetic m*x'^2/2 + 2*y'^2\npotential x^2\n"
                             "constraint x = y");
  static const char *const models[] = {"pendulum", "pendulum --solver rk", "tied.cdae", "tied.cdae --solver rk"};
  for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
    outcome done = shell("cdae sweep %s --vary m=1,-1,2 --until 1 --columns x", models[i]);
    cr_expect_eq(done.status, 1, "%s: %s", models[i], done.err);
    for (int row = 0; row < 3; row++) cr_expect_eq(csv_value(done.out, "sweep.ok", row), row != 1);
    cr_expect(strstr(done.out, "the kinetic energy is negative"), "%s", done.out);
  }
}

Test(sweep_command, a_table_in_vary_lies_beside_the_model) {
  shell("mkdir sub");
  scratch_write("sub/m.cdae", model);
  scratch_write("sub/d.csv", "t,z\n0,2\n1,4\n");
  scratch_write("d.csv", "t,z\n0,20\n1,40\n");
  static const char sweep[] = "cdae sweep sub/m.cdae --vary 'a=table(\"%s\", \"%s\", 0.5)' %s";
  cr_expect_str_eq(shell(sweep, "d.csv", "z", "| cut -d, -f2").out, "a\n3\n");
  EXPECT_CONTAINS(shell(sweep, "d.csv", "z", "-o sub/d.csv").err, "holds data");
  EXPECT_CONTAINS(shell(sweep, "d.csv", "y", "").err, "has no column `y`");
  EXPECT_CONTAINS(shell(sweep, "e.csv", "z", "").err, "there is no file sub/e.csv");
}
