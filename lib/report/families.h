/* Columns in families, such as the entries of one array, and the few families that tell the most of a run. */
#ifndef CDAE_REPORT_FAMILIES_H
#define CDAE_REPORT_FAMILIES_H

#include "base/pool.h"

typedef struct {
  const char *name; /* with no indices: "P'" for P[2][3]' */
  int_list slots;
  int left_out;              /* slots, by families_trim */
  bool shown;                /* at first */
  const char *const *labels; /* of the slots; NULL for their names */
  const bool *bounds;        /* whether each is drawn as a bound; NULL if none is */
} family;

typedef LIST(family) family_list;

typedef enum { FAVOUR_MOTION, FAVOUR_INPUTS, FAVOUR_ALL } favour;

const char *families_name_of(pool *pool, const char *name); /* without its indices */

/* Of the slots after the first, which is t. */
family_list families_of(pool *pool, const cdae_model *model, int_list slots, favour favour);

/* Returns t and at most `most` more slots. If they do not all fit, the largest families are shortened first. If that is
 * not enough, families are dropped, starting with those that are not shown. */
int_list families_trim(pool *pool, family_list *families, int most);

#endif
