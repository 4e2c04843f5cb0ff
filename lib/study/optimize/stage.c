#include "study/optimize/stage.h"

#include "base/limits.h"
#include "expr/build.h"

enum { ON_MODEL = ON_CHANGING | ON(VAR_PARAMETER) };
static const double shortest_share = 1e-6; /* of the latest end: the earliest, where that is given as 0 */

static void settle(cdae_sim *sim, void *duration) {
  sim_settle(sim);
  if (model_is_looped(sim_model(sim))) sim_use_absolute(sim);
  sim_load(sim, true);
  *(double *)duration = sim_duration(sim);
}

static void release(void *sim) { sim_free(sim); }

static void start_sim(pool *pool, stage_set *made) {
  const double guess_tolerance = 1e-5;
  const question *question = made->problem->question;
  cdae_error error;
  if (!(made->sim = sim_new(made->problem->model, &error))) fail_with(pool_trap(pool), &error);
  pool_defer(pool, release, made->sim);
  options options = options_default();
  options.solver = question->has_solver ? question->options.solver : SOLVER_RK;
  options.rtol = guess_tolerance;
  options.absolute = question->options.absolute;
  options.engine = ENGINE_INTERPRET;
  sim_set_options(made->sim, &options);
  double duration = 0;
  if (sim_call(made->sim, settle, &duration)) fail_with(pool_trap(pool), sim_error(made->sim));
  made->model = sim_model(made->sim);
  made->until[1] = isnan(question->until[1]) ? duration : question->until[1];
  made->until[0] = isnan(question->until[0]) ? duration : larger(question->until[0], shortest_share * made->until[1]);
  if (!(made->until[1] > 0)) fail(pool_trap(pool), CDAE_ERROR_USAGE, "the end time must be above 0\ngive --until");
  made->first_until = sqrt(larger(made->until[0], made->until[1] / 100) * made->until[1]);
  if (made->until[0] == made->until[1]) made->first_until = made->until[1];
}

static int freedom_at(const problem *problem, freedom_kind kind, int index) {
  for (int k = 0; k < problem->freedoms.count; k++)
    if (problem->freedoms.items[k].kind == kind && problem->freedoms.items[k].index == index) return k;
  return -1;
}

/* Puts in the laws and values of all that is not free. */
static void define(const stage_builder *self) {
  stage_set *made = self->made;
  graph *graph = made->graph;
  const mechanism *mechanism = made->model->mechanism;
  node_map *known = &self->defined->definitions;
  for (int i = 0; i < mechanism->parameters.count; i++)
    if (freedom_at(made->problem, FREE_PARAMETER, i) < 0)
      map_set(known, graph_variable(graph, VAR_PARAMETER, i), mechanism->parameters.items[i].value);
  for (int i = 0; i < mechanism->discretes.count; i++) /* with no `when`, they keep their starts */
    map_set(known, graph_variable(graph, VAR_DISCRETE, i), mechanism->discretes.items[i].start);
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    if (freedom_at(made->problem, FREE_INPUT, i) >= 0)
      made->has_laws |= graph_depends(graph, each->law, ON_MOVING);
    else
      map_set(known, graph_variable(graph, VAR_INPUT, i),
              each->low == NO_NODE ? each->law : expr_min(graph, expr_max(graph, each->law, each->low), each->high));
  }
  for (int i = 0; i < mechanism->states.count; i++)
    map_set(known, graph_variable(graph, VAR_STATE_RATE, i), mechanism->states.items[i].rate);
  for (int i = 1; i < mechanism->motions.count; i += 2)
    map_set(known, graph_variable(graph, VAR_MOTION_ACCELERATION, i), mechanism->motions.items[i].rate);
}

static void put_in_w(const stage_builder *self, node variable) {
  map_set(&self->placed->done, variable, stage_variable(self->made, self->made->at.count++));
}

/* Places the free inputs or parameters, and then the helpers of that kind. Returns how many there are. */
static int place_freedoms(const stage_builder *self, const goals *goals, freedom_kind kind) {
  stage_set *made = self->made;
  int first = made->at.count;
  for (int k = 0; k < made->problem->freedoms.count; k++) {
    const freedom *each = &made->problem->freedoms.items[k];
    if (each->kind != kind) continue;
    made->freedoms[made->at.count] = k;
    put_in_w(self, graph_variable(made->graph, kind == FREE_INPUT ? VAR_INPUT : VAR_PARAMETER, each->index));
  }
  for (int k = 0; k < goals->helpers.count; k++)
    if (goals->helpers.items[k].runs == (kind == FREE_INPUT)) put_in_w(self, graph_variable(made->graph, VAR_HELD, k));
  return made->at.count - first;
}

