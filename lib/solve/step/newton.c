#include "solve/step/newton.h"

#include "solve/dae.h"

struct newton {
  flow *flow;
  kernel *jacobian;
  int size, count;
  int *powers; /* of h, for each entry */
  pattern pattern;
  /* The entries of R_y come first, row by row. */
  int *row_start, *state_columns;
  double *entries, *scaled, *w, *stiffness;
  lu *lu;
  bool stiff;
};

newton *newton_new(pool *owner, flow *flow) {
  plant *plant = flow->plant;
  const layout *layout = &plant->model->layout;
  int n = plant->n;
  pool *scratch = pool_child(owner);
  node_list rows = dae_balance(scratch, plant, flow->plan->options->form);
  entry_list entries = expr_jacobian(scratch, plant->graph, rows.items, rows.count, ON_SOLVED, layout);
  int count = entries.count;
  newton *made = NEW(owner, newton, 1);
  *made = (newton){.flow = flow,
                   .size = rows.count,
                   .count = count,
                   .powers = NEW(owner, int, count),
                   .row_start = NEW(owner, int, rows.count + 1),
                   .state_columns = NEW(owner, int, count),
                   .entries = NEW(owner, double, count),
                   .scaled = NEW(owner, double, count),
                   .w = NEW(owner, double, rows.count),
                   .stiffness = NEW(owner, double, n)};
  node_list roots = {0};
  for (int of_state = 1; of_state >= 0; of_state--) {
    for (int k = 0; k < count; k++) {
      int column = entries.items[k].column - layout->start[VAR_COORDINATE];
      if ((column < plant->size) != of_state) continue;
      made->powers[roots.count] = column < n ? 2 : of_state;
      made->state_columns[roots.count] = column;
      made->row_start[entries.items[k].row + 1] += of_state;
      PUSH(owner, made->pattern,
           (position){entries.items[k].row, column < n ? column : column - (of_state ? n : plant->size)});
      PUSH(scratch, roots, entries.items[k].value);
    }
  }
  for (int i = 0; i < made->size; i++) made->row_start[i + 1] += made->row_start[i];
  made->jacobian = plant_kernel(plant, owner, roots.items, count, true);
  bool jointed = plant->model->mechanism->joints.count > 1; /* massless joint coordinates pivot off the diagonal */
  made->lu = jointed ? lu_new_off_diagonal(owner, made->size, &made->pattern)
                     : lu_new(owner, made->size, &made->pattern, true);
  pool_free(scratch);
  return made;
}

/* Leaves h|D| + h^2|K| of each coordinate in `stiffness`. */
static void find_stiffness(newton *newton, double h) {
  int n = newton->flow->plant->n;
  ZERO(newton->stiffness, n);
  for (int k = 0; k < newton->row_start[n]; k++) {
    position at = newton->pattern.items[k];
    if (at.row == at.column)
      newton->stiffness[at.row] += fabs(newton->entries[k]) * (newton->powers[k] == 2 ? h * h : h);
  }
}

static void weigh_projection(newton *newton, double h) {
  plant *plant = newton->flow->plant;
  double *weights = plant->settings + plant->model->settings.weight;
  const double *plain = newton->flow->plan->weights;
  /* With the h of a tiny step, rounding would reach a stiff spring, and its ringing would keep the steps tiny. */
  find_stiffness(newton, larger(h, 3e-3 / newton->flow->plan->scales->rate));
  bool outdated = false;
  for (int i = 0; i < plant->n; i++)
    outdated |= plain[i] + newton->stiffness[i] > 2 * weights[i] || plain[i] + newton->stiffness[i] < 0.5 * weights[i];
  if (!outdated) return;
  for (int i = 0; i < plant->n; i++) weights[i] = plain[i] + newton->stiffness[i];
  plant_settings_changed(plant);
}

bool newton_is_stiff(const newton *newton) { return newton->stiff; }

bool newton_setup(newton *newton, double h) {
  const double factors[] = {1, h, h * h};
  plan_publish(newton->flow->plan);
  kernel_run(newton->jacobian, newton->flow->plant->x, newton->entries);
  for (int k = 0; k < newton->count; k++) {
    if (!isfinite(newton->entries[k])) newton->entries[k] = 0; /* as at the root of 0; it only slows the iteration */
    newton->scaled[k] = factors[newton->powers[k]] * newton->entries[k];
  }
  const plan *plan = newton->flow->plan;
  find_stiffness(newton, h);
  newton->stiff = false;
  for (int i = 0; i < plan->plant->n; i++) newton->stiff |= newton->stiffness[i] > 1e3 * plan->weights[i];
  if (plan->plant->m) weigh_projection(newton, h);
  return lu_factor(newton->lu, newton->scaled);
}

void newton_solve(newton *newton, double h, double *r) {
  int n = newton->flow->plant->n;
  int size = newton->flow->plant->size;
  double *w = newton->w;
  for (int i = n; i < size; i++) r[i] *= h;
  for (int i = 0; i < n; i++) r[i] = h * (r[i] + r[n + i]);
  const double *entry = newton->entries;
  const int *column = newton->state_columns;
  for (int row = 0; row < newton->size; row++) {
    const double *end = newton->entries + newton->row_start[row + 1];
    double sums[2] = {0}; /* rows are too short for vectors */
    for (; entry + 1 < end; entry += 2, column += 2) {
      sums[0] -= entry[0] * r[column[0]];
      sums[1] -= entry[1] * r[column[1]];
    }
    if (entry < end) sums[0] -= *entry++ * r[*column++];
    w[row] = sums[0] + sums[1];
  }
  lu_solve(newton->lu, w);
  for (int i = 0; i < n; i++) r[i] += h * h * w[i];
  for (int i = n; i < size; i++) r[i] += h * w[i - n];
}
