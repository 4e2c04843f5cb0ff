/* An assembly brings each tier of unknowns u as near to its targets as the rows r(u) = 0 and the earlier tiers allow.
 * So for each tier in turn, u - target + J^T multipliers = 0. This differentiates those conditions (Fiacco, 1976):
 *     du - d(target) + d(J^T) multipliers + J^T d(multipliers) = 0,    dr = 0.
 * Steps of linear/squares.h solve them whatever the rank, and are repeated until its damping has left no trace. */
#include "solve/sensitivity/tangent_start.h"

#include "solve/dynamics/saddle.h"

/* After the tiers of continuation.h: the model's own guesses, those with no mass, and what only follows. */
enum { RANK_FIXED = TIER_HELD, RANK_PLAIN = TIER_BODY + 1, RANK_BALANCED, RANK_FOLLOWS };
enum { MOST_STEPS = 20 };

/* As in continuation.c and start.c. The tier's own weight is a little high, for a guess that is equally near to many
 * points, such as the centre of a circle. */
static const double damping = 1e-7, later_weight = 1e-11, own_weight = 1 + 1e-8, held_share = 1e-6;

/* As shares of the changes: a step that is rounding, and what a step or a row may be left with. */
static const double settled = 1e-14, allowed = 1e-6;
static const double least_change = 1e-3; /* a share of u, for the same share of the value: what counts as a change */

typedef struct {
  bool rates;
  const continuation *path; /* NULL without bodies */
  const double *active;     /* of each constraint row */
  differential *extras;     /* of their values */
  int *places;              /* of each unknown, among the variables */
  int *ranks;
  squares *squares;
  kernel *kernel; /* the entries of J, and then those of the curvature */
  double *entries;
  differential *differential; /* of r, and then of J^T multipliers */
  double *misses, *targets;   /* target - u of each unknown; the rows of the targets */
  double *found, *residuals, *pull, *step;
} level;

struct tangent_start {
  pool *pool;
  workspace *ws;
  changes *changes; /* with more work variables: the extras, and then the multipliers */
  double *x, *multipliers;
  int first_multiplier;
  level levels[2];
};

static const variable_kind given_kinds[] = {VAR_TIME, VAR_PARAMETER, VAR_HELD, VAR_DISCRETE};

static void make_level(tangent_start *self, level *made) {
  workspace *ws = self->ws;
  pool *scratch = workspace_scratch(ws);
  const layout *variables = &self->changes->layout;
  variable_kind kind = made->rates ? VAR_RATE : VAR_COORDINATE;
  int extras = made->path ? made->path->extras : 0;
  int size = ws->n + extras;
  node_list rows = {0};
  nodes_append(scratch, &rows, made->rates ? ws->model->live.violation_rate : ws->model->live.violation, ws->m);
  if (extras) nodes_append(scratch, &rows, made->path->rows, extras);
  layout columns = {.start[VAR_WORK] = ws->n};
  unsigned unknowns = ON(kind) | ON(VAR_WORK);
  entry_list jacobian = expr_jacobian(scratch, ws->graph, rows.items, rows.count, unknowns, &columns);
  node *gradient = NEW(scratch, node, size);
  entries_multiply(ws->graph, &jacobian, true,
                   variables_of(scratch, ws->graph, VAR_WORK, self->first_multiplier, rows.count), gradient);
  entry_list curvature = expr_jacobian(scratch, ws->graph, gradient, made->rates ? 0 : size, unknowns, &columns);
  pattern positions = {0};
  pattern_append(self->pool, &positions, &jacobian, 0);
  made->squares = squares_new(self->pool, rows.count, size, positions);
  node_list entries = {0};
  nodes_append_entries(scratch, &entries, &jacobian);
  for (const entry *each = curvature.items; each < END_OF(curvature); each++) {
    if (each->column > each->row) continue;
    PUSH(self->pool, made->squares->curvature, (position){each->row, each->column});
    PUSH(scratch, entries, each->value);
  }
  squares_analyse(made->squares);
  made->kernel = kernel_new(self->pool, &ws->engine,
                            tape_build(self->pool, ws->graph, variables, entries.items, entries.count), false);
  made->entries = NEW(self->pool, double, entries.count);
  made->residuals = NEW(self->pool, double, rows.count);
  nodes_append(scratch, &rows, gradient, size);
  made->differential =
      differential_new(self->pool, &ws->engine, ws->graph, self->changes, rows.items, rows.count, false);
  made->extras = differential_new(self->pool, &ws->engine, ws->graph, self->changes, extras ? made->path->values : NULL,
                                  extras, false);
  made->found = NEW(self->pool, double, rows.count * self->changes->width);
  made->targets = NEW(self->pool, double, size * self->changes->width);
  made->misses = NEW(self->pool, double, size);
  made->pull = NEW(self->pool, double, size);
  made->step = NEW(self->pool, double, size);
  made->ranks = NEW(self->pool, int, size);
  made->places = NEW(self->pool, int, size);
  for (int i = 0; i < size; i++)
    made->places[i] = i < ws->n ? variables->start[kind] + i : variables->start[VAR_WORK] + i - ws->n;
}

