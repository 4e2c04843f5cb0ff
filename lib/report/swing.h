/* How far to enlarge a mode of vibration, so that it can be seen and the mechanism still be recognised. */
#ifndef CDAE_REPORT_SWING_H
#define CDAE_REPORT_SWING_H

#include "mech/drawing.h"

/* The shapes' numbers are indices into `rest`, and into the two parts of a mode that swings one coordinate by its unit.
 * Returns the factor for those. */
double swing_gain(drawing_list shapes, const double *rest, const double *real, const double *imaginary);

#endif
