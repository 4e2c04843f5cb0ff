#include "solve/dynamics/newton.h"

#include "base/random.h"
#include "base/subnormal.h"
#include "base/wide.h"
#include "linear/bsr.h"
#include "solve/dynamics/absolute.h"
#include "solve/dynamics/dae.h"

enum { MANY_ENTRIES = 10000 };     /* of a matrix on which single precision is tried */
enum { SOLVES_BEFORE_PROBES = 8 }; /* a matrix that is replaced sooner is not worth them */
enum { SMALL_STATE = 32 };         /* up to here, one full matrix is faster than a product and a solve */

struct newton {
  flow *flow;
  kernel *jacobian;
  int size, count;
  int *powers; /* of h, for each entry */
  pattern pattern;
  bsr_matrix *right_side; /* multiplies `known`; its entries come first */
  int_list diagonal;      /* the entries of D and K on it */
  double *entries, *scaled, *w, *stiffness;
  double per_h; /* 1/h of the last setup; 0 in a tiny step */
  lu *lu;
  bsr_matrix *response; /* if the state is small: from `known` to w without z */
  double *response_entries;
  bool has_response; /* for the last setup */
  double stiffest;
  long solves; /* since the last setup */
  double *probes;
};

/* Sorts the entries of the Jacobian into the matrix and its right side, and returns their expressions. */
static node_list place_entries(pool *owner, pool *scratch, newton *newton, const entry_list *entries) {
  const workspace *ws = newton->flow->ws;
  int n = ws->n;
  node_list roots = {0};
  pattern right = {0};
  for (int on_right = 1; on_right >= 0; on_right--) {
    for (const entry *each = entries->items; each < entries->items + entries->count; each++) {
      int variable = each->column - ws->model->layout.start[VAR_COORDINATE];
      int power = variable < n ? 2 : variable < ws->size;
      int column = variable - (power == 2 ? 0 : power ? n : ws->size);
      if ((power == 1 || (power == 0 && column < n)) != on_right) continue;
      newton->powers[roots.count] = power;
      if (on_right) PUSH(scratch, right, (position){each->row, power ? variable : column});
      if (power && each->row == column && column < n) PUSH(owner, newton->diagonal, roots.count);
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
  node_list rows = dae_balance(scratch, ws, flow->options->form);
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
                   .probes = NEW(owner, double, 3L * ws->size),
                   .stiffness = NEW(owner, double, ws->n)};
  made->jacobian = workspace_kernel(ws, owner, place_entries(owner, scratch, made, &entries).items, count, true);
  bool jointed = ws->model->mechanism->joints.count > 1; /* massless joint coordinates pivot off the diagonal */
  made->lu = jointed ? lu_new_off_diagonal(owner, made->size, &made->pattern)
                     : lu_new(owner, made->size, &made->pattern, true);
  if (!jointed && ws->size <= SMALL_STATE) {
    made->response = bsr_new_full(owner, ws->size - ws->n, ws->size);
    made->response_entries = NEW(owner, double, (long)(ws->size - ws->n) * ws->size);
  }
  pool_free(scratch);
  return made;
}

/* Leaves h|D| + h^2|K| of each coordinate in `stiffness`. */
static void find_stiffness(newton *newton, double h) {
  ZERO(newton->stiffness, newton->flow->ws->n);
  for (int i = 0; i < newton->diagonal.count; i++) {
    int k = newton->diagonal.items[i];
    newton->stiffness[newton->pattern.items[k].row] += fabs(newton->entries[k]) * (newton->powers[k] == 2 ? h * h : h);
  }
}

static void weigh_projection(newton *newton, double h) {
  workspace *ws = newton->flow->ws;
  double *weights = ws->settings + ws->model->settings.weight;
  const double *plain = newton->flow->dynamics->plan.weights;
  /* With the h of a tiny step, rounding would reach a stiff spring, and its ringing would keep the steps tiny. */
  find_stiffness(newton, larger(h, 3e-3 / newton->flow->scales->rate));
  bool outdated = false;
  for (int i = 0; i < ws->n; i++)
    outdated |= plain[i] + newton->stiffness[i] > 2 * weights[i] || plain[i] + newton->stiffness[i] < 0.5 * weights[i];
  if (!outdated) return;
  for (int i = 0; i < ws->n; i++) weights[i] = plain[i] + newton->stiffness[i];
  workspace_settings_changed(ws);
}

double newton_stiffness(const newton *newton) { return newton->stiffest; }

bool newton_is_milder(const newton *newton, double stiffness) {
  return newton->stiffest < stiffness && newton->flow->ws->model->state_count == 0;
}

static bool may_flush(const newton *newton) { return newton->count >= MANY_ENTRIES && newton->flow->scales->ordinary; }

bool newton_setup(newton *newton, double h) {
  const double factors[] = {1, h, h * h};
  dynamics_publish(newton->flow->dynamics);
  kernel_run(newton->jacobian, newton->flow->ws->x, newton->entries);
  for (int k = 0; k < newton->count; k++) {
    if (!isfinite(newton->entries[k])) newton->entries[k] = 0; /* as at the root of 0; it only slows the iteration */
    newton->scaled[k] = factors[newton->powers[k]] * newton->entries[k];
  }
  bsr_fill(newton->right_side, newton->entries);
  newton->solves = 0;
  newton->has_response = false;
  const dynamics *dynamics = newton->flow->dynamics;
  find_stiffness(newton, h);
  newton->stiffest = 0;
  for (int i = 0; i < dynamics->ws->n; i++)
    newton->stiffest = larger(newton->stiffness[i] / dynamics->plan.weights[i], newton->stiffest);
  bool is_tiny = h * dynamics->scales->rate < 1e-7 && newton->stiffest < 1e-8;
  newton->per_h = is_tiny ? 0 : 1 / h; /* in a tiny step R_q does nothing, and the shift's rounding would swamp dv */
  if (dynamics->ws->m) weigh_projection(newton, h);
  if (!may_flush(newton)) return lu_factor(newton->lu, newton->scaled);
  unsigned mode = subnormals_flush();
  bool factored = lu_factor(newton->lu, newton->scaled);
  subnormals_restore(mode);
  return factored;
}

/* Adds to coordinate i of d what the stiff terms make of it, and returns that in tolerances, squared. */
ALWAYS_INLINE double add_stiff_part(long i, long n, double h, double per_h, const double *restrict w,
                                    const double *restrict weights, double *restrict d) {
  double part = h * (w[i] - d[i] * per_h * per_h);
  d[i] += h * part;
  d[n + i] += part;
  return (part * weights[n + i]) * (part * weights[n + i]);
}

WIDE_VECTORS static double solve(newton *newton, double h, const double *restrict slope, double *restrict d) {
  int n = newton->flow->ws->n;
  int size = newton->flow->ws->size;
  const double *restrict rates = newton->flow->ws->y + n;
  const double *restrict results = newton->flow->dynamics->results;
  double *restrict w = newton->w;
  double *restrict known = ((absolute *)newton->flow->dynamics)->spare;
  double per_h = newton->per_h;
#pragma omp simd
  for (long i = 0; i < n; i++) {
    d[n + i] = h * (results[i] - slope[n + i]);
    d[i] = h * (rates[i] - slope[i] + d[n + i]);
    known[i] = d[i] * per_h * per_h;
    known[n + i] = d[i] * per_h - d[n + i];
  }
  for (int i = 2 * n; i < size; i++) known[i] = -(d[i] = h * (results[i - n] - slope[i]));
  bsr_multiply(newton->has_response ? newton->response : newton->right_side, known, w);
  if (!newton->has_response) lu_solve(newton->lu, w);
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

static void use_singles(newton *newton, bool single) {
  bsr_use_singles(newton->right_side, single);
  lu_use_singles(newton->lu, single);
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

/* The diagonal misses a gyroscopic term, a stiff state, and a light mode of a coupled M. A solve keeps 1/(1 + s) of a
 * mode whose stiffness is s, so solving again for what it took off leaves the stiffest mode. */
static void probe_stiffness(newton *newton, double h) {
  const dynamics *dynamics = newton->flow->dynamics;
  const double size = 1e6; /* far above the rounding of f */
  double *slope = random_slope(newton, h, size);
  double *d = slope + dynamics->ws->size;
  double kept = 0;
  double taken = 0;
  for (int round = 0; round < 3; round++) {
    solve(newton, h, slope, d);
    kept = taken = 0;
    for (int n = dynamics->ws->n, i = n; i < dynamics->ws->size; i++) {
      slope[i] += d[i] / h;
      kept = larger(fabs(d[i]) * dynamics->scales->inverse_tolerance[i], kept);
      taken = larger(h * fabs(dynamics->results[i - n] - slope[i]) * dynamics->scales->inverse_tolerance[i], taken);
    }
    if (taken < 1e-3 * size) return;
  }
  /* Baumgarte's feedback alone can give about 1. */
  if (taken > 3 * kept) newton->stiffest = larger(taken / larger(kept, DBL_EPSILON * taken), newton->stiffest);
}

/* A large system's solve waits for memory, and single precision halves that. It stays if both precisions agree for a
 * random right side. A step's own would not show that a mode at rest has been rounded away. */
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
  for (int i = 0; i < size; i++) agree &= fabs(rough[i] - exact[i]) * scales->inverse_tolerance[i] < 1e-5;
  if (!agree) use_singles(newton, false);
}

static void find_response(newton *newton) {
  const workspace *ws = newton->flow->ws;
  long rows = ws->size - ws->n;
  double *unit = ZERO(newton->probes, ws->size);
  for (long column = 0; column < ws->size; column++) {
    unit[column] = 1;
    bsr_multiply(newton->right_side, unit, newton->w);
    unit[column] = 0;
    lu_solve(newton->lu, newton->w);
    COPY(newton->response_entries + column * rows, newton->w, rows);
  }
  bsr_fill(newton->response, newton->response_entries);
  newton->has_response = true;
}

/* Stiffness would damp the trial of singles, and hide their errors. */
static double examine_and_solve(newton *newton, double h, const double *slope, double *d) {
  if (newton->solves++ == SOLVES_BEFORE_PROBES) {
    if (newton->stiffest < 1) probe_stiffness(newton, h);
    if (may_flush(newton) && newton_is_milder(newton, 1)) try_singles(newton, h);
  }
  /* It costs a solve for each column, so it waits until the matrix has served as many. */
  if (newton->response && newton->solves == SOLVES_BEFORE_PROBES + newton->flow->ws->size) find_response(newton);
  return solve(newton, h, slope, d);
}

double newton_solve(newton *newton, double h, const double *slope, double *d) {
  if (!may_flush(newton)) return examine_and_solve(newton, h, slope, d);
  unsigned mode = subnormals_flush();
  double stiff_part = examine_and_solve(newton, h, slope, d);
  subnormals_restore(mode);
  return stiff_part;
}
