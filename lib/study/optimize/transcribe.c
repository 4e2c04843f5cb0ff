/* Lays out a program's unknowns and rows. */
#include "study/optimize/transcribe.h"

#include "study/optimize/condense.h"
#include "study/optimize/transcript.h"

enum { MOST_ITERATIONS = 500, MOST_WARM_ITERATIONS = 150 };
enum { MOST_CONDENSED = 60 }; /* results of one point; beyond these, a sparse factorisation is the faster */
static const double cost_size =
    10; /* as Ipopt sees it, so that the multipliers of one interval are of the order of 1 */
static const double most_shrinking = 0.1; /* of a phase in one solve */
/* Of an interval beside it: how far a jump may move in one solve. A knot that goes further leaves its jump, to serve as
 * a plain one elsewhere. */
static const double jump_play = 0.15;
/* Where the cost leaves an input open, as on a singular arc, its cubics would ring to profit from the method's error.
 * This many accuracies, times the squares of their coefficients' differences, keep them calm. */
static const double calming = 10;
/* A jump that moves all that way pays this many accuracies, so that one which does not matter stays where it is. */
static const double anchoring = 0.5;
static const double tether = 1e-7; /* the weight of the inputs' mean squares while only the misses count */

/* ---- The unknowns ---- */

static void add_unknown(transcript *self, nlp_entry made) { PUSH(self->pool, self->program.unknowns, made); }
/* How far a knot may change the length of its phase in one solve. `is_pinned` is of the phase's start. */
static double play_of(const course *course, int k, double length, bool is_pinned) {
  if (k == course->count)
    return course->stage->until[0] < course->stage->until[1]
               ? (course->is_solved && !is_pinned ? jump_play : 1) * length
               : 0;
  if (course->knots[k].kind != KNOT_FREE) return 0;
  return jump_play * larger(course_length(course, k - 1), course_length(course, k));
}

static void add_times(transcript *self) {
  const course *course = self->course;
  const double *ends = course->stage->until;
  double until = course_until(course);
  for (int k = 0; k <= course->count; k++)
    if (k == 0 || k == course->count || course->knots[k].kind != KNOT_PLAIN) PUSH(self->pool, self->phases, k);
  self->at_times = self->program.unknowns.count;
  for (const int *k = self->phases.items; k < END_OF(self->phases); k++) {
    double t = course->knots[*k].t;
    if (*k == course->count)
      add_unknown(self, (nlp_entry){t, ends[0], ends[1], until, course->until_push});
    else if (course->knots[*k].kind == KNOT_FREE)
      add_unknown(self, (nlp_entry){t, -INFINITY, INFINITY, until, 0});
    else
      add_unknown(self, (nlp_entry){t, t, t, until, 0});
  }
  self->at_lengths = self->program.unknowns.count;
  for (int p = 0; p < self->phases.count - 1; p++) {
    const nlp_entry *start = unknown_at(self, self->at_times + p);
    double length = start[1].value - start->value;
    bool is_pinned = is_fixed(start);
    double play = play_of(course, self->phases.items[p], length, is_pinned) +
                  play_of(course, self->phases.items[p + 1], length, is_pinned);
    nlp_entry made = {length, larger(length - play, most_shrinking * length), length + play, until, 0};
    if (self->phases.count == 2) made.low = 0, made.high = INFINITY;
    if (is_fixed(start) && is_fixed(start + 1)) made.low = made.high = length;
    for (int k = self->phases.items[p]; k < self->phases.items[p + 1]; k++) {
      self->phase_of[k] = p;
      self->intervals[k].offset = (course->knots[k].t - start->value) / length;
      self->intervals[k].share = course_length(course, k) / length;
    }
    bool has_jump = course->knots[self->phases.items[p]].kind == KNOT_FREE ||
                    course->knots[self->phases.items[p + 1]].kind == KNOT_FREE;
    if (has_jump)
      PUSH(self->pool, self->springs,
           (struct spring){self->program.unknowns.count, length,
                           anchoring * self->how->accuracy * self->how->units->cost / (play * play)});
    add_unknown(self, made);
  }
}

