/* The pieces of text that fill the templates in assets/. `sim` is at its start, and `ws` is the export's own
 * workspace, with a copy of the sim's variables. */
#ifndef CDAE_REPORT_EXPORT_PARTS_H
#define CDAE_REPORT_EXPORT_PARTS_H

#include "base/text.h"
#include "report/export/export.h"
#include "solve/sim.h"
#include "study/robot/joint_space.h"

typedef struct {
  const char *mark, *value;
} filling;

typedef struct {
  bool has_events, is_adaptive;
  const filling *fillings;
  int count;
} template_values;

/* A template's lines may stand between `@if events@`, `@if adaptive@` or `@if fixed@`, an optional `@else@`, and
 * `@end@`. A line such as `@rk4.h@` stands for that header of the library. */
void export_fill(text *out, const char *name, const template_values *values);

/* As export_model, but it fails the sim's trap. Returns `ws`. */
workspace *export_write(cdae_sim *sim, exported *out);

/* What steps of free length must watch, so that they pass over nothing. */
typedef struct {
  double tolerance;
  feature_list features; /* of the equations */
  op_list bends;         /* under the switches and the contacts */
  node_list roots;       /* those of export_levels, and then what stands inside each bend */
  int unknowns;          /* of the implicit method; 0 if the model is too large for that */
  int spare;             /* redundant rows */
  bool *may_leave;       /* of each row: whether a spare one may take its place; NULL if there is none */
  node_list violations;  /* C and then C' of those, and 0 for the others */
} watch_parts;

watch_parts *export_watch(pool *pool, cdae_sim *sim, const workspace *ws, double tolerance);
void export_watch_constants(text *out, const cdae_sim *sim, const watch_parts *self);

/* Of each force, each state's rate, each C and each C'; DBL_MAX where it is not known. */
node_list export_term_sizes(pool *pool, const workspace *ws);

/* What events.c prepares. Its contacts are sorted by kind. */
typedef struct {
  workspace *ws;
  int contacts, frictions, loaded; /* counts; the last is of the frictions whose limits read the results */
  int *order, *places;             /* from a place to the mechanism's contact, and back */
  entry_list jacobian, slopes;
  node_list rows, limits, conditions; /* the roots of kernels */
  bool responds;                      /* anything needs the answer to a force or an impulse */
  bool rates_use_results;
} event_parts;

static inline bool export_has_events(const cdae_model *model) {
  return model_has_events(model) || model->mechanism->discretes.count;
}

/* Of an entry of G. Only a plain coordinate can outgrow its size; that of a body follows from its shape. */
static inline bool export_watches_penalty(const workspace *ws, entry at) {
  return ws->settings[ws->model->settings.penalty + at.row] > 0 &&
         ws->model->mechanism->coordinates.items[at.column].role == ROLE_PLAIN;
}

event_parts *export_events(pool *pool, workspace *ws); /* NULL if the model has none */
void export_event_constants(text *out, const cdae_sim *sim, const event_parts *self);

/* Each fills a view of `ws` for sim_fuse. In the first, the contacts' rows are empty. In the second, the forces and the
 * rows' biases are also replaced, by the first n + m variables of VAR_WORK. */
void export_lasting(pool *pool, const workspace *ws, workspace *lasting);
void export_under_loads(pool *pool, const workspace *ws, workspace *loaded);

/* Appends each switch's argument, and the size of its terms. */
void export_levels(pool *pool, const cdae_sim *sim, const workspace *ws, node_list *roots);

/* Of each body: whether the angles and slides of the joints leave open where it is. Where such a one must move to meet
 * the constraints, only the library knows how, by its ranks of the bodies. */
bool *export_loose_bodies(pool *pool, const mechanism *mechanism);

/* Fails, and names the feature, unless the exported solver would follow the library's. */
void export_refuse_events(pool *pool, const cdae_model *model);     /* before the start is sought */
void export_refuse_jumps(pool *pool, cdae_sim *sim, workspace *ws); /* a part of the next */
void export_refuse_features(pool *pool, cdae_sim *sim, workspace *ws, bool is_adaptive);

/* The sizes and the indices of the public arrays. */
const char *export_names(pool *pool, const cdae_model *model, const char *prefix);

/* The sizes, the places among the variables, and the numbers that were found at the start. `watch` is NULL for a fixed
 * step. */
const char *export_constants(pool *pool, const cdae_sim *sim, const workspace *ws, const double *start,
                             const event_parts *events, const watch_parts *watch);
typedef struct {
  const char *name;
  int value;
  const char *meaning; /* or NULL */
} export_constant;
void export_enum(text *out, const export_constant *constants, int count);
void export_numbers(text *out, const char *declaration, const double *values, int count);

/* The model's functions, and the members of the work structure that hold their registers. */
void export_kernels(text *functions, text *registers, cdae_sim *sim, workspace *ws, const event_parts *events,
                    const watch_parts *watch, const char *prefix);
void export_cold_kernel(text *out, const char *name, const char *purpose, const tape *tape);

/* NULL if the model gets no joint-space functions. With points, it fails instead. */
joint_space *export_joint_space(pool *pool, const cdae_model *model, const char *points);
const char *export_joint_names(pool *pool, const joint_space *space, const char *prefix);
void export_joint_kernels(text *functions, text *cases, joint_space *space); /* a case of a switch for each point */

#endif
