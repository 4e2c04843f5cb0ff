/* Finds the first change, within a step, of a switch that depends on the state. */
#ifndef CDAE_SOLVE_CROSSING_H
#define CDAE_SOLVE_CROSSING_H

#include "solve/events/modes.h"
#include "solve/integrate/stepper.h"

typedef struct crossing crossing;

crossing *crossing_new(pool *pool, modes *modes);

void crossing_forget(crossing *crossing); /* all of an earlier run */

/* The first time in (from, to] at which a switch has changed, or up to which none has after a long search; else
 * INFINITY. */
double crossing_find(crossing *crossing, stepper *stepper, double from, double to);

/* Whether the whole last step, which began at `from`, has surely closed no contact. */
bool crossing_is_far(crossing *crossing, stepper *stepper, double from);

#endif
