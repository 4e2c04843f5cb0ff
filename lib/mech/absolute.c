/* Writes the bodies out as energies and constraints. */
#include "expr/build.h"
#include "mech/bodies.h"

/* With s = q* q', the angular velocity in the body's frame is 2 s.v, so
 *   T = m p'.p'/2 + 2 s.v^T I s.v + trace(I) s.w^2.
 * s.w is 0 while q is a unit quaternion, so the last term changes no motion. It makes the body's 4 by 4 block of M
 * positive definite. */
static node kinetic_energy(graph *graph, const body *body) {
  triple velocity = triple_of_variables(graph, VAR_RATE, body->first);
  quaternion s = quaternion_between(graph, body->attitude, quaternion_of_variables(graph, VAR_RATE, body->first + 3));
  triple spin = matrix3_apply(graph, matrix3_transpose(body->axes), s.v);
  node turning = triple_dot(graph, spin, matrix3_apply(graph, body->inertia, spin));
  node typical = expr_scale(graph, 0.5, matrix3_trace(graph, body->inertia));
  turning = expr_add(graph, turning, expr_mul(graph, typical, expr_mul(graph, s.w, s.w)));
  node moving = expr_scale(graph, 0.5, expr_mul(graph, body->mass, triple_dot(graph, velocity, velocity)));
  return expr_add(graph, moving, expr_scale(graph, 2, turning));
}

static void write_body(mechanism *mechanism, const body *body) {
  graph *graph = mechanism->graph;
  node square = quaternion_between(graph, body->attitude, body->attitude).w;
  mechanism->constraints.items[body->row].value = expr_scale(graph, 0.5, expr_sub(graph, square, NODE_ONE));
  node energy = kinetic_energy(graph, body);
  PUSH(mechanism->pool, mechanism->kinetic, energy);
  node work = triple_dot(graph, triple_scale(graph, body->mass, mechanism->gravity), body->position);
  PUSH(mechanism->pool, mechanism->potential, expr_neg(graph, work));
}

rewriter *bodies_found_rewriter(const mechanism *mechanism, pool *pool) {
  rewriter *made = rewriter_new(pool, mechanism->graph, ON(VAR_FOUND));
  for (int i = 0; i < mechanism->found.count; i++)
    map_set(&made->done, graph_variable(mechanism->graph, VAR_FOUND, i), mechanism->found.items[i].value);
  return made;
}

static node rewritten(void *rewriter, node n) { return rewrite(rewriter, n); }

void bodies_write_out(mechanism *mechanism) {
  if (mechanism->is_written_out || mechanism->bodies.count == 0) return;
  pool *scratch = pool_child(mechanism->pool);
  mechanism->is_written_out = true;
  UNSHARE(mechanism->pool, mechanism->kinetic);
  UNSHARE(mechanism->pool, mechanism->potential);
  UNSHARE(mechanism->pool, mechanism->constraints);
  UNSHARE(mechanism->pool, mechanism->joints);
  UNSHARE(mechanism->pool, mechanism->found);
  for (int b = 0; b < mechanism->bodies.count; b++) write_body(mechanism, &mechanism->bodies.items[b]);
  joints_write_rows(mechanism, NULL, NULL);
  tangent *in_time = tangent_in_time(scratch, mechanism->graph, true);
  for (found_value *each = mechanism->found.items; each < END_OF(mechanism->found); each++)
    each->value = each->kind == FOUND_IS_ALPHA
                      ? tangent_of(in_time, mechanism->bodies.items[each->owner].omega.at[each->entry])
                  : each->kind == FOUND_IS_FORCE ? mechanism->joints.items[each->owner].force.at[each->entry]
                                                 : mechanism->joints.items[each->owner].torque.at[each->entry];
  rewriter *found = bodies_found_rewriter(mechanism, scratch);
  mechanism_map_signals(mechanism, rewritten, found);
  mechanism_map_views(mechanism, rewritten, found);
  pool_free(scratch);
}
