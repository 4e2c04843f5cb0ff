#include "report/mesh/mesh.h"

#include "base/text.h"
#include <stdlib.h>
#include <sys/stat.h>

static const char *file_at(pool *pool, const char *folder, int length, const char *middle, const char *rest) {
  struct stat status;
  const char *path = string_format(pool, "%.*s%s%s", length, folder, middle, rest);
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? path : NULL;
}

/* In the folder, or the nearest one above it that has it. */
static const char *file_above(pool *pool, const char *folder, const char *rest) {
  const char *found = NULL;
  for (int length = (int)strlen(folder); length >= 0 && !found; length--)
    if (folder[length] == '/' || !folder[length]) found = file_at(pool, folder, length, "/", rest);
  return found;
}

static const char *file_along(pool *pool, const char *variable, const char *middle, const char *rest) {
  const char *found = NULL;
  for (const char *at = getenv(variable); at && *(at += strspn(at, ":")) && !found; at += strcspn(at, ":"))
    found = file_at(pool, at, (int)strcspn(at, ":"), middle, rest);
  return found;
}

static const char *whole_folder(pool *pool, const char *folder) {
  char *found = realpath(*folder ? folder : ".", NULL);
  if (found) pool_defer(pool, free, found);
  return found ? found : folder;
}

/* A package is looked for by its name, near the file and then where ROS would look. It may also be the file's own
 * package, in a folder that has since been renamed or copied from. */
const char *mesh_find(pool *pool, const char *folder, const char *written) {
  char *path = string_format(pool, "%s", written);
  for (char *at = path; (at = strchr(at, '\\'));) *at = '/';
  if (strncmp(path, "file://", strlen("file://")) == 0) path += strlen("file://");
  if (*path == '/') return file_at(pool, "", 0, "", path);
  folder = whole_folder(pool, folder);
  const char *scheme = strstr(path, "://");
  if (!scheme) return file_above(pool, folder, path);
  const char *named = scheme + strlen("://");
  const char *found = file_above(pool, folder, named);
  if (!found) found = file_along(pool, "ROS_PACKAGE_PATH", "/", named);
  if (!found) found = file_along(pool, "AMENT_PREFIX_PATH", "/share/", named);
  if (!found && strchr(named, '/')) found = file_above(pool, folder, strchr(named, '/') + 1);
  return found;
}
