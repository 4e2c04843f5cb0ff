/* What a study reads of a model's contacts, from the equations as they are written. */
#ifndef CDAE_STUDY_GAUGE_H
#define CDAE_STUDY_GAUGE_H

#include "study/control/friction.h"

typedef struct {
  residuals *residuals;
  /* Of each row: C, C' and C'', with the sign that is positive where a one-sided constraint opens. */
  const double *gaps, *speeds, *accelerations;
  const double *limits, *static_limits, *conditions; /* of each contact */
  double *sizes;                                     /* of the terms in all of those */
} gauge;

/* The rewriters are applied in turn; the second may be NULL. The gauge is NULL if the model has no contact. */
gauge *gauge_new(pool *pool, workspace *ws, rewriter *first, rewriter *second);
void gauge_measure(gauge *gauge, pool *pool, const double *units); /* finds the sizes, and reads */
static inline void gauge_read(gauge *gauge) { residuals_evaluate(gauge->residuals, gauge->residuals->ws->x); }

/* Whether its speed is 0 but for rounding; and for the second, also its gap, while its condition holds. */
bool gauge_is_still(const gauge *gauge, int index);
bool gauge_touches(const gauge *gauge, int index);

double contact_length(const contact *contact, const double *of_rows); /* of the contact's own part */

/* Sets the contact's rows of `out` to the unit vector along its rows of `along`, times a sign. */
void contact_direction(const contact *contact, const double *along, double sign, double *out);

/* Of a friction that slips: z + limit * u/|u|, for its row k. */
node written_slip_law(workspace *ws, const contact *friction, int k);

/* A study switches the laws of contacts by variables of the kind VAR_WORK. Each row has WORK_OF_CONTACT_ROW. */
static inline int contact_work(const workspace *ws, int row, int k) {
  return FIRST_SHARE + ws->model->switches.count + WORK_OF_CONTACT_ROW * row + k;
}

static inline node contact_variable(workspace *ws, int row, int k) {
  return graph_variable(ws->graph, VAR_WORK, contact_work(ws, row, k));
}

#endif
