#include "base/pool.h"
#include "support/shell.h"
#include "support/simulate.h"
#include <cdae/cdae.h>

TestSuite(drift, .timeout = 120);

/* A bead that goes round a circle at unit speed: x = cos t and y = sin t. */
#define CIRCLE "coord x = 1\ncoord y = 0\nstart y' = 1\nkinetic (x'^2 + y'^2)/2\nconstraint (x^2 + y^2 - 1)/2 = 0\n"

static cdae_reference *reference_of(simulation simulation, double until, double every) {
  cdae_error error;
  cdae_reference *made = cdae_reference_new(simulation.sim, until, every, NULL, 0, &error);
  cr_assert(made, "%s", error.message);
  return made;
}

static int compare_with_circle(void *user, const double *row) {
  double *errors = user;
  errors[0] = fmax(errors[0], fmax(fabs(row[1] - cos(row[0])), fabs(row[2] - sin(row[0]))));
  errors[1] = fmax(errors[1], fabs((row[3] * row[3] + row[4] * row[4]) / 2 - 0.5));
  return 0;
}

Test(drift, errors_are_those_against_the_closed_form_and_the_run_is_an_ordinary_one) {
  static const char *const options[] = {"tol=1e-5 form=index3",    "tol=1e-6 form=index2",    "tol=1e-7 form=index1",
                                        "tol=1e-6 form=baumgarte", "tol=1e-8 form=projected", "tol=1e-6 form=ggl",
                                        "solver=rk step=0.05"};
  for (int i = 0; i < COUNT_OF(options); i++) {
    simulation measured = simulation_of(CIRCLE, options[i]), plain = simulation_of(CIRCLE, options[i]);
    cdae_reference *reference = reference_of(measured, 10, 0);
    double largest[CDAE_MEASURE_COUNT], errors[2] = {0};
    cr_assert_eq(cdae_sim_measure(measured.sim, reference, largest, NULL, NULL), CDAE_OK);
    cr_assert_eq(cdae_sim_run(plain.sim, 10, 0, compare_with_circle, errors), CDAE_OK);
    cr_expect_gt(errors[0], 1e-9);
    EXPECT_NEAR(largest[CDAE_SLOT_ERROR], errors[0], 1e-11);
    EXPECT_NEAR(largest[CDAE_ENERGY_ERROR], errors[1], 1e-11);
    cr_expect_eq(largest[CDAE_DRIFT], cdae_sim_stat(plain.sim, "drift"));
    static const char *const stats[] = {"drift", "rate_drift", "steps", "residuals", "rtol"};
    for (int k = 0; k < COUNT_OF(stats); k++)
      cr_expect_eq(cdae_sim_stat(measured.sim, stats[k]), cdae_sim_stat(plain.sim, stats[k]), "%s", stats[k]);
    cr_expect_lt(cdae_reference_stat(reference, "error"), 1e-10);
    cdae_reference_free(reference);
    simulation_end(measured);
    simulation_end(plain);
  }
}

/* Each row has the steps that end after the row before, so its peak lies within a step of that row. */
static int check_decay(void *user, double t, const double *measures) {
  double before = fmax(t - 0.25, 0), wanted = 0.105 * (1 + 2 * before) * exp(-2 * before);
  cr_expect(measures[CDAE_DRIFT] <= wanted * (1 + 1e-6) && measures[CDAE_DRIFT] > 0.9 * wanted, "at %g", t);
  ++*(int *)user;
  return 0;
}

Test(drift, the_history_follows_baumgartes_law) {
  simulation off = simulation_of(CIRCLE, "tol=1e-10 form=baumgarte baumgarte=2,2 keep-start=1");
  set_value(off, "x", 1.1);
  cdae_reference *reference = reference_of(off, 2, 0.25);
  int rows = 0;
  cr_expect_eq(cdae_sim_measure(off.sim, reference, NULL, check_decay, &rows), CDAE_OK);
  cr_expect_eq(rows, 9);
  cdae_reference_free(reference);
  simulation_end(off);
}

