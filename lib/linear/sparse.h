/* The pattern of a sparse matrix. Its values lie in an array beside it; entries at one position add up. */
#ifndef CDAE_LINEAR_SPARSE_H
#define CDAE_LINEAR_SPARSE_H

#include "base/pool.h"

typedef struct {
  int row, column;
} position;

typedef LIST(position) pattern;

/* Column by column, each position once, with rising rows. */
typedef struct {
  int *start, *rows;
  int *index; /* where each entry of the pattern went */
} compressed;

compressed sparse_compress(pool *pool, int size, const pattern *pattern);

/* Appends each position once to `merged`, which is empty, and returns where each entry of `all` went. */
int *sparse_merge(pool *pool, int size, const pattern *all, pattern *merged);

/* Labels each of `size` vertices with a vertex of its connected part. Entries that reach beyond `size` are ignored. */
int *sparse_components(pool *pool, int size, const pattern *pattern);

#endif
