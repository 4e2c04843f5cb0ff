#include "kernel/cache.h"

#include "base/text.h"
#include "kernel/checksum.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* they stop a build with -Og */
#include <xxhash.h>

/* No contraction and no fast-math: the bits must be the interpreter's. */
#define FLAGS "-O1", "-fPIC", "-shared", "-nostartfiles", "-ffp-contract=off", "-fno-math-errno", "-fno-plt", "-w"

static void release(void *argument) {
  cache_entry *entry = argument;
  child_let_go(&entry->compiler);
  if (entry->library) dlclose(entry->library);
}

cache_entry *cache_entry_new(pool *pool, const toolchain *toolchain, const cache_key_part *parts, int count) {
  static const char *const flags[] = {FLAGS, "cksum"}; /* a release that seals otherwise gets other keys */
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
  const char *name =
      string_format(pool, "%016llx%016llx", (unsigned long long)key.high64, (unsigned long long)key.low64);
  const char *path = string_format(pool, "%s/%s.so", toolchain->cache, name);
  cache_entry *made = NEW(pool, cache_entry, 1);
  *made = (cache_entry){
      .pool = pool, .toolchain = toolchain, .key = name, .path = path, .lock = string_format(pool, "%s.lock", path)};
  pool_defer(pool, release, made);
  return made;
}

typedef enum { ENTRY_ABSENT, ENTRY_DAMAGED, ENTRY_WHOLE } condition;

static condition condition_of(const cache_entry *entry) {
  enum { KEY_DIGITS = 32, SUM_DIGITS = 10, SEAL = KEY_DIGITS + SUM_DIGITS };
  int file = open(entry->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return errno == ENOENT ? ENTRY_ABSENT : ENTRY_DAMAGED;
  char stored[SEAL];
  char wanted[SEAL + 1];
  uint32_t sum = 0;
  off_t size = lseek(file, 0, SEEK_END);
  bool is_read =
      size > SEAL && checksum_of(file, size - SUM_DIGITS, &sum) && pread(file, stored, SEAL, size - SEAL) == SEAL;
  close(file);
  format_into(wanted, sizeof wanted, "%s%010u", entry->key, sum);
  return is_read && memcmp(stored, wanted, SEAL) == 0 ? ENTRY_WHOLE : ENTRY_DAMAGED;
}

void *cache_load(cache_entry *entry, const char *symbol) {
  if (!entry->library && condition_of(entry) == ENTRY_WHOLE) {
    entry->library = dlopen(entry->path, RTLD_NOW | RTLD_LOCAL);
    if (!entry->library) format_into(entry->problem, sizeof entry->problem, "%s", dlerror());
  }
  return entry->library ? dlsym(entry->library, symbol) : NULL;
}

bool cache_is_busy(const cache_entry *entry) {
  int file = open(entry->lock, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return false;
  bool busy = flock(file, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(file);
  return busy;
}

/* Compiles, seals and publishes, so that the entry gets finished even if the host ends first. The lock only saves work,
 * since the other files are this order's own. `command -p` finds the system's tools whatever the host's PATH is. */
static const char script[] = "entry=$1 key=$2 own=$3 damaged=$4; shift 4\n"
                             "command exec 3>>\"$entry.lock\" && command -p flock 3\n"
                             "if [ -n \"$damaged\" ] || [ ! -e \"$entry\" ]; then\n"
                             "  if {\n"
                             "    command -p timeout 120 \"$@\" -o \"$own\" \"$own.c\" -lm 3>&- && [ -s \"$own\" ] &&\n"
                             "      printf %s \"$key\" >>\"$own\" && sum=$(command -p cksum <\"$own\") &&\n"
                             "      printf %010u \"${sum%% *}\" >>\"$own\" && command -p mv -f \"$own\" \"$entry\"\n"
                             "  } >\"$own.log\" 2>&1\n"
                             "  then command -p rm -f \"$entry.log\"\n"
                             "  else command -p mv -f \"$own.log\" \"$entry.log\"\n"
                             "  fi\n"
                             "fi\n"
                             "command -p rm -f \"$own\" \"$own.c\" \"$own.log\" \"$entry.lock\"\n";

/* Returns 0, or an errno. A write past the limit on a file's size would kill the host. */
static int write_source(const char *path, const char *source) {
  size_t size = strlen(source);
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur) return EFBIG;
  FILE *file = fopen(path, "we");
  if (!file) return errno;
  bool written = fwrite(source, 1, size, file) == size;
  return fclose(file) == 0 && written ? 0 : errno;
}

void cache_compile(cache_entry *entry, const char *source) {
  /* Containers and machines that share a cache may also share a process's number and its addresses. */
  struct timespec now = {0};
  clock_gettime(CLOCK_REALTIME, &now);
  const char *own =
      string_format(entry->pool, "%s.%ld.%p.%ld", entry->path, (long)getpid(), (void *)entry, now.tv_nsec);
  const char *source_path = string_format(entry->pool, "%s.c", own);
  const char *damaged = condition_of(entry) == ENTRY_DAMAGED ? "yes" : "";
  const toolchain *tools = entry->toolchain;
  const char *words[] = {"sh", "-c",    script,          "cdae", entry->path,     entry->key,
                         own,  damaged, tools->compiler, FLAGS,  tools->cpu_flag, NULL};
  int error = write_source(source_path, source);
  const char *step = error ? "write to the cache" : "start /bin/sh";
  if (!error) error = child_start(&entry->compiler, words);
  if (!error) return;
  unlink(source_path);
  format_into(entry->problem, sizeof entry->problem, "cannot %s: %s", step, strerror(error));
}

bool cache_finished(cache_entry *entry, bool wait) { return child_finished(&entry->compiler, wait); }

const char *cache_failure(const cache_entry *entry) {
  char said[1200] = ""; /* the first lines name the cause, and an error has room for no more */
  int log = open(string_format(entry->pool, "%s.log", entry->path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  ssize_t length = log < 0 ? 0 : read(log, said, sizeof said - 1);
  if (log >= 0) close(log);
  while (length > 0 && said[length - 1] == '\n') said[--length] = '\0';
  const char *cause = *entry->problem ? entry->problem : said;
  return string_format(entry->pool, "%s made no library that loads from %s%s%s", entry->toolchain->compiler,
                       entry->toolchain->cache, *cause ? ":\n" : "", cause);
}
