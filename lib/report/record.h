/* What a page, a figure or a terminal is shown of a run: some columns, in bounded memory. */
#ifndef CDAE_REPORT_RECORD_H
#define CDAE_REPORT_RECORD_H

#include "report/envelope.h"
#include "report/families.h"

typedef struct {
  const cdae_model *model;
  family_list families;
  int_list slots; /* t, and then the families' slots in order */
  int left_out;   /* columns */
  envelope envelope;
  double *row;
} record;

record *record_new(pool *pool, const cdae_model *model, family_list families, int most_columns);
void record_add(record *record, const double *slots);

#endif
