#include "solve/assembly/assemble.h"

#include "base/text.h"
#include "solve/assembly/start.h"
#include "solve/assembly/walls.h"

enum { MOST_RADIANS = 10000 };           /* of a turn at the start, since the mechanism is led through all of them */
static const double lever_range = 30;    /* how far the unit of length may be from the longest lever, as a factor */
static const double blamed_share = 1e-3; /* of the largest multiplier: a message names the rows above it */

struct assembler {
  workspace *ws;
  start_search *start;
  continuation *levels[2]; /* positions, and rates */
  bool *grounded;          /* of each body: whether joints lead from it to the ground */
  bool *frozen;            /* of each coordinate: whether the start's search must leave it alone */
  double *saved;
  double *room; /* for the walls */
  double *met;  /* the rows that were active for the positions, and then for the rates */
  bool has_balances;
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
                      start_new(pool, ws, sizing, log),
                      {NULL},
                      find_grounded(pool, ws->model->mechanism),
                      NEW(pool, bool, ws->n),
                      NEW(pool, double, ws->n),
                      NEW(pool, double, ws->model->mechanism->contacts.count ? 2L * ws->first_state + ws->m : 0),
                      .met = NEW(pool, double, 2L * ws->m)};
  for (int j = 0; j < ws->m; j++) made->has_balances |= ws->model->mechanism->constraints.items[j].is_balance;
  for (int rates = 0; rates < 2 && ws->model->mechanism->bodies.count; rates++)
    made->levels[rates] = continuation_new(pool, ws, rates);
  return made;
}

static bool is_plain(const workspace *ws, int i) {
  return ws->model->mechanism->coordinates.items[i].role == ROLE_PLAIN;
}

const continuation *assembler_level(const assembler *assembler, bool rates) { return assembler->levels[rates]; }
const double *assembler_rows(const assembler *assembler, bool rates) {
  return assembler->met + (rates ? assembler->ws->m : 0);
}
workspace *assembler_workspace(const assembler *assembler) { return assembler->ws; }

int assembler_start_index(const continuation *path, int unknown) {
  const workspace *ws = path->ws;
  int extra = unknown - ws->n;
  if (extra < 0) return unknown + (path->rates ? ws->n : 0);
  if (extra >= 3 * ws->model->mechanism->bodies.count) return -1;
  return ws->size + BODY_DERIVED_VALUES * (extra / 3) + extra % 3 + (path->rates ? 3 : 0);
}

static tier tier_of(const continuation *path, const assembly *assembly, int unknown) {
  const workspace *ws = path->ws;
  const mechanism *mechanism = ws->model->mechanism;
  int index = assembler_start_index(path, unknown);
  if (index < 0) return TIER_JOINT;
  if (unknown < ws->n && is_plain(ws, unknown)) return assembly->held[index] ? TIER_FIXED : TIER_FREE;
  if (assembly->held[index]) return TIER_HELD;
  if (assembly->is_first && model_start(ws->model, index).given) return TIER_GUESSED;
  if (unknown >= ws->n) return TIER_BODY;
  role role = mechanism->coordinates.items[unknown].role;
  return role >= ROLE_ANGLE ? TIER_JOINT : role == ROLE_ATTITUDE && path->rates ? TIER_FREE : TIER_BODY;
}

/* A body whose start names .rpy keeps its other angles; any other keeps its quaternion, and needs no angles. */
static void choose_attitudes(continuation *path) {
  const workspace *ws = path->ws;
  for (int b = 0; b < ws->model->mechanism->bodies.count; b++) {
    tier *angles = path->tiers + ws->n + 3L * b;
    tier *parts = path->tiers + ws->model->mechanism->bodies.items[b].first + 3;
    bool named = angles[0] < TIER_BODY || angles[1] < TIER_BODY || angles[2] < TIER_BODY;
    for (int i = 0; i < 4 && named; i++) parts[i] = parts[i] == TIER_BODY ? TIER_FREE : parts[i];
    for (int i = 0; i < 3; i++) {
      path->ignored[ws->m + 3 * b + i] = !named;
      if (!named) angles[i] = TIER_FIXED;
    }
  }
}

/* Sorts the bodies' unnamed values into tiers. A body that joints tie to the ground goes where they put it. In a
 * floating group, a body that the start names keeps its other values, and the rest of the group follows it. */
