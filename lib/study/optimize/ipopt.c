/* Uses Ipopt's C interface, which is the same from 3.11 to 3.14 but for its truth values: an int, and later a bool. So
 * the callbacks ignore those that they get, and return an int that is either. */
#include "study/optimize/ipopt.h"

#include "base/real.h"
#include <dlfcn.h>
#include <pthread.h>

typedef int (*value_callback)(int, const double *, int, double *, void *);
typedef int (*rows_callback)(int, const double *, int, int, double *, void *);
typedef int (*jacobian_callback)(int, const double *, int, int, int, int *, int *, double *, void *);
typedef int (*hessian_callback)(int, const double *, int, double, int, const double *, int, int, int *, int *, double *,
                                void *);
typedef int (*iteration_callback)(int, int, double, double, double, double, double, double, double, double, int,
                                  void *);

typedef struct {
  void *(*create)(int, double *, double *, int, double *, double *, int, int, int, value_callback, rows_callback,
                  value_callback, jacobian_callback, hessian_callback);
  void (*release)(void *);
  bool (*set_text)(void *, const char *, const char *);
  bool (*set_number)(void *, const char *, double);
  bool (*set_whole)(void *, const char *, int);
  bool (*watch)(void *, iteration_callback);
  int (*solve)(void *, double *, double *, double *, double *, double *, double *, void *);
} interface;

enum { SUCCEEDED = 0, ACCEPTABLE = 1, INFEASIBLE = 2, TINY_STEP = 3, DIVERGING = 4, STOPPED = 5, FEASIBLE = 6 };
enum { INVALID_NUMBER = -13, OUT_OF_MEMORY = -102 };
static const double no_bound = 2e19;         /* Ipopt's own infinity is 1e19 */
static const double acceptable_factor = 100; /* of the tolerance: what will do, where Ipopt can get no further */

/* MUMPS, which factorises for Ipopt, keeps global data, so one solve runs at a time. */
static pthread_mutex_t ipopt_lock = PTHREAD_MUTEX_INITIALIZER;

/* It is never unloaded, so this costs nothing after the first time. */
static interface load(trap *trap) {
  static const char *const files[] = {"libipopt.so.1", "libipopt.so.3", "libipopt.so"};
  static const char *const names[] = {"CreateIpoptProblem", "FreeIpoptProblem",  "AddIpoptStrOption",
                                      "AddIpoptNumOption",  "AddIpoptIntOption", "SetIntermediateCallback",
                                      "IpoptSolve"};
  void *library = NULL, *addresses[COUNT_OF(names)];
  for (int i = 0; i < COUNT_OF(files) && !library; i++) library = dlopen(files[i], RTLD_LAZY | RTLD_NODELETE);
  for (int i = 0; i < COUNT_OF(names); i++)
    if (!library || !(addresses[i] = dlsym(library, names[i])))
      fail(trap, CDAE_ERROR_FILE,
           "`optimize` needs Ipopt, which cannot be loaded: %s\nOn Debian: apt-get install coinor-libipopt-dev",
           dlerror());
  dlclose(library);
  interface made;
  _Static_assert(sizeof made == sizeof addresses, "one address for each function");
  memcpy(&made, addresses, sizeof made);
  return made;
}

typedef struct {
  const nlp *program;
  double *seen[2]; /* the scaled x of the last values, and of the last slopes */
  bool known[2];
  double *x, *duals, cost, *rows, *gradient, *jacobian;
  double violation, dual_violation;
} session;

static void unscale(session *self, const double *scaled) {
  for (int i = 0; i < self->program->unknowns.count; i++)
    self->x[i] = scaled[i] * self->program->unknowns.items[i].unit;
}

/* Ipopt asks for the cost and the rows apart, but they are found together. */
static void prepare(session *self, int order, const double *scaled) {
  const nlp *program = self->program;
  int n = program->unknowns.count;
  if (self->known[order] && memcmp(self->seen[order], scaled, (size_t)n * sizeof *scaled) == 0) return;
  COPY(self->seen[order], scaled, n);
  self->known[order] = true;
  unscale(self, scaled);
  if (order == 0) {
    self->cost = 0;
    ZERO(self->rows, program->rows.count);
    program->values(program->user, self->x, &self->cost, self->rows);
  } else {
    ZERO(self->gradient, n);
    ZERO(self->jacobian, program->jacobian.count);
    program->slopes(program->user, self->x, self->gradient, self->jacobian);
  }
}

