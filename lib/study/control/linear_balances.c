/* A coordinate with no mass has no mode, so no eigenvalue tells when it would buckle. With the least mass it is stable
 * just where its stiffness, with the other coordinates held, is positive definite. */
#include "linear/inertia.h"
#include "study/control/linear.h"

bool linear_balances_hold(pool *parent, const cdae_point *point) {
  const mechanism *mechanism = point->model->mechanism;
  pool *scratch = pool_child(parent);
  int_list chosen = {0};
  for (int i = 0, j = 0; i < mechanism->coordinates.count; i++) {
    if (!mechanism->coordinates.items[i].is_balanced) continue;
    while (j < point->model->m && !mechanism->constraints.items[j].is_balance) j++; /* the rows are in their order */
    if (j < point->model->m && model_is_holonomic(point->model, j++)) PUSH(scratch, chosen, i);
  }
  bool holds = true;
  if (chosen.count) {
    workspace *ws = point_workspace(scratch, point);
    const node *imbalance = written_imbalance(scratch, ws, 0);
    node_list rows = {0};
    int_list unknowns = {0};
    for (int k = 0; k < chosen.count; k++) {
      PUSH(scratch, rows, imbalance[chosen.items[k]]);
      places_append(scratch, &unknowns, point->model, VAR_COORDINATE, chosen.items[k], 1);
    }
    residuals *stiffness = residuals_new(scratch, ws, rows, unknowns, false);
    residuals_evaluate(stiffness, ws->x);
    const inertia *test = inertia_new(scratch, chosen.count, 0, stiffness->pattern);
    holds = !test || inertia_is_positive(test, stiffness->entries, NEW(scratch, double, chosen.count));
  }
  pool_free(scratch);
  return holds;
}
