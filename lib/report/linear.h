/* A linear model as text, JSON, CSV, a figure and a page. */
#ifndef CDAE_REPORT_LINEAR_H
#define CDAE_REPORT_LINEAR_H

#include "report/page.h"

typedef struct {
  pool *pool;
  const cdae_model *model;
  const cdae_point *point;
  const cdae_linear *linear;
  const char *title, *subtitle;
} linear_report;

/* Before any time is spent on the point. */
void linear_refuse_if_large(const cdae_model *model, trap *trap);

void linear_write_text(const linear_report *report, FILE *out);
void linear_write_json(const linear_report *report, FILE *out);
void linear_write_csv(const linear_report *report, FILE *out); /* of the modes */
void linear_write_svg(const linear_report *report, FILE *out); /* of the poles */

/* `sim` is a spare one of the model, for the films. */
void linear_write_page(const linear_report *report, page *page, cdae_sim *sim);

#endif
