/* A contact is only an expression, so its point and its direction are read from its derivatives. That is done in the
 * source's coordinates, where each body has a centre and a quaternion of its own. */
#include "report/arrows.h"

#include "expr/build.h"
#include "report/scenery.h"

enum { MOST_ARROWS = 400 }; /* more would only clutter a picture */
enum { KNOWN = ON_MOVING | ON(VAR_PARAMETER) | ON(VAR_DISCRETE) | ON(VAR_WORK) | ON(VAR_MULTIPLIER) | ON_SWITCH };
/* Weights in the least squares for a body's point, beside 1 for each line of action: of its depth along the first line,
 * and of the centre. Each counts only where those before it leave the point open. */
static const double depth_weight = 1e-4, centre_weight = 1e-9;

typedef struct {
  pool *pool;
  graph *graph;
  const mechanism *mechanism;
  const layout *layout;
  adjoint *adjoint;
  LIST(triple) points;
  node_map marks;   /* from each entry of a point to its variable of the kind VAR_WORK */
  rewriter *marked; /* adds that variable, which is 0, to the entry and to its rate */
} finder;

static entry_list gradient_of(finder *self, node root) {
  entry_list made = {0};
  adjoint_row(self->adjoint, &root, NULL, 1, 0, self->pool, &made);
  return made;
}

static node slope_by(const finder *self, entry_list gradient, variable_kind kind, int index) {
  for (const entry *each = gradient.items; each < END_OF(gradient); each++)
    if (each->column == self->layout->start[kind] + index) return each->value;
  return NODE_ZERO;
}

static variable_kind kind_of_row(const finder *self, int row) {
  return self->mechanism->constraints.items[row].kind == ROW_HOLONOMIC ? VAR_COORDINATE : VAR_RATE;
}

/* The slope along a turn of the body about an axis of the ground, in which q' = (0, axis) q/2. */
static node slope_of_turn(const finder *self, entry_list gradient, variable_kind kind, const body *body, int axis) {
  quaternion half = {0};
  half.v.at[axis] = graph_constant(self->graph, 0.5);
  quaternion rate = quaternion_product(self->graph, half, body->attitude);
  node sum = NODE_ZERO;
  for (int i = 0; i < 4; i++) {
    node term = expr_mul(self->graph, slope_by(self, gradient, kind, body->first + 3 + i), quaternion_part(rate, i));
    sum = expr_add(self->graph, sum, term);
  }
  return sum;
}

/* For a multiplier of 1, about the centre. */
static wrench wrench_of(finder *self, int row, const body *body) {
  entry_list gradient = gradient_of(self, self->mechanism->constraints.items[row].value);
  wrench made;
  for (int i = 0; i < 3; i++) {
    made.force.at[i] = slope_by(self, gradient, kind_of_row(self, row), body->first + i);
    made.moment.at[i] = slope_of_turn(self, gradient, kind_of_row(self, row), body, i);
  }
  return made;
}

/* The first body that the contact pushes; or NULL. */
static const body *body_of(finder *self, const contact *own) {
  for (int j = own->row; j < own->row + own->rows; j++) {
    entry_list gradient = gradient_of(self, self->mechanism->constraints.items[j].value);
    for (const entry *each = gradient.items; each < END_OF(gradient); each++) {
      int i = each->column - self->layout->start[kind_of_row(self, j)];
      if (i >= 0 && i < self->mechanism->coordinates.count && self->mechanism->coordinates.items[i].role == ROLE_CENTRE)
        return &self->mechanism->bodies.items[self->mechanism->coordinates.items[i].body];
    }
  }
  return NULL;
}

typedef struct {
  matrix3 left;
  triple right;
} normal_equations;

static void add_equation(graph *graph, normal_equations *sums, node weight, triple row, node value) {
  triple weighted = triple_scale(graph, weight, row);
  sums->right = triple_add(graph, sums->right, triple_scale(graph, value, weighted));
  for (int i = 0; i < 3; i++)
    sums->left.rows[i] = triple_add(graph, sums->left.rows[i], triple_scale(graph, row.at[i], weighted));
}

static node inverse_square(graph *graph, triple a) { return expr_unary(graph, OP_INVERSE, triple_dot(graph, a, a)); }

/* The lever r lies on each row's line of action: (force x axis).r = moment.axis. */
static void add_lines(finder *self, normal_equations *sums, const contact *own, const body *body) {
  for (int j = own->row; j < own->row + own->rows; j++) {
    wrench unit = wrench_of(self, j, body);
    for (int i = 0; i < 3; i++)
      add_equation(self->graph, sums, inverse_square(self->graph, unit.force),
                   triple_cross(self->graph, unit.force, matrix3_identity().rows[i]), unit.moment.at[i]);
  }
}

/* A lever that turns with the body shows in how the moment r x n changes. Summed over turns about the three axes a,
 * d(moment.a) = (-2 n + the sum of dn x a).r. */
