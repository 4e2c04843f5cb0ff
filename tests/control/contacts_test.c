/* Rest points and linear models with contacts, discrete values and `when`. */
#include "base/random.h"
#include "base/real.h"
#include "control/support.h"
#include "support/sanitized.h"
#include <stdio.h>

TestSuite(resting, .timeout = 120);

static const char table[] = "gravity [0, 0, -10]\nparam off = 0\nparam lift = 0\nparam push = 0\n"
                            "body top(mass = 4, inertia = [1, 1, 2], at = [0, 0, 1 + lift])\n"
                            "for i in 0:1\n for j in 0:1\n"
                            "  let foot = point(top, [2*i - 1, 2*j - 1, lift])\n"
                            "  constraint leg[1 + 2*i + j]: foot[3] >= 0\n"
                            "  friction 0.5*leg[1 + 2*i + j] on foot[1:2]'\n"
                            " end\nend\n"
                            "force [push, 0, -100] on point(top, [off, off, lift])\n";

static void expect_rest(const char *text, const char *name, double value, const char *force_name, double force) {
  simulation run = simulation_of(text, "");
  cdae_point *point = rest_of(run, NULL, NULL);
  cr_expect_leq(fabs(at_point(run, point, name) - value), 1e-9, "%s = %.12g in\n%s", name, at_point(run, point, name),
                text);
  cr_expect_leq(fabs(at_point(run, point, force_name) - force), 1e-9 * fabs(force), "%s = %.12g in\n%s", force_name,
                at_point(run, point, force_name), text);
  EXPECT_NEAR(at_point(run, point, "system.drift"), 0, 1e-9);
  cdae_point_free(point);
  simulation_end(run);
}

static void expect_no_rest(const char *text, const char *part) {
  simulation run = simulation_of(text, "");
  cdae_error error;
  cr_expect_null(cdae_point_equilibrium(run.sim, NULL, NULL, &error), "%s", text);
  EXPECT_SAYS(error.message, part);
  simulation_end(run);
}

#define MASS "kinetic x'^2/2\n"
#define SPRING MASS "potential x^2/2\n"
#define STOPS "constraint low: x >= -0.5\nconstraint high: x <= 0.5\n"

Test(resting, walls_stops_ropes_and_ratchets) {
  expect_rest("coord x = 1e4\n" MASS "potential 3*x\nconstraint c: x >= 0", "x", 0, "c", 3);
  expect_rest("coord x = -1\n" MASS "potential 3*x\nconstraint c: x >= 0", "x", 0, "c", 3);
  expect_rest("coord x = 0.4\n" MASS "potential -cos(x)\n" STOPS, "x", 0, "high", 0);
  expect_rest("coord x = 0.3\n" MASS "potential cos(x)\n" STOPS, "x", 0.5, "high", -sin(0.5));
  expect_rest("coord x = 0.2\n" MASS "potential cos(x)\n" STOPS, "x", 0, "high", 0);
  expect_rest("coord p[2] = [0.1, 0.9]\nkinetic dot(p', p')/2\npotential 2*p[2]\nconstraint rope: norm(p) <= 1", "p[2]",
              -1, "rope", -2);
  expect_rest("coord x = 2\n" SPRING "constraint pawl: x' >= 0", "x", 2, "pawl", 2);
  expect_rest("coord x = -2\n" SPRING "constraint pawl: x' >= 0", "x", 0, "pawl", 0);
  expect_rest("coord x = 1\ncoord y = 2\nkinetic (1e-6*x'^2 + y'^2)/2\npotential 1e-6*x + y\n"
              "constraint c: x >= 0\nconstraint y >= 0",
              "x", 0, "c", 1e-6);
  expect_no_rest("coord x = 0\n" MASS "potential x\nconstraint roof: x <= 1", "`x`");
}

