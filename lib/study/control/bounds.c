#include "study/control/bounds.h"

#include "study/control/asking.h"

static bool read_end(pool *pool, const char *text, double *value) {
  string_list words = split_outside_brackets(pool, text, ":");
  if (words.count != 1) return words.count == 0;
  const char *end = words.items[0];
  if (strcmp(end + (*end == '-'), "inf") == 0)
    *value = *end == '-' ? -INFINITY : INFINITY;
  else
    *value = constant_of(pool_trap(pool), end, "", NULL);
  return !isnan(*value);
}

bool range_read(pool *pool, const char *text, double range[2]) {
  const char *colon = text + span_outside_brackets(text, ":");
  return *colon && !colon[1 + span_outside_brackets(colon + 1, ":")] &&
         read_end(pool, string_copy(pool, text, colon - text), &range[0]) && read_end(pool, colon + 1, &range[1]);
}

static named_bounds read_one(pool *pool, const char *text) {
  const char *equals = text + span_outside_brackets(text, "=");
  string_list names = split_outside_brackets(pool, string_copy(pool, text, equals - text), ",");
  double range[] = {-INFINITY, INFINITY};
  if (!*equals || !names.count || !range_read(pool, equals + 1, range) || range[0] == INFINITY || range[1] == -INFINITY)
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "bounds are NAME=LO:HI, such as c=0:5, or c=0: for one side; not `%s`",
         text);
  if (range[0] > range[1])
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "in `%s`, the lower bound is above the upper one; write LO <= HI", text);
  return (named_bounds){names.items[0], range[0], range[1]};
}

bounds_list bounds_read(pool *pool, const char *text) {
  string_list parts = split_outside_brackets(pool, text, ",");
  if (!parts.count) PUSH(pool, parts, text); /* which is then refused */
  bounds_list made = {0};
  for (int i = 0; i < parts.count; i++) {
    named_bounds one = read_one(pool, parts.items[i]);
    PUSH(pool, made, one);
  }
  return made;
}
