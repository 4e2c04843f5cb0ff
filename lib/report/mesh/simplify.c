/* Rossignac and Borrel's vertex clustering: the corners in one cell of a grid become one vertex, and a triangle stays
 * only if its corners lie in three cells. */
#include "report/mesh/mesh.h"

#include <math.h>
#include <stdlib.h>

enum { CELL_BITS = 12, COLOUR_BITS = 24, PLAIN_GREY = 0xB0B0B0 };
static const double coarsening = 0.8; /* of the cells along a side, from one try to the next */

typedef struct {
  double low[3], per_length;
} grid;

typedef struct {
  uint64_t key; /* its cell, and then its colour */
  const float *at;
  int index; /* among the mesh's corners */
} corner;

static uint64_t cell_of(const grid *grid, const float *at) {
  uint64_t made = 0;
  for (int i = 0; i < 3; i++) made = made << CELL_BITS | (uint64_t)((at[i] - grid->low[i]) * grid->per_length);
  return made;
}

static bool stays(const grid *grid, const triangle *each) {
  uint64_t a = cell_of(grid, each->corners[0]), b = cell_of(grid, each->corners[1]);
  uint64_t c = cell_of(grid, each->corners[2]);
  return a != b && b != c && c != a;
}

/* Fills in the mesh's box too. */
static grid finest_grid(const triangle_list *triangles, mesh *out) {
  grid made = {0};
  double longest = 0;
  for (int i = 0; i < 3; i++) {
    double low = INFINITY, high = -INFINITY;
    for (const triangle *each = triangles->items; each < END_OF(*triangles); each++)
      for (int k = 0; k < 3; k++) low = fmin(low, each->corners[k][i]), high = fmax(high, each->corners[k][i]);
    made.low[i] = low;
    out->centre[i] = (low + high) / 2;
    out->sides[i] = high - low;
    longest = fmax(longest, high - low);
  }
  made.per_length = longest > 0 ? ((1 << CELL_BITS) - 1) / longest : 0;
  return made;
}

static int by_key(const void *left, const void *right) {
  const corner *a = left, *b = right;
  return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->index - b->index;
}

/* At the mean of the corners. */
static void add_vertex(pool *pool, const corner *corners, int count, bool has_colours, mesh *out) {
  for (int k = 0; k < count; k++) out->corners.items[corners[k].index] = (uint16_t)(out->positions.count / 3);
  for (int i = 0; i < 3; i++) {
    double sum = 0;
    for (int k = 0; k < count; k++) sum += corners[k].at[i] - out->centre[i];
    PUSH(pool, out->positions, (int16_t)(out->sides[i] > 0 ? lround(2 * INT16_MAX * sum / count / out->sides[i]) : 0));
    if (has_colours) PUSH(pool, out->colours, (uint8_t)(corners->key >> (16 - 8 * i)));
  }
}

mesh mesh_simplify(pool *pool, const triangle_list *triangles, int most_triangles) {
  mesh made = {0};
  grid grid = finest_grid(triangles, &made);
  for (;;) {
    int kept = 0;
    for (const triangle *each = triangles->items; each < END_OF(*triangles) && kept <= most_triangles; each++)
      kept += stays(&grid, each);
    if (kept <= most_triangles) break;
    grid.per_length *= coarsening;
  }
  LIST(corner) corners = {0};
  bool has_colours = false;
  for (const triangle *each = triangles->items; each < END_OF(*triangles); each++) {
    if (!stays(&grid, each)) continue;
    has_colours |= each->colour >= 0;
    for (int k = 0; k < 3; k++) {
      uint64_t key = cell_of(&grid, each->corners[k]) << COLOUR_BITS;
      PUSH(pool, corners,
           (corner){key | (uint64_t)(each->colour < 0 ? PLAIN_GREY : each->colour), each->corners[k], corners.count});
      PUSH(pool, made.corners, 0);
    }
  }
  if (corners.count) qsort(corners.items, (size_t)corners.count, sizeof(corner), by_key);
  for (int first = 0, end = 0; first < corners.count; first = end) {
    while (end < corners.count && corners.items[end].key == corners.items[first].key) end++;
    add_vertex(pool, corners.items + first, end - first, has_colours, &made);
  }
  return made;
}
