/* A problem of optimal control or design as it was asked, and as it is posed on a model. docs/optimize.md has the
 * method. The parts, each of which includes only those before it:
 *
 *   problem → stage → course → mesh, units → guess, transcribe (element, condense, ipopt), check → refine → solve */
#ifndef CDAE_STUDY_PROBLEM_H
#define CDAE_STUDY_PROBLEM_H

#include "lang/goals.h"
#include "solve/sim.h"
#include "study/control/asking.h"

typedef struct {
  const char *cost;
  string_list finals, always, free, bounds;
  double until[2]; /* the earliest and the latest end; NaN for the model's duration */
  double accuracy; /* of the cost, relative to its size */
  options options; /* of the checking run */
  bool has_solver, has_tolerance;
} question;

typedef enum {
  CONDITION_FINAL,
  CONDITION_ALWAYS,
  CONDITION_LIMIT,  /* of a free input: its `within`, or its bounds */
  CONDITION_CONTACT /* a one-sided constraint, which must stay open */
} condition_kind;

typedef struct {
  condition_kind kind;
  comparison comparison; /* in the posed model's graph */
  const char *name;      /* for messages */
} condition;

typedef enum { FREE_INPUT, FREE_PARAMETER, FREE_START } freedom_kind;

typedef struct {
  freedom_kind kind;
  int index; /* among the inputs, the parameters or the starts */
  const char *name;
  double low, high;
} freedom;

/* The posed model is the user's with a state for each integral, and with outputs for the cost and for both sides of
 * each condition. So every formulation has those in its own coordinates, and every run computes them. */
typedef struct {
  const question *question;
  const cdae_model *model;
  LIST(condition) conditions;
  LIST(freedom) freedoms;
  int first_integral;           /* among the states */
  int first_output;             /* the cost; then the two sides of each condition */
  int cost_slot, side_slots[2]; /* of the first condition; the others follow */
} problem;

void question_set(pool *pool, question *question, const char *name, const char *text);
problem *problem_pose(pool *pool, const cdae_model *model, const question *question);

/* A model with a change, which keeps its joints. `pool` frees it. */
const cdae_model *problem_edit(pool *pool, const cdae_model *model, void (*apply)(cdae_model *, void *), void *user);

/* The owner of a bound is a condition, or their count plus the freedom that it bounds. */
const char *problem_owner_name(pool *pool, const problem *problem, int owner);

/* Above 0 where condition j fails in a row of slots. */
static inline double problem_excess(const problem *problem, int j, const double *row) {
  double difference = row[problem->side_slots[0] + j] - row[problem->side_slots[1] + j];
  int sense = problem->conditions.items[j].comparison.sense;
  return sense ? sense * difference : fabs(difference);
}

#endif
