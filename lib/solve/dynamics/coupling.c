#include "solve/dynamics/coupling.h"

#include "solve/dynamics/saddle.h"

enum { ON_FOUND = ON(VAR_ACCELERATION) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION) | ON(VAR_MULTIPLIER) };

/* Adds (entry, column) for each result or mode under `root` that is of a kind in `mask`. */
static void add_variables(const coupling *self, workspace *ws, walk *walk, node root, int column, pattern *found) {
  const int *start = ws->model->layout.start;
  walk_from(walk, ws->graph, &root, 1);
  for (int k = 0; k < walk->order.count; k++) {
    node_record each = graph_at(ws->graph, walk->order.items[k]);
    if (each.op != OP_VARIABLE) continue;
    int entry = each.b + (each.a == VAR_MODE ? self->result_count : start[each.a] - start[VAR_ACCELERATION]);
    PUSH(walk->pool, *found, (position){entry, column});
  }
}

/* (mode's entry, result) for each mode in the equation of a result. */
static pattern modes_in_equations(pool *pool, const coupling *self, workspace *ws) {
  const equations *live = &ws->model->live;
  int first_row = self->result_count - ws->m;
  walk walk = {.pool = pool, .mask = ON(VAR_MODE)};
  pattern found = {0};
  for (int i = 0; i < self->result_count; i++)
    add_variables(self, ws, &walk,
                  i < ws->n       ? live->force[i]
                  : i < first_row ? ws->model->state_rates[i - ws->n]
                                  : live->bias[i - first_row],
                  i, &found);
  for (int j = 0; j < ws->m; j++) add_variables(self, ws, &walk, live->violation_rate[j], first_row + j, &found);
  for (int k = 0; k < live->mass.count; k++)
    add_variables(self, ws, &walk, live->mass.items[k].value, live->mass.items[k].row, &found);
  return found;
}

/* Results are joined by M, by G, and by a state's rate that holds another. Modes are joined where one follows another.
 */
static int *find_parts(pool *owner, pool *pool, const coupling *self, workspace *ws, const pattern *uses) {
  const cdae_model *model = ws->model;
  pattern links = {0};
  walk walk = {.pool = pool, .mask = ON_FOUND};
  pattern_append_couplings(pool, &links, model);
  for (const entry *each = model->live.jacobian.items; each < END_OF(model->live.jacobian); each++)
    PUSH(pool, links, (position){self->result_count - ws->m + each->row, each->column});
  for (int i = 0; i < model->state_count; i++) add_variables(self, ws, &walk, model->state_rates[i], ws->n + i, &links);
  for (const position *each = uses->items; each < END_OF(*uses); each++)
    if (graph_depends(ws->graph, model->switches.items[each->column].argument,
                      ON_CHANGING & ~ON(VAR_TIME) & ~(unsigned)ON_HELD))
      PUSH(pool, links, (position){self->result_count + each->row, self->result_count + each->column});
  return sparse_components(owner, self->size, &links);
}

coupling *coupling_new(pool *owner, workspace *ws, int result_count, const pattern *uses) {
  int count = ws->model->switches.count;
  coupling *made = NEW(owner, coupling, 1);
  *made = (coupling){.pool = owner, .result_count = result_count, .size = result_count + count};
  pool *scratch = pool_child(owner);
  const int *part = made->part = find_parts(owner, scratch, made, ws, uses);
  pattern changed = modes_in_equations(scratch, made, ws);
  for (int i = 0; i < count; i++) PUSH(scratch, changed, (position){result_count + i, result_count + i});
  for (position *each = changed.items; each < END_OF(changed); each++)
    *each = (position){part[each->column], part[each->row]};
  made->changed = sparse_compress(owner, made->size, &changed);
  pattern sensed = {0};
  walk walk = {.pool = scratch, .mask = ON_FOUND | ON(VAR_MODE)};
  for (int i = 0; i < count; i++)
    if (ws->model->switches.items[i].control != NO_NODE)
      add_variables(made, ws, &walk, ws->model->switches.items[i].control, i, &sensed);
  for (int k = 0; k < sensed.count; k++) sensed.items[k].row = part[sensed.items[k].row];
  made->sensed = sparse_compress(owner, made->size, &sensed);
  pool_free(scratch);
  return made;
}

