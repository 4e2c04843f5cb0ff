/* The scalar side of the lanes: their kernels, their native code, and which runs they take. */
#include "study/sweep/lanes.h"

enum { TRIAL_RUNS = 8, CALLS_BEFORE_COMPILING = 5000 };
static const char *const function_names[LANE_KERNELS] = {"cdae_lane_dynamics", "cdae_lane_projection", "cdae_lane_row"};

const lane_width *lane_width_find(int count) {
#ifdef __x86_64__
  if ((count == 0 || count == 8) && __builtin_cpu_supports("avx512f")) return &lanes_8;
  if ((count == 0 || count == 4) && __builtin_cpu_supports("avx2")) return &lanes_4;
#endif
  return count == 0 || count == 2 ? &lanes_2 : NULL;
}

/* Whether a sim that has started needs nothing but its fused kernels. */
static bool is_plain(const cdae_sim *sim) {
  const workspace *ws = sim->ws;
  const dynamics *dynamics = sim->dynamics;
  return dynamics->acceleration_kernel && (dynamics->projection_kernel || !dynamics_projects(dynamics)) &&
         sim->dynamics->plan.rank == ws->m && !sim->events->sampler->kernel && !ws->callbacks.count &&
         !sim->model->attach;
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
              "#if defined(__AVX__)\n"
              "#define root(a) ({ lane z_; __asm__(\"vsqrtpd %%1, %%0\" : \"=x\"(z_) : \"x\"(a)); z_; })\n"
              "#else\n#define root(a) apply(%d, a, a, data)\n#endif\n"
              "#define SINCOS(a, s, c) s = SIN(a), c = COS(a)\n",
              8 * width, 8 * width, TAPE_SQRT);
  for (int kind = 0; kind < COUNT_OF(names); kind++) {
    int operands = tape_operands((tape_kind)kind);
    text_format(out, "#define %s(%s) ", names[kind], parameters[operands]);
    if (in_line[kind])
      text_format(out, "%s\n", in_line[kind]);
    else
      text_format(out, "apply(%d, a, %s, data)\n", kind, operands > 1 ? "b" : "a");
  }
}

static void write_source(pool *pool, lane_program *program) {
  text source = {.pool = pool};
  emit_lane_operations(&source, program->width->count);
  for (int i = 0; i < LANE_KERNELS; i++) {
    text_format(&source,
                "void %s(const lane *x, const lane *restrict r, const double *data, lane *restrict out,\n"
                "  lane (*apply)(int, lane, lane, const double *)) {\n",
                function_names[i]);
    if (program->tapes[i]) emit_statements(&source, program->tapes[i], "lane");
    text_add(&source, "}\n");
  }
  program->source = text_string(&source);
  if (!program->width->cpu_flag) return;
  program->toolchain.cpu_flag = program->width->cpu_flag;
  program->toolchain.identity = string_format(pool, "%s %s", program->toolchain.identity, program->width->cpu_flag);
}

typedef struct {
  sweep_worker *worker;
  sweep_row *row; /* NULL for the model's own values */
  lane_start *start;
  bool admitted;
} admission;

static void settle(cdae_sim *sim, void *argument) {
  const admission *trial = argument;
  if (trial->row) sweep_worker_begin(trial->worker, trial->row);
  sim_settle(sim);
}

/* A sim whose kernels stand for all runs: at the model's own values or, if those have no start, at an early run's. */
static cdae_sim *find_example(cdae_sweep *sweep) {
  sweep_worker *worker = sweep_worker_new(sweep);
  sweep_row *row = NEW(sweep->prepared, sweep_row, 1);
  row->fields = NEW(sweep->prepared, double, sweep->fields.count + (long)sweep->times.count * sweep->traced.count);
  row->trace = row->fields + sweep->fields.count;
  worker->sim->options.engine = ENGINE_INTERPRET;
  for (row->run = -1; row->run < TRIAL_RUNS; row->run++) {
    cdae_status status =
        sim_call(worker->sim, settle, &(admission){.worker = worker, .row = row->run < 0 ? NULL : row});
    if (status == CDAE_ERROR_MEMORY) fail_with(&sweep->nominal->trap, &worker->sim->error);
    if (status == CDAE_OK) return is_plain(worker->sim) ? worker->sim : NULL;
  }
  return NULL;
}

static void make_row_tape(cdae_sim *sim, void *argument) {
  lane_program *program = argument;
  const cdae_model *model = sim->model;
  pool *scratch = workspace_scratch(sim->ws);
  node_list roots = {0};
  for (int i = 0; i < program->slots.count; i++) {
    node value = model->slots.items[program->slots.items[i]].value;
    PUSH(scratch, roots, value == NO_NODE ? NODE_ZERO : value);
  }
  nodes_append(scratch, &roots, model->live.violation, model->m);
  nodes_append(scratch, &roots, model->live.violation_rate, model->m);
  for (int i = 0; i < program->watched.count; i++)
    PUSH(scratch, roots, model->switches.items[program->watched.items[i]].argument);
  program->tapes[LANE_ROW] = tape_build(sim->pool, sim->ws->graph, &model->layout, roots.items, roots.count);
}

