/* Index reduction for tracks that the inputs do not reach at once: the constraint algorithm of Rabier and Rheinboldt.
 * The accelerations, multipliers and free inputs are eliminated from the equations of motion and the rows' second
 * derivatives. What is left over is a hidden condition on the state. It becomes one more track, or the formula of a
 * `state`, and is differentiated in its turn, until nothing is left over.
 *
 * A run checks the true equations at every step, so a wrong decision here ends in a refusal, and in no wrong result. */
#ifndef CDAE_STUDY_REDUCER_H
#define CDAE_STUDY_REDUCER_H

#include "study/control/inverse.h"
#include "study/control/specimen.h"

/* Each track is given a variable offset, with ORDERS derivatives. So the specimen moves even where the track rests, and
 * a hidden condition shows which derivatives of which track it holds. */
enum { ORDERS = 24 };

typedef struct {
  node value;
  row_kind kind;
} condition;

typedef struct {
  pool *pool;
  mechanism *mechanism;
  inversion *inversion;
  specimen *specimen;
  graph *graph;
  tangent *in_time;
  LIST(condition) rows; /* the model's own that always hold, the tracks, and from `first_hidden` the hidden ones */
  int first_hidden;
  node *formulas;     /* of each state and motion; NO_NODE while it is integrated */
  rewriter *closing;  /* puts in those, the rates of states, and the laws of the other inputs */
  node_list balances; /* of the forces */
  node_list coordinates, rates, states, motions, offsets, unknowns;
  node_list integrated;            /* the states, and then the motions */
  node_list positions, velocities; /* the rows at each level */
} reducer;

node_list reducer_join(const reducer *self, node_list a, node_list b);

void reducer_close(reducer *self); /* renews `closing`, after a formula has changed */

reducer reducer_new(pool *pool, mechanism *source, inversion *inversion, double time);

node reducer_rate(reducer *self, node n); /* in time, and closed */

/* Replaces the variables by `values`, or by 0. */
rewriter *reducer_putting(const reducer *self, node_list variables, const node *values);

/* Lists the rows at each level, and moves the specimen onto them. False if it cannot. */
bool reducer_meet(reducer *self);

/* The slopes of one expression; those that vanish are NODE_ZERO. */
const node *reducer_slopes(const reducer *self, node n, node_list variables);

int last_nonzero(const node *slopes, int count); /* or -1 */

/* A state with a formula must still obey its own equation. So must a motion's rate; its value does by construction. */
bool reducer_must_obey(const reducer *self, int i);

/* False unless the hidden conditions lead to inputs. Without that, they would only overrule the starts. */
bool reducer_run(reducer *self);

#endif
