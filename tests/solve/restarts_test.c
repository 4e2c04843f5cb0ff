/* IDA over thousands of restarts. Were each to begin at order 1, it would miss every margin a hundredfold or more. */
#include "support/shell.h"
#include "support/simulate.h"
#include <stdbool.h>
#include <stdio.h>

TestSuite(restarts, .timeout = 120);

/* A bead on the unit circle, under the torque u: its angle obeys a'' = u. A stiff spring may hold it there instead. */
#define BEAD                                                                                                           \
  "coord p[2] = [1, 0]\nstart p' = [0, 1]\nkinetic dot(p', p')/2\nforce u*[-p[2], p[1]]/dot(p, p) on p\n"              \
  "output angle = atan2(p[2], p[1])\n"
#define ROD BEAD "constraint dot(p, p) = 1\n"
#define SPRING BEAD "let r = norm(p)\npotential 1e10*(r - 1)^2/2\ndissipation 1e6*r'^2/2\n"

static const struct {
  const char *text, *options;
} beads[] = {{ROD, "form=index3"},    {ROD, "form=index2"},    {ROD, "form=ggl"}, {ROD, "form=index1"},
             {ROD, "form=baumgarte"}, {ROD, "form=projected"}, {ROD, ""},         {SPRING, ""}};
enum { BEADS = sizeof beads / sizeof *beads, TICKS = 1500 };
static const double tick = 1e-3, margin = 1e-7;

static simulation bead_under(int bead, const char *torque) {
  char text[1024];
  char options[64];
  (void)snprintf(text, sizeof text, "%s\n%s", torque, beads[bead].text);
  (void)snprintf(options, sizeof options, "engine=interpret %s", beads[bead].options);
  return simulation_of(text, options);
}

static void expect_angle(simulation run, int bead, double wanted, double allowed) {
  double miss = value_of(run, "angle") - wanted;
  cr_expect_lt(fabs(miss), allowed, "bead %d, %s: off by %g", bead, beads[bead].options, miss);
  simulation_end(run);
}

static double torque_at(double t) { return 2 * sin(5 * t); }

/* The angle after TICKS, if that torque is held for `hold` ticks at a time. */
static double held_angle(int hold) {
  double angle = 0;
  double rate = 1;
  double h = hold * tick;
  for (int k = 0; k < TICKS; k += hold) {
    angle += h * rate + h * h / 2 * torque_at(k * tick);
    rate += h * torque_at(k * tick);
  }
  return angle;
}

Test(restarts, samples_cost_no_accuracy_in_any_form) {
  for (int bead = 0; bead < BEADS; bead++) {
    for (int hold = 1; hold <= 10; hold += 9) {
      simulation run =
          bead_under(bead, hold == 1 ? "input u = 2*sin(5*t) every 0.001" : "input u = 2*sin(5*t) every 0.01");
      advance_to(run, TICKS * tick);
      expect_angle(run, bead, held_angle(hold), margin);
    }
  }
}

/* A new parameter also makes the solver forget its steps and the model's stiffness. */
Test(restarts, nor_does_setting_an_input_or_a_parameter_in_a_loop) {
  for (int bead = 0; bead < BEADS; bead++) {
    for (int is_input = 0; is_input < 2; is_input++) {
      simulation run = bead_under(bead, is_input ? "input u = 0" : "param u = 0");
      for (int k = 0; k < TICKS; k++) {
        set_value(run, "u", torque_at(k * tick));
        advance_to(run, (k + 1) * tick);
      }
      expect_angle(run, bead, held_angle(1), margin);
    }
  }
}

Test(restarts, setting_the_same_value_again_restarts_nothing) {
  for (int is_input = 0; is_input < 2; is_input++) {
    double steps[2];
    for (int repeats = 0; repeats < 2; repeats++) {
      simulation run = bead_under(BEADS - 2, is_input ? "input u = 0" : "param u = 0");
      for (int k = 0; k < TICKS; k++) {
        if (repeats || k % 1000 == 0) set_value(run, "u", k < 1000 ? 1 : -1);
        advance_to(run, (k + 1) * tick);
      }
      steps[repeats] = cdae_sim_stat(run.sim, "steps");
      expect_angle(run, BEADS - 2, 1.5 + 2 * 0.5 - 0.125, 1e-6);
    }
    cr_expect_eq(steps[1], steps[0]);
  }
}

