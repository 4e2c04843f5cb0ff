/* The options of a simulation. */
#ifndef CDAE_SOLVE_OPTIONS_H
#define CDAE_SOLVE_OPTIONS_H

#include "kernel/kernel.h"

typedef enum {
  FORM_INDEX3,
  FORM_INDEX2,
  FORM_INDEX1,
  FORM_BAUMGARTE,
  FORM_PROJECTED,
  FORM_BAUMGARTE_PROJECTED,
  FORM_GGL,
  FORM_COUNT
} form;
typedef enum { SOLVER_IDA, SOLVER_RK } solver;

extern const char *const form_names[], *const solver_names[], *const engine_names[]; /* each ends with NULL */

typedef struct options {
  double rtol;
  double atol; /* 0: rtol times each unknown's scale */
  form form;
  bool has_gains;
  double alpha, beta;
  bool keep_start;
  bool absolute; /* the bodies keep their own coordinates, even where a tree's would serve */
  solver solver;
  double step;     /* 0: adaptive */
  double max_step; /* 0: none */
  engine_choice engine;
  uint64_t seed; /* of noise() */
  /* A study's, for a start at rest; else NULL. It writes the state, in the source's coordinates. */
  void (*find_rest)(cdae_sim *sim, pool *scratch, double *y);
} options;

options options_default(void);

/* A NULL value gives the default back. A failure changes nothing. */
void options_set(trap *trap, options *options, const char *name, const char *value);
void options_check(trap *trap, const options *options); /* that they go together */

static inline bool form_projects(form form) { return form == FORM_PROJECTED || form == FORM_BAUMGARTE_PROJECTED; }
static inline bool form_feeds_back(form form) { return form == FORM_BAUMGARTE || form == FORM_BAUMGARTE_PROJECTED; }
static inline bool form_is_index1(form form) { return form >= FORM_INDEX1 && form <= FORM_BAUMGARTE_PROJECTED; }

/* A fixed step that starts on the constraints needs no feedback, which would only add to its error. */
static inline bool options_feed_back(const options *options) {
  return form_feeds_back(options->form) && (options->has_gains || !(options->step > 0 && form_projects(options->form)));
}

#endif
