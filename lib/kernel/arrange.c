#include "kernel/arrange.h"

/* A copy costs one scattered fetch and a store, so it pays from the third fetch on. */
enum { FETCHES_WORTH_A_COPY = 3 };

/* A merge sort with the comparison inlined. With qsort, sorting would be most of the time of building a tape. */
static void sort_keys(keyed *items, keyed *spare, int count) {
  int sorted = 1;
  while (sorted < count && items[sorted - 1].key <= items[sorted].key) sorted++;
  for (int width = 1; width < count && sorted < count; width *= 2) {
    for (int low = 0; low + width < count; low += 2 * width) {
      int middle = low + width;
      int high = count - middle < width ? count : middle + width;
      if (items[middle - 1].key <= items[middle].key) continue;
      COPY(spare, items + low, width);
      for (int i = 0, j = middle, to = low; i < width; to++)
        items[to] = j < high && items[j].key < spare[i].key ? items[j++] : spare[i++];
    }
  }
}

/* The upper half of the key is a hash of the operands' distances from the lowest of them, and the lower half is that
 * lowest register. An operand that all copies share, such as a parameter, is hashed by its register instead. */
static uint64_t key_by_distances(const arranger *arranger, const int *operands) {
  tape_kind kind = arranger->kind;
  if (kind == TAPE_LOAD) return (uint64_t)(operands[0] % arranger->stride + 1) << 32 | (uint32_t)operands[0];
  uint32_t first = INT32_MAX;
  uint32_t shape = 0;
  for (int k = 0; k < tape_operands(kind); k++)
    if ((uint32_t)arranger->targets[operands[k]] < first) first = (uint32_t)arranger->targets[operands[k]];
  for (int k = 0; k < tape_operands(kind); k++) {
    int target = arranger->targets[operands[k]];
    shape = (shape + (uint32_t)target - (target < 0 ? 0 : first)) * 0x9E3779B1U + 1;
  }
  return (uint64_t)(shape | 1) << 32 | first;
}

static const int *operands_at(const arranger *arranger, int i) {
  return arranger->members[arranger->group[i].index].operands;
}

/* Finds or adds the cell of a key's shape. The table has 2^bits cells, at least twice as many as there are keys. */
static tally *tally_of(tally *table, int bits, uint64_t key) {
  uint32_t shape = (uint32_t)(key >> 32);
  uint32_t at = shape * 0x9E3779B1U >> (32 - bits);
  while (table[at].count && table[at].shape != shape) at = (at + 1) & ((1U << bits) - 1);
  table[at].shape = shape;
  return &table[at];
}

/* Groups the first `count` instructions by shape, and sorts each group by its lowest operand. A shape with fewer than
 * `least` instructions joins the strays. Grouping keeps the order in which the model's loops made them, so most groups
 * are sorted already. */
static void sort_statements(arranger *arranger, int count, int least) {
  int bits = 1;
  while (1L << bits < 2L * count) bits++;
  keyed *group = arranger->group;
  const keyed *given = COPY(arranger->spare, group, count);
  tally *table = ZERO(arranger->tallies, 1L << bits);
  for (int i = 0; i < count; i++) tally_of(table, bits, given[i].key)->count++;
  arranger->strays = 0;
  for (int i = 0, end = count; i < count; i++) {
    tally *own = tally_of(table, bits, given[i].key);
    if (own->count < least) {
      group[arranger->strays++] = (keyed){given[i].key & UINT32_MAX, given[i].index};
      continue;
    }
    if (!own->placed) own->start = end -= own->count;
    group[own->start + own->placed++] = given[i];
  }
  for (int low = 0, high = 0; low < count; low = high) {
    while (high < count && group[high].key >> 32 == group[low].key >> 32) high++;
    sort_keys(group + low, arranger->spare, high - low);
  }
}

void arrange_by_distances(arranger *arranger) {
  for (int i = 0; i < arranger->count; i++)
    arranger->group[i].key = key_by_distances(arranger, operands_at(arranger, i));
  sort_statements(arranger, arranger->count, SHORTEST_LOOP);
}

int_list arrange_find_scattered(pool *pool, const arranger *arranger) {
  int_list found = {0};
  for (int i = 0; i < arranger->strays; i++) {
    for (int k = 0; k < tape_operands(arranger->kind); k++) {
      int job = operands_at(arranger, i)[k];
      bool jumps = arranger->statements[job] != arranger->statements[operands_at(arranger, i ? i - 1 : 1)[k]];
      if (!jumps || arranger->targets[job] < 0 || arranger->counts[job] == FETCHES_WORTH_A_COPY) continue;
      if (arranger->counts[job]++ == 0) PUSH(pool, found, job);
    }
  }
  int kept = 0;
  for (int i = 0; i < found.count; i++) {
    int job = found.items[i];
    if (arranger->counts[job] == FETCHES_WORTH_A_COPY) found.items[kept++] = job;
    arranger->counts[job] = 0;
  }
  found.count = kept;
  return found;
}

void arrange_by_origins(arranger *arranger) {
  for (int i = 0; i < arranger->strays; i++) {
    uint32_t origin = 0;
    for (int k = 0; k < tape_operands(arranger->kind); k++)
      origin = (origin + (uint32_t)arranger->statements[operands_at(arranger, i)[k]]) * 0x9E3779B1U + 1;
    arranger->group[i].key |= (uint64_t)(origin | 1) << 32;
  }
  sort_statements(arranger, arranger->strays, SHORTEST_STRIDED_LOOP);
}
