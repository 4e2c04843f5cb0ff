/* Declares a robot from a URDF file, as the statements for its bodies, joints, inputs and constraints would. */
#ifndef CDAE_LANG_ROBOT_H
#define CDAE_LANG_ROBOT_H

#include "lang/reader.h"
#include "urdf/urdf.h"

typedef struct {
  reader *reader;
  const source *source; /* lasts as long as the mechanism */
  const char *prefix;   /* of its names: empty, or ending in a dot */
  bool floats, has_limits;
  triple at; /* the root link's frame */
  matrix3 axes;

  urdf_robot links;
  int *link_names, *joint_names; /* by link; the root's joint is its mount */
  int *bodies, *joints;          /* by link: among the mechanism's; a joint may be URDF_NONE */
} robot_import;

typedef struct {
  triple origin;
  matrix3 axes;
} world_frame;

/* robot.c */
void robot_declare(robot_import *self); /* whose fields from `links` on are still empty */

/* `local` is in the link's frame. */
world_frame robot_frame_as_built(const robot_import *self, int link, urdf_frame local);
world_frame robot_frame_now(const robot_import *self, int link, urdf_frame local);
triple robot_constants(graph *graph, vector3 x);
node robot_parameter(reader *reader, int owner, const char *member, place place, node given);
node robot_amount(reader *reader, int owner, const char *member, place place, node given); /* one that is at least 0 */

/* One warning for all the marked links: the text, and then their names or those of their joints. */
void robot_warn(const robot_import *self, const bool *marked, bool of_joints, const char *what);

void robot_choose_names(robot_import *self);                         /* names.c */
void robot_add_joint(robot_import *self, int link);                  /* joints.c */
void robot_finish_joints(const robot_import *self);                  /* mimics, starts and warnings */
void robot_note_idle_joints(const robot_import *self);               /* massless.c */
void robot_add_drawings(const robot_import *self, int first_sketch); /* drawings.c */

#endif
