#include "solve/assembly/tree_start.h"
#include "solve/assembly/walls.h"

struct tree_start {
  pool *pool;
  workspace *ws;
  const options *options;
  run_log *log;
  double *y;      /* of the source */
  bool was_plain; /* the last assembly */

  /* The absolute formulation, once it is needed. */
  scales *scales;
  assembler *assembler;
};

tree_start *tree_start_new(pool *pool, workspace *ws, const options *options, run_log *log) {
  tree_start *made = NEW(pool, tree_start, 1);
  *made = (tree_start){pool, ws, options, log, .y = NEW(pool, double, ws->model->source->size)};
  return made;
}

/* With the tree's time, parameters and inputs. */
static workspace *absolute_workspace(tree_start *self) {
  const workspace *own = self->ws;
  if (!self->assembler) {
    workspace *made = workspace_new(self->pool, model_absolute(own->model, pool_trap(self->pool)));
    workspace_add_terms(made);
    self->scales = scales_new(self->pool, made, self->options);
    self->assembler = assembler_new(self->pool, made, self->scales->sizing, self->log);
  }
  workspace *ws = self->scales->ws;
  ws->x[0] = own->x[0];
  COPY(ws->parameters, own->parameters, own->model->mechanism->parameters.count);
  COPY(ws->held, own->held, own->model->held.heading);
  COPY(ws->discretes, own->discretes, own->model->mechanism->discretes.count);
  COPY(ws->enabled, own->enabled, own->model->mechanism->contacts.count);
  workspace_open_contacts(ws);
  workspace_settings_changed(ws);
  return ws;
}

const scales *tree_start_absolute_scales(tree_start *self) {
  workspace *ws = absolute_workspace(self);
  pose_to_source(self->ws->pose, self->ws->y, ws->y);
  workspace_classify(ws, false);
  scales_forget_peaks(self->scales, NULL);
  scales_find(self->scales);
  return self->scales;
}

typedef struct {
  const cdae_model *source;
  const assembly *assembly;
} request;

/* How many of these start values are held or guessed. */
static int named(request request, int first, int count) {
  int found = 0;
  for (int i = first; i < first + count; i++)
    found += request.assembly->held[i] || (request.assembly->is_first && model_start(request.source, i).given);
  return found;
}

typedef struct {
  int centre, quaternion, angles, velocity, omega;
} body_names;

static int first_derived(request request, int body) { return request.source->size + BODY_DERIVED_VALUES * body; }

static body_names named_of_body(request request, int body) {
  int first = request.source->mechanism->bodies.items[body].first;
  return (body_names){named(request, first, 3), named(request, first + 3, 4),
                      named(request, first_derived(request, body), 3), named(request, request.source->n + first, 3),
                      named(request, first_derived(request, body) + 3, 3)};
}

/* Whether each value that is named is simply a coordinate or a rate of the tree, and all others may stay as they are. A
 * root that floats stays only if it is named itself, or if no joint moves. Otherwise its whole group gives way. */
static bool is_plain(request request, const workspace *ws) {
  const cdae_model *source = request.source;
  const tree *tree = ws->model->reduction->tree;
  int positions = 0;
  int rates = 0;
  for (int i = 0; i < source->n; i++) {
    if (source->mechanism->coordinates.items[i].role < ROLE_ANGLE) continue;
    positions += named(request, i, 1);
    rates += named(request, source->n + i, 1);
  }
  bool is_first = request.assembly->is_first;
  bool stays_as_built = is_first && !positions && !rates; /* so that every loop is closed */
  for (int i = 0; i < source->mechanism->joints.count; i++)
    if (tree->is_cut[i] && !stays_as_built) return false;
  if (tree->balls && positions && !is_first) return false;
  for (int b = 0; b < source->mechanism->bodies.count; b++) {
    body_names own = named_of_body(request, b);
    bool placed = own.centre || own.quaternion || own.angles;
    bool moved = own.velocity || own.omega;
    bool gives_way = !source->mechanism->bodies.items[b].is_base && ((positions && !placed) || (rates && !moved));
    if (tree->bodies[b].joint != FLOATING ? placed || moved
                                          : own.quaternion || ((placed || moved) && !is_first) || gives_way)
      return false;
  }
  return true;
}

/* R = rotz(yaw) roty(pitch) rotx(roll). What is not named is as built, and at rest. */
static void place_root(request request, int body, double *y) {
  const double *wanted = request.assembly->wanted;
  int first = request.source->mechanism->bodies.items[body].first;
  const double *derived = wanted + first_derived(request, body);
  versor q = {1, {0, 0, 0}};
  for (int i = 0; i < 3; i++) {
    double turn[4] = {cos(derived[i] / 2)};
    turn[1 + i] = sin(derived[i] / 2);
    q = versor_product(versor_at(turn), q);
  }
  versor_store(y + first + 3, q);
  versor_store(y + request.source->n + first + 3, versor_rate((vector3){derived[3], derived[4], derived[5]}, q));
}

static void assemble_plainly(tree_start *self, request request) {
  const cdae_model *model = self->ws->model;
  const tree *tree = model->reduction->tree;
  const cdae_model *source = request.source;
  const assembly *assembly = request.assembly;
  double *y = self->ws->y;
  if (assembly->is_first) pose_take_motion(model, assembly->from, y);
  COPY(self->y, assembly->wanted, source->size);
  for (int b = 0; b < source->mechanism->bodies.count && assembly->is_first; b++)
    if (tree->bodies[b].joint == FLOATING) place_root(request, b, self->y);
  for (int i = 0; i < source->first_state; i++) {
    const coordinate *own = &source->mechanism->coordinates.items[i % source->n];
    int place = tree->coordinate_places[i % source->n];
    bool stays = own->body_name && (!assembly->is_first || tree->bodies[own->body].joint != FLOATING);
    if (!stays) y[place + (i < source->n ? 0 : tree->n)] = self->y[i];
  }
  COPY(y + model->first_state, self->y + source->first_state, source->state_count);
}

/* Whether the model's own constraints hold exactly, as those of mimic joints do at their guesses. */
static bool meets_constraints(workspace *ws) {
  if (ws->m == ws->model->reduction->tree->balls) return true;
  workspace_classify(ws, false);
  workspace_constraints(ws);
  bool met = true;
  for (int j = 0; j < ws->m; j++)
    met &= ws->model->mechanism->constraints.items[j].inner || (ws->violation[j] == 0 && ws->violation_rate[j] == 0);
  return met;
}

bool tree_start_was_plain(const tree_start *self) { return self->was_plain; }

assembler *tree_start_absolute_assembler(tree_start *self, const assembly *assembly) {
  if (self->was_plain) {
    absolute_workspace(self);
    assemble(self->assembler, assembly);
  }
  return self->assembler;
}

void tree_start_assemble(tree_start *self, const assembly *assembly) {
  request request = {self->ws->model->source, assembly};
  workspace_open_contacts(self->ws);
  self->was_plain = is_plain(request, self->ws);
  if (self->was_plain) assemble_plainly(self, request);
  self->was_plain = self->was_plain && meets_constraints(self->ws) && !walls_are_broken(self->ws, false) &&
                    !walls_are_broken(self->ws, true);
  if (self->was_plain) return;
  workspace *ws = absolute_workspace(self);
  assemble(self->assembler, assembly);
  pose_from_source(self->ws->model, ws->y, self->ws->y);
}
