#include "study/control/steady.h"

#include "base/text.h"
#include "expr/build.h"
#include "study/control/friction.h"

static const double rate_damping = 1e-9; /* enough for redundant rows */
static const double short_way = 0.05;    /* in units, for the fastest coordinate */
static const double still_share = 1e-6;  /* of its terms: far above a root's error, and far below short_way squared */
enum { RATE_STEPS = 8 };                 /* a track need not be linear in the rates */

/* What is left of each track at rest; NO_NODE unless it is on rates alone. */
static node *tracks_at_rest(pool *pool, workspace *ws, asked_list tracks) {
  rewriter *still = rewriter_new(pool, ws->graph, ON(VAR_RATE));
  for (int i = 0; i < ws->n; i++) map_set(&still->done, graph_variable(ws->graph, VAR_RATE, i), NODE_ZERO);
  node *left = NEW(pool, node, tracks.count);
  for (int k = 0; k < tracks.count; k++) {
    left[k] = rewrite(still, tracks.items[k].value);
    if (left[k] == tracks.items[k].value || graph_depends(ws->graph, left[k], ON_CHANGING & ~(ON(VAR_TIME) | ON_HELD)))
      left[k] = NO_NODE;
  }
  return left;
}

bool steady_is_asked(pool *pool, workspace *ws, asked_list tracks) {
  if (tracks.count == 0) return false;
  node *left = tracks_at_rest(pool, ws, tracks);
  for (int k = 0; k < tracks.count; k++) left[k] = left[k] == NO_NODE ? NODE_ZERO : left[k];
  double *values = NEW(pool, double, tracks.count);
  kernel_run(workspace_kernel(ws, pool, left, tracks.count, false), ws->x, values);
  return largest_size(values, tracks.count) > 0;
}

void steady_guess_rates(pool *pool, workspace *ws, asked_list tracks) {
  const node *left = tracks_at_rest(pool, ws, tracks);
  node_list rows = {0};
  int_list rates = {0};
  nodes_append(pool, &rows, ws->model->written.violation_rate, ws->m);
  for (int k = 0; k < tracks.count; k++)
    if (left[k] != NO_NODE) PUSH(pool, rows, tracks.items[k].value);
  places_append(pool, &rates, ws->model, VAR_RATE, 0, ws->n);
  residuals *residuals = residuals_new(pool, ws, rows, rates, false);
  squares *squares = squares_new(pool, rows.count, ws->n, residuals->pattern);
  squares_analyse(squares);
  double *step = NEW(pool, double, ws->n);
  for (int count = 0; count < RATE_STEPS; count++) {
    residuals_evaluate(residuals, ws->x);
    bool factored = squares_factor(squares, residuals->entries, NULL, rate_damping);
    lu_check_memory(squares->lu);
    if (!factored) return;
    squares_solve(squares, residuals->misses, NULL, step);
    if (!all_finite(step, ws->n)) return;
    for (int i = 0; i < ws->n; i++) ws->y[ws->n + i] += step[i];
  }
}

typedef struct {
  pool *pool;
  workspace *ws;
  static_equations *equations;
} extension;

static node add_unknown(extension self, variable_kind kind, int index, unknown_kind sort) {
  places_append(self.pool, &self.equations->unknowns, self.ws->model, kind, index, 1);
  PUSH(self.pool, self.equations->kinds, sort);
  return graph_variable(self.ws->graph, kind, index);
}

static void add_row(extension self, node row, const char *complaint) {
  if (row == NODE_ZERO) return;
  PUSH(self.pool, self.equations->rows, row);
  PUSH(self.pool, self.equations->complaints, complaint);
}

/* Adds the unknowns, and returns the time derivative. Jerks and the multipliers' rates are variables of work. */
static tangent *add_unknowns(extension self) {
  workspace *ws = self.ws;
  graph *graph = ws->graph;
  int work = FIRST_SHARE + ws->model->switches.count;
  tangent *in_time = tangent_new(self.pool, graph, ON(VAR_TIME) | ON(VAR_COORDINATE) | ON(VAR_RATE) | ON_RESULTS);
  map_set(&in_time->done, graph_variable(graph, VAR_TIME, 0), NODE_ONE);
  for (int i = 0; i < ws->n; i++) {
    node rate = add_unknown(self, VAR_RATE, i, IS_STATE);
    map_set(&in_time->done, graph_variable(graph, VAR_COORDINATE, i), rate);
    if (!ws->model->mechanism->coordinates.items[i].body_name) continue;
    node acceleration = add_unknown(self, VAR_ACCELERATION, i, IS_ACCELERATION);
    map_set(&in_time->done, rate, acceleration);
    map_set(&in_time->done, acceleration, add_unknown(self, VAR_WORK, work + i, IS_ACCELERATION));
  }
  for (int j = 0; j < ws->m; j++) {
    bool is_spare = self.equations->kinds.items[ws->n + j] == IS_SPARE_MULTIPLIER;
    if (!is_spare)
      map_set(&in_time->done, graph_variable(graph, VAR_MULTIPLIER, j),
              add_unknown(self, VAR_WORK, work + ws->n + j, IS_ACCELERATION));
  }
  return in_time;
}

