/* `equilibrium --along`: the rows, the plot and the page of a branch. */
#ifndef CDAE_CLI_ALONG_H
#define CDAE_CLI_ALONG_H

#include "cli/request.h"

/* `slots` are the columns, after t. */
void along_report(request *request, const cdae_model *model, int_list slots);

#endif
