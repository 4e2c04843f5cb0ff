#include "cli/pages.h"

#include "base/names.h"
#include "cli/path.h"
#include "cli/session.h"

/* The root gives nothing away, and would match every division. */
static void add_folder(names *folders, const char *path) {
  if (*path == '/' && path_folder_length(path) > 1) names_add(folders, path, path_folder_length(path));
}

page pages_open(const request *request, FILE *out, const char *title, const char *subtitle) {
  names folders = {.pool = request->pool};
  add_folder(&folders, request->model);
  for (const data_file *each = request->data_files.items; each < END_OF(request->data_files); each++)
    add_folder(&folders, each->path);
  for (const given_flag *each = request->flags.items; each < END_OF(request->flags); each++)
    if (each->flag->value && strcmp(each->flag->value, "FILE") == 0) add_folder(&folders, each->value);
  return page_open(request->pool, out, title, subtitle, (string_list){folders.list.items, .count = folders.list.count});
}

void pages_close(const request *request, page *page) {
  const char *lacking = page_close(page, request->word_count, request->words);
  if (lacking) session_warn(request, lacking);
}
