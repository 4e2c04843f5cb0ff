/* The consistent start: first the guessed coordinates, then the guessed rates, move to the nearest point with C = 0
 * and C' = 0. */
#ifndef CDAE_SOLVE_START_H
#define CDAE_SOLVE_START_H

#include "solve/assembly/restore.h"
#include "solve/log.h"

typedef struct starter starter;

starter *starter_new(pool *pool, workspace *ws, sizing *sizing, run_log *log);

/* Work on the workspace's state. `held` has n entries, or is NULL. They fail with CDAE_ERROR_START. */
void start_positions(starter *starter, const bool *held);
void start_rates(starter *starter, const bool *held);

/* For a search that moves only some coordinates. start_try returns whether it has met the constraints. */
bool start_try(starter *starter, bool rates, const bool *held, bool warns);
bool start_is_met(starter *starter, bool rates, const bool *held);
_Noreturn void start_refuse(starter *starter); /* after start_is_met */

/* Removes the rounding from a state that is already where it should be. */
void start_polish(starter *starter, bool rates, const bool *held);

#endif
