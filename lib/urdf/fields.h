/* The parts of this room: attributes as names, numbers and frames, and the elements that are read with them. */
#ifndef CDAE_URDF_FIELDS_H
#define CDAE_URDF_FIELDS_H

#include "base/names.h"
#include "urdf/urdf.h"
#include "urdf/xml.h"

/* fields.c. An element may be NULL wherever there is a default. */
_Noreturn void field_refuse(pool *pool, place place, const char *format, ...) PRINTF_LIKE(3, 4);
_Noreturn void field_refuse_xacro(pool *pool, place place);
const xml_element *field_child(pool *pool, const xml_element *parent, const char *tag); /* required */
const char *field_text(pool *pool, const xml_element *element, const char *name);       /* required */

/* Returns whether the attribute is there; if not, `values` stay as they are. */
bool field_numbers(pool *pool, const xml_element *element, const char *name, double *values, int count);

double field_number(pool *pool, const xml_element *element, const char *name, double otherwise); /* NAN: required */
double field_amount(pool *pool, const xml_element *element, const char *name, double otherwise); /* at least 0 */
double field_bound(pool *pool, const xml_element *element, const char *name, double otherwise);  /* may be `inf` */
vector3 field_vector(pool *pool, const xml_element *element, const char *name, vector3 otherwise);
urdf_frame field_origin(pool *pool, const xml_element *parent);

/* Whether it lies in a link, a joint or a material of the robot, and not in an extension such as <gazebo>. */
bool field_is_read(const xml_element *element);

/* slips.c */
urdf_slips slips_find(pool *pool, const xml_document *document);

/* shapes.c */
typedef struct {
  names names; /* of the materials that have a colour */
  int_list colours;
  const char *tag; /* of the shapes that are shown */
} urdf_palette;

urdf_palette palette_read(pool *pool, const xml_document *document);
void shapes_read(pool *pool, const urdf_palette *palette, const xml_element *element, urdf_link *link);

#endif
