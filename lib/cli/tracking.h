/* The flags that ask a model to hold a pose or to follow a motion. */
#ifndef CDAE_CLI_TRACKING_H
#define CDAE_CLI_TRACKING_H

#include "cli/request.h"

extern const flag track_flags[]; /* --track, --free */

/* The model of inverse dynamics if --track is given, else `model`. */
const cdae_model *session_tracked(request *request, const cdae_model *model);

/* These print their warnings, and the request's pool frees them. */
const cdae_point *session_equilibrium(request *request, cdae_sim *sim);
const cdae_point *session_present(request *request, cdae_sim *sim);

#endif
