/* Newton's matrix for the forms of index 1, whose residual y' - f(t, y) solves for a and z inside itself.
 *
 * With h = 1/cj, a Newton step d solves (I/h - df/dy) d = r. df/dy is dense, so we never form it. It follows from the
 * sparse rows R(y, w) = 0 of dae_balance, where w = (a, the states' rates, z). For the parts of y = (q, v, s),
 *     dv = h (r_v + da),   dq = h (r_q + dv),   ds = h (r_s + d(rates)),   R_w dw + R_y d = 0.
 * Put the first three into the last, and one sparse system of the size of w is left. Its block for a is
 * M + h D + h^2 K, with the damping D and the stiffness K. As in Newmark's method, its unknown is dq/h^2 and not da,
 * since K, the fullest part of R_y, then drops out of the right side.
 *
 * "Stiffness" here is the pure number (h|D| + h^2|K|)/M. For a spring of frequency omega, it is (h omega)^2. */
#ifndef CDAE_SOLVE_NEWTON_H
#define CDAE_SOLVE_NEWTON_H

#include "solve/dynamics/flow.h"

typedef struct newton newton;

newton *newton_new(pool *pool, flow *flow);

/* Makes and factors the matrix at the flow's last evaluation. False if it is singular. It also sets the weights of the
 * projection to the diagonal of M + h|D| + h^2|K|, so that the projection does not stretch a stiff spring. */
bool newton_setup(newton *newton, double h);

/* Whether the stiffness of every coordinate was below `stiffness` at the last setup. After a few solves, that includes
 * any very stiff mode that the diagonal does not show. False for a model with states, whose stiffness is not known. */
bool newton_is_milder(const newton *newton, double stiffness);

/* The stiffness at the last setup, with that of the states and of the modes that the diagonal does not show, but
 * without what only looks stiff because its coordinate has no mass. Unless the
 * matrix has been probed, that is done now, and needs an evaluation of the flow. */
double newton_stiffness(newton *newton);
bool newton_is_probed(const newton *newton);

/* Finds d for r = f - slope, at the flow's last evaluation. h may differ from the last setup's, which matters only to
 * the stiff terms. Returns the stiff part of d, in tolerances: how far d is from what it would be with no D and K. */
double newton_solve(newton *newton, double h, const double *slope, double *d);

/* Finds d for this r. It overwrites r, the workspace's rates and the dynamics' results. */
void newton_solve_for(newton *newton, double h, double *r, double *d);

#endif
