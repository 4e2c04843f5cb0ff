/* Warns of a table that a run reads beyond its ends. It looks at each row, and at each stretch of the motion up to the
 * time that was asked for. What the solver tries beyond that time does not count. */
#include "solve/sim/internal.h"

/* The log is cleared for each new run, and then what the watch has reported is to be said again. */
static table_outlook outlook(const cdae_sim *sim) {
  if (!sim->log.warned[WARN_TABLE]) table_watch_forget(sim->tables);
  return table_watch_outlook(sim->tables);
}

void tables_check(cdae_sim *sim) {
  if (outlook(sim) == TABLES_WITHIN) return;
  for (const char *message = NULL; (message = table_watch_report(sim->tables));)
    log_warn(&sim->log, WARN_TABLE, "%s", message);
}

static void check_at(cdae_sim *sim, double t) {
  sim->ws->held[sim->model->held.just_after] = just_after(t);
  sim_visit(sim, t);
  if (table_watch_needs_results(sim->tables)) sim_results_at(sim, t, sim->spare);
  tables_check(sim);
}

/* The solver stops where a table with a mode is left and entered again. So one stretch may hold a whole excursion, and
 * have both its ends on the last row; its middle shows that. */
void tables_check_stretch(cdae_sim *sim, double from, double to) {
  if (outlook(sim) == TABLES_AT_AN_END) check_at(sim, (from + to) / 2);
  if (outlook(sim) != TABLES_WITHIN) check_at(sim, to);
}
