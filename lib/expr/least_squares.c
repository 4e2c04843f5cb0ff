#include "expr/least_squares.h"

#include "expr/build.h"

node expr_dot(graph *graph, const node *a, const node *b, long count) {
  node sum = NODE_ZERO;
  for (long i = 0; i < count; i++)
    if (a[i] != NODE_ZERO && b[i] != NODE_ZERO) sum = expr_add(graph, sum, expr_mul(graph, a[i], b[i]));
  return sum;
}

/* Modified Gram-Schmidt without square roots. It is backward stable when the right sides are taken as more columns. */
node *expr_least_squares(pool *pool, graph *graph, node *columns, long rows, long unknowns, long sides) {
  long count = unknowns + sides;
  node *shares = NEW(pool, node, count * unknowns); /* of each orthogonal column in each later one */
  for (long k = 0; k < unknowns; k++) {
    const node *pivot = columns + k * rows;
    node inverse = expr_div(graph, NODE_ONE, expr_dot(graph, pivot, pivot, rows));
    for (long j = k + 1; j < count; j++) {
      node *column = columns + j * rows;
      node share = shares[j * unknowns + k] = expr_mul(graph, expr_dot(graph, pivot, column, rows), inverse);
      for (long i = 0; i < rows && share != NODE_ZERO; i++)
        column[i] = expr_sub(graph, column[i], expr_mul(graph, share, pivot[i]));
    }
  }
  for (node *x = shares + unknowns * unknowns; x < shares + count * unknowns; x += unknowns)
    for (long k = unknowns - 1; k >= 0; k--)
      for (long i = 0; i < k; i++) x[i] = expr_sub(graph, x[i], expr_mul(graph, shares[k * unknowns + i], x[k]));
  return shares + unknowns * unknowns;
}
