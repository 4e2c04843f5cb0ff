/* The answer as an ordinary model, and the run of it that checks the answer. */
#ifndef CDAE_STUDY_CHECK_H
#define CDAE_STUDY_CHECK_H

#include "study/optimize/units.h"

/* The posed model, with the course's inputs as its laws, and with its parameters and starts. `pool` frees it.
 * With `units`, its one-sided constraints are moved far out of the way, so that a run shows how far it passes them. */
const cdae_model *answer_model(pool *pool, const course *course, const units *units);

typedef struct {
  double excess, t; /* the worst of a condition in an interval, and when that is */
} worst;

typedef struct {
  pool *pool;
  cdae_sim *sim;    /* at the end of the run */
  bool is_finished; /* else its error says why not, or it has stopped */
  double cost;
  double *finals;   /* by condition: its excess at the end */
  worst *worst;     /* by interval and condition */
  double *at_knots; /* by condition: its worst excess there, where the program has met it exactly */
} check;

typedef struct {
  const units *units;
  double tolerance; /* the share of its size by which a condition may fail */
  options *options; /* which may change to those of a stiff model */
  bool keeps_contacts;
  cdae_monitor monitor; /* is called every few steps */
  void *user;
} check_plan;

check *check_run(pool *parent, const course *course, const check_plan *plan); /* in a pool of its own */

#endif
