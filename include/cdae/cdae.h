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
/* From now on, these bytes are read in place of the file at `path`: a model, a table, a robot or a fit's record. */
CDAE_API void cdae_builder_provide(cdae_builder *builder, const char *path, const char *bytes, size_t size);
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
  CDAE_SLOTS = 9,
  CDAE_DISCRETES = 10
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

/* Is called every few steps with the time reached, to show progress or to cancel. NULL removes it. It must not change
 * the sim, which is in the middle of its work; a row callback may. */
typedef int (*cdae_monitor)(void *user, double t);
CDAE_API void cdae_sim_monitor(cdae_sim *sim, cdae_monitor monitor, void *user);

/* Something that happened at an instant (docs/events.md). The strings last as long as the model. */
typedef struct {
  double t;
  const char *kind; /* "when", "tick", "impact", "close", "open", "stick" or "slip" */
  const char *name; /* of the constraint or the friction; for a `when`, of the use that it is in, or NULL */
  const char *file;
  int line;
  double impulse; /* with the sign of the multiplier; its length, for friction on a vector */
} cdae_event;

/* Gets each event as an advance passes it, and cancels by returning anything but 0. It must not call into the sim.
 * NULL removes it. */
typedef int (*cdae_event_callback)(void *user, const cdae_event *event);
CDAE_API void cdae_sim_events(cdae_sim *sim, cdae_event_callback callback, void *user);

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
  CDAE_ARBITRARY = 4,    /* a multiplier that redundant constraints leave undetermined */
  CDAE_CONDITIONAL = 8,  /* the multiplier of an equation that holds `while` a condition does */
  CDAE_ONE_SIDED = 16,   /* that of a one-sided constraint */
  CDAE_FRICTION = 32,    /* the force of a friction */
  CDAE_CLOSED = 64       /* one of those three, whose constraint is in force now; a friction then sticks */
} cdae_trait;

/* For each column: its traits, and its start as given, or NaN if it has none. Either array may be NULL. */
CDAE_API cdae_status cdae_sim_check(cdae_sim *sim, int *traits, double *given);

/* ---- Sensitivities (docs/sensitivities.md) ---- */

/* Chooses the values to differentiate by. Each slot is a parameter's, or else stands for its own start. A count of 0
 * ends the derivatives. */
CDAE_API cdae_status cdae_sim_differentiate(cdae_sim *sim, const int *slots, size_t count);

/* For each of `count` slots from `slot` on, a row with its derivative by each chosen value, at the present time. */
CDAE_API cdae_status cdae_sim_derivatives(cdae_sim *sim, int slot, double *values, size_t count);

/* The slots of "L" or of "start(p')". Any name but a parameter or a start is an error. */
CDAE_API cdae_status cdae_model_find_given(const cdae_model *model, const char *name, int *first, int *count,
                                           cdae_error *error);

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

/* ---- Drift and error against a tight reference (docs/drift.md) ---- */

/* Rows of a motion, as exact as the solvers can make them. Threads may share one, and its model must outlive it. */
typedef struct cdae_reference cdae_reference;

/* Resets the sim, runs it tightly, and resets it again with its own options. The rows are those of cdae_sim_run, and
 * hold the energy and the `count` slots given, or the coordinates if `count` is 0. A motion that fails on the way gives
 * a reference up to there. */
CDAE_API cdae_reference *cdae_reference_new(cdae_sim *sim, double until, double every, const int *slots, size_t count,
                                            cdae_error *error);
CDAE_API void cdae_reference_free(cdae_reference *reference);

/* "tol"; "t", the time reached; "error" and "energy_error", estimates of its own; "natural_rate", of the model, from
 * which the default gains follow; else NaN. */
CDAE_API double cdae_reference_stat(const cdae_reference *reference, const char *name);
CDAE_API const char *cdae_reference_failure(const cdae_reference *reference); /* why it ends early; else NULL */

/* What is measured of a run: |C| and |C'| over its steps, and the errors of the slots and the energy over its rows. */
enum { CDAE_DRIFT = 0, CDAE_RATE_DRIFT = 1, CDAE_SLOT_ERROR = 2, CDAE_ENERGY_ERROR = 3, CDAE_MEASURE_COUNT = 4 };

/* Gets the measures since the row before; the errors are NaN past the reference's end. Anything but 0 cancels. */
typedef int (*cdae_measure_callback)(void *user, double t, const double *measures);

/* Resets the sim and runs it over the reference's rows. `largest` gets the largest of each measure, up to a failure if
 * there is one. `largest` and `row` may be NULL. */
