/* Problems with no answer, and wrong calls. */
#include "optimize/support.h"

TestSuite(refusals, .timeout = 120);

/* The message has each of the parts between the bars, and not the one after a `!`. */
static void expect_refusal(attempt done, cdae_status status, const char *parts) {
  const char *message = cdae_problem_error(done.problem)->message;
  cr_expect_eq(done.status, status, "%s: %d: %s", parts, done.status, message);
  char all[256];
  (void)snprintf(all, sizeof all, "%s", parts);
  for (char *rest = all, *part = NULL; (part = strsep(&rest, "|"));)
    cr_expect((strstr(message, part + (*part == '!')) == NULL) == (*part == '!'), "%s: %s", part, message);
  cr_expect_null(cdae_problem_sim(done.problem));
  cr_expect(isnan(cdae_problem_stat(done.problem, "cost")));
  attempt_end(done);
}

#define EFFORT "minimize integral(u^2); until 1"

Test(refusals, conflicts_name_their_parts_and_no_others) {
  expect_refusal(attempt_of(MASS, EFFORT "; bounds u=-3:3; always x <= 5" TO_REST), CDAE_ERROR_SOLVER,
                 "`x = 1`|`x' = 0`|upper bound of `u`|by 0.25|!x <= 5");
  expect_refusal(attempt_of(MASS, EFFORT "; always x <= 0.5; bounds u=-99:99" TO_REST), CDAE_ERROR_SOLVER,
                 "`x = 1`|`x <= 0.5`|!`u`|!x' = 0");
  expect_refusal(attempt_of(MASS, EFFORT "; final x = 2" TO_REST), CDAE_ERROR_SOLVER, "`x = 1`|`x = 2`");
  expect_refusal(attempt_of(MASS, "minimize t; until 0.1:0.9; bounds u=-4:4" TO_REST), CDAE_ERROR_SOLVER,
                 "latest end time|`u`");
  expect_refusal(attempt_of(MASS, EFFORT "; always x >= 0.1"), CDAE_ERROR_SOLVER, "`x >= 0.1`|start");
  expect_refusal(attempt_of(MASS, EFFORT "; always x = t"), CDAE_ERROR_SOLVER, "`x = t`|start");
  expect_refusal(attempt_of(MASS, EFFORT "; always u >= 2; bounds u=:1"), CDAE_ERROR_SOLVER,
                 "`u >= 2`|upper bound of `u`");
  expect_refusal(attempt_of(MASS "constraint wall: x <= 0.5\n", EFFORT TO_REST), CDAE_ERROR_SOLVER, "`x = 1`|`wall`");
  expect_refusal(attempt_of(MASS "force 1 on x\n", EFFORT "; free m; bounds m=1:2; final x = 1"), CDAE_ERROR_SOLVER,
                 "`x = 1`|bounds of `m`");
  expect_refusal(attempt_of(CDAE_SOURCE "/models/crane_move.cdae", "minimize integral(F^2); final p = [3, -5]"),
                 CDAE_ERROR_SOLVER, "`p[2] = -5`|`cable`");
  expect_refusal(attempt_of(MASS, "minimize x; until 1"), CDAE_ERROR_SOLVER, "without bound");
}

Test(refusals, events_that_cannot_be_passed) {
  static const char *const rows[][2] = {{"force -sign(x') on x", "force on `x`|`sign`|`x'`"},
                                        {"force if(x > 0.5, 1, 0) on x", "force on `x`|jumps"},
                                        {"force floor(3*x) on x", "`floor`"},
                                        {"coord y\nconstraint road: y = abs(x - 0.5)", "corner of `road`"},
                                        {"kinetic step(t - 0.5)*x'^2", "momentum of `x`"},
                                        {"friction grip: 1 on x'", "`grip`"},
                                        {"constraint latch: x' = 0 while t > 0.5", "`latch`"},
                                        {"discrete n = 0\nwhen x > 0.5\nset n = 1\nend", "`when`"},
                                        {"input w = x every 0.1", "`w` is sampled"}};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    char text[256];
    (void)snprintf(text, sizeof text, MASS "%s\n", rows[i][0]);
    expect_refusal(attempt_of(text, EFFORT TO_REST), CDAE_ERROR_MODEL, rows[i][1]);
  }
  expect_refusal(attempt_of(MASS, "minimize integral(u^2 + step(x - 0.5))" TO_REST), CDAE_ERROR_MODEL,
                 "the cost jumps");
  expect_refusal(attempt_of(MASS "stop when x > 0.5\n", EFFORT TO_REST), CDAE_ERROR_SOLVER, "`stop when`");
}

