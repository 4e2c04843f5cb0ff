/* The equations of equilibrium (the statics), with v = 0 and a = 0 at a fixed time:
 *   force + G^T z = 0     C = 0     the states' rates = 0     u = its law, unless it is free     each track
 * The force of a dry friction is one more unknown, within its bounds. supports.h has the laws of contacts. */
#ifndef CDAE_STUDY_STATICS_H
#define CDAE_STUDY_STATICS_H

#include "study/control/point.h"
#include "study/control/steady.h"
#include "study/control/supports.h"

typedef struct {
  pool *pool;
  cdae_point *point;
  const cdae_model *model;
  workspace *ws;
  string_list tracks;
  asked_list asked;
  const bool *kept; /* the independent constraints at the start, if that is known */
  bool *free_inputs;
  int_list free_parameters, free_discretes;
  bool *counters; /* of (states, motions): it only counts something up, so it need not stand still */
  friction_list frictions;
  supports *supports;
  rewriter *stuck, *instant;
  static_equations all;
  int first_law, first_rate; /* among the rows */
  int_list idle;             /* the unknown states and motions whose rates depend only on inputs and parameters */
  bool has_limits;
  bool is_steady;  /* a track asks for a motion */
  bool stays_near; /* it goes on from an earlier point */
} statics;

/* ---- statics_start.c ---- */

void statics_read_free_names(statics *statics, const char *list);

/* Sets the point to where the search begins, and returns the state that its answer is to be near. */
double *statics_begin_at_sim(statics *statics, cdae_sim *sim);

/* The same for the next point of a branch. Parameters that are defined by the one that changes follow it. */
double *statics_begin_at_point(statics *statics, const trim *trim);

/* Gives the workspace its rates, and the point its units. Returns which of those are natural. */
const bool *statics_set_in_motion(statics *statics, const cdae_point *from);

/* ---- statics_rows.c ---- */

void statics_write(statics *statics); /* all rows and unknowns */
node statics_as_solved(const statics *statics, node written);

/* ---- statics_messages.c ---- */

_Noreturn void statics_refuse(const statics *statics, equilibrium_search *search);
_Noreturn void statics_refuse_unsteady(const statics *statics);
void statics_warn(statics *statics, const char *warning);

/* Of a point that is found. `asked` is the mechanism with the tracks read into it. */
void statics_doubt(statics *statics, const mechanism *asked);

#endif
