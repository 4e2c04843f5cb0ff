/* While friction sticks, the solver mixes the two sides of sign(x'). That gives the holding force F, and whatever is
 * linear in it. But the mix of abs(F), F^2 or F > 1 is not that function of the mix. So what only observes the motion
 * reads a twin of the switch that has the sliding value itself: Utkin's equivalent control. */
#include "expr/build.h"
#include "model/model.h"

typedef struct {
  cdae_model *model;
  node_map modes; /* from each switch that has one to its mode variable */
  bool tracking;  /* whether the solver must know when a new switch changes */
} observer;

static node add_switch(cdae_model *model, mode_switch made) {
  made.slope = made.control = NO_NODE;
  PUSH(model->pool, model->switches, made);
  return graph_variable(model->graph, VAR_MODE, model->switches.count - 1);
}

static node freeze(void *context, node switching) {
  observer *self = context;
  graph *graph = self->model->graph;
  node_record record = graph_at(graph, switching);
  if (map_get(&self->modes, switching) != NO_NODE) return map_get(&self->modes, switching);
  if (!self->tracking || !graph_depends(graph, switching, ON(VAR_WORK))) return switching;
  int table = record.op == OP_SEGMENT ? (int)graph_value(graph, record.b) : 0;
  map_set(&self->modes, switching, add_switch(self->model, (mode_switch){(op)record.op, record.a, .table = table}));
  return map_get(&self->modes, switching);
}

/* A comparison of the speed is no use of the value, and nor is abs(x'), which is sign(x') x'. */
static void define_value(rewriter *rewriter, int index, node argument) {
  graph *graph = rewriter->graph;
  node mode = graph_variable(graph, VAR_MODE, index);
  node kept[] = {expr_unary(graph, OP_POSITIVE, mode), expr_unary(graph, OP_POSITIVE, expr_neg(graph, mode)),
                 expr_mul(graph, mode, argument)};
  for (int k = 0; k < COUNT_OF(kept); k++) map_set(&rewriter->done, kept[k], kept[k]);
  map_set(&rewriter->done, mode, graph_variable(graph, VAR_WORK, index));
}

/* A holding equation may bend the switch's value, as a limit on a relay does. What it gets then is the mix, so such a
 * node stays as it is. */
static void keep_bent_nodes(cdae_model *model, pool *scratch, rewriter *values, const bool *holds) {
  enum { UNTOUCHED, LINEAR, BENT };
  graph *graph = model->graph;
  node_list roots = {0};
  for (int row = 0; row < model->n + model->state_count; row++)
    if (holds[row]) PUSH(scratch, roots, row < model->n ? model->live.force[row] : model->state_rates[row - model->n]);
  walk walk = {.pool = scratch, .mask = ON(VAR_MODE), .definitions = &values->definitions};
  walk_from(&walk, graph, roots.items, roots.count);
  char *kinds = NEW(scratch, char, graph->nodes.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++) {
    node_record record = graph_at(graph, *n);
    node done = map_get(&values->done, *n);
    node definition = map_get(&values->definitions, *n);
    if (record.op == OP_VARIABLE) {
      kinds[*n] = done != NO_NODE ? LINEAR : definition != NO_NODE ? kinds[definition] : UNTOUCHED;
    } else if (done != NO_NODE) {
      kinds[*n] = record.op == OP_POSITIVE ? BENT : UNTOUCHED;
    } else if (kinds[record.a] || kinds[record.b]) {
      bool is_sum = record.op == OP_ADD || record.op == OP_SUB || record.op == OP_NEG;
      bool scales_a = (record.op == OP_MUL || record.op == OP_DIV) && !kinds[record.b];
      bool scales_b = (record.op == OP_MUL || record.op == OP_GATE) && !kinds[record.a];
      kinds[*n] =
          kinds[record.a] != BENT && kinds[record.b] != BENT && (is_sum || scales_a || scales_b) ? LINEAR : BENT;
    }
    if (kinds[*n] == BENT) map_set(&values->done, *n, *n);
  }
}

/* Makes a twin for each work variable in the roots, and puts its mode in their place. */
static void make_value_twins(cdae_model *model, pool *scratch, node **roots, int count) {
  graph *graph = model->graph;
  rewriter *named = rewriter_new(scratch, graph, ON(VAR_WORK));
  walk walk = {.pool = scratch, .mask = ON(VAR_WORK), .skip = &named->done};
  for (int i = 0; i < count; i++) {
    walk_from(&walk, graph, roots[i], 1);
    for (const node *n = walk.order.items; n < END_OF(walk.order); n++) {
      if (graph_op(graph, *n) != OP_VARIABLE) continue;
      int master = graph_at(graph, *n).b;
      mode_switch twin = {OP_SIGN, model->switches.items[master].argument, .is_twin = true, .master = master,
                          .of_value = true};
      map_set(&named->done, *n, add_switch(model, twin));
    }
    *roots[i] = rewrite(named, *roots[i]);
  }
}

void model_observe_holding(cdae_model *model, pool *scratch, const bool *sticks, const bool *holds) {
  graph *graph = model->graph;
  int count = model->switches.count;
  observer self = {model, {.pool = scratch}, true};
  rewriter *values = rewriter_new(scratch, graph, ON(VAR_MODE));
  values->on_switch = freeze;
  values->context = &self;
  for (int i = 0; i < count; i++) {
    const mode_switch *each = &model->switches.items[i];
    node mode = graph_variable(graph, VAR_MODE, i);
    if (sticks[i]) define_value(values, i, each->argument);
    if (sticks[i] || each->is_twin || !graph_depends(graph, each->argument, ON(VAR_MODE))) continue;
    node second = each->op == OP_SEGMENT ? graph_constant(graph, each->table) : each->argument;
    node switching = graph_intern(graph, each->op, each->argument, second);
    map_set(&self.modes, switching, mode);
    map_set(&values->definitions, mode, switching);
  }
  keep_bent_nodes(model, scratch, values, holds);
  LIST(node *) roots = {0};
  PUSH(scratch, roots, &model->stop);
  for (int i = 0; i < model->mechanism->whens.count; i++) PUSH(scratch, roots, &model->when_conditions[i]);
  for (int i = 0; i < model->mechanism->contacts.count; i++) PUSH(scratch, roots, &model->contacts[i].condition);
  int conditions = roots.count;
  for (int i = 0; i < model->mechanism->states.count; i++)
    if (!holds[model->n + i]) PUSH(scratch, roots, &model->state_rates[i]);
  int tracked = roots.count;
  for (int i = 0; i < model->mechanism->resets.count; i++) PUSH(scratch, roots, &model->reset_values[i]);
  for (int i = 0; i < model->slots.count; i++)
    if (model->slots.items[i].value != NO_NODE) PUSH(scratch, roots, &model->slots.items[i].value);
  for (int i = 0; i < roots.count; i++) {
    self.tracking = i < tracked;
    *roots.items[i] = rewrite(values, *roots.items[i]);
    model->rates_use_holding |= i >= conditions && i < tracked && graph_depends(graph, *roots.items[i], ON(VAR_WORK));
  }
  int made = model->switches.count - count;
  node *arguments = NEW(scratch, node, made);
  for (int i = 0; i < made; i++) {
    arguments[i] = model->switches.items[count + i].argument;
    PUSH(scratch, roots, &arguments[i]);
  }
  make_value_twins(model, scratch, roots.items, roots.count);
  for (int i = 0; i < made; i++) model->switches.items[count + i].argument = arguments[i];
}
