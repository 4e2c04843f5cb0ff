#include "study/control/asking.h"

#include "base/text.h"

size_t span_outside_brackets(const char *text, const char *stops) {
  int depth = 0;
  bool quoted = false;
  size_t at = 0;
  for (; text[at] && (depth > 0 || quoted || !strchr(stops, text[at])); at++) {
    quoted ^= text[at] == '"';
    if (!quoted) depth += (text[at] == '(' || text[at] == '[') - (text[at] == ')' || text[at] == ']');
  }
  return at;
}

string_list split_outside_brackets(pool *pool, const char *list, const char *separators) {
  string_list parts = {0};
  for (const char *at = list ? text_decode(pool, "a list", list, (long)strlen(list)) : ""; *at; at += *at != 0) {
    at += strspn(at, " \t");
    size_t length = span_outside_brackets(at, separators);
    size_t trimmed = length;
    while (trimmed && strchr(" \t\n", at[trimmed - 1])) trimmed--;
    if (trimmed) PUSH(pool, parts, string_copy(pool, at, (long)trimmed));
    at += length;
  }
  return parts;
}

string_list tracks_of(pool *pool, const char *tracks) {
  string_list lines = split_outside_brackets(pool, tracks, "\n;");
  for (int i = 0; i < lines.count; i++) {
    const char *line = lines.items[i];
    size_t at = span_outside_brackets(line, "=<>:");
    if (at == 0 || line[at] != '=' || !line[at + 1] || line[at + 1] == '=')
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "a track is an equation, such as `x = sin(t)`, not `%s`", line);
  }
  return lines;
}

typedef struct {
  const char *text, *folder;
  double value;
} constant;

static void read_constant(pool *pool, void *argument) {
  constant *constant = argument;
  scope *scope = scope_new(pool);
  scope->folder = constant->folder;
  const char *text = text_decode(pool, "", constant->text, (long)strlen(constant->text));
  asked_list entries = read_expressions(scope, "", &text, 1, false);
  if (entries.count == 1 && graph_is_constant(scope->mechanism->graph, entries.items[0].value))
    constant->value = graph_value(scope->mechanism->graph, entries.items[0].value);
}

double constant_of(trap *trap, const char *expression, const char *folder, cdae_error *error) {
  constant constant = {expression, folder, NAN};
  cdae_error cause = {0};
  if (!strpbrk(expression, "\n\r#;") && pool_run(read_constant, &constant, &cause) == CDAE_ERROR_MEMORY)
    fail_with(trap, &cause);
  if (error) *error = cause;
  return constant.value;
}

int_list slots_named(pool *pool, const cdae_model *model, const char *list) {
  string_list names = split_outside_brackets(pool, list, ",");
  bool *taken = NEW(pool, bool, model->slots.count);
  int_list slots = {0};
  for (int i = 0; i < names.count; i++) {
    slot_range found = model_find(model, names.items[i]);
    if (found.count == 0) model_refuse_name(model, pool_trap(pool), names.items[i]);
    for (int slot = found.first; slot < found.first + found.count; slot++) {
      if (taken[slot]) fail(pool_trap(pool), CDAE_ERROR_USAGE, "`%s` is named twice", model->slots.items[slot].name);
      taken[slot] = true;
      PUSH(pool, slots, slot);
    }
  }
  return slots;
}

static int place_in_group(const cdae_model *model, int slot, cdae_group group) {
  int place = slot - model->groups[group].first;
  return place >= 0 && place < model->groups[group].count ? place : -1;
}

int input_of_slot(const cdae_model *model, int slot) { return place_in_group(model, slot, CDAE_INPUTS); }
int parameter_of_slot(const cdae_model *model, int slot) { return place_in_group(model, slot, CDAE_PARAMETERS); }

/* The members of a family may be declared apart, but most outputs lie in the order of their slots. */
int output_of_slot(const cdae_model *model, int slot) {
  int place = place_in_group(model, slot, CDAE_OUTPUTS);
  int count = model->mechanism->outputs.count;
  for (int k = 0; k < count && place >= 0; k++)
    if (strcmp(model->mechanism->outputs.items[(place + k) % count].label.name, model->slots.items[slot].name) == 0)
      return (place + k) % count;
  return -1;
}

int_list inputs_named(pool *pool, const cdae_model *model, const char *list) {
  int_list inputs = slots_named(pool, model, list);
  for (int k = 0; k < inputs.count; k++) {
    int slot = inputs.items[k];
    inputs.items[k] = input_of_slot(model, slot);
    if (inputs.items[k] < 0)
      fail(pool_trap(pool), CDAE_ERROR_USAGE, "`%s` is not an input, and only inputs can drive a motion",
           model->slots.items[slot].name);
  }
  for (int i = 0; !list && i < model->mechanism->inputs.count; i++) PUSH(pool, inputs, i);
  if (inputs.count == 0)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "there is no input to solve for\ndeclare one, and apply it: `input F = 0` and `force F on x`");
  return inputs;
}

const char *input_names(pool *pool, const cdae_model *model, int_list inputs) {
  text list = {.pool = pool};
  for (int k = 0; k < inputs.count; k++)
    text_add_listed(&list, string_format(pool, "`%s`", model->mechanism->inputs.items[inputs.items[k]].label.name), k,
                    inputs.count);
  return text_string(&list);
}
