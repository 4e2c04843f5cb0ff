/* The problem at one instant, as smooth functions of a vector w. With a = q'' and r the states' rates, the dynamics are
 * of index 1, and solved for nothing:
 *
 *     M a - force - G^T z = 0        G a + bias + 2 alpha C' + alpha^2 C = 0        r - rate = 0
 *
 * Only the independent constraint rows take part. Parameters that are not free are numbers here. */
#ifndef CDAE_STUDY_STAGE_H
#define CDAE_STUDY_STAGE_H

#include "study/optimize/problem.h"
#include "study/optimize/smooth.h"

/* w is the length of the interval, t, y = (q, v, states), the results (a, r, z), the inputs and the parameters. The
 * last two end with a helper for each kink in the cost. */
enum { AT_H, AT_T, AT_Y };
typedef struct {
  int n, states, size, results, inputs, parameters;
  int at_results, at_z, at_inputs, at_parameters, count;
} stage_layout;

/* A start of the source, as an expression of w. */
typedef struct {
  int index, freedom; /* among the starts, and among the freedoms or -1 */
  bool is_pinned;     /* a guess that the constraints leave open; it is held, so that every run starts alike */
} stage_start;

typedef struct {
  const problem *problem;
  cdae_sim *sim;           /* of the posed model, under its own laws */
  const cdae_model *model; /* its formulation */
  graph *graph;
  engine engine;
  stage_layout at;
  double until[2], first_until, natural_rate;
  int *sources;       /* of each entry of y: its place in the formulation's y */
  int *freedoms;      /* of each entry of w: the freedom that it is, or -1 */
  double *start;      /* w at t = 0 */
  double *typical;    /* size of each entry of y, by the model alone */
  double *low, *high; /* of each entry of w */
  int *low_owners, *high_owners;

  smooth path;         /* the dynamics, then the conditions of all times, and the running cost */
  smooth first, last;  /* at t = 0, where it is empty if the start is fixed; and at the end */
  smooth link;         /* y itself */
  smooth manifold;     /* C and C' */
  smooth kept;         /* the equalities of all times, and those of their rates, that read only the state */
  smooth target;       /* those, and the equalities at the end that read only the state */
  smooth switches;     /* all that are left in `path` */
  smooth start_values; /* of `starts` */
  LIST(stage_start) starts;
  bool start_moves; /* with what is free */
  bool has_laws;    /* some free input's law varies, and so is a guess worth following */
} stage_set;

stage_set *stage_new(pool *pool, const problem *problem);

/* Parts of stage_new. `take` turns an expression of the formulation into one of w. */
typedef struct {
  pool *pool;
  stage_set *made;
  rewriter *defined, *placed;
} stage_builder;

/* The goals in the formulation's own variables, before w is laid out. Helper k is the variable VAR_HELD k. */
typedef struct {
  node cost[2];     /* at the end, and running */
  node *excesses;   /* of each condition */
  bool *is_running; /* of each state: an integral that only adds to the cost, and so needs no unknown */
  LIST(struct helper {
    node_list pieces;
    bool runs;
  })
  helpers;
  bool needs_least_multipliers;
} goals;

goals stage_read_goals(const stage_builder *self);
void stage_add_goals(const stage_builder *self, const goals *goals);
node stage_take(const stage_builder *builder, node n);
void stage_add(const stage_builder *builder, smooth *function, node value, term_role role, int owner);
void stage_add_start(const stage_builder *builder);
void stage_add_bound(const stage_builder *builder, smooth *function, node excess, int owner);
void stage_add_equality(const stage_builder *builder, node difference, int owner);
void stage_refuse_jumps(const stage_builder *builder);

/* Baumgarte's gain. Drift then fades over the run instead of growing, and the equations are no stiffer for it. */
static inline double stage_gain(const stage_set *stage) { return 2 / stage->first_until; }

static inline node stage_variable(const stage_set *stage, int index) {
  return graph_variable(stage->graph, VAR_WORK, index);
}

/* Whether an expression reads an entry of w from `first` to before `end`. */
bool stage_reads(pool *pool, const stage_set *stage, node n, int first, int end);

#endif
