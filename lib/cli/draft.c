#include "cli/draft.h"

#include "cli/path.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

/* The path that a link leads to, or NULL. */
static const char *follow(pool *pool, const char *path) {
  char found[PATH_MAX];
  long length = readlink(path, found, sizeof found);
  if (length <= 0) return NULL;
  return string_format(pool, "%.*s%.*s", found[0] == '/' ? 0 : path_folder_length(path), path, (int)length, found);
}

const char *draft_target(pool *pool, const char *path) {
  const char *next = NULL;
  for (int count = 0; count < MOST_LINKS && (next = follow(pool, path)); count++) path = next;
  char folder[PATH_MAX];
  if (!realpath(path_folder(pool, path), folder)) return path;
  return string_format(pool, "%s/%s", folder, path_name(path));
}

int draft_descriptor(pool *pool, const char *path) {
  const long proc_type = 0x9fa0; /* PROC_SUPER_MAGIC, whose header musl lacks */
  for (int count = 0; count < MOST_LINKS && path; count++, path = follow(pool, path)) {
    struct statfs system;
    char *end = NULL;
    long number = strtol(path_name(path), &end, 10);
    if (end != path_name(path) && !*end && number >= 0 && number <= INT_MAX &&
        statfs(path_folder(pool, path), &system) == 0 && (long)system.f_type == proc_type)
      return (int)number;
  }
  return -1;
}

static void discard(void *argument) {
  const draft *draft = argument;
  if (draft->file >= 0) close(draft->file);
  if (draft->is_named && !draft->is_lasting) unlink(draft->temporary);
}

static int open_nameless(const char *folder) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
  return -1;
}

/* Moves a descriptor above 2. If the command was started with standard output or error closed, a new file would get
 * that number, and messages would be written into it. */
static int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

draft *draft_open(pool *pool, const char *target) {
  struct stat earlier;
  unsigned long mark = 0;
  draft *made = NEW(pool, draft, 1);
  *made = (draft){.target = target, .file = -1, .replaces = stat(target, &earlier) == 0};
  if (made->replaces ? access(target, W_OK) != 0 : errno != ENOENT) return NULL;
  if (getentropy(&mark, sizeof mark) != 0) mark = (unsigned long)getpid() ^ (unsigned long)made;
  made->temporary = string_format(pool, "%.*s.cdae-%016lx", path_folder_length(target), target, mark);
  pool_defer(pool, discard, made);
  made->file = open_nameless(path_folder(pool, target));
  if (made->file < 0) {
    made->file = open(made->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    made->is_named = made->file >= 0;
  }
  made->file = above_standard_streams(made->file);
  if (made->file < 0) return NULL;
  if (made->replaces) (void)fchmod(made->file, earlier.st_mode & 0777);
  return made;
}

void draft_take_over(draft *draft, int file, const char *path) {
  struct stat status;
  if (fstat(draft->file, &status) == 0) (void)fchmod(file, status.st_mode & 0777);
  discard(draft);
  draft->file = file;
  draft->temporary = path;
  draft->is_named = draft->is_lasting = true;
}

bool draft_would_replace(const draft *draft) {
  struct stat status;
  return stat(draft->target, &status) == 0 && status.st_size > 0;
}

bool draft_finish(draft *draft) {
  /* Some file systems report a full disk only now; and after a power cut, the rename must not outlive the data. */
  if ((draft->replaces || draft->is_lasting) && fdatasync(draft->file) != 0 && errno != EINVAL) return false;
  char link[64];
  format_into(link, sizeof link, "/proc/self/fd/%d", draft->file);
  if (!draft->is_named && linkat(AT_FDCWD, link, AT_FDCWD, draft->temporary, AT_SYMLINK_FOLLOW) != 0) return false;
  draft->is_named = true;
  return true;
}

bool draft_publish(draft *draft) {
  if (rename(draft->temporary, draft->target) != 0) return false;
  draft->is_named = false;
  return true;
}
