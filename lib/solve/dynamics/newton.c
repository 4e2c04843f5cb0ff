#include "solve/dynamics/newton.h"

#include "base/random.h"
#include "base/wide.h"
#include "linear/bsr.h"
#include "solve/dynamics/dae.h"
#include "solve/dynamics/newton_lu.h"

enum { MANY_ENTRIES = 10000 };    /* from here, a solve waits for memory */
enum { SMALL_STATE = 32 };        /* up to here, one full matrix is faster than a product and a solve */
enum { SOLVES_BEFORE_PROBE = 8 }; /* a matrix that is replaced sooner is not worth its probe */

/* The projection's weights are made for a step of at least this share of the model's time scale. With a shorter one,
 * the projection would pass rounding into a stiff spring, whose ringing would then keep the steps short. */
static const double shortest_weighed_step = 3e-3;
static const double weight_leeway = 2; /* a smaller change in a weight is not worth new constants in the kernels */

/* Below this share of the model's time scale, and this stiffness, K does nothing in a step. The unknown is then da,
 * since the rounding of dq/h^2 would swamp it. */
static const double tiny_step = 1e-7, tiny_stiffness = 1e-8;

static const double single_error = 1e-5; /* of a step in single precision, as a share of the step, at most */

enum { PROBE_ROUNDS = 3 };
static const double probe_size = 1e6;   /* in tolerances: far above the rounding of f */
static const double probe_spent = 1e-3; /* a probe that has shrunk to this share has met no stiff mode */
static const double least_probed = 3;   /* a lower stiffness may be Baumgarte's feedback, which alone gives about 1 */

struct newton {
  flow *flow;
  kernel *jacobian;
  int size, count;
  int *powers; /* of h, for each entry */
  pattern pattern;
  bsr_matrix *right_side;   /* times `known`, it gives the right side; its entries come first */
  int_list diagonal;        /* the entries of D and K that lie on the diagonal */
  int_list masses;          /* those of M */
  double *entries, *scaled; /* of the Jacobian, and the same times their power of h */
  double *known;            /* (dq/h^2, dq/h - dv, -ds), as they would be with dw = 0 */
  double *w;                /* the right side, and then the solution */
  double *stiffness;        /* h|D| + h^2|K| of each coordinate, and then h|d(rate)/ds| of each state */
  double per_h;             /* 1/h of the last setup; 0 in a tiny step */
  newton_lu *lu;
  bsr_matrix *response; /* if the state is small: from `known` to w without z */
  double *response_entries;
  bool has_response; /* for the last setup */
  double h;          /* of the last setup */
  double stiffest;
  double felt; /* the same, without the diagonal of the coordinates that have no mass */
  bool is_probed;
  long solves;    /* since the last setup */
  double *probes; /* room for three states */
};

/* Sorts the entries of the Jacobian into the matrix and its right side, and returns their expressions. */
static node_list place_entries(pool *owner, pool *scratch, newton *newton, const entry_list *entries) {
  const workspace *ws = newton->flow->ws;
  int n = ws->n;
  node_list roots = {0};
  pattern right = {0};
  for (int on_right = 1; on_right >= 0; on_right--) {
    for (const entry *each = entries->items; each < END_OF(*entries); each++) {
      int variable = each->column - ws->model->layout.start[VAR_COORDINATE];
      int power = variable < n ? 2 : variable < ws->size;
      int column = variable - (power == 2 ? 0 : power ? n : ws->size);
      if ((power == 1 || (power == 0 && column < n)) != on_right) continue;
      newton->powers[roots.count] = power;
      if (on_right) PUSH(scratch, right, (position){each->row, power ? variable : column});
      if (power && each->row == column && column < ws->size - n) PUSH(owner, newton->diagonal, roots.count);
      if (!power && each->row == column && column < n) PUSH(owner, newton->masses, roots.count);
      PUSH(owner, newton->pattern, (position){each->row, column});
      PUSH(scratch, roots, each->value);
    }
  }
  newton->right_side = bsr_new(owner, BSR_PLAIN, newton->size, ws->size, &right);
  return roots;
}

