/* A page fault costs as much as the work that a set-up does on that page. So freed memory is kept for the next use, and
 * the start of the heap lies in huge pages. All of this is advice: where it is refused, the command is only slower. */
#include "cli/heap.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, FIRST_HEAP = 30 << 20, LARGEST_KEPT = 32 << 20 };

static void *volatile below_huge_pages; /* taken and never touched, so that all else lies above */

void heap_prepare(void) {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, LARGEST_KEPT);
  mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_KEPT);
  char *first = malloc(FIRST_HEAP);
  if (!first) return;
  size_t skipped = (0 - (uintptr_t)first) % HUGE_PAGE;
  (void)madvise(first + skipped, FIRST_HEAP - HUGE_PAGE, MADV_HUGEPAGE);
  below_huge_pages = realloc(first, skipped + 1);
#endif
}
