#include "study/control/actuation.h"

#include "expr/build.h"

static const double damping = 1e-10; /* only enough to factor redundant rows */
static const double spare_unit =
    1e-3; /* of the inputs' least unit: so small that only they count in the sum of squares */
static const double least_term = 1e-6; /* of a row's size; where all terms vanish, a miss is measured against this */
static const double converged = 1e-14; /* a miss that is only rounding */
static const double nearly_met = 1e-6; /* below this miss Newton's whole step is safe, and needs no line search */
enum { MOST_ITERATIONS = 60, MOST_REFINEMENTS = 4, MOST_HALVINGS = 20 };

/* Replaces a switch by its frozen mode. A switch on a solved input has no mode in the model, and stays a function. */
static node known_mode(void *modes, node switching) {
  node mode = map_get(modes, switching);
  return mode == NO_NODE ? switching : mode;
}

static node other_input(workspace *ws, int i) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  const input *each = &model->mechanism->inputs.items[i];
  if (each->period != NO_NODE) return graph_variable(graph, VAR_HELD, model->held.sample + i);
  node replaced = graph_variable(graph, VAR_HELD, model->held.replaced + i);
  node replacement = graph_variable(graph, VAR_HELD, model->held.replacement + i);
  return written_within_limits(ws, i, expr_if(graph, replaced, replacement, each->law));
}

rewriter *closing_rewriter(pool *pool, workspace *ws, int_list solved) {
  const cdae_model *model = ws->model;
  graph *graph = ws->graph;
  node_map *modes = NEW(pool, node_map, 1);
  modes->pool = pool;
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    if (each->is_twin && !each->of_size) continue;
    node second = each->op == OP_SEGMENT ? graph_constant(graph, each->table) : each->argument;
    node switching = graph_intern(graph, each->op, each->argument, second);
    map_set(modes, switching, graph_variable(graph, VAR_MODE, i));
  }
  rewriter *made =
      rewriter_new(pool, graph, ON(VAR_INPUT) | ON(VAR_STATE_RATE) | ON(VAR_MOTION_ACCELERATION) | ON_SWITCH);
  made->on_switch = known_mode;
  made->context = modes;
  for (int i = 0; i < model->mechanism->inputs.count; i++) {
    node value = other_input(ws, i);
    map_set(&made->definitions, graph_variable(graph, VAR_INPUT, i), value);
  }
  for (int k = 0; k < solved.count; k++)
    map_set(&made->definitions, graph_variable(graph, VAR_INPUT, solved.items[k]), NO_NODE);
  for (int i = 0, states = model->mechanism->states.count; i < model->state_count; i++) {
    node rate = i < states ? graph_variable(graph, VAR_STATE_RATE, i)
                           : graph_variable(graph, VAR_MOTION_ACCELERATION, i - states);
    map_set(&made->definitions, rate, written_state_rate(model, i));
  }
  model_define_states(model, made);
  return made;
}

static bool is_affine(const residuals *residuals) {
  const graph *graph = residuals->ws->graph;
  unsigned unknowns = ON(VAR_INPUT) | ON_RESULTS;
  for (int k = residuals->count; k < residuals->roots.count; k++)
    if (graph_depends(graph, residuals->roots.items[k], unknowns)) return false;
  return true;
}