static void add_blocks(transcript *self) {
  const course *course = self->course;
  const stage_set *stage = course->stage;
  const stage_layout *at = &stage->at;
  self->at_blocks = self->program.unknowns.count;
  for (int k = 0; k < course->count; k++)
    for (int i = 0; i < course->width; i++) {
      int inputs = course_input_at(at, 0);
      int entry = i < at->size ? AT_Y + i
                  : i < inputs ? at->at_results + (i - at->size) % at->results
                               : at->at_inputs + (i - inputs) / COEFFICIENTS;
      nlp_entry made = {course_block(course, k)[i], stage->low[entry], stage->high[entry],
                        self->how->units->variables[entry], course->pushes[(long)k * course->width + i]};
      if (k == 0 && i < at->size && !stage->start_moves) made.value = made.low = made.high = stage->start[entry];
      add_unknown(self, made);
    }
  self->at_misses = self->program.unknowns.count;
}

static void add_quadratic(transcript *self, int row, int column, double value) {
  PUSH(self->pool, self->quadratic, (struct coefficient){{row, column}, value});
}

static void calm_inputs(transcript *self) {
  const course *course = self->course;
  const stage_layout *at = &course->stage->at;
  for (int k = 0; k < course->count; k++)
    for (int i = 0; i < at->inputs; i++) {
      int first = unknown_of(self, k, LOCAL_BLOCK + course_input_at(at, i));
      double size = 2 * self->how->units->cost * course_length(course, k) / course_until(course) /
                    pow(unknown_at(self, first)->unit, 2);
      double weight = calming * self->how->accuracy * size;
      for (int j = 0; j < COEFFICIENTS; j++) {
        add_quadratic(self, first + j, first + j,
                      (j % (COEFFICIENTS - 1) ? 2 : 1) * weight + (self->how->cost_weight == 0) * tether * size);
        if (j) add_quadratic(self, first + j, first + j - 1, -weight);
      }
    }
}

/* ---- The rows ---- */

static void add_linear(transcript *self, int column, double value) {
  PUSH(self->pool, self->linear, (struct coefficient){{self->program.rows.count - 1, column}, value});
}

static void add_row(transcript *self, int kind, int k, int point, int r) {
  const course *course = self->course;
  const smooth_term *term = &self->series[kind].element.function->terms.items[r];
  const double *dual = dual_of(self, kind, k, point, r);
  bool is_equation = term->role == ROLE_EQUATION, has_owner = term->owner != NO_OWNER;
  double margin =
      kind == PATH && has_owner ? course->margins[k * course->stage->problem->conditions.count + term->owner] : 0;
  PUSH(self->pool, self->program.rows,
       (nlp_entry){0, is_equation ? 0 : -INFINITY, -margin, term->size, dual ? *dual : 0});
  if (kind == LINK) add_linear(self, unknown_of(self, k + 1, LOCAL_BLOCK + r), -1);
  if (!has_owner || self->how->miss_weight == 0) return;
  /* The rows of a bound share one miss. An equation has its own two, for too much and too little. */
  for (int side = 0; side <= is_equation; side++) {
    int miss = is_equation ? 0 : self->misses[term->owner];
    if (!miss) {
      miss = self->program.unknowns.count;
      add_unknown(self, (nlp_entry){0, 0, INFINITY, 1, -miss_price(self)});
      PUSH(self->pool, self->miss_owners, term->owner);
    }
    if (!is_equation) self->misses[term->owner] = miss;
    add_linear(self, miss, side ? term->size : -term->size);
  }
}

static void add_series(transcript *self, int kind, element element, int first, int end) {
  nlp *program = &self->program;
  for (int r = 0; r < element.function->terms.count; r++)
    if (element.function->terms.items[r].role == ROLE_COST) element.weights[r] = self->how->cost_weight;
  self->series[kind] =
      (series){element, first, end, program->rows.count, program->jacobian.count, program->hessian.count};
  for (int k = first; k < end; k++) {
    for (const position *each = element.jacobian.items; each < END_OF(element.jacobian); each++)
      PUSH(self->pool, program->jacobian,
           (position){program->rows.count + each->row, unknown_of(self, k, each->column)});
    for (const position *each = element.hessian.items; each < END_OF(element.hessian); each++) {
      int i = unknown_of(self, k, each->row), j = unknown_of(self, k, each->column);
      PUSH(self->pool, program->hessian, (position){i > j ? i : j, i > j ? j : i});
    }
    for (int r = 0; r < element.row_count; r++)
      add_row(self, kind, k, element.sources[r].row, element.sources[r].column);
  }
}

