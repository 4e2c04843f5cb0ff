/* The columns that --sensitivity adds to a run. */
#ifndef CDAE_CLI_DERIVATIVES_H
#define CDAE_CLI_DERIVATIVES_H

#include "cli/rows.h"

extern const flag sensitivity_flags[];

typedef struct {
  cdae_sim *sim;
  int choices, slot_count;
  int_list slots; /* the columns that have derivatives */
  double *all;
} derivatives;

/* Chooses what the flag names, and adds the columns to the rows. Without the flag, `choices` is 0. */
derivatives derivatives_start(request *request, const cdae_model *model, cdae_sim *sim, rows *rows);

/* Fills those columns for the next row, from the sim's row callback. */
cdae_status derivatives_fill(const derivatives *self, rows *rows);

#endif
