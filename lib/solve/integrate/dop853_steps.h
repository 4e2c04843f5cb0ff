/* The arithmetic of a DOP853 step, for one run and for lanes. RK_CONTEXT, RK_SLOPE and the stages k are as in rk4.h. */
#include "base/lane.h"
#include "base/wide.h"
#include "solve/integrate/dop853.h"

/* Entry i of a weighted sum of stages. Inlined with constant weights, it unrolls and loses its zero terms. */
ALWAYS_INLINE lane rk_weigh(const double *weights, int count, const lane *k, long size, long i) {
  lane sum = weights[0] * k[i];
#pragma GCC unroll 16
  for (int stage = 1; stage < count; stage++)
    if (weights[stage] != 0) sum += weights[stage] * k[stage * size + i];
  return sum;
}

ALWAYS_INLINE void dop853_point(int stage, long size, lane h, const lane *restrict y, const lane *restrict k,
                                lane *restrict out) {
  for (long i = 0; i < size; i++) out[i] = y[i] + h * rk_weigh(dop853_a[stage], stage, k, size, i);
}

/* Stages 1 to 11 and the new state. `last` keeps the point of stage 11, which lies at the step's end too. */
ALWAYS_INLINE int dop853_step(RK_CONTEXT context, long size, lane t, lane h, const lane *y, lane *k, lane *last,
                              lane *out) {
  int finite = 1;
#pragma GCC unroll 16
  for (int stage = 1; stage < DOP853_STAGES; stage++) {
    dop853_point(stage, size, h, y, k, last);
    finite &= RK_SLOPE(context, t + dop853_c[stage] * h, last, k + stage * size);
  }
  dop853_point(DOP853_STAGES, size, h, y, k, out);
  return finite;
}

/* The step's error in tolerances: Hairer's mix of the estimates of orders 5 and 3, which behaves as one of order 8. */
ALWAYS_INLINE lane dop853_error(long size, lane h, const lane *k, const lane *inverse_tolerance) {
  lane five = {0};
  lane three = {0};
  for (long i = 0; i < size; i++) {
    lane fifth = rk_weigh(dop853_error5, DOP853_STAGES, k, size, i) * inverse_tolerance[i];
    lane third = rk_weigh(dop853_error3, DOP853_STAGES, k, size, i) * inverse_tolerance[i];
    five += fifth * fifth;
    three += third * third;
  }
  return lane_select(five == 0, five, h * five / lane_sqrt((double)size * (five + 0.01 * three)));
}

/* Stages 13 to 15 and the 7 terms of the dense output. Stage 12 holds the slope at the end. */
static inline int dop853_prepare_dense(RK_CONTEXT context, long size, lane t, lane h, const lane *y, const lane *end,
                                       lane *k, lane *terms) {
  int finite = 1;
#pragma GCC unroll 4
  for (int stage = DOP853_STAGES + 1; stage < DOP853_DENSE_STAGES; stage++) {
    dop853_point(stage, size, h, y, k, terms);
    finite &= RK_SLOPE(context, t + dop853_c[stage] * h, terms, k + stage * size);
  }
  for (long i = 0; i < size; i++) {
    terms[i] = end[i] - y[i];
    terms[size + i] = h * k[i] - terms[i];
    terms[2 * size + i] = terms[i] - h * k[DOP853_STAGES * size + i] - terms[size + i];
#pragma GCC unroll 4
    for (int term = 0; term < 4; term++)
      terms[(3 + term) * size + i] = h * rk_weigh(dop853_dense[term], DOP853_DENSE_STAGES, k, size, i);
  }
  return finite;
}

/* The state at the share s of the step. */
static inline void dop853_interpolate(long size, lane s, const lane *y, const lane *terms, lane *out) {
  for (long i = 0; i < size; i++) {
    lane sum = terms[6 * size + i] * s;
#pragma GCC unroll 8
    for (int term = 5; term >= 0; term--) sum = (sum + terms[term * size + i]) * (term % 2 ? 1.0 - s : s);
    out[i] = y[i] + sum;
  }
}
