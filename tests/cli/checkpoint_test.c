/* A sweep's checkpoint is neither destroyed nor mixed with the rows of another sweep. */
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(checkpoint, .timeout = 120);

/* The table and `bump` matter to run 2 alone, which no sample of the runs would repeat. */
#define MODEL                                                                                                          \
  "param k = 1\nconst bump = 1\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\nduration 1\n"                          \
  "force if(abs(k - 2) < 0.5, bump*table(\"d.csv\", \"f\", 0), 0) on x\n"
#define DATA "t,f\n0,1\n1,1\n"
#define SWEEP "cdae sweep m.cdae --vary k=1:40:40 --threads 1 "

/* The disk is full after some of the rows. */
static void interrupt(void) {
  scratch_write("m.cdae", MODEL);
  scratch_write("d.csv", DATA);
  outcome done =
      shell(SWEEP ">whole; (ulimit -f 8; " SWEEP "-o a.csv); test $(wc -l <a.csv.part) -gt 8 && cp a.csv.part kept");
  cr_assert_eq(done.status, 0, "%s", done.err);
}

static void expect_refusal(const char *change, const char *flags, const char *cause) {
  outcome done = shell("%s " SWEEP "-o a.csv %s", change, flags);
  cr_expect_eq(done.status, 2, "%s %s: %s", change, flags, done.err);
  EXPECT_CONTAINS(done.err, cause);
  cr_expect_eq(shell("cat a.csv a.csv.part | cmp - kept").status, 0);
  scratch_write("m.cdae", MODEL);
  scratch_write("d.csv", DATA);
}

static void expect_changes_refused(const char *model, const char *data, const char *flags) {
  expect_refusal("sed -i 's/bump = 1/bump = 2/' m.cdae;", "--resume", model);
  expect_refusal("sed -i 's/^0,1/0,2/' d.csv;", "--resume", data);
  expect_refusal("", "--resume --set bump=2", flags);
}

Test(checkpoint, is_not_overwritten_without_resume, .init = interrupt) {
  expect_refusal("", "", "give --resume");
  cr_expect_eq(shell("rm a.csv.part; " SWEEP "-o a.csv && cmp a.csv whole").status, 0);
}

Test(checkpoint, is_tied_to_the_model_its_data_and_the_flags, .init = interrupt) {
  expect_changes_refused("the model has changed", "a data file has changed", "the flags have changed");
}

Test(checkpoint, with_no_record_of_its_origin_has_every_row_checked, .init = interrupt) {
  shell("rm a.csv.part.origin");
  expect_changes_refused("run 2 now gives", "run 2 now gives", "run 2 now gives");
  cr_expect_eq(shell(SWEEP "-o a.csv --resume && cmp a.csv whole").status, 0);
}

Test(checkpoint, a_finished_file_is_tied_too, .init = interrupt) {
  cr_assert_eq(shell(SWEEP "-o a.csv --resume && cp a.csv kept").status, 0);
  expect_changes_refused("cannot resume", "cannot resume", "cannot resume");
}

Test(checkpoint, outlasts_comments_a_move_and_other_threads, .init = interrupt) {
  outcome done =
      shell("mkdir b; mv m.cdae d.csv a.csv.* b; sed -i '1i # A spring\\n' b/m.cdae; "
            "cdae sweep b/m.cdae --threads 2 -o b/a.csv --vary k=1:40:40 --resume && cmp b/a.csv whole && ls b");
  cr_expect_str_eq(done.out, "a.csv\nd.csv\nm.cdae\n");
  cr_expect_str_eq(done.err, "");
}

/* Runs fail where k is above 30. */
#define RANDOM "cdae sweep m.cdae --vary 'k=uniform(1,40)' --add 'force sqrt(30 - k) on x' --threads 1 "

Test(checkpoint, with_failed_runs_it_replaces_only_a_file_that_it_extends) {
  scratch_write("m.cdae", MODEL);
  scratch_write("d.csv", DATA);
  shell(RANDOM "--runs 40 >whole; " RANDOM "--runs 3 -o a.csv; echo earlier >b.csv");
  outcome done = shell("(ulimit -f 8; " RANDOM "--runs 40 -o a.csv --resume; " RANDOM "--runs 40 -o b.csv); ls *.part; "
                       "for f in a b; do " RANDOM "--runs 40 -o $f.csv --resume; done; "
                       "cmp a.csv whole && cmp b.partial.csv whole && cat b.csv && ls a.*");
  cr_expect_str_eq(done.out, "a.csv.part\nb.csv.part\nearlier\na.csv\n", "%s", done.err);
}
