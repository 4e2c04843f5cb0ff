#include "support/simulate.h"
#include <cdae/cdae.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(sweep, .timeout = 120);

static const char oscillator[] = "param m = 1\nparam k = 1\nparam w[2] = [2, 0]\ncoord x = 1\n"
                                 "kinetic m*x'^2/2\npotential k*x^2/2\nduration 2\n";
enum { MOST_ROWS = 4000, MOST_FIELDS = 96, MOST_TRACED = 64 };

typedef struct {
  cdae_model *model;
  cdae_sweep *sweep;
  size_t width, count, traced;
  double rows[MOST_ROWS][MOST_FIELDS], traces[MOST_ROWS][MOST_TRACED];
  char reasons[MOST_ROWS][80];
} table;

static int keep(void *user, const double *fields, const double *trace, const char *reason, const char *warning) {
  table *table = user;
  memcpy(table->rows[table->count], fields, table->width * sizeof *fields);
  memcpy(table->traces[table->count], trace, table->traced * sizeof *trace);
  (void)snprintf(table->reasons[table->count++], sizeof *table->reasons, "%s%s", reason, warning);
  return 0;
}

/* `settings` is "name=value name=value"; a name that starts with @ is varied. */
static table *sweep_of(const char *text, const char *settings) {
  table *made = calloc(1, sizeof *made);
  cdae_error error = {0};
  made->model = cdae_model_parse(text, &error);
  cr_assert(made->model, "%s", error.message);
  made->sweep = cdae_sweep_new(made->model, NULL);
  char name[64];
  char value[64];
  for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2; settings += used) {
    cdae_status status =
        *name == '@' ? cdae_sweep_vary(made->sweep, name + 1, value) : cdae_sweep_option(made->sweep, name, value);
    cr_assert_eq(status, CDAE_OK, "%s", cdae_sweep_error(made->sweep)->message);
  }
  return made;
}

static table *run(table *table, size_t skip, size_t count) {
  table->count = 0;
  cr_assert_eq(cdae_sweep_size(table->sweep, NULL, &table->width), CDAE_OK);
  cr_assert_leq(table->width, MOST_FIELDS);
  cr_assert_eq(cdae_sweep_run(table->sweep, skip, count, keep, table), CDAE_OK);
  return table;
}

static table *swept(const char *text, const char *settings) { return run(sweep_of(text, settings), 0, MOST_ROWS); }

static double field(table *table, size_t row, const char *name) {
  size_t i = 0;
  while (i < table->width && strcmp(cdae_sweep_field(table->sweep, i), name) != 0) i++;
  cr_assert(i < table->width && row < table->count, "no %s in row %zu", name, row);
  return table->rows[row][i];
}

static bool same_row(const table *a, size_t i, const table *b, size_t j) {
  return memcmp(a->rows[i], b->rows[j], a->width * sizeof(double)) == 0 && strcmp(a->reasons[i], b->reasons[j]) == 0;
}

static void end(table *table) {
  cdae_sweep_free(table->sweep);
  cdae_model_free(table->model);
  free(table);
}

Test(sweep, grids_multiply_and_the_last_is_fastest) {
  table *got = swept(oscillator, "@m=1,4 @start(x')=0:1:11 @x=30*deg until=0");
  cr_assert_eq(got->count, 22);
  for (size_t i = 0; i < 22; i++) {
    cr_expect_eq(field(got, i, "sweep.run"), (double)i + 1);
    cr_expect_eq(field(got, i, "m"), i < 11 ? 1 : 4);
    cr_expect_eq(field(got, i, "start(x')"), (double)(i % 11) / 10);
    cr_expect_eq(field(got, i, "x'"), (double)(i % 11) / 10);
    EXPECT_NEAR(field(got, i, "x"), M_PI / 6, 1e-15);
  }
  end(got);
}

