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
  string_list contacts; /* that are held */
  matrix A, B, C, D, mass, damping, stiffness, forcing;
  matrix eigenvalues, eigenvectors; /* by rising size, as matrix_eigen gives them */
  matrix lift;                      /* from its states to the model's: q, v, states; none if they are the same */
  double period;                    /* of A and B, if they are of discrete time; else 0 */
  double *x, *units;                /* as in the point */

  /* What the verdict on stability must know besides the eigenvalues. */
  const char *doubt; /* why they do not decide it, or NULL */
  bool is_blurred;   /* the slowest modes cannot be told from rounding */
  double growth;     /* the rate of the fastest mode that grows, or 0 */
  bool is_partial;   /* there are modes beyond the eigenvalues given */
  bool is_one_sided; /* the dynamics have a kink at the point */

  /* A closed loop with sampled laws: the time in which its samples repeat, and the eigenvalues of its map over that
   * time, by falling size. */
  matrix sampled_period, sampled_eigenvalues;
  double sampled_growth; /* the rate of its least stable mode; 0 if that is neutral */
};

typedef struct {
  cdae_linear *out; /* which linear_new sets */
  const cdae_point *point;
  const char *coordinates;
  bool closed_loop;
  int modes;          /* with a count, it gives only the lowest, and no matrix */
  bool balances_hold; /* the caller has tested that */
} linear_request;

cdae_linear *linear_new(linear_request request, cdae_error *error);

void linear_discretize(cdae_linear *linear, pool *scratch, double period); /* fails the scratch's trap */

/* Whether no mode of the closed loop grows. `doubt` gets why that is in doubt, in the point's pool, or NULL. */
bool linear_is_stable(cdae_point *point, const char **doubt);

/* linear_balances.c: false if a coordinate with no mass would buckle. */
bool linear_balances_hold(pool *pool, const cdae_point *point);

/* Of eigenvalue k: whether it is 0 but for rounding; and whether it neither grows nor decays. */
bool linear_is_zero(const cdae_linear *linear, int k);
bool linear_is_neutral(const cdae_linear *linear, int k);

/* Refuses a model that is too large. A caller may ask before it spends time on the point. */
void linear_check_size(const cdae_model *model, trap *trap);

enum { LINEAR_SMALL = 100 }; /* up to so many coordinates, dense factorisations are as fast as sparse ones */
void linear_check_freedoms(const cdae_model *model, int freedoms, trap *trap);

/* The rest is for this room. Rows are expressions; columns are all variables from the coordinates to the inputs. */
typedef struct {
  int first, count;
} row_block;

/* What stands for the attitude of a spinning body: its angles, or its turn as seen from the ground or from itself.
 * The lowest modes need no independent coordinates at all. */
typedef enum { CHART_ANGLES, CHART_FROM_GROUND, CHART_FROM_BODY, CHART_NONE } chart_kind;

typedef struct {
  pool *pool;
  cdae_linear *out;
  const cdae_point *point;
  workspace *ws;
  residuals *residuals;
  double *magnitudes;
  int *row_starts; /* in the pattern */
  string_list row_names;
  row_block violations, violation_rates, constraint_accelerations, imbalances, state_rates, laws, outputs;
  row_block candidates, candidate_rates, candidate_accelerations;
  bool is_chosen_by_caller;
  friction_list stuck;  /* each has a row after the constraints', and a column after the inputs */
  const bool *has_kink; /* of each row */

  int held_rows;       /* of the model's own */
  int_list slipping;   /* the rows of frictions that slip, */
  row_block slip_laws; /* and what gives their multipliers */

  int_list sampled;         /* the inputs whose laws feed back by samples */
  row_block samples, holds; /* those laws; and what stands for all `laws` between samples */

  int_list kept_violations, kept_violation_rates; /* independent constraints, the model's own first */
  int own_kept;                                   /* of the latter, how many are the model's own */
  int_list coordinates, rates;                    /* independent candidates */
  matrix variations; /* of each column, for each of (the linear model's states, the inputs) */
} linearizer;

void linear_warn(cdae_linear *out, const char *warning);

/* linear_candidates.c */
typedef LIST(slot) slot_list;
slot_list chosen_candidates(const linearizer *linearizer, const char *list);
slot_list usual_candidates(const linearizer *linearizer, chart_kind chart);
bool linearizer_has_spin(const linearizer *linearizer);
bool linearizer_only_rolls(const linearizer *linearizer); /* every body that spins does so about x */

/* linear_rows.c: fills all from the workspace to the blocks of rows. */
void linearizer_derive(linearizer *linearizer, const linear_request *request, chart_kind chart);

/* At the workspace's variables. Returns, for each row, whether it has a kink there. */
const bool *linearizer_evaluate(linearizer *linearizer);

/* linear_solve.c: finds the variations, and returns A and B side by side. `mass`, unless NULL, gets the reduced M. */
matrix linearizer_solve(linearizer *linearizer, row_block laws, matrix *mass);
matrix linearizer_changes(const linearizer *linearizer, int_list rows); /* under the variations */
void linearizer_share_multipliers(linearizer *linearizer);
int column_of(const linearizer *linearizer, variable_kind kind);                /* the first */
void linearizer_force_columns(const linearizer *linearizer, int_list *columns); /* appends multipliers and inputs */

/* Appends the rows of a block that `chosen` lists, or all for NULL. */
void take_rows(pool *pool, int_list *rows, row_block block, const int_list *chosen);

/* linear_contacts.c. The first changes the model's C, C' and C'' to what the linear model holds. */
void linearizer_hold_contacts(linearizer *linearizer, node *violations, node *rates, node *accelerations);
node_list linearizer_slip_laws(linearizer *linearizer);
void linear_note_contacts(cdae_linear *out, const cdae_point *point, pool *scratch);
void linear_note_whens(cdae_linear *out, const cdae_point *point, pool *scratch);

/* linear_chart.c: chooses the kept rows and the independent candidates. */
void chart_choose(linearizer *linearizer);
int_list chart_independent_rows(const linearizer *linearizer, row_block constraints, int first_column);

/* Refuses a row with a slope that is not finite. */
void linearizer_check_row(const linearizer *linearizer, int row);

/* linear_steady.c: false, with a warning and a doubt, unless A stays the same in time. It moves the workspace. */
bool linearizer_check_steadiness(linearizer *linearizer);
void linearizer_clear_spin_rounding(const linearizer *linearizer);

/* linear_sampled.c: judges the loop as it is sampled. */
void linearizer_sample(linearizer *linearizer);

/* linear_modes.c */
void linear_find_modes(cdae_linear *linear, pool *scratch);
void linear_take_modes(cdae_linear *linear, pool *scratch, matrix values, matrix vectors); /* in any order */
void linear_keep_modes(cdae_linear *linear, int count);

/* Eigenvector k in the model's own state, as a real and an imaginary row. Its largest coordinate is one unit. */
matrix linear_mode_shape(pool *pool, const cdae_linear *linear, int k);

#endif
