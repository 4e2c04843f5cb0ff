#include "solve/switch/sampler.h"

sampler *sampler_new(pool *pool, plant *plant) {
  const mechanism *mechanism = plant->model->mechanism;
  int count = mechanism->inputs.count;
  sampler *made = NEW(pool, sampler, 1);
  *made = (sampler){plant,
                    NULL,
                    NEW(pool, double, count),
                    NEW(pool, double, count),
                    NEW(pool, double, count),
                    NEW(pool, double, count),
                    NEW(pool, double, count),
                    INFINITY};
  for (int i = 0; i < count && !made->kernel; i++)
    if (mechanism->inputs.items[i].period != NO_NODE)
      made->kernel = plant_kernel(plant, pool, plant->model->samples, count, false);
  return made;
}

void sampler_reset(sampler *sampler) {
  for (int i = 0; i < sampler->plant->model->mechanism->inputs.count; i++) sampler->next[i] = 0;
  sampler->soonest = sampler->kernel ? 0 : INFINITY;
}

void sampler_repeat(sampler *sampler, int input, double t, bool always) {
  if (sampler->periods[input] > 0 && (always || same_instant(sampler->last[input], t)))
    sampler->soonest = sampler->next[input] = t;
}

static bool is_due(const sampler *sampler, int i) {
  return sampler->periods[i] > 0 && sampler->next[i] <= just_after(sampler->plant->x[0]);
}

void sampler_take(sampler *sampler) {
  plant *plant = sampler->plant;
  double t = plant->x[0];
  if (!sampler->kernel) return;
  int count = plant->model->mechanism->inputs.count;
  for (int i = 0; i < count; i++) {
    if (sampler->periods[i] == sampler->planned[i]) continue;
    sampler->planned[i] = sampler->periods[i];
    if (!is_due(sampler, i)) sampler->next[i] = ceil(t * (1 - INSTANT) / sampler->periods[i]) * sampler->periods[i];
    sampler->soonest = t;
  }
  if (sampler->soonest > just_after(t)) return;
  double *samples = plant->held + plant->model->held.sample;
  plant->held[plant->model->held.just_after] = just_after(t);
  plant_call_laws(plant, sampler->next);
  bool changed = true;
  for (int pass = 0; changed && pass < count; pass++) { /* a law may use an earlier input's new sample */
    plant_classify(plant, false);
    kernel_run(sampler->kernel, plant->x, sampler->values);
    changed = false;
    for (int i = 0; i < count; i++) {
      if (!is_due(sampler, i)) continue;
      changed |= !same_mode(samples[i], sampler->values[i]);
      samples[i] = sampler->values[i];
    }
  }
  sampler->soonest = INFINITY;
  for (int i = 0; i < count; i++) {
    if (is_due(sampler, i)) {
      sampler->last[i] = t;
      sampler->next[i] = (floor(just_after(just_after(t)) / sampler->periods[i]) + 1) * sampler->periods[i];
    }
    if (sampler->periods[i] > 0) sampler->soonest = smaller(sampler->next[i], sampler->soonest);
  }
}
