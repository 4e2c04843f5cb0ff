/* The contacts among the equations of an actuation. Each of their rows has two equations, of which one is switched on:
 *   held   C'' = 0
 *   free   z + limit * direction = 0, where the direction is 0 unless a friction slips
 * A contact that rests is left free, with no force, wherever the inputs can do without it. */
#include "expr/build.h"
#include "study/control/actuation.h"

enum { IS_HELD, IS_FREE, DIRECTION };
enum { SPARE_ROUNDS = 60, ROUNDS_PER_CONTACT = 4 }; /* the spare ones are for a direction to settle */
static const double rounding = 1e-9; /* of the units of a force and of an acceleration; or of a direction */

static double *work_of(const actuation *actuation, int row) {
  return actuation->ws->work + contact_work(actuation->ws, row, 0);
}

void actuation_add_contacts(workspace *ws, pool *pool, node_list *rows) {
  graph *graph = ws->graph;
  const mechanism *mechanism = ws->model->mechanism;
  for (const contact *own = mechanism->contacts.items; own < END_OF(mechanism->contacts); own++) {
    for (int j = own->row; j < own->row + own->rows; j++) {
      rows->items[ws->n + j] = expr_mul(graph, contact_variable(ws, j, IS_HELD), rows->items[ws->n + j]);
      node slip = expr_mul(graph, own->limit, contact_variable(ws, j, DIRECTION));
      node law = expr_add(graph, graph_variable(graph, VAR_MULTIPLIER, j), slip);
      PUSH(pool, *rows, expr_mul(graph, contact_variable(ws, j, IS_FREE), law));
    }
  }
}

/* With a sign of 0, `along` does not matter. */
static void set_mode(actuation *actuation, const contact *own, bool is_held, const double *along, double sign) {
  contact_direction(own, along, sign, actuation->directions);
  for (int j = own->row; j < own->row + own->rows; j++) {
    work_of(actuation, j)[IS_HELD] = is_held;
    work_of(actuation, j)[IS_FREE] = !is_held;
    work_of(actuation, j)[DIRECTION] = actuation->directions[j];
  }
}

void actuation_expose_contacts(actuation *actuation) {
  for (int j = 0; j < actuation->ws->m; j++) {
    work_of(actuation, j)[IS_HELD] = work_of(actuation, j)[IS_FREE] = 1;
    work_of(actuation, j)[DIRECTION] = 0;
  }
}

static double dot_of(const contact *own, const double *a, const double *b) {
  double sum = 0;
  for (int j = own->row; j < own->row + own->rows; j++) sum += a[j] * b[j];
  return sum;
}

/* As in a run, a force of slip goes on smoothly through a stop. */
void actuation_follow_contacts(actuation *actuation) {
  workspace *ws = actuation->ws;
  const double *heading = ws->held + ws->model->held.heading;
  const double *speeds = actuation->gauge->speeds;
  sim_share(actuation->sim, ws);
  gauge_read(actuation->gauge);
  for (int i = 0; i < ws->model->mechanism->contacts.count; i++) {
    const contact *own = &ws->model->mechanism->contacts.items[i];
    double along = dot_of(own, heading, speeds);
    bool steers = own->rows > 1 && along != 0 && !gauge_is_still(actuation->gauge, i);
    set_mode(actuation, own, own->kind == CONTACT_WHILE && sim_contact_is_closed(actuation->sim, i),
             steers ? speeds : heading, steers ? copysign(1, along) : 1);
  }
}

static double least_force(const actuation *actuation, const contact *own) {
  return rounding * actuation->squares->units[actuation->ws->n + own->row];
}

static double least_acceleration(const actuation *actuation, const contact *own) {
  return rounding * actuation->squares->sizes[actuation->ws->n + own->row];
}

static bool revise_one_sided(actuation *actuation, const contact *own) {
  bool is_held = work_of(actuation, own->row)[IS_HELD] != 0;
  bool is_wrong = is_held ? own->side * actuation->ws->z[own->row] < -least_force(actuation, own)
                          : actuation->gauge->accelerations[own->row] < -least_acceleration(actuation, own);
  if (is_wrong) set_mode(actuation, own, !is_held, actuation->directions, 0);
  return is_wrong;
}

/* A friction with a larger static limit breaks away with a jump in the acceleration, so it is never made to slip. */
static bool revise_friction(actuation *actuation, const contact *own, int index) {
  const gauge *gauge = actuation->gauge;
  const double *z = actuation->ws->z;
  double *directions = actuation->directions;
  bool jumps = gauge->static_limits[index] > gauge->limits[index] + least_force(actuation, own);
  if (work_of(actuation, own->row)[IS_HELD] != 0) {
    if (contact_length(own, z) <= gauge->static_limits[index] + least_force(actuation, own)) return false;
    set_mode(actuation, own, jumps, z, jumps ? 0 : -1);
    return true;
  }
  double acceleration = contact_length(own, gauge->accelerations);
  if (acceleration <= least_acceleration(actuation, own)) return false;
  double along = dot_of(own, directions, gauge->accelerations);
  double turn = 0;
  for (int j = own->row; j < own->row + own->rows; j++) {
    turn = hypot(turn, gauge->accelerations[j] / acceleration - directions[j]);
    directions[j] += gauge->accelerations[j] / acceleration; /* half of the turn, since a whole one may overshoot */
  }
  bool sticks = jumps || along < 0;
  set_mode(actuation, own, sticks, directions, !sticks);
  return sticks || turn > rounding;
}

static bool rests(const actuation *actuation, int index) {
  contact_kind kind = actuation->ws->model->mechanism->contacts.items[index].kind;
  return kind != CONTACT_WHILE &&
         (sim_contact_is_closed(actuation->sim, index) ||
          (kind == CONTACT_FRICTION ? gauge_is_still : gauge_touches)(actuation->gauge, index));
}

/* Changes the mode of each resting contact that breaks its law, until none does. */
static bool settle_modes(actuation *actuation, const double *wanted, double tolerance) {
  const mechanism *mechanism = actuation->ws->model->mechanism;
  for (int round = 0; round < SPARE_ROUNDS + ROUNDS_PER_CONTACT * mechanism->contacts.count; round++) {
    if (!actuation_solve_in_modes(actuation, wanted, tolerance)) return false;
    gauge_read(actuation->gauge);
    bool changed = false;
    for (int i = 0; i < mechanism->contacts.count; i++) {
      const contact *own = &mechanism->contacts.items[i];
      if (!rests(actuation, i)) continue;
      if (!(own->kind == CONTACT_FRICTION ? revise_friction(actuation, own, i) : revise_one_sided(actuation, own)))
        continue;
      if (!actuation->blamed ||
          (actuation->blamed->kind == CONTACT_FRICTION && work_of(actuation, own->row)[IS_HELD] != 0))
        actuation->blamed = own;
      changed = true;
    }
    if (!changed) return true;
  }
  return false;
}

/* A target may need a contact's force, so the second attempt begins with all held. */
bool actuation_solve_with_contacts(actuation *actuation, const double *wanted, double tolerance) {
  const mechanism *mechanism = actuation->ws->model->mechanism;
  actuation->blamed = NULL;
  if (!actuation->gauge) return actuation_solve_in_modes(actuation, wanted, tolerance);
  for (int is_held = 0; is_held < 2; is_held++) {
    actuation_follow_contacts(actuation);
    for (int i = 0; i < mechanism->contacts.count; i++)
      if (rests(actuation, i)) set_mode(actuation, &mechanism->contacts.items[i], is_held, actuation->directions, 0);
    if (settle_modes(actuation, wanted, tolerance)) return true;
  }
  return false;
}
