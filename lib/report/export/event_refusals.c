/* The events and contacts that exported code cannot follow. */
#include "report/export/parts.h"

enum { MOST_CONTACTS = 200 }; /* their problem is dense: its room goes as the square, and its work as the cube */

static void refuse_contacts(trap *trap, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  if (mechanism->contacts.count > MOST_CONTACTS)
    fail(trap, CDAE_ERROR_LIMIT, "cannot export %d contacts; the limit is %d", mechanism->contacts.count,
         MOST_CONTACTS);
  for (const contact *each = mechanism->contacts.items; each < END_OF(mechanism->contacts); each++)
    if (each->rows > 1)
      fail_at(trap, CDAE_ERROR_MODEL, each->label.place,
              "cannot export the friction `%s`, which acts on a vector; exported friction acts on a scalar",
              each->label.name);
  for (const entry *each = model->live.mass.items; each < END_OF(model->live.mass) && mechanism->contacts.count; each++)
    if (graph_depends(model->graph, each->value, ON(VAR_RATE)))
      fail_at(trap, CDAE_ERROR_MODEL, model_state_label(model, each->row)->place,
              "cannot export contacts: an impact needs a kinetic energy that is quadratic in the rates, and that of "
              "`%s` is not",
              model_state_label(model, each->row)->name);
}

bool *export_loose_bodies(pool *pool, const mechanism *mechanism) {
  bool *loose = NEW(pool, bool, mechanism->bodies.count + 1) - GROUND;
  bool has_balls = false;
  for (int b = 0; b < mechanism->bodies.count; b++) loose[b] = true;
  for (int pass = 0; pass < mechanism->bodies.count; pass++)
    for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++) {
      loose[each->a] = loose[each->b] = loose[each->a] && loose[each->b];
      has_balls |= each->kind == JOINT_SPHERICAL;
    }
  for (int b = 0; b < mechanism->bodies.count; b++) loose[b] |= has_balls;
  return loose;
}

/* Whether no joint and no equation ties a loose body to anything. */
static bool bodies_follow_joints(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const bool *loose = export_loose_bodies(pool, mechanism);
  bool follow = true;
  for (const entry *each = model->live.jacobian.items; each < END_OF(model->live.jacobian); each++) {
    const constraint *row = &mechanism->constraints.items[each->row];
    const coordinate *moved = &mechanism->coordinates.items[each->column];
    follow &= row->is_norm || row->holds == ROW_BY_FORCE || !moved->body_name || !loose[moved->body];
  }
  return follow;
}

static void refuse_sets(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  bool follow = !mechanism->resets.count || bodies_follow_joints(pool, model);
  bool rolls = false, is_tied = false;
  for (const constraint *row = mechanism->constraints.items; row < END_OF(mechanism->constraints); row++) {
    rolls |= row->holds == ROW_ALWAYS && row->kind == ROW_NONHOLONOMIC;
    is_tied |= row->holds != ROW_BY_FORCE && row->kind == ROW_HOLONOMIC && !row->is_norm;
  }
  for (const reset *each = mechanism->resets.items; each < END_OF(mechanism->resets); each++) {
    bool moves = each->kind == VAR_COORDINATE || each->kind == VAR_RATE;
    const char *cause = each->kind == VAR_KINDS ? "only the library can turn a body to it"
                        : moves && !follow && mechanism->coordinates.items[each->index].role != ROLE_PLAIN
                            ? "only the library can assemble bodies that are tied but float, or have spherical joints"
                        : each->kind == VAR_COORDINATE && rolls && is_tied
                            ? "only the library can assemble constraints on both positions and rates"
                            : NULL;
    if (cause)
      fail_at(pool_trap(pool), CDAE_ERROR_MODEL, each->place, "cannot export a `set` of `%s%s`: %s",
              model_state_label(model, model_reset_index(model, each))->name, each->kind == VAR_RATE ? "'" : "", cause);
  }
}

void export_refuse_events(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  trap *trap = pool_trap(pool);
  if (mechanism->draws.count)
    fail_at(trap, CDAE_ERROR_MODEL, mechanism->draws.items->place,
            "cannot export noise()\nmake it an input or a `discrete` value, and write that between steps");
  refuse_sets(pool, model);
  if (mechanism->has_discrete_geometry)
    fail(trap, CDAE_ERROR_MODEL,
         "cannot export a `discrete` value that places a body or a joint, since only the library can assemble bodies");
  refuse_contacts(trap, model);
}
