/* A steady motion, as more equations and unknowns for the statics. The rates are unknown too. No plain coordinate and
 * no joint accelerates; a body that joints do not guide keeps its angular velocity, and one that floats its velocity.
 * For the motion to last, the time derivative of each equation must hold as well, with constant inputs and states. */
#ifndef CDAE_STUDY_STEADY_H
#define CDAE_STUDY_STEADY_H

#include "study/control/asking.h"
#include "study/control/equilibrium_search.h"

/* The statics as they are being written. */
typedef struct {
  node_list rows;
  string_list complaints; /* what a miss of each row means */
  int_list unknowns;
  LIST(unknown_kind) kinds;
} static_equations;

/* Whether a track is on rates alone, and is not met at rest. */
bool steady_is_asked(pool *pool, workspace *ws, asked_list tracks);

/* Moves the workspace's rates to the nearest that meet the constraints and such tracks. */
void steady_guess_rates(pool *pool, workspace *ws, asked_list tracks);

/* After the equations of rest, whose multipliers follow the coordinates. */
void steady_extend(pool *pool, workspace *ws, rewriter *instant, static_equations *equations);

/* Moves the workspace a short way along the motion. */
void steady_move_on(workspace *ws, const double *units);

/* A load may be flat here, and change at a switch further on. The first reads the arguments of the switches on
 * coordinates, or gives NULL; the second tells whether they have moved since. */
residuals *steady_switches(pool *pool, workspace *ws);
bool steady_switches_move(pool *pool, residuals *switches, const double *units);

#endif
