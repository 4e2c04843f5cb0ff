/* Values of expressions in some ordinary state of a mechanism: one that meets its joints, a little way from the pose
 * as built. That pose will not do, since people build linkages at their dead centres. */
#ifndef CDAE_MECH_PROBE_H
#define CDAE_MECH_PROBE_H

#include "mech/mechanism.h"
#include <stdint.h>

/* Returns the value of each root, or NULL if no such state was found. The parameters are as declared, and whatever no
 * joint settles is drawn from the seed, which advances. */
double *probe_mechanism(pool *pool, const mechanism *source, const node *roots, int count, uint64_t *seed);

#endif
