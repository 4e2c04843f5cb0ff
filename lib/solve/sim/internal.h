/* The inside of a simulation, for the files of this folder. */
#ifndef CDAE_SOLVE_SIM_INTERNAL_H
#define CDAE_SOLVE_SIM_INTERNAL_H

#include "model/table_watch.h"
#include "solve/dynamics/dae.h"
#include "solve/events/restart.h"
#include "solve/integrate/singular.h"
#include "solve/sensitivity/sensitivity.h"
#include "solve/sim.h"
#include "solve/sim/given.h"

/* A count of steps or events since a time, by which a run is seen to make no progress. */
typedef struct {
  double t;
  long count;
} milestone;

struct cdae_sim {
  trap trap;
  cdae_error error;   /* of the last call that failed */
  cdae_error failure; /* that ended the last advance. It stands until something is set. */
  pool *pool;
  const cdae_model *model; /* the formulation that the parts are for; the source until there are some */
  bool may_reformulate;    /* what decides the formulation has changed */
  bool is_travelling;      /* within an advance, whose parts must stay */
  bool left_tree;          /* the bodies have been moved as no tree can, since the last reset */
  options options;
  run_log log;
  double earlier_drift[2]; /* before the last sim_take_drift */
  sim_observer observers;  /* the caller's monitor, and then the studies' */
  bool advanced;           /* since the last reset */
  long streams;            /* the run of a sweep whose noise it draws; else 0 */
  sim_observer listener;   /* the caller's on_event */
  int_list choices;        /* the slots that the run is differentiated by */
  double setup_seconds, solve_seconds;

  /* The parts, which sim_equip makes when they are first needed. Until then, `state` is NULL. */
  pool *parts;
  state *state;
  state *source_state; /* room for it in the source's coordinates; without a tree, the same */
  state *undo; /* the blocks as they were before the sets that wait; it holds those of the stages up to its `stale` */
  workspace *ws;
  given *given;
  scales *scales;
  dynamics *dynamics;
  flow *flow;
  assembler *assembler;
  tree_start *tree_start; /* NULL without a tree */
  events *events;
  singular *singular;
  table_watch *tables; /* NULL if the model reads none */
  double *spare;       /* room for the values of one start */
  bool *held;
  pool *rest_pool;  /* scratch for a start at rest */
  double *requests; /* room for that block */
  pool *sensitivity_pool;
  sensitivity *sensitivity; /* NULL until the derivatives begin */

  /* What depends on the options, and lies in option_pool. Each is NULL until it is needed. */
  pool *option_pool;
  stepper *solver;
  kernel *row_kernel;
  dae *dae;
  double *dae_entries;

  /* The solver may be ahead of the present time. But it never acts on an event, or reports a failure, before the
   * present time gets there, so all blocks of the state but t and y are the solver's too. */
  stepper *active;    /* whose last step is being read; NULL just after a restart */
  event next;         /* the motion is known up to its time, where it may call for a restart */
  double restarted;   /* the time of the last restart */
  long restart_steps; /* the steps before it */
  double observed;    /* the observers have been told of the motion up to here */
  bool knows_end;     /* the horizon is the end of the run */
  double goal;        /* of the present advance */
  double horizon;     /* how far the caller means to go, if that is known */
  double last_step;
  double least_sigma;    /* since sigma last rose; see singular.h */
  double reselect_below; /* the sigma at which other rows may serve better */
  double last_gain;      /* the mean time between restarts, at their last milestone */
  int renewals;          /* that watch_growth has asked for */
  milestone steps, restarts, growth, tracked /* when the tolerances were last set */;

  double *row; /* by slot; then room to work */
  bool row_is_current;
};

/* formulate.c */
void sim_equip(cdae_sim *sim);
void sim_leave_tree(cdae_sim *sim); /* until the next reset */

/* sim.c */
pool *sim_option_pool(cdae_sim *sim);
void sim_drop_option_pool(cdae_sim *sim);
static inline bool sim_started(const cdae_sim *sim) { return sim->state && sim->state->stale < STAGE_START; }

/* settle.c: moves the state as little as it can. With `requests`, those of the state are held. */
void sim_assemble(void *sim, bool requests); /* for an event */

pool *sim_renew_rest_pool(cdae_sim *sim);

/* set.c */
void sim_invalidate(cdae_sim *sim, stage stage);
void sim_mark_laws(cdae_sim *sim); /* as held inputs, since a callback writes its values there */

/* advance.c */
void sim_recall_past(cdae_sim *sim, pool *scratch); /* from a state that has just been restored */
void sim_rewind(cdae_sim *sim); /* forgets an earlier run, so that the next gives the same bits as a first one */
void sim_restart(cdae_sim *sim, event_kind cause); /* at the present state */
int sim_on_plan(void *sim);
void sim_state_at(cdae_sim *sim, double t, double *y); /* within the last step */

/* The accelerations, the states' rates and the least multipliers at such a state, in the workspace's variables. */
void sim_results_at(cdae_sim *sim, double t, const double *y);

/* differentiate.c. These do nothing unless there are choices. */
void sim_check_derivatives(cdae_sim *sim);                                        /* that nothing stands in their way */
void sim_follow_assembly(cdae_sim *sim, const assembly *assembly, bool by_event); /* just after it */
void sim_follow(cdae_sim *sim, double t, bool is_present);      /* within the last step; see sensitivity_reach */
double sim_derivatives_limit(const cdae_sim *sim, double from); /* where the next step should end, if they are known */
static inline bool sim_has_derivatives(const cdae_sim *sim) { return sim->sensitivity && sim->sensitivity->is_known; }

/* tables.c */
void tables_check(cdae_sim *sim);                                 /* at the workspace's variables */
void tables_check_stretch(cdae_sim *sim, double from, double to); /* within the last step */

/* watch.c */
event watch_constraints(cdae_sim *sim, double from, event end); /* after each step of the solver; it may end sooner */
void watch_progress(cdae_sim *sim, long evaluations);           /* after each step */
bool watch_growth(cdae_sim *sim);                               /* whether the scales must be found again */
void watch_restarts(cdae_sim *sim);                             /* after each event */
_Noreturn void watch_give_up(cdae_sim *sim, const char *what);

/* advance.c: whether steps of free length meet a caller's law that is not sampled. */
bool sim_has_opaque_law(const cdae_sim *sim);

#endif
