/* Runs of a sweep side by side in vector lanes, for the solver rk.
 *
 * The scalar sim finds each run's start. A lane then follows it for as long as the motion is plain, with its own steps.
 * Whatever needs more (a switch, a singular position, stiffness, a failure, a warning) leaves the row unfilled, and the
 * scalar sim does that run from its start. No lane's numbers depend on another's. */
#ifndef CDAE_STUDY_LANES_H
#define CDAE_STUDY_LANES_H

#include "solve/sim/internal.h"
#include "study/sweep/sweep.h"

enum { LANE_DYNAMICS, LANE_PROJECTION, LANE_ROW, LANE_KERNELS };

typedef struct crowd crowd; /* one worker's lanes */

typedef struct {
  int count;
  const char *cpu_flag; /* for the compiler; NULL for its usual one */
  crowd *(*make)(sweep_worker *worker);
  void (*fill)(crowd *crowd, sweep_row *const *rows, int count); /* sets `in_lane` on the rows that it has filled */
} lane_width;

extern const lane_width lanes_2, lanes_4, lanes_8;

/* What all workers share. The row kernel gives the columns, the traced slots, C, C', and the watched arguments. */
struct lane_program {
  const lane_width *width;
  plan plan;                       /* that the tapes were made for */
  const tape *tapes[LANE_KERNELS]; /* there may be no projection */
  int_list slots;                  /* the columns, and then the traced ones */
  int_list watched;                /* switches on the state */
  int instructions;
  const char *source; /* NULL where the interpreter must serve */
  toolchain toolchain;
};

/* NULL where the sweep cannot use lanes. May fail the sweep's trap. */
lane_program *lane_program_new(cdae_sweep *sweep);

/* The widest that this CPU has, or the one of `count` lanes; NULL if it has none such. */
const lane_width *lane_width_find(int count);

/* Brings the worker's sim to the row's start, and tells whether a lane can take it from there. */
typedef struct {
  double until, first_step;
} lane_start;
bool lane_admit(sweep_worker *worker, sweep_row *row, lane_start *start);

/* A worker's native code. It gives the interpreter's bits, so it may arrive at any time. */
typedef struct {
  const lane_program *program;
  cache_entry *entry; /* while code is still to come */
  bool ordered;
  long interpreted; /* calls of kernels */
  void *functions[LANE_KERNELS];
} lane_code;

/* Both may fail the pool's trap. */
lane_code lane_code_new(pool *pool, const lane_program *program, engine_choice engine);
void lane_code_look(lane_code *code);

/* The operations that are done in line, on the types `lane` and `mask`; the others go through a function. */
// clang-format off
#define LANE_OPERATIONS(X) \
  X(ADD, 2, (a + b)) \
  X(SUB, 2, (a - b)) \
  X(MUL, 2, (a * b)) \
  X(DIV, 2, (a / b)) \
  X(NEG, 1, (-a)) \
  X(SQRT, 1, root(a)) \
  X(NORM, 1, root(a)) \
  X(INVERSE, 1, ((lane)((mask)(a != 0) & (mask)(1 / a)))) \
  X(GATE, 2, ((lane)((mask)(a != 0) & (mask)(a * b)))) \
  X(POSITIVE, 1, ((lane)(((mask)(a > 0) & (mask)((lane){0} + 1)) | (~(mask)((a > 0) | (a <= 0)) & (mask)a)))) \
  OWN_OPERATIONS(X)
// clang-format on

#endif
