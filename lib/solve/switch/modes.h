/* Decides, at a restart, the mode of every switch and which of them slide. */
#ifndef CDAE_SOLVE_MODES_H
#define CDAE_SOLVE_MODES_H

#include "solve/flow.h"

typedef struct {
  flow *flow;
  double *tolerance;  /* of each argument: what the tolerances of the state do to it */
  double *low, *high; /* an argument between these has not switched */
  bool *settled, *slid;
  double *arguments, *y;
  double *before;    /* the modes before a restart */
  double *excursion; /* how far each argument has been from its level, since it was last there */
  bool *hovers, *undecided;
} modes;

modes *modes_new(pool *pool, flow *flow);

/* At the plant's state. */
void modes_settle(modes *modes);
bool modes_stop(modes *modes);   /* whether a `stop when` then holds */
void modes_forget(modes *modes); /* all of an earlier run */

/* The arguments that mode `mode` of switch i covers. */
void modes_range(const plant *plant, int i, double mode, double *low, double *high);

/* Fills plant->arguments at a state, with shares in place of the arguments of sliding switches. */
void modes_observe(modes *modes, double t, const double *y);

/* Takes back the slack of a switch that has left its surface. After modes_observe. */
void modes_tighten(modes *modes);

#endif
