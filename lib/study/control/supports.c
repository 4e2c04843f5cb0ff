/* The equations of contacts at rest. Their coefficients are variables, which are set before each evaluation:
 *   one-sided   a gap + b side z = 0,   c side z = 0
 *   friction    c z + h (d h.z - static limit) = 0,   or the law of slip
 *   while       a C = 0,   c z = 0 */
#include "study/control/supports.h"

#include "expr/build.h"

enum { OF_GAP, OF_PUSH, OF_FORCE };                               /* a, b and c */
enum { OF_SLIP = OF_GAP, OF_RADIAL = OF_PUSH, OF_DIRECTION = 3 }; /* whether it slips, d and h */
static const double least_load = 1e-9; /* of a force's unit: nothing acts on a contact that has less near it */

static double *coefficients(const supports *self, int row) { return self->ws->work + contact_work(self->ws, row, 0); }

static bool *find_falling(pool *pool, workspace *ws) {
  const cdae_model *model = ws->model;
  double *forces = NEW(pool, double, model->n);
  kernel_run(workspace_kernel(ws, pool, model->written.force, model->n, false), ws->x, forces);
  bool *falls = NEW(pool, bool, model->n);
  bool *is_tied = NEW(pool, bool, model->n);
  for (const entry *each = model->written.jacobian.items; each < END_OF(model->written.jacobian); each++) {
    is_tied[each->column] |= model->mechanism->constraints.items[each->row].holds != ROW_BY_FORCE;
    falls[each->column] |= model_is_holonomic(model, each->row);
  }
  for (int i = 0; i < model->n; i++)
    falls[i] &= !is_tied[i] && forces[i] != 0 &&
                !graph_depends(model->graph, model->written.force[i],
                               ON(VAR_COORDINATE) | ON(VAR_STATE) | ON(VAR_MOTION) | ON(VAR_INPUT));
  return falls;
}

supports *supports_new(pool *pool, gauge *gauge, const double *units) {
  if (!gauge) return NULL;
  workspace *ws = gauge->residuals->ws;
  int count = ws->model->mechanism->contacts.count;
  supports *made = NEW(pool, supports, 1);
  *made = (supports){.ws = ws,
                     .written = ws->model->mechanism->contacts.items,
                     .items = NEW(pool, support, count),
                     .count = count,
                     .gauge = gauge,
                     .directions = NEW(pool, double, ws->m),
                     .falls = find_falling(pool, ws)};
  for (int i = 0; i < count; i++) made->items[i] = (support){.gap_size = 1, .force_unit = 1, .load = 1};
  gauge_measure(gauge, pool, units);
  supports_follow_conditions(made);
  return made;
}

const contact *supports_follow_conditions(supports *self) {
  const contact *changed = NULL;
  gauge_read(self->gauge);
  for (int i = 0; i < self->count; i++) {
    bool holds = self->gauge->conditions[i] > 0;
    if (holds != self->items[i].is_enabled) changed = &self->written[i];
    self->items[i].is_enabled = holds;
  }
  return changed;
}

node supports_constraint(supports *self, int row) {
  workspace *ws = self->ws;
  return ws->model->mechanism->constraints.items[row].holds == ROW_BY_FORCE
             ? NODE_ZERO
             : expr_if(ws->graph, contact_variable(ws, row, OF_GAP), ws->model->written.violation[row], NODE_ZERO);
}

static node times(workspace *ws, int row, int coefficient, node factor) {
  return expr_mul(ws->graph, contact_variable(ws, row, coefficient), factor);
}