Test(refusals, a_motion_too_unstable_to_be_replayed) {
  expect_refusal(attempt_of(MASS "force 2500*x on x\n", EFFORT TO_REST), CDAE_ERROR_SOLVER, "does not follow|unstable");
}

Test(refusals, wrong_questions) {
  static const char *const usage[][2] = {{"until 1", "no cost"},
                                         {EFFORT "; until 2:1", "2:1"},
                                         {EFFORT "; until 0", "above 0"},
                                         {EFFORT "; until 1:", "1:"},
                                         {EFFORT "; accuracy 0", "accuracy"},
                                         {EFFORT "; free w", "`w`"},
                                         {EFFORT "; free x''", "result"},
                                         {EFFORT "; bounds m=1:2", "`m` has bounds, but is not free"},
                                         {EFFORT "; bounds u=2:1", "LO <= HI"},
                                         {EFFORT "; bounds u", "NAME=LO:HI"},
                                         {EFFORT "; minimise t", "minimise"}};
  for (size_t i = 0; i < sizeof usage / sizeof *usage; i++)
    expect_refusal(attempt_of(MASS, "%s", usage[i][0]), CDAE_ERROR_USAGE, usage[i][1]);
  static const char *const texts[][2] = {{"minimize [x, u]", "cost"},
                                         {"minimize integral(w)", "`w`"},
                                         {EFFORT "; final x", "two sides"},
                                         {EFFORT "; final x = ", "value"},
                                         {EFFORT "; final x < 1 or x > 2", "choice"},
                                         {EFFORT "; final [x, x] = [1, 2, 3]", "vector of 3"}};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    expect_refusal(attempt_of(MASS, "%s", texts[i][0]), CDAE_ERROR_MODEL, texts[i][1]);
  expect_refusal(attempt_of("coord x = 1\nkinetic x'^2\n", "minimize x"), CDAE_ERROR_USAGE, "nothing is free");
  cdae_error error;
  cr_expect_null(cdae_model_parse(MASS "output w = integral(x)\n", &error));
  EXPECT_CONTAINS(error.message, "declare a state");
}

static int stop_at_second(void *calls) { return ++*(int *)calls == 2; }

Test(refusals, a_monitor_cancels_and_the_problem_goes_on) {
  attempt done = attempt_of(MASS, EFFORT TO_REST);
  int calls = 0;
  cdae_problem_monitor(done.problem, stop_at_second, &calls);
  cr_expect_eq(cdae_problem_solve(done.problem), CDAE_CANCELLED);
  cr_expect_eq(cdae_problem_run(done.problem, 0, NULL, NULL), CDAE_ERROR_USAGE);
  cdae_problem_set(done.problem, "final", NULL);
  cdae_problem_set(done.problem, "final", "x = 1");
  cr_expect_eq(cdae_problem_solve(done.problem), CDAE_OK);
  cr_expect_str_eq(cdae_problem_name(done.problem, 0), "u");
  cr_expect_null(cdae_problem_name(done.problem, 1));
  EXPECT_NEAR(cost_of(done), 3, 1e-6);
}

Test(refusals, null_is_taken_everywhere) {
  cr_expect_null(cdae_problem_new(NULL, NULL));
  cr_expect_eq(cdae_problem_set(NULL, "until", "1"), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_problem_solve(NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_problem_run(NULL, 0, NULL, NULL), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_problem_error(NULL)->status, CDAE_ERROR_USAGE);
  cr_expect(isnan(cdae_problem_stat(NULL, "cost")) && !cdae_problem_model(NULL) && !cdae_problem_name(NULL, 0));
  cdae_problem_monitor(NULL, NULL, NULL);
  cdae_problem_free(NULL);
}
