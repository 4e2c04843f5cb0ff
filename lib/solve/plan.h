/* Solves for the accelerations and projects onto the constraints. Where pivots can be fixed in advance, each is one
 * fused kernel; else it is a pivoted factorisation. */
#ifndef CDAE_SOLVE_PLAN_H
#define CDAE_SOLVE_PLAN_H

#include "solve/choice.h"
#include "solve/saddle.h"

/* The kernels for one choice. A kernel is NULL where the pivoted solver serves. */
typedef struct fused {
  struct fused *next;
  pool *pool;
  choice choice;
  bool feeds_back, has_projection;
  engine_choice engine;
  kernel *dynamics, *projection;
} fused;

typedef struct {
  pool *pool;
  plant *plant;
  scales *scales;
  const options *options;
  choice choice;
  fused *fused; /* the one in use, and then earlier ones */
  saddle *with_mass, *with_weights;
  double *weights; /* of the projection, before stiffness adds to them */
  double *results; /* accelerations, the states' rates, z, and then a pivot for each row */
  double *z, *pivots;
  double *spare; /* room for a state, C and C' within one call; shared, so that it stays in the cache */
  double *noise; /* what is left of C and C' after a projection that has converged */
  double *before, *work;
  bool rates_use_z;
} plan;

plan *plan_new(pool *pool, scales *scales, const options *options);

/* Decides anew at the plant's state, with a rank of at most `most`, and returns whether the kept rows changed. */
bool plan_choose(plan *plan, int most, bool prefer_kept);

/* The rest never fail the trap. They work at the plant's state; false means that there is no finite answer. */
bool plan_accelerate_pivoted(plan *plan);

static inline bool plan_accelerate(plan *plan) {
  if (!plan->fused->dynamics) return plan_accelerate_pivoted(plan);
  kernel_run(plan->fused->dynamics, plan->plant->x, plan->results);
  return all_finite(plan->results, plan->plant->size - plan->plant->n);
}

/* Copies the results into the plant's variables. */
static inline void plan_publish(plan *plan) {
  COPY(plan->plant->slopes, plan->results, plan->plant->size - plan->plant->n + plan->plant->m);
}

/* Replaces z by the least multipliers that apply the same force. */
void plan_least_multipliers(plan *plan, double *z);

static inline bool plan_projects(const plan *plan) { return plan->plant->m > 0 && form_projects(plan->options->form); }

/* The plant's q and v, moved onto the kept rows to rounding, or NULL. They last until the plan's or the plant's next
 * use. Leaves C and C' of all rows in the plant, and its own q and v anywhere on the way. */
const double *plan_project(plan *plan);

/* Solves [M G^T; G 0] x = x over the kept rows, at the plant's last terms; x is with_mass->x. */
bool plan_solve(plan *plan);
void plan_prepare_pivoted(plan *plan); /* may fail the trap */

#endif
