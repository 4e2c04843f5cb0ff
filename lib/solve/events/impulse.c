#include "solve/events/impulse.h"

/* A crossing is located to about one tolerance, so a term that is continuous may differ between the two sides by a few.
 * It jumps if it differs by more, and by more than a start may miss a constraint. */
static const double tolerances = 10, least_jump = 1e-9;
static const double rounding = 1e-12; /* share of a sum of many terms */
static const double corner_angle =
    1e-3;                      /* radians between the two sides' gradients; a finer corner is a table's knot */
enum { MOST_ITERATIONS = 30 }; /* one is enough where the kinetic energy is quadratic */

/* The terms of the equations on one side of a switch. */
typedef struct {
  double *momentum, *force, *violation, *violation_rate;
  double lagrangian, energy;
} side;

static side measure(pool *pool, workspace *ws) {
  workspace_constraints(ws);
  workspace_dynamics(ws);
  return (side){CLONE(pool, double, ws->momentum, ws->n),  CLONE(pool, double, ws->force, ws->n),
                CLONE(pool, double, ws->violation, ws->m), CLONE(pool, double, ws->violation_rate, ws->m),
                ws->energies[0] - ws->energies[1],         fabs(ws->energies[0]) + fabs(ws->energies[1])};
}

static double allowed_share(const flow *flow) { return larger(least_jump, tolerances * flow->options->rtol); }

static bool mark_jumps(const flow *flow, const double *old, const double *now, const double *sizes, bool *marks) {
  bool any = false;
  for (int j = 0; j < flow->ws->m; j++) any |= marks[j] = fabs(now[j] - old[j]) > allowed_share(flow) * sizes[j];
  return any;
}

static _Noreturn void refuse_violation(pool *pool, const workspace *ws, const side *old, const side *now,
                                       const bool *marks) {
  int first = 0;
  while (!marks[first]) first++;
  fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, ws->model->mechanism->constraints.items[first].label.place,
          "at t = %.9g, a switch makes the constraint %s jump by %.3g, and nothing can move in no time\nuse a ramp, "
          "such as clamp((t - t0)/width, 0, 1)",
          ws->x[0], model_row_names(ws->model, pool, marks), now->violation[first] - old->violation[first]);
}

/* A step in L is an infinite force, which no impulse describes. A kink only changes L by force times tolerance. */
static bool lagrangian_jumps(const flow *flow, const side *old, const side *now) {
  const workspace *ws = flow->ws;
  const double *inverse = flow->scales->inverse_tolerance;
  double allowed = rounding * old->energy;
  for (int i = 0; i < ws->n; i++)
    allowed += tolerances * (fabs(now->force[i] - old->force[i]) / inverse[i] +
                             fabs(now->momentum[i] - old->momentum[i]) / inverse[ws->n + i]) +
               rounding * (fabs(now->force[i]) + fabs(old->force[i])) * flow->scales->typical[i];
  return fabs(now->lagrangian - old->lagrangian) > allowed;
}

static _Noreturn void refuse_lagrangian(pool *pool, const workspace *ws, int crossed, double jump) {
  node variable = walk_find_variable(ws->graph, ws->model->switches.items[crossed].argument, ON(VAR_COORDINATE));
  int i = graph_at(ws->graph, variable).b;
  const label *label = &ws->model->mechanism->coordinates.items[i].label;
  fail_at(
      pool_trap(pool), CDAE_ERROR_SOLVER, label->place,
      "at t = %.9g, the Lagrangian jumps by %.3g as `%s` crosses a switch at %.6g; that would take an infinite force\n"
      "make `kinetic` and `potential` continuous there, with a ramp (clamp) or a stiff spring (min, max)",
      ws->x[0], jump, label->name, ws->y[i]);
}

/* Newton's method on  momentum(v) = old momentum + G^T impulse,  C'(v) = old C'. */
static bool carry_momentum(pool *scratch, flow *flow, const side *old) {
  workspace *ws = flow->ws;
  int n = flow->dynamics->nv;
  double *rates = ws->y + flow->dynamics->nq;
  const double *sizes = flow->scales->typical + flow->dynamics->nq;
  double *x = NEW(scratch, double, n + ws->m);
  for (int count = 0; count < MOST_ITERATIONS; count++) {
    workspace_constraints(ws);
    workspace_dynamics(ws);
    for (int i = 0; i < n; i++) x[i] = isnan(old->momentum[i]) ? 0 : old->momentum[i] - ws->momentum[i];
    for (int j = 0; j < ws->m; j++)
      x[n + j] = (isnan(old->violation_rate[j]) ? 0 : old->violation_rate[j]) - ws->violation_rate[j];
    if (!flow->dynamics->solve(flow->dynamics, x)) break;
    double change = 0;
    for (int i = 0; i < n; i++) {
      rates[i] += x[i];
      change = larger(change, fabs(x[i]) / (fabs(rates[i]) + sizes[i]));
    }
    if (change < rounding) return count > 0;
  }
  fail(pool_trap(ws->pool), CDAE_ERROR_SOLVER,
       "at t = %.9g, no rates carry the momentum across a switch; look for a mass that drops to 0 there", ws->x[0]);
}

