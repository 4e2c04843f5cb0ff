#include "solve/assembly/reach.h"

#include "base/random.h"

static const double longest_turn = 0.25, rounding = 1e-14, settled = 1e-13, stalled = 1e-10;
enum { MOST_STEPS = 100000, MOST_SHORT_STEPS = 200, MOST_IDLE_STEPS = 20, MOST_CORRECTIONS = 30, NUDGES = 4 };

/* Later tiers only resist a step, and slightly. Steps are repeated until they vanish, so that leaves no error. */
static const double resistance[] = {[TIER_GUESSED] = 1e-7, [TIER_JOINT] = 1e-8,    [TIER_NAMED] = 1e-10,
                                    [TIER_BODY] = 1e-11,   [TIER_CARRIED] = 1e-11, [TIER_FREE] = 1e-13};

reach *reach_new(pool *pool, stance *stance) {
  reach *made = NEW(pool, reach, 1);
  *made = (reach){.stance = stance,
                  .targets = NEW(pool, double, stance->size),
                  .tiers = NEW(pool, tier, stance->size),
                  .turns = NEW(pool, bool, stance->size),
                  .offsets = NEW(pool, double, stance->rows),
                  .pulls = NEW(pool, double, stance->rows),
                  .step = NEW(pool, double, stance->size),
                  .before = NEW(pool, double, stance->size)};
  return made;
}

static double size_of(const reach *reach) {
  const stance *stance = reach->stance;
  double size = DBL_MIN;
  for (int i = 0; i < stance->size; i++)
    size = larger(larger(fabs(stance->u[i]), fabs(reach->targets[i])) / stance->units[i], size);
  return size;
}

static double distance_of(const reach *reach, int i) {
  return (reach->targets[i] - reach->stance->u[i]) / reach->stance->units[i];
}

double reach_miss(const reach *reach, int unknown) { return fabs(distance_of(reach, unknown)) / size_of(reach); }

int reach_worst_held(const reach *reach) {
  int worst = -1;
  for (int i = 0; i < reach->stance->size; i++)
    if (reach->tiers[i] == TIER_HELD && (worst < 0 || fabs(distance_of(reach, i)) > fabs(distance_of(reach, worst))))
      worst = i;
  return worst;
}

static double tier_distance(const reach *reach, tier tier) {
  double sum = 0;
  for (int i = 0; i < reach->stance->size; i++)
    if (reach->tiers[i] == tier) sum += distance_of(reach, i) * distance_of(reach, i);
  return sqrt(sum);
}

/* Sets the right side for a step to C = share * offsets, and returns its largest entry. */
static double aim_rows(reach *reach, double share) {
  stance *stance = reach->stance;
  for (int j = 0; j < stance->rows; j++)
    stance->x[stance->size + j] = (share * reach->offsets[j] - stance->misses[j]) * stance->row_scales[j];
  return largest_size(stance->x + stance->size, stance->rows);
}

/* Newton's method. It gives up where it does not contract, since it might then land on another branch. */
static bool correct(reach *reach, double share) {
  stance *stance = reach->stance;
  double last = INFINITY;
  bool fresh = true; /* whether the last step had a Jacobian of its own */
  for (int count = 0; count < MOST_CORRECTIONS; count++) {
    stance_evaluate(stance);
    double miss = aim_rows(reach, share);
    if (miss <= rounding * size_of(reach)) return true;
    if (fresh && !(miss < 0.6 * last)) return miss <= stalled * size_of(reach);
    fresh = count == 0 || !(miss < 0.03 * last);
    if (fresh && !stance_factor(stance)) return false;
    last = aim_rows(reach, share);
    ZERO(stance->x, stance->size);
    stance_solve(stance);
    for (int i = 0; i < stance->size; i++) {
      if (reach->turns[i] && fabs(stance->x[i]) > longest_turn) return false;
      stance->u[i] += stance->x[i] * stance->units[i];
    }
  }
  return false;
}

/* Gauss and Newton's whole step. Returns the share of it that turns nothing too far, or NaN. */
static double plan_step(reach *reach, tier tier) {
  stance *stance = reach->stance;
  if (!stance_factor(stance)) return NAN;
  aim_rows(reach, 0);
  for (int i = 0; i < stance->size; i++) stance->x[i] = reach->tiers[i] == tier ? distance_of(reach, i) : 0;
  stance_solve(stance);
  COPY(reach->step, stance->x, stance->size);
  COPY(reach->pulls, stance->x + stance->size, stance->rows);
  double turn = longest_turn;
  for (int i = 0; i < stance->size; i++)
    if (reach->turns[i]) turn = larger(fabs(reach->step[i]), turn);
  return all_finite(reach->step, stance->size) ? longest_turn / turn : NAN;
}

