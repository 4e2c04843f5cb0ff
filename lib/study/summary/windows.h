/* The extremes of columns within consecutive windows of time, for one run or for lanes. They are those of the summary,
 * whose records begin afresh in each window. */
#include "study/summary/pieces.h"

typedef struct {
  double_list ends;   /* rising; the first window begins with the run */
  int stride;         /* of `out`, from one window to the next */
  double *out[LANES]; /* the min and the max of each column */
  int present[LANES];
} windows;

static void windows_store(const windows *self, const tallies *tallies, int index) {
  double *out = self->out[index] + (long)self->stride * self->present[index];
  FOR_EACH(each, tallies, end_of_columns) {
    *out++ = LANE_AT(each->min, index);
    *out++ = LANE_AT(each->max, index);
  }
}

/* Goes on to the window that holds the motion just after t, and returns whether that is another. */
static bool windows_reach(windows *self, tallies *tallies, int index, double t) {
  int before = self->present[index];
  for (int *at = &self->present[index]; *at + 1 < self->ends.count && t >= self->ends.items[*at]; ++*at) {
    windows_store(self, tallies, index);
    FOR_EACH(each, tallies, end_of_columns) {
      LANE_AT(each->min, index) = INFINITY;
      LANE_AT(each->max, index) = -INFINITY;
    }
  }
  return self->present[index] > before;
}

/* As tallies_add, with the stretch cut at the end of each window. The caller stores a run's last window. */
static mask windows_add(windows *self, tallies *tallies, mask pending, mask jumps, lane from, lane to,
                        long most_pieces) {
  mask failed = NO_LANE;
  to = lane_min(to, lane_of(LAST(self->ends)));
  while (lane_any(pending &= lane_not(failed) & (from < to))) {
    lane end = to;
    lane is_new = {0};
    for (int i = 0; i < LANES; i++) {
      if (!LANE_HOLDS(pending, i)) continue;
      LANE_AT(is_new, i) = windows_reach(self, tallies, i, LANE_AT(from, i));
      LANE_AT(end, i) = smaller(LANE_AT(to, i), self->ends.items[self->present[i]]);
    }
    failed |= pending & tallies_add(tallies, pending, jumps | (is_new > 0), from, end, most_pieces);
    from = end;
  }
  return failed;
}
