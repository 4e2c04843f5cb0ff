#include "solve/assembly/continuation.h"

#include "base/random.h"
#include "expr/build.h"
#include "mech/bodies.h"
#include "solve/dynamics/saddle.h"

/* As shares of nearest_size: a residual that is only rounding; one that is accepted where Newton's method gets no
 * further; a distance that is only rounding; and how far a held value may stay from its target. */
static const double rounding = 1e-14, stalled = 1e-10, settled = 1e-13, allowed_miss = 1e-9;
/* Newton's method must cut the residuals to `contraction` in each step. Below `fast_contraction` it keeps its factors.
 */
static const double contraction = 0.6, fast_contraction = 0.03;
static const double least_nudge = 1e-6; /* a random step that projects to less has found no freedom */
enum { MOST_CORRECTIONS = 30, NUDGES = 4, NUDGE_HALVINGS = 6 };

/* The weights of the later tiers, which resist a step slightly. Steps are repeated until they vanish, so that leaves no
 * error. Over the first, long steps the joints are `firmer`, or a long chain would sag and need straightening later. */
static const double resistance[] = {[TIER_GUESSED] = 1e-7, [TIER_JOINT] = 1e-8,    [TIER_NAMED] = 1e-10,
                                    [TIER_BODY] = 1e-11,   [TIER_CARRIED] = 1e-11, [TIER_FREE] = 1e-13};
static const double firmer = 1e6;

/* The value of each extra unknown, as an expression of the state. */
static node_list extra_values(pool *pool, const mechanism *mechanism, graph *graph, bool rates) {
  node_list values = {0};
  for (int i = 0; i < mechanism->bodies.count; i++)
    nodes_append(pool, &values, rates ? mechanism->bodies.items[i].omega.at : mechanism->bodies.items[i].rpy.at, 3);
  for (int i = 0; i < mechanism->joints.count; i++) {
    const joint *each = &mechanism->joints.items[i];
    if (each->kind != JOINT_SPHERICAL) continue;
    body a = body_at(mechanism, each->a);
    body b = body_at(mechanism, each->b);
    quaternion turn = rates ? (quaternion){NODE_ZERO, triple_sub(graph, b.omega, a.omega)}
                            : quaternion_between(graph, a.attitude, b.attitude);
    if (!rates) PUSH(pool, values, turn.w);
    nodes_append(pool, &values, turn.v.at, 3);
  }
  return values;
}

/* Each row is value - unknown. But the rows of .rpy compare quaternions, so that they neither wrap round nor lock. */
static node *extra_rows(pool *pool, const mechanism *mechanism, graph *graph, const node_list *values, bool rates) {
  node *rows = variables_of(pool, graph, VAR_WORK, 0, values->count);
  for (int k = 0; k < values->count; k++) rows[k] = expr_sub(graph, values->items[k], rows[k]);
  for (int i = 0; i < mechanism->bodies.count && !rates; i++) {
    quaternion named = quaternion_from_rpy(graph, triple_of_variables(graph, VAR_WORK, 3 * i));
    quaternion error = quaternion_between(graph, named, mechanism->bodies.items[i].attitude);
    COPY(rows + 3L * i, error.v.at, 3);
  }
  return rows;
}

static void evaluate(void *user) {
  continuation *path = user;
  workspace *ws = path->ws;
  const squares *squares = path->search->squares;
  int given = ws->model->live.jacobian.count;
  COPY(ws->y + (path->rates ? ws->n : 0), path->search->u, ws->n);
  COPY(ws->work, path->search->u + ws->n, path->extras);
  workspace_classify(ws, false);
  workspace_constraints(ws);
  kernel_run(path->kernel, ws->x, path->terms);
  COPY(path->residuals, path->rates ? ws->violation_rate : ws->violation, ws->m);
  COPY(path->residuals + ws->m, path->terms + path->extras, path->extras);
  COPY(path->jacobian, ws->jacobian, given);
  COPY(path->jacobian + given, path->terms + 2L * path->extras, squares->pattern.count - given);
  for (int j = 0; j < squares->rows; j++)
    if (path->ignored[j]) path->residuals[j] = 0;
}

