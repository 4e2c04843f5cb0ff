#include "solve/sensitivity/tangent_flow.h"

#include "solve/dynamics/fuse.h"
#include "solve/sensitivity/tangent_contacts.h"

tangent_flow *tangent_flow_new(pool *pool, flow *flow, changes *changes, int count, const char *const *names) {
  workspace *ws = flow->ws;
  long room = ws->size + 2L * (ws->m + ws->model->switches.count);
  tangent_flow made = {.pool = pool,
                       .flow = flow,
                       .ws = ws,
                       .changes = changes,
                       .width = changes->width,
                       .count = count,
                       .names = names,
                       .y = changes_of(changes, VAR_COORDINATE, 0),
                       .results = changes_of(changes, VAR_ACCELERATION, 0),
                       .z = changes_of(changes, VAR_MULTIPLIER, 0),
                       .gauges = NEW(pool, double, changes->width),
                       .least_gauges = NEW(pool, double, changes->width),
                       .unit_gauges = NEW(pool, double, changes->width),
                       .column = NEW(pool, double, room),
                       .spare = NEW(pool, double, room * changes->width)};
  return CLONE(pool, tangent_flow, &made, 1);
}

differential *tangent_differential(tangent_flow *self, node_list roots, bool hot) {
  return differential_new(self->pool, &self->ws->engine, self->ws->graph, self->changes, roots.items, roots.count, hot);
}

differential *tangent_explicit_differential(tangent_flow *self, node_list roots) {
  pool *scratch = pool_child(self->pool);
  changes others = *self->changes;
  others.varies = CLONE(scratch, bool, others.varies, others.layout.start[VAR_KINDS]);
  ZERO(others.varies + others.layout.start[VAR_ACCELERATION], self->flow->dynamics->result_count);
  differential *made =
      differential_new(self->pool, &self->ws->engine, self->ws->graph, &others, roots.items, roots.count, false);
  pool_free(scratch);
  return made;
}

bool tangent_factor(tangent_flow *self, const bool *kept) {
  workspace *ws = self->ws;
  if (!self->saddle) self->saddle = saddle_new(self->pool, ws, &ws->model->live.mass);
  workspace_constraints(ws);
  workspace_dynamics(ws);
  bool factored = saddle_factor_rows(self->saddle, self->flow->dynamics->plan.weights, kept, false);
  lu_check_memory(self->saddle->lu);
  return factored;
}

double *tangent_solve_one(tangent_flow *self, double *x) {
  COPY(self->saddle->x, x, self->ws->n + self->ws->m);
  saddle_solve(self->saddle);
  return COPY(x, self->saddle->x, self->ws->n + self->ws->m);
}

void tangent_solve(tangent_flow *self, double *rows) {
  int count = self->ws->n + self->ws->m;
  for (int d = 0; d < self->width; d++) {
    if (largest_size(tangent_take(self, rows, count, d, self->saddle->x), count) == 0) continue;
    saddle_solve(self->saddle);
    tangent_put(self, rows, count, d, self->saddle->x);
  }
}

/* M a - force - G^T z, then G a + the feedback, and then the slips. */
static void make_imbalance(tangent_flow *self) {
  workspace *ws = self->ws;
  pool *scratch = workspace_scratch(ws);
  const node *a = variables_of(scratch, ws->graph, VAR_ACCELERATION, 0, ws->n);
  const node *z = variables_of(scratch, ws->graph, VAR_MULTIPLIER, 0, ws->m);
  node *rows = fuse_feedback(scratch, ws, true);
  entries_multiply(ws->graph, &ws->model->live.jacobian, false, a, rows);
  node_list roots = {0};
  nodes_append(scratch, &roots, lagrange_imbalance(scratch, ws->graph, &ws->model->live, a, z), ws->n);
  nodes_append(scratch, &roots, rows, ws->m);
  nodes_append(scratch, &roots, ws->model->slips, ws->m);
  self->imbalance = tangent_explicit_differential(self, roots);
}

/* By the implicit function theorem: [M G^T; G 0] [da; -dz] = -(the change of the imbalance at fixed a and z). The force
 * of a friction that slips is both in z and among the applied forces. */
