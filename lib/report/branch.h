/* A branch of rest points in pictures: its curves, and the mechanism moving along it. */
#ifndef CDAE_REPORT_BRANCH_H
#define CDAE_REPORT_BRANCH_H

#include "base/text.h"
#include "report/page.h"

typedef struct branch_view branch_view;

/* The values of LO:HI:COUNT or of a list, as a sweep reads them. */
double_list branch_values(pool *pool, const char *name, const char *spec);

/* Unless they are `chosen`, only the outputs among the slots are plotted, if there are any. */
branch_view *branch_view_new(pool *pool, cdae_sim *sim, const char *name, int_list slots, bool chosen,
                             double_list values);

/* `row` has the point's slots, with the value first; and after them, whether it is stable. */
void branch_view_add(branch_view *view, const cdae_point *point, const double *row);

typedef struct {
  const cdae_error *error; /* why the branch ends early, or NULL */
  string_list warnings;
} branch_outcome;

void branch_write_svg(const branch_view *view, const branch_outcome *outcome, FILE *out);
void branch_write_page(const branch_view *view, const branch_outcome *outcome, page *page);

#endif
