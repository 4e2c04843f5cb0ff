/* The forces of one-sided constraints and frictions, as arrows for an animation. */
#ifndef CDAE_REPORT_ARROWS_H
#define CDAE_REPORT_ARROWS_H

#include "model/workspace.h"

enum { ARROW_NUMBERS = 6 }; /* the point, and then the force */

typedef struct {
  int_list contacts; /* that have an arrow */
  workspace *ws;
  pose *pose; /* if the workspace is in a tree's coordinates */
  layout layout;
  double *x; /* the variables of the model's source */
  kernel *kernel;
} arrows;

/* A contact gets an arrow if it acts on a body, or on a point of `shapes` or of the model's text. The shapes lie in the
 * workspace's graph. */
arrows *arrows_new(pool *pool, workspace *ws, drawing_list shapes);

void arrows_read(arrows *arrows, double *out); /* at the workspace's variables; it never fails */

#endif