static bool accelerate_by_solving(tangent_flow *self) {
  workspace *ws = self->ws;
  dynamics *dynamics = self->flow->dynamics;
  long width = self->width;
  if (!self->imbalance) make_imbalance(self);
  if (!dynamics_accelerate_once(dynamics) || !tangent_factor(self, dynamics->plan.independent)) return false;
  dynamics_publish(dynamics);
  if (self->contacts) add_scaled(ws->z, -1, ws->slips, ws->m);
  if (!differential_run(self->imbalance, ws->x, self->spare)) return false;
  dynamics_publish(dynamics);
  tangent_solve(self, self->spare);
  add_scaled(ZERO(self->results, dynamics->result_count * width), -1, self->spare, ws->n * width);
  COPY(self->z, self->spare + ws->n * width, ws->m * width);
  add_scaled(self->z, 1, self->spare + (ws->n + ws->m) * width, ws->m * width);
  return all_finite(self->results, (int)(dynamics->result_count * width));
}

static bool accelerate_by_kernel(tangent_flow *self) {
  dynamics *dynamics = self->flow->dynamics;
  bool finite = differential_run(self->fused, self->ws->x, self->results);
  COPY(dynamics->results, self->fused->values, dynamics->result_count);
  dynamics_publish(dynamics);
  return finite && all_finite(dynamics->results, dynamics->result_count);
}

/* At the present modes. */
static bool accelerate(tangent_flow *self) {
  workspace *ws = self->ws;
  dynamics *dynamics = self->flow->dynamics;
  node_list rates = {ws->model->state_rates, ws->model->state_count, 0};
  if (dynamics->settle && !dynamics_accelerate(dynamics)) return false; /* for the limits of friction */
  if (!(self->fused ? accelerate_by_kernel : accelerate_by_solving)(self)) return false;
  if (dynamics->settle && !tangent_contacts_load(self->contacts)) return false;
  if (!rates.count || (self->fused && !dynamics->settle)) return true;
  if (!self->state_rates) self->state_rates = tangent_differential(self, rates, false);
  if (!tangent_least_multipliers(self) || !differential_run(self->state_rates, ws->x, self->spare)) return false;
  COPY(self->results + ws->n * self->width, self->spare, rates.count * self->width);
  return true;
}

static void make_controls(tangent_flow *self) {
  const cdae_model *model = self->ws->model;
  pool *scratch = workspace_scratch(self->ws);
  node_list roots = {0};
  for (const mode_switch *each = model->switches.items; each < END_OF(model->switches); each++)
    PUSH(scratch, roots, each->control == NO_NODE ? NODE_ZERO : each->control);
  self->controls = tangent_differential(self, roots, false);
}

/* Fills the rows of the results and then of the controls: for each colour, and last for the low sides. */
static bool sense(tangent_flow *self, long side_size) {
  flow *flow = self->flow;
  long results = flow->dynamics->result_count * self->width;
  int colours = flow->coupling->colour_count;
  bool finite = true;
  for (int colour = 0; colour <= colours && finite; colour++) {
    double *side = self->sides.items + colour * side_size;
    flow_set_sides(flow, colour < colours ? colour : ALL_LOW);
    finite = accelerate(self);
    COPY(side, self->results, results);
    differential_run(self->controls, self->ws->x, side + results); /* only those of the surfaces need be finite */
  }
  flow_set_sides(flow, ALL_LOW);
  return finite;
}

/* The shares s keep pull + response s = 0, and the results are those of the low sides + changes s. */
static void mix_sides(tangent_flow *self, long side_size) {
  const flow *flow = self->flow;
  const coupling *coupling = flow->coupling;
  const surface *surfaces = flow->surfaces.items;
  long width = self->width;
  long results = coupling->result_count;
  const double *low = self->sides.items + coupling->colour_count * side_size;
  double *shares = ZERO(self->shares.items, flow->surfaces.count * width);
  for (int k = 0; k < flow->surfaces.count; k++)
    add_scaled(shares + k * width, -1, low + (results + surfaces[k].index) * width, width);
  for (const position *at = coupling->pattern.items; at < END_OF(coupling->pattern); at++) {
    long pull = (results + surfaces[at->row].index) * width;
    const double *high = self->sides.items + coupling->colours[at->column] * side_size;
    add_scaled(shares + at->row * width, -surfaces[at->column].share, high + pull, width);
    add_scaled(shares + at->row * width, surfaces[at->column].share, low + pull, width);
  }
  for (int d = 0; d < width; d++) {
    lu_solve(coupling->lu, tangent_take(self, shares, flow->surfaces.count, d, self->column));
    tangent_put(self, shares, flow->surfaces.count, d, self->column);
  }
  for (long colour = 0; colour < coupling->colour_count; colour++)
    for (long i = 0; i < results; i++) {
      int k = coupling->owners[colour * results + i];
      if (k < 0) continue;
      add_scaled(self->results + i * width, surfaces[k].share, self->sides.items + colour * side_size + i * width,
                 width);
      add_scaled(self->results + i * width, -surfaces[k].share, low + i * width, width);
      add_scaled(self->results + i * width, flow->changes.items[colour * results + i], shares + k * width, width);
    }
}