tangent_start *tangent_start_new(pool *pool, assembler *assembler, const changes *given) {
  tangent_start *made = NEW(pool, tangent_start, 1);
  workspace *ws = assembler_workspace(assembler);
  const continuation *path = assembler_level(assembler, false);
  int extras = path ? path->extras : 0; /* the rates have no more */
  layout layout = ws->model->layout;
  for (int kind = VAR_WORK + 1; kind <= VAR_KINDS; kind++)
    layout.start[kind] = layout.start[VAR_WORK] + 2 * extras + ws->m;
  *made = (tangent_start){pool, ws, changes_new(pool, &layout, (int)given->width),
                          NEW(pool, double, layout.start[VAR_KINDS]), .first_multiplier = extras};
  made->multipliers = made->x + layout.start[VAR_WORK] + extras;
  changes_allow(made->changes, VAR_COORDINATE, 0, ws->size);
  changes_allow(made->changes, VAR_WORK, 0, extras);
  for (const variable_kind *kind = given_kinds; kind < given_kinds + COUNT_OF(given_kinds); kind++)
    COPY(made->changes->varies + layout.start[*kind], given->varies + given->layout.start[*kind],
         layout_count(&layout, *kind));
  for (int rates = 0; rates < 2; rates++) {
    made->levels[rates] =
        (level){.rates = rates, .path = assembler_level(assembler, rates), .active = assembler_rows(assembler, rates)};
    make_level(made, &made->levels[rates]);
  }
  return made;
}

static double *row_of(const tangent_start *self, const level *level, int unknown) {
  return self->changes->rows + level->places[unknown] * self->changes->width;
}

static int rank_of(const tangent_start *self, const level *level, const assembly *assembly, int unknown) {
  const workspace *ws = self->ws;
  if (!level->path || (unknown < ws->n && ws->model->mechanism->coordinates.items[unknown].role == ROLE_PLAIN))
    return assembly->held[unknown + (level->rates ? ws->n : 0)]           ? RANK_FIXED
           : ws->model->mechanism->coordinates.items[unknown].is_balanced ? RANK_BALANCED
                                                                          : RANK_PLAIN;
  tier own = level->path->tiers[unknown];
  return own <= TIER_HELD ? RANK_FIXED : own > TIER_BODY ? RANK_FOLLOWS : (int)own;
}

/* Takes the problem as the assembly has left it. Each unknown first changes as its target does. */
static void pose_problem(tangent_start *self, level *level, const start_changes *request) {
  const workspace *ws = self->ws;
  const continuation *path = level->path;
  long width = self->changes->width;
  for (int i = 0; i < level->squares->columns; i++) {
    int index = path ? assembler_start_index(path, i) : i + (level->rates ? ws->n : 0);
    level->ranks[i] = rank_of(self, level, request->assembly, i);
    bool is_plain = level->ranks[i] == RANK_PLAIN || level->ranks[i] == RANK_BALANCED;
    level->squares->units[i] = path && !is_plain ? path->search->squares->units[i] : 1;
    if (path && i >= ws->n) self->x[level->places[i]] = path->search->u[i];
    level->misses[i] = (path ? path->search->target[i] : request->assembly->wanted[index]) - self->x[level->places[i]];
    double *target = level->targets + i * width;
    bool is_ignored = path && i >= ws->n && path->ignored[ws->m + i - ws->n];
    bool stays = request->from && i >= ws->n && level->ranks[i] != RANK_FIXED;
    if (!stays) ZERO(target, width);
    if (!stays && index >= 0) COPY(target, request->wanted + index * width, width);
    COPY(row_of(self, level, i), target, width);
    bool has_no_say = level->ranks[i] == RANK_FOLLOWS || is_ignored;
    for (int d = 0; d < request->count && has_no_say && index >= 0 && !request->from; d++)
      if (request->starts[d] == index)
        fail(pool_trap(self->pool), CDAE_ERROR_USAGE,
             "there is no derivative by `%s`, since that value is not given and only follows the others\n"
             "give it a start, or choose a joint's coordinate",
             request->names[d]);
  }
}

