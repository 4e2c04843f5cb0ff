#include "mech/tree/reduce.h"

#include "expr/build.h"
#include "mech/tree/recursions.h"
#include "mech/tree/substitute.h"

/* A tree is written out up to about a chain of 30 links. Beyond that, M grows as the square of the length, and the
 * compiler takes longer than most runs. */
enum { MOST_COUPLINGS = 500, MOST_WRITTEN_COORDINATES = 120 };

/* A robot with mimic joints cannot be looped, so it is written out for as long as that beats the absolute formulation.
 */
enum { MOST_COUPLINGS_WITH_ROWS = 2000, MOST_COORDINATES_WITH_ROWS = 250 };

typedef struct {
  pool *pool, *scratch;
  graph *graph;
  mechanism *text; /* the source, in a graph that may grow, with the rows of the cut joints */
  equations own;   /* its equations, which leave the bodies' inertia and weight out */
  substitution *moving;
  kinematics *coasting; /* with q'' = 0 */
  const int *bases;     /* of the loops, by their cut joints */
  reduction *made;
} reducer;

static node taken(const reducer *self, node n) { return import(&self->moving->importer, n); }

static node *projected(const reducer *self, pool *pool, const node *forces) {
  node *made = NEW(pool, node, self->made->tree->n);
  kinematics_project(self->coasting, self->text, forces, made);
  return made;
}

static node *all_taken(const reducer *self, const node *nodes) {
  node *made = NEW(self->scratch, node, self->own.n);
  for (int i = 0; i < self->own.n; i++) made[i] = taken(self, nodes[i]);
  return made;
}

/* The acceleration of one of the source's coordinates at q'' = 0. */
static node coasting_acceleration(const reducer *self, int index) {
  const coordinate *own = &self->text->coordinates.items[index];
  if (!own->body_name) return NODE_ZERO;
  motion centre = kinematics_centre(self->coasting, own->body);
  return motion_coordinate(self->graph, &centre, index - self->text->bodies.items[own->body].first, 2);
}

static node *added_masses(const reducer *self) {
  node *made = NEW(self->pool, node, self->made->tree->n);
  for (const entry *each = self->own.mass.items; each < END_OF(self->own.mass); each++) {
    if (each->row != each->column || self->text->coordinates.items[each->row].body_name ||
        graph_depends(self->text->graph, each->value, ON_CHANGING))
      return NULL;
    made[self->made->tree->coordinate_places[each->row]] = taken(self, each->value);
  }
  return made;
}

/* Whether each of the model's own rows is a stop: a limit or a constant friction on one angle or slide. */
static bool has_only_stops(const reducer *self) {
  const mechanism *text = self->text;
  int *counts = NEW(self->scratch, int, self->own.m);
  for (const entry *each = self->own.jacobian.items; each < END_OF(self->own.jacobian); each++)
    counts[each->row] +=
        text->coordinates.items[each->column].role >= ROLE_ANGLE && graph_is_constant(text->graph, each->value) ? 1 : 2;
  int stops = 0;
  for (const contact *each = text->contacts.items; each < END_OF(text->contacts); each++) {
    const node parts[] = {each->condition, each->limit, each->static_limit};
    bool is_stop = each->kind != CONTACT_WHILE && each->rows == 1 && counts[each->row] == 1 &&
                   !graph_depends(text->graph, self->own.violation[each->row], ON_CHANGING & ~ON(VAR_COORDINATE)) &&
                   !graph_depends(text->graph, self->own.violation_rate[each->row], ON_CHANGING & ~ON(VAR_RATE));
    for (int i = 0; i < COUNT_OF(parts); i++) is_stop &= !graph_depends(text->graph, parts[i], ON_RESULTS);
    stops += is_stop;
  }
  return self->made->tree->m == self->made->tree->balls + stops;
}

/* A loop over the links knows no other rows, no other impulses, no gravity that changes, and no reactions until the
 * step is done.
 */
