#include "report/page.h"

#include "base/embedded.h"
#include "base/text.h"
#include <ctype.h>

extern const embedded_file page_assets[], page_libraries[]; /* see assets/part.cmake */

static const struct {
  page_library library;
  const char *name, *script, *licence, *packages, *loss;
} libraries[] = {
    {PAGE_MATH, "KaTeX", "katex.min.js", "katex.txt", "libjs-katex fonts-katex", "equations stay as LaTeX"},
    {PAGE_3D, "three.js", "three.min.js", "three.txt", "libjs-three", "solids are drawn without light"}};

static const char *file_text(const embedded_file *table, const char *name) {
  const embedded_file *file = embedded_find(table, name);
  return file ? (const char *)file->bytes : NULL;
}

static void write_base64(FILE *out, const unsigned char *bytes, size_t size) {
  static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  for (size_t at = 0; at < size; at += 3) {
    unsigned group = 0;
    for (size_t i = 0; i < 3; i++) group = group << 8 | (at + i < size ? bytes[at + i] : 0U);
    for (size_t i = 0; i < 4; i++) fputc_unlocked(at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=', out);
  }
}

/* The length of the longest hidden folder that the text starts with, or 0. */
static size_t folder_length(const page *page, const char *text) {
  size_t longest = 0;
  for (int i = 0; i < page->folders.count; i++) {
    size_t length = strlen(page->folders.items[i]);
    if (length > longest && strncmp(text, page->folders.items[i], length) == 0) longest = length;
  }
  return longest;
}

/* A slash after a name or a number is a division, or lies inside a relative path. */
static char *without_folders(const page *page, pool *pool, const char *text) {
  char *made = NEW(pool, char, (long)strlen(text) + 1), *end = made;
  for (const char *at = text; *at; at += *at != 0) {
    if (*at == '/' && (at == text || !(isalnum((unsigned char)at[-1]) || strchr("._)]", at[-1]))))
      at += folder_length(page, at);
    *end++ = *at;
  }
  return made;
}

void page_element(page *page, const char *tag, const char *text) {
  fprintf(page->out, "<%s>", tag);
  pool *scratch = pool_child(page->pool);
  figure_escape(page->out, without_folders(page, scratch, text));
  pool_free(scratch);
  fprintf(page->out, "</%.*s>\n", (int)strcspn(tag, " "), tag);
}

void page_heading(page *page, const char *text) { page_element(page, "h2", text); }
void page_paragraph(page *page, const char *text) { page_element(page, "p", text); }
void page_code(page *page, const char *text) { page_element(page, "pre tabindex=\"0\"", text); }
void page_failure(page *page, const char *text) { page_element(page, "p class=\"failure\"", text); }

void page_warning(page *page, const char *text) {
  page_element(page, "p class=\"warning\"", string_format(page->pool, "Warning: %s", text));
}

void page_equations(page *page, typeset_list lines) {
  for (int i = 0; i < lines.count; i++) {
    if (lines.items[i].caption) page_paragraph(page, lines.items[i].caption);
    if (!lines.items[i].latex) continue;
    page->libraries |= PAGE_MATH;
    page_element(page, "div class=\"math\"", lines.items[i].latex);
  }
}

void page_table(page *page, const char *const *cells, int rows, int columns) {
  fputs("<div class=\"table\"><table>\n", page->out);
  for (int row = 0; row < rows; row++) {
    fputs("<tr>", page->out);
    for (int i = 0; i < columns; i++) page_element(page, row ? "td" : "th", cells[row * columns + i]);
    fputs("</tr>\n", page->out);
  }
  fputs("</table></div>\n", page->out);
}

json page_json_open(page *page, const char *class_name) {
  fprintf(page->out, "<script type=\"application/json\" class=\"%s\">", class_name);
  json made = {.out = page->out};
  json_open(&made, NULL, '{');
  return made;
}

void page_json_close(page *page, json *json) {
  json_close(json, '}');
  fputs("</script>\n", page->out);
}

int page_block(page *page, const void *bytes, size_t size) {
  fprintf(page->out, "<script type=\"text/plain\" id=\"block%d\">", page->blocks);
  write_base64(page->out, bytes, size);
  fputs("</script>\n", page->out);
  return page->blocks++;
}

page page_open(pool *pool, FILE *out, const char *title, const char *subtitle, string_list folders) {
  page made = {.pool = pool, .out = out, .folders = folders};
  fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; script-src 'unsafe-inline'; "
        "style-src 'unsafe-inline'; font-src data:; img-src data:\">\n<link rel=\"icon\" href=\"data:,\">\n",
        out);
  page_element(&made, "title", title);
  fprintf(out, "<style>\n%s</style>\n</head>\n<body>\n<header>\n", file_text(page_assets, "page.css"));
  page_element(&made, "h1", title);
  if (subtitle) page_paragraph(&made, subtitle);
  fputs("</header>\n<main>\n", out);
  return made;
}