void impulse_keep_momentum(pool *scratch, flow *flow, const double *rates) {
  workspace *ws = flow->ws;
  double *own = ws->y + flow->dynamics->nq;
  const double *assembled = CLONE(scratch, double, own, flow->dynamics->nv);
  if (memcmp(own, rates, (size_t)flow->dynamics->nv * sizeof *own) == 0) return;
  COPY(own, rates, flow->dynamics->nv);
  side old = measure(scratch, ws);
  ZERO(old.violation_rate, ws->m);
  COPY(own, assembled, flow->dynamics->nv);
  carry_momentum(scratch, flow, &old);
}

/* What the switches that have changed do. */
typedef struct {
  int structural; /* one that changes a momentum or a constraint; else -1 */
  int crossed;    /* one in the Lagrangian that a coordinate has crossed; else -1 */
} changes;

static changes find_changes(const workspace *ws, const double *before) {
  changes found = {-1, -1};
  bool timed = false; /* time may change the Lagrangian at a stroke, and then that cannot be told from a crossing */
  for (int i = 0; i < ws->model->switches.count; i++) {
    const mode_switch *each = &ws->model->switches.items[i];
    if (same_mode(before[i], ws->modes[i])) continue;
    timed |= each->timed;
    if (each->structural) found.structural = i;
    if (each->in_lagrangian && graph_depends(ws->graph, each->argument, ON(VAR_COORDINATE))) found.crossed = i;
  }
  return (changes){found.structural, timed ? -1 : found.crossed};
}

bool impulse_may_be_due(const flow *flow, const double *before) {
  changes found = find_changes(flow->ws, before);
  return found.structural >= 0 || found.crossed >= 0;
}

void impulse_refuse_cycle(flow *flow, const double *before) {
  const workspace *ws = flow->ws;
  node argument = ws->model->switches.items[find_changes(ws, before).structural].argument;
  node variable = walk_find_variable(ws->graph, argument, ON(VAR_RATE));
  const label *label = model_state_label(ws->model, variable == NO_NODE ? 0 : graph_at(ws->graph, variable).b);
  fail_at(pool_trap(ws->pool), CDAE_ERROR_SOLVER, label->place,
          "at t = %.9g, the impulse of a switch on `%s'` changes that switch back, again and again\n"
          "let a switch in `kinetic` or in a constraint depend on positions or on time, and not on the rates that it "
          "changes",
          ws->x[0], label->name);
}

bool impulse_apply(pool *scratch, flow *flow, const double *before) {
  workspace *ws = flow->ws;
  scales *scales = flow->scales;
  int count = ws->model->switches.count;
  changes found = find_changes(ws, before);
  const double *after = CLONE(scratch, double, ws->modes, count);
  if (found.structural >= 0)
    scales_update(scales); /* a jump is judged by the terms as they are now, not at the start */
  side now = measure(scratch, ws);
  COPY(ws->modes, before, count);
  side old = measure(scratch, ws);
  bool *marks = NEW(scratch, bool, ws->m);
  if (mark_jumps(flow, old.violation, now.violation, scales->violation, marks))
    refuse_violation(scratch, ws, &old, &now, marks);
  if (found.crossed >= 0 && lagrangian_jumps(flow, &old, &now))
    refuse_lagrangian(scratch, ws, found.crossed, now.lagrangian - old.lagrangian);
  COPY(ws->modes, after, count);
  if (mark_jumps(flow, old.violation_rate, now.violation_rate, scales->violation_rate, marks))
    log_warn(flow->log, WARN_IMPULSE,
             "at t = %.9g, a switch changes the speed that %s asks for at once, so the constraints give an impulse; "
             "the multipliers do not show it",
             ws->x[0], model_row_names(ws->model, scratch, marks));
  if (found.structural < 0) return false;
  flow->dynamics->choose(flow->dynamics, ws->m, false);
  return carry_momentum(scratch, flow, &old);
}

void impulse_refuse_corners(flow *flow) {
  workspace *ws = flow->ws;
  const entry_list *jacobian = &ws->model->live.jacobian;
  for (int i = 0; i < flow->surfaces.count; i++) {
    const surface *each = &flow->surfaces.items[i];
    if (!ws->model->switches.items[each->index].structural) continue;
    ws->modes[each->index] = each->high;
    workspace_constraints(ws);
    const double *other = CLONE(workspace_scratch(ws), double, ws->jacobian, jacobian->count);
    ws->modes[each->index] = each->low;
    workspace_constraints(ws);
    for (int k = 0; k < jacobian->count; k++) {
      const scales *scales = flow->scales;
      entry at = jacobian->items[k];
      const label *label = &ws->model->mechanism->constraints.items[at.row].label;
      if (fabs(other[k] - ws->jacobian[k]) * scales->typical[at.column] > corner_angle * scales->violation[at.row])
        fail_at(pool_trap(ws->pool), CDAE_ERROR_SOLVER, label->place,
                "at t = %.9g, the motion comes to rest in a corner of `%s`, where its force has no one "
                "direction\nround the corner off, or use a stiff spring",
                ws->x[0], label->name);
    }
  }
}
