/* Which frictions stick at a point, and with what shares. */
#include "expr/build.h"
#include "linear/squares.h"
#include "study/control/point.h"

static const double no_slip = 1e-6; /* of its terms: what a run's tolerance leaves of a slip that has stopped */
static const double damping = 1e-7; /* of the least squares: frictions that are more alike than this share a load */
enum { STEPS = 6 };                 /* of Gauss and Newton; a share mostly enters linearly */

/* The rows are the n imbalances, then the slips, then their rates. The columns are the state, the accelerations and
 * the shares. */
typedef struct {
  workspace *ws;
  friction_list frictions;
  residuals *residuals;
  double *magnitudes;
  int first_share; /* among the columns */
} survey;

static rewriter *to_rest(pool *pool, workspace *ws) {
  rewriter *made = rewriter_new(pool, ws->graph, ON(VAR_RATE) | ON(VAR_MOTION));
  for (int i = 0; i < ws->n; i++) map_set(&made->done, graph_variable(ws->graph, VAR_RATE, i), NODE_ZERO);
  for (int i = 1; i < ws->model->mechanism->motions.count; i += 2)
    map_set(&made->done, graph_variable(ws->graph, VAR_MOTION, i), NODE_ZERO);
  return made;
}

static survey survey_of(pool *pool, workspace *ws, const double *units, friction_list frictions, bool is_at_rest) {
  rewriter *stuck = friction_rewriter(pool, ws, frictions);
  const node *imbalance = rewrite_all(stuck, pool, written_imbalance(pool, ws, ws->m), ws->n);
  node_list rows = {0};
  nodes_append(pool, &rows, is_at_rest ? rewrite_all(to_rest(pool, ws), pool, imbalance, ws->n) : imbalance, ws->n);
  tangent *in_time = tangent_in_time(pool, ws->graph, true);
  for (int k = 0; k < frictions.count; k++) PUSH(pool, rows, friction_slip(ws->graph, frictions.items[k]));
  for (int k = 0; k < frictions.count; k++)
    PUSH(pool, rows, tangent_of(in_time, friction_slip(ws->graph, frictions.items[k])));
  rows.items = rewrite_all(instant_rewriter(pool, ws), pool, rows.items, rows.count);
  int_list columns = {0};
  places_append(pool, &columns, ws->model, VAR_COORDINATE, 0, ws->size + ws->n);
  places_append(pool, &columns, ws->model, VAR_WORK, FIRST_SHARE, frictions.count);
  survey made = {ws, frictions, residuals_new(pool, ws, rows, columns, false), NULL, ws->size + ws->n};
  made.magnitudes = NEW(pool, double, made.residuals->roots.count);
  residuals_measure(made.residuals, pool, ws->x, units, made.magnitudes);
  residuals_evaluate(made.residuals, ws->x);
  return made;
}

/* For each friction, the power with which its share opposes its slip, as a part of the terms in that. It is NaN if the
 * share acts on none of the slip's own rates. */
static const double *grips_of(pool *pool, const survey *survey) {
  const residuals *residuals = survey->residuals;
  int n = survey->ws->n;
  int count = survey->frictions.count;
  int_list *pushes = NEW(pool, int_list, count); /* entries of each share in the imbalances */
  double *grips = NEW(pool, double, count);
  double *terms = NEW(pool, double, count);
  bool *acts = NEW(pool, bool, count);
  for (int e = 0; e < residuals->pattern.count; e++) {
    position each = residuals->pattern.items[e];
    if (each.row < n && each.column >= survey->first_share) PUSH(pool, pushes[each.column - survey->first_share], e);
    int k = each.row - n;
    for (int i = 0; k >= 0 && k < count && i < pushes[k].count; i++) {
      int push = pushes[k].items[i];
      if (residuals->pattern.items[push].row != each.column - n) continue;
      acts[k] = true;
      grips[k] += residuals->entries[e] * residuals->entries[push];
      terms[k] += fabs(residuals->entries[e]) * survey->magnitudes[residuals->count + push];
    }
  }
  for (int k = 0; k < count; k++) grips[k] = !acts[k] ? NAN : terms[k] > 0 ? grips[k] / terms[k] : 0;
  return grips;
}

friction_list friction_at_rest(pool *pool, workspace *ws, const double *units) {
  friction_list all = friction_switches(pool, ws);
  friction_list made = {0};
  if (all.count == 0) return made;
  survey survey = survey_of(pool, ws, units, all, true);
  const double *grips = grips_of(pool, &survey);
  rewriter *rest = to_rest(pool, ws);
  for (int k = 0; k < all.count; k++)
    if (grips[k] >= 0 && survey.residuals->misses[ws->n + k] == 0 &&
        !graph_depends(ws->graph, rewrite(rest, friction_slip(ws->graph, all.items[k])), ON_MOVING & ~ON(VAR_TIME)))
      PUSH(pool, made, all.items[k]);
  return made;
}