void continuation_read(continuation *path) {
  workspace *ws = path->ws;
  kernel_run(path->kernel, ws->x, path->terms);
  COPY(path->search->u, ws->y + (path->rates ? ws->n : 0), ws->n);
  COPY(path->search->u + ws->n, path->terms, path->extras);
  evaluate(path);
}

/* Scales each row so that its largest entry is 1. */
static void scale_rows(const continuation *path) {
  squares *squares = path->search->squares;
  ZERO(squares->sizes, squares->rows);
  for (int k = 0; k < squares->pattern.count; k++) {
    position each = squares->pattern.items[k];
    squares->sizes[each.row] = larger(fabs(path->jacobian[k]) * squares->units[each.column], squares->sizes[each.row]);
  }
  for (int j = 0; j < squares->rows; j++)
    if (path->ignored[j] || squares->sizes[j] == 0) squares->sizes[j] = path->ignored[j] ? INFINITY : 1;
}

static void prepare(void *user) {
  const continuation *path = user;
  for (int i = 0; i < path->size; i++) {
    tier own = path->tiers[i];
    double later = resistance[own] * (path->search->is_far && own <= TIER_JOINT ? firmer : 1);
    path->search->squares->weights[i] = own > path->goal ? later : own == path->goal;
  }
  scale_rows(path);
}

/* Sets search->predicted to the residuals less a share of the offsets. Returns their nearest_misfit. */
static double find_excess(continuation *path, double share) {
  nearest *search = path->search;
  for (int j = 0; j < search->squares->rows; j++) search->predicted[j] = path->residuals[j] - share * path->offsets[j];
  return nearest_misfit(search, search->predicted);
}

/* Newton's method, to residuals = share * offsets. It gives up where it does not contract, or would turn far, since it
 * might then land on another branch. All unknowns that may move weigh the same. Off the constraints, a motion that is
 * free on them changes the residuals a little, and with a slight weight it would be used, and far. */
static bool correct(continuation *path, double share) {
  nearest *search = path->search;
  double last = INFINITY;
  bool fresh = true; /* whether the last step had factors of its own */
  for (int i = 0; i < path->size; i++) search->squares->weights[i] = search->squares->weights[i] > 0;
  for (int count = 0; count < MOST_CORRECTIONS; count++) {
    double excess = find_excess(path, share);
    if (excess <= rounding) return true;
    if (fresh && !(excess < contraction * last)) return excess <= stalled;
    fresh = count == 0 || !(excess < fast_contraction * last);
    if (fresh) scale_rows(path);
    if (fresh && !nearest_factor(search, NULL, search->method->slide_damping)) return false;
    last = fresh ? find_excess(path, share) : excess;
    squares_solve(search->squares, search->predicted, NULL, search->step);
    if (nearest_allowed_share(search, search->step) < 1) return false;
    nearest_move(search, 1);
  }
  return false;
}

static bool restore(void *user, double share) {
  continuation *path = user;
  if (!correct(path, 1 - share)) return false;
  for (int j = 0; j < path->search->squares->rows; j++) path->offsets[j] *= 1 - share;
  path->search->is_off &= share < 1;
  return true;
}

/* The damping keeps rounding out of the multipliers of redundant rows. Pivots on the diagonal would lose as many
 * digits as the weights span. The steps suffice for thousands of turns. */
static const nearest_method method = {.evaluate = evaluate,
                                      .pivoting = OFF_DIAGONAL,
                                      .prepare = prepare,
                                      .restore = restore,
                                      .slide_damping = 1e-7,
                                      .least_share = 1e-13,
                                      .most_steps = 100000};

