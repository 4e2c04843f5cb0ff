/* Numbers as text, the same in every locale. */
#ifndef CDAE_BASE_NUMBER_H
#define CDAE_BASE_NUMBER_H

#include <stdbool.h>

enum {
  NUMBER_BYTES = 32,   /* holds any double as text */
  NUMBERS_AT_ONCE = 64 /* a batch small enough for the stack */
};

/* Reads digits, an optional fraction and an optional exponent, with no sign. Returns the bytes read; 0 if none. */
int number_scan(const char *text, double *value);

/* Reads a whole string as one finite, signed number. Spaces around it are allowed. */
bool number_parse(const char *text, double *value);

/* Writes a text that reads back to the same double, and returns its length. A normal number gets the fewest digits. */
int number_print(char buffer[NUMBER_BYTES], double value);

/* The same for 1 to NUMBERS_AT_ONCE numbers, with commas between. The buffer has NUMBER_BYTES for each. */
int number_print_list(char *buffer, const double *values, int count);

#endif