static bool can_loop(const reducer *self) {
  const mechanism *text = self->text;
  bool can =
      self->made->tree->added_mass && has_only_stops(self) && !graph_depends(text->graph, text->stop, ON(VAR_FOUND));
  for (int i = 0; i < 3; i++) can &= !graph_depends(text->graph, text->gravity.at[i], ON_CHANGING);
  for (int i = 0; i < text->states.count; i++)
    can &= !graph_depends(text->graph, text->states.items[i].rate, ON(VAR_FOUND));
  for (int i = 0; i < text->whens.count; i++)
    can &= !graph_depends(text->graph, text->whens.items[i].condition, ON(VAR_FOUND));
  for (int i = 0; i < text->resets.count; i++)
    can &= !graph_depends(text->graph, text->resets.items[i].value, ON(VAR_FOUND));
  for (int i = 0; i < self->own.n; i++) can &= !graph_depends(text->graph, self->own.momentum[i], ON_SWITCH);
  return can;
}

static void reduce_forces(const reducer *self, equations *out) {
  node *forces = all_taken(self, self->own.force);
  for (const entry *each = self->own.mass.items; each < END_OF(self->own.mass); each++)
    for (int side = 0; side <= (each->row != each->column); side++) {
      node *force = &forces[side ? each->column : each->row];
      node acceleration = coasting_acceleration(self, side ? each->row : each->column);
      *force = expr_sub(self->graph, *force, expr_mul(self->graph, taken(self, each->value), acceleration));
    }
  out->force = projected(self, self->pool, forces);
  out->applied = CLONE(self->pool, node, out->force, out->n);
  out->momentum = projected(self, self->pool, all_taken(self, self->own.momentum));
  out->kinetic = taken(self, self->own.kinetic);
  out->potential = taken(self, self->own.potential);
}

typedef struct {
  node violation, violation_rate, bias;
  node *gradient; /* by the tree's speeds */
} row_terms;

/* Its entries of G lie from `first` to `end`. */
static row_terms any_row(const reducer *self, pool *pool, int row, int first, int end) {
  graph *graph = self->graph;
  node *gradient = NEW(pool, node, self->own.n);
  node bias = taken(self, self->own.bias[row]);
  for (int k = first; k < end; k++) {
    const entry *each = &self->own.jacobian.items[k];
    gradient[each->column] = taken(self, each->value);
    bias = expr_add(graph, bias, expr_mul(graph, gradient[each->column], coasting_acceleration(self, each->column)));
  }
  return (row_terms){taken(self, self->own.violation[row]), taken(self, self->own.violation_rate[row]), bias,
                     projected(self, pool, gradient)};
}

/* A row that holds a point takes half the work from the points' own motion, with no detour through the quaternions. The
 * turning of the base's axis is left out of C' and C'', since it multiplies only C and C'. */
static row_terms point_row(const reducer *self, pool *pool, int index, int axis) {
  graph *graph = self->graph;
  const joint *joint = &self->text->joints.items[index];
  const int bodies[] = {joint->a, joint->b};
  triple besides[2];
  motion points[2];
  for (int side = 0; side < 2; side++) {
    besides[side] = triple_import(&self->moving->importer,
                                  triple_sub(self->text->graph, joint->at, body_at(self->text, bodies[side]).centre));
    points[side] = kinematics_point(self->coasting, bodies[side], besides[side]);
  }
  triple along =
      matrix3_transpose(quaternion_matrix(graph, kinematics_centre(self->coasting, self->bases[index]).attitude))
          .rows[axis];
  row_terms made = {triple_dot(graph, along, triple_sub(graph, points[1].position, points[0].position)),
                    triple_dot(graph, along, triple_sub(graph, points[1].velocity, points[0].velocity)),
                    triple_dot(graph, along, triple_sub(graph, points[1].acceleration, points[0].acceleration)),
                    NEW(pool, node, self->made->tree->n)};
  kinematics_project_pair(self->coasting, bodies, besides, along, made.gradient);
  return made;
}

static void add_row(const reducer *self, int row, row_terms terms, equations *out) {
  int place = self->made->tree->row_places[row];
  for (int i = 0; i < out->n; i++)
    if (terms.gradient[i] != NODE_ZERO) PUSH(self->pool, out->jacobian, (entry){place, i, terms.gradient[i]});
  /* A joint's row that does not move is met as built, so what is left of it is rounding. */
  bool is_met = self->text->constraints.items[row].inner && !graph_depends(self->graph, terms.violation, ON_MOVING);
  out->violation[place] = is_met ? NODE_ZERO : terms.violation;
  out->violation_rate[place] = terms.violation_rate;
  out->bias[place] = terms.bias;
}

