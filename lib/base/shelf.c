#include "base/shelf.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

/* The header in front of each block. */
typedef struct header {
  _Alignas(max_align_t) struct header *previous;
  struct header *next;
} header;

struct shelf {
  pthread_mutex_t lock;
  header ring;
};

static void clear(void *argument) {
  shelf *shelf = argument;
  for (header *each = shelf->ring.next, *next = NULL; each != &shelf->ring; each = next) {
    next = each->next;
    free(each);
  }
  pthread_mutex_destroy(&shelf->lock);
}

shelf *shelf_new(pool *pool) {
  shelf *made = NEW(pool, shelf, 1);
  *made = (shelf){PTHREAD_MUTEX_INITIALIZER, {&made->ring, &made->ring}};
  pool_defer(pool, clear, made);
  return made;
}

void *shelf_take(shelf *shelf, size_t size) {
  header *made = calloc(1, sizeof *made + size);
  if (!made) return NULL;
  pthread_mutex_lock(&shelf->lock);
  *made = (header){&shelf->ring, shelf->ring.next};
  made->next->previous = shelf->ring.next = made;
  pthread_mutex_unlock(&shelf->lock);
  return made + 1;
}

void shelf_give_back(shelf *shelf, void *block) {
  header *taken = (header *)block - 1;
  pthread_mutex_lock(&shelf->lock);
  taken->previous->next = taken->next;
  taken->next->previous = taken->previous;
  pthread_mutex_unlock(&shelf->lock);
  free(taken);
}
