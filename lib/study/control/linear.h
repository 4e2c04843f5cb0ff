/* A linear model about an operating point. docs/control.md has the derivation. */
#ifndef CDAE_STUDY_LINEAR_H
#define CDAE_STUDY_LINEAR_H

#include "linear/matrix.h"
#include "study/control/point.h"
#include "study/control/residuals.h"

/* A matrix that the model does not have has NULL values. */
struct cdae_linear {
  trap trap;
  pool *pool;
  const cdae_model *model;
  string_list coordinates, states, inputs, outputs, warnings;
  matrix A, B, C, D, mass, damping, stiffness, forcing;
  matrix eigenvalues, eigenvectors; /* by rising size, as matrix_eigen gives them */
  matrix lift;                      /* from its states to the model's: q, v, states */
  double *x, *units;                /* as in the point */
};

cdae_linear *linear_new(const cdae_point *point, const char *coordinates, bool closed_loop, cdae_error *error);

/* The rest is for this room. Rows are expressions; columns are all variables from the coordinates to the inputs. */
typedef struct {
  int first, count;
} row_block;

typedef struct {
  pool *pool;
  cdae_linear *out;
  workspace *ws;
  residuals *residuals;
  double *magnitudes;
  int *row_starts; /* in the pattern */
  string_list row_names;
  row_block violations, violation_rates, constraint_accelerations, imbalances, state_rates, laws, outputs;
  row_block candidates, candidate_rates, candidate_accelerations;
  bool is_chosen_by_caller;

  int_list kept_violations, kept_violation_rates; /* independent constraints */
  int_list coordinates, rates;                    /* independent candidates */
  matrix variations; /* of each column, for each of (the linear model's states, the inputs) */
} linearizer;

/* linear_rows.c: fills all from the workspace to the blocks of rows. */
void linearizer_derive(linearizer *linearizer, const cdae_point *point, const char *coordinates, bool closed_loop);

void linearizer_evaluate(linearizer *linearizer); /* at the workspace's variables */

/* linear_solve.c: finds the variations, and returns A and B side by side. `mass`, unless NULL, gets the reduced M. */
matrix linearizer_solve(linearizer *linearizer, matrix *mass);
matrix linearizer_changes(const linearizer *linearizer, int_list rows); /* under the variations */
void linearizer_share_multipliers(linearizer *linearizer);
int column_of(const linearizer *linearizer, variable_kind kind); /* the first */

/* Appends the rows of a block that `chosen` lists, or all for NULL. */
void take_rows(pool *pool, int_list *rows, row_block block, const int_list *chosen);

/* linear_chart.c: chooses the kept rows and the independent candidates. */
void chart_choose(linearizer *linearizer);

/* Refuses a row with a slope that is not finite. */
void linearizer_check_row(const linearizer *linearizer, int row);

/* linear_modes.c */
void linear_find_modes(cdae_linear *linear, pool *scratch);

/* Loads into the sim a pose on the constraints: the point, moved along eigenvector k at a phase in radians. */
void linear_pose(const cdae_linear *linear, cdae_sim *sim, int k, double phase);

#endif
