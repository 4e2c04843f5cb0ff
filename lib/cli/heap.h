#ifndef CDAE_CLI_HEAP_H
#define CDAE_CLI_HEAP_H

/* Sets malloc up for a short-lived process. The library leaves that to the program that links it. */
void heap_prepare(void);

#endif
