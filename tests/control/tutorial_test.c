/* Runs each `$` line of the manual's console blocks. The lines shown below it must appear in its output, in order, with
 * numbers right to the digits shown. */
#include "support/shell.h"
#include <criterion/criterion.h>
#include <ctype.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

TestSuite(tutorial, .timeout = 240);

static bool starts_number(const char *at) { return isdigit((unsigned char)at[*at == '-']); }

/* One unit of the last digit; a plain 0 also stands for rounding. */
static double margin_of(const char *number, const char *end) {
  const char *exponent = memchr(number, 'e', (size_t)(end - number));
  const char *point = memchr(number, '.', (size_t)(end - number));
  double digits = point ? (double)((exponent ? exponent : end) - point - 1) : 0;
  return point || exponent ? pow(10, (exponent ? strtod(exponent + 1, NULL) : 0) - digits) : 1e-9;
}

/* `...` ends the comparison, and spaces do not count. */
static bool matches(const char *shown, const char *found) {
  for (;;) {
    shown += strspn(shown, " ");
    found += strspn(found, " ");
    if (strncmp(shown, "...", 3) == 0) return true;
    if (*shown == '\n') return *found == '\n';
    if (starts_number(shown) && starts_number(found)) {
      char *ends[2];
      double difference = strtod(shown, ends) - strtod(found, ends + 1);
      if (!(fabs(difference) <= margin_of(shown, ends[0]))) return false;
      shown = ends[0];
      found = ends[1];
    } else if (*shown++ != *found++) {
      return false;
    }
  }
}

static const char *line_after(const char *at) { return at + strcspn(at, "\n") + (strchr(at, '\n') != NULL); }

/* Returns the line after the command's shown output. */
static const char *check_command(const char *at) {
  const char *shown = line_after(at);
  while (shown[-2] == '\\') shown = line_after(shown);
  int length = (int)(shown - at - 3);
  outcome done = shell("{ %.*s\n} 2>&1", length, at + 2);
  const char *found = done.out;
  bool fails = false;
  for (; *shown != '$' && *shown != '`'; shown = line_after(shown)) {
    fails |= memmem(shown, strcspn(shown, "\n"), "error:", 6) != NULL;
    while (*found && !matches(shown, found)) found = line_after(found);
    cr_expect(*found, "%.*s\ngives no line\n%.*s\nin\n%s", length, at + 2, (int)strcspn(shown, "\n"), shown, done.out);
    if (strncmp(shown, "...", 3) != 0) found = line_after(found);
  }
  cr_expect_eq(done.status != 0, fails, "%.*s\n%s", length, at + 2, done.out);
  return shown;
}

static int check_page(const char *path) {
  char *page = NULL;
  size_t room = 0;
  FILE *file = fopen(path, "r");
  cr_assert(file && getdelim(&page, &room, '\0', file) > 0 && fclose(file) == 0);
  int count = 0;
  for (const char *at = page; at && (at = strstr(at, "```console\n"));)
    for (at = line_after(at); *at == '$'; count++) at = check_command(at);
  free(page);
  return count;
}

Test(tutorial, gives_what_it_shows) { cr_expect_geq(check_page(CDAE_SOURCE "/docs/tutorial.md"), 15); }
Test(tutorial, the_control_page_gives_what_it_shows) { cr_expect_geq(check_page(CDAE_SOURCE "/docs/control.md"), 3); }

Test(tutorial, a_wrong_digit_does_not_match) {
  cr_expect(matches("x,1.42  y\n", "x,1.4239 y\n"));
  cr_expect_not(matches("x,1.44\n", "x,1.4239\n"));
  cr_expect_not(matches("x,1.42\n", "y,1.4239\n"));
  cr_expect_not(matches("3\n", "3.1\n"));
}
