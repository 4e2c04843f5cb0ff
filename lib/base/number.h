/* Numbers as text, the same in every locale. */
#ifndef CDAE_BASE_NUMBER_H
#define CDAE_BASE_NUMBER_H

#include <stdbool.h>

enum { NUMBER_BYTES = 32 };

/* Reads digits, an optional fraction and an optional exponent, with no sign. Returns the bytes read; 0 if none. */
int number_scan(const char *text, double *value);

/* Reads a whole string as one finite, signed number. Spaces around it are allowed. */
bool number_parse(const char *text, double *value);

/* Writes a short text that reads back to the same double, and returns its length. */
int number_print(char buffer[NUMBER_BYTES], double value);

#endif