static int give_cost(int n, const double *x, int is_new, double *cost, void *user) {
  (void)n, (void)is_new;
  session *self = user;
  prepare(self, 0, x);
  *cost = self->cost / self->program->cost_unit;
  return isfinite(*cost) != 0;
}

static int give_rows(int n, const double *x, int is_new, int m, double *rows, void *user) {
  (void)n, (void)is_new;
  session *self = user;
  prepare(self, 0, x);
  for (int r = 0; r < m; r++) rows[r] = self->rows[r] / self->program->rows.items[r].unit;
  return all_finite(rows, m);
}

static int give_gradient(int n, const double *x, int is_new, double *gradient, void *user) {
  (void)is_new;
  session *self = user;
  prepare(self, 1, x);
  for (int i = 0; i < n; i++)
    gradient[i] = self->gradient[i] * self->program->unknowns.items[i].unit / self->program->cost_unit;
  return all_finite(gradient, n);
}

static int give_pattern(const pattern *pattern, int *rows, int *columns) {
  for (int k = 0; k < pattern->count; k++) {
    rows[k] = pattern->items[k].row;
    columns[k] = pattern->items[k].column;
  }
  return true;
}

static int give_jacobian(int n, const double *x, int is_new, int m, int count, int *rows, int *columns, double *values,
                         void *user) {
  (void)n, (void)is_new, (void)m;
  session *self = user;
  const nlp *program = self->program;
  if (!values) return give_pattern(&program->jacobian, rows, columns);
  prepare(self, 1, x);
  for (int k = 0; k < count; k++) {
    position at = program->jacobian.items[k];
    values[k] = self->jacobian[k] * program->unknowns.items[at.column].unit / program->rows.items[at.row].unit;
  }
  return all_finite(values, count);
}

static int give_hessian(int n, const double *x, int is_new, double weight, int m, const double *duals, int are_new,
                        int count, int *rows, int *columns, double *values, void *user) {
  (void)n, (void)is_new, (void)are_new;
  session *self = user;
  const nlp *program = self->program;
  if (!values) return give_pattern(&program->hessian, rows, columns);
  unscale(self, x);
  for (int r = 0; r < m; r++) self->duals[r] = duals[r] / program->rows.items[r].unit;
  ZERO(values, count);
  program->bends(program->user, self->x, weight / program->cost_unit, self->duals, values);
  for (int k = 0; k < count; k++) {
    position at = program->hessian.items[k];
    values[k] *= program->unknowns.items[at.row].unit * program->unknowns.items[at.column].unit;
  }
  return all_finite(values, count);
}

static int on_iteration(int mode, int iteration, double cost, double violation, double dual_violation, double barrier,
                        double step, double shift, double dual_share, double share, int trials, void *user) {
  (void)mode, (void)iteration, (void)barrier, (void)step, (void)shift, (void)dual_share, (void)share, (void)trials;
  session *self = user;
  self->violation = violation;
  self->dual_violation = dual_violation;
  return self->program->goes_on(self->program->user, cost * self->program->cost_unit, violation);
}

static void set_options(const interface *ipopt, void *problem, const nlp *program) {
  static const char *const texts[][2] = {
      {"sb", "yes"}, {"option_file_name", ""}, {"nlp_scaling_method", "none"}, {"fast_step_computation", "yes"}};
  /* The program is scaled already, and MUMPS's own scaling and matching take longer than its factorisation. */
  const struct {
    const char *name;
    int value;
  } wholes[] = {{"print_level", 0},         {"max_iter", program->most_iterations},
                {"acceptable_iter", 5},     {"mumps_permuting_scaling", 0},
                {"mumps_scaling", 0},       {"mumps_pivot_order", 0},
                {"mumps_mem_percent", 100}, {"min_refinement_steps", 0}};
  const struct {
    const char *name;
    double value;
  } numbers[] = {{"tol", program->tolerance},
                 {"constr_viol_tol", program->tolerance},
                 {"acceptable_tol", acceptable_factor * program->tolerance},
                 {"acceptable_constr_viol_tol", program->tolerance},
                 {"bound_relax_factor", program->tolerance / 10},
                 {"diverging_iterates_tol", 1e12}};
  for (int i = 0; i < COUNT_OF(texts); i++) ipopt->set_text(problem, texts[i][0], texts[i][1]);
  for (int i = 0; i < COUNT_OF(wholes); i++) ipopt->set_whole(problem, wholes[i].name, wholes[i].value);
  for (int i = 0; i < COUNT_OF(numbers); i++) ipopt->set_number(problem, numbers[i].name, numbers[i].value);
  if (program->is_nearly_convex) { /* the barrier need not shape the way there, so it starts low */
    ipopt->set_number(problem, "mu_init", 1e-4);
    ipopt->set_text(problem, "bound_mult_init_method", "mu-based");
    ipopt->set_number(problem, "constr_mult_init_max", 0); /* which saves a factorisation */
  } else {
    ipopt->set_text(problem, "mu_strategy", "adaptive");
  }
  if (program->barrier > 0) {
    static const char *const pushes[] = {"warm_start_bound_push", "warm_start_bound_frac",
                                         "warm_start_slack_bound_push", "warm_start_slack_bound_frac",
                                         "warm_start_mult_bound_push"};
    ipopt->set_text(problem, "warm_start_init_point", "yes");
    ipopt->set_number(problem, "mu_init", program->barrier);
    for (int i = 0; i < COUNT_OF(pushes); i++) ipopt->set_number(problem, pushes[i], 10 * program->barrier);
  }
}

