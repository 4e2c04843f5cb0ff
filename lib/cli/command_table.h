/* All the commands. */
#ifndef CDAE_CLI_COMMAND_TABLE_H
#define CDAE_CLI_COMMAND_TABLE_H

#include "cli/request.h"

const command *command_at(int index); /* in the order of the help; NULL after the last */
const command *command_named(pool *pool, const char *name);

#endif
