#include "support/shell.h"
#include "support/simulate.h"
#include <string.h>
#include <unistd.h>

TestSuite(output, .timeout = 60);

static const char spring[] = "coord x = 1\nkinetic x'^2/2\npotential x^2/2\n";

static void expect_only_earlier_result(void) {
  cr_expect_str_eq(shell("ls -A results; cat results/a.csv").out, "a.csv\nearlier\n");
}

static void write_earlier_result(void) { cr_assert_eq(shell("mkdir results; echo earlier >results/a.csv").status, 0); }

static void expect_refusal(outcome done, int status, const char *cause) {
  cr_expect_eq(done.status, status, "%s", done.err);
  cr_expect(strstr(done.err, cause), "%s", done.err);
}

Test(output, a_file_that_cannot_grow_keeps_the_earlier_result) {
  write_earlier_result();
  expect_refusal(shell("ulimit -f 8; cdae run pendulum -o results/a.csv"), 1, "cannot write results/a.csv");
  expect_only_earlier_result();
}

Test(output, one_full_output_spoils_the_others) {
  write_earlier_result();
  expect_refusal(shell("cdae run pendulum -o results/a.csv --json >/dev/full"), 1, "No space left");
  expect_only_earlier_result();
  expect_refusal(shell("cdae run pendulum --until 0 --stats /dev/full"), 1, "No space left");
  expect_refusal(shell("cdae check pendulum >/dev/full"), 1, "cannot write");
}

Test(output, a_closed_pipe_is_a_failure_whether_or_not_its_signal_is_ignored) {
  write_earlier_result();
  for (int ignored = 0; ignored < 2; ignored++) {
    outcome done = shell("%s { cdae run pendulum --every 1e-4 -o results/a.csv --json; echo $? >status; } | true; "
                         "exit $(cat status)",
                         ignored ? "trap '' PIPE;" : "");
    cr_expect_neq(done.status, 0);
    expect_only_earlier_result();
  }
}

Test(output, closed_standard_output_does_not_spill_into_a_file) {
  write_earlier_result();
  expect_refusal(shell("cdae run pendulum -o results/a.csv --json >&-"), 1, "cannot write standard output");
  expect_only_earlier_result();
}

/* The run writes to a pipe as well, so its first byte there shows that the file is open. */
static int status_after(const char *signal) {
  write_earlier_result();
  return shell("mkfifo pipe; cdae run pendulum --every 1e-5 -o results/a.csv --json >pipe & exec 3<pipe; "
               "head -c 1 <&3; kill -%s $!; cat <&3 >/dev/null; wait $!",
               signal)
      .status;
}

Test(output, a_kill_keeps_the_earlier_result) {
  cr_expect_gt(status_after("KILL"), 128);
  cr_expect_str_eq(shell("ls results; cat results/a.csv").out, "a.csv\nearlier\n");
}

Test(output, an_interrupt_puts_the_rows_so_far_beside_the_earlier_result) {
  cr_expect_eq(status_after("TERM"), 1);
  cr_expect_str_eq(shell("ls -A results; cat results/a.csv; head -c 4 results/a.partial.csv").out,
                   "a.csv\na.partial.csv\nearlier\nt,x,");
}

Test(output, an_unwritable_place_is_named) {
  expect_refusal(shell("cdae run pendulum -o missing/a.csv"), 2, "cannot write missing/a.csv");
  expect_refusal(shell("mkdir b.csv; cdae run pendulum -o b.csv"), 2, "Is a directory");
  expect_refusal(shell("ln -s c.csv c.csv; cdae run pendulum -o c.csv"), 2, "cannot write c.csv");
  if (geteuid() == 0) return;
  expect_refusal(shell("touch d.csv; chmod a-w d.csv; cdae run pendulum -o d.csv"), 2, "Permission denied");
}

Test(output, the_model_is_never_overwritten) {
  scratch_write("m.cdae", spring);
  const char *lines[] = {"cdae run m.cdae --stats ./m.cdae", "ln -s m.cdae a.csv; cdae run m.cdae -o a.csv",
                         "ln m.cdae b.csv; cdae run m.cdae -o b.csv", "cdae run - --stats m.cdae <m.cdae",
                         "cdae run m.cdae >>m.cdae"};
  for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
    expect_refusal(shell("%s", lines[i]), 2, "is the model");
    cr_expect_str_eq(shell("cat m.cdae").out, spring);
  }
}

Test(output, the_models_data_is_never_overwritten) {
  scratch_write("road.csv", "t,z\n0,0\n1,1\n");
  scratch_write("m.cdae", "coord x\nkinetic x'^2/2\nforce table(\"road.csv\", \"z\", t) on x\n");
  const char *lines[] = {"run m.cdae -o road.csv", "run ./m.cdae --stats road.csv", "drift m.cdae -o road.csv",
                         "sweep m.cdae --vary x=1,2 -o road.csv"};
  for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
    expect_refusal(shell("cdae %s", lines[i]), 2, "holds data that the model reads");
    cr_expect_str_eq(shell("cat road.csv").out, "t,z\n0,0\n1,1\n");
  }
}

Test(output, two_results_cannot_share_a_file) {
  expect_refusal(shell("cdae run pendulum -o a.json --stats ./a.json"), 2, "named twice");
}

Test(output, a_link_and_a_mode_survive) {
  outcome done = shell("ln -s real.csv a.csv; cdae run pendulum --until 0 -o a.csv && chmod 640 real.csv && "
                       "cdae run pendulum --until 0 -o a.csv && test -L a.csv && stat -c %%a real.csv");
  cr_expect_str_eq(done.out, "640\n", "%s", done.err);
}

Test(output, an_open_log_is_added_to) {
  outcome done = shell("echo first >log; cdae run pendulum --until 0 --stats /dev/stderr >/dev/null 2>>log; cat log");
  cr_expect(strncmp(done.out, "first\n{", 7) == 0, "%s", done.out);
}
