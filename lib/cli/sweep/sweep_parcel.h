/* A batch of a sweep's rows as bytes, to be sent to another process of the same build. */
#ifndef CDAE_CLI_SWEEP_PARCEL_H
#define CDAE_CLI_SWEEP_PARCEL_H

#include <cdae/cdae.h>

typedef struct {
  size_t first, count;
} batch;

/* The rows follow: each is its numbers, its reason and its warning, padded to a whole number of doubles. */
typedef struct {
  size_t size; /* in bytes, rows included */
  size_t fields, trace_size, rows;
  double seconds, threads, lanes, in_lanes;
  cdae_error error;
} parcel;

/* Does the runs. The caller frees the parcel, which is NULL where there is no memory. */
parcel *parcel_fill(cdae_sweep *sweep, size_t trace_size, batch batch);

/* Passes on the rows until the callback cancels, and returns whether it has. */
int parcel_deliver(const parcel *parcel, cdae_sweep_callback row, void *user);

#endif
