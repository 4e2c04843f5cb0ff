#include "solve/switch/jump.h"

typedef struct {
  double *momentum, *force, *violation, *violation_rate;
  double lagrangian, energy;
} side;

static side measure(pool *pool, plant *plant) {
  plant_constraints(plant);
  plant_dynamics(plant);
  return (side){CLONE(pool, double, plant->momentum, plant->n),  CLONE(pool, double, plant->force, plant->n),
                CLONE(pool, double, plant->violation, plant->m), CLONE(pool, double, plant->violation_rate, plant->m),
                plant->energies[0] - plant->energies[1],         fabs(plant->energies[0]) + fabs(plant->energies[1])};
}

static double allowed_share(const flow *flow) { return larger(1e-9, 10 * flow->plan->options->rtol); }

static bool mark_jumps(const flow *flow, const double *old, const double *now, const double *sizes, bool *marks) {
  bool any = false;
  for (int j = 0; j < flow->plant->m; j++) any |= marks[j] = fabs(now[j] - old[j]) > allowed_share(flow) * sizes[j];
  return any;
}

static _Noreturn void refuse_violation(pool *pool, const plant *plant, const side *old, const side *now,
                                       const bool *marks) {
  int first = 0;
  while (!marks[first]) first++;
  fail_at(pool_trap(pool), CDAE_ERROR_SOLVER, plant->model->mechanism->constraints.items[first].label.place,
          "at t = %.9g, a switch makes the constraint %s jump by %.3g, and nothing can move in no time\nuse a ramp, "
          "such as clamp((t - t0)/width, 0, 1)",
          plant->x[0], plant_constraint_names(plant, pool, marks), now->violation[first] - old->violation[first]);
}

/* A step in L is an infinite force, which no impulse describes. A kink only changes L by force times tolerance. */
static bool lagrangian_jumps(const flow *flow, const side *old, const side *now) {
  const plant *plant = flow->plant;
  const double *inverse = flow->plan->scales->inverse_tolerance;
  double allowed = 1e-12 * old->energy;
  for (int i = 0; i < plant->n; i++)
    allowed += 10 * (fabs(now->force[i] - old->force[i]) / inverse[i] +
                     fabs(now->momentum[i] - old->momentum[i]) / inverse[plant->n + i]) +
               1e-12 * (fabs(now->force[i]) + fabs(old->force[i])) * flow->plan->scales->typical[i];
  return fabs(now->lagrangian - old->lagrangian) > allowed;
}

static _Noreturn void refuse_lagrangian(pool *pool, const plant *plant, int crossed, double jump) {
  node variable = walk_find_variable(plant->graph, plant->model->switches.items[crossed].argument, ON(VAR_COORDINATE));
  int i = graph_at(plant->graph, variable).b;
  const label *label = &plant->model->mechanism->coordinates.items[i].label;
  fail_at(
      pool_trap(pool), CDAE_ERROR_SOLVER, label->place,
      "at t = %.9g, the Lagrangian jumps by %.3g as `%s` crosses a switch at %.6g; that would take an infinite force\n"
      "make `kinetic` and `potential` continuous there, with a ramp (clamp) or a stiff spring (min, max)",
      plant->x[0], jump, label->name, plant->y[i]);
}

/* Newton's method on  momentum(v) = old momentum + G^T impulse,  C'(v) = old C'. */
static bool carry_momentum(flow *flow, const side *old) {
  plant *plant = flow->plant;
  int n = plant->n;
  plan_prepare_pivoted(flow->plan);
  double *x = flow->plan->with_mass->x;
  for (int count = 0; count < 30; count++) {
    plant_constraints(plant);
    plant_dynamics(plant);
    for (int i = 0; i < n; i++) x[i] = isnan(old->momentum[i]) ? 0 : old->momentum[i] - plant->momentum[i];
    for (int j = 0; j < plant->m; j++)
      x[n + j] = (isnan(old->violation_rate[j]) ? 0 : old->violation_rate[j]) - plant->violation_rate[j];
    if (!plan_solve(flow->plan)) break;
    double change = 0;
    for (int i = 0; i < n; i++) {
      plant->y[n + i] += x[i];
      change = larger(change, fabs(x[i]) / (fabs(plant->y[n + i]) + flow->plan->scales->typical[n + i]));
    }
    if (change < 1e-12) return count > 0;
  }
  lu_check_memory(flow->plan->with_mass->lu);
  fail(pool_trap(plant->pool), CDAE_ERROR_SOLVER,
       "at t = %.9g, no rates carry the momentum across a switch; look for a mass that drops to 0 there", plant->x[0]);
}