static void add_depth(finder *self, normal_equations *sums, int row, const body *body) {
  graph *graph = self->graph;
  wrench unit = wrench_of(self, row, body);
  triple along = triple_scale(graph, graph_constant(graph, -2), unit.force);
  node trace = NODE_ZERO;
  for (int a = 0; a < 3; a++) {
    triple change;
    for (int i = 0; i < 3; i++)
      change.at[i] = slope_of_turn(self, gradient_of(self, unit.force.at[i]), VAR_COORDINATE, body, a);
    along = triple_add(graph, along, triple_cross(graph, change, matrix3_identity().rows[a]));
    trace = expr_add(graph, trace, slope_of_turn(self, gradient_of(self, unit.moment.at[a]), VAR_COORDINATE, body, a));
  }
  add_equation(graph, sums, expr_scale(graph, depth_weight, inverse_square(graph, unit.force)), along, trace);
}

/* By Cramer's rule. */
static triple solution_of(graph *graph, const normal_equations *sums) {
  const triple *rows = sums->left.rows;
  matrix3 adjugate;
  for (int i = 0; i < 3; i++) adjugate.rows[i] = triple_cross(graph, rows[(i + 1) % 3], rows[(i + 2) % 3]);
  node scale = expr_unary(graph, OP_INVERSE, triple_dot(graph, rows[0], adjugate.rows[0]));
  return triple_scale(graph, scale, matrix3_apply(graph, adjugate, sums->right));
}

static node multiplier(const finder *self, int row) { return graph_variable(self->graph, VAR_MULTIPLIER, row); }

/* A constraint and its friction act at one point. So a ball's friction tells where its floor is, too. */
static bool find_on_body(finder *self, const contact *own, const contact *partner, triple arrow[2]) {
  graph *graph = self->graph;
  const body *body = body_of(self, own);
  if (!body) return false;
  normal_equations sums = {0};
  for (int i = 0; i < 3; i++) sums.left.rows[i].at[i] = graph_constant(graph, centre_weight);
  add_lines(self, &sums, own, body);
  if (partner && body_of(self, partner) == body) add_lines(self, &sums, partner, body);
  add_depth(self, &sums, own->row, body);
  arrow[0] = triple_add(graph, body->position, solution_of(graph, &sums));
  for (int j = own->row; j < own->row + own->rows; j++)
    arrow[1] = triple_add(graph, arrow[1], triple_scale(graph, multiplier(self, j), wrench_of(self, j, body).force));
  return true;
}

/* Takes the first of the points that hold most of the contact's entries. */
static bool find_on_point(finder *self, const contact *own, triple arrow[2]) {
  node power = NODE_ZERO;
  for (int j = own->row; j < own->row + own->rows; j++) {
    node value = rewrite(self->marked, self->mechanism->constraints.items[j].value);
    power = expr_add(self->graph, power, expr_mul(self->graph, multiplier(self, j), value));
  }
  entry_list gradient = gradient_of(self, power);
  int most = 0;
  for (const triple *point = self->points.items; point < END_OF(self->points); point++) {
    triple force = {0};
    int count = 0;
    for (int i = 0; i < 3; i++) {
      int mark = map_get(&self->marks, point->at[i]);
      if (mark != NO_NODE) force.at[i] = slope_by(self, gradient, VAR_WORK, mark);
      count += force.at[i] != NODE_ZERO;
    }
    if (count > most) most = count, arrow[0] = *point, arrow[1] = force;
  }
  return most > 0;
}

static void add_point(finder *self, const node *at) {
  bool is_known = true;
  for (int i = 0; i < 3; i++) is_known &= !graph_depends(self->graph, at[i], ON_ANYTHING & ~KNOWN);
  if (is_known) PUSH(self->pool, self->points, (triple){{at[0], at[1], at[2]}});
}

/* Balls come first, then the vectors that seem to be positions, and then what other shapes hang on. */
static void list_points(finder *self, const cdae_model *source, drawing_list shapes) {
  for (const drawing *each = shapes.items; each < END_OF(shapes); each++)
    if (each->shape == SHAPE_BALL) add_point(self, each->numbers);
  drawing_list named = scenery_points(self->pool, source);
  for (const drawing *each = named.items; each < END_OF(named); each++) add_point(self, each->numbers);
  for (const drawing *each = shapes.items; each < END_OF(shapes); each++) {
    if (each->shape != SHAPE_BALL) add_point(self, each->numbers);
    if (each->shape == SHAPE_LINE || each->shape == SHAPE_SPRING) add_point(self, each->numbers + DRAWING_SECOND);
  }
}

/* Returns how many variables that takes. */
static int mark_points(finder *self) {
  graph *graph = self->graph;
  tangent *in_time = tangent_in_time(self->pool, graph, true);
  int count = 0;
  for (int k = 0; k < 3 * self->points.count; k++) {
    node at = self->points.items[k / 3].at[k % 3];
    if (!graph_depends(graph, at, ON(VAR_COORDINATE)) || map_get(&self->marks, at) != NO_NODE) continue;
    node mark = graph_variable(graph, VAR_WORK, count);
    node rate = tangent_of(in_time, at);
    map_set(&self->marks, at, count++);
    map_set(&self->marked->done, at, expr_add(graph, at, mark));
    if (graph_depends(graph, rate, ON(VAR_RATE))) map_set(&self->marked->done, rate, expr_add(graph, rate, mark));
  }
  return count;
}

