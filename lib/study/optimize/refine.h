/* Judges a solved course by its checking run and by estimates of its error, and plans the next mesh. */
#ifndef CDAE_STUDY_REFINE_H
#define CDAE_STUDY_REFINE_H

#include "study/optimize/check.h"

/* Each miss is in its tolerances, so it passes at 1 or less. */
typedef struct verdict {
  double run;     /* the run's cost, and its conditions where the program has met them: the method's own error */
  double between; /* the conditions of all times, between the points */
  double gain;    /* what finer inputs and smaller margins would save */
  int worst;      /* the condition that misses most, or NO_OWNER */
  bool is_blunt;  /* some jump of an input is smeared, or has not been free to move */
  bool is_coarse; /* some interval is too long to follow the motion at all */
} verdict;

typedef struct {
  const course *course;
  const units *units;
  const check *check; /* NULL to go by the estimates alone */
  double accuracy;    /* of the cost */
  double tolerance;   /* of the conditions */
  bool seeks_jumps;
  bool lags;        /* the last mesh was refined for the run, so that this is slower than it should be */
  bool has_settled; /* the last mesh was refined for its cost, and this one has the same */
} refinement;

/* Returns the same motion on the next mesh, or NULL if the answer holds. */
course *refine(pool *pool, const refinement *how, verdict *verdict);

#endif
