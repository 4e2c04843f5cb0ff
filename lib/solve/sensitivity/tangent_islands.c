/* With w = W z + b, the forces z and the motions w of a cone's rows change as its branch says:
 *   free      dz = 0
 *   held      dw = 0
 *   slipping  dz = e dL, with e along z; in an impact, z also turns against dw
 *   full      a stuck friction at its limit, which redundant others relieve: dz = e dL along e, and held across it.
 * Where held rows are redundant, their least forces are those of equal springs on a small motion: z = G u. So the held
 * part of dz is dG u + G du. The motion is u = M^-1 G^T eta, and the rows that are picked as independent have an eta.
 */
#include "solve/sensitivity/tangent_islands.h"

#include "linear/dense.h"

static const double null_force = 1e-10;    /* of an island's largest: what counts as no force, or as none to spare */
static const double null_response = 1e-10; /* of an island's largest entry of W: a smaller pivot is redundant */

static void classify(tangent_contacts *self, const island *island, int index, problem_kind kind) {
  const contacts *contacts = self->contacts;
  const contact *own = &contacts->written[index];
  const contact_state *state = &contacts->states[index];
  const double *z = contacts->problem.z + state->place;
  const double *w = contacts->problem.w + state->place;
  double least = null_force * largest_size(contacts->problem.z + island->first, island->size);
  double force = length_of(z, own->rows);
  double speed = length_of(w, own->rows);
  double limit = contacts_limit(contacts, index, state->is_static);
  branch found = state->law == LAW_HOLD || (state->law == LAW_PUSH && force > least) ? HELD : FREE;
  if (state->law == LAW_STICK && limit > least) found = force >= limit - least ? FULL : HELD;
  if (state->law == LAW_SLIP ||
      (state->law == LAW_STICK && found != HELD && kind == OF_IMPACT && speed > state->speed_tolerance))
    found = SLIPPING;
  self->branches[index] = found;
  self->is_shared[index] = kind == OF_LOADS && island->is_redundant && state->law != LAW_SLIP;
  self->softness[index] = found != SLIPPING ? 1 : kind == OF_IMPACT ? force / speed : 0;
  for (int k = 0; k < own->rows; k++)
    self->along[own->row + k] = state->law == LAW_SLIP ? -contacts->problem.heading[state->place + k]
                                : found == SLIPPING    ? -w[k] / speed
                                : force > 0            ? z[k] / force
                                                       : 0;
}

/* Two square matrices of an island, row by row: H projects onto what is held, and A across e where it slips. */
static void find_projectors(const tangent_contacts *self, const island *island, double *H, double *A) {
  const contacts *contacts = self->contacts;
  long size = island->size;
  ZERO(H, size * size);
  ZERO(A, size * size);
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = contacts->problem.owners.items[k];
    const double *e = self->along + contacts->written[index].row;
    branch own = self->branches[index];
    double *block = (own == SLIPPING ? A : H) + (contacts->states[index].place - island->first) * (size + 1);
    for (long i = 0, rows = contacts->written[index].rows; i < rows && own != FREE; i++)
      for (long j = 0; j < rows; j++) block[i * size + j] = (i == j) - (own == HELD ? 0 : e[i] * e[j]);
  }
}

static double *multiply(long size, const double *a, const double *b, double *product) {
  ZERO(product, size * size);
  for (long i = 0; i < size; i++)
    for (long k = 0; k < size; k++)
      if (a[i * size + k] != 0) add_scaled(product + i * size, a[i * size + k], b + k * size, size);
  return product;
}

/* The matrices of an island, in the work. W is over its largest entry, `unit`. */
typedef struct {
  long size;
  double unit;
  double *H, *A, *W, *HW, *HWH, *rest;
} matrices;

static matrices find_matrices(tangent_contacts *self, const island *island) {
  long size = island->size;
  long square = size * size;
  RESERVE(self->pool, self->work, 10 * square + 2 * size * self->tangent->width);
  RESERVE(self->pool, self->pivots, 2 * size);
  double *at = self->work.items;
  const double *W = self->contacts->problem.W.items + island->matrix;
  matrices made = {size,
                   larger(largest_size(W, (int)square), DBL_MIN),
                   at,
                   at + square,
                   at + 2 * square,
                   at + 3 * square,
                   at + 4 * square,
                   at + 5 * square};
  find_projectors(self, island, made.H, made.A);
  for (long i = 0; i < square; i++) made.W[i] = W[i] / made.unit;
  multiply(size, multiply(size, made.H, made.W, made.HW), made.H, made.HWH);
  return made;
}