static void lay_out(const stage_builder *self, const goals *goals, const bool *independent) {
  stage_set *made = self->made;
  const cdae_model *model = made->model;
  stage_layout *at = &made->at;
  int most = AT_Y + 2 * model->size + model->m + made->problem->freedoms.count + goals->helpers.count;
  made->sources = NEW(self->pool, int, model->size);
  made->freedoms = NEW(self->pool, int, most);
  for (int i = 0; i < most; i++) made->freedoms[i] = -1;
  *at = (stage_layout){.n = model->n, .count = AT_T};
  put_in_w(self, graph_variable(made->graph, VAR_TIME, 0));
  for (int i = 0; i < model->size; i++) {
    int state = i - model->first_state;
    if (state >= 0 && state < model->mechanism->states.count && goals->is_running[state]) continue;
    made->sources[at->size++] = i;
    put_in_w(self, model_variable(model, made->graph, i));
  }
  at->states = at->size - 2 * at->n;
  at->at_results = at->count;
  for (int i = 0; i < model->n; i++) put_in_w(self, graph_variable(made->graph, VAR_ACCELERATION, i));
  at->at_z = at->count += at->states;
  for (int j = 0; j < model->m; j++) {
    node z = graph_variable(made->graph, VAR_MULTIPLIER, j);
    if (independent[j]) put_in_w(self, z);
    if (!independent[j]) map_set(&self->placed->done, z, NODE_ZERO);
  }
  at->results = at->count - at->at_results;
  at->at_inputs = at->count;
  at->inputs = place_freedoms(self, goals, FREE_INPUT);
  at->at_parameters = at->count;
  at->parameters = place_freedoms(self, goals, FREE_PARAMETER);
  if (at->count > LIMIT_OPTIMIZED_UNKNOWNS)
    fail(pool_trap(self->pool), CDAE_ERROR_LIMIT, "the %d unknowns of one instant pass the limit of %d for `optimize`",
         at->count, LIMIT_OPTIMIZED_UNKNOWNS);
}

static bool always_holds(const cdae_model *model, int row) {
  return model->mechanism->constraints.items[row].holds == ROW_ALWAYS;
}

/* A run reports the redundant multipliers that have the least sum of squares. Those lie in the range of G, so they are
 * z = G G^T x, with an unknown x for each independent row. */
static void take_least_multipliers(const stage_builder *self) {
  const cdae_model *model = self->made->model;
  graph *graph = self->made->graph;
  entry_list jacobian = model->written.jacobian;
  UNSHARE(self->pool, jacobian);
  for (entry *each = jacobian.items; each < END_OF(jacobian); each++)
    each->value = always_holds(model, each->row) ? stage_take(self, each->value) : NODE_ZERO;
  node *x = variables_of(self->pool, graph, VAR_MULTIPLIER, 0, model->m);
  node *force = NEW(self->pool, node, model->n), *z = NEW(self->pool, node, model->m);
  for (int j = 0; j < model->m; j++) x[j] = map_get(&self->placed->done, x[j]);
  entries_multiply(graph, &jacobian, true, x, force);
  entries_multiply(graph, &jacobian, false, force, z);
  for (int j = 0; j < model->m; j++) map_set(&self->placed->done, graph_variable(graph, VAR_MULTIPLIER, j), z[j]);
}

