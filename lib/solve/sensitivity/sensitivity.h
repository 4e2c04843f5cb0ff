/* The door of this folder: the derivatives of a motion by some parameters and starts. It follows the simulation's
 * assemblies, steps and restarts, and changes none of them. All functions may fail the trap. */
#ifndef CDAE_SOLVE_SENSITIVITY_H
#define CDAE_SOLVE_SENSITIVITY_H

#include "solve/sensitivity/saltation.h"
#include "solve/sensitivity/tangent_start.h"
#include "solve/sensitivity/tangent_stepper.h"
#include "solve/sensitivity/wraps.h"

typedef struct {
  pool *pool;
  events *events;
  tangent_flow *tangent;
  tangent_stepper *stepper;
  saltation *saltation; /* NULL for a model with no events */
  wraps *wraps;         /* NULL for a model with no atan2 */
  tangent_start *start; /* once it is needed */
  bool is_known;        /* whether the rows belong to the present state */

  int *parameters, *starts; /* of each direction: its index among those, or -1 */
  double *sizes;            /* of each direction: that of the value which it changes */
  differential *definitions, *given, *slots;
  double *room;    /* for the rows of any of those */
  double *wanted;  /* the rows of the starts */
  double *present; /* the rows of y at the present time */
} sensitivity;

/* Whether this formulation can be differentiated. If not, the absolute one can. */
bool sensitivity_serves_tree(const cdae_model *in_tree);

/* Each slot is a parameter's, or has a start. The names must last, and one more stands for the delay. */
sensitivity *sensitivity_new(pool *pool, events *events, const int *slots, const char *const *names, int count);

/* After an assembly. The derivatives begin at the state that it has found; or, if a `when` has called for it, go on. */
void sensitivity_begin(sensitivity *self, const assembly *assembly);
/* For a start at rest: `slopes` has the derivatives of y, in the source's coordinates, for each direction in turn. */
void sensitivity_begin_at_rest(sensitivity *self, const assembly *assembly, const double *slopes);
void sensitivity_reassemble(sensitivity *self, const assembly *assembly);

/* events_restart, at the present state. */
bool sensitivity_restart(sensitivity *self, event_kind cause);

/* Follows the motion to t. With `is_present`, that becomes the present time. */
void sensitivity_reach(sensitivity *self, known_motion motion, double t, bool is_present);

/* The longest step that the solver should take next, so that the derivatives keep up; or INFINITY. */
double sensitivity_longest_step(const sensitivity *self, double last_step);

/* The derivatives of all slots at the present state, a row of `count` for each. In a bridge, `results` are its own. */
const double *sensitivity_read(sensitivity *self, const double *results);

#endif
