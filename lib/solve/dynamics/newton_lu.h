/* The factors of Newton's matrix, whose last unknowns are the multipliers. While every contact is open, theirs stay 0,
 * so a smaller matrix without them serves. */
#ifndef CDAE_SOLVE_NEWTON_LU_H
#define CDAE_SOLVE_NEWTON_LU_H

#include "linear/lu.h"
#include "model/workspace.h"

typedef struct {
  const workspace *ws;
  int size;
  lu *whole, *open, *present; /* `open` is NULL without contacts */
  int_list unknowns, entries; /* that it keeps */
  pattern pattern;
  double *values;
} newton_lu;

/* Whether so many rows include those of joints, whose massless coordinates pivot off the diagonal. */
bool newton_lu_is_jointed(const workspace *ws, int rows);

newton_lu *newton_lu_new(pool *pool, const workspace *ws, int size, const pattern *pattern);
bool newton_lu_factor(newton_lu *self, const double *values);

/* Only the entries before the multipliers are of use afterwards. */
static inline void newton_lu_solve(const newton_lu *self, double *w) {
  if (self->present == self->open)
    for (int i = self->size - self->ws->m; i < self->unknowns.count; i++) w[i] = w[self->unknowns.items[i]];
  lu_solve(self->present, w);
}

#endif
