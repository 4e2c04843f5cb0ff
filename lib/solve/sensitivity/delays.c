/* Decides whose delay counts, where several guards fire at one instant. A change may then pull their events apart.
 * That is harmless if they belong to different parts of the model, or if their effects simply add up. Otherwise the
 * result depends on which comes first, and there is no derivative. */
#include "linear/sparse.h"
#include "solve/sensitivity/saltation.h"

/* A disagreement is noise below this share of the changes, or below so many tolerances. */
static const double least_conflict = 1e-6, conflict_tolerances = 300;

/* Frictions that stop together may still creep, at a speed that goes as the root of the tolerance. */
static const double creep_margin = 30;

/* Links nodes of the graph. Each variable's node stands for it. */
typedef struct {
  pool *pool;
  graph *graph;
  pattern links;
  node_list roots;
} linker;

enum { ON_OWN_COURSE = ON_CHANGING & ~ON(VAR_TIME) };

static void tie(linker *self, node variable, node root) {
  if (root == NO_NODE || !graph_depends(self->graph, root, ON_OWN_COURSE)) return;
  PUSH(self->pool, self->links, (position){variable, root});
  PUSH(self->pool, self->roots, root);
}

int saltation_target(const cdae_model *model, const reset *reset) {
  if (reset->kind != VAR_KINDS) return model->layout.start[reset->kind] + reset->index;
  return model->layout.start[VAR_COORDINATE] +
         model->mechanism->bodies.items[reset->index / BODY_DERIVED_VALUES].first + 3;
}

static void tie_events(linker *self, const cdae_model *model, const node *variables) {
  const mechanism *mechanism = model->mechanism;
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const contact *own = &mechanism->contacts.items[i];
    const live_contact *live = &model->contacts[i];
    const node *rows = variables + model->layout.start[VAR_MULTIPLIER] + own->row;
    const node others[] = {live->condition, live->bounce, live->limit, live->static_limit};
    for (int k = 0; k < COUNT_OF(others); k++) tie(self, *rows, others[k]);
    for (int k = 1; k < own->rows; k++) tie(self, *rows, rows[k]);
  }
  for (int i = 0; i < mechanism->whens.count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    for (int k = each->first; k < each->first + each->count; k++) {
      node target = variables[saltation_target(model, &mechanism->resets.items[k])];
      tie(self, target, model->reset_values[k]);
      tie(self, target, model->when_conditions[i]);
    }
  }
}

int *saltation_find_parts(pool *owner, workspace *ws) {
  const cdae_model *model = ws->model;
  const equations *live = &model->live;
  graph *graph = ws->graph;
  pool *scratch = workspace_scratch(ws);
  linker self = {.pool = scratch, .graph = graph};
  node *variables = NEW(scratch, node, model->layout.start[VAR_KINDS]);
  for (int kind = 0; kind < VAR_WORK; kind++)
    for (int i = 0; i < layout_count(&model->layout, (variable_kind)kind); i++)
      variables[model->layout.start[kind] + i] = graph_variable(graph, (variable_kind)kind, i);
  const node *y = variables + model->layout.start[VAR_COORDINATE];
  const node *slopes = variables + model->layout.start[VAR_ACCELERATION];
  for (int i = 0; i < ws->n; i++) {
    const node others[] = {y[ws->n + i], slopes[i], live->force[i], live->momentum[i]};
    for (int k = 0; k < COUNT_OF(others); k++) tie(&self, y[i], others[k]);
  }
  for (int j = 0; j < ws->m; j++) tie(&self, graph_variable(graph, VAR_MULTIPLIER, j), live->violation_rate[j]);
  for (int i = 0; i < model->state_count; i++) tie(&self, y[ws->first_state + i], model->state_rates[i]);
  for (int i = 0; i < model->switches.count; i++)
    tie(&self, graph_variable(graph, VAR_MODE, i), model->switches.items[i].argument);
  for (int i = 0; i < model->mechanism->inputs.count; i++)
    tie(&self, graph_variable(graph, VAR_HELD, model->held.sample + i), model->samples[i]);
  tie_events(&self, model, variables);
  tie(&self, model->stop, model->stop);
  walk walk = {.pool = scratch, .mask = ON_OWN_COURSE};
  walk_from(&walk, graph, self.roots.items, self.roots.count);
  for (const node *n = walk.order.items; n < END_OF(walk.order); n++) {
    node_record record = graph_at(graph, *n);
    for (int side = 0; side < op_operands((op)record.op); side++) tie(&self, *n, side ? record.b : record.a);
  }
  const int *labels = sparse_components(scratch, graph->nodes.count, &self.links);
  int *parts = NEW(owner, int, model->layout.start[VAR_KINDS] + 1);
  parts[model->layout.start[VAR_KINDS]] = labels[model->stop];
  for (int i = 0; i < model->layout.start[VAR_WORK]; i++) parts[i] = labels[variables[i]];
  return parts;
}