/* KaTeX's styles, with each list of font files replaced by the bytes of its first. */
static void write_math_styles(page *page) {
  static const char source[] = "src:url(fonts/";
  const char *at = file_text(page_libraries, "katex.min.css");
  fputs("<style>", page->out);
  for (const char *next = NULL; (next = strstr(at, source)); at = next + strcspn(next, ";}")) {
    fwrite(at, 1, (size_t)(next - at), page->out);
    const char *name = next + strlen(source);
    const embedded_file *font = embedded_find(page_libraries, string_copy(page->pool, name, (long)strcspn(name, ")")));
    fputs("src:url(data:font/woff2;base64,", page->out);
    if (font) write_base64(page->out, font->bytes, font->size);
    fputs(")", page->out);
  }
  fprintf(page->out, "%s</style>\n", at);
}

/* Lists the licences of the libraries that go in, and names those that cannot. */
static const char *write_licences(page *page) {
  text lacking = {.pool = page->pool};
  if (page->lacking) text_add(&lacking, page->lacking);
  for (int i = 0; i < COUNT_OF(libraries); i++) {
    if (!(page->libraries & libraries[i].library)) continue;
    const char *licence = file_text(page_libraries, libraries[i].licence);
    if (licence) {
      fprintf(page->out, "<details><summary>The licence of %s</summary>", libraries[i].name);
      page_code(page, licence);
      fputs("</details>\n", page->out);
    } else {
      page->libraries &= ~(unsigned)libraries[i].library;
      text_format(&lacking, "%scdae was built without %s, so %s: install %s, and configure and build again",
                  lacking.count ? "\n" : "", libraries[i].name, libraries[i].loss, libraries[i].packages);
    }
  }
  return lacking.count ? text_string(&lacking) : NULL;
}

const char *page_close(page *page, int word_count, char *const *words) {
  fprintf(page->out, "</main>\n<footer>\n<p>Made by cdae %s with</p>\n<pre class=\"command\">", cdae_version());
  char **shown = NEW(page->pool, char *, word_count);
  for (int i = 0; i < word_count; i++) shown[i] = without_folders(page, page->pool, words[i]);
  figure_command(page->out, shown, word_count);
  fputs("</pre>\n", page->out);
  const char *lacking = write_licences(page);
  if (lacking) page_warning(page, lacking);
  fputs("</footer>\n", page->out);
  if (page->libraries & PAGE_MATH) write_math_styles(page);
  for (int i = 0; i < COUNT_OF(libraries); i++)
    if (page->libraries & libraries[i].library)
      fprintf(page->out, "<script>%s\n</script>\n", file_text(page_libraries, libraries[i].script));
  for (const embedded_file *each = page_assets; each->name; each++)
    if (strstr(each->name, ".js")) fprintf(page->out, "<script>\n%s</script>\n", (const char *)each->bytes);
  fputs("</body>\n</html>\n", page->out);
  return lacking;
}
