#include "base/text.h"
#include "model/model.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <stdio.h>

TestSuite(table, .timeout = 120);

/* f is the function of the column `height` at the parameter a, and f1 and f2 are its derivatives. */
static const char *model_using(const char *function) {
  static char text[1024];
  format_into(text, sizeof text,
              "param a = 0\ncoord x = a\nkinetic x'^2/2\noutput f = %s(\"%s\", \"height\", x)\n"
              "output f1 = diff(f, x)\noutput f2 = diff(f1, x)\n",
              function, scratch_path("data.csv"));
  return text;
}

static simulation function_of(const char *function, const char *csv) {
  if (csv) scratch_write("data.csv", csv);
  return simulation_of(model_using(function), "engine=interpret");
}

static double at(simulation function, const char *name, double x) {
  set_value(function, "a", x);
  return value_of(function, name);
}

Test(table, a_table_is_linear_and_holds_its_ends) {
  simulation f = function_of("table", "time,height\n1,10\n2,30\n4,20\n");
  const double wanted[][3] = {{-5, 10, 0}, {1.25, 15, 20}, {2, 30, -5}, {3, 25, -5}, {4, 20, 0}, {99, 20, 0}};
  for (int i = 0; i < COUNT_OF(wanted); i++) {
    EXPECT_NEAR(at(f, "f", wanted[i][0]), wanted[i][1], 1e-14);
    EXPECT_NEAR(at(f, "f1", wanted[i][0]), wanted[i][2], 1e-14);
  }
  simulation_end(f);
}

/* Through (0, 0), (1, 1) and (2, 0) it is (3x - x^3)/2, and the mirror image of that. */
Test(table, a_spline_is_natural_and_goes_on_straight) {
  simulation f = function_of("spline", "time,height\n0,0\n1,1\n2,0\n");
  EXPECT_NEAR(at(f, "f", 0.5), 0.6875, 1e-15);
  EXPECT_NEAR(at(f, "f2", 1.5), -1.5, 1e-15);
  EXPECT_NEAR(at(f, "f", -2), -3, 1e-15);
  EXPECT_NEAR(at(f, "f", 4), -3, 1e-15);
  simulation_end(f);
}

/* Cubic pieces that meet the points, join twice differentiably and have these ends are the one spline there is. */
Test(table, random_splines_have_the_properties_that_define_them) {
  uint64_t seed = 5;
  for (int trial = 0; trial < 24; trial++) {
    bool repeats = trial % 2;
    int n = 2 + trial / 2;
    double x[16], y[16];
    char csv[1024] = "time,height\n";
    for (int i = 0; i < n; i++) {
      x[i] = (i ? x[i - 1] : -3) + random_between(&seed, 0.2, 2);
      y[i] = repeats && i == n - 1 ? y[0] : random_between(&seed, -1, 1);
      format_into(csv + strlen(csv), sizeof csv - strlen(csv), "%.17g,%.17g\n", x[i], y[i]);
    }
    simulation f = function_of(repeats ? "periodic" : "spline", csv);
    for (int i = 0; i < n; i++) {
      EXPECT_NEAR(at(f, "f", x[i] - 1e-12), y[i], 1e-9);
      EXPECT_NEAR(at(f, "f", x[i]), y[i], 1e-13);
      EXPECT_NEAR(at(f, "f1", x[i] - 1e-12), at(f, "f1", x[i] + 1e-12), 1e-8);
      EXPECT_NEAR(at(f, "f2", x[i] - 1e-12), at(f, "f2", x[i] + 1e-12), 1e-7);
      if (repeats) EXPECT_NEAR(at(f, "f", x[i] + 0.1 + (i - 4) * (x[n - 1] - x[0])), at(f, "f", x[i] + 0.1), 1e-11);
    }
    if (!repeats) EXPECT_NEAR(fabs(at(f, "f2", x[0] - 1)) + fabs(at(f, "f2", x[n - 1] + 1)), 0, 0);
    simulation_end(f);
  }
}

/* A triangle of force, 2 microseconds wide and of area 1. */
Test(table, a_short_pulse_is_not_missed) {
  scratch_write("push.csv", "t,F\n0,0\n5,0\n5.000001,1e6\n5.000002,0\n");
  scratch_write("m.cdae", "coord x = 0\nkinetic x'^2/2\nforce table(\"push.csv\", \"F\", t) on x\n");
  for (int rk = 0; rk < 2; rk++)
    EXPECT_NEAR(csv_value(shell("cdae run m.cdae --solver %s", rk ? "rk" : "ida").out, "x'", -1), 1, 1e-6);
}

