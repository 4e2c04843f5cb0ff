#include "mech/balance.h"

#include "base/text.h"
#include "expr/build.h"
#include "mech/lagrange.h"

/* A row is differentiated in time, and these have no derivative there. */
enum { ON_UNFIT = ON(VAR_INPUT) | ON(VAR_STATE) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION) };

typedef struct {
  pool *pool;
  mechanism *mechanism;
  graph *graph;
  int n;
  bool *chosen; /* of each coordinate: whether it may get a balance */
  node *forces;
  int *groups; /* a forest: the coordinates that dampers join have one root */
  adjoint *by_position, *by_rate;
  walk switches;
} balancer;

static void drop_those_in(balancer *self, const node_list *roots, unsigned kinds) {
  walk walk = {.pool = self->pool, .mask = kinds};
  walk_from(&walk, self->graph, roots->items, roots->count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(self->graph, *n) == OP_VARIABLE) self->chosen[graph_at(self->graph, *n).b] = false;
}

static bool any_chosen(const balancer *self) { return self->n && memchr(self->chosen, true, (size_t)self->n); }

/* Those of the model's own coordinates that have no momentum, and are in no constraint. */
static bool choose_massless(balancer *self) {
  const mechanism *mechanism = self->mechanism;
  for (int i = 0; i < self->n; i++) self->chosen[i] = mechanism->coordinates.items[i].role == ROLE_PLAIN;
  if (any_chosen(self)) drop_those_in(self, &mechanism->kinetic, ON(VAR_COORDINATE) | ON(VAR_RATE));
  if (!any_chosen(self)) return false;
  node_list rows = {0};
  for (const constraint *row = mechanism->constraints.items; row < END_OF(mechanism->constraints); row++)
    if (!row->inner) PUSH(self->pool, rows, row->value);
  drop_those_in(self, &rows, ON(VAR_COORDINATE) | ON(VAR_RATE));
  drop_those_in(self, &mechanism->potential, ON(VAR_RATE));
  return any_chosen(self);
}

/* Dry friction sticks where a rate is 0, and then no equation gives that rate. */
static bool switches_on_rates(balancer *self, node force) {
  walk_from(&self->switches, self->graph, &force, 1);
  for (const node *n = self->switches.order.items; n < END_OF(self->switches.order); n++)
    if (op_is_switch(graph_op(self->graph, *n)) && graph_depends(self->graph, *n, ON(VAR_RATE))) return true;
  return false;
}

static int group_of(balancer *self, int i) {
  while (self->groups[i] != i) i = self->groups[i] = self->groups[self->groups[i]];
  return i;
}

/* Whether the balance can determine its coordinate. Joins that to the others whose rates it holds. */
static bool examine(balancer *self, int i) {
  node force = self->forces[i];
  if (graph_depends(self->graph, force, ON_UNFIT) || switches_on_rates(self, force)) return false;
  bool is_damped = graph_depends(self->graph, force, ON(VAR_RATE));
  entry_list slopes = {0};
  adjoint_row(is_damped ? self->by_rate : self->by_position, &force, NULL, 1, 0, self->pool, &slopes);
  bool holds_own = false;
  for (const entry *each = slopes.items; each < END_OF(slopes); each++) {
    holds_own |= each->column == i;
    if (!is_damped || !self->chosen[each->column]) continue;
    int other = group_of(self, each->column);
    self->groups[other] = group_of(self, i);
  }
  return holds_own;
}

/* The dampers within a group cancel in the sum of its forces. If it has no others, as with a damper between two
 * springs, that sum binds the positions, and takes the place of one of the balances. */
static void sum_floating_groups(balancer *self) {
  node_list *members = NEW(self->pool, node_list, self->n);
  for (int i = 0; i < self->n; i++) {
    node_list *group = &members[group_of(self, i)];
    if (self->chosen[i]) PUSH(self->pool, *group, self->forces[i]);
  }
  rewriter *at_rest = rewriter_new(self->pool, self->graph, ON(VAR_RATE));
  for (int i = 0; i < self->n; i++) map_set(&at_rest->done, graph_variable(self->graph, VAR_RATE, i), NODE_ZERO);
  for (int i = 0; i < self->n; i++) {
    if (!self->chosen[i] || members[i].count < 2) continue;
    entry_list slopes = {0};
    adjoint_row(self->by_rate, members[i].items, NULL, members[i].count, 0, self->pool, &slopes);
    if (slopes.count == 0)
      self->forces[i] = rewrite(at_rest, expr_sum(self->graph, members[i].items, members[i].count));
  }
}

