#include "solve/dynamics/drift.h"

enum { MOST_STEPS = 10 };                /* of Newton's method; from a drift, three are enough */
static const double stalled_ratio = 0.5; /* a move that shrinks by less is rounding */

/* One Newton step on the coordinates or the rates. Returns its largest move, in typical sizes; NaN if it has none. */
static double step(dynamics *dynamics, bool rates, double *x) {
  workspace *ws = dynamics->ws;
  int first = rates ? dynamics->nq : 0;
  workspace_constraints(ws);
  workspace_dynamics(ws);
  ZERO(x, dynamics->nv);
  COPY(x + dynamics->nv, rates ? ws->violation_rate : ws->violation, ws->m);
  if (!dynamics->solve(dynamics, x)) return NAN;
  double move = 0;
  for (int i = 0; i < dynamics->nv; i++) {
    ws->y[first + i] -= x[i];
    move = larger(fabs(x[i]) / dynamics->scales->typical[first + i], move);
  }
  return move;
}

bool drift_remove(dynamics *dynamics, bool positions, double *x) {
  double last = INFINITY;
  for (int count = 0; positions && count < MOST_STEPS; count++) {
    double move = step(dynamics, false, x);
    if (isnan(move)) return false;
    if (!(move < stalled_ratio * last)) break;
    last = move;
  }
  return !isnan(step(dynamics, true, x));
}
