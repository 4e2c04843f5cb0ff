#include "solve/events/draws.h"

#include "base/random.h"

static const double counters = 0x1p53; /* a double holds every whole number below this */

void draws_seed(state *state, uint64_t seed, long run) {
  uint64_t of_run = random_scramble(random_scramble(~seed) + (uint64_t)run);
  for (int k = 0; k < state->counts[BLOCK_STREAMS]; k++)
    state->blocks[BLOCK_STREAMS][k] = (double)(random_scramble(of_run + (uint64_t)k) >> 11);
}

static void load(const state *state, workspace *ws, int k) {
  ws->draws[k] = random_normal(random_scramble((uint64_t)fmod(fabs(state->blocks[BLOCK_STREAMS][k]), counters)));
}

void draws_load(const state *state, workspace *ws) {
  for (int k = 0; k < state->counts[BLOCK_STREAMS]; k++) load(state, ws, k);
}

int_list draws_under(pool *pool, workspace *ws, const node *roots, int count) {
  int_list found = {0};
  if (ws->model->mechanism->draws.count == 0) return found;
  walk walk = {.pool = workspace_scratch(ws), .mask = ON(VAR_DRAW)};
  walk_from(&walk, ws->graph, roots, count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++)
    if (graph_op(ws->graph, *n) == OP_VARIABLE) PUSH(pool, found, graph_at(ws->graph, *n).b);
  return found;
}

void draws_advance(state *state, workspace *ws, int_list used) {
  for (const int *k = used.items; k < END_OF(used); k++) {
    double *counter = &state->blocks[BLOCK_STREAMS][*k];
    *counter = *counter + 1 < counters ? *counter + 1 : 0;
    load(state, ws, *k);
  }
}
