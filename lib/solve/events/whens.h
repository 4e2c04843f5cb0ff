/* `when` blocks: which are due at an instant, and what they set. */
#ifndef CDAE_SOLVE_WHENS_H
#define CDAE_SOLVE_WHENS_H

#include "solve/events/follower.h"
#include "solve/events/modes.h"
#include "solve/state.h"

typedef struct {
  bool reads_results; /* in its condition */
  bool is_due;
  bool has_fired;   /* by its condition, with no impact since */
  bool turned_back; /* the last time, its sets made its condition false again at once */
  bool hovered;     /* it has fired with no motion to speak of since the last time */
  double fired_at;  /* the last time */
  int hurried;      /* firings in a row with next to no time between */
  int line;
  int_list draws;
} when_state;

typedef struct {
  modes *modes;
  workspace *ws;
  state *state;
  const double *periods; /* of each; 0 unless it is a clock */
  int count;
  when_state *states;
  kernel *condition_kernel, *value_kernel; /* the first is NULL if all are clocks */
  bool values_read_results;
  double *conditions, *at_level, *values;
  int *setters;   /* for each start value: the reset that sets it now, plus 1 */
  double soonest; /* of the ticks, after whens_find_due */
  const label *last_fired;
} whens;

whens *whens_new(pool *pool, modes *modes, state *state, const double *periods); /* NULL if the model has none */
void whens_rewind(whens *self);

/* Marks those that are due, and returns whether there are any. `before_contact`: a contact is about to change. Its gap
 * or its slip is then at 0, and not beyond; and its force is not yet known. */
bool whens_find_due(whens *self, bool before_contact);

/* What the due ones have set. Discrete values and states are in place, and the rest is among the state's requests. */
typedef struct {
  bool reshapes, positions, rates;
} fired;

fired whens_fire(whens *self, const restart_follower *follower);

/* What changes from here on is not their doing. One that only follows impacts may come as fast as those do. */
void whens_let_go(whens *self, bool for_contact);

#endif
