/* Each line is a kind, a name and a number. Names, not places, so that the order inside the library may change. */
#include "study/snapshot.h"

#include "base/number.h"
#include "base/text.h"
#include <inttypes.h>

enum { VERSION = 1 };
static const char heading[] = "cdae-state ";

typedef struct {
  double t, drift;
  double *y;
  double *parameters, *pinned; /* NaN where the parameter follows its definition */
  double *held;                /* of each input; NaN where it has its law */
  double *samples, *last, *next;
} snapshot;

typedef struct {
  const char *key;
  double *value;
  bool required;
} field;
typedef LIST(field) field_list;

static double *unknown_numbers(pool *pool, int count) {
  double *made = NEW(pool, double, count);
  for (int i = 0; i < count; i++) made[i] = NAN;
  return made;
}

static snapshot *snapshot_new(pool *pool, const cdae_model *model) {
  int parameters = model->mechanism->parameters.count;
  int inputs = model->mechanism->inputs.count;
  snapshot *made = NEW(pool, snapshot, 1);
  *made = (snapshot){NAN,
                     NAN,
                     unknown_numbers(pool, 2 * model->n + model->state_count),
                     unknown_numbers(pool, parameters),
                     unknown_numbers(pool, parameters),
                     unknown_numbers(pool, inputs),
                     unknown_numbers(pool, inputs),
                     unknown_numbers(pool, inputs),
                     unknown_numbers(pool, inputs)};
  return made;
}

static void add_field(pool *pool, field_list *fields, const char *kind, const char *name, double *value,
                      bool required) {
  PUSH(pool, *fields, (field){string_format(pool, "%s %s", kind, name), value, required});
}

static field_list fields_of(pool *pool, const cdae_model *model, snapshot *state) {
  const mechanism *mechanism = model->mechanism;
  field_list fields = {0};
  add_field(pool, &fields, "time", "t", &state->t, true);
  add_field(pool, &fields, "drift", "system.drift", &state->drift, true);
  for (int i = 0; i < 2 * model->n + model->state_count; i++) {
    const char *kind = i < model->n ? "coordinate" : i < 2 * model->n ? "rate" : "state";
    add_field(pool, &fields, kind, model_state_label(model, i)->name, &state->y[i], true);
  }
  for (int i = 0; i < mechanism->parameters.count; i++) {
    add_field(pool, &fields, "parameter", mechanism->parameters.items[i].label.name, &state->parameters[i], false);
    add_field(pool, &fields, "set", mechanism->parameters.items[i].label.name, &state->pinned[i], false);
  }
  for (int i = 0; i < mechanism->inputs.count; i++) {
    const input *each = &mechanism->inputs.items[i];
    add_field(pool, &fields, "held", each->label.name, &state->held[i], false);
    if (each->period == NO_NODE) continue;
    add_field(pool, &fields, "sample", each->label.name, &state->samples[i], true);
    add_field(pool, &fields, "sampled", each->label.name, &state->last[i], true);
    add_field(pool, &fields, "due", each->label.name, &state->next[i], true);
  }
  return fields;
}

static bool has_callback(const plant *plant, int input) {
  for (int k = 0; k < plant->callbacks.count; k++) {
    const callback *each = &plant->callbacks.items[k];
    if (input >= each->first && input < each->first + each->count) return true;
  }
  return false;
}

/* Of a sim that has settled. */
static snapshot *take(cdae_sim *sim, pool *pool) {
  const cdae_model *model = sim->model;
  plant *plant = sim->plant;
  const sampler *sampler = sim->march->sampler;
  snapshot *made = snapshot_new(pool, model);
  made->t = sim->t;
  made->drift = sim_row(sim)[model->drift_slot];
  COPY(made->y, sim->y, plant->size);
  for (int i = 0; i < model->mechanism->parameters.count; i++)
    (plant->settings[model->settings.pinned + i] != 0 ? made->pinned : made->parameters)[i] = plant->parameters[i];
  for (int i = 0; i < model->mechanism->inputs.count; i++) {
    if (plant->held[model->held.replaced + i] != 0 && !has_callback(plant, i))
      made->held[i] = plant->held[model->held.replacement + i];
    made->samples[i] = plant->held[model->held.sample + i];
    made->last[i] = sampler->last[i];
    made->next[i] = sampler->next[i];
  }
  return made;
}

