/* Parts of paths, and whether two of them are one file. */
#ifndef CDAE_CLI_PATH_H
#define CDAE_CLI_PATH_H

#include "base/text.h"
#include <stdbool.h>
#include <sys/stat.h>

static inline const char *path_name(const char *path) { return strrchr(path, '/') ? strrchr(path, '/') + 1 : path; }

/* With its last slash, or 0. */
static inline int path_folder_length(const char *path) { return (int)(path_name(path) - path); }

static inline const char *path_folder(pool *pool, const char *path) {
  return string_format(pool, "%.*s.", path_folder_length(path), path);
}

static inline bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline bool is_at(const struct stat *file, const char *path) {
  struct stat other;
  return path && stat(path, &other) == 0 && is_same_file(file, &other);
}

static inline bool is_open_as(const struct stat *file, int descriptor) {
  struct stat other;
  return fstat(descriptor, &other) == 0 && is_same_file(file, &other);
}

#endif
