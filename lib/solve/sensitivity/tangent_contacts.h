/* The derivative of the contacts' complementarity problem, with each contact kept to the branch of its law that holds.
 *
 * The tangent flow's rows of the results come in as they are while the contacts' forces do not answer. Each function
 * adds that answer to them, and returns false if there is none that is finite. */
#ifndef CDAE_SOLVE_TANGENT_CONTACTS_H
#define CDAE_SOLVE_TANGENT_CONTACTS_H

#include "solve/sensitivity/tangent_flow.h"

typedef struct tangent_contacts tangent_contacts;

tangent_contacts *tangent_contacts_new(pool *pool, tangent_flow *tangent, contacts *contacts);

/* The limits of frictions that slip follow the loads, and redundant contacts share them. It publishes those shares. */
bool tangent_contacts_load(tangent_contacts *self);

/* The same for small impulses, whose rows are those of the results. */
bool tangent_contacts_respond(tangent_contacts *self);

/* For the impact that has just been solved, with the workspace as it was before that, and its impulses published.
 * `rates` are the rows of C' + e (C' before), as they are with the rows of the results. Fails by name where there is
 * no derivative. */
bool tangent_contacts_strike(tangent_contacts *self, const double *rates);
const double *tangent_contacts_impulses(const tangent_contacts *self);    /* as the dynamics' results */
bool tangent_contacts_bounces(const tangent_contacts *self, int contact); /* whether its `bounce` has counted */

/* Whether a contact can change, and how near that is. After tangent_least_multipliers. The guard's row and its value
 * come in as those of the contact's switch. */
typedef struct {
  double *row;
  double value, near; /* within `near`, it is at its level */
  double least_rate;  /* any slower, it has crept there */
  bool strikes;       /* it is an open one-sided constraint */
  bool stops;         /* it is a friction that slips */
} contact_guard;
bool tangent_contacts_guard(tangent_contacts *self, int contact, contact_guard *guard);
void tangent_contacts_measure(tangent_contacts *self); /* once before those */

#endif
