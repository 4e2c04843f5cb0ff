#include "report/scenery.h"

enum { MOST_TRACES = 3 };

/* The coordinates that a sine or a cosine takes, alone or in a sum. Operands come first, so one pass back finds them.
 */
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

static drawing_list find_points(pool *pool, const cdae_model *model) {
  const bool *is_angle = find_angles(pool, model);
  drawing_list found = {0}, points = {0};
  for (int i = 0; i < model->drawings.count; i++) PUSH(pool, found, model->drawings.items[i]);
  add_named_points(pool, model, &found);
  for (int i = 0; i < found.count; i++) {
    const node *at = found.items[i].numbers;
    bool holds_angle = false;
    for (int k = 0; k < 3; k++) holds_angle |= is_angle[at[k]] && graph_depends(model->graph, at[k], ON_MOVING);
    if (!holds_angle && find_point(&points, at) < 0) PUSH(pool, points, found.items[i]);
  }
  return points;
}

drawing_list scenery_of(pool *pool, const cdae_model *model) {
  drawing_list shapes = {0};
  if (model->mechanism->drawings.count || model->mechanism->sketch.count) {
    for (int i = 0; i < model->drawings.count; i++) PUSH(pool, shapes, model->drawings.items[i]);
    return shapes;
  }
  drawing_list points = find_points(pool, model), balls = {0};
  for (int i = points.count - 1, traces = 0; i >= 0; i--) {
    drawing each;
    if (is_link(model->graph, &points, &points.items[i], &each)) {
      PUSH(pool, shapes, each);
      continue;
    }
    each = points.items[i];
    if (traces++ < MOST_TRACES) PUSH(pool, shapes, each);
    each.shape = SHAPE_BALL;
    PUSH(pool, balls, each);
  }
  for (int i = 0; i < balls.count; i++) PUSH(pool, shapes, balls.items[i]);
  return shapes;
}
