/* Decides, at a restart, the mode of every switch and which of them slide. */
#ifndef CDAE_SOLVE_MODES_H
#define CDAE_SOLVE_MODES_H

#include "solve/dynamics/flow.h"

typedef enum {
  SWITCH_FREE,     /* its mode follows its argument */
  SWITCH_HELD,     /* within a restart: it has been held on its level, and its mode is still to be decided */
  SWITCH_SENT,     /* it was sent to a side. It has slack until its argument has arrived there. */
  SWITCH_RELEASED, /* within a restart: it was held, and is now sent to a side */
  SWITCH_SLIDING   /* it is one of the flow's surfaces */
} switch_status;

typedef struct {
  flow *flow;
  switch_status *status;
  double *tolerance;  /* of each argument: what the tolerances of the state do to it */
  double *low, *high; /* an argument between these has not switched */
  double *arguments, *y;
  double *before;    /* the modes before a restart */
  double *excursion; /* how far each argument has been from its level, since it was last there */
  double *slack;     /* that a switch gets because it hovers at its level; else 0 */
  int *depth;        /* within a restart: 1 for a switch on its level, and 2 if it must be decided a second time */
} modes;

modes *modes_new(pool *pool, flow *flow);

/* At the workspace's state. */
void modes_settle(modes *modes);
bool modes_stop(modes *modes);   /* whether a `stop when` then holds */
void modes_forget(modes *modes); /* all of an earlier run */

/* The arguments that mode `mode` of switch i covers. */
void modes_range(const workspace *ws, int i, double mode, double *low, double *high);

/* Fills ws->arguments at a state, with shares in place of the arguments of sliding switches. */
void modes_observe(modes *modes, double t, const double *y);

/* Takes back the slack of a switch that has left its surface. After modes_observe. */
void modes_tighten(modes *modes);

#endif