/* The table is linear between its rows, and the spline differs from the sine by less than 1e-11. */
Test(restarts, nor_does_a_dense_log) {
  static char rows[40 * (TICKS + 1)];
  int length = snprintf(rows, sizeof rows, "time,u\n");
  for (int k = 0; k <= TICKS; k++)
    length += snprintf(rows + length, sizeof rows - (size_t)length, "%.3f,%.17g\n", k * tick, torque_at(k * tick));
  scratch_write("log.csv", rows);
  double end = TICKS * tick;
  double angle = 0;
  double rate = 1;
  for (int k = 0; k < TICKS; k++) {
    angle += tick * rate + tick * tick * (2 * torque_at(k * tick) + torque_at((k + 1) * tick)) / 6;
    rate += tick * (torque_at(k * tick) + torque_at((k + 1) * tick)) / 2;
  }
  for (int bead = 0; bead < BEADS; bead++) {
    for (int is_spline = 0; is_spline < 2; is_spline++) {
      char torque[512];
      (void)snprintf(torque, sizeof torque, "let u = %s(\"%s\", \"u\", t)", is_spline ? "spline" : "table",
                     scratch_path("log.csv"));
      simulation run = bead_under(bead, torque);
      advance_to(run, end);
      expect_angle(run, bead, is_spline ? end + 0.4 * end - torque_at(end) / 25 : angle, margin);
    }
  }
}

/* x'' = -sign(x) has the period 0.008 at this amplitude, and switches on the state twice in each. */
Test(restarts, nor_do_switches_on_the_state) {
  simulation run = simulation_of("coord x = 2e-6\nkinetic x'^2/2\npotential abs(x)", "engine=interpret");
  advance_to(run, 1000 * 0.008 + 0.001);
  EXPECT_NEAR(value_of(run, "system.energy") / 2e-6, 1, margin);
  cr_expect_eq(cdae_sim_stat(run.sim, "events"), 2000);
  simulation_end(run);
}

/* The masses of a long chain of damped springs all get one force, and so move as one. */
Test(restarts, nor_in_a_large_sparse_model_whether_mild_or_stiff) {
  for (int is_stiff = 0; is_stiff < 2; is_stiff++) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "const N = 300\ninput u = 2*sin(5*t) every 0.01\ncoord x[N]\nfor k in 1:N\nstart x[k]' = 1\n"
                   "kinetic x[k]'^2/2\nforce u on x[k]\nend\nfor k in 2:N\nlet d = x[k] - x[k - 1]\n"
                   "potential %s*d^2\ndissipation %s*d'^2\nend\noutput angle = x[N]",
                   is_stiff ? "1e9" : "10", is_stiff ? "1e5" : "0.1");
    simulation run = simulation_of(text, "engine=interpret");
    advance_to(run, TICKS * tick);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 3 * TICKS / 10.0);
    EXPECT_NEAR(value_of(run, "angle"), held_angle(10), 1e-8);
    simulation_end(run);
  }
}

/* Two masses on a critically damped spring, of which the heavy one is pushed. Their centre obeys c'' = u. */
static simulation pair_of(double light, double stiffness, double start, int hold) {
  char text[512];
  (void)snprintf(text, sizeof text,
                 "const m = %g\nconst k = %g\ncoord x = %g\ncoord w = %g\nstart x' = 1\nstart w' = 1\n"
                 "kinetic (1 - m)*x'^2/2 + m*w'^2/2\ninput u = 2*sin(5*t) every %g\nforce u on x\n"
                 "force -k*(w - x) - 2*sqrt(k*m)*(w - x)' on w - x\noutput centre = (1 - m)*x + m*w",
                 light, stiffness, start, start, hold * tick);
  return simulation_of(text, "engine=interpret");
}

