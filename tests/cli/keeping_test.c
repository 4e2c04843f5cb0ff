/* No command loses a file that the user had. */
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(keeping, .timeout = 120);

#define FAILING "--add 'force sqrt(0.1 - t) on x' --until 0.2"

static void expect_refusal(outcome done, int status, const char *cause) {
  cr_expect_eq(done.status, status, "%s", done.err);
  EXPECT_CONTAINS(done.err, cause);
}

Test(keeping, a_command_that_fails_puts_its_rows_beside_the_earlier_result) {
  static const char *const commands[] = {"run pendulum " FAILING,
                                         "run pendulum --summary " FAILING,
                                         "run pendulum --until 0.1 --stats /dev/full",
                                         "sweep pendulum --vary m=1,2 " FAILING,
                                         "sweep pendulum --vary m=1,2 --summary " FAILING,
                                         "sweep pendulum --vary m=1,2 --until 0.1 --stats /dev/full",
                                         "drift pendulum --forms ggl --until 0.1 --stats /dev/full"};
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    outcome done = shell("rm -f *; echo earlier | tee a.csv >a.json; cdae %s -o a.csv -o a.json", commands[i]);
    expect_refusal(done, 1, "a.csv stays as it was");
    EXPECT_CONTAINS(done.err, "/a.partial.csv");
    cr_expect_str_eq(shell("cat a.csv a.json; ls; cdae %s 2>/dev/null | cut -d, -f1-3 >rows; "
                           "cut -d, -f1-3 a.partial.csv | cmp - rows",
                           commands[i])
                         .out,
                     "earlier\nearlier\na.csv\na.json\na.partial.csv\na.partial.json\n", "%s", commands[i]);
  }
}

Test(keeping, with_no_earlier_result_the_rows_take_the_name_given) {
  cr_expect_str_eq(shell(": >b.csv; cdae run pendulum " FAILING " -o a.csv -o b.csv; ls; cmp a.csv b.csv").out,
                   "a.csv\nb.csv\n");
}

Test(keeping, earlier_statistics_stay_with_their_result) {
  cr_expect_str_eq(
      shell("echo earlier >s.json; cdae run pendulum " FAILING " --stats s.json >/dev/null; cat s.json; ls").out,
      "earlier\ns.json\ns.partial.json\n");
}

Test(keeping, the_partial_name_avoids_data_and_other_outputs) {
  scratch_write("a.partial.csv", "t,z\n0,0\n1,1\n");
  outcome done =
      shell("echo earlier >a.csv; cdae run pendulum " FAILING " --add 'output z = table(\"a.partial.csv\", \"z\", t)' "
            "-o a.csv -o a.partial.partial.csv; head -qn1 a.csv a.partial.csv; ls | wc -l");
  cr_expect_str_eq(done.out, "earlier\nt,z\n4\n", "%s", done.err);
}

#define ROAD "t,z\n0,1\n1,2\n"
#define SPRING "param k = 1\ncoord x\nkinetic x'^2/2\npotential k*x^2/2\n"

Test(keeping, data_is_safe_wherever_it_is_named) {
  static const char *const commands[] = {
      "run unused.cdae",
      "run m.cdae --set 'k=if(1 > 2, table(\"road.csv\", \"z\", 0), 1)'",
      "sweep m.cdae --vary 'k=1,table(\"road.csv\", \"z\", 1)'",
      "sweep m.cdae --vary 'x=1,2' --add 'output y = if(1 > 2, table(“road.csv”, “z”, 0), 1)'",
      "linearize m.cdae --coordinates 'x*table(\"road.csv\", \"z\", 1)'",
      "equilibrium m.cdae --track 'x = table(\"road.csv\", \"z\", 1)' --add 'input F = 0; force F on x'"};
  scratch_write("road.csv", ROAD);
  scratch_write("m.cdae", SPRING);
  scratch_write("unused.cdae", SPRING "const rough = 0\nforce if(rough > 0, table(\"road.csv\", \"z\", t), 0) on x\n");
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    outcome done = shell("cdae %s -o other.csv", commands[i]);
    cr_expect_eq(done.status, 0, "%s: %s", commands[i], done.err);
    expect_refusal(shell("cdae %s -o road.csv", commands[i]), 2, "holds data that the model reads");
    cr_expect_str_eq(shell("cat road.csv").out, ROAD);
  }
}

