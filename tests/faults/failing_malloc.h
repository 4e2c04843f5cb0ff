/* Replaces malloc for the whole process, so that SUNDIALS, KLU and the C library are counted, and refused, too. */
#ifndef CDAE_TESTS_FAILING_MALLOC_H
#define CDAE_TESTS_FAILING_MALLOC_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
#define REAL(name) __interceptor_##name
enum { COUNTS_BLOCKS = false }; /* the sanitizer allocates behind our back, and finds leaks itself */
#else
#define REAL(name) __libc_##name
enum { COUNTS_BLOCKS = true };
#endif
#define EARLY __attribute__((no_sanitize("address", "undefined")))
#define REPLACEMENT EARLY __attribute__((visibility("default")))

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t count, size_t size);
void *REAL(realloc)(void *block, size_t size);
void REAL(free)(void *block);

static volatile long requests, blocks;
static volatile long first_refused = -1, last_refused = -1;

EARLY static bool refuses(void) {
  long request = requests++;
  if (request < first_refused || request > last_refused) return false;
  errno = ENOMEM;
  return true;
}

EARLY static void *counted(void *block) {
  blocks += block != NULL;
  return block;
}

REPLACEMENT void *malloc(size_t size) { return refuses() ? NULL : counted(REAL(malloc)(size)); }
REPLACEMENT void *calloc(size_t count, size_t size) { return refuses() ? NULL : counted(REAL(calloc)(count, size)); }

REPLACEMENT void *realloc(void *block, size_t size) {
  return !block ? malloc(size) : refuses() ? NULL : REAL(realloc)(block, size);
}

REPLACEMENT void free(void *block) {
  blocks -= block != NULL;
  REAL(free)(block);
}

#endif
