#include "kernel/child.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child keeps none of the host's files, so that a pipe which the host writes to ends when the host does. Not every
 * C library has an action that closes them all, so they are listed. */
static int drop_files(posix_spawn_file_actions_t *actions) {
  int error = 0;
  DIR *open_files = opendir("/proc/self/fd");
  for (const struct dirent *each = NULL; open_files && !error && (each = readdir(open_files));) {
    int file = (int)strtol(each->d_name, NULL, 10);
    if (file > STDERR_FILENO && file < sysconf(_SC_OPEN_MAX) && fcntl(file, F_GETFD) == 0)
      error = posix_spawn_file_actions_addclose(actions, file);
  }
  if (open_files) closedir(open_files);
  for (int file = 0; file <= STDERR_FILENO && !error; file++)
    error = posix_spawn_file_actions_addopen(actions, file, "/dev/null", O_RDWR, 0);
  return error;
}

/* In a session of its own, the host's Ctrl-C does not reach it. */
static int spawn(pid_t *made, const char *const *words) {
  sigset_t all;
  sigset_t none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  int error = drop_files(&actions);
  if (!error) error = posix_spawn(made, "/bin/sh", &actions, &attributes, (char *const *)words, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

/* This also returns at the child's end if the host ignores SIGCHLD, or collects every child itself. */
static void *wait_for(void *process) {
  waitpid((pid_t)(intptr_t)process, NULL, 0);
  return NULL;
}

int child_start(child *child, const char *const *words) {
  pid_t process = 0;
  int error = spawn(&process, words);
  if (error) return error;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); /* the host's signals must not go to the new thread */
  error =
      pthread_create(&child->waiter, NULL, wait_for, (void *)(intptr_t)process); // NOLINT(performance-no-int-to-ptr)
  if (error && kill(-process, SIGKILL) == 0) waitpid(process, NULL, 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (!error) child->parent = getpid();
  return error;
}

/* A copy of the host that fork has made since has neither the child nor the thread. */
static bool is_running(const child *child) { return child->parent && child->parent == getpid(); }

bool child_finished(child *child, bool wait) {
  if (is_running(child) && (wait ? pthread_join : pthread_tryjoin_np)(child->waiter, NULL) != 0) return false;
  child->parent = 0;
  return true;
}

/* The thread will return into this code, so from now on a dlclose must leave it in place. */
static void stay_loaded(void) {
  static const char here = 0;
  Dl_info library;
  if (dladdr(&here, &library) && !dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
    (void)dlerror(); /* it is the program itself */
}

void child_let_go(child *child) {
  if (child_finished(child, false)) return;
  stay_loaded();
  pthread_detach(child->waiter);
  child->parent = 0;
}
