#include "study/optimize/mesh.h"

#include "base/limits.h"

enum { LOOKS = 16 /* at the switches, in an interval */, HALVINGS = 60, MOST_PINS = LIMIT_MESH_INTERVALS / 2 };
static const double near_share = 0.35; /* of an interval: a knot moves this far, rather than leave a sliver */
static const double same_share = 1e-6; /* of the duration: marks that are nearer are one */
static const double end_share = 1e-4;  /* of a free duration: a switch so near to the end must not hold it back */
/* A jump is a step between coefficients of at least `least_jump` of the input's size, beside which the next steps are
 * below `calm_share` of it. It is sharp if its centre is within `sharp_share` of an interval from the knot. */
static const double least_jump = 0.05, calm_share = 0.25, sharp_share = 0.03;

static const double together_share =
    0.25; /* of a quarter interval: smeared jumps of two inputs that are so near are one */

knot_list mesh_even(pool *pool, int count, double until) {
  knot_list knots = {0};
  for (int k = 0; k <= count; k++) PUSH(pool, knots, (knot){k == count ? until : until * k / count, KNOT_PLAIN});
  return knots;
}

void mesh_mark(pool *pool, knot_list *knots, knot mark) {
  int after = 1;
  while (after < knots->count - 1 && knots->items[after].t < mark.t) after++;
  knot *ends = knots->items + after - 1;
  int side = mark.t - ends[0].t > ends[1].t - mark.t;
  double distance = fabs(mark.t - ends[side].t);
  bool is_end = after - 1 + side == 0 || after - 1 + side == knots->count - 1;
  bool may_move = !is_end && ends[side].kind == KNOT_PLAIN;
  if (may_move && distance <= near_share * (ends[1].t - ends[0].t)) {
    ends[side] = mark;
  } else if (distance > same_share * LAST(*knots).t) {
    PUSH(pool, *knots, mark);
    COPY(knots->items + after + 1, knots->items + after, knots->count - 1 - after);
    knots->items[after] = mark;
  }
}

typedef struct {
  const course *course;
  double *w, *modes;
} scan;

/* Whether a switch on time, or else another one, differs at t from the kept modes. */
static bool differs(const scan *self, double t, bool timed) {
  const smooth *switches = &self->course->stage->switches;
  int k = course_interval(self->course, t);
  if (!timed) course_at(self->course, k, (t - self->course->knots[k].t) / course_length(self->course, k), self->w);
  self->w[AT_T] = t;
  const double *modes = smooth_run(switches, 0, self->w);
  for (int r = 0; r < switches->terms.count; r++)
    if (switches->terms.items[r].of_state != timed && !same_mode(modes[r], self->modes[r])) return true;
  return false;
}

static void keep_modes(const scan *self, double t, bool timed) {
  differs(self, t, timed);
  COPY(self->modes, self->course->stage->switches.results[0], self->course->stage->switches.terms.count);
}

/* The times of the model's own run are exact, but it may not get as far, so these are sought by halving. */
void mesh_pin_switches(pool *pool, const course *course, knot_list *knots, bool *kinked) {
  const stage_set *stage = course->stage;
  if (stage->switches.terms.count == 0) return;
  scan self = {course, NEW(pool, double, stage->at.count), NEW(pool, double, stage->switches.terms.count)};
  double until = course_until(course), apart = same_share * until;
  double last = until * (1 - (stage->until[0] < until ? end_share : same_share));
  for (int k = 0, pins = 0; k < course->count; k++) {
    double start = course->knots[k].t, step = course_length(course, k) / LOOKS;
    keep_modes(&self, start, false);
    for (int look = 1; look <= LOOKS && kinked; look++) kinked[k] |= differs(&self, start + look * step, false);
    for (int look = 0; look < LOOKS; look++) {
      double low = larger(start + look * step - apart, apart), end = smaller(start + (look + 1) * step, last);
      for (keep_modes(&self, low, true); low < end && pins < MOST_PINS && differs(&self, end, true); pins++) {
        double high = end;
        for (int i = 0; i < HALVINGS; i++) *(differs(&self, (low + high) / 2, true) ? &high : &low) = (low + high) / 2;
        mesh_mark(pool, knots, (knot){high, KNOT_PINNED});
        keep_modes(&self, low = high + apart, true);
      }
    }
  }
}

