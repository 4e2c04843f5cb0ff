/* The immutable result of reading and deriving a model.
 *
 * A model with joints has no equations of its own. It is the *source* of up to two formulations, each a model with the
 * same slots: in the coordinates of a spanning tree, and in the bodies' own. Any other model is its own source. */
#ifndef CDAE_MODEL_MODEL_H
#define CDAE_MODEL_MODEL_H

#include "base/shelf.h"
#include "lang/read.h"
#include "mech/tree/reduce.h"
#include <stdatomic.h>

/* A sign, a floor or a table's segment that affects the motion. In the live equations, switch i is replaced by mode
 * variable i, which holds its value from one restart to the next. So the solver only ever sees smooth equations. */
typedef struct {
  op op;
  node argument;
  int table;       /* where a SEGMENT's data starts */
  node slope;      /* the argument's time derivative, or NO_NODE if it has none */
  node control;    /* the lowest derivative of its argument that holds an acceleration or a state's rate, or NO_NODE */
  bool timed;      /* its argument depends on the state only through other modes */
  bool structural; /* it changes a momentum or a constraint */
  bool in_lagrangian;
  bool is_twin; /* it has the mode of its `master`, but 0 while that slides; see twins.c */
  int master;
  int of_size;   /* +1 or -1 for a twin that tests the size of its master's argument, and so has that times the mode
                    squared */
  bool of_value; /* a twin that has the sliding value while its master slides; see holding.c */
  bool is_guard; /* its argument tells when a contact must change, and nothing reads its mode; see solve/contact */
} mode_switch;

/* The live parts of the mechanism's contact with the same index. */
typedef struct {
  node condition, bounce, limit, static_limit;
  int guard;        /* its switch, or -1 for CONTACT_WHILE */
  bool is_loaded;   /* a limit reads multipliers or accelerations, so the solver must iterate */
  int_list bearers; /* contacts without which both limits are 0; empty if there are no such */
} live_contact;

/* A place where a `table` or a `spline` is read. */
typedef struct {
  int column;               /* among the mechanism's measured ones */
  int mode;                 /* that holds the piece which is read, or -1 if it does not affect the motion */
  node segment;             /* that finds the piece */
  node written[2], live[2]; /* the argument, and the condition under which the value is used */
} table_read;
typedef LIST(table_read) table_read_list;

/* As written; the roots lie in the mechanism's graph. */
table_read_list table_reads_under(pool *pool, const mechanism *mechanism, node_list roots);

typedef struct {
  const char *name;
  node value; /* NO_NODE for the drifts */
} slot;

typedef struct {
  int first, count;
} slot_range;

/* Settings (VAR_SETTING) and held values (VAR_HELD) lie in blocks, which start here. */
typedef struct {
  int alpha, beta;
  int pinned, pinned_value; /* for each parameter: whether a caller has set it, and to what */
  int weight;               /* of each coordinate, in the projection */
  int kept, penalty;        /* for each constraint row; see solve/dynamics/plan.h */
  int count;
} setting_blocks;

typedef struct {
  int replaced, replacement, sample; /* for each input: whether a caller gives it, with what, and its last sample */
  int just_after;                    /* a time one rounding after t, for switches that are not tracked */
  int heading;                       /* for each row of a friction that slips: the direction of slip; else 0 */
  int limit, creep;                  /* for each contact; see contacts.c */
  int count;
} held_blocks;

enum { WORK_OF_CONTACT_ROW = 4 }; /* variables of the kind VAR_WORK; see study/control/gauge.h */

struct cdae_model {
  trap trap; /* only while it is built */
  pool *pool;
  atomic_int *other_owners; /* how many edited copies share its texts and names, and so keep it from being freed */
  shelf *handles;           /* of the API's objects that may outlast their sim */
  const cdae_model *source; /* which alone has the starts, and counts the coordinates and rows as users do */
  struct formulations *formulations; /* of a source with joints; else NULL */
  const reduction *reduction;        /* of a formulation in a tree's coordinates; else NULL */
  const bool *shapes_tree;           /* of each parameter: whether a link's length or axis follows it */
  recipe recipe;
  scope *scope;
  const mechanism *mechanism; /* the scope's, unless it is a tree's */
  graph *graph;
  bool has_local_forces;  /* of a looped tree: it has no states, and each force reads only its own coordinate */
  bool rates_use_holding; /* the rate of a state reads a twin `of_value` */
  int read_nodes;         /* the first nodes of the graph are those of the text; the others are derived */
  equations written;      /* inputs are still variables, and switches are still functions */

  /* With the inputs' laws put in, and modes for switches. */
  equations live, in_speeds; /* the second only of a tree that is written out; see mech/tree/balls.h */
  int n, m, state_count;     /* state_count includes two for each motion */
  int first_state, size;     /* a state is y = (q, v, states): where the states begin, and its length */
  int start_count;           /* of the state, then of the derived values, and then of the discrete ones */
  int first_discrete;        /* among those */
  int hidden; /* coordinates left out of reported counts, each with a row: one a body, and the joints' own */
  node *state_rates;
  node *parameters; /* each one's value: what a caller has set, or else its definition */
  node *samples;    /* for each input that has a period: its next sample */
  node stop;
  live_contact *contacts;
  node *slips; /* of each row: the force of friction that slips, which `live.force` holds too; else 0 */
  node *when_conditions, *reset_values;
  bool *reshapes;        /* of each discrete value: whether M, a constraint or a period follows it */
  drawing_list drawings; /* the mechanism's drawings, else its sketch, else its points; and its visuals */
  LIST(mode_switch) switches;
  int first_guard; /* among those; the guards come last */
  table_read_list table_reads;

