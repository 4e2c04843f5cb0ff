/* `include`. A file's names belong to the whole model, so one that a block names is read before that block. */
#include "base/embedded.h"
#include "base/limits.h"
#include "base/text.h"
#include "lang/parts.h"
#include "urdf/urdf.h"
#include <sys/stat.h>

extern const embedded_file standard_parts[];
static const char standard_folder[] = "cdae/";

/* A file on the disk is known by its inode, whatever path or link leads to it. One in memory is known by its path. */
typedef struct known_file {
  const embedded_file *standard;
  const source *given;
  dev_t device;
  ino_t inode;
  const char *text; /* if it was given to the builder, where a text may merely have the name of a file */
} known_file;

void include_note(reader *reader, const source *text) {
  struct stat status = {0};
  const source *given = given_file(&reader->scope->given_files, text->name);
  if (stat(text->name, &status) == 0 || given)
    PUSH(reader->pool, reader->known_files, (known_file){NULL, given, status.st_dev, status.st_ino, text->text});
}

const char *standard_file_of(reader *reader, const char *part) {
  const char *header = string_format(reader->scratch, "\npart %s(", part);
  for (const embedded_file *each = standard_parts; each->name; each++)
    if (strstr((const char *)each->bytes, header)) return each->name;
  return NULL;
}

/* NULL if the path is not the standard library's. A real file of that path comes first. */
static const embedded_file *find_standard(reader *reader, const char *written, const char *path, place place) {
  struct stat status;
  size_t stem = strlen(standard_folder) - 1;
  if (strncmp(written, standard_folder, stem) != 0 || (written[stem] != '/' && written[stem] != '\\')) return NULL;
  if (!place.source->is_standard && (given_file(&reader->scope->given_files, path) || stat(path, &status) == 0))
    return NULL;
  const embedded_file *found = embedded_find(standard_parts, written + stem + 1);
  if (found) return found;
  text all = {.pool = reader->scratch};
  for (const embedded_file *each = standard_parts; each->name; each++)
    text_format(&all, "%s%s", all.count ? ", " : "", each->name);
  fail_at(pool_trap(reader->pool), CDAE_ERROR_FILE, place, "there is no file %s\nthe standard library has %s", written,
          text_string(&all));
}

static bool is_same_file(const known_file *a, const known_file *b) {
  if (a->given && b->given) return a->given == b->given;
  return a->standard == b->standard && a->device == b->device && a->inode == b->inode;
}

static bool is_known(reader *reader, known_file file, const char *path, place place) {
  reader_spend(reader, 64 + reader->known_files.count / 8);
  for (const known_file *old = reader->known_files.items; old < END_OF(reader->known_files); old++)
    if (is_same_file(old, &file) &&
        (!old->text || strcmp(old->text, read_file(reader, reader->scratch, path, LIMIT_MODEL_BYTES, place)) == 0))
      return true;
  return false;
}

static const source *keep(reader *reader, source made) {
  scope *scope = reader->scope;
  long bytes = (long)strlen(made.text);
  reader->included_bytes += bytes;
  if (scope->included.count == LIMIT_INCLUDES || reader->included_bytes > LIMIT_INCLUDED_BYTES)
    fail_at(pool_trap(reader->pool), CDAE_ERROR_LIMIT, made.from,
            "the included files pass the limit of %d files, or of %d MB in all", LIMIT_INCLUDES,
            LIMIT_INCLUDED_BYTES >> 20);
  const source *kept = CLONE(reader->mechanism->pool, source, &made, 1);
  PUSH(reader->mechanism->pool, scope->included, kept);
  return kept;
}

/* NULL if the file has been read, or is being read. */
static const source *open_new(reader *reader, const statement *include) {
  pool *lasting = reader->mechanism->pool;
  place place = reader->place = include->place;
  const char *path = string_path(reader, (value){.name = include->name, .folder = place.source->folder});
  known_file file = {.standard = find_standard(reader, name_text(reader, include->name), path, place)};
  if (!file.standard) {
    struct stat status = {0};
    path = locate_file(reader, path, place);
    file.given = given_file(&reader->scope->given_files, path);
    if ((stat(path, &status) != 0 || !S_ISREG(status.st_mode)) && !file.given)
      fail_at(pool_trap(lasting), CDAE_ERROR_FILE, place, "%s is not a plain file, so it cannot be included", path);
    file.device = status.st_dev;
    file.inode = status.st_ino;
  }
  if (is_known(reader, file, path, place)) {
    if (!file.standard) LAST(reader->scope->opened).found = NULL;
    return NULL;
  }
  PUSH(reader->pool, reader->known_files, file);
  if (file.standard)
    return keep(reader, (source){.name = string_format(lasting, "%s%s", standard_folder, file.standard->name),
                                 .text = (const char *)file.standard->bytes,
                                 .folder = "",
                                 .from = place,
                                 .is_standard = true});
  return keep(reader, read_source(reader, path, place));
}

bool include_next(reader *reader, statement_list *running, int at) {
  const statement *first = &running->items[at];
  if (reader->loop_depth || first->place.source->use) return false; /* the outermost block has seen to it */
  int last = first->kind == SAY_FOR || first->kind == SAY_PART ? first->partner : at;
  for (int i = at; i <= last; i++) {
    const source *text = running->items[i].kind == SAY_INCLUDE ? open_new(reader, &running->items[i]) : NULL;
    if (text && urdf_is_source(text)) declare_whole_robot(reader, text);
    if (!text || urdf_is_source(text)) continue;
    parser parser = parser_start(passage_enter(reader, running, at)->pool, &reader->scope->names, text);
    int_list open = {0};
    parse_statements(&parser, running, &open);
    refuse_open_blocks(parser.pool, running, &open);
    return true;
  }
  return false;
}
