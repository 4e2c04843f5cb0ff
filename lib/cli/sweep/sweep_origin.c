#include "cli/sweep/sweep_origin.h"

#include "base/text.h"
#include "cli/draft.h"
#include "report/sources.h"
#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#define XXH_NO_INLINE_HINTS 1 /* they stop a build with -Og */
#include <xxhash.h>

enum { PARTS = 3, PART_LENGTH = 17, LENGTH = PARTS * PART_LENGTH }; /* 16 digits, and a space or the line's end */
static const char attribute[] = "user.cdae.origin";

/* Flags that are left out of the hash. Either they change no row, or --resume checks them in another way: the columns
 * by the header, the varied values row by row, and --lanes by repeating some runs. Every other flag is hashed, so a new
 * flag is safe by default. */
static const char *const neutral_flags[] = {"-o",        "--json",  "--quiet",   "--stats", "--resume",
                                            "--verify",  "--every", "--threads", "--lanes", "--engine",
                                            "--columns", "--vary",  "--seed",    "--runs"};

static XXH64_hash_t hash_text(const char *text, XXH64_hash_t seed) { return XXH64(text, strlen(text), seed); }

static XXH64_hash_t hash_data(const request *request) {
  XXH64_hash_t hash = 0;
  for (int i = 0; i < request->data_files.count; i++) {
    if (request->data_files.items[i].is_included) continue; /* it counts as the model's text */
    FILE *file = fopen(request->data_files.items[i].path, "re");
    char block[8192];
    for (size_t size = 0; file && (size = fread(block, 1, sizeof block, file));) hash = XXH64(block, size, hash);
    if (file) (void)fclose(file);
  }
  return hash;
}

/* In the order of the command's table, so the order on the command line does not matter. */
static XXH64_hash_t hash_flags(const request *request) {
  XXH64_hash_t hash = 0;
  for (int list = 0; list < MOST_FLAG_LISTS && request->command->flags[list]; list++) {
    for (const flag *each = request->command->flags[list]; each->name; each++) {
      bool counts = true;
      for (int i = 0; i < COUNT_OF(neutral_flags); i++) counts &= strcmp(each->name, neutral_flags[i]) != 0;
      for (int i = 0; counts && flag_at(request, each->name, i); i++)
        hash = hash_text(flag_at(request, each->name, i), hash_text(each->name, hash));
    }
  }
  return hash;
}

const char *origin_of(const request *request, const cdae_model *model) {
  return string_format(request->pool, "%016llx %016llx %016llx\n", (unsigned long long)hash_flags(request),
                       (unsigned long long)hash_text(model_bare_text(request->pool, model), 0),
                       (unsigned long long)hash_data(request));
}

const char *origin_difference(const char *stored, const char *now) {
  static const char *const causes[PARTS] = {"the flags have changed", "the model has changed",
                                            "a data file has changed"};
  for (long i = 0; i < PARTS; i++)
    if (memcmp(stored + i * PART_LENGTH, now + i * PART_LENGTH, PART_LENGTH) != 0) return causes[i];
  return NULL;
}

const char *origin_read_file(pool *pool, const char *path) {
  char *origin = NEW(pool, char, LENGTH + 1);
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return NULL;
  ssize_t length = read(file, origin, LENGTH + 1);
  close(file);
  return length == LENGTH ? origin : NULL;
}

const char *origin_read_attribute(pool *pool, const char *path) {
  char *origin = NEW(pool, char, LENGTH + 1);
  return getxattr(path, attribute, origin, LENGTH) == LENGTH ? origin : NULL;
}

bool origin_write_file(pool *pool, const char *path, const char *origin) {
  draft *made = draft_open(pool, path);
  return made && dprintf(made->file, "%s", origin) == LENGTH && draft_finish(made) && draft_publish(made);
}

void origin_write_attribute(int file, const char *origin) { (void)fsetxattr(file, attribute, origin, LENGTH, 0); }
