/* A shell script that runs beside the host program, and disturbs it as little as can be. It starts by posix_spawn,
 * which copies no memory and calls none of the host's fork handlers; OpenBLAS's would hang a host that is using it. A
 * thread waits for its end, so it leaves no zombie, even where no init process would take one. It may outlive the host.
 */
#ifndef CDAE_KERNEL_CHILD_H
#define CDAE_KERNEL_CHILD_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/types.h>

typedef struct {
  pid_t parent; /* 0 while nothing runs */
  pthread_t waiter;
} child;

/* `words` are the arguments of /bin/sh, from its own name to a NULL. Returns 0, or an errno. */
int child_start(child *child, const char *const *words);

bool child_finished(child *child, bool wait);
void child_let_go(child *child); /* it runs on */

#endif
