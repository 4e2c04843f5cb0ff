/* Finds the hidden conditions, and decides what each of them fixes. */
#include "expr/build.h"
#include "study/control/reducer.h"

bool reducer_must_obey(const reducer *self, int i) {
  return self->formulas[i] != NO_NODE && (i < self->states.count || (i - self->states.count) % 2);
}

static node state_miss(reducer *self, int i) {
  node rate = rewrite(self->closing, state_or_motion(self->mechanism, i)->rate);
  return expr_sub(self->graph, rate, reducer_rate(self, self->formulas[i]));
}

/* The conditions that no unknown can meet. They hold no unknown, so any values serve: 1 for an input, which may be
 * squared, and else 0. */
static node_list left_over(reducer *self, int *rank) {
  node_list rows = {0};
  for (int i = 0; i < self->balances.count; i++)
    PUSH(self->pool, rows, rewrite(self->closing, self->balances.items[i]));
  for (int j = 0; j < self->velocities.count; j++)
    PUSH(self->pool, rows, reducer_rate(self, self->velocities.items[j]));
  for (int i = 0; i < self->integrated.count; i++)
    if (reducer_must_obey(self, i)) PUSH(self->pool, rows, state_miss(self, i));
  node *values = NEW(self->pool, node, self->unknowns.count);
  for (int k = 1; k <= self->inversion->inputs.count; k++) values[self->unknowns.count - k] = NODE_ONE;
  rewriter *fixing = reducer_putting(self, self->unknowns, values);
  tableau table = tableau_new(self->specimen, rows, self->unknowns);
  table.may_rotate = true;
  tableau_eliminate(&table, table.rows);
  node_list left = {0};
  for (int i = 0; i < table.rows; i++) {
    if (table.pivot_of[i] >= 0) continue;
    node rest = rewrite(fixing, tableau_row(&table, i)[table.columns]);
    if (specimen_share(self->specimen, rest) > 0) PUSH(self->pool, left, rest);
  }
  *rank = table.rank;
  return left;
}

static bool is_reset(const mechanism *mechanism, variable_kind kind, int index) {
  for (const reset *each = mechanism->resets.items; each < END_OF(mechanism->resets); each++)
    if (each->kind == kind && each->index == index) return true;
  return false;
}

/* The variable as `row` gives it, or NO_NODE unless the row is affine in it. */
static node solve_affine(const reducer *self, node row, node variable) {
  node_list alone = {&variable, 1, 1};
  node slope = *reducer_slopes(self, row, alone);
  if (slope == NODE_ZERO || *reducer_slopes(self, slope, alone) != NODE_ZERO) return NO_NODE;
  return expr_neg(self->graph, rewrite(reducer_putting(self, alone, NULL), expr_div(self->graph, row, slope)));
}

/* Solves the condition for a state in which it is affine, if there is one. One that an input drives comes first. */
static bool solve_for_state(reducer *self, node left) {
  left = rewrite(self->closing, left);
  const node *slopes = reducer_slopes(self, left, self->states);
  int best = -1;
  node formula = NO_NODE;
  for (int i = 0; i < self->states.count; i++) {
    if (slopes[i] == NODE_ZERO || is_reset(self->mechanism, VAR_STATE, i)) continue;
    node rate = rewrite(self->closing, self->mechanism->states.items[i].rate);
    if (best >= 0 && !graph_depends(self->graph, rate, ON(VAR_INPUT))) continue;
    node found = solve_affine(self, left, self->states.items[i]);
    if (found == NO_NODE) continue;
    best = i;
    formula = found;
  }
  if (best < 0) return false;
  self->formulas[best] = formula;
  reducer_close(self);
  return true;
}

/* Adds those of the candidates that are independent of the rows of their level, and can be differentiated. */
static bool add_rows(reducer *self, node_list candidates, row_kind kind) {
  node_list known = kind == ROW_HOLONOMIC ? self->positions : self->velocities;
  if (candidates.count == 0) return false;
  tableau table = tableau_new(self->specimen, reducer_join(self, known, candidates),
                              kind == ROW_HOLONOMIC ? self->coordinates : self->rates);
  tableau_eliminate(&table, known.count);
  tableau_eliminate(&table, table.rows);
  int before = self->rows.count;
  for (int k = 0; k < candidates.count; k++) {
    if (table.pivot_of[known.count + k] < 0) continue;
    node highest = tangent_of(self->in_time, candidates.items[k]);
    if (kind == ROW_HOLONOMIC) highest = tangent_of(self->in_time, highest);
    if (!graph_depends(self->graph, highest, ON(VAR_UNDEFINED)))
      PUSH(self->pool, self->rows, (condition){candidates.items[k], kind});
  }
  return self->rows.count > before;
}

/* A motion in one of the model's own constraints would change that one's force if it followed the coordinates. */
static bool may_solve_motion(const reducer *self, int k) {
  if (is_reset(self->mechanism, VAR_MOTION, k) || is_reset(self->mechanism, VAR_MOTION, k + 1)) return false;
  for (int j = 0; j < self->mechanism->constraints.count - self->inversion->track_rows; j++) {
    node row = self->mechanism->constraints.items[j].value;
    if (last_nonzero(reducer_slopes(self, row, (node_list){self->motions.items + k, 2, 2}), 2) >= 0) return false;
  }
  return true;
}

