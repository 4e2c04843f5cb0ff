/* Values, errors and correlations, against the closed forms of linear regression; and what a fit says of itself. */
#include "fit/support.h"

TestSuite(fit_errors, .timeout = 120);

enum { ROWS = 40 };
static const char coasting[] = "param v = 1\ncoord x = 0\nstart x' = v\nkinetic x'^2/2\n";

typedef struct {
  double mean_t, mean_y, tt, ty, yy; /* the last three about the means */
} sums;

static sums make_line(record_row *rows, double start, double slope, uint64_t *seed) {
  for (int k = 0; k < ROWS; k++) {
    double t = k / 10.0 + random_between(seed, 0, 0.09);
    rows[k] = (record_row){t, start + slope * t, 0};
  }
  add_noise(rows, ROWS, 0.1, seed);
  sums made = {0};
  for (int k = 0; k < ROWS; k++) made.mean_t += rows[k].t / ROWS, made.mean_y += rows[k].y / ROWS;
  for (int k = 0; k < ROWS; k++) {
    double t = rows[k].t - made.mean_t, y = rows[k].y - made.mean_y;
    made.tt += t * t, made.ty += t * y, made.yy += y * y;
  }
  return made;
}

static void expect_close(double found, double wanted, double error) { EXPECT_NEAR(found, wanted, 5e-3 * error); }

Test(fit_errors, a_straight_line_has_the_textbooks_errors) {
  for (int pass = 0; pass < 4; pass++) {
    record_row rows[ROWS];
    sums s = make_line(rows, 3, -2, &(uint64_t){(uint64_t)pass + 1});
    fitting run = fitting_of(coasting, solvers[pass % 2], pass < 2 ? "x = y" : "x = y +- 0.125", "v, start(x)");
    add_rows(run, rows, ROWS);
    ASK(run, cdae_fit_solve(run.fit));
    double slope = s.ty / s.tt, left = s.yy - slope * s.ty, sd = pass < 2 ? sqrt(left / (ROWS - 2)) : 0.125;
    double slope_error = sd / sqrt(s.tt), start_error = sd * sqrt(1.0 / ROWS + s.mean_t * s.mean_t / s.tt);
    expect_close(cdae_fit_value(run.fit, "v"), slope, slope_error);
    expect_close(cdae_fit_value(run.fit, "start(x)"), s.mean_y - slope * s.mean_t, start_error);
    expect_close(cdae_fit_standard_error(run.fit, "v"), slope_error, slope_error);
    expect_close(cdae_fit_standard_error(run.fit, "start(x)"), start_error, start_error);
    EXPECT_NEAR(cdae_fit_correlation(run.fit, "v", "start(x)"), -s.mean_t * slope_error / start_error, 1e-6);
    EXPECT_NEAR(cdae_fit_rms(run.fit, 0), sqrt(left / ROWS), 1e-7);
    EXPECT_NEAR(cdae_fit_stat(run.fit, "chi_square"), left / sd / sd, 1e-3);
    size_t count = 0;
    const double *curve = cdae_fit_curve(run.fit, 0, 0, &count);
    cr_assert(count == ROWS && curve[3] == rows[1].t && curve[4] == rows[1].y);
    expect_close(curve[5], s.mean_y + slope * (rows[1].t - s.mean_t), start_error);
    EXPECT_NO_WARNING(run);
    fitting_end(run);
  }
}

/* The analysis of covariance: one slope, and an intercept for each group. */
Test(fit_errors, records_share_the_parameters_and_have_their_own_starts) {
  fitting run = fitting_of(coasting, "rk", "x = y +- 0.1", "start(x),v");
  sums each[3];
  double tt = 0, ty = 0;
  for (int r = 0; r < 3; r++) {
    record_row rows[ROWS];
    each[r] = make_line(rows, 5.0 * r - 4, 0.5, &(uint64_t){(uint64_t)r + 7});
    tt += each[r].tt, ty += each[r].ty;
    add_rows(run, rows, ROWS);
  }
  ASK(run, cdae_fit_solve(run.fit));
  const char *const names[] = {"v", "start(x)@1", "start(x)@2", "start(x)@3"};
  double errors[3];
  expect_close(cdae_fit_value(run.fit, "v"), ty / tt, 0.1 / sqrt(tt));
  for (int r = 0; r < 3; r++) {
    errors[r] = 0.1 * sqrt(1.0 / ROWS + each[r].mean_t * each[r].mean_t / tt);
    cr_expect_str_eq(cdae_fit_name(run.fit, r + 1), names[r + 1]);
    expect_close(cdae_fit_value(run.fit, names[r + 1]), each[r].mean_y - ty / tt * each[r].mean_t, errors[r]);
    expect_close(cdae_fit_standard_error(run.fit, names[r + 1]), errors[r], errors[r]);
  }
  EXPECT_NEAR(cdae_fit_correlation(run.fit, names[1], names[3]),
              0.01 * each[0].mean_t * each[2].mean_t / tt / errors[0] / errors[2], 1e-6);
  cr_expect_null(cdae_fit_name(run.fit, 4));
  fitting_end(run);
}

