/* A kernel is a tape that is ready to run. It starts on the interpreter, and may change to compiled code between two
 * calls. The two agree in every bit, so results do not depend on when that happens. */
#ifndef CDAE_KERNEL_KERNEL_H
#define CDAE_KERNEL_KERNEL_H

#include "kernel/cache.h"
#include "kernel/emit.h"

typedef enum { ENGINE_AUTO, ENGINE_NATIVE, ENGINE_INTERPRET } engine_choice;

/* Beyond this many instructions, the compiler takes seconds and its straight code is no faster than the interpreter. */
enum { MOST_NATIVE_INSTRUCTIONS = 20000 };

/* What the kernels of one thread share. Starts as {.pool = pool, .version = 1}. */
typedef struct {
  pool *pool;
  engine_choice choice;
  long version;     /* raise it when a parameter or a setting changes */
  long interpreted; /* how many instructions the hot kernels have interpreted */
  bool compiled;    /* whether any kernel has become native */
  toolchain *toolchain;
} engine;

typedef struct {
  engine *engine;
  const tape *tape;
  double *registers;
  long version;
  native_function native;
  cache_entry *entry; /* while native code is still to come */
  bool ordered;
  long countdown; /* instructions to interpret before it next checks for native code */
} kernel;

/* Takes over the tape. `hot` says that the kernel runs at every step; it is then compiled as the engine's choice says,
 * and with ENGINE_NATIVE this fails if it cannot be. Any other kernel is always interpreted. */
kernel *kernel_new(pool *pool, engine *engine, tape *tape, bool hot);

/* A hot kernel that runs in turn with `partner`, which may be NULL and lives in the same pool. If both are too long to
 * compile, they share their changing registers, so that those stay in the processor's cache. */
kernel *kernel_new_beside(pool *pool, engine *engine, tape *tape, kernel *partner);

/* Never fails, so it may run inside another library's callback. `out` must not overlap a slot that it reads. */
void kernel_interpret(kernel *kernel, const double *x, double *out);

static inline void kernel_run(kernel *kernel, const double *x, double *out) {
  if (kernel->native && kernel->version == kernel->engine->version)
    kernel->native(x, kernel->registers, kernel->tape->data, out);
  else
    kernel_interpret(kernel, x, out);
}

#endif