/* Each sample starts a transient. As that dies, IDA would fall to order 1. */
Test(restarts, nor_where_each_starts_a_stiff_transient) {
  simulation run = pair_of(0.01, 1e6, 50, 10);
  advance_to(run, TICKS * tick);
  EXPECT_NEAR(value_of(run, "centre"), 50 + held_angle(10), 1e-9);
  simulation_end(run);
}

/* The spring's period is 1e-4, and it rings for a few of those after each sample. */
Test(restarts, a_ringing_spring_does_not_hold_the_steps_short) {
  for (int k = 1; k <= 4; k++) {
    char text[512];
    (void)snprintf(text, sizeof text,
                   "coord p[2] = [0.6, -0.8]\nlet r = norm(p)\nkinetic dot(p', p')/2\n"
                   "potential 9.81*p[2] + %de9*(r - 1)^2/2\ndissipation 2e4*r'^2/2\n"
                   "input u = sin(3*t) every 0.12\nforce u on p[1]",
                   k + 1);
    simulation run = simulation_of(text, "engine=interpret");
    advance_to(run, 3);
    cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 20000, "%g steps", cdae_sim_stat(run.sim, "steps"));
    simulation_end(run);
  }
}

/* Far from 0, the rounding of the spring's force is many tolerances of the light mass's rate. */
Test(restarts, nor_where_a_stiff_force_is_mostly_rounding) {
  simulation run = pair_of(1e-9, 1e3, 500, 1);
  advance_to(run, TICKS * tick);
  EXPECT_NEAR(value_of(run, "centre"), 500 + held_angle(1), margin);
  cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 2 * TICKS);
  simulation_end(run);
}

/* IDA's own steps take one or two residuals each, and those of the methods that start it twelve or more. */
Test(restarts, ida_takes_over_again_and_is_as_accurate_as_with_no_restart) {
  for (int bead = 0; bead < BEADS; bead++) {
    simulation run = bead_under(bead, "let u = t > 0.5");
    advance_to(run, 6);
    cr_expect_lt(cdae_sim_stat(run.sim, "residuals"), 6 * cdae_sim_stat(run.sim, "steps"), "bead %d", bead);
    bool drifts = strstr(beads[bead].options, "index");
    expect_angle(run, bead, remainder(6 + 5.5 * 5.5 / 2, 2 * M_PI), drifts ? 1e-4 : 1e-5);
  }
}

/* At t = 1, the damping rises from nothing to 1e9, which the last matrix before that restart cannot know. */
Test(restarts, a_model_may_turn_stiff_at_a_restart) {
  simulation run =
      simulation_of("coord x = 1\nkinetic x'^2/2\nforce -cos(t) - 1e9*(t > 1)*(x' + sin(t)) on x", "engine=interpret");
  advance_to(run, 5);
  EXPECT_NEAR(value_of(run, "x"), cos(5), 1e-6);
  cr_expect_lt(cdae_sim_stat(run.sim, "steps"), 1000);
  simulation_end(run);
}

/* s follows cos(t), late by 1/k, and so passes 0.9999 upwards once in each of 15 periods. */
Test(restarts, a_very_stiff_state_is_right_between_the_nodes) {
  for (int power = 5; power < 14; power += 2) {
    double k = pow(10, power);
    simulation run = simulation_of("param k = 1\nstate s = 1\ndiscrete n = 0\nrate s = k*(cos(t) - s)\n"
                                   "when s > 0.9999\nset n = n + 1\nend",
                                   "");
    cr_assert_eq(cdae_sim_set(run.sim, "k", &k, 1), CDAE_OK);
    for (int t = 1; t <= 100; t++) {
      advance_to(run, t);
      EXPECT_NEAR(value_of(run, "s"), cos(t) + sin(t) / k, 1e-6);
    }
    cr_expect_eq(value_of(run, "n"), 15);
    simulation_end(run);
  }
}
