/* Rigid bodies and joints. They are first only recorded: their coordinates, and a place for each of their rows. A
 * formulation then takes them up: a spanning tree (tree/reduce.h), or the absolute one, which writes them out as
 * energies and constraints. docs/bodies.md derives that.
 *
 * A body's coordinates are its centre and a unit quaternion, so no attitude is singular and M is made of small blocks.
 * A joint's angles and slides are massless coordinates, each tied to the two bodies by one constraint row. So an angle
 * can count past a full turn, and a motor on it acts through that row and shows in the joint's reaction. */
#ifndef CDAE_MECH_BODIES_H
#define CDAE_MECH_BODIES_H

#include "expr/derive.h"
#include "mech/mechanism.h"

typedef struct {
  label label;
  node mass;
  matrix3 inertia, axes; /* the inertia is in the frame of the axes */
  triple centre;
  bool is_base;
} body_plan;

typedef struct {
  label label;
  joint_kind kind;
  int a, b; /* bodies, or GROUND */
  triple at, axis, axis2;
} joint_plan;

/* Each returns the index of what it adds. */
int body_add(mechanism *mechanism, const body_plan *plan);
int joint_add(mechanism *mechanism, const joint_plan *plan);

body body_at(const mechanism *mechanism, int index); /* also of GROUND */
triple body_point(graph *graph, const body *body, triple as_built);
void bodies_finish(mechanism *mechanism, triple gravity); /* once all are known */

/* Writes all the bodies and joints out. The mechanism may share its lists with another, which stays as it is. */
void bodies_write_out(mechanism *mechanism);
rewriter *bodies_found_rewriter(const mechanism *mechanism,
                                pool *pool); /* after that, for other expressions of the text */

/* Fills in the rows and the reactions of the chosen joints, or with NULL of all. Each holds its point in the
 * frame of the body that `seen_from` names, or with NULL in the world's. */
void joints_write_rows(mechanism *mechanism, const bool *chosen, const int *seen_from);

/* The axis along which one of a joint's rows holds its point; negative for any other row. */
int joint_point_axis(const joint *joint, int row);

/* The start of a part of a quaternion, or of its rate, as the body's .rpy and .omega give it so far. */
start_value body_attitude_start(const mechanism *mechanism, int index, bool of_rate);

/* Requires a condition on the parameters, and otherwise fails with `message`. A condition on numbers alone is checked
 * at once. Any other is checked before each start, since the parameters may have been set. */
void mechanism_require(mechanism *mechanism, node condition, place place, const char *message);

/* For body_add and joint_add. */
int mechanism_add_coordinate(mechanism *mechanism, const label *owner, const char *member, role role, node as_built);
void mechanism_add_inner_row(mechanism *mechanism, const label *owner);
triple mechanism_add_found(mechanism *mechanism, found_value first);

#endif
