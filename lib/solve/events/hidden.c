#include "solve/events/hidden.h"

/* A piece matters if its defect, times its length, exceeds so many tolerances. The interpolant of a sound step has a
 * defect of a few. */
static const double defect_tolerances = 30;
static const double difference_share = 1e-5; /* of the step, for the interpolant's slope: the cube root of rounding */

/* Pieces shrink without end towards a pole, even a harmless one such as that of sin(x)/x, whose rounding would then
 * look like a defect. So only a pole that cannot cancel is followed below this share of the step. */
static const double finest_algebraic_share = 1e-6;
static const double noise_margin = 16; /* over the range of an argument in the finest piece */
enum { MOST_PIECES = 2000 };           /* in one step; the rest waits for the next, so that a caller can cancel */

struct hidden {
  flow *flow;
  feature_list features;
  kernel *kernel;
  pool *pool;
  bool uses_results, lacks_rates;
  double from, to;                    /* the step */
  double_list ends;                   /* of its pieces */
  feature_sample *start, *end, *last; /* of a piece, and at the end of the step */
  feature_sample *beside;             /* for a rate by differences */
  bool has_start;
  double *noise; /* of each argument: a smaller range is not followed */
  double *y, *slope, *near[2];
};

hidden *hidden_new(pool *pool, flow *flow) {
  workspace *ws = flow->ws;
  struct pool *scratch = workspace_scratch(ws);
  node_list roots = model_dynamic_terms(scratch, ws->model);
  feature_list features = features_under(pool, ws->graph, roots.items, roots.count);
  if (features.count == 0) return NULL;
  hidden *made = NEW(pool, hidden, 1);
  *made = (hidden){.flow = flow,
                   .features = features,
                   .pool = pool,
                   .lacks_rates = features_lack_rates(features),
                   .beside = NEW(pool, feature_sample, features.count),
                   .start = NEW(pool, feature_sample, features.count),
                   .end = NEW(pool, feature_sample, features.count),
                   .last = NEW(pool, feature_sample, features.count),
                   .noise = NEW(pool, double, features.count),
                   .y = NEW(pool, double, ws->size),
                   .slope = NEW(pool, double, ws->size),
                   .near = {NEW(pool, double, ws->size), NEW(pool, double, ws->size)}};
  roots = feature_roots(scratch, features);
  for (const feature *each = features.items; each < END_OF(features); each++) {
    made->uses_results |=
        each->rate == NO_NODE ||
        graph_depends(ws->graph, each->rate, ON_CHANGING & ~ON_MOVING & ~ON(VAR_MODE) & ~(unsigned)ON_HELD);
  }
  made->kernel = workspace_kernel(ws, pool, roots.items, roots.count, false);
  return made;
}

feature_list hidden_features(const hidden *self) { return self->features; }
double_list hidden_pieces(const hidden *self) { return self->ends; }
void hidden_forget(hidden *self) { ZERO(self->noise, self->features.count); }
void hidden_restart(hidden *self) { self->has_start = false; }

/* With the accelerations that the dynamics last found. */
static void take_sample(const hidden *self, double t, const double *y, feature_sample *out) {
  workspace *ws = self->flow->ws;
  workspace_load(ws, t, y);
  if (self->uses_results) dynamics_publish(self->flow->dynamics);
  kernel_run(self->kernel, ws->x, &out->argument);
}

const double *hidden_sample(hidden *self, double t, const double *y) {
  take_sample(self, t, y, self->last);
  return &self->last->argument;
}

static void sample_once(hidden *self, stepper *stepper, double t, feature_sample *out) {
  stepper->interpolate(stepper, t, self->y);
  flow_slope(self->flow, t, self->y, self->slope);
  take_sample(self, t, self->y, out);
}

/* Leaves the state and its true slope in `y` and `slope`. */
static void sample_within(hidden *self, stepper *stepper, double t, feature_sample *out) {
  double beside = t + copysign(difference_share * (self->to - self->from), (self->from + self->to) / 2 - t);
  if (self->lacks_rates) sample_once(self, stepper, beside, self->beside);
  sample_once(self, stepper, t, out);
  for (int k = 0; self->lacks_rates && k < self->features.count; k++)
    if (self->features.items[k].rate == NO_NODE)
      out[k].rate = (self->beside[k].argument - out[k].argument) / (beside - t);
}

/* Whether a piece of length h, from `start`, needs no halving. Where it is as fine as a feature may ask for, what is
 * left of that argument's range is noise from now on. */
static bool is_resolved(hidden *self, const feature_sample *end, double h, double finest_algebraic, double finest) {
  for (int k = 0; k < self->features.count; k++) {
    op op = self->features.items[k].op;
    double range = feature_unresolved_range(op, self->start[k], end[k], h);
    if (range <= self->noise[k]) continue;
    if (h > (feature_is_algebraic(op) && !self->features.items[k].is_true_pole ? finest_algebraic : finest))
      return false;
    self->noise[k] = noise_margin * range;
  }
  return true;
}

/* After sample_within at t. `reach` is how far the interpolant goes on both sides. */
static bool has_defect(hidden *self, stepper *stepper, double t, double width, double reach) {
  double times[2] = {t - reach, t + reach};
  if (reach < 0.5 * difference_share * width || times[0] == times[1])
    return false; /* the solver has seen the step's end */
  for (int side = 0; side < 2; side++) stepper->interpolate(stepper, times[side], self->near[side]);
  for (int i = 0; i < self->flow->ws->size; i++)
    self->slope[i] -= (self->near[1][i] - self->near[0][i]) / (times[1] - times[0]);
  return width * scales_norm(self->flow->scales, self->slope) > defect_tolerances;
}

static void move_on(hidden *self, feature_sample **end) {
  feature_sample *spare = self->start;
  self->start = *end;
  *end = spare;
}

static interval search(hidden *self, stepper *stepper, double from, double to) {
  double h = to - from;
  double finest = larger(INSTANT * to, DBL_EPSILON * h);
  double t = from;
  double width = h / 2;
  while (t < to) {
    double end = smaller(t + width, to);
    sample_within(self, stepper, end, self->end);
    if (!is_resolved(self, self->end, end - t, larger(finest_algebraic_share * h, finest), finest)) {
      width = (end - t) / 2;
      continue;
    }
    double reach = smaller(difference_share * h, smaller(end - from, to - end));
    if (has_defect(self, stepper, end, end - t, reach) || self->ends.count == MOST_PIECES) return (interval){t, end};
    PUSH(self->pool, self->ends, end);
    move_on(self, &self->end);
    t = end;
    width *= 2;
  }
  return (interval){INFINITY, INFINITY};
}

interval hidden_find(hidden *self, stepper *stepper, double from, double to) {
  self->from = from;
  self->to = to;
  self->ends.count = 0;
  if (to == stepper->t && !self->lacks_rates)
    take_sample(self, to, stepper->y, self->last);
  else
    sample_within(self, stepper, to, self->last);
  if (!self->has_start) sample_within(self, stepper, from, self->start);
  self->has_start = true;
  if (!is_resolved(self, self->last, to - from, 0, 0)) return search(self, stepper, from, to);
  move_on(self, &self->last);
  return (interval){INFINITY, INFINITY};
}
