#include "study/sweep/variation.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "study/control/asking.h"
#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* they stop a build with -Og */
#include <xxhash.h>

#define SPEC_FORMS "write 1,2,5 or LO:HI:COUNT or 20%% or uniform(LO,HI) or normal(MEAN,SD)"

typedef struct {
  pool *pool;
  const char *name, *spec;
  const char *folder; /* where tables are found */
} reading;

static char *trimmed(pool *pool, const char *from, const char *to) {
  while (from < to && *from == ' ') from++;
  while (to > from && to[-1] == ' ') to--;
  return string_copy(pool, from, to - from);
}

/* A constant expression, such as 30*deg; NaN if it is none. One that names a file is surely meant as an expression, so
 * it fails with its own cause. Any other may be a misspelt SPEC. */
static double evaluate(const reading *reading, const char *expression) {
  trap *trap = pool_trap(reading->pool);
  cdae_error error;
  double value = constant_of(trap, expression, reading->folder, &error);
  if (error.status && strchr(expression, '"'))
    fail(trap, CDAE_ERROR_USAGE, "cannot vary `%s` by `%s`: %s", reading->name, reading->spec, error.message);
  return value;
}

/* Splits a text at each `mark` that lies outside brackets, and reads each part as a number or a constant expression. */
static double_list read_numbers(const reading *reading, const char *from, const char *to, char mark) {
  double_list numbers = {0};
  int depth = 0;
  for (const char *at = from; at <= to; at++) {
    if (at < to && (*at != mark || depth > 0)) {
      depth += (*at == '(') - (*at == ')');
      continue;
    }
    const char *part = trimmed(reading->pool, from, at);
    double value = 0;
    if (!number_parse(part, &value) && !isfinite(value = evaluate(reading, part)))
      fail(pool_trap(reading->pool), CDAE_ERROR_USAGE, "cannot vary `%s` by `%s`: `%s` is not a number\n" SPEC_FORMS,
           reading->name, reading->spec, part);
    PUSH(reading->pool, numbers, value);
    from = at + 1;
  }
  return numbers;
}

static void require(const reading *reading, bool holds, const char *rule) {
  if (!holds)
    fail(pool_trap(reading->pool), CDAE_ERROR_USAGE, "cannot vary `%s` by `%s`: %s", reading->name, reading->spec,
         rule);
}

/* Where the arguments of `function(...)` start, or NULL. */
static const char *arguments_of(const char *spec, const char *function) {
  size_t length = strlen(function);
  if (strncmp(spec, function, length) != 0) return NULL;
  const char *open = spec + length + strspn(spec + length, " ");
  return *open == '(' && spec[strlen(spec) - 1] == ')' ? open + 1 : NULL;
}

static variation read_spec(const reading *reading) {
  const char *spec = reading->spec;
  const char *end = spec + strlen(spec);
  const char *uniform = arguments_of(spec, "uniform");
  const char *normal = arguments_of(spec, "normal");
  if (uniform || normal) {
    double_list two = read_numbers(reading, uniform ? uniform : normal, end - 1, ',');
    require(reading, two.count == 2, "a distribution takes two numbers: uniform(LO,HI) or normal(MEAN,SD)");
    require(reading, normal || two.items[0] <= two.items[1], "LO is above HI");
    require(reading, uniform || two.items[1] >= 0, "the standard deviation is negative");
    return (variation){.kind = uniform ? VARY_UNIFORM : VARY_NORMAL, .a = two.items[0], .b = two.items[1]};
  }
  if (end > spec && end[-1] == '%') {
    double_list one = read_numbers(reading, spec + (strncmp(spec, "±", strlen("±")) ? 0 : strlen("±")), end - 1, ',');
    require(reading, one.count == 1 && one.items[0] >= 0, "a percentage is one number of at least 0, such as 2.5%");
    return (variation){.kind = VARY_SHARE, .a = one.items[0] / 100};
  }
  if (strchr(spec, ':')) {
    double_list three = read_numbers(reading, spec, end, ':');
    require(reading, three.count == 3, "a range is LO:HI:COUNT");
    double count = three.items[2];
    require(reading, count >= 1 && count <= LIMIT_ROWS && count == floor(count),
            "in LO:HI:COUNT, the last is the number of points, a whole number from 1 to 1e9");
    require(reading, count > 1 || three.items[0] == three.items[1], "one point cannot be both LO and HI");
    return (variation){.kind = VARY_RANGE, .a = three.items[0], .b = three.items[1], .count = (long)count};
  }
  double_list list = read_numbers(reading, spec, end, ',');
  return (variation){.kind = VARY_LIST, .count = list.count, .values = list.items};
}

static bool can_vary(const cdae_model *model, int slot) {
  slot_range parameters = model->groups[CDAE_PARAMETERS];
  return (slot >= parameters.first && slot < parameters.first + parameters.count) ||
         model_start_index(model, slot) >= 0;
}

