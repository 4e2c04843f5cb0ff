/* The masses and the rows that the exported solver, with its fixed pivots, cannot follow. */
#include "report/export/parts.h"

static void refuse_switching_mass(pool *pool, const cdae_model *model) {
  for (int i = 0; i < model->n; i++) {
    const label *label = model_state_label(model, i);
    if (graph_depends(model->graph, model->live.momentum[i], ON(VAR_MODE)))
      fail_at(pool_trap(pool), CDAE_ERROR_MODEL, label->place,
              "cannot export a switch or a table in the kinetic energy of `%s`, since it may need an impulse\n"
              "make the mass a parameter, and write that between steps",
              label->name);
  }
}

/* The rows of `while` constraints that are closed at the start, and that the plan leaves out. */
static int count_spare_whiles(cdae_sim *sim, const mechanism *mechanism) {
  const double *closed = sim_state(sim)->blocks[BLOCK_CLOSED];
  int count = 0;
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const contact *each = &mechanism->contacts.items[i];
    count += each->kind == CONTACT_WHILE && closed[i] != 0 && !sim_inspect(sim).independent[each->row];
  }
  return count;
}

/* At the start, a contact has taken the place of a lasting row that it nearly repeats. */
static void refuse_displaced(pool *pool, const cdae_sim *sim, const cdae_model *model) {
  for (int j = 0; j < model->m; j++) {
    const constraint *row = &model->mechanism->constraints.items[j];
    if (row->holds == ROW_ALWAYS && !sim_inspect(sim).independent[j])
      fail_at(pool_trap(pool), CDAE_ERROR_MODEL, row->label.place,
              "cannot export a start at which `%s` is nearly singular", row->label.name);
  }
}

/* Whether the motion depends on how redundant rows share their load. */
static bool reads_multipliers(pool *pool, const cdae_model *model) {
  node_list read = model_dynamic_terms(pool, model);
  nodes_append(pool, &read, model->reset_values, model->mechanism->resets.count);
  for (int i = 0; i < model->first_guard; i++) PUSH(pool, read, model->switches.items[i].argument);
  bool reads = false;
  for (int i = 0; i < model->mechanism->contacts.count; i++) reads |= model->contacts[i].is_loaded;
  for (int i = 0; i < read.count; i++) reads |= graph_depends(model->graph, read.items[i], ON(VAR_MULTIPLIER));
  return reads;
}

static void refuse_redundant(pool *pool, cdae_sim *sim, const cdae_model *model, bool is_adaptive) {
  const char *names = model_row_names(model, pool, sim_dependent_rows(sim));
  int spare = 0, closed = count_spare_whiles(sim, model->mechanism);
  for (int j = 0; j < model->m; j++)
    spare += model->mechanism->constraints.items[j].holds == ROW_ALWAYS && !sim_inspect(sim).independent[j];
  const char *obstacle = closed                           ? " with a `while`"
                         : reads_multipliers(pool, model) ? " in a motion that reads multipliers"
                         : is_adaptive                    ? NULL
                                                          : " with a fixed step";
  if (obstacle)
    fail(pool_trap(pool), CDAE_ERROR_MODEL,
         "cannot export redundant constraints%s: %s depend on each other\n%sremove %d of their rows; in a planar loop "
         "of "
         "bodies, make one joint spherical and its neighbour universal",
         obstacle, names, is_adaptive || closed || reads_multipliers(pool, model) ? "" : "give --tol, or ",
         spare + closed);
  sim_warn(sim, string_format(pool,
                              "exported code gives one valid choice of the loads on %s, which may not be that of a run",
                              names));
}

void export_refuse_features(pool *pool, cdae_sim *sim, workspace *ws, bool is_adaptive) {
  if (sim_dependent_rows(sim))
    refuse_redundant(pool, sim, ws->model, is_adaptive);
  else
    refuse_displaced(pool, sim, ws->model);
  refuse_switching_mass(pool, ws->model);
  if (ws->model->first_guard) export_refuse_jumps(pool, sim, ws);
}
