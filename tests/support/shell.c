#include "support/shell.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static char folder[] = "/tmp/cdae-test-XXXXXX";
static char *texts[2];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *scratch_path(const char *name) {
  static char path[4096];
  if (!path[0]) cr_assert(mkdtemp(folder) && atexit(remove_folder) == 0);
  (void)snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

void scratch_write(const char *name, const char *text) {
  FILE *file = fopen(scratch_path(name), "w");
  cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static const char *read_back(const char *name, char **text) {
  FILE *file = fopen(scratch_path(name), "r");
  size_t room = 0;
  free(*text);
  *text = NULL;
  cr_assert_not_null(file);
  ssize_t length = getdelim(text, &room, '\0', file);
  (void)fclose(file);
  return length > 0 ? *text : "";
}

outcome shell(const char *format, ...) {
  char *line = NULL;
  char *script = NULL;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&line, format, arguments);
  va_end(arguments);
  cr_assert(length >= 0 && asprintf(&script, "cd '%s' || exit; exec </dev/null >.out 2>.err; PATH='%s':$PATH\n%s",
                                    scratch_path(""), CDAE_BUILD, line) >= 0);
  int status = system(script);
  free(line);
  free(script);
  return (outcome){WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_back(".out", &texts[0]),
                   read_back(".err", &texts[1])};
}

double csv_value(const char *csv, const char *column, int row) {
  int index = 0;
  const char *at = csv;
  for (size_t length = 0; (length = strcspn(at, ",\n")) != strlen(column) || strncmp(at, column, length) != 0;
       at += length + 1, index++)
    cr_assert(at[length] == ',', "no column %s in: %.200s", column, csv);
  const char *line = NULL;
  int count = 0;
  for (at = strchr(csv, '\n'); at && at[1] && (row < 0 || count <= row); at = strchr(at + 1, '\n'), count++)
    line = at + 1;
  cr_assert(line && count > row, "no row %d in: %.200s", row, csv);
  while (line && index-- > 0) line += strcspn(line, ",") + 1;
  return line ? strtod(line, NULL) : 0;
}

double json_value(const char *json, const char *key) {
  char quoted[128];
  int length = snprintf(quoted, sizeof quoted, "\"%s\":", key);
  const char *at = strstr(json, quoted);
  char *end = NULL;
  double value = at ? strtod(at + length, &end) : 0;
  cr_assert(at && end != at + length, "no number for %s in: %.200s", key, json);
  return value;
}

const char *python_with_numpy(void) {
  static const char *const candidates[] = {"python3", "/usr/bin/python3"};
  for (int i = 0; i < (int)(sizeof candidates / sizeof *candidates); i++)
    if (shell("%s -c 'import numpy.typing'", candidates[i]).status == 0) return candidates[i];
  cr_skip_test("no Python with NumPy");
  return NULL;
}
