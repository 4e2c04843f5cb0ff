/* Integrates the variational equations along a step that the solver has already made, and reads the state from that
 * step's interpolant: the staggered direct method (Caracotsios and Stewart, 1985). It has its own error test, and may
 * take several steps within one of the solver's, since the changes may be lively where the state is at rest. */
#ifndef CDAE_SOLVE_TANGENT_STEPPER_H
#define CDAE_SOLVE_TANGENT_STEPPER_H

#include "solve/dynamics/newton.h"
#include "solve/integrate/step_size.h"
#include "solve/integrate/stepper.h"
#include "solve/sensitivity/tangent_flow.h"

typedef enum { BY_DOP853, BY_COLLOCATION, BY_BRIDGE } tangent_method;

typedef struct {
  step_size control; /* its next_h is 0 while nothing is known */
  tangent_flow *tangent;
  long size;               /* of the rows of y */
  stepper *motion;         /* whose last step it follows */
  double *present, *state; /* y at t; and room for another */
  double_list stages;      /* for the flow's record */
  int next_stage;          /* in that, while an attempt takes the same step; else -1 */
  double t, start_t, h;
  double *now, *start, *trial; /* rows at t, at start_t, and at the end of an attempt */
  double *k, *terms;           /* the stages and the interpolant, as the last step's method has them */
  double *peaks, *inverse_tolerance;
  tangent_method method; /* of the last step */
  bool has_slope, has_dense;
  double amplification, last_amplification; /* as in the scales: the most in the motion's step, and at its start */
  int attempts;                             /* within the motion's last step */
  int unchecked;                            /* steps since the constraints were checked */

  /* Collocation, for a stiff model. */
  long stiff_steps, patience; /* how many are left until DOP853 is tried again, and how many there were last time */
  newton *newton;
  bool has_trend; /* `terms` continue into the next step */

  double *ends; /* the rows of the results at both ends of a bridge */
} tangent_stepper;

tangent_stepper *tangent_stepper_new(pool *pool, tangent_flow *tangent);
void tangent_stepper_forget(tangent_stepper *self); /* all of an earlier run */

/* Goes on from the rows of y that the tangent flow holds, after moving them onto the constraints. Returns as
 * tangent_project does. */
double tangent_stepper_restart(tangent_stepper *self, double t, const double *y, int *direction);

/* Steps to t or beyond, but not past `limit`, where the motion's last step ends. The rows at t go to `out`, unless that
 * is NULL. `is_bridge`: that step crosses a singular position. Fails by name. */
typedef struct {
  stepper *stepper;
  double limit;
  bool is_bridge;
  double_list pieces; /* where that step was cut to resolve narrow features; see events/hidden.h */
} known_motion;
void tangent_stepper_reach(tangent_stepper *self, known_motion motion, double t, double *out);

/* The rows of the results, within a bridge. */
void tangent_stepper_results(const tangent_stepper *self, double t, double *out);

/* For the files of the methods. */
bool tangent_stepper_slope(tangent_stepper *self, double t, const double *rows, double *out);
void tangent_stepper_weigh(tangent_stepper *self,
                           const double *rows); /* sets the tolerances, with these as peaks too */

/* tangent_stiff.c: an attempt fills `trial`, and returns its error in tolerances. */
double tangent_stiff_attempt(tangent_stepper *self, double h);
void tangent_stiff_interpolate(const tangent_stepper *self, double t, double *out);

#endif
