/* Tables as programs and loggers save them. */
#include "base/text.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include "support/simulate.h"

TestSuite(logged, .timeout = 120);

/* The function of the column `F` at the parameter a. `more` follows the argument. */
static const char *model_of(const char *function, const char *csv, const char *more) {
  static char text[1024];
  scratch_write("data.csv", csv);
  format_into(text, sizeof text, "param a = 0\ncoord x\nkinetic x'^2/2\noutput f = %s(\"%s\", \"F\", a%s)\n", function,
              scratch_path("data.csv"), more);
  return text;
}

static void expect_value(const char *function, const char *csv, const char *more, double x, double wanted) {
  simulation made = simulation_of(model_of(function, csv, more), "engine=interpret");
  set_value(made, "a", x);
  double found = value_of(made, "f");
  cr_expect(fabs(found - wanted) < 1e-12, "%s at %g is %.17g, not %g, in\n%s", function, x, found, wanted, csv);
  simulation_end(made);
}

static void expect_table(const char *csv, double x, double wanted) { expect_value("table", csv, "", x, wanted); }

static void expect_refusal(const char *csv, const char *more, const char *says) {
  cdae_error error;
  cr_assert_null(cdae_model_parse(model_of("table", csv, more), &error), "%s", csv);
  cr_expect(strstr(error.message, says), "%s\ngave: %s", csv, error.message);
}

Test(logged, only_the_columns_that_are_read_decide_the_decimal_mark) {
  expect_table("t;F;firmware\n0;1,250;2.1\n1;1,500;2.1\n", 0, 1.25);
  expect_table("t,F,channels\n0,1.250,\"2,1\"\n1,1.500,\"2,1\"\n", 0, 1.25);
  expect_table("t;F\n0;1.250\n0,5;1.500\n", 0, 1250);
  expect_table("t;F\n0;-123.457\n0,5;1\n", 0, -123457);
  expect_table("t;F\n0;1.2e3\n0,5;1\n", 0, 1200);
  expect_table("t;F\n0;0.125\n1;1234.125\n", 1, 1234.125);
  expect_table("t;F\n0;1,250\n0.5;1,5\n", 0, 1.25);
  expect_refusal("t\tF\tfirmware\n0\t1,250\t2.1\n1\t1,500\t2.1\n", "", "1250 or 1.25");
  expect_refusal("t\tF\n0\t950\n1\t1.251\n", "", "1.251 or 1251");
  expect_refusal("t;F\n0;95\n1;1,250\n", "", "1250 or 1.25");
  expect_refusal("t;F\n0.0;1,250\n0.5;1,500\n", "", "1250 or 1.25");
  expect_table("t;F\n0.0;950\n0.5;1,500\n", 0.5, 1500);
  expect_table("t\tF\n0\t2\n1\t1.125\n", 1, 1.125);
  expect_table("t,F\n0,950\n1,1.250\n", 1, 1.25);
  expect_refusal("t;F\n0;1,250\n1;1.5\n2;1,5\n", "", "1250 or 1.25");
}

Test(logged, row_numbers_are_never_taken_in_silence) {
  static const struct {
    const char *csv;
    double at_one;
    bool warns;
  } cases[] = {{"Unnamed: 0,time,F\n0,0,0\n1,10,20\n", 2, true},
               {",F,Time (s)\n3,0,0\n7,20,10\n", 2, true},
               {"Sample,ElapsedTime,F\n1,0,0\n2,10,20\n", 2, true},
               {"Item,sec,F\n1,0,0\n2,10,20\n", 2, true},
               {"Time step,time,F\n1,0,0\n2,10,20\n", 2, true},
               {"Sample;T [s];F\n1,0;0;0\n2,0;10;20\n", 2, true},
               {"Sample,time,F\n1,0,0\n2,10,20\n3,20,0\n5,30,0\n", 2, true},
               {"time1,G,time2,F\n0,0,0,0\n1,0,10,20\n", 20, true},
               {"time1,G,time2,F\n0,0,0,0\n1,0,1,20\n", 20, false},
               {"x,m/sec,F\n0,0,0\n1,10,20\n", 20, false},
               {"Sample,F\n0,0\n1,20\n", 20, true},
               {"Messung;Zeit;F\n0;0;0\n1;10;20\n", 20, true},
               {"n,time,F\n0,0,0\n100,10,20\n", 0.2, true},
               {"time,sample,F\n0,0,0\n1,10,20\n", 20, false},
               {"x,T,F\n0,0,0\n1,10,20\n", 20, false},
               {"F,t\n0,0\n2,1\n", 1, true},
               {"n,F\n0,0\n100,20\n", 0.2, false},
               {",x,F\n0,0,0\n2.5,10,20\n", 8, false}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    scratch_write("m.cdae", model_of("table", cases[i].csv, ""));
    outcome done = shell("cdae run m.cdae --until 0 --set a=1");
    cr_assert_eq(done.status, 0, "%s", done.err);
    EXPECT_NEAR(csv_value(done.out, "f", 0), cases[i].at_one, 1e-14);
    cr_expect(cases[i].warns ? strstr(done.err, "against = ") != NULL : !*done.err, "case %d: %s", i, done.err);
  }
  expect_refusal("Unnamed: 0,x,F\n0,0,0\n1,10,20\n", "", "against = ");
}

