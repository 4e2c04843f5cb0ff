#include "solve/events/sampler.h"
#include "solve/events/draws.h"

sampler *sampler_new(pool *pool, workspace *ws, state *state, const double *periods) {
  int count = state->counts[BLOCK_SAMPLES];
  sampler *made = NEW(pool, sampler, 1);
  *made = (sampler){ws,
                    state,
                    periods,
                    NEW(pool, double, count),
                    NEW(pool, double, count),
                    NULL,
                    INFINITY,
                    NEW(pool, int_list, count),
                    .taken = NEW(pool, bool, count)};
  for (int i = 0; i < count; i++) made->draws[i] = draws_under(pool, ws, &ws->model->samples[i], 1);
  for (int i = 0; i < count && !made->kernel; i++)
    if (ws->model->mechanism->inputs.items[i].period != NO_NODE)
      made->kernel = workspace_kernel(ws, pool, ws->model->samples, count, false);
  return made;
}

void sampler_repeat(sampler *sampler, int input, bool always) {
  state *state = sampler->state;
  if (sampler->periods[input] > 0 && (always || same_instant(state_get(state, BLOCK_SAMPLED, input), state->t)))
    state_set(state, BLOCK_DUE, input, state->t);
}

static bool is_due(const sampler *sampler, int i) {
  return sampler->periods[i] > 0 && sampler->state->blocks[BLOCK_DUE][i] <= just_after(sampler->state->t);
}

/* A law may use an earlier input's new sample, so the laws are evaluated until no sample changes. */
static void evaluate_laws(sampler *sampler) {
  workspace *ws = sampler->ws;
  double *samples = sampler->state->blocks[BLOCK_SAMPLES];
  int count = sampler->state->counts[BLOCK_SAMPLES];
  ws->held[ws->model->held.just_after] = just_after(sampler->state->t);
  workspace_call_laws(ws, sampler->state->blocks[BLOCK_DUE]);
  bool changed = true;
  for (int pass = 0; changed && pass < count; pass++) {
    workspace_classify(ws, false);
    kernel_run(sampler->kernel, ws->x, sampler->values);
    changed = false;
    for (int i = 0; i < count; i++) {
      if (!is_due(sampler, i)) continue;
      changed |= !same_mode(samples[i], sampler->values[i]);
      samples[i] = sampler->values[i];
    }
  }
}

/* Samples lie on the multiples of their period, also after a parameter has changed it. */
void sampler_take(sampler *sampler) {
  if (!sampler->kernel) return;
  double t = sampler->state->t;
  double *due = sampler->state->blocks[BLOCK_DUE];
  const double *periods = sampler->periods;
  int count = sampler->state->counts[BLOCK_DUE];
  bool any = false;
  for (int i = 0; i < count; i++) {
    if (sampler->planned[i] > 0 && periods[i] != sampler->planned[i] && !is_due(sampler, i))
      due[i] = ceil(t * (1 - INSTANT) / periods[i]) * periods[i];
    sampler->planned[i] = periods[i];
    any |= sampler->taken[i] = is_due(sampler, i);
  }
  if (any) evaluate_laws(sampler);
  if (any) follower_tell(sampler->follower, RESTART_SAMPLED);
  sampler->soonest = INFINITY;
  for (int i = 0; i < count; i++) {
    if (is_due(sampler, i)) {
      sampler->state->blocks[BLOCK_SAMPLED][i] = t;
      draws_advance(sampler->state, sampler->ws, sampler->draws[i]);
      due[i] = (floor(just_after(just_after(t)) / periods[i]) + 1) * periods[i];
    }
    if (periods[i] > 0) sampler->soonest = smaller(due[i], sampler->soonest);
  }
}
