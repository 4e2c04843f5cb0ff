/* The pieces of text that fill the templates in assets/. `sim` is at its start, and `ws` is the export's own
 * workspace, with a copy of the sim's variables. */
#ifndef CDAE_REPORT_EXPORT_PARTS_H
#define CDAE_REPORT_EXPORT_PARTS_H

#include "base/text.h"
#include "solve/sim.h"
#include "study/robot/joint_space.h"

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
void export_refuse_events(pool *pool, const cdae_model *model); /* before the start is sought */
void export_refuse_features(pool *pool, cdae_sim *sim, workspace *ws);

/* The sizes and the indices of the public arrays. */
const char *export_names(pool *pool, const cdae_model *model, const char *prefix);

/* The sizes, the places among the variables, and the numbers that were found at the start. */
const char *export_constants(pool *pool, const cdae_sim *sim, const workspace *ws, const double *start,
                             const event_parts *events);
typedef struct {
  const char *name;
  int value;
  const char *meaning; /* or NULL */
} export_constant;
void export_enum(text *out, const export_constant *constants, int count);
void export_numbers(text *out, const char *declaration, const double *values, int count);

/* The model's functions, and the members of the work structure that hold their registers. */
void export_kernels(text *functions, text *registers, cdae_sim *sim, workspace *ws, const event_parts *events,
                    const char *prefix);
void export_cold_kernel(text *out, const char *name, const char *purpose, const tape *tape);

/* NULL if the model gets no joint-space functions. With points, it fails instead. */
joint_space *export_joint_space(pool *pool, const cdae_model *model, const char *points);
const char *export_joint_names(pool *pool, const joint_space *space, const char *prefix);
void export_joint_kernels(text *functions, text *cases, joint_space *space); /* a case of a switch for each point */

#endif
