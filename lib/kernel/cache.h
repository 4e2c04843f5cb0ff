/* Compiled C, kept by its content. An entry is a shared library followed by its key and a checksum, and appears by one
 * rename, so neither a damaged entry nor two writers do harm. What a failed compiler said stays in ENTRY.log. */
#ifndef CDAE_KERNEL_CACHE_H
#define CDAE_KERNEL_CACHE_H

#include "kernel/child.h"
#include "kernel/toolchain.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  pool *pool;
  const toolchain *toolchain;
  const char *key, *path, *lock;
  child compiler;
  void *library;
  char problem[400]; /* why the compiler did not start, or its library did not load */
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

/* Compiles in another process, which finishes the entry even if this one ends first. */
void cache_compile(cache_entry *entry, const char *source);
bool cache_finished(cache_entry *entry, bool wait);

/* Why a finished compilation gave nothing to load, with the compiler's own message. */
const char *cache_failure(const cache_entry *entry);

#endif
