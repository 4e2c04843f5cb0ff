/* Short ways to choose and read derivatives, and to set them beside central differences of runs. */
#ifndef CDAE_TESTS_DIFFERENCES_H
#define CDAE_TESTS_DIFFERENCES_H

#include "support/both_solvers.h"
#include <stdio.h>
#include <stdlib.h>

enum { MOST_CHOICES = 32, COMPARED_ROWS = 4 };

typedef struct {
  int slots[MOST_CHOICES], count;
} choices;

/* `names` are as for --sensitivity, with spaces between them. */
static inline choices choices_named(const cdae_model *model, const char *names) {
  choices made = {0};
  char name[64];
  for (int length = 0; sscanf(names, "%63s%n", name, &length) == 1; names += length) {
    cdae_error error;
    int first = 0, count = 0;
    cr_assert_eq(cdae_model_find_given(model, name, &first, &count, &error), CDAE_OK, "%s", error.message);
    for (int i = 0; i < count; i++) made.slots[made.count++] = first + i;
  }
  return made;
}

static inline void differentiate(simulation run, const char *names) {
  choices chosen = choices_named(run.model, names);
  cr_assert_eq(cdae_sim_differentiate(run.sim, chosen.slots, (size_t)chosen.count), CDAE_OK);
}

static inline double derivative_of(simulation run, const char *name, int choice) {
  double row[MOST_CHOICES];
  cdae_status status = cdae_sim_derivatives(run.sim, cdae_model_find(run.model, name), row, 1);
  ASSERT_QUIETLY(status == CDAE_OK, "%s", cdae_sim_error(run.sim)->message);
  return row[choice];
}

static inline double compared_time(double until, int row) { return until * (row ? 0.3317 * row : 0); }

/* All slots at each compared time, with one value set. */
static inline void run_moved(simulation run, int slot, double value, double until, double *rows) {
  size_t slots = (size_t)cdae_model_count(run.model, CDAE_SLOTS);
  cdae_status status = cdae_sim_reset(run.sim) || cdae_sim_write(run.sim, slot, &value, 1);
  for (int row = 0; row < COMPARED_ROWS && !status; row++)
    status = cdae_sim_advance(run.sim, compared_time(until, row)) ||
             cdae_sim_read(run.sim, 0, rows + (size_t)row * slots, slots);
  ASSERT_QUIETLY(!status, "by %s: %s", cdae_model_name(run.model, slot), cdae_sim_error(run.sim)->message);
  cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_write(run.sim, slot, NULL, 1));
}

/* What a column's derivative is judged against: its own largest, and what a change of the value by its size would make
 * of the largest in its group. */
static inline double size_in_group(const cdae_model *model, const double *rows, int slot) {
  int slots = cdae_model_count(model, CDAE_SLOTS);
  int first = slot, count = 1;
  for (cdae_group group = CDAE_COORDINATES; group <= CDAE_ACCELERATIONS; group++)
    if (slot >= cdae_model_first(model, group) &&
        slot < cdae_model_first(model, group) + cdae_model_count(model, group))
      first = cdae_model_first(model, group), count = cdae_model_count(model, group);
  double size = 1e-3;
  for (int row = 0; row < COMPARED_ROWS; row++)
    for (int i = first; i < first + count; i++) size = fmax(size, fabs(rows[row * slots + i]));
  return size;
}

/* The worst miss of both solvers' derivatives by choice k, as a share of their size. `sides` is room for two runs. */
static inline double miss_of(simulation tight, choices chosen, int k, double until, double step, const double *found,
                             double *sides, int *blamed) {
  long slots = cdae_model_count(tight.model, CDAE_SLOTS), size = COMPARED_ROWS * slots;
  double value = 0, worst = 0;
  cr_assert(!cdae_sim_read(tight.sim, chosen.slots[k], &value, 1));
  double unit = value != 0 ? fabs(value) : 1;
  for (long side = 0; side < 2; side++)
    run_moved(tight, chosen.slots[k], value + (side ? -step : step) * unit, until, sides + side * size);
  for (int slot = 0; slot < slots; slot++) {
    if (strncmp(cdae_model_name(tight.model, slot), "system.drift", strlen("system.drift")) == 0) continue;
    double scale = size_in_group(tight.model, sides, slot) / unit, off = 0;
    for (long at = slot; at < 2 * size; at += slots) {
      double difference = (sides[at % size] - sides[size + at % size]) / (2 * step * unit);
      double own = found[at * chosen.count + k];
      scale = fmax(scale, fabs(difference));
      off = isfinite(own) ? fmax(off, fabs(own - difference)) : INFINITY;
    }
    if (off / scale > worst) worst = off / scale, *blamed = slot;
  }
  return worst;
}

/* Each solver takes its turn with the options of `run`. The differences come from tight runs by rk, of the value times
 * 1 +- `step`; or ten times that step, where the noise of those runs spoils them. Starts must be held ones. */
static inline void expect_differences(const char *title, simulation run, choices chosen, double until, double step,
                                      double margin) {
  long slots = cdae_model_count(run.model, CDAE_SLOTS), size = COMPARED_ROWS * slots;
  double *found = calloc((size_t)(2 * size * (chosen.count + 1)), sizeof *found),
         *sides = found + 2 * size * chosen.count;
  cr_assert(found && !cdae_sim_differentiate(run.sim, chosen.slots, (size_t)chosen.count));
  for (long at = 0; at < 2L * COMPARED_ROWS; at++) {
    if (at % COMPARED_ROWS == 0)
      cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_option(run.sim, "solver", at ? "rk" : "ida"));
    bool done = !cdae_sim_advance(run.sim, compared_time(until, (int)at % COMPARED_ROWS)) &&
                !cdae_sim_derivatives(run.sim, 0, found + at * slots * chosen.count, (size_t)slots);
    ASSERT_QUIETLY(done, "%s: %s", title, cdae_sim_error(run.sim)->message);
  }
  cr_assert(!cdae_sim_reset(run.sim) && !cdae_sim_differentiate(run.sim, NULL, 0) &&
            !cdae_sim_option(run.sim, "tol", "1e-12"));
  for (int k = 0; k < chosen.count; k++) {
    int blamed = 0;
    double miss = miss_of(run, chosen, k, until, step, found, sides, &blamed);
    if (miss > margin) miss = miss_of(run, chosen, k, until, 10 * step, found, sides, &blamed);
    if (miss > margin) { /* on a stiff model, rk is smooth in the value only with steps well within its stable ones */
      cr_assert(!cdae_sim_option(run.sim, "max-step", "5e-5"));
      miss = miss_of(run, chosen, k, until, 10 * step, found, sides, &blamed);
      cr_assert(!cdae_sim_option(run.sim, "max-step", NULL));
    }
    cr_expect_leq(miss, margin, "%s: d(%s)/d(%s) is off by %.2g of its size", title, cdae_model_name(run.model, blamed),
                  cdae_model_name(run.model, chosen.slots[k]), miss);
  }
  free(found);
}

static inline void expect_text_differences(const char *text, const char *options, const char *names, double until) {
  simulation run = simulation_of(text, options);
  cr_assert(!cdae_sim_option(run.sim, "tol", "1e-10"));
  expect_differences(text, run, choices_named(run.model, names), until, 1e-5, 1e-5);
  simulation_end(run);
}

#endif
