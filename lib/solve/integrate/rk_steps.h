/* The arithmetic of the explicit steps, for any type of number: one double, a vector of lanes, or exported C.
 * Define before including:
 *   RK_REAL                       the type of a number
 *   RK_CONTEXT                    the type of what RK_SLOPE needs
 *   RK_SLOPE(context, t, y, out)  sets out = y', and is true if that is finite
 * The stages lie one after another in k, `size` numbers each, and stage 0 holds the slope at the start. */

/* The classical method of order 4. It needs 4 stages. */
static inline int rk4_step(RK_CONTEXT context, long size, RK_REAL t, RK_REAL h, const RK_REAL *y, RK_REAL *k,
                           RK_REAL *out) {
  int finite = 1;
  for (long stage = 1; stage < 4; stage++) {
    RK_REAL reach = stage < 3 ? h * 0.5 : h;
    for (long i = 0; i < size; i++) out[i] = y[i] + reach * k[(stage - 1) * size + i];
    finite &= RK_SLOPE(context, t + reach, out, k + stage * size);
  }
  RK_REAL sixth = h / 6.0;
  for (long i = 0; i < size; i++)
    out[i] = y[i] + sixth * (k[i] + 2.0 * (k[size + i] + k[2 * size + i]) + k[3 * size + i]);
  return finite;
}

#ifdef CDAE_SOLVE_DOP853_H

/* Entry i of a weighted sum of stages. Inlined with constant weights, it unrolls and loses its zero terms. */
static inline __attribute__((always_inline)) RK_REAL rk_weigh(const double *weights, int count, const RK_REAL *k,
                                                              long size, long i) {
  RK_REAL sum = weights[0] * k[i];
#pragma GCC unroll 16
  for (int stage = 1; stage < count; stage++)
    if (weights[stage] != 0) sum += weights[stage] * k[stage * size + i];
  return sum;
}

static inline __attribute__((always_inline)) void dop853_point(int stage, long size, RK_REAL h,
                                                               const RK_REAL *restrict y, const RK_REAL *restrict k,
                                                               RK_REAL *restrict out) {
  for (long i = 0; i < size; i++) out[i] = y[i] + h * rk_weigh(dop853_a[stage], stage, k, size, i);
}

/* Stages 1 to 11 and the new state. `last` keeps the point of stage 11, which lies at the step's end too. */
static inline __attribute__((always_inline)) int dop853_step(RK_CONTEXT context, long size, RK_REAL t, RK_REAL h,
                                                             const RK_REAL *y, RK_REAL *k, RK_REAL *last,
                                                             RK_REAL *out) {
  int finite = 1;
#pragma GCC unroll 16
  for (int stage = 1; stage < DOP853_STAGES; stage++) {
    dop853_point(stage, size, h, y, k, last);
    finite &= RK_SLOPE(context, t + dop853_c[stage] * h, last, k + stage * size);
  }
  dop853_point(DOP853_STAGES, size, h, y, k, out);
  return finite;
}

/* The two sums of squares whose mix estimates the error: h * five / sqrt(size * (five + three / 100)). */
static inline __attribute__((always_inline)) void
dop853_errors(long size, const RK_REAL *k, const RK_REAL *inverse_tolerance, RK_REAL *five, RK_REAL *three) {
  RK_REAL sums[2] = {0};
  for (long i = 0; i < size; i++) {
    RK_REAL fifth = rk_weigh(dop853_error5, DOP853_STAGES, k, size, i) * inverse_tolerance[i];
    RK_REAL third = rk_weigh(dop853_error3, DOP853_STAGES, k, size, i) * inverse_tolerance[i];
    sums[0] += fifth * fifth;
    sums[1] += third * third;
  }
  *five = sums[0];
  *three = sums[1];
}

/* Stages 13 to 15 and the 7 terms of the dense output. Stage 12 holds the slope at the end. */
static inline int dop853_prepare_dense(RK_CONTEXT context, long size, RK_REAL t, RK_REAL h, const RK_REAL *y,
                                       const RK_REAL *end, RK_REAL *k, RK_REAL *terms) {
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
static inline void dop853_interpolate(long size, RK_REAL s, const RK_REAL *y, const RK_REAL *terms, RK_REAL *out) {
  for (long i = 0; i < size; i++) {
    RK_REAL sum = terms[6 * size + i] * s;
#pragma GCC unroll 8
    for (int term = 5; term >= 0; term--) sum = (sum + terms[term * size + i]) * (term % 2 ? 1.0 - s : s);
    out[i] = y[i] + sum;
  }
}

#endif
