#include "cli/output.h"

#include "cli/host.h"
#include "cli/inputs.h"
#include "cli/path.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <strings.h>
#include <unistd.h>

static void close_stream(void *argument) {
  output *output = argument;
  if (output->stream && !output->is_borrowed) (void)fclose(output->stream);
}

const output *output_with_target(const request *request, const char *target) {
  for (int i = 0; i < request->outputs.count; i++) {
    const output *each = request->outputs.items[i];
    if (each->draft && strcmp(each->draft->target, target) == 0) return each;
  }
  return NULL;
}

void output_claim(const request *request, const char *path) {
  const char *objection = inputs_objection(request, path);
  bool is_standard = strcmp(path, "-") == 0;
  if (!objection && !is_standard && output_with_target(request, draft_target(request->pool, path)))
    objection = "is named twice as an output; one result would replace the other";
  if (objection) fail(request->trap, CDAE_ERROR_USAGE, "%s %s", is_standard ? "standard output" : path, objection);
}

static FILE *stream_of(int descriptor) {
  int file = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  FILE *stream = file < 0 ? NULL : fdopen(file, "w");
  if (file >= 0 && !stream) close(file);
  return stream;
}

/* The stream for a name such as /dev/fd/3. It must be a descriptor that the command inherited, and not one that it
 * opened itself. Ours are told apart by their close-on-exec flag. */
static FILE *inherited_stream(int descriptor) {
  if (fcntl(descriptor, F_GETFD) == 0 && (fcntl(descriptor, F_GETFL) & O_ACCMODE) != O_RDONLY) {
    (void)lseek(descriptor, 0, SEEK_END); /* one that is open for reading too stands at the start */
    return stream_of(descriptor);
  }
  errno = EBADF;
  return NULL;
}

/* A file that is open already, such as a log behind /dev/fd/3 or standard error, is added to and never replaced. */
static FILE *open_stream(request *request, output *output) {
  struct stat status;
  bool exists = stat(output->name, &status) == 0;
  if (exists && !S_ISREG(status.st_mode)) return fopen(output->name, "we");
  int descriptor = draft_descriptor(request->pool, output->name);
  if (descriptor >= 0)
    return exists && is_open_as(&status, descriptor) ? inherited_stream(descriptor) : fopen(output->name, "ae");
  for (descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
    if (exists && is_open_as(&status, descriptor)) return inherited_stream(descriptor);
  output->draft = draft_open(request->pool, draft_target(request->pool, output->name));
  return output->draft ? stream_of(output->draft->file) : NULL;
}

bool output_take_over(output *output, int file, const char *path) {
  draft_take_over(output->draft, file, path);
  (void)fclose(output->stream);
  output->stream = stream_of(file);
  return output->stream != NULL;
}

output *output_open(request *request, const char *path, format format) {
  if (!*path) fail(request->trap, CDAE_ERROR_USAGE, "the name of an output is empty");
  (void)signal(SIGXFSZ, SIG_IGN); /* a limit on the size of files then reads as a full disk does */
  output *made = NEW(request->pool, output, 1);
  *made = strcmp(path, "-") == 0
              ? (output){.format = format, .stream = stdout, .name = "standard output", .is_borrowed = true}
              : (output){.format = format, .name = path};
  output_claim(request, path);
  pool_defer(request->pool, close_stream, made);
  if (!made->stream) made->stream = open_stream(request, made);
  if (!made->stream) fail(request->trap, CDAE_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
  PUSH(request->pool, request->outputs, made);
  return made;
}

static const struct {
  const char *ending;
  format format;
} known[] = {{".csv", FORMAT_CSV},
             {".json", FORMAT_JSON},
             {".html", FORMAT_HTML},
             {".svg", FORMAT_SVG},
             {".cdae", FORMAT_MODEL}};

bool outputs_will_have(const request *request, unsigned formats) {
  for (int bit = 0; request->host && bit < HOST_STREAMS; bit++)
    if (request->host->streams[bit] && (formats & 1U << bit)) return true;
  for (int i = 0; flag_at(request, "-o", i); i++) {
    const char *ending = strrchr(flag_at(request, "-o", i), '.');
    for (int k = 0; ending && k < COUNT_OF(known); k++)
      if ((formats & known[k].format) && strcasecmp(ending, known[k].ending) == 0) return true;
  }
  return false;
}

static format format_of(const request *request, const char *path, unsigned formats) {
  const char *ending = strrchr(path, '.');
  text offered = {.pool = request->pool};
  bool is_known = false;
  for (int i = 0; i < COUNT_OF(known); i++) {
    bool matches = ending && strcasecmp(ending, known[i].ending) == 0;
    is_known |= matches && known[i].format != FORMAT_MODEL; /* equations may be kept as plain text in one */
    if (!(formats & known[i].format)) continue;
    if (matches) return known[i].format;
    text_format(&offered, "%s%s", offered.count ? ", " : "", known[i].ending);
  }
  if (!is_known && (formats & FORMAT_TEXT)) return FORMAT_TEXT;
  fail(request->trap, CDAE_ERROR_USAGE, "`cdae %s` cannot write %s; the endings that it knows are %s",
       request->command->name, path, text_string(&offered));
}

static output *hosts_output(const request *request, format format, FILE *stream) {
  output *made = NEW(request->pool, output, 1);
  *made = (output){.format = format, .stream = stream, .name = "the result to memory", .is_borrowed = true};
  return made;
}

static void add_hosts_outputs(request *request, unsigned formats, output_list *list) {
  const host *host = request->host;
  for (int bit = 0; bit < HOST_STREAMS; bit++) {
    if (!host->streams[bit] || !(formats & 1U << bit)) continue;
    PUSH(request->pool, *list, hosts_output(request, 1U << bit, host->streams[bit]));
    if (LAST(*list)->format == FORMAT_JSON) LAST(*list)->numbers = host->numbers;
  }
}

output_list outputs_open(request *request, unsigned formats, format plain) {
  output_list list = {0};
  const char *path = NULL;
  for (int i = 0; (path = flag_at(request, "-o", i)); i++) {
    output *made = output_open(request, path, strcmp(path, "-") == 0 ? plain : format_of(request, path, formats));
    PUSH(request->pool, list, made);
  }
  bool as_json = flag_given(request, "--json");
  if (request->host)
    add_hosts_outputs(request, formats | plain, &list);
  else if (list.count == 0 || as_json)
    PUSH(request->pool, list, output_open(request, "-", as_json ? FORMAT_JSON : plain));
  return list;
}

output *output_for_stats(request *request) {
  const char *path = flag_value(request, "--stats");
  if (path) return output_open(request, path, FORMAT_JSON);
  return request->host ? hosts_output(request, FORMAT_JSON, request->host->stats) : NULL;
}