lane_program *lane_program_new(cdae_sweep *sweep) {
  const options *options = &sweep->nominal->options;
  const cdae_model *model = sweep->nominal->model;
  pool *pool = sweep->prepared;
  if (options->solver != SOLVER_RK || options->keep_start || options->max_step > 0 || sweep->wanted_lanes == 1)
    return NULL;
  cdae_sim *example = find_example(sweep);
  if (!example || example->ws->features.count) return NULL;
  const dynamics *dynamics = example->dynamics;
  lane_program *made = NEW(pool, lane_program, 1);
  *made = (lane_program){.width = lane_width_find(sweep->wanted_lanes),
                         .plan = dynamics->plan,
                         .tapes = {dynamics->acceleration_kernel->tape,
                                   dynamics->projection_kernel ? dynamics->projection_kernel->tape : NULL}};
  for (int i = 0; i < sweep->columns.count; i++) PUSH(pool, made->slots, sweep->columns.items[i]);
  for (int i = 0; i < sweep->traced.count; i++) PUSH(pool, made->slots, sweep->traced.items[i]);
  for (int i = 0; i < model->switches.count; i++)
    if (!model->switches.items[i].timed) PUSH(pool, made->watched, i);
  if (sim_call(example, make_row_tape, made)) fail_with(pool_trap(pool), &example->error);
  for (int i = 0; i < LANE_KERNELS; i++) made->instructions += made->tapes[i] ? made->tapes[i]->changing.size : 0;
  if (options->engine == ENGINE_INTERPRET || made->instructions > MOST_NATIVE_INSTRUCTIONS) return made;
  made->toolchain = toolchain_find(pool);
  if (!made->toolchain.problem) write_source(pool, made);
  return made;
}

static bool has_choice(const cdae_sim *sim, const plan *wanted) {
  const plan *plan = &sim->dynamics->plan;
  return plan->definite == wanted->definite && memcmp(plan->augmented, wanted->augmented, (size_t)sim->ws->m) == 0;
}

static void admit(cdae_sim *sim, void *argument) {
  admission *admission = argument;
  double until = admission->start->until = sweep_worker_begin(admission->worker, admission->row);
  sim_settle(sim);
  workspace *ws = sim->ws;
  if (!(until > 0) || !is_plain(sim) || !has_choice(sim, &admission->worker->sweep->lanes->plan) ||
      sim->events->stopped || sim->flow->surfaces.count)
    return;
  bool is_change = false;
  double beyond = until * (1 + 1e-9);
  if (timing_limit(sim->events->timing, beyond, &is_change) < beyond || sim->log.warnings.count) return;
  double *slope = admission->worker->work;
  scales_track(sim->scales, sim->state->y);
  if (!flow_slope(sim->flow, 0, sim->state->y, slope)) return;
  admission->start->first_step =
      smaller(100 * stepper_euler_step(sim->flow, 0, sim->state->y, slope, slope + ws->size), 0.1 / sim->scales->rate);
  workspace_load(ws, 0, sim->state->y);
  admission->admitted = true;
}

bool lane_admit(sweep_worker *worker, sweep_row *row, lane_start *start) {
  admission admission = {worker, row, start, false};
  return sim_call(worker->sim, admit, &admission) == CDAE_OK && admission.admitted;
}

static bool adopt(lane_code *code) {
  void *found[LANE_KERNELS];
  for (int i = 0; i < LANE_KERNELS; i++)
    if (!(found[i] = cache_load(code->entry, function_names[i]))) return false;
  COPY(code->functions, found, LANE_KERNELS);
  code->entry = NULL;
  return true;
}

lane_code lane_code_new(pool *pool, const lane_program *program, engine_choice engine) {
  lane_code made = {.program = program};
  if (!program->source) return made;
  made.entry =
      cache_entry_new(pool, &program->toolchain, &(cache_key_part){program->source, strlen(program->source)}, 1);
  if (adopt(&made) || engine != ENGINE_NATIVE) return made;
  cache_compile(made.entry, program->source);
  if (!cache_finished(made.entry, true) || !adopt(&made))
    fail(pool_trap(pool), CDAE_ERROR_SOLVER,
         "the native engine cannot run: %s made no library of vector kernels that loads from %s\nthe engines `auto` "
         "and `interpret` need no compiler",
         program->toolchain.compiler, program->toolchain.cache);
  return made;
}

void lane_code_look(lane_code *code) {
  if (!code->entry) return;
  if (code->ordered) {
    if (cache_finished(code->entry, false) && !adopt(code)) code->entry = NULL;
  } else if ((double)code->interpreted > CALLS_BEFORE_COMPILING + 1e7 / (code->program->instructions + 1)) {
    code->ordered = true;
    cache_compile(code->entry, code->program->source);
  }
}
