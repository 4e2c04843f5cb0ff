/* Saves calls of sin and cos. Drives of one frequency often differ only in their phase, as the legs of a robot or the
 * cranks of an engine do. By
 *   sin(u + c) = sin u cos c + cos u sin c,
 * where c is constant during a run, each evaluation needs only sin u and cos u for all of them. */
#ifndef CDAE_EXPR_PHASES_H
#define CDAE_EXPR_PHASES_H

#include "expr/graph.h"

/* Returns the roots with that formula applied. It is applied where u depends on time alone, several waves share it, and
 * the wave is only added up or multiplied by constants. */
node *share_phases(pool *pool, graph *graph, const node *roots, int count);

#endif
