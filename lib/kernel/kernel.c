#include "kernel/kernel.h"

#include "base/cpu.h"

/* When the engine `auto` compiles. Work is counted in interpreted instructions. Those in loops do
 * not count, since loops run about as fast as native code. */
enum {
  WORK_BEFORE_COMPILING = 5000000, /* some milliseconds: a shorter run would end before the compiler does */
  CALLS_BEFORE_COMPILING = 2000,   /* added to that, since a longer tape takes longer to compile */
  WORK_BETWEEN_LOOKS = 500000,     /* it checks about once a millisecond whether the compiler is done */
  WORK_OF_A_CALL = 20              /* the overhead of entering the interpreter */
};

/* A tape with less than this share of its instructions outside loops gains nothing from being compiled. */
static const double least_share_outside_loops = 0.1;

static bool adopt_native(kernel *kernel) {
  void *address = cache_load(kernel->entry, NATIVE_FUNCTION_NAME);
  memcpy(&kernel->native, &address, sizeof address);
  if (address) kernel->entry = NULL;
  kernel->engine->compiled |= address != NULL;
  return address != NULL;
}

static void order_native(void *argument) {
  kernel *kernel = argument;
  text source = {.pool = pool_child(kernel->entry->pool)};
  emit_native(&source, kernel->tape);
  cache_compile(kernel->entry, source.items);
  pool_free(source.pool);
}

static void look_for_native(kernel *kernel) {
  kernel->countdown = WORK_BETWEEN_LOOKS;
  kernel->engine->interpreted += WORK_BETWEEN_LOOKS;
  if (kernel->ordered) {
    if (cache_finished(kernel->entry, false) && !adopt_native(kernel)) kernel->entry = NULL;
  } else if (kernel->engine->interpreted >
             WORK_BEFORE_COMPILING + (long)CALLS_BEFORE_COMPILING * kernel->tape->changing.size) {
    if (cache_is_busy(kernel->entry) || adopt_native(kernel)) return; /* an earlier run has ordered it */
    kernel->ordered = true;
    trap_try(pool_trap(kernel->entry->pool), order_native, kernel); /* on a failure, the interpreter simply goes on */
  }
}

void kernel_interpret(kernel *kernel, const double *x, double *out) {
  if (kernel->version != kernel->engine->version) tape_prepare(kernel->tape, x, kernel->registers);
  kernel->version = kernel->engine->version;
  tape_interpret(kernel->tape, x, kernel->registers, out);
  if (kernel->entry && (kernel->countdown -= kernel->tape->packed.size + WORK_OF_A_CALL) < 0) look_for_native(kernel);
}

static cache_entry *entry_for(pool *pool, const toolchain *toolchain, const tape *tape) {
  text frame = {.pool = pool}; /* the part of the C text that is the same for every tape */
  emit_native(&frame, &(struct tape){0});
  const tape_section *code = &tape->changing;
  cache_key_part parts[] = {{frame.items, (size_t)frame.count},
                            {&tape->first_changing, sizeof tape->first_changing},
                            {code->runs.items, (size_t)code->runs.count * sizeof(tape_run)},
                            {code->operands.items, (size_t)code->operands.count * sizeof(int)},
                            {tape->results, (size_t)tape->result_count * sizeof(int)}};
  return cache_entry_new(pool, toolchain, parts, COUNT_OF(parts));
}

static bool is_long(const tape *tape) { return tape->changing.size > MOST_NATIVE_INSTRUCTIONS; }

static kernel *interpreted(pool *pool, engine *engine, tape *tape, int least_registers) {
  tape_pack(pool, tape);
  int register_count = tape->register_count > least_registers ? tape->register_count : least_registers;
  kernel *made = NEW(pool, kernel, 1);
  *made = (kernel){
      .engine = engine, .tape = tape, .registers = NEW(pool, double, register_count), .countdown = WORK_BETWEEN_LOOKS};
  return made;
}

kernel *kernel_new(pool *pool, engine *engine, tape *tape, bool hot) {
  if (is_long(tape) && hot) tape_reuse_registers(pool, tape, tape->first_changing);
  kernel *made = interpreted(pool, engine, tape, 0);
  if (!hot || engine->choice == ENGINE_INTERPRET || is_long(tape)) return made;
  if (engine->choice == ENGINE_AUTO && tape->packed.size < least_share_outside_loops * tape->changing.size) return made;
  if (!engine->toolchain) {
    toolchain found = toolchain_find(engine->pool, cpu_lanes() > 2 ? 4 : 2); /* a scalar kernel has no use for 8 */
    engine->toolchain = CLONE(engine->pool, toolchain, &found, 1);
  }
  const char *problem = engine->toolchain->problem;
  if (!problem) made->entry = entry_for(pool, engine->toolchain, tape);
  if ((!problem && adopt_native(made)) || engine->choice == ENGINE_AUTO) return made;
  if (!problem) {
    order_native(made);
    if (cache_finished(made->entry, true) && adopt_native(made)) return made;
    problem = cache_failure(made->entry);
  }
  fail(pool_trap(pool), CDAE_ERROR_SOLVER,
       "the native engine cannot run: %s\nthe engines `auto` and `interpret` need no compiler", problem);
}

/* The shared registers are laid out as: this tape's fixed ones, the partner's fixed ones, and the changing ones of
 * whichever is running. */
kernel *kernel_new_beside(pool *pool, engine *engine, tape *tape, kernel *partner) {
  if (!partner || !is_long(partner->tape) || !is_long(tape)) return kernel_new(pool, engine, tape, true);
  int shift = tape_whole_lines(tape->first_changing);
  tape_reuse_registers(pool, tape, shift + partner->tape->first_changing);
  kernel *made = interpreted(pool, engine, tape, shift + partner->tape->register_count);
  partner->registers = made->registers + shift;
  partner->version = 0;
  return made;
}
