/* All that a simulation must remember to go on from an instant. It is a set of named blocks of numbers, and one table
 * of those drives every copy: undo, clone, save and restore. Anything else in a simulation can be computed from it. */
#ifndef CDAE_SOLVE_STATE_H
#define CDAE_SOLVE_STATE_H

#include "model/workspace.h"

/* What must be done again after a change. Each stage includes the ones before it. */
typedef enum {
  STAGE_NONE,
  STAGE_RESTART,  /* take samples, and decide the modes of the switches */
  STAGE_PLAN,     /* find the scales, the independent rows and the pivots */
  STAGE_ASSEMBLY, /* evaluate the parameters, and move onto the constraints */
  STAGE_START     /* begin at t = 0 */
} stage;

typedef enum {
  BLOCK_TIME,
  BLOCK_COORDINATES,
  BLOCK_RATES,
  BLOCK_STATES,
  BLOCK_PARAMETERS,     /* as they were last evaluated */
  BLOCK_SET_PARAMETERS, /* values that a caller has put in place of their definitions */
  BLOCK_HELD_INPUTS,    /* values that a caller has put in place of their laws */
  BLOCK_SAMPLES,        /* of each sampled input: its last sample, */
  BLOCK_SAMPLED,        /* when that was taken, */
  BLOCK_DUE,            /* and when the next is due */
  BLOCK_DISCRETES,
  BLOCK_STREAMS,    /* of each use of noise(): a whole number, from which its next draw follows */
  BLOCK_CONDITIONS, /* of each `when`: 1 if its condition holds, or for a clock the time of its last tick */
  BLOCK_CLOSED,     /* 1 for each contact whose rows are enforced */
  /* These are filled only to be saved, and only for a model with events; see sim/past.c. */
  BLOCK_BOUNCES,    /* of each contact: its impacts so far */
  BLOCK_PEAKS,      /* of the source's coordinates, and then of its states */
  BLOCK_RATE_PEAKS, /* of the source's rates */
  BLOCK_MODES,
  BLOCK_REQUESTS, /* coordinates, rates and states that a caller has set, until the next assembly holds them */
  BLOCK_STARTS,   /* the same, for every start */
  BLOCK_COUNT
} block;

typedef struct {
  const char *key;  /* of its lines in a saved state; NULL if it is not saved */
  stage stage;      /* that a change calls for. Redoing an earlier stage never changes the block. */
  bool optional;    /* an entry may have no value: the block holds a flag for each entry, and then the values */
  bool from_caller; /* it decides what a run from the start does, so a clone takes it */
} block_kind;

extern const block_kind block_kinds[BLOCK_COUNT];

typedef struct {
  const cdae_model *model;
  double *blocks[BLOCK_COUNT];
  int counts[BLOCK_COUNT]; /* of entries */
  double t;
  double *y;   /* the coordinates, rates and states, in a row */
  stage stale; /* the latest stage that has not yet been done for these values */
} state;

/* A state of zeros. With a `home`, the blocks that kernels read lie among that workspace's variables, so that no value
 * has two places. The time and y are always the state's own, since a solver tries other values of those. */
state *state_new(pool *pool, const cdae_model *model, workspace *home);

/* Sets of blocks. */
enum { ALL_BLOCKS = ON(BLOCK_COUNT) - 1 };
/* These differ between two formulations of a model. The requests and the starts are always the source's. */
enum { FORMULATION_BLOCKS = ON(BLOCK_COORDINATES) | ON(BLOCK_RATES) | ON(BLOCK_STATES) | ON(BLOCK_MODES) };
unsigned blocks_of_stages(stage after, stage last);
unsigned blocks_from_caller(void);
unsigned blocks_saved(void);

void state_copy(state *to, const state *from, unsigned blocks);
/* As state_copy, from a state of any formulation, whose y in the source's coordinates is given. */
void state_convert(state *to, const state *from, unsigned blocks, const double *source_y);
void state_clear(state *state, block block);

/* NaN stands for no value, in an optional block. Setting raises `stale`. */
double state_get(const state *state, block block, int index);
void state_set(state *state, block block, int index, double value);

/* The name of what an entry of a saved block belongs to; NULL if the entry is unused. */
const char *state_entry_name(const state *state, block block, int index);

#endif
