/* Where the knots go: evenly at first, and then onto the switches of the model and the jumps of the inputs. */
#ifndef CDAE_STUDY_MESH_H
#define CDAE_STUDY_MESH_H

#include "study/optimize/course.h"

knot_list mesh_even(pool *pool, int count, double until);

/* Moves the nearest plain knot to the mark if that is near, and else adds one. */
void mesh_mark(pool *pool, knot_list *knots, knot mark);

/* Pins a knot to each switch on time along the course. `kinked`, unless NULL, gets the intervals in which another
 * switch changes. */
void mesh_pin_switches(pool *pool, const course *course, knot_list *knots, bool *kinked);

typedef struct {
  double t;
  int input;
  double before, after;
  bool is_sharp; /* it lies on a knot that was free to move, or is pinned */
} input_jump;
typedef LIST(input_jump) jump_list;

/* Whether the cost is linear in an input, so that its best course may jump. */
bool mesh_may_jump(pool *pool, const stage_set *stage, int input);
jump_list mesh_find_jumps(pool *pool, const course *course, const double *units);

#endif