/* A row that reads no body is the same in the tree. Returns whether this is one. */
static bool add_unchanged_row(const reducer *self, int row, int first, int end, equations *out) {
  const tree *tree = self->made->tree;
  const entry *g = self->own.jacobian.items;
  if (self->text->constraints.items[row].inner) return false;
  for (int k = first; k < end; k++)
    if (self->text->coordinates.items[g[k].column].body_name) return false;
  int place = tree->row_places[row];
  for (int k = first; k < end; k++)
    PUSH(self->pool, out->jacobian, (entry){place, tree->coordinate_places[g[k].column], taken(self, g[k].value)});
  out->violation[place] = taken(self, self->own.violation[row]);
  out->violation_rate[place] = taken(self, self->own.violation_rate[row]);
  out->bias[place] = taken(self, self->own.bias[row]);
  return true;
}

static void reduce_rows(const reducer *self, equations *out) {
  out->violation = NEW(self->pool, node, out->m);
  out->violation_rate = NEW(self->pool, node, out->m);
  out->bias = NEW(self->pool, node, out->m);
  const entry_list *g = &self->own.jacobian;
  const joint *joints = self->text->joints.items;
  for (int j = 0, first = 0, end = 0, index = 0; j < self->own.m; j++, first = end) {
    while (end < g->count && g->items[end].row == j) end++;
    if (index + 1 < self->text->joints.count && joints[index + 1].row == j) index++;
    if (self->made->tree->row_places[j] == DROPPED || self->text->constraints.items[j].is_norm) continue;
    if (add_unchanged_row(self, j, first, end, out)) continue;
    int axis = self->text->constraints.items[j].inner ? joint_point_axis(&joints[index], j) : -1;
    pool *scratch = pool_child(self->scratch);
    add_row(self, j, axis >= 0 ? point_row(self, scratch, index, axis) : any_row(self, scratch, j, first, end), out);
    pool_free(scratch);
  }
}

/* Adds J^T M J, where J takes the tree's speeds to the source's rates. */
static void add_own_mass(const reducer *self, node *mass) {
  long n = self->made->tree->n;
  long size = self->own.n;
  if (self->own.mass.count == 0) return;
  node *row = NEW(self->scratch, node, size);
  node *half = NEW(self->scratch, node, n * size);
  for (long i = 0; i < size; i++) {
    if (self->own.momentum[i] == NODE_ZERO) continue;
    ZERO(row, size);
    for (const entry *each = self->own.mass.items; each < END_OF(self->own.mass); each++)
      if (each->row == i || each->column == i) row[each->row + each->column - i] = taken(self, each->value);
    const node *reduced = projected(self, self->scratch, row);
    for (long k = 0; k < n; k++) half[k * size + i] = reduced[k];
  }
  for (long i = 0; i < n; i++) {
    const node *reduced = projected(self, self->scratch, half + i * size);
    for (long k = 0; k <= i; k++) mass[i * n + k] = expr_add(self->graph, mass[i * n + k], reduced[k]);
  }
}

static void write_out_bodies(const reducer *self, equations *out) {
  graph *graph = self->graph;
  int n = out->n;
  const link_frames *frames = &self->made->frames;
  self->made->frames = frames_of(self->pool, graph, self->made->tree);
  node *speeds = variables_of(self->scratch, graph, VAR_RATE, 0, n);
  balls_to_speeds(graph, frames, 2, speeds);
  const node *needed = recursion_inverse(self->scratch, graph, frames, speeds, NEW(self->scratch, node, n));
  node *mass = recursion_mass(self->scratch, graph, frames);
  for (int i = 0; i < n; i++) {
    out->force[i] = expr_sub(graph, out->force[i], needed[i]);
    for (int j = 0; j < n; j++)
      out->momentum[i] = expr_add(graph, out->momentum[i], expr_mul(graph, mass[i * n + j], speeds[j]));
  }
  add_own_mass(self, mass);
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      if (mass[i * n + j] != NODE_ZERO) PUSH(self->pool, out->mass, (entry){i, j, mass[i * n + j]});
}

/* The force on each of the source's coordinates from the text and the cut joints, at the accelerations found. */
static const node *applied_forces(const reducer *self) {
  graph *text = self->text->graph;
  node *lacking = lagrange_imbalance(self->scratch, text, &self->own,
                                     variables_of(self->scratch, text, VAR_ACCELERATION, 0, self->own.n),
                                     variables_of(self->scratch, text, VAR_MULTIPLIER, 0, self->own.m));
  for (int i = 0; i < self->own.n; i++)
    lacking[i] =
        self->text->coordinates.items[i].body_name ? expr_neg(self->graph, taken(self, lacking[i])) : NODE_ZERO;
  return lacking;
}

