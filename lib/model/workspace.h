/* Room to evaluate a model on one thread: a number for each variable, and kernels that read them. It keeps nothing that
 * must last. A simulation has one of its own, which it shows to nobody, and a study makes as many as it needs. */
#ifndef CDAE_MODEL_WORKSPACE_H
#define CDAE_MODEL_WORKSPACE_H

#include "base/real.h"
#include "base/wide.h"
#include "model/features.h"
#include "model/pose.h"

/* A function of the caller's that gives some inputs. */
typedef struct {
  int first, count; /* the inputs */
  cdae_law law;
  void *user;
  bool is_opaque; /* it is the caller's, and not a study's, so nothing is known of its course in time */
} callback;

typedef struct {
  pool *pool, *scratch;
  const cdae_model *model;
  graph *graph; /* a copy of the model's, with what this thread has derived from it */
  engine engine;
  int n, m, first_state, size; /* as in the model */

  /* All variables, in the model's layout. x[0] is the time, and the others point into x. */
  double *x;
  double *y;      /* coordinates, rates and states */
  double *slopes; /* accelerations, and then the states' rates */
  double *z, *parameters, *settings, *modes, *held, *discretes, *draws, *work;
  LIST(callback) callbacks;

  /* What workspace_switching finds. These lie in a row. */
  kernel *switching;
  double *arguments; /* of the switches, and then of the features */
  double *stop;      /* 1 where a `stop when` holds */
  double *leans;     /* for a switch that bends a constraint, the rate of its argument; else 0 */
  op_list features;  /* the functions inside the switches' arguments that can hide a narrow peak */

  /* The terms of the equations, after workspace_add_terms. Each kernel fills the arrays below it, which lie in a row.
   */
  kernel *constraints;
  double *violation, *violation_rate, *jacobian; /* C, C' and the entries of G */
  kernel *dynamics;
  double *mass, *force, *bias, *momentum, *energies /* kinetic, potential */, *state_rates;
  double *slips;    /* as in the model, if it has contacts */
  double *enabled;  /* of each contact: 1 while its condition holds */
  double *active;   /* 1 for each constraint row that is enforced. Any other has C = C' = G = 0. */
  int inactive;     /* how many are not */
  pose *pose;       /* of a formulation in a tree's coordinates; else NULL */
  double *source_y; /* then room for y in the source's */
} workspace;

workspace *workspace_new(pool *pool, const cdae_model *model);
void workspace_add_terms(workspace *ws);

/* A pool that lasts until the next call, so that work which fails halfway leaves nothing behind for long. */
pool *workspace_scratch(workspace *ws);

/* A kernel for expressions of the workspace's graph. A hot one may be compiled. */
kernel *workspace_kernel(workspace *ws, pool *pool, const node *roots, int count, bool hot);
static inline node workspace_setting(const workspace *ws, int index) {
  return graph_variable(ws->graph, VAR_SETTING, index);
}

/* Kernels compute what depends on parameters and settings alone only once, so they must be told of a change. */
static inline void workspace_settings_changed(workspace *ws) { ws->engine.version++; }

void nodes_append(pool *pool, node_list *list, const node *nodes, int count);
void nodes_append_entries(pool *pool, node_list *list, const entry_list *entries);

/* A state in the source's coordinates, after workspace_add_terms. It lasts until the next call. */
const double *workspace_source_y(workspace *ws, const double *y);

/* Calls the callbacks of the sampled inputs whose time in `due` has come; with NULL, those of the other inputs. */
void workspace_call_laws(workspace *ws, const double *due);

static inline void workspace_load(workspace *ws, double t, const double *y) {
  ws->x[0] = t;
  if (y != ws->y) wide_copy(ws->y, y, ws->size);
  if (ws->callbacks.count) workspace_call_laws(ws, NULL);
}

/* Sets the inactive rows of C and C', which lie in a row, to 0. */
void workspace_mask_rows(const workspace *ws, double *violations);
/* Makes the rows of a contact active or not. The second leaves only the `while` equations that are enabled. */
void workspace_close(workspace *ws, int contact, bool closed);
void workspace_open_contacts(workspace *ws);
static inline bool workspace_is_closed(const workspace *ws, int contact) {
  return ws->active[ws->model->mechanism->contacts.items[contact].row] != 0;
}

/* As workspace_constraints, but also for the rows that are not active. */
static inline void workspace_all_rows(workspace *ws) { kernel_run(ws->constraints, ws->x, ws->violation); }
void workspace_constraints(workspace *ws);
void workspace_dynamics(workspace *ws);
void workspace_mass_diagonal(const workspace *ws, double *diagonal); /* after workspace_dynamics */

static inline void workspace_switching(workspace *ws) { kernel_run(ws->switching, ws->x, ws->arguments); }
static inline int workspace_argument_count(const workspace *ws) {
  return ws->model->switches.count + ws->features.count;
}

/* The mode that switch i has at an argument. */
double workspace_mode_at(const workspace *ws, int i, double argument);
static inline bool same_mode(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* Gives the switches on time alone, or all of them, the modes of the present instant. */
void workspace_classify(workspace *ws, bool only_timed);

#endif
