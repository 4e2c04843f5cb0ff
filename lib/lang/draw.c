/* The `draw` statement, and the points that are animated in a model that has none. */
#include "lang/reader.h"

static const struct {
  const char *name;
  int fewest, most;
} shapes[] = {[SHAPE_LINE] = {"line", 2, 2},     [SHAPE_BALL] = {"ball", 2, 2},   [SHAPE_BOX] = {"box", 2, 3},
              [SHAPE_SPRING] = {"spring", 2, 2}, [SHAPE_ARROW] = {"arrow", 2, 2}, [SHAPE_TRACE] = {"trace", 1, 1}};

static shape find_shape(reader *reader, const instruction *call) {
  for (int kind = 0; kind < COUNT_OF(shapes) && call->action == DO_CALL; kind++) {
    if (strcmp(shapes[kind].name, name_text(reader, call->name)) != 0) continue;
    if (call->count < shapes[kind].fewest || call->count > shapes[kind].most)
      reader_refuse(reader, call->place, "%s takes %d argument%s, not %d", shapes[kind].name, shapes[kind].fewest,
                    shapes[kind].fewest == 1 ? "" : "s", call->count);
    return (shape)kind;
  }
  reader_refuse(reader, call->place,
                "`draw` takes one of line(a, b), ball(p, r), box(p, size), box(p, size, R), spring(a, b), arrow(p, v) "
                "and trace(p)");
}

static bool is_point(value v) { return v.kind == VALUE_ARRAY && v.rank == 1 && (v.rows == 2 || v.rows == 3); }

static void take_point(reader *reader, value v, node *point, bool *flat) {
  if (!is_point(v))
    reader_refuse(reader, v.place, "a point has 2 or 3 numbers, but this is %s", value_shape(reader, v));
  COPY(point, v.items, v.rows);
  *flat &= v.rows == 2;
}

static void take_rotation(reader *reader, value v, drawing *out) {
  if (v.rank != 2 || v.rows != v.columns || v.rows < 2 || v.rows > 3)
    reader_refuse(reader, v.place, "a box is turned by a rotation matrix, such as rot(a), not by %s",
                  value_shape(reader, v));
  for (int i = 0; i < value_count(v); i++) out->numbers[DRAWING_ROTATION + 3 * (i / v.rows) + i % v.rows] = v.items[i];
}

void add_drawing(reader *reader, const statement *statement) {
  const instruction *call = &statement->value.code[statement->value.length - 1];
  drawing made = drawing_new(find_shape(reader, call));
  value *arguments = evaluate_arguments(reader, statement->value);
  for (int i = 0; i < call->count; i++) arguments[i] = as_array(reader, arguments[i]);
  made.flat = true;
  take_point(reader, arguments[0], made.numbers, &made.flat);
  if (made.shape == SHAPE_BALL)
    made.numbers[DRAWING_SECOND] = as_scalar(reader, arguments[1], "a radius");
  else if (made.shape == SHAPE_BOX)
    take_point(reader, arguments[1].rank ? arguments[1] : as_shape(reader, arguments[1], arguments[0], "a size"),
               made.numbers + DRAWING_SECOND, &made.flat);
  else if (made.shape != SHAPE_TRACE)
    take_point(reader, arguments[1], made.numbers + DRAWING_SECOND, &made.flat);
  if (call->count == 3) take_rotation(reader, arguments[2], &made);
  PUSH(reader->mechanism->pool, reader->mechanism->drawings, made);
}

/* Remembers a vector of 2 or 3, or each such row of a matrix, if it looks like a position: it holds coordinates, and no
 * rates, signals or results. */
void note_points(reader *reader, value v) {
  enum { MOST_POINTS = 2000 }; /* more would only clutter an animation */
  mechanism *mechanism = reader->mechanism;
  for (int row = 1;
       v.kind == VALUE_ARRAY && row <= (v.rank == 2 ? v.rows : v.rank) && mechanism->points.count < MOST_POINTS;
       row++) {
    value point = v.rank == 2 ? value_slice(reader, v, row, row, true) : v;
    if (!is_point(point)) return;
    drawing made = drawing_new(SHAPE_TRACE);
    made.flat = true;
    take_point(reader, point, made.numbers, &made.flat);
    unsigned depends = 0;
    for (int i = 0; i < 3; i++) depends |= graph_at(reader->graph, made.numbers[i]).depends;
    if ((depends & ON(VAR_COORDINATE)) && !(depends & (ON(VAR_RATE) | ON_RESULTS | ON_SIGNALS)))
      PUSH(mechanism->pool, mechanism->points, made);
  }
}
