/* An operating point: a value for every variable of a model, the inputs included. */
#ifndef CDAE_STUDY_POINT_H
#define CDAE_STUDY_POINT_H

#include "model/table_watch.h"
#include "solve/sim.h"
#include "study/control/asking.h"
#include "study/control/friction.h"
#include <cdae/cdae.h>

/* A contact that neither is held nor slips is open. On an edge, the least push to one side would change its mode. */
typedef struct {
  bool is_held, slips, is_on_edge;
} contact_mode;

struct cdae_point {
  trap trap;
  pool *pool;
  const cdae_model *model;
  double *x;     /* in the model's layout */
  double *units; /* of each entry of the state; never 0 */
  double *slots;
  const bool *kept; /* of a rest point: the independent constraints, if they are known */
  friction_list stuck;
  contact_mode *contacts;
  string_list warnings;
};

/* Makes a point and runs fill(point, sim, argument) on it; NULL if that fails. */
cdae_point *point_new(cdae_sim *sim, void (*fill)(cdae_point *, cdae_sim *, void *), void *argument, cdae_error *error);

void point_at_present(cdae_point *point, cdae_sim *sim, void *unused);

typedef struct {
  const char *tracks, *free_names;
  /* Along a branch: the parameter or input that the sim has set, or 0; its new value; and the last point, or NULL. */
  int slot;
  double value;
  const cdae_point *from;
} trim;

void point_at_rest(cdae_point *point, cdae_sim *sim, void *trim); /* equilibrium.c */

/* resting.c: options_set and sim_option, with the option `at` as well. */
void study_option(trap *trap, options *options, const char *name, const char *value);
void study_sim_option(cdae_sim *sim, const char *name, const char *value);

void point_warn_of_tables(cdae_point *point, table_watch *tables); /* which may be NULL */
void point_fill_slots(cdae_point *point, pool *scratch);           /* from its variables */

/* point_contacts.c. `enabled` is of each contact, and is read for the `while` equations. */
void point_find_contacts(cdae_point *point, const double *enabled);
bool *point_idle_rows(const cdae_point *point, pool *pool); /* of each row: whether its contact is not held */

/* Names the `when` blocks that set something, for a message; NULL if there is none. */
const char *point_whens(const cdae_point *point, pool *pool, bool only_clocks);

/* A workspace of its own at the point, with the modes of that instant. */
workspace *point_workspace(pool *pool, const cdae_point *point);

/* For written expressions: a switch on time alone takes its value just after t, as in a run. */
rewriter *instant_rewriter(pool *pool, workspace *ws);

/* An input's law, or the value that a caller has put in its place; unsampled, and before its limits. */
node present_law(workspace *ws, int index);

#endif
