#include "mech/tree/substitute.h"

#include "expr/build.h"
#include "mech/tree/reduce.h"

static triple found_triple(const substitution *self, int body, int first) {
  return triple_of_variables(self->importer.into, VAR_FOUND, FOUND_OF_A_BODY * body + first);
}

static const motion *centre_of(substitution *self, int body) {
  if (self->known[body]) return &self->centres[body];
  self->known[body] = true;
  self->centres[body] =
      self->kinematics
          ? kinematics_centre(self->kinematics, body)
          : (motion){quaternion_of_variables(self->importer.into, VAR_FOUND, FOUND_OF_A_BODY * body + FOUND_ATTITUDE),
                     found_triple(self, body, FOUND_POSITION),
                     found_triple(self, body, FOUND_VELOCITY),
                     found_triple(self, body, FOUND_OMEGA),
                     found_triple(self, body, FOUND_ACCELERATION),
                     found_triple(self, body, FOUND_ALPHA)};
  return &self->centres[body];
}

static node coordinate_of(substitution *self, variable_kind kind, int index) {
  const coordinate *own = &self->source->coordinates.items[index];
  if (!own->body_name || (own->role == ROLE_CENTRE && self->tree->bodies[own->body].joint == FLOATING))
    return graph_variable(self->importer.into, kind, self->tree->coordinate_places[index]);
  return motion_coordinate(self->importer.into, centre_of(self, own->body),
                           index - self->source->bodies.items[own->body].first,
                           kind == VAR_COORDINATE ? 0
                           : kind == VAR_RATE     ? 1
                                                  : 2);
}

static node variable_of(void *context, variable_kind kind, int index) {
  substitution *self = context;
  if (kind == VAR_COORDINATE || kind == VAR_RATE || kind == VAR_ACCELERATION) return coordinate_of(self, kind, index);
  if (kind == VAR_MULTIPLIER) index = self->tree->row_places[index];
  if (kind != VAR_FOUND) return graph_variable(self->importer.into, kind, index);
  found_value found = self->source->found.items[index];
  if (found.kind == FOUND_IS_ALPHA) return centre_of(self, found.owner)->alpha.at[found.entry];
  const wrench *reaction = &self->reactions[found.owner];
  return (found.kind == FOUND_IS_FORCE ? reaction->force : reaction->moment).at[found.entry];
}

substitution *substitution_new(pool *pool, const mechanism *source, graph *into) {
  substitution *made = NEW(pool, substitution, 1);
  *made = (substitution){importer_new(pool, source->graph, into, variable_of, made), pool, source,
                         .centres = NEW(pool, motion, source->bodies.count),
                         .known = NEW(pool, bool, source->bodies.count)};
  return made;
}

void substitution_use(substitution *self, const tree *tree, bool is_looped) {
  self->tree = tree;
  if (!is_looped) self->kinematics = kinematics_new(self->pool, self->importer.into, tree, true);
}

void substitution_add_energies(substitution *self, equations *out) {
  graph *graph = self->importer.into;
  int count = self->source->bodies.count;
  if (!self->kinematics) {
    out->kinetic =
        expr_add(graph, out->kinetic, graph_variable(graph, VAR_FOUND, FOUND_OF_A_BODY * count + FOUND_KINETIC));
    out->potential =
        expr_add(graph, out->potential, graph_variable(graph, VAR_FOUND, FOUND_OF_A_BODY * count + FOUND_POTENTIAL));
    return;
  }
  for (int b = 0; b < count; b++) {
    const tree_body *body = &self->tree->bodies[b];
    const motion *centre = centre_of(self, b);
    triple spin = matrix3_apply(graph, matrix3_transpose(quaternion_matrix(graph, centre->attitude)), centre->omega);
    node twice = expr_add(graph, expr_mul(graph, body->mass, triple_dot(graph, centre->velocity, centre->velocity)),
                          triple_dot(graph, spin, matrix3_apply(graph, body->inertia, spin)));
    out->kinetic = expr_add(graph, out->kinetic, expr_scale(graph, 0.5, twice));
    out->potential =
        expr_sub(graph, out->potential,
                 triple_dot(graph, triple_scale(graph, body->mass, self->tree->gravity), centre->position));
  }
}

/* Newton's and Euler's equations: the wrench about its centre that moves a body, beside its weight. */
static wrench needed_by(substitution *self, int index) {
  graph *graph = self->importer.into;
  const tree_body *body = &self->tree->bodies[index];
  const motion *centre = centre_of(self, index);
  matrix3 rotation = quaternion_matrix(graph, centre->attitude);
  triple omega = matrix3_apply(graph, matrix3_transpose(rotation), centre->omega);
  triple alpha = matrix3_apply(graph, matrix3_transpose(rotation), centre->alpha);
  triple moment = triple_add(graph, matrix3_apply(graph, body->inertia, alpha),
                             triple_cross(graph, omega, matrix3_apply(graph, body->inertia, omega)));
  return (wrench){triple_scale(graph, body->mass, triple_sub(graph, centre->acceleration, self->tree->gravity)),
                  matrix3_apply(graph, rotation, moment)};
}

