/* A simulation: a present state, values that can be set, and rows that can be read. This is the only header of `solve`
 * that other rooms include. A study clones a sim, advances it and observes it; it never sees the solver's own data.
 *
 * A function that takes a sim which is not const may fail the sim's trap. sim_call catches that. */
#ifndef CDAE_SOLVE_SIM_H
#define CDAE_SOLVE_SIM_H

#include "solve/log.h"
#include "solve/options.h"
#include "solve/state.h"

cdae_sim *sim_new(const cdae_model *model, cdae_error *error);
void sim_free(cdae_sim *sim);

/* A sim at its start, with the options, the monitor and all that a caller has set. `pool` frees it. */
cdae_sim *sim_clone(pool *pool, const cdae_sim *original);

/* Runs body(sim, argument), and keeps its failure as the sim's error. */
cdae_status sim_call(cdae_sim *sim, void (*body)(cdae_sim *, void *), void *argument);
cdae_error *sim_error(const cdae_sim *sim);
trap *sim_trap(cdae_sim *sim);
pool *sim_pool(const cdae_sim *sim);

/* Its formulation, once it has settled. That may change with the options. The slots and the source never do. */
const cdae_model *sim_model(const cdae_sim *sim);

/* For a study that works in the bodies' own coordinates. It sets that option, and goes on from the same state. */
void sim_use_absolute(cdae_sim *sim);

/* ---- Setting. Nothing is computed until sim_settle, which every reading calls. ---- */

const options *sim_options(const cdae_sim *sim);
void sim_set_options(cdae_sim *sim, const options *options);
void sim_option(cdae_sim *sim, const char *name, const char *value);
void sim_write(cdae_sim *sim, slot_range slots, const double *values); /* NULL gives the model's own back */
void sim_law(cdae_sim *sim, slot_range slots, cdae_law law, void *user, bool is_opaque);
cdae_law sim_law_of(const cdae_sim *sim, int input); /* or NULL */
void sim_reset(cdae_sim *sim);
void sim_choose_streams(cdae_sim *sim, long run); /* of noise(), from the next start on: those of that run of a sweep */
void sim_settle(cdae_sim *sim);

/* Moves the coordinates among these variables onto the constraints, with nothing held, and loads the result. The sim
 * goes back to its start, if it has left it. */
void sim_pose(cdae_sim *sim, const double *variables);

const state *sim_state(cdae_sim *sim); /* in the source's coordinates, as a saved one is */

/* Goes on from the saved blocks of a state, in which a parameter may be NaN. Fails, and changes nothing, if that state
 * is further from the constraints than `drift` explains. */
void sim_restore(cdae_sim *sim, pool *scratch, const state *saved, double drift);
void sim_note_past(cdae_sim *sim, pool *scratch); /* fills the blocks of the state that are only for saving */

/* ---- Going forward ---- */

void sim_advance(cdae_sim *sim, double t);
enum { USUAL_ROWS = 500 };
void sim_expect_end(cdae_sim *sim, double until); /* of the run, which the next advances lead to */
void sim_run(cdae_sim *sim, double until, double every, cdae_row_callback row, void *user);

/* Any of the functions may be NULL, and may fail the sim's trap. */
typedef struct sim_observer {
  void *user;
  void (*on_start)(void *user);          /* a run from t = 0 begins */
  void (*on_plan)(void *user, double t); /* there are new scales and independent rows */
  /* The motion over this stretch is smooth, and sim_row_at can read it. `continues`: nothing jumped at its start. */
  void (*on_stretch)(void *user, double from, double to, bool continues);
  cdae_monitor on_progress;     /* every few steps; it cancels by returning anything but 0 */
  cdae_event_callback on_event; /* likewise */
  int expected_redundant;       /* rows that the observer's study has made redundant itself, so they need no warning */
  struct sim_observer *next;
} sim_observer;

void sim_observe(cdae_sim *sim, sim_observer *observer); /* the observer must last until it is removed */
void sim_unobserve(cdae_sim *sim, const sim_observer *observer);
void sim_monitor(cdae_sim *sim, cdae_monitor monitor, void *user);        /* the caller's own on_progress */
void sim_listen(cdae_sim *sim, cdae_event_callback callback, void *user); /* and its on_event, which no clone gets */
void sim_poll(cdae_sim *sim, double t); /* for long work in on_stretch: calls on_progress, and fails if it cancels */
void sim_warn(cdae_sim *sim, const char *message);

/* ---- Reading ---- */

