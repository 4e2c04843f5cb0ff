/* The pieces of text that fill the templates in assets/. `sim` is at its start, and `ws` is the export's own
 * workspace, with a copy of the sim's variables. */
#ifndef CDAE_REPORT_EXPORT_PARTS_H
#define CDAE_REPORT_EXPORT_PARTS_H

#include "base/text.h"
#include "solve/sim.h"
#include "study/robot/joint_space.h"

/* Fails, and names the feature, unless the exported solver would follow the library's. */
void export_refuse_features(pool *pool, cdae_sim *sim, workspace *ws);

/* The sizes and the indices of the public arrays. */
const char *export_names(pool *pool, const cdae_model *model, const char *prefix);

/* The sizes, the places among the variables, and the numbers that were found at the start. */
const char *export_constants(pool *pool, const cdae_sim *sim, const workspace *ws);
void export_numbers(text *out, const char *declaration, const double *values, int count);

/* The model's functions, and the members of the work structure that hold their registers. */
void export_kernels(text *functions, text *registers, cdae_sim *sim, workspace *ws, const char *prefix);
void export_cold_kernel(text *out, const char *name, const char *purpose, const tape *tape);

/* NULL if the model gets no joint-space functions. With points, it fails instead. */
joint_space *export_joint_space(pool *pool, const cdae_model *model, const char *points);
const char *export_joint_names(pool *pool, const joint_space *space, const char *prefix);
void export_joint_kernels(text *functions, text *cases, joint_space *space); /* a case of a switch for each point */

#endif
