/* The commands on a model that is made of parts. */
#include "support/shell.h"
#include "support/simulate.h"
#include <sys/xattr.h>

TestSuite(with_parts, .timeout = 60);

/* w[k].x is cos(sqrt(w[k].k) t) in each entry. */
static void write_model(void) {
  shell("mkdir -p sub");
  scratch_write("sub/outer.cdae", "include \"inner.csv\"\n");
  scratch_write("sub/inner.csv",
                "part swing(k)\nconst N = 1\nlet M = 5\nparam k = k*table(\"one.csv\", \"y\", 0)\n"
                "coord x[N] = 1\nkinetic dot(x', x')/2\npotential k/2*dot(x, x)\noutput y = x[1]\nend\n");
  scratch_write("sub/one.csv", "x,y\n0,1\n1,1\n");
  scratch_write("m.cdae", "include \"sub/outer.cdae\"\nconst M = 2\nfor k in -1:0\nuse w[k] = swing(k + 5)\nend\n");
}

Test(with_parts, columns_and_settings) {
  write_model();
  outcome done = shell("cdae run m.cdae --until 0 --set 'w[-1].N=M' --columns 'w[-1]' | head -1");
  cr_expect_str_eq(done.out, "t,w[-1].x[1],w[-1].x[2],w[-1].x[1]',w[-1].x[2]',w[-1].y\n", "%s%s", done.out, done.err);
  done = shell("cdae sweep m.cdae --vary 'w[0].k=1,9' --until 1 --tol 1e-10 --columns w");
  EXPECT_NEAR(csv_value(done.out, "w[0].y", 1), cos(3), 1e-7);
  EXPECT_NEAR(csv_value(done.out, "w[-1].y", 1), cos(2), 1e-7);
}

Test(with_parts, equations_pages_and_exported_code) {
  write_model();
  EXPECT_CONTAINS(shell("cdae equations m.cdae").out, "-w[0].k*w[0].x[1]");
  cr_expect_eq(shell("cdae run m.cdae --until 1 -o page.html && grep -q 'part swing' page.html").status, 0);
  outcome done = shell("cdae export m.cdae -o made >/dev/null && grep m_param_w made/m.h");
  EXPECT_CONTAINS(done.out, "m_param_w_minus1_k = 0");
  EXPECT_CONTAINS(done.out, "m_param_w_0_k = 1");
}

Test(with_parts, no_file_that_is_read_is_overwritten) {
  write_model();
  shell("cp -r sub kept");
  EXPECT_CONTAINS(shell("cdae run m.cdae -o sub/inner.csv").err, "is included in the model");
  EXPECT_CONTAINS(shell("cdae run m.cdae --stats sub/outer.cdae").err, "is included in the model");
  EXPECT_CONTAINS(shell("cdae run m.cdae -o sub/one.csv").err, "holds data");
  cr_expect_eq(shell("diff -r sub kept").status, 0);
}

Test(with_parts, a_sweep_resumes_only_with_the_same_parts) {
  static const char sweep[] = "cdae sweep m.cdae --vary 'w[0].k=1%' --until 0.1 -o s.csv";
  write_model();
  cr_assert_eq(shell("%s --runs 2", sweep).status, 0);
  outcome done = shell("echo '# a comment' >>sub/inner.csv; %s --runs 3 --resume", sweep);
  cr_expect_eq(done.status, 0, "%s", done.err);
  /* The origin lies in an extended attribute, which not every file system keeps. */
  if (getxattr(scratch_path("s.csv"), "user.cdae.origin", NULL, 0) < 0) cr_skip_test("there are no attributes");
  done = shell("echo 'param more = 1' >>sub/inner.csv; %s --runs 4 --resume", sweep);
  EXPECT_CONTAINS(done.err, "the model has changed");
}

Test(with_parts, an_event_is_named_after_its_use) {
  outcome done = shell("cdae run '" CDAE_SOURCE "/tests/cases/standard/digital_pid.cdae' --until 0.1 --every 1 --json");
  EXPECT_CONTAINS(done.out, "\"free\"");
  EXPECT_CONTAINS(done.out, "\"stuck\"");
}
