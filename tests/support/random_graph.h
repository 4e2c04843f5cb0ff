/* Seeded random expressions, each with a value that is worked out apart from the graph and its simplifications. */
#ifndef CDAE_TESTS_RANDOM_GRAPH_H
#define CDAE_TESTS_RANDOM_GRAPH_H

#include "expr/graph.h"
#include <stdint.h>

/* The variables are t, three coordinates, three rates and a parameter. x also has room for the accelerations. */
enum { RANDOM_VARIABLES = 8, RANDOM_SLOTS = 11, RANDOM_STEPS = 40 };

typedef struct {
  graph *graph;
  layout layout;
  int slots[RANDOM_VARIABLES]; /* of the variables, in x */
  double x[RANDOM_SLOTS];
  node nodes[RANDOM_STEPS]; /* the variables come first */
  double values[RANDOM_STEPS];
} random_graph;

/* Every operand stays well inside its operation's domain, and away from its switch. */
random_graph random_graph_new(pool *pool, uint64_t *seed);

/* The values of all nodes, at the present x. */
double *random_graph_evaluate(pool *pool, const random_graph *made);

#endif
