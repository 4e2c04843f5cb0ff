/* Numbers are read by strtod. They are written here, since printf cannot give the shortest digits, and would take most
 * of the time of a run with many rows: see bench/plumbing.sh. */
#include "base/number.h"

#include "base/trap.h"
#include "base/wide.h"
#include <endian.h>
#include <locale.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

int number_scan(const char *text, double *value) {
  if (!is_digit(text[text[0] == '.'])) return 0;              /* strtod would also take blanks, a sign, inf and nan */
  if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X')) { /* and hexadecimal, of which we read only the 0 */
    *value = 0;
    return 1;
  }
  char *end = NULL;
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* built into glibc and musl, so this cannot fail */
  *value = strtod_l(text, &end, plain);
  freelocale(plain);
  return (int)(end - text);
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

/* An unsigned number of 128 bits. */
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

/* The upper 128 bits of the 192-bit product a b. */
static inline two_words scale(two_words a, uint64_t b) { return add(multiply(a.high, b), multiply(a.low, b).high); }

/* The leading 128 bits of 10^tens, for tens from -308 on; 125 of them are right. It is the product of two entries,
 * 10^(28 i - 308) and 10^j, which keeps the tables small. */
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

/* Whether digits * 10^exponent is read as this value. Settles the rare cases that 125 bits leave in doubt. */
__attribute__((cold)) static bool reads_back(uint64_t digits, int exponent, double value) {
  char plain[NUMBER_BYTES];
  format_into(plain, sizeof plain, "%llue%d", (unsigned long long)digits, exponent);
  return strtod(plain, NULL) == fabs(value);
}

typedef struct {
  uint64_t sixteen; /* the first sixteen digits; 0 if the number is zero, subnormal or not finite */
  int last;         /* the seventeenth digit */
  int exponent;     /* the power of ten of the first digit */
} decimal;

/* Finds the shortest digits of value = mantissa * 2^twos, after Giulietti's Schubfach method. The reals that round to
 * this double form an interval. Scale it by the power of ten that makes it between 0.1 and 1 wide. If it then holds a
 * whole number, that number is the shortest digits; otherwise one more digit is enough. The processor cannot predict
 * which, so the choice is made without a branch.
 * `lopsided` marks a power of two, whose interval reaches only half as far down as up. */
ALWAYS_INLINE decimal find_digits(double value, uint64_t mantissa, int twos, bool lopsided) {
  enum { POINT = 60, DOUBT = 16 }; /* a fraction has POINT bits, and its error is below DOUBT units of the last */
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

/* Takes an IEEE 754 double apart. Its exponent field is 0 if it is zero or subnormal, and all ones if not finite. */
static inline decimal shortest_decimal(double value) {
  enum { ALL_ONES = 2047, BIAS = 1023 + 52 }; /* with the mantissa as a whole number */
  const uint64_t lead = 1ULL << 52;
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof bits);
  int biased = (int)(bits << 1 >> 53);
  if (biased == 0 || biased == ALL_ONES) return (decimal){0};
  if (bits % lead == 0) return find_digits(value, lead, biased - BIAS, true);
  return find_digits(value, lead + bits % lead, biased - BIAS, false);
}

typedef uint64_t word_pair __attribute__((vector_size(16)));
typedef uint16_t eight_shorts __attribute__((vector_size(16)));

/* Splits eight digits into two groups of four, one in each half of a word. */
static inline uint64_t in_fours(uint32_t eight) { return eight / 10000 | (uint64_t)(eight % 10000) << 32; }

/* Divides every group of digits at once. The quotient stays in place, and the remainder goes `bits` above it. */
static inline word_pair split(word_pair parts, uint16_t divisor, int bits) {
  eight_shorts quotients = (eight_shorts)parts / divisor;
  return (word_pair)quotients | (word_pair)((eight_shorts)parts - quotients * divisor) << bits;
}

/* Writes all seventeen digits, and returns how many are left without the trailing zeros. */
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

/* Writes 0.0001 to just under 1e16 in full, and other numbers with an exponent, as %.16g does. */
static inline char *write_decimal(char *out, decimal number) {
  enum { LOWEST_IN_FULL = -4, HIGHEST_IN_FULL = 15 };
  if (number.exponent < 0 && number.exponent >= LOWEST_IN_FULL) {
    memcpy(out, "0.000000", 8); // NOLINT(bugprone-not-null-terminated-result)
    out += 1 - number.exponent;
    return out + write_digits(out, number);
  }
  bool scientific = number.exponent < 0 || number.exponent > HIGHEST_IN_FULL;
  int before_point = scientific ? 1 : number.exponent + 1;
  int count = write_digits(out + 1, number);
  for (int i = 0; i < before_point; i++) {
    out[i] = out[i + 1];
    out[i + 1] = '.';
  }
  out += count > before_point ? count + 1 : before_point;
  return scientific ? write_exponent(out, number.exponent) : out;
}

/* Writes zero, a subnormal number, an infinity or NaN. */
static char *write_unusual(char *out, double value) {
  if (value != 0) return out + format_into(out, NUMBER_BYTES, isnan(value) ? "nan" : "%.17g", value);
  *out = '0';
  return out + 1;
}

/* Finds the digits of all the numbers first, and then writes them. Each takes a long chain of dependent products, and
 * the processor can work on several chains at once only if the loop is short. */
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