/* For each cut joint, the body from which both sides of its loop branch off. A row that is redundant in that body's
 * frame, such as the one across a planar loop, stays so while the whole loop turns. */
static const int *loop_bases(const reducer *self) {
  const tree *tree = self->made->tree;
  int *bases = NEW(self->scratch, int, self->text->joints.count);
  int *ranks = NEW(self->scratch, int, tree->order.count + 1) - GROUND;
  for (int k = 0; k < tree->order.count; k++) ranks[tree->order.items[k]] = k + 1;
  for (int i = 0; i < self->text->joints.count; i++) {
    int ends[] = {self->text->joints.items[i].a, self->text->joints.items[i].b};
    while (tree->is_cut[i] && ends[0] != ends[1]) {
      int *later = &ends[ranks[ends[1]] > ranks[ends[0]]];
      *later = tree->bodies[*later].parent;
    }
    bases[i] = ends[0];
  }
  return bases;
}

/* Whether the only rows but those of balls are the model's own, and read no body. */
static bool has_rows_on_joints(pool *scratch, const mechanism *text, const tree *tree) {
  node_list rows = {0};
  for (const constraint *row = text->constraints.items; row < END_OF(text->constraints); row++)
    if (!row->inner) PUSH(scratch, rows, row->value);
  walk walk = {.pool = scratch, .mask = ON(VAR_COORDINATE) | ON(VAR_RATE)};
  walk_from(&walk, text->graph, rows.items, rows.count);
  bool only = tree->m == tree->balls + rows.count;
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    only &= graph_op(text->graph, *n) != OP_VARIABLE || !text->coordinates.items[graph_at(text->graph, *n).b].body_name;
  return only;
}

reduction *reduce_to_tree(pool *owner, pool *scratch, const mechanism *source) {
  if (source->has_discrete_geometry) return NULL; /* where a link changes, the bodies keep their own momentum */
  reduction *made = NEW(owner, reduction, 1);
  reducer self = {owner, scratch, graph_new(owner), CLONE(scratch, mechanism, source, 1), .made = made};
  self.graph->data = source->graph->data;
  self.text->pool = scratch;
  self.text->graph = graph_copy(scratch, source->graph);
  self.moving = substitution_new(scratch, self.text, self.graph);
  tree *tree = made->tree = tree_span(owner, source, &self.moving->importer);
  bool is_large = tree->couplings > MOST_COUPLINGS || tree->n > MOST_WRITTEN_COORDINATES;
  bool has_rows = tree->m > tree->balls;
  if (tree->links.count == 0 || (is_large && has_rows && !has_rows_on_joints(scratch, self.text, tree))) return NULL;
  substitution_use(self.moving, tree, false);
  self.coasting = kinematics_new(scratch, self.graph, tree, false);
  UNSHARE(scratch, self.text->constraints);
  UNSHARE(scratch, self.text->joints);
  joints_write_rows(self.text, tree->is_cut, self.bases = loop_bases(&self));
  self.own = lagrange_derive(scratch, self.text);
  tree->added_mass = added_masses(&self);
  made->is_looped = is_large && can_loop(&self);
  if (is_large && !made->is_looped &&
      (!has_rows || tree->couplings > MOST_COUPLINGS_WITH_ROWS || tree->n > MOST_COORDINATES_WITH_ROWS))
    return NULL;

  equations *out = &made->in_speeds;
  *out = (equations){.n = tree->n, .m = tree->m};
  reduce_forces(&self, out);
  reduce_rows(&self, out);
  if (!made->is_looped) write_out_bodies(&self, out);
  substitution *shown = made->is_looped ? substitution_new(scratch, self.text, self.graph) : self.moving;
  if (made->is_looped) substitution_use(shown, tree, true);
  substitution_add_energies(shown, out);
  made->equations = equations_in_rates(owner, self.graph, tree, out);
  substitution_find_reactions(shown, applied_forces(&self));
  made->mechanism = substitution_mechanism(owner, self.moving, shown);
  made->shown = &shown->importer;
  return made;
}
