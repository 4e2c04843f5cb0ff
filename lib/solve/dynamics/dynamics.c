#include "solve/dynamics/dynamics.h"

dynamics dynamics_make(pool *pool, scales *scales, run_log *log) {
  workspace *ws = scales->ws;
  int m = ws->m;
  int slopes = ws->size - ws->n;
  double *results = NEW(pool, double, slopes + 2 * m);
  return (dynamics){.ws = ws,
                    .scales = scales,
                    .options = scales->options,
                    .log = log,
                    .nq = ws->n,
                    .nv = ws->n,
                    .plan = {.independent = NEW(pool, bool, m),
                             .basis = NEW(pool, bool, m),
                             .gated = NEW(pool, bool, m),
                             .augmented = NEW(pool, bool, m),
                             .light = NEW(pool, bool, ws->n),
                             .weights = NEW(pool, double, ws->n)},
                    .has_closed = NEW(pool, bool, m),
                    .results = results,
                    .z = results + slopes,
                    .pivots = results + slopes + m,
                    .result_count = slopes + m,
                    .rounding = NEW(pool, double, 2 * m)};
}

void dynamics_rewind(dynamics *self) {
  ZERO(self->has_closed, self->ws->m);
  self->widenings = 0;
}
