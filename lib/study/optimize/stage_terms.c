/* The terms of a stage: bounds, the start, and the switches that cannot be passed. */
#include "base/text.h"
#include "expr/build.h"
#include "expr/import.h"
#include "linear/matrix.h"
#include "study/optimize/kinks.h"
#include "study/optimize/stage.h"

static const double least_new_share = 1e-6; /* of a start's direction, that those before it must leave open */

node stage_take(const stage_builder *builder, node n) { return rewrite(builder->placed, rewrite(builder->defined, n)); }

bool stage_reads(pool *owner, const stage_set *stage, node n, int first, int end) {
  walk walk = {.pool = pool_child(owner), .mask = ON(VAR_WORK)};
  walk_from(&walk, stage->graph, &n, 1);
  bool reads = false;
  for (const node *each = walk.order.items; each < END_OF(walk.order); each++) {
    node_record record = graph_at(stage->graph, *each);
    reads |= record.op == OP_VARIABLE && record.b >= first && record.b < end;
  }
  pool_free(walk.pool);
  return reads;
}

void stage_add(const stage_builder *builder, smooth *function, node value, term_role role, int owner) {
  const stage_set *stage = builder->made;
  bool of_state = !stage_reads(builder->pool, stage, value, stage->at.at_results, stage->at.at_parameters);
  PUSH(builder->pool, function->terms, (smooth_term){value, role, owner, of_state, false, 1});
}

/* A bound on one input or parameter by a number becomes a bound of the unknowns themselves. */
void stage_add_bound(const stage_builder *builder, smooth *function, node excess, int owner) {
  stage_set *stage = builder->made;
  graph *graph = stage->graph;
  entry_list slopes = expr_jacobian(builder->pool, graph, &excess, 1, ON(VAR_WORK), NULL);
  if (function != &stage->path || slopes.count != 1 || slopes.items[0].column < stage->at.at_inputs ||
      !graph_is_constant(graph, slopes.items[0].value) || graph_depends(graph, excess, ON_SWITCH)) {
    stage_add(builder, function, excess, ROLE_BOUND, owner);
    return;
  }
  int at = slopes.items[0].column;
  rewriter *at_zero = rewriter_new(builder->pool, graph, ON(VAR_WORK));
  map_set(&at_zero->done, stage_variable(stage, at), NODE_ZERO);
  double slope = graph_value(graph, slopes.items[0].value),
         edge = -graph_value(graph, rewrite(at_zero, excess)) / slope;
  if (slope > 0 && edge < stage->high[at]) {
    stage->high[at] = edge;
    stage->high_owners[at] = owner;
  } else if (slope < 0 && edge > stage->low[at]) {
    stage->low[at] = edge;
    stage->low_owners[at] = owner;
  }
}

/* An equality of the state alone is differentiated until it reads a result, as a constraint is, and fed back likewise.
 * An elastic program has two bounds in its place. */
void stage_add_equality(const stage_builder *builder, node difference, int owner) {
  stage_set *stage = builder->made;
  const stage_layout *at = &stage->at;
  graph *graph = stage->graph;
  for (int sense = -1; sense <= 1; sense += 2) {
    stage_add(builder, &stage->path, expr_scale(graph, sense, difference), ROLE_BOUND, owner);
    LAST(stage->path.terms).is_dropped = true;
  }
  tangent *in_time = tangent_new(builder->pool, graph, ON(VAR_WORK));
  map_set(&in_time->done, stage_variable(stage, AT_T), NODE_ONE);
  for (int i = AT_Y; i < at->at_results; i++)
    map_set(&in_time->done, stage_variable(stage, i),
            stage_variable(stage, i + (i < AT_Y + at->n ? at->n : at->n + at->states)));
  if (!stage_reads(builder->pool, stage, difference, AT_Y, at->at_parameters)) {
    stage_add(builder, &stage->last, difference, ROLE_EQUATION, owner);
    return;
  }
  for (int order = 0; order < 2 && !stage_reads(builder->pool, stage, difference, at->at_results, at->at_parameters);
       order++) {
    stage_add(builder, &stage->kept, difference, ROLE_EQUATION, owner);
    stage_add(builder, &stage->target, difference, ROLE_EQUATION, NO_OWNER);
    difference = expr_add(graph, tangent_of(in_time, difference), expr_scale(graph, stage_gain(stage), difference));
  }
  stage_add(builder, &stage->path, difference, ROLE_EQUATION, owner);
}

