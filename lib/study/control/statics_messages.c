/* Why there is no equilibrium, and what to doubt about one that is found. */
#include "base/text.h"
#include "expr/build.h"
#include "study/control/statics.h"

/* Where there is no equilibrium, constraints and laws are made `firmer`, so that the other rows take the blame. The
 * message lists the rows whose error is at least `blamed_share` of the worst. */
static const double firmer = 1e3, blamed_share = 0.05;
static const double notable_rate = 1e-9; /* of its terms: a smaller rate at the equilibrium is rounding */
static const char steady_hint[] = "in a steady motion, every input is constant, and so is the rate of every joint and "
                                  "plain coordinate; what goes round needs an angle";
enum { MOST_BLAMED = 6, MOST_WARNINGS = 10 };

_Noreturn void statics_refuse(const statics *statics, equilibrium_search *search) {
  const double *misses = search->residuals->misses;
  double *sizes = search->nearest->squares->sizes;
  int count = statics->all.rows.count;
  for (int i = statics->ws->n; i < count; i++)
    if (i < statics->ws->n + statics->ws->m || (i >= statics->first_law && i < statics->first_rate)) sizes[i] /= firmer;
  if (!statics->stays_near) equilibrium_descend(search, ALL_KINDS);
  double worst = 0;
  for (int i = 0; i < count; i++) worst = isfinite(misses[i]) ? larger(worst, fabs(misses[i]) / sizes[i]) : INFINITY;
  text list = {.pool = statics->pool};
  for (int i = 0, listed = 0; i < count && listed < MOST_BLAMED; i++)
    if (!(fabs(misses[i]) / sizes[i] < blamed_share * worst) &&
        !strstr(text_string(&list), statics->all.complaints.items[i]) && ++listed)
      text_format(&list, "\n  %s (%s)", statics->all.complaints.items[i],
                  isfinite(misses[i]) ? string_format(statics->pool, "off by %.3g", fabs(misses[i])) : "not finite");
  fail(pool_trap(statics->pool), CDAE_ERROR_SOLVER, "there is no %s near the start; at best,%s\n%s",
       statics->is_steady ? "steady motion" : "equilibrium", text_string(&list),
       statics->is_steady ? steady_hint
       : statics->tracks.count
           ? "a track may be out of reach, or the free inputs and parameters may be unable to hold it; at rest, all "
             "rates are 0"
           : "try another start, let a track find the inputs that hold a pose, or linearize at the start instead");
}

void statics_refuse_unsteady(const statics *statics) {
  fail(pool_trap(statics->pool), CDAE_ERROR_SOLVER,
       "there is no steady motion near the start: the loads change as it goes on\n%s; `inverse` follows any motion",
       steady_hint);
}

void statics_warn(statics *statics, const char *warning) {
  cdae_point *point = statics->point;
  if (point->warnings.count < MOST_WARNINGS)
    PUSH(point->pool, point->warnings, string_format(point->pool, "%s", warning));
}

/* Warns of constraints and states that keep moving at the equilibrium, and of free inputs beyond their limits. */
static void warn_of_doubts(statics *statics) {
  workspace *ws = statics->ws;
  graph *graph = ws->graph;
  const mechanism *mechanism = statics->model->mechanism;
  pool *pool = statics->pool;
  node_list rows = {0};
  nodes_append(pool, &rows, statics->model->written.violation_rate, ws->m);
  nodes_append(pool, &rows, statics->model->written.bias, ws->m);
  for (int i = 0; i < mechanism->states.count; i++) PUSH(pool, rows, mechanism->states.items[i].rate);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    node value = graph_variable(graph, VAR_INPUT, i);
    PUSH(pool, rows, expr_sub(graph, value, written_within_limits(ws, i, value)));
  }
  for (int i = 0; i < rows.count; i++) rows.items[i] = statics_as_solved(statics, rows.items[i]);
  residuals *doubts = residuals_new(pool, ws, rows, (int_list){0}, false);
  double *sizes = NEW(pool, double, rows.count);
  residuals_evaluate(doubts, ws->x);
  residuals_measure(doubts, pool, ws->x, statics->point->units, sizes);
  bool *off = NEW(pool, bool, rows.count);
  for (int i = 0; i < rows.count; i++) off[i] = fabs(doubts->misses[i]) > notable_rate * sizes[i];
  const bool *idle = point_idle_rows(statics->point, pool);
  for (int j = 0; j < ws->m; j++) off[j] = !statics->is_steady && !idle[j] && (off[j] || off[ws->m + j]);
  const char *moving = model_row_names(ws->model, pool, off);
  if (*moving)
    statics_warn(statics,
                 string_format(pool,
                               "%s moves with time, so nothing can stay at rest; this is the rest point with time "
                               "stopped at t = %g",
                               moving, ws->x[0]));
  off += 2L * ws->m;
  for (int i = 0; i < mechanism->states.count; i++)
    if (off[i] && statics->counters[i])
      statics_warn(
          statics,
          string_format(pool, "`%s` keeps changing, at a rate of %.6g; nothing depends on it, so it is left as it was",
                        mechanism->states.items[i].label.name, doubts->misses[2 * ws->m + i]));
  off += mechanism->states.count;
  for (int i = 0; i < mechanism->inputs.count; i++)
    if (off[i] && statics->free_inputs[i])
      statics_warn(statics, string_format(pool, "`%s` would have to be %.6g, which passes its limits",
                                          mechanism->inputs.items[i].label.name,
                                          ws->x[statics->model->layout.start[VAR_INPUT] + i]));
}

static void warn_of_tracked_tables(const statics *statics, const mechanism *asked) {
  pool *pool = statics->pool;
  node_list roots = {0};
  int known = statics->model->mechanism->constant_reads.count;
  for (int i = known; i < asked->constant_reads.count; i++) PUSH(pool, roots, asked->constant_reads.items[i]);
  for (int i = 0; i < statics->asked.count; i++) PUSH(pool, roots, statics->asked.items[i].value);
  point_warn_of_tables(statics->point,
                       table_watch_new(pool, statics->ws, asked, table_reads_under(pool, asked, roots), true));
}

void statics_doubt(statics *statics, const mechanism *asked) {
  pool *pool = statics->pool;
  warn_of_doubts(statics);
  warn_of_tracked_tables(statics, asked);
  const char *whens = point_whens(statics->point, pool, false);
  if (whens)
    statics_warn(statics,
                 string_format(pool, "this rest point leaves out %s, so discrete values are held as they are", whens));
}
