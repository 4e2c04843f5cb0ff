/* Touching a fresh page of memory causes a page fault, which takes about as long as the work that setting up a model
 * does on that page. So malloc is told to keep freed memory for reuse, and to put the start of the heap in huge pages.
 * If the system refuses any of this, the command is only slower. */
#include "cli/heap.h"

#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __GLIBC__
enum { HUGE_PAGE = 2 << 20, FIRST_HEAP = 512 << 20, LARGEST_KEPT = 32 << 20, USUAL_PAD = 128 << 10 };
enum { FIRST_TAKEN = 2 * USUAL_PAD };

static void *volatile taken[2]; /* filler, never written, so that later blocks start in a huge page */

static bool memory_is_unlimited(void) {
  struct rlimit space;
  struct rlimit data;
  return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY && getrlimit(RLIMIT_DATA, &data) == 0 &&
         data.rlim_cur == RLIM_INFINITY;
}

void heap_prepare(void) {
  if (!memory_is_unlimited()) { /* threads need their share of the limit, so little is kept */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    return;
  }
  mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
  mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP);
  mallopt(M_TOP_PAD, FIRST_HEAP);
  char *first = taken[0] = malloc(FIRST_TAKEN); /* more than the heap has free, so it grows */
  mallopt(M_TOP_PAD, USUAL_PAD);
  uintptr_t free_from = (uintptr_t)first + FIRST_TAKEN;
  if (!first || (uintptr_t)sbrk(0) - free_from > 2UL * FIRST_HEAP) return; /* not glibc's malloc, as under ASan */
  size_t skipped = (0 - free_from) % HUGE_PAGE;
  (void)madvise(first + FIRST_TAKEN + skipped, FIRST_HEAP - HUGE_PAGE, MADV_HUGEPAGE);
  taken[1] = malloc(skipped);
}
#else
void heap_prepare(void) {}
#endif