static layout layout_of(const cdae_model *source, int marks) {
  const mechanism *mechanism = source->mechanism;
  const int counts[VAR_KINDS] = {[VAR_TIME] = 1,
                                 [VAR_COORDINATE] = source->n,
                                 [VAR_RATE] = source->n,
                                 [VAR_STATE] = mechanism->states.count,
                                 [VAR_MOTION] = mechanism->motions.count,
                                 [VAR_MULTIPLIER] = source->m,
                                 [VAR_PARAMETER] = mechanism->parameters.count,
                                 [VAR_DISCRETE] = mechanism->discretes.count,
                                 [VAR_WORK] = marks};
  layout made = {0};
  for (int kind = 0; kind < VAR_KINDS; kind++) made.start[kind + 1] = made.start[kind] + counts[kind];
  return made;
}

static node_list find_arrows(finder *self, pool *owner, arrows *made) {
  const contact *written = self->mechanism->contacts.items;
  int count = self->mechanism->contacts.count;
  int *partners = NEW(self->pool, int, count); /* plus 1 */
  for (int i = 0; i < count; i++) {
    const int_list *bearers = &made->ws->model->contacts[i].bearers;
    if (bearers->count == 1) partners[i] = bearers->items[0] + 1, partners[bearers->items[0]] = i + 1;
  }
  node_list roots = {0};
  for (int i = 0; i < count && made->contacts.count < MOST_ARROWS; i++) {
    triple arrow[2] = {0};
    bool found = written[i].kind != CONTACT_WHILE &&
                 (find_on_body(self, &written[i], partners[i] ? &written[partners[i] - 1] : NULL, arrow) ||
                  find_on_point(self, &written[i], arrow));
    for (int k = 0; k < ARROW_NUMBERS; k++)
      found &= !graph_depends(self->graph, arrow[k / 3].at[k % 3], ON_ANYTHING & ~KNOWN);
    if (!found) continue;
    for (int k = 0; k < 2; k++) nodes_append(self->pool, &roots, arrow[k].at, 3);
    PUSH(owner, made->contacts, i);
  }
  return roots;
}

arrows *arrows_new(pool *owner, workspace *ws, drawing_list shapes) {
  const cdae_model *source = ws->model->source;
  arrows *made = NEW(owner, arrows, 1);
  made->ws = ws;
  if (source->mechanism->contacts.count == 0 || shapes.count == 0) return made;
  pool *scratch = pool_child(owner);
  graph *graph = ws->model->reduction ? graph_copy(owner, source->graph) : ws->graph;
  finder finder = {.pool = scratch,
                   .graph = graph,
                   .mechanism = source->mechanism,
                   .layout = &made->layout,
                   .marks = {.pool = scratch},
                   .marked = rewriter_new(scratch, graph, ON(VAR_COORDINATE) | ON(VAR_RATE))};
  list_points(&finder, source, ws->model->reduction ? (drawing_list){0} : shapes);
  made->layout = layout_of(source, mark_points(&finder));
  finder.adjoint = adjoint_new(scratch, graph, ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_WORK), &made->layout);
  node_list roots = find_arrows(&finder, owner, made);
  made->x = NEW(owner, double, made->layout.start[VAR_KINDS]);
  made->kernel =
      kernel_new(owner, &ws->engine, tape_build(owner, graph, &made->layout, roots.items, roots.count), false);
  if (ws->model->reduction) made->pose = pose_new(owner, ws->model, &ws->engine, ws->x);
  pool_free(scratch);
  return made;
}

void arrows_read(arrows *self, double *out) {
  if (self->contacts.count == 0) return;
  const workspace *ws = self->ws;
  const cdae_model *model = ws->model;
  const int *start = self->layout.start;
  self->x[0] = ws->x[0];
  if (self->pose)
    pose_to_source(self->pose, ws->y, self->x + start[VAR_COORDINATE]);
  else
    COPY(self->x + start[VAR_COORDINATE], ws->y, ws->size);
  COPY(self->x + start[VAR_PARAMETER], ws->parameters, layout_count(&self->layout, VAR_PARAMETER));
  COPY(self->x + start[VAR_DISCRETE], ws->discretes, layout_count(&self->layout, VAR_DISCRETE));
  for (const int *i = self->contacts.items; i < END_OF(self->contacts); i++) {
    const contact *own = &model->mechanism->contacts.items[*i];
    COPY(self->x + start[VAR_MULTIPLIER] + model->source->mechanism->contacts.items[*i].row, ws->z + own->row,
         own->rows);
  }
  kernel_run(self->kernel, self->x, out);
}
