/* The characters that a PDF or a word processor puts in place of plain ones. */
#ifndef CDAE_LANG_TYPOGRAPHY_H
#define CDAE_LANG_TYPOGRAPHY_H

#include <stdbool.h>

enum {
  SIGN_TIMES = 0xD7,
  SIGN_DOUBLE_PRIME = 0x2033,
  SIGN_ROOT = 0x221A,
  SIGN_AT_MOST = 0x2264,
  SIGN_AT_LEAST = 0x2265
};

/* The character at `at`, or the ASCII one that it stands for. Sets its length in bytes. */
int plain_character(const char *at, int *length);

/* Whether a name may start with it. */
bool is_name_letter(int code);

/* Reads a raised whole number, such as ² or ⁻³. Returns its length in bytes; 0 if there is none. */
int scan_superscript(const char *at, double *value);

/* What to write in place of a character that has no meaning in a model, after a \n; or "". */
const char *character_advice(int code);

/* What to write for an unknown name that ends in an operator of print, as ẋ and Aᵀ do; else NULL. */
const char *accent_advice(const char *name);

#endif
