#include "mech/tree/reduce.h"

#include "expr/build.h"
#include "mech/tree/recursions.h"
#include "mech/tree/substitute.h"

/* A tree is written out up to about a chain of 30 links. Beyond that, M grows as the square of the length, and the
 * compiler takes longer than most runs. */
enum { MOST_COUPLINGS = 500, MOST_WRITTEN_COORDINATES = 120 };

typedef struct {
  pool *pool, *scratch;
  graph *graph;
  mechanism *text; /* the source, in a graph that may grow, with the rows of the cut joints */
  equations own;   /* its equations, which leave the bodies' inertia and weight out */
  substitution *moving;
  kinematics *coasting; /* with q'' = 0 */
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

/* A loop over the links knows no rows, no impulses, no gravity that changes, and no reactions until the step is done.
 */
static bool can_loop(const reducer *self) {
  const mechanism *text = self->text;
  bool can = self->made->tree->added_mass && !graph_depends(text->graph, text->stop, ON(VAR_FOUND));
  for (int i = 0; i < 3; i++) can &= !graph_depends(text->graph, text->gravity.at[i], ON_CHANGING);
  for (int i = 0; i < text->states.count; i++)
    can &= !graph_depends(text->graph, text->states.items[i].rate, ON(VAR_FOUND));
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
  out->applied = NEW(self->pool, node, out->n); /* only the studies read it, and they take the absolute form */
  out->momentum = projected(self, self->pool, all_taken(self, self->own.momentum));
  out->kinetic = taken(self, self->own.kinetic);
  out->potential = taken(self, self->own.potential);
}

static void reduce_row(const reducer *self, int row, const entry **next, equations *out) {
  graph *graph = self->graph;
  pool *scratch = pool_child(self->scratch);
  int place = self->made->tree->row_places[row];
  node *gradient = NEW(scratch, node, self->own.n);
  node bias = taken(self, self->own.bias[row]);
  for (const entry *end = END_OF(self->own.jacobian); *next < end && (*next)->row == row; ++*next) {
    node value = gradient[(*next)->column] = taken(self, (*next)->value);
    bias = expr_add(graph, bias, expr_mul(graph, value, coasting_acceleration(self, (*next)->column)));
  }
  const node *reduced = projected(self, scratch, gradient);
  for (int i = 0; i < out->n; i++)
    if (reduced[i] != NODE_ZERO) PUSH(self->pool, out->jacobian, (entry){place, i, reduced[i]});
  out->violation[place] = taken(self, self->own.violation[row]);
  if (self->text->constraints.items[row].inner && !graph_depends(graph, out->violation[place], ON_MOVING))
    out->violation[place] = NODE_ZERO; /* it is met as built, so what is left is rounding */
  out->violation_rate[place] = taken(self, self->own.violation_rate[row]);
  out->bias[place] = bias;
  pool_free(scratch);
}

static void reduce_rows(const reducer *self, equations *out) {
  out->violation = NEW(self->pool, node, out->m);
  out->violation_rate = NEW(self->pool, node, out->m);
  out->bias = NEW(self->pool, node, out->m);
  const entry *next = self->own.jacobian.items;
  for (int j = 0; j < self->own.m; j++)
    if (self->made->tree->row_places[j] != DROPPED && !self->text->constraints.items[j].is_norm)
      reduce_row(self, j, &next, out);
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

reduction *reduce_to_tree(pool *owner, pool *scratch, const mechanism *source) {
  reduction *made = NEW(owner, reduction, 1);
  reducer self = {owner, scratch, graph_new(owner), CLONE(scratch, mechanism, source, 1), .made = made};
  self.graph->data = source->graph->data;
  self.text->pool = scratch;
  self.text->graph = graph_copy(scratch, source->graph);
  self.moving = substitution_new(scratch, self.text, self.graph);
  tree *tree = made->tree = tree_span(owner, source, &self.moving->importer);
  made->is_looped = tree->couplings > MOST_COUPLINGS || tree->n > MOST_WRITTEN_COORDINATES;
  if (tree->links.count == 0 || (made->is_looped && tree->m > tree->balls)) return NULL;
  substitution_use(self.moving, tree, false);
  self.coasting = kinematics_new(scratch, self.graph, tree, false);
  UNSHARE(scratch, self.text->constraints);
  UNSHARE(scratch, self.text->joints);
  joints_write_rows(self.text, tree->is_cut);
  self.own = lagrange_derive(scratch, self.text);
  tree->added_mass = added_masses(&self);
  if (made->is_looped && !can_loop(&self)) return NULL;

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
