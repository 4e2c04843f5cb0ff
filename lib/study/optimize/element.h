/* A smooth function at some points of one interval, by that interval's own unknowns. Every interval has the same
 * pattern of derivatives, so it is found once, and the work of an iteration is linear in the mesh. */
#ifndef CDAE_STUDY_ELEMENT_H
#define CDAE_STUDY_ELEMENT_H

#include "linear/sparse.h"
#include "study/optimize/course.h"

/* An interval's unknowns are the length and the start of its phase, its block of the course, and the parameters. */
enum { LOCAL_LENGTH, LOCAL_START, LOCAL_BLOCK };
enum { NO_ROW = -1 };

typedef struct {
  double offset, share; /* where it starts in its phase, and its length, as shares of that */
  double *x;
} interval;

typedef struct chain chain;
chain *chain_new(pool *pool, const stage_layout *at, bool times_move);

typedef struct {
  const smooth *function;
  chain *chain;
  int first_point, end_point;
  int *rows, row_count; /* by point and term: its row among the element's, or a cubic's first; or NO_ROW */
  position *sources;    /* by row: its point or coefficient, and its term */
  double *weights;      /* by term, in the cost */
  pattern jacobian, hessian;
  int *places[2]; /* of each contribution to those, in the order in which they are made */
} element;

/* In an elastic program, the dropped terms get rows, and the equalities of all times none. */
element element_new(pool *pool, chain *chain, const smooth *function, int first_point, int end_point, bool is_elastic);

/* These add to their results. The gradient is by the interval's unknowns. */
void element_values(const element *self, const interval *where, double *cost, double *rows);
void element_slopes(const element *self, const interval *where, double *gradient, double *jacobian);
void element_bends(const element *self, const interval *where, double cost_weight, const double *duals,
                   double *hessian);

/* The gradient by w of the cost and the weighted rows at one point. It lasts until the next call. */
const double *element_gradient(const element *self, const interval *where, int point, double cost_weight,
                               const double *duals);

#endif
