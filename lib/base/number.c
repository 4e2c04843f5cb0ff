#include "base/number.h"

#include "base/trap.h"
#include "base/wide.h"
#include <endian.h>
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static const double exact_tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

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
    double ten = exact_tens[labs(exponent)];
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

typedef struct {
  uint64_t high, low;
} two_words;

static inline two_words multiply(uint64_t a, uint64_t b) {
#ifdef __SIZEOF_INT128__
  __extension__ unsigned __int128 product = (unsigned __int128)a * b;
  return (two_words){(uint64_t)(product >> 64), (uint64_t)product};
#else
  uint64_t middle = (a >> 32) * (uint32_t)b + ((uint64_t)(uint32_t)a * (uint32_t)b >> 32);
  uint64_t other = (b >> 32) * (uint32_t)a + (uint32_t)middle;
  return (two_words){(a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32), a * b};
#endif
}

static inline two_words add(two_words a, uint64_t b) { return (two_words){a.high + (a.low + b < b), a.low + b}; }

/* The upper two words of three. */
static inline two_words scale(two_words a, uint64_t b) { return add(multiply(a.high, b), multiply(a.low, b).high); }

/* The leading 128 bits of each power of ten, of which 116 are right. */
enum { LEAST_POWER = -293, MOST_POWER = 323 };
static two_words powers[MOST_POWER - LEAST_POWER + 1];

static two_words next_power(two_words power, two_words factor) {
  two_words next = add(scale(power, factor.high), multiply(power.high, factor.low).high);
  return next.high >> 63 ? next : (two_words){next.high << 1 | next.low >> 63, next.low << 1};
}

static void fill_powers(void) {
  const two_words ten = {0xA000000000000000, 0};
  const two_words tenth = {0xCCCCCCCCCCCCCCCC, 0xCCCCCCCCCCCCCCCD};
  two_words *one = powers - LEAST_POWER;
  one->high = 1ULL << 63;
  for (int i = 0; i < MOST_POWER; i++) one[i + 1] = next_power(one[i], ten);
  for (int i = 0; i > LEAST_POWER; i--) one[i - 1] = next_power(one[i], tenth);
}

__attribute__((cold)) static bool reads_back(uint64_t digits, int exponent, double value) {
  char plain[NUMBER_BYTES];
  format_into(plain, sizeof plain, "%llue%d", (unsigned long long)digits, exponent);
  return strtod(plain, NULL) == fabs(value);
}

typedef struct {
  uint64_t sixteen; /* digits; 0 for a number that is not normal */
  int last;         /* the seventeenth */
  int exponent;     /* of the first */
} decimal;

/* As in Giulietti's Schubfach: times the right power of ten, the numbers that read back as this one span from 0.1 to 1.
 * If a whole number is among them, it is the shortest; else one more digit does. Which of the two holds is as good as
 * random, so no branch depends on it. `lopsided`: the double below is twice as near as the one above. */
ALWAYS_INLINE decimal find_digits(double value, uint64_t mantissa, int twos, bool lopsided) {
  enum { POINT = 60, DOUBT = 16 }; /* the bits of a fraction, and a bound on its error */
  const int64_t one = 1LL << POINT;
  int tens = -1 - ((twos * 315653 - lopsided * 131008) >> 20); /* log10(2) and log10(4/3), times 2^20 */
  int shift = twos + (tens * 1741647 >> 19) + 5;               /* log2(10), times 2^19 */
  two_words power = powers[tens - LEAST_POWER];
  two_words scaled = scale(power, mantissa << shift);
  uint64_t whole = scaled.high >> 4;
  int64_t fraction = (int64_t)((scaled.high << 60 | scaled.low >> 4) >> 4);
  int64_t half_gap = (int64_t)(power.high >> (9 - shift));
  int64_t lowest = fraction - (half_gap >> lopsided);
  int64_t highest = fraction + half_gap;

  bool down = lowest < 0;
  bool up = highest >= one;
  if ((uint64_t)(lowest + DOUBT) < 2ULL * DOUBT) down = reads_back(whole, -tens, value);
  if ((uint64_t)(highest - one + DOUBT) < 2ULL * DOUBT) up = reads_back(whole + 1, -tens, value); /* as 1e23 does */
  uint64_t last = (10 * (uint64_t)fraction + (uint64_t)one / 2) >> POINT;
  if (lopsided) last += last << POINT < 10 * (uint64_t)lowest;
  last &= (uint64_t)(down | up) - 1;
  whole += up;
  if (whole < 1000000000000000) return (decimal){10 * whole + last, 0, 14 - tens};
  return (decimal){whole, (int)last, 15 - tens};
}

