/* The second half of output.h: moves finished outputs from their temporary files to their names. */
#include "cli/output.h"

#include "cli/inputs.h"
#include "cli/path.h"
#include "cli/progress.h"
#include "cli/session.h"
#include <errno.h>

/* Returns 0, or an errno. */
static int flush(const output *output) {
  if (!output->stream || (fflush(output->stream) == 0 && !ferror(output->stream))) return 0;
  return errno ? errno : EIO;
}

/* Does everything that a full disk can make fail, before any file is replaced. Returns 0, or an errno. */
static int finish(output *output) {
  int error = flush(output);
  FILE *stream = output->stream;
  if (error || output->is_borrowed) return error;
  output->stream = NULL;
  return fclose(stream) == 0 && (!output->draft || draft_finish(output->draft)) ? 0 : errno;
}

static bool is_free(const request *request, const char *path) {
  struct stat status;
  if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) return false;
  return !output_with_target(request, path) && !inputs_objection(request, path);
}

/* Redirects a.csv to a.partial.csv. An earlier partial result is replaced; but if that name is an input or another
 * output, a.partial.partial.csv is used. */
static void step_aside(request *request, output *output) {
  const char *path = output->draft->target;
  do {
    const char *ending = strrchr(path_name(path), '.');
    if (!ending) ending = path + strlen(path);
    path = string_format(request->pool, "%.*s.partial%s", (int)(ending - path), path, ending);
  } while (!is_free(request, path));
  output->draft->target = path;
}

/* Gives an output its name. After a failure, it gets another name if it would replace an earlier result. Returns 0, or
 * an errno. */
static int publish(request *request, output *output, bool failed) {
  if (!output->draft) return 0;
  const char *kept = output->name;
  bool steps_aside = failed && !output->supersedes && draft_would_replace(output->draft);
  if (steps_aside) step_aside(request, output);
  if (steps_aside) output->name = output->draft->target;
  if (!draft_publish(output->draft)) return errno;
  if (!steps_aside) return 0;
  const char *news =
      string_format(request->pool, "%s stays as it was; the results so far go to %s", kept, output->name);
  if (request->host)
    session_warn(request, news);
  else
    fprintf(stderr, "cdae: %s\n", news);
  return 0;
}

static void check(const request *request, const output *output, int error) {
  if (error) fail(request->trap, CDAE_ERROR_SOLVER, "cannot write %s: %s", output->name, strerror(error));
}

void outputs_check(const request *request, const output_list *outputs) {
  for (int i = 0; i < outputs->count; i++) check(request, outputs->items[i], flush(outputs->items[i]));
}

/* A failed write of results may have cut the computation short, so it spoils them all. The statistics come after the
 * computation, so without them the results are still worth keeping. */
void outputs_conclude(request *request, const output_list *outputs, output *stats, bool failed) {
  failed |= progress_interrupted(request);
  for (int i = 0; i < outputs->count; i++) check(request, outputs->items[i], finish(outputs->items[i]));
  int stats_error = stats ? finish(stats) : 0;
  if (stats && !stats_error) stats_error = publish(request, stats, failed);
  for (int i = 0; i < outputs->count; i++)
    check(request, outputs->items[i], publish(request, outputs->items[i], failed || stats_error));
  if (stats) check(request, stats, stats_error);
}

void outputs_commit(request *request, const output_list *outputs) { outputs_conclude(request, outputs, NULL, false); }
