/* --verify. */
#ifndef CDAE_CLI_VERIFY_H
#define CDAE_CLI_VERIFY_H

#include "cli/request.h"
#include "report/json.h"

typedef struct {
  const cdae_model *model;
  double *errors; /* by column; NULL if the run was not verified */
} verification;

/* Estimates the errors into `out`, and tells the user the largest. */
cdae_status verify_and_tell(request *request, cdae_sim *sim, double until, double every, verification *out);

/* The member "error" of the statistics, if there is one. */
void verification_write(json *json, const verification *verification);

#endif
