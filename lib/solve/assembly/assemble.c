#include "solve/assembly/assemble.h"

#include "base/text.h"
#include "solve/assembly/reach.h"
#include "solve/assembly/start.h"

enum { MOST_RADIANS = 10000 }; /* the mechanism is led through all of them */

struct assembler {
  workspace *ws;
  starter *starter;
  reach *levels[2]; /* positions, and rates */
  bool *grounded;   /* of each body: whether joints lead from it to the ground */
  bool *frozen;
  double *saved;
};

static bool *find_grounded(pool *pool, const mechanism *mechanism) {
  int count = mechanism->bodies.count;
  pattern links = {0};
  for (int i = 0; i < mechanism->joints.count; i++)
    PUSH(pool, links, (position){mechanism->joints.items[i].a - GROUND, mechanism->joints.items[i].b - GROUND});
  const int *parts = sparse_components(pool, count + 1, &links);
  bool *grounded = NEW(pool, bool, count);
  for (int b = 0; b < count; b++) grounded[b] = parts[b - GROUND] == parts[0];
  return grounded;
}

assembler *assembler_new(pool *pool, workspace *ws, sizing *sizing, run_log *log) {
  assembler *made = NEW(pool, assembler, 1);
  *made = (assembler){ws,
                      starter_new(pool, ws, sizing, log),
                      {NULL},
                      find_grounded(pool, ws->model->mechanism),
                      NEW(pool, bool, ws->n),
                      NEW(pool, double, ws->n)};
  for (int rates = 0; rates < 2 && ws->model->mechanism->bodies.count; rates++)
    made->levels[rates] = reach_new(pool, stance_new(pool, ws, rates));
  return made;
}

static bool is_plain(const workspace *ws, int i) {
  return ws->model->mechanism->coordinates.items[i].role == ROLE_PLAIN;
}

/* Where an unknown of the stance lies among the starts; -1 for the turn of a spherical joint. */
static int start_index(const stance *stance, int unknown) {
  const workspace *ws = stance->ws;
  int extra = unknown - ws->n;
  if (extra < 0) return unknown + (stance->rates ? ws->n : 0);
  if (extra >= 3 * ws->model->mechanism->bodies.count) return -1;
  return ws->size + BODY_DERIVED_VALUES * (extra / 3) + extra % 3 + (stance->rates ? 3 : 0);
}

static tier tier_of(const stance *stance, const assembly *assembly, int unknown) {
  const workspace *ws = stance->ws;
  const mechanism *mechanism = ws->model->mechanism;
  int index = start_index(stance, unknown);
  if (index < 0) return TIER_JOINT;
  if (unknown < ws->n && is_plain(ws, unknown)) return assembly->held[index] ? TIER_FIXED : TIER_FREE;
  if (assembly->held[index]) return TIER_HELD;
  if (assembly->is_first && model_start(ws->model, index).given) return TIER_GUESSED;
  if (unknown >= ws->n) return TIER_BODY;
  role role = mechanism->coordinates.items[unknown].role;
  return role >= ROLE_ANGLE ? TIER_JOINT : role == ROLE_ATTITUDE && stance->rates ? TIER_FREE : TIER_BODY;
}

/* A body whose start names .rpy keeps its other angles; any other keeps its quaternion, and needs no angles. */
static void choose_attitudes(reach *reach) {
  stance *stance = reach->stance;
  const workspace *ws = stance->ws;
  for (int b = 0; b < ws->model->mechanism->bodies.count; b++) {
    tier *angles = reach->tiers + ws->n + 3L * b;
    tier *parts = reach->tiers + ws->model->mechanism->bodies.items[b].first + 3;
    bool named = angles[0] < TIER_BODY || angles[1] < TIER_BODY || angles[2] < TIER_BODY;
    for (int i = 0; i < 4 && named; i++) parts[i] = parts[i] == TIER_BODY ? TIER_FREE : parts[i];
    for (int i = 0; i < 3; i++) {
      stance->ignored[ws->m + 3 * b + i] = !named;
      if (!named) angles[i] = TIER_FIXED;
    }
  }
}

/* The joints decide all of a body that they tie to the ground. In a floating group, a body that the start names leads:
 * what is not said of it stays, and the others follow. */
static void rank_bodies(reach *reach, const bool *grounded) {
  const workspace *ws = reach->stance->ws;
  for (int b = 0; b < ws->model->mechanism->bodies.count; b++) {
    tier *own[BODY_COORDINATES + 3];
    bool named = false;
    for (int i = 0; i < COUNT_OF(own); i++) {
      int first = ws->model->mechanism->bodies.items[b].first;
      own[i] = reach->tiers + (i < BODY_COORDINATES ? first + i : ws->n + 3 * b + i - BODY_COORDINATES);
      named |= *own[i] == TIER_HELD || *own[i] == TIER_GUESSED;
    }
    for (int i = 0; i < COUNT_OF(own); i++)
      if (*own[i] == TIER_BODY) *own[i] = grounded[b] ? TIER_CARRIED : named ? TIER_NAMED : TIER_BODY;
  }
}

/* From the workspace's state, which is where the search begins. */
static void set_targets(reach *reach, const assembly *assembly) {
  stance *stance = reach->stance;
  const workspace *ws = stance->ws;
  stance_read(stance);
  for (int i = 0; i < stance->size; i++) {
    reach->tiers[i] = tier_of(stance, assembly, i);
    bool is_wanted = i < ws->n || reach->tiers[i] <= TIER_GUESSED;
    reach->targets[i] = is_wanted ? assembly->wanted[start_index(stance, i)] : stance->u[i];
  }
  for (int j = 0; j < ws->m; j++) {
    const constraint *row = &ws->model->mechanism->constraints.items[j];
    stance->ignored[j] = (assembly->joints_only && !row->inner) || (row->kind == ROW_NONHOLONOMIC && !stance->rates);
  }
  if (!stance->rates) choose_attitudes(reach);
}