Test(logged, against_names_the_argument) {
  static const char *const functions[] = {"table", "spline", "periodic"};
  static const char *const against = ", against = \"x\"";
  for (int i = 0; i < COUNT_OF(functions); i++)
    expect_value(functions[i], "Sample,F,X (m)\n0,1,0\n1,5,10\n2,1,20\n", against, 10, 5);
  expect_value("table", "label x F\na 0 0\nb 2 4\nlabel x F\nc 4 0\nd 5 0\n", against, 1, 2);
  expect_refusal("t,X1,F\n0,0,0\n1,2,3\n", against, "no column `x`");
  expect_refusal("x,x,F\n0,0,0\n1,2,3\n", against, "both named");
  expect_refusal("label,x,F\na,0,0\nb,2,3\n", "", "against = ");
  expect_refusal("x,F\n0,0\n1,2\n", ", \"x\"", "against = ");
}

Test(logged, one_column_may_be_read_against_two_and_its_equations_say_which) {
  scratch_write("d.csv", "t,x,F\n0,0,0\n1,4,8\n");
  scratch_write("m.cdae", "coord q\nkinetic q'^2/2\noutput a = table(\"d.csv\", \"F\", 1)\n"
                          "output b = table(\"d.csv\", \"F\", 1, against = \"x\")\n"
                          "force table(\"d.csv\", \"F\", q, against = \"x\") on q\n");
  outcome done = shell("cdae run m.cdae --until 0");
  cr_expect(csv_value(done.out, "a", 0) == 8 && csv_value(done.out, "b", 0) == 2);
  EXPECT_CONTAINS(shell("cdae equations m.cdae").out, "q, against = \"x\")");
}

Test(logged, the_habits_of_other_programs_read_the_same) {
  static const char *const files[] = {"% made by a script\n% time F\n0 0\n10 2\n",
                                      "%time,F\n0,0\n% a remark\n10,2\n",
                                      "%\ttime\tF\tG\n0\t0\t7\n10\t2\t7\n",
                                      "#\tx\tF\n0\t5\t0\n10\t6\t2\n",
                                      "% time F\n0,0\n10,2\n",
                                      "# time F G\n0\t0\t7\n10\t2\t7\n",
                                      "% Columns: time F\n0 0\n10 2\n",
                                      "! time F\n0 1.0-100\n10 2\n",
                                      "// time F\n0 0\n10 2\n",
                                      "time F\n0,0 0,0\n10,0 2,0\n",
                                      "t / s F / N\n0 0\n10 2\n",
                                      "t {s} k (10^3 N) F {N}\n0 7 0\n10 7 2\n",
                                      "Time [s]  Spring travel [m]  F [N]\n0 7 0\n10 7 2\n",
                                      "%,F\n0,0\n10,2\n",
                                      "time F\n0.0D+00 0.0d0\n1.0D+01 20.0D-01\n",
                                      "Time [s] F [N]\n0 0\n10 2\n",
                                      "Time (s)  M(N m)  rate (1/s)  F (N)\n0 (1) (2) 0\n10 1 1 2\n",
                                      "time F\n[s] [kg m]\n0 0\n10 2\n",
                                      "F\n2025-03-01,run 3\ntime,F\n0,0\n10,2\n",
                                      "time,F\n0,0\n0,0\n10,2\n10,2\n10,2\n",
                                      "time,F\n20,7\n10,2\n0,0\n"};
  for (int i = 0; i < COUNT_OF(files); i++) expect_table(files[i], 5, 1);
}

