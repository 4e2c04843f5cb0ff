/* The search finds the truth from guesses that are a factor of 2 off. The records come from closed forms, or from a
 * Runge-Kutta method of the test's own. */
#include "fit/support.h"
#include "support/sanitized.h"

TestSuite(fit_search, .timeout = 300);

static double off_by_2(uint64_t *seed, double truth) { return random_below(seed, 2) ? 2 * truth : truth / 2; }

/* x'' + c x' + k x = 0, from x = 1 at rest. */
static double ringing(double k, double c, double t) {
  double rate = sqrt(k - c * c / 4);
  return exp(-c * t / 2) * (cos(rate * t) + c / 2 / rate * sin(rate * t));
}

Test(fit_search, many_swings) {
  enum { ROWS = 400 };
  for (uint64_t pass = 0; pass < (SANITIZED ? 2 : 12); pass++) {
    uint64_t seed = pass + 1;
    double k = random_between(&seed, 20, 80), c = random_between(&seed, 0.02, 0.1),
           size = random_between(&seed, 0.1, 10);
    record_row rows[ROWS];
    for (int i = 0; i < ROWS; i++) {
      double t = 0.08 * (i + random_between(&seed, 0, 0.9));
      rows[i] = (record_row){t, size * ringing(k, c, t), 0};
    }
    double noise = add_noise(rows, ROWS, size * (pass % 3 ? 0.01 : 0.1), &seed);
    char text[200];
    double guesses[3] = {k, c, size};
    for (int i = 0; i < 3; i++) guesses[i] = off_by_2(&seed, guesses[i]);
    (void)snprintf(
        text, sizeof text,
        "param k = %g\nparam c = %g\ncoord x = %g\nkinetic x'^2/2\npotential k*x^2/2\ndissipation c*x'^2/2\n",
        guesses[0], guesses[1], guesses[2]);
    fitting run = fitting_of(text, solvers[pass % 4 > 0], "x = y", "k,c,start(x)");
    add_rows(run, rows, ROWS);
    ASK(run, cdae_fit_solve(run.fit));
    cr_expect_leq(cdae_fit_rms(run.fit, 0), noise);
    EXPECT_FOUND(run, "k", k);
    EXPECT_FOUND(run, "c", c);
    EXPECT_FOUND(run, "start(x)", size);
    EXPECT_NO_WARNING(run);
    fitting_end(run);
  }
}

static fitting solved_ringing(const char *parameters, record_row *rows, int count) {
  char text[200];
  (void)snprintf(text, sizeof text, "%s\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\ndissipation c*x'^2/2\n",
                 parameters);
  fitting run = fitting_of(text, "rk", "x = y", "k,c,start(x)");
  add_rows(run, rows, (size_t)count);
  ASK(run, cdae_fit_solve(run.fit));
  return run;
}

Test(fit_search, a_guess_of_zero_and_a_glitch_in_the_first_rows) {
  enum { ROWS = 1000 };
  static record_row rows[ROWS];
  for (int i = 0; i < ROWS; i++) rows[i] = (record_row){i * 0.05, ringing(30, 0.03, i * 0.05), 0};
  double noise = add_noise(rows, ROWS, 0.02, &(uint64_t){8});
  fitting run = solved_ringing("param k = 60; param c = 0", rows, ROWS);
  cr_expect_leq(cdae_fit_rms(run.fit, 0), noise);
  EXPECT_FOUND(run, "c", 0.03);
  fitting_end(run);
  rows[0].y = rows[3].y = -8;
  run = solved_ringing("param k = 60; param c = 0.06", rows, ROWS);
  EXPECT_FOUND(run, "k", 30);
  cr_expect(fit_warns_of(run, "has 2 outliers") && fit_warns_of(run, "t = 0 in rows"));
  fitting_end(run);
}

