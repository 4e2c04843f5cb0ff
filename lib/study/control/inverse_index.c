/* Puts what index reduction finds into the mechanism of inverse dynamics. */
#include "base/text.h"
#include "expr/build.h"
#include "expr/import.h"
#include "study/control/reducer.h"

/* Of the specimen: no round numbers, and each earlier than the last, in case the path has left the reach by then. */
static const double times[] = {0.3719, 0.02113, 0};

/* Raises each track's order to what `value` needs, when that is differentiated `more` times. Returns the first track
 * that it holds. */
static int note_orders(reducer *self, node value, int more) {
  const node *slopes = reducer_slopes(self, value, self->offsets);
  int first = 0;
  for (int k = self->inversion->track_rows - 1; k >= 0; k--) {
    int highest = last_nonzero(slopes + (long)ORDERS * k, ORDERS);
    if (highest >= 0) first = k;
    if (highest >= 0 && highest + more > self->inversion->orders[k]) self->inversion->orders[k] = highest + more;
  }
  return first;
}

static node without_offset(void *graph, variable_kind kind, int index) {
  return kind == VAR_WORK ? NODE_ZERO : graph_variable(graph, kind, index);
}

static void adopt(reducer *self) {
  mechanism *mechanism = self->mechanism;
  inversion *made = self->inversion;
  importer home = importer_new(self->pool, self->graph, mechanism->graph, without_offset, mechanism->graph);
  int first_track = mechanism->constraints.count - made->track_rows;
  bool moves = false;
  for (int i = self->states.count; i < self->integrated.count; i++) moves |= self->formulas[i] != NO_NODE;
  for (int k = 0; k < made->track_rows && moves; k++) {
    condition row = self->rows.items[self->first_hidden - made->track_rows + k];
    row.value = rewrite(self->closing, row.value);
    note_orders(self, row.value, row.kind == ROW_HOLONOMIC ? 2 : 1);
    mechanism->constraints.items[first_track + k].value =
        import(&home, expr_scale(self->graph, made->track_scale, row.value));
  }
  for (int j = self->first_hidden; j < self->rows.count; j++) {
    condition row = self->rows.items[j];
    row.value = rewrite(self->closing, row.value);
    label track =
        mechanism->constraints.items[first_track + note_orders(self, row.value, row.kind == ROW_HOLONOMIC ? 2 : 1)]
            .label;
    track.name = string_format(mechanism->pool, "what %s implies", track.name);
    node value = expr_scale(self->graph, made->track_scale, row.value);
    PUSH(mechanism->pool, mechanism->constraints,
         (constraint){.label = track, .value = import(&home, value), .kind = row.kind, .hidden = true});
    made->hidden_rows++;
  }
  UNSHARE(mechanism->pool, mechanism->states);
  UNSHARE(mechanism->pool, mechanism->motions);
  for (int i = 0; i < self->integrated.count; i++) {
    if (self->formulas[i] == NO_NODE) continue;
    node formula = rewrite(self->closing, self->formulas[i]);
    note_orders(self, formula, 1);
    state_variable *state = state_or_motion(mechanism, i);
    state->has_formula = true;
    state->formula = import(&home, formula);
    if (!reducer_must_obey(self, i)) continue;
    node miss = expr_sub(self->graph, state->rate, tangent_of(self->in_time, formula));
    PUSH(mechanism->pool, made->state_misses, import(&home, miss));
  }
}

/* Of the starts that were held, keeps as many as the rows leave open. Returns which variables they leave open. */
static const bool *keep_starts(reducer *self, const mechanism *original, bool of_rates) {
  mechanism *mechanism = self->mechanism;
  node_list known = of_rates ? self->velocities : self->positions;
  node_list variables = of_rates ? self->rates : self->coordinates;
  node_list rows = reducer_join(self, known, (node_list){0});
  LIST(start_value *) starts = {0};
  for (int i = 0; i < variables.count; i++) {
    const coordinate *was = &original->coordinates.items[i];
    if (!(of_rates ? was->rate : was->position).held) continue;
    PUSH(self->pool, rows, variables.items[i]);
    coordinate *each = &mechanism->coordinates.items[i];
    PUSH(self->pool, starts, of_rates ? &each->rate : &each->position);
  }
  for (int k = 0; k < original->derived_values.count; k++) {
    derived_value *each = &mechanism->derived_values.items[k];
    if (!original->derived_values.items[k].start.held ||
        graph_depends(self->graph, each->value, ON(VAR_RATE)) != of_rates)
      continue;
    PUSH(self->pool, rows, each->value);
    PUSH(self->pool, starts, &each->start);
  }
  tableau table = tableau_new(self->specimen, rows, variables);
  tableau_eliminate(&table, known.count);
  bool *open = NEW(mechanism->pool, bool, variables.count);
  for (int i = 0; i < variables.count; i++) open[i] = !table.is_pivoted[i];
  tableau_eliminate(&table, table.rows);
  for (int k = 0; k < starts.count; k++) starts.items[k]->held = table.pivot_of[known.count + k] >= 0;
  return open;
}

/* Does nothing if the inputs fix the whole motion at once. */
static void finish(reducer *self, const mechanism *was) {
  inversion *made = self->inversion;
  const constraint *tracks = END_OF(self->mechanism->constraints) - made->track_rows;
  made->tracks = NEW(self->mechanism->pool, node, made->track_rows);
  for (int k = 0; k < made->track_rows; k++) {
    made->orders[k] = tracks[k].kind == ROW_HOLONOMIC ? 2 : 1;
    made->tracks[k] = tracks[k].value;
  }
  adopt(self);
  const bool *open_rates = keep_starts(self, was, true);
  bool any = made->hidden_rows || made->state_misses.count;
  for (int i = 0; i < self->rates.count; i++) any |= open_rates[i];
  if (any) made->is_open = keep_starts(self, was, false);
}

static bool is_worth_reducing(const mechanism *mechanism, const inversion *made) {
  for (int j = 0; j < mechanism->constraints.count; j++)
    if (mechanism->constraints.items[j].holds == ROW_WHILE) return false;
  int n = mechanism->coordinates.count;
  bool may_be_open = made->firm_rows != n;
  return n > 0 && n <= MOST_REDUCED_COORDINATES && (may_be_open || mechanism->states.count || mechanism->motions.count);
}

void inverse_reduce_index(const mechanism *was, mechanism *mechanism, inversion *made) {
  made->orders = NEW(mechanism->pool, int, made->track_rows);
  bool done = !is_worth_reducing(mechanism, made);
  for (int k = 0; k < COUNT_OF(times) && !done; k++) {
    pool *scratch = pool_child(mechanism->pool);
    reducer self = reducer_new(scratch, mechanism, made, times[k]);
    done = reducer_meet(&self);
    if (done && reducer_run(&self)) {
      finish(&self, was);
    }
    pool_free(scratch);
  }
}