bool jump_across(flow *flow, const double *before) {
  plant *plant = flow->plant;
  scales *scales = flow->plan->scales;
  int count = plant->model->switches.count;
  bool structural = false;
  bool timed = false;
  int crossed = -1;
  for (int i = 0; i < count; i++) {
    const mode_switch *each = &plant->model->switches.items[i];
    if (same_mode(before[i], plant->modes[i]) || each->landmark) continue;
    structural |= each->structural;
    timed |= each->timed;
    if (each->in_lagrangian && graph_depends(plant->graph, each->argument, ON(VAR_COORDINATE))) crossed = i;
  }
  if (timed) crossed = -1;
  if (!structural && crossed < 0) return false;

  if (!flow->spare) flow->spare = pool_child(flow->pool);
  pool *scratch = flow->spare;
  const double *after = CLONE(scratch, double, plant->modes, count);
  side now = measure(scratch, plant);
  COPY(plant->modes, before, count);
  side old = measure(scratch, plant);
  bool *marks = NEW(scratch, bool, plant->m);
  if (mark_jumps(flow, old.violation, now.violation, scales->violation, marks))
    refuse_violation(scratch, plant, &old, &now, marks);
  if (crossed >= 0 && lagrangian_jumps(flow, &old, &now))
    refuse_lagrangian(scratch, plant, crossed, now.lagrangian - old.lagrangian);
  COPY(plant->modes, after, count);
  if (mark_jumps(flow, old.violation_rate, now.violation_rate, scales->violation_rate, marks))
    plant_warn(plant, WARN_IMPULSE,
               "at t = %.9g, a switch changes the speed that %s asks for at once, so the constraints give an impulse; "
               "the multipliers do not show it",
               plant->x[0], plant_constraint_names(plant, scratch, marks));
  if (structural) {
    scales_find(scales);
    plan_choose(flow->plan, plant->m, false);
  }
  bool moved = structural && carry_momentum(flow, &old);
  pool_free(scratch);
  flow->spare = NULL;
  return moved;
}

void jump_refuse_corners(flow *flow) {
  plant *plant = flow->plant;
  const entry_list *jacobian = &plant->model->live.jacobian;
  for (int i = 0; i < flow->surfaces.count; i++) {
    const surface *each = &flow->surfaces.items[i];
    if (!plant->model->switches.items[each->index].structural) continue;
    plant->modes[each->index] = each->high;
    plant_constraints(plant);
    const double *other = CLONE(plant_scratch(plant), double, plant->jacobian, jacobian->count);
    plant->modes[each->index] = each->low;
    plant_constraints(plant);
    for (int k = 0; k < jacobian->count; k++) {
      const scales *scales = flow->plan->scales;
      entry at = jacobian->items[k];
      const label *label = &plant->model->mechanism->constraints.items[at.row].label;
      if (fabs(other[k] - plant->jacobian[k]) * scales->typical[at.column] > 1e-3 * scales->violation[at.row])
        fail_at(pool_trap(plant->pool), CDAE_ERROR_SOLVER, label->place,
                "at t = %.9g, the motion comes to rest in a corner of `%s`, where its force has no one "
                "direction\nround the corner off, or use a stiff spring",
                plant->x[0], label->name);
    }
  }
}
