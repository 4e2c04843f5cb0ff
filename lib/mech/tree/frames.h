/* The links of a tree in frames of their own, in which each freedom lies along an axis. A turn then mixes only two
 * entries of a vector, and the zeros of an ordinary robot fold away.
 *
 * The recursions work on speeds; see balls.h. */
#ifndef CDAE_MECH_FRAMES_H
#define CDAE_MECH_FRAMES_H

#include "mech/tree/kinematics.h"

typedef struct {
  node mass;
  triple moment;
  matrix3 inertia;
} rigid_inertia;

typedef struct {
  link_kind kind;
  int parent, coordinate;
  int axis;      /* 0, 1 or 2 */
  node sign;     /* of the freedom along that axis */
  matrix3 twist; /* from this frame to the parent's, but for a turn's angle */
  node cosine, sine;
  triple offset; /* in the parent's frame, with a slide's part */
  rigid_inertia own;
} link_frame;

typedef struct {
  link_frame *links;
  int count, n; /* links, and coordinates */
  triple gravity;
} link_frames;

link_frames frames_of(pool *pool, graph *graph, const tree *tree);

triple frame_down(graph *graph, const link_frame *link, triple x); /* from the parent's axes to its own */
triple frame_up(graph *graph, const link_frame *link, triple x);
matrix3 frame_matrix_up(graph *graph, const link_frame *link, matrix3 a, bool symmetric);
wrench frame_wrench_up(graph *graph, const link_frame *link, wrench load);
void frame_gather_inertia(graph *graph, const link_frame *link, rigid_inertia added, rigid_inertia *parents);

/* A link's speeds as a vector, and the forces on them from a wrench. */
triple frame_vector(graph *graph, const link_frame *link, const node *speeds);
void frame_forces(graph *graph, const link_frame *link, wrench load, node *forces);

/* As ball_to_speeds and ball_to_rates, for all the balls. */
void balls_to_speeds(graph *graph, const link_frames *frames, double factor, node *values);
void balls_to_rates(graph *graph, const link_frames *frames, double factor, node *values);

#endif
