/* Constrained least squares: among the roots of r(u) = 0, the one nearest to a target. The Jacobian is sparse, and may
 * have any shape and rank. The start, the assembly of bodies and the equilibrium are all problems of this kind.
 *
 *   nearest_descend      finds a root, or else the least squares, by Levenberg and Marquardt's method.
 *   nearest_slide        moves through neighbouring roots towards the target, by Rosen's gradient projection.
 *   nearest_multistart   looks for a nearer root on another branch.
 *
 * A problem gives its equations by callbacks, and its scales in `squares`. Each function here expects the residuals
 * to be those of the present unknowns, and leaves them so. */
#ifndef CDAE_LINEAR_NEAREST_H
#define CDAE_LINEAR_NEAREST_H

#include "base/real.h"
#include "linear/squares.h"

/* A problem fills only the parts for the functions that it calls. */
typedef struct {
  void (*evaluate)(void *user); /* finds the residuals and the Jacobian at u */
  pivoting pivoting;

  /* nearest_descend */
  void (*after_step)(void *user); /* may correct a trial point before it is judged; or NULL */
  double first_damping, least_damping;
  double heavy_damping; /* above this, a step that gains little is no sign of a minimum */
  double least_gain;    /* the share of the predicted decrease that a step must achieve */
  double noise;         /* scaled residuals of this length are rounding; or 0 if that is not known */

  /* nearest_slide */
  void (*prepare)(void *user);               /* sets the scales and the weights for the next step */
  bool (*restore)(void *user, double share); /* returns to a root after that share of a step; false if it cannot */
  double *(*curvature)(void *user);          /* d(J^T multipliers)/du, which makes it Newton's method; or NULL */
  double slide_damping;                      /* rows that are independent by less than this count as redundant */
  double least_share;                        /* of a step; the slide ends when no longer one succeeds */
  int most_steps;

  /* nearest_multistart. `retry` searches from a new point, about `radius` from the target unless that is 0. It returns
   * the error: the largest residual, as a share of its row's size. */
  double (*retry)(void *user, int attempt, double radius);
  double allowed_error; /* of a root */
  double tie;           /* distances that differ by less than this share are equal */
} nearest_method;

typedef struct {
  const nearest_method *method;
  void *user;
  squares *squares;
  squares *curved; /* for steps with curvature: a copy of `squares` that shares its scales, and has the pattern of H */
  double *u;
  const double *residuals, *jacobian; /* where `evaluate` puts them */

  /* Of each unknown. The distance is the length of (u - target) * metric, so a metric of 0 leaves an unknown out. */
  double *target, *metric;
  double *longest; /* no step changes the unknown by more; 0 for no limit */
  double *spans;   /* the equations bend within this change of the unknown; 0 if they do not, or if it is not known */

  /* For a slide that is also a continuation. The problem sets these beforehand. */
  bool is_off; /* u is no root yet, and each step removes its share of the residuals. `restore` clears it. */
  bool is_far; /* `longest` has cut every step short so far. The slide clears it. */

  double first_ratio;  /* by which the first step of the last descent cut the residuals */
  double *multipliers; /* of the scaled rows, from the last nearest_tangent */
  double *step, *before, *predicted, *kept, *last_step, *best;
} nearest;

#define NEAREST_TOLERANCE 1e-12 /* the error of a root that has converged, with room for rounding */

nearest *nearest_new(pool *pool, const nearest_method *method, void *user, int rows, int columns, pattern jacobian);

void nearest_load(nearest *search, const double *u);
void nearest_move(nearest *search, double share); /* by that share of `step` */
double nearest_distance(const nearest *search);
double nearest_size(const nearest *search);                            /* the largest unknown or target, in units */
double nearest_misfit(const nearest *search, const double *residuals); /* the largest scaled one, over that size */

/* The share of a step, at most 1, that keeps within `longest`. */
double nearest_allowed_share(const nearest *search, const double *step);

/* squares_factor at the present Jacobian. It fails the trap if memory runs out. */
bool nearest_factor(nearest *search, const double *curvature, double damping);

/* Sets `step` to the way to the target, projected onto the linearized equations; and sets the multipliers. */
bool nearest_tangent(nearest *search, const double *curvature);

void nearest_descend(nearest *search);
void nearest_slide(nearest *search);

/* From a first answer with this error, makes up to `attempts` more, and loads the best. It stops early at a root within
 * `near_enough`. Returns the error. `rival` is an unknown in which an equally near root differs, or -1. */
double nearest_multistart(nearest *search, double error, int attempts, double near_enough, int *rival);

#endif
