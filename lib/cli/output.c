#include "cli/output.h"

#include "base/text.h"
#include "cli/progress.h"
#include "report/sources.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_stream(void *argument) {
  output *output = argument;
  if (output->stream && output->stream != stdout) (void)fclose(output->stream);
}

static _Noreturn void unwritable(const request *request, const char *name, cdae_status status) {
  fail(request->trap, status, "cannot write %s: %s", name, strerror(errno ? errno : EIO));
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_at(const struct stat *file, const char *path) {
  struct stat other;
  return path && stat(path, &other) == 0 && is_same_file(file, &other);
}

static bool is_open_as(const struct stat *file, int descriptor) {
  struct stat other;
  return fstat(descriptor, &other) == 0 && is_same_file(file, &other);
}

void output_refuse_source(const request *request, const output *output) {
  struct stat file;
  if ((output->stream == stdout ? fstat(STDOUT_FILENO, &file) : stat(output->name, &file)) != 0 ||
      !S_ISREG(file.st_mode))
    return;
  bool from_input = request->model && strcmp(request->model, "-") == 0;
  if (from_input ? is_open_as(&file, STDIN_FILENO) : is_at(&file, request->model))
    fail(request->trap, CDAE_ERROR_USAGE, "%s is the model, and will not be overwritten", output->name);
  for (int i = 0; i < request->data_files.count; i++)
    if (is_at(&file, request->data_files.items[i]))
      fail(request->trap, CDAE_ERROR_USAGE, "%s holds data that the model reads, and will not be overwritten",
           output->name);
}

void outputs_protect_file(request *request, const char *path) {
  PUSH(request->pool, request->data_files, string_format(request->pool, "%s", path));
  for (int i = 0; i < request->outputs.count; i++) output_refuse_source(request, request->outputs.items[i]);
}

void outputs_protect(request *request, const cdae_model *model) {
  for (int i = 0; model_data_file(model, i); i++) outputs_protect_file(request, model_data_file(model, i));
}

static int open_draft(request *request, output *output) {
  const char *target = draft_target(request->pool, output->name);
  for (int i = 0; i < request->outputs.count; i++) {
    const draft *other = request->outputs.items[i]->draft;
    if (other && strcmp(other->target, target) == 0)
      fail(request->trap, CDAE_ERROR_USAGE, "%s is named twice as an output; one result would replace the other",
           output->name);
  }
  output->draft = draft_open(request->pool, target);
  return output->draft ? output->draft->file : -1;
}

/* A name such as /dev/stderr may lead to a log that is open, and must be added to, not replaced. */
static FILE *open_stream(request *request, output *output) {
  struct stat status;
  bool exists = stat(output->name, &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) return fopen(output->name, "we");
  int file = exists && is_open_as(&status, STDOUT_FILENO)   ? STDOUT_FILENO
             : exists && is_open_as(&status, STDERR_FILENO) ? STDERR_FILENO
                                                            : open_draft(request, output);
  if (file >= 0) file = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  FILE *stream = file < 0 ? NULL : fdopen(file, "w");
  if (file >= 0 && !stream) close(file);
  return stream;
}

output *output_open(request *request, const char *path, format format) {
  if (!*path) fail(request->trap, CDAE_ERROR_USAGE, "the name of an output is empty");
  (void)signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files then reads as a full disk does */
  output *made = NEW(request->pool, output, 1);
  *made = strcmp(path, "-") == 0 ? (output){.format = format, .stream = stdout, .name = "standard output"}
                                 : (output){.format = format, .name = path};
  output_refuse_source(request, made);
  pool_defer(request->pool, close_stream, made);
  if (!made->stream) made->stream = open_stream(request, made);
  if (!made->stream) unwritable(request, path, CDAE_ERROR_FILE);
  PUSH(request->pool, request->outputs, made);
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

/* A failed write may have cut the computation short, so it spoils every output. */
static void flush_all(const request *request) {
  for (int i = 0; i < request->outputs.count; i++) {
    const output *each = request->outputs.items[i];
    if (each->stream && (fflush(each->stream) != 0 || ferror(each->stream)))
      unwritable(request, each->name, CDAE_ERROR_SOLVER);
  }
}

static bool finish(output *output) {
  FILE *stream = output->stream;
  if (stream == stdout) return true;
  output->stream = NULL;
  return fclose(stream) == 0 && (!output->draft || draft_finish(output->draft));
}

/* What an interrupted command has so far is kept, but not at the cost of an earlier result. */
static void step_aside(request *request, output *output) {
  const char *target = output->draft->target;
  const char *name = strrchr(target, '/');
  const char *ending = strrchr(name ? name : target, '.');
  if (!ending) ending = target + strlen(target);
  const char *kept = output->name;
  output->name = string_format(request->pool, "%.*s.partial%s", (int)(ending - target), target, ending);
  output->draft->target = output->name;
  output_refuse_source(request, output);
  fprintf(stderr, "cdae: %s stays as it was; the results so far go to %s\n", kept, output->name);
}

void outputs_commit(request *request, const output_list *outputs) {
  flush_all(request);
  for (int i = 0; i < outputs->count && progress_interrupted(); i++)
    if (outputs->items[i]->draft && outputs->items[i]->draft->replaces) step_aside(request, outputs->items[i]);
  for (int i = 0; i < outputs->count; i++)
    if (!finish(outputs->items[i])) unwritable(request, outputs->items[i]->name, CDAE_ERROR_SOLVER);
  for (int i = 0; i < outputs->count; i++)
    if (outputs->items[i]->draft && !draft_publish(outputs->items[i]->draft))
      unwritable(request, outputs->items[i]->name, CDAE_ERROR_SOLVER);
}

void output_commit(request *request, output *output) { outputs_commit(request, &(output_list){&output, 1, 1}); }