static void add_rows(transcript *self) {
  const stage_set *stage = self->course->stage;
  pool *pool = self->pool;
  int count = self->course->count;
  bool times_move = false, is_elastic = self->how->miss_weight > 0;
  for (int i = self->at_lengths; i < self->at_blocks; i++) times_move |= !is_fixed(unknown_at(self, i));
  chain *chain = chain_new(pool, &stage->at, times_move);
  add_series(self, PATH, element_new(pool, chain, &stage->path, 0, POINTS, is_elastic), 0, count);
  add_series(self, LINK, element_new(pool, chain, &stage->link, POINTS - 1, POINTS, is_elastic), 0, count - 1);
  add_series(self, FIRST, element_new(pool, chain, &stage->first, 0, 1, is_elastic), 0, 1);
  add_series(self, LAST_POINT, element_new(pool, chain, &stage->last, POINTS - 1, POINTS, is_elastic), count - 1,
             count);
  for (int p = 0; p < self->phases.count - 1; p++) {
    if (is_fixed(unknown_at(self, self->at_lengths + p))) continue;
    PUSH(pool, self->program.rows, (nlp_entry){.unit = course_until(self->course)});
    add_linear(self, self->at_times + p, 1);
    add_linear(self, self->at_lengths + p, 1);
    add_linear(self, self->at_times + p + 1, -1);
  }
  for (int k = 0; k < self->linear.count; k++) PUSH(pool, self->program.jacobian, self->linear.items[k].at);
  for (int k = 0; k < self->quadratic.count; k++) PUSH(pool, self->program.hessian, self->quadratic.items[k].at);
}

/* Each interval's results follow from its dynamics. */
static group_list list_groups(const transcript *self) {
  const series *path = &self->series[PATH];
  const stage_layout *at = &self->course->stage->at;
  group_list groups = {0};
  for (int k = 0; k < self->course->count && at->results <= MOST_CONDENSED; k++) {
    nlp_group made = {.first = unknown_of(self, k, LOCAL_BLOCK + at->size)};
    for (int r = 0; r < path->element.row_count; r++)
      if (path->element.sources[r].column < at->results)
        PUSH(self->pool, made.rows, path->row + k * path->element.row_count + r);
    PUSH(self->pool, groups, made);
  }
  return groups;
}

nlp_outcome transcribe_and_solve(course *course, const transcription *how) {
  pool *pool = pool_child(course->pool);
  const stage_set *stage = course->stage;
  const stage_layout *at = &stage->at;
  transcript self = {pool,
                     course,
                     how,
                     .phase_of = NEW(pool, int, course->count),
                     .intervals = NEW(pool, interval, course->count),
                     .locals = LOCAL_BLOCK + course->width + at->parameters,
                     .misses = NEW(pool, int, course_owners(course))};
  self.program = (nlp){.cost_unit = how->units->cost / cost_size,
                       .tolerance = how->tolerance,
                       .barrier = how->barrier,
                       .is_nearly_convex = how->condenses,
                       .most_iterations = how->barrier > 0 ? MOST_WARM_ITERATIONS : MOST_ITERATIONS};
  transcript_connect(&self);
  self.gradient = NEW(pool, double, 2L * self.locals);
  for (int k = 0; k < course->count; k++) self.intervals[k].x = self.gradient + self.locals;
  for (int i = at->at_parameters; i < at->count; i++)
    add_unknown(&self, (nlp_entry){course->parameters[i - at->at_parameters], stage->low[i], stage->high[i],
                                   how->units->variables[i], course->parameter_pushes[i - at->at_parameters]});
  add_times(&self);
  add_blocks(&self);
  calm_inputs(&self);
  for (const struct spring *each = self.springs.items; each < END_OF(self.springs); each++)
    add_quadratic(&self, each->unknown, each->unknown, each->stiffness);
  add_rows(&self);
  if (how->barrier > 0) transcript_find_costates(&self);
  nlp_outcome outcome =
      how->condenses ? condensed_solve(pool, &self.program, list_groups(&self)) : ipopt_solve(pool, &self.program);
  transcript_take_answer(&self);
  course->is_solved = outcome == NLP_SOLVED;
  pool_free(pool);
  return outcome;
}
