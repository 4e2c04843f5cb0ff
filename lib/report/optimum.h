/* What is said of a solved problem: in JSON, in a few lines, and on the page of its run. */
#ifndef CDAE_REPORT_OPTIMUM_H
#define CDAE_REPORT_OPTIMUM_H

#include "report/page.h"
#include "report/run_page.h"

typedef struct optimum_report optimum_report;

/* It leaves the answer's sim at its start. */
optimum_report *optimum_report_new(pool *pool, cdae_problem *solved);

double optimum_until(const optimum_report *report);

void optimum_write_json(json *json, const optimum_report *report); /* members of an open object */
void optimum_write_text(FILE *out, const optimum_report *report);

/* Runs the answer for its pictures. With `every` 0, they get more rows than a file does. */
void optimum_show(const optimum_report *report, double every, cdae_row_callback row, void *user);

void optimum_annotate(figure *figure, const optimum_report *report); /* states the answer in its notes */

/* Puts a plot of each free input and of each condition of all times, with its bounds, before these families. */
family_list optimum_families(pool *pool, optimum_report *report, family_list families);

void optimum_introduce(run_page *page, const optimum_report *report); /* has the page state the answer */

#endif