static void add_dynamics(const stage_builder *self, const bool *independent) {
  stage_set *made = self->made;
  const cdae_model *model = made->model;
  const equations *written = &model->written;
  graph *graph = made->graph;
  const node *a = variables_of(self->pool, graph, VAR_ACCELERATION, 0, model->n);
  const node *lacking =
      lagrange_imbalance(self->pool, graph, written, a, variables_of(self->pool, graph, VAR_MULTIPLIER, 0, model->m));
  for (int i = 0; i < model->n; i++)
    stage_add(self, &made->path, stage_take(self, lacking[i]), ROLE_EQUATION, NO_OWNER);
  for (int k = 0; k < made->at.states; k++) {
    int state = made->sources[2 * model->n + k] - model->first_state, motion = state - model->mechanism->states.count;
    node rate = motion < 0 ? model->mechanism->states.items[state].rate : model->mechanism->motions.items[motion].rate;
    stage_add(self, &made->path,
              expr_sub(graph, stage_variable(made, made->at.at_results + model->n + k), stage_take(self, rate)),
              ROLE_EQUATION, NO_OWNER);
  }
  node *rows = CLONE(self->pool, node, written->bias, model->m);
  entries_multiply(graph, &written->jacobian, false, a, rows);
  double gain = stage_gain(made);
  for (int j = 0; j < model->m; j++) {
    if (!independent[j]) continue;
    node pull = expr_add(graph, expr_scale(graph, 2 * gain, written->violation_rate[j]),
                         expr_scale(graph, gain * gain, written->violation[j]));
    stage_add(self, &made->path, stage_take(self, expr_add(graph, rows[j], pull)), ROLE_EQUATION, NO_OWNER);
    for (int order = !model_is_holonomic(model, j); order < 2; order++) {
      node violation = stage_take(self, order ? written->violation_rate[j] : written->violation[j]);
      stage_add(self, &made->manifold, violation, ROLE_EQUATION, j);
      stage_add(self, &made->target, violation, ROLE_EQUATION, j);
    }
  }
}

static void fill_start(const stage_builder *self) {
  stage_set *made = self->made;
  const stage_layout *at = &made->at;
  const double *x = sim_variables(made->sim), *typical = sim_inspect(made->sim).typical;
  const int *kinds = made->model->layout.start;
  double *numbers = NEW(self->pool, double, 4L * at->count);
  made->start = numbers;
  made->typical = numbers + at->count;
  made->low = made->typical + at->count;
  made->high = made->low + at->count;
  made->low_owners = NEW(self->pool, int, 2L * at->count);
  made->high_owners = made->low_owners + at->count;
  for (int i = 0; i < at->size; i++) {
    made->start[AT_Y + i] = x[kinds[VAR_COORDINATE] + made->sources[i]];
    made->typical[AT_Y + i] = typical[made->sources[i]];
  }
  for (int i = 0; i < at->count; i++) {
    const freedom *free = made->freedoms[i] < 0 ? NULL : &made->problem->freedoms.items[made->freedoms[i]];
    bool is_parameter = free && free->kind == FREE_PARAMETER;
    made->low[i] = is_parameter ? free->low : -INFINITY;
    made->high[i] = is_parameter ? free->high : INFINITY;
    made->low_owners[i] = made->high_owners[i] =
        is_parameter ? made->problem->conditions.count + made->freedoms[i] : NO_OWNER;
    if (is_parameter) made->start[i] = smaller(larger(x[kinds[VAR_PARAMETER] + free->index], free->low), free->high);
  }
}

stage_set *stage_new(pool *pool, const problem *problem) {
  stage_set *made = NEW(pool, stage_set, 1);
  *made = (stage_set){problem, .engine = {.pool = pool, .version = 1}};
  start_sim(pool, made);
  graph *graph = made->graph = graph_copy(pool, made->model->graph);
  stage_builder self = {pool, made, rewriter_new(pool, graph, ON_MODEL), rewriter_new(pool, graph, ON_MODEL)};
  sim_status status = sim_inspect(made->sim);
  made->natural_rate = status.natural_rate;
  define(&self);
  goals goals = stage_read_goals(&self);
  bool *independent = NEW(pool, bool, made->model->m), has_redundant = false;
  for (int j = 0; j < made->model->m; j++) {
    independent[j] = status.independent[j] && always_holds(made->model, j);
    has_redundant |= !status.independent[j] && always_holds(made->model, j);
  }
  lay_out(&self, &goals, independent);
  if (goals.needs_least_multipliers && has_redundant) take_least_multipliers(&self);
  fill_start(&self);
  add_dynamics(&self, independent);
  stage_add_goals(&self, &goals);
  stage_refuse_jumps(&self);
  stage_add_start(&self);
  for (int i = 0; i < made->at.size; i++)
    stage_add(&self, &made->link, stage_variable(made, AT_Y + i), ROLE_EQUATION, NO_OWNER);
  smooth *functions[] = {&made->path, &made->first,  &made->last,     &made->link,        &made->manifold,
                         &made->kept, &made->target, &made->switches, &made->start_values};
  static const int orders[] = {2, 2, 2, 2, 1, 1, 1, 0, 0};
  for (int k = 0; k < COUNT_OF(functions); k++)
    smooth_derive(pool, graph, &made->engine, made->at.count, orders[k], functions[k]);
  return made;
}
