#include "report/scenery.h"

#include "expr/build.h"

enum { MOST_TRACES = 3 };

/* Marks the nodes that are angles: the arguments of sines and cosines, and the terms of those. Operands come before
 * their users, so one backward pass finds them all. */
static const bool *find_angles(pool *pool, const cdae_model *model) {
  const graph *graph = model->graph;
  bool *is_angle = NEW(pool, bool, graph->nodes.count);
  for (node n = graph->nodes.count - 1; n >= 0; n--) {
    op op = graph_op(graph, n);
    if (op == OP_SIN || op == OP_COS || (is_angle[n] && (op == OP_ADD || op == OP_SUB)))
      is_angle[graph_at(graph, n).a] = is_angle[graph_at(graph, n).b] = true;
  }
  return is_angle;
}

static int find_point(const drawing_list *points, const node *point) {
  for (int i = 0; i < points->count; i++)
    if (memcmp(points->items[i].numbers, point, 3 * sizeof *point) == 0) return i;
  return -1;
}

/* Whether a vector is a - b, where each is a known point or stands still. The line from a to b is then a link. */
static bool is_link(const graph *graph, const drawing_list *points, const drawing *vector, drawing *line) {
  *line = drawing_new(SHAPE_LINE);
  line->flat = vector->flat;
  bool moves[2] = {false, false};
  for (int i = 0; i < 3; i++) {
    node n = vector->numbers[i];
    bool splits = graph_op(graph, n) == OP_SUB;
    line->numbers[i] = splits ? graph_at(graph, n).a : n;
    line->numbers[DRAWING_SECOND + i] = splits ? graph_at(graph, n).b : NODE_ZERO;
    for (int end = 0; end < 2; end++) moves[end] |= graph_depends(graph, line->numbers[3 * end + i], ON_MOVING);
  }
  for (int end = 0; end < 2; end++)
    if (moves[end] && find_point(points, line->numbers + 3 * end) < 0) return false;
  return memcmp(line->numbers, vector->numbers, 3 * sizeof(node)) != 0;
}

/* Scalar coordinates x, y and z that share an ending, such as x1 and y1. */
static void add_named_points(pool *pool, const cdae_model *model, drawing_list *points) {
  for (int slot = 1; slot <= model->n; slot++) {
    const char *name = model->slots.items[slot].name;
    if (name[0] != 'x') continue;
    drawing point = drawing_new(SHAPE_TRACE);
    char *other = CLONE(pool, char, name, (long)strlen(name) + 1);
    int count = 0;
    for (other[0] = 'x'; other[0] <= 'z'; other[0]++) {
      slot_range found = model_find(model, other);
      if (found.count == 1 && found.first <= model->n) point.numbers[count++] = model->slots.items[found.first].value;
    }
    point.flat = count == 2;
    if (count > 1) PUSH(pool, *points, point);
  }
}

/* Finds the vectors that seem to be positions. In a model with bodies, a named vector is most often an axis or a point
 * on one, so there only vectors of coordinates count. */
static drawing_list find_points(pool *pool, const cdae_model *model) {
  const mechanism *mechanism = model->mechanism;
  const bool *is_angle = find_angles(pool, model);
  drawing_list found = {0}, points = {0};
  for (int i = 0; i < mechanism->points.count; i++)
    if (!mechanism->bodies.count ||
        graph_is_variable(model->graph, mechanism->points.items[i].numbers[0], VAR_COORDINATE))
      PUSH(pool, found, mechanism->points.items[i]);
  add_named_points(pool, model, &found);
  for (int i = 0; i < found.count; i++) {
    const node *at = found.items[i].numbers;
    bool holds_angle = false;
    for (int k = 0; k < 3; k++) holds_angle |= is_angle[at[k]] && graph_depends(model->graph, at[k], ON_MOVING);
    if (!holds_angle && find_point(&points, at) < 0) PUSH(pool, points, found.items[i]);
  }
  return points;
}

