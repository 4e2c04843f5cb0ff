/* Files as people save them. */
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(saved, .timeout = 120);

static void write_model(void) {
  scratch_write("plain.cdae", "# Pendule à ressort\nparam k = 2.5e-1\ncoord é = 1\nkinetic é'^2/2\npotential -k*é # µ\n"
                              "output a = é''\n");
}

static void expect_the_same_motion(const char *conversion) {
  outcome done = shell("{ %s; } <plain.cdae >saved.cdae && ! cmp -s plain.cdae saved.cdae && cdae run saved.cdae "
                       "--until 2 >rows && cdae run - --until 2 <saved.cdae | cmp - rows && cat rows",
                       conversion);
  cr_assert(done.status == 0 && !done.err[0], "%s: %s", conversion, done.err);
  EXPECT_NEAR(csv_value(done.out, "é", -1), 1.5, 1e-6);
  EXPECT_NEAR(csv_value(done.out, "a", -1), 0.25, 1e-12);
}

Test(saved, encodings, .init = write_model) {
  expect_the_same_motion("printf '\\357\\273\\277'; cat");
  expect_the_same_motion("sed 's/$/\\r/' | iconv -f UTF-8 -t UTF-16");
  expect_the_same_motion("printf '\\376\\377'; iconv -f UTF-8 -t UTF-16BE");
  expect_the_same_motion("iconv -f UTF-8 -t UTF-16LE");
  expect_the_same_motion("iconv -f UTF-8 -t UTF-32");
  expect_the_same_motion("iconv -f UTF-8 -t LATIN1");
  expect_the_same_motion("sed \"s/'/’/g\" | iconv -f UTF-8 -t CP1252");
}

Test(saved, line_ends_and_spaces, .init = write_model) {
  expect_the_same_motion("sed 's/$/\\r/'");
  expect_the_same_motion("tr '\\n' '\\r'");
  expect_the_same_motion("head -c -1");
  expect_the_same_motion("sed 's/^/\\t/; s/ /\\t/g; s/$/  \\n/'");
  expect_the_same_motion("sed 's/ /\u00A0/g'");
  expect_the_same_motion("sed 's/$/;/'");
  expect_the_same_motion("cat; printf '\\032'");
}

Test(saved, pasted_from_a_pdf, .init = write_model) {
  expect_the_same_motion("sed \"s/-/−/g; s/'/′/g; s/\\*/·/g\"");
  expect_the_same_motion("sed \"s/''/″/; s/'/’/g; s/-/–/g\"");
}

Test(saved, what_is_not_a_model_says_why, .init = write_model) {
  EXPECT_CONTAINS(shell("gzip <plain.cdae | cdae run -").err, "not a text file");
  EXPECT_CONTAINS(shell("cdae run -").err, "no coordinates");
  EXPECT_CONTAINS(shell("cdae run ./").err, "Is a directory");
  EXPECT_CONTAINS(shell("printf '\\033[1mcoord x' | cdae run -").err, "control character");
  EXPECT_CONTAINS(shell("sed 's/\\^2/²/' plain.cdae | cdae run -").err, "x^2");
}
