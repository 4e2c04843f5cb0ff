/* The streams of noise(). Each use has a counter in the state, and its next draw is a function of that alone. So the
 * numbers depend on no solver, and a saved state holds them. */
#ifndef CDAE_SOLVE_DRAWS_H
#define CDAE_SOLVE_DRAWS_H

#include "solve/state.h"

void draws_seed(state *state, uint64_t seed, long run); /* each run of a sweep has its own; any other is run 0 */
void draws_load(const state *state, workspace *ws);     /* after the counters have been set */
int_list draws_under(pool *pool, workspace *ws, const node *roots, int count);
void draws_advance(state *state, workspace *ws, int_list used);

#endif
