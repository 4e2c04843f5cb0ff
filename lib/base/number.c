#include "base/number.h"

#include "base/trap.h"
#include <endian.h>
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

/* A number times a power of ten, as near + rest, and half the gap between doubles there. */
typedef struct {
  int64_t near;
  double rest, half_gap;
} scaled_number;

/* With x87's numbers, whose 64 bits err by under 0.03 in 17 digits. */
static scaled_number scale_roughly(double size, uint64_t mantissa, int power) {
  long double scaled = times_ten_to(size, power);
  int64_t near = (int64_t)(double)scaled;
  return (scaled_number){near, (double)(scaled - (long double)near), 0.5 * (double)near / (double)mantissa};
}

/* Sizes from about 1e-11 to 1e15 are scaled in integers, which is faster: 10^p = 5^p 2^p. */
static inline scaled_number scale(double size, uint64_t bits, int power) {
  uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | 1ULL << 52;
#ifdef __SIZEOF_INT128__
  static const int64_t fives[28] = {1,
                                    5,
                                    25,
                                    125,
                                    625,
                                    3125,
                                    15625,
                                    78125,
                                    390625,
                                    1953125,
                                    9765625,
                                    48828125,
                                    244140625,
                                    1220703125,
                                    6103515625,
                                    30517578125,
                                    152587890625,
                                    762939453125,
                                    3814697265625,
                                    19073486328125,
                                    95367431640625,
                                    476837158203125,
                                    2384185791015625,
                                    11920928955078125,
                                    59604644775390625,
                                    298023223876953125,
                                    1490116119384765625,
                                    7450580596923828125};
  int shift = 1075 - (int)(bits >> 52) - power;
  if (power >= 0 && power < 28 && shift > 0 && shift < 63) {
    __extension__ unsigned __int128 product = (unsigned __int128)mantissa * (uint64_t)fives[power];
    double unit = 1 / (double)(1LL << shift);
    return (scaled_number){(int64_t)(product >> shift), (double)((int64_t)product & ((1LL << shift) - 1)) * unit,
                           0.5 * (double)fives[power] * unit};
  }
#endif
  return scale_roughly(size, mantissa, power);
}

/* Seventeen digits, of which the last two are zeros where that still reads back. In units of the last digit, half the
 * gap between doubles is at least 0.55. */
static int64_t decimal_digits(double size, int *exponent) {
  uint64_t bits = 0;
  memcpy(&bits, &size, sizeof bits);
  *exponent = (((int)(bits >> 52) - 1023) * 78913 + (400 << 18)) / (1 << 18) - 400; /* 78913/2^18 is log10(2) */
  scaled_number scaled = scale(size, bits, 16 - *exponent);
  if (scaled.near - (scaled.rest < 0) >= 100000000000000000) scaled = scale(size, bits, 16 - ++*exponent);
  int64_t near = scaled.near;
  double rest = scaled.rest;
  double half_gap = bits << 12 ? scaled.half_gap : scaled.half_gap / 2;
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

/* Splits the value into halves, quarters and digits, side by side in one word; the products divide by 100 and 10. */
static void write_eight(char *out, uint32_t value) {
  uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007F0000007F;
  uint64_t quarters = hundreds | (halves - 100 * hundreds) << 16;
  uint64_t tens = (quarters * 103 >> 10) & 0x000F000F000F000F;
  uint64_t digits = htole64((tens | (quarters - 10 * tens) << 8) | 0x3030303030303030);
  memcpy(out, &digits, sizeof digits);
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
    if (before_point == 1) { /* the usual case, with a copy of fixed size */
      memcpy(out, digits + 1, sizeof digits - 1);
      out += count - 1;
    } else {
      for (int i = before_point; i < count; i++) *out++ = digits[i];
    }
  }
  if (scientific) out = write_exponent(out, exponent);
  *out = '\0';
  return (int)(out - buffer);
}
