/* What the rest of the solver may ask of the equations of motion: the accelerations, the response to an impulse, and
 * the nearest state on the constraints. A formulation implements this, and knows nothing of steps.
 *
 * A state is y = (q, v, states), with nq coordinates and nv rates. The two counts may differ, as for a quaternion that
 * turns with an angular velocity. */
#ifndef CDAE_SOLVE_DYNAMICS_H
#define CDAE_SOLVE_DYNAMICS_H

#include "solve/dynamics/plan.h"

typedef struct dynamics dynamics;

struct dynamics {
  workspace *ws; /* every operation works at its state */
  scales *scales;
  const options *options;
  run_log *log;
  int nq, nv;
  plan plan;

  /* What `accelerate` finds, in a row: v' and the states' rates, then z, and then a pivot for each row. */
  double *results, *z, *pivots;
  int result_count; /* without the pivots */

  /* Optional: kernels that do all of `accelerate`, and one Newton step of `project`. */
  kernel *acceleration_kernel, *projection_kernel;
  const node *acceleration_nodes; /* the results of the first, in the workspace's graph */
  double *rounding;               /* of each row of C and then C': what is left after a projection that has converged */

  /* Optional, and set by solve/contact. `settle` takes the place of dynamics_accelerate while a friction slips whose
   * limit reads the results. `share` spreads z over redundant contacts. */
  bool (*settle)(void *contacts), (*share)(void *contacts);
  void *contacts;
  bool *has_closed; /* of each row of a contact: whether it has been independent in this run */
  int widenings;    /* how often that set has grown */

  /* Makes a new plan with a rank of at most `most`, and returns whether its independent rows are other ones. With
   * `prefer_kept`, the plan stays unless other rows are much better. It may fail the trap. */
  bool (*choose)(dynamics *self, int most, bool prefer_kept);

  /* Applies the inverse of M on the constraints: solves [M G^T; G 0] x = x over the independent rows, with the M and G
   * that the workspace last found. False if there is no finite answer. It may fail the trap. */
  bool (*solve)(dynamics *self, double *x);

  /* The others never fail the trap, so IDA may call them. False or NULL means that there is no finite answer. */
  bool (*accelerate)(dynamics *self);
  void (*coordinate_rates)(dynamics *self, const double *y, double *out); /* q' = N(q) v; NULL where q' = v */

  /* Optional, where M is not written out: x = (M + diag(added))^-1 x, as at the last `accelerate`. It changes `added`.
   */
  void (*solve_stiff)(dynamics *self, double *added, double *x);

  /* Likewise optional: x = M^-1 x, with every contact open, as at the last `accelerate`. */
  void (*solve_open)(dynamics *self, double *x);

  /* Replaces z by the least multipliers that apply the same force, but leaves those of contacts. */
  void (*least_multipliers)(dynamics *self);

  /* Returns q and v moved onto the constraints, to rounding. They last until the next operation. The workspace is left
   * with their C and C', and its own q and v are anywhere on the way. */
  const double *(*project)(dynamics *self);
};

dynamics *lagrangian_new(pool *pool, scales *scales, run_log *log); /* for equations that are written out */
dynamics *looped_new(pool *pool, scales *scales, run_log *log);     /* for a large tree */
dynamics dynamics_make(pool *pool, scales *scales, run_log *log);   /* for those two: all but the operations */

void dynamics_rewind(dynamics *self); /* forgets an earlier run */

/* With the limits of friction that the workspace holds. */
static inline bool dynamics_accelerate_once(dynamics *self) {
  if (!self->acceleration_kernel) return self->accelerate(self);
  kernel_run(self->acceleration_kernel, self->ws->x, self->results);
  return all_finite(self->results, self->ws->size - self->nq);
}

static inline bool dynamics_accelerate(dynamics *self) {
  return self->settle ? self->settle(self->contacts) : dynamics_accelerate_once(self);
}

static inline void dynamics_least_multipliers(dynamics *self) {
  if (self->share) self->share(self->contacts);
  self->least_multipliers(self);
}

ALWAYS_INLINE void dynamics_coordinate_rates(dynamics *self, const double *y, double *out) {
  if (self->coordinate_rates)
    self->coordinate_rates(self, y, out);
  else
    wide_copy(out, y + self->nq, self->nq);
}

/* Copies the results into the workspace's variables, for the expressions that use them. */
static inline void dynamics_publish(dynamics *self) { COPY(self->ws->slopes, self->results, self->result_count); }

static inline bool dynamics_projects(const dynamics *self) {
  return self->ws->m > self->ws->inactive && form_projects(self->options->form);
}

#endif
