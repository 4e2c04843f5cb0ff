/* While friction sticks, its switch sign(x') slides: it takes the value between -1 and 1 that holds the block. Any
 * other test of that speed must see it as 0, and not as partly moving. So such a test reads a twin of the switch, which
 * has the same mode, except that it is 0 while the switch slides.
 *
 * A comparison keeps the sliding value only where it does the holding, as in if(x' > 0, -2, 3): in the equation of an
 * acceleration or a state's rate that the switch's control depends on. A value that is computed from it there, such as
 * that force, is the same wherever else it is used. */
#include "base/real.h"
#include "expr/build.h"
#include "model/model.h"

enum { NO_ROW = -1, NO_SWITCH = -1, ANY_SWITCH = -2 };

/* The values of a node that depends on one switch alone, at its modes -1, 0 and 1. */
typedef struct {
  int index;
  double at[3];
} profile;

typedef struct {
  cdae_model *model;
  pool *pool;
  int_list *own_rows; /* of each switch: the equations that its control depends on, if any of them holds its mode */
  node *twins;        /* of each switch: its twin's mode, or 0 */
  node_map holding;   /* 1 for each node that a holding equation computes from its own switches alone */
  node_map results;   /* within one expression */
  walk walk;
  node_map profile_places; /* in `profiles` */
  LIST(profile) profiles;
} twinner;

static node *equation(cdae_model *model, int row) {
  return row < model->n ? &model->live.force[row] : &model->state_rates[row - model->n];
}

static bool holds_mode(twinner *self, node root, int index) {
  node mode = graph_variable(self->model->graph, VAR_MODE, index);
  walk_from(&self->walk, self->model->graph, &root, 1);
  for (int k = 0; k < self->walk.order.count; k++)
    if (self->walk.order.items[k] == mode) return true;
  return false;
}

static void find_own_rows(twinner *self, int index) {
  cdae_model *model = self->model;
  walk slopes = {.pool = self->pool, .mask = ON(VAR_ACCELERATION) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION)};
  walk_from(&slopes, model->graph, &model->switches.items[index].control, 1);
  int_list rows = {0};
  bool held = false;
  for (int k = 0; k < slopes.order.count; k++) {
    node_record each = graph_at(model->graph, slopes.order.items[k]);
    if (each.op != OP_VARIABLE) continue;
    int before = each.a == VAR_ACCELERATION ? 0
                 : each.a == VAR_STATE_RATE ? model->n
                                            : model->n + model->mechanism->states.count;
    PUSH(self->pool, rows, before + each.b);
    held = held || holds_mode(self, *equation(model, LAST(rows)), index);
  }
  if (held) self->own_rows[index] = rows;
}

/* The switch that node n is a comparison of, unless it may keep the sliding value in this row; else -1. */
static int foreign_switch(const twinner *self, node n, int row) {
  const graph *graph = self->model->graph;
  node mode = graph_op(graph, n) == OP_POSITIVE ? graph_without_sign(graph, graph_at(graph, n).a) : NODE_ZERO;
  if (!graph_is_variable(graph, mode, VAR_MODE)) return -1;
  const int_list *own = &self->own_rows[graph_at(graph, mode).b];
  for (int k = 0; k < own->count; k++)
    if (own->items[k] == row) return -1;
  return own->count ? graph_at(graph, mode).b : -1;
}

static node twin_of(twinner *self, int index) {
  cdae_model *model = self->model;
  if (!self->twins[index]) {
    self->twins[index] = graph_variable(model->graph, VAR_MODE, model->switches.count);
    mode_switch twin = {.op = OP_SIGN,
                        .argument = model->switches.items[index].argument,
                        .slope = NO_NODE,
                        .control = NO_NODE,
                        .is_twin = true,
                        .master = index};
    PUSH(model->pool, model->switches, twin);
  }
  return self->twins[index];
}

static node twin_comparison(twinner *self, node n, int index) {
  graph *graph = self->model->graph;
  bool negated = graph_op(graph, graph_at(graph, n).a) == OP_NEG;
  return expr_unary(graph, OP_POSITIVE, expr_scale(graph, negated ? -1 : 1, twin_of(self, index)));
}

static profile profile_of(const twinner *self, node n) {
  const graph *graph = self->model->graph;
  if (graph_is_variable(graph, n, VAR_MODE)) return (profile){graph_at(graph, n).b, {-1, 0, 1}};
  if (graph_is_constant(graph, n))
    return (profile){ANY_SWITCH, {graph_value(graph, n), graph_value(graph, n), graph_value(graph, n)}};
  int at = map_get(&self->profile_places, n);
  return at == NO_NODE ? (profile){.index = NO_SWITCH} : self->profiles.items[at];
}

/* A function of one mode that is the same on both sides, but not at 0, asks whether the block moves at all. So it is in
 * `x' > 0 or x' < 0`. Returns that function of the twin, or NO_NODE for any other node. */
static node twin_of_even(twinner *self, node n) {
  graph *graph = self->model->graph;
  node_record record = graph_at(graph, n);
  if (!op_operands((op)record.op) || record.op == OP_LOOKUP) return NO_NODE;
  profile a = profile_of(self, record.a);
  profile b = profile_of(self, record.b);
  profile made = {.index = a.index == ANY_SWITCH ? b.index : a.index};
  if (made.index < 0 || (b.index != ANY_SWITCH && b.index != made.index) || !self->own_rows[made.index].count)
    return NO_NODE;
  for (int k = 0; k < 3; k++) made.at[k] = op_apply((op)record.op, a.at[k], b.at[k], NULL);
  if (made.at[0] == made.at[2] && made.at[0] != made.at[1] && all_finite(made.at, 3)) {
    node moves = expr_mul(graph, twin_of(self, made.index), twin_of(self, made.index));
    return expr_add(graph, graph_constant(graph, made.at[1]), expr_scale(graph, made.at[0] - made.at[1], moves));
  }
  map_set(&self->profile_places, n, self->profiles.count);
  PUSH(self->pool, self->profiles, made);
  return NO_NODE;
}