/* ---- Switches ---- */

static const char *term_name(pool *pool, const stage_set *stage, const smooth *function, int row) {
  const smooth_term *term = &function->terms.items[row];
  if (term->owner != NO_OWNER) return stage->problem->conditions.items[term->owner].name;
  if (term->role != ROLE_EQUATION) return "the cost";
  if (row >= stage->at.n + stage->at.states) return "a constraint's slope";
  const label *label = model_state_label(stage->model, stage->sources[row < stage->at.n ? row : stage->at.n + row]);
  return string_format(pool, "the %s `%s`", row < stage->at.n ? "force on" : "rate of", label->name);
}

static const char *switch_name(pool *pool, const stage_set *stage, node switching) {
  LIST(const char *) read = {0};
  for (int i = AT_Y; i < stage->at.count; i++) {
    if (!stage_reads(pool, stage, switching, i, i + 1)) continue;
    bool is_rate = i >= AT_Y + stage->at.n && i < AT_Y + 2 * stage->at.n;
    if (i < stage->at.at_results)
      PUSH(pool, read,
           string_format(pool, "`%s%s`", model_state_label(stage->model, stage->sources[i - AT_Y])->name,
                         is_rate ? "'" : ""));
    if (stage->freedoms[i] >= 0)
      PUSH(pool, read, string_format(pool, "`%s`", stage->problem->freedoms.items[stage->freedoms[i]].name));
  }
  op kind = graph_op(stage->graph, switching);
  text made = {.pool = pool};
  text_add(&made, kind == OP_SIGN    ? "a `sign`, `step` or comparison"
                  : kind == OP_FLOOR ? "a `floor`, `round` or `mod`"
                                     : "a table");
  if (read.count) text_add(&made, " of ");
  for (int k = 0; k < read.count; k++) text_add_listed(&made, read.items[k], k, read.count);
  return text_string(&made);
}

/* A kink passes, and so does a jump at a fixed time, which gets a knot. */
static void refuse_jumps_in(const stage_builder *self, const smooth *function, const double *units) {
  stage_set *stage = self->made;
  node_list roots = {0};
  for (int r = 0; r < function->terms.count; r++) PUSH(self->pool, roots, function->terms.items[r].value);
  node_list switches = kinks_switches(self->pool, stage->graph, roots);
  for (const node *each = switches.items; each < END_OF(switches); each++) {
    bool is_timed = !stage_reads(self->pool, stage, *each, AT_Y, stage->at.count);
    if (function == &stage->path) {
      stage_add(self, &stage->switches, *each, ROLE_EQUATION, NO_OWNER);
      LAST(stage->switches.terms).of_state = !is_timed;
    }
    int row =
        is_timed ? -1 : kinks_find_jump(self->pool, stage->graph, roots, *each, stage->start, units, stage->at.count);
    if (row >= 0)
      fail(pool_trap(self->pool), CDAE_ERROR_MODEL,
           "%s jumps at %s, and `optimize` cannot pass a jump whose time depends on the motion\n"
           "make it smooth: for sign(v), as in dry friction, write tanh(v/0.01)",
           term_name(self->pool, stage, function, row), switch_name(self->pool, stage, *each));
  }
}