static fitting solved_line(const char *text, const char *match, const char *free_names, const char *bounds, sums *s) {
  record_row rows[ROWS];
  *s = make_line(rows, 3, 2, &(uint64_t){11});
  fitting run = fitting_of(text, "rk", match, free_names);
  if (bounds) ASK(run, cdae_fit_bounds(run.fit, bounds));
  add_rows(run, rows, ROWS);
  ASK(run, cdae_fit_solve(run.fit));
  return run;
}

Test(fit_errors, a_bound_holds_and_is_named) {
  sums s;
  fitting run = solved_line(coasting, "x = y +- 1", "v,start(x)", "v=:1.9, start(x)=-10:10", &s);
  cr_expect(cdae_fit_value(run.fit, "v") == 1.9 && isnan(cdae_fit_standard_error(run.fit, "v")));
  expect_close(cdae_fit_value(run.fit, "start(x)"), s.mean_y - 1.9 * s.mean_t, 1 / sqrt(ROWS));
  EXPECT_NEAR(cdae_fit_standard_error(run.fit, "start(x)"), 1 / sqrt(ROWS), 1e-6);
  cr_expect(fit_warns_of(run, "`v` lies on its upper bound") && !fit_warns_of(run, "start"));
  fitting_end(run);

  run = solved_line(coasting, "x = y", "v,start(x)", "v=1.5:", &s); /* the guess lies outside, and the result inside */
  expect_close(cdae_fit_value(run.fit, "v"), s.ty / s.tt, 0.1 / sqrt(s.tt));
  EXPECT_NO_WARNING(run);
  fitting_end(run);
}

Test(fit_errors, what_cannot_be_told_apart_is_named_and_spoils_nothing_else) {
  sums s;
  fitting run = solved_line("param a = 1\nparam b = 3\nparam m = 2\ncoord x = 0\nstart x' = a*b\nkinetic m*x'^2/2\n",
                            "x = y +- 0.1", "a,b,m,start(x)", NULL, &s);
  cr_expect(fit_warns_of(run, "`a` and `b` cannot be told apart") && fit_warns_of(run, "`m`, which has no effect"));
  cr_expect(isinf(cdae_fit_standard_error(run.fit, "a")) && cdae_fit_value(run.fit, "m") == 2);
  EXPECT_NEAR(cdae_fit_correlation(run.fit, "a", "b"), -1, 1e-6);
  expect_close(cdae_fit_value(run.fit, "a") * cdae_fit_value(run.fit, "b"), s.ty / s.tt, 0.1 / sqrt(s.tt));
  double error = 0.1 * sqrt(1.0 / ROWS + s.mean_t * s.mean_t / s.tt);
  expect_close(cdae_fit_standard_error(run.fit, "start(x)"), error, error);
  fitting_end(run);
}

Test(fit_errors, guesses_of_zero_or_of_a_wrong_size_or_sign_are_left) {
  static const char *const guesses[] = {"0", "1e-4", "-3", "1e4"};
  for (int i = 0; i < 4; i++) {
    char text[100];
    (void)snprintf(text, sizeof text, "%soverride v = %s\n", coasting, guesses[i]);
    sums s;
    fitting run = solved_line(text, "x = y", "v,start(x)", NULL, &s);
    expect_close(cdae_fit_value(run.fit, "v"), s.ty / s.tt, 0.1 / sqrt(s.tt));
    EXPECT_NO_WARNING(run);
    fitting_end(run);
  }
}