double sim_time(const cdae_sim *sim);
void sim_read(cdae_sim *sim, slot_range slots, double *values);
const double *sim_row(cdae_sim *sim);
const double *sim_row_at(cdae_sim *sim, double t); /* within the stretch that on_stretch is told of */
void sim_visit(cdae_sim *sim, double t);           /* the same, but it only loads the variables and calls the laws */

/* As sim_row_at, for a kernel of the caller's whose last results are C and C'. Its first two are replaced by the
 * largest sizes of those, the drifts. `out` needs room for three times the results. */
void sim_evaluate_at(cdae_sim *sim, double t, kernel *kernel, double *out);

/* Every variable, in the model's layout, at the state that the sim last loaded: that of the row inside a row callback,
 * and the solver's trial inside a law. sim_load loads the present state, and with `results` finds the accelerations and
 * the multipliers too. sim_share copies the variables into a workspace. */
void sim_load(cdae_sim *sim, bool results);
const double *sim_variables(const cdae_sim *sim);
void sim_share(const cdae_sim *sim, workspace *into);

/* Evaluates the parameters, and what the model gives at them, without seeking a start. */
void sim_evaluate(cdae_sim *sim);
double sim_duration(cdae_sim *sim);

/* After sim_evaluate or sim_settle. `index` is as for model_start. */
double sim_given_start(const cdae_sim *sim, int index);
bool sim_start_is_held(const cdae_sim *sim, int index);

typedef struct {
  bool started, advanced, stopped, compiled;
  int choices; /* of sim_differentiate */
  const run_log *log;
  double drift, rate_drift; /* the largest so far */
  double setup_seconds, solve_seconds;
  /* Of the last plan; NULL or NaN before there is one. */
  const bool *independent;                  /* of each row */
  const bool *basis;                        /* the same, were no one-sided constraint or friction closed */
  const double *typical;                    /* size of each entry of y */
  const double *natural, *noise;            /* of each entry of y; see dynamics/scales.h */
  const double *violation, *violation_rate; /* the sizes of each row */
  int open;                                 /* rows of contacts that are not enforced */
  double rank, natural_rate, alpha, beta;
  double sigma; /* at the last row: 1 far from a singular position, and 0 at one */
} sim_status;

sim_status sim_inspect(const cdae_sim *sim);

bool sim_contact_is_closed(const cdae_sim *sim, int index); /* at what it last loaded, so also inside a law */

/* The largest |C| and |C'| at the ends of the steps since the last call, or since the start. */
void sim_take_drift(cdae_sim *sim, double *drift, double *rate_drift);

/* For each of the source's rows, whether it depends on others at the present state. NULL if none does. It lasts until
 * the next call of the sim. */
bool *sim_dependent_rows(cdae_sim *sim);

/* The size of each entry of a workspace's y: the geometry's if it gives one, as `is_natural` then says. That may be
 * NULL. */
double *state_units(pool *pool, workspace *ws, bool *is_natural);

/* The solver's kernels for its present plan, as expressions in the graph of `ws`; dynamics/fuse.h lists their results.
 * A list is empty if its factorisation is too large. False if M needs pivoting, and so has no such kernel. Each
 * row that is marked in `gates`, which may be NULL, is enforced only while its setting `kept` is 1. */
bool sim_fuse(cdae_sim *sim, pool *pool, workspace *ws, const bool *gates, node_list *accelerations,
              node_list *projection);

/* ---- Derivatives by parameters and starts; docs/sensitivities.md says what they mean ---- */

/* Each slot is a parameter's, or else stands for its own start. A count of 0 ends the derivatives. They begin at the
 * start, and anew wherever this is called, a state is restored, or anything but an input is set. A clone takes them. */
void sim_differentiate(cdae_sim *sim, const int *slots, int count);

/* At the present time: that of slot s by choice k is at [s * count + k]. They last until the next call of the sim. */
const double *sim_derivatives(cdae_sim *sim);

/* Appends the slots of a name as users type it, such as `L` or `start(p')`; and gives that name back. */
void sensitivity_find(pool *pool, const cdae_model *model, const char *name, int_list *slots);
const char *sensitivity_name(pool *pool, const cdae_model *model, int slot);

/* ---- The equations as numbers; cdae.h describes them ---- */

void sim_equations(cdae_sim *sim, double *M, double *b, double *C, double *G);

typedef struct {
  enum { DAE_SIZE, DAE_START, DAE_RESIDUAL, DAE_JACOBIAN, DAE_PROJECT } task;
  double t, cj;
  const double *y, *yp;
  double *out, *out_rates, *tested;
  size_t *size;
} dae_request;

void sim_dae(cdae_sim *sim, const dae_request *request);

#endif
