#include "model/pose.h"

static void append(pool *pool, node_list *roots, const node *nodes, int count) {
  for (int i = 0; i < count; i++) PUSH(pool, *roots, nodes[i]);
}

static void append_mass(pool *pool, node_list *roots, node mass, triple moment, matrix3 inertia) {
  const triple *I = inertia.rows;
  append(pool, roots,
         (node[]){mass, moment.at[0], moment.at[1], moment.at[2], I[0].at[0], I[1].at[1], I[2].at[2], I[1].at[2],
                  I[0].at[2], I[0].at[1]},
         sizeof(mass_numbers) / sizeof(double));
}

pose *pose_new(pool *owner, const cdae_model *model, engine *engine, double *x) {
  const tree *tree = model->reduction->tree;
  bool is_looped = model->reduction->is_looped;
  int bodies = model->source->mechanism->bodies.count;
  int most = (bodies > tree->links.count ? bodies : tree->links.count) + 1;
  pool *scratch = pool_child(owner);
  node_list roots = {0};
  append(scratch, &roots, (is_looped ? tree->gravity : (triple){0}).at, 3);
  for (const tree_link *each = tree->links.items; each < END_OF(tree->links); each++) {
    append(scratch, &roots, each->offset.at, 3);
    append(scratch, &roots, each->axis.at, 3);
    append_mass(scratch, &roots, each->mass, each->moment, each->inertia);
  }
  for (const tree_body *each = tree->bodies; each < tree->bodies + bodies; each++) {
    append(scratch, &roots, each->centre.at, 3);
    append_mass(scratch, &roots, each->mass, (triple){0}, each->inertia);
  }
  if (is_looped) append(scratch, &roots, tree->added_mass, tree->n);
  pose *made = NEW(owner, pose, 1);
  *made = (pose){
      model,
      tree,
      x,
      kernel_new(owner, engine, tape_build(owner, model->graph, &model->layout, roots.items, roots.count), false),
      .gravity = (vector3 *)NEW(owner, double, roots.count),
      .origins = NEW(owner, point_motion, most) - GROUND,
      .loads = NEW(owner, wrench3, most) - GROUND,
      .wholes = NEW(owner, mass_numbers, most) - GROUND};
  made->links = (link_numbers *)(made->gravity + 1);
  made->bodies = (body_numbers *)(made->links + tree->links.count);
  made->added_masses = (double *)(made->bodies + bodies);
  made->origins[GROUND].attitude.w = 1;
  pool_free(scratch);
  return made;
}

void pose_update(pose *self) {
  if (self->version != self->kernel->engine->version) kernel_run(self->kernel, self->x, &self->gravity->x);
  self->version = self->kernel->engine->version;
}

static point_motion carried(point_motion at, vector3 lever) {
  at.position = v3_add(at.position, lever);
  at.velocity = v3_add(at.velocity, v3_cross(at.omega, lever));
  at.acceleration = acceleration_at(at.acceleration, at.omega, at.alpha, lever);
  return at;
}

/* As mech/tree/kinematics.c. `accelerations` may be NULL for zeros. */
static void move_links(pose *self, const double *y, const double *accelerations) {
  static const double zeros[4] = {0};
  pose_update(self);
  for (int i = 0; i < self->tree->links.count; i++) {
    const tree_link *link = &self->tree->links.items[i];
    const double *q = y + link->coordinate, *v = q + self->tree->n,
                 *a = accelerations ? accelerations + link->coordinate : zeros;
    rows3 rotation = versor_matrix(self->origins[link->parent].attitude);
    vector3 axis = rows3_apply(rotation, self->links[i].axis);
    vector3 offset = rows3_apply(rotation, self->links[i].offset);
    point_motion own =
        carried(self->origins[link->parent], link->kind == LINK_SLIDE ? v3_add(offset, v3_scale(*q, axis)) : offset);
    bool is_ball = link->kind == LINK_BALL;
    vector3 rate = is_ball ? rows3_apply(rotation, versor_omega(versor_at(v), versor_at(q))) : v3_scale(*v, axis);
    vector3 change = is_ball ? rows3_apply(rotation, versor_omega(versor_at(a), versor_at(q))) : v3_scale(*a, axis);
    vector3 turning = v3_cross(own.omega, rate);
    if (link->kind == LINK_SLIDE) {
      own.velocity = v3_add(own.velocity, rate);
      own.acceleration = v3_add(own.acceleration, v3_add(change, v3_scale(2, turning)));
    } else {
      own.attitude = versor_product(
          own.attitude, is_ball ? versor_at(q) : (versor){cos(*q / 2), v3_scale(sin(*q / 2), self->links[i].axis)});
      own.omega = v3_add(own.omega, rate);
      own.alpha = v3_add(own.alpha, v3_add(change, turning));
    }
    self->origins[i] = own;
  }
}

