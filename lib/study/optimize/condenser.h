/* Which entries of a whole program go where in its condensed one; for condense.c and condenser.c. */
#ifndef CDAE_STUDY_CONDENSER_H
#define CDAE_STUDY_CONDENSER_H

#include "study/optimize/condense.h"

enum { NONE = -1 };

/* An entry of the whole Jacobian or Hessian, and its place in one of a group's matrices. */
typedef struct {
  int source, row, column;
} tie;
typedef LIST(tie) tie_list;

typedef struct {
  nlp_group group;
  int size;
  int_list columns, readers; /* the kept unknowns that it meets, and the kept rows that read it */
  tie_list own, by_columns, in_readers, bends, mixed_bends; /* A, dF/dx, dg/de, L'' by (e, e), and by (e, x) */
  double *factors, *slopes /* S, row by row */, *anchor /* e and x, where S was found */;
  int *pivots;
  int first_slope, first_bend; /* among the contributions to the small program's matrices */
} block_plan;

/* Where an unknown or a row of the whole program goes: to an index of the small one, or of a block. */
typedef struct {
  int block, index;
} home;

typedef struct {
  pool *pool;
  nlp *whole, small;
  block_plan *blocks;
  int count;
  home *unknowns, *rows;
  tie_list direct[2]; /* entries between what is kept, in the Jacobian and the Hessian */
  int *places[2];     /* of each contribution; the direct ones come first */
  double *x, cost, *values, *gradient, *jacobian, *hessian, *duals; /* of the whole */
  double *seen;                                                     /* the small x of those values */
  bool is_settled, has_factors, has_anchor;
  bool has_moved; /* since the slopes were found, so that the whole Jacobian may be of another point */
  double *work, *second_factors;
  int *second_pivots;
} condenser;

/* `left_out` marks rows. The small program has no functions yet. */
condenser *condenser_new(pool *pool, nlp *whole, group_list groups, const bool *left_out);

#endif
