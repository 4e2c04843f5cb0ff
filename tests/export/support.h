/* Exports a model as `m`, compiles it and steps it. */
#ifndef CDAE_TESTS_EXPORT_SUPPORT_H
#define CDAE_TESTS_EXPORT_SUPPORT_H

#include "support/shell.h"
#include "support/simulate.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STRICT "-std=c99 -Wall -Wextra -pedantic -Wconversion -Wshadow -Werror"
enum {
  OK,
  STOPPED,
  BAD_VALUE,
  NOT_FINITE,
  OFF_CONSTRAINTS,
  SINGULAR,
  TOO_MANY_EVENTS,
  NOT_ASSEMBLED,
  BAD_SET,
  JAMMED,
  REDUNDANT,
  MOST_VALUES = 200
};

typedef struct {
  int status, count;
  double values[MOST_VALUES]; /* t, q, v, states, discrete values, multipliers, inputs, outputs */
} row;

static inline row read_row(outcome done) {
  row made = {.status = done.status};
  for (const char *at = done.out; at && *at && made.count < MOST_VALUES; at = strchr(at + 1, ','))
    made.values[made.count++] = strtod(at + (*at == ','), NULL);
  return made;
}

static inline void export(const char *text) {
  if (strchr(text, '\n')) scratch_write("model.cdae", text);
  outcome done =
      shell("cdae export %s -o out --name m && cc " STRICT " -c out/m.c", strchr(text, '\n') ? "model.cdae" : text);
  cr_assert_eq(done.status, 0, "%s", done.err);
}

/* `before` and `each` are C statements; see driver.c.in. */
static inline row drive(double h, int steps, const char *before, const char *each) {
  outcome done = shell("cc -Iout $(grep -q m_DISCRETES out/m.h && echo -DEVENTS) -DH=%.17g -DSTEPS=%d '-DBEFORE=%s' "
                       "'-DEACH=%s' -x c '" CDAE_SOURCE "/tests/export/driver.c.in' -x none m.o -lm -o driver",
                       h, steps, before, each);
  cr_assert_eq(done.status, 0, "%s", done.err);
  return read_row(shell("./driver"));
}

/* The exported code's last three values are y, as in the last row of a run. */
static inline void expect_last_y(row found, outcome wanted, double margin) {
  for (int i = 0; i < 3; i++)
    EXPECT_NEAR(found.values[found.count - 3 + i],
                csv_value(wanted.out, (const char *[]){"y[1]", "y[2]", "y[3]"}[i], -1), margin);
}

#endif