static void add_friction_rows(workspace *ws, pool *pool, const contact *own, node_list *rows) {
  graph *graph = ws->graph;
  const node *z = variables_of(pool, graph, VAR_MULTIPLIER, own->row, own->rows);
  node radial = NODE_ZERO;
  for (int k = 0; k < own->rows; k++) radial = expr_add(graph, radial, times(ws, own->row + k, OF_DIRECTION, z[k]));
  node excess = expr_sub(graph, times(ws, own->row, OF_RADIAL, radial), own->static_limit);
  for (int k = 0; k < own->rows; k++) {
    node sticks = expr_add(graph, times(ws, own->row, OF_FORCE, z[k]), times(ws, own->row + k, OF_DIRECTION, excess));
    node row = expr_if(graph, contact_variable(ws, own->row, OF_SLIP), written_slip_law(ws, own, k), sticks);
    PUSH(pool, *rows, row);
  }
}

void supports_add_rows(supports *self, pool *pool, int index, int place, node_list *rows) {
  workspace *ws = self->ws;
  graph *graph = ws->graph;
  const contact *own = &self->written[index];
  self->items[index].row = place;
  if (own->kind == CONTACT_FRICTION) {
    add_friction_rows(ws, pool, own, rows);
    return;
  }
  const equations *written = &ws->model->written;
  node push = expr_scale(graph, own->side, graph_variable(graph, VAR_MULTIPLIER, own->row));
  if (own->kind == CONTACT_ONE_SIDED) {
    node gap = (model_is_holonomic(ws->model, own->row) ? written->violation : written->violation_rate)[own->row];
    gap = times(ws, own->row, OF_GAP, expr_scale(graph, own->side, gap));
    PUSH(pool, *rows, expr_add(graph, gap, times(ws, own->row, OF_PUSH, push)));
  }
  PUSH(pool, *rows, times(ws, own->row, OF_FORCE, push));
}

/* Fischer and Burmeister's function, g + p - |(g, p)|, is 0 just where the law holds. It is homogeneous, so it equals
 * its slopes times g and p. Unlike min(g, p), it draws a contact that carries a load towards its wall. */
static void seek_one_sided(supports *self, int index, double *out) {
  double give = self->items[index].gap_size / self->items[index].load;
  double gap = support_gap(self, index);
  double push = give * support_push(self, index);
  double length = hypot(gap, push);
  out[OF_GAP] = 1 - (length > 0 ? gap / length : 0);
  out[OF_PUSH] = give * (1 - (length > 0 ? push / length : 1));
}

/* While it seeks, the row is z less its projection onto the circle. While it holds, the direction never turns over, so
 * that a limit may pass through 0. */
static void set_friction(supports *self, int index, bool measure) {
  const contact *own = &self->written[index];
  const support *state = &self->items[index];
  const double *z = self->ws->z;
  double *out = coefficients(self, own->row);
  double limit = self->gauge->static_limits[index];
  double length = contact_length(own, z);
  bool seeks = self->phase == SUPPORTS_SEEK;
  bool is_idle = measure || (seeks ? limit <= 0 && length > 0 : state->holds_force);
  bool at_limit = !is_idle && length > 0 && (seeks ? length > limit : state->holds_gap);
  double along = 0;
  for (int j = own->row; j < own->row + own->rows; j++) along += self->directions[j] * z[j];
  if (at_limit) contact_direction(own, z, !seeks && along < 0 ? -1 : 1, self->directions);
  at_limit |= !is_idle && !seeks && state->holds_gap;
  out[OF_SLIP] = !measure && !gauge_is_still(self->gauge, index);
  out[OF_RADIAL] = !at_limit ? 0 : seeks ? limit / length : 1;
  out[OF_FORCE] = at_limit ? 1 - out[OF_RADIAL] : is_idle;
  for (int j = own->row; j < own->row + own->rows; j++)
    coefficients(self, j)[OF_DIRECTION] = at_limit ? self->directions[j] : 0;
}

