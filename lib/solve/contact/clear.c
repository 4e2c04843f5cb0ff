/* Tells that a step has stayed well clear of every wall, so that it need not be searched. That is nearly every step of
 * a robot between its joint limits. It holds for walls that stand still and are flat in the coordinates. */
#include "solve/contact/internal.h"

bool contacts_are_flat(const contacts *self) {
  const workspace *ws = self->ws;
  const equations *live = &ws->model->live;
  bool flat = true;
  for (int i = 0; i < self->count; i++)
    flat &= self->written[i].kind == CONTACT_ONE_SIDED && model_is_holonomic(ws->model, self->written[i].row) &&
            !graph_depends(ws->graph, live->violation[self->written[i].row], ON_MOVING & ~ON(VAR_COORDINATE));
  for (const entry *each = live->jacobian.items; each < END_OF(live->jacobian); each++)
    flat &= ws->model->mechanism->constraints.items[each->row].holds == ROW_ALWAYS ||
            !graph_depends(ws->graph, each->value, ON_CHANGING);
  return flat;
}

bool contacts_may_be_clear(const contacts *self) { return self->are_flat && !self->any_closed; }

bool contacts_are_clear(contacts *self, double t, const double *y, const double *reach) {
  workspace *ws = self->ws;
  const entry *entries = ws->model->live.jacobian.items;
  workspace_load(ws, t, y);
  workspace_switching(ws);
  for (int i = 0; i < self->count; i++) {
    int row = self->written[i].row;
    double gap = ws->arguments[self->live[i].guard], nearest = gap;
    for (int at = self->row_starts[row]; at < self->row_starts[row + 1]; at++)
      nearest -= fabs(self->G[self->row_entries[at]]) * reach[entries[self->row_entries[at]].column];
    if (ws->enabled[i] != 0 && !(nearest > self->states[i].tolerance)) return false;
    self->states[i].seen = gap;
  }
  contacts_tighten(self);
  return true;
}
