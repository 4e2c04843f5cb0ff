#include "base/number.h"
#include "support/simulate.h"
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

TestSuite(number, .timeout = 120);

static int significant_digits(const char *text) {
  int count = 0;
  int seen = 0;
  for (text += strspn(text, "-0."); *text && *text != 'e'; text++) {
    seen += *text != '.';
    if (*text > '0') count = seen;
  }
  return count;
}

static void assert_shortest(double value, const char *text) {
  char shorter[NUMBER_BYTES];
  int count = significant_digits(text);
  if (count < 2 || !isnormal(value)) return;
  (void)snprintf(shorter, sizeof shorter, "%.*e", count - 2, value);
  ASSERT_QUIETLY(strtod(shorter, NULL) != value, "%s would do for %s", shorter, text);
}

static void assert_reads_back(double value) {
  char text[NUMBER_BYTES];
  double parsed = NAN;
  int length = number_print(text, value);
  ASSERT_QUIETLY(length == (int)strlen(text) && strtod(text, NULL) == value, "%a printed as %s", value, text);
  ASSERT_QUIETLY(number_parse(text, &parsed) && parsed == value, "%s parsed as %a, not %a", text, parsed, value);
  assert_shortest(value, text);
}

Test(number, any_double_reads_back) {
  uint64_t seed = 1;
  for (int i = 0; i < 100000; i++) {
    double value = 0;
    assert_reads_back(random_between(&seed, -10, 10));
    assert_reads_back(pow(10, random_between(&seed, -13, 18)));
    memcpy(&value, &seed, sizeof value);
    if (isfinite(value)) assert_reads_back(value);
  }
}

/* Few digits or few bits put a number, or the edge of those that round to it, exactly on a decimal. */
Test(number, round_numbers_read_back) {
  uint64_t seed = 3;
  for (int i = 0; i < 50000; i++) {
    char text[NUMBER_BYTES];
    double whole = floor(pow(2, random_between(&seed, 0, 54)));
    (void)snprintf(text, sizeof text, "%.0fe%d", whole, random_below(&seed, 60) - 30);
    assert_reads_back(strtod(text, NULL));
    assert_reads_back(ldexp(whole, random_below(&seed, 80) - 40));
  }
}

Test(number, the_neighbours_of_every_power_read_back) {
  for (int power = -1074; power <= 1023; power++) {
    double edges[] = {ldexp(1, power), pow(10, power % 308)};
    for (int i = 0; i < 2; i++) {
      assert_reads_back(edges[i]);
      assert_reads_back(nextafter(edges[i], 0));
      assert_reads_back(-nextafter(edges[i], INFINITY));
    }
  }
  assert_reads_back(DBL_MAX);
}

Test(number, short_numbers_stay_short) {
  static const char *const texts[] = {"0",
                                      "1",
                                      "-2.5",
                                      "0.1",
                                      "0.3",
                                      "9.81",
                                      "100",
                                      "0.0001",
                                      "1e-05",
                                      "6.02e+123",
                                      "0.001",
                                      "123.5",
                                      "1e+23",
                                      "1000000000000000",
                                      "1e+16",
                                      "1234567890123456",
                                      "0.30000000000000004",
                                      "-inf",
                                      "nan",
                                      "-1.7976931348623157e+308"};
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
    char text[NUMBER_BYTES];
    number_print(text, strtod(texts[i], NULL));
    cr_expect_str_eq(text, texts[i]);
  }
}

Test(number, a_list_has_the_text_of_each_number) {
  static const double kinds[] = {-DBL_MIN, -0.0, -1.2345678901234567e-4, NAN, 1e15, -DBL_MIN / 3, INFINITY};
  double values[NUMBERS_AT_ONCE];
  char expected[NUMBERS_AT_ONCE * NUMBER_BYTES];
  char text[NUMBERS_AT_ONCE * NUMBER_BYTES];
  int length = 0;
  for (int i = 0; i < NUMBERS_AT_ONCE; i++) {
    values[i] = kinds[(size_t)i % (sizeof kinds / sizeof *kinds)];
    if (i) expected[length++] = ',';
    length += number_print(expected + length, values[i]);
    cr_assert_eq(number_print_list(text, values, i + 1), length);
    cr_assert_str_eq(text, expected);
  }
}

Test(number, decimal_text_rounds_as_strtod_does) {
  uint64_t seed = 2;
  for (int i = 0; i < 20000; i++) {
    char text[1024];
    int length = 2 + random_below(&seed, i % 50 ? 22 : 900);
    for (int k = 0; k < length; k++) text[k] = (char)('0' + random_below(&seed, 10));
    text[random_below(&seed, length)] = '.';
    (void)snprintf(text + length, 16, "e%d", random_below(&seed, 60) - 30 - i % 2 * random_below(&seed, 330));
    double value = NAN;
    ASSERT_QUIETLY(number_scan(text, &value) == (int)strlen(text) && value == strtod(text, NULL), "%s", text);
  }
}

Test(number, a_far_digit_breaks_a_tie) {
  char text[1024];
  double value = 0;
  (void)snprintf(text, sizeof text, "9007199254740993.%0900d", 1); /* just above the middle of 2^53 and 2^53 + 2 */
  cr_assert(number_parse(text, &value));
  cr_expect_eq(value, 0x1p53 + 2);
}

Test(number, only_a_whole_finite_number_parses) {
  static const char *const wrong[] = {"",      " ",   ".",   "-",    "1e",    "1e+", "0,5", "1 2",
                                      "1.2.3", "nan", "inf", "0x10", "1e999", "--1", "2x"};
  double value = 7;
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
    cr_expect_not(number_parse(wrong[i], &value), "%s", wrong[i]);
  cr_expect_eq(value, 7);
  cr_expect(number_parse(" \t+.5E1 ", &value) && value == 5);
  cr_expect(number_parse("-5.", &value) && value == -5);
}
