/* The events of a run, as marks on its plots. The ticks of clocks get none. */
#ifndef CDAE_REPORT_MARKS_H
#define CDAE_REPORT_MARKS_H

#include "report/events.h"
#include "report/figure/figure.h"
#include "report/page.h"

void marks_add_to_figure(pool *pool, figure *figure, const event_list *list);
void marks_write(page *page, const event_list *list); /* inside the section of the plots */

#endif
