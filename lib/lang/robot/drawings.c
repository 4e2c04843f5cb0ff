/* What a page shows of a robot. */
#include "base/text.h"
#include "lang/robot/robot.h"

static void add_shape(const robot_import *self, int link, const urdf_shape *given) {
  static const shape shapes[] = {
      [URDF_BOX] = SHAPE_BOX, [URDF_CYLINDER] = SHAPE_CYLINDER, [URDF_SPHERE] = SHAPE_BALL, [URDF_MESH] = SHAPE_MESH};
  mechanism *mechanism = self->reader->mechanism;
  drawing made = drawing_new(shapes[given->geometry]);
  world_frame frame = robot_frame_now(self, link, given->frame);
  triple size = robot_constants(mechanism->graph, made.shape == SHAPE_BALL ? v3_scale(0.5, given->size) : given->size);
  COPY(made.numbers, frame.origin.at, 3);
  COPY(made.numbers + DRAWING_SECOND, size.at, 3);
  for (long i = 0; i < 3 && made.shape != SHAPE_BALL; i++)
    COPY(made.numbers + DRAWING_ROTATION + 3 * i, frame.axes.rows[i].at, 3);
  look own = {self->bodies[link], given->colour, .folder = self->source->folder,
              .mesh = given->mesh ? string_format(mechanism->pool, "%s", given->mesh) : NULL};
  made.look = CLONE(mechanism->pool, look, &own, 1);
  PUSH(mechanism->pool, mechanism->visuals, made);
}

static bool has_mesh(const urdf_link *link) {
  for (int i = 0; i < link->shapes.count; i++)
    if (link->shapes.items[i].mesh) return true;
  return false;
}

static triple origin_of(const robot_import *self, int link) {
  return robot_frame_now(self, link, urdf_identity()).origin;
}

/* From the link's origin; a ball there has no `to`. */
static void add_stick(const robot_import *self, int link, shape shape, triple to) {
  mechanism *mechanism = self->reader->mechanism;
  drawing made = drawing_new(shape);
  triple from = origin_of(self, link);
  COPY(made.numbers, from.at, 3);
  COPY(made.numbers + DRAWING_SECOND, to.at, 3);
  made.look = CLONE(mechanism->pool, look, (&(look){self->bodies[link], URDF_NONE, .stands_in = true}), 1);
  PUSH(mechanism->pool, mechanism->visuals, made);
}

/* The sketch that its bodies and joints have left serves a robot with no shapes. */
void robot_add_drawings(const robot_import *self, int first_sketch) {
  mechanism *mechanism = self->reader->mechanism;
  const urdf_link *links = self->links.items;
  int first_visual = mechanism->visuals.count;
  int *bearers = NEW(self->reader->scratch, int, self->links.count); /* of each link: the nearest one with shapes */
  for (int k = 0; k < self->links.count; k++) {
    for (int i = 0; i < links[k].shapes.count; i++) add_shape(self, k, &links[k].shapes.items[i]);
    bearers[k] = k == 0 || links[k].shapes.count || links[k].joint.type != URDF_FIXED ? k : bearers[links[k].parent];
    if (k && links[k].joint.type != URDF_FLOATING && has_mesh(&links[bearers[links[k].parent]]))
      add_stick(self, bearers[links[k].parent], SHAPE_LINE, origin_of(self, k));
    if (!has_mesh(&links[k])) continue;
    add_stick(self, k, SHAPE_BALL, (triple){0});
    add_stick(self, k, SHAPE_LINE, body_at(mechanism, self->bodies[k]).position);
  }
  bool has_shapes = mechanism->visuals.count > first_visual;
  for (int i = first_sketch; i < mechanism->sketch.count && !has_shapes; i++)
    PUSH(mechanism->pool, mechanism->visuals, mechanism->sketch.items[i]);
  mechanism->sketch.count = first_sketch;
}