Test(resting, friction_holds_within_its_static_limit) {
  expect_rest("coord x = 0.6\n" SPRING "friction f: 0.5 on x' static 0.7", "x", 0.6, "f", 0.6);
  expect_rest("coord x = -3\n" SPRING "friction f: 0.5 on x' static 0.7", "x", -0.7, "f", -0.7);
  expect_rest("coord x = 0\n" SPRING "friction f: 0.5 on x' - 1 static 0.7", "x", 0.5, "f", 0.5);
  expect_rest("coord p[3] = [3, 4, 1]\nkinetic dot(p', p')/2\npotential (p[1]^2 + p[2]^2)/2 + 10*p[3]\n"
              "constraint n: p[3] >= 0\nfriction f: 0.1*n on p[1:2]'",
              "p[1]", 0.6, "f[2]", 0.8);
  expect_rest("gravity [0, 0, -10]\nbody rod(mass = 1, inertia = 0.1, at = [0.5, 0, 0])\n"
              "joint pin = revolute(ground, rod, at = [0, 0, 0], axis = [0, -1, 0])\n"
              "friction f: 0.05*norm(pin.force) on pin.angle'",
              "pin.angle", -acos(0.1), "f", 0.5);
  expect_no_rest("coord x = 0\n" MASS "force 1 on x\nfriction f: 0.9 on x'", "`f` would have to pass its limit");
}

Test(resting, conditions_and_discrete_values_are_those_of_the_point) {
  expect_rest("discrete on = 1\ncoord x = 2\n" SPRING "constraint c: x = 2 while on > 0", "x", 2, "c", 2);
  expect_rest("discrete on = 0\ncoord x = 2\n" SPRING "constraint c: x = 2 while on > 0", "x", 0, "c", 0);
  expect_rest("coord x = 5\ncoord y = 3\nkinetic (x'^2 + y'^2)/2\npotential (x^2 + y^2)/2\n"
              "constraint shelf: y >= 1 while x < 1",
              "y", 1, "shelf", 1);
  expect_no_rest("coord x = 2\n" SPRING "constraint c: x = 2 while x < 1", "`c`");

  simulation run = simulation_of("discrete u = 0\ncoord x = 0\n" SPRING "force u on x\n"
                                 "when every 0.1\n set u = 3 - x\nend",
                                 "");
  cdae_point *point = rest_of(run, "x = 2", "u");
  EXPECT_NEAR(at_point(run, point, "u"), 2, 1e-11);
  EXPECT_SAYS(cdae_point_warning(point, 0), "discrete values are held");
  cdae_linear *linear = linear_of(point, NULL, 1);
  EXPECT_NEAR(entry_of(linear, "A", 1, 0), -1, 1e-12);
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "`when` in line 6");
  cdae_linear_free(linear);
  simulation_end(run);
}

Test(resting, a_free_input_takes_the_load_off_friction) {
  simulation run = simulation_of("input u = 0\ncoord x = 0\n" SPRING "force u on x\nfriction f: 5 on x'\n" STOPS, "");
  cdae_point *point = rest_of(run, "x = 0.3", NULL);
  EXPECT_NEAR(at_point(run, point, "u"), 0.3, 1e-11);
  EXPECT_NEAR(at_point(run, point, "f"), 0, 1e-11);
  cdae_point_free(point);
  cdae_error error;
  cr_expect_null(cdae_point_equilibrium(run.sim, "x = 0.6", NULL, &error));
  EXPECT_SAYS(error.message, "`high`");
  simulation_end(run);
}

