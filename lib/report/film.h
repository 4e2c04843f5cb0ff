/* A model's shapes, frame by frame, and the player that shows them in a page. */
#ifndef CDAE_REPORT_FILM_H
#define CDAE_REPORT_FILM_H

#include "report/page.h"

typedef struct film film;

/* Not from inside a callback of the sim, which must outlive the last film_take. */
film *film_new(pool *pool, cdae_sim *sim);

/* Adds a frame, to be shown at the time t, from what the sim last loaded (see sim_variables). A long film keeps evenly
 * spaced frames, and the last. */
void film_take(film *film, double t);
void film_take_at(film *film, double t, const double *variables); /* in the layout of the sim's model */
void film_name_clock(film *film, const char *name);               /* where the times are of something else than t */

/* Fills a film with one period of a swing about `variables`, along a complex change of the state. As is usual for a
 * mode's shape, the drawing moves to first order, and is enlarged until that can be seen. */
void film_swing(film *film, const double *variables, const double *real, const double *imaginary, double period);

/* One player, for films of one model. With several it offers a choice, by their titles; with one, `titles` may be NULL.
 */
void page_films(page *page, film *const *films, const char *const *titles, int count);

#endif
