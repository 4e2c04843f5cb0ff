#include "solve/assembly/walls.h"

#include "base/real.h"

enum { MOST_ROUNDS = 200 }; /* each meets one more wall of each body */

/* After workspace_all_rows. */
static double depth_in(const workspace *ws, int index, bool rates) {
  const contact *own = &ws->model->mechanism->contacts.items[index];
  if (own->kind != CONTACT_ONE_SIDED || ws->enabled[index] == 0 || workspace_is_closed(ws, index) ||
      model_is_holonomic(ws->model, own->row) == rates)
    return 0;
  return -own->side * (rates ? ws->violation_rate : ws->violation)[own->row];
}

bool walls_are_broken(workspace *ws, bool rates) {
  if (ws->model->mechanism->contacts.count == 0) return false;
  workspace_classify(ws, false);
  workspace_all_rows(ws);
  for (int i = 0; i < ws->model->mechanism->contacts.count; i++)
    if (depth_in(ws, i, rates) > 0) return true;
  return false;
}

/* Of the broken walls that share a coordinate, only the deepest closes, since leaving that may clear the others. */
static void close_deepest(workspace *ws, bool rates, double *is_new) {
  const mechanism *mechanism = ws->model->mechanism;
  const entry_list *jacobian = &ws->model->live.jacobian;
  pool *scratch = workspace_scratch(ws);
  double *depths = NEW(scratch, double, ws->m);
  int *deepest = NEW(scratch, int, ws->n); /* of each coordinate: a row, plus 1 */
  for (int i = 0; i < mechanism->contacts.count; i++) depths[mechanism->contacts.items[i].row] = depth_in(ws, i, rates);
  for (const entry *each = jacobian->items; each < END_OF(*jacobian); each++)
    if (depths[each->row] > (deepest[each->column] ? depths[deepest[each->column] - 1] : 0))
      deepest[each->column] = each->row + 1;
  for (const entry *each = jacobian->items; each < END_OF(*jacobian); each++)
    if (deepest[each->column] != each->row + 1) depths[each->row] = 0;
  for (int i = 0; i < mechanism->contacts.count; i++) {
    is_new[i] = depths[mechanism->contacts.items[i].row] > 0;
    if (is_new[i] != 0) workspace_close(ws, i, true);
  }
}

/* Where the walls so far cannot all be touched at once, the earlier ones give way. */
void walls_assemble(workspace *ws, bool rates, double *room, void (*assemble)(void *user), void *user) {
  int count = ws->model->mechanism->contacts.count;
  trap *trap = pool_trap(ws->pool);
  double *first = room, *last = first + ws->first_state, *is_new = last + ws->first_state;
  if (count) COPY(first, ws->y, ws->first_state);
  workspace_open_contacts(ws);
  assemble(user);
  for (int round = 0; round < MOST_ROUNDS && walls_are_broken(ws, rates); round++) {
    close_deepest(ws, rates, is_new);
    COPY(last, ws->y, ws->first_state);
    COPY(ws->y, first, ws->first_state);
    cdae_status status = trap_run(trap, assemble, user);
    if (status && (status != CDAE_ERROR_START || round == 0)) fail_with(trap, &trap->error);
    if (!status) continue;
    workspace_open_contacts(ws);
    for (int i = 0; i < count; i++)
      if (is_new[i] != 0) workspace_close(ws, i, true);
    COPY(ws->y, COPY(first, last, ws->first_state), ws->first_state);
    assemble(user);
  }
  workspace_open_contacts(ws);
}
