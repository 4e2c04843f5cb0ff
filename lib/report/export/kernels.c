/* The model's kernels as C functions. */
#include "expr/build.h"
#include "report/export/parts.h"

typedef struct {
  text *functions, *registers;
  text preparation;
  pool *pool;
  workspace *ws;
  const cdae_model *model;
  const bool *gates; /* as for sim_fuse */
} writer;

/* Writes the statements that fill the registers r: the constants, and then the tape's fixed section. emit_statements
 * writes only a changing section, so it is given a tape that has the fixed one in that place. */
static void add_preparation(text *out, const tape *whole) {
  int first = whole->constants.count;
  tape fixed = {.changing = whole->fixed,
                .first_changing = first,
                .register_count = whole->first_changing,
                .results = NEW(out->pool, int, whole->first_changing - first),
                .result_count = whole->first_changing - first};
  for (int i = 0; i < fixed.result_count; i++) fixed.results[i] = first + i;
  export_numbers(out, "  static const double constants", whole->constants.items, first);
  text_format(out, "  copy(r, constants, %d);\n", first);
  if (fixed.result_count == 0) return;
  text_format(out, "  double *out = r + %d;\n", first);
  emit_statements(out, &fixed, "double");
}

static int fixed_registers(const tape *tape) { return tape->first_changing > 0 ? tape->first_changing : 1; }

/* A `hot` kernel runs at every step, so its constant registers are filled once and kept in the sim. Any other kernel
 * fills them at each call. */
static void write_kernel(text *out, const char *name, const char *purpose, const tape *tape, bool hot) {
  text_format(out, "static void prepare_%s(const double *x, double *r) {\n  (void)x;\n", name);
  add_preparation(out, tape);
  text_format(out, "}\n\n/* %s */\nstatic void %s(const double *x, %sdouble *out) {\n", purpose, name,
              hot ? "const double *r, " : "");
  if (hot)
    text_add(out, "  (void)x, (void)r, (void)out;\n");
  else
    text_format(out, "  double r[%d];\n  prepare_%s(x, r);\n  (void)out;\n", fixed_registers(tape), name);
  emit_statements(out, tape, "double");
  text_add(out, "}\n\n");
}

void export_cold_kernel(text *out, const char *name, const char *purpose, const tape *tape) {
  write_kernel(out, name, purpose, tape, false);
}

static void add_kernel(writer *writer, const char *name, const char *purpose, node_list roots, bool hot) {
  const tape *tape = tape_build(writer->pool, writer->ws->graph, &writer->model->layout, roots.items, roots.count);
  write_kernel(writer->functions, name, purpose, tape, hot);
  if (!hot) return;
  text_format(writer->registers, "  double %s[%d];\n", name, fixed_registers(tape));
  text_format(&writer->preparation, "  prepare_%s(w->now.x, w->%s);\n", name, name);
}

static node_list list_of(node *nodes, int count) { return (node_list){nodes, count, count}; }

static node_list start_roots(const writer *writer) {
  node_list roots = {0};
  for (int i = 0; i < writer->model->first_discrete; i++)
    PUSH(writer->pool, roots, model_start(writer->model, i).value);
  return roots;
}

static node_list check_roots(const writer *writer) {
  graph *graph = writer->ws->graph;
  node_list roots = {0};
  for (int i = 0; i < writer->model->mechanism->inputs.count; i++) {
    const input *each = &writer->model->mechanism->inputs.items[i];
    node room = each->low == NO_NODE ? NODE_ZERO : expr_sub(graph, each->high, each->low);
    PUSH(writer->pool, roots, each->period == NO_NODE ? NODE_ONE : each->period);
    PUSH(writer->pool, roots, graph_depends(graph, room, ON_CHANGING) ? NODE_ZERO : room);
  }
  node all_hold = NODE_ONE;
  for (int i = 0; i < writer->model->mechanism->requirements.count; i++)
    all_hold = expr_mul(graph, all_hold, writer->model->mechanism->requirements.items[i].condition);
  PUSH(writer->pool, roots, all_hold);
  return roots;
}

/* The diagonal of M, for each coordinate whose weight in the projection is its mass. The others get 0, which tells the
 * exported code to keep the weight that it was exported with. */
