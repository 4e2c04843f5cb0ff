/* Compiled C, kept by its content. An entry is a shared library followed by its checksum, and appears by one rename,
 * so neither a damaged entry nor two writers do harm. */
#ifndef CDAE_KERNEL_CACHE_H
#define CDAE_KERNEL_CACHE_H

#include "kernel/toolchain.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  pool *pool;
  const toolchain *toolchain;
  const char *path, *lock;
  uint64_t seed; /* of the checksum, so that another entry's file does not pass */
  int compiling; /* a pipe that ends when the compiler is done, or -1 */
  void *library;
} cache_entry;

typedef struct {
  const void *bytes;
  size_t size;
} cache_key_part;

/* The parts must determine the source. The pool unloads the entry. */
cache_entry *cache_entry_new(pool *pool, const toolchain *toolchain, const cache_key_part *parts, int count);

/* NULL if the entry is absent or damaged. */
void *cache_load(cache_entry *entry, const char *symbol);

/* Whether some process is compiling it now. */
bool cache_is_busy(const cache_entry *entry);

/* Compiles in a detached process, which finishes the entry even if this one ends first. */
void cache_compile(cache_entry *entry, const char *source);
bool cache_finished(cache_entry *entry, bool wait);

#endif
