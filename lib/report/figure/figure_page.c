/* A page of figures, with no script. */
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

/* The length of the character at `at` if it is valid UTF-8 that XML allows, else 0. A file's name may be any bytes. */
static int allowed_length(const unsigned char *at) {
  static const int least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*at < 0x80) return *at >= ' ' || *at == '\n' || *at == '\t';
  if (*at < 0xc0 || *at > 0xf4) return 0;
  int length = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4, code = *at & (0x7f >> length);
  for (int i = 1; i < length; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (at[i] & 0x3f);
  }
  bool reserved = (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return code < least[length] || reserved ? 0 : length;
}

/* Returns the bytes taken. */
static int escape_character(FILE *out, const char *at) {
  int length = allowed_length((const unsigned char *)at);
  if (!length)
    fputs("\ufffd", out);
  else if (strchr("<>&\"'", *at))
    fprintf(out, "&#%d;", *at);
  else
    fwrite(at, 1, (size_t)length, out);
  return length ? length : 1;
}

void figure_escape(FILE *out, const char *text) {
  while (*text) text += escape_character(out, text);
}

/* Quoted so that it can be pasted into a shell. */
static void write_word(FILE *out, const char *word) {
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/%@";
  bool quoted = !*word || word[strspn(word, plain)];
  if (quoted) figure_escape(out, "'");
  while (*word) {
    if (*word == '\'') figure_escape(out, "'\\'");
    word += escape_character(out, word);
  }
  if (quoted) figure_escape(out, "'");
}

void figure_page_text(FILE *out, const char *tag, const char *text) {
  fprintf(out, "<%s>", tag);
  figure_escape(out, text);
  fprintf(out, "</%s>\n", tag);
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
  if (!word_count) return;
  fputs("<pre>cdae", out);
  for (int i = 1; i < word_count; i++) {
    fputc(' ', out);
    write_word(out, words[i]);
  }
  fputs("</pre>\n", out);
}

static void add_figure(FILE *out, const figure *figure, bool titled) {
  fputs("<figure>\n", out);
  figure_draw(figure, out, true, titled);
  fputs("</figure>\n", out);
}

void figure_page_add(FILE *out, const figure *figure) { add_figure(out, figure, true); }

void figure_page_end(FILE *out) { fputs("</body>\n</html>\n", out); }

void figure_write_html(const figure *figure, FILE *out, char *const *words, int word_count) {
  figure_page_start(out, figure->title ? figure->title : "cdae", words, word_count);
  add_figure(out, figure, false);
  figure_page_end(out);
}