static point_motion centre_of(const pose *self, int body) {
  const point_motion *origin = &self->origins[self->tree->bodies[body].link];
  return carried(*origin, rows3_apply(versor_matrix(origin->attitude), self->bodies[body].centre));
}

static void store(double *to, vector3 a) { to[0] = a.x, to[1] = a.y, to[2] = a.z; }

void pose_to_source(pose *self, const double *y, double *out) {
  const cdae_model *source = self->model->source;
  const tree *tree = self->tree;
  move_links(self, y, NULL);
  for (int i = 0; i < source->n; i++) {
    int place = tree->coordinate_places[i];
    if (place != DROPPED) out[i] = y[place], out[source->n + i] = y[tree->n + place];
  }
  for (int b = 0; b < source->mechanism->bodies.count; b++) {
    if (tree->bodies[b].joint == FLOATING) continue;
    point_motion centre = centre_of(self, b);
    double *q = out + source->mechanism->bodies.items[b].first, *v = q + source->n;
    store(q, centre.position);
    store(v, centre.velocity);
    versor_store(q + 3, centre.attitude);
    versor_store(v + 3, versor_rate(centre.omega, centre.attitude));
  }
  COPY(out + source->first_state, y + self->model->first_state, source->state_count);
}

/* A ball's quaternion is p* q, with p its parent's and q its body's. */
void pose_take_motion(const cdae_model *model, const double *source_y, double *out) {
  const cdae_model *source = model->source;
  const tree *tree = model->reduction->tree;
  const body *bodies = source->mechanism->bodies.items;
  for (int i = 0; i < source->n; i++) {
    int place = tree->coordinate_places[i];
    if (place != DROPPED) out[place] = source_y[i], out[tree->n + place] = source_y[source->n + i];
  }
  for (int b = 0; b < source->mechanism->bodies.count; b++) {
    if (!tree_has_ball(tree, &bodies[b]) || tree->bodies[b].parent == GROUND) continue;
    const double *parents = source_y + bodies[tree->bodies[b].parent].first + 3;
    double *q = out + tree->coordinate_places[bodies[b].first + 3], *v = q + tree->n;
    versor back = versor_conjugate(versor_at(parents));
    versor by_own = versor_product(back, versor_at(v));
    versor by_parent = versor_product(versor_conjugate(versor_at(parents + source->n)), versor_at(q));
    versor_store(v, (versor){by_own.w + by_parent.w, v3_add(by_own.v, by_parent.v)});
    versor_store(q, versor_product(back, versor_at(q)));
  }
}

void pose_from_source(const cdae_model *model, const double *source_y, double *out) {
  pose_take_motion(model, source_y, out);
  COPY(out + model->first_state, source_y + model->source->first_state, model->state_count);
}

static double *variables(const pose *self, variable_kind kind) { return self->x + self->model->layout.start[kind]; }

