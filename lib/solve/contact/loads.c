/* The forces of contacts whose modes are decided. Two things need more than the kernel: a friction that slips under a
 * limit which reads the results, and redundant contacts, which share their load within their cones. */
#include "solve/contact/internal.h"

static const double settled_share = 8 * DBL_EPSILON; /* of a limit: rounding */
enum { SECANT_STEPS = 4 };                           /* one friction with a linear limit needs three */

static double *held_limits(const contacts *self) { return self->ws->held + self->ws->model->held.limit; }

/* From the dynamics' results. In an island that is not redundant, a closed contact holds whatever that takes, so that
 * the motion goes on smoothly beyond its guard. */
bool contacts_solve_loads(contacts *self) {
  problem *problem = &self->problem;
  const dynamics *dynamics = self->dynamics;
  COPY(problem->base, dynamics->results, dynamics->result_count);
  contacts_read_rows(self);
  for (const island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
    for (int k = each->first_cone; k < each->first_cone + each->cone_count; k++) {
      int index = problem->owners.items[k];
      const contact *own = &self->written[index];
      contact_state *state = &self->states[index];
      bool is_friction = own->kind == CONTACT_FRICTION;
      state->law = self->closed[index] == 0 ? LAW_SLIP
                   : !each->is_redundant    ? LAW_HOLD
                   : is_friction            ? LAW_STICK
                                            : LAW_PUSH;
      state->is_static = state->law != LAW_SLIP;
      COPY(problem->given + state->place, dynamics->z + own->row, own->rows);
      COPY(problem->z + state->place, (each->is_redundant ? self->loads : dynamics->z) + own->row, own->rows);
      for (int i = 0; i < own->rows; i++) {
        problem->allowed[state->place + i] = state->slack * state->mobility;
        if (state->law == LAW_SLIP)
          problem->heading[state->place + i] = -dynamics->z[own->row + i] / held_limits(self)[index];
      }
    }
  }
  return self->has_shares = problem_factor(self) && problem_solve(self, false, false);
}

static bool share(void *contacts) {
  struct contacts *self = contacts;
  int m = self->ws->m;
  if (!contacts_solve_loads(self)) return false;
  COPY(self->dynamics->z, self->problem.results + self->dynamics->result_count - m, m);
  return true;
}

/* The kernel's z gives the direction of slip, so no limit may be exactly 0. */
static void hold_limit(contacts *self, int index, double limit) {
  held_limits(self)[index] = limit != 0 ? limit : sqrt(DBL_MIN);
}

static bool is_loaded_slip(const contacts *self, int index) {
  return self->live[index].is_loaded && self->closed[index] == 0;
}

/* Wegstein's method: a secant for each limit by itself. Returns whether all have settled. */
static bool step_limits(contacts *self, bool is_first) {
  const problem *problem = &self->problem;
  double *last = self->work + self->ws->m; /* of each: its limit, and what that missed by */
  bool settled = true;
  if (self->dynamics->plan.spare) self->dynamics->least_multipliers(self->dynamics);
  dynamics_publish(self->dynamics);
  kernel_run(self->limit_kernel, self->ws->x, self->limits);
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++) {
    double limit = held_limits(self)[*index], miss = contacts_limit(self, *index, false) - limit;
    double *own = last + 2L * *index;
    if (!is_loaded_slip(self, *index)) continue;
    double secant = is_first || miss == own[1] || limit == own[0] ? 1 : (own[0] - limit) / (miss - own[1]);
    own[0] = limit, own[1] = miss;
    if (fabs(miss) <= settled_share * fabs(limit) || fabs(miss) <= sqrt(DBL_MIN)) continue;
    settled = false;
    hold_limit(self, *index, limit + secant * miss);
  }
  return settled;
}

static bool settle(void *contacts) {
  struct contacts *self = contacts;
  const problem *problem = &self->problem;
  dynamics *dynamics = self->dynamics;
  for (int count = dynamics->share ? SECANT_STEPS : 0;; count++) {
    for (const int *index = problem->owners.items; index < END_OF(problem->owners) && count % SECANT_STEPS == 0;
         index++)
      hold_limit(self, *index, self->states[*index].guess);
    if (!dynamics_accelerate_once(dynamics)) return false;
    if (count == SECANT_STEPS) break;
    if (step_limits(self, count == 0)) return true;
  }
  if (!contacts_solve_loads(self)) return false;
  for (const int *index = problem->owners.items; index < END_OF(problem->owners); index++)
    hold_limit(self, *index, contacts_limit(self, *index, false));
  return dynamics_accelerate_once(dynamics);
}

void contacts_arrange_loads(contacts *self) {
  dynamics *dynamics = self->dynamics;
  bool settles = false;
  self->any_closed = self->any_fades = self->any_steers = false;
  for (int i = 0; i < self->count; i++) {
    bool closed = self->written[i].kind != CONTACT_WHILE && self->closed[i] != 0;
    bool slips = contacts_slips(self, i);
    self->states[i].is_member = closed || (slips && self->live[i].is_loaded);
    settles |= slips && self->live[i].is_loaded;
    self->any_closed |= closed;
    self->any_fades |= slips && graph_depends(self->ws->graph, self->live[i].limit, ON_VARYING);
    self->any_steers |= slips && (self->written[i].rows > 1 || self->live[i].is_loaded);
  }
  dynamics->settle = settles ? settle : NULL;
  dynamics->share = dynamics->plan.redundant > dynamics->plan.spare ? share : NULL;
  if (dynamics->share && !settles && !self->is_differentiated && bundles_arrange(self))
    dynamics->share = bundles_share;
  else if (dynamics->settle || dynamics->share)
    problem_arrange(self);
}

const label *contacts_loaded_slip(const contacts *self) {
  for (int i = 0; i < self->count && self->dynamics->settle; i++)
    if (self->live[i].is_loaded && contacts_slips(self, i)) return &self->written[i].label;
  return NULL;
}
