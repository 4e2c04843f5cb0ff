#include "report/export/export.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "report/fmu/fmu.h"
#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const flag export_flags[] = {
    {"-o", "PATH", "the folder for NAME.h and NAME.c, which is made if need be; or with --fmi, the FMU"},
    {"--fmi", "2|3", "write a co-simulation FMU for that version of the standard"},
    {"--tol", "X", "take steps that meet this tolerance (default: a fixed step; in an FMU, 1e-8)"},
    {"--name", "NAME", "the files' name, and the prefix of all in them (default: the model's)"},
    {"--point", "P", "a body's point, whose position and Jacobian the code is to give; may repeat"},
    {"--quiet", NULL, "print no warnings"},
    {0}};

static void remove_if_empty(void *folder) { rmdir(folder); }

static void make_folders(request *request, const char *path) {
  for (const char *end = path; *end;) {
    end += strspn(end, "/");
    end += strcspn(end, "/");
    char *folder = string_copy(request->pool, path, end - path);
    if (mkdir(folder, 0777) == 0)
      pool_defer(request->pool, remove_if_empty, folder);
    else if (errno != EEXIST)
      fail(request->trap, CDAE_ERROR_FILE, "cannot make the folder %s: %s", folder, strerror(errno));
  }
}

/* Refuses to replace a file that `cdae export` did not write. The user names only the folder, so a file of the same
 * name may be their own. Exported files are recognised by their first line. */
static void refuse_foreign(const request *request, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return;
  char line[200] = "";
  FILE *file = fopen(path, "re");
  bool is_ours = file && fgets(line, sizeof line, file) && strstr(line, "ritten by `cdae export` ");
  if (file) (void)fclose(file);
  if (!is_ours)
    fail(request->trap, CDAE_ERROR_USAGE,
         "%s was not written by `cdae export`, and will not be overwritten\nchoose another --name or folder", path);
}

static output *write_file(request *request, const char *folder, const char *name, char ending, const char *content) {
  const char *path = string_format(request->pool, "%s/%s.%c", folder, name, ending);
  refuse_foreign(request, path);
  output *made = output_open(request, path, FORMAT_TEXT);
  (void)fputs(content, made->stream);
  return made;
}

/* That of --tol, checked as a run's is; else the default of a run. */
static double tolerance_of(request *request, cdae_sim *sim) {
  const char *given = flag_value(request, "--tol");
  if (given) session_check(request, sim, cdae_sim_option(sim, "tol", given));
  return export_tolerance(sim);
}

static bool is_fmu_name(const char *path) {
  const char *ending = strrchr(path, '.');
  return ending && strcasecmp(ending, ".fmu") == 0;
}

static void export_fmu(request *request, const char *version, const char *path, const char *name) {
  if (strcmp(version, "2") != 0 && strcmp(version, "3") != 0)
    fail(request->trap, CDAE_ERROR_USAGE, "--fmi must be 2 or 3, not `%s`", version);
  if (!path || !is_fmu_name(path) || flag_at(request, "-o", 1))
    fail(request->trap, CDAE_ERROR_USAGE, "`cdae export --fmi` needs one file to write to: -o NAME.fmu");
  if (flag_given(request, "--point"))
    fail(request->trap, CDAE_ERROR_USAGE,
         "an FMU has no joint-space functions for --point; make the point an `output`");
  cdae_sim *sim = session_sim(request, session_model(request));
  output *file = output_open(request, path, FORMAT_TEXT);
  fmu unit = {*version - '0', name, .tolerance = tolerance_of(request, sim)};
  session_check(request, sim, fmu_export(sim, &unit));
  session_print_warnings(request, sim, &(int){0});
  (void)fwrite(unit.archive.items, 1, (size_t)unit.archive.count, file->stream);
  outputs_commit(request, &(output_list){&file, 1, 1});
}

static void export_sources(request *request, const char *folder, const char *name) {
  if (!folder || !*folder || strcmp(folder, "-") == 0 || flag_at(request, "-o", 1))
    fail(request->trap, CDAE_ERROR_USAGE, "`cdae export` needs one folder to write to: -o FOLDER");
  if (is_fmu_name(folder)) fail(request->trap, CDAE_ERROR_USAGE, "an FMU needs its version: --fmi 2 or --fmi 3");
  cdae_sim *sim = session_sim(request, session_model(request));
  exported code = {name, flag_joined(request, "--point", ","),
                   .tolerance = flag_given(request, "--tol") ? tolerance_of(request, sim) : 0};
  session_check(request, sim, export_model(sim, &code));
  session_print_warnings(request, sim, &(int){0});
  make_folders(request, folder);
  output *files[] = {write_file(request, folder, code.name, 'h', code.header),
                     write_file(request, folder, code.name, 'c', code.source)};
  outputs_commit(request, &(output_list){files, COUNT_OF(files), COUNT_OF(files)});
}

static void export(request *request) {
  const char *name = export_name(request->pool, flag_value(request, "--name"), request->model);
  const char *version = flag_value(request, "--fmi");
  if (version)
    export_fmu(request, version, flag_value(request, "-o"), name);
  else
    export_sources(request, flag_value(request, "-o"), name);
}

const command export_command = {"export",
                                "write the model and a solver as C99 for a controller board, or as an FMU",
                                80,
                                true,
                                {export_flags, model_flags},
                                export};
