/* The summary of one sim. tally.h has the method. */
#include "study/summary.h"

#include "study/tally.h"
#include <limits.h>

static const double *row_of_sim(void *sim, mask *wanted, double t) {
  (void)wanted;
  return sim_row_at(sim, t);
}

summary *summary_new(pool *pool, cdae_sim *sim, const int *slots, int count) {
  return tallies_new(pool, sim_model(sim), slots, count, false, sim_options(sim)->rtol, row_of_sim, sim);
}

/* The present row counts towards the extremes, and is the last value so far. */
static void add_present(summary *self) {
  const double *row = sim_row(self->user);
  for (tally *each = self->tallies; each < self->tallies + self->count; each++)
    note_extremes(each, true, each->last = row[each->place]);
}

static void observe(void *self, double from, double to, bool continues) {
  tallies_add(self, true, !continues, from, to, LONG_MAX);
}

static void advance(void *argument) {
  const summary *self = argument;
  sim_advance(self->user, self->until);
}

void summary_run(summary *self, double until) {
  cdae_sim *sim = self->user;
  tallies_clear(self, 0, until);
  add_present(self);
  sim_observer observer = {self, .on_stretch = observe};
  sim_observe(sim, &observer);
  cdae_status status = trap_run(sim_trap(sim), advance, self);
  sim_unobserve(sim, &observer);
  if (status) fail_with(sim_trap(sim), &sim_trap(sim)->error);
  add_present(self);
}

void summary_finish(const summary *self, double *out) { tallies_finish(self, 0, out); }
