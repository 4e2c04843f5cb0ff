/* A page of figures, with no script. */
#include "base/text.h"
#include "report/figure/figure_parts.h"

static const char *const colors_on_dark[FIGURE_COLORS] = {"#5aa9e6", "#ff8a4c", "#35c99b", "#e39ac4",
                                                          "#f2c14e", "#a8dcfa", "#9aa0a6", "#b99a5e"};

static const char style[] =
    ":root{color-scheme:light dark;--paper:#fff;--ink:#1c1c1c;--tint:#f2f3f5}\n"
    "body{max-width:56rem;margin:0 auto;padding:1rem;font:16px/1.5 system-ui,sans-serif;background:var(--paper);"
    "color:var(--ink)}\n"
    "h1{font-size:1.5rem;overflow-wrap:anywhere}h2{font-size:1.15rem}\n"
    "pre{padding:.6rem .8rem;border-radius:6px;background:var(--tint);white-space:pre-wrap;overflow-wrap:anywhere}\n"
    "figure{margin:1rem 0;overflow-x:auto}figure svg{width:100%;min-width:32rem;height:auto;color:var(--ink)}\n"
    "table{display:block;overflow-x:auto;border-collapse:collapse;font-size:.8rem;"
    "font-variant-numeric:tabular-nums}\n"
    "th,td{padding:.2rem .4rem;text-align:right;white-space:nowrap}th:first-child,td:first-child{text-align:left}\n"
    "tr:nth-child(even){background:var(--tint)}\n"
    "@media screen and (prefers-color-scheme:dark){:root{--paper:#16181c;--ink:#e4e6ea;--tint:#23262c}\n";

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

void figure_page_text(FILE *out, const char *tag, const char *text) {
  fprintf(out, "<%s>", tag);
  figure_escape(out, text);
  fprintf(out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void figure_page_start(FILE *out, const char *title, char *const *words, int word_count) {
  fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n",
        out);
  figure_page_text(out, "title", title);
  fprintf(out, "<style>\n%s", style);
  for (int i = 0; i < FIGURE_COLORS; i++) fprintf(out, ".c%d{color:%s}", i, colors_on_dark[i]);
  fputs("}\n</style>\n</head>\n<body>\n", out);
  figure_page_text(out, "h1", title);
  fputs("<pre>", out);
  figure_command(out, words, word_count);
  fputs("</pre>\n", out);
}

void figure_page_add(FILE *out, const figure *figure) {
  fputs("<figure>\n", out);
  figure_draw(figure, out, true);
  fputs("</figure>\n", out);
}

void figure_page_end(FILE *out) { fputs("</body>\n</html>\n", out); }
