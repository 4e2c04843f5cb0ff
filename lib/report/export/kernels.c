/* The model's kernels as C functions. */
#include "expr/build.h"
#include "report/export/parts.h"

typedef struct {
  text *functions, *registers;
  text preparation;
  pool *pool;
  workspace *ws;
  const cdae_model *model;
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
  for (int i = 0; i < writer->model->start_count; i++) PUSH(writer->pool, roots, model_start(writer->model, i).value);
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

/* A switch on time alone takes the mode that it has just after the instant. */
static node_list switch_roots(const writer *writer) {
  const cdae_model *model = writer->model;
  graph *graph = writer->ws->graph;
  rewriter *later = rewriter_new(writer->pool, graph, ON(VAR_TIME));
  node just_after = graph_variable(graph, VAR_HELD, model->held.just_after);
  map_set(&later->done, graph_variable(graph, VAR_TIME, 0), just_after);
  node_list roots = {0};
  for (int i = 0; i < model->switches.count; i++) {
    const mode_switch *each = &model->switches.items[i];
    node argument = each->timed ? rewrite(later, each->argument) : each->argument;
    node second = each->op == OP_SEGMENT ? graph_constant(graph, each->table) : argument;
    PUSH(writer->pool, roots, graph_intern(graph, each->op, argument, second));
  }
  PUSH(writer->pool, roots, model->stop);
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

static void add_solvers(writer *writer, cdae_sim *sim) {
  workspace *ws = writer->ws;
  node_list dynamics = {0};
  node_list projection = {0};
  if (!sim_fuse(sim, writer->pool, ws, &dynamics, &projection))
    fail(pool_trap(writer->pool), CDAE_ERROR_MODEL,
         "cannot export a mass matrix that is not positive definite on the constraints, since it needs pivoting");
  if ((ws->size && !dynamics.count) || (ws->m && !projection.count))
    fail(pool_trap(writer->pool), CDAE_ERROR_LIMIT,
         "cannot export a model this large: the factorisation of its %d coordinates is too long to write out", ws->n);
  if (ws->m) projection.count = ws->first_state;
  add_kernel(writer, "dynamics", "The accelerations, the states' rates, the multipliers, and a pivot for each row.",
             dynamics, true);
  add_kernel(writer, "projection", "q and v after one Newton step towards the constraints.", projection, true);
}

void export_kernels(text *functions, text *registers, cdae_sim *sim, workspace *ws, const char *prefix) {
  const cdae_model *model = ws->model;
  pool *pool = functions->pool;
  writer writer = {functions, registers, {.pool = pool}, pool, ws, model};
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
  add_solvers(&writer, sim);
  add_kernel(&writer, "switches", "The mode that each switch asks for, and whether to stop.", switch_roots(&writer),
             true);
  add_kernel(&writer, "samples", "The next sample of each sampled input.",
             list_of(model->samples, model->mechanism->inputs.count), true);
  add_kernel(&writer, "report", "The inputs, the multipliers and the outputs.", report_roots(&writer), true);
  text_format(functions, "static void prepare(struct %s_work *w) {\n  (void)data, (void)count_knots;\n%s}\n", prefix,
              text_string(&writer.preparation));
}