static slot_range find_slots(pool *pool, const cdae_model *model, const char *name) {
  const char *start_of = arguments_of(name, "start");
  slot_range slots = model_find(model, start_of ? trimmed(pool, start_of, name + strlen(name) - 1) : name);
  if (slots.count && can_vary(model, slots.first)) return slots;
  if (slots.count)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "`%s` cannot be varied: only parameters and starts can\nto vary an input, put a parameter into its law", name);
  suggestion near = {.wanted = name};
  for (int i = 0; i < model->slot_names.list.count; i++)
    if (can_vary(model, model->named.items[i].first)) suggest(&near, model->slot_names.list.items[i]);
  fail(pool_trap(pool), CDAE_ERROR_USAGE,
       "the model has no parameter or start `%s` to vary%s\na `const` or a `let` must become a `param` to be varied",
       name, suggestion_text(pool, &near));
}

static double *nominal_values(const reading *reading, cdae_sim *nominal, slot_range slots) {
  sim_evaluate(nominal);
  const cdae_model *model = sim_model(nominal);
  double *values = NEW(reading->pool, double, slots.count);
  for (int i = 0; i < slots.count; i++) {
    int index = model_start_index(model, slots.first + i);
    values[i] =
        index >= 0
            ? sim_given_start(nominal, index)
            : sim_variables(
                  nominal)[model->layout.start[VAR_PARAMETER] + slots.first + i - model->groups[CDAE_PARAMETERS].first];
  }
  require(reading, largest_size(values, slots.count) > 0,
          "its value is 0, and so is any share of that\nuse uniform(LO,HI) or normal(MEAN,SD)");
  return values;
}

variation variation_parse(pool *pool, cdae_sim *nominal, const char *name, const char *spec) {
  reading reading = {pool, trimmed(pool, name, name + strlen(name)), trimmed(pool, spec, spec + strlen(spec)),
                     sim_model(nominal)->scope->folder};
  slot_range slots = find_slots(pool, sim_model(nominal), reading.name);
  variation made = read_spec(&reading);
  made.slots = slots;
  if (made.kind == VARY_SHARE) made.values = nominal_values(&reading, nominal, slots);
  made.keys = NEW(pool, uint64_t, slots.count);
  for (int i = 0; i < slots.count; i++) {
    const char *whole = sim_model(nominal)->slots.items[slots.first + i].name;
    made.keys[i] = XXH64(whole, strlen(whole), 0);
  }
  return made;
}

/* A point of LO:HI:COUNT. If it is within rounding of a short decimal, it becomes that decimal, so that 0:1:11 holds
 * exactly 0.3, and -0.3:0.1:5 exactly 0. */
static double range_point(const variation *range, long point) {
  if (point == 0 || point == range->count - 1) return point ? range->b : range->a;
  double share = (double)point / (double)(range->count - 1);
  double value = range->a * (1 - share) + range->b * share;
  double size = larger(fabs(range->a), fabs(range->b));
  if (!(size > 1e-8 && size < 1e14)) return value;
  double per = pow(10, 13 - floor(log10(size)));
  double tidy = round(value * per) / per;
  return fabs(tidy - value) <= 4 * DBL_EPSILON * size ? tidy : value;
}

static double value_of(const variation *variation, int entry, long point, uint64_t bits) {
  double u = random_share(bits);
  switch (variation->kind) {
  case VARY_LIST: return variation->values[point];
  case VARY_RANGE: return range_point(variation, point);
  case VARY_SHARE: return variation->values[entry] * (1 + variation->a * (2 * u - 1));
  case VARY_UNIFORM: return smaller(larger(variation->a * (1 - u) + variation->b * u, variation->a), variation->b);
  default: return variation->a + variation->b * random_normal(bits);
  }
}

double_list variation_points(pool *pool, const char *name, const char *spec) {
  enum { MOST_POINTS = 1000000 };
  reading reading = {pool, name, trimmed(pool, spec, spec + strlen(spec)), NULL};
  variation read = read_spec(&reading);
  require(&reading, read.count > 0 && read.count <= MOST_POINTS,
          "write LO:HI:COUNT or a list, with a million points at most");
  double_list points = {0};
  for (long k = 0; k < read.count; k++) PUSH(pool, points, value_of(&read, 0, k, 0));
  return points;
}

void variations_draw(const variation_list *variations, uint64_t seed, long run, double *values) {
  uint64_t of_run = random_scramble(random_scramble(seed) + (uint64_t)run);
  for (int i = 0; i < variations->count; i++) values += variations->items[i].slots.count;
  for (int i = variations->count - 1; i >= 0; i--) {
    const variation *each = &variations->items[i];
    long point = each->count ? run % each->count : 0;
    if (each->count) run /= each->count;
    values -= each->slots.count;
    for (int k = 0; k < each->slots.count; k++)
      values[k] = value_of(each, k, point, random_scramble(of_run ^ each->keys[k]));
  }
}