newton *newton_new(pool *owner, flow *flow) {
  workspace *ws = flow->ws;
  pool *scratch = pool_child(owner);
  node_list rows = dae_balance(scratch, ws, form_is_index1(flow->options->form) ? flow->options->form : FORM_INDEX1);
  entry_list entries = expr_jacobian(scratch, ws->graph, rows.items, rows.count, ON_SOLVED, &ws->model->layout);
  int count = entries.count;
  newton *made = NEW(owner, newton, 1);
  *made = (newton){.flow = flow,
                   .size = rows.count,
                   .count = count,
                   .powers = NEW(owner, int, count),
                   .entries = NEW(owner, double, count),
                   .scaled = NEW(owner, double, count),
                   .w = NEW(owner, double, rows.count + BSR_ROWS),
                   .known = NEW(owner, double, ws->size),
                   .probes = NEW(owner, double, 3L * ws->size),
                   .stiffness = NEW(owner, double, ws->size - ws->n)};
  made->jacobian = workspace_kernel(ws, owner, place_entries(owner, scratch, made, &entries).items, count, true);
  made->lu = newton_lu_new(owner, ws, made->size, &made->pattern);
  if (!newton_lu_is_jointed(ws, ws->m) && ws->size <= SMALL_STATE) {
    made->response = bsr_new_full(owner, ws->size - ws->n, ws->size);
    made->response_entries = NEW(owner, double, (long)(ws->size - ws->n) * ws->size);
  }
  pool_free(scratch);
  return made;
}

static void find_stiffness(newton *newton, double h) {
  ZERO(newton->stiffness, newton->flow->ws->size - newton->flow->ws->n);
  for (int i = 0; i < newton->diagonal.count; i++) {
    int k = newton->diagonal.items[i];
    newton->stiffness[newton->pattern.items[k].row] += fabs(newton->entries[k]) * (newton->powers[k] == 2 ? h * h : h);
  }
}

/* A joint's coordinate has no mass of its own, so any spring on it looks stiff. Only a probe can tell whether it is. */
static void find_stiffest(newton *newton) {
  const workspace *ws = newton->flow->ws;
  const double *weights = newton->flow->dynamics->plan.weights;
  newton->felt = 0;
  for (int i = ws->n; i < ws->size - ws->n; i++) newton->felt = larger(newton->stiffness[i], newton->felt);
  newton->stiffest = newton->felt;
  for (int i = 0; i < ws->n; i++) newton->stiffest = larger(newton->stiffness[i] / weights[i], newton->stiffest);
  for (int k = 0; k < newton->masses.count; k++) {
    int i = newton->pattern.items[newton->masses.items[k]].row;
    newton->felt = larger(newton->stiffness[i] / weights[i], newton->felt);
  }
}

static void weigh_projection(newton *newton, double h) {
  workspace *ws = newton->flow->ws;
  double *weights = ws->settings + ws->model->settings.weight;
  const double *plain = newton->flow->dynamics->plan.weights;
  find_stiffness(newton, larger(h, shortest_weighed_step / newton->flow->scales->rate));
  bool outdated = false;
  for (int i = 0; i < ws->n; i++) {
    double wanted = plain[i] + newton->stiffness[i];
    outdated |= wanted > weight_leeway * weights[i] || weight_leeway * wanted < weights[i];
  }
  if (!outdated) return;
  for (int i = 0; i < ws->n; i++) weights[i] = plain[i] + newton->stiffness[i];
  workspace_settings_changed(ws);
}

bool newton_is_milder(const newton *newton, double stiffness) {
  return newton->stiffest < stiffness && newton->flow->ws->model->state_count == 0;
}

/* Whether subnormal numbers may count as zero; base/cpu.h says why they should. */
static bool may_flush(const newton *newton) { return newton->count >= MANY_ENTRIES && newton->flow->scales->ordinary; }

bool newton_setup(newton *newton, double h) {
  const double factors[] = {1, h, h * h};
  dynamics_publish(newton->flow->dynamics);
  kernel_run(newton->jacobian, newton->flow->ws->x, newton->entries);
  for (int k = 0; k < newton->count; k++) {
    if (!isfinite(newton->entries[k]))
      newton->entries[k] = 0; /* as for sqrt(0); a wrong entry only slows the iteration */
    newton->scaled[k] = factors[newton->powers[k]] * newton->entries[k];
  }
  bsr_fill(newton->right_side, newton->entries);
  newton->solves = 0;
  newton->h = h;
  newton->has_response = newton->is_probed = false;
  const dynamics *dynamics = newton->flow->dynamics;
  find_stiffness(newton, h);
  find_stiffest(newton);
  bool is_tiny = h * dynamics->scales->rate < tiny_step && newton->stiffest < tiny_stiffness;
  newton->per_h = is_tiny ? 0 : 1 / h;
  if (dynamics_projects(dynamics)) weigh_projection(newton, h);
  if (!may_flush(newton)) return newton_lu_factor(newton->lu, newton->scaled);
  unsigned mode = subnormals_flush();
  bool factored = newton_lu_factor(newton->lu, newton->scaled);
  float_mode_set(mode);
  return factored;
}

