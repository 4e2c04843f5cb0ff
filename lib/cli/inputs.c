#include "cli/inputs.h"

#include "cli/draft.h"
#include "cli/path.h"
#include "report/sources.h"
#include <dirent.h>
#include <strings.h>
#include <unistd.h>

/* A cache of the names in one folder. Every quoted string is tried as a file name, though most name a column, and
 * nearly all of them would lie in the model's folder. */
typedef struct {
  const char *folder;
  word_list entries;
} listing;

static void close_folder(void *folder) { closedir(folder); }

static word_list entries_of(pool *owner, listing *last, const char *folder) {
  if (last->folder && strcmp(last->folder, folder) == 0) return last->entries;
  *last = (listing){.folder = folder};
  pool *scratch = pool_child(owner);
  DIR *opened = opendir(folder);
  if (opened) pool_defer(scratch, close_folder, opened);
  for (const struct dirent *each = NULL; opened && (each = readdir(opened));)
    PUSH(owner, last->entries, string_format(owner, "%s", each->d_name));
  pool_free(scratch);
  return last->entries;
}

static bool add_file(request *request, const char *path, bool in_other_case) {
  struct stat status;
  if (stat(path, &status) != 0) return false;
  if (S_ISREG(status.st_mode)) PUSH(request->pool, request->data_files, (data_file){path, in_other_case, false});
  return true;
}

/* Finds the files that a path may mean, by the rule that tables use: as written, else with slashes for backslashes,
 * else with its name in any letter case. */
static void add_files(request *request, listing *last, const char *written) {
  if (add_file(request, written, false)) return;
  char *path = string_format(request->pool, "%s", written);
  for (char *at = path; (at = strchr(at, '\\'));) *at = '/';
  if (add_file(request, path, false)) return;
  word_list entries = entries_of(request->pool, last, path_folder(request->pool, path));
  for (int i = 0; i < entries.count; i++)
    if (strcasecmp(entries.items[i], path_name(path)) == 0)
      add_file(request, string_format(request->pool, "%.*s%s", path_folder_length(path), path, entries.items[i]), true);
}

static void mark_included(request *request, const cdae_model *model) {
  names included = {.pool = request->pool};
  for (int i = 0; model_text(model, i); i++) {
    const source *each = model_text(model, i);
    if (each->from.source && !each->is_standard) names_add(&included, each->name, (int)strlen(each->name));
  }
  for (data_file *each = request->data_files.items; each < END_OF(request->data_files); each++)
    each->is_included = names_find(&included, each->path, (int)strlen(each->path)) >= 0;
}

void inputs_find(request *request, const cdae_model *model) {
  names paths = {.pool = request->pool};
  model_named_paths(model, &paths);
  for (int i = 0; i < request->flags.count; i++) text_named_paths(model, request->flags.items[i].value, &paths);
  listing last = {0};
  request->data_files.count = 0;
  for (int i = 0; i < paths.list.count; i++) add_files(request, &last, paths.list.items[i]);
  mark_included(request, model);
}

/* Whether writing `path` would hide a data file that was found in another letter case. The model would then read the
 * output in its place, or find two files that match. */
static bool would_hide(pool *pool, const char *path, const data_file *data) {
  struct stat folder;
  return data->in_other_case && strcasecmp(path_name(path), path_name(data->path)) == 0 &&
         stat(path_folder(pool, path), &folder) == 0 && is_at(&folder, path_folder(pool, data->path));
}

const char *inputs_objection(const request *request, const char *path) {
  pool *pool = request->pool;
  bool is_output = strcmp(path, "-") == 0;
  struct stat file;
  bool exists = (is_output ? fstat(STDOUT_FILENO, &file) : stat(path, &file)) == 0 && S_ISREG(file.st_mode);
  bool from_input = request->model && strcmp(request->model, "-") == 0;
  if (exists && (from_input ? is_open_as(&file, STDIN_FILENO) : is_at(&file, request->model)))
    return "is the model, and will not be overwritten";
  for (int i = 0; i < request->data_files.count; i++) {
    const data_file *data = &request->data_files.items[i];
    const char *role = data->is_included ? "is included in the model" : "holds data that the model reads";
    if (exists && is_at(&file, data->path)) return string_format(pool, "%s, and will not be overwritten", role);
    if (!is_output && would_hide(pool, draft_target(pool, path), data))
      return string_format(pool, "would hide %s, which %s; choose another name", data->path, role);
  }
  return NULL;
}
