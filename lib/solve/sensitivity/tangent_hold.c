/* The part of tangent_flow.h that keeps the changes on the constraints and the surfaces, and shares out their load. */
#include "solve/sensitivity/tangent_contacts.h"

/* A redundant row has been left behind if its change is above this share of the gauge, and so many tolerances. */
static const double left_behind = 1e-5, tolerances_left_behind = 1000;

bool tangent_turn(tangent_flow *self, const double *z, const double *w) {
  workspace *ws = self->ws;
  if (!self->row_changes) {
    pool *scratch = workspace_scratch(ws);
    const entry_list *jacobian = &ws->model->live.jacobian;
    node_list roots = {NEW(scratch, node, ws->n + ws->m), ws->n + ws->m, 0};
    entries_multiply(ws->graph, jacobian, true, variables_of(scratch, ws->graph, VAR_MULTIPLIER, 0, ws->m),
                     roots.items);
    entries_multiply(ws->graph, jacobian, false, variables_of(scratch, ws->graph, VAR_WORK, 0, ws->n),
                     roots.items + ws->n);
    self->row_changes = tangent_explicit_differential(self, roots);
  }
  COPY(ws->z, z, ws->m);
  COPY(ws->work, w, ws->n);
  return differential_run(self->row_changes, ws->x, self->spare);
}

/* The least multipliers are P z, where P projects onto the range of G, and so equal G w for some w. By Golub and
 * Pereyra's derivative of P, their change is dG w + P (dz + u - dG w), where G^T u = dG^T (z - P z). */
bool tangent_least_lasting(tangent_flow *self) {
  workspace *ws = self->ws;
  dynamics *dynamics = self->flow->dynamics;
  if (!dynamics->plan.spare) return true;
  long width = self->width;
  dynamics->least_multipliers(dynamics);
  add_scaled(ws->z, -1, dynamics->z, ws->m);
  if (!tangent_factor(self, dynamics->plan.basis)) return false;
  ZERO(self->column, ws->n);
  COPY(self->column + ws->n, dynamics->z, ws->m);
  bool finite = tangent_turn(self, ws->z, tangent_solve_one(self, self->column));
  dynamics_publish(dynamics);
  double *solved = self->spare + ws->n * width;
  double *turned = COPY(solved + ws->m * width, solved, ws->m * width);
  for (long j = 0; j < ws->m; j++)
    if (ws->active[j] == 0) ZERO(turned + j * width, width);
  ZERO(solved, ws->m * width);
  tangent_solve(self, self->spare);
  add_scaled(self->z, 1, solved, ws->m * width);
  add_scaled(self->z, -1, turned, ws->m * width);
  for (int d = 0; d < width; d++) {
    if (largest_size(tangent_take(self, self->z, ws->m, d, dynamics->z), ws->m) == 0) continue;
    dynamics->least_multipliers(dynamics);
    tangent_put(self, self->z, ws->m, d, dynamics->z);
  }
  add_scaled(self->z, 1, turned, ws->m * width);
  COPY(dynamics->z, ws->z, ws->m);
  return finite;
}

/* Where a friction slips under the loads, their rows have been shared out with the accelerations. */
bool tangent_least_multipliers(tangent_flow *self) {
  dynamics *dynamics = self->flow->dynamics;
  if (dynamics->share &&
      !(dynamics->settle ? dynamics->share(dynamics->contacts) : tangent_contacts_load(self->contacts)))
    return false;
  dynamics_publish(dynamics);
  return tangent_least_lasting(self);
}

/* The arguments of all switches, and then the rates of those on positions. */
static void make_levels(tangent_flow *self) {
  const cdae_model *model = self->ws->model;
  pool *scratch = workspace_scratch(self->ws);
  node_list roots = {0};
  for (int rates = 0; rates < 2; rates++)
    for (const mode_switch *each = model->switches.items; each < END_OF(model->switches); each++)
      PUSH(scratch, roots,
           each->control == NO_NODE       ? NODE_ZERO
           : each->control == each->slope ? (rates ? each->argument : NODE_ZERO)
           : rates                        ? each->slope
                                          : each->argument);
  self->levels = tangent_differential(self, roots, false);
}

