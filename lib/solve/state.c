#include "solve/state.h"

const block_kind block_kinds[BLOCK_COUNT] = {
    [BLOCK_TIME] = {"time", .stage = STAGE_ASSEMBLY},
    [BLOCK_COORDINATES] = {"coordinate", .stage = STAGE_ASSEMBLY},
    [BLOCK_RATES] = {"rate", .stage = STAGE_ASSEMBLY},
    [BLOCK_STATES] = {"state", .stage = STAGE_ASSEMBLY},
    [BLOCK_PARAMETERS] = {"parameter", .stage = STAGE_ASSEMBLY},
    [BLOCK_SET_PARAMETERS] = {"set", .stage = STAGE_ASSEMBLY, .optional = true, .from_caller = true},
    [BLOCK_HELD_INPUTS] = {"held", .stage = STAGE_RESTART, .optional = true, .from_caller = true},
    [BLOCK_SAMPLES] = {"sample", .stage = STAGE_RESTART},
    [BLOCK_SAMPLED] = {"sampled", .stage = STAGE_RESTART},
    [BLOCK_DUE] = {"due", .stage = STAGE_RESTART},
    [BLOCK_DISCRETES] = {"discrete", .stage = STAGE_RESTART},
    [BLOCK_STREAMS] = {"stream", .stage = STAGE_RESTART},
    [BLOCK_CONDITIONS] = {"when", .stage = STAGE_RESTART},
    [BLOCK_CLOSED] = {"closed", .stage = STAGE_RESTART},
    [BLOCK_BOUNCES] = {"bounces", .optional = true},
    [BLOCK_PEAKS] = {"peak", .optional = true},
    [BLOCK_RATE_PEAKS] = {"peak_rate", .optional = true},
    [BLOCK_MODES] = {NULL, .stage = STAGE_RESTART},

    [BLOCK_REQUESTS] = {NULL, .stage = STAGE_ASSEMBLY, .optional = true},
    [BLOCK_STARTS] = {NULL, .stage = STAGE_START, .optional = true, .from_caller = true},
};

static int length(const state *state, block block) { return state->counts[block] << block_kinds[block].optional; }

state *state_new(pool *pool, const cdae_model *model, workspace *home) {
  int inputs = model->mechanism->inputs.count;
  int parameters = model->mechanism->parameters.count;
  int contacts = model->mechanism->contacts.count;
  int rate_peaks = model_has_events(model) ? model->source->n : 0;
  int peaks = model_has_events(model) ? rate_peaks + model->state_count : 0;
  state *made = NEW(pool, state, 1);
  *made = (state){.model = model,
                  .counts = {1,
                             model->n,
                             model->first_state - model->n,
                             model->state_count,
                             parameters,
                             parameters,
                             inputs,
                             inputs,
                             inputs,
                             inputs,
                             model->mechanism->discretes.count,
                             model->mechanism->draws.count,
                             model->mechanism->whens.count,
                             contacts,
                             contacts,
                             peaks,
                             rate_peaks,
                             model->switches.count,
                             model->source->start_count,
                             model->source->start_count},
                  .y = NEW(pool, double, model->size),
                  .stale = STAGE_START};
  made->blocks[BLOCK_TIME] = &made->t;
  made->blocks[BLOCK_COORDINATES] = made->y;
  made->blocks[BLOCK_RATES] = made->y + made->counts[BLOCK_COORDINATES];
  made->blocks[BLOCK_STATES] = made->y + model->first_state;
  if (home) {
    made->blocks[BLOCK_PARAMETERS] = home->parameters;
    made->blocks[BLOCK_SET_PARAMETERS] = home->settings + model->settings.pinned;
    made->blocks[BLOCK_HELD_INPUTS] = home->held + model->held.replaced;
    made->blocks[BLOCK_SAMPLES] = home->held + model->held.sample;
    made->blocks[BLOCK_MODES] = home->modes;
    made->blocks[BLOCK_DISCRETES] = home->discretes;
  }
  for (block each = 0; each < BLOCK_COUNT; each++)
    if (!made->blocks[each]) made->blocks[each] = NEW(pool, double, length(made, each));
  return made;
}

#define BLOCKS_WHERE(condition)                                                                                        \
  unsigned found = 0;                                                                                                  \
  for (const block_kind *kind = block_kinds; kind < block_kinds + BLOCK_COUNT; kind++)                                 \
    if (condition) found |= ON(kind - block_kinds);                                                                    \
  return found

unsigned blocks_of_stages(stage after, stage last) { BLOCKS_WHERE(kind->stage > after && kind->stage <= last); }
unsigned blocks_from_caller(void) { BLOCKS_WHERE(kind->from_caller); }
unsigned blocks_saved(void) { BLOCKS_WHERE(kind->key); }

void state_copy(state *to, const state *from, unsigned blocks) {
  for (; blocks; blocks &= blocks - 1) {
    block each = (block)__builtin_ctz(blocks);
    wide_copy(to->blocks[each], from->blocks[each], length(from, each));
  }
}

void state_convert(state *to, const state *from, unsigned blocks, const double *source_y) {
  state_copy(to, from, blocks & ~(unsigned)FORMULATION_BLOCKS);
  if (to->model->reduction)
    pose_from_source(to->model, source_y, to->y);
  else
    COPY(to->y, source_y, to->model->size);
}

void state_clear(state *state, block block) { ZERO(state->blocks[block], length(state, block)); }

double state_get(const state *state, block block, int index) {
  const double *values = state->blocks[block];
  if (!block_kinds[block].optional) return values[index];
  return values[index] != 0 ? values[state->counts[block] + index] : NAN;
}

void state_set(state *state, block block, int index, double value) {
  double *values = state->blocks[block];
  values[index] = block_kinds[block].optional ? !isnan(value) : value;
  if (block_kinds[block].optional) values[state->counts[block] + index] = isnan(value) ? 0 : value;
  if (block_kinds[block].stage > state->stale) state->stale = block_kinds[block].stage;
}

const char *state_entry_name(const state *state, block block, int index) {
  const mechanism *mechanism = state->model->mechanism;
  if (block == BLOCK_TIME) return "t";
  if (block <= BLOCK_STATES)
    return model_state_label(state->model, (int)(state->blocks[block] - state->y) + index)->name;
  if (block <= BLOCK_SET_PARAMETERS) return mechanism->parameters.items[index].label.name;
  if (block == BLOCK_DISCRETES) return mechanism->discretes.items[index].label.name;
  if (block == BLOCK_STREAMS) return mechanism->draws.items[index].name;
  if (block == BLOCK_CONDITIONS) return mechanism->whens.items[index].label.name;
  if (block == BLOCK_CLOSED || block == BLOCK_BOUNCES) return mechanism->contacts.items[index].label.name;
  const cdae_model *source = state->model->source;
  if (block == BLOCK_PEAKS || block == BLOCK_RATE_PEAKS)
    return model_state_label(source, index < source->n ? index : index + source->n)->name;
  const input *each = &mechanism->inputs.items[index];
  return block == BLOCK_HELD_INPUTS || each->period != NO_NODE ? each->label.name : NULL;
}
