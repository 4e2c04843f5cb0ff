/* The page of a run: its animation, plots, statistics, equations and text. */
#ifndef CDAE_REPORT_RUN_PAGE_H
#define CDAE_REPORT_RUN_PAGE_H

#include "report/events.h"
#include "report/film.h"
#include "report/page.h"
#include "report/record.h"

typedef struct {
  pool *pool;
  cdae_sim *sim;
  record *record;
  film *film;
  const event_list *events;
  const cdae_model *written; /* whose equations and text are shown: the sim's, unless a study has derived that */
  void (*add_results)(page *page, const void *user); /* optional: a study's own, after the plots */
  const void *user;
} run_page;

/* Energy and drift join the families. */
run_page *run_page_new(pool *pool, cdae_sim *sim, double until, family_list families, const event_list *events);
void run_page_add(run_page *run, const double *slots); /* from the sim's row callback */

const char *run_page_subtitle(const run_page *run); /* or NULL */

/* `failure` is why the run ended early, or NULL. */
void run_page_write(const run_page *run, page *page, const char *failure);

#endif
