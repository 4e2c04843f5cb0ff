#include "solve/assembly/start.h"

#include "base/random.h"
#include "base/text.h"

static const double allowed_miss = 1e-9, met = 1e-12, exact = 2 * DBL_EPSILON;
enum { TRIES = 24, TRIES_IF_LARGE = 3, LARGE = 200 };

struct starter {
  pool *pool;
  workspace *ws;
  run_log *log;
  restorer *restorer;
  double *guess, *best, *last, *spans, *direction, *shares, *multipliers;
  uint64_t random;
  /* For Newton's method on the distance: the triangle of d(G^T z)/dq. */
  entry_list curvature;
  kernel *curvature_kernel;
  double *curvature_values;
  saddle *curved;
};

starter *starter_new(pool *pool, workspace *ws, sizing *sizing, run_log *log) {
  int n = ws->n;
  starter *made = NEW(pool, starter, 1);
  *made = (starter){.pool = pool,
                    .ws = ws,
                    .log = log,
                    .restorer = restorer_new(pool, ws, sizing),
                    .guess = NEW(pool, double, n),
                    .best = NEW(pool, double, n),
                    .last = NEW(pool, double, n),
                    .spans = NEW(pool, double, n),
                    .direction = NEW(pool, double, n),
                    .shares = NEW(pool, double, ws->m),
                    .multipliers = NEW(pool, double, ws->m)};
  return made;
}

static bool is_held(const starter *starter, int i) { return starter->restorer->held && starter->restorer->held[i]; }

static double distance(const starter *starter, const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < starter->ws->n; i++) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return sqrt(sum);
}

static void derive_curvature(starter *starter) {
  workspace *ws = starter->ws;
  pool *scratch = pool_child(starter->pool);
  node *pull = NEW(scratch, node, ws->n);
  entries_multiply(ws->graph, &ws->model->live.jacobian, true,
                   variables_of(scratch, ws->graph, VAR_MULTIPLIER, 0, ws->m), pull);
  entry_list whole = expr_jacobian(scratch, ws->graph, pull, ws->n, ON(VAR_COORDINATE), NULL);
  starter->curvature.count = 0;
  for (int k = 0; k < whole.count; k++)
    if (whole.items[k].column <= whole.items[k].row) PUSH(starter->pool, starter->curvature, whole.items[k]);
  node_list roots = {0};
  nodes_append_entries(scratch, &roots, &starter->curvature);
  starter->curvature_kernel = workspace_kernel(ws, starter->pool, roots.items, roots.count, false);
  starter->curvature_values = NEW(starter->pool, double, roots.count);
  starter->curved = saddle_new(starter->pool, ws, &starter->curvature);
  pool_free(scratch);
}

/* Solves [(1 + damping) I + d(G^T z)/dq, G^T; G 0] [step; z] = [guess - q; -C]. */
static bool newton_step(starter *starter, double damping) {
  workspace *ws = starter->ws;
  saddle *saddle = starter->curved;
  restorer_evaluate(starter->restorer);
  COPY(ws->z, starter->multipliers, ws->m);
  kernel_run(starter->curvature_kernel, ws->x, starter->curvature_values);
  restorer_scale(starter->restorer, saddle);
  for (int i = 0; i < ws->n; i++) {
    saddle->diagonal[i] += damping;
    saddle->x[i] = starter->guess[i] - ws->y[i];
  }
  for (int j = 0; j < ws->m; j++) {
    saddle->diagonal[ws->n + j] = -1e-14; /* keeps rounding out of the multipliers of redundant rows */
    saddle->x[ws->n + j] = -ws->violation[j];
  }
  bool factored = saddle_factor(saddle, starter->curvature_values);
  lu_check_memory(saddle->lu);
  if (factored) saddle_solve(saddle);
  return factored;
}

/* From a point on the constraints, slides along them while that brings it nearer to the guess. */
static void slide_to_nearest(starter *starter) {
  workspace *ws = starter->ws;
  double *q = ws->y;
  double far = distance(starter, q, starter->guess);
  double size = larger(far, largest_size(q, ws->n));
  if (far < 1e-7 * size) return; /* the descent ran along the normal, to second order */
  if (!starter->curved) derive_curvature(starter);
  ZERO(starter->multipliers, ws->m);
  double damping = 0;
  for (int count = 0; count < 80 && damping < 1e6 && newton_step(starter, damping); count++) {
    const double *step = starter->curved->x;
    double length = largest_size(step, ws->n);
    if (length < 1e-14 * size) return;
    if (damping == 0 || count == 0) COPY(starter->multipliers, step + ws->n, ws->m);
    if (count == 0) continue;
    COPY(starter->last, q, ws->n);
    for (int i = 0; i < ws->n; i++) q[i] += step[i] * smaller(1, far / length);
    restorer_descend(starter->restorer);
    double now = distance(starter, q, starter->guess);
    if (restorer_miss(starter->restorer, NULL) <= met && now <= far + 4 * DBL_EPSILON * size) {
      if (length < 1e-9 * size && damping == 0) return;
      far = now;
      damping = damping > 0.3 ? damping / 4 : 0;
    } else {
      COPY(q, starter->last, ws->n);
      damping = damping > 0 ? 4 * damping : 1;
    }
  }
}

