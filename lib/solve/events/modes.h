/* Decides, at a restart, the mode of every switch and which of them slide. */
#ifndef CDAE_SOLVE_MODES_H
#define CDAE_SOLVE_MODES_H

#include "solve/contact/contacts.h"
#include "solve/dynamics/flow.h"

typedef enum {
  SWITCH_FREE,     /* its mode follows its argument */
  SWITCH_HELD,     /* within a restart: it has been held at its level, and its mode is still to be decided */
  SWITCH_SENT,     /* it was given a mode, and has slack until its argument has arrived there */
  SWITCH_RELEASED, /* within a restart: it was held, and is now given a mode */
  SWITCH_SLIDING   /* it is one of the flow's surfaces */
} switch_status;

typedef struct {
  switch_status status;
  double argument;  /* at the last restart */
  double tolerance; /* what the tolerances of the state do to the argument */
  double rounding;  /* and what its noise does */
  double low, high; /* an argument between these has not switched */
  double slack;     /* that it gets because it hovers at its level, or rests there; else 0 */
  double excursion; /* how far the argument has been from its level, since it was last there */
  bool may_turn;    /* it is at its level after an event, so it goes where it is heading */
  int depth;        /* within a restart: 1 if it is at its level, and 2 if it must be decided a second time */
} switch_state;

typedef struct {
  flow *flow;
  switch_state *switches;     /* and then the features of their arguments */
  double *y, *before;         /* the state and the modes before a restart */
  double growth, released_at; /* the fastest rate at which a released switch runs away from its level, and since when */
  contacts *contacts;         /* whose guards are among the switches; or NULL */
} modes;

/* A share must pass 0 or 1 by this much to end a slide, so that the next decision is clear. */
static const double share_margin = 1e-9;

/* An argument is at its level if it lies within so many of its tolerances. */
static const double near_level = 4;

static inline bool switch_was_held(const switch_state *self) {
  return self->status == SWITCH_HELD || self->status == SWITCH_RELEASED;
}
static inline bool switch_is_decided(const switch_state *self) { return self->status >= SWITCH_SENT; }

modes *modes_new(pool *pool, flow *flow, contacts *contacts);
void modes_forget(modes *modes); /* all of an earlier run */

/* At the workspace's state, which it moves onto the surfaces that slide. `again`: an event at this instant may have
 * turned the motion round. */
void modes_settle(modes *modes, bool again);
/* Runs a kernel with the mode 0 for each sign whose argument is at its level, exactly or within its tolerance, in place
 * of the side to which it is heading. */
void modes_run_at_level(modes *modes, bool exactly, kernel *kernel, double *out);

bool modes_hovered(const modes *modes); /* whether a switch has then changed that had not left its level */
void modes_watch_guards(modes *modes);  /* after the contacts are decided */
bool modes_stop(modes *modes);          /* whether a `stop when` then holds */

/* Whether a `stop when` would hold, if a switch that is at its level went across. */
bool modes_stop_just_ahead(modes *modes);

/* The arguments that mode `mode` of switch i covers. */
void modes_range(const workspace *ws, int i, double mode, double *low, double *high);

/* Fills ws->arguments at a state, with shares in place of the arguments of sliding switches. */
void modes_observe(modes *modes, double t, const double *y);

/* Takes back the slack of a switch that has left its level. After modes_observe. Returns whether that has shifted a
 * guard's argument, which must then be observed again. */
bool modes_tighten(modes *modes);

/* The longest step from t that follows such a runaway. */
double modes_longest_step(const modes *modes, double t);

/* surfaces.c: of the flow's surfaces, keeps those that slide, and gives the others a mode if their pulls decide one. */
void modes_decide_surfaces(modes *modes);

#endif