void pose_find_bodies(pose *self) {
  const tree *tree = self->tree;
  long count = tree->order.count;
  double *found = variables(self, VAR_FOUND);
  double *energies = ZERO(found + FOUND_OF_A_BODY * count, FOUND_MASSES);
  move_links(self, variables(self, VAR_COORDINATE), variables(self, VAR_ACCELERATION));
  ZERO(self->loads, count);
  for (long k = count - 1; k >= 0; k--) {
    long b = tree->order.items[k];
    int parent = tree->bodies[b].parent;
    point_motion centre = centre_of(self, (int)b);
    mass_numbers own = mass_turned(versor_matrix(centre.attitude), &self->bodies[b].own);
    wrench3 whole = load_gathered(
        self->loads[b], load_needed(&own, v3_sub(centre.acceleration, *self->gravity), centre.omega, centre.alpha),
        (vector3){0});
    if (parent != GROUND)
      self->loads[parent] =
          load_gathered(self->loads[parent], whole, v3_sub(centre.position, centre_of(self, parent).position));
    double *out = found + FOUND_OF_A_BODY * b;
    store(out + FOUND_POSITION, centre.position);
    versor_store(out + FOUND_ATTITUDE, centre.attitude);
    store(out + FOUND_VELOCITY, centre.velocity);
    store(out + FOUND_OMEGA, centre.omega);
    store(out + FOUND_ACCELERATION, centre.acceleration);
    store(out + FOUND_ALPHA, centre.alpha);
    store(out + FOUND_FORCE, whole.force);
    store(out + FOUND_MOMENT, whole.moment);
    energies[FOUND_KINETIC] += (own.mass * v3_dot(centre.velocity, centre.velocity) +
                                v3_dot(centre.omega, symmetric3_apply(own.inertia, centre.omega))) /
                               2;
    energies[FOUND_POTENTIAL] -= own.mass * v3_dot(*self->gravity, centre.position);
  }
}

/* As inertia_shift in mech/spatial.c. */
static void gather_mass(mass_numbers *sum, const mass_numbers *added, vector3 r) {
  vector3 g = v3_add(added->moment, v3_scale(added->mass / 2, r));
  symmetric3 gained = {2 * (r.y * g.y + r.z * g.z), 2 * (r.x * g.x + r.z * g.z), 2 * (r.x * g.x + r.y * g.y),
                       -r.y * g.z - r.z * g.y,      -r.x * g.z - r.z * g.x,      -r.x * g.y - r.y * g.x};
  *sum = (mass_numbers){sum->mass + added->mass, v3_add(sum->moment, v3_add(added->moment, v3_scale(added->mass, r))),
                        symmetric3_add(sum->inertia, symmetric3_add(added->inertia, gained))};
}

/* The diagonal of M, and the forces at q'' = 0. A ball's are only of the right size. */
void pose_find_terms(pose *self) {
  const tree *tree = self->tree;
  double *masses = variables(self, VAR_FOUND) + (long)FOUND_OF_A_BODY * tree->order.count + FOUND_MASSES;
  double *forces = masses + tree->n;
  move_links(self, variables(self, VAR_COORDINATE), NULL);
  COPY(masses, self->added_masses, tree->n);
  ZERO(self->loads + GROUND, tree->links.count + 1);
  ZERO(self->wholes + GROUND, tree->links.count + 1);
  for (int i = tree->links.count - 1; i >= 0; i--) {
    const tree_link *link = &tree->links.items[i];
    const point_motion *at = &self->origins[i];
    rows3 rotation = versor_matrix(at->attitude);
    mass_numbers whole = mass_turned(rotation, &self->links[i].own);
    wrench3 load = load_gathered(self->loads[i],
                                 load_needed(&whole, v3_sub(at->acceleration, *self->gravity), at->omega, at->alpha),
                                 (vector3){0});
    gather_mass(&whole, &self->wholes[i], (vector3){0});
    vector3 offset = v3_sub(at->position, self->origins[link->parent].position);
    gather_mass(&self->wholes[link->parent], &whole, offset);
    self->loads[link->parent] = load_gathered(self->loads[link->parent], load, offset);
    vector3 axis = rows3_apply(rotation, self->links[i].axis);
    for (int k = link->coordinate; k < link->coordinate + (link->kind == LINK_BALL ? 4 : 1); k++) {
      masses[k] += link->kind == LINK_SLIDE  ? whole.mass
                   : link->kind == LINK_TURN ? v3_dot(axis, symmetric3_apply(whole.inertia, axis))
                                             : whole.inertia.xx + whole.inertia.yy + whole.inertia.zz;
      forces[k] = link->kind == LINK_BALL ? sqrt(v3_dot(load.moment, load.moment))
                                          : -v3_dot(axis, link->kind == LINK_TURN ? load.moment : load.force);
    }
  }
}
