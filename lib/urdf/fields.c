#include "urdf/fields.h"

#include "base/number.h"
#include "base/text.h"
#include <math.h>
#include <strings.h>

/* An angle this near to a number of quarter turns is that, in radians. xacro has long printed pi/2 with 12 digits.
 * Taken at its word, it would leave no zero in any axis, and the robot would run slower for nothing. */
static const double quarter_turn_miss = 1e-11;

static const char spaces[] = " \t\n";

void field_refuse(pool *pool, place place, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fail_at_list(pool_trap(pool), CDAE_ERROR_MODEL, place, format, arguments);
}

void field_refuse_xacro(pool *pool, place place) {
  field_refuse(pool, place, "this is xacro that has not been expanded\nrun: xacro FILE > robot.urdf");
}

const xml_element *field_child(pool *pool, const xml_element *parent, const char *tag) {
  const xml_element *found = xml_child(parent, tag);
  if (!found) field_refuse(pool, parent->place, "this <%s> needs a <%s>", parent->tag, tag);
  return found;
}

const char *field_text(pool *pool, const xml_element *element, const char *name) {
  const char *found = xml_attribute(element, name);
  if (!found || !*found) field_refuse(pool, element->place, "this <%s> needs a value for `%s`", element->tag, name);
  if (strstr(found, "${") || strstr(found, "$(")) field_refuse_xacro(pool, xml_attribute_place(element, name));
  return found;
}

bool field_numbers(pool *pool, const xml_element *element, const char *name, double *values, int count) {
  if (!xml_attribute(element, name)) return false;
  const char *at = field_text(pool, element, name);
  int found = 0;
  for (; *(at += strspn(at, spaces)); found++) {
    const char *word = string_copy(pool, at, (long)strcspn(at, spaces));
    double value = 0;
    if (!number_parse(word, &value))
      field_refuse(pool, xml_attribute_place(element, name), "`%.40s` in `%s` is not a finite number%s", word, name,
                   strchr(word, ',') ? "\nwrite a decimal point, and spaces between numbers" : "");
    if (found < count) values[found] = value;
    at += strlen(word);
  }
  if (found != count)
    field_refuse(pool, xml_attribute_place(element, name), "`%s` takes %d number%s, not %d", name, count,
                 count == 1 ? "" : "s", found);
  return true;
}

double field_number(pool *pool, const xml_element *element, const char *name, double otherwise) {
  if (isnan(otherwise)) field_text(pool, element, name);
  field_numbers(pool, element, name, &otherwise, 1);
  return otherwise;
}

double field_amount(pool *pool, const xml_element *element, const char *name, double otherwise) {
  double found = field_number(pool, element, name, otherwise);
  if (found < 0) field_refuse(pool, xml_attribute_place(element, name), "`%s` of <%s> is negative", name, element->tag);
  return found;
}

static const char *trimmed(pool *pool, const char *text) {
  text += strspn(text, spaces);
  long length = (long)strlen(text);
  while (length && strchr(spaces, text[length - 1])) length--;
  return string_copy(pool, text, length);
}

double field_bound(pool *pool, const xml_element *element, const char *name, double otherwise) {
  const char *text = xml_attribute(element, name);
  if (text) text = trimmed(pool, text);
  const char *size = text ? text + (*text == '-' || *text == '+') : "";
  if (text && (strcasecmp(size, "inf") == 0 || strcasecmp(size, "infinity") == 0))
    return *text == '-' ? -INFINITY : INFINITY;
  return field_number(pool, element, name, otherwise);
}

vector3 field_vector(pool *pool, const xml_element *element, const char *name, vector3 otherwise) {
  double found[3];
  return field_numbers(pool, element, name, found, 3) ? (vector3){found[0], found[1], found[2]} : otherwise;
}

bool field_is_read(const xml_element *element) {
  enum { DEEPEST = 3 }; /* robot, link, visual, material: nothing that lies deeper is sought by its tag alone */
  for (int depth = 1; depth < DEEPEST && element->parent->parent; depth++) element = element->parent;
  const char *tag = element->parent->parent ? "" : element->tag;
  return strcmp(tag, "link") == 0 || strcmp(tag, "joint") == 0 || strcmp(tag, "material") == 0;
}

urdf_frame urdf_compose(urdf_frame outer, urdf_frame inner) {
  rows3 columns = rows3_transpose(inner.axes);
  return (urdf_frame){
      {rows3_apply(columns, outer.axes.x), rows3_apply(columns, outer.axes.y), rows3_apply(columns, outer.axes.z)},
      v3_add(outer.origin, rows3_apply(outer.axes, inner.origin))};
}

static urdf_frame turned_about(int axis, double angle) {
  double c = cos(angle), s = sin(angle);
  if (angle != 0 && fmin(fabs(c), fabs(s)) < quarter_turn_miss) c = round(c), s = round(s);
  const rows3 turns[] = {
      {{1, 0, 0}, {0, c, -s}, {0, s, c}}, {{c, 0, s}, {0, 1, 0}, {-s, 0, c}}, {{c, -s, 0}, {s, c, 0}, {0, 0, 1}}};
  return (urdf_frame){.axes = turns[axis]};
}

urdf_frame field_origin(pool *pool, const xml_element *parent) {
  const xml_element *origin = xml_child(parent, "origin");
  vector3 rpy = field_vector(pool, origin, "rpy", (vector3){0});
  urdf_frame made = urdf_compose(turned_about(2, rpy.z), urdf_compose(turned_about(1, rpy.y), turned_about(0, rpy.x)));
  made.origin = field_vector(pool, origin, "xyz", (vector3){0});
  double q[4];
  if (!field_numbers(pool, origin, "quat_xyzw", q, 4)) return made;
  double length = hypot(hypot(q[0], q[1]), hypot(q[2], q[3]));
  if (!isnormal(length) || xml_attribute(origin, "rpy"))
    field_refuse(pool, origin->place, "an <origin> takes `rpy`, or else a `quat_xyzw` that is not 0");
  made.axes = versor_matrix((versor){q[3] / length, {q[0] / length, q[1] / length, q[2] / length}});
  return made;
}
