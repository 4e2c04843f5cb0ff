#include "kernel/cache.h"

#include "base/text.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* they stop a build with -Og */
#include <xxhash.h>

/* No contraction and no fast-math: the bits must be the interpreter's. */
#define FLAGS "-O1", "-fPIC", "-shared", "-nostartfiles", "-ffp-contract=off", "-fno-math-errno", "-fno-plt", "-w"

static void release(void *argument) {
  cache_entry *entry = argument;
  if (entry->compiling >= 0) close(entry->compiling);
  if (entry->library) dlclose(entry->library);
}

cache_entry *cache_entry_new(pool *pool, const toolchain *toolchain, const cache_key_part *parts, int count) {
  static const char *const flags[] = {FLAGS};
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  XXH3_128bits_update(&state, toolchain->identity, strlen(toolchain->identity));
  for (int i = 0; i < COUNT_OF(flags); i++) XXH3_128bits_update(&state, flags[i], strlen(flags[i]));
  for (int i = 0; i < count; i++) {
    XXH3_128bits_update(&state, &parts[i].size, sizeof parts[i].size);
    if (parts[i].size) XXH3_128bits_update(&state, parts[i].bytes, parts[i].size);
  }
  XXH128_hash_t key = XXH3_128bits_digest(&state);
  const char *path = string_format(pool, "%s/%016llx%016llx.so", toolchain->cache, (unsigned long long)key.high64,
                                   (unsigned long long)key.low64);
  cache_entry *made = NEW(pool, cache_entry, 1);
  *made = (cache_entry){pool, toolchain, path, string_format(pool, "%s.lock", path), key.low64, -1, NULL};
  pool_defer(pool, release, made);
  return made;
}

static bool checksum(int file, off_t size, uint64_t seed, uint64_t *sum) {
  char block[8192];
  *sum = seed;
  for (off_t at = 0; at < size; at += (off_t)sizeof block) {
    size_t wanted = size - at < (off_t)sizeof block ? (size_t)(size - at) : sizeof block;
    if (pread(file, block, wanted, at) != (ssize_t)wanted) return false;
    *sum = XXH64(block, wanted, *sum);
  }
  return size > 0;
}

static bool is_whole(const cache_entry *entry) {
  int file = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  uint64_t found = 0;
  uint64_t stored = 0;
  off_t size = lseek(file, 0, SEEK_END) - (off_t)sizeof stored;
  bool whole = checksum(file, size, entry->seed, &found) &&
               pread(file, &stored, sizeof stored, size) == sizeof stored && found == stored;
  close(file);
  return whole;
}

void *cache_load(cache_entry *entry, const char *symbol) {
  if (!entry->library && is_whole(entry)) entry->library = dlopen(entry->path, RTLD_NOW | RTLD_LOCAL);
  return entry->library ? dlsym(entry->library, symbol) : NULL;
}

bool cache_is_busy(const cache_entry *entry) {
  int file = open(entry->lock, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  bool busy = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return busy;
}

typedef struct {
  const cache_entry *entry;
  const char *text, *source, *output;
} order;

/* From here to `supervise`, the code runs after a fork, and so makes system calls alone. */
static bool write_source(const order *order) {
  int file = open(order->source, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file < 0) return false;
  size_t size = strlen(order->text);
  bool written = write(file, order->text, size) == (ssize_t)size;
  return close(file) == 0 && written;
}

static bool run_compiler(const order *order) {
  const toolchain *toolchain = order->entry->toolchain;
  const char *words[] = {
      toolchain->compiler, FLAGS, toolchain->cpu_flag, "-o", order->output, order->source, "-lm", NULL};
  pid_t compiler = fork();
  if (compiler == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(120); /* outlives the exec, and ends a compiler that hangs */
    execv(words[0], (char *const *)words);
    _exit(127);
  }
  int status = 1;
  return compiler > 0 && waitpid(compiler, &status, 0) == compiler && status == 0;
}

static void publish(const order *order) {
  int file = open(order->output, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  uint64_t sum = 0;
  off_t size = lseek(file, 0, SEEK_END);
  bool sealed = checksum(file, size, order->entry->seed, &sum) && write(file, &sum, sizeof sum) == sizeof sum;
  if (close(file) == 0 && sealed) (void)rename(order->output, order->entry->path);
}

/* Lets go of the host's files, so that a pipe which the host writes to ends when the host does. */
static void keep_only(int done) {
  enum { KEPT = 3 };
  if (done != KEPT) dup2(done, KEPT);
  fcntl(KEPT, F_SETFD, FD_CLOEXEC);
  int nothing = open("/dev/null", O_RDWR);
  for (int file = 0; file < KEPT; file++) dup2(nothing, file);
  if (syscall(SYS_close_range, KEPT + 1, ~0U, 0) == 0) return;
  for (int file = KEPT + 1; file < 65536; file++) close(file);
}

static _Noreturn void supervise(const order *order, int done) {
  setsid();
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  keep_only(done);
  flock(open(order->entry->lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600),
        LOCK_EX); /* only saves work: the files are our own */
  if (!is_whole(order->entry) && write_source(order) && run_compiler(order)) publish(order);
  unlink(order->source);
  unlink(order->output);
  unlink(order->entry->lock);
  _exit(0);
}

void cache_compile(cache_entry *entry, const char *source) {
  const char *own = string_format(entry->pool, "%s%s.%ld.%p", entry->path[0] == '-' ? "./" : "", entry->path,
                                  (long)getpid(), (void *)entry);
  order order = {entry, source, string_format(entry->pool, "%s.c", own), own};
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before); /* the host's handlers must not run in its copy */
  pid_t middle = fork();
  if (middle == 0) { /* a grandchild leaves no zombie with the host */
    if (fork() == 0) supervise(&order, ends[1]);
    _exit(0);
  }
  if (middle > 0) waitpid(middle, NULL, 0);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  close(ends[1]);
  entry->compiling = ends[0];
}

bool cache_finished(cache_entry *entry, bool wait) {
  if (entry->compiling < 0) return true;
  struct pollfd watched = {.fd = entry->compiling, .events = POLLIN};
  int ready = 0;
  do ready = poll(&watched, 1, wait ? -1 : 0);
  while (ready < 0 && errno == EINTR);
  if (ready == 0) return false;
  close(entry->compiling);
  entry->compiling = -1;
  return true;
}
