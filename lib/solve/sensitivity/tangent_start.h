/* How an assembled state changes with what was wanted of it, and with the parameters. */
#ifndef CDAE_SOLVE_TANGENT_START_H
#define CDAE_SOLVE_TANGENT_START_H

#include "kernel/differential.h"
#include "solve/assembly/assemble.h"

typedef struct tangent_start tangent_start;

typedef struct {
  const assembly *assembly; /* that the assembler has just made */
  const changes *given;     /* the rows of the time and of the constants, in the layout of any formulation */
  const double *wanted;     /* a row for each of the assembly's values */
  const double *from;       /* within a restart, the rows of the y that it began from; else NULL */
  int count;                /* of directions */
  const char *const *names;
  const int *starts;   /* of each direction: the index of the start that it changes, or -1 */
  const double *sizes; /* of each direction: the size of the value that it changes, above 0 */
} start_changes;

tangent_start *tangent_start_new(pool *pool, assembler *assembler, const changes *given);

/* Returns the rows of y, in the assembler's coordinates. Fails by name where the start cannot follow a direction.
 * Within a restart only a sum of directions need meet the constraints, so that is for the caller to check. */
const double *tangent_start_find(tangent_start *self, const start_changes *request);

#endif
