/* Dry friction that sticks. Its switch sign(g), where g is the speed of slip, then slides in Filippov's sense: it takes
 * the share s between -1 and 1 that keeps g at 0. So g = 0 is a constraint on the rates, and s is its multiplier. */
#ifndef CDAE_STUDY_FRICTION_H
#define CDAE_STUDY_FRICTION_H

#include "study/control/residuals.h"

typedef struct {
  node sign; /* in the written equations */
  double share;
} friction;
typedef LIST(friction) friction_list;

enum { FIRST_SHARE = 1 }; /* share k is variable FIRST_SHARE + k of the kind VAR_WORK */

static inline node friction_slip(const graph *graph, friction friction) { return graph_at(graph, friction.sign).a; }
static inline bool friction_is_at_limit(friction friction) { return fabs(friction.share) > 1 - 1e-9; }

/* Every sign of rates in the forces. */
friction_list friction_switches(pool *pool, workspace *ws);

/* For written expressions: puts the shares in place of these switches, and loads them into the workspace. */
rewriter *friction_rewriter(pool *pool, workspace *ws, friction_list frictions);

/* The rest is in friction_state.c. `units` are those of the state. */

/* The switches that stick wherever the mechanism rests. */
friction_list friction_at_rest(pool *pool, workspace *ws, const double *units);

/* Those that stick at the workspace's variables, the ones at their limit last. Their shares are taken from `known`, or
 * without that from the accelerations and the multipliers. */
friction_list friction_stuck(pool *pool, workspace *ws, const double *units, const friction_list *known);

/* For each slip, the distance slipped, to first order in the coordinates; or 0 if the slip is the rate of no such
 * distance.
 */
node *slip_distances(pool *pool, workspace *ws, const double *units, const node *slips, int count);

#endif
