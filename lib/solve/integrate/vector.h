/* SUNDIALS vectors whose operations are compiled here: Debian builds its own without optimisation. */
#ifndef CDAE_SOLVE_VECTOR_H
#define CDAE_SOLVE_VECTOR_H

#include "base/pool.h"
#include <sundials/sundials_nvector.h>

typedef struct {
  double *data;
  long size;
  struct vector_stock *stock;
  bool unmeasured;
} vector_content;

/* The first of a stock of vectors in `pool`. IDA's clones come from that stock, so they cannot fail. */
N_Vector vector_new(pool *pool, long size, SUNContext context);

/* A vector with no entries, for results that nobody reads: it costs nothing to write. */
N_Vector vector_new_sink(N_Vector like);

/* Makes `data`, which is padded, the vector's entries. */
void vector_borrow(N_Vector v, double *data);

static inline double *vector_data(N_Vector v) { return ((vector_content *)v->content)->data; }

/* From now on, the norm of v is given as 0, which saves a pass over it in each step. */
static inline void vector_waive_norm(N_Vector v) { ((vector_content *)v->content)->unmeasured = true; }

#endif
