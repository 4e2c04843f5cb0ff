/* The rows of an answer. `table` joins rows by straight lines, so it gives the inputs back only if the rows lie close
 * where they bend, and on both sides of each jump. */
#include "study/optimize/solve.h"

enum { MOST_BETWEEN = 64 };              /* rows between two of the evenly spaced ones */
static const double replay_share = 1e-6; /* of an input's size: how far a straight line may be from it */
static const double just_before = 1e-9;  /* of the duration: where the row before a jump lies */

typedef struct {
  const cdae_problem *problem;
  int intervals;
  cdae_row_callback row;
  void *user;
} replay;

static void give_row(const replay *self, cdae_sim *sim, double t) {
  if (t > 0 && t <= sim_time(sim)) return;
  sim_advance(sim, t);
  if (self->row && self->row(self->user, sim_row(sim))) fail(sim_trap(sim), CDAE_CANCELLED, "cancelled at t = %.9g", t);
}

/* A chord of length s misses a curve by s^2/8 times its second derivative. Also finds whether an input jumps at the
 * end. */
static double longest_chord(const cdae_problem *problem, int k, bool *jumps) {
  const course *course = problem->course;
  const stage_layout *at = &course->stage->at;
  double bend = 0;
  *jumps = false;
  for (int i = 0; i < at->inputs; i++) {
    if (course->stage->freedoms[at->at_inputs + i] < 0) continue;
    const double *b = course_block(course, k) + course_input_at(at, i);
    double unit = problem->units.variables[at->at_inputs + i];
    bend = larger(6 * larger(fabs(b[0] - 2 * b[1] + b[2]), fabs(b[1] - 2 * b[2] + b[3])) / unit, bend);
    *jumps |= k + 1 < course->count && fabs(b[course->width] - b[3]) > replay_share * unit;
  }
  return course_length(course, k) * smaller(sqrt(8 * replay_share / bend), 1);
}

static void run_closely(cdae_sim *sim, const replay *self) {
  const course *course = self->problem->course;
  double until = course_until(course), gap = just_before * until;
  give_row(self, sim, 0);
  for (int k = 0, usual = 1; k < course->count; k++) {
    bool jumps = false;
    double chord = longest_chord(self->problem, k, &jumps), end = course->knots[k + 1].t;
    for (double from = course->knots[k].t; from < end;) {
      while (until * usual / self->intervals <= from + 2 * gap) usual++;
      double to = until * usual / self->intervals < end - 2 * gap ? until * usual / self->intervals : end;
      int count = (int)smaller(ceil((to - from) / chord), MOST_BETWEEN);
      for (int i = 1; i < count; i++) give_row(self, sim, from + (to - from) * i / count);
      if (to == end && jumps) give_row(self, sim, end - gap);
      give_row(self, sim, from = to);
    }
  }
}

void optimum_run(const cdae_problem *self, double every, int intervals, cdae_row_callback row, void *user) {
  cdae_sim *sim = self->check->sim;
  sim_reset(sim);
  if (every != 0 || self->course->stage->at.inputs == 0)
    sim_run(sim, self->until, every != 0 ? every : self->until / intervals, row, user);
  else
    run_closely(sim, &(replay){self, intervals, row, user});
}
