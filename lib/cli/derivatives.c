#include "cli/derivatives.h"

#include "base/text.h"
#include "cli/session.h"

const flag sensitivity_flags[] = {
    {"--sensitivity", "NAMES", "add each column's derivatives by these parameters and starts, such as L,start(x)"},
    {0}};

static void refuse_other_results(request *request, const output_list *outputs) {
  static const char *const others[] = {"--summary", "--verify"};
  for (int i = 0; i < COUNT_OF(others); i++)
    if (flag_given(request, others[i]))
      fail(request->trap, CDAE_ERROR_USAGE, "%s does not cover the columns of --sensitivity\nrun each of them alone",
           others[i]);
  bool has_rows = false;
  for (int i = 0; i < outputs->count; i++) has_rows |= (outputs->items[i]->format & (FORMAT_CSV | FORMAT_JSON)) != 0;
  if (!has_rows)
    fail(request->trap, CDAE_ERROR_USAGE, "%s does not show the columns of --sensitivity\nwrite them to .csv or .json",
         outputs->items[0]->name);
}

static int_list chosen_slots(request *request, const cdae_model *model) {
  word_list names = split_list(request->pool, flag_joined(request, "--sensitivity", ","));
  bool *taken = NEW(request->pool, bool, cdae_model_count(model, CDAE_SLOTS));
  int_list slots = {0};
  for (int i = 0; i < names.count; i++) {
    cdae_error error;
    int first = 0;
    int count = 0;
    if (!*names.items[i]) fail(request->trap, CDAE_ERROR_USAGE, "--sensitivity has an empty name in its list");
    if (cdae_model_find_given(model, names.items[i], &first, &count, &error)) fail_with(request->trap, &error);
    for (int slot = first; slot < first + count; slot++) {
      if (!taken[slot]) PUSH(request->pool, slots, slot);
      taken[slot] = true;
    }
  }
  return slots;
}

derivatives derivatives_start(request *request, const cdae_model *model, cdae_sim *sim, rows *rows) {
  if (!flag_given(request, "--sensitivity")) return (derivatives){0};
  pool *pool = request->pool;
  refuse_other_results(request, &rows->outputs);
  int_list chosen = chosen_slots(request, model);
  session_check(request, sim, cdae_sim_differentiate(sim, chosen.items, (size_t)chosen.count));
  derivatives made = {.sim = sim, .choices = chosen.count, .slot_count = cdae_model_count(model, CDAE_SLOTS)};
  made.all = NEW(pool, double, (long)made.slot_count *made.choices);
  int drift = cdae_model_find(model, "system.drift");
  for (const int *slot = rows->slots.items; slot < END_OF(rows->slots); slot++)
    if (*slot && *slot != drift && *slot != drift + 1) PUSH(pool, made.slots, *slot);
  const char **names = rows_widen(pool, rows, made.slots.count * made.choices);
  int first_parameter = cdae_model_first(model, CDAE_PARAMETERS);
  for (const int *slot = made.slots.items; slot < END_OF(made.slots); slot++)
    for (const int *by = chosen.items; by < END_OF(chosen); by++) {
      bool is_parameter = *by >= first_parameter && *by < first_parameter + cdae_model_count(model, CDAE_PARAMETERS);
      *names++ = string_format(pool, is_parameter ? "d(%s)/d(%s)" : "d(%s)/d(start(%s))", cdae_model_name(model, *slot),
                               cdae_model_name(model, *by));
    }
  return made;
}

cdae_status derivatives_fill(const derivatives *self, rows *rows) {
  if (!self->choices) return CDAE_OK;
  cdae_status status = cdae_sim_derivatives(self->sim, 0, self->all, (size_t)self->slot_count);
  for (long i = 0; i < self->slots.count; i++)
    COPY(rows->values + rows->slots.count + i * self->choices, self->all + (long)self->slots.items[i] * self->choices,
         self->choices);
  return status;
}