/* A corner in a constraint, or a jump of a momentum, calls for an impulse, even at a fixed time. */
static void refuse_impulses(const stage_builder *self, const double *units) {
  const stage_set *stage = self->made;
  const cdae_model *model = stage->model;
  node_list roots = {0};
  for (int r = 0; r < stage->manifold.terms.count; r++) PUSH(self->pool, roots, stage->manifold.terms.items[r].value);
  for (int i = 0; i < model->n; i++) PUSH(self->pool, roots, stage_take(self, model->written.momentum[i]));
  node_list switches = kinks_switches(self->pool, stage->graph, roots);
  for (const node *each = switches.items; each < END_OF(switches); each++) {
    int row = kinks_find_jump(self->pool, stage->graph, roots, *each, stage->start, units, stage->at.count);
    if (row < 0) continue;
    int i = row - stage->manifold.terms.count;
    const label *label = i < 0 ? &model->mechanism->constraints.items[stage->manifold.terms.items[row].owner].label
                               : model_state_label(model, i);
    fail_at(
        pool_trap(self->pool), CDAE_ERROR_MODEL, label->place,
        "%s `%s` at %s takes an impulse, and `optimize` cannot pass that\nmake it smooth, as with `spline` for `table`",
        i < 0 ? "the corner of" : "the jump in the momentum of", label->name, switch_name(self->pool, stage, *each));
  }
}

void stage_refuse_jumps(const stage_builder *builder) {
  const stage_set *stage = builder->made;
  double *units = NEW(builder->pool, double, stage->at.count);
  for (int i = 0; i < stage->at.count; i++)
    units[i] = stage->typical[i] > 0 ? stage->typical[i] : stage->start[i] != 0 ? fabs(stage->start[i]) : 1;
  units[AT_T] = stage->first_until;
  refuse_impulses(builder, units);
  refuse_jumps_in(builder, &stage->path, units);
  refuse_jumps_in(builder, &stage->last, units);
}

/* ---- The start ---- */

static node same_variable(void *graph, variable_kind kind, int index) { return graph_variable(graph, kind, index); }

/* The order in which the starts get their way, as far as the constraints leave them open. */
enum { RANK_HELD, RANK_FREE, RANK_GUESSED, RANK_OF_BODY, RANKS };

typedef struct {
  stage_start start;
  int rank;
  node value, given;
} candidate;
typedef LIST(candidate) candidate_list;

static candidate_list list_candidates(const stage_builder *self) {
  const stage_set *stage = self->made;
  const problem *problem = stage->problem;
  const cdae_model *source = problem->model;
  importer taker = importer_new(self->pool, source->graph, stage->graph, same_variable, stage->graph);
  candidate_list found = {0};
  for (int slot = 0; slot < source->slots.count; slot++) {
    int index = model_start_index(source, slot);
    if (index < 0 || index >= source->first_discrete) continue;
    role role = index < source->first_state ? source->mechanism->coordinates.items[index % source->n].role : ROLE_PLAIN;
    node value = stage_take(self, stage->model->slots.items[slot].value);
    if (role == ROLE_ATTITUDE || graph_depends(stage->graph, value, ON_CHANGING & ~ON(VAR_WORK))) continue;
    start_value given = model_start(source, index);
    int rank = given.held ? RANK_HELD : role == ROLE_CENTRE || index >= source->size ? RANK_OF_BODY : RANK_GUESSED;
    candidate made = {{index, -1, false}, rank, value, stage_take(self, import(&taker, given.value))};
    for (int k = 0; k < problem->freedoms.count; k++)
      if (problem->freedoms.items[k].kind == FREE_START && problem->freedoms.items[k].index == index) {
        made.rank = RANK_FREE;
        made.start.freedom = k;
      }
    PUSH(self->pool, found, made);
  }
  return found;
}

static bool start_can_move(const stage_builder *self, candidate_list candidates) {
  const stage_set *stage = self->made;
  bool moves = false;
  for (const candidate *each = candidates.items; each < END_OF(candidates); each++) {
    node miss = expr_sub(stage->graph, each->value, each->given);
    moves |= each->rank == RANK_FREE || stage_reads(self->pool, stage, miss, stage->at.at_parameters, stage->at.count);
  }
  for (const smooth_term *each = stage->manifold.terms.items; each < END_OF(stage->manifold.terms); each++)
    moves |= stage_reads(self->pool, stage, each->value, stage->at.at_parameters, stage->at.count);
  return moves;
}

