#include "linear/sparse.h"

/* A stable counting sort of the entries in `from`. */
static int *sorted(pool *pool, int size, const pattern *pattern, const int *from, bool by_column) {
  int *next = NEW(pool, int, size + 1);
  int *to = NEW(pool, int, pattern->count);
  for (int k = 0; k < pattern->count; k++) next[1 + (by_column ? pattern->items[k].column : pattern->items[k].row)]++;
  for (int i = 0; i < size; i++) next[i + 1] += next[i];
  for (int k = 0; k < pattern->count; k++) {
    int entry = from ? from[k] : k;
    to[next[by_column ? pattern->items[entry].column : pattern->items[entry].row]++] = entry;
  }
  return to;
}

compressed sparse_compress(pool *owner, int size, const pattern *pattern) {
  compressed made = {NEW(owner, int, size + 1), NEW(owner, int, pattern->count), NEW(owner, int, pattern->count)};
  pool *scratch = pool_child(owner);
  const int *order = sorted(scratch, size, pattern, sorted(scratch, size, pattern, NULL, false), true);
  position last = {-1, -1};
  for (int k = 0, count = 0; k < pattern->count; k++) {
    position each = pattern->items[order[k]];
    if (each.row != last.row || each.column != last.column) {
      made.rows[count++] = each.row;
      made.start[each.column + 1]++;
    }
    made.index[order[k]] = count - 1;
    last = each;
  }
  for (int i = 0; i < size; i++) made.start[i + 1] += made.start[i];
  pool_free(scratch);
  return made;
}

int *sparse_merge(pool *pool, int size, const pattern *all, pattern *merged) {
  compressed found = sparse_compress(pool, size, all);
  for (int column = 0; column < size; column++)
    for (int k = found.start[column]; k < found.start[column + 1]; k++)
      PUSH(pool, *merged, (position){found.rows[k], column});
  return found.index;
}

static int root_of(int *parent, int vertex) {
  while (parent[vertex] != vertex) vertex = parent[vertex] = parent[parent[vertex]];
  return vertex;
}

int *sparse_components(pool *pool, int size, const pattern *pattern) {
  int *parent = NEW(pool, int, size);
  for (int i = 0; i < size; i++) parent[i] = i;
  for (int k = 0; k < pattern->count; k++) {
    position each = pattern->items[k];
    if (each.row >= size || each.column >= size) continue;
    int root = root_of(parent, each.column);
    parent[root_of(parent, each.row)] = root;
  }
  for (int i = 0; i < size; i++) parent[i] = root_of(parent, i);
  return parent;
}
