/* Finds a narrow feature (model/features.h) that a step has passed over.
 *
 * Most steps resolve every feature, which one evaluation at the step's end shows. Any other is cut into pieces that do.
 * At the end of each piece, the true slope f(t, y) is held against the slope of the step's interpolant, as in Enright's
 * defect control. If they differ by enough to matter, the step is good only up to that piece. */
#ifndef CDAE_SOLVE_HIDDEN_H
#define CDAE_SOLVE_HIDDEN_H

#include "expr/interval.h"
#include "model/features.h"
#include "solve/integrate/stepper.h"

typedef struct hidden hidden;

hidden *hidden_new(pool *pool, flow *flow); /* NULL if the equations have no feature */
void hidden_forget(hidden *hidden);         /* all of an earlier run */
feature_list hidden_features(const hidden *hidden);

/* The samples of all features at a state, with the accelerations that the dynamics last found. */
const double *hidden_sample(hidden *hidden, double t, const double *y);
void hidden_restart(hidden *hidden);

/* Right after a step from `from`. Returns the first piece before `to` that holds what the step has missed. Both ends
 * are infinite if there is none. */
interval hidden_find(hidden *hidden, stepper *stepper, double from, double to);

/* The ends of the sound pieces, if hidden_find has cut the step into any. */
double_list hidden_pieces(const hidden *hidden);

#endif
