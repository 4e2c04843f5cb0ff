/* The system's C compiler and the user's cache folder. */
#ifndef CDAE_KERNEL_TOOLCHAIN_H
#define CDAE_KERNEL_TOOLCHAIN_H

#include "base/pool.h"

typedef struct {
  const char *problem;  /* why nothing can be compiled, or NULL */
  const char *compiler; /* a path */
  const char *cache;    /* a folder that only this user can write to */
  const char *identity; /* of the compiler and the CPU */
  const char *cpu_flag;
} toolchain;

/* The compiler is $CC, else cc, gcc or clang. The cache is $CDAE_CACHE, $XDG_CACHE_HOME/cdae or ~/.cache/cdae. The code
 * may use vectors of that many `lanes`. */
toolchain toolchain_find(pool *pool, int lanes);

#endif