/* Least squares give 35 + 50 off (i + j - 1). Beyond off = 0.7 that would pull, and three legs are determinate. */
Test(resting, a_table_falls_onto_its_legs_and_none_pulls, .disabled = SANITIZED) {
  static const double offs[] = {0.2, 0.9};
  static const double loads[][4] = {{25, 35, 35, 45}, {0, 25, 25, 90}};
  for (int k = 0; k < 2; k++) {
    simulation run = simulation_of(table, "");
    set_value(run, "off", offs[k]);
    set_value(run, "lift", 0.3);
    cdae_point *point = rest_of(run, NULL, NULL);
    const double *legs = cdae_point_slots(point) + cdae_model_find(run.model, "leg");
    for (int i = 0; i < 4; i++) EXPECT_NEAR(legs[i], loads[k][i], 1e-8);
    EXPECT_NEAR(at_point(run, point, "top.pos[3]"), 1, 1e-10);
    cdae_linear *linear = linear_of(point, NULL, 0);
    cr_expect_null(cdae_linear_text(linear, "states", 0));
    cr_expect_str_eq(cdae_linear_text(linear, "contacts", 0), k ? "leg[2]" : "leg[1]");
    cdae_linear_free(linear);
    simulation_end(run);
  }
}

Test(resting, a_tilted_table_lands_flat_from_any_height, .disabled = SANITIZED) {
  char text[sizeof table + 100];
  (void)snprintf(text, sizeof text, "%sstart top.pos = [1, 0, 9]\nstart top.rpy = [0.1, 0.15, 0]", table);
  expect_rest(text, "top.pos[3]", 1, "leg[1]", 35);
}

/* A run shares the load by another method, the complementarity problem of its accelerations. */
Test(resting, a_pushed_table_shares_its_friction_as_in_a_run) {
  simulation run = simulation_of(table, "");
  set_value(run, "off", 0.5);
  set_value(run, "push", 10);
  cdae_point *point = rest_of(run, NULL, NULL);
  cdae_point *present = cdae_point_present(run.sim, NULL);
  cr_assert_not_null(present);
  int first = cdae_model_first(run.model, CDAE_MULTIPLIERS);
  for (int slot = first; slot < first + cdae_model_count(run.model, CDAE_MULTIPLIERS); slot++)
    EXPECT_NEAR(cdae_point_slots(point)[slot], cdae_point_slots(present)[slot], 1e-6);
  cdae_point_free(point);
  cdae_point_free(present);
  simulation_end(run);
}

/* The energy is convex, so the conditions of Karush, Kuhn and Tucker single out the answer. */
Test(resting, a_spring_draws_a_point_into_a_corner_of_random_walls) {
  enum { WALLS = 6, TRIALS = 25 };
  uint64_t random = 20;
  for (int trial = 0; trial < TRIALS; trial++) {
    char text[2000];
    double normals[WALLS][3], anchor[3];
    for (int i = 0; i < 3; i++) anchor[i] = 5 * random_signed(&random);
    int length =
        snprintf(text, sizeof text,
                 "coord p[3] = 0\nlet d = p - [%.17g, %.17g, %.17g]\nkinetic dot(p', p')/2\npotential dot(d, d)/2\n",
                 anchor[0], anchor[1], anchor[2]);
    for (int k = 0; k < WALLS; k++) {
      for (int i = 0; i < 3; i++) normals[k][i] = random_signed(&random);
      length += snprintf(text + length, sizeof text - (size_t)length,
                         "constraint w[%d]: dot(p, [%.17g, %.17g, %.17g]) >= -1\n", k + 1, normals[k][0], normals[k][1],
                         normals[k][2]);
    }
    simulation run = simulation_of(text, "");
    cdae_point *point = rest_of(run, NULL, NULL);
    const double *p = cdae_point_slots(point) + cdae_model_find(run.model, "p");
    const double *z = cdae_point_slots(point) + cdae_model_find(run.model, "w");
    for (int k = 0; k < WALLS; k++) {
      double gap = 1 + p[0] * normals[k][0] + p[1] * normals[k][1] + p[2] * normals[k][2];
      cr_expect_geq(z[k], 0);
      EXPECT_NEAR(smaller(gap, z[k]), 0, 1e-10);
      for (int i = 0; i < 3; i++) anchor[i] += z[k] * normals[k][i];
    }
    for (int i = 0; i < 3; i++) EXPECT_NEAR(p[i], anchor[i], 1e-10);
    cdae_point_free(point);
    simulation_end(run);
  }
}

