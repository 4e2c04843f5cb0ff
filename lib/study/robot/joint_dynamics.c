/* Inverse dynamics, the bias and M: the bodies' part by the recursions, and that of the model's own energies. */
#include "expr/build.h"
#include "mech/tree/recursions.h"
#include "study/robot/joint_space.h"

static node *with_own(const joint_space *self, const node *of_bodies, const node *own) {
  node *made = joint_space_gather(self, of_bodies);
  for (int i = 0; i < self->nv; i++) made[i] = expr_add(self->graph, made[i], own[i]);
  return made;
}

static entry_list own_mass(const joint_space *self) {
  return expr_jacobian(self->pool, self->graph, self->own, self->nv, ON(VAR_ACCELERATION), NULL);
}

node *joint_space_inverse(joint_space *self) {
  const node *speeds = joint_space_spread(self, VAR_RATE);
  const node *changes = joint_space_spread(self, VAR_ACCELERATION);
  return with_own(self, recursion_inverse(self->pool, self->graph, &self->frames, speeds, changes), self->own);
}

node *joint_space_bias(joint_space *self) {
  rewriter *coasting = rewriter_new(self->pool, self->graph, ON(VAR_ACCELERATION));
  for (int i = 0; i < self->nv; i++)
    map_set(&coasting->done, graph_variable(self->graph, VAR_ACCELERATION, i), NODE_ZERO);
  const node *speeds = joint_space_spread(self, VAR_RATE);
  const node *of_bodies =
      recursion_inverse(self->pool, self->graph, &self->frames, speeds, NEW(self->pool, node, self->nq));
  return with_own(self, of_bodies, rewrite_all(coasting, self->pool, self->own, self->nv));
}

node *joint_space_mass_product(joint_space *self) {
  link_frames weightless = self->frames;
  weightless.gravity = (triple){0};
  const node *changes = joint_space_spread(self, VAR_ACCELERATION);
  const node *of_bodies =
      recursion_inverse(self->pool, self->graph, &weightless, NEW(self->pool, node, self->nq), changes);
  entry_list mass = own_mass(self);
  node *own = NEW(self->pool, node, self->nv);
  entries_multiply(self->graph, &mass, false, joint_space_gather(self, changes), own);
  return with_own(self, of_bodies, own);
}

node *joint_space_mass(joint_space *self) {
  long nv = self->nv;
  if (nv > MOST_WRITTEN_SPEEDS)
    fail(pool_trap(self->pool), CDAE_ERROR_LIMIT,
         "joint-space dynamics are written out for at most %d speeds, and this model has %ld\n"
         "cdae_robot_new gives them as numbers at any size",
         MOST_WRITTEN_SPEEDS, nv);
  const node *of_bodies = recursion_mass(self->pool, self->graph, &self->frames);
  node *made = NEW(self->pool, node, nv * nv);
  for (long i = 0; i < self->nq; i++)
    if (self->speed_places[i] != DROPPED)
      COPY(made + self->speed_places[i] * nv, joint_space_gather(self, of_bodies + i * self->nq), nv);
  entry_list own = own_mass(self);
  for (int k = 0; k < own.count; k++) {
    const entry *each = &own.items[k];
    node *lower = &made[each->row * nv + each->column];
    if (each->column <= each->row)
      made[each->column * nv + each->row] = *lower = expr_add(self->graph, *lower, each->value);
  }
  return made;
}