static const double *delays_of(const saltation *self, const guard *guard) {
  return self->delays.items + (guard - self->guards.items) * self->tangent->width;
}

static double noise_share(const saltation *self) {
  return larger(least_conflict, conflict_tolerances * self->tangent->flow->options->rtol);
}

/* A direction in which it matters to a variable with this jump whether it has one delay or the other; else -1. */
static int matters(const saltation *self, int variable, double jump, const guard *first, const guard *second) {
  const double *one = delays_of(self, first);
  const double *other = delays_of(self, second);
  double share = noise_share(self);
  if (first->stops && second->stops) share = larger(share, creep_margin * sqrt(self->tangent->flow->options->rtol));
  const tangent_flow *tangent = self->tangent;
  const scales *scales = tangent->flow->scales;
  int i = variable - tangent->changes->layout.start[VAR_COORDINATE];
  double size = i < tangent->ws->size ? larger(scales->typical[i], scales->peak[i]) : fabs(tangent->ws->x[variable]);
  for (int d = 0; d < tangent->count; d++)
    if (fabs(jump * (one[d] - other[d])) > share * (size * tangent->gauges[d] + fabs(jump * one[d]))) return d;
  return -1;
}

/* The same for any entry of y in the guards' part. */
static int matters_to_y(const saltation *self, const double *jumps, const guard *one, const guard *other) {
  int first = self->tangent->changes->layout.start[VAR_COORDINATE];
  int found = -1;
  for (int i = 0; i < self->tangent->ws->size && found < 0; i++)
    if (self->parts[first + i] == one->part) found = matters(self, first + i, jumps[i], one, other);
  return found;
}

/* A direction in which two guards have different delays; else -1. */
static int parts_them(const saltation *self, const guard *one, const guard *other) {
  const tangent_flow *tangent = self->tangent;
  const double *a = delays_of(self, one);
  const double *b = delays_of(self, other);
  for (int d = 0; d < tangent->count; d++)
    if (!(fabs(a[d] - b[d]) <= noise_share(self) * (fabs(a[d]) + tangent->gauges[d] / tangent->flow->scales->rate)))
      return d;
  return -1;
}

static bool agree(const saltation *self, const guard *one, const guard *other) {
  return parts_them(self, one, other) < 0;
}

static _Noreturn void refuse_order(const saltation *self, int direction) {
  fail(pool_trap(self->tangent->pool), CDAE_ERROR_SOLVER,
       "at t = %.9g, the motion has no derivative by `%s`: two events coincide there, any change of that pulls them "
       "apart, and it matters which comes first",
       self->events->state->t, self->tangent->names[direction]);
}

typedef enum { REVERT_NONE, REVERT_GROUP, REVERT_OTHERS, REVERT_BOTH } reverted;

/* y' with the old modes for some of a part's plain guards: those that agree with `one`, the others, or both. */
static void slope_with(saltation *self, const guard *one, reverted which, double *slope) {
  flow *flow = self->tangent->flow;
  workspace *ws = flow->ws;
  int count = ws->model->switches.count;
  const double *modes = COPY(self->slope + 4L * ws->size, ws->modes, count);
  for (const guard *each = self->guards.items; each < END_OF(self->guards); each++)
    if (each->part == one->part && each->is_plain && (which & (agree(self, each, one) ? REVERT_GROUP : REVERT_OTHERS)))
      ws->modes[each->index] = self->switches[each->index].mode;
  for (int i = 0; i < count; i++)
    if (ws->model->switches.items[i].is_twin) ws->modes[i] = flow_twin_mode(flow, i);
  flow_slope(flow, self->events->state->t, self->events->state->y, slope);
  COPY(ws->modes, modes, count);
}