/* FNV-1a with 64 bits. It skips carriage returns, so that a file may pass through another system. */
static uint64_t checksum(const char *text, const char *end) {
  uint64_t sum = 0xCBF29CE484222325U;
  for (; text < end; text++)
    if (*text != '\r') sum = (sum ^ (unsigned char)*text) * 0x100000001B3U;
  return sum;
}

char *snapshot_write(cdae_sim *sim, pool *owner) {
  sim_settle(sim);
  field_list fields = fields_of(owner, sim->model, take(sim, owner));
  text made = {.pool = owner};
  text_format(&made, "%s%d\n", heading, VERSION);
  for (int k = 0; k < fields.count; k++) {
    const field *each = &fields.items[k];
    if (!isfinite(*each->value) && each->required)
      fail(&sim->trap, CDAE_ERROR_SOLVER, "the state cannot be saved: its `%s` is not a finite number", each->key);
    if (!isfinite(*each->value)) continue;
    char number[NUMBER_BYTES];
    number_print(number, *each->value);
    text_format(&made, "%s %s\n", each->key, number);
  }
  text_format(&made, "check %016" PRIx64 "\n", checksum(made.items, made.items + made.count));
  return string_copy(owner, made.items, made.count);
}

/* Returns where the fields begin, and sets where they end. */
static const char *check_frame(pool *pool, const char *saved, const char **end) {
  trap *trap = pool_trap(pool);
  double version = 0;
  if (strncmp(saved, heading, strlen(heading)) != 0 || !number_scan(saved + strlen(heading), &version))
    fail(trap, CDAE_ERROR_USAGE, "this is no saved state: it does not begin with `%s%d`", heading, VERSION);
  if (version != VERSION)
    fail(trap, CDAE_ERROR_USAGE, "the saved state has version %g, and this release reads version %d", version, VERSION);
  const char *last = strstr(saved, "\ncheck ");
  const char *wanted = last ? string_format(pool, "\ncheck %016" PRIx64, checksum(saved, last + 1)) : NULL;
  if (!last || strncmp(last, wanted, strlen(wanted)) != 0)
    fail(trap, CDAE_ERROR_USAGE, "the saved state is cut short or damaged: its last line, `check`, does not match it");
  *end = last + 1;
  return strchr(saved, '\n') + 1;
}

static snapshot *parse(pool *pool, const cdae_model *model, const char *saved) {
  trap *trap = pool_trap(pool);
  snapshot *made = snapshot_new(pool, model);
  field_list fields = fields_of(pool, model, made);
  names keys = {.pool = pool};
  for (int k = 0; k < fields.count; k++) names_add(&keys, fields.items[k].key, (int)strlen(fields.items[k].key));
  const char *end = NULL;
  for (const char *at = check_frame(pool, saved, &end); at < end; at = strchr(at, '\n') + 1) {
    char *line = string_copy(pool, at, (long)strcspn(at, "\r\n"));
    const char *space = strrchr(line, ' ');
    int index = space ? names_find(&keys, line, (int)(space - line)) : -1;
    if (index < 0)
      fail(trap, CDAE_ERROR_USAGE, "the saved state is of another model: this one has no place for `%s`", line);
    if (!isnan(*fields.items[index].value) || !number_parse(space + 1, fields.items[index].value))
      fail(trap, CDAE_ERROR_USAGE, "the saved state has a wrong or repeated line: `%s`", line);
  }
  for (int k = 0; k < fields.count; k++)
    if (fields.items[k].required && isnan(*fields.items[k].value))
      fail(trap, CDAE_ERROR_USAGE, "the saved state is of another model: it lacks `%s`", fields.items[k].key);
  if (made->t < 0) fail(trap, CDAE_ERROR_USAGE, "the saved state has a time before 0");
  return made;
}

