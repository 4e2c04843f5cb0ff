/* The files that a request reads, or would read with other constants. No output may replace or hide one. */
#ifndef CDAE_CLI_INPUTS_H
#define CDAE_CLI_INPUTS_H

#include "cli/request.h"

/* Fills the request's data_files from the strings in the model's text and in the flags. */
void inputs_find(request *request, const cdae_model *model);

/* Why nothing may be written to `path`, as the rest of a sentence about it; or NULL. "-" is standard output. */
const char *inputs_objection(const request *request, const char *path);

#endif