/* Entries as Ipopt takes them. `duals` has two halves: for unknowns, those of the lower and of the upper bounds. */
typedef struct {
  double *values, *low, *high, *duals;
} arrays;

static arrays scaled(pool *pool, const nlp_entry *entries, int count, double cost_unit, bool are_rows) {
  arrays made = {NEW(pool, double, count), NEW(pool, double, count), NEW(pool, double, count),
                 NEW(pool, double, 2L * count)};
  for (int i = 0; i < count; i++) {
    double unit = entries[i].unit, dual = entries[i].dual * unit / cost_unit;
    made.values[i] = entries[i].value / unit;
    made.low[i] = larger(entries[i].low / unit, -no_bound);
    made.high[i] = smaller(entries[i].high / unit, no_bound);
    made.duals[i] = are_rows ? dual : larger(-dual, 0);
    made.duals[count + i] = are_rows ? 0 : larger(dual, 0);
  }
  return made;
}

static nlp_outcome outcome_of(const session *self, int status) {
  double enough = acceptable_factor * self->program->tolerance;
  switch (status) {
  case SUCCEEDED:
  case ACCEPTABLE:
  case FEASIBLE: return NLP_SOLVED;
  case TINY_STEP: return self->violation <= enough && self->dual_violation <= sqrt(enough) ? NLP_SOLVED : NLP_STALLED;
  case INFEASIBLE: return NLP_INFEASIBLE;
  case DIVERGING: return NLP_UNBOUNDED;
  case STOPPED: return NLP_CANCELLED;
  case INVALID_NUMBER: return NLP_NOT_FINITE;
  default: return NLP_STALLED;
  }
}

nlp_outcome ipopt_solve(pool *pool, nlp *program) {
  interface ipopt = load(pool_trap(pool));
  int n = program->unknowns.count, m = program->rows.count;
  session self = {program,
                  {NEW(pool, double, n), NEW(pool, double, n)},
                  .x = NEW(pool, double, n),
                  .duals = NEW(pool, double, m),
                  .rows = NEW(pool, double, m),
                  .gradient = NEW(pool, double, n),
                  .jacobian = NEW(pool, double, program->jacobian.count)};
  arrays x = scaled(pool, program->unknowns.items, n, program->cost_unit, false);
  arrays rows = scaled(pool, program->rows.items, m, program->cost_unit, true);
  int status = OUT_OF_MEMORY;
  pthread_mutex_lock(&ipopt_lock);
  void *problem =
      ipopt.create(n, x.low, x.high, m, rows.low, rows.high, program->jacobian.count, program->hessian.count, 0,
                   give_cost, give_rows, give_gradient, give_jacobian, give_hessian);
  if (problem) {
    set_options(&ipopt, problem, program);
    ipopt.watch(problem, on_iteration);
    status = ipopt.solve(problem, x.values, rows.values, &self.cost, rows.duals, x.duals, x.duals + n, &self);
    ipopt.release(problem);
  }
  pthread_mutex_unlock(&ipopt_lock);
  if (status == OUT_OF_MEMORY) fail(pool_trap(pool), CDAE_ERROR_MEMORY, "out of memory");
  for (int i = 0; i < n; i++) {
    nlp_entry *each = &program->unknowns.items[i];
    each->value = smaller(larger(x.values[i] * each->unit, each->low), each->high);
    each->dual = (x.duals[n + i] - x.duals[i]) * program->cost_unit / each->unit;
  }
  for (int r = 0; r < m; r++)
    program->rows.items[r].dual = rows.duals[r] * program->cost_unit / program->rows.items[r].unit;
  return outcome_of(&self, status);
}
