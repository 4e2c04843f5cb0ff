/* atan2 jumps between pi and -pi, and no event marks that. A run steps through the jump, but its derivatives would miss
 * that the jump's time moves. So they fail by name where the motion feels one. */
#ifndef CDAE_SOLVE_WRAPS_H
#define CDAE_SOLVE_WRAPS_H

#include "model/workspace.h"

typedef struct wraps wraps;

wraps *wraps_new(pool *pool, workspace *ws); /* NULL if the equations hold no atan2 */

/* Reads the angles at a state. If the motion `continues` from the last one, it fails on a jump between the two. */
void wraps_follow(wraps *self, double t, const double *y, bool continues);

#endif