/* From the wrench about its centre that a joint applies to the body beyond it. */
static wrench reaction_of(substitution *self, int index, wrench passed) {
  graph *graph = self->importer.into;
  const mechanism *source = self->source;
  const joint *joint = &source->joints.items[self->tree->bodies[index].joint];
  body b = body_at(source, joint->b);
  triple point = triple_import(&self->importer, body_point(source->graph, &b, joint->at));
  wrench made = {0};
  wrench_gather(graph, &made, passed, triple_sub(graph, centre_of(self, index)->position, point));
  if (joint->kind == JOINT_SPHERICAL) made.moment = (triple){0};
  return joint->b == index ? made : (wrench){triple_neg(graph, made.force), triple_neg(graph, made.moment)};
}

/* A joint of the tree passes on what all the bodies beyond it need, less what is applied to them. */
void substitution_find_reactions(substitution *self, const node *applied) {
  graph *graph = self->importer.into;
  const mechanism *source = self->source;
  const tree *tree = self->tree;
  wrench *sums = NEW(self->pool, wrench, source->bodies.count);
  self->reactions = NEW(self->pool, wrench, source->joints.count);
  for (int k = source->bodies.count - 1; k >= 0; k--) {
    int b = tree->order.items[k];
    int parent = tree->bodies[b].parent;
    const motion *centre = centre_of(self, b);
    for (int i = 0; i < 3; i++) map_set(&self->importer.done, source->bodies.items[b].omega.at[i], centre->omega.at[i]);
    if (tree->bodies[b].joint == FLOATING) continue;
    wrench own = wrench_of_forces(graph, applied + source->bodies.items[b].first, centre->attitude);
    wrench_gather(graph, &sums[b], (wrench){triple_neg(graph, own.force), triple_neg(graph, own.moment)}, (triple){0});
    if (self->kinematics) wrench_gather(graph, &sums[b], needed_by(self, b), (triple){0});
    if (parent != GROUND && memcmp(&sums[b], &(wrench){0}, sizeof(wrench)) != 0)
      wrench_gather(graph, &sums[parent], sums[b],
                    triple_sub(graph, centre->position, centre_of(self, parent)->position));
    if (!self->kinematics)
      wrench_gather(graph, &sums[b], (wrench){found_triple(self, b, FOUND_FORCE), found_triple(self, b, FOUND_MOMENT)},
                    (triple){0});
    self->reactions[tree->bodies[b].joint] = reaction_of(self, b, sums[b]);
  }
  for (int i = 0; i < source->joints.count; i++)
    if (tree->is_cut[i])
      self->reactions[i] = (wrench){triple_import(&self->importer, source->joints.items[i].force),
                                    triple_import(&self->importer, source->joints.items[i].torque)};
}

static node imported(void *importer, node n) { return import(importer, n); }

mechanism *substitution_mechanism(pool *pool, substitution *moving, substitution *shown) {
  const mechanism *source = moving->source;
  mechanism *made = NEW(pool, mechanism, 1);
  *made = (mechanism){pool,
                      moving->importer.into,
                      source->parameters,
                      .states = source->states,
                      .motions = source->motions,
                      .inputs = source->inputs,
                      .contacts = source->contacts,
                      .discretes = source->discretes,
                      .whens = source->whens,
                      .resets = source->resets,
                      .draws = source->draws,
                      .outputs = source->outputs,
                      .drawings = source->drawings,
                      .visuals = source->visuals,
                      .sketch = source->sketch,
                      .measured = source->measured,
                      .constant_reads = source->constant_reads,
                      .stop = source->stop};
  mechanism_map_signals(made, imported, &moving->importer);
  mechanism_map_views(made, imported, &shown->importer);
  for (contact *each = made->contacts.items; each < END_OF(made->contacts); each++)
    each->row = moving->tree->row_places[each->row];
  for (int i = 0; i < source->coordinates.count; i++) {
    coordinate own = source->coordinates.items[i];
    if (moving->tree->coordinate_places[i] == DROPPED) continue;
    PUSH(pool, made->coordinates,
         (coordinate){own.label, .role = own.role, .size = import(&moving->importer, own.size), .body = own.body,
                      .body_name = own.body_name});
  }
  for (int j = 0; j < source->constraints.count; j++) {
    if (moving->tree->row_places[j] == DROPPED) continue;
    PUSH(pool, made->constraints, source->constraints.items[j]);
    LAST(made->constraints).value = NO_NODE; /* the equations have it */
  }
  return made;
}
