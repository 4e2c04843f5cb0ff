/* Short ways to run a model through the C API. Each fails the test with the library's message. */
#ifndef CDAE_TESTS_SIMULATE_H
#define CDAE_TESTS_SIMULATE_H

#include <cdae/cdae.h>
#include <criterion/criterion.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  cdae_model *model;
  cdae_sim *sim;
} simulation;

/* `options` is "name=value name=value", or "". */
simulation simulation_of(const char *text, const char *options);
simulation simulation_of_shipped(const char *name, const char *options);
void simulation_end(simulation simulation);

void advance_to(simulation simulation, double t);
double value_of(simulation simulation, const char *name);
void set_value(simulation simulation, const char *name, double value);

/* Uniform in [low, high), from a seed that it advances. */
double random_between(uint64_t *seed, double low, double high);

/* In [0, count). */
int random_below(uint64_t *seed, int count);

/* Costs nothing while it holds, so it suits a loop; Criterion's own assertions each send a message. */
#define ASSERT_QUIETLY(condition, ...)                                                                                 \
  do {                                                                                                                 \
    if (!(condition)) cr_assert_fail(__VA_ARGS__);                                                                     \
  } while (0)

#define EXPECT_CONTAINS(text, part) cr_expect(strstr(text, part), "`%s` is not in: %s", part, text)

#define EXPECT_NEAR(found, wanted, margin)                                                                             \
  do {                                                                                                                 \
    double found_ = (found);                                                                                           \
    double wanted_ = (wanted);                                                                                         \
    cr_expect(fabs(found_ - wanted_) <= (margin), "%s is %.17g, not %.17g", #found, found_, wanted_);                  \
  } while (0)

#endif
