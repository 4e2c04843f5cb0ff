/* What is the same for lanes of every width: their kernels, and which runs they can take. */
#ifndef CDAE_SOLVE_LANES_PROGRAM_H
#define CDAE_SOLVE_LANES_PROGRAM_H

#include "model/features.h"
#include "solve/lanes.h"
#include "solve/sim/internal.h"

/* The first two are the sim's own. The row is the caller's, and the others give the watched arguments and the samples
 * of the features. */
enum { LANE_DYNAMICS, LANE_PROJECTION, LANE_ROW, LANE_SWITCHES, LANE_FEATURES, LANE_KERNELS };

struct lane_program {
  const cdae_sim *example; /* whose plan the tapes were made for */
  options options;
  const tape *tapes[LANE_KERNELS]; /* there may be no projection */
  int_list watched;                /* the switches on the state */
  feature_list features;
  int instructions;
  const char *source; /* NULL where the interpreter must serve */
  toolchain toolchain;
};

/* Whether a sim at its start needs nothing but these kernels, as far as can be known before `until`. */
bool lane_program_serves(const lane_program *program, cdae_sim *sim, double until);

/* One thread's native code. It gives the interpreter's bits, so it may arrive at any time. */
typedef struct {
  const lane_program *program;
  cache_entry *entry; /* while code is still to come */
  bool ordered;
  long interpreted; /* calls of kernels */
  void *functions[LANE_KERNELS];
} lane_code;

/* Both may fail the pool's trap. The second orders the code once that pays, and takes it when it has come. */
lane_code lane_code_new(pool *pool, const lane_program *program);
void lane_code_update(lane_code *code);

/* The operations that are done in line, on the types `lane` and `mask`; the others go through a function. */
// clang-format off
#define LANE_OPERATIONS(X) \
  X(ADD, 2, (a + b)) \
  X(SUB, 2, (a - b)) \
  X(MUL, 2, (a * b)) \
  X(DIV, 2, (a / b)) \
  X(NEG, 1, (-a)) \
  X(SQRT, 1, lane_sqrt(a)) \
  X(NORM, 1, lane_sqrt(a)) \
  X(INVERSE, 1, ((lane)((mask)(a != 0) & (mask)(1 / a)))) \
  X(GATE, 2, ((lane)((mask)(a != 0) & (mask)(a * b)))) \
  X(POSITIVE, 1, ((lane)(((mask)(a > 0) & (mask)((lane){0} + 1)) | (~(mask)((a > 0) | (a <= 0)) & (mask)a)))) \
  OWN_OPERATIONS(X)
// clang-format on

#endif
