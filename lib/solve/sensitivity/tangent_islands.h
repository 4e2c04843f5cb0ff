/* The inside of tangent_contacts.h, and the linear problem of one island of contacts. */
#ifndef CDAE_SOLVE_TANGENT_ISLANDS_H
#define CDAE_SOLVE_TANGENT_ISLANDS_H

#include "solve/contact/internal.h"
#include "solve/sensitivity/tangent_contacts.h"

typedef enum { FREE, HELD, SLIPPING, FULL } branch;
typedef enum { OF_LOADS, OF_RESPONSE, OF_IMPACT } problem_kind;

struct tangent_contacts {
  pool *pool;
  tangent_flow *tangent;
  contacts *contacts;
  differential *limits;

  /* Of each contact. */
  branch *branches;
  bool *is_shared;    /* it lies in a redundant island */
  double *softness;   /* of a full or slipping one: its force across e, for a unit of G u or of -w */
  double *limit_rows; /* the sliding limit's and the static one's, with the results as constants */

  /* Of each constraint row. */
  double *along;                      /* e */
  bool *is_picked;                    /* by its place among the members */
  double *motions, *springs, *forces; /* rows of w, of G u at a constant eta, and of the answer */
  double *eta, *nulls;

  double_list work;
  int_list pivots;
};

/* Finds the branch of each contact, and the island's `eta`. Returns whether any held row is redundant. */
bool tangent_island_prepare(tangent_contacts *self, const island *island, problem_kind kind);

/* Fills the island's `forces`, from the motions, the springs and the limits' rows. False if there is no answer. */
bool tangent_island_solve(tangent_contacts *self, const island *island);

#endif