static void scale_rows(const tangent_start *self, const level *level) {
  squares *squares = level->squares;
  const workspace *ws = self->ws;
  ZERO(squares->sizes, squares->rows);
  for (int k = 0; k < squares->pattern.count; k++) {
    position each = squares->pattern.items[k];
    double share = !level->path && level->ranks[each.column] == RANK_FIXED ? held_share : 1;
    squares->sizes[each.row] =
        larger(share * fabs(level->entries[k]) * squares->units[each.column], squares->sizes[each.row]);
  }
  for (int j = 0; j < squares->rows; j++)
    if (squares->sizes[j] == 0 || (j < ws->m ? level->active[j] == 0 : level->path && level->path->ignored[j]))
      squares->sizes[j] = INFINITY;
}

static bool factor(const tangent_start *self, const level *level) {
  squares *squares = level->squares;
  kernel_run(level->kernel, self->x, level->entries);
  bool factored = squares_factor(squares, level->entries, level->entries + squares->pattern.count, damping);
  lu_check_memory(squares->lu);
  return factored;
}

/* Finds the tier's multipliers, and factors the matrix with their curvature. */
static bool prepare(tangent_start *self, const level *level, int rank) {
  squares *squares = level->squares;
  for (int i = 0; i < squares->columns; i++) {
    squares->weights[i] = level->ranks[i] < rank ? 0 : level->ranks[i] == rank ? own_weight : later_weight;
    level->pull[i] = level->ranks[i] == rank ? level->misses[i] : 0;
  }
  ZERO(self->multipliers, squares->rows);
  if (!factor(self, level)) return false;
  if (largest_size(level->pull, squares->columns) == 0) return true;
  squares_solve(squares, NULL, level->pull, level->step);
  for (int j = 0; j < squares->rows; j++)
    self->multipliers[j] = squares->solution[squares->columns + j] / (squares->a * squares->sizes[j]);
  return level->rates || factor(self, level);
}

/* What counts as the size of a direction's changes, in units. */
static double size_of_changes(const tangent_start *self, const level *level, const start_changes *request, int d) {
  double size = 0;
  for (int i = 0; i < level->squares->columns; i++) {
    double least = least_change * fabs(self->x[level->places[i]]) / request->sizes[d];
    size = larger(larger(fabs(row_of(self, level, i)[d]), least) / level->squares->units[i], size);
  }
  return larger(size, DBL_EPSILON / request->sizes[d]);
}

/* One step in one direction. Returns the largest of the tier's own, or if it is the last of any, in units. */
static double take_step(tangent_start *self, const level *level, int rank, int d) {
  squares *squares = level->squares;
  long width = self->changes->width;
  for (int j = 0; j < squares->rows; j++) level->residuals[j] = level->found[j * width + d];
  for (int i = 0; i < squares->columns; i++) {
    double miss = level->ranks[i] == rank ? level->targets[i * width + d] - row_of(self, level, i)[d] : 0;
    level->pull[i] = miss - squares->units[i] * squares->units[i] * level->found[(squares->rows + i) * width + d];
  }
  squares_solve(squares, level->residuals, level->pull, level->step);
  double largest = 0;
  for (int i = 0; i < squares->columns; i++) {
    row_of(self, level, i)[d] += level->step[i];
    if (level->ranks[i] == rank || rank >= RANK_PLAIN)
      largest = larger(fabs(level->step[i]) / squares->units[i], largest);
  }
  return all_finite(level->step, squares->columns) ? largest : INFINITY;
}

