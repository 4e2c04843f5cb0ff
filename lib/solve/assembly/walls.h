/* Keeps an assembly out of the one-sided constraints, by an active set: those that it breaks are met as equations. */
#ifndef CDAE_SOLVE_WALLS_H
#define CDAE_SOLVE_WALLS_H

#include "model/workspace.h"

/* Whether the workspace's coordinates, or its rates, break one. */
bool walls_are_broken(workspace *ws, bool rates);

/* Calls assemble(user) until none is broken. That moves the coordinates, or the rates, from where they are. `room` is
 * for q and v twice, and a number for each contact. */
void walls_assemble(workspace *ws, bool rates, double *room, void (*assemble)(void *user), void *user);

#endif
