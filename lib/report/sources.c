#include "report/sources.h"

#include "base/text.h"
#include "lang/token.h"
#include "model/model.h"
#include "urdf/urdf.h"

/* With the quotation marks that a word processor makes. */
static bool is_quote(int code) { return code == '"' || (code >= 0x201C && code <= 0x201E); }

/* Returns the start of the next string's content, and sets its length; NULL if there is none. The lexer is not used,
 * since it would refuse a flag's value that is not in the model language. */
static const char *next_string(const char **at, int *length) {
  const char *opened = NULL;
  for (int size = 0; **at; *at += size) {
    int code = text_character(*at, &size);
    if (code == '#' && !opened) size = (int)strcspn(*at, "\n");
    if (!is_quote(code)) continue;
    if (opened) {
      *length = (int)(*at - opened);
      *at += size;
      return opened;
    }
    opened = *at + size;
  }
  return NULL;
}

static void add_paths(const char *text, const char *folder, names *paths) {
  if (urdf_is_text(text)) return;
  int length = 0;
  for (const char *written = NULL; (written = next_string(&text, &length));) {
    const char *path = string_format(paths->pool, "%s%.*s", *written != '/' && folder ? folder : "", length, written);
    names_add(paths, path, (int)strlen(path));
  }
}

void text_named_paths(const cdae_model *model, const char *text, names *paths) {
  add_paths(text, model->recipe.texts.items[0].folder, paths);
}

const source *model_text(const cdae_model *model, int index) {
  int included = index - model->recipe.texts.count;
  if (included < 0) return &model->recipe.texts.items[index];
  return included < model->scope->included.count ? model->scope->included.items[included] : NULL;
}

const char *model_opened_file(const cdae_model *model, int index, const char **found) {
  if (index >= model->scope->opened.count) return NULL;
  *found = model->scope->opened.items[index].found;
  return model->scope->opened.items[index].written;
}

void model_named_paths(const cdae_model *model, names *paths) {
  for (int i = 0; model_text(model, i); i++) add_paths(model_text(model, i)->text, model_text(model, i)->folder, paths);
}

const char *model_bare_text(pool *owner, const cdae_model *model) {
  text bare = {.pool = owner};
  for (int i = 0; model_text(model, i); i++) {
    const source *each = model_text(model, i);
    if (urdf_is_text(each->text)) {
      text_add(&bare, each->text);
      continue;
    }
    pool *scratch = pool_child(owner);
    bool ended = true;
    for (const token *at = tokenize(scratch, &(names){.pool = scratch}, each); at->kind != TOKEN_END; at++) {
      if (at->kind != TOKEN_LINE) text_format(&bare, "%.*s ", at->length, each->text + at->offset);
      if (at->kind == TOKEN_LINE && !ended) text_add(&bare, "\n");
      ended = at->kind == TOKEN_LINE;
    }
    pool_free(scratch);
  }
  for (const source *each = model->recipe.files.items; each < END_OF(model->recipe.files); each++)
    text_add(&bare, each->text);
  return text_string(&bare);
}
