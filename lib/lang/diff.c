/* `diff`: partial derivatives by a variable, or by a joint's angle or slide. */
#include "lang/reader.h"
#include "mech/screws.h"

/* Refuses diff(f, a) if f holds a parameter b that is defined by a. Such a b follows a only until b itself is set, so
 * neither the partial nor the total derivative would be right in every run. */
static void refuse_followers(reader *reader, const entry_list *gradient, node by, place place) {
  graph *graph = reader->graph;
  const parameter *parameters = reader->mechanism->parameters.items;
  walk walk = {.pool = reader->scratch, .mask = ON(VAR_PARAMETER), .definitions = &reader->scope->parameter_values};
  for (int k = 0; k < gradient->count; k++) {
    const parameter *used = &parameters[gradient->items[k].column];
    walk_from(&walk, graph, &used->value, 1);
    reader_spend(reader, walk.order.count);
    for (int i = 0; i < walk.order.count; i++)
      if (walk.order.items[i] == by)
        reader_refuse(
            reader, place,
            "this holds the parameter `%s`, which follows `%s`\nto differentiate through it, declare it with `let`",
            used->label.name, parameters[graph_at(graph, by).b].label.name);
  }
}

static node partial(reader *reader, node root, value by, int index) {
  node_record variable = graph_at(reader->graph, value_at(by, index));
  if (variable.op != OP_VARIABLE)
    reader_refuse(reader, by.place,
                  "diff differentiates by a coordinate, a rate, `t`, a parameter, a state or an input");
  adjoint **sweep = &reader->by_kind[variable.a];
  if (!*sweep) *sweep = adjoint_new(reader->pool, reader->graph, ON(variable.a), NULL);
  entry_list gradient = {0};
  adjoint_row(*sweep, &root, NULL, 1, 0, reader->scratch, &gradient);
  reader_spend(reader, gradient.count);
  if (variable.a == VAR_PARAMETER) refuse_followers(reader, &gradient, value_at(by, index), by.place);
  for (int k = 0; k < gradient.count; k++)
    if (gradient.items[k].column == variable.b) return gradient.items[k].value;
  return NODE_ZERO;
}

/* A formulation finds each body's .omega' in its own way, but to be differentiated it must be written out. */
static value with_alphas(reader *reader, value f) {
  const mechanism *mechanism = reader->mechanism;
  value made = value_like(reader, f);
  rewriter *written = rewriter_new(reader->scratch, reader->graph, ON(VAR_FOUND));
  walk walk = {.pool = reader->scratch, .mask = ON(VAR_FOUND)};
  walk_from(&walk, reader->graph, f.items ? f.items : &f.scalar, value_count(f));
  for (int k = 0; k < walk.order.count; k++) {
    node_record each = graph_at(reader->graph, walk.order.items[k]);
    if (each.op != OP_VARIABLE || mechanism->found.items[each.b].kind != FOUND_IS_ALPHA) continue;
    found_value found = mechanism->found.items[each.b];
    map_set(&written->done, walk.order.items[k],
            tangent_of(reader->in_time, mechanism->bodies.items[found.owner].omega.at[found.entry]));
  }
  for (int i = 0; i < value_count(f); i++) value_set(&made, i, rewrite(written, value_at(f, i)));
  return made;
}

value value_diff(reader *reader, value f, value by) {
  value made = by.rank == 0  ? value_like(reader, f)
               : f.rank == 0 ? value_like(reader, by)
                             : value_new(reader, 2, f.rows, by.rows);
  f = with_alphas(reader, f);
  pool *all = pool_child(reader->scratch);
  bool *named = NEW(all, bool, reader->mechanism->joints.count ? reader->mechanism->coordinates.count : 0);
  for (int k = 0; k < value_count(by) && reader->mechanism->joints.count; k++)
    if (graph_op(reader->graph, value_at(by, k)) == OP_VARIABLE &&
        graph_depends(reader->graph, value_at(by, k), ON_MOTION))
      named[graph_at(reader->graph, value_at(by, k)).b] = true;
  for (int k = 0; k < value_count(by); k++) {
    pool *own = pool_child(all);
    const node *column = diff_along_joint(reader, own, f, value_at(by, k), named, by.place);
    for (int i = 0; i < value_count(f); i++)
      value_set(&made, i * value_count(by) + k, column ? column[i] : partial(reader, value_at(f, i), by, k));
    pool_free(own);
  }
  pool_free(all);
  return made;
}