/* So long a chain has its multipliers copied into order on the tape. */
Test(sweep, a_long_straight_chain_turns_as_one_in_lanes) {
  table *got =
      sweep_of("const N = 300\nparam w = 1\ncoord P[N][2]\nlet X[0] = [0, 0]\nfor k in 1:N\n  let X[k] = P[k]\n"
               "  start P[k] = [k, 0]\n  start P[k]' = [0, k*w]\n  kinetic dot(P[k]', P[k]')/2\n"
               "  constraint dot(X[k] - X[k - 1], X[k] - X[k - 1]) = 1\nend\noutput rise = P[N][2]/N",
               "@w=1,2 until=0.05 solver=rk lanes=2 engine=interpret");
  int rise = cdae_model_find(got->model, "rise");
  cr_assert_eq(cdae_sweep_columns(got->sweep, &rise, 1), CDAE_OK);
  run(got, 0, MOST_ROWS);
  cr_expect_eq(cdae_sweep_stat(got->sweep, "in_lanes"), 2);
  for (size_t i = 0; i < 2; i++) EXPECT_NEAR(field(got, i, "rise"), sin(0.05 * (double)(i + 1)), 1e-8);
  end(got);
}

Test(sweep, every_way_of_running_meets_the_closed_form) {
  static const char *const ways[] = {"solver=ida", "solver=rk lanes=1", "solver=rk lanes=2", "solver=rk",
                                     "solver=rk step=0.004"};
  static const double times[] = {0, 0.77, 2, 3};
  for (int way = 0; way < 5; way++) {
    char settings[128];
    (void)snprintf(settings, sizeof settings, "@k=uniform(4,9) @m=20%% runs=11 tol=1e-10 %s", ways[way]);
    table *got = sweep_of(oscillator, settings);
    cr_assert_eq(cdae_sweep_trace(got->sweep, (int[]){1}, 1, times, got->traced = 4), CDAE_OK);
    cr_assert_eq(run(got, 0, SIZE_MAX)->count, 11);
    cr_expect_eq(cdae_sweep_stat(got->sweep, "in_lanes"), way < 2 ? 0 : 11);
    for (size_t i = 0; i < got->count; i++) {
      double w = sqrt(field(got, i, "k") / field(got, i, "m"));
      cr_expect_eq(field(got, i, "t"), 2);
      EXPECT_NEAR(field(got, i, "x"), cos(2 * w), 1e-7);
      EXPECT_NEAR(field(got, i, "min(x)"), -1, 1e-7);
      EXPECT_NEAR(field(got, i, "min(x')"), -w, 1e-7);
      EXPECT_NEAR(field(got, i, "rms(x)"), sqrt(0.5 + sin(4 * w) / (8 * w)), 1e-7);
      for (int k = 0; k < 3; k++) EXPECT_NEAR(got->traces[i][k], cos(w * times[k]), 1e-7);
      cr_expect(isnan(got->traces[i][3]));
    }
    end(got);
  }
}

/* The extremes of cos between two angles. */
static void expect_cosine_range(const double *got, double from, double to, double scale) {
  bool has_top = floor(to / (2 * M_PI)) > floor(from / (2 * M_PI));
  bool has_bottom = floor(to / (2 * M_PI) + 0.5) > floor(from / (2 * M_PI) + 0.5);
  EXPECT_NEAR(got[0] / scale, has_bottom ? -1 : fmin(cos(from), cos(to)), 1e-6);
  EXPECT_NEAR(got[1] / scale, has_top ? 1 : fmax(cos(from), cos(to)), 1e-6);
}

/* `ripple` is far faster than the state, so no step follows it. Some windows are shorter than a step. */
Test(sweep, an_envelope_holds_the_extremes_of_each_window) {
  static const char *const ways[] = {"solver=ida",        "solver=rk lanes=1",    "solver=rk lanes=2 threads=2",
                                     "solver=rk after=1", "solver=rk step=0.004", "solver=ida after=1"};
  uint64_t seed = 3;
  for (int way = 0; way < 6; way++) {
    char settings[128];
    (void)snprintf(settings, sizeof settings, "@k=uniform(4,90) runs=5 tol=1e-10 %s", ways[way]);
    table *got = sweep_of("param k = 1\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\noutput ripple = k*cos(300*t)\n"
                          "duration 2",
                          settings);
    double ends[16] = {way % 2 ? 0 : 1e-3};
    for (int k = 1; k < 14; k++) ends[k] = ends[k - 1] + random_between(&seed, 1e-4, k % 2 ? 0.25 : 0.01);
    ends[14] = 2.5, ends[15] = 3;
    int slots[] = {cdae_model_find(got->model, "x"), cdae_model_find(got->model, "ripple")};
    cr_assert_eq(cdae_sweep_envelope(got->sweep, slots, 2, ends, 16), CDAE_OK);
    got->traced = 64;
    cr_assert_eq(run(got, 0, SIZE_MAX)->count, 5);
    cr_expect_eq(cdae_sweep_stat(got->sweep, "in_lanes"), way < 2 || way == 5 ? 0 : 5);
    for (size_t i = 0; i < got->count; i++) {
      double w = sqrt(field(got, i, "k"));
      for (long k = 0; k < 15; k++) {
        double from = k ? ends[k - 1] : 0, to = fmin(ends[k], 2);
        expect_cosine_range(got->traces[i] + 4 * k, w * from, w * to, 1);
        expect_cosine_range(got->traces[i] + 4 * k + 2, 300 * from, 300 * to, w * w);
      }
      for (int k = 60; k < 64; k++) cr_expect(isnan(got->traces[i][k]));
    }
    end(got);
  }
}

