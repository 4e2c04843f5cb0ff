/* An implicit one-step method of order 5, whose step is the history that IDA's formula of order 5 needs. It finds the
 * polynomial p through y(t) that meets the equations at five equally spaced nodes:
 *     F(t + i h, p(t + i h), p'(t + i h)) = 0,   i = 1 to 5.
 * Unlike IDA, it needs no past, so it has its full order right after a restart. It takes every form, and stiff models.
 */
#ifndef CDAE_SOLVE_COLLOCATION_H
#define CDAE_SOLVE_COLLOCATION_H

#include "solve/integrate/corrector.h"
#include "solve/integrate/stepper.h"

enum { NODES = 5 };

typedef struct {
  stepper stepper; /* a step ends at the last node; `y` holds all the corrector's unknowns */
  corrector *corrector;
  double start_t, h; /* of the last step */
  double next_h;     /* or 0, if nothing is known */
  double first_h;    /* what the first step after the last restart suggests for the next one */
  long steps;        /* since the restart */
  bool is_settled;   /* whether the last h is one that IDA can go on with */
  double *start;
  double *rises;        /* p - start at each node. Their differences have less rounding than those of p. */
  double *trend, *bend; /* y' and y'' of the motion so far, for a first guess */
  double reach;         /* the longest step for which they serve */
  double *slopes, *point, *change, *carried;
} collocation;

collocation *collocation_new(pool *pool, corrector *corrector);

/* In place of a restart, in the middle of a smooth motion, from all the unknowns. `h` is a step that has just served.
 */
void collocation_go_on(collocation *self, double t, const double *y, double h);

/* Takes the trend for the next step from the last step of any stepper, between `from` and t. */
void collocation_follow(collocation *self, stepper *last, double from, double t);

/* p, or p' if `derivative`, for all the corrector's unknowns, within the last step. */
void collocation_at(const collocation *self, double t, bool derivative, double *out);

/* The weight of each node's rise in p, or in h p', at s times h from the start. */
void collocation_weights(double s, bool derivative, double *weights);

#endif
