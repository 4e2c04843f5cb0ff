/* What a page, a figure or a terminal is shown of a run: some columns, in bounded memory. */
#ifndef CDAE_REPORT_RECORD_H
#define CDAE_REPORT_RECORD_H

#include "report/envelope.h"
#include "report/families.h"
#include "report/reach.h"

typedef struct {
  const cdae_model *model;
  family_list families;
  int_list slots; /* t, and then the families' slots in order */
  int left_out;   /* columns */
  envelope envelope;
  reach *reach; /* by the same columns */
  double *row;
} record;

/* `until` is when the sim's run is meant to end. */
record *record_new(pool *pool, cdae_sim *sim, double until, family_list families, int most_columns);
void record_add(record *record, const double *slots); /* from the sim's row callback */

/* A sim at its start, to record the same run again. NULL if it has a caller's law, which may remember the first run. */
cdae_sim *record_second_sim(pool *pool, const cdae_sim *sim);

#endif
