#include "report/record.h"

#include "solve/sim.h"

/* 3.5 MB of doubles, so that a page stays under 10 MB with its film and its libraries. */
enum { MOST_NUMBERS = 440000, MOST_PAIRS = 8192 };

record *record_new(pool *pool, cdae_sim *sim, double until, family_list families, int most_columns) {
  record *made = NEW(pool, record, 1);
  *made = (record){.model = sim_model(sim)->source, .families = families};
  for (int i = 0; i < families.count; i++) made->left_out += families.items[i].slots.count;
  made->slots = families_trim(pool, &made->families, most_columns);
  made->left_out -= made->slots.count - 1;
  int pairs = MOST_NUMBERS / 2 / made->slots.count;
  made->envelope = envelope_new(pool, made->slots.count, pairs < MOST_PAIRS ? pairs : MOST_PAIRS);
  made->reach = reach_new(pool, sim, made->slots, until);
  made->row = NEW(pool, double, made->slots.count);
  return made;
}

void record_add(record *record, const double *slots) {
  for (int i = 0; i < record->slots.count; i++) record->row[i] = slots[record->slots.items[i]];
  envelope_add(&record->envelope, record->row);
  reach_add(record->reach, record->row);
}

cdae_sim *record_second_sim(pool *pool, const cdae_sim *sim) {
  for (int i = 0; i < cdae_model_count(sim_model(sim), CDAE_INPUTS); i++)
    if (sim_law_of(sim, i)) return NULL;
  return sim_clone(pool, sim);
}