Test(logged, no_unit_or_remark_is_taken_for_the_header) {
  expect_table("t,T,F\ns,F,N\n0,70,0\n10,75,2\n", 5, 1);
  expect_table("% t G F\n% peak F 2\n0 70 0\n10 75 2\n", 5, 1);
  expect_table("% x G F\n% F is the force\n0 70 0\n10 75 2\n", 5, 1);
  expect_table("name,F,gain\ntime,G,F\n0,70,0\n10,75,2\n", 5, 1);
  static const char *const unclear = "x,T,F\nmm,F,N\n0,70,0\n10,75,2\n";
  expect_refusal(unclear, "", "either row may be the header");
  expect_value("table", unclear, ", against = \"x\"", 5, 1);
  expect_refusal("t\t\tF\tG\n0\t0\t7\n10\t2\t7\n", "", "one separator between two names");
  expect_refusal("# t F G\n0 1 5\n1 2 6\n# t G F\n2 7 3\n", "", "second header");
  expect_refusal("time,F\n0 sec,0\n2 sec,2\n", "", "`0 sec`");
}

Test(logged, a_date_and_its_clock_belong_together_in_any_columns) {
  static const char *const files[] = {"Date,Time,F\n2025-03-01,06:00,0\n2025-03-02,18:00,129600\n",
                                      "Time,Date,F\n06:00:00,2025-03-01,0\n18:00:00,2025-03-02,129600\n",
                                      "Date,Day,Time,F\n2025-03-01,Sat,06:00:00,0\n2025-03-02,Sun,18:00:00,129600\n",
                                      "Date Time F\n3/13/2025 6:00:00 AM 0\n3/14/2025 6:00:00 PM 129600\n",
                                      "Time F\n2025-03-01 06:00:00 0\n2025-03-02 18:00:00 129600\n"};
  for (int i = 0; i < 2 * COUNT_OF(files); i++)
    expect_value("table", files[i / 2], i % 2 ? ", against = \"Time\"" : "", 1, 1);
  expect_refusal("Date,Time,F\n2025-03-01,12:00:00,0\n2025-03-02,,1\n", "", "`Time` is empty");
}

Test(logged, an_argument_given_twice_is_a_jump) {
  static const char *const steps[] = {"t,F\n0,0\n1,1\n1,3\n2,4\n", "t,F\n2,4\n1,3\n1,3\n1,1\n0,0\n"};
  for (int i = 0; i < 4; i++) {
    expect_value(i / 2 ? "spline" : "table", steps[i % 2], "", 0.5, 0.5);
    expect_value(i / 2 ? "spline" : "table", steps[i % 2], "", 1, 3);
  }
  expect_value("spline", "t,F\n0,7\n0,0\n1,1\n1,9\n", "", -1, 7);
  expect_value("spline", "t,F\n0,7\n0,0\n1,1\n1,9\n", "", 2, 9);
  expect_value("spline", "t,F\n-1,5\n0,5\n0,0\n1,1\n2,0\n", "", 0.5, 0.6875); /* (3x - x^3)/2 after the jump */
  expect_value("periodic", "t,F\n0,0\n1,1\n1,0\n", "", 3.25, 0.25);
  expect_value("periodic", "t,F\n1,1\n2,0\n2,0\n2,-1\n3,0\n3,0\n4,1\n", "", 3, 0);
  expect_value("periodic", "t,F\n0,0\n1,1\n1,-1\n2,0\n", "", 3.5, -0.5);
  expect_refusal("t,F\n0,0\n1,1\n1,2\n1,3\n", "", "third value");
  expect_refusal("t,F\n1,1\n1,2\n", "", "the same in every row");
}

