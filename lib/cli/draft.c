#include "cli/draft.h"

#include "base/text.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

static int folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (int)(slash - path) + 1 : 0;
}

static const char *folder_of(pool *pool, const char *path) {
  return string_format(pool, "%.*s.", folder_length(path), path);
}

const char *draft_target(pool *pool, const char *path) {
  char found[PATH_MAX];
  for (int count = 0; count < MOST_LINKS; count++) {
    long length = readlink(path, found, sizeof found);
    if (length <= 0) break;
    path = string_format(pool, "%.*s%.*s", found[0] == '/' ? 0 : folder_length(path), path, (int)length, found);
  }
  if (!realpath(folder_of(pool, path), found)) return path;
  return string_format(pool, "%s/%s", found, path + folder_length(path));
}

static void discard(void *argument) {
  const draft *draft = argument;
  if (draft->file >= 0) close(draft->file);
  if (draft->is_named) unlink(draft->temporary);
}

static int open_nameless(const char *folder) {
#ifdef O_TMPFILE
  if (access("/proc/self/fd", X_OK) == 0) return open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
#endif
  return -1;
}

/* If a standard stream is closed, a new file gets its number, and would get its text too. */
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
  made->temporary = string_format(pool, "%.*s.cdae-%016lx", folder_length(target), target, mark);
  pool_defer(pool, discard, made);
  made->file = open_nameless(folder_of(pool, target));
  if (made->file < 0) {
    made->file = open(made->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    made->is_named = made->file >= 0;
  }
  made->file = above_standard_streams(made->file);
  if (made->file < 0) return NULL;
  if (made->replaces) (void)fchmod(made->file, earlier.st_mode & 0777);
  return made;
}

bool draft_finish(draft *draft) {
  /* Some file systems report a full disk only now; and after a power cut, the rename must not outlive the data. */
  if (draft->replaces && fdatasync(draft->file) != 0 && errno != EINVAL) return false;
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
