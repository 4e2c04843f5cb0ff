#include "linear/echelon.h"

#include <math.h>

static double length_of(const double complex *entries, long count, long stride) {
  double square = 0;
  for (long i = 0; i < count; i++) square += creal(entries[i * stride] * conj(entries[i * stride]));
  return sqrt(square);
}

/* Gram-Schmidt, longest vector first, until all that are left are shorter than `tolerance`. Returns the rank. */
static long orthonormalise(double complex *vectors, long count, long size, double tolerance) {
  double complex *end = vectors + count * size;
  for (long k = 0; k < count; k++) {
    double complex *next = vectors + k * size;
    double complex *best = next;
    double longest = 0;
    for (double complex *other = next; other < end; other += size) {
      double length = length_of(other, size, 1);
      if (length > longest) best = other, longest = length;
    }
    if (longest < tolerance) return k;
    for (long j = 0; j < size; j++) {
      double complex scaled = best[j] / longest;
      best[j] = next[j];
      next[j] = scaled;
    }
    for (double complex *other = next + size; other < end; other += size) {
      double complex along = 0;
      for (long j = 0; j < size; j++) along += conj(next[j]) * other[j];
      for (long j = 0; j < size; j++) other[j] -= along * next[j];
    }
  }
  return count;
}

/* A Givens rotation of two vectors, which leaves the second with 0 in `column`. */
static void rotate(double complex *first, double complex *second, long size, long column) {
  if (second[column] == 0) return;
  double length = hypot(cabs(first[column]), cabs(second[column]));
  double complex c = first[column] / length;
  double complex s = second[column] / length;
  for (long j = 0; j < size; j++) {
    double complex kept = conj(c) * first[j] + conj(s) * second[j];
    second[j] = c * second[j] - s * first[j];
    first[j] = kept;
  }
}

/* Brings orthonormal vectors to reduced echelon form, with each pivot in the earliest column that is long enough. The
 * vectors still to do stay orthonormal, so their columns' lengths depend on their span alone, and so does the result.
 */
static void reduce(double complex *vectors, long count, long size) {
  const double long_enough = 0.0999; /* of the longest: it costs a digit at most, and is no ratio that models have */
  double complex *end = vectors + count * size;
  for (long k = 0; k < count; k++) {
    double complex *pivot = vectors + k * size;
    double longest = 0;
    for (long j = 0; j < size; j++) longest = fmax(longest, length_of(pivot + j, count - k, size));
    long column = 0;
    while (length_of(pivot + column, count - k, size) < long_enough * longest) column++;
    for (double complex *other = pivot + size; other < end; other += size) rotate(pivot, other, size, column);
    double complex lead = pivot[column];
    for (long j = 0; j < size; j++) pivot[j] /= lead;
    for (double complex *other = vectors; other < pivot; other += size) {
      double complex factor = other[column];
      for (long j = 0; j < size; j++) other[j] -= factor * pivot[j];
    }
  }
}

long echelon_basis(double complex *vectors, long count, long size, double tolerance) {
  long rank = orthonormalise(vectors, count, size, tolerance);
  reduce(vectors, rank, size);
  return rank;
}
