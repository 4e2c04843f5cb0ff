/* The limits that docs/language.md states. A model that passes one is refused with CDAE_ERROR_LIMIT, before it can
 * use up the memory or run for hours. */
#ifndef CDAE_BASE_LIMITS_H
#define CDAE_BASE_LIMITS_H

enum {
  LIMIT_MODEL_BYTES = 16 << 20,
  LIMIT_MAP_SIDE = 300, /* points along the shorter side of a map; each is a term of its expression */
  LIMIT_TABLE_BYTES = 256 << 20,
  LIMIT_NESTING = 1000, /* open brackets; also open loops */
  LIMIT_NAME_BYTES = 1000,
  LIMIT_ARGUMENTS = 1000, /* of a function */
  LIMIT_INCLUDES = 1000,  /* files */
  LIMIT_INCLUDED_BYTES = 64 << 20,
  LIMIT_USE_DEPTH = 100, /* uses within uses */
  LIMIT_USES = 100000,
  LIMIT_UNKNOWNS = 300000,     /* each of: coordinates, constraint rows, states, inputs */
  LIMIT_ABSOLUTE_ROWS = 60000, /* of a tree in its bodies' own coordinates; more would only reach LIMIT_NODES slowly */
  LIMIT_ENTRIES = 1000000,     /* of one vector or matrix; also parameters and outputs in all */
  LIMIT_LOOP_PASSES = 1000000,
  LIMIT_READING_WORK = 50000000,   /* operations on entries while a model is read */
  LIMIT_NODES = 16000000,          /* of the expression graph */
  LIMIT_GRAPH_VISITS = 250000000,  /* nodes visited by all derivatives together */
  LIMIT_MATRIX_ENTRIES = 10000000, /* nonzeros in one matrix of derivatives */
  LIMIT_TOUCHING_ROWS = 1500,      /* of contacts that act on each other at one time; the work goes as the cube */
  LIMIT_DERIVATIVES = 10000000,    /* slots, times the values that a run is differentiated by */
  LIMIT_FREE = 1000,               /* names that a fit finds */
  LIMIT_FIT_NUMBERS = 30000000,    /* in the triangles of one point of a fit */
  LIMIT_OPTIMIZED_UNKNOWNS = 1000, /* of one instant: the state, its rates, the multipliers and all that is free */
  LIMIT_MESH_INTERVALS = 4000,
  LIMIT_ROWS = 1000000000 /* of a result */
};

#endif