static void add_rows(balancer *self) {
  mechanism *mechanism = self->mechanism;
  for (int i = 0; i < self->n; i++) {
    if (!self->chosen[i]) continue;
    coordinate *own = &mechanism->coordinates.items[i];
    own->is_balanced = true;
    label label = {string_format(mechanism->pool, "%s.balance", own->label.name), own->label.place};
    row_kind kind = graph_depends(self->graph, self->forces[i], ON(VAR_RATE)) ? ROW_NONHOLONOMIC : ROW_HOLONOMIC;
    PUSH(mechanism->pool, mechanism->constraints,
         (constraint){label, self->forces[i], kind, .hidden = true, .is_balance = true});
  }
}

void balances_add(mechanism *mechanism) {
  pool *scratch = pool_child(mechanism->pool);
  int n = mechanism->coordinates.count;
  balancer self = {scratch, mechanism, mechanism->graph, n, .chosen = NEW(scratch, bool, n)};
  if (choose_massless(&self)) {
    self.forces = lagrange_massless_forces(scratch, mechanism);
    self.groups = NEW(scratch, int, n);
    self.by_position = adjoint_new(scratch, self.graph, ON(VAR_COORDINATE), NULL);
    self.by_rate = adjoint_new(scratch, self.graph, ON(VAR_RATE), NULL);
    self.switches = (walk){.pool = scratch, .mask = ON_SWITCH};
    for (int i = 0; i < n; i++) self.groups[i] = i;
    for (int i = 0; i < n; i++) self.chosen[i] = self.chosen[i] && examine(&self, i);
    sum_floating_groups(&self);
    add_rows(&self);
  }
  pool_free(scratch);
}

/* Whether every coordinate or rate that the walk finds under `value` is marked. */
static bool reads_only(walk *walk, graph *graph, node value, const bool *marked) {
  walk_from(walk, graph, &value, 1);
  for (const node *n = walk->order.items; n < END_OF(walk->order); n++)
    if (graph_op(graph, *n) == OP_VARIABLE && !marked[graph_at(graph, *n).b]) return false;
  return true;
}

/* The coordinates of those tracks that hold none with a mass. */
static const bool *find_led(pool *scratch, const mechanism *mechanism, int first_track) {
  int n = mechanism->coordinates.count;
  bool *massless = NEW(scratch, bool, n), *led = NEW(scratch, bool, n);
  for (int i = 0; i < n; i++) massless[i] = mechanism->coordinates.items[i].is_balanced;
  walk walk = {.pool = scratch, .mask = ON(VAR_COORDINATE) | ON(VAR_RATE)};
  for (int j = first_track; j < mechanism->constraints.count; j++) {
    if (!reads_only(&walk, mechanism->graph, mechanism->constraints.items[j].value, massless)) continue;
    for (const node *each = walk.order.items; each < END_OF(walk.order); each++)
      if (graph_op(mechanism->graph, *each) == OP_VARIABLE) led[graph_at(mechanism->graph, *each).b] = true;
  }
  return led;
}

int balances_give_way(mechanism *mechanism, int first_track) {
  pool *scratch = pool_child(mechanism->pool);
  constraint *rows = mechanism->constraints.items;
  coordinate *coordinates = mechanism->coordinates.items;
  const bool *led = find_led(scratch, mechanism, first_track);
  walk rates = {.pool = scratch, .mask = ON(VAR_RATE)};
  int count = mechanism->constraints.count;
  mechanism->constraints.count = 0;
  for (int j = 0, i = -1; j < count; j++) {
    while (rows[j].is_balance && !coordinates[++i].is_balanced) continue; /* the rows are in their order */
    if (rows[j].is_balance && rows[j].kind == ROW_NONHOLONOMIC &&
        reads_only(&rates, mechanism->graph, rows[j].value, led))
      coordinates[i].is_balanced = false;
    else
      rows[mechanism->constraints.count++] = rows[j];
  }
  pool_free(scratch);
  return count - mechanism->constraints.count;
}
