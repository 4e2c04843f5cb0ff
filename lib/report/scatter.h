/* Results against one varied value, in fixed memory. A few runs are all kept. Of more, each slice of the value's range
 * keeps the lowest and the highest of each result, so no extreme is lost. */
#ifndef CDAE_REPORT_SCATTER_H
#define CDAE_REPORT_SCATTER_H

#include "report/figure/figure.h"

typedef struct scatter scatter;

scatter *scatter_new(pool *pool, int result_count);
void scatter_add(scatter *scatter, double x, const double *results); /* what is not finite is left out */
bool scatter_is_thinned(const scatter *scatter);

/* Adds a result as dots or crosses. Once thinned, a stroke joins the two dots of each slice. */
series *scatter_plot(const scatter *scatter, int result, panel *panel, series_kind kind, const char *name);

#endif
