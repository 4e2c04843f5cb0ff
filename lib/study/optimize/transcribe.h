/* The problem on one mesh as a nonlinear program, and its solution. */
#ifndef CDAE_STUDY_TRANSCRIBE_H
#define CDAE_STUDY_TRANSCRIBE_H

#include "study/optimize/ipopt.h"
#include "study/optimize/units.h"

typedef struct {
  const units *units;
  double accuracy;
  /* The program minimises the sum of these weights times the cost and the conditions' misses, each in its own size. If
   * the second is above 0 it is elastic; else there may be no misses. */
  double cost_weight, miss_weight;
  double barrier; /* see ipopt.h */
  double tolerance;
  bool condenses; /* see condense.h */
  bool (*goes_on)(void *user, double cost, double violation);
  void *user;
} transcription;

/* Starts from the course, and leaves the last iterate in it. */
nlp_outcome transcribe_and_solve(course *course, const transcription *how);

#endif
