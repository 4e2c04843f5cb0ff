/* Long work: a progress bar on a terminal, and Ctrl-C as a request to stop. */
#ifndef CDAE_CLI_PROGRESS_H
#define CDAE_CLI_PROGRESS_H

#include "cli/request.h"
#include "report/sparklines.h"

typedef struct progress progress;

/* From now until the request ends, SIGINT and SIGTERM only raise a flag; another, a second later, ends the program.
 * The bar appears after a second, if standard error is a terminal and there is no --quiet. A host keeps its own
 * signals, and is asked. */
progress *progress_start(request *request);

/* For one long call that cannot report: shows the line at once, until progress_clear. Ctrl-C still ends the program. */
progress *progress_announce(request *request, const char *line);

/* `share` runs from 0 to 1. Returns whether the user has asked to stop. For one thread at a time. */
bool progress_show(progress *progress, double share);
bool progress_say(progress *progress, const char *line); /* the same with a line of ASCII, for work of unknown length */
bool progress_interrupted(const request *request);

/* Shows the progress of a sim towards `until`, and cancels it when the user asks to stop. */
void progress_watch(progress *progress, cdae_sim *sim, double until);

void progress_clear(progress *progress); /* before anything else is printed */

terminal terminal_of(FILE *stream); /* by its size, NO_COLOR, TERM and the locale's variables */

#endif
