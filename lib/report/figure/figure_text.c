/* Text as it goes into markup. */
#include "base/text.h"
#include "report/figure/figure_parts.h"

/* Returns the bytes taken. A file's name may be any bytes, so what is no character of XML becomes U+FFFD. */
static int escape_character(FILE *out, const char *at) {
  int length = 0, code = text_character(at, &length);
  if (code < ' ' ? code != '\n' && code != '\t' : code >= 0xFFFD && code <= 0xFFFF)
    fputs("\ufffd", out);
  else if (strchr("<>&\"'", *at))
    fprintf(out, "&#%d;", code);
  else
    fwrite_unlocked(at, 1, (size_t)length, out);
  return length;
}

void figure_escape(FILE *out, const char *text) {
  while (*text) text += escape_character(out, text);
}

void figure_command(FILE *out, char *const *words, int word_count) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%@";
  fputs("cdae", out);
  for (int i = 1; i < word_count; i++) {
    bool quoted = !*words[i] || words[i][strspn(words[i], plain)];
    figure_escape(out, quoted ? " '" : " ");
    for (const char *at = words[i]; *at; at += escape_character(out, at))
      if (*at == '\'') figure_escape(out, "'\\'");
    if (quoted) figure_escape(out, "'");
  }
}
