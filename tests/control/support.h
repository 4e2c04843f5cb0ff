/* Short ways to study a model through the C API. Each fails the test with the library's message. */
#ifndef CDAE_TESTS_CONTROL_SUPPORT_H
#define CDAE_TESTS_CONTROL_SUPPORT_H

#include "support/simulate.h"
#include <cdae/cdae.h>
#include <string.h>

#define EXPECT_SAYS(text, part) cr_expect((text) && strstr(text, part), "no `%s` in: %s", part, (text) ? (text) : "")

static inline cdae_point *rest_of(simulation run, const char *tracks, const char *free_names) {
  cdae_error error;
  cdae_point *point = cdae_point_equilibrium(run.sim, tracks, free_names, &error);
  cr_assert_not_null(point, "%s", error.message);
  return point;
}

static inline double at_point(simulation run, const cdae_point *point, const char *name) {
  int slot = cdae_model_find(run.model, name);
  cr_assert_geq(slot, 0, "no `%s`", name);
  return cdae_point_slots(point)[slot];
}

/* Frees the point. */
static inline cdae_linear *linear_of(cdae_point *point, const char *coordinates, int closed_loop) {
  cdae_error error;
  cdae_linear *linear = cdae_linearize(point, coordinates, closed_loop, &error);
  cdae_point_free(point);
  cr_assert_not_null(linear, "%s", error.message);
  return linear;
}

static inline double entry_of(const cdae_linear *linear, const char *name, int row, int column) {
  int rows = 0;
  int columns = 0;
  const double *values = cdae_linear_matrix(linear, name, &rows, &columns);
  cr_assert(values && row < rows && column < columns, "%s is %d by %d", name, rows, columns);
  return values ? values[row * columns + column] : NAN;
}

/* A two-link arm in a vertical plane, with unit point masses in Cartesian coordinates and a motor at each joint. */
static const char cartesian_arm[] = "param g = 9.81\n"
                                    "coord a[2] ~ [0.9, 0.3]\ncoord b[2] ~ [1.2, 1.2]\n"
                                    "input tau[2] = 0\n"
                                    "let shoulder = atan2(a[2], a[1])\n"
                                    "let elbow = atan2(a[1]*b[2] - a[2]*b[1], dot(a, b - a))\n"
                                    "kinetic (dot(a', a') + dot(b', b'))/2\npotential g*(a[2] + b[2])\n"
                                    "constraint upper: norm(a) = 1\nconstraint lower: norm(b - a) = 1\n"
                                    "force tau on [shoulder, elbow]\n"
                                    "output q = [shoulder, elbow]\noutput w = q'\noutput dw = q''\n";

/* Its torques, by the textbook's equations in the two joint angles. */
static inline void arm_torques(const double q[2], const double w[2], const double dw[2], double g, double tau[2]) {
  double c = cos(q[1]);
  double s = sin(q[1]);
  double weight = g * cos(q[0] + q[1]);
  tau[0] = (3 + 2 * c) * dw[0] + (1 + c) * dw[1] - s * w[1] * (2 * w[0] + w[1]) + 2 * g * cos(q[0]) + weight;
  tau[1] = (1 + c) * dw[0] + dw[1] + s * w[0] * w[0] + weight;
}

#endif
