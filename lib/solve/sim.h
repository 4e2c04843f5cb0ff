/* A simulation as its caller sees it: a present time and state, values that can be set, and a row that can be read.
 * Every function here may fail the sim's trap; the API catches that. */
#ifndef CDAE_SOLVE_SIM_H
#define CDAE_SOLVE_SIM_H

#include "solve/dae.h"
#include "solve/march.h"
#include "solve/start/assemble.h"

/* What has changed since the solver last had the state, each more than the one before. */
typedef enum { CHANGED_NOTHING, CHANGED_INPUTS, CHANGED_OPTIONS, CHANGED_STATE } change;

struct cdae_sim {
  trap trap;
  cdae_error error; /* of the last call that failed */
  pool *pool;
  const cdae_model *model;
  options options;
  march *march; /* NULL until something needs it */
  plant *plant;

  double t, *y;
  bool started;  /* whether the start has been found */
  bool advanced; /* since the last reset */
  change changed;
  bool has_undo;
  cdae_error failure; /* that ended the last advance, and stands until something is set */

  kernel *parameter_kernel, *start_kernel;
  double *starts; /* the state as given; then the duration, each input's period and limits, the derived values as given,
                     and q and v as built */
  assembler *assembler; /* NULL where there are no bodies */
  double *wanted;       /* these three have the model's start_count entries */
  double *chosen;       /* starts set by the caller, or NaN */
  bool *held;           /* in the next search for a consistent state */
  double *undo;         /* the state and the variables from the parameters on, before the sets that wait */

  pool *option_pool; /* for what depends on the options */
  kernel *row_kernel;
  dae *dae;
  double *dae_entries;
  double *row; /* by slot; then room to work */
  bool row_is_current, warned_of_column;
  cdae_monitor monitor;
  void *monitor_user;
  double setup_seconds, solve_seconds;
};

cdae_sim *sim_new(const cdae_model *model, cdae_error *error);
void sim_free(cdae_sim *sim);

/* Runs body(sim, argument), and keeps its failure as the sim's error. */
cdae_status sim_call(cdae_sim *sim, void (*body)(cdae_sim *, void *), void *argument);

/* sim_set.c */
void sim_option(cdae_sim *sim, const char *name, const char *value);
void sim_write(cdae_sim *sim, slot_range slots, const double *values); /* NULL gives the model's own back */
void sim_law(cdae_sim *sim, slot_range slots, cdae_law law, void *user);
void sim_reset(cdae_sim *sim);

/* sim.c */
void sim_equip(cdae_sim *sim);           /* makes the march and the plant */
void sim_evaluate_starts(cdae_sim *sim); /* and the parameters */
void sim_settle(cdae_sim *sim);          /* finds the start, or acts on what has been set */
void sim_advance(cdae_sim *sim, double t);
pool *sim_option_pool(cdae_sim *sim);
bool sim_start_is_held(const cdae_sim *sim, int index);
double sim_given_start(const cdae_sim *sim, int index);
int sim_start_index(const cdae_model *model, int slot); /* among the starts, or -1 */
int sim_state_index(const cdae_model *model, int slot); /* in y, or -1 */

/* sim_read.c */
void sim_read(cdae_sim *sim, slot_range slots, double *values);
const double *sim_row(cdae_sim *sim);

/* The row at another time of the stretch that the march's observer is told of. `y` is room for a state. */
const double *sim_row_at(cdae_sim *sim, double t, double *y);

void sim_run(cdae_sim *sim, double until, double every, cdae_row_callback row, void *user);

#endif
