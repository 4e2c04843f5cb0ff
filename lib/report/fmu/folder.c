/* The compiler and minizip work on files. */
#include "report/fmu/parts.h"
#include <errno.h>
#include <stdlib.h>

static void remove_path(void *path) { (void)remove(path); }
static void close_file(void *file) { (void)fclose(file); }

const char *fmu_folder(pool *pool) {
  const char *parent = secure_getenv("TMPDIR");
  if (!parent || *parent != '/') parent = "/tmp";
  char *folder = string_format(pool, "%s/cdae-XXXXXX", parent);
  if (!mkdtemp(folder))
    fail(pool_trap(pool), CDAE_ERROR_FILE, "cannot make a folder in %s: %s\nset TMPDIR to another", parent,
         strerror(errno));
  pool_defer(pool, remove_path, folder);
  return folder;
}

const char *fmu_path(pool *pool, const char *folder, const char *name) {
  char *path = string_format(pool, "%s/%s", folder, name);
  pool_defer(pool, remove_path, path);
  return path;
}

text fmu_read(pool *pool, const char *path) {
  text content = {.pool = pool};
  FILE *file = fopen(path, "re");
  if (!file) return content;
  pool_defer(pool, close_file, file);
  char block[BUFSIZ];
  for (size_t count = 0; (count = fread(block, 1, sizeof block, file));) text_bytes(&content, block, (long)count);
  if (ferror(file)) fail(pool_trap(pool), CDAE_ERROR_FILE, "cannot read %s", path);
  return content;
}