void supports_set_rows(supports *self, bool measure) {
  gauge_read(self->gauge);
  for (int i = 0; i < self->count; i++) {
    const support *state = &self->items[i];
    double *out = coefficients(self, self->written[i].row);
    if (self->written[i].kind == CONTACT_FRICTION) {
      set_friction(self, i, measure);
      continue;
    }
    bool has_law = self->written[i].kind == CONTACT_ONE_SIDED && state->is_enabled && !measure;
    out[OF_GAP] = has_law ? state->holds_gap : state->is_enabled;
    out[OF_PUSH] = 0;
    out[OF_FORCE] = has_law ? self->phase == SUPPORTS_HOLD && state->holds_force : measure || !state->is_enabled;
    if (has_law && self->phase == SUPPORTS_SEEK) seek_one_sided(self, i, out);
  }
}

/* A light part of a heavy mechanism must weigh its gap against its own load, or nothing would draw it to its wall. */
void supports_take_scales(equilibrium_search *search) {
  supports *self = search->supports;
  const residuals *residuals = search->residuals;
  int n = self->ws->n;
  pool *scratch = pool_child(search->pool);
  double *loads = NEW(scratch, double, n);
  double *energies = NEW(scratch, double, search->count);
  double *works = NEW(scratch, double, search->count);
  for (int i = 0; i < n; i++) loads[i] = fabs(residuals->misses[i]);
  for (int pass = 0; pass < 2; pass++) {
    for (int k = 0; k < residuals->pattern.count; k++) {
      int i = residuals->pattern.items[k].row;
      int j = residuals->pattern.items[k].column;
      if (i >= n || !is_force(search->kinds[j]) || residuals->entries[k] == 0) continue;
      loads[i] = larger(fabs(residuals->entries[k] * search->nearest->u[j]), loads[i]);
      energies[j] = larger(loads[i] * search->units[i], energies[j]);
      works[j] = larger(fabs(residuals->entries[k]) * search->units[i], works[j]);
    }
  }
  for (int i = 0; i < self->count; i++) {
    const contact *own = &self->written[i];
    support *state = &self->items[i];
    int j = n + own->row;
    double *size = &search->nearest->squares->sizes[state->row];
    double load = works[j] > 0 ? energies[j] / works[j] : 0;
    state->force_unit = INFINITY;
    for (int k = 0; k < own->rows; k++) state->force_unit = smaller(search->units[j + k], state->force_unit);
    state->load = load > least_load * state->force_unit ? smaller(load, state->force_unit) : state->force_unit;
    state->gap_size = *size > 0 ? *size : 1;
    for (int k = 0; k < own->rows && own->kind == CONTACT_FRICTION; k++) size[k] = state->force_unit;
    if (own->kind == CONTACT_ONE_SIDED && self->phase == SUPPORTS_SEEK)
      *size = state->gap_size * state->force_unit / state->load;
  }
  pool_free(scratch);
}

const double *supports_finish(supports *self, pool *pool) {
  workspace *ws = self->ws;
  double *enabled = NEW(pool, double, self->count);
  gauge_read(self->gauge);
  for (int i = 0; i < self->count; i++) {
    const contact *own = &self->written[i];
    double rounding = NEAREST_TOLERANCE * self->items[i].force_unit;
    enabled[i] = self->items[i].is_enabled;
    if (!self->items[i].is_enabled || contact_length(own, ws->z) <= rounding ||
        (own->kind == CONTACT_ONE_SIDED && support_push(self, i) < 0))
      ZERO(ws->z + own->row, own->rows);
    if (own->kind != CONTACT_FRICTION) continue;
    bool slips = !gauge_is_still(self->gauge, i);
    double limit = (slips ? self->gauge->limits : self->gauge->static_limits)[i];
    if (limit < -no_load * self->items[i].force_unit)
      fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, own->label.place,
              "at rest, the limit of the friction `%s` is %.3g, and must be at least 0\n"
              "a multiplier has a sign, and is negative for `<=`; write abs(...) or norm(...) for its size",
              own->label.name, limit);
    contact_direction(own, self->gauge->speeds, slips, ws->held + ws->model->held.heading);
  }
  return enabled;
}