/* The ball lands at t = 1 with a speed of 2, and stops the run at t = 1.5. */
Test(sweep, an_envelope_holds_both_sides_of_an_impact_and_ends_at_a_stop) {
  for (int rk = 0; rk < 2; rk++) {
    table *got = swept("param e = 0.5\ncoord y = 1\nkinetic y'^2/2\npotential 2*y\nconstraint y >= 0 bounce e\n"
                       "stop when t > 1.5",
                       rk ? "@e=0.5,0.9 solver=rk" : "@e=0.5,0.9");
    int rate = cdae_model_find(got->model, "y'");
    cr_assert_eq(cdae_sweep_envelope(got->sweep, &rate, 1, (double[]){0.7, 1.2, 2, 3}, 4), CDAE_OK);
    got->traced = 8;
    run(got, 0, SIZE_MAX);
    for (size_t i = 0; i < 2; i++) {
      double up = 2 * field(got, i, "e");
      const double wanted[] = {-1.4, 0, -2, up, up - 1, up - 0.4};
      for (int k = 0; k < 6; k++) EXPECT_NEAR(got->traces[i][k], wanted[k], 1e-6);
      cr_expect(isnan(got->traces[i][6]) && isnan(got->traces[i][7]));
    }
    end(got);
  }
}

Test(sweep, draws_have_their_distributions_and_are_independent) {
  table *got = swept(oscillator, "@w=20% @k=normal(5,0.5) @x=uniform(-1,3) runs=4000 seed=7 until=0");
  double sums[5] = {0};
  for (size_t i = 0; i < got->count; i++) {
    double w = (field(got, i, "w[1]") - 2) / 0.4;
    double k = (field(got, i, "k") - 5) / 0.5;
    double x = (field(got, i, "start(x)") - 1) / 2;
    cr_assert(fabs(w) <= 1 && fabs(x) <= 1 && field(got, i, "w[2]") == 0);
    double terms[5] = {w + k + x, w * w - 1.0 / 3, k * k - 1, w * x + x * k, (fabs(k) > 1.96) - 0.05};
    for (int j = 0; j < 5; j++) sums[j] += terms[j];
  }
  static const double deviations[5] = {1.3, 0.3, 1.42, 0.67, 0.22};
  for (int j = 0; j < 5; j++) EXPECT_NEAR(sums[j] / sqrt(4000), 0, 4 * deviations[j]);
  end(got);
}

Test(sweep, a_draw_depends_on_the_seed_and_the_run_alone) {
  table *few = swept(oscillator, "@m=20% runs=5 seed=3 until=0");
  table *more = swept(oscillator, "@k=10% @m=20% runs=9 seed=3 until=0");
  table *other = swept(oscillator, "@m=20% runs=5 seed=4 until=0");
  for (size_t i = 0; i < 5; i++) {
    cr_expect_eq(field(few, i, "m"), field(more, i, "m"));
    for (size_t j = 0; j < 5; j++) cr_expect_neq(field(few, i, "m"), field(other, j, "m"));
  }
  end(few), end(more), end(other);
}

/* Some rods are too short to start, some bobs meet the wall, and some runs stop early. */
static const char pendulum[] =
    "param L = 1\nparam wall = -1\nparam floor_at = -3\ncoord x = 0.6\ncoord y ~ -1\nstate heat = 0\n"
    "rate heat = tanh(x')^2 + exp(-t)*atan2(x, -y) + log10(2 + x^2)*asinh(y)\nkinetic (x'^2 + y'^2)/2\n"
    "potential 9.81*y + 50*min(x - wall, 0)^2\nforce 0.1*sin(3*t) on x\nconstraint rod: x^2 + y^2 = L^2\n"
    "output way = sign(x')\noutput fast = sin(90*t)*abs(x)^1.5\noutput slack = x^2 + y^2 - L^2\n"
    "stop when y < floor_at\nduration 1.5\n";
