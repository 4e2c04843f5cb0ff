/* Evaluates a program, and reads its answer. */
#include "study/optimize/transcript.h"

static const double vanished_share = 1e-5; /* of the duration: so short a phase need not shrink further */

static void give_values(void *user, const double *x, double *cost, double *rows) {
  const transcript *self = user;
  for (const series *each = self->series; each < self->series + ELEMENTS; each++)
    for (int k = each->first; k < each->end; k++)
      element_values(&each->element, gather(self, k, x), cost,
                     rows + each->row + (long)(k - each->first) * each->element.row_count);
  for (const struct coefficient *each = self->linear.items; each < END_OF(self->linear); each++)
    rows[each->at.row] += each->value * x[each->at.column];
  for (const struct coefficient *each = self->quadratic.items; each < END_OF(self->quadratic); each++)
    *cost += (each->at.row == each->at.column ? 0.5 : 1) * each->value * x[each->at.row] * x[each->at.column];
  for (int i = self->at_misses; i < self->program.unknowns.count; i++) *cost += miss_price(self) * x[i];
  for (const struct spring *each = self->springs.items; each < END_OF(self->springs); each++)
    *cost +=
        each->stiffness * each->rest * (each->rest / 2 - x[each->unknown]); /* its square term is among the others */
}

static void give_slopes(void *user, const double *x, double *gradient, double *jacobian) {
  const transcript *self = user;
  for (const series *each = self->series; each < self->series + ELEMENTS; each++)
    for (int k = each->first; k < each->end; k++) {
      ZERO(self->gradient, self->locals);
      element_slopes(&each->element, gather(self, k, x), self->gradient,
                     jacobian + each->slope + (long)(k - each->first) * each->element.jacobian.count);
      for (int local = 0; local < self->locals; local++) gradient[unknown_of(self, k, local)] += self->gradient[local];
    }
  jacobian += self->program.jacobian.count - self->linear.count;
  for (int k = 0; k < self->linear.count; k++) jacobian[k] = self->linear.items[k].value;
  for (const struct coefficient *each = self->quadratic.items; each < END_OF(self->quadratic); each++) {
    gradient[each->at.row] += each->value * x[each->at.column];
    if (each->at.row != each->at.column) gradient[each->at.column] += each->value * x[each->at.row];
  }
  for (int i = self->at_misses; i < self->program.unknowns.count; i++) gradient[i] = miss_price(self);
  for (const struct spring *each = self->springs.items; each < END_OF(self->springs); each++)
    gradient[each->unknown] -= each->stiffness * each->rest;
}

static void give_bends(void *user, const double *x, double cost_weight, const double *duals, double *hessian) {
  const transcript *self = user;
  for (const series *each = self->series; each < self->series + ELEMENTS; each++)
    for (long k = each->first; k < each->end && each->element.hessian.count; k++)
      element_bends(&each->element, gather(self, (int)k, x), cost_weight,
                    duals + each->row + (k - each->first) * each->element.row_count,
                    hessian + each->bend + (k - each->first) * each->element.hessian.count);
  hessian += self->program.hessian.count - self->quadratic.count;
  for (int k = 0; k < self->quadratic.count; k++) hessian[k] = cost_weight * self->quadratic.items[k].value;
}

static bool goes_on(void *user, double cost, double violation) {
  const transcription *how = ((const transcript *)user)->how;
  return how->goes_on(how->user, cost, violation);
}

void transcript_connect(transcript *self) {
  self->program.user = self;
  self->program.values = give_values;
  self->program.slopes = give_slopes;
  self->program.bends = give_bends;
  self->program.goes_on = goes_on;
}

/* The multipliers of the links, which are the costates, follow backwards from those of the other rows: they make the
 * Lagrangian stationary in each interval's first state. */
