/* The model and the simulation that a request describes. The request's pool frees them. */
#ifndef CDAE_CLI_SESSION_H
#define CDAE_CLI_SESSION_H

#include "base/embedded.h"
#include "cli/request.h"

extern const embedded_file shipped_models[];

extern const flag time_flags[];     /* --until, --every */
extern const flag accuracy_flags[]; /* --tol, --form, --baumgarte */
extern const flag solver_flags[];   /* the other options of a sim */
extern const flag column_flags[];   /* --columns */

/* The shipped model that a name means, or NULL if it means a file. Fails if it means neither. */
const embedded_file *session_shipped(pool *pool, const char *name);

const cdae_model *session_model(request *request); /* with --add and --set */

cdae_sim *session_sim(request *request, const cdae_model *model);
void session_options(request *request, cdae_sim *sim, const flag *flags); /* those of `flags` that were given */

/* Fails with the sim's error unless the status is CDAE_OK. */
void session_check(request *request, const cdae_sim *sim, cdae_status status);

double session_until(request *request, cdae_sim *sim);
double session_every(const request *request); /* 0 for the default */

/* The slots that --columns selects, with t first, or all columns. */
int_list session_columns(request *request, const cdae_model *model);

void session_warn(const request *request, const char *warning);

/* Prints the sim's warnings from `*printed` on, and counts them there. */
void session_print_warnings(const request *request, const cdae_sim *sim, int *printed);

#endif
