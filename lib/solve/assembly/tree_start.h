/* Assembly, for a formulation in a tree's coordinates. What users may hold, and how the rest follows, is said in the
 * bodies' own coordinates. So an assembly in those serves wherever the answer is not plain. */
#ifndef CDAE_SOLVE_TREE_START_H
#define CDAE_SOLVE_TREE_START_H

#include "solve/assembly/assemble.h"
#include "solve/dynamics/scales.h"

typedef struct tree_start tree_start;

tree_start *tree_start_new(pool *pool, workspace *ws, const options *options, run_log *log);

/* As `assemble`; the assembly's arrays are in the source's coordinates. */
void tree_start_assemble(tree_start *self, const assembly *assembly);

/* Whether the last assembly needed only the tree. And just after it, an assembler of the absolute formulation that has
 * made it too. */
bool tree_start_was_plain(const tree_start *self);
assembler *tree_start_absolute_assembler(tree_start *self, const assembly *assembly);

/* The scales of the absolute formulation, whose workspace is at the state that the tree's has. */
const scales *tree_start_absolute_scales(tree_start *self);

#endif