/* x = exp(-t), beside a mode that dies a billion times faster. */
Test(drift, a_stiff_model_has_a_tight_reference_too) {
  simulation stiff = simulation_of("coord x = 1\nstart x' = -1\nkinetic x'^2/2\npotential 1e9*x^2/2\n"
                                   "dissipation (1e9 + 1)*x'^2/2\n",
                                   "tol=1e-5");
  cdae_reference *reference = reference_of(stiff, 1, 1);
  double largest[CDAE_MEASURE_COUNT];
  cr_assert_eq(cdae_sim_measure(stiff.sim, reference, largest, NULL, NULL), CDAE_OK);
  EXPECT_NEAR(largest[CDAE_SLOT_ERROR], fabs(value_of(stiff, "x") - exp(-1)), 1e-9);
  cr_expect_gt(largest[CDAE_SLOT_ERROR], 1e-8);
  cdae_reference_free(reference);
  simulation_end(stiff);
}

static int cancel(void *user, double t) {
  (void)user;
  return t > 1;
}

Test(drift, misuse_and_cancelling_leave_the_sim_as_it_was) {
  simulation one = simulation_of(CIRCLE, "tol=1e-5 form=ggl"), other = simulation_of(CIRCLE, "");
  cdae_error error;
  cr_expect_null(cdae_reference_new(NULL, 1, 0, NULL, 0, NULL));
  cr_expect_null(cdae_reference_new(one.sim, NAN, 0, NULL, 0, &error));
  cr_expect_null(cdae_reference_new(one.sim, 1, 0, (int[]){999}, 1, &error));
  cr_expect_eq(error.status, CDAE_ERROR_USAGE);
  cr_expect_null(cdae_reference_new(one.sim, 1, 1e-12, NULL, 0, &error));
  cr_expect_eq(error.status, CDAE_ERROR_LIMIT);
  cdae_sim_monitor(one.sim, cancel, NULL);
  cr_expect_null(cdae_reference_new(one.sim, 100, 0, NULL, 0, &error));
  cr_expect_eq(error.status, CDAE_CANCELLED);
  cr_expect_str_eq(cdae_sim_setting(one.sim, "form"), "ggl");
  cr_expect(cdae_sim_stat(one.sim, "rtol") == 1e-5 && cdae_sim_time(one.sim) == 0);
  cdae_reference *reference = reference_of(other, 100, 0);
  cr_expect_eq(cdae_sim_measure(one.sim, reference, NULL, NULL, NULL), CDAE_ERROR_USAGE);
  cdae_sim_monitor(other.sim, cancel, NULL);
  cr_expect_eq(cdae_sim_measure(other.sim, reference, NULL, NULL, NULL), CDAE_CANCELLED);
  cdae_reference_free(reference);
  cdae_reference_free(NULL);
  simulation_end(one);
  simulation_end(other);
}

Test(drift, rows_go_by_form_then_tolerance_then_gains) {
  outcome done = shell("cdae drift pendulum --until 1 --forms ggl,baumgarte --tol 1e-6,1e-4 --baumgarte 5,7 "
                       "--baumgarte 1,2 | cut -d, -f1-4");
  cr_expect_str_eq(done.out, "form,tol,alpha,beta\nbaumgarte,1e-06,5,7\nbaumgarte,1e-06,1,2\nbaumgarte,0.0001,5,7\n"
                             "baumgarte,0.0001,1,2\nggl,1e-06,0,0\nggl,0.0001,0,0\n");
}

Test(drift, a_form_that_fails_is_a_row_with_no_error) {
  outcome done = shell("cdae drift pendulum --until 1 --solver rk --forms index3,index1");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect(csv_value(done.out, "ok", 0) == 0 && isnan(csv_value(done.out, "error", 0)));
  cr_expect(strstr(done.out, "cannot take the form index3"));
  cr_expect(csv_value(done.out, "ok", 1) == 1 && csv_value(done.out, "error", 1) < 1e-6);
}

