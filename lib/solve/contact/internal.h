/* The inside of the contacts, for the files of this folder, and for their derivatives in sensitivity/. */
#ifndef CDAE_SOLVE_CONTACT_INTERNAL_H
#define CDAE_SOLVE_CONTACT_INTERNAL_H

#include "base/real.h"
#include "linear/complementarity.h"
#include "solve/contact/contacts.h"
#include "solve/dynamics/saddle.h"

static const double mismatch_tolerances = 100; /* by which the motions of redundant rows may disagree */
static const double negative_slacks = 1e3;     /* a limit further below 0 is no rounding */
static const double negligible_motion = 1e-12; /* of its terms: a smaller w is rounding */

/* An impulse is the limit of ever larger forces over ever shorter times. So is its limit of friction: L(s z)/s, for a
 * large s. That leaves mu N as it is, and nothing of a constant. */
static const double impulse_scale = 0x1p100;

typedef struct {
  /* What contacts_measure finds. Gaps and speeds are positive where a one-sided constraint opens. */
  double gap, speed;
  double gap_tolerance, speed_tolerance;       /* within these it touches, and rests */
  double gap_error, speed_error, gap_rounding; /* that a step may leave */
  double mobility;   /* its acceleration for a unit of force, were nothing else to hold the mechanism */
  double negligible; /* an acceleration that is rounding */

  /* Its part in the next problem. */
  bool is_member, is_static; /* the second chooses the limit */
  cone_law law;
  int place; /* of its first row, among the members' */

  /* Its guard. */
  double slack;     /* a force that is rounding */
  double low;       /* the guard fires below this */
  double clear;     /* once the argument of an open one has been above this, `low` is 0 */
  double tolerance; /* of the guard */
  double margin;    /* while it is closed: the force that it has to spare; while it slips: its limit */
  double seen;      /* while it is open: the guard's last argument */

  double guess;          /* of its limit */
  bool was_closed;       /* after the last restart */
  bool may_bounce;       /* in this restart */
  double arrival;        /* the speed that it bounces by if it may not, since it was closed: what a kink has given it */
  bool is_closing;       /* its condition has just come true */
  bool is_listed_closed; /* as the events have told it */
  double bounces;        /* its impacts so far */
  int line;              /* 0 until it is needed */
} contact_state;

/* Members that act on each other. Its rows, cones and matrices start at these places. */
typedef struct {
  int first, size, first_cone, cone_count;
  long matrix;
  bool is_redundant;
} island;

/* The complementarity problem of the members, with w = before + W (z - given). */
typedef struct {
  LIST(island) islands;
  LIST(cone) cones;
  int_list owners; /* the contact of each cone */
  int_list rows, pivots;
  int widest;
  bool has_limits; /* that read the results */
  double_list W, D, vectors, work;
  double *given, *before, *rebound, *allowed, *heading; /* of each row; the caller fills these */
  double *z, *w, *scale, *b;
  double *base, *results; /* the dynamics' results, at the given forces and at z */
  int failed;             /* a contact of an island that has no solution */
  int damped;             /* one of an island that has bounced less than asked; else -1 */
} problem;

typedef struct bundles bundles;

struct contacts {
  pool *pool, *scratch;
  flow *flow;
  workspace *ws;
  dynamics *dynamics;
  int count;
  const contact *written;
  const live_contact *live;
  contact_state *states;
  double *closed;

  int *row_starts, *row_entries; /* the entries of G, by row */
  double *C, *rates, *G;         /* of all rows, active or not */
  kernel *limit_kernel, *slope_kernel, *condition_kernel;
  double *limits;               /* of each contact: the sliding one, and the static one */
  double *conditions, *bounces; /* these lie in a row */
  entry_list slopes;            /* of the limits, by the dynamics' results */
  int *slope_starts;
  double *slope_values;
  bool limits_are_linear;
  saddle *saddle; /* of M and the plan's basis */
  problem problem;
  bundles *bundles;
  int_list shifted; /* those whose guard is not simply their argument */
  double *loads;    /* of each row: its force at the last restart, or where the guards last looked */
  double *work;

  bool is_disturbed; /* something has moved the mechanism since the last restart */
  bool has_outgrown; /* the loads have, their scales */
  bool is_decided;   /* in this restart */
  bool is_start, is_adopted, any_closed, any_steers;
  bool any_fades;         /* a friction slips under a limit that changes, and so may turn negative */
  bool are_flat;          /* see clear.c */
  bool has_shares;        /* the problem holds the loads of the present state */
  bool is_differentiated; /* so the loads must come from the problem, and not in closed form */
  int last_changed;
};

static inline double *contacts_heading(const contacts *self, int index) {
  return self->ws->held + self->ws->model->held.heading + self->written[index].row;
}

static inline double contacts_limit(const contacts *self, int index, bool is_static) {
  return self->limits[2 * index + is_static];
}

/* How far a friction's static limit is below its sliding one. */
static inline double contacts_static_deficit(const contacts *self, int index) {
  return (1 - SAME_LIMIT_SHARE) * contacts_limit(self, index, false) - contacts_limit(self, index, true);
}

static inline double length_of(const double *values, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += values[i] * values[i];
  return sqrt(sum);
}

static inline bool contacts_slips(const contacts *self, int index) {
  return self->written[index].kind == CONTACT_FRICTION &&
         length_of(contacts_heading(self, index), self->written[index].rows) > 0;
}

/* contacts.c */
void contacts_read_rows(contacts *self); /* C, C' and G; and M and the forces in the workspace */
double contacts_row_times(const contacts *self, int row, const double *x);
void contacts_measure(contacts *self);
void contacts_close(contacts *self, int index, bool closed);
void contacts_log(contacts *self, int index, const char *kind, double impulse);
bool contacts_is_borne(const contacts *self, int index,
                       bool by_members); /* false if a friction has nothing to press it */
void contacts_refuse_negative_limit(const contacts *self, int index, double limit);

/* After a problem that had no solution. That may be for want of inertia, as where two hinges line up, and a plan with
 * all contacts open then fails with their names. */
void contacts_refuse_no_inertia(contacts *self);

/* bundles.c */
bundles *bundles_new(const contacts *self, pool *scratch);
bool bundles_arrange(contacts *self); /* for the modes that are decided; false unless they account for all redundancy */
bool bundles_share(void *contacts);   /* as the dynamics' `share` */
void bundles_weigh(contacts *self);   /* the margins of their contacts */

/* clear.c */
bool contacts_are_flat(const contacts *self);

/* islands.c: sorts the members into islands, and makes room for their problem. */
void problem_arrange(contacts *self);

/* problem.c. These never fail the trap. */
bool problem_factor(contacts *self); /* after contacts_read_rows */
/* It starts from the problem's z. With `breaks`, a friction that slips at its static limit gets the sliding one. */
bool problem_solve(contacts *self, bool is_impact, bool breaks);
double problem_response(const contacts *self, const island *island, int index); /* a member's largest entry of W */

/* loads.c */
void contacts_arrange_loads(contacts *self); /* for the modes that are decided */
bool contacts_solve_loads(contacts *self);   /* that problem, at the dynamics' results */

#endif
