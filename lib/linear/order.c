/* Orders the elimination in three stages.
 *   1. The small diagonal blocks of H go first, which leaves the Schur complement G H^-1 G^T on the multipliers.
 *   2. Cyclic reduction: each round takes multipliers that have at most two neighbours, and no two of them adjacent.
 *      A chain halves in each round. The eliminations of one round are independent, so they can run as loops.
 *   3. AMD orders the rest. */
#include "linear/order.h"

#include <amd.h>

enum {
  /* Eliminating a block couples all the multipliers that touch it. Past these sizes, AMD may find less fill. */
  LARGEST_BLOCK = 24,
  MOST_BLOCK_NEIGHBOURS = 100,
  LEAST_ROUND = 8 /* the rounds go on while each removes more than 1 in this many of the unknowns that are left */
};

typedef struct {
  pool *pool;
  int primal, size;
  pattern edges; /* of what is left, in both directions */
  int *order, count;
  bool *placed;
} ordering;

static void place_next(ordering *ordering, int vertex) {
  ordering->order[ordering->count++] = vertex;
  ordering->placed[vertex] = true;
}

static void join(ordering *ordering, pattern *edges, int a, int b) {
  if (a == b) return;
  PUSH(ordering->pool, *edges, (position){a, b});
  PUSH(ordering->pool, *edges, (position){b, a});
}

static void join_all(ordering *ordering, pattern *edges, const int *vertices, int count) {
  for (int i = 0; i < count; i++)
    for (int j = 0; j < i; j++) join(ordering, edges, vertices[i], vertices[j]);
}

static void place_small_blocks(ordering *ordering, const pattern *entries) {
  pool *pool = ordering->pool;
  int primal = ordering->primal;
  const int *block = sparse_components(pool, primal, entries);
  int *members = NEW(pool, int, primal);
  pattern touching = {0};
  for (int i = 0; i < primal; i++) members[block[i]]++;
  for (int k = 0; k < entries->count; k++) {
    position each = entries->items[k];
    if (each.row >= primal && each.column < primal) PUSH(pool, touching, (position){each.row, block[each.column]});
  }
  compressed duals = sparse_compress(pool, ordering->size, &touching);
  for (int i = 0; i < primal; i++) {
    int count = duals.start[block[i] + 1] - duals.start[block[i]];
    if (members[block[i]] > LARGEST_BLOCK || count > MOST_BLOCK_NEIGHBOURS) continue;
    place_next(ordering, i);
    if (block[i] == i) join_all(ordering, &ordering->edges, duals.rows + duals.start[i], count);
  }
  for (int k = 0; k < entries->count; k++) {
    position each = entries->items[k];
    if (!ordering->placed[each.row] && !ordering->placed[each.column])
      join(ordering, &ordering->edges, each.row, each.column);
  }
}

/* One round of cyclic reduction. Returns whether another is worth doing. */
static bool contract(ordering *ordering) {
  pool *scratch = pool_child(ordering->pool);
  compressed near = sparse_compress(scratch, ordering->size, &ordering->edges);
  bool *blocked = NEW(scratch, bool, ordering->size);
  int before = ordering->count;
  ordering->edges.count = 0;
  for (int v = ordering->primal; v < ordering->size; v++) {
    const int *neighbours = near.rows + near.start[v];
    int degree = near.start[v + 1] - near.start[v];
    if (ordering->placed[v] || blocked[v] || degree > 2 || (degree && neighbours[0] < ordering->primal)) continue;
    place_next(ordering, v);
    for (int k = 0; k < degree; k++) blocked[neighbours[k]] = true;
    join_all(ordering, &ordering->edges, neighbours, degree);
  }
  for (int v = 0; v < ordering->size; v++)
    for (int k = near.start[v]; k < near.start[v + 1] && !ordering->placed[v]; k++)
      if (!ordering->placed[near.rows[k]]) PUSH(ordering->pool, ordering->edges, (position){near.rows[k], v});
  pool_free(scratch);
  return ordering->count < ordering->size && LEAST_ROUND * (ordering->count - before) > ordering->size - before;
}

/* Follows AMD's order, but holds each multiplier back until all the primal unknowns that it touches are placed. Before
 * that, its pivot might be 0. */
static void place_rest(ordering *ordering) {
  compressed near = sparse_compress(ordering->pool, ordering->size, &ordering->edges);
  int *proposed = NEW(ordering->pool, int, ordering->size);
  if (amd_order(ordering->size, near.start, near.rows, proposed, NULL, NULL) < AMD_OK)
    fail(pool_trap(ordering->pool), CDAE_ERROR_MEMORY, "out of memory");
  int *awaited = NEW(ordering->pool, int, ordering->size); /* by each multiplier: its neighbours in H, and its turn */
  for (int v = ordering->primal; v < ordering->size; v++) {
    awaited[v] = 1;
    for (int k = near.start[v]; k < near.start[v + 1]; k++) awaited[v] += near.rows[k] < ordering->primal;
  }
  for (int i = 0; i < ordering->size; i++) {
    int v = proposed[i];
    if (ordering->placed[v] || (v >= ordering->primal && --awaited[v])) continue;
    place_next(ordering, v);
    for (int k = near.start[v]; k < near.start[v + 1] && v < ordering->primal; k++)
      if (near.rows[k] >= ordering->primal && --awaited[near.rows[k]] == 0) place_next(ordering, near.rows[k]);
  }
}

int *order_saddle(pool *owner, int primal, int size, const pattern *pattern) {
  pool *scratch = pool_child(owner);
  ordering ordering = {scratch, primal, size, {0}, NEW(owner, int, size), 0, NEW(scratch, bool, size)};
  place_small_blocks(&ordering, pattern);
  while (contract(&ordering)) {
  }
  if (ordering.count < size) place_rest(&ordering);
  pool_free(scratch);
  return ordering.order;
}