/* x = sqrt(1 - t^2) ends at t = 1. */
Test(drift, a_motion_that_ends_early_is_measured_up_to_there) {
  scratch_write("lock.cdae", "coord x = 1\nkinetic x'^2/2\nconstraint x^2 + t^2 = 1\n");
  outcome done = shell("cdae drift lock.cdae --until 2 --forms projected --json --summary");
  cr_expect(done.status == 0 && strstr(done.out, "\"ok\": false") && strstr(done.err, "the reference failed"));
  EXPECT_NEAR(json_value(done.out, "t"), 1, 1e-3);
  scratch_write("stop.cdae", CIRCLE "stop when x < 0\n");
  done = shell("cdae drift stop.cdae --until 10000 --forms projected --tol 1e-5");
  EXPECT_NEAR(csv_value(done.out, "t", 0), M_PI / 2, 1e-3);
  cr_expect(csv_value(done.out, "error", 0) > 1e-8 && csv_value(done.out, "error", 0) < 1e-3);
}

Test(drift, an_error_that_the_reference_cannot_resolve_is_warned_of) {
  scratch_write("chaos.cdae", "coord a[2] = [2, 3]\nlet p = rot(a[1])*[0, -1]\nlet r = p + rot(a[2])*[0, -1]\n"
                              "kinetic (dot(p', p') + dot(r', r'))/2\npotential 10*(p[2] + r[2])\n");
  cr_expect(strstr(shell("cdae drift chaos.cdae --until 60 --forms index1 --solver rk").err, "uncertain"));
  cr_expect_str_empty(shell("cdae drift chaos.cdae --until 1 --forms index1").err);
}

Test(drift, columns_choose_what_the_error_is_of) {
  scratch_write("m.cdae", CIRCLE "output far = 1000*x\n");
  double of_x = csv_value(shell("cdae drift m.cdae --form ggl --columns x").out, "error", 0);
  EXPECT_NEAR(csv_value(shell("cdae drift m.cdae --form ggl --columns far").out, "error", 0) / of_x, 1000, 1e-2);
}

Test(drift, wrong_usage_is_refused_before_any_work) {
  static const char *const flags[] = {"--forms index4", "--tol 1e-6,x", "--tol ''",     "--baumgarte 3",
                                      "--step 0.1",     "--set x=5",    "--columns no", "--tol 1e-4,1e-6 --rtol 1e-5"};
  for (int i = 0; i < COUNT_OF(flags); i++) {
    outcome done = shell("cdae drift pendulum %s", flags[i]);
    cr_expect(done.status == 2 && !*done.out && strstr(done.err, "error"), "%s: %s", flags[i], done.err);
  }
}

Test(drift, every_format_has_every_form_and_a_name_stays_text) {
  scratch_write("<b>.cdae", CIRCLE);
  outcome done = shell("cdae drift '<b>.cdae' --until 1 --every 0.5 -o d.svg -o d.html -o d.json -o d.csv -o d.txt");
  cr_assert_eq(done.status, 0, "%s", done.err);
  cr_expect_str_eq(shell("grep -l baumgarte-projected d.* | wc -l").out, "5\n");
  cr_expect_str_eq(shell("grep -l '<b>' d.*").out, "d.txt\n");
  cr_expect_str_eq(shell("grep -cF '\"t\": [0, 0.5, 1]' d.json").out, "7\n");
  cr_expect_str_eq(shell("grep -l 'Error against work' d.*").out, "d.html\nd.svg\n");
}

Test(drift, a_warning_is_told_once_for_each_form_that_it_names) {
  outcome done = shell("cdae drift double_four_bar --until 0.9 --forms index2,index1 --tol 1e-5,3e-6 2>&1 | "
                       "grep -o 'the form index[12] may'");
  cr_expect_str_eq(done.out, "the form index2 may\nthe form index1 may\n");
}