CDAE_API cdae_status cdae_sim_measure(cdae_sim *sim, const cdae_reference *reference, double *largest,
                                      cdae_measure_callback row, void *user);

/* ---- The equations as text (docs/equations.md) ---- */

/* Simplified equations, in sections such as "T", "M", "b" and "outputs". Threads may share them, their strings last as
 * long as they do, and their model must outlive them. */
typedef struct cdae_formulas cdae_formulas;

/* The strings are in the model language, or with CDAE_LATEX in LaTeX. The others act as the command's flags do. */
enum { CDAE_LATEX = 1, CDAE_STEPS = 2, CDAE_LINEAR = 4, CDAE_JOINT_SPACE = 8 };

/* `form` is NULL, or adds the sections of that form. */
CDAE_API cdae_formulas *cdae_formulas_new(const cdae_model *model, const char *form, unsigned flags, cdae_error *error);
CDAE_API const char *cdae_formulas_warning(const cdae_formulas *formulas, int index); /* NULL after the last */
CDAE_API void cdae_formulas_free(cdae_formulas *formulas);

/* Rows and columns count from 0. NULL outside the section, or where there is none. */
CDAE_API const char *cdae_formulas_get(const cdae_formulas *formulas, const char *section, int row, int column);

/* The left side of a row of "let", "shifts", "outputs", "inputs", "rates", "parameters" or "motion"; else NULL. */
CDAE_API const char *cdae_formulas_name(const cdae_formulas *formulas, const char *section, int row);

CDAE_API long cdae_formulas_operations(const cdae_formulas *formulas, const char *section); /* M, b, C or G; else -1 */

/* ---- Operating points, linear models and inverse dynamics (docs/control.md) ----
 * `tracks` holds equations "A = B", one a line. A list of names has commas between them. */

typedef struct cdae_point cdae_point;
typedef struct cdae_linear cdae_linear;
typedef struct cdae_actuator cdae_actuator;

/* The rest point nearest the sim's state, at its time and parameters. It meets `tracks` by the inputs or parameters
 * in `free_names` (NULL: all inputs, if there are tracks). The sim does not move. The model must outlive a point. */
CDAE_API cdae_point *cdae_point_equilibrium(cdae_sim *sim, const char *tracks, const char *free_names,
                                            cdae_error *error);
CDAE_API cdae_point *cdae_point_present(cdae_sim *sim, cdae_error *error);
CDAE_API const double *cdae_point_slots(const cdae_point *point);
CDAE_API const char *cdae_point_warning(const cdae_point *point, int index); /* NULL after the last */
CDAE_API void cdae_point_free(cdae_point *point);

/* Follows one branch of rest points from the sim's start, as the parameter or input `name` goes through `values`. Each
 * point lasts for its call, and anything but 0 cancels. `stable` is 1 unless a mode grows. A fold ends it with
 * CDAE_ERROR_SOLVER. The sim does not change. */
typedef int (*cdae_branch_callback)(void *user, double value, const cdae_point *point, int stable);
CDAE_API cdae_status cdae_sim_branch(cdae_sim *sim, const char *name, const double *values, size_t count,
                                     const char *tracks, const char *free_names, cdae_branch_callback take, void *user);

/* `coordinates` lists the independent ones, as expressions; NULL lets the library choose. The inputs' laws are cut,
 * unless `closed_loop`. The model must outlive the result; the point need not. */
CDAE_API cdae_linear *cdae_linearize(const cdae_point *point, const char *coordinates, int closed_loop,
                                     cdae_error *error);

/* The same for the lowest `count` modes alone, of a model of any size. It has no matrix but the last four below. */
CDAE_API cdae_linear *cdae_linearize_modes(const cdae_point *point, int count, int closed_loop, cdae_error *error);

/* Makes A and B those of x[k + 1] = A x[k] + B u[k], with the inputs held for each `period`. Once at most. */
CDAE_API cdae_status cdae_linear_sample(cdae_linear *linear, double period, cdae_error *error);

/* "A", "B", "C", "D", "mass", "damping", "stiffness", "forcing", "eigenvalues", "eigenvectors",
 * "sampled_eigenvalues" or "sampled_period"; NULL if there is none of that name. `rows` and `columns` may be NULL. */
CDAE_API const double *cdae_linear_matrix(const cdae_linear *linear, const char *name, int *rows, int *columns);

/* An entry of the list "coordinates", "states", "inputs", "outputs", "contacts" (that are held) or "warnings"; NULL
 * after the last. */
CDAE_API const char *cdae_linear_text(const cdae_linear *linear, const char *list, int index);
CDAE_API void cdae_linear_free(cdae_linear *linear);

