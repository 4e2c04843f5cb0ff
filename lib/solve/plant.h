/* One thread's working copy of a model: the values of all its variables, and its terms as numbers. */
#ifndef CDAE_SOLVE_PLANT_H
#define CDAE_SOLVE_PLANT_H

#include "base/wide.h"
#include "model/model.h"
#include "solve/options.h"
#include <float.h>
#include <stdint.h>

typedef struct {
  int first, count; /* inputs */
  cdae_law law;
  void *user;
} callback;

typedef struct {
  long steps, residuals, jacobians, events;
  double drift, rate_drift;
} statistics;

enum { WARNINGS_OF_A_KIND = 3 };
typedef enum {
  WARN_START,
  WARN_REDUNDANT,
  WARN_RANK,
  WARN_MASS,
  WARN_SINGULAR,
  WARN_IMPULSE,
  WARN_SWITCH,
  WARN_STEP,
  WARN_STIFF,
  WARN_OTHER,
  WARN_KINDS
} warning_kind;

typedef struct {
  pool *pool;
  const cdae_model *model;
  graph *graph; /* the model's, and what this thread has derived from it */
  engine engine;
  int n, m;
  int size; /* of a state y = (q, v, states) */

  double *x; /* all variables; x[0] is t, and these point into it */
  double *y, *slopes /* accelerations, then the states' rates */, *z, *parameters, *settings, *modes, *held, *work;

  kernel *constraints; /* fills these, which lie in a row */
  double *violation, *violation_rate, *jacobian;
  kernel *dynamics; /* fills these, which lie in a row */
  double *mass, *force, *bias, *momentum, *energies /* kinetic, potential */, *state_rates;
  kernel *switching; /* fills these, which lie in a row */
  double *arguments; /* of the switches, and then of the features */
  double *stop;
  double *leans; /* for a switch that bends a constraint, where its argument is heading; else 0 */
  /* The functions inside the switches' arguments that can hide a narrow peak between two samples. */
  LIST(op) features;

  LIST(callback) callbacks;
  statistics statistics;
  LIST(const char *) warnings;
  pool *warning_pool, *scratch;
  int warned[WARN_KINDS];
} plant;

plant *plant_new(pool *pool, const cdae_model *model);

/* A pool that lasts until the next call, so that work which fails halfway leaves nothing behind for long. */
pool *plant_scratch(plant *plant);

kernel *plant_kernel(plant *plant, pool *pool, const node *roots, int count, bool hot);
static inline node plant_setting(const plant *plant, int index) {
  return graph_variable(plant->graph, VAR_SETTING, index);
}
static inline void plant_settings_changed(plant *plant) { plant->engine.version++; }

void nodes_append(pool *pool, node_list *list, const node *nodes, int count);
void nodes_append_entries(pool *pool, node_list *list, const entry_list *entries);

/* Times that differ by less than this share are one instant. */
#define INSTANT (32 * DBL_EPSILON)
static inline double just_after(double t) { return t + INSTANT * fabs(t) + 1e-100; }

static inline bool same_instant(double a, double b) { return a <= b + INSTANT * fabs(b) && b <= a + INSTANT * fabs(a); }

/* Calls the callbacks of the sampled inputs whose entry of `due` has come; with NULL, those of the other inputs. */
void plant_call_laws(plant *plant, const double *due);

static inline void plant_load(plant *plant, double t, const double *y) {
  plant->x[0] = t;
  if (y != plant->y) wide_copy(plant->y, y, plant->size);
  if (plant->callbacks.count) plant_call_laws(plant, NULL);
}

static inline void plant_constraints(plant *plant) { kernel_run(plant->constraints, plant->x, plant->violation); }
static inline void plant_dynamics(plant *plant) { kernel_run(plant->dynamics, plant->x, plant->mass); }
static inline void plant_switching(plant *plant) { kernel_run(plant->switching, plant->x, plant->arguments); }
static inline int plant_argument_count(const plant *plant) {
  return plant->model->switches.count + plant->features.count;
}
void plant_mass_diagonal(const plant *plant, double *diagonal); /* after plant_dynamics */

/* The mode that switch i has at an argument. */
double plant_mode_at(const plant *plant, int i, double argument);
static inline bool same_mode(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* Gives the switches on time alone, or all of them, the modes of the present instant. */
void plant_classify(plant *plant, bool only_timed);

/* Only the first few of each kind are kept. */
void plant_warn(plant *plant, warning_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
void plant_clear_history(plant *plant);

/* "`a`, `b` and `c`" */
const char *plant_constraint_names(const plant *plant, pool *pool, const bool *marked);
const char *plant_coordinate_names(const plant *plant, pool *pool, const bool *marked, const char *suffix);

static inline bool all_finite(const double *values, int count) {
  uint64_t spoilt = 0; /* 0 x is 0 unless x is not finite; its bits join in vectors, where a sum would wait */
  for (int i = 0; i < count; i++) {
    double zero = values[i] * 0;
    uint64_t bits = 0;
    memcpy(&bits, &zero, sizeof bits);
    spoilt |= bits;
  }
  return spoilt << 1 == 0;
}

/* Unlike fmax, this is one instruction. */
static inline double larger(double a, double b) { return a > b ? a : b; }
static inline double smaller(double a, double b) { return a < b ? a : b; }

/* NaN if any value is. */
static inline double largest_size(const double *values, int count) {
  double most = 0;
  for (int i = 0; i < count; i++) most = larger(fabs(values[i]), most);
  return all_finite(values, count) ? most : NAN;
}

#endif
