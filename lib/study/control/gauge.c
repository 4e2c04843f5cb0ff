#include "study/control/gauge.h"

#include "expr/build.h"

static const double rounding = 1e-10; /* of its terms: what a projection or a search leaves of a gap or a speed of 0 */

gauge *gauge_new(pool *owner, workspace *ws, rewriter *first, rewriter *second) {
  const cdae_model *model = ws->model;
  int m = ws->m;
  int count = model->mechanism->contacts.count;
  if (count == 0) return NULL;
  pool *scratch = pool_child(owner);
  const node *orders[] = {model->written.violation, model->written.violation_rate,
                          written_constraint_accelerations(scratch, ws)};
  node_list roots = {NEW(scratch, node, 3L * (m + count)), 3 * (m + count), 0};
  for (int i = 0; i < count; i++) {
    const contact *own = &model->mechanism->contacts.items[i];
    const node values[] = {own->limit, own->static_limit, own->condition};
    for (int k = 0; k < COUNT_OF(orders); k++) {
      for (int j = own->row; j < own->row + own->rows; j++)
        roots.items[k * m + j] = expr_scale(ws->graph, own->side, orders[k][j]);
      roots.items[3 * m + k * count + i] = values[k];
    }
  }
  roots.items = rewrite_all(first, scratch, roots.items, roots.count);
  if (second) roots.items = rewrite_all(second, scratch, roots.items, roots.count);
  residuals *residuals = residuals_new(owner, ws, roots, (int_list){0}, false);
  pool_free(scratch);
  const double *rows = residuals->misses;
  const double *limits = rows + 3L * m;
  gauge made = {residuals,
                rows,
                rows + m,
                rows + 2L * m,
                limits,
                limits + count,
                limits + 2L * count,
                NEW(owner, double, residuals->count)};
  return CLONE(owner, gauge, &made, 1);
}

void gauge_measure(gauge *gauge, pool *pool, const double *units) {
  residuals_measure(gauge->residuals, pool, gauge->residuals->ws->x, units, gauge->sizes);
  gauge_read(gauge);
}

double contact_length(const contact *contact, const double *of_rows) {
  double length = 0;
  for (int j = contact->row; j < contact->row + contact->rows; j++) length = hypot(length, of_rows[j]);
  return length;
}

void contact_direction(const contact *contact, const double *along, double sign, double *out) {
  double length = contact_length(contact, along);
  for (int j = contact->row; j < contact->row + contact->rows; j++) out[j] = length > 0 ? sign * along[j] / length : 0;
}

bool gauge_is_still(const gauge *gauge, int index) {
  const workspace *ws = gauge->residuals->ws;
  const contact *own = &ws->model->mechanism->contacts.items[index];
  return contact_length(own, gauge->speeds) <= rounding * contact_length(own, gauge->sizes + ws->m);
}

bool gauge_touches(const gauge *gauge, int index) {
  int row = gauge->residuals->ws->model->mechanism->contacts.items[index].row;
  return gauge->conditions[index] > 0 && gauge->gaps[row] <= rounding * gauge->sizes[row] &&
         gauge_is_still(gauge, index);
}

node written_slip_law(workspace *ws, const contact *friction, int k) {
  graph *graph = ws->graph;
  const node *slip = ws->model->written.violation_rate + friction->row;
  node square = NODE_ZERO;
  for (int i = 0; i < friction->rows; i++) square = expr_add(graph, square, expr_mul(graph, slip[i], slip[i]));
  node direction = expr_div(graph, slip[k], expr_unary(graph, OP_SQRT, square));
  return expr_add(graph, graph_variable(graph, VAR_MULTIPLIER, friction->row + k),
                  expr_mul(graph, friction->limit, direction));
}
