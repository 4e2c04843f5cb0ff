/* A motion on a mesh, as the unknowns of the collocation. Each interval has its own first state, the results at five
 * Lobatto points, and a cubic for each input. With c from 0 to 1, and L the points' Lagrange polynomials,
 *
 *     v(c) = v0 + h sum a_j (integral of L_j)        q(c) = q0 + c h v0 + h^2 sum a_j (double integral of L_j)
 *
 * which is a Runge-Kutta-Nystrom method of order 8. A cubic is in Bernstein's form, so it stays between its least and
 * its greatest coefficient, and bounds on those hold at all times. It may jump at a knot. */
#ifndef CDAE_STUDY_COURSE_H
#define CDAE_STUDY_COURSE_H

#include "study/optimize/stage.h"

enum { POINTS = 5, COEFFICIENTS = 4 };
extern const double point_places[POINTS], point_weights[POINTS];

typedef struct {
  double value[POINTS], once[POINTS], twice[POINTS]; /* of L, and its integrals from 0 */
  double input[COEFFICIENTS];
  double inside; /* c, but just within the interval, so that a switch on time at a knot is read on this side of it */
} basis;

basis basis_at(double c);

/* The weights of the values at the points in each coefficient of the nearest cubic. */
typedef struct {
  double weights[COEFFICIENTS][POINTS];
} projection;
projection projection_new(void);

/* A bound on the state holds at the points. One that reads an input or a result holds for the coefficients of its
 * nearest cubic, as an input's own does. So it has as many rows as an input has unknowns, and cannot be dodged between
 * points. */
static inline bool term_is_cubic(const smooth_term *term) {
  return (term->role == ROLE_BOUND || term->owner != NO_OWNER) && !term->of_state;
}

/* Knots that are not plain end a phase, whose plain knots keep their shares of it. */
typedef enum {
  KNOT_PLAIN,
  KNOT_FREE,  /* where an input jumps; its time is an unknown */
  KNOT_PINNED /* where the model switches at a fixed time */
} knot_kind;

typedef struct {
  double t;
  knot_kind kind;
} knot;
typedef LIST(knot) knot_list;

typedef struct {
  pool *pool;
  const stage_set *stage;
  int count, width; /* intervals, and the unknowns of one */
  knot *knots;
  double *blocks, *parameters;
  double *margins; /* by interval and condition: how far inside it the points are kept */

  /* From the last solve. */
  bool is_solved;
  double cost;
  double *duals;        /* by interval, point or coefficient, and term of the path: the multipliers */
  double *pushes;       /* by interval and unknown: those of the upper bounds, less those of the lower */
  double *slopes;       /* by interval, point and input: the gradient of the Lagrangian */
  double *end_duals[2]; /* by term of the first and the last function */
  double *parameter_pushes, until_push;
  double *slacks;  /* by owner, in an elastic solve: its miss, in its own size */
  bool is_cramped; /* a phase has changed its length by as much as one solve allows, and more would pay */
} course;

course *course_new(pool *parent, const stage_set *stage, knot_list knots); /* in a pool of its own, with zeros */
course *course_on(pool *parent, const course *old, knot_list knots);       /* the same motion on another mesh */

static inline double course_until(const course *self) { return self->knots[self->count].t; }
static inline double course_length(const course *self, int k) { return self->knots[k + 1].t - self->knots[k].t; }
static inline double *course_block(const course *self, int k) { return self->blocks + (long)k * self->width; }
static inline int course_results_at(const stage_layout *at, int point) { return at->size + point * at->results; }
static inline int course_input_at(const stage_layout *at, int input) {
  return course_results_at(at, POINTS) + input * COEFFICIENTS;
}
static inline double *course_duals(const course *self, int k, int point) {
  return self->duals + ((long)k * POINTS + point) * self->stage->path.terms.count;
}
static inline int course_owners(const course *self) {
  return self->stage->problem->conditions.count + self->stage->problem->freedoms.count;
}

int course_interval(const course *self, double t);
void course_at(const course *self, int k, double c, double *w);

/* Sets an interval from w at each of its points. The accelerations are changed so that it ends as the last one does. */
void course_fit(course *self, int k, const double *points);

/* The sum of the multipliers of a condition over an interval: what a unit of margin would cost. */
double course_price(const course *self, int k, int condition);

#endif
