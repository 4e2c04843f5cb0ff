/* The vector field y' = f(t, y) between two restarts: every switch keeps its mode, or slides. */
#ifndef CDAE_SOLVE_FLOW_H
#define CDAE_SOLVE_FLOW_H

#include "linear/lu.h"
#include "solve/dynamics/dynamics.h"

/* A switch on its surface, where its argument is `level`, between the modes `low` and `high`. Filippov's field takes
 * the part `share` from the high side: as much as holds the argument there. */
typedef struct {
  int index;
  double level, low, high;
  double share;
  double centre; /* the share at the last restart; it decides where two surfaces are one */
} surface;

typedef struct {
  pool *pool;
  workspace *ws;
  dynamics *dynamics;
  scales *scales;
  const options *options;
  run_log *log;
  LIST(surface) surfaces; /* that slide */
  pattern uses;           /* (switch, a switch whose mode its argument holds), by rising switch */
  bool *follows; /* of each switch: its argument holds a sliding mode, so it has a mode of its own on each side */
  bool has_followers;
  bool has_state_switches, switches_use_results;

  kernel *controls; /* fills the slopes and then the controls of all switches */
  double *control_values;
  /* By flow_sense: `pull` is how each surface's control misses what would hold it, with all shares 0; column k of
   * `response` and of `changes` is what share k adds to the pulls and to the dynamics' results. */
  double_list pull, response, changes, system;
  int_list pivots;
  double *saved_modes;

  double bad_t, *bad_y; /* where the field was last not finite */
} flow;

flow *flow_new(pool *pool, dynamics *dynamics);
void flow_adopt_surfaces(flow *flow); /* after they have changed */

/* The rest never fail the trap. False means that there is no finite answer. */
void flow_set_mode(flow *flow, int index, double mode); /* of a surface, and then those of the followers */
bool flow_find_pulls(flow *flow, double *pulls);        /* at the present modes and arguments */
bool flow_sense(flow *flow);
bool flow_evaluate_slowly(flow *flow, bool failed);

/* Loads the state, and leaves the results in the dynamics. */
static inline bool flow_evaluate(flow *flow, double t, const double *y) {
  flow->log->counts.residuals++;
  workspace_load(flow->ws, t, y);
  if (flow->surfaces.count) return flow_evaluate_slowly(flow, false);
  return dynamics_accelerate(flow->dynamics) || flow_evaluate_slowly(flow, true);
}

static inline bool flow_slope(flow *flow, double t, const double *y, double *slope) {
  int nq = flow->dynamics->nq;
  bool finite = flow_evaluate(flow, t, y);
  dynamics_coordinate_rates(flow->dynamics, y, slope);
  wide_copy(slope + nq, flow->dynamics->results, flow->ws->size - nq);
  return finite;
}

/* Projects y, which may be the workspace's own, if the form does. */
bool flow_project(flow *flow, double t, double *y);

/* Runs a kernel of `count` results at the workspace's variables, mixing the two sides of each surface by its share. */
void flow_mix(flow *flow, kernel *kernel, double *out, double *spare, int count);

#endif
