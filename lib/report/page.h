/* One HTML file that works offline. Every text is escaped, and the libraries that the parts need go in at the end. */
#ifndef CDAE_REPORT_PAGE_H
#define CDAE_REPORT_PAGE_H

#include "base/text.h"
#include "report/figure/figure.h"
#include "report/json.h"
#include "report/typeset.h"

typedef enum { PAGE_MATH = 1, PAGE_3D = 2 } page_library;

/* Markup of your own, such as a <section>, goes straight to `out`. */
typedef struct {
  pool *pool;
  FILE *out;
  string_list folders; /* that its texts leave out, each with its last slash */
  unsigned libraries;  /* that the parts so far need */
  int blocks;          /* of numbers, so far */
  const char *lacking; /* a warning of what a part could not show, or NULL */
} page;

/* The subtitle may be NULL. */
page page_open(pool *pool, FILE *out, const char *title, const char *subtitle, string_list folders);

/* Ends with the command line and the licences. Returns NULL, or a warning of what the page lacks. */
const char *page_close(page *page, int word_count, char *const *words);

void page_element(page *page, const char *tag, const char *text); /* such as "h3", or "p class=\"hint\"" */
void page_heading(page *page, const char *text);
void page_paragraph(page *page, const char *text);
void page_code(page *page, const char *text);
void page_equations(page *page, typeset_list lines);
void page_figure(page *page, const figure *figure);

/* Both come first on a page. A failure says why the work ended early or has no result. */
void page_failure(page *page, const char *text);
void page_warning(page *page, const char *text); /* the page puts "Warning" before it, and folds a long run of them */

/* `cells` lie row by row, and the first row is the head. Where it is too wide, it is shown in parts that each begin
 * with the first column. */
void page_table(page *page, const char *const *cells, int rows, int columns);

/* An open JSON object, which a script finds by its class. */
json page_json_open(page *page, const char *class_name);
void page_json_close(page *page, json *json);

/* Binary data for a script, in this machine's byte order. Returns the number that the script finds it by. */
int page_block(page *page, const void *bytes, size_t size);

#endif
