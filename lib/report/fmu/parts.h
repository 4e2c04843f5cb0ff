/* The pieces of an FMU. */
#ifndef CDAE_REPORT_FMU_PARTS_H
#define CDAE_REPORT_FMU_PARTS_H

#include "base/embedded.h"
#include "report/fmu/fmu.h"
#include "solve/sim.h"

extern const embedded_file fmu_assets[]; /* those in assets/, and the standard's headers if the build found them */

/* An importer may set the first four. assets/instance.c.in knows them by these names. */
#define FMU_KINDS(X) X(PARAMETER) X(INPUT) X(START) X(DISCRETE) X(OUTPUT) X(DEPENDENT) X(LOCAL) X(TIME)
#define AS_FMU_KIND(name) FMU_##name,
typedef enum { FMU_KINDS(AS_FMU_KIND) } fmu_kind;

typedef struct {
  const char *name;     /* as the standard spells it */
  const char *own_name; /* as the model does */
  fmu_kind kind;
  int index;          /* of what may be set: in its array of the exported sim, or for a start in y */
  node value;         /* NODE_ZERO for an input, which is read back as it was set */
  double start;       /* of what may be set */
  bool is_formula;    /* the start is no plain number, but stands for what the model computes */
  bool feeds_through; /* it may change at once when an input does */
} fmu_variable;

/* The place of each is its value reference. */
typedef struct {
  LIST(fmu_variable) list;
  bool is_structured; /* all names fit the standard's grammar */
  double duration;
} fmu_variables;

fmu_variables fmu_list_variables(pool *pool, cdae_sim *sim, const workspace *ws);

typedef struct {
  const char *path; /* in the archive */
  const char *bytes;
  long size;
} fmu_file;

fmu_file fmu_model_description(pool *pool, const fmu *unit, const fmu_variables *variables, const char *token);
fmu_file fmu_build_description(pool *pool, const fmu *unit);

/* A private folder, which the pool removes with all that fmu_path has named in it. */
const char *fmu_folder(pool *pool);
const char *fmu_path(pool *pool, const char *folder, const char *name);
text fmu_read(pool *pool, const char *path); /* empty if there is no such file */

/* The first of each pair fails, and says what to install, if the second could not work. */
const char *fmu_find_compiler(pool *pool);
fmu_file fmu_compile(pool *pool, const fmu *unit, const char *compiler, const char *folder, const char *header,
                     const char *source);
void fmu_need_archiver(pool *pool);
text fmu_archive(pool *pool, const char *folder, const fmu_file *files, int count);

#endif
