#include "mech/mechanism.h"

static void map_node(node *n, node_mapper map, void *context) {
  if (*n != NO_NODE) *n = map(context, *n);
}

static void map_events(mechanism *mechanism, node_mapper map, void *context) {
  UNSHARE(mechanism->pool, mechanism->contacts);
  UNSHARE(mechanism->pool, mechanism->discretes);
  UNSHARE(mechanism->pool, mechanism->whens);
  UNSHARE(mechanism->pool, mechanism->resets);
  for (contact *each = mechanism->contacts.items; each < END_OF(mechanism->contacts); each++) {
    node *parts[] = {&each->condition, &each->bounce, &each->limit, &each->static_limit};
    for (int k = 0; k < COUNT_OF(parts); k++) map_node(parts[k], map, context);
  }
  for (int i = 0; i < mechanism->discretes.count; i++) map_node(&mechanism->discretes.items[i].start, map, context);
  for (int i = 0; i < mechanism->resets.count; i++) map_node(&mechanism->resets.items[i].value, map, context);
  for (when_block *each = mechanism->whens.items; each < END_OF(mechanism->whens); each++) {
    map_node(&each->condition, map, context);
    map_node(&each->period, map, context);
  }
}

void mechanism_map_signals(mechanism *mechanism, node_mapper map, void *context) {
  pool *pool = mechanism->pool;
  UNSHARE(pool, mechanism->parameters);
  UNSHARE(pool, mechanism->states);
  UNSHARE(pool, mechanism->motions);
  UNSHARE(pool, mechanism->inputs);
  UNSHARE(pool, mechanism->constant_reads);
  for (int i = 0; i < mechanism->parameters.count; i++) map_node(&mechanism->parameters.items[i].value, map, context);
  for (int i = 0; i < mechanism->states.count + mechanism->motions.count; i++) {
    state_variable *each = i < mechanism->states.count ? &mechanism->states.items[i]
                                                       : &mechanism->motions.items[i - mechanism->states.count];
    map_node(&each->start, map, context);
    map_node(&each->rate, map, context);
  }
  for (int i = 0; i < mechanism->inputs.count; i++) {
    input *each = &mechanism->inputs.items[i];
    node *parts[] = {&each->law, &each->low, &each->high, &each->period};
    for (int k = 0; k < COUNT_OF(parts); k++) map_node(parts[k], map, context);
  }
  for (int i = 0; i < mechanism->constant_reads.count; i++) map_node(&mechanism->constant_reads.items[i], map, context);
  map_node(&mechanism->stop, map, context);
  map_events(mechanism, map, context);
}

static void map_drawings(pool *pool, drawing_list *drawings, node_mapper map, void *context) {
  UNSHARE(pool, *drawings);
  for (int i = 0; i < drawings->count; i++)
    for (int k = 0; k < DRAWING_NUMBERS; k++) map_node(&drawings->items[i].numbers[k], map, context);
}

void mechanism_map_views(mechanism *mechanism, node_mapper map, void *context) {
  UNSHARE(mechanism->pool, mechanism->outputs);
  for (int i = 0; i < mechanism->outputs.count; i++) map_node(&mechanism->outputs.items[i].value, map, context);
  map_drawings(mechanism->pool, &mechanism->drawings, map, context);
  map_drawings(mechanism->pool, &mechanism->visuals, map, context);
  map_drawings(mechanism->pool, &mechanism->sketch, map, context);
}