Test(table, a_bead_on_a_measured_wire_keeps_its_energy) {
  scratch_write("wire.csv", "x,y\n-2,4\n-1,0.8\n-0.3,0.3\n0.5,0\n1,1\n2,4\n");
  scratch_write("m.cdae", "coord x = -1\ncoord y\nkinetic (x'^2 + y'^2)/2\npotential 10*y\n"
                          "constraint y = spline(\"wire.csv\", \"y\", x)\n");
  for (int rk = 0; rk < 2; rk++) {
    outcome done = shell("cdae run m.cdae --tol 1e-10 --until 5 --solver %s", rk ? "rk" : "ida");
    cr_expect_str_empty(done.err);
    EXPECT_NEAR(csv_value(done.out, "system.energy", -1), 8, 1e-5);
  }
}

Test(table, files_as_people_save_them_read_the_same) {
  static const char *const files[] = {
      "time;height\r\n0,5;-1,5\r\n2;1234,5\r\n",
      "time\theight\r0,5\t-1,5\r2\t1234,5",
      "\xEF\xBB\xBF\"time\",\"height\"\n\"0,5\",\"-1,5\"\n\"2\",\"1.234,5\"\n",
      "Road height, run 3\n2024\n\nTIME , Height \n\n0.5, -1.5\n,\n2, 1234.5\n,,\n",
      "height\nchannel;height\ntime;height\ns;m\n0.5;\u22121.5\n2;1'234.5\n",
      "sep=;\n;time;HEIGHT (m);\n;0,5;(1,5);\n;2;1\u00a0234,5;\n",
      "# time height\n5.0e-01  -1.5\n# a remark\n  2 1.2345E+3\n",
      "time,note,height\n0.5,\"a, \"\"b\"\"\nc; d\",-1.5\ntime,note,height\n2,5\" pipe,\"1,234.5\"\n\x1A",
      "time,H\xF6he,Height,height\n0.5,,7,-1.5\n2,n/a,8,1234.5\n",
      "time;height\n0,500;-1,500\n2,000;1234,500\n",
      "time|height\n.5|-1.500\n+2.|1234.5\n"};
  for (int i = 0; i <= COUNT_OF(files); i++) {
    if (i == COUNT_OF(files)) {
      FILE *out = fopen(scratch_path("data.csv"), "wb");
      cr_assert(out);
      fputs("\xFF\xFE", out);
      for (const char *each = files[1]; *each; each++) fprintf(out, "%c%c", *each, 0);
      cr_assert_eq(fclose(out), 0);
    }
    simulation f = function_of("table", i < COUNT_OF(files) ? files[i] : NULL);
    cr_expect(at(f, "f", 0) == -1.5 && at(f, "f", 1.25) == 616.5 && at(f, "f", 3) == 1234.5, "file %d", i);
    simulation_end(f);
  }
}

