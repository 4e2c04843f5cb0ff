/* Rosen's gradient projection with inequalities. A slide that breaks one goes back to where it first did, and holds it
 * from there on. At the end of a slide, one is let go if its multiplier shows that the distance would then fall. */
#include "study/control/supports.h"

static const double least_gain = 1e-6;      /* of the largest multiplier: a smaller one is rounding */
static const double least_progress = 1e-12; /* of the distance */
static const double error_margin = 10;      /* over a root's error, for what counts as met */
enum { SPARE_ROUNDS = 8, ROUNDS_PER_CONTACT = 4, HALVINGS = 52 };

static bool is_bounded(const supports *self, int index) {
  contact_kind kind = self->written[index].kind;
  return kind == CONTACT_FRICTION ? gauge_is_still(self->gauge, index)
                                  : kind == CONTACT_ONE_SIDED && self->items[index].is_enabled;
}

static void hold_friction(supports *self, int index, double near) {
  const contact *own = &self->written[index];
  support *state = &self->items[index];
  double limit = self->gauge->static_limits[index];
  state->holds_force = limit <= near * state->force_unit;
  state->holds_gap = !state->holds_force && contact_length(own, self->ws->z) >= limit - near * state->force_unit;
  contact_direction(own, self->ws->z, 1, self->directions);
}

void supports_hold(equilibrium_search *search, double error) {
  supports *self = search->supports;
  double near = larger(error_margin * error, no_load);
  equilibrium_rescale(search);
  for (int i = 0; i < self->count; i++) {
    support *state = &self->items[i];
    if (self->written[i].kind == CONTACT_FRICTION) hold_friction(self, i, near);
    if (self->written[i].kind != CONTACT_ONE_SIDED) continue;
    double gap = support_gap(self, i) / state->gap_size;
    double push = support_push(self, i) / state->load;
    state->holds_gap = gap <= larger(push, near);
    state->holds_force = push <= larger(gap, near);
  }
  self->phase = SUPPORTS_HOLD;
  equilibrium_rescale(search);
}

/* What is left of the inequalities that are not held, as a share of their units. */
static double margin_of(const supports *self, int index) {
  const support *state = &self->items[index];
  if (!is_bounded(self, index)) return INFINITY;
  if (self->written[index].kind == CONTACT_ONE_SIDED)
    return smaller(state->holds_gap ? INFINITY : support_gap(self, index) / state->gap_size,
                   state->holds_force ? INFINITY : support_push(self, index) / state->force_unit);
  double used = state->holds_gap ? 0 : contact_length(&self->written[index], self->ws->z);
  return state->holds_force ? INFINITY : (self->gauge->static_limits[index] - used) / state->force_unit;
}

double supports_excess(supports *self) {
  double worst = 0;
  gauge_read(self->gauge);
  for (int i = 0; i < self->count; i++) worst = larger(-margin_of(self, i), worst);
  return worst;
}

/* Loads the variables alone, at a share of the step from the kept unknowns. */
static void visit(equilibrium_search *search, double share) {
  nearest *nearest = search->nearest;
  for (int j = 0; j < search->count; j++)
    search->ws->x[search->residuals->unknowns.items[j]] = nearest->u[j] = nearest->kept[j] + share * nearest->step[j];
  workspace_settings_changed(search->ws);
}

/* Goes back towards `from`, holds what is broken first, and returns to the roots. False if it cannot. */
static bool hold_first_broken(equilibrium_search *search, const double *from) {
  supports *self = search->supports;
  nearest *nearest = search->nearest;
  double within = 0, beyond = 1;
  COPY(nearest->kept, from, search->count);
  for (int j = 0; j < search->count; j++) nearest->step[j] = nearest->u[j] - from[j];
  for (int count = 0; count < HALVINGS; count++) {
    visit(search, (within + beyond) / 2);
    *(supports_excess(self) > NEAREST_TOLERANCE ? &beyond : &within) = (within + beyond) / 2;
  }
  visit(search, beyond);
  gauge_read(self->gauge);
  for (int i = 0; i < self->count; i++) {
    if (margin_of(self, i) > -NEAREST_TOLERANCE / 2) continue;
    if (self->written[i].kind == CONTACT_FRICTION)
      hold_friction(self, i, no_load);
    else
      self->items[i].holds_gap = self->items[i].holds_force = true;
  }
  equilibrium_rescale(search);
  return nearest->method->restore(search, beyond);
}

/* How fast the distance falls as a held gap, or a held force, is let go. */
static double gain_of(const supports *self, int index, bool of_force, const double *multipliers) {
  const contact *own = &self->written[index];
  const support *state = &self->items[index];
  const double *rows = multipliers + state->row;
  if (state->was_tried || !is_bounded(self, index) || !(of_force ? state->holds_force : state->holds_gap)) return 0;
  if (own->kind == CONTACT_ONE_SIDED) {
    double other = of_force ? support_gap(self, index) / state->gap_size : support_push(self, index) / state->load;
    return other <= no_load ? rows[of_force] : 0;
  }
  if (of_force)
    return self->gauge->static_limits[index] > no_load * state->force_unit ? largest_size(rows, own->rows) : 0;
  double gain = 0;
  for (int k = 0; k < own->rows; k++) gain -= rows[k] * self->directions[own->row + k];
  return gain;
}

static bool release_one(equilibrium_search *search) {
  supports *self = search->supports;
  const double *multipliers = nearest_distance(search->nearest) > 0 ? equilibrium_multipliers(search) : NULL;
  if (!multipliers) return false;
  double most = least_gain * largest_size(multipliers, search->residuals->count);
  int best = -1;
  for (int k = 0; k < 2 * self->count; k++) {
    double gain = gain_of(self, k / 2, k % 2, multipliers);
    if (gain > most) best = k, most = gain;
  }
  if (best < 0) return false;
  support *state = &self->items[best / 2];
  bool is_one_sided = self->written[best / 2].kind == CONTACT_ONE_SIDED;
  state->holds_gap = is_one_sided && best % 2;
  state->holds_force = is_one_sided && !state->holds_gap;
  state->was_tried = true;
  equilibrium_rescale(search);
  return true;
}

void supports_slide(equilibrium_search *search) {
  supports *self = search->supports;
  nearest *nearest = search->nearest;
  pool *scratch = pool_child(search->pool);
  double *best = CLONE(scratch, double, nearest->u, search->count);
  double *from = NEW(scratch, double, search->count);
  double least = nearest_distance(nearest);
  for (int i = 0; i < self->count; i++) self->items[i].was_tried = false;
  for (int round = 0; round < SPARE_ROUNDS + ROUNDS_PER_CONTACT * self->count; round++) {
    COPY(from, nearest->u, search->count);
    nearest_slide(nearest);
    if (supports_excess(self) > NEAREST_TOLERANCE) {
      if (!hold_first_broken(search, from)) break;
      continue;
    }
    double distance = nearest_distance(nearest);
    for (int i = 0; i < self->count && distance < (1 - least_progress) * least; i++) self->items[i].was_tried = false;
    if (distance <= (1 + least_progress) * least) COPY(best, nearest->u, search->count);
    least = smaller(distance, least);
    if (!release_one(search)) break;
  }
  nearest_load(nearest, best);
  supports_hold(search, 0);
  pool_free(scratch);
}
