/* Reads the cost and the conditions of an optimisation against a model's names. Each `integral(…)` in them becomes a
 * new state of the mechanism, whose list of states must be its own. The texts must last as long as the mechanism. */
#ifndef CDAE_LANG_GOALS_H
#define CDAE_LANG_GOALS_H

#include "lang/read.h"

/* One entry of A = B, A <= B or A >= B. */
typedef struct {
  node sides[2];
  const char *texts[2]; /* of the sides, each with the entry's index if it is an array */
  int sense;            /* 0 for an equality; else sense * (A - B) <= 0 */
} comparison;
typedef LIST(comparison) comparison_list;

/* `name` is the text's file in messages. Comparisons may chain, as in 0 <= x <= 1, and be joined by `and`. */
comparison_list read_comparisons(scope *scope, const char *name, const char *text);
node read_cost(scope *scope, const char *name, const char *text);

#endif