#define MIXED "@L=uniform(0.5,2) @wall=uniform(-2,-0.3) @floor_at=uniform(-6,-1) runs=24 solver=rk tol=1e-9 "

Test(sweep, lanes_agree_with_runs_one_by_one) {
  table *alone = swept(pendulum, MIXED "lanes=1");
  table *together = swept(pendulum, MIXED);
  double in_lanes = cdae_sweep_stat(together->sweep, "in_lanes");
  cr_expect(in_lanes >= 8 && in_lanes <= 20 && cdae_sweep_stat(together->sweep, "failed") > 0, "%g", in_lanes);
  for (size_t i = 0; i < alone->count; i++) {
    cr_expect_str_eq(alone->reasons[i], together->reasons[i]);
    if (*alone->reasons[i]) cr_expect(same_row(alone, i, together, i));
    for (size_t k = 0; k < alone->width && !*alone->reasons[i]; k++)
      cr_expect(fabs(alone->rows[i][k] - together->rows[i][k]) < 1e-7 * (1 + fabs(alone->rows[i][k])),
                "run %zu, %s: %.12g and %.12g", i + 1, cdae_sweep_field(alone->sweep, k), alone->rows[i][k],
                together->rows[i][k]);
  }
  end(alone), end(together);
}

Test(sweep, a_row_does_not_depend_on_its_neighbours_the_engine_or_a_trace) {
  table *whole = swept(pendulum, MIXED "engine=interpret threads=1");
  table *part = sweep_of(pendulum, MIXED "engine=native threads=1");
  cr_assert_eq(cdae_sweep_trace(part->sweep, (int[]){2}, 1, (double[]){0.3, 1.1}, 2), CDAE_OK);
  uint64_t seed = 5;
  for (int trial = 0; trial < 6; trial++) {
    if (trial == 3) cr_assert_eq(cdae_sweep_envelope(part->sweep, (int[]){2}, 1, (double[]){0.3, 1.1}, 2), CDAE_OK);
    size_t skip = (size_t)random_between(&seed, 0, 24);
    run(part, skip, (size_t)random_between(&seed, 1, 12));
    cr_assert_gt(part->count, 0);
    for (size_t i = 0; i < part->count; i++) cr_expect(same_row(part, i, whole, skip + i), "run %zu", skip + i + 1);
  }
  end(whole), end(part);
}

Test(sweep, a_reused_sim_gives_the_bits_of_a_new_one) {
  table *reused = swept(pendulum, MIXED "solver=ida tol=1e-5 threads=1");
  for (size_t i = 0; i < reused->count; i += 3) {
    table *fresh = run(sweep_of(pendulum, MIXED "solver=ida tol=1e-5"), i, 1);
    cr_expect(same_row(fresh, 0, reused, i), "run %zu", i + 1);
    end(fresh);
  }
  end(reused);
}

Test(sweep, lanes_miss_no_brief_switch) {
  /* x = sin t passes a level just under 1 for 0.003 s, and a pulse in time lasts 1e-6 s. */
  table *got = swept("param level = 2\nparam when = 9\ncoord x = 0\nstart x' = 1\nkinetic x'^2/2\npotential x^2/2\n"
                     "state above = 0\nrate above = step(x - level) + 1e6*(step(t - when) - step(t - when - 1e-6))\n",
                     "@level=2,0.999999 @when=9,1 solver=rk tol=1e-11 until=3");
  for (size_t i = 0; i < 4; i++) EXPECT_NEAR(field(got, i, "above"), (i > 1) * 2 * acos(0.999999) + (i % 2 > 0), 1e-6);
  cr_expect_eq(cdae_sweep_stat(got->sweep, "in_lanes"), 1);
  end(got);
}

Test(sweep, lanes_find_the_bottom_of_a_flat_trough) {
  table *got = swept("param c = 1\ncoord x = 0\nstart x' = 1\nkinetic x'^2/2\n"
                     "output y = 10 + (x - c)^4 - 0.01*(x - c)^2\n",
                     "@c=uniform(0.5,1.5) runs=64 solver=rk until=2");
  cr_expect_eq(cdae_sweep_stat(got->sweep, "in_lanes"), 64);
  for (size_t i = 0; i < got->count; i++) EXPECT_NEAR(field(got, i, "min(y)"), 10 - 0.01 * 0.01 / 4, 1e-9);
  end(got);
}

