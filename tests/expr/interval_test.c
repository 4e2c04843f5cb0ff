#include "expr/interval.h"
#include "support/simulate.h"

TestSuite(intervals, .timeout = 60);

/* Whole ends and single points are where the special cases lie. An interval does not tell -0 from 0. */
static interval random_interval(uint64_t *seed) {
  double low = random_between(seed, -4, 4);
  double high = low + (random_below(seed, 4) ? pow(10, random_between(seed, -2, 1)) : 0);
  return random_below(seed, 3) ? (interval){low, high} : (interval){round(low) + 0.0, round(high) + 0.0};
}

static double inside(uint64_t *seed, interval range) {
  return 0.0 +
         fmin(range.high, fmax(range.low, round(4 * random_between(seed, range.low - 0.2, range.high + 0.2)) / 4));
}

Test(intervals, bounds_hold_every_value) {
  uint64_t seed = 1;
  for (op op = 0; op < OP_SEGMENT; op++) {
    int bounded = 0;
    for (int round = 0; round < 2000; round++) {
      bool same = op_operands(op) == 1 || (op == OP_MUL && round % 2);
      interval a = op == OP_GATE ? (interval){round % 3 == 2, round % 3 > 0} : random_interval(&seed);
      interval b = same ? a : random_interval(&seed);
      interval bound = interval_apply(op, a, b, same, NULL);
      bounded += isfinite(bound.high - bound.low);
      for (int sample = 0; sample < 8; sample++) {
        double x = inside(&seed, a);
        double value = op_apply(op, x, same ? x : inside(&seed, b), (double[1]){0});
        ASSERT_QUIETLY(isnan(value) || (bound.low <= value && value <= bound.high),
                       "operation %d on [%g, %g] and [%g, %g] gives %g, outside [%g, %g]", op, a.low, a.high, b.low,
                       b.high, value, bound.low, bound.high);
      }
    }
    cr_expect_gt(bounded, 200, "operation %d is hardly ever bounded", op);
  }
}

Test(intervals, bounds_are_tight) {
  interval across = {-1, 2};
  interval square = interval_apply(OP_MUL, across, across, true, NULL);
  interval sine = interval_apply(OP_SIN, across, across, true, NULL);
  cr_expect(square.low == 0 && square.high == 4);
  cr_expect(sine.low == sin(-1) && sine.high == 1);
  cr_expect_eq(interval_apply(OP_GATE, (interval){0, 0}, (interval){NAN, NAN}, false, NULL).high, 0);
}
