#include "base/number.h"

#include "base/trap.h"
#include "base/wide.h"
#include <endian.h>
#include <math.h>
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

/* The leading 128 bits of a power of ten from 1e-308 on, of which 125 are right. */
static inline two_words power_of_ten(int tens) {
  static const two_words every_28th[] = {
      {0xE61ACF033D1A45DF, 0x6FB92487298E33BD}, {0xE858AD248F5C22C9, 0xD1B3400F8F9CFF68},
      {0xEA9C227723EE8BCB, 0x465E15A979C1CADC}, {0xECE53CEC4A314EBD, 0xA4F8BF5635246428},
      {0xEF340A98172AACE4, 0x86FB897116C87C34}, {0xF18899B1BC3F8CA1, 0xDC44E6C3CB279AC1},
      {0xF3E2F893DEC3F126, 0x5A89DBA3C3EFCCFA}, {0xF64335BCF065D37D, 0x4D4617B5FF4A16D5},
      {0xF8A95FCF88747D94, 0x75A44C6397CE912A}, {0xFB158592BE068D2E, 0xEED6E2F0F0D56712},
      {0xFD87B5F28300CA0D, 0x8BCA9D6E188853FC}, {0x8000000000000000, 0x0000000000000000},
      {0x813F3978F8940984, 0x4000000000000000}, {0x82818F1281ED449F, 0xBFF8F10E7A8921A4},
      {0x83C7088E1AAB65DB, 0x792667C6DA79E0FA}, {0x850FADC09923329E, 0x03E2CF6BC604DDB0},
      {0x865B86925B9BC5C2, 0x0B8A2392BA45A9B2}, {0x87AA9AFF79042286, 0x90FB44D2F05D0842},
      {0x88FCF317F22241E2, 0x441FECE3BDF81F03}, {0x8A5296FFE33CC92F, 0x82BD6B70D99AAA6F},
      {0x8BAB8EEFB6409C1A, 0x1AD089B6C2F7548E}, {0x8D07E33455637EB2, 0xDB0B487B6423E1E8},
      {0x8E679C2F5E44FF8F, 0x570F09EAA7EA7648}};
  static const uint64_t first_28[] = {0x8000000000000000, 0xA000000000000000, 0xC800000000000000, 0xFA00000000000000,
                                      0x9C40000000000000, 0xC350000000000000, 0xF424000000000000, 0x9896800000000000,
                                      0xBEBC200000000000, 0xEE6B280000000000, 0x9502F90000000000, 0xBA43B74000000000,
                                      0xE8D4A51000000000, 0x9184E72A00000000, 0xB5E620F480000000, 0xE35FA931A0000000,
                                      0x8E1BC9BF04000000, 0xB1A2BC2EC5000000, 0xDE0B6B3A76400000, 0x8AC7230489E80000,
                                      0xAD78EBC5AC620000, 0xD8D726B7177A8000, 0x878678326EAC9000, 0xA968163F0A57B400,
                                      0xD3C21BCECCEDA100, 0x84595161401484A0, 0xA56FA5B99019A5C8, 0xCECB8F27F4200F3A};
  unsigned index = (unsigned)(tens + 308);
  two_words power = scale(every_28th[index / 28], first_28[index % 28]);
  uint64_t short_by = 1 - (power.high >> 63);
  return (two_words){power.high << short_by | (power.low >> 63 & short_by), power.low << short_by};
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
  two_words power = power_of_ten(tens);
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
