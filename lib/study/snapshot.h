/* A sim's state as text. docs/control.md defines the format, and later releases must keep reading it. */
#ifndef CDAE_STUDY_SNAPSHOT_H
#define CDAE_STUDY_SNAPSHOT_H

#include "solve/sim.h"

/* Both may fail the sim's trap, which must be the pool's. */
char *snapshot_write(cdae_sim *sim, pool *pool);
void snapshot_restore(cdae_sim *sim, pool *scratch, const char *saved);

#endif
