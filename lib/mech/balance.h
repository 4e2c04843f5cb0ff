/* Coordinates with no mass that forces determine, such as the node between a spring and a damper.
 *
 * The equation of such a coordinate u is F(q, q', t) = 0, where F is the sum of the forces on it. That becomes a
 * constraint row, its *balance*: holonomic under springs alone, and else on the rates. Lagrange's equation for u then
 * reads F + G_u^T z = 0. Where the balances determine their coordinates, G_u is regular, so z = 0: the rows apply no
 * force, and only lead those coordinates. */
#ifndef CDAE_MECH_BALANCE_H
#define CDAE_MECH_BALANCE_H

#include "mech/mechanism.h"

/* Adds the rows, once all else is known. A coordinate that cannot have one is left for a study to determine, as a track
 * may, or for the solver to refuse. */
void balances_add(mechanism *mechanism);

/* The last rows are tracks. Where they give all the rates in a damper's balance, that row binds the other
 * coordinates instead. This removes such rows, so that index reduction finds that. Returns how many. */
int balances_give_way(mechanism *mechanism, int first_track);

#endif
