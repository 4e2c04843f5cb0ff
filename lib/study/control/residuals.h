/* Expressions and their exact Jacobian by chosen variables, as numbers. */
#ifndef CDAE_STUDY_RESIDUALS_H
#define CDAE_STUDY_RESIDUALS_H

#include "linear/sparse.h"
#include "model/sizing.h"

typedef struct {
  workspace *ws;
  int count;         /* of rows */
  int_list unknowns; /* their places among the workspace's variables */
  pattern pattern;   /* row by row */
  node_list roots;   /* the rows, and then the entries */
  kernel *kernel;
  double *misses, *entries; /* in a row, as the roots */
} residuals;

residuals *residuals_new(pool *pool, workspace *ws, node_list rows, int_list unknowns, bool hot);

static inline void residuals_evaluate(residuals *residuals, const double *x) {
  kernel_run(residuals->kernel, x, residuals->misses);
}

/* For each root, the size of the terms in it at x, where the state is at least as large as `sizes`. */
void residuals_measure(const residuals *residuals, pool *pool, double *x, const double *sizes, double *magnitudes);

/* Appends the places of `count` variables of a kind, from `first`. */
void places_append(pool *pool, int_list *places, const cdae_model *model, variable_kind kind, int first, int count);

/* M a - force - G^T z, and G a + bias, with the inputs as variables and only the first `rows` multipliers. */
node *written_imbalance(pool *pool, workspace *ws, int rows);
node *written_constraint_accelerations(pool *pool, workspace *ws);

/* The equation of entry i of (states, motions). */
node written_state_rate(const cdae_model *model, int i);

node written_within_limits(workspace *ws, int index, node value);

#endif
