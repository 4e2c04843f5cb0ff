/* Complementarity problems of contact: forces z, and the motions w = W z + b that they cause, where W is positive
 * semidefinite. The rows come in cones, each with a law. Where W is singular, the z of least squares is found. */
#ifndef CDAE_LINEAR_COMPLEMENTARITY_H
#define CDAE_LINEAR_COMPLEMENTARITY_H

#include <stdbool.h>

/* The limit of a cone is L = offset + (its first row of D) z. */
typedef enum {
  LAW_FREE,  /* z = 0 */
  LAW_HOLD,  /* w = 0 */
  LAW_PUSH,  /* side z >= 0, side w >= 0, and one of them is 0 */
  LAW_STICK, /* w = 0 and |z| <= L, or else z = -L w/|w| */
  LAW_SLIP   /* z = -L heading */
} cone_law;

typedef struct {
  cone_law law;
  int first, size, side;
  double offset;
} cone;

typedef struct {
  int size, cone_count;
  const cone *cones;
  const double *W, *D; /* row by row; D may be NULL */
  const double *b, *heading;
  const double *allowed; /* of each row: a w that the data's own errors may leave, where no z removes it */
  double doubt;          /* more of that, as a share of the largest b */
  double mobility;       /* the size that W would have, in case it is 0 */
  double *z;             /* a guess, and then the answer */
  double *w, *scale;     /* results; the second is the size of the terms that w is rounded against */
  double *work;          /* of complementarity_room */
  int *pivots;           /* one for each row */
} complementarity;

static inline long complementarity_room(long size) { return size * (size + 7); }

/* False if it finds no solution. It allocates nothing. */
bool complementarity_solve(const complementarity *problem);

double complementarity_limit(const complementarity *problem, const cone *cone);

#endif
