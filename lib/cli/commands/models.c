#include "base/names.h"
#include "base/text.h"
#include "cli/output.h"
#include "cli/session.h"
#include "report/json.h"

static const flag models_flags[] = {{"--show", "NAME", "print the text of one model, to start your own from"}, {0}};

static const char *name_of(pool *pool, const embedded_file *file) {
  return string_copy(pool, file->name, (long)strcspn(file->name, "."));
}

/* A shipped model's first line is a comment that says what it is. */
static const char *summary_of(pool *pool, const embedded_file *file) {
  const char *text = (const char *)file->bytes;
  text += strspn(text, "# ");
  return string_copy(pool, text, (long)strcspn(text, "\n"));
}

static void write_list(pool *pool, const output *output) {
  json json = {.out = output->stream};
  if (output->format == FORMAT_JSON) json_open(&json, NULL, '[');
  for (const embedded_file *each = shipped_models; each->name; each++) {
    if (output->format != FORMAT_JSON) {
      fprintf(output->stream, "%-22s%s\n", name_of(pool, each), summary_of(pool, each));
      continue;
    }
    json_open(&json, NULL, '{');
    json_string(&json, "name", name_of(pool, each));
    json_string(&json, "summary", summary_of(pool, each));
    json_close(&json, '}');
  }
  if (output->format == FORMAT_JSON) json_close(&json, ']');
}

static const embedded_file *find_shown(request *request, const char *name) {
  suggestion near = {.wanted = name};
  for (const embedded_file *each = shipped_models; each->name; each++) {
    if (strcmp(name_of(request->pool, each), name) == 0) return each;
    suggest(&near, name_of(request->pool, each));
  }
  fail(request->trap, CDAE_ERROR_USAGE, "there is no shipped model `%s`%s", name,
       suggestion_text(request->pool, &near));
}

static void list_models(request *request) {
  const embedded_file *shown =
      flag_given(request, "--show") ? find_shown(request, flag_value(request, "--show")) : NULL;
  if (shown && flag_given(request, "--json"))
    fail(request->trap, CDAE_ERROR_USAGE, "--show prints a model's own text, not JSON");
  output_list outputs = outputs_open(request, shown ? FORMAT_TEXT : FORMAT_TEXT | FORMAT_JSON, FORMAT_TEXT);
  for (int i = 0; i < outputs.count; i++) {
    if (shown)
      fwrite(shown->bytes, 1, shown->size, outputs.items[i]->stream);
    else
      write_list(request->pool, outputs.items[i]);
  }
  outputs_commit(request, &outputs);
}

const command models_command = {"models", "list the shipped models",    90,
                                false,    {models_flags, output_flags}, list_models};
