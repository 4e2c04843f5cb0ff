/* What an integrator offers. */
#ifndef CDAE_SOLVE_STEPPER_H
#define CDAE_SOLVE_STEPPER_H

#include "solve/dynamics/flow.h"

typedef struct stepper stepper;

struct stepper {
  double t;
  double *y;      /* at t; a failed step leaves both as they were */
  bool projected; /* whether an interpolated state may be projected */
  bool remembers; /* whether its last step is a good guess after a restart */
  bool stiff;     /* whether stability, not accuracy, has been limiting an explicit method */

  void (*restart)(stepper *self, double t, const double *y);
  bool (*step)(stepper *self, double limit);                 /* ends at `limit` exactly, or before it */
  void (*interpolate)(stepper *self, double t, double *y);   /* within the last step */
  void (*results)(stepper *self, double t, double *results); /* as the plan's; NULL where the plan gives them */

  /* Optional: the largest size of each coordinate's rate that the last step has met, where that is quick to tell. */
  void (*top_speeds)(stepper *self, double *speeds);
};

stepper *ida_new(pool *pool, flow *flow);
stepper *rk_adaptive_new(pool *pool, flow *flow);
stepper *rk_fixed_new(pool *pool, flow *flow);

/* A step over which Euler's method would err by about one tolerance. `work` has room for two states. */
double stepper_euler_step(flow *flow, double t, const double *y, const double *slope, double *work);

/* The adaptive method's first step, and the bound that feedback and sliding put on its steps. Lanes use them too. */
double rk_first_step(flow *flow, double t, const double *y, const double *slope, double *work);
double rk_longest_step(const flow *flow);

#endif