/* Adds h da to dv and h^2 da to dq, for coordinate i. Returns the square of h da, in tolerances. */
ALWAYS_INLINE double add_stiff_part(long i, long n, double h, double per_h, const double *restrict w,
                                    const double *restrict weights, double *restrict d) {
  double part = h * (w[i] - d[i] * per_h * per_h);
  d[i] += h * part;
  d[n + i] += part;
  return (part * weights[n + i]) * (part * weights[n + i]);
}

/* Where M is not written out, D and K are diagonal, and (M + h D + h^2 K) da = -(D dv + K dq). The bodies' own inertia
 * and weight are left out of D and K; they are never stiff at a step that follows the motion. */
static void solve_by_dynamics(newton *newton, const double *d) {
  dynamics *dynamics = newton->flow->dynamics;
  int n = dynamics->nq;
  double *w = ZERO(newton->w, n);
  double *added = ZERO(newton->known, n);
  for (const int *k = newton->diagonal.items; k < END_OF(newton->diagonal); k++) {
    int i = newton->pattern.items[*k].row;
    added[i] += newton->scaled[*k];
    w[i] -= newton->entries[*k] * d[newton->powers[*k] == 2 ? i : n + i];
  }
  if (largest_size(w, n) > 0) dynamics->solve_stiff(dynamics, added, w);
  for (int i = 0; i < n; i++) w[i] += d[i] * newton->per_h * newton->per_h;
}

/* First d as if dw were 0, then the solve, and then the part of d that dw adds. */
WIDE_VECTORS static double solve(newton *newton, double h, const double *restrict slope, double *restrict d) {
  int n = newton->flow->ws->n;
  int size = newton->flow->ws->size;
  const double *restrict rates = newton->flow->ws->y + n;
  const double *restrict results = newton->flow->dynamics->results;
  double *restrict w = newton->w;
  double *restrict known = newton->known;
  double per_h = newton->per_h;
#pragma omp simd
  for (long i = 0; i < n; i++) {
    d[n + i] = h * (results[i] - slope[n + i]);
    d[i] = h * (rates[i] - slope[i] + d[n + i]);
    known[i] = d[i] * per_h * per_h;
    known[n + i] = d[i] * per_h - d[n + i];
  }
  for (int i = 2 * n; i < size; i++) known[i] = -(d[i] = h * (results[i - n] - slope[i]));
  if (newton->flow->dynamics->solve_stiff) {
    solve_by_dynamics(newton, d);
  } else {
    bsr_multiply(newton->has_response ? newton->response : newton->right_side, known, w);
    if (!newton->has_response) newton_lu_solve(newton->lu, w);
  }
  const double *weights = newton->flow->scales->inverse_tolerance;
  double squares[4] = {0};
  for (long i = 0; i < n - 3; i += 4) {
#pragma omp simd
    for (long k = 0; k < 4; k++) squares[k] += add_stiff_part(i + k, n, h, per_h, w, weights, d);
  }
  double sum = (squares[0] + squares[2]) + (squares[1] + squares[3]);
  for (long i = n - n % 4; i < n; i++) sum += add_stiff_part(i, n, h, per_h, w, weights, d);
  for (int i = 2 * n; i < size; i++) {
    d[i] += h * w[i - n];
    sum += (h * w[i - n] * weights[i]) * (h * w[i - n] * weights[i]);
  }
  return sqrt(sum / size);
}

/* A slope that falls short of f, in every rate and at random, by about `size` tolerances over h. */
static double *random_slope(const newton *newton, double h, double size) {
  const dynamics *dynamics = newton->flow->dynamics;
  int n = dynamics->ws->n;
  double *slope = COPY(newton->probes, dynamics->ws->y + n, n);
  uint64_t seed = 1;
  for (int i = n; i < dynamics->ws->size; i++)
    slope[i] = dynamics->results[i - n] + size * random_signed(&seed) / (h * dynamics->scales->inverse_tolerance[i]);
  return slope;
}

