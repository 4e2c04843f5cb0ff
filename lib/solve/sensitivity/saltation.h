/* Carries the changes through a restart whose time moves with them.
 *
 * A restart maps the state at one instant, and each of its stages maps the rows by its derivative. One more direction,
 * the *delay*, follows the motion itself: its time changes by 1 and its y by y'. What is left of it after the restart,
 * less the new y', is the jump that a later event would leave. Each direction gets that jump times its own delay,
 * -dg/g' for the guard g that has fired. This is the saltation matrix of Aizerman and Gantmakher (1958). */
#ifndef CDAE_SOLVE_SALTATION_H
#define CDAE_SOLVE_SALTATION_H

#include "solve/events/restart.h"
#include "solve/sensitivity/tangent_flow.h"

/* A switch, a contact or a clock that has had its event at this instant. */
typedef struct {
  int part;
  int index;     /* of its switch, or -1 */
  double lag;    /* the time from here to its level */
  bool is_clear; /* it has crossed its level, and not crept to it or away from it */
  bool is_plain; /* it changes nothing but y' */
  bool strikes;  /* it begins an impact */
  bool stops;    /* it is a friction that comes to rest */
} guard;

/* A switch, as it was before the restart. A contact's guard is one too. */
typedef struct {
  double mode;
  double distance;   /* from its level; INFINITY if it cannot fire */
  double near;       /* of a contact: within this, it is at its level */
  double least_rate; /* likewise: any slower, it has crept there */
  bool slid, strikes, stops;
  bool has_changed; /* since then */
  bool acts;        /* a `when` or a `while` reads it */
} old_switch;

typedef struct {
  tangent_flow *tangent;
  events *events;
  bool is_moving;    /* this restart follows an event of the motion */
  bool has_reshaped; /* and has changed the equations of the constraints */
  int_list carried;  /* the variables that last through a restart */
  int *parts;        /* of each variable: variables of different parts never act on each other */

  differential *periods;                                /* of each input, and then of each `when` */
  differential *arguments, *samples, *resets, *balance; /* once they are needed */
  double *levels, *period_rows; /* the rows of the switches' arguments and of the periods, before the restart */
  old_switch *switches;
  bool *ticked;       /* of each period */
  double *old_active; /* of each constraint row */
  double *requests;   /* the rows of what the `when` blocks have set, as the start values lie */
  double *assembled;  /* the rows of y before an assembly */
  LIST(guard) guards;
  double_list delays; /* a row for each guard */
  node_map leaders;   /* of each part, among the guards */
  double *slope, *room;
} saltation;

/* Whether a model needs the delay, as the direction after the last that was asked for. */
bool saltation_is_needed(const cdae_model *model);

/* `source_graph` is a copy of the source's, which it adds to. */
saltation *saltation_new(pool *pool, tangent_flow *tangent, events *events, graph *source_graph);

/* Around events_restart, with the rows of the state among the changes. They may fail the trap. */
void saltation_before(saltation *self, event_kind cause);
void saltation_follow(saltation *self, restart_stage stage); /* stages.c */
void saltation_after(saltation *self);

/* Where a `stop when` has just ended the motion, the time of its end moves too. This gives that to these rows of y, and
 * to the time's. The next restart takes it back. */
void saltation_stop(saltation *self, double *rows);

_Noreturn void saltation_refuse_infinite(const saltation *self);

/* delays.c: adds to each direction its share of the jump, which the delay's entries of the carried rows hold. */
void saltation_add_jumps(saltation *self);
const double *saltation_stop_delays(const saltation *self);        /* NULL if no guard has led to the stop */
int *saltation_find_parts(pool *pool, workspace *ws);              /* and last, that of the stop */
int saltation_target(const cdae_model *model, const reset *reset); /* a variable in the part that it acts on */

#endif
