/* Drives of one frequency often differ in their phase alone, as the legs of a robot or the cranks of an engine do.
 * By sin(u + c) = sin u cos c + cos u sin c, all of them need one sine and one cosine that change. */
#ifndef CDAE_EXPR_PHASES_H
#define CDAE_EXPR_PHASES_H

#include "expr/graph.h"

/* The roots, so rewritten wherever u depends on time alone, c is fixed, the wave has a fixed gain, and that saves
 * calls. */
node *share_phases(pool *pool, graph *graph, const node *roots, int count);

#endif
