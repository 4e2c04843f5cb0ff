/* Seeded random models of bodies and joints. */
#ifndef CDAE_TESTS_RANDOM_LINKAGE_H
#define CDAE_TESTS_RANDOM_LINKAGE_H

#include <stdbool.h>
#include <stdint.h>

enum { MOST_FREEDOMS = 400 };

/* Its bodies are b1, b2 and so on. It has the parameters `heavy`, `stiff` and `stretch`, and the input `u`. */
typedef struct {
  char text[1 << 16];
  uint64_t seed;
  int bodies, joints, freedoms;
  char freedom_names[MOST_FREEDOMS][24]; /* of the angles and slides */
  bool is_tree;                          /* with no loop and no constraint */
} linkage;

/* A large one is always a tree, with enough links to run as loops. The caller frees it. */
linkage *random_linkage(uint64_t seed, bool is_large);

#endif