actuation *actuation_new(pool *owner, const cdae_sim *sim, actuation_task task) {
  const cdae_model *model = sim_model(sim);
  workspace *ws = workspace_new(owner, model);
  pool *scratch = pool_child(owner);
  rewriter *closing = closing_rewriter(scratch, ws, task.inputs);
  node_list rows = {0};
  nodes_append(scratch, &rows, written_imbalance(scratch, ws, task.pushing_rows), ws->n);
  nodes_append(scratch, &rows, written_constraint_accelerations(scratch, ws), ws->m);
  actuation_add_contacts(ws, scratch, &rows);
  nodes_append(scratch, &rows, task.targets.items, task.targets.count);
  rows.items = rewrite_all(closing, scratch, rows.items, rows.count);
  int_list unknowns = {0};
  places_append(owner, &unknowns, model, VAR_ACCELERATION, 0, ws->n);
  places_append(owner, &unknowns, model, VAR_MULTIPLIER, 0, task.pushing_rows);
  int count = task.inputs.count;
  node *laws = NEW(scratch, node, count);
  for (int k = 0; k < count; k++) {
    places_append(owner, &unknowns, model, VAR_INPUT, task.inputs.items[k], 1);
    laws[k] = rewrite(closing, model->mechanism->inputs.items[task.inputs.items[k]].law);
  }
  residuals *residuals = residuals_new(owner, ws, rows, unknowns, false);
  actuation *made = NEW(owner, actuation, 1);
  *made = (actuation){.pool = owner,
                      .sim = sim,
                      .ws = ws,
                      .task = task,
                      .residuals = residuals,
                      .squares = squares_new(owner, rows.count, unknowns.count, residuals->pattern),
                      .laws = workspace_kernel(ws, owner, laws, count, false),
                      .inputs = NEW(owner, double, count),
                      .magnitudes = NEW(owner, double, residuals->roots.count),
                      .step = NEW(owner, double, unknowns.count),
                      .pull = NEW(owner, double, unknowns.count),
                      .is_affine = is_affine(residuals),
                      .gauge = gauge_new(owner, ws, closing, NULL),
                      .directions = NEW(owner, double, ws->m)};
  squares_analyse(made->squares);
  pool_free(scratch);
  return made;
}

static int first_input(const actuation *actuation) { return actuation->ws->n + actuation->task.pushing_rows; }

/* Sets the first guess, always afresh, so that an answer does not depend on earlier ones. An input that enters
 * nonlinearly begins at its law's value, which chooses among the roots. 0 becomes 1, since a square has no slope at 0.
 */
static void begin(actuation *actuation) {
  const int *start = actuation->ws->model->layout.start;
  const int *places = actuation->residuals->unknowns.items + first_input(actuation);
  sim_share(actuation->sim, actuation->ws);
  ZERO(actuation->ws->x + start[VAR_ACCELERATION], start[VAR_PARAMETER] - start[VAR_ACCELERATION]);
  if (actuation->is_affine) return;
  kernel_run(actuation->laws, actuation->ws->x, actuation->inputs);
  for (int k = 0; k < actuation->task.inputs.count; k++)
    actuation->ws->x[places[k]] =
        isfinite(actuation->inputs[k]) && actuation->inputs[k] != 0 ? actuation->inputs[k] : 1;
}

/* Raises each row from `first` to `end` to its largest term in the unknowns that have units so far. */
static void size_rows(actuation *actuation, int first, int end) {
  const residuals *residuals = actuation->residuals;
  squares *squares = actuation->squares;
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    if (each.row >= first && each.row < end)
      squares->sizes[each.row] =
          larger(squares->sizes[each.row], actuation->magnitudes[residuals->count + k] * squares->units[each.column]);
  }
}

/* Gives each unknown that has none the unit that changes one of those rows by its size. */
static void find_units(actuation *actuation, int first, int end) {
  const residuals *residuals = actuation->residuals;
  squares *squares = actuation->squares;
  double *effect = actuation->step;
  ZERO(effect, squares->columns);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    if (each.row >= first && each.row < end && squares->sizes[each.row] > 0)
      effect[each.column] =
          larger(effect[each.column], actuation->magnitudes[residuals->count + k] / squares->sizes[each.row]);
  }
  for (int j = 0; j < squares->columns; j++)
    if (squares->units[j] == 0 && effect[j] > 0) squares->units[j] = 1 / effect[j];
}

