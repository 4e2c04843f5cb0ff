/* One-sided constraints, friction, and constraints that hold `while` a condition does. docs/contact.md has the laws.
 *
 * A closed contact is an ordinary constraint, so between two events the motion is smooth and exact. This folder says
 * when a contact must change, and decides the impacts and the modes there. Each function works at the workspace's
 * state. */
#ifndef CDAE_SOLVE_CONTACTS_H
#define CDAE_SOLVE_CONTACTS_H

#include "solve/dynamics/flow.h"

typedef struct contacts contacts;

/* `closed` is the state's block. NULL if the model has no contact. */
contacts *contacts_new(pool *pool, flow *flow, double *closed);

void contacts_rewind(contacts *self);                /* forgets an earlier run */
double *contacts_bounces(contacts *self, int index); /* its count of impacts, for a saved state */

/* ---- Within a restart. These may fail the trap. ---- */

/* Before a start is assembled: enables those whose conditions hold. What closes at the start is no event. */
void contacts_begin(contacts *self);
void contacts_adopt(contacts *self); /* takes the modes from the block; the caller makes a plan */

/* Opens the one-sided constraints and the frictions, before something else moves the mechanism. The caller makes a
 * plan. Unless `by_hand`, one that was closed does not bounce from that. */
void contacts_release(contacts *self, bool by_hand);

/* Acts on the conditions that have changed, or only on those that have ceased to hold. Returns whether there were any.
 */
bool contacts_follow_conditions(contacts *self, bool only_ending);

bool contacts_are_disturbed(const contacts *self);        /* by a release, since they were last decided */
bool contacts_are_due(contacts *self);                    /* whether an impact or a mode must be decided */
bool contacts_strike(contacts *self);                     /* applies an impact, if there is one */
bool contacts_decide(contacts *self);                     /* the modes; returns whether the active rows have changed */
void contacts_finish(contacts *self);                     /* logs what has changed, and sets the guards */
const label *contacts_last_changed(const contacts *self); /* in this restart; or NULL */

/* ---- Between restarts ---- */

void contacts_before_step(contacts *self, double t, const double *y); /* may fail the trap */

/* The first finds the loads, and the second then replaces each guard's argument by a number that is negative where its
 * contact must change. A change in that below its tolerance means nothing. */
void contacts_weigh(contacts *self);
void contacts_guard(contacts *self, double *arguments);
double contacts_tolerance(const contacts *self, int index);
double contacts_rounding(const contacts *self, int index);

/* Whether all are open and far from y, if each coordinate stays within its `reach` of y. Ask the first before. */
bool contacts_may_be_clear(const contacts *self);
bool contacts_are_clear(contacts *self, double t, const double *y, const double *reach);

/* After contacts_guard: takes back the slack of those that are clear. Returns whether that has shifted an argument. */
bool contacts_tighten(contacts *self);

bool contacts_bear_loads(const contacts *self); /* whether any guard reads a force */
const label *
contacts_loaded_slip(const contacts *self); /* a friction that slips under a limit from the results; or NULL */

#endif