/* Recognises a constraint on a distance, such as a^2 + b^2 - L^2. Fills `squared` with a, b and perhaps a third, and
 * returns how many. Returns 0 if the coordinates appear in it in any other way. */
static int find_squares(const graph *graph, node constraint, node squared[3]) {
  node stack[16] = {constraint};
  int count = 0;
  for (int depth = 1; depth > 0;) {
    node n = stack[--depth];
    if (!graph_depends(graph, n, ON(VAR_COORDINATE))) continue;
    node a = graph_at(graph, n).a, b = graph_at(graph, n).b;
    op op = graph_op(graph, n);
    if (op == OP_MUL && a == b && count < 3) {
      squared[count++] = a;
      continue;
    }
    bool scales =
        (op == OP_MUL || op == OP_DIV) && !(graph_depends(graph, a, ON_MOVING) && graph_depends(graph, b, ON_MOVING));
    bool passes = scales || op == OP_ADD || op == OP_SUB || op == OP_NEG || op == OP_SQRT || op == OP_NORM;
    if (!passes || depth + 2 > COUNT_OF(stack)) return 0;
    stack[depth++] = a;
    if (b != a) stack[depth++] = b;
  }
  return count;
}

/* The x for which one of the differences is plus or minus (own - x), or NO_NODE. */
static node other_end(graph *graph, node own, const node *differences, int count) {
  for (int i = 0; i < count; i++) {
    if (differences[i] == own) return NODE_ZERO;
    node_record at = graph_at(graph, differences[i]);
    if ((at.op == OP_SUB || at.op == OP_ADD) && (at.a == own || at.b == own))
      return expr_scale(graph, at.op == OP_SUB ? 1 : -1, at.a == own ? at.b : at.a);
  }
  return NO_NODE;
}

/* A line for a constraint on the distance from one of the points. */
static bool is_distance(graph *graph, const drawing_list *points, node constraint, drawing *line) {
  node differences[3];
  int count = find_squares(graph, constraint, differences);
  for (int i = 0; i < points->count && count > 1; i++) {
    *line = points->items[i];
    line->shape = SHAPE_LINE;
    bool matches = count == (line->flat ? 2 : 3);
    for (int k = 0; k < count && matches; k++) {
      line->numbers[DRAWING_SECOND + k] = other_end(graph, line->numbers[k], differences, count);
      matches = line->numbers[DRAWING_SECOND + k] != NO_NODE;
    }
    if (matches) return true;
  }
  return false;
}

drawing_list scenery_points(pool *pool, const cdae_model *source) {
  drawing_list points = find_points(pool, source), kept = {0};
  drawing line;
  for (int i = 0; i < points.count; i++)
    if (!is_link(source->graph, &points, &points.items[i], &line)) PUSH(pool, kept, points.items[i]);
  return kept;
}

drawing_list scenery_of(pool *pool, const cdae_model *model, graph *graph) {
  const mechanism *mechanism = model->mechanism;
  drawing_list shapes = {0}, balls = {0};
  bool has_shapes = mechanism->drawings.count || mechanism->sketch.count || mechanism->visuals.count;
  for (int i = 0; has_shapes && i < model->drawings.count; i++) PUSH(pool, shapes, model->drawings.items[i]);
  if (mechanism->drawings.count || model->reduction) return shapes;

  drawing_list points = find_points(pool, model);
  drawing line;
  for (int i = 0; i < points.count; i++) {
    bool links = is_link(graph, &points, &points.items[i], &line);
    if (links)
      PUSH(pool, shapes, line);
    else
      PUSH(pool, balls, points.items[i]);
  }
  for (int i = 0; i < model->m; i++)
    if (is_distance(graph, &balls, model->live.violation[i], &line)) PUSH(pool, shapes, line);
  for (int i = 0; i < balls.count; i++) {
    if (i >= balls.count - MOST_TRACES) PUSH(pool, shapes, balls.items[i]);
    PUSH(pool, shapes, balls.items[i]);
    LAST(shapes).shape = SHAPE_BALL;
  }
  return shapes;
}