  layout layout;
  setting_blocks settings;
  held_blocks held;

  LIST(slot) slots;
  slot_range groups[CDAE_DISCRETES + 1];
  int_list slot_sources; /* for a slot that has a start, its index among the starts; for a multiplier or a reaction, its
                          * first row; else -1 */
  int *multiplier_places; /* of each row: the order of the multipliers' slots, and then the hidden rows */
  int drift_slot;         /* system.drift, and then system.drift' */
  names slot_names;
  LIST(slot_range) named; /* by slot_names */
  LIST(slot) candidates;  /* for independent coordinates, best first: expressions of q and the parameters */
  double seconds;         /* how long it took to build */

  void (*attach)(cdae_sim *sim); /* optional: a study's addition to each sim of a model that it has derived */
  const void *study;             /* what `attach` needs; it lies in `pool` */
};

/* A change to a copy of another model's mechanism. It works on the new model's `scope`, and may fail its trap. */
typedef struct {
  const cdae_model *original;
  void (*apply)(cdae_model *model, void *user);
  void *user;
  bool keeps_joints; /* so that the new model has its formulations too; else its bodies are written out */
} model_edit;

/* Reads the recipe, or with an edit only keeps it. The original and the new model may be freed in either order. */
cdae_model *model_build(const recipe *recipe, const model_edit *edit, cdae_error *error);
void model_free(cdae_model *model);

/* The formulations of a model's source, which last as long as that. The first is NULL if no tree serves. The second is
 * derived when it is first asked for, from any thread, and fails the trap if it cannot be. */
const cdae_model *model_in_tree(const cdae_model *model);
const cdae_model *model_absolute(const cdae_model *model, trap *trap);

static inline bool model_is_looped(const cdae_model *model) { return model->reduction && model->reduction->is_looped; }

/* The slots of a name; their count is 0 if there are none. */
slot_range model_find(const cdae_model *model, const char *name);
_Noreturn void model_refuse_name(const cdae_model *model, trap *trap, const char *name);
cdae_status model_check_slots(const cdae_model *model, const int *slots, size_t count, cdae_error *error);

/* Entry i of (coordinates, rates, states, motions, derived values, discrete values). */
const label *model_state_label(const cdae_model *model, int index);
start_value model_start(const cdae_model *model, int index);
node model_variable(const cdae_model *model, graph *graph, int index); /* not of a derived value */

/* Where a slot lies among those entries, or -1. */
static inline int model_start_index(const cdae_model *model, int slot) {
  bool is_column = slot < model->groups[CDAE_COLUMNS].count;
  return is_column && slot >= model->groups[CDAE_MULTIPLIERS].first ? -1 : model->slot_sources.items[slot];
}

static inline bool model_is_holonomic(const cdae_model *model, int row) {
  return model->mechanism->constraints.items[row].kind == ROW_HOLONOMIC;
}

static inline bool model_has_events(const cdae_model *model) {
  return model->mechanism->contacts.count || model->mechanism->whens.count || model->mechanism->draws.count;
}

node_list model_dynamic_terms(pool *pool, const cdae_model *model); /* all that the accelerations and the rates read */

/* Where a `set` lies among the start values of the source. */
int model_reset_index(const cdae_model *model, const reset *reset);

/* Fails, at its line, if the model has a contact; or with `whens`, also if it has a `when`. `what` cannot take it. */
void model_refuse_events(const cdae_model *model, trap *trap, bool whens, const char *what);

/* "`a`, `b` and `c`", for messages. A body or a joint stands once for all its own. */
const char *model_row_names(const cdae_model *model, pool *pool, const bool *marked);
const char *model_coordinate_names(const cdae_model *model, pool *pool, const bool *marked, const char *suffix);

/* As model_row_names, but a cut joint stands for all the joints of its loop. */
const char *model_loop_names(const cdae_model *model, pool *pool, const bool *marked);

/* Has a new rewriter replace the states that have formulas. */
void model_define_states(const cdae_model *model, rewriter *rewriter);

/* Parts of model_build. */
rewriter *model_make_live(cdae_model *model, pool *scratch); /* returns what makes a column live */
void model_list_table_reads(cdae_model *model, pool *scratch, rewriter *live);
/* holding.c: `sticks` is of each switch, and `holds` of each equation: whether it does the holding of such a switch. */
void model_observe_holding(cdae_model *model, pool *scratch, const bool *sticks, const bool *holds);
/* contacts.c. Each follows a part of model_make_live. `keeping` is as `live`, but freezes no switch on results. */
void model_make_contacts(cdae_model *model, pool *scratch, rewriter *live, rewriter *keeping);
void model_add_guards(cdae_model *model);
void model_make_twins(cdae_model *model, pool *scratch);
void model_make_slots(cdae_model *model, pool *scratch); /* as written */
void model_count(cdae_model *model);                     /* the unknowns of its mechanism */
void model_derive(cdae_model *model, pool *scratch);     /* all that follows from `written` and the slots */
void model_write_out(cdae_model *model,
                     pool *scratch);     /* the same, from its mechanism, in the bodies' own coordinates */
void model_formulate(cdae_model *model); /* a source with joints */

#endif
