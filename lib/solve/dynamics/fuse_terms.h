/* What the two halves of fuse.h share. */
#ifndef CDAE_SOLVE_FUSE_TERMS_H
#define CDAE_SOLVE_FUSE_TERMS_H

#include "solve/dynamics/eliminate.h"
#include "solve/dynamics/fuse.h"

/* The terms that a solve works on. In a tree they are those of its speeds, so a ball has three unknowns and needs no
 * row. The fourth of its places is spare. */
typedef struct {
  const equations *equations;
  const int *balls; /* of the rows, as in the tree; NULL where the terms are those of the rates */
} terms;

static inline terms terms_of(const workspace *ws) {
  const reduction *reduction = ws->model->reduction;
  return reduction ? (terms){&ws->model->in_speeds, reduction->tree->balls_of_rows} : (terms){&ws->model->live, NULL};
}

static inline int ball_of(terms terms, int row) { return terms.balls ? terms.balls[row] : DROPPED; }

/* Factors [H G^T; G 0] over the rows in use. Any other row gets a pivot of 1 and no entries. The result's plan is NULL
 * if the work would be too large. */
factored factor_saddle(pool *pool, const workspace *ws, terms terms, const entry_list *lower, const bool *used);

#endif
