#include "study/optimize/condenser.h"

static int index_in(pool *pool, int_list *list, int value) {
  for (int i = list->count - 1; i >= 0; i--)
    if (list->items[i] == value) return i;
  PUSH(pool, *list, value);
  return list->count - 1;
}

static void sort_entries(condenser *self) {
  pool *pool = self->pool;
  for (int k = 0; k < self->whole->jacobian.count; k++) {
    position at = self->whole->jacobian.items[k];
    home row = self->rows[at.row], column = self->unknowns[at.column];
    if (row.index == NONE || column.index == NONE) continue;
    block_plan *block = row.block != NONE      ? &self->blocks[row.block]
                        : column.block != NONE ? &self->blocks[column.block]
                                               : NULL;
    tie made = {k, row.index, column.index};
    if (block && column.block == NONE) made.column = index_in(pool, &block->columns, at.column);
    if (block && row.block == NONE) made.row = index_in(pool, &block->readers, at.row);
    tie_list *list = !block                 ? &self->direct[0]
                     : row.block == NONE    ? &block->in_readers
                     : column.block == NONE ? &block->by_columns
                                            : &block->own;
    PUSH(pool, *list, made);
  }
  for (int k = 0; k < self->whole->hessian.count; k++) {
    position at = self->whole->hessian.items[k];
    if (self->unknowns[at.row].block == NONE) at = (position){at.column, at.row};
    home row = self->unknowns[at.row], column = self->unknowns[at.column];
    if (row.index == NONE || column.index == NONE) continue;
    block_plan *block = row.block != NONE ? &self->blocks[row.block] : NULL;
    tie made = {k, row.index,
                block && column.block == NONE ? index_in(pool, &block->columns, at.column) : column.index};
    tie_list *list = !block ? &self->direct[1] : column.block == NONE ? &block->mixed_bends : &block->bends;
    PUSH(pool, *list, made);
  }
}

static position lower(int i, int j) { return (position){i > j ? i : j, i > j ? j : i}; }

static void plan_matrices(condenser *self) {
  pool *pool = self->pool;
  pattern all[2] = {0};
  for (const tie *each = self->direct[0].items; each < END_OF(self->direct[0]); each++)
    PUSH(pool, all[0], (position){each->row, each->column});
  for (const tie *each = self->direct[1].items; each < END_OF(self->direct[1]); each++)
    PUSH(pool, all[1], lower(each->row, each->column));
  long room = 0, largest = 0;
  for (block_plan *block = self->blocks; block < self->blocks + self->count; block++) {
    long size = block->size, columns = block->columns.count;
    const int *kept = block->columns.items;
    block->first_slope = all[0].count;
    block->first_bend = all[1].count;
    for (const int *row = block->readers.items; row < END_OF(block->readers); row++)
      for (long c = 0; c < columns; c++)
        PUSH(pool, all[0], (position){self->rows[*row].index, self->unknowns[kept[c]].index});
    for (long i = 0; i < columns; i++)
      for (long j = 0; j <= i; j++)
        PUSH(pool, all[1], lower(self->unknowns[kept[i]].index, self->unknowns[kept[j]].index));
    block->factors = NEW(pool, double, size *size + size * columns + size + columns);
    block->slopes = block->factors + size * size;
    block->anchor = block->slopes + size * columns;
    block->pivots = NEW(pool, int, size);
    long needed = (size + columns + block->readers.count + 1) * (columns + 1);
    room = needed > room ? needed : room;
    largest = size > largest ? size : largest;
  }
  int size = self->small.unknowns.count + self->small.rows.count;
  self->places[0] = sparse_merge(pool, size, &all[0], &self->small.jacobian);
  self->places[1] = sparse_merge(pool, size, &all[1], &self->small.hessian);
  self->work = NEW(pool, double, room);
  self->second_factors = NEW(pool, double, largest *largest);
  self->second_pivots = NEW(pool, int, largest);
}

condenser *condenser_new(pool *pool, nlp *whole, group_list groups, const bool *left_out) {
  int n = whole->unknowns.count, m = whole->rows.count;
  condenser *self = NEW(pool, condenser, 1);
  *self = (condenser){pool,
                      whole,
                      .blocks = NEW(pool, block_plan, groups.count),
                      .count = groups.count,
                      .unknowns = NEW(pool, home, n),
                      .rows = NEW(pool, home, m),
                      .x = NEW(pool, double, n),
                      .values = NEW(pool, double, m),
                      .gradient = NEW(pool, double, n),
                      .jacobian = NEW(pool, double, whole->jacobian.count),
                      .hessian = NEW(pool, double, whole->hessian.count),
                      .duals = NEW(pool, double, m),
                      .seen = NEW(pool, double, n)};
  self->small = (nlp){.cost_unit = whole->cost_unit,
                      .tolerance = whole->tolerance,
                      .barrier = whole->barrier,
                      .is_nearly_convex = whole->is_nearly_convex,
                      .most_iterations = whole->most_iterations,
                      .user = self};
  for (int i = 0; i < n; i++) self->unknowns[i] = (home){NONE, NONE};
  for (int r = 0; r < m; r++) self->rows[r] = (home){NONE, NONE};
  for (int k = 0; k < groups.count; k++) {
    const nlp_group *group = &groups.items[k];
    self->blocks[k] = (block_plan){*group, .size = group->rows.count};
    for (int i = 0; i < group->rows.count; i++)
      self->unknowns[group->first + i] = self->rows[group->rows.items[i]] = (home){k, i};
  }
  for (int i = 0; i < n; i++) {
    const nlp_entry *each = &whole->unknowns.items[i];
    self->x[i] = each->value;
    if (self->unknowns[i].block != NONE || each->low == each->high) continue;
    self->unknowns[i].index = self->small.unknowns.count;
    PUSH(pool, self->small.unknowns, *each);
  }
  for (int r = 0; r < m; r++) {
    if (self->rows[r].block != NONE || left_out[r]) continue;
    self->rows[r].index = self->small.rows.count;
    PUSH(pool, self->small.rows, whole->rows.items[r]);
  }
  sort_entries(self);
  plan_matrices(self);
  return self;
}