/* Lorenz's equations with 10, 28 and 8/3, by the classical method. The columns are x and z. */
static void make_lorenz(record_row *rows, int count) {
  enum { STEPS = 200 };
  const double every = 0.05, h = every / STEPS;
  double y[3] = {5, 7, 20};
  for (int i = 0; i < count * STEPS; i++) {
    if (i % STEPS == 0) rows[i / STEPS] = (record_row){i * h, y[0], y[2]};
    double slope[3] = {0}, sum[3] = {0}, at[3];
    for (int stage = 0; stage < 4; stage++) {
      for (int j = 0; j < 3; j++) at[j] = y[j] + (stage == 3 ? h : h / 2) * slope[j];
      slope[0] = 10 * (at[1] - at[0]), slope[1] = at[0] * (28 - at[2]) - at[1],
      slope[2] = at[0] * at[1] - at[2] * 8 / 3;
      for (int j = 0; j < 3; j++) sum[j] += (stage % 3 ? 2 : 1) * slope[j];
    }
    for (int j = 0; j < 3; j++) y[j] += h / 6 * sum[j];
  }
}

static fitting lorenz_fitting(const char *solver, uint64_t *seed) {
  char text[300];
  double guesses[3] = {10, 28, 8.0 / 3};
  for (int i = 0; i < 3; i++) guesses[i] = off_by_2(seed, guesses[i]);
  (void)snprintf(text, sizeof text,
                 "param s = %g\nparam r = %g\nparam b = %g\nstate x = 5\nstate y = 7\nstate z = 20\n"
                 "rate x = s*(y - x)\nrate y = x*(r - z) - y\nrate z = x*y - b*z\n",
                 guesses[0], guesses[1], guesses[2]);
  return fitting_of(text, solver, "x = y +- 0.1", "s,r,b,start(x),start(y),start(z)");
}

static void expect_lorenz(fitting run, double noise) {
  ASK(run, cdae_fit_solve(run.fit));
  cr_expect_leq(cdae_fit_rms(run.fit, 0), noise);
  EXPECT_FOUND(run, "s", 10);
  EXPECT_FOUND(run, "r", 28);
  EXPECT_FOUND(run, "b", 8.0 / 3);
  fitting_end(run);
}

Test(fit_search, chaos) {
  for (uint64_t pass = SANITIZED ? 3 : 0; pass < 4; pass++) {
    record_row rows[200];
    uint64_t seed = pass + 1;
    int count = pass ? 200 : 140;
    make_lorenz(rows, count);
    double noise = add_noise(rows, count, 0.1, &seed);
    fitting run = lorenz_fitting(solvers[pass > 0], &seed);
    add_rows(run, rows, (size_t)count);
    expect_lorenz(run, noise);
  }
}

/* An error grows by e^45 over this record. */
Test(fit_search, a_long_chaotic_record_is_fitted_in_pieces, .disabled = SANITIZED) {
  enum { ROWS = 1000 };
  static record_row rows[ROWS];
  uint64_t seed = 3;
  make_lorenz(rows, ROWS);
  double noise = add_noise(rows, ROWS, 0.1, &seed);
  fitting run = lorenz_fitting("rk", &seed);
  add_rows(run, rows, ROWS);
  ASK(run, cdae_fit_option(run.fit, "split", "2.5"));
  ASK(run, cdae_fit_from(run.fit, "x = y"));
  ASK(run, cdae_fit_from(run.fit, "z = u"));
  expect_lorenz(run, noise);
}

/* x = sin(t) solves it, and any other start leaves that as e^(5t). */
Test(fit_search, a_record_that_no_run_can_follow_has_not_converged) {
  record_row rows[100];
  for (int i = 0; i < 100; i++) rows[i] = (record_row){i / 10.0, sin(i / 10.0), 0};
  add_noise(rows, 100, 0.01, &(uint64_t){1});
  fitting run = fitting_of("state x = 0.1\nrate x = 5*(x - sin(t)) + cos(t)\n", "rk", "x = y", "start(x)");
  add_rows(run, rows, 100);
  cr_expect_eq(cdae_fit_solve(run.fit), CDAE_ERROR_SOLVER);
  EXPECT_CONTAINS(cdae_fit_error(run.fit)->message, "has not converged");
  EXPECT_CONTAINS(cdae_fit_error(run.fit)->message, "--split");
  cr_expect_eq(cdae_fit_stat(run.fit, "converged"), 0);
  EXPECT_NEAR(cdae_fit_value(run.fit, "start(x)"), 0, 1e-6);
  fitting_end(run);
}

