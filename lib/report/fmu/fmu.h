/* A model as a co-simulation FMU: exported C behind the functions of FMI 2 or 3. docs/fmu.md is the manual. */
#ifndef CDAE_REPORT_FMU_FMU_H
#define CDAE_REPORT_FMU_FMU_H

#include "base/text.h"

typedef struct {
  int version;      /* 2 or 3 */
  const char *name; /* from export_name */
  double tolerance;
  text archive; /* the result; it lasts as long as the sim */
} fmu;

/* Takes a new sim, which is good for nothing else afterwards. A failure is the sim's error. */
cdae_status fmu_export(cdae_sim *sim, fmu *out);

#endif