/* Each force is measured by the work that it does over its coordinate's size, against one energy for all. */
void actuation_calibrate(actuation *actuation) {
  sim_status status = sim_inspect(actuation->sim);
  squares *squares = actuation->squares;
  int n = actuation->ws->n;
  begin(actuation);
  if (actuation->gauge) {
    actuation_expose_contacts(actuation);
    gauge_measure(actuation->gauge, actuation->pool, status.typical);
  }
  residuals_measure(actuation->residuals, actuation->pool, actuation->ws->x, status.typical, actuation->magnitudes);
  ZERO(squares->sizes, squares->rows);
  ZERO(squares->units, squares->columns);
  for (int i = 0; i < n; i++) squares->units[i] = status.typical[i] * status.natural_rate * status.natural_rate;
  size_rows(actuation, 0, squares->rows);
  double energy = 0;
  for (int i = 0; i < n; i++) energy = larger(energy, squares->sizes[i] * status.typical[i]);
  for (int i = 0; i < n; i++) squares->sizes[i] = (energy > 0 ? energy : 1) / status.typical[i];
  find_units(actuation, 0, n);
  size_rows(actuation, n, squares->rows);
  find_units(actuation, n, squares->rows);
  for (int i = 0; i < squares->rows; i++)
    if (!(squares->sizes[i] > 0)) squares->sizes[i] = 1;
  double least = INFINITY;
  for (int j = 0; j < squares->columns; j++) {
    if (!(squares->units[j] > 0)) squares->units[j] = 1;
    if (j >= first_input(actuation)) least = smaller(least, squares->units[j]);
  }
  for (int j = first_input(actuation); j < squares->columns && actuation->task.has_spare_inputs; j++)
    squares->units[j] = spare_unit * least; /* the same for all, since the sum of squares is a plain one */
}

static void evaluate(actuation *actuation, const double *wanted) {
  residuals *residuals = actuation->residuals;
  int count = actuation->task.targets.count;
  residuals_evaluate(residuals, actuation->ws->x);
  for (int k = 0; k < count; k++) residuals->misses[residuals->count - count + k] -= wanted[k];
}

/* The largest miss, as a share of the largest scaled term in any row. A miss within its row's rounding counts as 0. */
static double worst_miss(actuation *actuation) {
  const residuals *residuals = actuation->residuals;
  const double *sizes = actuation->squares->sizes;
  double largest = 0;
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    double term = fabs(residuals->entries[k] * actuation->ws->x[residuals->unknowns.items[each.column]]);
    if (term <= DBL_MAX) largest = larger(largest, term / sizes[each.row]);
  }
  double worst = 0;
  for (int i = 0; i < residuals->count; i++) {
    double miss = fabs(residuals->misses[i]);
    double share = !isfinite(miss)                                      ? INFINITY
                   : miss <= 4 * DBL_EPSILON * actuation->magnitudes[i] ? 0
                                                                        : miss / sizes[i] / (largest + least_term);
    if (share > worst) actuation->worst_row = i;
    worst = larger(worst, share);
  }
  return worst;
}

static void move(actuation *actuation, double share, const double *wanted) {
  const int_list *places = &actuation->residuals->unknowns;
  for (int j = 0; j < places->count; j++) actuation->ws->x[places->items[j]] += share * actuation->step[j];
  evaluate(actuation, wanted);
}

/* Newton's method. An affine system is factored once, and the later steps only refine. */
bool actuation_solve_in_modes(actuation *actuation, const double *wanted, double tolerance) {
  residuals *residuals = actuation->residuals;
  squares *squares = actuation->squares;
  const int *places = residuals->unknowns.items;
  bool spare = actuation->task.has_spare_inputs;
  begin(actuation);
  evaluate(actuation, wanted);
  double miss = worst_miss(actuation);
  for (int count = 0; count < (actuation->is_affine ? MOST_REFINEMENTS : MOST_ITERATIONS); count++) {
    if ((count == 0 || !actuation->is_affine) && !squares_factor(squares, residuals->entries, NULL, damping)) break;
    for (int j = first_input(actuation); j < squares->columns && spare; j++)
      actuation->pull[j] = -actuation->ws->x[places[j]];
    double before = squares_length(squares, residuals->misses);
    squares_solve(squares, residuals->misses, actuation->pull, actuation->step);
    move(actuation, 1, wanted);
    for (int halved = 1; halved < MOST_HALVINGS && !actuation->is_affine && miss > nearly_met &&
                         !(squares_length(squares, residuals->misses) <= before);
         halved++)
      move(actuation, -ldexp(1, -halved), wanted);
    miss = worst_miss(actuation);
    if (miss <= converged && (!spare || count >= 2)) break;
  }
  for (int k = 0; k < actuation->task.inputs.count; k++)
    actuation->inputs[k] = actuation->ws->x[places[first_input(actuation) + k]] + 0.0;
  return miss <= tolerance;
}

bool actuation_solve(actuation *actuation, const double *wanted, double tolerance) {
  if (actuation->gauge) actuation_follow_contacts(actuation);
  return actuation_solve_in_modes(actuation, wanted, tolerance);
}