/* A model with the same slots, whose motion follows `tracks`, and whose inputs in `free_names` (NULL: all) are
 * whatever that takes. It does not depend on `model`. */
CDAE_API cdae_model *cdae_model_inverse(const cdae_model *model, const char *tracks, const char *free_names,
                                        cdae_error *error);

/* Finds the `inputs` (NULL: all) that give `targets`, such as "p''", chosen values at the sim's present state.
 * Its sim holds its errors. Solving sets nothing. Free it before or after the sim, or leave it to go with the model. */
CDAE_API cdae_actuator *cdae_sim_actuator(cdae_sim *sim, const char *targets, const char *inputs);
CDAE_API cdae_status cdae_actuator_solve(cdae_actuator *actuator, const double *wanted, size_t wanted_count,
                                         double *inputs, size_t input_count);
CDAE_API void cdae_actuator_free(cdae_actuator *actuator);

/* ---- Optimal motions and designs (docs/optimize.md) ---- */

/* A problem belongs to one thread at a time, and its model must outlive it. Ipopt is loaded by the first solve. */
typedef struct cdae_problem cdae_problem;

CDAE_API cdae_problem *cdae_problem_new(const cdae_model *model, cdae_error *error);
CDAE_API void cdae_problem_free(cdae_problem *problem);
CDAE_API const cdae_error *cdae_problem_error(const cdae_problem *problem); /* of the last call that failed */

/* "minimize", "until", "accuracy", or an option of the sim that checks the answer; NULL gives the default back.
 * "final", "always", "free" and "bounds" add to their lists, and NULL empties one. Each text is as for the command's
 * flag. */
CDAE_API cdae_status cdae_problem_set(cdae_problem *problem, const char *name, const char *text);

/* Is called in each iteration, to show the stats or to cancel. It must not solve a problem. NULL removes it. */
CDAE_API void cdae_problem_monitor(cdae_problem *problem, int (*monitor)(void *user), void *user);

/* Finds a local optimum. CDAE_ERROR_SOLVER says why there is none, and names the conditions that conflict. */
CDAE_API cdae_status cdae_problem_solve(cdae_problem *problem);

/* "cost", "until", "violation", "meshes", "intervals", "iterations", "seconds" or "ipopt_seconds"; else NaN. */
CDAE_API double cdae_problem_stat(const cdae_problem *problem, const char *name);

/* The answer, or NULL if there is none: a model whose laws, parameters and starts are those found, and the sim of it
 * that has checked them. Both belong to the problem, and last until its next solve. The model has more slots than the
 * first one, so find them by name. */
CDAE_API const cdae_model *cdae_problem_model(const cdae_problem *problem);
CDAE_API cdae_sim *cdae_problem_sim(cdae_problem *problem);
CDAE_API const char *cdae_problem_name(const cdae_problem *problem,
                                       int index); /* of what is free; NULL after the last */

/* As cdae_sim_run, from the answer's start to its end. With `every` 0, `table` can replay the inputs from the rows. */
CDAE_API cdae_status cdae_problem_run(cdae_problem *problem, double every, cdae_row_callback row, void *user);

/* ---- Robots: the dynamics of a tree in joint space (docs/robots.md) ----
 * M(q) a + bias(q, v) = forces. q has nq entries, and v, a and the forces have nv: a free body or a spherical joint has
 * a quaternion in q, and an angular velocity in the body's own axes in v. */

/* A robot belongs to one thread at a time. Its model must outlive it; the sim need not. */
typedef struct cdae_robot cdae_robot;

/* Takes the sim's engine, and does a first cdae_robot_sync. `points` is NULL, or a list such as
 * "hand.pos, point(arm, [1, 0, 0])". A model with a closed loop or a constraint is refused. */
CDAE_API cdae_robot *cdae_robot_new(cdae_sim *sim, const char *points, cdae_error *error);
CDAE_API void cdae_robot_free(cdae_robot *robot);
CDAE_API const cdae_error *cdae_robot_error(const cdae_robot *robot); /* of the last call that failed */

/* The group is CDAE_COORDINATES for q, or CDAE_RATES for v. */
CDAE_API int cdae_robot_count(const cdae_robot *robot, cdae_group group);
CDAE_API const char *cdae_robot_name(const cdae_robot *robot, cdae_group group, int index); /* NULL after the last */

/* Takes the present parameters, time, states and inputs of a sim of the same model, and gives its q and v, unless
 * NULL. */
CDAE_API cdae_status cdae_robot_sync(cdae_robot *robot, cdae_sim *sim, double *q, double *v);

