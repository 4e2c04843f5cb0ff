/* What only tracks of a higher index, or too few tracks, can suffer: a track that is not smooth enough, a state that
 * would have to jump, and open freedoms that run away. */
#include "base/text.h"
#include "study/control/actuation.h"
#include "study/control/inverse.h"

/* A track is read this share of the time before and after a step's end, which is far beyond an event's error. A jump
 * is as large there as FURTHER times further off, where a smooth change has grown in proportion. */
static const double nearby = 1e-10;
enum { FURTHER = 16 };
static const double jump_in_tolerances = 100; /* a restart projects the state, which moves it by a few */
static const double least_jump =
    1e-6; /* of a value's size; a smaller one is taken for rounding in the track's numbers */

/* Growth is exponential if DOUBLINGS doublings take at most `slowing` times as long as those before them. A power of t
 * below the sixth slows by more. */
enum { DOUBLINGS = 4, KEPT_TIMES = 2 * DOUBLINGS + 1 };
static const double slowing = 1.5;

typedef struct {
  double next; /* the size at which it has doubled again */
  int count;
  double times[KEPT_TIMES];
} growth;

typedef struct {
  cdae_sim *sim;
  const inversion *inversion;
  workspace *ws;
  sim_observer observer;
  kernel *tracks,
      *state; /* each track's derivatives by t alone, up to its order; and the part of y that must not jump */
  int count;  /* of those derivatives */
  double *sides, *track_peaks, *before, *after, *peaks;
  double *scales;  /* the typical sizes during the last stretch, which a restart may have shrunk since */
  double reached;  /* the end of the last stretch, where `before` was read */
  growth *growths; /* of each entry of y */
  bool has_warned;
} watch;

static void begin_run(void *user) {
  watch *self = user;
  self->reached = NAN;
  self->has_warned = false;
  ZERO(self->track_peaks, self->count);
  ZERO(self->growths, self->ws->size);
  ZERO(self->peaks, self->ws->size);
}

static void check_smoothness(watch *self, double t) {
  const inversion *inversion = self->inversion;
  double rate = sim_inspect(self->sim).natural_rate;
  const double shifts[] = {-1, 1, -FURTHER, FURTHER};
  for (long side = 0; side < COUNT_OF(shifts); side++) {
    self->ws->x[0] = t + shifts[side] * nearby * t;
    kernel_run(self->tracks, self->ws->x, self->sides + side * self->count);
  }
  const double *early = self->sides;
  for (int k = 0; k < inversion->track_rows; early += inversion->orders[k++] + 1) {
    const double *late = early + self->count;
    int order = inversion->orders[k];
    double *peaks = self->track_peaks + (early - self->sides);
    for (int j = 0; j <= order; j++) peaks[j] = larger(peaks[j], larger(fabs(early[j]), fabs(late[j])));
    for (int j = 0; j < order; j++) {
      double size = 0;
      for (int i = j; i <= order; i++) size = larger(size, peaks[i] * pow(rate, j - i));
      double jump = fabs(late[j] - early[j]);
      if (!(jump > least_jump * size && 2 * jump > fabs(late[2L * self->count + j] - late[self->count + j]))) continue;
      const constraint *row = END_OF(self->ws->model->mechanism->constraints) - inversion->hidden_rows;
      fail(sim_trap(self->sim), CDAE_ERROR_SOLVER,
           "at t = %.9g, the track `%s` is not smooth enough: it needs %d derivatives, and has only %d there\n"
           "the inputs would have to be infinite; only the last of those derivatives may jump",
           t, row[k - inversion->track_rows].label.name, order, j);
    }
  }
}

/* The solver would take a jump with an impulse of the tracks, which the real machine does not have. */
static void check_jumps(watch *self, double t) {
  const double *typical = sim_inspect(self->sim).typical;
  double share = larger(least_jump, jump_in_tolerances * sim_options(self->sim)->rtol);
  kernel_run(self->state, self->ws->x, self->after);
  for (int i = 0; i < self->ws->size; i++)
    if (fabs(self->after[i] - self->before[i]) > share * larger(self->peaks[i], larger(typical[i], self->scales[i])))
      fail(sim_trap(self->sim), CDAE_ERROR_SOLVER,
           "at t = %.9g, `%s%s` would have to jump, and no finite input follows the tracks through that", t,
           model_state_label(self->ws->model, i)->name, i >= self->ws->n && i < self->ws->first_state ? "'" : "");
}