Test(sweep, a_failed_run_keeps_its_reason_and_the_rest_go_on) {
  table *got =
      swept("param a = 1\ncoord x = 0\nkinetic x'^2/2\nforce sqrt(a - t) on x\n", "@a=3,1,-1,4 until=2 solver=rk");
  for (size_t i = 0; i < 4; i++) {
    cr_expect_eq(field(got, i, "sweep.ok"), i == 0 || i == 3);
    cr_expect_eq(*got->reasons[i] == '\0', i == 0 || i == 3);
  }
  EXPECT_NEAR(field(got, 1, "t"), 1, 1e-6);
  cr_expect(isnan(field(got, 2, "x")));
  EXPECT_NEAR(field(got, 3, "x'"), (8 - sqrt(8)) * 2 / 3, 1e-7);
  end(got);
}

Test(sweep, the_duration_and_later_parameters_follow) {
  table *got =
      swept("param a = 1\nparam b = 2*a\ncoord x = b\nstart x' = 1\nkinetic x'^2/2\nduration b\n", "@a=1,3 solver=rk");
  EXPECT_NEAR(field(got, 0, "x"), 4, 1e-12);
  EXPECT_NEAR(field(got, 1, "x"), 12, 1e-12);
  end(got);
}

Test(sweep, a_joint_can_be_started_at_many_angles) {
  table *got = sweep_of("gravity [0, 0, -9.81]\nbody arm(mass = 1, inertia = [0.1, 0.1, 0.1], at = [0, 0, -1])\n"
                        "joint hip = revolute(ground, arm, at = [0, 0, 0], axis = [0, 1, 0])\n",
                        "@hip.angle=0.2,1.5 solver=rk until=1");
  cr_assert_eq(cdae_sweep_columns(got->sweep, (int[]){cdae_model_find(got->model, "hip.angle'")}, 1), CDAE_OK);
  run(got, 0, 2);
  for (size_t i = 0; i < 2; i++)
    EXPECT_NEAR(field(got, i, "min(hip.angle')"), -sqrt(2 * 9.81 * (1 - cos(field(got, i, "start(hip.angle)"))) / 1.1),
                1e-6);
  end(got);
}

Test(sweep, wrong_requests_are_refused_by_name) {
  static const char *const wrong[][3] = {
      {"mm", "1", "did you mean `m`"}, {"system.energy", "1", "only parameters and starts"},
      {"m", "1,,2", "not a number"},   {"m", "1:2", "LO:HI:COUNT"},
      {"m", "1:2:0.1", "whole"},       {"m", "uniform(2,1)", "LO is above HI"},
      {"m", "normal(1)", "two"},       {"m", "normal(1,-1)", "negative"},
      {"m", "1/0", "not a number"},    {"x'", "5%", "its value is 0"},
      {"w", "1", "varied twice"}};
  table *got = sweep_of(oscillator, "@w[2]=1,2");
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++) {
    cr_expect_eq(cdae_sweep_vary(got->sweep, wrong[i][0], wrong[i][1]), CDAE_ERROR_USAGE, "%s", wrong[i][1]);
    cr_expect(strstr(cdae_sweep_error(got->sweep)->message, wrong[i][2]), "%s", cdae_sweep_error(got->sweep)->message);
  }
  static const char *const options[][2] = {
      {"runs", "0"}, {"seed", "-1"}, {"threads", "1.5"}, {"lanes", "3"}, {"until", "-1"}};
  for (int i = 0; i < 5; i++)
    cr_expect_eq(cdae_sweep_option(got->sweep, options[i][0], options[i][1]), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sweep_trace(got->sweep, (int[]){1}, 1, (double[]){1, 1}, 2), CDAE_ERROR_USAGE);
  cr_expect_eq(cdae_sweep_columns(got->sweep, (int[]){99}, 1), CDAE_ERROR_USAGE);
  cr_expect_eq(run(got, 0, 9)->count, 2, "nothing has changed");
  cdae_sweep_option(got->sweep, "runs", "5");
  cr_expect_eq(cdae_sweep_run(got->sweep, 0, 5, NULL, NULL), CDAE_ERROR_USAGE, "nothing is random");
  cr_expect_eq(cdae_sweep_run(NULL, 0, 5, NULL, NULL), CDAE_ERROR_USAGE);
  end(got);
}

