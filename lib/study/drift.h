/* The drift and the error of a run, against a tight reference. */
#ifndef CDAE_STUDY_DRIFT_H
#define CDAE_STUDY_DRIFT_H

#include "solve/sim.h"
#include <cdae/cdae.h>

struct cdae_reference {
  trap trap; /* only while it is made */
  pool *pool;
  const cdae_model *model;
  double until, every;
  int_list slots;   /* t, the energy, and then those compared */
  double_list rows; /* of these slots */
  bool stopped;     /* by a `stop when` */
  cdae_error failure;
  long steps;
  double tol, t, natural_rate;
  double own[CDAE_MEASURE_COUNT]; /* of a run ten times looser */
};

/* reference.c. `reference` has its trap, pool and times. */
void reference_make(cdae_reference *reference, cdae_sim *sim, const int *slots, int count);

/* Keeps a failure as the sim's error. */
cdae_status drift_measure(cdae_sim *sim, const cdae_reference *reference, double *largest, cdae_measure_callback row,
                          void *user);

#endif
