/* Goes forward in time: steps, switches, samples and singular positions. It may be ahead of the time that was asked
 * for, but never acts on a switch or reports a failure before that is reached. */
#ifndef CDAE_SOLVE_MARCH_H
#define CDAE_SOLVE_MARCH_H

#include "solve/singular.h"
#include "solve/start/start.h"
#include "solve/switch/crossing.h"
#include "solve/switch/sampler.h"
#include "solve/switch/timing.h"

/* Is told of each stretch of time over which the motion is smooth, while march_state can still read it. */
typedef void (*march_observer)(void *user, double from, double to);

typedef struct {
  plant *plant;
  const options *options;
  scales *scales;
  starter *starter;
  plan *plan;
  flow *flow;
  modes *modes;
  sampler *sampler;
  timing *timing;
  crossing *crossing;
  singular *singular;

  pool *solver_pool;
  stepper *solver; /* made at the first step */
  stepper *active; /* whose last step is being read; NULL just after a restart */
  double *y, *modes_before;
  double *spare;    /* a state, for the observer */
  double restarted; /* the time of `y` */
  double reached;   /* the motion is known up to here */
  double observed, last_step;
  double building_seconds; /* spent on making a solver, which is set-up */
  bool must_restart;       /* at `reached` */
  bool loose;              /* the state may be off the constraints that the form needs */
  bool stopped, rank_too_low;
  double worst_health;   /* since it last rose */
  double reselect_below; /* the health at which other rows may serve better */
  struct {
    double t;
    long count;
  } step_mark, event_mark, tracked /* when the tolerances were last set */;

  double horizon; /* how far the caller means to go, if known */
  cdae_monitor monitor;
  void *monitor_user;
  march_observer observer;
  void *observer_user;
  march_observer auditor; /* a study's own observer; it may fail the trap, and is also told (t, t) of each new plan */
  void *auditor_user;
} march;

march *march_new(pool *pool, const cdae_model *model, const options *options);
void march_drop_solver(march *march); /* after the options have changed */

/* Forgets all of an earlier run, so that the next gives the same bits as a first one. */
void march_rewind(march *march);

/* Finds the scales, the gains and the plan at the plant's state. */
void march_prepare(march *march);

/* Goes on from the plant's state, with the modes and samples of that instant. The state may change by an impulse. */
void march_restart(march *march, bool carries_momentum);

/* Returns false if the monitor cancels. */
bool march_to(march *march, double t);

/* The state at a time of the last stretch. */
void march_state(march *march, double t, double *y);

/* The accelerations, the states' rates and the least multipliers there, in the plant's variables. */
bool march_results(march *march, double t, const double *y);

#endif