/* For a plain guard whose delay is not its leader's: gives the jump of its group its own delay. */
static void separate(saltation *self, const guard *one, const guard *leader) {
  tangent_flow *tangent = self->tangent;
  long size = tangent->ws->size;
  for (const guard *earlier = self->guards.items; earlier < one; earlier++)
    if (earlier->part == one->part && earlier->is_plain && earlier->is_clear && agree(self, earlier, one)) return;
  for (reverted which = REVERT_NONE; which <= REVERT_BOTH; which++)
    slope_with(self, one, which, self->slope + which * size);
  double *jump = self->slope + REVERT_GROUP * size; /* if the group comes last */
  double *gap = self->slope + REVERT_BOTH * size;   /* from that to the jump if it comes first */
  add_scaled(jump, -1, self->slope, size);
  add_scaled(gap, -1, self->slope + REVERT_OTHERS * size, size);
  if (leader->is_plain) add_scaled(gap, -1, jump, size);
  int direction = matters_to_y(self, gap, one, leader);
  if (direction < 0 && !leader->is_plain) direction = matters_to_y(self, jump, one, leader);
  if (direction >= 0) refuse_order(self, direction);
  for (long i = 0; i < size; i++) {
    add_scaled(tangent->y + i * tangent->width, jump[i], delays_of(self, one), tangent->count);
    add_scaled(tangent->y + i * tangent->width, -jump[i], delays_of(self, leader), tangent->count);
  }
}

/* Two impacts in turn are not near to both at once, however soon the second follows. */
static void refuse_if_it_matters(const saltation *self, const guard *one, const guard *leader) {
  const tangent_flow *tangent = self->tangent;
  if (one->strikes && leader->strikes) refuse_order(self, parts_them(self, one, leader));
  for (const int *each = self->carried.items; each < END_OF(self->carried); each++) {
    if (self->parts[*each] != one->part) continue;
    double jump = tangent->changes->rows[*each * tangent->width + tangent->count];
    int direction = matters(self, *each, jump, one, leader);
    if (direction >= 0) refuse_order(self, direction);
  }
}

/* A guard that is clear leads its part before one that is not, then one that is not plain, and then the nearest. */
static bool leads(const guard *one, const guard *other) {
  if (one->is_clear != other->is_clear) return one->is_clear;
  return one->is_clear && one->is_plain != other->is_plain ? other->is_plain : one->lag < other->lag;
}

void saltation_add_jumps(saltation *self) {
  tangent_flow *tangent = self->tangent;
  node_map *leaders = &self->leaders;
  for (int k = 0; k < self->guards.count; k++) map_set(leaders, self->guards.items[k].part, NO_NODE);
  for (int k = 0; k < self->guards.count; k++) {
    const guard *each = &self->guards.items[k];
    int leader = map_get(leaders, each->part);
    if (leader == NO_NODE || leads(each, &self->guards.items[leader])) map_set(leaders, each->part, k);
  }
  for (const guard *each = self->guards.items; each < END_OF(self->guards); each++) {
    const guard *leader = &self->guards.items[map_get(leaders, each->part)];
    if (!each->is_clear || agree(self, each, leader)) continue;
    if (each->is_plain)
      separate(self, each, leader);
    else
      refuse_if_it_matters(self, each, leader);
  }
  for (const int *each = self->carried.items; each < END_OF(self->carried); each++) {
    double *row = tangent->changes->rows + *each * tangent->width;
    int leader = map_get(leaders, self->parts[*each]);
    if (leader != NO_NODE && row[tangent->count] != 0)
      add_scaled(row, row[tangent->count], delays_of(self, &self->guards.items[leader]), tangent->count);
  }
  for (int k = 0; k < self->guards.count; k++) map_set(leaders, self->guards.items[k].part, NO_NODE);
}

const double *saltation_stop_delays(const saltation *self) {
  int part = self->parts[self->tangent->changes->layout.start[VAR_KINDS]];
  const guard *leader = NULL;
  for (const guard *each = self->guards.items; each < END_OF(self->guards); each++) {
    if (each->part != part) continue;
    if (leader && leader->is_clear && each->is_clear && !agree(self, each, leader))
      refuse_order(self, parts_them(self, each, leader));
    if (!leader || leads(each, leader)) leader = each;
  }
  return leader ? delays_of(self, leader) : NULL;
}
