/* Lists of constraints and coordinates, as messages give them. */
#include "base/text.h"
#include "model/model.h"

typedef LIST(const char *) name_list;

/* Skips a repeated name. The entries of one body or joint are consecutive, and point to the same string. */
static void add_once(pool *pool, name_list *list, const char *name) {
  if (list->count == 0 || LAST(*list) != name) PUSH(pool, *list, name);
}

static const char *joined(pool *pool, const name_list *names) {
  text list = {.pool = pool};
  for (int i = 0; i < names->count; i++)
    text_add_listed(&list, string_format(pool, "`%s`", names->items[i]), i, names->count);
  return text_string(&list);
}

/* The row that keeps a body's quaternion a unit means little to a user, so it is named only if no other row is
 * marked. */
const char *model_row_names(const cdae_model *model, pool *pool, const bool *marked) {
  const mechanism *mechanism = model->mechanism;
  name_list constraints = {0};
  name_list bodies = {0};
  for (int j = 0; j < model->m; j++) {
    const constraint *row = &mechanism->constraints.items[j];
    if (marked[j]) add_once(pool, row->is_norm ? &bodies : &constraints, row->label.name);
  }
  return joined(pool, constraints.count ? &constraints : &bodies);
}

/* Marks a row of each joint that lies on the way to the root from just one of the cut joint's bodies. */
static void mark_loop(const cdae_model *model, pool *pool, const joint *cut, bool *rows) {
  const mechanism *source = model->source->mechanism;
  const tree_body *bodies = model->reduction->tree->bodies;
  bool *in_loop = NEW(pool, bool, source->bodies.count);
  for (int side = 0; side < 2; side++)
    for (int b = side ? cut->b : cut->a; b != GROUND; b = bodies[b].parent) in_loop[b] = !in_loop[b];
  for (int b = 0; b < source->bodies.count; b++)
    if (in_loop[b] && bodies[b].joint != FLOATING) rows[source->joints.items[bodies[b].joint].row] = true;
}

const char *model_loop_names(const cdae_model *model, pool *pool, const bool *marked) {
  if (!model->reduction) return model_row_names(model, pool, marked);
  const cdae_model *source = model->source;
  const tree *tree = model->reduction->tree;
  bool *rows = NEW(pool, bool, source->m);
  for (int j = 0; j < source->m; j++) rows[j] = tree->row_places[j] != DROPPED && marked[tree->row_places[j]];
  for (int i = 0; i < source->mechanism->joints.count; i++) {
    const joint *each = &source->mechanism->joints.items[i];
    if (tree->is_cut[i] && memchr(rows + each->row, true, (size_t)each->rows)) mark_loop(model, pool, each, rows);
  }
  return model_row_names(source, pool, rows);
}

const char *model_coordinate_names(const cdae_model *model, pool *pool, const bool *marked, const char *suffix) {
  name_list names = {0};
  for (int i = 0; i < model->n; i++) {
    const coordinate *each = &model->mechanism->coordinates.items[i];
    if (marked[i])
      add_once(pool, &names, each->body_name ? each->body_name : string_format(pool, "%s%s", each->label.name, suffix));
  }
  return joined(pool, &names);
}

void model_refuse_events(const cdae_model *model, trap *trap, bool whens, const char *what) {
  static const char *const kinds[] = {[CONTACT_WHILE] = "`while` constraint",
                                      [CONTACT_ONE_SIDED] = "one-sided constraint",
                                      [CONTACT_FRICTION] = "friction"};
  const mechanism *mechanism = model->mechanism;
  const contact *first = mechanism->contacts.items;
  if (mechanism->contacts.count)
    fail_at(trap, CDAE_ERROR_USAGE, first->label.place, "%s cannot take the %s `%s`", what, kinds[first->kind],
            first->label.name);
  if (whens && mechanism->whens.count)
    fail_at(trap, CDAE_ERROR_USAGE, mechanism->whens.items[0].label.place, "%s cannot take a `when`", what);
}
