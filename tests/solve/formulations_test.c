/* Random mechanisms, simulated side by side in a tree's coordinates and in the bodies' own. Whatever a caller does to
 * both, every slot must agree. */
#include "support/random_linkage.h"
#include "support/simulate.h"
#include <stdio.h>
#include <stdlib.h>

TestSuite(formulations, .timeout = 3600);

enum { SMALL_TRIALS = 10, LARGE_TRIALS = 1, TRIALS_FOR_A_LARGE_ONE = 10 };
enum { MOST_STEPS = 20000 };                 /* of a whole trial: a hundred times the usual number */
static const double small_stage_time = 0.05; /* all the stages together are too short for chaos */
static const double large_stage_time = 0.01; /* to keep the test quick */
static const double margin = 1e-5;           /* of the largest value in a slot's group, at a tolerance of 1e-10 */

typedef struct {
  linkage *linkage;
  cdae_model *model;
  cdae_sim *sims[2]; /* the default, and the absolute */
  int trial;
  const char *solver;
  char stage[128];
  double stage_time;
  bool is_over; /* they have failed or parted */
} pair;

static void part(pair *self, const char *first, const char *second) {
  cr_expect_fail("trial %d by %s, %s:\ndefault: %s\nabsolute: %s\n%s", self->trial, self->solver, self->stage, first,
                 second, self->linkage->text);
  self->is_over = true;
}

/* A random mechanism may lock. Then both must say so. */
static bool both_succeed(pair *self, const cdae_status status[2]) {
  if (status[0] != status[1])
    part(self, status[0] ? cdae_sim_error(self->sims[0])->message : "no error",
         status[1] ? cdae_sim_error(self->sims[1])->message : "no error");
  self->is_over |= status[0] != CDAE_OK;
  return !self->is_over;
}

static void compare_group(pair *self, int first, int count, double *const values[2], const int *traits) {
  double size = 1;
  for (int k = first; k < first + count; k++) size = fmax(size, fabs(values[1][k]));
  for (int k = first; k < first + count && !self->is_over; k++) {
    const char *name = cdae_model_name(self->model, k);
    if (traits[k] & CDAE_ARBITRARY || strstr(name, "system.drift")) continue;
    double gap = values[0][k] - values[1][k];
    if (fabs(strstr(name, ".rpy") ? remainder(gap, 2 * M_PI) : gap) <= margin * size) continue;
    char shown[2][128];
    for (int i = 0; i < 2; i++) (void)snprintf(shown[i], sizeof shown[i], "%s = %.12g", name, values[i][k]);
    part(self, shown[0], shown[1]);
  }
}

static void compare(pair *self) {
  if (self->is_over) return;
  size_t slots = (size_t)cdae_model_count(self->model, CDAE_SLOTS);
  double *values[2] = {calloc(slots, sizeof(double)), calloc(slots, sizeof(double))};
  int *traits = calloc(slots, sizeof(int));
  cdae_status status[2];
  for (int i = 0; i < 2; i++) status[i] = cdae_sim_read(self->sims[i], 0, values[i], slots);
  if (both_succeed(self, status)) {
    cr_assert_eq(cdae_sim_check(self->sims[1], traits, NULL), CDAE_OK, "%s", cdae_sim_error(self->sims[1])->message);
    for (cdae_group group = CDAE_COORDINATES; group <= CDAE_PARAMETERS; group++)
      compare_group(self, cdae_model_first(self->model, group), cdae_model_count(self->model, group), values, traits);
    compare_group(self, 0, (int)slots, values, traits); /* for the slots of no group */
  }
  free(values[0]);
  free(values[1]);
  free(traits);
}

/* Compares them now, and again after a while. */
static void follow(pair *self, const char *what, const char *name) {
  (void)snprintf(self->stage, sizeof self->stage, "right after %s %s", what, name);
  compare(self);
  if (self->is_over) return;
  (void)snprintf(self->stage, sizeof self->stage, "a while after %s %s", what, name);
  cdae_status status[2];
  for (int i = 0; i < 2; i++)
    status[i] = cdae_sim_advance(self->sims[i], cdae_sim_time(self->sims[i]) + self->stage_time);
  if (both_succeed(self, status)) compare(self);
}

static void shift(pair *self, const char *name, double most) {
  if (self->is_over) return;
  double value = 0;
  cr_assert_eq(cdae_sim_get(self->sims[1], name, &value, 1), CDAE_OK, "%s", cdae_sim_error(self->sims[1])->message);
  value += random_between(&self->linkage->seed, -most, most);
  char said[96];
  (void)snprintf(said, sizeof said, "%s = %.17g at t = %g", name, value, cdae_sim_time(self->sims[1]));
  (void)snprintf(self->stage, sizeof self->stage, "setting %s", said);
  cdae_status status[2];
  for (int i = 0; i < 2; i++) status[i] = cdae_sim_set(self->sims[i], name, &value, 1);
  if (both_succeed(self, status)) follow(self, "setting", said);
}

static void set_joint(pair *self) {
  linkage *linkage = self->linkage;
  if (linkage->freedoms == 0) return;
  char name[32];
  const char *freedom = linkage->freedom_names[random_below(&linkage->seed, linkage->freedoms)];
  (void)snprintf(name, sizeof name, "%s%s", freedom, random_below(&linkage->seed, 2) ? "'" : "");
  shift(self, name, linkage->is_tree ? 1 : 0.1);
}