/* Marks the first body of each group that joints hold together, unless the group holds the ground. */
static bool *find_roots(extension self, bool with_balls) {
  const mechanism *mechanism = self.ws->model->mechanism;
  int count = mechanism->bodies.count;
  pattern links = {0};
  for (const joint *each = mechanism->joints.items; each < END_OF(mechanism->joints); each++)
    if (with_balls || each->kind != JOINT_SPHERICAL)
      PUSH(self.pool, links, (position){each->a - GROUND, each->b - GROUND});
  const int *groups = sparse_components(self.pool, count + 1, &links);
  bool *has_root = NEW(self.pool, bool, count + 1);
  bool *is_root = NEW(self.pool, bool, count + 1);
  for (int b = 0; b <= count; b++) {
    is_root[b] = !has_root[groups[b]];
    has_root[groups[b]] = true;
  }
  return is_root - GROUND;
}

static void add_free_bodies(extension self, tangent *in_time) {
  const mechanism *mechanism = self.ws->model->mechanism;
  const bool *turns = find_roots(self, false);
  const bool *floats = find_roots(self, true);
  for (int b = 0; b < mechanism->bodies.count; b++) {
    const body *body = &mechanism->bodies.items[b];
    for (int i = 0; i < 6; i++) {
      if (!(i < 3 ? turns : floats)[b]) continue;
      const char *complaint =
          string_format(self.pool, "`%s.%s` keeps changing", body->label.name, i < 3 ? "omega" : "pos'");
      node change = tangent_of(in_time, i < 3 ? body->omega.at[i]
                                              : graph_variable(self.ws->graph, VAR_RATE, body->first + i - 3));
      add_row(self, change, complaint);
      add_row(self, tangent_of(in_time, change), complaint);
    }
  }
}

void steady_extend(pool *pool, workspace *ws, rewriter *instant, static_equations *equations) {
  extension self = {pool, ws, equations};
  tangent *in_time = add_unknowns(self);
  for (int i = 0, count = equations->rows.count; i < count; i++) {
    const char *complaint = equations->complaints.items[i];
    if (i < ws->n || i >= ws->n + ws->m) {
      add_row(self, tangent_of(in_time, equations->rows.items[i]),
              string_format(pool, "as the motion goes on, %s", complaint));
      continue;
    }
    node row = rewrite(instant, ws->model->written.violation_rate[i - ws->n]);
    for (int order = 1; order <= 3; order++, row = tangent_of(in_time, row))
      add_row(self, row, string_format(pool, "as the motion goes on, %s", complaint));
  }
  add_free_bodies(self, in_time);
}

residuals *steady_switches(pool *pool, workspace *ws) {
  node_list arguments = {0};
  for (const mode_switch *each = ws->model->switches.items; each < END_OF(ws->model->switches); each++)
    if (!each->is_guard && graph_depends(ws->graph, each->argument, ON(VAR_COORDINATE)))
      PUSH(pool, arguments, each->argument);
  if (arguments.count == 0) return NULL;
  residuals *made = residuals_new(pool, ws, arguments, (int_list){0}, false);
  residuals_evaluate(made, ws->x);
  return made;
}

bool steady_switches_move(pool *pool, residuals *switches, const double *units) {
  if (!switches) return false;
  const double *before = CLONE(pool, double, switches->misses, switches->count);
  double *sizes = NEW(pool, double, switches->count);
  residuals_evaluate(switches, switches->ws->x);
  residuals_measure(switches, pool, switches->ws->x, units, sizes);
  for (int k = 0; k < switches->count; k++)
    if (fabs(switches->misses[k] - before[k]) > still_share * sizes[k]) return true;
  return false;
}

void steady_move_on(workspace *ws, const double *units) {
  double speed = 0;
  for (int i = 0; i < ws->n; i++) speed = larger(speed, fabs(ws->y[ws->n + i]) / units[i]);
  double time = speed > 0 ? short_way / speed : 0;
  ws->x[0] += time;
  for (int i = 0; i < ws->n; i++) {
    ws->y[i] += time * (ws->y[ws->n + i] + time / 2 * ws->slopes[i]);
    ws->y[ws->n + i] += time * ws->slopes[i];
  }
}