Test(resting, a_linear_model_holds_a_taut_rope_and_not_a_slack_one) {
  simulation run = simulation_of("coord p[2] = [0.1, 0]\nkinetic dot(p', p')/2\npotential 8*p[2]\n"
                                 "constraint rope: norm(p) <= 2\nconstraint wall: p[1] <= 1",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  EXPECT_NEAR(entry_of(linear, "stiffness", 0, 0), 4, 1e-10);
  cr_expect_null(cdae_linear_text(linear, "coordinates", 1));
  cr_expect_str_eq(cdae_linear_text(linear, "contacts", 0), "rope");
  cr_expect_null(cdae_linear_text(linear, "contacts", 1));
  EXPECT_SAYS(cdae_linear_text(linear, "warnings", 0), "`rope`");
  cdae_linear_free(linear);
  linear = linear_of(cdae_point_present(run.sim, NULL), NULL, 0);
  cr_expect_not_null(cdae_linear_text(linear, "coordinates", 1));
  cr_expect_null(cdae_linear_text(linear, "contacts", 0));
  cdae_linear_free(linear);
  simulation_end(run);
}

/* A wheel that grips has the mass m + J/r^2. */
Test(resting, friction_that_sticks_is_a_constraint) {
  simulation run = simulation_of("coord x = 0\ncoord y = 1\ncoord a = 0\nkinetic (x'^2 + y'^2 + 0.5*a'^2)/2\n"
                                 "potential 3*x^2 + y\nconstraint n: y >= 0\nfriction n on x' + a'",
                                 "");
  cdae_linear *linear = linear_of(rest_of(run, NULL, NULL), NULL, 0);
  EXPECT_NEAR(entry_of(linear, "mass", 0, 0), 1.5, 1e-12);
  EXPECT_NEAR(entry_of(linear, "A", 1, 0), -4, 1e-12);
  cdae_linear_free(linear);
  simulation_end(run);
}

/* Across a slip of speed v, friction damps by limit/v. Along it, it follows the load. */
Test(resting, friction_that_slips_is_a_force) {
  simulation run = simulation_of("coord p[3] = 0\ninput press = 0\nkinetic dot(p', p')/2\n"
                                 "potential dot(p, p)/2 + (10 + press)*p[3]\nconstraint n: p[3] >= 0\n"
                                 "friction 0.3*n on p[1:2]' - [2, 0]",
                                 "");
  for (int at_rest = 0; at_rest < 2; at_rest++) {
    cdae_linear *linear = linear_of(at_rest ? rest_of(run, NULL, NULL) : cdae_point_present(run.sim, NULL), NULL, 0);
    EXPECT_NEAR(entry_of(linear, "damping", 0, 0), 0, 1e-12);
    EXPECT_NEAR(entry_of(linear, "damping", 1, 1), 1.5, 1e-12);
    EXPECT_NEAR(entry_of(linear, "forcing", 0, 0), 0.3, 1e-12);
    cdae_linear_free(linear);
  }
  simulation_end(run);
}

Test(resting, slipping_friction_follows_its_share_of_a_redundant_load) {
  simulation run = simulation_of("coord x = 0\ncoord y = 0\ninput press = 0\nkinetic (x'^2 + y'^2)/2\n"
                                 "potential x^2/2 + (10 + press)*y\nconstraint a: y >= 0\nconstraint b: y >= 0\n"
                                 "friction 0.4*b on x' - 1",
                                 "");
  cdae_linear *linear = linear_of(cdae_point_present(run.sim, NULL), NULL, 0);
  EXPECT_NEAR(entry_of(linear, "forcing", 0, 0), 0.2, 1e-12);
  cdae_linear_free(linear);
  simulation_end(run);
}