/* Bounded least squares on the imbalances: a share that passes a bound stays there, and the others are found again. */
static void find_shares(pool *pool, survey *survey) {
  residuals *residuals = survey->residuals;
  int count = survey->frictions.count;
  double *shares = survey->ws->work + FIRST_SHARE;
  squares *squares = squares_new(pool, residuals->count, residuals->unknowns.count, residuals->pattern);
  squares_analyse(squares);
  ZERO(squares->units, survey->first_share);
  for (int i = 0; i < residuals->count; i++) squares->sizes[i] = i < survey->ws->n ? DBL_MIN : INFINITY;
  for (int e = 0; e < residuals->pattern.count; e++) {
    position each = residuals->pattern.items[e];
    if (each.column >= survey->first_share)
      squares->sizes[each.row] = larger(squares->sizes[each.row], fabs(residuals->entries[e]));
  }
  for (int i = 0; i < residuals->count; i++)
    if (squares->sizes[i] == DBL_MIN) squares->sizes[i] = INFINITY;
  double *step = NEW(pool, double, residuals->unknowns.count);
  for (int left = STEPS; left > 0 && squares_factor(squares, residuals->entries, NULL, damping); left--) {
    squares_solve(squares, residuals->misses, NULL, step);
    for (int k = 0; k < count; k++) {
      shares[k] += step[survey->first_share + k];
      if (!(fabs(shares[k]) > 1)) continue;
      shares[k] = copysign(1, shares[k]);
      squares->units[survey->first_share + k] = 0;
      left = STEPS;
    }
    residuals_evaluate(residuals, survey->ws->x);
  }
  lu_check_memory(squares->lu);
  for (int k = 0; k < count; k++) survey->frictions.items[k].share = shares[k];
}

static friction_list without_slip(pool *pool, workspace *ws, const double *units, const friction_list *known) {
  friction_list all = friction_switches(pool, ws);
  friction_list made = {0};
  if (all.count == 0) return made;
  survey survey = survey_of(pool, ws, units, all, false);
  for (int k = 0, next = 0; k < all.count; k++) {
    if (known && next < known->count && known->items[next].sign == all.items[k].sign)
      all.items[k] = known->items[next++];
    if (fabs(survey.residuals->misses[ws->n + k]) <= no_slip * survey.magnitudes[ws->n + k])
      PUSH(pool, made, all.items[k]);
  }
  return made;
}

friction_list friction_stuck(pool *owner, workspace *ws, const double *units, const friction_list *known) {
  pool *scratch = pool_child(owner);
  friction_list still = without_slip(scratch, ws, units, known);
  friction_list made = {0};
  if (still.count > 0) {
    survey survey = survey_of(scratch, ws, units, still, false);
    const residuals *residuals = survey.residuals;
    if (!known) find_shares(scratch, &survey);
    const double *grips = grips_of(scratch, &survey);
    const double *slips = residuals->misses + ws->n;
    for (int e = 0; e < residuals->pattern.count; e++) { /* an acceleration is as large as its units make it */
      position each = residuals->pattern.items[e];
      int i = each.column - ws->size;
      if (i >= 0 && i < ws->n)
        survey.magnitudes[each.row] += fabs(residuals->entries[e]) * units[ws->n + i] * units[ws->n + i] / units[i];
    }
    for (int at_limit = 0; at_limit < 2; at_limit++)
      for (int k = 0; k < still.count; k++) {
        friction each = still.items[k];
        bool speeds_up = !(fabs(slips[still.count + k]) <= no_slip * survey.magnitudes[ws->n + still.count + k]);
        bool creeps = at_limit && slips[k] * each.share > 0;
        if (friction_is_at_limit(each) == at_limit && grips[k] > no_slip && !speeds_up && !creeps)
          PUSH(owner, made, each);
      }
  }
  pool_free(scratch);
  return made;
}

/* With g = J q' + ..., the change of g is the rate of J dq if nothing but the rates changes g, and J stands still. */
node *slip_distances(pool *pool, workspace *ws, const double *units, const node *slips, int count) {
  node *made = NEW(pool, node, count);
  if (count == 0) return made;
  int_list columns = {0};
  places_append(pool, &columns, ws->model, VAR_COORDINATE, 0, ws->size);
  node_list rows = {rewrite_all(instant_rewriter(pool, ws), pool, slips, count), count, 0};
  residuals *residuals = residuals_new(pool, ws, rows, columns, false);
  double *magnitudes = NEW(pool, double, residuals->roots.count);
  residuals_measure(residuals, pool, ws->x, units, magnitudes);
  residuals_evaluate(residuals, ws->x);
  bool moves = false;
  for (int i = ws->n; i < 2 * ws->n; i++) moves |= fabs(ws->y[i]) > no_slip * units[i];
  bool *has_none = NEW(pool, bool, count);
  for (int e = 0; e < residuals->pattern.count; e++) {
    int k = residuals->pattern.items[e].row;
    int i = residuals->pattern.items[e].column - ws->n;
    if (i < 0 || i >= ws->n) {
      has_none[k] |= fabs(residuals->entries[e]) > no_slip * magnitudes[residuals->count + e];
      continue;
    }
    has_none[k] |= moves && graph_depends(ws->graph, residuals->roots.items[residuals->count + e], ON_MOVING);
    made[k] = expr_add(ws->graph, made[k],
                       expr_scale(ws->graph, residuals->entries[e], graph_variable(ws->graph, VAR_COORDINATE, i)));
  }
  for (int k = 0; k < count; k++)
    if (has_none[k]) made[k] = NODE_ZERO;
  return made;
}
