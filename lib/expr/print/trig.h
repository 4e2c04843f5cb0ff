/* Identities of sines and cosines, on sums with no brackets. Each takes time in proportion to a power of the terms. */
#ifndef CDAE_EXPR_TRIG_H
#define CDAE_EXPR_TRIG_H

#include "expr/print/formula.h"

/* Puts 1 - sin^2 for each cos^2. In that normal form, sin^2 + cos^2 has become 1 wherever it hid. */
formula trig_normalize(algebra *algebra, formula sum);

/* From the normal form to a shorter one: cos^2 comes back, and so do sums and differences of angles. */
formula trig_shorten(algebra *algebra, formula sum);

#endif
