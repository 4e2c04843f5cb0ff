/* Solves, at a sim's variables, for the accelerations a, the multipliers z and some of the inputs u:
 *   M a = force(u) + G^T z        G a + bias = 0        each target = its wanted value
 * Where the inputs are more than enough, they have the least sum of squares. */
#ifndef CDAE_STUDY_ACTUATION_H
#define CDAE_STUDY_ACTUATION_H

#include "linear/squares.h"
#include "solve/sim.h"
#include "study/control/gauge.h"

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

  gauge *gauge;          /* NULL if there is no contact */
  double *directions;    /* of slip, for each row */
  const contact *blamed; /* after a solve that failed: one whose mode had to change, or NULL */
} actuation;

actuation *actuation_new(pool *pool, const cdae_sim *sim, actuation_task task);

/* Finds the scales of its rows and unknowns at a sim's variables. */
void actuation_calibrate(actuation *actuation);

/* These never fail the trap. False if the equations miss by more than `tolerance` of their terms. The first is for a
 * motion that is fixed, so the sim knows what slips, and no other contact needs a force. In the second, a contact that
 * rests takes the mode that the wanted values call for. */
bool actuation_solve(actuation *actuation, const double *wanted, double tolerance);
bool actuation_solve_with_contacts(actuation *actuation, const double *wanted, double tolerance);

/* Puts the inputs' laws, the states' rates and the frozen switches into written expressions, as the model does for its
 * live ones. The solved inputs stay variables. */
rewriter *closing_rewriter(pool *pool, workspace *ws, int_list solved);

/* The rest is for actuation.c and actuation_contacts.c. */
bool actuation_solve_in_modes(actuation *actuation, const double *wanted, double tolerance);
void actuation_add_contacts(workspace *ws, pool *pool, node_list *rows); /* after the imbalances and C'' */
void actuation_expose_contacts(actuation *actuation); /* switches all their equations on, to be measured */
void actuation_follow_contacts(actuation *actuation); /* takes the sim's modes */

#endif