/* Lengths count as written, unless the mechanism is so large or small that its angles would be lost beside them. */
static void set_units(reach *reach) {
  stance *stance = reach->stance;
  const workspace *ws = stance->ws;
  stance_evaluate(stance);
  double lever = stance_lever(stance);
  double length = lever > 0 ? larger(lever / 30, smaller(1, 30 * lever)) : 1;
  for (int i = 0; i < stance->size; i++) {
    role role = i < ws->n ? ws->model->mechanism->coordinates.items[i].role : ROLE_ANGLE;
    bool is_quaternion = role == ROLE_ATTITUDE || (!stance->rates && start_index(stance, i) < 0);
    stance->units[i] = is_quaternion ? 0.5 : role == ROLE_ANGLE ? 1 : length;
    reach->turns[i] = !stance->rates && (is_quaternion || role == ROLE_ANGLE);
  }
}

static _Noreturn void refuse_held(const reach *reach, int unknown) {
  const stance *stance = reach->stance;
  workspace *ws = stance->ws;
  const cdae_model *model = ws->model;
  pool *scratch = workspace_scratch(ws);
  bool *pulling = NEW(scratch, bool, ws->m);
  double hardest = largest_size(reach->pulls, ws->m);
  for (int j = 0; j < ws->m; j++) pulling[j] = fabs(reach->pulls[j]) >= 1e-3 * hardest;
  const label *label = model_state_label(model, start_index(stance, unknown));
  const char *prime = stance->rates && unknown < ws->n ? "'" : "";
  fail_at(pool_trap(scratch), CDAE_ERROR_START, label->place,
          "the start%s cannot meet %s: `%s%s` is held at %.6g, and stays off by %.3g\n"
          "write `~` for a held value that the solver may move",
          stance->rates ? "'s rates" : "", model_row_names(model, scratch, pulling), label->name, prime,
          reach->targets[unknown], fabs(reach->targets[unknown] - stance->u[unknown]));
}

static void refuse_far_turns(const reach *reach) {
  const stance *stance = reach->stance;
  for (int i = 0; i < stance->size; i++) {
    if (!reach->turns[i] || reach->tiers[i] > TIER_GUESSED || fabs(reach->targets[i] - stance->u[i]) <= MOST_RADIANS)
      continue;
    const label *label = model_state_label(stance->ws->model, start_index(stance, i));
    fail_at(pool_trap(stance->pool), CDAE_ERROR_LIMIT, label->place,
            "turning `%s` to %g passes the limit of %d radians", label->name, reach->targets[i], MOST_RADIANS);
  }
}

/* Meets the constraints by the plain coordinates alone, from their guesses; else leaves the workspace as it was. */
static void move_plain(assembler *assembler, const reach *reach, bool warns) {
  workspace *ws = assembler->ws;
  bool rates = reach->stance->rates;
  double *unknowns = ws->y + (rates ? ws->n : 0);
  bool any = false;
  COPY(assembler->saved, unknowns, ws->n);
  for (int i = 0; i < ws->n; i++) {
    assembler->frozen[i] = !is_plain(ws, i) || reach->tiers[i] == TIER_FIXED;
    if (!assembler->frozen[i]) unknowns[i] = reach->targets[i];
    any |= !assembler->frozen[i];
  }
  if (any && !start_try(assembler->starter, rates, assembler->frozen, warns)) COPY(unknowns, assembler->saved, ws->n);
}

static void assemble_level(assembler *assembler, reach *reach, const assembly *assembly) {
  stance *stance = reach->stance;
  int n = assembler->ws->n;
  if (!assembly->joints_only) move_plain(assembler, reach, false);
  stance_read(stance);
  set_units(reach);
  refuse_far_turns(reach);
  bool met = reach_held(reach);
  for (int i = 0; i < n; i++) assembler->frozen[i] = reach->tiers[i] <= TIER_HELD;
  if (!met && !start_is_met(assembler->starter, stance->rates, assembler->frozen)) start_refuse(assembler->starter);
  int worst = reach_worst_held(reach);
  if (worst >= 0 && !(reach_miss(reach, worst) <= 1e-9)) refuse_held(reach, worst);
  reach_rest(reach);
  if (assembly->joints_only) return;
  move_plain(assembler, reach, true);
  for (int i = 0; i < n; i++) assembler->frozen[i] = reach->tiers[i] <= TIER_HELD;
  start_polish(assembler->starter, stance->rates, assembler->frozen);
}

void assemble_nearest(assembler *assembler, bool positions, bool rates) {
  if (positions) start_positions(assembler->starter, NULL);
  if (rates) start_rates(assembler->starter, NULL);
}

void assemble(assembler *assembler, const assembly *assembly) {
  workspace *ws = assembler->ws;
  COPY(ws->y, assembly->wanted, ws->size);
  if (ws->model->mechanism->bodies.count == 0) {
    if (assembly->joints_only) return;
    start_positions(assembler->starter, assembly->held);
    start_rates(assembler->starter, assembly->held + ws->n);
    return;
  }
  for (int i = 0; i < ws->first_state; i++)
    ws->y[i] = is_plain(ws, i % ws->n) ? assembly->wanted[i] : assembly->from[i];
  for (int rates = 0; rates < 2; rates++) {
    set_targets(assembler->levels[rates], assembly);
    rank_bodies(assembler->levels[rates], assembler->grounded);
  }
  for (int rates = 0; rates < 2; rates++) assemble_level(assembler, assembler->levels[rates], assembly);
}