/* The first step in k would make the root's argument negative. */
Test(fit_search, a_trial_that_fails_is_a_rejected_step) {
  record_row rows[20];
  for (int i = 0; i < 20; i++) rows[i] = (record_row){i / 10.0, 0.02 * i / 10.0, 0};
  for (int pass = 0; pass < 2; pass++) {
    fitting run = fitting_of("param k = 2\nstate x = 0\nrate x = sqrt(k - 1)\n", solvers[pass], "x = y +- 1e-4", "k");
    add_rows(run, rows, 20);
    ASK(run, cdae_fit_solve(run.fit));
    EXPECT_NEAR(cdae_fit_value(run.fit, "k"), 1.0004, 1e-8);
    fitting_end(run);
  }
}

/* A mass of 2 under a push that is straight between uneven rows, and has a jump. Each record starts late, and
 * elsewhere. */
Test(fit_search, a_drive_follows_each_record_from_its_own_first_values) {
  enum { ROWS = 30 };
  for (int pass = 0; pass < 2; pass++) {
    fitting run = fitting_of("param m = 1\ncoord x\ninput F = 100\nkinetic m*x'^2/2\nforce F on x\n", solvers[pass],
                             "x = y +- 1e-4", "m");
    uint64_t seed = 9;
    for (int record = 0; record < 3; record++) {
      record_row rows[ROWS] = {{100.0 * record - 50, record, 1}};
      double v = 0;
      for (int i = 1; i < ROWS; i++) {
        double h = i == 10 ? 0 : random_between(&seed, 0.01, 0.2), push = random_between(&seed, -5, 5);
        rows[i] =
            (record_row){rows[i - 1].t + h, rows[i - 1].y + v * h + h * h * (2 * rows[i - 1].u + push) / 12, push};
        v += h * (rows[i - 1].u + push) / 4;
      }
      for (int i = 1; i < ROWS; i += 3) rows[i].y = NAN;
      add_rows(run, rows, ROWS);
    }
    ASK(run, cdae_fit_drive(run.fit, "F = u"));
    ASK(run, cdae_fit_from(run.fit, "x = y"));
    ASK(run, cdae_fit_solve(run.fit));
    EXPECT_NEAR(cdae_fit_value(run.fit, "m"), 2, 1e-6);
    cr_expect_eq(cdae_fit_stat(run.fit, "values"), 3 * 20);
    EXPECT_NO_WARNING(run);
    fitting_end(run);
  }
}

/* A body on a hinge is a pendulum. At a small swing it rings with k = m g l / (J + m l^2). */
Test(fit_search, an_inertia_of_a_body_from_an_expression) {
  record_row rows[100];
  for (int i = 0; i < 100; i++) rows[i] = (record_row){i / 10.0, ringing(9.81 * 0.5 / (0.2 + 0.25), 0, i / 10.0), 0};
  add_noise(rows, 100, 0.01, &(uint64_t){2});
  for (int pass = 0; pass < 2; pass++) {
    fitting run = fitting_of("param J = 0.4\ngravity [0, 0, -9.81]\n"
                             "body arm(mass = 1, inertia = [J, J, J], at = [0, 0, -0.5])\n"
                             "joint pin = revolute(ground, arm, [0, 0, 0], [0, 1, 0])\nstart pin.angle = 1e-3\n",
                             solvers[pass], "1000*pin.angle = y", "J");
    add_rows(run, rows, 100);
    ASK(run, cdae_fit_solve(run.fit));
    EXPECT_FOUND(run, "J", 0.2);
    fitting_end(run);
  }
}

/* A spring of 25 with dry friction: each half swing is about a centre that is off by the friction over 25. A friction
 * of 15, guessed twice too large, lets nothing move, so that no derivative shows the way. */
Test(fit_search, a_friction) {
  for (int pass = 0; pass < 4; pass++) {
    double mu = pass < 2 ? 1.1 : 15, off = mu / 25;
    record_row rows[150];
    for (int i = 0; i < 150; i++) {
      double t = i * (pass < 2 ? 0.06 : 0.01), x = 1, left = t;
      for (; fabs(x) > off && left > M_PI / 5; left -= M_PI / 5) x = 2 * copysign(off, x) - x;
      rows[i] = (record_row){t, fabs(x) > off ? copysign(off, x) + (x - copysign(off, x)) * cos(5 * left) : x, 0};
    }
    double noise = add_noise(rows, 150, 0.005, &(uint64_t){4});
    char text[200];
    (void)snprintf(text, sizeof text,
                   "param mu = %g\nparam k = 12.5\ncoord x = 1\nkinetic x'^2/2\npotential k*x^2/2\nfriction mu on x'\n",
                   2 * mu);
    fitting run = fitting_of(text, solvers[pass % 2], "x = y", "mu,k");
    add_rows(run, rows, 150);
    ASK(run, cdae_fit_solve(run.fit));
    cr_expect_leq(cdae_fit_rms(run.fit, 0), noise);
    EXPECT_FOUND(run, "mu", mu);
    EXPECT_FOUND(run, "k", 25);
    fitting_end(run);
  }
}

