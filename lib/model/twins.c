/* While friction sticks, its switch sign(x') slides: it takes the value between -1 and 1 that holds the block. Any
 * other test of that speed must see it as 0, and not as partly moving. So such a test reads a twin of the switch, which
 * has the same mode, except that it is 0 while the switch slides.
 *
 * A comparison keeps the sliding value only where it does the holding, as in if(x' > 0, -2, 3): in the equation of an
 * acceleration or a state's rate that the switch's control depends on. A value that is computed from it there, such as
 * that force, is the same wherever else it is used. */
#include "expr/build.h"
#include "model/model.h"

enum { NO_ROW = -1 };

typedef struct {
  cdae_model *model;
  pool *pool;
  int_list *own_rows; /* of each switch: the equations that its control depends on, if any of them holds its mode */
  node *twins;        /* of each switch: its twin's mode, or 0 */
  node_map holding;   /* 1 for each node that a holding equation computes from its own switches alone */
  node_map results;   /* within one expression */
  walk walk;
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

static bool is_condition(const graph *graph, node n) {
  node_record record = graph_at(graph, n);
  return graph_op(graph, record.op == OP_SUB && record.a == NODE_ONE ? record.b : n) == OP_POSITIVE;
}

static node twin_comparison(twinner *self, node n, int index) {
  cdae_model *model = self->model;
  if (!self->twins[index]) {
    self->twins[index] = graph_variable(model->graph, VAR_MODE, model->switches.count);
    mode_switch twin = {OP_SIGN,        model->switches.items[index].argument, 0, NO_NODE, NO_NODE, .is_twin = true,
                        .master = index};
    PUSH(model->pool, model->switches, twin);
  }
  bool negated = graph_op(model->graph, graph_at(model->graph, n).a) == OP_NEG;
  return expr_unary(model->graph, OP_POSITIVE, expr_scale(model->graph, negated ? -1 : 1, self->twins[index]));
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
    bool same = index < 0 && a == record.a && b == record.b;
    if (marks && same && !is_condition(graph, n)) map_set(&self->holding, n, 1);
    map_set(&self->results, n,
            same || (!marks && map_get(&self->holding, n) == 1) ? n
            : marks                                             ? NODE_ZERO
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
  twinner self = {model,
                  scratch,
                  NEW(scratch, int_list, 2 * count),
                  NEW(scratch, node, count),
                  {.pool = scratch},
                  {.pool = scratch},
                  {.pool = scratch, .mask = ON(VAR_MODE)}};
  bool *holds = NEW(scratch, bool, rows);
  for (int i = 0; i < count; i++) {
    mode_switch *each = &model->switches.items[i];
    adopt_size_test(model, each);
    if (each->op == OP_SIGN && each->control != NO_NODE && !each->structural) find_own_rows(&self, i);
    for (int k = 0; k < self.own_rows[i].count; k++) holds[self.own_rows[i].items[k]] = true;
  }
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