/* A force of 3 from t = 1 to 2 leaves a unit mass with a speed of 3, and at t = 3 it has gone 1.5 + 3. */
Test(logged, a_run_crosses_jumps_exactly) {
  scratch_write("push.csv", "t,F\n0,0\n1,0\n1,3\n2,3\n2,0\n");
  scratch_write("m.cdae", "coord x = 0\nkinetic x'^2/2\nforce table(\"push.csv\", \"F\", t) on x\n");
  for (int rk = 0; rk < 2; rk++)
    EXPECT_NEAR(csv_value(shell("cdae run m.cdae --until 3 --solver %s", rk ? "rk" : "ida").out, "x", -1), 4.5, 1e-6);
}

Test(logged, dates_and_clocks_are_seconds_from_the_earliest_row) {
  static const struct {
    const char *first, *second;
    double apart;
  } cases[] = {{"2024-02-28", "2024-03-01", 2 * 86400},
               {"2024-12-31T23:59:59.999Z", "2025-01-01T00:00:00.001Z", 0.002},
               {"2025-03-30 01:59:00+01:00", "2025-03-30 03:01:00+02:00", 120},
               {"2025/3/1 9:05", "2025/3/1 9:06", 60},
               {"01.03.2025 23:59:59,5", "02.03.2025 00:00:00,25", 0.75},
               {"01/02/2025 10:00:00", "01/02/2025 10:00:04", 4},
               {"12/01/2025", "13/01/2025", 86400},
               {"1/31/2025 11:59:59 PM", "2/1/2025 12:00:01 AM", 2},
               {"28-Feb-2025 12:00:00", "01-Mar-2025 12:00:00", 86400},
               {"23:59:59", "00:00:01", 2},
               {"9:00:00", "34:00:00", 25 * 3600},
               {"59:59.5", "00:00.0", 0.5},
               {"12:00:00:250", "12:00:00:750", 0.5},
               {"31-Dec-99", "01-Jan-00", 86400},
               {"0 days 23:59:59", "1 days 00:00:01.500000", 2.5},
               {"00:59.5", "01:00.0", 0.5}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    char csv[256];
    format_into(csv, sizeof csv, "when;F\n%s;0\n%s;4\n", cases[i].first, cases[i].second);
    expect_table(csv, cases[i].apart / 4, 1);
  }
  expect_table("Date Time F\n2025-03-01 23:59:58 0\n2025-03-02 00:00:02 4\n", 1, 1);
  expect_table("time,F\n2025-03-01 12:00:04,4\n2025-03-01 12:00:00,0\n", 1, 1);
  expect_table("time,F\n00:00:01,2\n00:00:00,1\n23:59:59,0\n", 0.5, 0.5);
  expect_table("time,F\n48:00:00,2\n24:00:00,1\n00:00:00,0\n", 43200, 0.5);
  expect_refusal("t,F\n2025-03-01 12:00:00+02:00,0\n2025-03-01 12:00:02,2\n", "", "like those above");
  expect_refusal("t,F\n01/02/2025,0\n02/02/2025,1\n", "", "another order");
  expect_refusal("t,F\n12:30,0\n12:31,1\n", "", "hours, minutes and seconds");
  expect_refusal("t,F\n2025-04-30,0\n2025-04-31,1\n", "", "line 3");
  expect_refusal("t,F\n12:59:58,0\n12:59:59,0\n01:00:00,1\n", "", "does not rise");
}

Test(logged, times_since_1970_need_a_shift) {
  static const char *const csv = "t,F\n1740873600,0\n1740873604,4\n";
  expect_refusal(csv, " + t", "1740873600 + t");
  expect_refusal("t,F\n1740873600000,0\n1740873604000,4\n", " + 1000*t", "from 1970");
  expect_value("table", csv, " + t + 1740873600", 1, 1);
  expect_table("frequency,F\n2e9,0\n2.1e9,4\n", 2.05e9, 2);
  scratch_write("d.csv", csv);
  EXPECT_NEAR(csv_value(shell("cdae run pendulum --until 1 --add 'param t0 = 1740873600' "
                              "--add 'output f = table(\"%s\", \"F\", t0 + t)'",
                              scratch_path("d.csv"))
                            .out,
                        "f", -1),
              1, 1e-6);
}

