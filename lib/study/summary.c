/* The summary of one sim. summary/pieces.h has the method. */
#include "study/summary.h"

#include "study/summary/windows.h"
#include <limits.h>

/* Columns are summed up in groups, so that a cut for one column costs the same however many there are. A group is so
 * large that its columns outweigh the dynamics, which each group evaluates again. */
enum { LEAST_GROUP = 256, GROUP_PER_UNKNOWN = 8 };

/* The pace is judged over so many pieces. If it would take more than the last number, which is minutes of work, then
 * the channels that cause most of them are only sampled from there on. */
enum { PIECES_BETWEEN_POLLS = 64, PIECES_BETWEEN_MILESTONES = 4096 };
static const double hopeless_pieces = 1e8, hopeless_watched_pieces = 4e6; /* a picture is worth a few seconds */
static const long cheap_pieces = 32; /* in each stretch, which no length of run makes hopeless */

typedef struct {
  summary *summary;
  tallies *tallies;
  windows windows; /* with no ends, unless it is for an envelope */
  const int *slots;
  kernel *kernel;
  double *row;
  long pieces, stretches; /* the second since the last milestone */
  double milestone;       /* the time at the last one */
} group;

struct summary {
  cdae_sim *sim;
  noise *noise; /* whose workspace also holds the kernels */
  LIST(group *) groups;
  int count;       /* of slots */
  long requests;   /* for the noise */
  double sigma;    /* in the last stretch */
  bool has_warned; /* of a column that is not finite */
  bool is_watching;
  sim_observer observer;
};

static const double *row_at(void *user, mask *wanted, double t) {
  (void)wanted;
  group *group = user;
  sim_evaluate_at(group->summary->sim, t, group->kernel, group->row);
  return group->row;
}

static void give_up(group *group, tally *each, double t) {
  char message[512];
  const char *name = each->channel.name;
  format_into(message, sizeof message,
              "from t = %.6g, %s%.200s%s changes too quickly to follow, or at random; the %s uses samples of it, and "
              "may miss its extremes",
              t, name ? "`" : "a part of a column", name ? name : "", name ? "`" : "",
              group->summary->is_watching ? "picture" : "summary");
  sim_warn(group->summary->sim, message);
  each->is_followed = false;
}

static void measure_noise(tallies *tallies, mask where) {
  (void)where;
  summary *self = ((group *)tallies->user)->summary;
  if (self->requests++ % self->groups.count == 0) { /* the groups share each measure */
    sim_share(self->sim, self->noise->ws);
    COPY(self->noise->typical, sim_inspect(self->sim).typical, self->noise->ws->size);
    noise_measure(self->noise);
  }
  tallies_set_noise(tallies, 0, self->noise);
}

static void on_piece(tallies *tallies, double t) {
  group *group = tallies->user;
  if (++group->pieces % PIECES_BETWEEN_POLLS == 0) sim_poll(group->summary->sim, t);
  if (group->pieces % PIECES_BETWEEN_MILESTONES) return;
  double hopeless = group->summary->is_watching ? hopeless_watched_pieces : hopeless_pieces;
  bool is_hopeless = group->stretches * cheap_pieces < PIECES_BETWEEN_MILESTONES &&
                     (tallies->until - t) * PIECES_BETWEEN_MILESTONES > hopeless * (t - group->milestone);
  group->stretches = 0;
  group->milestone = t;
  double most = 1;
  FOR_EACH(each, tallies, end) most = larger(each->cuts, most);
  FOR_EACH(each, tallies, end) {
    if (is_hopeless && each->cuts > most / 2) give_up(group, each, t);
    each->cuts = 0;
  }
}

summary *summary_new(pool *pool, cdae_sim *sim, const int *slots, int count) {
  sim_settle(sim);
  const cdae_model *model = sim_model(sim);
  summary *made = NEW(pool, summary, 1);
  *made = (summary){.sim = sim, .noise = noise_new(pool, model), .count = count};
  workspace *ws = made->noise->ws;
  ws->engine.choice = sim_options(sim)->engine;
  int most = LEAST_GROUP + GROUP_PER_UNKNOWN * (model->size + model->m);
  for (int first = 0; first < count; first += most) {
    int size = count - first < most ? count - first : most;
    const channels *channels = channels_new(pool, model, ws->graph, slots + first, size, size, NULL);
    group *added = NEW(pool, group, 1);
    *added = (group){.summary = made,
                     .tallies = tallies_new(pool, channels, sim_options(sim), added),
                     .slots = slots + first,
                     .kernel = workspace_kernel(ws, pool, channels->roots.items, channels->roots.count, size == count),
                     .row = NEW(pool, double, 3L * channels->roots.count)};
    added->tallies->row_at = row_at;
    added->tallies->measure_noise = measure_noise;
    added->tallies->on_piece = on_piece;
    PUSH(pool, made->groups, added);
  }
  return made;
}

