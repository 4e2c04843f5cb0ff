#include "mech/lagrange.h"

#include "expr/build.h"

node *variables_of(pool *pool, graph *graph, variable_kind kind, int first, int count) {
  node *made = NEW(pool, node, count);
  for (int i = 0; i < count; i++) made[i] = graph_variable(graph, kind, first + i);
  return made;
}

void entries_multiply(graph *graph, const entry_list *matrix, bool transposed, const node *x, node *sums) {
  for (int k = 0; k < matrix->count; k++) {
    entry each = matrix->items[k];
    int to = transposed ? each.column : each.row;
    sums[to] = expr_add(graph, sums[to], expr_mul(graph, each.value, x[transposed ? each.row : each.column]));
  }
}

static node total(pool *scratch, graph *graph, const node_list *terms) {
  return expr_sum(graph, CLONE(scratch, node, terms->items, terms->count), terms->count);
}

/* Q = (dX/dq)^T F, or (dX/dq')^T F: a reverse sweep with the forces as its weights. */
static node *generalized(pool *pool, const mechanism *mechanism, const loads *loads, variable_kind kind) {
  return expr_gradient(pool, mechanism->graph, loads->targets.items, loads->forces.items, loads->targets.count, kind,
                       mechanism->coordinates.count);
}

node *lagrange_massless_forces(pool *pool, const mechanism *mechanism) {
  graph *graph = mechanism->graph;
  int n = mechanism->coordinates.count;
  const node_list *potential = &mechanism->potential, *dissipation = &mechanism->dissipation;
  const node *springs = expr_gradient(pool, graph, potential->items, NULL, potential->count, VAR_COORDINATE, n);
  const node *dampers = expr_gradient(pool, graph, dissipation->items, NULL, dissipation->count, VAR_RATE, n);
  const node *through_velocities = generalized(pool, mechanism, &mechanism->on_velocities, VAR_RATE);
  node *made = generalized(pool, mechanism, &mechanism->on_positions, VAR_COORDINATE);
  for (int i = 0; i < n; i++)
    made[i] = expr_sub(graph, expr_add(graph, made[i], through_velocities[i]), expr_add(graph, springs[i], dampers[i]));
  return made;
}

static void derive_mass(pool *owner, pool *scratch, graph *graph, equations *out) {
  entry_list full = expr_jacobian(scratch, graph, out->momentum, out->n, ON(VAR_RATE), NULL);
  for (int k = 0; k < full.count; k++)
    if (full.items[k].column <= full.items[k].row) PUSH(owner, out->mass, full.items[k]);
}

static void derive_constraints(pool *owner, pool *scratch, const mechanism *mechanism, tangent *drift, equations *out) {
  adjoint *by_position = adjoint_new(scratch, mechanism->graph, ON(VAR_COORDINATE), NULL);
  adjoint *by_rate = adjoint_new(scratch, mechanism->graph, ON(VAR_RATE), NULL);
  out->violation = NEW(owner, node, out->m);
  out->violation_rate = NEW(owner, node, out->m);
  out->bias = NEW(owner, node, out->m);
  for (int j = 0; j < out->m; j++) {
    const constraint *row = &mechanism->constraints.items[j];
    adjoint_row(row->kind == ROW_NONHOLONOMIC ? by_rate : by_position, &row->value, NULL, 1, j, owner, &out->jacobian);
    out->violation[j] = row->kind == ROW_NONHOLONOMIC ? NODE_ZERO : row->value;
    out->violation_rate[j] = row->kind == ROW_NONHOLONOMIC ? row->value : tangent_of(drift, row->value);
    out->bias[j] = tangent_of(drift, out->violation_rate[j]);
    if (graph_depends(mechanism->graph, out->bias[j], ON(VAR_UNDEFINED)))
      fail_at(pool_trap(owner), CDAE_ERROR_MODEL, row->label.place,
              "`%s` needs the third derivative of a motion, and a motion has only two", row->label.name);
  }
}

