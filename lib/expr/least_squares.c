#include "expr/least_squares.h"

#include "expr/build.h"

node expr_dot(graph *graph, const node *a, const node *b, long count) {
  node sum = NODE_ZERO;
  for (long i = 0; i < count; i++)
    if (a[i] != NODE_ZERO && b[i] != NODE_ZERO) sum = expr_add(graph, sum, expr_mul(graph, a[i], b[i]));
  return sum;
}

static void keep_whole(graph *graph, node *nodes, long count) {
  for (long i = 0; i < count; i++) nodes[i] = expr_unary(graph, OP_WHOLE, nodes[i]);
}

/* Modified Gram-Schmidt without square roots. It is backward stable when the right sides are taken as more columns. */
node *expr_least_squares(pool *pool, graph *graph, node *columns, long rows, long unknowns, long sides) {
  long count = unknowns + sides;
  node *shares = NEW(pool, node, count * unknowns); /* of each orthogonal column in each later one */
  keep_whole(graph, columns, count * rows);         /* for derivatives in reverse mode, which leave by this way */
  for (long k = 0; k < unknowns; k++) {
    const node *pivot = columns + k * rows;
    node inverse = expr_unary(graph, OP_INVERSE, expr_dot(graph, pivot, pivot, rows));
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
  keep_whole(graph, columns + unknowns * rows, sides * rows);
  keep_whole(graph, shares + unknowns * unknowns, sides * unknowns);
  return shares + unknowns * unknowns;
}