void tangent_hold(tangent_flow *self) {
  flow *flow = self->flow;
  workspace *ws = self->ws;
  if (!flow->surfaces.count || !flow_slide(flow)) return;
  if (!self->levels) make_levels(self);
  double *misses = self->column + ws->size;
  for (long rates = 0; rates < 2; rates++) {
    differential_run(self->levels, ws->x, self->spare);
    const double *levels = self->spare + rates * ws->model->switches.count * self->width;
    for (int d = 0; d < self->width; d++) {
      for (int k = 0; k < flow->surfaces.count; k++)
        misses[k] = levels[flow->surfaces.items[k].index * self->width + d];
      lu_solve(flow->coupling->lu, misses);
      if (!all_finite(misses, flow->surfaces.count)) continue;
      tangent_take(self, self->y, ws->size, d, self->column);
      flow_add_changes(flow, misses, -1, self->column + rates * ws->n, rates ? ws->size - ws->n : ws->n);
      tangent_put(self, self->y, ws->size, d, self->column);
    }
  }
}

typedef struct {
  double share;
  int row, direction;
} miss;

/* Fills the spare rows from n on with the changes of C and C'. */
static double *find_misses(tangent_flow *self) {
  workspace *ws = self->ws;
  if (!self->constraints) {
    pool *scratch = workspace_scratch(ws);
    node_list roots = {0};
    nodes_append(scratch, &roots, ws->model->live.violation, ws->m);
    nodes_append(scratch, &roots, ws->model->live.violation_rate, ws->m);
    self->constraints = tangent_differential(self, roots, false);
  }
  differential_run(self->constraints, ws->x, self->spare + ws->n * self->width);
  return self->spare + ws->n * self->width;
}

static miss worst_miss(tangent_flow *self, bool of_independent) {
  const workspace *ws = self->ws;
  const scales *scales = self->flow->scales;
  const bool *independent = self->flow->dynamics->plan.independent;
  const double *rows = find_misses(self);
  miss worst = {0};
  for (long k = 0; k < 2L * ws->m; k++) {
    int j = (int)(k % ws->m);
    if (ws->active[j] == 0 || independent[j] != of_independent) continue;
    double size = (k < ws->m ? scales->violation : scales->violation_rate)[j];
    for (int d = 0; d < self->count; d++)
      if (fabs(rows[k * self->width + d]) > worst.share * size * self->gauges[d])
        worst = (miss){fabs(rows[k * self->width + d]) / (size * self->gauges[d]), j, d};
  }
  return worst;
}

/* By impulses, which also press the frictions that slip. */
void tangent_close(tangent_flow *self) {
  const workspace *ws = self->ws;
  dynamics *dynamics = self->flow->dynamics;
  long positions = ws->n * self->width;
  long rows = ws->m * self->width;
  for (long rates = 0; rates < 2 && tangent_factor(self, dynamics->plan.independent); rates++) {
    double *misses = find_misses(self);
    COPY(misses, misses + rates * rows, rows);
    ZERO(self->spare, positions);
    tangent_solve(self, self->spare);
    add_scaled(ZERO(self->results, dynamics->result_count * self->width), -1, self->spare, positions);
    COPY(self->z, misses, rows);
    if (dynamics->settle && !tangent_contacts_respond(self->contacts)) return;
    add_scaled(self->y + rates * positions, 1, self->results, positions);
  }
}

double tangent_project(tangent_flow *self, double allowed, int *worst_direction) {
  workspace *ws = self->ws;
  if (ws->m == ws->inactive) return 0;
  miss found = worst_miss(self, true);
  if (worst_direction) *worst_direction = found.direction;
  if (found.share > allowed) tangent_close(self);
  miss left = self->flow->dynamics->plan.redundant ? worst_miss(self, false) : (miss){0};
  const label *label = &ws->model->mechanism->constraints.items[left.row].label;
  if (left.share > larger(left_behind, tolerances_left_behind * self->flow->options->rtol))
    fail_at(pool_trap(self->pool), CDAE_ERROR_SOLVER, label->place,
            "at t = %.9g, the motion has no derivative by `%s`: after any change of that, the redundant constraint "
            "`%s` contradicts the others",
            ws->x[0], self->names[left.direction], label->name);
  return found.share > allowed ? found.share : 0;
}
