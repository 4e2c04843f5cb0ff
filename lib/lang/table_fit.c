#include "lang/table_fit.h"

#include <stdbool.h>

static bool jumps(const double *x, int i) { return x[i + 1] == x[i]; }

static double chord(const double *x, const double *y, int i) {
  return jumps(x, i) ? 0 : (y[i + 1] - y[i]) / (x[i + 1] - x[i]);
}

int fit_pieces(fit_kind kind, const double *x, int n) {
  int pieces = kind == FIT_PERIODIC ? 0 : 2;
  for (int i = 0; i < n - 1; i++) pieces += !jumps(x, i);
  return pieces;
}

/* A spline's second derivatives m make its slope continuous at each inner point:
 *   h[i-1] m[i-1] + 2 (h[i-1] + h[i]) m[i] + h[i] m[i+1] = 6 (chord[i] - chord[i-1]).
 * The diagonal dominates, so elimination needs no pivots. `m` gets the solution with ends of 0, which is the natural
 * spline, and `unit` the solution with ends of 1 and no right side. On each side of a jump the spline has a natural
 * end, with m = 0. */
static void solve_bends(const double *x, const double *y, int n, double *m, double *unit, double *upper) {
  m[0] = m[n - 1] = upper[0] = 0;
  unit[0] = unit[n - 1] = 1;
  for (int i = 1; i < n - 1; i++) {
    m[i] = unit[i] = upper[i] = 0;
    if (jumps(x, i - 1) || jumps(x, i)) continue;
    double before = x[i] - x[i - 1], after = x[i + 1] - x[i];
    double pivot = 2 * (before + after) - before * upper[i - 1];
    upper[i] = after / pivot;
    m[i] = (6 * (chord(x, y, i) - chord(x, y, i - 1)) - before * m[i - 1]) / pivot;
    unit[i] = -before * unit[i - 1] / pivot;
  }
  for (int i = n - 2; i > 0; i--) {
    m[i] -= upper[i] * m[i + 1];
    unit[i] -= upper[i] * unit[i + 1];
  }
}

/* Adds as much of `unit` as makes the same equation hold where the last point meets the first. */
static void close_bends(const double *x, const double *y, int n, double *m, const double *unit) {
  double before = x[n - 1] - x[n - 2], after = x[1] - x[0];
  double at_ends = (6 * (chord(x, y, 0) - chord(x, y, n - 2)) - before * m[n - 2] - after * m[1]) /
                   (2 * (before + after) + before * unit[n - 2] + after * unit[1]);
  for (int i = 0; i < n; i++) m[i] += at_ends * unit[i];
}

void fit_curve(fit_kind kind, const double *x, const double *y, int n, double *terms, double *work) {
  long pieces = fit_pieces(kind, x, n);
  double *m = work, *unit = work + n;
  if (kind != FIT_LINEAR) solve_bends(x, y, n, m, unit, unit + n);
  if (kind == FIT_PERIODIC && !jumps(x, 0) && !jumps(x, n - 2)) close_bends(x, y, n, m, unit);
  for (int i = 0, made = kind != FIT_PERIODIC; i < n - 1; i++) {
    if (jumps(x, i)) continue;
    double *piece = terms + made++, h = x[i + 1] - x[i];
    piece[0] = y[i];
    piece[pieces] = chord(x, y, i);
    if (kind == FIT_LINEAR) continue;
    piece[pieces] -= h * (2 * m[i] + m[i + 1]) / 6;
    piece[2 * pieces] = m[i] / 2;
    piece[3 * pieces] = (m[i + 1] - m[i]) / (6 * h);
  }
  if (kind == FIT_PERIODIC) return;
  terms[0] = y[0];
  terms[pieces - 1] = y[n - 1];
  if (kind == FIT_LINEAR) return;
  terms[pieces] = jumps(x, 0) ? 0 : terms[pieces + 1];
  terms[2 * pieces - 1] = chord(x, y, n - 2) + (x[n - 1] - x[n - 2]) * m[n - 2] / 6;
}
