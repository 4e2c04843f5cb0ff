/* Identities of sines and cosines, applied to sums that are multiplied out. Each takes a time that is polynomial in the
 * number of terms. */
#ifndef CDAE_EXPR_TRIG_H
#define CDAE_EXPR_TRIG_H

#include "expr/print/formula.h"

/* Replaces each cos^2 by 1 - sin^2. In this normal form, every sin^2 + cos^2 has collapsed to 1. */
formula trig_normalize(algebra *algebra, formula sum);

/* From the normal form to a shorter one: cos^2 comes back, and so do sums and differences of angles. */
formula trig_shorten(algebra *algebra, formula sum);

#endif
