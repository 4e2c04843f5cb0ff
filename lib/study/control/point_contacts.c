/* Which contacts carry load at a point. */
#include "base/text.h"
#include "study/control/gauge.h"
#include "study/control/point.h"

static const double no_work = 1e-12; /* of the largest term: a force that does less over a unit is rounding */

/* For each row, the least force that counts. */
static const double *least_forces(pool *pool, workspace *ws, const double *units, rewriter *stuck, rewriter *instant) {
  node_list rows = {written_imbalance(pool, ws, ws->m), ws->n, 0};
  rows.items = rewrite_all(instant, pool, rewrite_all(stuck, pool, rows.items, ws->n), ws->n);
  int_list columns = {0};
  places_append(pool, &columns, ws->model, VAR_MULTIPLIER, 0, ws->m);
  residuals *residuals = residuals_new(pool, ws, rows, columns, false);
  double *magnitudes = NEW(pool, double, residuals->roots.count);
  double *least = NEW(pool, double, ws->m);
  residuals_measure(residuals, pool, ws->x, units, magnitudes);
  double energy = 0;
  for (int i = 0; i < ws->n; i++) energy = larger(magnitudes[i] * units[i], energy);
  for (int k = 0; k < residuals->pattern.count; k++) {
    position each = residuals->pattern.items[k];
    least[each.column] = larger(magnitudes[ws->n + k] * units[each.row], least[each.column]);
  }
  for (int j = 0; j < ws->m; j++) least[j] = least[j] > 0 ? no_work * energy / least[j] : 0;
  return least;
}

void point_find_contacts(cdae_point *point, const double *enabled) {
  const mechanism *mechanism = point->model->mechanism;
  if (mechanism->contacts.count == 0) return;
  pool *scratch = pool_child(point->pool);
  workspace *ws = point_workspace(scratch, point);
  rewriter *stuck = friction_rewriter(scratch, ws, point->stuck);
  rewriter *instant = instant_rewriter(scratch, ws);
  gauge *gauge = gauge_new(scratch, ws, stuck, instant);
  gauge_measure(gauge, scratch, point->units);
  const double *least = least_forces(scratch, ws, point->units, stuck, instant);
  point->contacts = NEW(point->pool, contact_mode, mechanism->contacts.count);
  for (int i = 0; i < mechanism->contacts.count; i++) {
    const contact *own = &mechanism->contacts.items[i];
    contact_mode *mode = &point->contacts[i];
    double force = contact_length(own, ws->z);
    double rounding = contact_length(own, least);
    if (own->kind == CONTACT_WHILE) {
      mode->is_held = enabled[i] != 0;
    } else if (own->kind == CONTACT_ONE_SIDED) {
      mode->is_held = force > rounding;
      mode->is_on_edge = !mode->is_held && gauge_touches(gauge, i);
    } else if (contact_length(own, ws->held + ws->model->held.heading) > 0) {
      mode->slips = gauge->limits[i] > rounding;
      mode->is_on_edge = mode->slips && gauge_is_still(gauge, i);
    } else {
      mode->is_held = gauge->static_limits[i] > rounding;
      mode->is_on_edge = mode->is_held && friction_is_at_limit((friction){.share = force / gauge->static_limits[i]});
    }
  }
  pool_free(scratch);
}

bool *point_idle_rows(const cdae_point *point, pool *pool) {
  const mechanism *mechanism = point->model->mechanism;
  bool *idle = NEW(pool, bool, point->model->m);
  for (int i = 0; i < mechanism->contacts.count; i++)
    for (int k = 0; k < mechanism->contacts.items[i].rows; k++)
      idle[mechanism->contacts.items[i].row + k] = !point->contacts[i].is_held;
  return idle;
}

const char *point_whens(const cdae_point *point, pool *pool, bool only_clocks) {
  const mechanism *mechanism = point->model->mechanism;
  const when_block *first = NULL;
  int count = 0;
  for (const when_block *each = mechanism->whens.items; each < END_OF(mechanism->whens); each++)
    if (each->count > 0 && (!only_clocks || each->period != NODE_ZERO) && count++ == 0) first = each;
  if (!first) return NULL;
  const char *others = count > 1 ? string_format(pool, " and %d more", count - 1) : "";
  return string_format(pool, "the `when` in line %d%s", place_line(first->label.place), others);
}
