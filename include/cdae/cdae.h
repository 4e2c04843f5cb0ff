/* libcdae: constrained multibody dynamics from energies, forces and constraints. docs/c-api.md is the manual.
 *
 * A model is immutable, and threads may share it. A sim belongs to one thread at a time, and its model must outlive it.
 * Every `free` takes NULL, and every `error` argument may be NULL. Matrices lie row by row. */
#ifndef CDAE_CDAE_H
#define CDAE_CDAE_H

#include <stddef.h>

#ifdef __GNUC__
#define CDAE_API __attribute__((visibility("default")))
#define CDAE_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else
#define CDAE_API
#define CDAE_PRINTF(format_at)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  CDAE_OK = 0,
  CDAE_ERROR_USAGE = 1,  /* a wrong name, count, value or option; nothing has changed */
  CDAE_ERROR_FILE = 2,   /* a file cannot be read */
  CDAE_ERROR_MODEL = 3,  /* the model is wrong */
  CDAE_ERROR_LIMIT = 4,  /* the model passes a stated limit */
  CDAE_ERROR_START = 5,  /* no state meets the constraints and the held values */
  CDAE_ERROR_SOLVER = 6, /* the computation failed */
  CDAE_ERROR_MEMORY = 7,
  CDAE_CANCELLED = 8 /* by a callback */
} cdae_status;

/* Lines and columns count from 1, and are 0 where the error has no place. */
typedef struct {
  cdae_status status;
  int line, column;
  char file[512], message[2048];
} cdae_error;

typedef struct cdae_builder cdae_builder;
typedef struct cdae_model cdae_model;
typedef struct cdae_sim cdae_sim;

CDAE_API const char *cdae_version(void);

/* ---- Models ---- */

CDAE_API cdae_model *cdae_model_load(const char *path, cdae_error *error);
CDAE_API cdae_model *cdae_model_parse(const char *text, cdae_error *error);
CDAE_API void cdae_model_free(cdae_model *model);

/* A builder keeps its first error for cdae_builder_build, so one check at the end is enough, even of a NULL builder. */
CDAE_API cdae_builder *cdae_builder_new(void);
CDAE_API void cdae_builder_file(cdae_builder *builder, const char *path);
CDAE_API void cdae_builder_text(cdae_builder *builder, const char *name, const char *bytes, size_t size);
CDAE_API void cdae_builder_add(cdae_builder *builder, const char *format, ...) CDAE_PRINTF(2);
CDAE_API void cdae_builder_param(cdae_builder *builder, const char *name, const double *values, size_t count);
CDAE_API void cdae_builder_set(cdae_builder *builder, const char *format, ...) CDAE_PRINTF(2); /* as --set */
CDAE_API cdae_model *cdae_builder_build(const cdae_builder *builder, cdae_error *error);
CDAE_API void cdae_builder_free(cdae_builder *builder);

/* Every number that can be read has a slot. The columns come first, and slot 0 is t. */
typedef enum {
  CDAE_COLUMNS = 0,
  CDAE_COORDINATES = 1,
  CDAE_RATES = 2,
  CDAE_STATES = 3, /* and motions */
  CDAE_MULTIPLIERS = 4,
  CDAE_INPUTS = 5,
  CDAE_OUTPUTS = 6,
  CDAE_ACCELERATIONS = 7,
  CDAE_PARAMETERS = 8,
  CDAE_SLOTS = 9
} cdae_group;

CDAE_API int cdae_model_first(const cdae_model *model, cdae_group group);
CDAE_API int cdae_model_count(const cdae_model *model, cdae_group group);
CDAE_API int cdae_model_find(const cdae_model *model, const char *name); /* first slot of "p" or "p[3]'"; else -1 */
CDAE_API int cdae_model_size(const cdae_model *model, const char *name); /* how many slots; else 0 */
CDAE_API const char *cdae_model_name(const cdae_model *model, int slot); /* NULL if there is no such slot */

/* ---- Simulations ---- */

CDAE_API cdae_sim *cdae_sim_new(const cdae_model *model, cdae_error *error);
CDAE_API void cdae_sim_free(cdae_sim *sim);
CDAE_API cdae_status cdae_sim_option(cdae_sim *sim, const char *name, const char *value); /* "tol", "1e-10" */
CDAE_API cdae_status cdae_sim_set(cdae_sim *sim, const char *name, const double *values, size_t count);
CDAE_API cdae_status cdae_sim_get(cdae_sim *sim, const char *name, double *values, size_t count);
CDAE_API cdae_status cdae_sim_write(cdae_sim *sim, int slot, const double *values, size_t count); /* set, by slot */
CDAE_API cdae_status cdae_sim_read(cdae_sim *sim, int slot, double *values, size_t count);        /* get, by slot */
CDAE_API cdae_status cdae_sim_advance(cdae_sim *sim, double t);
CDAE_API cdae_status cdae_sim_reset(cdae_sim *sim);
CDAE_API double cdae_sim_time(const cdae_sim *sim);
CDAE_API int cdae_sim_stopped(const cdae_sim *sim);             /* whether a `stop when` has ended the run */
CDAE_API const cdae_error *cdae_sim_error(const cdae_sim *sim); /* of the last call that failed */

