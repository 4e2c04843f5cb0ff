/* What the studies that use threads have in common. */
#ifndef CDAE_BASE_THREADS_H
#define CDAE_BASE_THREADS_H

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>
#include <unistd.h>

enum { MOST_THREADS = 1024 };

static inline int usable_cores(void) {
  cpu_set_t allowed;
  long count = sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
  return count > 1 ? (int)count : 1;
}

/* The thread blocks all signals, so that the host's handlers run on its own threads. False if it has not started. */
static inline bool thread_start(pthread_t *id, void *(*work)(void *), void *argument) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = pthread_create(id, NULL, work, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return started;
}

/* As pthread_cond_wait, but returns soon enough that a monitor can be called many times a second. */
static inline void thread_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *lock) {
  enum { WAIT_NANOSECONDS = 20000000 };
  struct timespec until = {0};
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_sec += (until.tv_nsec + WAIT_NANOSECONDS) / 1000000000;
  until.tv_nsec = (until.tv_nsec + WAIT_NANOSECONDS) % 1000000000;
  pthread_cond_timedwait(condition, lock, &until);
}

#endif
