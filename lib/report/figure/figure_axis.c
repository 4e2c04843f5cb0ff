/* Chooses the ends and the ticks of an axis. */
#include "report/figure/figure_parts.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>

static figure_tick *add_tick(figure_axis *axis, double value) {
  figure_tick *tick = &axis->ticks[axis->count++];
  *tick = (figure_tick){.value = value};
  return tick;
}

/* The least of 1, 2 and 5 times a power of ten that reaches `rough`. */
static double round_step(double rough) {
  double power = pow(10, floor(log10(rough))), ratio = rough / power;
  return power * (ratio <= 1.001 ? 1 : ratio <= 2.001 ? 2 : ratio <= 5.001 ? 5 : 10);
}

static void label_linear(figure_tick *tick, double shown, double step, double largest) {
  int step_power = (int)floor(log10(step) + 1e-9), power = (int)floor(log10(largest) + 1e-9);
  const char *sign = shown < 0 ? "\u2212" : "";
  if (fabs(shown) < step / 2) {
    format_into(tick->label, TICK_BYTES, "0");
  } else if (power >= -3 && power <= 5) {
    format_into(tick->label, TICK_BYTES, "%s%.*f", sign, step_power < 0 ? -step_power : 0, fabs(shown));
  } else {
    format_into(tick->label, TICK_BYTES, "%s%.*f\u00d710", sign, power > step_power ? power - step_power : 0,
                fabs(shown) / pow(10, power));
    format_into(tick->power, sizeof tick->power, "%s%d", power < 0 ? "\u2212" : "", abs(power));
  }
}

static void tick_linear(figure_axis *axis, double from, double to, int wanted) {
  double step = round_step(to / wanted - from / wanted);
  /* Labels such as 9.8100001 would not fit. So an offset is printed once, and the labels show the difference from
   * it. */
  if (fmax(fabs(from), fabs(to)) > 1e5 * step) axis->offset = round((from / 2 + to / 2) / (10 * step)) * 10 * step;
  from -= axis->offset;
  to -= axis->offset;
  double first = ceil(from / step - 1e-9), last = floor(to / step + 1e-9);
  double largest = fmax(fmax(fabs(first), fabs(last)), 1) * step;
  for (int i = 0; i < MOST_TICKS && first + i <= last; i++)
    label_linear(add_tick(axis, axis->offset + (first + i) * step), (first + i) * step, step, largest);
}

static void label_log(figure_tick *tick, int digit, int power, bool plain) {
  if (plain) {
    format_into(tick->label, TICK_BYTES, "%g", tick->value);
    return;
  }
  if (digit == 1) format_into(tick->label, TICK_BYTES, "10");
  if (digit != 1) format_into(tick->label, TICK_BYTES, "%d\u00d710", digit);
  format_into(tick->power, sizeof tick->power, "%s%d", power < 0 ? "\u2212" : "", abs(power));
}

static void tick_log(figure_axis *axis, int wanted) {
  static const int digits[] = {1, 2, 5};
  double decades = axis->to - axis->from;
  int stride = (int)ceil(decades / wanted), digit_count = decades < 2.2 ? COUNT_OF(digits) : 1;
  bool plain = axis->from > -3.5 && axis->to < 4.5;
  for (int power = (int)floor(axis->from); power <= axis->to; power++)
    for (int i = 0; i < digit_count && power % stride == 0 && axis->count < MOST_TICKS; i++) {
      double at = power + log10(digits[i]);
      if (at < axis->from || at > axis->to || abs(power) >= DBL_MAX_10_EXP) continue;
      label_log(add_tick(axis, digits[i] * pow(10, power)), digits[i], power, plain);
    }
}

figure_axis figure_axis_fit(figure_range range, bool log, double margin, int wanted) {
  if (range.least > range.most) range = log ? (figure_range){1, 10} : (figure_range){0, 1};
  double from = log ? log10(range.least) : range.least, to = log ? log10(range.most) : range.most;
  /* Both ends are halved first, so that their difference cannot overflow. */
  double middle = from / 2 + to / 2, half = (to / 2 - from / 2) * (1 + 2 * margin);
  if (log) half = fmax(half, 0.5);
  if (half <= 16 * DBL_EPSILON * fabs(middle) || half < 1e-300) half = fabs(middle) > 1e-290 ? fabs(middle) / 10 : 1;
  figure_axis axis = {.log = log, .from = fmax(middle - half, -DBL_MAX), .to = fmin(middle + half, DBL_MAX)};
  if (log) tick_log(&axis, wanted);
  if (!log) tick_linear(&axis, axis.from, axis.to, wanted);
  return axis;
}

double figure_axis_place(const figure_axis *axis, double value) {
  return ((axis->log ? log10(value) : value) / 2 - axis->from / 2) / (axis->to / 2 - axis->from / 2);
}
