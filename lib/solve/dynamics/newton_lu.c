#include "solve/dynamics/newton_lu.h"

bool newton_lu_is_jointed(const workspace *ws, int rows) {
  const reduction *reduction = ws->model->reduction;
  return ws->model->source->mechanism->joints.count > 1 && !(reduction && rows == reduction->tree->balls);
}

static lu *lu_for(pool *pool, const newton_lu *self, int size, const pattern *pattern) {
  return newton_lu_is_jointed(self->ws, size - (self->size - self->ws->m)) ? lu_new_off_diagonal(pool, size, pattern)
                                                                           : lu_new(pool, size, pattern, true);
}

static void add_open(pool *owner, newton_lu *self, const pattern *whole) {
  const constraint *rows = self->ws->model->mechanism->constraints.items;
  int first_row = self->size - self->ws->m;
  pool *scratch = pool_child(owner);
  int *places = NEW(scratch, int, self->size);
  for (int i = 0; i < self->size; i++) {
    bool is_kept = i < first_row || rows[i - first_row].holds == ROW_ALWAYS;
    places[i] = is_kept ? self->unknowns.count : DROPPED;
    if (is_kept) PUSH(owner, self->unknowns, i);
  }
  for (int k = 0; k < whole->count; k++) {
    position at = {places[whole->items[k].row], places[whole->items[k].column]};
    if (at.row == DROPPED || at.column == DROPPED) continue;
    PUSH(owner, self->pattern, at);
    PUSH(owner, self->entries, k);
  }
  self->values = NEW(owner, double, self->entries.count);
  self->open = lu_for(owner, self, self->unknowns.count, &self->pattern);
  pool_free(scratch);
}

newton_lu *newton_lu_new(pool *pool, const workspace *ws, int size, const pattern *pattern) {
  newton_lu *made = NEW(pool, newton_lu, 1);
  *made = (newton_lu){ws, .size = size};
  made->present = made->whole = lu_for(pool, made, size, pattern);
  if (ws->model->mechanism->contacts.count) add_open(pool, made, pattern);
  return made;
}

bool newton_lu_factor(newton_lu *self, const double *values) {
  self->present = self->open && self->ws->inactive == self->size - self->unknowns.count ? self->open : self->whole;
  if (self->present == self->whole) return lu_factor(self->whole, values);
  for (int k = 0; k < self->entries.count; k++) self->values[k] = values[self->entries.items[k]];
  return lu_factor(self->open, self->values);
}
