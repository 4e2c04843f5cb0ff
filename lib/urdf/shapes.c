/* What a link looks like. */
#include "urdf/fields.h"

#include <math.h>

static int own_colour(pool *pool, const xml_element *material) {
  double rgba[4];
  if (!field_numbers(pool, xml_child(material, "color"), "rgba", rgba, 4)) return URDF_NONE;
  int made = 0;
  for (int i = 0; i < 3; i++) made = made << 8 | (int)lround(255 * fmin(fmax(rgba[i], 0), 1));
  return made;
}

/* A material may be defined at the top, or in any link. A robot with no <visual> shows what it collides with. */
urdf_palette palette_read(pool *pool, const xml_document *document) {
  urdf_palette made = {.names.pool = pool, .tag = "collision"};
  for (int i = 1; i < document->count; i++) {
    const xml_element *each = document->items[i];
    if (!field_is_read(each)) continue;
    if (strcmp(each->tag, "visual") == 0 && strcmp(each->parent->tag, "link") == 0) made.tag = "visual";
    const char *name = strcmp(each->tag, "material") == 0 ? xml_attribute(each, "name") : NULL;
    int colour = name ? own_colour(pool, each) : URDF_NONE;
    if (colour != URDF_NONE && names_add(&made.names, name, (int)strlen(name)) == made.colours.count)
      PUSH(pool, made.colours, colour);
  }
  return made;
}

static int colour_of(pool *pool, const urdf_palette *palette, const xml_element *material) {
  int colour = own_colour(pool, material);
  const char *name = xml_attribute(material, "name");
  int index = name && colour == URDF_NONE ? names_find(&palette->names, name, (int)strlen(name)) : -1;
  return index < 0 ? colour : palette->colours.items[index];
}

static void add_shape(pool *pool, urdf_link *link, urdf_shape shape, urdf_geometry geometry, vector3 size) {
  shape.geometry = geometry;
  shape.size = size;
  PUSH(pool, link->shapes, shape);
}

static void add_round_shape(pool *pool, urdf_link *link, urdf_shape shape, const xml_element *form) {
  double across = 2 * field_number(pool, form, "radius", NAN);
  vector3 ball = {across, across, across};
  if (strcmp(form->tag, "sphere") == 0) {
    add_shape(pool, link, shape, URDF_SPHERE, ball);
    return;
  }
  double length = field_number(pool, form, "length", NAN);
  add_shape(pool, link, shape, URDF_CYLINDER, (vector3){across, across, length});
  for (int side = -1; side <= 1 && strcmp(form->tag, "capsule") == 0; side += 2) {
    urdf_shape cap = shape;
    cap.frame.origin = urdf_compose(shape.frame, (urdf_frame){.origin.z = side * length / 2}).origin;
    add_shape(pool, link, cap, URDF_SPHERE, ball);
  }
}

static void add_form(pool *pool, urdf_link *link, urdf_shape shape, const xml_element *form) {
  if (strcmp(form->tag, "box") == 0) {
    field_text(pool, form, "size");
    add_shape(pool, link, shape, URDF_BOX, field_vector(pool, form, "size", (vector3){0}));
  } else if (strcmp(form->tag, "mesh") == 0) {
    const char *path = xml_attribute(form, "filename"); /* which matters only to a page, so a fault in it waits */
    shape.mesh = path ? path : "";
    add_shape(pool, link, shape, URDF_MESH, field_vector(pool, form, "scale", (vector3){1, 1, 1}));
  } else if (strcmp(form->tag, "sphere") == 0 || strcmp(form->tag, "cylinder") == 0 ||
             strcmp(form->tag, "capsule") == 0) {
    add_round_shape(pool, link, shape, form);
  }
}

void shapes_read(pool *pool, const urdf_palette *palette, const xml_element *element, urdf_link *link) {
  for (const xml_element *each = xml_child(element, palette->tag); each; each = xml_next(each)) {
    const xml_element *geometry = xml_child(each, "geometry");
    urdf_shape shape = {.frame = field_origin(pool, each),
                        .colour = colour_of(pool, palette, xml_child(each, "material"))};
    for (const xml_element *form = geometry ? geometry->first : NULL; form; form = form->next)
      add_form(pool, link, shape, form);
  }
}
