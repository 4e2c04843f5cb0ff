/* Each line is a kind, a name and a number. Names, not places, so that the order inside the library may change. */
#include "study/snapshot.h"

#include "base/number.h"
#include "base/text.h"
#include <inttypes.h>

enum { VERSION = 1 };
static const char heading[] = "cdae-state ";

static const char drift_key[] = "drift system.drift";

/* A line that a saved state of this model may have. */
typedef struct {
  const char *key;
  block block;
  int index;
  bool required;
} field;
typedef LIST(field) field_list;

static field_list fields_of(pool *pool, const state *state) {
  field_list fields = {0};
  for (block each = 0; each < BLOCK_COUNT; each++) {
    const block_kind *kind = &block_kinds[each];
    for (int i = 0; kind->key && i < state->counts[each]; i++) {
      const char *name = state_entry_name(state, each, i);
      bool required = !kind->optional && each != BLOCK_PARAMETERS;
      if (name) PUSH(pool, fields, (field){string_format(pool, "%s %s", kind->key, name), each, i, required});
    }
    if (each == BLOCK_TIME) PUSH(pool, fields, (field){drift_key, BLOCK_COUNT, 0, true});
  }
  return fields;
}

/* NaN leaves the line out: a parameter that is set has a line of that kind, and a callback's value means nothing later.
 */
static double value_of(cdae_sim *sim, const field *field) {
  const state *state = sim_state(sim);
  if (field->key == drift_key) return sim_row(sim)[state->model->drift_slot];
  if (field->block == BLOCK_PARAMETERS && !isnan(state_get(state, BLOCK_SET_PARAMETERS, field->index))) return NAN;
  if (field->block == BLOCK_HELD_INPUTS && sim_law_of(sim, field->index)) return NAN;
  return state_get(state, field->block, field->index);
}

/* FNV-1a with 64 bits. It skips carriage returns, so that a file may pass through another system. */
static uint64_t checksum(const char *text, const char *end) {
  uint64_t sum = 0xCBF29CE484222325U;
  for (; text < end; text++)
    if (*text != '\r') sum = (sum ^ (unsigned char)*text) * 0x100000001B3U;
  return sum;
}

char *snapshot_write(cdae_sim *sim, pool *owner) {
  sim_note_past(sim, owner);
  field_list fields = fields_of(owner, sim_state(sim));
  text made = {.pool = owner};
  text_format(&made, "%s%d\n", heading, VERSION);
  for (int k = 0; k < fields.count; k++) {
    const field *each = &fields.items[k];
    double value = value_of(sim, each);
    if (!isfinite(value) && each->required)
      fail(sim_trap(sim), CDAE_ERROR_SOLVER, "the state cannot be saved: its `%s` is not a finite number", each->key);
    if (!isfinite(value)) continue;
    char number[NUMBER_BYTES];
    number_print(number, value);
    text_format(&made, "%s %s\n", each->key, number);
  }
  text_format(&made, "check %016" PRIx64 "\n", checksum(made.items, END_OF(made)));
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

/* The number of each field, or NaN where the text has no line for it. */
static double *parse(pool *pool, field_list fields, const char *saved) {
  trap *trap = pool_trap(pool);
  double *values = NEW(pool, double, fields.count);
  names keys = {.pool = pool};
  for (int k = 0; k < fields.count; k++) {
    names_add(&keys, fields.items[k].key, (int)strlen(fields.items[k].key));
    values[k] = NAN;
  }
  const char *end = NULL;
  for (const char *at = check_frame(pool, saved, &end); at < end; at = strchr(at, '\n') + 1) {
    char *line = string_copy(pool, at, (long)strcspn(at, "\r\n"));
    const char *space = strrchr(line, ' ');
    int index = space ? names_find(&keys, line, (int)(space - line)) : -1;
    if (index < 0)
      fail(trap, CDAE_ERROR_USAGE, "the saved state is of another model: this one has no place for `%s`", line);
    if (!isnan(values[index]) || !number_parse(space + 1, &values[index]))
      fail(trap, CDAE_ERROR_USAGE, "the saved state has a wrong or repeated line: `%s`", line);
  }
  return values;
}

void snapshot_restore(cdae_sim *sim, pool *scratch, const char *saved) {
  state *state = state_new(scratch, sim_model(sim)->source, NULL);
  field_list fields = fields_of(scratch, state);
  const double *values = parse(scratch, fields, saved);
  double drift = 0;
  for (int k = 0; k < fields.count; k++) {
    const field *each = &fields.items[k];
    if (each->required && isnan(values[k]))
      fail(sim_trap(sim), CDAE_ERROR_USAGE, "the saved state is of another model: it lacks `%s`", each->key);
    if (each->key == drift_key)
      drift = values[k];
    else
      state_set(state, each->block, each->index, values[k]);
  }
  if (state->t < 0) fail(sim_trap(sim), CDAE_ERROR_USAGE, "the saved state has a time before 0");
  sim_restore(sim, scratch, state, drift);
}
