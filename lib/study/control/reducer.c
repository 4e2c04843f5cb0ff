#include "study/control/reducer.h"

#include "expr/build.h"

static node_list listed(const reducer *self, variable_kind kind, int count) {
  return (node_list){variables_of(self->pool, self->graph, kind, 0, count), count, count};
}

node_list reducer_join(const reducer *self, node_list a, node_list b) {
  node_list both = {0};
  nodes_append(self->pool, &both, a.items, a.count);
  nodes_append(self->pool, &both, b.items, b.count);
  return both;
}

void reducer_close(reducer *self) {
  const mechanism *mechanism = self->mechanism;
  graph *graph = self->graph;
  self->closing =
      rewriter_new(self->pool, graph,
                   ON(VAR_INPUT) | ON(VAR_STATE) | ON(VAR_MOTION) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION));
  node_map *definitions = &self->closing->definitions;
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    node law = each->low == NO_NODE ? each->law : expr_min(graph, expr_max(graph, each->law, each->low), each->high);
    if (each->period == NO_NODE) map_set(definitions, graph_variable(graph, VAR_INPUT, i), law);
  }
  for (int k = 0; k < self->inversion->inputs.count; k++)
    map_set(definitions, graph_variable(graph, VAR_INPUT, self->inversion->inputs.items[k]), NO_NODE);
  for (int i = 0; i < self->integrated.count; i++) map_set(definitions, self->integrated.items[i], self->formulas[i]);
  for (int i = 0; i < mechanism->states.count; i++)
    map_set(definitions, graph_variable(graph, VAR_STATE_RATE, i), mechanism->states.items[i].rate);
  for (int i = 1; i < mechanism->motions.count; i += 2)
    map_set(definitions, graph_variable(graph, VAR_MOTION_ACCELERATION, i), mechanism->motions.items[i].rate);
}

reducer reducer_new(pool *pool, mechanism *source, inversion *inversion, double time) {
  /* Tracks that repeat each other agree only without offsets. */
  specimen *specimen = specimen_new(pool, source, time, inversion->track_rows <= inversion->inputs.count);
  graph *graph = specimen->graph;
  reducer self = {pool, source, inversion, specimen, graph, .in_time = tangent_in_time(pool, graph, true)};
  int n = source->coordinates.count;
  int first_track = source->constraints.count - inversion->track_rows;
  self.coordinates = listed(&self, VAR_COORDINATE, n);
  self.rates = listed(&self, VAR_RATE, n);
  self.states = listed(&self, VAR_STATE, source->states.count);
  self.motions = listed(&self, VAR_MOTION, source->motions.count);
  self.integrated = reducer_join(&self, self.states, self.motions);
  self.offsets = listed(&self, VAR_WORK, ORDERS * inversion->track_rows);
  for (int k = 0; k < self.offsets.count; k++) {
    if ((k + 1) % ORDERS) map_set(&self.in_time->done, self.offsets.items[k], self.offsets.items[k + 1]);
    specimen_value(specimen, self.offsets.items[k]);
    if (k % ORDERS == 0) specimen->values.items[self.offsets.items[k]] = 0; /* so that the path stays within reach */
  }
  node_list accelerations = listed(&self, VAR_ACCELERATION, n);
  self.unknowns = reducer_join(&self, accelerations, (node_list){0});
  node *z = NEW(pool, node, source->constraints.count);
  for (int j = 0; j < source->constraints.count; j++) {
    const constraint *row = &source->constraints.items[j];
    if (row->holds != ROW_ALWAYS) continue;
    node value = row->value;
    if (j < first_track) {
      z[j] = graph_variable(graph, VAR_MULTIPLIER, j);
      PUSH(pool, self.unknowns, z[j]);
    } else {
      node offset = self.offsets.items[(long)ORDERS * (j - first_track)];
      value = expr_add(graph, expr_scale(graph, 1 / inversion->track_scale, value), offset);
    }
    PUSH(pool, self.rows, (condition){value, row->kind});
  }
  self.first_hidden = self.rows.count;
  for (const contact *each = source->contacts.items; each < END_OF(source->contacts); each++) {
    if (each->kind != CONTACT_FRICTION || each->rows > 1 || graph_depends(graph, each->limit, ON_RESULTS)) continue;
    node heading = expr_unary(graph, OP_SIGN, source->constraints.items[each->row].value);
    z[each->row] = expr_neg(graph, expr_mul(graph, each->limit, heading));
  }
  for (int k = 0; k < inversion->inputs.count; k++)
    PUSH(pool, self.unknowns, graph_variable(graph, VAR_INPUT, inversion->inputs.items[k]));
  mechanism own = *source;
  own.graph = graph;
  equations written = lagrange_derive(pool, &own);
  self.balances = (node_list){lagrange_imbalance(pool, graph, &written, accelerations.items, z), n, n};
  self.formulas = NEW(pool, node, self.integrated.count);
  for (int i = 0; i < self.integrated.count; i++) self.formulas[i] = NO_NODE;
  reducer_close(&self);
  return self;
}

node reducer_rate(reducer *self, node n) {
  return rewrite(self->closing, tangent_of(self->in_time, rewrite(self->closing, n)));
}

rewriter *reducer_putting(const reducer *self, node_list variables, const node *values) {
  unsigned mask = 0;
  for (int j = 0; j < variables.count; j++) mask |= ON(graph_at(self->graph, variables.items[j]).a);
  rewriter *made = rewriter_new(self->pool, self->graph, mask);
  for (int j = 0; j < variables.count; j++) map_set(&made->done, variables.items[j], values ? values[j] : NODE_ZERO);
  return made;
}

bool reducer_meet(reducer *self) {
  self->positions = self->velocities = (node_list){0};
  for (const condition *row = self->rows.items; row < END_OF(self->rows); row++) {
    if (row->kind == ROW_HOLONOMIC) PUSH(self->pool, self->positions, rewrite(self->closing, row->value));
    node velocity = row->kind == ROW_HOLONOMIC ? reducer_rate(self, row->value) : rewrite(self->closing, row->value);
    PUSH(self->pool, self->velocities, velocity);
  }
  return specimen_meet(self->specimen, self->positions, VAR_COORDINATE) &&
         specimen_meet(self->specimen, self->velocities, VAR_RATE);
}

const node *reducer_slopes(const reducer *self, node n, node_list variables) {
  return tableau_new(self->specimen, (node_list){&n, 1, 1}, variables).cells;
}

int last_nonzero(const node *slopes, int count) {
  while (count > 0 && slopes[count - 1] == NODE_ZERO) count--;
  return count - 1;
}