void transcript_find_costates(transcript *self) {
  nlp *program = &self->program;
  const series *links = &self->series[LINK];
  int n = program->unknowns.count, size = links->element.row_count, entries = links->element.jacobian.count;
  double *x = NEW(self->pool, double, n), *sums = NEW(self->pool, double, n),
         *slopes = NEW(self->pool, double, program->jacobian.count);
  for (int i = 0; i < n; i++) x[i] = unknown_at(self, i)->value;
  give_slopes(self, x, sums, slopes);
  const position *at = program->jacobian.items;
  for (int e = 0; e < program->jacobian.count; e++)
    sums[at[e].column] += slopes[e] * program->rows.items[at[e].row].dual;
  for (int k = links->end - 1; k >= 0; k--) {
    for (int i = 0; i < size; i++)
      program->rows.items[links->row + k * size + i].dual = sums[unknown_of(self, k + 1, LOCAL_BLOCK + i)];
    for (int e = links->slope + k * entries; e < links->slope + (k + 1) * entries; e++)
      sums[at[e].column] += slopes[e] * program->rows.items[at[e].row].dual;
  }
}

/* ---- The answer ---- */

static void take_duals(const transcript *self, const double *x, const double *duals) {
  course *course = self->course;
  const stage_layout *at = &course->stage->at;
  double *rows = NEW(self->pool, double, self->program.rows.count);
  course->cost = 0;
  for (int kind = 0; kind < ELEMENTS; kind++) {
    const series *each = &self->series[kind];
    element element = each->element;
    int terms = element.function->terms.count;
    element.weights = NEW(self->pool, double, terms);
    for (int r = 0; r < terms; r++) element.weights[r] = element.function->terms.items[r].role == ROLE_COST;
    for (int k = each->first; k < each->end && kind != LINK; k++) {
      const double *own = duals + each->row + (long)(k - each->first) * element.row_count;
      element_values(&element, gather(self, k, x), &course->cost, rows);
      ZERO(dual_of(self, kind, k, 0, 0), terms * (element.end_point - element.first_point));
      for (int r = 0; r < element.row_count; r++)
        *dual_of(self, kind, k, element.sources[r].row, element.sources[r].column) = own[r];
      for (int point = 0; point < POINTS && kind == PATH; point++)
        COPY(course->slopes + ((long)k * POINTS + point) * at->inputs,
             element_gradient(&each->element, &self->intervals[k], point, 1, own) + at->at_inputs, at->inputs);
    }
  }
}

void transcript_take_answer(const transcript *self) {
  course *course = self->course;
  const nlp *program = &self->program;
  double *x = NEW(self->pool, double, program->unknowns.count), *duals = NEW(self->pool, double, program->rows.count);
  for (int i = 0; i < program->unknowns.count; i++) x[i] = unknown_at(self, i)->value;
  for (int r = 0; r < program->rows.count; r++) duals[r] = program->rows.items[r].dual;
  take_duals(self, x, duals);
  COPY(course->parameters, x, self->at_times);
  COPY(course->blocks, x + self->at_blocks, self->at_misses - self->at_blocks);
  for (int i = 0; i < self->at_times; i++) course->parameter_pushes[i] = unknown_at(self, i)->dual;
  for (int i = self->at_blocks; i < self->at_misses; i++)
    course->pushes[i - self->at_blocks] = unknown_at(self, i)->dual;
  for (int k = 0; k < course->count; k++) {
    const double *start = x + self->at_times + self->phase_of[k];
    course->knots[k].t = *start + self->intervals[k].offset * (start[1] - *start);
  }
  course->knots[course->count].t = x[self->at_lengths - 1];
  course->until_push = unknown_at(self, self->at_lengths - 1)->dual;
  course->is_cramped = false;
  for (const nlp_entry *each = unknown_at(self, self->at_lengths); each < unknown_at(self, self->at_blocks); each++)
    course->is_cramped |=
        !is_fixed(each) && isfinite(each->high) && each->value > vanished_share * course_until(course) &&
        fabs(each->dual) * smaller(each->high - each->low, each->value) > self->how->accuracy * self->how->units->cost;
  ZERO(course->slacks, course_owners(course));
  for (int i = 0; i < self->miss_owners.count; i++)
    course->slacks[self->miss_owners.items[i]] += x[self->at_misses + i];
}
