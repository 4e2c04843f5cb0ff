#include "report/export/export.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const flag export_flags[] = {
    {"-o", "FOLDER", "where NAME.h and NAME.c go; it is made if need be"},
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

static void export(request *request) {
  const char *folder = flag_value(request, "-o");
  if (!folder || !*folder || strcmp(folder, "-") == 0 || flag_at(request, "-o", 1))
    fail(request->trap, CDAE_ERROR_USAGE, "`cdae export` needs one folder to write to: -o FOLDER");
  exported code = {.name = export_name(request->pool, flag_value(request, "--name"), request->model),
                   .points = flag_joined(request, "--point", ",")};
  cdae_sim *sim = session_sim(request, session_model(request));
  session_check(request, sim, export_model(sim, &code));
  session_print_warnings(request, sim, &(int){0});
  make_folders(request, folder);
  output *files[] = {write_file(request, folder, code.name, 'h', code.header),
                     write_file(request, folder, code.name, 'c', code.source)};
  outputs_commit(request, &(output_list){files, COUNT_OF(files), COUNT_OF(files)});
}

const command export_command = {"export",
                                "write the model and a fixed-step solver as C99, for a controller board",
                                80,
                                true,
                                {export_flags, model_flags},
                                export};
