/* What a sweep's rows came from, as one line of three hashes: of the model, its data and the flags. --resume goes on
 * only from rows of the same origin. */
#ifndef CDAE_CLI_SWEEP_ORIGIN_H
#define CDAE_CLI_SWEEP_ORIGIN_H

#include "cli/request.h"

const char *origin_of(const request *request, const cdae_model *model);

/* Such as "the model has changed", or NULL if they are the same. */
const char *origin_difference(const char *stored, const char *now);

/* Unfinished rows have their origin in a file beside them, which every file system allows. A finished file has it in an
 * extended attribute where there are such, so that nothing is left lying about. NULL if there is none. */
const char *origin_read_file(pool *pool, const char *path);
const char *origin_read_attribute(pool *pool, const char *path);

bool origin_write_file(pool *pool, const char *path, const char *origin); /* sets errno on a failure */
void origin_write_attribute(int file, const char *origin);

#endif
