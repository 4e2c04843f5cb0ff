#include "model/table_watch.h"

/* A motion that only touches an end may pass it by the solver's error. So a read counts as beyond the end only by more
 * than this share of the distance to the next row. */
static const double touching_share = 1e-3;

struct table_watch {
  const workspace *ws;
  const mechanism *mechanism;
  table_read_list reads;
  kernel *kernel;
  double *values; /* of each read: its argument, and whether it counts */
  bool *reported; /* of each measured column */
  bool needs_results;
  char message[1024];
};

table_watch *table_watch_new(pool *pool, workspace *ws, const mechanism *mechanism, table_read_list reads,
                             bool written) {
  if (reads.count == 0) return NULL;
  node_list roots = {0};
  for (int i = 0; i < reads.count; i++)
    nodes_append(pool, &roots, written ? reads.items[i].written : reads.items[i].live, 2);
  table_watch *made = NEW(pool, table_watch, 1);
  *made = (table_watch){ws, mechanism, .reads = reads};
  for (int k = 0; k < roots.count; k++) made->needs_results |= graph_depends(ws->graph, roots.items[k], ON_RESULTS);
  made->kernel = workspace_kernel(ws, pool, roots.items, roots.count, false);
  made->values = NEW(pool, double, roots.count);
  made->reported = NEW(pool, bool, mechanism->measured.count);
  return made;
}

void table_watch_forget(table_watch *watch) { ZERO(watch->reported, watch->mechanism->measured.count); }

bool table_watch_needs_results(const table_watch *watch) { return watch->needs_results; }

table_outlook table_watch_outlook(const table_watch *watch) {
  table_outlook outlook = TABLES_WITHIN;
  for (int i = 0; i < watch->reads.count; i++) {
    const table_read *read = &watch->reads.items[i];
    int last_piece = watch->mechanism->measured.items[read->column].pieces - 1;
    if (watch->reported[read->column]) continue;
    if (read->mode < 0)
      outlook = TABLES_UNKNOWN;
    else if (watch->ws->modes[read->mode] == 0 || watch->ws->modes[read->mode] == last_piece)
      return TABLES_AT_AN_END;
  }
  return outlook;
}

const char *table_watch_report(table_watch *watch) {
  kernel_run(watch->kernel, watch->ws->x, watch->values);
  for (long i = 0; i < watch->reads.count; i++) {
    int index = watch->reads.items[i].column;
    const measured_column *column = &watch->mechanism->measured.items[index];
    const double *first =
        watch->mechanism->graph->data.items + column->origins + 1; /* the rows; a piece lies before them */
    const double *last = first + column->pieces - 2;
    double x = watch->values[2 * i];
    bool beyond =
        x < first[0] - touching_share * (first[1] - first[0]) || x > last[0] + touching_share * (last[0] - last[-1]);
    if (!beyond || watch->values[2 * i + 1] == 0 || watch->reported[index]) continue;
    watch->reported[index] = true;
    format_into(watch->message, sizeof watch->message,
                "at t = %.6g, %s is read at %.6g, beyond its range of %.9g to %.9g; `table` keeps the end value there, "
                "and `spline` goes straight on",
                watch->ws->x[0], column->file, x, *first, *last);
    return watch->message;
  }
  return NULL;
}