/* Picks the independent held rows, and finds their eta. Returns whether any held row is redundant. */
static bool find_springs(tangent_contacts *self, const island *island) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  matrices own = find_matrices(self, island);
  long size = own.size;
  bool *is_picked = ZERO(self->is_picked + island->first, size);
  int rank = dense_pick_columns(COPY(own.rest, own.HWH, size * size), size, (int)size, null_response, (int)size,
                                self->pivots.items);
  for (int k = 0; k < rank; k++) is_picked[self->pivots.items[k]] = true;
  double held = 0;
  double *eta = ZERO(own.rest + size * size, size);
  for (long i = 0; i < size; i++) {
    held += own.H[i * size + i];
    for (long j = 0; j < size; j++) {
      own.rest[j * size + i] = is_picked[i] && is_picked[j] ? own.HWH[i * size + j] : i == j;
      eta[i] += is_picked[i] ? own.H[i * size + j] * problem->z[island->first + j] : 0;
    }
  }
  if (rank > held - 0.5 || !dense_factor(size, own.rest, self->pivots.items)) return false;
  dense_substitute(size, own.rest, self->pivots.items, eta, 1);
  double *stretches = ZERO(own.rest, size);
  for (long i = 0; i < size; i++)
    for (long j = 0; j < size; j++) {
      self->eta[problem->rows.items[island->first + i]] += own.H[i * size + j] * eta[j] / own.unit;
      stretches[i] += own.HW[j * size + i] * eta[j];
    }
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = problem->owners.items[k];
    int place = contacts->states[index].place;
    double force = length_of(problem->z + place, contacts->written[index].rows);
    if (self->branches[index] == FULL)
      self->softness[index] =
          force / larger(length_of(stretches + place - island->first, contacts->written[index].rows), force);
  }
  return true;
}

bool tangent_island_prepare(tangent_contacts *self, const island *island, problem_kind kind) {
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++)
    classify(self, island, self->contacts->problem.owners.items[k], kind);
  return find_springs(self, island);
}

/* Two equations for row i of a cone, in the answer c and the change of eta; `system` and `sides` lie column by column:
 *   c - s H W H eta - e D c + s A W c = s H (G u) + e dL - s A w - (dz so far, unless it slips)
 *   H W c = -H w, if the row is picked; else eta = 0. */
static void pose_row(const tangent_contacts *self, const island *island, const matrices *own, int index, long i,
                     double *system, double *sides) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  const int *rows = problem->rows.items + island->first;
  const contact_state *state = &contacts->states[index];
  const bool *is_picked = self->is_picked + island->first;
  long size = own->size, width = self->tangent->width;
  double soft = self->softness[index];
  double e = self->branches[index] >= SLIPPING ? self->along[rows[i]] : 0;
  const double *D =
      problem->has_limits ? problem->D.items + island->matrix + (state->place - island->first) * size : NULL;
  for (long j = 0; j < size; j++) {
    double turned = 0;
    for (long k = 0; k < size && self->branches[index] == SLIPPING; k++)
      turned += own->A[i * size + k] * own->W[k * size + j];
    system[j * 2 * size + i] = (i == j) - (D ? e * D[j] : 0) + soft * own->unit * turned;
    system[(size + j) * 2 * size + i] = is_picked[j] ? -soft * own->HWH[i * size + j] : 0;
    system[j * 2 * size + size + i] = is_picked[i] ? own->HW[i * size + j] : 0;
    system[(size + j) * 2 * size + size + i] = !is_picked[i] && i == j;
  }
  for (long d = 0; d < width; d++) {
    double *side = sides + d * 2 * size;
    side[i] = e * self->limit_rows[(2L * index + state->is_static) * width + d];
    if (self->branches[index] != SLIPPING) side[i] -= self->tangent->z[rows[i] * width + d];
    side[size + i] = 0;
    for (long j = 0; j < size; j++) {
      double motion = self->motions[rows[j] * width + d];
      side[i] += soft * (own->H[i * size + j] * self->springs[rows[j] * width + d] - own->A[i * size + j] * motion);
      if (is_picked[i]) side[size + i] -= own->H[i * size + j] * motion / own->unit;
    }
  }
}

bool tangent_island_solve(tangent_contacts *self, const island *island) {
  const contacts *contacts = self->contacts;
  const problem *problem = &contacts->problem;
  matrices own = find_matrices(self, island);
  long size = own.size, width = self->tangent->width;
  double *sides = own.rest + 4 * size * size;
  for (int k = island->first_cone; k < island->first_cone + island->cone_count; k++) {
    int index = problem->owners.items[k];
    for (int i = 0; i < contacts->written[index].rows; i++)
      pose_row(self, island, &own, index, contacts->states[index].place - island->first + i, own.rest, sides);
  }
  if (!dense_factor(2 * size, own.rest, self->pivots.items)) return false;
  dense_substitute(2 * size, own.rest, self->pivots.items, sides, width);
  for (long i = 0; i < size; i++)
    for (long d = 0; d < width; d++)
      self->forces[problem->rows.items[island->first + i] * width + d] = sides[d * 2 * size + i];
  return true;
}