/* Mixes the tracks that are affine in a motion, until only one holds it. Returns that one, or NULL. */
static condition *track_for(reducer *self, node motion) {
  node_list rows = {0};
  int_list places = {0};
  for (int j = self->first_hidden - self->inversion->track_rows; j < self->first_hidden; j++) {
    node value = rewrite(self->closing, self->rows.items[j].value);
    if (self->rows.items[j].kind != ROW_HOLONOMIC || solve_affine(self, value, motion) == NO_NODE) continue;
    PUSH(self->pool, rows, value);
    PUSH(self->pool, places, j);
  }
  if (rows.count == 0) return NULL;
  tableau table = tableau_new(self->specimen, rows, (node_list){&motion, 1, 1});
  table.may_rotate = true;
  tableau_eliminate(&table, table.rows);
  for (int k = 0; k < rows.count; k++) self->rows.items[places.items[k]].value = tableau_row(&table, k)[1];
  return &self->rows.items[places.items[table.order[0]]];
}

/* A condition on positions that the coordinates cannot meet is met by a motion. A track gives that, and the condition
 * takes the track's row; or else the condition gives it. */
static bool solve_for_motion(reducer *self, node left) {
  for (int by_track = 1; by_track >= 0; by_track--)
    for (int k = 0; k < self->motions.count; k += 2) {
      if (!may_solve_motion(self, k)) continue;
      condition *row = by_track ? track_for(self, self->motions.items[k]) : &(condition){left, ROW_HOLONOMIC};
      node formula = row ? solve_affine(self, row->value, self->motions.items[k]) : NO_NODE;
      if (formula == NO_NODE) continue;
      row->value = left;
      self->formulas[self->states.count + k] = formula;
      self->formulas[self->states.count + k + 1] = tangent_of(self->in_time, formula);
      reducer_close(self);
      return true;
    }
  return false;
}

/* Puts in all the speeds that the rows give, in terms of the others. */
static rewriter *given_speeds(const reducer *self, node_list speeds, rewriter *resting) {
  tableau table = tableau_new(self->specimen, self->velocities, speeds);
  bool *is_late = NEW(self->pool, bool, speeds.count); /* a joint's rate fixes its bodies' in any pose */
  for (int i = 0; i < speeds.count && self->mechanism->bodies.count; i++)
    is_late[i] = i >= self->rates.count || !self->mechanism->coordinates.items[i].body_name;
  table.is_late = is_late;
  table.may_rotate = true;
  for (int j = 0; j < table.rows; j++)
    tableau_row(&table, j)[table.columns] = rewrite(resting, self->velocities.items[j]);
  tableau_eliminate(&table, table.rows);
  return reducer_putting(self, speeds, tableau_solve(&table, speeds.items));
}

/* A condition is one on positions if it holds no speed once the rows have given all that they can. */
static bool add_conditions(reducer *self, node_list left) {
  bool solved = false;
  for (int k = 0; k < left.count; k++) solved |= solve_for_state(self, left.items[k]);
  if (solved) return true;
  node_list speeds = reducer_join(self, self->rates, (node_list){0});
  for (int k = 1; k < self->motions.count; k += 2) PUSH(self->pool, speeds, self->motions.items[k]);
  rewriter *resting = reducer_putting(self, speeds, NULL);
  rewriter *moving = given_speeds(self, speeds, resting);
  rewriter *stateless = reducer_putting(self, self->states, NULL);
  node_list on_positions = {0};
  node_list on_rates = {0};
  for (int k = 0; k < left.count; k++) {
    if (last_nonzero(reducer_slopes(self, left.items[k], self->states), self->states.count) >= 0) return false;
    node value = rewrite(moving, rewrite(stateless, left.items[k]));
    if (last_nonzero(reducer_slopes(self, value, speeds), speeds.count) >= 0)
      PUSH(self->pool, on_rates, value);
    else
      PUSH(self->pool, on_positions, rewrite(resting, value));
  }
  return add_rows(self, on_positions, ROW_HOLONOMIC) ||
         (on_positions.count && solve_for_motion(self, on_positions.items[0])) ||
         add_rows(self, on_rates, ROW_NONHOLONOMIC);
}

bool reducer_run(reducer *self) {
  int first_rank = 0;
  node_list left = left_over(self, &first_rank);
  int wanted = left.count;
  int rank = first_rank;
  for (int round = 0; left.count && round < ORDERS; round++) {
    if (!add_conditions(self, left)) return false;
    if (!reducer_meet(self)) {
      specimen_return(self->specimen); /* too few rows may have led it astray */
      if (!reducer_meet(self)) return false;
    }
    left = left_over(self, &rank);
  }
  int spare = self->inversion->inputs.count - self->inversion->track_rows;
  return left.count == 0 && (wanted == 0 || (rank > first_rank && (rank - first_rank >= wanted || spare >= 0)));
}
