/* A robot as a URDF file describes it, checked: one tree of links, in numbers. */
#ifndef CDAE_URDF_URDF_H
#define CDAE_URDF_URDF_H

#include "base/place.h"
#include "base/pool.h"
#include "base/vector3.h"

typedef struct {
  rows3 axes; /* as columns */
  vector3 origin;
} urdf_frame;

typedef enum { URDF_BOX, URDF_CYLINDER, URDF_SPHERE, URDF_MESH } urdf_geometry;

typedef struct {
  urdf_geometry geometry;
  urdf_frame frame; /* in the link's */
  vector3 size;     /* the sides of the box round it; of a mesh, its scale */
  const char *mesh; /* as written */
  int colour;       /* 0xRRGGBB, or -1 */
} urdf_shape;

typedef enum { URDF_FIXED, URDF_REVOLUTE, URDF_CONTINUOUS, URDF_PRISMATIC, URDF_PLANAR, URDF_FLOATING } urdf_joint_type;

enum { URDF_NONE = -1 };

typedef struct {
  const char *name;
  place place;
  urdf_joint_type type;
  vector3 axis;                /* a unit vector, in the link's frame */
  double lower, upper, effort; /* infinite where there is no bound */
  double damping, friction;
  bool has_blank_bounds; /* the file gives bounds that allow nothing, as exporters do where none were entered */
  int leader;            /* the link whose joint it mimics, and which mimics none; or URDF_NONE */
  double multiplier, offset;
} urdf_joint;

typedef struct {
  const char *name;
  place place, inertia_place;
  int parent;          /* an earlier link, or URDF_NONE */
  urdf_joint joint;    /* to the parent; the root has none */
  urdf_frame frame;    /* in the root's, with every joint at 0 */
  urdf_frame inertial; /* in `frame` */
  double mass;
  symmetric3 inertia;
  LIST(urdf_shape) shapes;
} urdf_link;

/* Depth first from the root, with children in the order of their joints in the file. */
typedef LIST(urdf_link) urdf_robot;

/* No statement begins with `<`. */
static inline bool urdf_is_text(const char *text) { return text[strspn(text, " \t\n")] == '<'; }

/* Something in the file that is ignored, and was probably meant to count. */
typedef struct {
  place place;
  const char *message;
} urdf_slip;

typedef LIST(urdf_slip) urdf_slips;

/* Also by its name, so that a damaged file is refused as XML, and not as a model. */
bool urdf_is_source(const source *source);

urdf_robot urdf_read(pool *pool, const source *source, urdf_slips *slips);

static inline urdf_frame urdf_identity(void) { return (urdf_frame){.axes = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}; }
urdf_frame urdf_compose(urdf_frame outer, urdf_frame inner);

static inline bool urdf_has_one_freedom(urdf_joint_type type) {
  return type >= URDF_REVOLUTE && type <= URDF_PRISMATIC;
}

#endif
