/* The variational equations: how the results of the flow change with the state, the time and the parameters.
 *
 * Each quantity has a row of changes, with one entry for each direction. The caller fills the rows of the time, of y
 * and of what is constant between events. All functions work at the workspace's state, and may fail its trap. */
#ifndef CDAE_SOLVE_TANGENT_FLOW_H
#define CDAE_SOLVE_TANGENT_FLOW_H

#include "kernel/differential.h"
#include "solve/contact/contacts.h"
#include "solve/dynamics/saddle.h"

typedef struct {
  pool *pool;
  flow *flow;
  workspace *ws;
  changes *changes;
  long width;
  int count;                /* of directions that were asked for */
  const char *const *names; /* of those */
  double *y, *results, *z;  /* rows among the changes */

  /* Of each direction: the largest share of its size by which an entry of y has changed, but at least `least_gauges`.
   */
  double *gauges, *least_gauges;
  double *unit_gauges; /* 1 over the size of the value that it changes */

  saddle *saddle;
  struct tangent_contacts *contacts; /* set by the caller, if the model has any */
  struct fused_tangent *kept;        /* for the fused kernels of this plan, and then of earlier ones */
  differential *fused;               /* NULL where the pivoted solver serves */
  differential *imbalance, *state_rates, *controls, *levels, *constraints, *row_changes; /* once they are needed */
  double *column, *spare;    /* room for one direction, and for rows: one for each result, and more */
  double_list sides, shares; /* room for the rows on each side of the surfaces; the rows of their shares */
} tangent_flow;

tangent_flow *tangent_flow_new(pool *pool, flow *flow, changes *changes, int count, const char *const *names);
void tangent_flow_adopt_plan(tangent_flow *self); /* after the plan may have changed */

differential *tangent_differential(tangent_flow *self, node_list roots, bool hot);
differential *tangent_explicit_differential(tangent_flow *self, node_list roots); /* with the results as constants */

/* Finds the results and their rows, and publishes both. False if they are not finite. */
bool tangent_evaluate(tangent_flow *self);

/* The rows of y' at a state. `out` has room for those of the multipliers too. */
bool tangent_slope(tangent_flow *self, double t, const double *y, double *out);

/* As flow_mix, after tangent_evaluate. `out` has room for three times the rows, and twice the values. */
void tangent_mix(tangent_flow *self, differential *differential, double *out);

/* One direction of `count` rows, to or from an array. */
static inline double *tangent_take(const tangent_flow *self, const double *rows, int count, int direction, double *to) {
  for (long i = 0; i < count; i++) to[i] = rows[i * self->width + direction];
  return to;
}
static inline void tangent_put(const tangent_flow *self, double *rows, int count, int direction, const double *from) {
  for (long i = 0; i < count; i++) rows[i * self->width + direction] = from[i];
}
static inline void add_scaled(double *to, double factor, const double *from, long count) {
  for (long i = 0; i < count; i++) to[i] += factor * from[i];
}

/* Factors [M G^T; G 0] at the present state, with these rows of G. The others then solve it for n + m numbers, or for
 * n + m rows. */
bool tangent_factor(tangent_flow *self, const bool *kept);
double *tangent_solve_one(tangent_flow *self, double *x);
void tangent_solve(tangent_flow *self, double *rows);

/* tangent_hold.c */

/* Replace the published multipliers and their rows, as dynamics_least_multipliers and dynamics->least_multipliers do.
 */
bool tangent_least_multipliers(tangent_flow *self);
bool tangent_least_lasting(tangent_flow *self);

/* Fills n + m spare rows with the changes of G^T z and G w, for constant z and w. It overwrites the workspace's z. */
bool tangent_turn(tangent_flow *self, const double *z, const double *w);

/* Moves the rows of y onto the surfaces that slide, as flow_hold does the state. */
void tangent_hold(tangent_flow *self);

void tangent_close(tangent_flow *self); /* onto the constraints, in all directions and with no checks */

/* Moves the rows of y onto the constraints, unless they are within `allowed` of them, as a share of their gauges.
 * Returns the largest such share that it has removed. Fails by name where a redundant row cannot follow. */
double tangent_project(tangent_flow *self, double allowed, int *worst_direction);

#endif
