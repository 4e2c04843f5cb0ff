/* What a sweep's rows came from, as one line of three hashes: of the model, its data and the flags. --resume goes on
 * only from rows of the same origin. */
#ifndef CDAE_CLI_SWEEP_ORIGIN_H
#define CDAE_CLI_SWEEP_ORIGIN_H

#include "cli/request.h"

const char *origin_of(const request *request, const cdae_model *model);

/* Such as "the model has changed", or NULL if they are the same. */
const char *origin_difference(const char *stored, const char *now);

/* The origin of a journal is kept in a file beside it, which works on every file system. That of a finished file is
 * kept in an extended attribute, if the file system has those, so that no extra file is left. Reading gives NULL if
 * there is none. */
const char *origin_read_file(pool *pool, const char *path);
const char *origin_read_attribute(pool *pool, const char *path);

bool origin_write_file(pool *pool, const char *path, const char *origin); /* sets errno on a failure */
void origin_write_attribute(int file, const char *origin);

#endif