/* The expression with twins in its foreign comparisons. With `marks`, it only notes which nodes have none. */
static node with_twins(twinner *self, node root, int row, bool marks) {
  graph *graph = self->model->graph;
  walk_from(&self->walk, graph, &root, 1);
  for (int k = 0; k < self->walk.order.count; k++) {
    node n = self->walk.order.items[k];
    node_record record = graph_at(graph, n);
    int index = foreign_switch(self, n, row);
    node a = record.op != OP_VARIABLE && graph_depends(graph, record.a, ON(VAR_MODE))
                 ? map_get(&self->results, record.a)
                 : record.a;
    node b = record.op != OP_VARIABLE && graph_depends(graph, record.b, ON(VAR_MODE))
                 ? map_get(&self->results, record.b)
                 : record.b;
    node even = twin_of_even(self, n);
    bool same = even == NO_NODE && index < 0 && a == record.a && b == record.b;
    if (marks && same && !graph_is_condition(graph, n)) map_set(&self->holding, n, 1);
    map_set(&self->results, n,
            same || (!marks && map_get(&self->holding, n) == 1) ? n
            : marks                                             ? NODE_ZERO
            : even != NO_NODE                                   ? even
            : index >= 0                                        ? twin_comparison(self, n, index)
                                                                : expr_binary(graph, (op)record.op, a, b));
  }
  return self->walk.order.count ? map_get(&self->results, root) : root;
}

/* +1 or -1 where n is a positive or a negative multiple of the argument; else 0. */
static int multiple_of(const graph *graph, node n, node argument) {
  node_record record = graph_at(graph, n);
  if (record.op == OP_MUL && graph_is_constant(graph, record.a)) record = graph_at(graph, n = record.b);
  node_record other = graph_at(graph, argument);
  return n == argument                                                                             ? 1
         : record.op == OP_SUB && other.op == OP_SUB && record.a == other.b && record.b == other.a ? -1
                                                                                                   : 0;
}

/* abs(x') > 0 tells sliding from sticking. Its own argument, sign(x') x', is only rounding then, so it becomes a twin.
 */
static void adopt_size_test(cdae_model *model, mode_switch *each) {
  node_record product = graph_at(model->graph, each->argument);
  for (int side = 0; side < 2 && each->op == OP_SIGN && product.op == OP_MUL; side++) {
    node mode = side ? product.b : product.a;
    if (!graph_is_variable(model->graph, mode, VAR_MODE)) continue;
    const mode_switch *master = &model->switches.items[graph_at(model->graph, mode).b];
    int sign = multiple_of(model->graph, side ? product.a : product.b, master->argument);
    if (!sign || master->op != OP_SIGN || master->control == NO_NODE || each->structural) continue;
    *each = (mode_switch){OP_SIGN,
                          each->argument,
                          0,
                          NO_NODE,
                          NO_NODE,
                          .is_twin = true,
                          .master = (int)(master - model->switches.items),
                          .of_size = sign};
  }
}

void model_make_twins(cdae_model *model, pool *scratch) {
  int count = model->switches.count;
  int rows = model->n + model->state_count;
  if (count == 0) return;
  twinner self = {.model = model,
                  .pool = scratch,
                  .own_rows = NEW(scratch, int_list, count),
                  .twins = NEW(scratch, node, count),
                  .holding = {.pool = scratch},
                  .results = {.pool = scratch},
                  .walk = {.pool = scratch, .mask = ON(VAR_MODE)},
                  .profile_places = {.pool = scratch}};
  bool *holds = NEW(scratch, bool, rows);
  bool *sticks = NEW(scratch, bool, count);
  bool any = false;
  for (int i = 0; i < count; i++) {
    mode_switch *each = &model->switches.items[i];
    adopt_size_test(model, each);
    if (each->op == OP_SIGN && each->control != NO_NODE && !each->structural) find_own_rows(&self, i);
    for (int k = 0; k < self.own_rows[i].count; k++) holds[self.own_rows[i].items[k]] = true;
    any |= sticks[i] = self.own_rows[i].count > 0;
  }
  if (any) model_observe_holding(model, scratch, sticks, holds);
  int_list *own_rows = NEW(scratch, int_list, 2L * model->switches.count); /* each switch may yet get a twin */
  self.own_rows = COPY(own_rows, self.own_rows, count);
  for (int row = 0; row < rows; row++)
    if (holds[row]) with_twins(&self, *equation(model, row), row, true);
  for (int row = 0; row < rows; row++) *equation(model, row) = with_twins(&self, *equation(model, row), row, false);
  slot_range inputs = model->groups[CDAE_INPUTS];
  for (int i = 0; i < model->slots.count; i++) {
    node *value = &model->slots.items[i].value;
    bool is_relay = i >= inputs.first && i < inputs.first + inputs.count && map_get(&self.holding, *value) == 1;
    if (*value != NO_NODE && !is_relay) *value = with_twins(&self, *value, NO_ROW, false);
  }
}
