/* Models and their builder. */
#include "model/model.h"

#include "base/limits.h"
#include "base/number.h"
#include "base/text.h"

struct cdae_builder {
  trap trap; /* its error is the first failure */
  pool *pool;
  recipe recipe;
  const char *folder; /* of the last file */
};

const char *cdae_version(void) { return CDAE_VERSION_TEXT; }

cdae_builder *cdae_builder_new(void) {
  cdae_builder *builder = handle_new(sizeof *builder, NULL);
  if (builder) builder->folder = "";
  return builder;
}

void cdae_builder_free(cdae_builder *builder) { handle_free(builder); }

typedef struct {
  cdae_builder *builder;
  const char *name, *text;
  size_t size;
  const double *values;
  va_list *arguments;
  bool assigns;
} addition;

static void add(addition addition, void (*how)(void *)) {
  cdae_builder *builder = addition.builder;
  if (!builder || builder->trap.error.status) return;
  if (!addition.name || !addition.text)
    error_set(&builder->trap.error, CDAE_ERROR_USAGE, "a name, a path or a text is NULL");
  else
    trap_run(&builder->trap, how, &addition);
}

static void check_size(const addition *given, size_t size, int limit) {
  if (size > (size_t)limit)
    fail(&given->builder->trap, CDAE_ERROR_LIMIT, "%s is larger than the limit of %d MB", given->name, limit >> 20);
}

static void add_file(void *argument) {
  const addition *file = argument;
  cdae_builder *builder = file->builder;
  const char *slash = strrchr(file->name, '/');
  builder->folder = string_copy(builder->pool, file->name, slash ? slash - file->name + 1 : 0);
  const source *given = given_file(&builder->recipe.files, file->name);
  if (given) check_size(file, strlen(given->text), LIMIT_MODEL_BYTES);
  source made = {.name = string_format(builder->pool, "%s", file->name),
                 .text = given ? given->text : text_read_file(builder->pool, file->name, LIMIT_MODEL_BYTES),
                 .folder = builder->folder};
  PUSH(builder->pool, builder->recipe.texts, made);
}

static void add_provided(void *argument) {
  const addition *file = argument;
  pool *pool = file->builder->pool;
  check_size(file, file->size, LIMIT_TABLE_BYTES);
  char *path = string_format(pool, "%s", file->name);
  for (char *at = path; (at = strchr(at, '\\'));) *at = '/'; /* as find_file reads it */
  source made = {.name = path, .text = text_decode(pool, path, file->text, (long)file->size), .folder = ""};
  PUSH(pool, file->builder->recipe.files, made);
}

static void add_text(void *argument) {
  const addition *given = argument;
  cdae_builder *builder = given->builder;
  check_size(given, given->size, LIMIT_MODEL_BYTES);
  source made = {.name = string_format(builder->pool, "%s", given->name),
                 .text = text_decode(builder->pool, given->name, given->text, (long)given->size),
                 .folder = builder->folder};
  source_list *list = given->assigns ? &builder->recipe.assignments : &builder->recipe.texts;
  PUSH(builder->pool, *list, made);
}

static void add_made(const addition *given, text *made) {
  add_text(&(addition){.builder = given->builder,
                       .name = given->assigns ? "<set>" : "<added>",
                       .text = text_string(made),
                       .size = (size_t)made->count,
                       .assigns = given->assigns});
  pool_free(made->pool);
}

static void add_formatted(void *argument) {
  const addition *given = argument;
  text made = {.pool = pool_child(given->builder->pool)};
  text_format_list(&made, given->text, *given->arguments);
  add_made(given, &made);
}

static void add_parameter(void *argument) {
  const addition *given = argument;
  trap *trap = &given->builder->trap;
  if (!given->values || given->size == 0)
    fail(trap, CDAE_ERROR_USAGE, "the parameter `%s` needs at least one value", given->name);
  if (given->name[strcspn(given->name, " \t\r\n#=;[(")])
    fail(trap, CDAE_ERROR_USAGE, "`%s` is not a name", given->name);
  text made = {.pool = pool_child(given->builder->pool)};
  text_format(&made, "param %s = %s", given->name, given->size > 1 ? "[" : "");
  for (size_t i = 0; i < given->size; i++) {
    char number[NUMBER_BYTES];
    if (!isfinite(given->values[i]))
      fail(trap, CDAE_ERROR_USAGE, "the parameter `%s` is not a finite number", given->name);
    number_print(number, given->values[i]);
    text_format(&made, "%s%s", i ? ", " : "", number);
  }
  text_add(&made, given->size > 1 ? "]" : "");
  add_made(given, &made);
}

void cdae_builder_file(cdae_builder *builder, const char *path) {
  add((addition){.builder = builder, .name = path, .text = ""}, add_file);
}

void cdae_builder_text(cdae_builder *builder, const char *name, const char *bytes, size_t size) {
  add((addition){.builder = builder, .name = name, .text = bytes, .size = size}, add_text);
}

void cdae_builder_provide(cdae_builder *builder, const char *path, const char *bytes, size_t size) {
  add((addition){.builder = builder, .name = path, .text = bytes, .size = size}, add_provided);
}

void cdae_builder_param(cdae_builder *builder, const char *name, const double *values, size_t count) {
  add((addition){.builder = builder, .name = name, .text = "", .values = values, .size = count}, add_parameter);
}

void cdae_builder_add(cdae_builder *builder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add((addition){.builder = builder, .name = "", .text = format, .arguments = &arguments}, add_formatted);
  va_end(arguments);
}

void cdae_builder_set(cdae_builder *builder, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add((addition){.builder = builder, .name = "", .text = format, .arguments = &arguments, .assigns = true},
      add_formatted);
  va_end(arguments);
}

cdae_model *cdae_builder_build(const cdae_builder *builder, cdae_error *error) {
  if (builder && !builder->trap.error.status) return model_build(&builder->recipe, NULL, error);
  if (!builder)
    error_set(error, CDAE_ERROR_MEMORY, "out of memory");
  else if (error)
    *error = builder->trap.error;
  return NULL;
}

static cdae_model *finish(cdae_builder *builder, cdae_error *error) {
  cdae_model *model = cdae_builder_build(builder, error);
  cdae_builder_free(builder);
  return model;
}

cdae_model *cdae_model_load(const char *path, cdae_error *error) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_file(builder, path);
  return finish(builder, error);
}

cdae_model *cdae_model_parse(const char *text, cdae_error *error) {
  cdae_builder *builder = cdae_builder_new();
  cdae_builder_text(builder, "<text>", text, text ? strlen(text) : 0);
  return finish(builder, error);
}

void cdae_model_free(cdae_model *model) { model_free(model); }

static slot_range group_of(const cdae_model *model, cdae_group group) {
  return model && (unsigned)group <= CDAE_DISCRETES ? model->groups[group] : (slot_range){-1, 0};
}

int cdae_model_first(const cdae_model *model, cdae_group group) { return group_of(model, group).first; }
int cdae_model_count(const cdae_model *model, cdae_group group) { return group_of(model, group).count; }
int cdae_model_find(const cdae_model *model, const char *name) {
  return model && name ? model_find(model, name).first : -1;
}
int cdae_model_size(const cdae_model *model, const char *name) {
  return model && name ? model_find(model, name).count : 0;
}

const char *cdae_model_name(const cdae_model *model, int slot) {
  return model && slot >= 0 && slot < model->slots.count ? model->slots.items[slot].name : NULL;
}
