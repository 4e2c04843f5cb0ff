/* Finds and reads the files that a model names. */
#include "base/limits.h"
#include "base/text.h"
#include "lang/reader.h"
#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>

const char *string_path(reader *reader, value string) {
  const char *written = name_text(reader, string.name);
  return string_format(reader->scratch, "%s%s", *written != '/' && string.folder ? string.folder : "", written);
}

static void close_folder(void *folder) { closedir(folder); }

/* A model from Windows may have backslashes in a path, and a file's name in another letter case. */
const char *find_file(pool *scratch, const char *written, place place) {
  struct stat status;
  char *path = string_format(scratch, "%s", written);
  if (stat(path, &status) == 0) return path;
  for (char *at = path; (at = strchr(at, '\\'));) *at = '/';
  if (stat(path, &status) == 0) return path;
  const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  const char *folder_name = string_copy(scratch, path, name - path);
  DIR *folder = opendir(*folder_name ? folder_name : ".");
  if (folder) pool_defer(scratch, close_folder, folder);
  suggestion near = {.wanted = name};
  const char *found = NULL;
  int matches = 0;
  for (const struct dirent *entry = NULL; folder && (entry = readdir(folder));) {
    if (entry->d_name[0] != '.') suggest(&near, string_format(scratch, "%s", entry->d_name));
    if (strcasecmp(entry->d_name, name) != 0) continue;
    found = string_format(scratch, "%s%s", folder_name, entry->d_name);
    matches++;
  }
  if (matches == 1) return found;
  fail_at(pool_trap(scratch), CDAE_ERROR_FILE, place, "there is no file %s%s\n%s", written,
          suggestion_text(scratch, &near),
          "a path starts at the folder of the file that names it, or at the working folder where that is not a file");
}

static bool is_same_path(const char *a, const char *b) {
  while (*a && (*a == *b || (strchr("/\\", *a) && *b && strchr("/\\", *b)))) a++, b++;
  return *a == *b;
}

const source *given_file(const source_list *files, const char *path) {
  for (int i = files->count - 1; i >= 0; i--)
    if (is_same_path(files->items[i].name, path)) return &files->items[i];
  return NULL;
}

const char *locate_file(reader *reader, const char *written, place place) {
  scope *scope = reader->scope;
  pool *lasting = reader->mechanism->pool;
  reader_spend(reader, scope->given_files.count / 8);
  const source *given = given_file(&scope->given_files, written);
  opened_file file = {.written = string_format(lasting, "%s", written)};
  if (!given) file.found = string_format(lasting, "%s", find_file(reader->scratch, written, place));
  PUSH(lasting, scope->opened, file);
  return given ? given->name : file.found;
}

typedef struct {
  pool *pool;
  const char *path, *text;
  long limit;
} file_reading;

static void read_text(void *argument) {
  file_reading *reading = argument;
  reading->text = text_read_file(reading->pool, reading->path, reading->limit);
}

const char *read_file(const reader *reader, pool *pool, const char *path, long limit, place place) {
  const source *given = given_file(&reader->scope->given_files, path);
  if (given && (long)strlen(given->text) > limit)
    fail_at(pool_trap(pool), CDAE_ERROR_LIMIT, place, "%s is larger than the limit of %ld MB", path, limit >> 20);
  if (given) return given->text;
  file_reading reading = {pool, path, NULL, limit};
  trap *trap = pool_trap(pool);
  cdae_status status = trap_run(trap, read_text, &reading);
  if (status) fail_at(trap, status, place, "%s", trap->error.message);
  return reading.text;
}

source read_source(reader *reader, const char *path, place place) {
  pool *lasting = reader->mechanism->pool;
  const char *slash = strrchr(path, '/');
  return (source){.name = string_format(lasting, "%s", path),
                  .text = read_file(reader, lasting, path, LIMIT_MODEL_BYTES, place),
                  .folder = string_copy(lasting, path, slash ? slash - path + 1 : 0),
                  .from = place};
}
