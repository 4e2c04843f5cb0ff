/* The drift and the error of a run, against a tight reference. */
#ifndef CDAE_STUDY_DRIFT_H
#define CDAE_STUDY_DRIFT_H

#include "solve/sim.h"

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

/* In reference.c. With no slots, the coordinates are compared. Leaves the sim at its start. */
cdae_reference *reference_new(cdae_sim *sim, double until, double every, const int *slots, int count,
                              cdae_error *error);

/* Keeps a failure as the sim's error. */
cdae_status drift_measure(cdae_sim *sim, const cdae_reference *reference, double *largest, cdae_measure_callback row,
                          void *user);

#endif
