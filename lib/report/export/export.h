/* A model and a solver as C99. docs/export.md is the manual. */
#ifndef CDAE_REPORT_EXPORT_EXPORT_H
#define CDAE_REPORT_EXPORT_EXPORT_H

#include "base/pool.h"

typedef struct {
  const char *name;            /* from export_name */
  const char *points;          /* a list, or NULL */
  double tolerance;            /* 0 for a fixed step */
  bool is_private;             /* more source will follow, and nothing else is to see these functions */
  const char *header, *source; /* they last as long as the sim */
} exported;

/* The prefix of all that is exported: `given`, which must be fit for it, or else one made from the model's path. */
const char *export_name(pool *pool, const char *given, const char *model_path);

double export_tolerance(const cdae_sim *sim); /* that of its options */

/* Takes a new sim, which is good for nothing else afterwards. A failure is the sim's error. */
cdae_status export_model(cdae_sim *sim, exported *out);

#endif
