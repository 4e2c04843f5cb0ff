#include "solve/dynamics/saddle.h"
#include "base/real.h"

void pattern_append(pool *pool, pattern *list, const entry_list *entries, int first_row) {
  for (int k = 0; entries && k < entries->count; k++)
    PUSH(pool, *list, (position){first_row + entries->items[k].row, entries->items[k].column});
}

void pattern_append_couplings(pool *pool, pattern *list, const cdae_model *model) {
  pattern_append(pool, list, &model->live.mass, 0);
  const tree *looped = model_is_looped(model) ? model->reduction->tree : NULL; /* its M lists only the diagonal */
  for (int i = 0; looped && i < looped->links.count; i++) {
    const tree_link *link = &looped->links.items[i];
    if (link->parent != GROUND)
      PUSH(pool, *list, (position){link->coordinate, looped->links.items[link->parent].coordinate});
  }
}

pattern saddle_pattern(pool *pool, const workspace *ws, const entry_list *lower, const entry_list *jacobian) {
  pattern made = {0};
  for (int i = 0; i < ws->n + ws->m; i++) PUSH(pool, made, (position){i, i});
  pattern_append(pool, &made, lower, 0);
  pattern_append(pool, &made, jacobian, ws->n);
  return made;
}

penalty_terms saddle_penalties(pool *pool, const entry_list *jacobian, int first_setting, const bool *augmented) {
  const entry *g = jacobian->items;
  penalty_terms made = {0};
  for (int k = 0; k < jacobian->count; k++)
    for (int other = k; augmented[g[k].row] && other >= 0 && g[other].row == g[k].row; other--)
      PUSH(pool, made, (penalty_term){{g[k].column, g[other].column}, first_setting + g[k].row, k, other});
  return made;
}

saddle *saddle_new(pool *pool, const workspace *ws, const entry_list *lower) {
  int size = ws->n + ws->m;
  pattern whole = saddle_pattern(pool, ws, lower, &ws->model->live.jacobian);
  for (int k = size, count = whole.count; k < count; k++)
    PUSH(pool, whole, (position){whole.items[k].column, whole.items[k].row});
  saddle *made = NEW(pool, saddle, 1);
  *made = (saddle){ws,
                   lower,
                   lu_new(pool, size, &whole, false),
                   NEW(pool, double, whole.count),
                   NEW(pool, double, size),
                   NEW(pool, double, size),
                   NEW(pool, double, size)};
  return made;
}

static double scaled(double value, double factor) { return factor == 0 ? 0 : value * factor; }

bool saddle_factor(saddle *saddle, const double *lower_values) {
  const workspace *ws = saddle->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  const double *factors = saddle->factors;
  int lower_count = saddle->lower ? saddle->lower->count : 0;
  double *below = saddle->values + ws->n + ws->m;
  double *above = below + lower_count + jacobian->count;
  COPY(saddle->values, saddle->diagonal, ws->n + ws->m);
  for (int k = 0; k < lower_count; k++) {
    entry each = saddle->lower->items[k];
    *below = scaled(lower_values[k], factors[each.row] * factors[each.column]);
    *above++ = each.row == each.column ? 0 : *below;
    below++;
  }
  for (int k = 0; k < jacobian->count; k++)
    *above++ = *below++ =
        scaled(ws->jacobian[k], factors[ws->n + jacobian->items[k].row] * factors[jacobian->items[k].column]);
  return lu_factor(saddle->lu, saddle->values);
}

void saddle_solve(saddle *saddle) {
  int size = saddle->ws->n + saddle->ws->m;
  for (int i = 0; i < size; i++) saddle->x[i] = scaled(saddle->x[i], saddle->factors[i]);
  lu_solve(saddle->lu, saddle->x);
  for (int i = 0; i < size; i++) saddle->x[i] *= saddle->factors[i];
}

/* The matrix is scaled to a unit diagonal and rows of unit size, so that the pivots do not depend on the user's units.
 */
bool saddle_factor_rows(saddle *saddle, const double *weights, const bool *kept, bool only_holonomic) {
  const workspace *ws = saddle->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double *rows = saddle->factors + ws->n;
  for (int i = 0; i < ws->n; i++) {
    saddle->factors[i] = 1 / sqrt(weights[i]);
    saddle->diagonal[i] = saddle->lower ? 0 : 1;
  }
  ZERO(rows, ws->m);
  for (int k = 0; k < jacobian->count; k++) {
    entry each = jacobian->items[k];
    rows[each.row] = larger(fabs(ws->jacobian[k]) * saddle->factors[each.column], rows[each.row]);
  }
  for (int j = 0; j < ws->m; j++) {
    bool used = kept[j] && (!only_holonomic || model_is_holonomic(ws->model, j));
    rows[j] = used ? 1 / rows[j] : 0;
    saddle->diagonal[ws->n + j] = used ? 0 : 1;
  }
  return saddle_factor(saddle, ws->mass);
}
