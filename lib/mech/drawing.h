/* A shape for the animation. It never changes the motion. */
#ifndef CDAE_MECH_DRAWING_H
#define CDAE_MECH_DRAWING_H

#include "expr/graph.h"

typedef enum {
  SHAPE_LINE,
  SHAPE_BALL,
  SHAPE_BOX,
  SHAPE_SPRING,
  SHAPE_ARROW,
  SHAPE_TRACE,
  SHAPE_CYLINDER,
  SHAPE_MESH
} shape;

/* What a robot's file says of a shape besides. */
typedef struct {
  int body;
  int colour;                /* 0xRRGGBB, or -1 */
  bool stands_in;            /* it is shown only if a mesh of its body cannot be */
  const char *mesh, *folder; /* as written, and the folder of the file that names it */
} look;

/* The numbers: a point; a second point, a vector, a box's sides or a radius; and a rotation, row by row. A
 * cylinder lies along z, and has the sides of the box round it. A mesh has its scale for sides. */
enum { DRAWING_SECOND = 3, DRAWING_ROTATION = 6, DRAWING_NUMBERS = 15 };

typedef struct {
  shape shape;
  bool flat; /* given by points of 2 numbers; their third is 0 */
  node numbers[DRAWING_NUMBERS];
  const look *look; /* or NULL */
} drawing;

typedef LIST(drawing) drawing_list;

static inline drawing drawing_new(shape shape) {
  return (drawing){
      .shape = shape,
      .numbers = {[DRAWING_ROTATION] = NODE_ONE, [DRAWING_ROTATION + 4] = NODE_ONE, [DRAWING_ROTATION + 8] = NODE_ONE}};
}

#endif
