/* Watches a march for what must end in a warning or a failure: stiffness, stalling, chatter and drifting rows. */
#ifndef CDAE_SOLVE_WATCH_H
#define CDAE_SOLVE_WATCH_H

#include "solve/march.h"

void watch_progress(march *march);                              /* after each step */
void watch_constraints(march *march, const stepper *active);    /* after each step; may set rank_too_low */
double watch_find_drift(march *march, double good, double bad); /* when, in the last step, that came about */
void watch_health(march *march, const stepper *active);         /* after each step */
void watch_events(march *march);                                /* after each restart */
void watch_raise_rank(march *march);                            /* at the plant's state */
_Noreturn void watch_give_up(march *march, const char *what);

#endif
