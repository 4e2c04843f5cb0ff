#include "base/pool.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier)
#endif
/* Requests below SMALL_BYTES share a chunk. Larger ones get a block each, aligned to LINE_BYTES. */
#if defined __SANITIZE_ADDRESS__ || __has_feature(address_sanitizer)
enum { SMALL_BYTES = 1, LINE_BYTES = 1 }; /* nothing is shared or padded, so the sanitizer sees every overrun */
#else
enum { SMALL_BYTES = 256, LINE_BYTES = 64 }; /* a cache line, which vector loops read fastest */
#endif
enum {
  CHUNK_BYTES = 4096,
  ALIGNMENT = 16,      /* as malloc's */
  HUGE_PAGE = 2 << 20, /* its bytes where a page has 4 kB; a multiple of any larger page */
  FIRST_CAPACITY = 8   /* of a list, so that a short one is allocated once */
};

/* The header in front of each allocation. */
typedef struct block {
  _Alignas(ALIGNMENT) struct block *previous;
  struct block *next;
} block;

typedef struct deferred {
  struct deferred *next;
  void (*release)(void *);
  void *object;
} deferred;

struct pool {
  trap *trap;
  pool *parent, *first_child, *previous, *next;
  block blocks; /* the head of a circular list */
  deferred *deferred;
  char *spare; /* what is left of the chunk that serves small requests */
  size_t spare_bytes;
};

static _Noreturn void exhausted(const pool *pool) { fail(pool->trap, CDAE_ERROR_MEMORY, "out of memory"); }

pool *pool_root(trap *trap) {
  pool *made = calloc(1, sizeof *made);
  if (!made) return NULL;
  made->trap = trap;
  made->blocks.previous = made->blocks.next = &made->blocks;
  return made;
}

pool *pool_child(pool *parent) {
  pool *made = pool_root(parent->trap);
  if (!made) exhausted(parent);
  made->parent = parent;
  made->next = parent->first_child;
  if (made->next) made->next->previous = made;
  parent->first_child = made;
  return made;
}

static void free_childless(pool *pool) {
  while (pool->deferred) {
    deferred *first = pool->deferred;
    pool->deferred = first->next;
    first->release(first->object);
    free(first);
  }
  for (block *each = pool->blocks.next, *next = NULL; each != &pool->blocks; each = next) {
    next = each->next;
    free(each);
  }
  if (pool->next) pool->next->previous = pool->previous;
  if (pool->previous) pool->previous->next = pool->next;
  if (pool->parent && pool->parent->first_child == pool) pool->parent->first_child = pool->next;
  free(pool);
}

/* Frees the tree from its leaves up, without recursion. */
void pool_free(pool *top) {
  for (pool *each = top; each;) {
    while (each->first_child) each = each->first_child;
    pool *parent = each == top ? NULL : each->parent;
    free_childless(each);
    each = parent;
  }
}

trap *pool_trap(const pool *pool) { return pool->trap; }

void pool_defer(pool *pool, void (*release)(void *), void *object) {
  deferred *made = malloc(sizeof *made);
  if (!made) {
    release(object);
    exhausted(pool);
  }
  *made = (deferred){pool->deferred, release, object};
  pool->deferred = made;
}

typedef struct {
  void (*body)(pool *, void *);
  pool *pool;
  void *argument;
} pooled_call;

static void call_pooled(void *argument) {
  const pooled_call *call = argument;
  call->body(call->pool, call->argument);
}

cdae_status pool_run(void (*body)(pool *, void *), void *argument, cdae_error *error) {
  trap trap = {0};
  pooled_call call = {body, pool_root(&trap), argument};
  if (!call.pool) return error_set(error, CDAE_ERROR_MEMORY, "out of memory");
  cdae_status status = trap_run(&trap, call_pooled, &call);
  if (status && error) *error = trap.error;
  pool_free(call.pool);
  return status;
}

static pool **pool_of(trap *handle) { return (pool **)(handle + 1); }

void *handle_new(size_t size, cdae_error *error) {
  trap *made = calloc(1, size);
  if (made) *pool_of(made) = pool_root(made);
  if (made && *pool_of(made)) return made;
  error_set(error, CDAE_ERROR_MEMORY, "out of memory");
  free(made);
  return NULL;
}

void handle_free(void *handle) {
  if (handle) pool_free(*pool_of(handle));
  free(handle);
}

void *handle_fill(void *handle, void (*body)(void *), void *argument, cdae_error *error) {
  trap *trap = handle;
  if (trap_run(trap, body, argument) == CDAE_OK) return handle;
  if (error) *error = trap->error;
  handle_free(handle);
  return NULL;
}

/* Links a block from malloc into the pool, and returns the room after its header. */
static void *adopt(pool *pool, block *made) {
  if (!made) exhausted(pool);
  *made = (block){&pool->blocks, pool->blocks.next};
  made->next->previous = made;
  pool->blocks.next = made;
  return made + 1;
}

static size_t checked_bytes(const pool *pool, long count, size_t size) {
  size_t bytes = 0;
  if (count < 0 || __builtin_mul_overflow((size_t)count, size, &bytes) || bytes > SIZE_MAX / 2) exhausted(pool);
  return bytes;
}

/* Asks for huge pages wherever a whole one fits in the array. A large model then has far fewer page faults and TLB
 * misses. */
static void *in_huge_pages(void *start, size_t bytes) {
  size_t skipped = (0 - (uintptr_t)start) % HUGE_PAGE;
  if (bytes >= skipped + HUGE_PAGE)
    (void)madvise((char *)start + skipped, (bytes - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
  return start;
}

void *pool_array(pool *pool, long count, size_t size) {
  size_t bytes = checked_bytes(pool, count, size);
  if (bytes >= SMALL_BYTES) {
    char *made = adopt(pool, calloc(1, sizeof(block) + LINE_BYTES - 1 + bytes));
    return in_huge_pages(made + (0 - (uintptr_t)made) % LINE_BYTES, bytes);
  }
  bytes = (bytes / ALIGNMENT + 1) * ALIGNMENT;
  if (bytes > pool->spare_bytes) {
    pool->spare = adopt(pool, malloc(sizeof(block) + CHUNK_BYTES));
    pool->spare_bytes = CHUNK_BYTES;
  }
  pool->spare_bytes -= bytes;
  return memset(pool->spare + pool->spare_bytes, 0, bytes);
}

void *pool_copy(pool *pool, const void *source, long count, size_t size) {
  void *made = pool_array(pool, count, size);
  return count ? memcpy(made, source, (size_t)count * size) : made;
}

void *pool_reserve(pool *pool, void *items, int *capacity, long wanted, size_t size) {
  if (wanted > INT_MAX) exhausted(pool);
  long room = *capacity < INT_MAX / 2 ? 2L * *capacity : INT_MAX;
  if (room < wanted) room = wanted;
  if (room < FIRST_CAPACITY) room = FIRST_CAPACITY;
  size_t bytes = sizeof(block) + checked_bytes(pool, room, size);
  if (items) {
    block *moved = realloc((block *)items - 1, bytes);
    if (!moved) exhausted(pool);
    moved->previous->next = moved->next->previous = moved;
    items = moved + 1;
  } else {
    items = adopt(pool, malloc(bytes));
  }
  *capacity = (int)room;
  return in_huge_pages(items, bytes - sizeof(block));
}

void *pool_unshare(pool *pool, const void *items, int count, int *capacity, size_t size) {
  *capacity = 0;
  return count ? memcpy(pool_reserve(pool, NULL, capacity, count, size), items, (size_t)count * size) : NULL;
}