/* Whether the constraints bend so much, over the way from the guess, that the point found may not be the nearest: a
 * guess on an axis of symmetry leads straight to a point that may even be the farthest around. */
static bool bends_sharply(starter *starter) {
  workspace *ws = starter->ws;
  if (!starter->curved) derive_curvature(starter);
  ZERO(starter->multipliers, ws->m);
  if (!newton_step(starter, 0)) return true;
  COPY(ws->z, starter->curved->x + ws->n, ws->m);
  kernel_run(starter->curvature_kernel, ws->x, starter->curvature_values);
  for (int k = 0; k < starter->curvature.count; k++) {
    entry each = starter->curvature.items[k];
    if (!is_held(starter, each.row) && !is_held(starter, each.column) && fabs(starter->curvature_values[k]) > 0.3)
      return true;
  }
  return false;
}

static void find_spans(starter *starter) {
  workspace *ws = starter->ws;
  sizing *sizing = starter->restorer->sizing;
  ZERO(sizing->sizes, 1 + ws->size);
  sizing_measure(sizing);
  sizing_spread(sizing, ws->model->live.violation, ws->m, NULL, 0);
  double largest = largest_size(ws->y, ws->n);
  for (int i = 0; i < ws->n; i++)
    starter->spans[i] = isfinite(sizing->variable_spans[1 + i]) ? sizing->variable_spans[1 + i]
                        : largest > 0                           ? largest
                                                                : 1;
}

/* The plain sum of squares may hide an unknown whose unit is tiny, so a second descent measures each by its span. */
static double descend(starter *starter) {
  restorer *restorer = starter->restorer;
  restorer_descend(restorer);
  double miss = restorer_miss(restorer, NULL);
  if (miss <= met) return miss;
  find_spans(starter);
  COPY(restorer->units, starter->spans, starter->ws->n);
  restorer_descend(restorer);
  miss = restorer_miss(restorer, NULL);
  for (int i = 0; i < starter->ws->n; i++) restorer->units[i] = 1;
  restorer->first_ratio = 1;
  return miss;
}

/* A point about the guess; within `radius` if that is known, and else ever farther out. */
static void scatter(starter *starter, double radius, int attempt) {
  workspace *ws = starter->ws;
  COPY(ws->y, starter->guess, ws->n);
  find_spans(starter);
  for (int i = 0; i < ws->n; i++) {
    if (attempt % 2 == 0) starter->direction[i] = random_signed(&starter->random);
    double reach = radius > 0 ? radius : starter->spans[i] * 0.25 * (1 + attempt);
    if (!is_held(starter, i)) ws->y[i] += (attempt % 2 ? -reach : reach) * starter->direction[i];
  }
}

/* Where the constraints bend between the guess and the first answer, another branch may be nearer, or the only one. */
static void search_widely(starter *starter, double best_miss, bool warns) {
  workspace *ws = starter->ws;
  double *q = ws->y;
  int rival = -1; /* a coordinate in which another answer differs, though it is just as near */
  COPY(starter->best, q, ws->n);
  starter->random = 1;
  for (int attempt = 0; attempt < (ws->n > LARGE ? TRIES_IF_LARGE : TRIES); attempt++) {
    double far = distance(starter, starter->best, starter->guess);
    scatter(starter, best_miss <= allowed_miss ? far : 0, attempt);
    double miss = descend(starter);
    if (miss <= met) slide_to_nearest(starter);
    double now = distance(starter, q, starter->guess);
    bool as_good = miss <= larger(best_miss, met);
    if (best_miss > allowed_miss ? miss < 0.5 * best_miss : as_good && now < (1 - 1e-7) * far) {
      COPY(starter->best, q, ws->n);
      best_miss = miss;
      rival = -1;
    } else if (as_good && miss <= met && now < (1 + 1e-7) * far) {
      for (int i = 0; i < ws->n; i++)
        if (fabs(q[i] - starter->best[i]) > 1e-2 * far + 1e-6 * starter->spans[i]) rival = i;
    }
  }
  COPY(q, starter->best, ws->n);
  if (rival >= 0 && warns)
    log_warn(
        starter->log, WARN_START,
        "more than one start is nearest to the guesses; the one with %s = %.6g is taken. A closer guess (`~`) chooses",
        ws->model->mechanism->coordinates.items[rival].label.name, q[rival]);
}

