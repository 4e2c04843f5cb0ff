/* The cost and the conditions as terms of a stage. */
#include "expr/build.h"
#include "study/optimize/kinks.h"
#include "study/optimize/stage.h"

/* Replaces each term of a sum that is the largest of some pieces by a helper, which is bounded below by them. */
static node with_helpers(const stage_builder *self, goals *goals, node sum, bool runs) {
  graph *graph = self->made->graph;
  LIST(struct summand {
    node value;
    double factor;
  })
  left = {0};
  PUSH(self->pool, left, (struct summand){sum, 1});
  node made = NODE_ZERO;
  while (left.count) {
    struct summand each = left.items[--left.count];
    node_record record = graph_at(graph, each.value);
    bool has_switch = graph_depends(graph, each.value, ON_SWITCH);
    bool is_sum = record.op == OP_ADD || record.op == OP_SUB;
    /* min and max are sums of two gates, which belong together */
    if (has_switch && is_sum && graph_op(graph, record.a) != OP_GATE && graph_op(graph, record.b) != OP_GATE) {
      PUSH(self->pool, left, (struct summand){record.a, each.factor});
      PUSH(self->pool, left, (struct summand){record.b, record.op == OP_ADD ? each.factor : -each.factor});
    } else if (has_switch && record.op == OP_MUL && graph_is_constant(graph, record.a)) {
      PUSH(self->pool, left, (struct summand){record.b, each.factor * graph_value(graph, record.a)});
    } else {
      node_list pieces = kinks_pieces(self->pool, graph, expr_scale(graph, each.factor, each.value));
      made = expr_add(graph, made,
                      pieces.count > 1 ? graph_variable(graph, VAR_HELD, goals->helpers.count) : pieces.items[0]);
      if (pieces.count > 1) PUSH(self->pool, goals->helpers, (struct helper){pieces, runs});
    }
  }
  return made;
}

goals stage_read_goals(const stage_builder *self) {
  const problem *problem = self->made->problem;
  const mechanism *mechanism = self->made->model->mechanism;
  graph *graph = self->made->graph;
  const output *outputs = mechanism->outputs.items + problem->first_output;
  int states = mechanism->states.count;
  goals made = {{rewrite(self->defined, outputs[0].value), NODE_ZERO},
                NEW(self->pool, node, problem->conditions.count),
                .is_running = NEW(self->pool, bool, states)};
  node_list others = {0};
  for (int j = 0; j < problem->conditions.count; j++) {
    node difference = rewrite(self->defined, expr_sub(graph, outputs[1 + 2 * j].value, outputs[2 + 2 * j].value));
    made.excesses[j] = problem->conditions.items[j].comparison.sense < 0 ? expr_neg(graph, difference) : difference;
    PUSH(self->pool, others, made.excesses[j]);
  }
  for (int i = 0; i < states; i++) PUSH(self->pool, others, rewrite(self->defined, mechanism->states.items[i].rate));
  const node *factors = expr_gradient(self->pool, graph, made.cost, NULL, 1, VAR_STATE, states);
  for (int i = problem->first_integral; i < states; i++)
    made.is_running[i] = graph_is_constant(graph, factors[i]) && factors[i] != NODE_ZERO;
  walk walk = {.pool = self->pool, .mask = ON(VAR_STATE)};
  walk_from(&walk, graph, others.items, others.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_is_variable(graph, *n, VAR_STATE)) made.is_running[graph_at(graph, *n).b] = false;
  rewriter *without = rewriter_new(self->pool, graph, ON(VAR_STATE));
  for (int i = 0; i < states; i++) {
    if (!made.is_running[i]) continue;
    map_set(&without->done, graph_variable(graph, VAR_STATE, i), NODE_ZERO);
    made.cost[1] =
        expr_add(graph, made.cost[1], expr_mul(graph, factors[i], others.items[problem->conditions.count + i]));
  }
  PUSH(self->pool, others, made.cost[0]);
  for (int k = 0; k < others.count; k++)
    made.needs_least_multipliers |= graph_depends(graph, others.items[k], ON(VAR_MULTIPLIER));
  made.cost[0] = with_helpers(self, &made, rewrite(without, made.cost[0]), false);
  made.cost[1] = with_helpers(self, &made, made.cost[1], true);
  return made;
}

void stage_add_goals(const stage_builder *self, const goals *goals) {
  stage_set *made = self->made;
  graph *graph = made->graph;
  node h = stage_variable(made, AT_H);
  for (int j = 0; j < made->problem->conditions.count; j++) {
    const condition *each = &made->problem->conditions.items[j];
    smooth *function = each->kind == CONDITION_FINAL ? &made->last : &made->path;
    node excess = rewrite(self->placed, goals->excesses[j]);
    if (each->comparison.sense) {
      node_list pieces = kinks_pieces(self->pool, graph, excess);
      for (int k = 0; k < pieces.count; k++)
        stage_add_bound(self, function, kinks_without_length(graph, pieces.items[k]), j);
    } else if (each->kind == CONDITION_FINAL) {
      stage_add(self, function, excess, ROLE_EQUATION, j);
      if (LAST(function->terms).of_state) stage_add(self, &made->target, excess, ROLE_EQUATION, NO_OWNER);
    } else {
      stage_add_equality(self, excess, j);
    }
  }
  for (int k = 0; k < goals->helpers.count; k++) {
    const struct helper *each = &goals->helpers.items[k];
    for (const node *piece = each->pieces.items; piece < END_OF(each->pieces); piece++)
      stage_add(self, each->runs ? &made->path : &made->last,
                rewrite(self->placed, expr_sub(graph, *piece, graph_variable(graph, VAR_HELD, k))), ROLE_BOUND,
                NO_OWNER);
  }
  stage_add(self, &made->last, rewrite(self->placed, goals->cost[0]), ROLE_COST, NO_OWNER);
  stage_add(self, &made->path, expr_mul(graph, h, rewrite(self->placed, goals->cost[1])), ROLE_COST, NO_OWNER);
}
