#include "report/reach.h"

#include "report/envelope.h"
#include "study/summary.h"

/* Of stretches: more than a plot has pixels. Of stretches times columns: 2 MB, were each an excursion. */
enum { MOST_STRETCHES = 4096, MOST_EXCURSIONS = 64000 };

static const double visible_share = 0.005; /* of a column's range: about a pixel */
static const double tolerances = 30;       /* of its size: the summary interpolates no better */

struct reach {
  cdae_sim *sim;
  int_list slots;
  double until;
  summary *summary; /* from the first row on, since only then is the sim known to have a start */
  /* Each interval between two rows is a pair. That holds the two rows, and beside them the true mins and maxes. */
  envelope stretches;
  double *early, *late;
};

reach *reach_new(pool *pool, cdae_sim *sim, int_list slots, double until) {
  int width = 2 * slots.count, fit = MOST_EXCURSIONS / slots.count;
  reach *made = NEW(pool, reach, 1);
  *made = (reach){sim,
                  slots,
                  until,
                  .stretches = envelope_new(pool, width, fit < MOST_STRETCHES ? fit : MOST_STRETCHES),
                  .early = NEW(pool, double, width),
                  .late = NEW(pool, double, width)};
  return made;
}

void reach_add(reach *reach, const double *row) {
  int count = reach->slots.count;
  COPY(reach->late, row, count);
  if (reach->summary) {
    summary_take_extremes(reach->summary, reach->early + count + 1, reach->late + count + 1);
    envelope_add(&reach->stretches, reach->early);
  } else {
    reach->summary = summary_new(sim_pool(reach->sim), reach->sim, reach->slots.items + 1, count - 1);
    summary_watch(reach->summary, reach->until);
  }
  envelope_add(&reach->stretches, reach->late);
  COPY(reach->early, row, count);
}

void reach_end(reach *reach) {
  if (reach->summary) summary_unwatch(reach->summary);
  reach->summary = NULL;
}

static excursion stretch_of(const envelope *stretches, int index, int place) {
  const double *early = stretches->rows + 2L * index * stretches->width, *late = early + stretches->width;
  return (excursion){early[0], late[0], fmin(early[place], late[place]), fmax(early[place], late[place])};
}

excursion_list reach_excursions(const reach *reach, pool *pool, int column) {
  const envelope *stretches = &reach->stretches;
  excursion_list found = {0};
  int drift = reach->slots.items[column] - sim_model(reach->sim)->drift_slot, beside = reach->slots.count + column;
  if (drift == 0 || drift == 1) return found; /* mostly rounding, which the summary does not follow */
  double low = NAN, high = NAN;
  for (int k = 0; k < stretches->pairs; k++) {
    low = fmin(low, stretch_of(stretches, k, beside).low);
    high = fmax(high, stretch_of(stretches, k, beside).high);
  }
  double least = fmax(visible_share * high - visible_share * low,
                      tolerances * sim_options(reach->sim)->rtol * fmax(fabs(low), fabs(high)));
  for (int k = 0; k < stretches->pairs; k++) {
    excursion rows = stretch_of(stretches, k, column), motion = stretch_of(stretches, k, beside);
    if (rows.low - motion.low > least || motion.high - rows.high > least) PUSH(pool, found, motion);
  }
  return found;
}
