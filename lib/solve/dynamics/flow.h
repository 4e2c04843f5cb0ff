/* The vector field y' = f(t, y) between two restarts. Every switch keeps its mode, or slides.
 *
 * A switch slides where the motion on both of its sides leads back to it, as with friction that sticks. The field is
 * then Filippov's: the mix of the two sides that keeps the switch's argument at its level. */
#ifndef CDAE_SOLVE_FLOW_H
#define CDAE_SOLVE_FLOW_H

#include "solve/dynamics/coupling.h"
#include "solve/dynamics/dynamics.h"

/* A switch whose argument is at `level`, between the modes `low` and `high`. */
typedef struct {
  int index;
  double level, low, high;
  double share;  /* of the high side in the mix */
  double centre; /* the share at the last restart. It decides between two surfaces that hold the same freedom. */
} surface;

/* A kernel that gives the accelerations and more. DOP853 runs it in place of the dynamics' own, and keeps what it gives
 * at each stage, so that those who follow the step need not find that again. */
typedef struct {
  kernel *kernel; /* or NULL */
  double *values; /* all its results, stage by stage from the second */
  int count;      /* of stages, in the last attempt */
  double t, h;    /* of that */
} stage_record;

typedef struct {
  pool *pool;
  workspace *ws;
  dynamics *dynamics;
  scales *scales;
  const options *options;
  run_log *log;
  pattern uses; /* (switch, a switch whose mode its argument holds), by rising switch */
  bool has_state_switches, switches_use_results;

  LIST(surface) surfaces; /* that slide */
  bool *on_surface;       /* of each switch */
  int *value_twins;       /* of each switch: the twin that has its sliding value, or 0 */
  bool *follows; /* of each switch: its argument holds a sliding mode, so it has a mode of its own on each side */
  bool has_followers, is_nested; /* the latter if one surface's argument holds another's mode */
  coupling *coupling;            /* of the surfaces; NULL until there are some */
  int_list indices;

  kernel *controls; /* fills the slopes and then the controls of all switches */
  double *control_values;

  /* What flow_sense finds. A surface's pull is its control, which must be 0 for it to stay at its level. With shares s,
   *     pulls = pull + response s        results = (the results on the low sides) + changes s */
  double_list pull;     /* and then room for two more such vectors */
  double_list response; /* in the coupling's pattern */
  double_list changes;  /* for each colour, and last the results on the low sides */
  bool factored;        /* whether the coupling's `lu` holds that response */
  double *saved_modes;

  stage_record record;
  double bad_t, *bad_y; /* where the field was last not finite */
} flow;

flow *flow_new(pool *pool, dynamics *dynamics);
void flow_adopt_surfaces(flow *flow); /* after they have changed */

/* The rest never fail the trap. False means that there is no finite answer. */

/* Gives every surface its low mode, but those of one colour their high mode. Followers and twins follow. */
enum { ALL_LOW = -1, ALL_AT_LEVEL = -2 };
void flow_set_sides(flow *flow, int colour);
void flow_set_mode(flow *flow, int index, double mode); /* likewise, for one surface */
double flow_twin_mode(const flow *flow, int index);

bool flow_find_pulls(flow *flow, double *pulls); /* at the present modes */
bool flow_sense(flow *flow);
bool flow_slide(flow *flow); /* finds the shares, and mixes the results */

/* Moves the workspace's state onto the surfaces, by the impulses that their switches can give, as flow_slide last found
 * them. The coordinates move with the rates, over the time h. */
void flow_hold(flow *flow, double h);

/* Gives the workspace's state those impulses: each switch acts for the time s[k], as flow_sense last found it. */
void flow_push(flow *flow, const double *s);

/* Adds factor * (changes s) to the first `count` results, or to the rates that they are the derivatives of. */
void flow_add_changes(const flow *flow, const double *s, double factor, double *out, int count);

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

/* Projects y, which may be the workspace's own, onto the surfaces, and onto the constraints if the form does that. */
bool flow_project(flow *flow, double t, double *y);

/* Runs a kernel of `count` results at the workspace's variables, mixing the two sides of each surface by its share.
 * `spare` has room for twice as many. */
void flow_mix(flow *flow, kernel *kernel, double *out, double *spare, int count);

#endif
