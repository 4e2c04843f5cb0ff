/* What the two halves of fuse.h share. */
#ifndef CDAE_SOLVE_FUSE_TERMS_H
#define CDAE_SOLVE_FUSE_TERMS_H

#include "solve/dynamics/eliminate.h"
#include "solve/dynamics/fuse.h"
#include "solve/dynamics/plan.h"

/* The terms that a solve works on. In a tree they are those of its speeds, so a ball has three unknowns and needs no
 * row. The fourth of its places is spare. */
typedef struct {
  const equations *equations;
  const int *balls;  /* of the rows, as in the tree; NULL where the terms are those of the rates */
  const bool *gated; /* as in the plan; their entries of G are 0 unless they are kept */
} terms;

terms terms_of(pool *pool, const workspace *ws, const plan *plan);
node row_gated(const workspace *ws, terms terms, int row, node value); /* 0 while a gated row is not kept */

static inline int ball_of(terms terms, int row) { return terms.balls ? terms.balls[row] : DROPPED; }

/* Factors [H G^T; G 0] over the rows in use. Any other row gets a pivot of 1 and no entries. The result's plan is NULL
 * if the work would be too large. */
factored factor_saddle(pool *pool, const workspace *ws, terms terms, const entry_list *lower, const bool *used);

#endif
