/* The first half of a restart, for the second. */
#ifndef CDAE_SOLVE_PLANNING_H
#define CDAE_SOLVE_PLANNING_H

#include "solve/events/restart.h"

pool *events_scratch(events *events); /* it lasts until the next call */

/* `goes_on`: the motion is the one that the last scales were found for. */
void events_plan(events *events, bool goes_on);

/* Projects and plans, as far as the cause calls for. Returns whether it has changed the independent rows of the same
 * plan. */
bool events_project_and_plan(events *events, event_kind cause);

/* update.c: the second half. Returns whether there was an impulse, or the active rows have changed. */
bool events_update(events *events, bool keeps_momentum);

#endif
