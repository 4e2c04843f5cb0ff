/* The consistent start: first the guessed coordinates, then the guessed rates, move to the nearest point with C = 0
 * and C' = 0. The functions work on the workspace's state: on its rates if `rates` is set, and else on its coordinates.
 * `held` marks the n values that must not move, or is NULL. */
#ifndef CDAE_SOLVE_START_H
#define CDAE_SOLVE_START_H

#include "model/sizing.h"
#include "solve/log.h"

typedef struct start_search start_search;

start_search *start_new(pool *pool, workspace *ws, sizing *sizing, run_log *log);

/* Fails with CDAE_ERROR_START if the constraints cannot be met. */
void start_find(start_search *start, bool rates, const bool *held);

/* The same search, but it returns whether it has met the constraints. */
bool start_try(start_search *start, bool rates, const bool *held, bool warns);

/* Moves nothing. Fails with CDAE_ERROR_START unless the constraints are met already. */
void start_check(start_search *start, bool rates, const bool *held);

/* Removes the rounding from a state that is already where it should be. */
void start_polish(start_search *start, bool rates, const bool *held);

/* For messages, since the same search follows a set in mid-run, where there is no start and no guess. */
static inline bool start_is_past(const workspace *ws) { return ws->x[0] > 0; }
static inline const char *start_advice_on_held(const workspace *ws) {
  return start_is_past(ws) ? "what is set is held, so set other values, or fewer"
                           : "write `~` for a held value that the solver may move";
}
const char *start_subject(pool *pool, const workspace *ws, bool rates); /* "the start", or "the rates at t = 2" */

/* Whether the searches from now on leave out the rows of mech/balance.h. */
void start_skip_balances(start_search *start, bool skips);

#endif
