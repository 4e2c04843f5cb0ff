/* What `cdae sweep` shares with `cdae-mpi sweep`. */
#ifndef CDAE_CLI_SWEEPING_H
#define CDAE_CLI_SWEEPING_H

#include "cli/request.h"

extern const command sweep_command;

/* What carries out the runs: this process's threads, or MPI's ranks. */
typedef struct crew crew;
struct crew {
  /* Passes on all rows after the first `skip`, in order, and fills the figures below. It may not fail the trap. */
  cdae_status (*run)(crew *crew, cdae_sweep *sweep, size_t skip, cdae_sweep_callback row, void *user,
                     cdae_error *error);
  const char *usual_threads; /* NULL for all cores */
  size_t trace_size;         /* is set for `run` */
  double ranks, threads, lanes, in_lanes, receiving_seconds;
};

/* The sweep that a request describes, with the trace that its outputs need. Sets the crew's trace_size. */
cdae_sweep *sweeping_prepare(request *request, crew *crew);

/* The whole command. */
void sweeping_perform(request *request, crew *crew);

#endif
