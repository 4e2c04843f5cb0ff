/* A pivoted solver for [H G^T; G 0] + diagonal, at the workspace's last G. It assumes nothing of H or G. */
#ifndef CDAE_SOLVE_SADDLE_H
#define CDAE_SOLVE_SADDLE_H

#include "linear/lu.h"
#include "model/workspace.h"

typedef struct {
  const workspace *ws;
  const entry_list *lower; /* H's triangle, or NULL */
  lu *lu;
  double *values;
  /* The caller fills these, n + m of each. The matrix is S [H G^T; G 0] S + diagonal, so a factor of 0 in S with a
   * diagonal of 1 leaves an unknown out. */
  double *factors, *diagonal;
  double *x; /* the right side, and then the solution */
} saddle;

saddle *saddle_new(pool *pool, const workspace *ws, const entry_list *lower);
bool saddle_factor(saddle *saddle, const double *lower_values);
void saddle_solve(saddle *saddle); /* in the unknowns and equations as they were before S */

/* The lower triangle of [H G^T; G 0], with its whole diagonal first, then H, then G. */
pattern saddle_pattern(pool *pool, const workspace *ws, const entry_list *lower, const entry_list *jacobian);

#endif
