/* The derivatives of a list of expressions in many directions at once: vector forward mode, with the local partial
 * derivatives multiplied out beforehand (Griewank and Reese's vertex elimination, in part).
 *
 * An ordinary kernel finds the values and the coefficients, once for all directions. What is left is linear: each
 * intermediate and each result is a short weighted sum of rows, and a row holds one number for each direction. */
#ifndef CDAE_KERNEL_DIFFERENTIAL_H
#define CDAE_KERNEL_DIFFERENTIAL_H

#include "kernel/kernel.h"

/* A row for each variable: how it changes in each direction. */
typedef struct {
  layout layout;
  long width;   /* of a row: the directions, and zeros up to a whole vector */
  bool *varies; /* of each variable; any other's row is never read. Fill it before making a differential. */
  double *rows;
} changes;

changes *changes_new(pool *pool, const layout *layout, int directions);

/* Zeroed room for so many numbers in rows, placed so that no vector lies across two lines of the cache. */
double *changes_room(pool *pool, long count);

static inline double *changes_of(const changes *changes, variable_kind kind, int index) {
  return changes->rows + (changes->layout.start[kind] + index) * changes->width;
}
void changes_allow(changes *changes, variable_kind kind, int first, int count);

typedef struct {
  kernel *kernel;
  int count;      /* of roots */
  double *values; /* of the roots at the last run, and then a coefficient for each term */
  long width;
  int inner_count;        /* intermediate sums, which come before those of the roots */
  double *inner;          /* their rows */
  int *ends;              /* of each sum, among the terms */
  const double **sources; /* of each term: its row */
} differential;

/* An expression with the value of n, which a differential takes as a constant. It costs nothing there. */
node differential_freeze(graph *graph, node n);

/* It adds to the graph. `hot` is as for kernel_new. */
differential *differential_new(pool *pool, engine *engine, graph *graph, const changes *changes, const node *roots,
                               int count, bool hot);

/* Fills a row of `out` for each root, at the variables x, and returns whether all are finite. A term with a factor of 0
 * counts as 0, even if the other is not finite. `out` must not overlap a row that it reads. Never fails. */
bool differential_run(differential *self, const double *x, double *out);

/* The same from what its kernel has given, here or elsewhere. */
bool differential_apply(const differential *self, const double *values, double *out);

#endif