static node_list mass_roots(const writer *writer) {
  const double *weights = writer->ws->settings + writer->model->settings.weight;
  const entry_list *mass = &writer->model->live.mass;
  node *roots = NEW(writer->pool, node, writer->model->n);
  for (int k = 0; k < mass->count; k++) {
    entry each = mass->items[k];
    if (each.row == each.column && weights[each.row] == writer->ws->mass[k]) roots[each.row] = each.value;
  }
  return list_of(roots, writer->model->n);
}

/* The most that a row's penalty should be: the inertia of its coordinates, over the square of its size. 0 for none. */
static node_list cap_roots(const writer *writer, const double *typical) {
  const cdae_model *model = writer->model;
  graph *graph = writer->ws->graph;
  node *masses = NEW(writer->pool, node, model->n);
  node *inertias = NEW(writer->pool, node, model->m), *squares = NEW(writer->pool, node, model->m);
  for (const entry *each = model->live.mass.items; each < END_OF(model->live.mass); each++)
    if (each->row == each->column) masses[each->row] = each->value;
  for (const entry *each = model->live.jacobian.items; each < END_OF(model->live.jacobian); each++) {
    if (!export_watches_penalty(writer->ws, *each)) continue;
    node size = expr_add(graph, graph_constant(graph, typical[each->column]),
                         expr_abs(graph, model_variable(model, graph, each->column)));
    node term = expr_mul(graph, each->value, size);
    inertias[each->row] =
        expr_add(graph, inertias[each->row], expr_mul(graph, masses[each->column], expr_mul(graph, size, size)));
    squares[each->row] = expr_add(graph, squares[each->row], expr_mul(graph, term, term));
  }
  for (int j = 0; j < model->m; j++)
    inertias[j] = expr_mul(graph, inertias[j], expr_unary(graph, OP_INVERSE, squares[j]));
  return list_of(inertias, model->m);
}

/* How far the held entries of the bodies' .rpy and .omega are from their starts, in radians and in natural rates. */
static node_list turn_roots(const writer *writer, const cdae_sim *sim) {
  const cdae_model *model = writer->model;
  graph *graph = writer->ws->graph;
  node *sum = NEW(writer->pool, node, 1);
  for (int k = 0; k < model->mechanism->derived_values.count; k++) {
    if (!sim_start_is_held(sim, model->size + k)) continue;
    double given = sim_given_start(sim, model->size + k);
    node miss = expr_sub(graph, model->mechanism->derived_values.items[k].value, graph_constant(graph, given));
    miss = k % BODY_DERIVED_VALUES < 3 ? expr_unary(graph, OP_SIN, expr_scale(graph, 0.5, miss))
                                       : expr_scale(graph, 1 / (fabs(given) + sim_inspect(sim).natural_rate), miss);
    *sum = expr_add(graph, *sum, expr_abs(graph, miss));
  }
  return list_of(sum, 1);
}

/* A switch on time alone takes the mode that it has just after the instant. */
static node_list switch_roots(const writer *writer, const cdae_sim *sim) {
  const cdae_model *model = writer->model;
  graph *graph = writer->ws->graph;
  rewriter *later = rewriter_new(writer->pool, graph, ON(VAR_TIME));
  node just_after = graph_variable(graph, VAR_HELD, model->held.just_after);
  map_set(&later->done, graph_variable(graph, VAR_TIME, 0), just_after);
  node_list roots = {0};
  for (int i = 0; i < model->first_guard; i++) {
    const mode_switch *each = &model->switches.items[i];
    node argument = each->timed ? rewrite(later, each->argument) : each->argument;
    node second = each->op == OP_SEGMENT ? graph_constant(graph, each->table) : argument;
    PUSH(writer->pool, roots, graph_intern(graph, each->op, argument, second));
  }
  PUSH(writer->pool, roots, model->stop);
  if (model->mechanism->contacts.count) export_levels(writer->pool, sim, writer->ws, &roots);
  return roots;
}

