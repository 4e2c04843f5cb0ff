/* A function of one instant, with its exact sparse first and second derivatives. Its variables are of the kind
 * VAR_WORK. Nothing here fails once it is made, so Ipopt's callbacks may use it. */
#ifndef CDAE_STUDY_SMOOTH_H
#define CDAE_STUDY_SMOOTH_H

#include "expr/derive.h"
#include "kernel/kernel.h"

typedef enum {
  ROLE_EQUATION, /* is 0 */
  ROLE_BOUND,    /* is at most 0 */
  ROLE_COST      /* is added to the cost */
} term_role;

enum { NO_OWNER = -1 };

typedef struct {
  node value;
  term_role role;
  int owner;       /* the condition that it stands for; or their count, plus the freedom that it bounds */
  bool of_state;   /* it reads no input and no result, so it is the same on both sides of a knot */
  bool is_dropped; /* as it follows from others; an elastic program has it all the same */
  double size;     /* of a change in it that matters */
} smooth_term;

typedef struct {
  LIST(smooth_term) terms;
  int variable_count;
  entry_list jacobian, hessian; /* the lower triangle of the second derivatives of the terms' weighted sum */
  kernel *kernels[3];           /* by the order of the derivative */
  double *x, *weights;          /* what the kernels read */
  double *results[3];
} smooth;

/* Once the terms are known. Derivatives above `order` are left out. */
void smooth_derive(pool *pool, graph *graph, engine *engine, int variable_count, int order, smooth *self);

static inline const double *smooth_run(const smooth *self, int order, const double *w) {
  COPY(self->x, w, self->variable_count);
  kernel_run(self->kernels[order], self->x, self->results[order]);
  return self->results[order];
}

/* Moves w by a short way towards the point where the terms that are equations vanish, by Levenberg and Marquardt's
 * method. `units` are the variables' sizes, and 0 for those that stay. */
typedef struct closer closer;
closer *closer_new(pool *pool, const smooth *function, const double *units);
bool closer_run(closer *self, double *w);          /* whether it got there */
void closer_solve_linear(closer *self, double *w); /* by least squares, where the terms are linear in what moves */

/* Fills a dense row for each term: for an equation its gradient by the scaled variables, of length 1. Any other term
 * gets a row of zeros. */
void smooth_directions(const smooth *self, const double *w, const double *units, double *rows);

#endif
