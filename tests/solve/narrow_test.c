/* Narrow features, and starts that say nothing of the motion's size. Each value is a closed form. */
#include "support/simulate.h"

TestSuite(narrow, .timeout = 120);

typedef struct {
  const char *text;
  double until;
  const char *name;
  double value, margin;
} known;

static void expect_all(const known *list, size_t count) {
  for (const known *each = list; each < list + count; each++)
    for (int rk = 0; rk < 2; rk++) {
      simulation run = simulation_of(each->text, rk ? "solver=rk" : "solver=ida");
      cdae_status status = cdae_sim_advance(run.sim, each->until);
      double found = value_of(run, each->name);
      cr_expect(!status && fabs(found - each->value) <= each->margin, "%s: %s is %.9g, not %.9g. %s\n%s",
                rk ? "rk" : "ida", each->name, found, each->value, status ? cdae_sim_error(run.sim)->message : "",
                each->text);
      cr_expect(cdae_sim_stat(run.sim, "steps") < 30000, "%s: %g steps\n%s", rk ? "rk" : "ida",
                cdae_sim_stat(run.sim, "steps"), each->text);
      simulation_end(run);
    }
}

#define MASS "coord x = 0\nkinetic x'^2/2\nlet s = (t - 7.3)/1e-4\n"
#define RUNNER "coord x = 0\nstart x' = 1\nkinetic x'^2/2\nlet s = (x - 7.3)/1e-4\n"
#define BEAD "coord y\nkinetic (x'^2 + y'^2)/2\n"
#define PENDULUM "coord p[2] ~ [0, -1]\nkinetic dot(p', p')/2\npotential 10*p[2]\nconstraint dot(p, p) = 1\n"

/* The speed gained is the area under the force. */
Test(narrow, no_smooth_pulse_is_stepped_over) {
  const double root_pi = sqrt(M_PI);
  const known list[] = {
      {MASS "force 1e4*exp(-s^2) on x", 20, "x'", root_pi, 1e-5},
      {MASS "force 1e4*2^(-s^2) on x", 20, "x'", root_pi / sqrt(M_LN2), 1e-5},
      {MASS "force 1e4/(1 + s^2)^2 on x", 20, "x'", M_PI / 2, 1e-5},
      {MASS "force 1e4/(1 + s^20) on x", 20, "x'", M_PI / 10 / sin(M_PI / 20), 1e-5},
      {MASS "force 1e4/(1 + s^200) on x", 20, "x'", M_PI / 100 / sin(M_PI / 200), 1e-5},
      {MASS "force 1e4/cosh(s) on x", 20, "x'", M_PI, 1e-5},
      {MASS "force 4e4/(1 + exp(s))/(1 + exp(-s)) on x", 20, "x'", 4, 1e-5},
      {MASS "force 1e4*(1 + s^2)^-2.5 on x", 20, "x'", 4.0 / 3, 1e-5},
      {MASS "force 1e4*(1 - tanh(s)^2) on x", 20, "x'", 2, 1e-5},
      {MASS "force 1e3*(tanh(s) - tanh(s - 10)) on x", 20, "x'", 2, 1e-5},
      {MASS "force 1e4*(atan(s + 1) - atan(s - 1))/pi on x", 1e4, "x'", 2, 1e-4},
      {MASS "force exp(1e6*(cos(t) - 1))*1e3 on x", 15, "x'", 2.5 * sqrt(2 * M_PI), 1e-5},
      {MASS "force 100*sin(pi*t)^10000 on x", 10, "x'", 1000 * exp(lgamma(5000.5) - lgamma(5001)) / root_pi, 1e-4},
      {MASS "input u = 1e4*exp(-s^2)\nforce u on x", 20, "x'", root_pi, 1e-5},
      {MASS "state q = 0\nrate q = 1e4*exp(-s^2)", 20, "q", root_pi, 1e-5},
      {MASS "force 1e4*exp(-(mod(t, 1) - 0.5)^2/1e-8) on x", 10, "x'", 10 * root_pi, 1e-4},
      {MASS PENDULUM "force 1e4*exp(-s^2) on p[1]", 9, "system.energy", M_PI / 2 - 10, 1e-4},
  };
  expect_all(list, sizeof list / sizeof *list);
}

