/* The error of a run, estimated by a tighter one. */
#ifndef CDAE_STUDY_VERIFY_H
#define CDAE_STUDY_VERIFY_H

#include "solve/sim.h"

options verify_options(const options *usual); /* those of the tighter run */

/* For each column, the largest difference over the rows of a run from the start. The sim itself does not move. */
void verify_run(pool *pool, const cdae_sim *sim, double until, double every, double *errors);

#endif
