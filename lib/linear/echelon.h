/* A basis that depends only on the space that some vectors span. */
#ifndef CDAE_LINEAR_ECHELON_H
#define CDAE_LINEAR_ECHELON_H

#include <complex.h>

/* Replaces the first of `count` vectors, of `size` entries each, by their reduced echelon form, and returns their rank.
 * What is shorter than `tolerance` counts as 0. */
long echelon_basis(double complex *vectors, long count, long size, double tolerance);

#endif