/* These allocate nothing. M is nv by nv. */
CDAE_API cdae_status cdae_robot_inverse(cdae_robot *robot, const double *q, const double *v, const double *a,
                                        double *forces);
CDAE_API cdae_status cdae_robot_mass(cdae_robot *robot, const double *q, double *M);
CDAE_API cdae_status cdae_robot_bias(cdae_robot *robot, const double *q, const double *v, double *bias);

/* A point's position (3), its body's rotation (3 by 3), and J (6 by nv), where J v is the point's velocity and then the
 * body's angular velocity, in the world's axes. Points count from 0. Any of the three may be NULL. */
CDAE_API cdae_status cdae_robot_point(cdae_robot *robot, int point, const double *q, double *position, double *rotation,
                                      double *J);

/* ---- Saved states ---- */

/* Writes the time, the state, the parameters and the held inputs, as a text that later releases read too. `size`,
 * unless NULL, gets the bytes that this takes, with the final 0; a NULL buffer asks for that alone. */
CDAE_API cdae_status cdae_sim_save(cdae_sim *sim, char *buffer, size_t capacity, size_t *size);

/* Goes on from a saved state, earlier or later. Options and callbacks stay. A failure changes nothing. */
CDAE_API cdae_status cdae_sim_restore(cdae_sim *sim, const char *saved);

/* ---- Sweeps (docs/sweeps.md) ---- */

/* A sweep belongs to one thread at a time, and its model must outlive it. */
typedef struct cdae_sweep cdae_sweep;

CDAE_API cdae_sweep *cdae_sweep_new(const cdae_model *model, cdae_error *error);
CDAE_API void cdae_sweep_free(cdae_sweep *sweep);
CDAE_API const cdae_error *cdae_sweep_error(const cdae_sweep *sweep); /* of the last call that failed */

/* Varies a parameter or a start by "1,2,5", "LO:HI:COUNT", "20%", "uniform(LO,HI)" or "normal(MEAN,SD)". */
CDAE_API cdae_status cdae_sweep_vary(cdae_sweep *sweep, const char *name, const char *spec);

/* "runs", "seed", "threads", "lanes", "after", "until", "warnings", or any option of a sim. NULL gives the default
 * back. */
CDAE_API cdae_status cdae_sweep_option(cdae_sweep *sweep, const char *name, const char *value);

/* The slots that each row sums up; all columns by default. */
CDAE_API cdae_status cdae_sweep_columns(cdae_sweep *sweep, const int *slots, size_t count);

/* Also passes on these slots at these rising times: a matrix of time_count by count, with NaN after a run's end. */
CDAE_API cdae_status cdae_sweep_trace(cdae_sweep *sweep, const int *slots, size_t count, const double *times,
                                      size_t time_count);

/* In place of that trace, passes on each slot's min and max over all the motion from each time before, or from 0, to
 * each time: time_count by count by 2 numbers, with NaN where the run has ended before. */
CDAE_API cdae_status cdae_sweep_envelope(cdae_sweep *sweep, const int *slots, size_t count, const double *times,
                                         size_t time_count);

/* How many runs there are, and how many fields a row has. Either may be NULL. */
CDAE_API cdae_status cdae_sweep_size(cdae_sweep *sweep, size_t *runs, size_t *fields);

/* "sweep.run", what is varied, "sweep.ok", "t", and then x, min(x), max(x) and rms(x) for each column x. NULL after the
 * last. The name lasts until the sweep is changed. */
CDAE_API const char *cdae_sweep_field(cdae_sweep *sweep, size_t index);

/* What is varied in the run after the first `skip`, as in its row, without doing it. */
CDAE_API cdae_status cdae_sweep_values(cdae_sweep *sweep, size_t skip, double *values, size_t count);

/* `reason` says why a run failed, and `warning` is its first warning; each is "" otherwise. If the option "warnings" is
 * "all", `warning` has a line for each. */
typedef int (*cdae_sweep_callback)(void *user, const double *fields, const double *trace, const char *reason,
                                   const char *warning);

/* Does the `count` runs after the first `skip`, or as many as are left. The callback gets them in order, on the
 * caller's thread, and cancels by returning anything but 0. A run that fails is a row, and no failure of this call. */
CDAE_API cdae_status cdae_sweep_run(cdae_sweep *sweep, size_t skip, size_t count, cdae_sweep_callback row, void *user);

/* Is called on the caller's thread many times a second while rows are awaited, to cancel. NULL removes it. */
CDAE_API void cdae_sweep_monitor(cdae_sweep *sweep, int (*monitor)(void *user), void *user);