Test(table, what_cannot_be_trusted_is_refused_with_its_line) {
  static const struct {
    const char *function, *csv;
    int line; /* of the file; 0 for the model's */
    const char *says;
  } cases[] = {{"table", "title\n\ntime,height\n0,1\n\n1,\n2,3\n", 6, "`height` is empty"},
               {"table", "time,height\n0,1\n,2\n2,3\n", 3, "`time` is empty"},
               {"table", "time,height\n,1\n1,2\n2,3\n", 2, "`time` is empty"},
               {"table", "time,height\n0,1\n1\n2,3\n", 3, "is empty"},
               {"table", "time,height\n0,1\n2,2\n1,3\n", 4, "does not rise"},
               {"spline", "time,height\n2,1\n1,2\n3,3\n", 4, "does not go on falling"},
               {"table", "time,height\n0,1\n#N/A,2\n2,3\n", 3, "`#N/A`"},
               {"table", "time,height\nNaN,NaN\n1,2\n2,3\n", 2, "`NaN`"},
               {"table", "time,height\n0,1\n1,1e999\n", 3, "not a finite number"},
               {"table", "time,height\n0,1\n1,2 3\n", 3, "`2 3`"},
               {"table", "time,height\n0,5,1,5\n1,2\n", 2, "decimal commas"},
               {"table", "time;height\n0;1.250\n1;2\n", 2, "1.25 or 1250"},
               {"table", "time\theight\n0\t1,250\n1\t2\n", 2, "1250 or 1.25"},
               {"table", "time a height\n0 1 2\n1 3\n2 4 5\n", 3, "2 cells"},
               {"table", ",x,height\n0,0.5,1\n1,0.7,2\n", 1, "counts the rows"},
               {"table", "time,height,height\n0,1,2\n1,2,3\n", 1, "both named"},
               {"table", "time,height\n0,1\n", 1, "at least two"},
               {"periodic", "time,height\n0,1\n1,2\n2,1.5\n", 4, "starts at 1"},
               {"table", "time,hieght\n0,1\n1,2\n", 0, "did you mean `hieght`"},
               {"table", "time,height[1]\n0,1\n1,2\n", 0, "no column"},
               {"table", "0,1\n1,2\n", 0, "no header"},
               {"table", "", 0, "is empty"},
               {"spline", "time,height\n0,1e308\n1e-300,-1e308\n", 0, "too steep"}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    cdae_error error;
    scratch_write("data.csv", cases[i].csv);
    cr_assert_null(cdae_model_parse(model_using(cases[i].function), &error), "case %d", i);
    cr_expect(strstr(error.message, cases[i].says), "case %d: %s", i, error.message);
    cr_expect_eq(strstr(error.file, "data.csv") ? error.line : 0, cases[i].line, "case %d: %s", i, error.message);
  }
}

Test(table, any_text_is_read_or_refused) {
  static const char *const parts[] = {"height", "\n", "\n",  ",", ",", ";", "\t",     " ", "\"", "1",
                                      "2",      "34", "567", ".", "-", "#", "\u00a0", "(", ")",  "="};
  uint64_t seed = 6;
  int accepted = 0;
  for (int trial = 0; trial < 1500; trial++) {
    char csv[512];
    format_into(csv, sizeof csv, "%s", trial % 3 ? "time,height\n-1,0\n0,1" : "");
    for (int count = trial % 40; count > 0; count--)
      format_into(csv + strlen(csv), 16, "%s", parts[(int)random_between(&seed, 0, COUNT_OF(parts))]);
    scratch_write("data.csv", csv);
    cdae_error error;
    cdae_model *model = cdae_model_parse(model_using("spline"), &error);
    cr_assert(model || (error.status == CDAE_ERROR_MODEL && error.line > 0), "%s", csv);
    accepted += model != NULL;
    cdae_model_free(model);
  }
  cr_expect(accepted > 0 && accepted < 1500);
}

Test(table, paths_start_at_the_model_and_survive_windows) {
  cr_assert_eq(shell("mkdir -p sub/data").status, 0);
  scratch_write("sub/data/Road.CSV", "t,h\n0,3\n1,5\n");
  scratch_write("sub/m.cdae", "coord x\nkinetic x'^2\noutput h = table(\"data\\road.csv\", \"h\", [0.5, 1])\n");
  outcome done = shell("cdae run sub/m.cdae --until 0");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect(csv_value(done.out, "h[1]", 0) == 4 && csv_value(done.out, "h[2]", 0) == 5);
  done = shell("cdae run - < sub/m.cdae");
  cr_expect(done.status == 2 && strstr(done.err, "there is no file"), "%s", done.err);
  done = shell("cdae run pendulum --add 'output h = spline(\"sub\", t, \"height\")'");
  cr_expect(done.status == 2 && strstr(done.err, "both in quotes"), "%s", done.err);
}

Test(table, rows_add_nothing_to_the_derivation) {
  simulation small = function_of("spline", "time,height\n0,0\n1,1\n2,4\n3,9\n4,16\n5,25\n6,36\n7,49\n");
  FILE *out = fopen(scratch_path("data.csv"), "w");
  cr_assert(out);
  fputs("time,height\n", out);
  for (long i = 0; i < 100000; i++) fprintf(out, "%ld,%ld\n", i, i * i);
  cr_assert_eq(fclose(out), 0);
  simulation large = function_of("spline", NULL);
  cr_expect_leq(large.model->graph->nodes.count, small.model->graph->nodes.count + 8); /* other constants */
  EXPECT_NEAR(at(large, "f", 50000.5), 50000.5 * 50000.5, 1e-5);
  simulation_end(small);
  simulation_end(large);
}

