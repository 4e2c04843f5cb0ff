#include "lang/typography.h"

#include "base/text.h"
#include <utf8proc.h>

int plain_character(const char *at, int *length) {
  int code = text_character(at, length);
  if (code >= 0x2000 && code <= 0x200F) return ' ';
  switch (code) {
  case '\t':
  case '\v':
  case '\f':
  case 0x1A:
  case 0xA0:
  case 0xAD:
  case 0x202F:
  case 0x205F:
  case 0x2060:
  case 0x2061:
  case 0x3000:
  case 0xFEFF: return ' ';
  case 0x2010:
  case 0x2011:
  case 0x2013:
  case 0x2212: return '-';
  case 0xB4:
  case 0x2B9:
  case 0x2BC:
  case 0x2018:
  case 0x2019:
  case 0x2032: return '\'';
  case 0xB7:
  case 0x2062:
  case 0x2217:
  case 0x2219:
  case 0x22C5: return '*';
  case 0x201C:
  case 0x201D:
  case 0x201E: return '"';
  case 0x2044:
  case 0x2215:
  case 0xF7: return '/';
  case 0x2C6: return '^';
  case 0x2DC:
  case 0x223C: return '~';
  default: return code;
  }
}

bool is_name_letter(int code) {
  if (code < 0x80) return code == '_' || ((code | 0x20) >= 'a' && (code | 0x20) <= 'z');
  if (code < 0xC0) return code == 0xB5;
  if (code >= 0x2000 && code <= 0x303F) return (code >= 0x2080 && code <= 0x209C) || (code >= 0x2100 && code <= 0x214F);
  if (code >= 0xFF01 && code <= 0xFF0F) return false; /* the full-width signs of East Asian type */
  if ((code >= 0xFF1A && code <= 0xFF1E) || code == 0xFF3B || code == 0xFF3D) return false;
  return code != SIGN_TIMES && code != 0xFFFD;
}

/* -1 if it is no raised digit. */
static int raised_digit(int code) {
  static const int digits[] = {0x2070, 0xB9, 0xB2, 0xB3, 0x2074, 0x2075, 0x2076, 0x2077, 0x2078, 0x2079};
  for (int i = 0; i < COUNT_OF(digits); i++)
    if (code == digits[i]) return i;
  return -1;
}

int scan_superscript(const char *at, double *value) {
  enum { RAISED_PLUS = 0x207A, RAISED_MINUS = 0x207B };
  int size = 0, sign = text_character(at, &size);
  int start = sign == RAISED_PLUS || sign == RAISED_MINUS ? size : 0, length = start;
  double whole = 0;
  for (int digit = 0; (digit = raised_digit(text_character(at + length, &size))) >= 0; length += size)
    whole = 10 * whole + digit;
  *value = sign == RAISED_MINUS ? -whole : whole;
  return length > start ? length : 0;
}

const char *character_advice(int code) {
  static const struct {
    const char *characters, *advice;
  } known[] = {{"⁺⁻⁽⁾ⁿⁱ¯", "\nwrite a power with `^`: x^(n - 1)"},
               {"½⅓⅔¼¾", "\nwrite a fraction with `/`: 1/2*m"},
               {"∛∜", "\nwrite a root as a power: x^(1/3)"},
               {"—‒―－", "\nwrite a minus sign as `-`"},
               {"•⨯✕✖∘＊", "\nwrite a product with `*`, or dot(a, b) or cross(a, b)"},
               {"⩽≦⩾≧", "\nwrite <= or >="},
               {"（）［］＋，．／：；＜＝＞＃", "\nthis is a full-width sign; write the plain one"},
               {"‴", "\nwrite each derivative with a `'`"},
               {"\\", "\nLaTeX is not read; write a/b for a fraction, and solve(A, b) to solve equations"},
               {"°", "\nwrite degrees as 90*deg"},
               {"∂∇", "\nwrite a partial derivative as diff(f, x)"},
               {"∆", "\nin a name, write the Greek letter Δ, or Delta"},
               {"%", "\na comment starts with `#`, and a remainder is mod(a, b)"},
               {"&!", "\nconditions join with `and`, `or` and `not`"},
               {"|‖", "\nwrite abs(x), norm(v), or `or`"},
               {"{}〖〗", "\nbrackets are ( ) and [ ]"}};
  for (int i = 0; i < COUNT_OF(known); i++) {
    int length = 0;
    for (const char *at = known[i].characters; *at; at += length)
      if (text_character(at, &length) == code) return known[i].advice;
  }
  return "";
}

const char *accent_advice(const char *name) {
  enum { DOT = 0x307, TWO_DOTS = 0x308, RAISED_T = 0x1D40, MOST_PARTS = 4 };
  int length = 0, letters = 0, code = 0;
  for (const char *at = name; *at; at += length, letters++) code = text_character(at, &length);
  if (code == RAISED_T) return "to transpose a matrix, write transpose(A)";
  utf8proc_int32_t parts[MOST_PARTS] = {0};
  long count = utf8proc_decompose_char(code, parts, MOST_PARTS, UTF8PROC_COMPAT | UTF8PROC_DECOMPOSE, NULL);
  int accent = count >= 1 && count <= MOST_PARTS ? parts[count - 1] : 0;
  if (accent == DOT || (accent == TWO_DOTS && letters <= 2)) return "write a time derivative with primes: x', x''";
  return NULL;
}
