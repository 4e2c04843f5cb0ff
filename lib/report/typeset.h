/* A model's equations as LaTeX, for a page. */
#ifndef CDAE_REPORT_TYPESET_H
#define CDAE_REPORT_TYPESET_H

#include "base/pool.h"

/* Either member may be NULL. */
typedef struct {
  const char *caption; /* plain text that goes above: "Kinetic energy", or what is left out */
  const char *latex;   /* one equation, with no $ round it; inline, it breaks across lines */
} typeset_line;

typedef LIST(typeset_line) typeset_list;

/* At most about 150 lines and 60 kB, however large the model. */
typeset_list typeset_model(pool *pool, const cdae_model *model);

#endif