equations lagrange_derive(pool *owner, const mechanism *mechanism) {
  graph *graph = mechanism->graph;
  pool *scratch = pool_child(owner);
  equations out = {.n = mechanism->coordinates.count, .m = mechanism->constraints.count};
  out.kinetic = total(scratch, graph, &mechanism->kinetic);
  out.potential = total(scratch, graph, &mechanism->potential);
  node lagrangian = expr_sub(graph, out.kinetic, out.potential);
  out.dissipation = total(scratch, graph, &mechanism->dissipation);

  out.momentum = expr_gradient(owner, graph, &lagrangian, NULL, 1, VAR_RATE, out.n);
  out.force = expr_gradient(owner, graph, &lagrangian, NULL, 1, VAR_COORDINATE, out.n);
  out.applied = generalized(owner, mechanism, &mechanism->on_positions, VAR_COORDINATE);
  const node *through_velocities = generalized(scratch, mechanism, &mechanism->on_velocities, VAR_RATE);
  const node *damping = expr_gradient(scratch, graph, &out.dissipation, NULL, 1, VAR_RATE, out.n);
  tangent *drift = tangent_in_time(scratch, graph, false);
  for (int i = 0; i < out.n; i++) {
    node lost = expr_add(graph, tangent_of(drift, out.momentum[i]), damping[i]);
    out.applied[i] = expr_add(graph, out.applied[i], through_velocities[i]);
    out.force[i] = expr_add(graph, expr_sub(graph, out.force[i], lost), out.applied[i]);
    const label *label = &mechanism->coordinates.items[i].label;
    if (graph_depends(graph, out.force[i], ON(VAR_UNDEFINED)))
      fail_at(pool_trap(owner), CDAE_ERROR_MODEL, label->place,
              "the equation of `%s` needs the third derivative of a motion, and a motion has only two", label->name);
  }
  derive_mass(owner, scratch, graph, &out);
  derive_constraints(owner, scratch, mechanism, drift, &out);
  pool_free(scratch);
  return out;
}

entry_list entries_rewrite(pool *pool, const entry_list *entries, rewriter *rewriter) {
  entry_list made = *entries;
  UNSHARE(pool, made);
  for (int k = 0; k < made.count; k++) made.items[k].value = rewrite(rewriter, made.items[k].value);
  return made;
}

equations lagrange_rewrite(pool *pool, const equations *in, rewriter *rewriter) {
  equations out = {.n = in->n, .m = in->m};
  out.violation = rewrite_all(rewriter, pool, in->violation, in->m);
  out.violation_rate = rewrite_all(rewriter, pool, in->violation_rate, in->m);
  out.bias = rewrite_all(rewriter, pool, in->bias, in->m);
  out.jacobian = entries_rewrite(pool, &in->jacobian, rewriter);
  out.mass = entries_rewrite(pool, &in->mass, rewriter);
  out.momentum = rewrite_all(rewriter, pool, in->momentum, in->n);
  out.applied = rewrite_all(rewriter, pool, in->applied, in->n);
  out.force = rewrite_all(rewriter, pool, in->force, in->n);
  out.kinetic = rewrite(rewriter, in->kinetic);
  out.potential = rewrite(rewriter, in->potential);
  return out;
}

node *lagrange_imbalance(pool *pool, graph *graph, const equations *equations, const node *a, const node *z) {
  node *rows = CLONE(pool, node, equations->force, equations->n);
  entries_multiply(graph, &equations->jacobian, true, z, rows);
  for (int i = 0; i < equations->n; i++) rows[i] = expr_neg(graph, rows[i]);
  entries_multiply(graph, &equations->mass, false, a, rows);
  for (int k = 0; k < equations->mass.count; k++) {
    entry each = equations->mass.items[k];
    if (each.row != each.column)
      rows[each.column] = expr_add(graph, rows[each.column], expr_mul(graph, each.value, a[each.row]));
  }
  return rows;
}