Test(keeping, data_in_another_letter_case_is_not_hidden) {
  scratch_write("m.cdae", SPRING "force table(\"data\\road.csv\", \"z\", t) on x # not \"notes.csv\"\n");
  shell("mkdir data; echo earlier >notes.csv");
  scratch_write("data/Road.csv", ROAD);
  expect_refusal(shell("cdae run m.cdae -o data/road.csv"), 2, "would hide data/Road.csv");
  expect_refusal(shell("cd data; cdae run ../m.cdae -o ROAD.CSV"), 2, "would hide");
  expect_refusal(shell("cdae run m.cdae -o data/Road.csv"), 2, "holds data");
  cr_expect_str_eq(shell("ls data; cat data/*").out, "Road.csv\n" ROAD);
  cr_expect_eq(shell("cdae run m.cdae --until 1 -o road.csv -o notes.csv").status, 0);
}

Test(keeping, export_replaces_only_what_it_wrote) {
  cr_expect_eq(shell("cdae export pendulum -o src && cdae export pendulum --set m=2 -o src").status, 0);
  for (const char *ending = "ch"; *ending; ending++) {
    expect_refusal(shell("rm src/*; echo 'int mine;' >src/pendulum.%c; cdae export pendulum -o src", *ending), 2,
                   "was not written by `cdae export`");
    cr_expect_str_eq(shell("cat src/*").out, "int mine;\n");
  }
}

Test(keeping, a_log_behind_any_descriptor_is_added_to) {
  static const char *const names[] = {"/dev/fd/3", "/proc/self/fd/3", "/proc/$$/fd/3", "link"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    outcome done = shell("ln -sf /dev/fd/3 link; echo first >log; exec 3>>log; cdae run pendulum --until 0 --stats %s "
                         ">/dev/null; echo last >&3; sed -n '1,2p;$p' log",
                         names[i]);
    cr_expect_str_eq(done.out, "first\n{\nlast\n", "%s: %s", names[i], done.err);
  }
  cr_expect_str_eq(
      shell("echo first >log; cdae run pendulum --until 0 --stats /dev/fd/3 3<>log >/dev/null; head -2 log").out,
      "first\n{\n");
  expect_refusal(shell("cdae run pendulum --stats /dev/fd/3 3<log"), 2, "cannot write /dev/fd/3");
  expect_refusal(shell("cdae run pendulum -o a.csv --stats /dev/fd/3 3>&-"), 2, "cannot write /dev/fd/3");
}

Test(keeping, no_page_or_figure_names_the_users_folders) {
  static const char *const commands[] = {"run -o $PWD/out/a.svg --until 1 --stats=$PWD/out/s.json",
                                         "run --add 'force sqrt(0.1 - t) on x'",
                                         "equations",
                                         "linearize -o $PWD/out/a.svg",
                                         "drift --forms ggl --until 0.1 -o $PWD/out/a.svg",
                                         "sweep --vary k=1,2 --until 1 -o $PWD/out/a.svg",
                                         "sweep --vary k=1,0 --until 1 --add 'param r = 1/k; start x = r'"};
  scratch_write("road.csv", ROAD);
  scratch_write("warns.csv", "Sample,z\n0,0\n1,0\n");
  scratch_write("m.cdae",
                SPRING "force table(\"road.csv\", \"z\", x) + table(\"warns.csv\", \"z\", t) on x\npotential 2*x^2\n");
  for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
    outcome done = shell("rm -rf out; mkdir out; cdae %s $PWD/m.cdae -o $PWD/out/a.html; "
                         "grep -q m.cdae out/a.html && ! grep -o \".\\{0,60\\}${PWD##*/}\" out/*",
                         commands[i]);
    cr_expect_eq(done.status, 0, "%s: %s%s", commands[i], done.out, done.err);
  }
}