static node_list report_roots(const writer *writer) {
  const cdae_group groups[] = {CDAE_INPUTS, CDAE_MULTIPLIERS, CDAE_OUTPUTS};
  node_list roots = {0};
  for (int g = 0; g < COUNT_OF(groups); g++) {
    slot_range range = writer->model->groups[groups[g]];
    for (int i = 0; i < range.count; i++) PUSH(writer->pool, roots, writer->model->slots.items[range.first + i].value);
  }
  return roots;
}

/* M may owe its rank to a `while` constraint that is closed at the start. */
static void refuse_undetermined(const writer *writer, node_list dynamics) {
  workspace *ws = writer->ws;
  double *x = CLONE(writer->pool, double, ws->x, ws->model->layout.start[VAR_KINDS]);
  for (int j = 0; j < ws->m; j++)
    if (ws->model->mechanism->constraints.items[j].holds != ROW_ALWAYS)
      x[ws->settings - ws->x + ws->model->settings.kept + j] = 0;
  double *values = NEW(writer->pool, double, ws->graph->nodes.count);
  graph_evaluate(ws->graph, &ws->model->layout, x, values);
  for (int i = 0; i < ws->n; i++)
    if (!isfinite(values[dynamics.items[i]]))
      fail_at(pool_trap(writer->pool), CDAE_ERROR_MODEL, model_state_label(ws->model, i)->place,
              "cannot export this model: nothing determines the motion of `%s` while its contacts are open\n"
              "give it a mass",
              model_state_label(ws->model, i)->name);
}

static void add_solvers(writer *writer, cdae_sim *sim) {
  workspace *ws = NEW(writer->pool, workspace, 1);
  export_lasting(writer->pool, writer->ws, ws);
  node_list dynamics = {0};
  node_list projection = {0};
  if (!sim_fuse(sim, writer->pool, ws, writer->gates, &dynamics, &projection))
    fail(pool_trap(writer->pool), CDAE_ERROR_MODEL,
         "cannot export a mass matrix that is not positive definite on the constraints, since it needs pivoting");
  if ((ws->size && !dynamics.count) || (ws->m && !projection.count))
    fail(pool_trap(writer->pool), CDAE_ERROR_LIMIT,
         "cannot export a model this large: the factorisation of its %d coordinates is too long to write out", ws->n);
  if (ws->model->mechanism->contacts.count) refuse_undetermined(writer, dynamics);
  if (ws->m) projection.count = ws->first_state;
  add_kernel(writer, "dynamics", "The accelerations, the states' rates, the multipliers, and a pivot for each row.",
             dynamics, true);
  add_kernel(writer, "projection", "q and v after one Newton step towards the constraints.", projection, true);
}

/* In this kernel only the loads count as changing. So its preparation is the factorisation at one state, and each call
 * is a substitution. */
static void add_response(writer *writer, cdae_sim *sim, bool is_needed) {
  const int *start = writer->model->layout.start;
  graph *graph = writer->ws->graph;
  node_list roots = {0}, unused = {0};
  workspace loaded;
  export_under_loads(writer->pool, writer->ws, &loaded);
  if (is_needed) sim_fuse(sim, writer->pool, &loaded, writer->gates, &roots, &unused);
  if (is_needed) roots.count -= loaded.m; /* the pivots */
  rewriter *fixed = rewriter_new(writer->pool, graph, ON_ANYTHING);
  for (variable_kind kind = VAR_TIME; kind < VAR_WORK; kind++)
    for (int i = 0; i < layout_count(&writer->model->layout, kind); i++)
      map_set(&fixed->done, graph_variable(graph, kind, i), graph_variable(graph, VAR_SETTING, start[kind] + i));
  layout places = {.start = {[VAR_SETTING + 1] = start[VAR_WORK], [VAR_WORK + 1] = loaded.n + loaded.m}};
  const node *staged = rewrite_all(fixed, writer->pool, roots.items, roots.count);
  const tape *tape = tape_build(writer->pool, graph, &places, staged, roots.count);
  write_kernel(writer->functions, "response", "What loads x do to the results, at the state that was prepared.", tape,
               true);
  text_format(writer->registers, "  double response[%d];\n", fixed_registers(tape));
}