void start_refuse(starter *starter) {
  workspace *ws = starter->ws;
  restorer *restorer = starter->restorer;
  const cdae_model *model = ws->model;
  pool *scratch = workspace_scratch(ws);
  bool *missed = NEW(scratch, bool, ws->m);
  bool *blamed = NEW(scratch, bool, ws->n);
  double worst_share = restorer_miss(restorer, starter->shares);
  int worst = 0;
  for (int j = 0; j < ws->m; j++) {
    missed[j] = starter->shares[j] > allowed_miss && starter->shares[j] >= 1e-3 * worst_share;
    if (starter->shares[j] > starter->shares[worst]) worst = j;
  }
  for (int k = 0; k < model->live.jacobian.count; k++) {
    entry each = model->live.jacobian.items[k];
    blamed[each.column] |= missed[each.row] && is_held(starter, each.column);
  }
  const label *label = &model->mechanism->constraints.items[worst].label;
  const char *held = model_coordinate_names(model, scratch, blamed, restorer->rates ? "'" : "");
  const char *fix =
      !isfinite(restorer->misses[worst]) ? "look for a root, a logarithm or a division at the start values"
      : *held ? string_format(scratch, "held values: %s; write `~` for one that the solver may move", held)
              : "the constraints contradict each other, or the guesses (`~`) are too far off";
  fail_at(pool_trap(scratch), CDAE_ERROR_START, label->place, "the start%s cannot meet %s: %s`%s` is off by %.3g\n%s",
          restorer->rates ? "'s rates" : "", model_row_names(model, scratch, missed),
          restorer->rates ? "the rate of " : "", label->name, restorer->misses[worst], fix);
}

/* Returns whether there is anything to do. */
static bool begin(starter *starter, bool rates, const bool *held) {
  restorer_aim(starter->restorer, rates, held);
  COPY(starter->guess, starter->restorer->unknowns, starter->ws->n);
  return restorer_miss(starter->restorer, NULL) > exact;
}

static void finish(starter *starter, double miss) {
  if (miss > allowed_miss) start_refuse(starter);
  starter->restorer->held = NULL;
  if (miss > 4 * exact) restorer_descend(starter->restorer);
  double *found = starter->restorer->unknowns;
  for (int i = 0; i < starter->ws->n; i++) /* what is left of a guess that went to 0 would be taken for its size */
    if (fabs(found[i]) <= DBL_EPSILON * fabs(starter->guess[i])) found[i] = 0;
}

/* Returns the miss that is left. */
static double search(starter *starter, bool warns) {
  bool any_free = false;
  for (int i = 0; i < starter->ws->n; i++) any_free |= !is_held(starter, i);
  double miss = descend(starter);
  bool straight = starter->restorer->first_ratio < 0.1;
  bool near = distance(starter, starter->ws->y, starter->guess) < 1e-7 * largest_size(starter->guess, starter->ws->n);
  if (miss <= met) slide_to_nearest(starter);
  if (any_free && (miss > allowed_miss || (!near && (!straight || bends_sharply(starter)))))
    search_widely(starter, miss, warns);
  return restorer_miss(starter->restorer, NULL);
}

void start_positions(starter *starter, const bool *held) {
  if (begin(starter, false, held)) finish(starter, search(starter, true));
}

void start_rates(starter *starter, const bool *held) {
  if (begin(starter, true, held)) finish(starter, descend(starter));
}

bool start_try(starter *starter, bool rates, const bool *held, bool warns) {
  return !begin(starter, rates, held) || (rates ? descend(starter) : search(starter, warns)) <= met;
}

bool start_is_met(starter *starter, bool rates, const bool *held) {
  restorer_aim(starter->restorer, rates, held);
  return restorer_miss(starter->restorer, NULL) <= allowed_miss;
}

void start_polish(starter *starter, bool rates, const bool *held) {
  if (!begin(starter, rates, held)) return;
  restorer_descend(starter->restorer);
  starter->restorer->held = NULL;
  if (restorer_miss(starter->restorer, NULL) > met) restorer_descend(starter->restorer);
}
