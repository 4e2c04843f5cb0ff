/* What to do about the switches in a problem, since Newton's method needs smooth functions. */
#ifndef CDAE_STUDY_KINKS_H
#define CDAE_STUDY_KINKS_H

#include "expr/walk.h"

/* Expressions whose largest is `root`: a and -a for abs(a), or a and b for max(a, b). Just `root`, if it has no such
 * kink. That is decided from its values at seeded random points. */
node_list kinks_pieces(pool *pool, graph *graph, node root);

/* An expression with the sign of `root`, which is smoother if that compares a length with a number. */
node kinks_without_length(graph *graph, node root);

/* The switches under the roots. */
node_list kinks_switches(pool *pool, graph *graph, node_list roots);

/* The first of the roots that jumps at a switch, or -1. All variables are of the kind VAR_WORK, and it looks at points
 * within about `units` of w. */
int kinks_find_jump(pool *pool, graph *graph, node_list roots, node switching, const double *w, const double *units,
                    int count);

#endif
