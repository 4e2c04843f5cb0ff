/* Contacts in the equations of equilibrium. At rest, each is a set of inequalities:
 *   one-sided   gap >= 0, side z >= 0, and one of the two is 0
 *   friction    |z| <= the static limit; or where the slip is not 0, as on a belt, z = -limit u/|u|
 * To find a root, they are written as equations with kinks, so that a descent needs no guess of what is closed. At a
 * root, the inequalities that are met exactly are held as smooth equations, for an active set method. */
#ifndef CDAE_STUDY_SUPPORTS_H
#define CDAE_STUDY_SUPPORTS_H

#include "study/control/equilibrium_search.h"
#include "study/control/gauge.h"

static const double no_load = 1e-10; /* of its unit: a smaller force or gap is what a search leaves of 0 */

typedef struct {
  int row;         /* its first among the equations */
  bool is_enabled; /* by its condition */
  double gap_size, force_unit, load;
  bool holds_gap;   /* gap = 0; or for a friction, |z| = its limit */
  bool holds_force; /* z = 0 */
  bool was_tried;   /* it has been let go, and that gained nothing */
} support;

typedef struct supports {
  workspace *ws;
  const contact *written;
  support *items;
  int count;
  gauge *gauge;
  double *directions; /* of each row: that of a friction's force at its limit */
  /* Of each coordinate: a steady force drives it, and only walls can stop it. How far it falls is no part of the
   * distance, or a box from high up would come to rest on a corner. */
  bool *falls;
  enum { SUPPORTS_SEEK, SUPPORTS_HOLD } phase;
} supports;

/* Takes the gauge, and the conditions as they are. NULL if there is no gauge. */
supports *supports_new(pool *pool, gauge *gauge, const double *units);

/* What stands for C = 0 in that row of a contact; its laws are apart, since they may let it open. */
node supports_constraint(supports *supports, int row);

/* Appends the equations of a contact, as written. They are to stand at `place` among all. */
void supports_add_rows(supports *supports, pool *pool, int index, int place, node_list *rows);

/* Takes the conditions at the workspace's variables. Returns a contact for which that is a change, or NULL. */
const contact *supports_follow_conditions(supports *supports);

/* Before each evaluation. To `measure` the rows, each has its plain form, whatever is open. */
void supports_set_rows(supports *supports, bool measure);
void supports_take_scales(equilibrium_search *search); /* after such a measurement */

/* At the answer: clears the forces that are rounding, gives slipping frictions their headings, and returns for each
 * contact whether it is enabled. */
const double *supports_finish(supports *supports, pool *pool);

/* The rest is in supports_slide.c. */

/* Holds what is met to within the error of a root. */
void supports_hold(equilibrium_search *search, double error);
double supports_excess(supports *supports);      /* the most by which an inequality is broken, as a share of its unit */
void supports_slide(equilibrium_search *search); /* nearest_slide, within the inequalities */

static inline double support_gap(const supports *self, int index) {
  int row = self->written[index].row;
  return (model_is_holonomic(self->ws->model, row) ? self->gauge->gaps : self->gauge->speeds)[row];
}

static inline double support_push(const supports *self, int index) {
  return self->written[index].side * self->ws->z[self->written[index].row];
}

#endif
