/* SUNDIALS vectors whose operations are compiled here: Debian builds its own without optimisation. */
#ifndef CDAE_SOLVE_VECTOR_H
#define CDAE_SOLVE_VECTOR_H

#include "solve/step/backlog.h"
#include <sundials/sundials_nvector.h>

typedef struct {
  double *data;
  long size;
  struct vector_stock *stock;
  backlog *backlog; /* if the vectors are long */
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

#endif
