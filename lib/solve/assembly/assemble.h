/* Finds the state on the constraints that is nearest to what is wanted. A mechanism with bodies is
 * led there from a known pose, so that it keeps to its own branch. */
#ifndef CDAE_SOLVE_ASSEMBLE_H
#define CDAE_SOLVE_ASSEMBLE_H

#include "model/sizing.h"
#include "solve/assembly/continuation.h"
#include "solve/log.h"

typedef struct assembler assembler;

typedef struct {
  const double *from;   /* q and v of the bodies and joints: as built, or as they were before the sets */
  const double *wanted; /* the model's start_count values */
  const bool *held;     /* of those */
  bool is_first;        /* so that the model's own guesses count */
  bool joints_only;     /* the model's own constraints may stay unmet */
} assembly;

assembler *assembler_new(pool *pool, workspace *ws, sizing *sizing, run_log *log);

/* Sets q and v in the workspace, or fails with CDAE_ERROR_START. */
void assemble(assembler *assembler, const assembly *assembly);

/* Moves the workspace's own q or v onto the constraints, with nothing held. It fails likewise. */
void assemble_nearest(assembler *assembler, bool positions, bool rates);

/* The problem as the last assembly has left it: that of the positions or the rates, or NULL if there are no bodies. */
const continuation *assembler_level(const assembler *assembler, bool rates);
const double *assembler_rows(const assembler *assembler, bool rates); /* 1 for each that it has met, walls too */
workspace *assembler_workspace(const assembler *assembler);

/* Where an unknown lies among the model's start values; -1 for the turn of a spherical joint. */
int assembler_start_index(const continuation *path, int unknown);

#endif