static void add_events(writer *writer, cdae_sim *sim, const event_parts *events) {
  const cdae_model *model = writer->model;
  const mechanism *mechanism = model->mechanism;
  node_list starts = {0}, periods = {0}, misses = {0};
  for (int i = 0; i < mechanism->discretes.count; i++) PUSH(writer->pool, starts, mechanism->discretes.items[i].start);
  for (int i = 0; i < mechanism->whens.count; i++) PUSH(writer->pool, periods, mechanism->whens.items[i].period);
  for (int j = 0; j < model->m && events->responds; j++)
    PUSH(writer->pool, misses,
         mechanism->constraints.items[j].holds == ROW_ALWAYS ? model->live.violation_rate[j] : NODE_ZERO);
  add_kernel(writer, "discrete_starts", "The start of each discrete value.", starts, false);
  add_kernel(writer, "periods", "The period of each `when`, or 0.", periods, false);
  add_kernel(writer, "conditions", "The condition of each `when`, that of each contact, and each contact's bounce.",
             events->conditions, true);
  add_kernel(writer, "sets", "The value of each `set`.", list_of(model->reset_values, mechanism->resets.count), true);
  add_kernel(writer, "contact_rows", "Each contact's gap, each one's speed, each one's bias, and the entries of G.",
             events->rows, true);
  add_kernel(writer, "limits", "The sliding and the static limit of each contact, and their slopes by the results.",
             events->limits, true);
  add_kernel(writer, "state_rates", "The states' rates, if they read the contacts' forces.",
             list_of(model->state_rates, events->rates_use_results ? model->state_count : 0), true);
  add_kernel(writer, "misses", "C' of each lasting row.", misses, false);
  add_response(writer, sim, events->responds);
}

void export_kernels(text *functions, text *registers, cdae_sim *sim, workspace *ws, const event_parts *events,
                    const watch_parts *watch, const char *prefix) {
  const cdae_model *model = ws->model;
  pool *pool = functions->pool;
  writer writer = {functions, registers, {.pool = pool}, pool, ws, model, watch ? watch->may_leave : NULL};
  const double_list *data = &model->graph->data;
  export_numbers(functions, "/* The tables. */\nstatic const double data", data->items, data->count);
  text_add(functions, "\n");
  workspace_dynamics(ws);

  add_kernel(&writer, "parameters", "Each parameter as written by the caller, or else as the model defines it.",
             list_of(model->parameters, model->mechanism->parameters.count), false);
  add_kernel(&writer, "starts", "The start as the model gives it: y, and then each body's angles and angular velocity.",
             start_roots(&writer), false);
  add_kernel(&writer, "checks",
             "Each input's period and the room between its limits; then whether the parameters make sense.",
             check_roots(&writer), false);
  add_kernel(&writer, "masses", "The diagonal of the mass matrix, where it serves as a weight.", mass_roots(&writer),
             false);
  add_kernel(&writer, "penalty_caps", "The most that each row's penalty should be, or 0.",
             cap_roots(&writer, sim_inspect(sim).typical), false);
  add_kernel(&writer, "turn_miss", "How far the bodies are from the held starts of their turns.",
             turn_roots(&writer, sim), false);
  add_solvers(&writer, sim);
  add_kernel(&writer, "switches", "The mode that each switch asks for, and whether to stop.",
             switch_roots(&writer, sim), true);
  add_kernel(&writer, "samples", "The next sample of each sampled input.",
             list_of(model->samples, model->mechanism->inputs.count), true);
  add_kernel(&writer, "report", "The inputs, the multipliers and the outputs.", report_roots(&writer), true);
  if (watch) {
    add_kernel(&writer, "features", "The argument of each feature, its rate and its exponent.",
               feature_roots(pool, watch->features), true);
    add_kernel(&writer, "watch", "Each switch's argument and the size of its terms; then the inside of each bend.",
               watch->roots, true);
    add_kernel(&writer, "term_sizes", "The size of the terms in each force, each state's rate, each C and each C'.",
               export_term_sizes(pool, ws), true);
    add_kernel(&writer, "violations", "C and C' of each row that may be redundant.", watch->violations, true);
  }
  if (events) add_events(&writer, sim, events);
  text_format(functions, "static void prepare(struct %s_work *w) {\n  (void)data, (void)count_knots;\n%s}\n", prefix,
              text_string(&writer.preparation));
}
