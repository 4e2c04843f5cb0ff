/* The classical Runge-Kutta method of order 4, for one run, for lanes and for exported C. Define before including:
 *   RK_CONTEXT                    the type of what RK_SLOPE needs
 *   RK_SLOPE(context, t, y, out)  sets out = y', and is true if that is finite
 * The four stages lie one after another in k, `size` numbers each, and stage 0 holds the slope at the start. */
#include "base/lane.h"

static inline int runge_kutta(RK_CONTEXT context, long size, lane t, lane h, const lane *y, lane *k, lane *out) {
  int finite = 1;
  for (long stage = 1; stage < 4; stage++) {
    lane reach = stage < 3 ? h * 0.5 : h;
    for (long i = 0; i < size; i++) out[i] = y[i] + reach * k[(stage - 1) * size + i];
    finite &= RK_SLOPE(context, t + reach, out, k + stage * size);
  }
  lane sixth = h / 6.0;
  for (long i = 0; i < size; i++)
    out[i] = y[i] + sixth * (k[i] + 2.0 * (k[size + i] + k[2 * size + i]) + k[3 * size + i]);
  return finite;
}

/* So many rough steps in a row mean that the step is too long for the motion. Fewer may only have passed a kink. */
enum { ROUGH_STEPS = 8 };

/* Returns how many steps in a row have been rough, given the count before this one. h (k1 - k2 - k3 + k4)/6 is the
 * distance to a method of order 2. A step is rough if that is over 1% of some entry's size, which is its peak so far,
 * and at least the share `activity` of its scale. */
static inline lane count_rough(lane count, long size, lane h, const lane *k, const lane *peak, const lane *scale,
                               lane activity) {
  const double rough_share = 0.01;
  mask rough = {0};
  for (long i = 0; i < size; i++)
    rough |= h * lane_abs(k[i] - k[size + i] - k[2 * size + i] + k[3 * size + i]) >
             6 * rough_share * lane_max(peak[i], activity * scale[i]);
  return lane_select(rough, count + 1, lane_of(0));
}