/* A parameter that followed its definition goes on doing so, unless that now gives another value. */
static void put_parameters(cdae_sim *sim, const snapshot *state) {
  const setting_blocks *blocks = &sim->model->settings;
  plant *plant = sim->plant;
  int count = sim->model->mechanism->parameters.count;
  for (int i = 0; i < count; i++) {
    plant->settings[blocks->pinned + i] = !isnan(state->pinned[i]);
    plant->settings[blocks->pinned_value + i] = isnan(state->pinned[i]) ? 0 : state->pinned[i];
  }
  sim_evaluate_starts(sim);
  for (int i = 0; i < count; i++) {
    if (isnan(state->parameters[i]) || state->parameters[i] == plant->parameters[i]) continue;
    plant->settings[blocks->pinned + i] = 1;
    plant->settings[blocks->pinned_value + i] = state->parameters[i];
    sim_evaluate_starts(sim);
  }
}

static void put_inputs(cdae_sim *sim, const snapshot *state) {
  const held_blocks *blocks = &sim->model->held;
  plant *plant = sim->plant;
  sampler *sampler = sim->march->sampler;
  sampler->soonest = INFINITY;
  for (int i = 0; i < sim->model->mechanism->inputs.count; i++) {
    if (!has_callback(plant, i)) {
      plant->held[blocks->replaced + i] = !isnan(state->held[i]);
      plant->held[blocks->replacement + i] = isnan(state->held[i]) ? 0 : state->held[i];
    }
    if (sampler->periods[i] == 0) continue;
    plant->held[blocks->sample + i] = state->samples[i];
    sampler->last[i] = state->last[i];
    sampler->next[i] = state->next[i];
    sampler->soonest = smaller(sampler->soonest, state->next[i]);
  }
}

typedef struct {
  cdae_sim *sim;
  const snapshot *state;
} putting;

/* The solver starts afresh, so what follows does not depend on what the sim did before. */
static void put(void *argument) {
  cdae_sim *sim = ((putting *)argument)->sim;
  const snapshot *state = ((putting *)argument)->state;
  plant *plant = sim->plant;
  put_parameters(sim, state);
  march_rewind(sim->march);
  if (sim->options.solver == SOLVER_RK) march_drop_solver(sim->march); /* it would begin with its last step */
  put_inputs(sim, state);
  sim->t = state->t;
  COPY(sim->y, state->y, plant->size);
  sim->started = sim->advanced = true;
  sim->has_undo = false;
  sim->changed = CHANGED_OPTIONS;
  sim_settle(sim);
  plant_load(plant, sim->t, sim->y);
  plant_constraints(plant);
  for (int j = 0; j < plant->m; j++)
    if (!(fabs(plant->violation[j]) <= 2 * state->drift + 1e-9 * sim->march->scales->violation[j]))
      fail(&sim->trap, CDAE_ERROR_USAGE, "the saved state is of another model: it misses the constraint `%s` by %.3g",
           sim->model->mechanism->constraints.items[j].label.name, plant->violation[j]);
}

/* Sets that wait, and a start that is not yet found, stay as they were. */
void snapshot_restore(cdae_sim *sim, pool *scratch, const char *saved) {
  const snapshot *state = parse(scratch, sim->model, saved);
  sim_equip(sim);
  plant *plant = sim->plant;
  sampler *sampler = sim->march->sampler;
  const cdae_model *model = sim->model;
  int inputs = model->mechanism->inputs.count;
  const cdae_sim before = *sim;
  const double *y = CLONE(scratch, double, sim->y, plant->size);
  const double *x = CLONE(scratch, double, plant->x, model->layout.start[VAR_KINDS]);
  const double *last = CLONE(scratch, double, sampler->last, inputs);
  const double *next = CLONE(scratch, double, sampler->next, inputs);
  double soonest = sampler->soonest;
  if (!trap_run(&sim->trap, put, &(putting){sim, state})) return;
  cdae_error failure = sim->trap.error;
  COPY(sim->y, y, plant->size);
  COPY(plant->x, x, model->layout.start[VAR_KINDS]);
  COPY(sampler->last, last, inputs);
  COPY(sampler->next, next, inputs);
  sampler->soonest = soonest;
  sim->t = before.t;
  sim->started = before.started;
  sim->advanced = before.advanced;
  sim->has_undo = before.has_undo;
  sim->changed = before.changed > CHANGED_OPTIONS ? before.changed : CHANGED_OPTIONS;
  sim_evaluate_starts(sim);
  fail_with(&sim->trap, &failure);
}
