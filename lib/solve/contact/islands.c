/* Sorts the members of a problem into islands. No force on one island moves another, so each is solved by itself, and
 * one solve with M finds a column of W for all of them. */
#include "base/limits.h"
#include "solve/contact/internal.h"

enum { VECTORS = 9 }; /* of the problem */

/* Labels each of the dynamics' results with one of its connected part. */
static const int *find_parts(const contacts *self, pool *scratch) {
  const workspace *ws = self->ws;
  const equations *live = &ws->model->live;
  int first_row = self->dynamics->result_count - ws->m;
  bool *is_used = CLONE(scratch, bool, self->dynamics->plan.basis, ws->m);
  pattern links = {0};
  for (int i = 0; i < self->count; i++) {
    if (!self->states[i].is_member) continue;
    int own = first_row + self->written[i].row;
    for (int k = 0; k < self->written[i].rows; k++) {
      is_used[self->written[i].row + k] = true;
      PUSH(scratch, links, (position){own, own + k});
    }
    for (int at = self->slope_starts[2L * i]; at < self->slope_starts[2 * i + 2]; at++)
      PUSH(scratch, links, (position){own, self->slopes.items[at].column});
  }
  pattern_append_couplings(scratch, &links, ws->model);
  for (const entry *each = live->jacobian.items; each < END_OF(live->jacobian); each++)
    if (is_used[each->row] || ws->active[each->row] != 0)
      PUSH(scratch, links, (position){first_row + each->row, each->column});
  return sparse_components(scratch, self->dynamics->result_count, &links);
}

static void make_room(contacts *self) {
  problem *problem = &self->problem;
  int rows = 0, cones = 0;
  long entries = 0;
  problem->widest = 0;
  for (island *each = problem->islands.items; each < END_OF(problem->islands); each++) {
    if (each->size > LIMIT_TOUCHING_ROWS)
      fail(pool_trap(self->pool), CDAE_ERROR_LIMIT,
           "at t = %.9g, %d rows of contacts act on each other, which passes the limit of %d", self->ws->x[0],
           each->size, LIMIT_TOUCHING_ROWS);
    island counted = *each;
    *each = (island){rows, 0, cones, 0, entries, false};
    rows += counted.size;
    cones += counted.cone_count;
    entries += (long)counted.size * counted.size;
    if (counted.size > problem->widest) problem->widest = counted.size;
  }
  RESERVE(self->pool, problem->cones, cones);
  RESERVE(self->pool, problem->owners, cones);
  RESERVE(self->pool, problem->rows, rows);
  RESERVE(self->pool, problem->pivots, problem->widest);
  RESERVE(self->pool, problem->W, entries);
  RESERVE(self->pool, problem->D, problem->has_limits ? entries : 0);
  RESERVE(self->pool, problem->vectors, (long)VECTORS * rows);
  RESERVE(self->pool, problem->work, complementarity_room(problem->widest));
  problem->cones.count = problem->owners.count = cones;
  problem->rows.count = rows;
  double **vectors[VECTORS] = {&problem->given,   &problem->before,  &problem->rebound,
                               &problem->allowed, &problem->heading, &problem->z,
                               &problem->w,       &problem->scale,   &problem->b};
  for (long k = 0; k < VECTORS; k++) *vectors[k] = ZERO(problem->vectors.items + k * rows, rows);
}

void problem_arrange(contacts *self) {
  problem *problem = &self->problem;
  const workspace *ws = self->ws;
  pool_free(self->scratch);
  self->scratch = NULL;
  pool *scratch = self->scratch = pool_child(self->pool);
  const int *parts = find_parts(self, scratch) + self->dynamics->result_count - ws->m; /* by row */
  int *islands = NEW(scratch, int, self->dynamics->result_count);                      /* by part, plus 1 */
  problem->islands.count = 0;
  problem->has_limits = false;
  for (int i = 0; i < self->count; i++) {
    if (!self->states[i].is_member) continue;
    int *own = &islands[parts[self->written[i].row]];
    if (!*own) PUSH(self->pool, problem->islands, (island){0});
    if (!*own) *own = problem->islands.count;
    problem->islands.items[*own - 1].size += self->written[i].rows;
    problem->islands.items[*own - 1].cone_count++;
    problem->has_limits |= self->live[i].is_loaded;
  }
  make_room(self);
  for (int i = 0; i < self->count; i++) {
    if (!self->states[i].is_member) continue;
    const contact *written = &self->written[i];
    island *own = &problem->islands.items[islands[parts[written->row]] - 1];
    problem->owners.items[own->first_cone + own->cone_count] = i;
    problem->cones.items[own->first_cone + own->cone_count++] =
        (cone){.first = own->size, .size = written->rows, .side = written->side};
    self->states[i].place = own->first + own->size;
    for (int k = 0; k < written->rows; k++) problem->rows.items[own->first + own->size++] = written->row + k;
  }
  const plan *plan = &self->dynamics->plan;
  for (int j = 0; j < ws->m; j++) {
    bool is_needed = plan->basis[j] || ws->model->mechanism->constraints.items[j].holds == ROW_BY_FORCE;
    if (ws->active[j] != 0 && is_needed && !plan->independent[j] && islands[parts[j]])
      problem->islands.items[islands[parts[j]] - 1].is_redundant = true;
  }
}