static bool grows_exponentially(growth *growth, double size, double typical, double t) {
  if (growth->next == 0) growth->next = larger(2 * size, typical);
  while (size >= growth->next && growth->next > 0 && isfinite(size)) {
    growth->next *= 2;
    memmove(growth->times + 1, growth->times, sizeof growth->times - sizeof *growth->times);
    growth->times[0] = t;
    growth->count++;
  }
  double earlier = growth->times[DOUBLINGS] - growth->times[KEPT_TIMES - 1];
  return growth->count >= KEPT_TIMES && earlier > 0 && growth->times[0] - growth->times[DOUBLINGS] <= slowing * earlier;
}

static void check_growth(watch *self, double t) {
  const workspace *ws = self->ws;
  const mechanism *mechanism = ws->model->mechanism;
  const double *typical = sim_inspect(self->sim).typical;
  for (int i = 0; i < ws->first_state + mechanism->states.count && !self->has_warned; i++) {
    bool is_open = i < ws->n ? self->inversion->is_open[i]
                             : i >= ws->first_state && !mechanism->states.items[i - ws->first_state].has_formula;
    if (!is_open || !grows_exponentially(&self->growths[i], fabs(ws->y[i]), typical[i], t)) continue;
    self->has_warned = true;
    char message[512];
    format_into(message, sizeof message,
                "by t = %.6g, `%s` runs away: the tracks leave it open, and its own dynamics are unstable", t,
                model_state_label(ws->model, i)->name);
    sim_warn(self->sim, message);
  }
}

static void visit(watch *self, double t) {
  sim_visit(self->sim, t);
  sim_share(self->sim, self->ws);
}

static void audit_stretch(void *user, double from, double to, bool continues) {
  watch *self = user;
  if (!continues && from == self->reached) {
    visit(self, from);
    check_jumps(self, from);
  }
  visit(self, to);
  self->reached = to;
  kernel_run(self->state, self->ws->x, self->before);
  for (int i = 0; i < self->ws->size; i++) self->peaks[i] = larger(self->peaks[i], fabs(self->before[i]));
  COPY(self->scales, sim_inspect(self->sim).typical, self->ws->size);
  check_growth(self, to);
  check_smoothness(self, to);
}

void inverse_watch(cdae_sim *sim) {
  const cdae_model *model = sim_model(sim);
  const inversion *inversion = model->study;
  pool *own = sim_pool(sim);
  workspace *ws = workspace_new(own, model);
  pool *scratch = workspace_scratch(ws);
  tangent *by_time = tangent_new(scratch, ws->graph, ON(VAR_TIME));
  map_set(&by_time->done, graph_variable(ws->graph, VAR_TIME, 0), NODE_ONE);
  node_list derivatives = {0};
  for (int k = 0; k < inversion->track_rows; k++) {
    node value = inversion->tracks[k];
    for (int j = 0; j <= inversion->orders[k]; j++, value = tangent_of(by_time, value))
      PUSH(scratch, derivatives, value);
  }
  rewriter *closing = closing_rewriter(scratch, ws, inversion->inputs);
  node *state = NEW(scratch, node, ws->size);
  for (int i = 0; i < ws->first_state; i++) state[i] = model_variable(model, ws->graph, i);
  for (int i = 0; i < model->state_count; i++)
    if (state_or_motion(model->mechanism, i)->has_formula)
      state[ws->first_state + i] = rewrite(closing, state_or_motion(model->mechanism, i)->formula);
  watch *made = NEW(own, watch, 1);
  *made = (watch){.sim = sim,
                  .reached = NAN,
                  .scales = NEW(own, double, ws->size),
                  .inversion = inversion,
                  .ws = ws,
                  .observer = {.user = made, .on_start = begin_run, .on_stretch = audit_stretch},
                  .tracks = workspace_kernel(ws, own, derivatives.items, derivatives.count, false),
                  .state = workspace_kernel(ws, own, state, ws->size, false),
                  .count = derivatives.count,
                  .track_peaks = NEW(own, double, derivatives.count),
                  .sides = NEW(own, double, 4 * derivatives.count),
                  .after = NEW(own, double, ws->size),
                  .before = NEW(own, double, ws->size),
                  .peaks = NEW(own, double, ws->size),
                  .growths = NEW(own, growth, ws->size)};
  sim_observe(sim, &made->observer);
}
