/* The consistent start of a mechanism with bodies. It is reached from a known pose, along the mechanism's own branch.
 */
#ifndef CDAE_SOLVE_ASSEMBLE_H
#define CDAE_SOLVE_ASSEMBLE_H

#include "solve/start/start.h"

typedef struct assembler assembler;

typedef struct {
  const double *from;   /* q and v of the bodies and joints: as built, or as they were before the sets */
  const double *wanted; /* the model's start_count values */
  const bool *held;     /* of those */
  bool is_first;        /* so that the model's own guesses count */
  bool joints_only;     /* the model's own constraints may stay unmet */
} assembly;

assembler *assembler_new(pool *pool, plant *plant, starter *starter);

/* Sets q and v in the plant, or fails with CDAE_ERROR_START. */
void assemble(assembler *assembler, const assembly *assembly);

#endif