Test(logged, a_spreadsheets_days_get_a_warning) {
  scratch_write("m.cdae", model_of("table", "day,F\n45717,0\n45718,86400\n", " + t"));
  EXPECT_CONTAINS(shell("cdae run m.cdae --until 1").err, "45717 + t/86400");
  scratch_write("m.cdae", model_of("table", "day,F\n45717,0\n45718,86400\n", " + 45717 + t/86400"));
  outcome done = shell("cdae run m.cdae --until 1");
  cr_expect_str_empty(done.err);
  EXPECT_NEAR(csv_value(done.out, "f", -1), 1, 1e-5);
}

Test(logged, a_row_that_lost_or_gained_a_cell_is_refused) {
  expect_refusal("t,F,x\n0,100.5,1\n1,101.5,1\n2,1", "", "line 4, the row has only 2 of the 3");
  expect_refusal("t,F,x\n0,100.5,1\n1,101.5,1\n2,1\n", "", "cut off");
  expect_refusal("t,F,state\n0,100.5,ok\n1,101.5,ok\n2,1", "", "cut off");
  expect_refusal("t,F,x\n0,5,1\n1,1\n2,5,1\n", "", "line 3");
  expect_refusal("t,F\n0,1.25\n1,1.50\n2,1.75\n3,2.00\n4,2.25\n5,2.", "", "cut off");
  static const char *const cut[] = {"t,F\n0,1.5e-03\n1,1.65e-03\n2,1.7",
                                    "t,F\n0,1.5e-03\n1,1.6e-03\n2,1.7e-0",
                                    "t,F\n0,100.25\n1,101.50\n2,102.7",
                                    "t,F\n0,1040\n1,1050\n2,10",
                                    "t,F\n0,100.2\n1,101.55\n2,99.",
                                    "t;F;\n0;100;\n1;101;\n2;99",
                                    "t,F\n0,0\n1,9.25\n2,9.125\n3,9.375\n4,9.75\n5,9.875\n6,8"};
  for (int i = 0; i < COUNT_OF(cut); i++) expect_refusal(cut[i], "", "cut off");
  expect_refusal("t,F,Unnamed: 2\n0,1,\n1,2,5\n", "", "decimal comma");
  expect_refusal("t,F,note\n0,1,\n1,2,5,\n", "", "decimal comma");
  expect_refusal("t,F,note,\n0,1,a,\n1,2,5,b\n", "", "decimal comma");
  expect_refusal("t,F,\n0,1,\n1,2,5\n2,3,\n", "", "line 3, `5` stands in a column with no name");
  expect_refusal("t,F,x,\n0.5,1,7.5,\n1.5,2,5,7.5\n", "", "decimal comma");
}

Test(logged, rows_may_leave_out_notes_and_columns_that_have_ended) {
  expect_table("t,F,note\n0,0,start\n1,1,on\n2,4\n", 2, 4);
  expect_table("t,F,short\n0,0,1\n1,1,1\n2,4\n3,9", 3, 9);
  expect_table("t,F,\n0,0,a remark\n1.5,2.5,7\n", 1.5, 2.5);
  expect_table("t,F\n0,0.5\n1,1.5\n2,2", 2, 2);
  expect_table("t,F\n0,100\n1,100\n2,0", 2, 0);
  expect_table("t,F\n0,2e-05\n1,1e-05\n2,0", 2, 0);
}

/* Column j holds j at t = 1, so the sum is n (n + 1)/2. */
POOL_TEST(logged, each_of_many_columns_is_found) {
  enum { COLUMNS = 300 };
  text csv = {.pool = pool}, model = {.pool = pool};
  for (int row = -1; row < 2; row++)
    for (int j = 0; j <= COLUMNS; j++)
      text_format(&csv, row < 0 ? "P[%d] (m)%c" : "%d%c", row < 0 ? j : row * (j ? j : 1), j < COLUMNS ? ',' : '\n');
  scratch_write("wide.csv", csv.items);
  text_add(&model, "coord x\nkinetic x'^2\noutput sum = 0");
  for (int j = COLUMNS; j > 0; j--) text_format(&model, " + table(\"%s\", \"p[%d]\", 1)", scratch_path("wide.csv"), j);
  simulation made = simulation_of(model.items, "engine=interpret");
  EXPECT_NEAR(value_of(made, "sum"), COLUMNS * (COLUMNS + 1) / 2.0, 0);
  simulation_end(made);
}
