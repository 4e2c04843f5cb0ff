/* Searches for a root of the equations of equilibrium, and among the roots for the one nearest to a guess. */
#ifndef CDAE_STUDY_EQUILIBRIUM_SEARCH_H
#define CDAE_STUDY_EQUILIBRIUM_SEARCH_H

#include "linear/nearest.h"
#include "study/control/vicinity.h"

/* A spare multiplier is that of a redundant row. Just off the constraints such a row looks independent, and a huge
 * multiplier on it could balance anything; so most of the search keeps it at 0. A share is that of a friction; one that
 * is held at a bound is not among ALL_KINDS. */
typedef enum {
  IS_STATE,
  IS_MULTIPLIER,
  IS_SPARE_MULTIPLIER,
  IS_INPUT,
  IS_FREE_INPUT,
  IS_SHARE,
  IS_FRICTION,     /* the force of a `friction` */
  IS_ACCELERATION, /* in a steady motion; or a jerk, or a multiplier's rate */
  IS_PARAMETER,
  IS_HELD_SHARE
} unknown_kind;
enum { ALL_KINDS = ON(IS_PARAMETER + 1) - 1 };
enum { MULTIPLIERS = ON(IS_MULTIPLIER) | ON(IS_SPARE_MULTIPLIER) };
enum { FORCES = MULTIPLIERS | ON(IS_INPUT) | ON(IS_FREE_INPUT) | ON(IS_SHARE) | ON(IS_FRICTION) | ON(IS_ACCELERATION) };

enum { MANY_UNKNOWNS = 150 }; /* a larger system is too slow to search at every point and in every direction */

/* The first n unknowns are the coordinates. The first n rows are the forces on them, and the next m the constraints. */
typedef struct {
  pool *pool;
  workspace *ws;
  residuals *residuals;
  unknown_kind *kinds;
  const double *state_units;
  const bool *is_natural;    /* of each coordinate: whether the equations bend within its unit */
  double *limited;           /* a variable: while it is 0, the laws ignore their limits. NULL if they have none */
  struct supports *supports; /* NULL if there is no contact */
  int tracks;                /* rows, which follow the constraints */
  bool stays_near;           /* it follows a branch, so it looks for no root but the one beside its origin */

  nearest *nearest;
  tip_watch *tips;
  int count;                  /* of unknowns */
  double *units, *magnitudes; /* of each unknown; and of the terms in each row and entry */
  double *origin, *change;    /* where the search began; and room for a step */
  unsigned moving;            /* the kinds that the present slide may move */
  bool moves_spares;
  bool passed_stable; /* the root is unstable, and a stable one lies farther off */
  bool skips_paths;   /* they have been tried */
} equilibrium_search;

static inline bool is_force(unknown_kind kind) { return kind != IS_STATE && kind != IS_PARAMETER; }

/* Searches from the workspace's variables, for the root whose coordinates are nearest to `guess`. False if there is no
 * root; the workspace is then where the error was least. */
bool equilibrium_find(equilibrium_search *search, const double *guess);

/* The same from the present unknowns, with any shares; and in equilibrium_friction.c, with shares between -1 and 1. */
bool equilibrium_find_root(equilibrium_search *search);
bool equilibrium_find_within_bounds(equilibrium_search *search);

double equilibrium_retry(void *search, int attempt, double radius); /* as the `retry` of a nearest_method */

/* equilibrium_path.c. The first two go from the guess, or else from the origin, and return whether they end near a
 * root. The third tells whether the energy is least at a root. */
bool equilibrium_continue(equilibrium_search *search);
bool equilibrium_relax(equilibrium_search *search, bool from_guess);
bool equilibrium_is_least(equilibrium_search *search);

/* ---- equilibrium_local.c ---- */

void equilibrium_set_up(equilibrium_search *search, const double *guess);

/* Returns the error. A saturated law has no slope to follow, so the first descent may ignore the limits. */
double equilibrium_search_from_here(equilibrium_search *search, bool limited_at_once);

/* Adds search->change to the unknowns. If joints turn, it goes in steps along the constraints, so that loops stay
 * closed and angles count their turns. */
void equilibrium_move(equilibrium_search *search);

/* Chooses the kinds of unknowns whose sum of squares is the distance, and those that may move to make it least. A slide
 * then does so. */
void equilibrium_set_distance(equilibrium_search *search, unsigned measured, unsigned moving);
void equilibrium_slide(equilibrium_search *search);

/* An unknown that is its guess or 0, but for rounding, becomes exactly that; unless the equations then fit worse. */
void equilibrium_clear_rounding(equilibrium_search *search);

/* At a root: its distance from the guess; and the multipliers of the scaled rows in making the distance that was last
 * chosen least, or NULL. */
double equilibrium_distance(equilibrium_search *search);
const double *equilibrium_multipliers(equilibrium_search *search);

/* Descends on the unknowns whose kind is in the mask. */
void equilibrium_descend(equilibrium_search *search, unsigned kinds);

/* ---- equilibrium_scales.c ---- */

/* Finds the residuals at the workspace's variables; and their `magnitudes`, if it is to `measure` them. */
void equilibrium_evaluate(equilibrium_search *search, bool measure);

/* Finds the units and the rows' sizes at the present unknowns. Returns the error: the largest residual, as a share of
 * its row's size. */
double equilibrium_rescale(equilibrium_search *search);

/* The largest work that an acting force does over its coordinate's unit. */
double equilibrium_load_energy(const equilibrium_search *search);

#endif
