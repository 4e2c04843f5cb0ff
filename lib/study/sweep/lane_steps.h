/* rk_adaptive.c and rk_fixed.c in lanes. Each attempt leaves its end state in `trial`, and the slope there in stage
 * DOP853_STAGES, and returns the lanes that accept it. */
#include "study/sweep/lane_summary.h"

enum { STIFF_STEPS = 50, ROUGH_STEPS = 8 };

/* scales_track */
static void track_scales(crowd *crowd, mask where) {
  double rtol = crowd->options->rtol;
  double atol = crowd->options->atol;
  for (long i = crowd->n; i < 2 * crowd->n && any(crowd->activity < most_activity); i++)
    crowd->activity =
        pick(where, raised_activity(crowd->activity, size_of(crowd->y[i]), crowd->natural[i]), crowd->activity);
  for (long i = 0; i < crowd->size; i++) {
    lane size = size_of(crowd->y[i]);
    crowd->peak[i] = pick(where, most(size, crowd->peak[i]), crowd->peak[i]);
    lane tolerance = tolerance_of(size, crowd->peak[i], crowd->natural[i], crowd->noise[i], crowd->activity, rtol, atol,
                                  i < crowd->n && !(atol > 0));
    crowd->inverse_tolerance[i] = 1 / (tolerance + crowd->rounding[i]);
  }
}

/* singular_measure, after the evaluation at a step's end. */
static void measure_sigma(crowd *crowd, mask where) {
  lane sigma = root(sigma_squared(crowd));
  for (long j = 0; j < crowd->m; j++)
    crowd->inverse_best[j] =
        pick(where, least(1 / size_of(crowd->pivots[j]), crowd->inverse_best[j]), crowd->inverse_best[j]);
  crowd->falling = pick(where, (crowd->sigma - sigma) / (crowd->end - crowd->t), crowd->falling);
  crowd->sigma = pick(where, sigma, crowd->sigma);
}

/* singular_limit: no step may pass over a singular position. */
static lane step_limit(const crowd *crowd) {
  lane share = pick(crowd->sigma > 0.4, spread(0.4), spread(0.75));
  return pick(crowd->falling > 0, crowd->t + share * crowd->sigma / crowd->falling, spread(INFINITY));
}

static mask finish_attempt(crowd *crowd, mask accepted) {
  lane *slope = crowd->k + DOP853_STAGES * crowd->size;
  mask sound = ~project(crowd, accepted, crowd->end, crowd->trial);
  slope_of(crowd, crowd->end, crowd->trial, slope);
  for (long i = 0; i < crowd->size; i++) sound &= is_finite(slope[i]);
  crowd->troubled |= accepted & ~sound;
  measure_sigma(crowd, accepted & sound);
  return accepted & sound;
}

static void watch_stability(crowd *crowd, mask where, lane h) {
  static const double stability_bound = 6.1;
  long size = crowd->size;
  lane apart = {0};
  lane turned = {0};
  for (long i = 0; i < size; i++) {
    lane dy = (crowd->trial[i] - crowd->last[i]) * crowd->inverse_tolerance[i];
    lane df =
        (crowd->k[DOP853_STAGES * size + i] - crowd->k[(DOP853_STAGES - 1) * size + i]) * crowd->inverse_tolerance[i];
    apart += dy * dy;
    turned += df * df;
  }
  mask limited = h * h * turned > 0.5 * stability_bound * stability_bound * apart;
  crowd->strain = pick(where, pick(limited, crowd->strain + 2, most(crowd->strain - 1, spread(0))), crowd->strain);
  /* The scalar sim warns of stiffness only in a long run, and a lane leaves well before that. */
  crowd->troubled |= where & (crowd->strain > STIFF_STEPS) & (crowd->until > 5e3 * h);
}

static mask attempt_adaptive(crowd *crowd) {
  lane planned = crowd->next_h;
  lane limit = step_limit(crowd);
  crowd->troubled |= crowd->active & ~((planned > 1e-10 * crowd->until) & (limit - crowd->t > 1e-10 * crowd->until));
  crowd->end = pick(crowd->active, pick(crowd->t + 1.01 * planned < limit, crowd->t + planned, limit), crowd->t);
  lane h = crowd->end - crowd->t;
  lane five = {0};
  lane three = {0};
  dop853_step(crowd, crowd->size, crowd->t, h, crowd->y, crowd->k, crowd->last, crowd->trial);
  dop853_errors(crowd->size, crowd->k, crowd->inverse_tolerance, &five, &three);
  lane error = pick(five == 0, five, h * five / root((double)crowd->size * (five + 0.01 * three)));
  error = most(least(error, spread(1e30)), spread(1e-30));
  mask accepted = finish_attempt(crowd, crowd->active & (error <= 1));
  lane growth = 0.9 * pick(accepted & (error > 1e-4), power(crowd->last_error, 0.03) * power(error, -0.07),
                           1 / root(root(root(error))));
  crowd->next_h = h * most(least(growth, crowd->most_growth), spread(0.25));
  crowd->next_h =
      pick(accepted & (h < 0.5 * planned) & (crowd->next_h > h), most(crowd->next_h, planned), crowd->next_h);
  crowd->most_growth = pick(accepted, spread(6), spread(1));
  crowd->last_error = pick(accepted, most(error, spread(1e-4)), crowd->last_error);
  watch_stability(crowd, accepted, h);
  if (any(accepted))
    dop853_prepare_dense(crowd, crowd->size, crowd->t, h, crowd->y, crowd->trial, crowd->k, crowd->terms);
  return accepted;
}

static mask attempt_fixed(crowd *crowd) {
  double step = crowd->options->step;
  long size = crowd->size;
  const lane *k = crowd->k;
  for (int i = 0; i < LANES; i++)
    crowd->end[i] = crowd->active[i] ? (floor(crowd->t[i] / step + 1e-6) + 1) * step : crowd->t[i];
  crowd->troubled |= crowd->active & ~((crowd->end < step_limit(crowd)) & (1e-10 * crowd->until < step));
  lane h = crowd->end - crowd->t;
  rk4_step(crowd, size, crowd->t, h, crowd->y, crowd->k, crowd->trial);
  mask rough = {0};
  for (long i = 0; i < size; i++)
    rough |= h * size_of(k[i] - k[size + i] - k[2 * size + i] + k[3 * size + i]) >
             0.06 * most(crowd->peak[i], crowd->activity * crowd->typical[i]);
  crowd->strain = pick(rough, crowd->strain + 1, spread(0));
  crowd->troubled |= crowd->active & (crowd->strain >= ROUGH_STEPS);
  return finish_attempt(crowd, crowd->active);
}
