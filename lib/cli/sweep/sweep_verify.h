/* --verify for a sweep: a few of its runs, done again more tightly. */
#ifndef CDAE_CLI_SWEEP_VERIFY_H
#define CDAE_CLI_SWEEP_VERIFY_H

#include "cli/sweep/sweep_table.h"

/* `twin` is a second sweep with the same settings, which this tightens. Tells the user the worst, and returns each
 * field's largest difference; NaN where no run could be compared. */
const double *sweep_verify(const sweep_table *table, cdae_sweep *sweep, cdae_sweep *twin);

#endif
