#include "cli/output.h"

#include "base/text.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static void discard(void *argument) {
  output *output = argument;
  if (output->stream && output->stream != stdout) (void)fclose(output->stream);
  if (output->temporary) unlink(output->temporary);
}

static _Noreturn void unwritable(const request *request, const char *name, cdae_status status) {
  fail(request->trap, status, "cannot write %s: %s", name, strerror(errno ? errno : EIO));
}

static bool is_same_file(const struct stat *status, const char *path) {
  struct stat other;
  return path && stat(path, &other) == 0 && other.st_dev == status->st_dev && other.st_ino == status->st_ino;
}

static void open_beside(request *request, output *output, const struct stat *existing) {
  char resolved[PATH_MAX];
  output->target =
      string_format(request->pool, "%s", existing && realpath(output->name, resolved) ? resolved : output->name);
  if (existing && access(output->target, W_OK) != 0) return;
  char *temporary = string_format(request->pool, "%s.part-XXXXXX", output->target);
  int file = mkstemp(temporary);
  if (file < 0) return;
  output->temporary = temporary;
  mode_t mask = umask(0);
  umask(mask);
  (void)fchmod(file, existing ? existing->st_mode & 0777 : 0666 & ~mask);
  output->stream = fdopen(file, "w");
  if (!output->stream) close(file);
}

output *output_open(request *request, const char *path, format format) {
  output *made = NEW(request->pool, output, 1);
  *made = (output){.format = format, .name = path};
  if (strcmp(path, "-") == 0) {
    *made = (output){.format = format, .stream = stdout, .name = "standard output"};
    return made;
  }
  pool_defer(request->pool, discard, made);
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (exists && is_same_file(&status, request->model))
    fail(request->trap, CDAE_ERROR_USAGE, "%s is the model, and will not be overwritten", path);
  if (exists && !S_ISREG(status.st_mode))
    made->stream = fopen(path, "we");
  else
    open_beside(request, made, exists ? &status : NULL);
  if (!made->stream) unwritable(request, path, CDAE_ERROR_FILE);
  return made;
}

static format format_of(const request *request, const char *path, unsigned formats) {
  static const struct {
    const char *ending;
    format format;
  } known[] = {{".csv", FORMAT_CSV}, {".json", FORMAT_JSON}, {".html", FORMAT_HTML}, {".svg", FORMAT_SVG}};
  const char *ending = strrchr(path, '.');
  text offered = {.pool = request->pool};
  bool is_known = false;
  for (int i = 0; i < COUNT_OF(known); i++) {
    bool matches = ending && strcasecmp(ending, known[i].ending) == 0;
    is_known |= matches;
    if (!(formats & known[i].format)) continue;
    if (matches) return known[i].format;
    text_format(&offered, "%s%s", offered.count ? ", " : "", known[i].ending);
  }
  if (!is_known && (formats & FORMAT_TEXT)) return FORMAT_TEXT;
  fail(request->trap, CDAE_ERROR_USAGE, "`cdae %s` cannot write %s; the endings that it knows are %s",
       request->command->name, path, text_string(&offered));
}

output_list outputs_open(request *request, unsigned formats, format plain) {
  output_list list = {0};
  const char *path = NULL;
  for (int i = 0; (path = flag_at(request, "-o", i)); i++) {
    output *made = output_open(request, path, strcmp(path, "-") == 0 ? plain : format_of(request, path, formats));
    PUSH(request->pool, list, made);
  }
  bool as_json = flag_given(request, "--json");
  if (list.count == 0 || as_json) PUSH(request->pool, list, output_open(request, "-", as_json ? FORMAT_JSON : plain));
  return list;
}

void output_commit(request *request, output *output) {
  if (fflush(output->stream) != 0 || ferror(output->stream)) unwritable(request, output->name, CDAE_ERROR_SOLVER);
  if (output->stream == stdout) return;
  FILE *stream = output->stream;
  output->stream = NULL;
  if (fclose(stream) != 0 || (output->temporary && rename(output->temporary, output->target) != 0))
    unwritable(request, output->name, CDAE_ERROR_SOLVER);
  output->temporary = NULL;
}

void outputs_commit(request *request, const output_list *outputs) {
  for (int i = 0; i < outputs->count; i++) output_commit(request, outputs->items[i]);
}
