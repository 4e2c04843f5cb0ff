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

const char *model_coordinate_names(const cdae_model *model, pool *pool, const bool *marked, const char *suffix) {
  name_list names = {0};
  for (int i = 0; i < model->n; i++) {
    const coordinate *each = &model->mechanism->coordinates.items[i];
    if (marked[i])
      add_once(pool, &names, each->body_name ? each->body_name : string_format(pool, "%s%s", each->label.name, suffix));
  }
  return joined(pool, &names);
}
