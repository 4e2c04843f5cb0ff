#include "expr/import.h"

#include "expr/build.h"

importer importer_new(pool *pool, graph *from, graph *into, variable_importer variable, void *context) {
  return (importer){from, into, variable, context, {.pool = pool}, {.pool = pool, .mask = ON_ANYTHING}};
}

static node rebuilt(const importer *self, node n) {
  node_record record = graph_at(self->from, n);
  if (record.op == OP_CONSTANT) return graph_constant(self->into, graph_value(self->from, n));
  if (record.op == OP_VARIABLE) return self->variable(self->context, (variable_kind)record.a, record.b);
  node a = map_get(&self->done, record.a);
  node b = map_get(&self->done, record.b);
  /* These were made so on purpose, and the builder would fold them: a table read at a constant, and a sign's sign. */
  if (record.op == OP_SEGMENT && graph_is_constant(self->from, record.a))
    return graph_intern(self->into, OP_SEGMENT, a, b);
  if (record.op != OP_SIGN || graph_op(self->from, record.a) != OP_SIGN || graph_is_constant(self->into, a))
    return expr_binary(self->into, (op)record.op, a, b);
  node core = graph_without_sign(self->into, a);
  return expr_scale(self->into, core == a ? 1 : -1, graph_intern(self->into, OP_SIGN, core, core));
}

node import(importer *importer, node root) {
  if (root <= NODE_ONE) return root;
  if (map_get(&importer->done, root) != NO_NODE) return map_get(&importer->done, root);
  importer->walk.skip = &importer->done;
  walk_from(&importer->walk, importer->from, &root, 1);
  for (const node *n = importer->walk.order.items; n < END_OF(importer->walk.order); n++)
    map_set(&importer->done, *n, rebuilt(importer, *n));
  return map_get(&importer->done, root);
}