static void add_bounds_of_start(const stage_builder *self, const candidate *free) {
  stage_set *stage = self->made;
  const freedom *own = &stage->problem->freedoms.items[free->start.freedom];
  for (int sense = -1; sense <= 1; sense += 2) {
    double edge = sense < 0 ? own->low : own->high;
    node excess =
        expr_scale(stage->graph, sense, expr_sub(stage->graph, free->value, graph_constant(stage->graph, edge)));
    if (isfinite(edge))
      stage_add(self, &stage->first, excess, ROLE_BOUND, stage->problem->conditions.count + free->start.freedom);
  }
}

/* A start that the constraints and the held values decide already cannot be chosen. One that is held, and that they
 * decide by a free parameter, is a condition on that parameter. */
static void add_candidate(const stage_builder *self, candidate *each, bool is_open, bool binds_parameters,
                          double miss) {
  stage_set *stage = self->made;
  graph *graph = stage->graph;
  if (each->rank == RANK_FREE && !is_open)
    fail(pool_trap(self->pool), CDAE_ERROR_USAGE,
         "the start of `%s` cannot be chosen: the constraints and the other starts decide it\n"
         "make one of those a guess, with ~",
         stage->problem->freedoms.items[each->start.freedom].name);
  each->start.is_pinned = is_open && each->rank > RANK_FREE;
  node given = expr_add(graph, each->given, graph_constant(graph, each->start.is_pinned ? miss : 0));
  if (each->rank == RANK_FREE)
    add_bounds_of_start(self, each);
  else if (is_open || (each->rank == RANK_HELD && binds_parameters))
    stage_add(self, &stage->first, expr_sub(graph, each->value, given), ROLE_EQUATION, NO_OWNER);
  if (each->rank == RANK_HELD) return;
  PUSH(self->pool, stage->starts, each->start);
  stage_add(self, &stage->start_values, each->value, ROLE_EQUATION, NO_OWNER);
}

void stage_add_start(const stage_builder *builder) {
  stage_set *stage = builder->made;
  pool *pool = builder->pool;
  candidate_list candidates = list_candidates(builder);
  if (!start_can_move(builder, candidates)) return;
  smooth all = {0};
  for (const smooth_term *each = stage->manifold.terms.items; each < END_OF(stage->manifold.terms); each++) {
    stage_add(builder, &all, each->value, ROLE_EQUATION, NO_OWNER);
    stage_add(builder, &stage->first, each->value, ROLE_EQUATION, NO_OWNER);
  }
  int rows = all.terms.count;
  for (const candidate *each = candidates.items; each < END_OF(candidates); each++)
    stage_add(builder, &all, expr_sub(stage->graph, each->value, each->given), ROLE_EQUATION, NO_OWNER);
  smooth_derive(pool, stage->graph, &stage->engine, stage->at.count, 1, &all);
  const double *misses = smooth_run(&all, 0, stage->start);
  double *units = CLONE(pool, double, stage->typical, stage->at.count);
  matrix directions[2]; /* by y, and by the parameters too */
  for (int k = 0; k < 2; k++) {
    directions[k] = matrix_new(pool, all.terms.count, stage->at.count);
    smooth_directions(&all, stage->start, units, directions[k].values);
    while (matrix_pick_row(directions[k], 0, rows, 1, least_new_share) >= 0) continue;
    for (int i = stage->at.at_parameters; i < stage->at.count; i++)
      units[i] = stage->start[i] != 0 ? fabs(stage->start[i]) : 1;
  }
  for (int rank = 0; rank < RANKS; rank++)
    for (int k = 0; k < candidates.count; k++) {
      if (candidates.items[k].rank != rank) continue;
      bool is_open = matrix_pick_row(directions[0], rows + k, 1, 1, least_new_share) >= 0;
      bool binds = rank == RANK_HELD && matrix_pick_row(directions[1], rows + k, 1, 1, least_new_share) >= 0;
      add_candidate(builder, &candidates.items[k], is_open, binds, misses[rows + k]);
    }
  for (const smooth_term *each = stage->path.terms.items; each < END_OF(stage->path.terms); each++)
    if (each->role == ROLE_BOUND && each->of_state && !each->is_dropped) PUSH(pool, stage->first.terms, *each);
  for (int r = 0; r < stage->kept.terms.count; r++) PUSH(pool, stage->first.terms, stage->kept.terms.items[r]);
  stage->start_moves = true;
}