Test(fit_errors, residuals_that_are_too_large_or_no_noise_are_reported) {
  sums s;
  fitting run = solved_line(coasting, "x = y +- 0.01", "v,start(x)", NULL, &s);
  cr_expect(fit_warns_of(run, "far above the stated SD") && fit_warns_of(run, "look like noise"));
  fitting_end(run);
  run = solved_line(coasting, "x = y", "v", NULL, &s); /* the start is wrong, and not free */
  cr_expect(fit_warns_of(run, "are no noise"));
  double tt = s.tt + ROWS * s.mean_t * s.mean_t, ty = s.ty + ROWS * s.mean_t * s.mean_y;
  expect_close(cdae_fit_value(run.fit, "v"), ty / tt, cdae_fit_standard_error(run.fit, "v"));
  fitting_end(run);
}

/* With no SDs, the result is the mean of the two, weighted by the variances of its own residuals. */
Test(fit_errors, each_match_gets_its_own_estimated_sd) {
  record_row rows[ROWS];
  uint64_t seed = 5;
  for (int k = 0; k < ROWS; k++)
    rows[k] = (record_row){k, 4 + random_between(&seed, -1, 1), 4 + random_between(&seed, -5, 5)};
  fitting run = fitting_of("param v = 1\nstate x = v\nrate x = 0\n", "rk", "x = y", "v");
  ASK(run, cdae_fit_match(run.fit, "v = u"));
  add_rows(run, rows, ROWS);
  ASK(run, cdae_fit_solve(run.fit));
  double mean = 4;
  for (int pass = 0; pass < 50; pass++) {
    double y = 0, u = 0, yy = 0, uu = 0;
    for (int k = 0; k < ROWS; k++)
      y += rows[k].y / ROWS, u += rows[k].u / ROWS, yy += pow(rows[k].y - mean, 2), uu += pow(rows[k].u - mean, 2);
    mean = (y / yy + u / uu) / (1 / yy + 1 / uu);
  }
  expect_close(cdae_fit_value(run.fit, "v"), mean, cdae_fit_standard_error(run.fit, "v"));
  fitting_end(run);
}

static int cancel_soon(void *calls, double share) {
  cr_assert(share >= 0 && share <= 1);
  return ++*(int *)calls == 3;
}

Test(fit_errors, a_refused_or_cancelled_call_changes_nothing) {
  sums s;
  fitting run = solved_line(coasting, "x = y", "v,start(x)", NULL, &s);
  double slope = cdae_fit_value(run.fit, "v");
  const char *const columns[] = {"t", "y"};
  cr_expect_eq(cdae_fit_vary(run.fit, "start(x'),v"), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_fit_bounds(run.fit, "v=0:1,w=0:1"), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_fit_rows(run.fit, "back", columns, 2, (double[]){1, 0, 0, 0}, 2), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_fit_rows(run.fit, "none", columns, 2, NULL, 2), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_fit_data(run.fit, "no such file.csv"), CDAE_ERROR_FILE);
  cr_expect_eq(cdae_fit_match(run.fit, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_fit_option(run.fit, "threads", "0"), CDAE_ERROR_USAGE);
  cdae_fit_monitor(run.fit, cancel_soon, &(int){0});
  cr_expect_eq(cdae_fit_solve(run.fit), CDAE_CANCELLED);
  cr_expect(isnan(cdae_fit_value(run.fit, "v")) && !cdae_fit_name(run.fit, 0) && !cdae_fit_model_text(run.fit, NULL));
  cdae_fit_monitor(run.fit, NULL, NULL);
  ASK(run, cdae_fit_solve(run.fit));
  cr_expect_eq(cdae_fit_value(run.fit, "v"), slope);
  cr_expect(isnan(cdae_fit_value(run.fit, "w")) && isnan(cdae_fit_rms(run.fit, 1)) &&
            !cdae_fit_curve(run.fit, 1, 0, NULL));
  fitting_end(run);
  cr_expect(!cdae_fit_new(NULL, NULL) && cdae_fit_solve(NULL) == CDAE_ERROR_USAGE &&
            isnan(cdae_fit_stat(NULL, "runs")));
  cdae_fit_free(NULL);
}
