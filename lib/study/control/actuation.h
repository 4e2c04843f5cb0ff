/* Solves, at the plant's state, for the accelerations a, the multipliers z and some of the inputs u:
 *   M a = force(u) + G^T z        G a + bias = 0        each target = its wanted value
 * Where the inputs are more than enough, they have the least sum of squares. */
#ifndef CDAE_STUDY_ACTUATION_H
#define CDAE_STUDY_ACTUATION_H

#include "linear/squares.h"
#include "solve/scales.h"
#include "study/control/residuals.h"

typedef struct {
  int_list inputs;   /* that are solved for */
  int pushing_rows;  /* the first constraints; the others apply no force */
  node_list targets; /* written expressions */
  bool has_spare_inputs;
} actuation_task;

typedef struct {
  pool *pool;
  plant *plant;
  actuation_task task;
  residuals *residuals;
  squares *squares;
  kernel *laws;
  double *x, *inputs; /* variables of its own, and the last answer */
  double *magnitudes, *step, *pull;
  bool is_affine; /* in the unknowns */
  int worst_row;  /* after a solve that failed */
} actuation;

actuation *actuation_new(pool *pool, plant *plant, actuation_task task);

/* Finds the scales of its rows and unknowns at the plant's state. */
void actuation_calibrate(actuation *actuation, const scales *scales);

/* Never fails the trap. False if the equations miss by more than `tolerance` of their terms. */
bool actuation_solve(actuation *actuation, const double *wanted, double tolerance);

/* Closes written expressions as the model's live ones are, but for the solved inputs. */
rewriter *closing_rewriter(pool *pool, plant *plant, int_list solved);

#endif
