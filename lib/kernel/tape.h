/* A tape is a list of expressions compiled to a flat program. Each instruction reads registers and writes a new one.
 * Consecutive instructions of one kind form a run, so the interpreter decides what to do only once for each run. A run
 * whose operands lie at equal steps is a loop, and uses vector instructions. */
#ifndef CDAE_KERNEL_TAPE_H
#define CDAE_KERNEL_TAPE_H

#include "expr/graph.h"

/* A product that is used only by one or two sums is fused into them, which saves storing it. The product and the sum
 * are still rounded separately, so the result is the same. */
// clang-format off
#define FUSED_OPERATIONS(X) \
  X(ADD_PRODUCT, 3, (a + b * c)) \
  X(SUB_PRODUCT, 3, (a - b * c)) \
  X(PRODUCT_SUB, 3, (b * c - a)) \
  X(ADD_PRODUCTS, 4, (a * b + c * d)) \
  X(SUB_PRODUCTS, 4, (a * b - c * d))
#define OWN_OPERATIONS(X) FUSED_OPERATIONS(X) X(COPY, 1, (a))
#define TAPE_OPERATIONS(X) OPERATIONS(X) OWN_OPERATIONS(X)

#define AS_INSTRUCTION(name, operands, value) TAPE_##name,
typedef enum {
  TAPE_OPERATIONS(AS_INSTRUCTION)
  TAPE_SINCOS, /* writes two registers */
  TAPE_LOAD,   /* its operand is a slot of the variables */
  TAPE_KINDS,
  /* The rest occur only in a packed section. The first five copy at least SHORTEST_LOOP numbers into consecutive
   * registers, for a loop to read. */
  TAPE_LOAD_AT_STEPS = TAPE_KINDS, /* from a first slot and a step */
  TAPE_AT_STEPS,                   /* from a first register and a step */
  TAPE_EVERY_OTHER,                /* from a first register */
  TAPE_SPREAD,                     /* one register, repeated */
  TAPE_GATHER,                     /* from a list of registers */
  TAPE_LOOPS                       /* TAPE_LOOPS + k is a loop of kind k, given each operand's first register */
} tape_kind;
// clang-format on

static inline int tape_operands(tape_kind kind) {
  static const unsigned char counts[TAPE_KINDS] = {TAPE_OPERATIONS(AS_OPERANDS) 1, 1};
  return counts[kind];
}

/* Lengths of runs, in results. A loop needs enough of them to fill its vectors. It is mixed if some operand is not
 * consecutive, and must first be copied; such a loop is kept short, so that the copy stays in the fastest cache. The
 * longest run is what fits in one block of reuse.c. */
enum { SHORTEST_LOOP = 8, LONGEST_MIXED_LOOP = 256, LONGEST_RUN = 1024 };

typedef struct {
  tape_kind kind;
  int count;
  int target; /* the results go to consecutive registers from here */
  /* In a loop, which runs in vectors: a bit for each operand whose registers lie at equal steps, of 0 or more. */
  unsigned regular;
} tape_run;

static inline int tape_results(tape_run run) { return run.kind == TAPE_SINCOS ? 2 * run.count : run.count; }

typedef struct {
  LIST(tape_run) runs;
  int_list operands; /* registers, instruction by instruction */
  int size;          /* instructions */
} tape_section;

/* The registers are: the constants, what `fixed` writes, and from `first_changing` on what `changing` writes. */
typedef struct tape {
  double_list constants;
  tape_section fixed; /* depends on parameters and settings alone, and runs only when those change */
  tape_section changing;
  int first_changing, register_count;
  int *results, result_count; /* registers */
  const double *data;
  tape_section packed; /* `changing`, for the interpreter; its size counts the instructions outside loops */
} tape;

tape *tape_build(pool *pool, const graph *graph, const layout *layout, const node *roots, int count);

/* How many registers fill one line of the processor's cache. */
enum { TAPE_LINE = 8 };
static inline int tape_whole_lines(int count) { return (count + TAPE_LINE - 1) / TAPE_LINE * TAPE_LINE; }

/* Renumbers the changing registers from `first` on, so that later results overwrite those that are no longer needed.
 * After that the tape can only be interpreted, since emit.c needs each register to be written once. */
void tape_reuse_registers(pool *pool, tape *tape, int first);

/* Makes the `packed` section. It adds some registers, for the copies that loops read. */
void tape_pack(pool *pool, tape *tape);

/* The interpreter. tape_prepare computes the constants and the fixed section. tape_interpret runs the packed one. */
void tape_prepare(const tape *tape, const double *x, double *registers);
void tape_interpret(const tape *tape, const double *x, double *registers, double *out);

#endif
