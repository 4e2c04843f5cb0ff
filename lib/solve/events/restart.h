/* The door of this folder: finds the next event, and restarts there. An event is an instant at which the equations, or
 * the way of solving them, must change. Between two events the motion is smooth. */
#ifndef CDAE_SOLVE_RESTART_H
#define CDAE_SOLVE_RESTART_H

#include "solve/assembly/tree_start.h"
#include "solve/events/crossing.h"
#include "solve/events/hidden.h"
#include "solve/events/sampler.h"
#include "solve/events/timing.h"
#include "solve/events/whens.h"

typedef enum {
  EVENT_NONE,
  /* These arise in the motion, which keeps its momentum across them. */
  EVENT_SWITCH,    /* a switch or a contact changes, or a sample or a tick is due */
  EVENT_INSTANT,   /* the same, so soon that no step is needed to get there */
  EVENT_SINGULAR,  /* the step across a singular position has ended */
  EVENT_POOR_ROWS, /* the independent rows have nearly lost their rank, and the redundant ones may do better */
  EVENT_RANK,      /* a redundant row has begun to drift, so it is redundant no longer */
  EVENT_FEATURE,   /* the last step has passed over a narrow feature that begins here */
  EVENT_GROWTH,    /* the motion has outgrown its scales */
  EVENT_SWITCH_AND_GROWTH,
  EVENT_DEAD_END, /* the solver can go no further, but a `stop when` lies within the tolerance */
  /* These are imposed. */
  EVENT_INPUT,     /* a caller has set an input */
  EVENT_PARAMETER, /* a caller has set a parameter, and the rates must keep the momentum of `rates_before` */
  EVENT_STATE,     /* the start, or a caller has set the state, a parameter or an option */
  EVENT_VIOLATION  /* the solver is about to step, and needs a state that is on the constraints */
} event_kind;

typedef struct {
  event_kind kind;
  double t;
} event;

/* What a restart asks of the simulation. */
typedef struct {
  void *user;
  int (*on_plan)(void *user);   /* after each new plan; returns how many redundant rows need no warning */
  void (*evaluate)(void *user); /* finds again what follows the discrete values */
  void (*assemble)(void *user, bool requests); /* moves the state onto the constraints, and may hold its requests */
  const double *periods;                       /* of each input, and then of each `when` */
} events_host;

typedef struct events {
  pool *pool, *scratch;
  state *state;
  flow *flow;
  assembler *assembler;
  tree_start *tree_start; /* set by the caller, for a formulation in a tree's coordinates */
  modes *modes;
  sampler *sampler;
  timing *timing;
  crossing *crossing;
  hidden *hidden;
  double fence; /* no step may pass this time, since a narrow feature lies just before it */
  events_host host;
  restart_follower follower; /* of the present restart */
  whens *whens;              /* NULL if the model has none */
  contacts *contacts;        /* likewise */
  double *work;
  double *modes_before, *rates_before;
  bool loose;           /* the state may be off the constraints */
  bool may_have_turned; /* for the next restart: the state may be the one that an event has just left */
  bool stopped;         /* by a `stop when` */
} events;

events *events_new(pool *pool, state *state, flow *flow, assembler *assembler, events_host host);
void events_rewind(events *events); /* forgets an earlier run */

/* Before a start is assembled from the workspace's state. */
void events_begin(events *events);

/* The `when` or the contact that acted in the last restart; or NULL. */
const label *events_last_actor(const events *events);

/* The next event that the time alone decides; or EVENT_NONE at a time beyond `wanted`, up to which there is none. */
event events_ahead(events *events, double wanted);

/* Looks through the stepper's last step, from `from` to the event at its `end`. Returns that event, or an earlier one.
 */
event events_within(events *events, stepper *stepper, double from, event end);

/* Where no step can be made from y: whether that is EVENT_DEAD_END. */
bool events_end_here(events *events, double t, const double *y);

/* Marks the source's rows that depend on each other at the workspace's state. */
bool *events_dependent_rows(events *events, pool *scratch);

/* Whether the form needs EVENT_VIOLATION before the solver's first step. */
bool events_must_project(events *events);

/* Makes the state fit to go on from, or fails by name. Returns whether it chose other rows or gave an impulse. */
bool events_restart(events *events, event_kind cause, restart_follower follower);

#endif