Test(narrow, no_bump_or_wall_is_stepped_over) {
  const known list[] = {
      {RUNNER "potential exp(-s^2)", 20, "x'", -1, 1e-4},
      {RUNNER "potential 1/(1 + s^2)", 20, "x'", -1, 1e-4},
      {RUNNER "potential 1/s^2", 20, "x'", -1, 1e-4},
      {RUNNER "potential tanh(s) - tanh(s - 5)", 20, "x'", -1, 1e-4},
      {RUNNER "force -1e3*x'*exp(-s^2) on x", 20, "x'", 1 - sqrt(M_PI) / 10, 1e-5},
      {RUNNER "force -1e3*sign(x')*exp(-s^2) on x", 20, "x'", sqrt(1 - sqrt(M_PI) / 5), 1e-5},
      {RUNNER "force -1e3*max(0, 1 - s^2) on x", 20, "x'", sqrt(1 - 0.8 / 3), 1e-5},
      {RUNNER "potential sin(x)^2000", 2, "x'", -1, 1e-4},
      {"coord x = 0\nstart x' = 1\n" BEAD "potential 1e3*y\nconstraint y = 1e-3*exp(-((x - 7.3)/1e-2)^2)", 20, "x'", -1,
       1e-4},
      {"coord x = 0\nstart x' = 1\n" BEAD "potential 1e5*y\nconstraint y = 1e-5*exp(-((x - 7.3)/1e-4)^2)", 100, "x'",
       -1, 1e-4},
      {"coord x = 0\nstart x' = 1\nkinetic (1 + 3*exp(-((x - 7.3)/1e-4)^2))*x'^2/2", 20, "x'", 1, 1e-5},
      {"coord x = 0\nstart x' = 1\nkinetic x'^2/2\nforce -1e7*x'*exp(-((x - 7.3)/1e-8)^2) on x", 20, "x'",
       1 - sqrt(M_PI) / 10, 1e-5},
      {"coord p[2] = [-50, 0]\nstart p' = [1, 0]\nkinetic dot(p', p')/2\npotential exp(-dot(p, p)/1e-6)", 100, "p[1]'",
       -1, 1e-4},
      {"body b(mass = 1, inertia = 1)\njoint j = revolute(ground, b, at = [0, 0, 0], axis = [0, 0, 1])\nstart j.angle' "
       "= 1\n"
       "potential exp(-((j.angle - 2)/1e-3)^2)",
       4, "j.angle'", -1, 1e-4},
  };
  expect_all(list, sizeof list / sizeof *list);
}

/* When the push begins, the far masses have barely felt the first one. The momentum is the sum of the impulses. */
Test(narrow, a_push_may_start_on_a_mass_that_has_all_but_not_moved) {
  const known list[] = {
      {"coord x[12] = 0\nkinetic dot(x', x')/2\npotential sum((x[2:12] - x[1:11])^2)\n"
       "input u = t > 5e-4 every 1e-3\nforce t^2 on x[1]\nforce u on x[12]\noutput p = sum(x')",
       0.5, "p", 0.125 / 3 + 0.499, 1e-7},
      {"coord P[8][2]\nlet X[0] = [0.02*(1 - cos(pi*t))^2, 0]\nfor k in 1:8\nlet X[k] = P[k]\nstart P[k] = [0, -k]\n"
       "kinetic dot(P[k]', P[k]')/2\npotential 10*P[k][2] + 1e3*(norm(X[k] - X[k - 1]) - 1)^2\nend\n"
       "input u = t > 5e-4 every 1e-3\nforce u on P[8][1]\noutput v = P[8][1]'",
       0.002, "v", 0.001, 1e-8}};
  expect_all(list, sizeof list / sizeof *list);
}

#define BLOCK "coord x = 0\nkinetic x'^2/2\n"

/* A knock of 3 exp(-s^2) against a friction of 1 frees the block at s = -sqrt(log 3). Its erf gives the way that it
 * slides: 6.5620392 times the square of the knock's width. */
