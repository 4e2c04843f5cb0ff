/* A page fault costs as much as the work that a set-up does on that page. So freed memory is kept for the next use, and
 * the start of the heap lies in huge pages. All of this is advice: where it is refused, the command is only slower. */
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

static void *volatile taken[2]; /* and never touched, so that all else lies above the first border of a huge page */

static bool memory_is_unlimited(void) {
  struct rlimit space;
  struct rlimit data;
  return getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur == RLIM_INFINITY && getrlimit(RLIMIT_DATA, &data) == 0 &&
         data.rlim_cur == RLIM_INFINITY;
}

void heap_prepare(void) {
  if (!memory_is_unlimited()) { /* a large heap would take what threads need, so only a little is kept */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    return;
  }
  mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
  mallopt(M_TRIM_THRESHOLD, 2 * FIRST_HEAP);
  mallopt(M_TOP_PAD, FIRST_HEAP);
  char *first = taken[0] = malloc(FIRST_TAKEN); /* more than is at hand, so the heap grows */
  mallopt(M_TOP_PAD, USUAL_PAD);
  uintptr_t free_from = (uintptr_t)first + FIRST_TAKEN;
  if (!first || (uintptr_t)sbrk(0) - free_from > 2UL * FIRST_HEAP) return; /* another malloc, as a sanitizer's */
  size_t skipped = (0 - free_from) % HUGE_PAGE;
  (void)madvise(first + FIRST_TAKEN + skipped, FIRST_HEAP - HUGE_PAGE, MADV_HUGEPAGE);
  taken[1] = malloc(skipped);
}
#else
void heap_prepare(void) {}
#endif
