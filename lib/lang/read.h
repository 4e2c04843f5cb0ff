/* The door of this room: texts in the model language to a mechanism. */
#ifndef CDAE_LANG_READ_H
#define CDAE_LANG_READ_H

#include "mech/mechanism.h"

typedef LIST(source) source_list;

/* All that a model is made from. */
typedef struct {
  source_list texts;       /* statements, in order */
  source_list assignments; /* NAME=EXPR each, applied after them */
} recipe;

recipe recipe_copy(pool *pool, const recipe *original);

/* The mechanism lies in `pool` and points into the recipe. */
mechanism *read_mechanism(pool *pool, const recipe *recipe);

#endif
