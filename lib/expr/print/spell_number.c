#include "expr/print/spell.h"

#include "base/number.h"

/* The bounds keep a number from passing for a fraction or a multiple of pi by chance. */
enum {
  LARGEST_TOP = 1000,
  LARGEST_BOTTOM = 1000,
  LARGEST_BOTTOM_OF_MULTIPLE = 360, /* enough for any whole or half degree */
  DECIMAL_DIGITS = 12,
  DIGITS_OF_MULTIPLE = 6,
  LARGEST_FAMILIAR_BOTTOM = 16 /* people write 3/4 and 5/16 as fractions, but 0.3 and 0.53125 as decimals */
};

/* x as top/bottom with a bottom up to `most`, by its continued fraction; a top of 0 if there is none. */
static fraction as_ratio(double x, double most) {
  double top[2] = {0, 1};
  double bottom[2] = {1, 0};
  for (double rest = x;;) {
    double whole = floor(rest);
    fraction next = {.top = whole * top[1] + top[0], .bottom = whole * bottom[1] + bottom[0]};
    if (!(next.bottom <= most && next.top <= LARGEST_TOP)) return (fraction){0};
    if (nearly_equal(x, next.top / next.bottom)) return next;
    top[0] = top[1], top[1] = next.top;
    bottom[0] = bottom[1], bottom[1] = next.bottom;
    rest = 1 / (rest - whole);
  }
}

/* x with at most that many digits, or 0 if it needs more. */
static double as_decimal(double x, int digits) {
  char buffer[NUMBER_BYTES];
  double rounded = 0;
  format_into(buffer, sizeof buffer, "%.*g", digits, x);
  return number_parse(buffer, &rounded) && nearly_equal(x, rounded) ? rounded : 0;
}

fraction number_recognize(double x, bool with_pi, bool alone) {
  static const fraction units[] = {{.pi_power = 1}, {.root = 2},      {.root = 3},
                                   {.pi_power = 2}, {.pi_power = -1}, {.root = 6}};
  if (x == floor(x) || !isfinite(x)) return (fraction){.top = x, .bottom = 1};
  fraction ratio = as_ratio(x, LARGEST_BOTTOM);
  bool was_decimal = alone || fmod(ratio.bottom, 5) == 0 || ratio.top >= LARGEST_FAMILIAR_BOTTOM ||
                     ratio.bottom > LARGEST_FAMILIAR_BOTTOM;
  double decimal = as_decimal(x, DECIMAL_DIGITS);
  if (decimal != 0 && (ratio.top == 0 || was_decimal)) return (fraction){.top = decimal, .bottom = 1};
  if (ratio.top != 0) return ratio;
  for (int i = 0; i < COUNT_OF(units); i++) {
    if (units[i].pi_power && !with_pi) continue;
    double multiple = x / (units[i].root ? sqrt(units[i].root) : pow(M_PI, units[i].pi_power));
    ratio = as_ratio(multiple, LARGEST_BOTTOM_OF_MULTIPLE);
    if (ratio.top == 0) ratio = (fraction){.top = as_decimal(multiple, DIGITS_OF_MULTIPLE), .bottom = 1};
    if (ratio.top != 0) return (fraction){ratio.top, ratio.bottom, units[i].root, units[i].pi_power};
  }
  return (fraction){.top = x, .bottom = 1};
}