/* As flow_slide. */
static bool slide(tangent_flow *self) {
  flow *flow = self->flow;
  workspace *ws = self->ws;
  dynamics *dynamics = flow->dynamics;
  long width = self->width;
  long side_size = (dynamics->result_count + ws->model->switches.count) * width;
  if (!self->controls) make_controls(self);
  RESERVE(self->pool, self->sides, (flow->coupling->colour_count + 1) * side_size + dynamics->result_count);
  RESERVE(self->pool, self->shares, flow->surfaces.count * width);
  if (!flow_slide(flow)) return false;
  double *mixed = self->sides.items + (flow->coupling->colour_count + 1) * side_size;
  COPY(mixed, dynamics->results, dynamics->result_count);
  for (int pass = 0; pass <= ws->model->rates_use_holding; pass++) {
    if (!sense(self, side_size)) return false;
    mix_sides(self, side_size);
    for (int k = 0; k < flow->surfaces.count; k++) {
      int twin = flow->value_twins[flow->surfaces.items[k].index];
      if (twin)
        add_scaled(ZERO(changes_of(self->changes, VAR_MODE, twin), width), 2, self->shares.items + k * width, width);
    }
  }
  COPY(dynamics->results, mixed, dynamics->result_count);
  dynamics_publish(dynamics);
  return all_finite(self->results, (int)(dynamics->result_count * width));
}

static bool evaluate_at_modes(tangent_flow *self) {
  ZERO(changes_of(self->changes, VAR_MODE, 0), self->ws->model->switches.count * self->width);
  return self->flow->surfaces.count ? slide(self) : accelerate(self);
}

/* As flow_evaluate_slowly: beyond its switch, a frozen branch may have no value. */
bool tangent_evaluate(tangent_flow *self) {
  workspace *ws = self->ws;
  int count = ws->model->switches.count;
  if (evaluate_at_modes(self)) return true;
  COPY(self->flow->saved_modes, ws->modes, count);
  workspace_classify(ws, false);
  bool finite = count > 0 && evaluate_at_modes(self);
  COPY(ws->modes, self->flow->saved_modes, count);
  return finite;
}

WIDE_VECTORS static bool find_slope(tangent_flow *self, double t, const double *y, double *out) {
  workspace *ws = self->ws;
  long positions = ws->n * self->width;
  workspace_load(ws, t, y);
  wide_copy(out, self->y + positions, positions);
  if (self->fused && !ws->model->switches.count) return differential_run(self->fused, ws->x, out + positions);
  bool finite = tangent_evaluate(self);
  wide_copy(out + positions, self->results, ws->size * self->width - positions);
  return finite;
}

bool tangent_slope(tangent_flow *self, double t, const double *y, double *out) { return find_slope(self, t, y, out); }

void tangent_mix(tangent_flow *self, differential *differential, double *out) {
  flow *flow = self->flow;
  long width = self->width;
  long size = differential->count * width;
  differential_run(differential, self->ws->x, out);
  if (!flow->surfaces.count) return;
  const double *low = COPY(out + size, out, size);
  double *high = out + 2 * size;
  const double *low_values = COPY(out + 3 * size, differential->values, differential->count);
  for (int k = 0; k < flow->surfaces.count; k++) {
    const surface *each = &flow->surfaces.items[k];
    flow_set_mode(flow, each->index, each->high);
    differential_run(differential, self->ws->x, high);
    flow_set_mode(flow, each->index, each->low);
    add_scaled(high, -1, low, size);
    add_scaled(out, each->share, high, size);
    for (long i = 0; i < differential->count; i++)
      if (differential->values[i] != low_values[i])
        add_scaled(out + i * width, differential->values[i] - low_values[i], self->shares.items + k * width, width);
  }
}
