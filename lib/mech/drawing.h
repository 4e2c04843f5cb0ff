/* A shape for the animation. It never changes the motion. */
#ifndef CDAE_MECH_DRAWING_H
#define CDAE_MECH_DRAWING_H

#include "expr/graph.h"

typedef enum { SHAPE_LINE, SHAPE_BALL, SHAPE_BOX, SHAPE_SPRING, SHAPE_ARROW, SHAPE_TRACE } shape;

/* The numbers: a point; a second point, a vector, a box's sides or a radius; and a rotation, row by row. */
enum { DRAWING_SECOND = 3, DRAWING_ROTATION = 6, DRAWING_NUMBERS = 15 };

typedef struct {
  shape shape;
  bool flat; /* given by points of 2 numbers; their third is 0 */
  node numbers[DRAWING_NUMBERS];
} drawing;

typedef LIST(drawing) drawing_list;

static inline drawing drawing_new(shape shape) {
  return (drawing){
      .shape = shape,
      .numbers = {[DRAWING_ROTATION] = NODE_ONE, [DRAWING_ROTATION + 4] = NODE_ONE, [DRAWING_ROTATION + 8] = NODE_ONE}};
}

#endif
