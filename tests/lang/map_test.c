/* Tables that are written in the model, and maps of two arguments. */
#include "base/text.h"
#include "support/both_solvers.h"
#include "support/shell.h"

TestSuite(map, .timeout = 120);

static const char *model_of(const char *call) {
  static char text[4096];
  format_into(text, sizeof text,
              "param a = 0\nparam b = 0\nparam k = 5\ncoord x = a\ncoord y = b\nkinetic x'^2 + y'^2\noutput f = %s\n"
              "output fxy = diff(diff(f, x), y)\n",
              call);
  return text;
}

static const char *file_call(const char *function, const char *csv, const char *rest) {
  static char text[1024];
  scratch_write("map.csv", csv);
  format_into(text, sizeof text, "%s(\"%s\", %s)", function, scratch_path("map.csv"), rest);
  return text;
}

static double at(const char *call, const char *name, double x, double y) {
  simulation f = simulation_of(model_of(call), "engine=interpret");
  set_value(f, "a", x);
  set_value(f, "b", y);
  double found = value_of(f, name);
  simulation_end(f);
  return found;
}

static void expect_refused(const char *call, const char *words) {
  scratch_write("bad.cdae", model_of(call));
  outcome run = shell("cdae check bad.cdae");
  cr_expect_neq(run.status, 0, "%s", call);
  EXPECT_CONTAINS(run.err, words);
}

Test(map, written_tables) {
  EXPECT_NEAR(at("table([0, 1], [0, 5], x)", "f", 0.25, 0), 1.25, 1e-15);
  EXPECT_NEAR(at("table([0, 1], [0, 5], x)", "f", 7, 0), 5, 1e-15);
  EXPECT_NEAR(at("table([0, 1, 1, 2], [0, 1, 3, 5], x)", "f", 1.5, 0), 4, 1e-15);
  EXPECT_NEAR(at("table([0, 1, 2], [1, k, y], x)", "f", 1.5, 2), 3.5, 1e-15);
  EXPECT_NEAR(at("spline([0, 1, 2], [0, k, 0], x)", "f", 0.5, 0), 5 * 0.6875, 1e-14); /* (3x - x^3)/2 */
  EXPECT_NEAR(at("periodic([0, 1, 2], [k, 1, k], x)", "f", 4.25, 0), 4.375, 1e-14);   /* 5 - 4 (3x^2 - 2x^3) */
}

Test(map, a_written_table_drives_a_motion) {
  WITH_BOTH_SOLVERS(run, "coord x = 0\nkinetic x'^2/2\nforce table([0, 1], [0, 6], t) on x", "tol=1e-10") {
    advance_to(run, 2);
    EXPECT_NEAR(value_of(run, "x"), 1 + 3 + 3, 1e-8);
    cr_expect(warns_of(run, "the table in line 3 is read at"));
  }
}

/* All hold 1 + 2x + 3y + xy, which both kinds of fit give exactly. */
Test(map, each_layout_gives_the_same_map) {
  static const char *const files[][2] = {
      {"speed,0,1,4\n0,1,4,13\n2,5,10,25\n", "x, y"},
      {"Motor 7\n;4,0;0,0;1,0\r\n2;25,0;5;10\r\n0;13;1;4\r\n", "x, y"},
      {"# x down\n\t0\t4\n0\t1\t13\n1\t3\t19\n2\t5\t25\n", "x, y"},
      {"u,v,T\n2,4,25\n0,0,1\n2,0,5\n0,4,13\n", "\"T\", x, y"},
      {"T,v,n,u\n25,4,a,2\n1,0,b,0\n5,0,c,2\n13,4,d,0\n", "\"T\", x, y, across = \"v\", against = \"u\""}};
  for (int i = 0; i < 2 * COUNT_OF(files); i++) {
    const char *call = file_call(i % 2 ? "spline" : "table", files[i / 2][0], files[i / 2][1]);
    EXPECT_NEAR(at(call, "f", 0.5, 3), 12.5, 1e-13);
    EXPECT_NEAR(at(call, "fxy", 0.5, 3), 1, 1e-13);
  }
  EXPECT_NEAR(at("table([0, 2], [0, 1, 4], [[1, 4, 13], [5, 10, 25]], x, y)", "f", 9, -1), 5, 1e-14);
}

Test(map, random_maps_are_bilinear_in_each_cell) {
  uint64_t seed = 3;
  for (int trial = 0; trial < 8; trial++) {
    int rows = 2 + random_below(&seed, 4), columns = 2 + random_below(&seed, 4);
    double z[5][5] = {{0}};
    char csv[2048] = "x,y,z\n";
    for (int i = 0; i < rows * columns; i++) {
      z[i / columns][i % columns] = random_between(&seed, -1, 1);
      format_into(csv + strlen(csv), sizeof csv - strlen(csv), "%d,%d,%.17g\n", i / columns, i % columns,
                  z[i / columns][i % columns]);
    }
    int i = random_below(&seed, rows - 1), j = random_below(&seed, columns - 1);
    double u = random_between(&seed, 0, 1), v = random_between(&seed, 0, 1);
    EXPECT_NEAR(at(file_call("table", csv, "\"z\", x, y"), "f", i + u, j + v),
                (1 - u) * ((1 - v) * z[i][j] + v * z[i][j + 1]) + u * ((1 - v) * z[i + 1][j] + v * z[i + 1][j + 1]),
                1e-14);
  }
}

Test(map, a_spline_map_is_the_product_of_splines) {
  EXPECT_NEAR(at(file_call("spline", ",0,1,2\n0,0,0,0\n1,0,1,0\n2,0,0,0\n", "x, y"), "f", 0.5, 1.5), 0.6875 * 0.6875,
              1e-15);
}

Test(map, mistakes_are_named) {
  expect_refused("table([0, 2, 1], [0, 1, 2], x)", "must rise");
  expect_refused("table([1, 1], [0, 1], x)", "must rise");
  expect_refused("table([0, k], [0, 1], x)", "fixed when the model is loaded");
  expect_refused("table([0, 1], [0, 1, 2], x)", "a vector of 2");
  expect_refused("table([0, 1], [0, 1], [1, 2], x, y)", "2 by 2 matrix");
  expect_refused("periodic([0, 1], [0, 1], x)", "end with its first value");
  expect_refused(file_call("table", "u,v,T\n0,0,1\n0,1,2\n1,0,3\n", "\"T\", x, y"), "a row for each pair");
  expect_refused(file_call("table", "u,v,T\n0,0,1\n0,1,2\n1,0,3\n1,0,4\n", "\"T\", x, y"), "second value");
  expect_refused(file_call("table", "u,v,T\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", "x, y"), "name the column");
  expect_refused(file_call("table", ",0,1\n0,1,\n1,2,3\n", "x, y"), "is empty");
  expect_refused(file_call("periodic", ",0,1\n0,1,1\n1,1,1\n", "x, y"), "one argument");
}
