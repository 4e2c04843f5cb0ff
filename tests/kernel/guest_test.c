/* The compiler starts without harm to any host. */
#include "kernel/cache.h"
#include "support/scratch_pool.h"
#include "support/shell.h"
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(guest, .timeout = 180);

static const char source[] = "int answer = 42;";

/* ./waiting is a compiler that goes on only when the file `go` exists. Its date is part of the key. */
static cache_entry *new_entry(pool *pool) {
  if (access(scratch_path("waiting"), F_OK) != 0)
    scratch_write("waiting", "#!/bin/sh\ncd \"${0%/*}\"\n"
                             "for i in $(seq 3000); do test -e go && break; sleep 0.02; done; exec cc \"$@\"\n");
  cr_assert_eq(shell("chmod +x waiting").status, 0);
  setenv("CC", scratch_path("waiting"), 1);
  setenv("CDAE_CACHE", scratch_path("cache"), 1);
  toolchain found = toolchain_find(pool, 2);
  return cache_entry_new(pool, CLONE(pool, toolchain, &found, 1), NULL, 0);
}

static void expect_answer(cache_entry *entry) {
  const int *answer = cache_load(entry, "answer");
  cr_expect(answer && *answer == 42, "%s", cache_failure(entry));
}

static int forks;
static void count_fork(void) { forks++; }

/* OpenBLAS has such a handler, which ends its threads under the feet of whoever is using them. */
POOL_TEST(guest, no_fork_handler_of_the_host_runs) {
  cache_entry *entry = new_entry(pool);
  scratch_write("go", "");
  pthread_atfork(count_fork, count_fork, NULL);
  cache_compile(entry, source);
  cache_finished(entry, true);
  cr_expect_eq(forks, 0);
  expect_answer(entry);
}

static bool has_children(void) { return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0; }

/* A subreaper inherits orphans, as a container's first process does. This one collects none. */
POOL_TEST(guest, a_host_that_inherits_orphans_gets_no_zombie) {
  cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
  struct pool *brief = pool_child(pool);
  cache_entry *later = new_entry(pool);
  cache_compile(new_entry(brief), source);
  pool_free(brief);
  cr_expect(has_children());
  scratch_write("go", "");
  for (int look = 0; look < 6000 && has_children(); look++) usleep(10000);
  cr_expect_not(has_children());
  expect_answer(later);
}

POOL_TEST(guest, the_compiler_holds_no_pipe_of_the_host) {
  cache_entry *entry = new_entry(pool);
  int ends[2];
  cr_assert_eq(pipe(ends), 0);
  cache_compile(entry, source);
  close(ends[1]);
  cr_expect_eq(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, 10000), 1);
  cr_expect_not(cache_finished(entry, false));
  scratch_write("go", "");
  cache_finished(entry, true);
  expect_answer(entry);
}

POOL_TEST(guest, a_limit_on_the_size_of_files_does_not_kill_the_host) {
  cache_entry *entry = new_entry(pool);
  struct rlimit before;
  cr_assert_eq(getrlimit(RLIMIT_FSIZE, &before), 0);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
  cache_compile(entry, source);
  setrlimit(RLIMIT_FSIZE, &before);
  cr_expect(cache_finished(entry, true));
  EXPECT_CONTAINS(cache_failure(entry), strerror(EFBIG));
}

POOL_TEST(guest, the_compiler_outlasts_the_command) {
  new_entry(pool);
  outcome done = shell("cdae run delta_robot --until 200 | wc -l && ls cache/*.c >/dev/null && touch go && "
                       "for i in $(seq 600); do ls cache | grep -qv '\\.so$' || break; sleep 0.1; done; "
                       "cdae run delta_robot --until 0.1 --stats - -o rows.csv");
  EXPECT_CONTAINS(done.out, "\"native\"");
}

POOL_TEST(guest, the_host_may_change_its_working_folder) {
  new_entry(pool);
  scratch_write("go", "");
  cr_assert_eq(chdir(scratch_path("")), 0);
  setenv("CC", "./waiting", 1);
  setenv("CDAE_CACHE", "cache", 1);
  toolchain found = toolchain_find(pool, 2);
  cr_assert_eq(chdir("cache"), 0);
  cache_entry *entry = cache_entry_new(pool, &found, NULL, 0);
  cache_compile(entry, source);
  cache_finished(entry, true);
  expect_answer(entry);
}

Test(guest, a_compiler_with_arguments_is_explained) {
  EXPECT_CONTAINS(shell("CC='cc -O2' cdae run pendulum --engine native").err, "CC takes no arguments");
}

Test(guest, a_failing_compiler_has_its_message_shown) {
  static const char *const commands[] = {"run pendulum", "sweep pendulum --vary m=1,2,3,4 --solver rk"};
  scratch_write("broken", "#!/bin/sh\necho 'ld: cannot find -lm' >&2; exit 1\n");
  for (int i = 0; i < COUNT_OF(commands); i++) {
    outcome done = shell("chmod +x broken; CC=$PWD/broken CDAE_CACHE=$PWD/cache cdae %s --engine native", commands[i]);
    cr_expect_eq(done.status, 1);
    EXPECT_CONTAINS(done.err, "ld: cannot find -lm");
  }
}

Test(guest, a_library_that_does_not_load_has_its_cause_shown) {
  scratch_write("other", "#!/bin/sh\nwhile [ \"$1\" != -o ]; do shift; done; seq 100 >\"$2\"\n");
  EXPECT_CONTAINS(shell("chmod +x other; CC=$PWD/other CDAE_CACHE=$PWD/cache cdae run pendulum --engine native").err,
                  "invalid ELF header");
}
