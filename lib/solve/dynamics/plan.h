/* The numerical decisions that hold between two restarts: which constraint rows are independent, and whether M is
 * positive definite or can be made so. They are taken at the workspace's state. */
#ifndef CDAE_SOLVE_PLAN_H
#define CDAE_SOLVE_PLAN_H

#include "solve/dynamics/scales.h"
#include "solve/log.h"

/* A row is active if it is enforced, which is a part of the state. Among the active rows, the independent ones get an
 * equation each. The others are redundant: they hold because the independent ones do. */
typedef struct {
  bool *independent;
  int rank, redundant; /* how many active rows are independent, and how many are not */
  bool *basis;         /* independent rows, were no one-sided constraint or friction closed */
  int spare;           /* how many rows would then be redundant */
  bool *gated;         /* rows of contacts that the kernels hold, each under its setting `kept` */
  bool *augmented;     /* rows that add penalty * g g^T to M. That changes no solution, and makes M definite. */
  bool definite;       /* so that the order of the pivots may be fixed in advance */
  double *weights;     /* of each coordinate in the projection: its mass, but never next to nothing */
  bool *light;         /* coordinates, not of bodies, that have next to no mass, so that only the rows hold them */
} plan;

static inline bool plan_has_row(const plan *plan, int row) { return plan->independent[row] || plan->gated[row]; }

/* Chooses at most `most` independent rows. With `prefer_kept`, the plan's rows stay unless others are much better. */
void plan_rows(pool *scratch, const scales *scales, int most, bool prefer_kept, plan *plan);

/* Whether a tree's plan keeps a row of the user's whose terms cancel. That is a singular position, or else the row is
 * of points that lie far from the origin. */
bool plan_is_doubtful(pool *scratch, const scales *scales, const plan *plan);

/* Fills the rest of the plan, and the penalties. Fails by name if nothing determines a coordinate's motion. */
void plan_mass(pool *scratch, const scales *scales, run_log *log, plan *plan);

_Noreturn void plan_refuse_undetermined(pool *pool, const workspace *ws, const bool *marks);
void plan_warn_of_negative_mass(run_log *log, const workspace *ws, int coordinate);

/* Marks the rows that depend on each other; unless `exactly`, those that come nearest to it. `among` may be NULL. */
bool *dependent_constraints(pool *scratch, const scales *scales, const bool *among, bool exactly);

#endif