bool mesh_may_jump(pool *pool, const stage_set *stage, int input) {
  int at = stage->at.at_inputs + input;
  for (const entry *each = stage->path.jacobian.items; each < END_OF(stage->path.jacobian); each++)
    if (each->column == at && stage->path.terms.items[each->row].role == ROLE_COST &&
        stage_reads(pool, stage, each->value, at, at + 1))
      return false;
  return stage->freedoms[at] >= 0;
}

/* Each Bernstein polynomial has the same area. So an input acts much like its coefficients would, held for a quarter of
 * the interval each, and a jump that is smeared over a few of those lies at the centre of their steps. */
typedef struct {
  const course *course;
  int at, count;
} staircase;

static double level(const staircase *self, int cell) {
  cell = cell < 0 ? 0 : cell < self->count ? cell : self->count - 1;
  return course_block(self->course, cell / COEFFICIENTS)[self->at + cell % COEFFICIENTS];
}

static double step_into(const staircase *self, int cell) { return level(self, cell) - level(self, cell - 1); }

static double start_of(const staircase *self, int cell) {
  int k = cell / COEFFICIENTS;
  return self->course->knots[k].t + course_length(self->course, k) * (cell % COEFFICIENTS) / COEFFICIENTS;
}

/* Whether the step into a cell beside the jump is a part of it, and not of the slope beyond. */
static bool belongs(const staircase *self, int cell, int side) {
  double own = step_into(self, cell + side);
  return own * step_into(self, cell) > 0 && fabs(step_into(self, cell + 2 * side)) < calm_share * fabs(own);
}

static bool find_jump(const staircase *self, int cell, double unit, input_jump *found) {
  double size = fabs(step_into(self, cell));
  if (size < least_jump * unit || size <= fabs(step_into(self, cell - 1)) || size < fabs(step_into(self, cell + 1)))
    return false;
  int first = cell - belongs(self, cell, -1), last = cell + belongs(self, cell, 1);
  *found = (input_jump){.before = level(self, first - 1), .after = level(self, last)};
  double height = found->after - found->before;
  if (larger(fabs(step_into(self, first - 1)), fabs(step_into(self, last + 1))) > calm_share * fabs(height))
    return false;
  for (int i = first; i <= last; i++) found->t += start_of(self, i) * step_into(self, i) / height;
  const knot *at = &self->course->knots[cell / COEFFICIENTS];
  found->is_sharp = cell % COEFFICIENTS == 0 && at->kind != KNOT_PLAIN &&
                    fabs(found->t - at->t) <= sharp_share * (at[1].t - at[-1].t) / 2;
  if (found->is_sharp) found->t = at->t;
  return true;
}

jump_list mesh_find_jumps(pool *pool, const course *course, const double *units) {
  const stage_layout *at = &course->stage->at;
  jump_list jumps = {0};
  for (int i = 0; i < at->inputs; i++) {
    staircase stairs = {course, course_input_at(at, i), course->count * COEFFICIENTS};
    for (int cell = mesh_may_jump(pool, course->stage, i) ? 1 : stairs.count; cell < stairs.count; cell++) {
      input_jump found;
      if (!find_jump(&stairs, cell, units[at->at_inputs + i], &found)) continue;
      found.input = i;
      double cell_length = course_length(course, cell / COEFFICIENTS) / COEFFICIENTS;
      for (const input_jump *other = jumps.items; other < END_OF(jumps) && !found.is_sharp; other++)
        if (!other->is_sharp && fabs(other->t - found.t) < together_share * cell_length) found.t = other->t;
      PUSH(pool, jumps, found);
    }
  }
  return jumps;
}