#define EACH_IN(matrix, column, row)                                                                                   \
  for (int at_##row = (matrix).start[column], row = 0;                                                                 \
       at_##row < (matrix).start[(column) + 1] && (row = (matrix).rows[at_##row], true); at_##row++)

/* The column of `changed` for switch k of the list. */
static int mode_part(const coupling *self, int k) { return self->part[self->result_count + self->switches.items[k]]; }

static void find_pattern(pool *scratch, coupling *self) {
  int count = self->switches.count;
  pattern readers = {0};
  for (int j = 0; j < count; j++)
    EACH_IN(self->sensed, self->switches.items[j], part) PUSH(scratch, readers, (position){j, part});
  compressed by_part = sparse_compress(scratch, self->size, &readers);
  int *seen = NEW(scratch, int, count); /* in which column, plus 1 */
  self->start = NEW(self->own, int, count + 1);
  for (int k = 0; k < count; k++) {
    PUSH(self->own, self->pattern, (position){k, k});
    seen[k] = k + 1;
    EACH_IN(self->changed, mode_part(self, k), part) EACH_IN(by_part, part, j) {
      if (seen[j] != k + 1) PUSH(self->own, self->pattern, (position){j, k});
      seen[j] = k + 1;
    }
    self->start[k + 1] = self->pattern.count;
  }
}

/* Each switch takes the first colour that no earlier one has which shares a part or a control with it. */
static void find_colours(pool *scratch, coupling *self) {
  int count = self->switches.count;
  pattern claims = {0}; /* (switch, a part, or beyond those a control) */
  for (int k = 0; k < count; k++) {
    EACH_IN(self->changed, mode_part(self, k), part) PUSH(scratch, claims, (position){k, part});
    for (int at = self->start[k]; at < self->start[k + 1]; at++)
      PUSH(scratch, claims, (position){k, self->size + self->pattern.items[at].row});
  }
  compressed claimants = sparse_compress(scratch, self->size + count, &claims);
  int *taken = NEW(scratch, int, count + 1); /* for which switch, plus 1 */
  self->colours = NEW(self->own, int, count);
  self->colour_count = 0;
  for (int k = 0, at = 0; k < count; k++) {
    for (; at < claims.count && claims.items[at].row == k; at++)
      EACH_IN(claimants, claims.items[at].column, other) if (other < k) taken[self->colours[other]] = k + 1;
    while (taken[self->colours[k]] == k + 1) self->colours[k]++;
    self->colour_count += self->colours[k] == self->colour_count;
  }
  self->owners = NEW(self->own, int, (long)self->colour_count * self->result_count);
  for (int i = 0; i < self->result_count; i++) {
    for (long colour = 0; colour < self->colour_count; colour++) self->owners[colour * self->result_count + i] = -1;
    EACH_IN(claimants, self->part[i], k) self->owners[(long)self->colours[k] * self->result_count + i] = k;
  }
}

void coupling_choose(coupling *self, int_list switches) {
  size_t bytes = (size_t)switches.count * sizeof(int);
  if (self->lu && switches.count == self->switches.count && memcmp(switches.items, self->switches.items, bytes) == 0)
    return;
  pool_free(self->own);
  self->own = NULL;
  self->lu = NULL;
  self->own = pool_child(self->pool);
  self->switches = (int_list){CLONE(self->own, int, switches.items, switches.count), switches.count, switches.count};
  self->pattern = (pattern){0};
  pool *scratch = pool_child(self->own);
  find_pattern(scratch, self);
  find_colours(scratch, self);
  pool_free(scratch);
  self->lu = lu_new(self->own, switches.count, &self->pattern, false);
}
