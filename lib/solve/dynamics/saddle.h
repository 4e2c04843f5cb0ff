/* The saddle-point matrix [H G^T; G 0]: its pattern, and a pivoted LU at the workspace's last G. Unlike ldl.h, that
 * needs no positive definite H. */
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
/* Fills the factors and the diagonal for the kept rows, and factors with H = M, or without a triangle H =
 * diag(weights). */
bool saddle_factor_rows(saddle *saddle, const double *weights, const bool *kept, bool only_holonomic);
void saddle_solve(saddle *saddle); /* in the unknowns and equations as they were before S */

/* The lower triangle of [H G^T; G 0], with its whole diagonal first, then H, then G. */
pattern saddle_pattern(pool *pool, const workspace *ws, const entry_list *lower, const entry_list *jacobian);

/* Appends the positions of the entries, which may be NULL, with their rows shifted by `first_row`. */
void pattern_append(pool *pool, pattern *list, const entry_list *entries, int first_row);

/* Appends pairs of coordinates, enough to connect all that act on each other through M. */
void pattern_append_couplings(pool *pool, pattern *list, const cdae_model *model);

/* The augmented mass matrix is M plus penalty * g g^T for each marked row g of G. This lists the terms that are added
 * to its lower triangle. Each is the setting `penalty`, times the entries a and b of G. */
typedef struct {
  position at;
  int penalty, a, b;
} penalty_term;
typedef LIST(penalty_term) penalty_terms;
penalty_terms saddle_penalties(pool *pool, const entry_list *jacobian, int first_setting, const bool *augmented);

#endif
