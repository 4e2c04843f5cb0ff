/* Solves, at a sim's variables, for the accelerations a, the multipliers z and some of the inputs u:
 *   M a = force(u) + G^T z        G a + bias = 0        each target = its wanted value
 * Where the inputs are more than enough, they have the least sum of squares. */
#ifndef CDAE_STUDY_ACTUATION_H
#define CDAE_STUDY_ACTUATION_H

#include "linear/squares.h"
#include "solve/sim.h"
#include "study/control/residuals.h"

typedef struct {
  int_list inputs;   /* that are solved for */
  int pushing_rows;  /* the first constraints; the others apply no force */
  node_list targets; /* written expressions */
  bool has_spare_inputs;
} actuation_task;

typedef struct {
  pool *pool;
  const cdae_sim *sim;
  workspace *ws; /* its own */
  actuation_task task;
  residuals *residuals;
  squares *squares;
  kernel *laws;
  double *inputs; /* the last answer */
  double *magnitudes, *step, *pull;
  bool is_affine; /* in the unknowns */
  int worst_row;  /* after a solve that failed */
} actuation;

actuation *actuation_new(pool *pool, const cdae_sim *sim, actuation_task task);

/* Finds the scales of its rows and unknowns at a sim's variables. */
void actuation_calibrate(actuation *actuation);

/* Never fails the trap. False if the equations miss by more than `tolerance` of their terms. */
bool actuation_solve(actuation *actuation, const double *wanted, double tolerance);

/* Puts the inputs' laws, the states' rates and the frozen switches into written expressions, as the model does for its
 * live ones. The solved inputs stay variables. */
rewriter *closing_rewriter(pool *pool, workspace *ws, int_list solved);

#endif