/* Looks for a stiff mode that the diagonal does not show: a gyroscopic term, a stiff state, or a light mode of a
 * coupled M. This is the power method on a random residual. A solve keeps 1/(1 + s) of a mode whose stiffness is s and
 * takes off the rest, so solving again for what was taken off leaves the stiffest mode, with s = taken/kept. */
static void probe_stiffness(newton *newton, double h) {
  const dynamics *dynamics = newton->flow->dynamics;
  const double *weights = dynamics->scales->inverse_tolerance;
  int n = dynamics->ws->n;
  int size = dynamics->ws->size;
  double *slope = random_slope(newton, h, probe_size);
  double *d = slope + size;
  double kept = 0;
  double taken = 0;
  for (int round = 0; round < PROBE_ROUNDS; round++) {
    solve(newton, h, slope, d);
    kept = taken = 0;
    for (int i = n; i < size; i++) {
      slope[i] += d[i] / h;
      kept = larger(fabs(d[i]) * weights[i], kept);
      taken = larger(h * fabs(dynamics->results[i - n] - slope[i]) * weights[i], taken);
    }
    if (taken < probe_spent * probe_size) return;
  }
  if (taken > least_probed * kept) newton->felt = larger(taken / larger(kept, DBL_EPSILON * taken), newton->felt);
  newton->stiffest = larger(newton->felt, newton->stiffest);
}

bool newton_is_probed(const newton *newton) { return newton->is_probed; }

double newton_stiffness(newton *newton) {
  if (!newton->is_probed && newton->felt < least_probed) probe_stiffness(newton, newton->h);
  newton->is_probed = true;
  return newton->felt;
}

static void use_singles(newton *newton, bool single) {
  bsr_use_singles(newton->right_side, single);
  lu_use_singles(newton->lu->present, single);
}

/* Reads a large matrix in single precision, which halves the wait for memory, if both precisions give the same step.
 * The trial's residual is random, since a real one has no part in a mode at rest, and would not show its loss. */
static void try_singles(newton *newton, double h) {
  const scales *scales = newton->flow->scales;
  int size = scales->ws->size;
  double *slope = random_slope(newton, h, 1);
  double *exact = slope + size;
  double *rough = exact + size;
  solve(newton, h, slope, exact);
  use_singles(newton, true);
  solve(newton, h, slope, rough);
  bool agree = true;
  for (int i = 0; i < size; i++) agree &= fabs(rough[i] - exact[i]) * scales->inverse_tolerance[i] < single_error;
  if (!agree) use_singles(newton, false);
}

/* Multiplies the inverse of the matrix into the right side, a column at a time. */
static void find_response(newton *newton) {
  const workspace *ws = newton->flow->ws;
  long rows = ws->size - ws->n;
  double *unit = ZERO(newton->probes, ws->size);
  for (long column = 0; column < ws->size; column++) {
    unit[column] = 1;
    bsr_multiply(newton->right_side, unit, newton->w);
    unit[column] = 0;
    newton_lu_solve(newton->lu, newton->w);
    COPY(newton->response_entries + column * rows, newton->w, rows);
  }
  bsr_fill(newton->response, newton->response_entries);
  newton->has_response = true;
}

/* The probes and the response each cost several solves, so they wait until the matrix has served for as many. A stiff
 * matrix stays in double precision, since it would damp the trial's errors and hide them. */
static double examine_and_solve(newton *newton, double h, const double *slope, double *d) {
  if (newton->solves++ == SOLVES_BEFORE_PROBE) {
    if (newton->stiffest < least_probed) newton_stiffness(newton);
    if (may_flush(newton) && newton_is_milder(newton, 1)) try_singles(newton, h);
  }
  if (newton->response && newton->solves == SOLVES_BEFORE_PROBE + newton->flow->ws->size) find_response(newton);
  return solve(newton, h, slope, d);
}

double newton_solve(newton *newton, double h, const double *slope, double *d) {
  if (!may_flush(newton)) return examine_and_solve(newton, h, slope, d);
  unsigned mode = subnormals_flush();
  double stiff_part = examine_and_solve(newton, h, slope, d);
  float_mode_set(mode);
  return stiff_part;
}

void newton_solve_for(newton *newton, double h, double *r, double *d) {
  workspace *ws = newton->flow->ws;
  ZERO(ws->y + ws->n, ws->n);
  ZERO(newton->flow->dynamics->results, ws->size - ws->n);
  for (int i = 0; i < ws->size; i++) r[i] = -r[i];
  newton_solve(newton, h, r, d);
}