static double bouncing(double e, double t) {
  double speed = sqrt(2 * 9.81);
  for (t += speed / 9.81; t > 2 * speed / 9.81; speed *= e) {
    if (speed < 1e-9) return 0;
    t -= 2 * speed / 9.81;
  }
  return speed * t - 9.81 * t * t / 2;
}

Test(fit_search, a_restitution) {
  static const char *const texts[] = {
      "param e = 0.4\ncoord y = 2\nkinetic y'^2/2\npotential 9.81*y\nconstraint y >= 0 bounce e\n",
      "param e = 1\ncoord y = 0.5\nkinetic y'^2/2\npotential 9.81*y\nwhen y < 0\n  set y' = -e*y'\nend\n"};
  record_row rows[150];
  for (int i = 0; i < 150; i++) rows[i] = (record_row){i * 0.02, bouncing(0.8, i * 0.02), 0};
  double noise = add_noise(rows, 150, 0.005, &(uint64_t){6});
  for (int pass = 0; pass < 4; pass++) {
    fitting run = fitting_of(texts[pass / 2], solvers[pass % 2], "y = y", "e,start(y)");
    add_rows(run, rows, 150);
    ASK(run, cdae_fit_solve(run.fit));
    cr_expect_leq(cdae_fit_rms(run.fit, 0), noise);
    EXPECT_FOUND(run, "e", 0.8);
    EXPECT_FOUND(run, "start(y)", 1);
    fitting_end(run);
  }
}

/* The cost is even about each guess, so it has no slope there. The last is a saddle, with a fair fit. */
Test(fit_search, a_guess_on_a_maximum_of_the_cost) {
  enum { ROWS = 100 };
  static const char *const cases[][2] = {
      {"param w = 0\npotential 4*w^2*x^2/2\ndissipation 0.1*x'^2/2", "w"},
      {"param w = 0\npotential 9*exp(w^2 - 2.25)*x^2/2\ndissipation 0.1*x'^2/2", "w"},
      {"param w = 0\nparam k = 8\npotential k*x^2/2\ndissipation 0.1*(w/1.5)^2*x'^2/2", "w,k"}};
  record_row rows[ROWS];
  for (int i = 0; i < ROWS; i++) rows[i] = (record_row){i * 0.05, ringing(9, 0.1, i * 0.05), 0};
  for (int k = 0; k < 6; k++) {
    char text[200];
    (void)snprintf(text, sizeof text, "coord x = 1\nkinetic x'^2/2\n%s\n", cases[k / 2][0]);
    fitting run = fitting_of(text, solvers[k % 2], "x = y", cases[k / 2][1]);
    add_rows(run, rows, ROWS);
    ASK(run, cdae_fit_solve(run.fit));
    EXPECT_NEAR(fabs(cdae_fit_value(run.fit, "w")), 1.5, 1e-4);
    fitting_end(run);
  }
}

/* A push is guessed to point the opposite way. Turning it moves the mass, but across all the residuals. */
Test(fit_search, a_direction_that_is_guessed_half_a_turn_off) {
  enum { ROWS = 50 };
  record_row rows[ROWS];
  for (int i = 0; i < ROWS; i++) rows[i] = (record_row){i * 0.1, -0.005 * i * i, 0};
  fitting run = fitting_of("param a = 0\ncoord p[2]\nkinetic dot(p', p')/2\nforce [cos(a), sin(a)] on p", "rk",
                           "p[1] = y +- 0.01", "a");
  ASK(run, cdae_fit_match(run.fit, "p[2] = u +- 0.01"));
  add_rows(run, rows, ROWS);
  ASK(run, cdae_fit_solve(run.fit));
  EXPECT_NEAR(cos(cdae_fit_value(run.fit, "a")), -1, 1e-9);
  fitting_end(run);
}