static int at_once(void *user) { return ++*(int *)user; }

static int at_the_second_call(void *user) { return ++*(int *)user > 1; }

/* The run takes a few steps, and its summary millions of pieces. */
Test(sweep, a_monitor_ends_a_long_summary) {
  static const char *const ways[] = {"@c=1,2 threads=1", "@c=1,2 threads=1 solver=rk"};
  for (int way = 0; way < 2; way++) {
    table *got =
        sweep_of("param c = 1\ncoord x = 0\nstart x' = 1\nkinetic x'^2/2\noutput y = sin(2e6*x + c)", ways[way]);
    int calls = 0;
    cdae_sweep_monitor(got->sweep, at_the_second_call, &calls);
    cr_expect_eq(cdae_sweep_run(got->sweep, 0, 2, NULL, NULL), CDAE_CANCELLED);
    cr_expect_eq(cdae_sweep_stat(got->sweep, "runs"), 0);
    end(got);
  }
}

Test(sweep, a_monitor_ends_long_runs) {
  static const char *const ways[] = {"@m=1,2 until=1e7 threads=1", "@m=1,2 until=1e7 threads=2 solver=rk"};
  for (int way = 0; way < 2; way++) {
    table *got = sweep_of(oscillator, ways[way]);
    int calls = 0;
    cdae_sweep_monitor(got->sweep, at_once, &calls);
    cr_expect_eq(cdae_sweep_run(got->sweep, 0, 2, NULL, NULL), CDAE_CANCELLED);
    cr_expect_eq(cdae_sweep_stat(got->sweep, "runs"), 0);
    end(got);
  }
}

Test(sweep, a_few_numbers_have_exact_statistics) {
  cdae_spread *spread = cdae_spread_new(1, NULL);
  static const double values[] = {9, 2, NAN, 4, 4, 7, INFINITY, 4, 5, 5};
  cr_expect(isnan(cdae_spread_percentile(spread, 0, 50)));
  for (int i = 0; i < 10; i++) cdae_spread_add(spread, values + i);
  cr_expect_eq(cdae_spread_stat(spread, 0, "count"), 8);
  EXPECT_NEAR(cdae_spread_stat(spread, 0, "mean"), 5, 1e-14);
  EXPECT_NEAR(cdae_spread_stat(spread, 0, "sd"), sqrt(32.0 / 7), 1e-14);
  EXPECT_NEAR(cdae_spread_percentile(spread, 0, 50), 4.5, 1e-14);
  EXPECT_NEAR(cdae_spread_percentile(spread, 0, 75), 5.5, 1e-14);
  cdae_spread_free(spread);
}

/* Each stream is a permutation of 0 ... COUNT - 1, so a value is its own rank. */
Test(sweep, percentiles_of_many_numbers_are_close_in_any_order) {
  enum { COUNT = 100003 };
  cdae_spread *spread = cdae_spread_new(4, NULL);
  for (long i = 0; i < COUNT; i++) {
    double shuffled = (double)(i * 61813 % COUNT);
    cdae_spread_add(spread, (double[]){(double)i, (double)(COUNT - 1 - i), shuffled, exp(shuffled / 5000)});
  }
  for (int percent = 0; percent <= 100; percent++) {
    for (size_t k = 0; k < 4; k++) {
      double found = cdae_spread_percentile(spread, k, percent);
      EXPECT_NEAR((k == 3 ? 5000 * log(found) : found) / (COUNT - 1), percent / 100.0, 0.002);
    }
  }
  cdae_spread_free(spread);
}

/* The thinner rods take the absolute formulation. Each swings steadily round the vertical through its ball. */
Test(sweep, runs_may_differ_in_their_formulation) {
  table *got = swept("param thin = 0.1\nbody rod(1, [thin, 0.1, 0.1], [0.6, 0.8, 0], rotz(atan2(0.8, 0.6)))\n"
                     "joint ball = spherical(ground, rod, [0, 0, 0])\nstart rod.omega = [0, 0, 1]",
                     "@thin=0.1,1e-12,0.05,1e-12 until=1 solver=rk threads=1 engine=interpret");
  for (size_t row = 0; row < 4; row++) EXPECT_NEAR(field(got, row, "rod.pos[1]"), cos(atan2(0.8, 0.6) + 1), 1e-5);
  end(got);
}
