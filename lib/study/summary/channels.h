/* What a summary samples: its columns, and what could hide something in them between two samples. That is the argument
 * of a switch which the solver does not follow, such as a table in an output, of a narrow feature, or of a sine. */
#ifndef CDAE_STUDY_CHANNELS_H
#define CDAE_STUDY_CHANNELS_H

#include "model/workspace.h"

typedef struct {
  enum { CHANNEL_COLUMN, CHANNEL_DRIFT, CHANNEL_SWITCH, CHANNEL_SINE, CHANNEL_FEATURE } kind;
  op op; /* of a switch or a feature */
  node value;
  int place;            /* in a row. A feature's exponent follows it. */
  const double *knots;  /* of a table; their count comes first */
  bool may_have_corner; /* that no switch makes */
  bool uses_results;    /* the accelerations or the multipliers */
  const char *name;     /* of a column */
} channel;

typedef struct {
  LIST(channel) list; /* in the order of their kinds, but with the drifts among the columns */
  int columns;
  int slot_places; /* a row starts with the two drifts and the other slots */
  int *places;     /* of each slot in a row */
  node_list roots; /* of a row, as sim_evaluate_at and the lanes need them */
} channels;

/* The first `columns` of the slots are summed up, and the others only put in the row. It adds nodes to `graph`, a copy
 * of the model's. If `before` is not NULL, the row starts as that one's does, and so serves both. */
channels *channels_new(pool *pool, const cdae_model *model, graph *graph, const int *slots, int count, int columns,
                       const channels *before);

#endif