/* Of the last cdae_sweep_run: "runs", "failed", "in_lanes", "lanes" or "threads"; else NaN. */
CDAE_API double cdae_sweep_stat(const cdae_sweep *sweep, const char *name);

/* The mean, spread and estimated percentiles of each of `count` streams of numbers, in fixed memory. */
typedef struct cdae_spread cdae_spread;

CDAE_API cdae_spread *cdae_spread_new(size_t count, cdae_error *error);
CDAE_API void cdae_spread_free(cdae_spread *spread);
CDAE_API void cdae_spread_add(cdae_spread *spread, const double *values); /* one each; passes over any not finite */
CDAE_API double cdae_spread_stat(const cdae_spread *spread, size_t index,
                                 const char *name); /* "count", "mean", "sd"; else NaN */
CDAE_API double cdae_spread_percentile(const cdae_spread *spread, size_t index,
                                       double percent); /* 0 and 100 are the extremes */

/* ---- Fitting parameters and starts to measured records (docs/fitting.md) ---- */

/* A fit belongs to one thread at a time, and its model must outlive it. */
typedef struct cdae_fit cdae_fit;

CDAE_API cdae_fit *cdae_fit_new(const cdae_model *model, cdae_error *error);
CDAE_API void cdae_fit_free(cdae_fit *fit);
CDAE_API const cdae_error *cdae_fit_error(const cdae_fit *fit); /* of the last call that failed */

/* Each adds a record: a file, or a copy of some rows. Their first column is the time, and NaN is a value that was not
 * measured. */
CDAE_API cdae_status cdae_fit_data(cdae_fit *fit, const char *path);
CDAE_API cdae_status cdae_fit_rows(cdae_fit *fit, const char *name, const char *const *columns, size_t column_count,
                                   const double *rows, size_t row_count);

/* Each adds what the command's flag of that name does; cdae_fit_vary is --free. */
CDAE_API cdae_status cdae_fit_match(cdae_fit *fit, const char *match);   /* "x = position +- 0.002" */
CDAE_API cdae_status cdae_fit_drive(cdae_fit *fit, const char *drive);   /* "u = push" */
CDAE_API cdae_status cdae_fit_from(cdae_fit *fit, const char *from);     /* "x = position" */
CDAE_API cdae_status cdae_fit_vary(cdae_fit *fit, const char *names);    /* "k,c,start(x)" */
CDAE_API cdae_status cdae_fit_bounds(cdae_fit *fit, const char *bounds); /* "c=0:5" */

/* "threads", "against", "split", or any option of a sim. NULL gives the default back. */
CDAE_API cdae_status cdae_fit_option(cdae_fit *fit, const char *name, const char *value);

/* Is called often on the caller's thread, with a rough share of the work that is done. Anything but 0 cancels. */
CDAE_API void cdae_fit_monitor(cdae_fit *fit, cdae_monitor monitor, void *user);

/* A fit that has not converged gives CDAE_ERROR_SOLVER, and yet has results. They last until the next solve. */
CDAE_API cdae_status cdae_fit_solve(cdae_fit *fit);

/* The unknowns: the parameters, and then the starts, such as "start(x)", or "start(x)@2" for the second of several
 * records. NULL after the last. The numbers are NaN for any other name. A standard error is infinite where the records
 * do not determine the unknown, and NaN on a bound. */
CDAE_API const char *cdae_fit_name(const cdae_fit *fit, int index);
CDAE_API double cdae_fit_value(const cdae_fit *fit, const char *name);
CDAE_API double cdae_fit_standard_error(const cdae_fit *fit, const char *name);
CDAE_API double cdae_fit_correlation(const cdae_fit *fit, const char *name, const char *other);

/* Matches and records count from 0. A curve has rows of the time, the measured value and the model's; NULL if there is
 * no such curve. */
CDAE_API double cdae_fit_rms(const cdae_fit *fit, int match);
CDAE_API const double *cdae_fit_curve(const cdae_fit *fit, int record, int match, size_t *row_count);

CDAE_API const char *cdae_fit_warning(const cdae_fit *fit, int index); /* NULL after the last */

/* "converged", "records", "values", "chi_square", "runs", "attempts", "tol" or "threads"; else NaN. */
CDAE_API double cdae_fit_stat(const cdae_fit *fit, const char *name);

/* The model's text with the fitted values and the first record's start, to be saved in `folder` (NULL: the working
 * folder), from where its paths then start. NULL on failure. It lasts as the results do. */
CDAE_API const char *cdae_fit_model_text(cdae_fit *fit, const char *folder);

#ifdef __cplusplus
}
#endif

#endif
