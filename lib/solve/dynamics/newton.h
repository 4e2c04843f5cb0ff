/* Newton's matrix for the forms of index 1, whose residual y' - f(t, y) solves for a and z inside itself.
 *
 * df/dy is dense, but follows from the sparse rows R(y, w) = 0 of dae_balance, where w = (a, the states' rates, z).
 * With h = 1/cj, the step d of (cj I - df/dy) d = r is
 *     dv = h (r_v + da),   dq = h (r_q + dv),   ds = h (r_s + d(rates)),   R_w dw + R_y d = 0.
 * Put the first three into the last, and one system of the size of w is left. It is solved for da + (r_q + h r_v)/h,
 * since R_q, the fullest part of R_y, then drops out of its right side. */
#ifndef CDAE_SOLVE_NEWTON_H
#define CDAE_SOLVE_NEWTON_H

#include "solve/dynamics/flow.h"

typedef struct newton newton;

newton *newton_new(pool *pool, flow *flow);

/* At the flow's last evaluation. It also weighs the projection by M + h|D| + h^2|K|, so that it fights no stiff spring.
 */
bool newton_setup(newton *newton, double h);

/* The largest (h|D| + h^2|K|)/M of a coordinate, at the last setup. If that is below 1, then after a few
 * solves, that of any very stiff mode. */
double newton_stiffness(const newton *newton);
bool newton_is_milder(const newton *newton,
                      double stiffness); /* false with states, whose own is measured late and roughly */

/* Finds d for r = f - slope, at the flow's last evaluation. h may differ from the last setup's; that matters only to
 * the stiff terms. Returns their part, d - h r, in tolerances. */
double newton_solve(newton *newton, double h, const double *slope, double *d);

#endif
