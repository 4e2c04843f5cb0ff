/* Memory. A pool owns its blocks and its child pools, and frees them all at once. Where memory runs out, an allocation
 * fails the pool's trap, so callers never check for NULL. */
#ifndef CDAE_BASE_POOL_H
#define CDAE_BASE_POOL_H

#include "base/trap.h"
#include <string.h>

typedef struct pool pool;

pool *pool_root(trap *trap); /* NULL where there is no memory */
pool *pool_child(pool *parent);
void pool_free(pool *pool);
trap *pool_trap(const pool *pool);

/* A handle is an object of the API, which begins with `trap trap; pool *pool;` and keeps all else in that pool. */
void *handle_new(size_t size, cdae_error *error); /* zeroed; NULL where there is no memory */
void handle_free(void *handle);

/* Runs body(argument) under the handle's trap. If that fails, frees the handle and returns NULL. */
void *handle_fill(void *handle, void (*body)(void *), void *argument, cdae_error *error);

/* Has release(object) called when the pool is freed, the newest first. This is how files and the objects of other
 * libraries are kept from leaking. If there is no memory to note it, releases the object at once and fails. */
void pool_defer(pool *pool, void (*release)(void *), void *object);

/* Runs body(scratch, argument) on a pool of its own. Copies a failure to `error`, which may be NULL. */
cdae_status pool_run(void (*body)(pool *, void *), void *argument, cdae_error *error);

void *pool_array(pool *pool, long count, size_t size) __attribute__((returns_nonnull)); /* zeroed */
void *pool_copy(pool *pool, const void *source, long count, size_t size) __attribute__((returns_nonnull));
#define NEW(pool, type, count) ((type *)pool_array(pool, count, sizeof(type)))
#define CLONE(pool, type, source, count) ((type *)pool_copy(pool, source, count, sizeof(type)))
#define COPY(target, source, count) memmove(target, source, (size_t)(count) * sizeof *(target))
#define ZERO(target, count) memset(target, 0, (size_t)(count) * sizeof *(target))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* A growing array that starts as {0} and always grows in the same pool. Added room is not zeroed.
 * Working out the value given to PUSH must not grow the same list, since its items may then move. */
#define LIST(type)                                                                                                     \
  struct {                                                                                                             \
    type *items;                                                                                                       \
    int count, capacity;                                                                                               \
  }
void *pool_reserve(pool *pool, void *items, int *capacity, long wanted, size_t size) __attribute__((returns_nonnull));
#define RESERVE(pool, list, wanted)                                                                                    \
  ((list).items && (wanted) <= (list).capacity                                                                         \
       ? (void)0                                                                                                       \
       : (void)((list).items = pool_reserve(pool, (list).items, &(list).capacity, wanted, sizeof *(list).items)))
#define PUSH(pool, list, ...)                                                                                          \
  (RESERVE(pool, list, (list).count + 1L), (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
/* A list that was copied with `=` shares its items. This gives it its own, so that it may change and grow in `pool`. */
void *pool_unshare(pool *pool, const void *items, int count, int *capacity, size_t size);
#define UNSHARE(pool, list)                                                                                            \
  ((list).items = pool_unshare(pool, (list).items, (list).count, &(list).capacity, sizeof *(list).items))
#define END_OF(list) ((list).items ? (list).items + (list).count : NULL) /* C lets nothing be added to NULL */
#define LAST(list) ((list).items[(list).count - 1])

typedef LIST(int) int_list;
typedef LIST(double) double_list;

#endif
