/* A draft is a temporary file that replaces its target in one step, by a rename. Where the file system allows, it has
 * no name while it is written, so even a killed process leaves nothing behind. Failures return false, with errno
 * set. */
#ifndef CDAE_CLI_DRAFT_H
#define CDAE_CLI_DRAFT_H

#include "base/pool.h"
#include <stdbool.h>

typedef struct {
  const char *target;    /* with links followed */
  const char *temporary; /* the name that it has, or will have, beside the target */
  int file;
  bool is_named, replaces;
  bool is_lasting; /* it stays under its temporary name if it is never published */
} draft;

/* Where a write to `path` would land, as one absolute path. */
const char *draft_target(pool *pool, const char *path);

/* N if `path` leads through a name such as /dev/fd/N, which stands for a file that some process has open; else -1. */
int draft_descriptor(pool *pool, const char *path);

draft *draft_open(pool *pool, const char *target); /* NULL on failure; the pool discards it */

/* From now on the draft is the open `file` at `path`, and outlasts a failure. */
void draft_take_over(draft *draft, int file, const char *path);

bool draft_would_replace(const draft *draft); /* a file that is not empty */

/* Does everything that a full disk can make fail. The draft is then complete, under its temporary name. */
bool draft_finish(draft *draft);
bool draft_publish(draft *draft);

#endif
