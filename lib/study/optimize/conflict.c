/* Names what is in conflict. Where the sum of the misses is least, the multipliers that are not 0 belong to the
 * conditions and bounds that keep it from falling further: they are a certificate of Farkas's kind, to first order. */
#include "base/text.h"
#include "study/optimize/guess.h"
#include "study/optimize/solve.h"

static const double blamed_share =
    1e-4; /* of a missed condition's multiplier; those of an interior point are not quite 0 */

static void add_terms(const smooth *function, const double *duals, double *pulls) {
  for (int r = 0; r < function->terms.count; r++) {
    const smooth_term *term = &function->terms.items[r];
    if (term->owner != NO_OWNER) pulls[term->owner] += fabs(duals[r]) * term->size;
  }
}

static void add_push(const stage_set *stage, const units *units, int entry, double push, double *pulls) {
  int owner = push > 0 ? stage->high_owners[entry] : stage->low_owners[entry];
  if (owner != NO_OWNER) pulls[owner] += fabs(push) * units->variables[entry];
}

/* By owner: how hard it holds the course back. */
static double *find_pulls(pool *pool, const course *course, const units *units) {
  const stage_set *stage = course->stage;
  const stage_layout *at = &stage->at;
  double *pulls = NEW(pool, double, course_owners(course));
  add_terms(&stage->first, course->end_duals[0], pulls);
  add_terms(&stage->last, course->end_duals[1], pulls);
  for (int k = 0; k < course->count; k++) {
    for (int j = 0; j < POINTS; j++) add_terms(&stage->path, course_duals(course, k, j), pulls);
    for (int i = 0; i < at->inputs * COEFFICIENTS; i++)
      add_push(stage, units, at->at_inputs + i / COEFFICIENTS,
               course->pushes[(long)k * course->width + course_input_at(at, 0) + i], pulls);
  }
  for (int i = 0; i < at->parameters; i++)
    add_push(stage, units, at->at_parameters + i, course->parameter_pushes[i], pulls);
  return pulls;
}

void refuse_conflict(pool *pool, const course *course, const units *units, int missed, double miss) {
  const stage_set *stage = course->stage;
  const problem *problem = stage->problem;
  const double *pulls = find_pulls(pool, course, units);
  double least = blamed_share * larger(pulls[missed], units->cost), until = course_until(course);
  text list = {.pool = pool};
  for (int owner = 0; owner < course_owners(course); owner++)
    if (owner == missed || pulls[owner] > least) text_format(&list, "\n  %s", problem_owner_name(pool, problem, owner));
  bool *rows = NEW(pool, bool, stage->model->m);
  if (guess_blocking_rows(pool, course, units, rows))
    text_format(&list, "\n  the constraints of the model: %s", model_loop_names(stage->model, pool, rows));
  else if (stage->until[0] == stage->until[1])
    text_format(&list, "\n  the start, and the end time of %g", until);
  else if (fabs(course->until_push) * until > least)
    text_format(&list, "\n  the %s end time, %g", course->until_push > 0 ? "latest" : "earliest", until);
  fail(pool_trap(pool), CDAE_ERROR_SOLVER,
       "no motion was found that meets all of these, as they conflict:%s\n"
       "the nearest one misses %s by %.3g\n"
       "the search is local, so other laws or values, as its first guess, may still lead to one",
       text_string(&list), problem_owner_name(pool, problem, missed), miss);
}