static inline decimal shortest_decimal(double value) {
  const uint64_t lead = 1ULL << 52;
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  int biased = (int)(bits << 1 >> 53);
  if (biased == 0 || biased == 2047) return (decimal){0};
  if (bits % lead == 0) return find_digits(value, lead, biased - 1075, true);
  return find_digits(value, lead + bits % lead, biased - 1075, false);
}

typedef uint64_t word_pair __attribute__((vector_size(16)));
typedef uint16_t eight_shorts __attribute__((vector_size(16)));

static inline uint64_t in_fours(uint32_t eight) { return eight / 10000 | (uint64_t)(eight % 10000) << 32; }

/* Each part becomes its quotient, with its remainder `bits` above. */
static inline word_pair split(word_pair parts, uint16_t divisor, int bits) {
  eight_shorts quotients = (eight_shorts)parts / divisor;
  return (word_pair)quotients | (word_pair)((eight_shorts)parts - quotients * divisor) << bits;
}

/* Writes all seventeen, and returns how many come before the zeros at the end. */
static inline int write_digits(char *out, decimal number) {
  word_pair fours = {in_fours((uint32_t)(number.sixteen / 100000000)),
                     in_fours((uint32_t)(number.sixteen % 100000000))};
  word_pair digits = split(split(fours, 100, 16), 10, 8);
  word_pair text = (word_pair){htole64(digits[0]), htole64(digits[1])} | 0x3030303030303030;
  memcpy(out, &text, sizeof text);
  out[16] = (char)('0' + number.last);
  uint64_t end = digits[1] >> 8 | (uint64_t)number.last << 56;
  if (end) return 17 - __builtin_clzll(end) / 8;
  return digits[1] ? 9 : 8 - __builtin_clzll(digits[0]) / 8;
}

static char *write_exponent(char *out, int exponent) {
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  unsigned size = (unsigned)abs(exponent);
  if (size >= 100) {
    *out++ = (char)('0' + size / 100);
    size %= 100;
  }
  *out++ = (char)('0' + size / 10);
  *out++ = (char)('0' + size % 10);
  return out;
}

static inline char *write_decimal(char *out, decimal number) {
  if (number.exponent < 0 && number.exponent >= -4) {
    memcpy(out, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
    out += 1 - number.exponent;
    return out + write_digits(out, number);
  }
  bool scientific = number.exponent < 0 || number.exponent > 15;
  int before_point = scientific ? 1 : number.exponent + 1;
  int count = write_digits(out + 1, number);
  for (int i = 0; i < before_point; i++) {
    out[i] = out[i + 1];
    out[i + 1] = '.';
  }
  out += count > before_point ? count + 1 : before_point;
  return scientific ? write_exponent(out, number.exponent) : out;
}

static char *write_unusual(char *out, double value) {
  if (value != 0) return out + format_into(out, NUMBER_BYTES, isnan(value) ? "nan" : "%.17g", value);
  *out = '0';
  return out + 1;
}

/* In two passes: each number is one long chain of products, and the processor overlaps those of short loops. */
int number_print_list(char *buffer, const double *values, int count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_powers);
  decimal numbers[NUMBERS_AT_ONCE];
  for (int i = 0; i < count; i++) numbers[i] = shortest_decimal(values[i]);
  char *out = buffer;
  for (int i = 0; i < count; i++) {
    *out = '-';
    out = numbers[i].sixteen ? write_decimal(out + !!signbit(values[i]), numbers[i]) : write_unusual(out, values[i]);
    *out++ = ',';
  }
  *--out = '\0';
  return (int)(out - buffer);
}

int number_print(char buffer[NUMBER_BYTES], double value) { return number_print_list(buffer, &value, 1); }