continuation *continuation_new(pool *owner, workspace *ws, bool rates) {
  const cdae_model *model = ws->model;
  pool *scratch = pool_child(owner);
  node_list roots = extra_values(scratch, model->mechanism, ws->graph, rates);
  int extras = roots.count;
  const node *rows = extra_rows(scratch, model->mechanism, ws->graph, &roots, rates);
  layout columns = {.start[VAR_WORK] = ws->n};
  entry_list entries = expr_jacobian(scratch, ws->graph, rows, extras,
                                     (rates ? ON(VAR_RATE) : ON(VAR_COORDINATE)) | ON(VAR_WORK), &columns);
  nodes_append(scratch, &roots, rows, extras);
  nodes_append_entries(scratch, &roots, &entries);
  pattern jacobian = {0};
  pattern_append(owner, &jacobian, &model->live.jacobian, 0);
  pattern_append(owner, &jacobian, &entries, ws->m);
  continuation *made = NEW(owner, continuation, 1);
  *made = (continuation){.ws = ws, .rates = rates, .extras = extras, .size = ws->n + extras};
  made->search = nearest_new(owner, &method, made, ws->m + extras, made->size, jacobian);
  made->values = CLONE(owner, node, roots.items, extras);
  made->rows = CLONE(owner, node, rows, extras);
  made->tiers = NEW(owner, tier, made->size);
  made->ignored = NEW(owner, bool, ws->m + extras);
  made->kernel = workspace_kernel(ws, owner, roots.items, roots.count, false);
  made->terms = NEW(owner, double, roots.count);
  made->search->residuals = made->residuals = NEW(owner, double, ws->m + extras);
  made->search->jacobian = made->jacobian = NEW(owner, double, jacobian.count);
  made->offsets = NEW(owner, double, ws->m + extras);
  pool_free(scratch);
  return made;
}

static void approach(continuation *path, tier goal) {
  nearest *search = path->search;
  path->goal = goal;
  for (int i = 0; i < path->size; i++) search->metric[i] = (path->tiers[i] == goal) / search->squares->units[i];
  search->is_far = true;
  if (search->is_off || nearest_distance(search) > rounding * nearest_size(search)) nearest_slide(search);
}

/* Takes a random step along the constraints. That leaves a dead centre, where no direction brings a target nearer to
 * first order. */
static void nudge(continuation *path, uint64_t *random) {
  nearest *search = path->search;
  squares *squares = search->squares;
  for (int i = 0; i < path->size; i++) {
    squares->weights[i] = path->tiers[i] != TIER_FIXED;
    search->step[i] = random_signed(random) * squares->units[i];
  }
  scale_rows(path);
  if (!nearest_factor(search, NULL, method.slide_damping)) return;
  squares_solve(squares, NULL, search->step, search->last_step);
  double length = largest_size(squares->solution, path->size);
  COPY(search->kept, search->u, path->size);
  for (int halved = 0; halved < NUDGE_HALVINGS && length > least_nudge; halved++) {
    COPY(search->step, search->last_step, path->size);
    nearest_move(search, ldexp(longest_turn / length, -halved));
    if (correct(path, 1)) return;
    nearest_load(search, search->kept);
  }
}

static double miss_of(const nearest *search, int i) {
  return fabs(search->target[i] - search->u[i]) / search->squares->units[i];
}

int continuation_missed_held(const continuation *path) {
  int worst = -1;
  for (int i = 0; i < path->size; i++)
    if (path->tiers[i] == TIER_HELD && (worst < 0 || miss_of(path->search, i) > miss_of(path->search, worst)))
      worst = i;
  return worst >= 0 && miss_of(path->search, worst) <= allowed_miss * nearest_size(path->search) ? -1 : worst;
}

bool continuation_move_held(continuation *path) {
  nearest *search = path->search;
  uint64_t random = 1;
  scale_rows(path);
  ZERO(path->offsets, search->squares->rows);
  search->is_off = !(find_excess(path, 0) <= rounding);
  if (search->is_off) COPY(path->offsets, path->residuals, search->squares->rows);
  approach(path, TIER_HELD);
  for (int count = 0; count < NUDGES && !path->rates && (search->is_off || continuation_missed_held(path) >= 0);
       count++) {
    nudge(path, &random);
    approach(path, TIER_HELD);
  }
  return !search->is_off;
}

void continuation_move_others(continuation *path) {
  nearest *search = path->search;
  for (tier tier = TIER_GUESSED; tier <= TIER_BODY; tier++) approach(path, tier);
  double least = settled * nearest_size(search);
  for (int i = 0; i < path->size; i++)
    if (miss_of(search, i) <= least) search->u[i] = search->target[i];
  evaluate(path);
}