Test(narrow, a_pulse_counts_where_the_motion_does_not_show_it) {
  const known list[] = {
      {BLOCK "force 3*exp(-((t - 5)/0.01)^2) - sign(x') on x", 10, "x", 6.5620392e-4, 1e-9},
      {BLOCK "force 3*exp(-((t - 2)/0.3)^2) - sign(x') on x", 10, "x", 6.5620392 * 0.09, 1e-6},
      {BLOCK "force t on x\nstate q = 0\nrate q = 1e3*exp(-((x'' - 5)/1e-3)^2)", 10, "q", sqrt(M_PI), 1e-5},
      {BLOCK "force t on x\nstop when exp(-((x'' - 5)/1e-3)^2) > 0.5", 10, "x''", 5 - 1e-3 * sqrt(M_LN2), 1e-9},
      {BLOCK "constraint pin: x = 0\nforce 2*exp(-((t - 5)/1e-3)^2) on x\nstop when abs(pin) > 1\noutput when = t", 10,
       "when", 5 - 1e-3 * sqrt(M_LN2), 1e-9},
      {BLOCK "force 100/cosh((t - 6)/1e-3)^2 on x", 10, "x'", 0.2, 1e-6},
      {BLOCK "force 100/(1 + exp((6 - t)/1e-3)) - 100/(1 + exp((6.002 - t)/1e-3)) on x", 10, "x'", 0.2, 1e-6},
      {BLOCK "start x = 10\nstart x' = -1\npotential (1e-7/x)^12", 20, "x'", 1, 1e-3},
      {BLOCK "coord y = 0\nkinetic y'^2/2\nconstraint x = y\nforce 1e7*exp(-((t - 1.3)/1e-7)^2) on x", 3, "y'",
       sqrt(M_PI) / 2, 1e-5},
      {BLOCK "start x' = 1\npotential x^50", 100, "system.energy", 0.5, 1e-4},
      {BLOCK "start x' = 1\npotential x^100", 100, "system.energy", 0.5, 1e-4}};
  expect_all(list, sizeof list / sizeof *list);
}

/* Nothing in these models tells a time, or it tells one that is far longer than the run. */
Test(narrow, a_short_run_from_rest_is_as_accurate_as_a_long_one) {
  const known list[] = {{BLOCK "force 2e16 on x", 1e-8, "x", 1, 1e-6},
                        {BLOCK "force 6e12*t on x", 1e-4, "x", 1, 1e-6},
                        {BLOCK "force 1e20*t^2 on x", 3e-5, "x", 6.75, 1e-5},
                        {BLOCK "start x = 1\nforce 6e12*t - x on x", 1e-4, "x", 2, 1e-6},
                        {BLOCK "force 2e40 on x\npotential 1e28*x^2/2\nstate s = 0\nrate s = (x - s)/1e-20", 1e-20, "s",
                         1 - 2 / M_E, 1e-6},
                        {BLOCK "state q = 0\nrate q = 4e16*t^3", 1e-4, "q", 1, 1e-5},
                        {BLOCK "param T = 1e-9\nforce (t/T - sign(x'))/T^2 on x", 3e-9, "x", 4.0 / 3, 1e-6}};
  expect_all(list, sizeof list / sizeof *list);
}

Test(narrow, a_flat_start_does_not_set_the_scales) {
  const known list[] = {
      {"coord x = 1e-8\nstart x' = 3\n" BEAD "potential 10*y\nconstraint y = x^4", 3, "system.energy", 4.5, 1e-5},
      {"coord x = 1e-5\nstart x' = 3\n" BEAD "potential 10*y\nconstraint y = x^6", 3, "system.energy", 4.5, 1e-5},
      {"coord x = 1e-12\n" BEAD "potential 10*y\nconstraint y = cos(x)", 12, "system.energy", 10, 1e-4},
      {"coord x = 1e-5\nstart x' = 1\n" BEAD "potential y\nconstraint y = x^4", 10, "system.energy", 0.5, 1e-5},
      {"coord x = 1e-9\nstart x' = 1\n" BEAD "potential y\nconstraint y = -x^3", 2, "system.energy", 0.5, 1e-4},
      {"coord x = -15\nstart x' = 1\n" BEAD "potential y\nconstraint y = 1 + tanh(x)", 40, "x'", -1, 1e-4},
      {"coord x = -25\nstart x' = 3\n" BEAD "potential y\nconstraint y = exp(-x^2)", 20, "x'", 3, 1e-4},
      {"coord x = -300\nstart x' = 10\n" BEAD "potential y\nconstraint y = exp(x)", 70, "x'", -10, 1e-3},
      {"coord x = 1e-30\nkinetic x'^2/2\npotential (x^2 - 1)^2", 40, "system.energy", 1, 1e-5},
      {"coord x = 0\nkinetic x'^2/2\npotential x^2/2\nforce (1 + tanh((t - 30)/1e-3))/2 on x", 30 + M_PI, "x", 2, 1e-5},
      {"coord w\ncoord y = 0\nkinetic y'^2/2\npotential (y - w)^2/2\nconstraint w = (1 + tanh((t - 3)/1e-3))/2",
       3 + M_PI, "y", 2, 1e-5},
      {"coord w\ncoord y = 0\nkinetic y'^2/2\npotential (y - w)^2/2\nconstraint w = 1e3*exp(-((t - 3)/1e-3)^2)",
       3 + M_PI / 2, "y", sqrt(M_PI), 1e-5},
  };
  expect_all(list, sizeof list / sizeof *list);
}
