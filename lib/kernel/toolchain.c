#include "kernel/toolchain.h"

#include "base/cpu.h"
#include "base/text.h"
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

static const char *setting(const char *name) {
  const char *value = secure_getenv(name);
  return value && *value ? value : NULL;
}

static bool is_program(const char *path, struct stat *status) {
  return stat(path, status) == 0 && S_ISREG(status->st_mode) && access(path, X_OK) == 0;
}

/* The host may change its working folder before the compiler starts, or before its result is loaded. */
static char *absolute(pool *pool, const char *path) {
  char folder[PATH_MAX];
  if (*path == '/' || !getcwd(folder, sizeof folder)) return string_format(pool, "%s", path);
  return string_format(pool, "%s/%s", folder, path);
}

/* Relative entries of PATH are passed over: the working folder may hold anybody's files. */
static const char *find_program(pool *pool, const char *name, struct stat *status) {
  if (strchr(name, '/')) return is_program(name, status) ? absolute(pool, name) : NULL;
  for (const char *at = setting("PATH"); at && *at; at += *at == ':') {
    int length = (int)strcspn(at, ":");
    const char *path = string_format(pool, "%.*s/%s", length, at, name);
    if (*at == '/' && is_program(path, status)) return path;
    at += length;
  }
  return NULL;
}

static const char *cache_path(pool *pool) {
  if (setting("CDAE_CACHE")) return setting("CDAE_CACHE");
  if (setting("XDG_CACHE_HOME")) return string_format(pool, "%s/cdae", setting("XDG_CACHE_HOME"));
  return setting("HOME") ? string_format(pool, "%s/.cache/cdae", setting("HOME")) : NULL;
}

static bool make_private_folder(char *path) {
  struct stat status;
  if (stat(path, &status) != 0) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
      *slash = '\0';
      (void)mkdir(path, 0700);
      *slash = '/';
    }
    (void)mkdir(path, 0700);
  }
  return stat(path, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         !(status.st_mode & S_IWOTH) && access(path, W_OK | X_OK) == 0;
}

toolchain toolchain_find(pool *pool, int lanes) {
  static const char *const usual[] = {"cc", "gcc", "clang"};
  toolchain found = {.cpu_flag = cpu_flag(lanes)};
  struct stat status;
  const char *chosen = setting("CC");
  if (chosen) found.compiler = find_program(pool, chosen, &status);
  for (int i = 0; i < COUNT_OF(usual) && !chosen && !found.compiler; i++)
    found.compiler = find_program(pool, usual[i], &status);
  if (!found.compiler) {
    found.problem = chosen ? string_format(pool, "the compiler that CC names, `%s`, is not a program%s", chosen,
                                           strchr(chosen, ' ') ? "; CC takes no arguments" : "")
                           : "there is no C compiler (cc, gcc or clang) on the PATH";
    return found;
  }
  const char *named = cache_path(pool);
  char *cache = named ? absolute(pool, named) : NULL;
  if (!cache || !make_private_folder(cache)) {
    found.problem =
        cache ? string_format(pool, "the cache %s is not a writable folder of this user's alone; set CDAE_CACHE to one",
                              cache)
              : "there is no cache folder; set CDAE_CACHE or HOME";
    return found;
  }
  struct utsname machine = {0};
  (void)uname(&machine);
  found.cache = cache;
  found.identity = string_format(pool, "%s %lld %lld %s %s", found.compiler, (long long)status.st_size,
                                 (long long)status.st_mtime, machine.machine, found.cpu_flag);
  return found;
}
