#include "base/number.h"

#include "base/trap.h"
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const long double small_tens[28] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                           1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L,
                                           1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static const char *scan_exponent(const char *at, long *exponent) {
  if (*at != 'e' && *at != 'E') return at;
  const char *digit = at + 1 + (at[1] == '+' || at[1] == '-');
  if (!is_digit(*digit)) return at;
  long size = 0;
  for (; is_digit(*digit); digit++)
    if (size < 100000000) size = 10 * size + (*digit - '0');
  *exponent += at[1] == '-' ? -size : size;
  return digit;
}

/* strtod gets "12345e-4", which has no decimal point for a locale to misread. */
int number_scan(const char *text, double *value) {
  enum { MOST_DIGITS = 780, EXPONENT_BYTES = 24 }; /* 768 digits decide the rounding of any double */
  char plain[MOST_DIGITS + EXPONENT_BYTES];
  int count = 0;
  long exponent = 0;
  uint64_t whole = 0;
  if (!is_digit(text[text[0] == '.'])) return 0;
  const char *at = text;
  for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
    if (*at == '.') {
      fraction = true;
      continue;
    }
    exponent += (count == MOST_DIGITS) - fraction;
    if (count == MOST_DIGITS && *at != '0') plain[count - 1] = '1'; /* all that counts of the rest: it is not 0 */
    if (count == MOST_DIGITS || (count == 0 && *at == '0')) continue;
    plain[count++] = *at;
    whole = 10 * whole + (uint64_t)(*at - '0');
  }
  at = scan_exponent(at, &exponent);
  if (count == 0) {
    *value = 0;
  } else if (count <= 15 && labs(exponent) <= 22) { /* both factors are exact, so one rounding is all */
    double ten = (double)small_tens[labs(exponent)];
    *value = exponent < 0 ? (double)whole / ten : (double)whole * ten;
  } else {
    format_into(plain + count, EXPONENT_BYTES, "e%ld", exponent);
    *value = strtod(plain, NULL);
  }
  return (int)(at - text);
}

bool number_parse(const char *text, double *value) {
  text += strspn(text, " \t");
  bool negative = *text == '-';
  text += negative || *text == '+';
  double size = 0;
  int length = number_scan(text, &size);
  if (length == 0 || !isfinite(size) || text[(size_t)length + strspn(text + length, " \t")]) return false;
  *value = negative ? -size : size;
  return true;
}

static long double times_ten_to(long double x, int power) {
  static const long double large_tens[13] = {1e0L,   1e28L,  1e56L,  1e84L,  1e112L, 1e140L, 1e168L,
                                             1e196L, 1e224L, 1e252L, 1e280L, 1e308L, 1e336L};
  long double ten = small_tens[abs(power) % 28] * large_tens[abs(power) / 28];
  return power < 0 ? x / ten : x * ten;
}

static bool reads_back(int64_t digits, int exponent, double size) {
  char plain[NUMBER_BYTES];
  format_into(plain, sizeof plain, "%llde%d", (long long)digits, exponent);
  return strtod(plain, NULL) == size;
}

/* Seventeen digits, of which the last two are zeros where that still reads back. In units of the last digit, a 64-bit
 * mantissa errs by under 0.03, and half the gap between doubles is at least 0.55. */
static int64_t decimal_digits(double size, int *exponent) {
  uint64_t bits = 0;
  memcpy(&bits, &size, sizeof bits);
  uint64_t fraction = bits & ((1ULL << 52) - 1);
  *exponent = (int)(((int)(bits >> 52) - 1023) * 0.30102999566398120 + 400) - 400;
  long double scaled = times_ten_to(size, 16 - *exponent);
  if (scaled >= 1e17L) scaled = times_ten_to(size, 16 - ++*exponent);
  int64_t near = (int64_t)(double)scaled;
  double rest = (double)(scaled - (long double)near);
  double half_gap = (double)near / (double)(fraction | 1ULL << 52) * (fraction ? 0.5 : 0.25);
  int64_t rounded = near + (int64_t)(rest + 16.5) - 16;
  int64_t fifteen = (rounded + 50) / 100 * 100;
  int64_t sixteen = (rounded + 5) / 10 * 10;
  double room = half_gap - fabs((double)(fifteen - near) - rest);
  if (room > 0.03 || (room > -0.03 && reads_back(fifteen, *exponent - 16, size))) /* 1e-5 is such a close call */
    rounded = fifteen;
  else if (fabs((double)(sixteen - near) - rest) < half_gap - 0.03)
    rounded = sixteen;
  if (rounded < 100000000000000000) return rounded;
  ++*exponent;
  return rounded / 10;
}

static void write_eight(char *out, uint32_t value) {
  for (int i = 6; i >= 0; i -= 2, value /= 100) {
    out[i] = (char)('0' + value % 100 / 10);
    out[i + 1] = (char)('0' + value % 10);
  }
}

static char *write_exponent(char *out, int exponent) {
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  exponent = abs(exponent);
  if (exponent >= 100) *out++ = (char)('0' + exponent / 100);
  *out++ = (char)('0' + exponent / 10 % 10);
  *out++ = (char)('0' + exponent % 10);
  return out;
}

int number_print(char buffer[NUMBER_BYTES], double value) {
  if (value == 0) {
    memcpy(buffer, "0", 2);
    return 1;
  }
  if (isnan(value)) return format_into(buffer, NUMBER_BYTES, "nan");
  if (LDBL_MANT_DIG < 64 || !isnormal(value)) return format_into(buffer, NUMBER_BYTES, "%.17g", value);
  int exponent = 0;
  int64_t whole = decimal_digits(fabs(value), &exponent);
  char digits[17];
  digits[0] = (char)('0' + whole / 10000000000000000);
  write_eight(digits + 1, (uint32_t)(whole / 100000000 % 100000000));
  write_eight(digits + 9, (uint32_t)(whole % 100000000));
  int count = 17;
  while (count > 1 && digits[count - 1] == '0') count--;

  char *out = buffer;
  if (value < 0) *out++ = '-';
  bool scientific = exponent < -4 || exponent > 15;
  int before_point = scientific ? 1 : exponent + 1;
  if (before_point <= 0) {
    memcpy(out, "0.0000", 6); // NOLINT(bugprone-not-null-terminated-result)
    out += 2 - before_point;
    memcpy(out, digits, sizeof digits);
    out += count;
  } else {
    memcpy(out, digits, sizeof digits);
    out += before_point;
    if (count > before_point) *out++ = '.';
    for (int i = before_point; i < count; i++) *out++ = digits[i];
  }
  if (scientific) out = write_exponent(out, exponent);
  *out = '\0';
  return (int)(out - buffer);
}
