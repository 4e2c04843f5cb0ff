/* A program that runs the commands in its own process, as the Python package does. A command then prints nothing and
 * catches no signal. It gets its model from the host, and writes to the host what would have gone to the terminal. */
#ifndef CDAE_CLI_HOST_H
#define CDAE_CLI_HOST_H

#include "cli/output.h"

enum { HOST_STREAMS = 6 };

typedef struct host {
  const cdae_model *model;     /* --set and --add are in it already */
  FILE *streams[HOST_STREAMS]; /* by the bit of each format; those that are NULL, or not the command's, get nothing */
  FILE *numbers;               /* the rows of a motion or a branch as doubles, which the JSON then leaves out */
  FILE *stats;                 /* unless --stats names a file */
  FILE *warnings;              /* each ends with a 0 */
  bool (*stops)(void *user);   /* whether to cancel; is asked often, on the caller's thread */
  cdae_status (*equip)(void *user, cdae_sim *sim); /* gets each new sim */
  void *user;
} host;

/* `words` are a whole command line. The command closes none of the streams. */
cdae_status host_perform(const host *host, int count, char *const *words, cdae_error *error);

#endif