/* Returns a direction whose steps do not vanish, or -1. */
static int solve_tier(tangent_start *self, const level *level, const start_changes *request, int rank) {
  if (!prepare(self, level, rank)) return 0;
  double last = INFINITY;
  for (int count = 0;; count++) {
    differential_run(level->differential, self->x, level->found);
    double largest = 0;
    int worst = -1;
    for (int d = 0; d < request->count; d++) {
      double share = take_step(self, level, rank, d) / size_of_changes(self, level, request, d);
      if (!(share <= largest)) worst = d, largest = isnan(share) ? INFINITY : share;
    }
    if (largest <= settled || (largest <= allowed && largest > last / 2)) return -1;
    if (count == MOST_STEPS) return largest <= allowed ? -1 : worst;
    last = largest;
  }
}

static void refuse_unmet(tangent_start *self, const level *level, const start_changes *request) {
  const workspace *ws = self->ws;
  const squares *squares = level->squares;
  differential_run(level->differential, self->x, level->found);
  for (int d = 0; d < request->count; d++) {
    double bound = allowed * size_of_changes(self, level, request, d);
    pool *scratch = NULL;
    bool *missed = NULL;
    for (int j = 0; j < squares->rows; j++) {
      if (isinf(squares->sizes[j]) || fabs(level->found[j * self->changes->width + d]) <= bound * squares->sizes[j])
        continue;
      if (!missed) missed = NEW(scratch = workspace_scratch(self->ws), bool, squares->rows);
      missed[j] = true;
    }
    if (!missed) continue;
    const char *rows = model_row_names(ws->model, scratch, missed);
    fail(pool_trap(self->pool), CDAE_ERROR_START,
         "there is no derivative by `%s`: after any change of that, the start%s cannot meet %s\n"
         "write `~` for a held value that may follow it; or else redundant constraints leave it no room",
         request->names[d], level->rates ? "'s rates" : "", *rows ? rows : "the bodies' held values");
  }
}

static void solve_level(tangent_start *self, level *level, const start_changes *request) {
  pose_problem(self, level, request);
  if (!level->squares->rows) return;
  kernel_run(level->kernel, self->x, level->entries);
  scale_rows(self, level);
  int unsettled = -1;
  for (int rank = TIER_GUESSED; rank <= RANK_BALANCED; rank++) {
    bool any = rank == RANK_PLAIN;
    for (int i = 0; i < level->squares->columns; i++) any |= level->ranks[i] == rank;
    int found = any ? solve_tier(self, level, request, rank) : -1;
    if (found >= 0) unsettled = found;
  }
  if (!request->from) refuse_unmet(self, level, request);
  if (unsettled >= 0)
    fail(pool_trap(self->pool), CDAE_ERROR_START,
         "there is no derivative by `%s`: the start is a singular position, or many are equally near to the guesses\n"
         "hold more values, or guess closer",
         request->names[unsettled]);
}

const double *tangent_start_find(tangent_start *self, const start_changes *request) {
  const workspace *ws = self->ws;
  changes *changes = self->changes;
  COPY(self->x, ws->x, changes->layout.start[VAR_WORK]);
  for (const variable_kind *kind = given_kinds; kind < given_kinds + COUNT_OF(given_kinds); kind++)
    COPY(changes_of(changes, *kind, 0), changes_of(request->given, *kind, 0),
         layout_count(&changes->layout, *kind) * changes->width);
  double *y = changes_of(changes, VAR_COORDINATE, 0);
  if (request->from) { /* an extra that is not held aims at the value that it had */
    COPY(y, request->from, ws->size * changes->width);
    COPY(self->x + changes->layout.start[VAR_COORDINATE], request->assembly->from, ws->size);
    for (level *each = self->levels; each < self->levels + 2; each++)
      differential_run(each->extras, self->x, each->targets + ws->n * changes->width);
    COPY(self->x + changes->layout.start[VAR_COORDINATE], ws->y, ws->size);
  }
  COPY(y, request->wanted, ws->size * changes->width);
  for (int rates = 0; rates < 2; rates++) solve_level(self, &self->levels[rates], request);
  return y;
}
