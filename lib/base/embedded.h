/* Files that the build puts into the program; see cdae_embed in lib/embed.cmake. */
#ifndef CDAE_BASE_EMBEDDED_H
#define CDAE_BASE_EMBEDDED_H

#include <string.h>

/* A table ends with a NULL name. The bytes end with a 0, which `size` does not count. */
typedef struct {
  const char *name;
  const unsigned char *bytes;
  size_t size;
} embedded_file;

static inline const embedded_file *embedded_find(const embedded_file *table, const char *name) {
  for (; table->name; table++)
    if (strcmp(table->name, name) == 0) return table;
  return NULL;
}

#endif
