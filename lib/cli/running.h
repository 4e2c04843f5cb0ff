/* A simulation from its flags to all its outputs, for the commands that give a motion. */
#ifndef CDAE_CLI_RUNNING_H
#define CDAE_CLI_RUNNING_H

#include "cli/request.h"

extern const flag run_flags[]; /* --summary, --verify, --stats */

/* Also reads time_flags, accuracy_flags, solver_flags, column_flags and output_flags. */
void run_and_report(request *request, const cdae_model *model);

#endif