static void rank_bodies(continuation *path, const bool *grounded) {
  const workspace *ws = path->ws;
  for (int b = 0; b < ws->model->mechanism->bodies.count; b++) {
    tier *own[BODY_COORDINATES + 3];
    bool named = ws->model->mechanism->bodies.items[b].is_base;
    for (int i = 0; i < COUNT_OF(own); i++) {
      int first = ws->model->mechanism->bodies.items[b].first;
      own[i] = path->tiers + (i < BODY_COORDINATES ? first + i : ws->n + 3 * b + i - BODY_COORDINATES);
      named |= *own[i] == TIER_HELD || *own[i] == TIER_GUESSED;
    }
    for (int i = 0; i < COUNT_OF(own); i++)
      if (*own[i] == TIER_BODY) *own[i] = grounded[b] ? TIER_CARRIED : named ? TIER_NAMED : TIER_BODY;
  }
}

/* Sets each unknown's tier and target. An extra that the start does not name keeps the value that it has now. */
static void set_targets(continuation *path, const assembly *assembly) {
  const workspace *ws = path->ws;
  continuation_read(path);
  for (int i = 0; i < path->size; i++) {
    path->tiers[i] = tier_of(path, assembly, i);
    bool is_wanted = i < ws->n || path->tiers[i] <= TIER_GUESSED;
    path->search->target[i] = is_wanted ? assembly->wanted[assembler_start_index(path, i)] : path->search->u[i];
  }
  for (int j = 0; j < ws->m; j++) {
    const constraint *row = &ws->model->mechanism->constraints.items[j];
    path->ignored[j] =
        row->is_balance || (assembly->joints_only && !row->inner) || (row->kind == ROW_NONHOLONOMIC && !path->rates);
  }
  if (!path->rates) choose_attitudes(path);
}

/* The longest distance from a body's centre to one of its joints, or 0. It is read off G: a joint's row on positions
 * changes with a quaternion by twice the lever. */
static double longest_lever(const workspace *ws) {
  const mechanism *mechanism = ws->model->mechanism;
  const entry_list *jacobian = &ws->model->live.jacobian;
  double longest = 0;
  for (int k = 0, end = 0; k < jacobian->count; k = end) {
    int row = jacobian->items[k].row;
    bool on_positions = false;
    double lever = 0;
    for (end = k; end < jacobian->count && jacobian->items[end].row == row; end++) {
      role role = mechanism->coordinates.items[jacobian->items[end].column].role;
      on_positions |= role == ROLE_CENTRE;
      if (role == ROLE_ATTITUDE) lever = larger(fabs(ws->jacobian[end]) / 2, lever);
    }
    if (on_positions && mechanism->constraints.items[row].inner) longest = larger(lever, longest);
  }
  return longest;
}

/* Sets the units of the distance. A length of 1 counts as much as a radian, unless the mechanism is so large or so
 * small that either would be lost beside the other. */
static void set_units(continuation *path) {
  const workspace *ws = path->ws;
  double lever = longest_lever(ws);
  double length = lever > 0 ? larger(lever / lever_range, smaller(1, lever_range * lever)) : 1;
  for (int i = 0; i < path->size; i++) {
    role role = i < ws->n ? ws->model->mechanism->coordinates.items[i].role : ROLE_ANGLE;
    bool is_quaternion = role == ROLE_ATTITUDE || (!path->rates && assembler_start_index(path, i) < 0);
    double unit = is_quaternion ? 0.5 : role == ROLE_ANGLE ? 1 : length; /* a quaternion holds half angles */
    path->search->squares->units[i] = unit;
    path->search->longest[i] = !path->rates && (is_quaternion || role == ROLE_ANGLE) ? longest_turn * unit : 0;
  }
}

static _Noreturn void refuse_held(const continuation *path, int unknown) {
  workspace *ws = path->ws;
  const cdae_model *model = ws->model;
  pool *scratch = workspace_scratch(ws);
  bool *pulling = NEW(scratch, bool, ws->m);
  double hardest = largest_size(path->search->multipliers, ws->m);
  for (int j = 0; j < ws->m; j++) pulling[j] = fabs(path->search->multipliers[j]) >= blamed_share * hardest;
  const label *label = model_state_label(model, assembler_start_index(path, unknown));
  const char *prime = path->rates && unknown < ws->n ? "'" : "";
  fail_at(pool_trap(scratch), CDAE_ERROR_START, label->place,
          "%s cannot meet %s: `%s%s` is held at %.6g, and stays off by %.3g\n%s",
          start_subject(scratch, ws, path->rates), model_row_names(model, scratch, pulling), label->name, prime,
          path->search->target[unknown], fabs(path->search->target[unknown] - path->search->u[unknown]),
          start_advice_on_held(ws));
}