/* The model's `duration` at the present parameters, else 10. */
CDAE_API cdae_status cdae_sim_duration(cdae_sim *sim, double *duration);

/* Advances to `until`, and passes on all slots now, at each multiple of `every` (0: until/500) and at the end.
 * A callback cancels by returning anything but 0. */
typedef int (*cdae_row_callback)(void *user, const double *slots);
CDAE_API cdae_status cdae_sim_run(cdae_sim *sim, double until, double every, cdae_row_callback row, void *user);

/* Advances to `until`, and gives CDAE_SUMMARY_SIZE numbers for each of the slots, over all the time in between. */
enum { CDAE_LAST = 0, CDAE_MIN = 1, CDAE_MAX = 2, CDAE_MEAN = 3, CDAE_RMS = 4, CDAE_SUMMARY_SIZE = 5 };
CDAE_API cdae_status cdae_sim_summarize(cdae_sim *sim, double until, const int *slots, size_t count, double *summaries);

/* Estimates, for each column, the largest error in the rows of a run from the start, by a tighter run beside it. */
CDAE_API cdae_status cdae_sim_verify(cdae_sim *sim, double until, double every, double *errors);

/* Is called every few steps with the time reached, to show progress or to cancel. NULL removes it. */
typedef int (*cdae_monitor)(void *user, double t);
CDAE_API void cdae_sim_monitor(cdae_sim *sim, cdae_monitor monitor, void *user);

/* Replaces the law of an input, or of an array of them; NULL gives the model's law back. It must not call into the sim,
 * and may be called at any time, in any order. `within` and `every` stay. */
typedef void (*cdae_law)(void *user, double t, const double *q, const double *v, const double *states, double *input);
CDAE_API cdae_status cdae_sim_law(cdae_sim *sim, const char *name, cdae_law law, void *user);

CDAE_API const char *cdae_sim_warning(const cdae_sim *sim, int index); /* NULL after the last */
CDAE_API double cdae_sim_stat(const cdae_sim *sim, const char *name);  /* "steps", "drift", ...; else NaN */
CDAE_API const char *cdae_sim_setting(const cdae_sim *sim,
                                      const char *name); /* "form", "solver", "engine"; else NULL */

/* What the start made of a slot. */
typedef enum {
  CDAE_HELD = 1,         /* a coordinate or a rate that was not a guess */
  CDAE_NONHOLONOMIC = 2, /* the multiplier of a constraint on rates */
  CDAE_ARBITRARY = 4     /* a multiplier that redundant constraints leave undetermined */
} cdae_trait;

/* For each column: its traits, and its start as given, or NaN if it has none. Either array may be NULL. */
CDAE_API cdae_status cdae_sim_check(cdae_sim *sim, int *traits, double *given);

/* ---- The equations as numbers ---- */

/* M (n by n), b (n), C (m) and G (m by n) at the present state, where M q'' = b. Any of them may be NULL.
 * n is the count of CDAE_COORDINATES, and m the stat "rows". */
CDAE_API cdae_status cdae_sim_equations(cdae_sim *sim, double *M, double *b, double *C, double *G);

/* The present form as F(t, y, y') = 0, for a caller who drives IDA or another integrator. `tested` is 1 for an unknown
 * that belongs in the error test, and 0 for the others. The Jacobian is dF/dy + cj dF/dy'. */
CDAE_API cdae_status cdae_dae_size(cdae_sim *sim, size_t *size);
CDAE_API cdae_status cdae_dae_start(cdae_sim *sim, double *y, double *yp, double *tested);
CDAE_API cdae_status cdae_dae_residual(cdae_sim *sim, double t, const double *y, const double *yp, double *residual);
CDAE_API cdae_status cdae_dae_jacobian(cdae_sim *sim, double t, double cj, const double *y, const double *yp,
                                       double *jacobian);
CDAE_API cdae_status cdae_dae_project(cdae_sim *sim, double t, double *y);

#ifdef __cplusplus
}
#endif

#endif