/* The present row counts towards the extremes, and is the last value so far. */
static void add_present(summary *self) {
  const double *row = sim_row(self->sim);
  for (int i = 0; i < self->groups.count; i++) {
    const int *slot = self->groups.items[i]->slots;
    FOR_EACH(each, self->groups.items[i]->tallies, end_of_columns)
    note_extremes(each, true, each->samples[0] = row[*slot++]);
  }
}

/* Near a singular position, the accelerations and the multipliers are far less certain. */
static void follow_sigma(summary *self) {
  double sigma = sim_inspect(self->sim).sigma;
  double factor = noise_near_singular(smaller(sigma, self->sigma));
  self->sigma = sigma;
  for (int i = 0; i < self->groups.count; i++) tallies_amplify_noise(self->groups.items[i]->tallies, factor);
}

static void observe(void *user, double from, double to, bool continues) {
  summary *self = user;
  if (self->noise->ws->m) follow_sigma(self);
  for (int i = 0; i < self->groups.count; i++) {
    group *group = self->groups.items[i];
    group->stretches++;
    if (group->windows.ends.count)
      windows_add(&group->windows, group->tallies, true, !continues, from, to, LONG_MAX);
    else
      tallies_add(group->tallies, true, !continues, from, to, LONG_MAX);
    if (self->has_warned || isnan(group->tallies->gap)) continue;
    sim_row_at(self->sim, group->tallies->gap); /* which gives the warning */
    self->has_warned = true;
  }
}

typedef struct {
  cdae_sim *sim;
  double until;
} journey;

static void advance(void *argument) {
  const journey *journey = argument;
  sim_expect_end(journey->sim, journey->until);
  sim_advance(journey->sim, journey->until);
}

static void begin(summary *self, double until) {
  cdae_sim *sim = self->sim;
  self->requests = 0;
  self->has_warned = false;
  self->sigma = 1;
  for (int i = 0; i < self->groups.count; i++) {
    group *group = self->groups.items[i];
    tallies_clear(group->tallies, 0, until);
    group->pieces = group->stretches = 0;
    group->milestone = sim_time(sim);
  }
  add_present(self);
  self->observer = (sim_observer){self, .on_stretch = observe};
  sim_observe(sim, &self->observer);
}

static cdae_status follow(summary *self, double until) {
  cdae_sim *sim = self->sim;
  begin(self, until);
  cdae_status status = trap_run(sim_trap(sim), advance, &(journey){sim, until});
  summary_unwatch(self);
  if (!status) add_present(self);
  return status;
}

void summary_run(summary *self, double until) {
  if (follow(self, until)) fail_with(sim_trap(self->sim), &sim_trap(self->sim)->error);
}

void summary_envelope(summary *self, double until, double_list ends, double *out) {
  for (int i = 0; i < self->groups.count; i++) {
    group *group = self->groups.items[i];
    group->windows = (windows){ends, .stride = 2 * self->count};
    group->windows.out[0] = out + 2 * (group->slots - self->groups.items[0]->slots);
  }
  cdae_status status = follow(self, smaller(until, LAST(ends)));
  for (int i = 0; i < self->groups.count; i++)
    windows_store(&self->groups.items[i]->windows, self->groups.items[i]->tallies, 0);
  if (status) fail_with(sim_trap(self->sim), &sim_trap(self->sim)->error);
}

void summary_watch(summary *self, double until) {
  self->is_watching = true;
  begin(self, until);
}

void summary_take_extremes(summary *self, double *mins, double *maxes) {
  const double *row = sim_row(self->sim);
  for (int i = 0; i < self->groups.count; i++) {
    const int *slot = self->groups.items[i]->slots;
    FOR_EACH(each, self->groups.items[i]->tallies, end_of_columns) {
      *mins++ = fmin(each->min + each->noise, row[*slot]);
      *maxes++ = fmax(each->max - each->noise, row[*slot]);
      each->min = each->max = row[*slot++];
    }
  }
}

void summary_unwatch(summary *self) { sim_unobserve(self->sim, &self->observer); }

void summary_finish(const summary *self, double *out) {
  for (int i = 0; i < self->groups.count; i++)
    tallies_finish(self->groups.items[i]->tallies, 0,
                   out + CDAE_SUMMARY_SIZE * (self->groups.items[i]->slots - self->groups.items[0]->slots));
}
