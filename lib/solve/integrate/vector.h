/* SUNDIALS vectors whose operations are compiled here: Debian builds its own without optimisation. */
#ifndef CDAE_SOLVE_VECTOR_H
#define CDAE_SOLVE_VECTOR_H

#include "solve/integrate/backlog.h"
#include <sundials/sundials_nvector.h>

typedef struct {
  double *data;
  long size;
  struct vector_stock *stock;
  backlog *backlog; /* if the vectors are long */
  bool unmeasured;
} vector_content;

/* The first of a stock of vectors in `pool`. IDA's clones come from that stock, so they cannot fail. */
N_Vector vector_new(pool *pool, long size, SUNContext context);

/* A vector with no entries, for results that nobody reads: it costs nothing to write. */
N_Vector vector_new_sink(N_Vector like);

/* Makes `data`, which is padded, the vector's entries. */
void vector_borrow(N_Vector v, double *data);

/* Call it again after any operation: that of a long vector may not have run yet. */
static inline double *vector_data(N_Vector v) {
  const vector_content *content = v->content;
  if (content->backlog) backlog_clear(content->backlog);
  return content->data;
}

/* For a caller who will write every entry before reading any. */
static inline double *vector_overwrite(N_Vector v) {
  const vector_content *content = v->content;
  if (content->backlog) backlog_cancel(content->backlog, content->data);
  return vector_data(v);
}

/* From now on, the norm of v may be given as 0. That of a long vector would also end a pass through memory. */
static inline void vector_waive_norm(N_Vector v) { ((vector_content *)v->content)->unmeasured = true; }

#endif
