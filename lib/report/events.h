/* The events of a run, kept for its JSON and its page. */
#ifndef CDAE_REPORT_EVENTS_H
#define CDAE_REPORT_EVENTS_H

#include "base/pool.h"
#include "report/json.h"

typedef struct {
  pool *pool;
  LIST(cdae_event) events;
  long ticks;    /* among them */
  long left_out; /* beyond the limits */
} event_list;

void events_collect(event_list *list, pool *pool, cdae_sim *sim); /* from now on; the list starts as {0} */
void events_write(json *json, const event_list *list);            /* as the member "events" */

#endif