static void refuse_far_turns(const continuation *path) {
  for (int i = 0; i < path->size; i++) {
    if (path->search->longest[i] == 0 || path->tiers[i] > TIER_GUESSED ||
        fabs(path->search->target[i] - path->search->u[i]) <= MOST_RADIANS)
      continue;
    const label *label = model_state_label(path->ws->model, assembler_start_index(path, i));
    fail_at(pool_trap(path->ws->pool), CDAE_ERROR_LIMIT, label->place,
            "turning `%s` to %g passes the limit of %d radians", label->name, path->search->target[i], MOST_RADIANS);
  }
}

/* Meets the constraints by the plain coordinates alone, from their guesses; else leaves the workspace as it was. */
static void move_plain(assembler *assembler, const continuation *path, bool warns) {
  workspace *ws = assembler->ws;
  bool rates = path->rates;
  double *unknowns = ws->y + (rates ? ws->n : 0);
  bool any = false;
  COPY(assembler->saved, unknowns, ws->n);
  for (int i = 0; i < ws->n; i++) {
    assembler->frozen[i] = !is_plain(ws, i) || path->tiers[i] == TIER_FIXED;
    if (!assembler->frozen[i]) unknowns[i] = path->search->target[i];
    any |= !assembler->frozen[i];
  }
  if (any && !start_try(assembler->start, rates, assembler->frozen, warns)) COPY(unknowns, assembler->saved, ws->n);
}

static void assemble_level(assembler *assembler, continuation *path, const assembly *assembly) {
  int n = assembler->ws->n;
  if (!assembly->joints_only) move_plain(assembler, path, false);
  continuation_read(path);
  set_units(path);
  refuse_far_turns(path);
  bool met = continuation_move_held(path);
  for (int i = 0; i < n; i++) assembler->frozen[i] = path->tiers[i] <= TIER_HELD;
  if (!met) start_check(assembler->start, path->rates, assembler->frozen);
  int missed = continuation_missed_held(path);
  if (missed >= 0) refuse_held(path, missed);
  continuation_move_others(path);
  if (assembly->joints_only) return;
  move_plain(assembler, path, true);
  for (int i = 0; i < n; i++) assembler->frozen[i] = path->tiers[i] <= TIER_HELD;
  start_polish(assembler->start, path->rates, assembler->frozen);
}

void assemble_nearest(assembler *assembler, bool positions, bool rates) {
  start_skip_balances(assembler->start, false);
  if (positions) start_find(assembler->start, false, NULL);
  if (rates) start_find(assembler->start, true, NULL);
}

typedef struct {
  assembler *assembler;
  const assembly *assembly;
  bool rates;
} level;

/* A coordinate with no mass follows the others, and moves none of their guesses. */
static void meet_balances(const level *level) {
  assembler *assembler = level->assembler;
  const workspace *ws = assembler->ws;
  const bool *held = level->assembly->held + (level->rates ? ws->n : 0);
  for (int i = 0; i < ws->n; i++)
    assembler->frozen[i] = held[i] || !ws->model->mechanism->coordinates.items[i].is_balanced;
  start_skip_balances(assembler->start, false);
  start_find(assembler->start, level->rates, assembler->frozen);
}

static void assemble_one_level(void *argument) {
  const level *level = argument;
  assembler *assembler = level->assembler;
  COPY(assembler->met + (level->rates ? assembler->ws->m : 0), assembler->ws->active, assembler->ws->m);
  start_skip_balances(assembler->start, assembler->has_balances);
  if (assembler->levels[level->rates])
    assemble_level(assembler, assembler->levels[level->rates], level->assembly);
  else if (!level->assembly->joints_only)
    start_find(assembler->start, level->rates, level->assembly->held + (level->rates ? assembler->ws->n : 0));
  if (assembler->has_balances && !level->assembly->joints_only) meet_balances(level);
}

void assemble(assembler *assembler, const assembly *assembly) {
  workspace *ws = assembler->ws;
  COPY(ws->y, assembly->wanted, ws->size);
  for (int i = 0; i < ws->first_state; i++)
    ws->y[i] = is_plain(ws, i % ws->n) ? assembly->wanted[i] : assembly->from[i];
  for (int rates = 0; rates < 2 && assembler->levels[rates]; rates++) {
    set_targets(assembler->levels[rates], assembly);
    rank_bodies(assembler->levels[rates], assembler->grounded);
  }
  for (int rates = 0; rates < 2; rates++)
    walls_assemble(ws, rates, assembler->room, assemble_one_level, &(level){assembler, assembly, rates});
}