/* Takes a share of the step and returns to the constraints; or goes back, if that fails or ends beyond `farthest`. */
static bool try_step(reach *reach, tier tier, double share, double kept, double farthest) {
  stance *stance = reach->stance;
  COPY(reach->before, stance->u, stance->size);
  for (int i = 0; i < stance->size; i++) stance->u[i] += share * reach->step[i] * stance->units[i];
  if (correct(reach, kept) && tier_distance(reach, tier) <= farthest) {
    for (int j = 0; j < stance->rows; j++) reach->offsets[j] *= kept;
    return true;
  }
  COPY(stance->u, reach->before, stance->size);
  stance_evaluate(stance);
  return false;
}

static bool has_offsets(const reach *reach) { return largest_size(reach->offsets, reach->stance->rows) != 0; }

/* Over the long steps the joints are firm, or a long chain would sag behind, and need straightening afterwards. */
static void weigh(reach *reach, tier goal, bool firm) {
  for (int i = 0; i < reach->stance->size; i++) {
    tier own = reach->tiers[i];
    reach->stance->weights[i] = own < goal    ? 0
                                : own == goal ? 1
                                              : resistance[own] * (firm && own <= TIER_JOINT ? 1e6 : 1);
  }
}

static void approach(reach *reach, tier tier) {
  double trust = 1;
  bool firm = true;
  for (int count = 0, short_steps = 0, idle_steps = 0; count < MOST_STEPS && short_steps < MOST_SHORT_STEPS; count++) {
    bool off = has_offsets(reach);
    double far = tier_distance(reach, tier);
    double least = settled * size_of(reach);
    if (!off && far <= 0.1 * least) return;
    weigh(reach, tier, firm);
    double allowed = plan_step(reach, tier);
    double share = trust < allowed ? trust : allowed;
    double length = 0;
    for (int i = 0; i < reach->stance->size; i++)
      if (reach->tiers[i] == tier) length = larger(fabs(reach->step[i]), length);
    bool was_firm = firm;
    firm &= share == allowed && allowed < 1;
    if (!(off ? share > settled : share * length > 0.1 * least) && !was_firm) return;
    if (isnan(share)) return;
    bool taken = try_step(reach, tier, share, 1 - share, off ? INFINITY : far + 0.1 * least);
    bool turned_fully = share == allowed && share > 1e-5; /* behind a fine screw, that gains little each time */
    bool advanced = taken && share < 1 && (turned_fully || (!off && tier_distance(reach, tier) < far - 1e-3));
    short_steps += !advanced;
    if (!off && !(tier_distance(reach, tier) < (1 - rounding) * far) && ++idle_steps == MOST_IDLE_STEPS) return;
    trust = taken ? smaller(2 * share, 1) : share / 4;
  }
}

/* At a dead centre, no direction brings a target nearer to first order. */
static void nudge(reach *reach) {
  stance *stance = reach->stance;
  for (int i = 0; i < stance->size; i++) stance->weights[i] = reach->tiers[i] != TIER_FIXED;
  if (!stance_factor(stance)) return;
  aim_rows(reach, 1);
  for (int i = 0; i < stance->size; i++) stance->x[i] = stance->weights[i] * random_signed(&reach->random);
  stance_solve(stance);
  COPY(reach->step, stance->x, stance->size);
  double length = largest_size(reach->step, stance->size);
  for (int halved = 0; halved < 6 && length > 1e-6; halved++)
    if (try_step(reach, TIER_HELD, ldexp(longest_turn / length, -halved), 1, INFINITY)) return;
}

static bool is_reached(const reach *reach) {
  int worst = reach_worst_held(reach);
  return !has_offsets(reach) && (worst < 0 || reach_miss(reach, worst) <= 1e-9);
}

bool reach_held(reach *reach) {
  stance *stance = reach->stance;
  stance_evaluate(stance);
  stance_scale_rows(stance);
  bool met = aim_rows(reach, 0) <= rounding * size_of(reach);
  for (int j = 0; j < stance->rows; j++) reach->offsets[j] = met ? 0 : stance->misses[j];
  reach->random = 1;
  approach(reach, TIER_HELD);
  for (int count = 0; count < NUDGES && !stance->rates && !is_reached(reach); count++) {
    nudge(reach);
    approach(reach, TIER_HELD);
  }
  return !has_offsets(reach);
}

void reach_rest(reach *reach) {
  stance *stance = reach->stance;
  for (tier tier = TIER_GUESSED; tier <= TIER_BODY; tier++) approach(reach, tier);
  double least = settled * size_of(reach);
  for (int i = 0; i < stance->size; i++)
    if (fabs(distance_of(reach, i)) <= least) stance->u[i] = reach->targets[i];
  stance_evaluate(stance);
}