static void set_body(pair *self) {
  static const char *const members[] = {"pos[1]", "rpy[3]", "pos[2]'", "omega[3]"};
  char name[32];
  int body = 1 + random_below(&self->linkage->seed, self->linkage->bodies);
  (void)snprintf(name, sizeof name, "b%d.%s", body, members[random_below(&self->linkage->seed, 4)]);
  shift(self, name, 0.05);
}

static void set_parameters(pair *self) {
  shift(self, random_below(&self->linkage->seed, 2) ? "heavy" : "stiff", 0.5);
  if (self->trial % 2) shift(self, "stretch", 0.03); /* this takes the first sim out of the tree for a while */
}

static void set_option(pair *self, int which, const char *name, const char *value) {
  cr_assert_eq(cdae_sim_option(self->sims[which], name, value), CDAE_OK);
}

/* Each of these may take the first sim out of the tree, and back. */
static void change_options(pair *self) {
  const char *const changes[][3] = {{"formulation", "absolute", "auto"},
                                    {"form", "projected", NULL},
                                    {"solver", strcmp(self->solver, "rk") ? "rk" : "ida", self->solver},
                                    {"tol", "1e-11", "1e-10"}};
  const char *const *change = changes[random_below(&self->linkage->seed, 4)];
  for (int back = 0; back < 2 && !self->is_over; back++) {
    set_option(self, 0, change[0], change[1 + back]);
    follow(self, back ? "restoring the option" : "changing the option", change[0]);
  }
}

/* Reads every coordinate and rate, as the docs lay them out. */
static void law(void *user, double t, const double *q, const double *v, const double *states, double *input) {
  (void)states;
  int count = cdae_model_count(user, CDAE_COORDINATES);
  *input = t;
  for (int i = 0; i < count; i++) *input += (sin(i) * q[i] + cos(i) * v[i]) / count;
}

static void give_law(pair *self) {
  for (int i = 0; i < 2; i++) cr_assert_eq(cdae_sim_law(self->sims[i], "u", law, self->model), CDAE_OK);
  follow(self, "giving a law to", "u");
}

/* One of them runs on, and then goes back to the state that the other saved. */
static void restore_across(pair *self) {
  for (int from = 0; from < 2 && !self->is_over; from++) {
    size_t size = 0;
    cdae_sim_save(self->sims[from], NULL, 0, &size);
    char *saved = malloc(size);
    cr_assert_eq(cdae_sim_save(self->sims[from], saved, size, NULL), CDAE_OK);
    cdae_sim_advance(self->sims[!from], cdae_sim_time(self->sims[from]) + self->stage_time / 4);
    cdae_status status[2] = {CDAE_OK, CDAE_OK};
    status[!from] = cdae_sim_restore(self->sims[!from], saved);
    free(saved);
    (void)snprintf(self->stage, sizeof self->stage, "restoring a state");
    if (both_succeed(self, status)) follow(self, "restoring the state of the", from ? "absolute" : "default");
  }
}

static int is_crawling(void *sim, double t) {
  (void)t;
  return cdae_sim_stat(sim, "steps") > MOST_STEPS;
}

/* Returns whether they got to the end. A body is set last, since its joints often refuse that. */
static bool run_trial(int trial, bool is_large, const char *solver) {
  enum { ACTS = 5 };
  static void (*const acts[ACTS])(pair *) = {set_joint, set_parameters, change_options, give_law, restore_across};
  pair self = {random_linkage((uint64_t)trial + 1, is_large), .trial = trial, .solver = solver,
               .stage_time = is_large ? large_stage_time : small_stage_time};
  cdae_error error;
  self.model = cdae_model_parse(self.linkage->text, &error);
  cr_assert_not_null(self.model, "%s\n%s", error.message, self.linkage->text);
  for (int i = 0; i < 2; i++) {
    self.sims[i] = cdae_sim_new(self.model, NULL);
    cdae_sim_monitor(self.sims[i], is_crawling, self.sims[i]);
    set_option(&self, i, "formulation", i ? "absolute" : "auto");
    set_option(&self, i, "solver", solver);
    set_option(&self, i, "tol", "1e-10");
    set_option(&self, i, "engine", "interpret");
  }
  follow(&self, "the", "start");
  for (int k = 0; k < ACTS && !self.is_over; k++) acts[(trial + k) % ACTS](&self);
  bool finished = !self.is_over;
  set_body(&self);
  for (int i = 0; i < 2; i++) cdae_sim_free(self.sims[i]);
  cdae_model_free(self.model);
  free(self.linkage);
  return finished;
}

/* CDAE_TRIALS asks for a longer search, and CDAE_FIRST_TRIAL begins it later. */
static void search(bool is_large) {
  const char *asked = getenv("CDAE_TRIALS");
  const char *skipped = getenv("CDAE_FIRST_TRIAL");
  int first = skipped ? (int)strtol(skipped, NULL, 10) : 0;
  int trials = is_large ? LARGE_TRIALS : SMALL_TRIALS;
  if (asked) trials = 1 + ((int)strtol(asked, NULL, 10) - 1) / (is_large ? TRIALS_FOR_A_LARGE_ONE : 1);
  int finished = 0;
  for (int trial = first; trial < first + trials; trial++)
    finished += run_trial(trial, is_large, "rk") + run_trial(trial, is_large, "ida");
  cr_expect_geq(finished, trials, "only %d of %d runs got to the end", finished, 2 * trials);
}

Test(formulations, agree_on_small_mechanisms) { search(false); }
Test(formulations, agree_on_large_trees) { search(true); }
