/* The outputs of a run that are for looking at: a page, a figure, and the summary on a terminal. */
#ifndef CDAE_CLI_VIEWS_H
#define CDAE_CLI_VIEWS_H

#include "cli/output.h"
#include "report/optimum.h"

typedef struct {
  request *request;
  const cdae_model *model;
  cdae_sim *sim;
  int_list slots;
  double until;
  output_list outputs;
  const event_list *events;
  optimum_report *optimum; /* or NULL */
  run_page *page;          /* each of these is NULL where no output needs it */
  record *figure, *summary;
} views;

views views_start(request *request, const cdae_model *model, cdae_sim *sim, double until, int_list slots,
                  output_list outputs, const event_list *events);

/* The same for the run of an answer, whose page states it and draws its bounds. */
views views_start_optimum(request *request, const cdae_model *model, cdae_sim *sim, int_list slots, output_list outputs,
                          optimum_report *optimum);

void views_add(views *views, const double *row); /* from the sim's row callback */

/* `failure` is why the run ended early, or NULL. */
void views_write(const views *views, const char *failure);

#endif
