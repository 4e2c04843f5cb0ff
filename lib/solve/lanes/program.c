#include "solve/lanes/program.h"

#include "base/cpu.h"

/* The compiler is called once the interpreter has done about as much work as compiling takes: a part that grows with
 * the kernels' length, and a part that does not. */
enum { CALLS_BEFORE_COMPILING = 5000 };
static const double instructions_before_compiling = 1e7;

static const double end_margin = 1e-9; /* a timed switch within this share after the end may act on the last row */
static const char *const function_names[LANE_KERNELS] = {"cdae_lane_dynamics", "cdae_lane_projection", "cdae_lane_row",
                                                         "cdae_lane_switches", "cdae_lane_features"};

int lanes_widest(void) { return cpu_lanes(); }

/* Whether a sim that has started needs nothing but its fused kernels. */
static bool is_plain(const cdae_sim *sim) {
  const workspace *ws = sim->ws;
  const dynamics *dynamics = sim->dynamics;
  return dynamics->acceleration_kernel && (dynamics->projection_kernel || !dynamics_projects(dynamics)) &&
         sim->dynamics->plan.rank == ws->m && !sim->events->sampler->kernel && !ws->callbacks.count &&
         !sim->model->attach && !model_has_events(sim->model) && !sim->model->mechanism->discretes.count;
}

#define AS_NAME(name, operands, value) #name,
#define AS_VALUE(name, operands, value) [TAPE_##name] = #value,

static void emit_lane_operations(text *out, int width) {
  static const char *const names[] = {TAPE_OPERATIONS(AS_NAME)};
  static const char *const in_line[TAPE_KINDS] = {LANE_OPERATIONS(AS_VALUE)};
  static const char *const parameters[] = {"", "a", "a, b", "a, b, c", "a, b, c, d"};
  text_format(out,
              "typedef double lane __attribute__((vector_size(%d)));\n"
              "typedef long long mask __attribute__((vector_size(%d)));\n"
              "#define lane_sqrt(a) %s\n"
              "#define SINCOS(a, s, c) s = SIN(a), c = COS(a)\n",
              8 * width, 8 * width, VECTOR_SQRT_TEXT(width));
  for (int kind = 0; kind < COUNT_OF(names); kind++) {
    int operands = tape_operands((tape_kind)kind);
    text_format(out, "#define %s(%s) ", names[kind], parameters[operands]);
    if (in_line[kind])
      text_format(out, "%s\n", in_line[kind]);
    else
      text_format(out, "apply(%d, a, %s, data)\n", kind, operands > 1 ? "b" : "a");
  }
}

static void write_source(pool *pool, lane_program *program, int width) {
  text source = {.pool = pool};
  emit_lane_operations(&source, width);
  for (int i = 0; i < LANE_KERNELS; i++) {
    text_format(&source,
                "void %s(const lane *x, const lane *restrict r, const double *data, lane *restrict out,\n"
                "  lane (*apply)(int, lane, lane, const double *)) {\n",
                function_names[i]);
    if (program->tapes[i]) emit_statements(&source, program->tapes[i], "lane");
    text_add(&source, "}\n");
  }
  program->source = text_string(&source);
}

static void add_watches(pool *pool, lane_program *program) {
  const cdae_model *model = program->example->model;
  node_list arguments = {0};
  for (int i = 0; i < model->switches.count; i++) {
    if (model->switches.items[i].timed || model->switches.items[i].is_twin) continue;
    PUSH(pool, program->watched, i);
    PUSH(pool, arguments, model->switches.items[i].argument);
  }
  program->tapes[LANE_SWITCHES] = tape_build(pool, model->graph, &model->layout, arguments.items, arguments.count);
  graph *graph = program->example->ws->graph;
  if (program->example->events->hidden) program->features = hidden_features(program->example->events->hidden);
  node_list samples = feature_roots(pool, program->features);
  program->tapes[LANE_FEATURES] = tape_build(pool, graph, &model->layout, samples.items, samples.count);
}

lane_program *lane_program_new(pool *pool, cdae_sim *example, const options *options, int width, const graph *graph,
                               node_list roots) {
  if (options->keep_start || options->max_step > 0 || !is_plain(example) || example->ws->features.count) return NULL;
  if (example->model->table_reads.count) return NULL; /* a lane would not notice that it reads beyond the ends */
  if (example->events->hidden && features_lack_rates(hidden_features(example->events->hidden))) return NULL;
  const dynamics *dynamics = example->dynamics;
  lane_program *made = NEW(pool, lane_program, 1);
  *made = (lane_program){.example = example,
                         .options = *options,
                         .tapes = {dynamics->acceleration_kernel->tape,
                                   dynamics->projection_kernel ? dynamics->projection_kernel->tape : NULL}};
  made->tapes[LANE_ROW] = tape_build(pool, graph, &example->model->layout, roots.items, roots.count);
  add_watches(pool, made);
  for (int i = 0; i < LANE_KERNELS; i++) made->instructions += made->tapes[i] ? made->tapes[i]->changing.size : 0;
  if (options->engine == ENGINE_INTERPRET || made->instructions > MOST_NATIVE_INSTRUCTIONS) return made;
  made->toolchain = toolchain_find(pool, width);
  if (!made->toolchain.problem) write_source(pool, made, width);
  return made;
}

bool lane_program_serves(const lane_program *program, cdae_sim *sim, double until) {
  const plan *wanted = &program->example->dynamics->plan;
  const plan *plan = &sim->dynamics->plan;
  bool is_change = false;
  double beyond = until * (1 + end_margin);
  return until > 0 && sim->model == program->example->model && is_plain(sim) && plan->definite == wanted->definite &&
         memcmp(plan->augmented, wanted->augmented, (size_t)sim->ws->m) == 0 && !sim->events->stopped &&
         !sim->flow->surfaces.count && timing_limit(sim->events->timing, beyond, &is_change) >= beyond &&
         !sim->log.warnings.count;
}

static bool adopt(lane_code *code) {
  void *found[LANE_KERNELS];
  for (int i = 0; i < LANE_KERNELS; i++)
    if (!(found[i] = cache_load(code->entry, function_names[i]))) return false;
  COPY(code->functions, found, LANE_KERNELS);
  code->entry = NULL;
  return true;
}

lane_code lane_code_new(pool *pool, const lane_program *program) {
  lane_code made = {.program = program};
  if (!program->source) return made;
  made.entry =
      cache_entry_new(pool, &program->toolchain, &(cache_key_part){program->source, strlen(program->source)}, 1);
  if (adopt(&made) || program->options.engine != ENGINE_NATIVE) return made;
  cache_compile(made.entry, program->source);
  if (!cache_finished(made.entry, true) || !adopt(&made))
    fail(pool_trap(pool), CDAE_ERROR_SOLVER,
         "the native engine cannot run: %s\nthe engines `auto` and `interpret` need no compiler",
         cache_failure(made.entry));
  return made;
}

void lane_code_update(lane_code *code) {
  if (!code->entry) return;
  if (code->ordered) {
    if (cache_finished(code->entry, false) && !adopt(code)) code->entry = NULL;
  } else if ((double)code->interpreted >
             CALLS_BEFORE_COMPILING + instructions_before_compiling / (code->program->instructions + 1)) {
    code->ordered = true;
    cache_compile(code->entry, code->program->source);
  }
}
