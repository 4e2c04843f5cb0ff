/* Columns in families, such as the entries of one array, and the few families that tell the most of a run. */
#ifndef CDAE_REPORT_FAMILIES_H
#define CDAE_REPORT_FAMILIES_H

#include "base/pool.h"

typedef struct {
  const char *name; /* with no indices: "P'" for P[2][3]' */
  int_list slots;
  bool shown; /* at first */
} family;

typedef LIST(family) family_list;

typedef enum { FAVOUR_MOTION, FAVOUR_INPUTS, FAVOUR_ALL } favour;

/* Of the slots after the first, which is t. */
family_list families_of(pool *pool, const cdae_model *model, int_list slots, favour favour);

/* t, and at most `most` more slots. Where they do not all fit, the largest families lose their last entries, and then
 * families that are not shown lose all. */
int_list families_trim(pool *pool, family_list *families, int most);

#endif