Test(table, a_column_is_fitted_once_however_often_it_is_used) {
  scratch_write("data.csv", "time,a,b\n0,1,2\n1,2,3\n");
  char text[1024];
  format_into(text, sizeof text,
              "coord x\nkinetic x'^2\nlet file(c, s) = table(\"%s\", c, s)\n"
              "for k in 1:50\nforce file(\"a\", t) + file(\"b\", t) on x\nend\n",
              scratch_path("data.csv"));
  simulation made = simulation_of(text, "");
  cr_expect_eq(made.model->mechanism->data_files.count, 1);
  cr_expect_eq(made.model->mechanism->measured.count, 2);
  cr_expect_eq(made.model->switches.count, 1);
  simulation_end(made);
}

/* x = sin t, and the data run from -0.5 to 2. */
static const char *warning_with(const char *lines, const char *solver, double until) {
  static char text[1024];
  scratch_write("data.csv", "x,height\n-0.5,0\n1,0\n2,0\n");
  format_into(text, sizeof text,
              "coord x = 0\nstart x' = 1\nkinetic x'^2/2\npotential x^2/2\nlet f(s) = table(\"%s\", \"height\", s)\n"
              "let g(s) = spline(\"%s\", \"height\", s)\n%s",
              scratch_path("data.csv"), scratch_path("data.csv"), lines);
  simulation run = simulation_of(text, solver);
  for (int pass = 0; pass < 2; pass++) { /* a second run warns as the first does */
    cr_assert_eq(cdae_sim_reset(run.sim), CDAE_OK);
    advance_to(run, until);
  }
  format_into(text, sizeof text, "%s", cdae_sim_warning(run.sim, 0) ? cdae_sim_warning(run.sim, 0) : "");
  cr_expect_null(cdae_sim_warning(run.sim, 1), "%s", lines);
  simulation_end(run);
  return text;
}

Test(table, reading_beyond_the_ends_gives_one_warning) {
  static const struct {
    const char *lines;
    double until;
    bool warns;
  } cases[] = {{"force f(t) on x", 2, false},
               {"force f(t) on x", 2.1, true},
               {"output y = g(t)", 2, false},
               {"output y = g(t)'", 2.1, true},
               {"force f(x) on x", 3.6, false},
               {"force f(x) on x", 20, true},
               {"force g(0.51*x) on x", 6.3, true},
               {"force g(0.5*x) on x", 20, false},
               {"output y = f(3*x'')", 1, true},
               {"input u = f(t) every 0.5\nforce u on x", 3, true},
               {"force if(t < 2, f(t), 0) + step(2 - t)*g(t) on x", 5, false},
               {"force f(min(t, 2)) on x\nlet unused = f(t)", 5, false},
               {"const c = f(3)", 1, true},
               {"param a = 3\nparam b = f(a)", 1, true}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    for (int rk = 0; rk < 2; rk++) {
      const char *warning = warning_with(cases[i].lines, rk ? "solver=rk" : "solver=ida", cases[i].until);
      bool names_it = strstr(warning, "data.csv is read at") && strstr(warning, "range of -0.5 to 2");
      cr_expect(cases[i].warns ? names_it : !*warning, "%s until %g: `%s`", cases[i].lines, cases[i].until, warning);
    }
  }
}

Test(table, every_command_warns_of_reading_beyond_the_ends) {
  scratch_write("k.csv", "x,force\n0,0\n1,1\n");
  scratch_write("m.cdae", "param w = 2\ncoord x = 0.5\ninput F = 0\nkinetic x'^2/2\nduration 2\n"
                          "force F + w - spline(\"k.csv\", \"force\", x) on x");
  static const char *const commands[] = {"run", "equilibrium", "linearize", "inverse --track 'x = t'",
                                         "sweep --vary w=2,3 --solver rk --set x=1.5"};
  for (int i = 0; i < COUNT_OF(commands); i++) {
    outcome done = shell("cdae %s m.cdae", commands[i]);
    cr_expect(done.status == 0 && strstr(done.err, "k.csv is read at"), "%s: %s", commands[i], done.err);
  }
  scratch_write("m.cdae", "coord x\ninput F = 0\nkinetic x'^2/2\nforce F on x");
  outcome done = shell("cdae equilibrium m.cdae --track 'x = spline(\"k.csv\", \"force\", 4)'");
  cr_expect(done.status == 0 && strstr(done.err, "k.csv is read at 4"), "%s", done.err);
}
