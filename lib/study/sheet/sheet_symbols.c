/* The symbols of a sheet, and their names in each dialect. */
#include "study/sheet/sheet.h"

void sheet_add_symbol(sheet *sheet, variable_kind kind, int index, const char *name) {
  node variable = graph_variable(sheet->graph, kind, index);
  formula symbol = formula_symbol(sheet->algebra, variable, !(ON(kind) & (ON_FIXED | ON(VAR_DISCRETE))));
  PUSH(sheet->pool, sheet->symbols[kind], (sheet_symbol){name, variable, symbol});
}

static const label *label_of(const mechanism *mechanism, variable_kind kind, int i) {
  switch (kind) {
  case VAR_STATE: return &mechanism->states.items[i].label;
  case VAR_MOTION: return &mechanism->motions.items[i].label;
  case VAR_MULTIPLIER: return &mechanism->constraints.items[i].label;
  case VAR_DISCRETE: return &mechanism->discretes.items[i].label;
  case VAR_INPUT: return &mechanism->inputs.items[i].label;
  case VAR_OUTPUT: return &mechanism->outputs.items[i].label;
  case VAR_COORDINATE: return &mechanism->coordinates.items[i].label;
  default: return &mechanism->parameters.items[i].label;
  }
}

/* The variables of `kind`, named after those of `stem`. Only the odd entries of the motions have an acceleration. */
static void add_primed(sheet *sheet, variable_kind kind, variable_kind stem, int count, const char *primes) {
  int stride = stem == VAR_MOTION ? 2 : 1;
  for (int i = stride - 1; i < count; i += stride)
    sheet_add_symbol(sheet, kind, i,
                     string_format(sheet->pool, "%s%s", label_of(sheet->model->mechanism, stem, i)->name, primes));
}

/* Adds a group's symbols in the order of their slots. The multipliers of a body or a joint have no slot, so they come
 * last, named hip.z[1], hip.z[2] and so on. */
static void add_group(sheet *sheet, variable_kind kind, int count, cdae_group group) {
  const cdae_model *model = sheet->model;
  slot_range range = model->groups[group];
  int *by_slot = NEW(sheet->pool, int, range.count);
  int_list hidden = {0};
  for (int i = 0; i < count; i++) {
    const char *name = label_of(model->mechanism, kind, i)->name;
    int slot = model_find(model, name).first - range.first;
    if (slot >= 0 && slot < range.count && strcmp(model->slots.items[range.first + slot].name, name) == 0)
      by_slot[slot] = i + 1;
    else
      PUSH(sheet->pool, hidden, i);
  }
  for (int slot = 0; slot < range.count; slot++)
    if (by_slot[slot]) sheet_add_symbol(sheet, kind, by_slot[slot] - 1, model->slots.items[range.first + slot].name);
  for (int k = 0, run = 0; k < hidden.count; k++) {
    const char *name = label_of(model->mechanism, kind, hidden.items[k])->name;
    run = k && strcmp(name, label_of(model->mechanism, kind, hidden.items[k - 1])->name) == 0 ? run + 1 : 1;
    sheet_add_symbol(sheet, kind, hidden.items[k], string_format(sheet->pool, "%s.z[%d]", name, run));
  }
}

/* Whether a name in the model, even that of a `let`, holds this word, or with `numbered` this word and a digit. */
static bool is_written(const cdae_model *model, const char *word, bool numbered) {
  size_t length = strlen(word);
  for (int i = 0; i < model->scope->names.list.count; i++) {
    const char *whole = model->scope->names.list.items[i];
    for (const char *at = whole; (at = strstr(at, word)); at++) {
      bool starts = at == whole || (unsigned)((at[-1] | 0x20) - 'a') >= 26;
      bool ends = numbered ? at[length] >= '0' && at[length] <= '9' : (unsigned)((at[length] | 0x20) - 'a') >= 26;
      if (starts && ends) return true;
    }
  }
  return false;
}

static const char *free_name(const sheet *sheet, const char *wanted, const char *suffix, bool numbered) {
  enum { MOST_TRIES = 8 };
  for (int tries = 0; is_written(sheet->model, wanted, numbered); tries++)
    wanted = tries < MOST_TRIES ? string_format(sheet->pool, "%s%s", wanted, suffix)
                                : string_format(sheet->pool, "%s%s", wanted, wanted);
  return wanted;
}

static void add_form_symbols(sheet *sheet) {
  if (form_feeds_back(sheet->form)) {
    bool taken = is_written(sheet->model, "alpha", false) || is_written(sheet->model, "beta", false) ||
                 is_written(sheet->model, "α", false) || is_written(sheet->model, "β", false);
    sheet_add_symbol(sheet, VAR_GAIN, 0, free_name(sheet, taken ? "alpha_B" : "alpha", "B", false));
    sheet_add_symbol(sheet, VAR_GAIN, 1, free_name(sheet, taken ? "beta_B" : "beta", "B", false));
  }
  const char *second = sheet->form == FORM_GGL ? free_name(sheet, "mu", "_G", false) : NULL;
  for (int place = 0; second && place < sheet->model->m; place++) {
    int j = symbol_index(sheet, VAR_MULTIPLIER, place);
    if (model_is_holonomic(sheet->model, j))
      sheet_add_symbol(sheet, VAR_SECOND_MULTIPLIER, j, string_format(sheet->pool, "%s[%d]", second, place + 1));
  }
}

static void add_joint_symbols(sheet *sheet) {
  const joint_space *joints = sheet->joints;
  for (int i = 0; i < joints->nv; i++) sheet_add_symbol(sheet, VAR_RATE, i, joints->speed_names[i]);
  for (int i = 0; i < joints->nq; i++) sheet_add_symbol(sheet, VAR_COORDINATE, i, joints->coordinate_names[i]);
}

static void add_unknowns(sheet *sheet) {
  const mechanism *mechanism = sheet->model->mechanism;
  add_primed(sheet, VAR_ACCELERATION, VAR_COORDINATE, sheet->model->n, "''");
  add_primed(sheet, VAR_MOTION_ACCELERATION, VAR_MOTION, mechanism->motions.count, "'");
  add_primed(sheet, VAR_RATE, VAR_COORDINATE, sheet->model->n, "'");
  add_primed(sheet, VAR_STATE_RATE, VAR_STATE, mechanism->states.count, "'");
  add_group(sheet, VAR_MULTIPLIER, mechanism->constraints.count, CDAE_MULTIPLIERS);
  add_primed(sheet, VAR_COORDINATE, VAR_COORDINATE, sheet->model->n, "");
}

/* The terms of a sum are printed in the order in which their symbols are made, so the highest derivatives are made
 * first. */
void sheet_make_symbols(sheet *sheet) {
  const mechanism *mechanism = sheet->model->mechanism;
  (sheet->joints ? add_joint_symbols : add_unknowns)(sheet);
  add_group(sheet, VAR_STATE, mechanism->states.count, CDAE_STATES);
  add_group(sheet, VAR_MOTION, mechanism->motions.count, CDAE_STATES);
  sheet_add_symbol(sheet, VAR_TIME, 0, "t");
  add_group(sheet, VAR_INPUT, mechanism->inputs.count, CDAE_INPUTS);
  const char *noise = mechanism->draws.count ? free_name(sheet, "noise", "_w", true) : NULL;
  for (int i = 0; i < mechanism->draws.count; i++)
    sheet_add_symbol(sheet, VAR_DRAW, i, string_format(sheet->pool, "%s%d", noise, i + 1));
  add_form_symbols(sheet);
  add_group(sheet, VAR_DISCRETE, mechanism->discretes.count, CDAE_DISCRETES);
  add_group(sheet, VAR_PARAMETER, mechanism->parameters.count, CDAE_PARAMETERS);
  if (!sheet->joints) add_group(sheet, VAR_OUTPUT, mechanism->outputs.count, CDAE_OUTPUTS);
  sheet->prefix = free_name(sheet, "w", "w", true);
}

speller *sheet_speller(pool *pool, const sheet *sheet, dialect dialect) {
  speller *made = NEW(pool, speller, 1);
  *made = (speller){sheet->algebra, dialect, .add_data = sheet_spell_data, .context = sheet};
  made->hides_pi = dialect == DIALECT_MODEL && model_find(sheet->model, "pi").count > 0;
  made->after_rates = FORMULA_ONE + 1 + sheet->symbols[VAR_ACCELERATION].count + sheet->symbols[VAR_RATE].count +
                      sheet->symbols[VAR_MOTION_ACCELERATION].count + sheet->symbols[VAR_STATE_RATE].count;
  made->name_count = sheet->algebra->records.count;
  made->names = NEW(pool, const char *, made->name_count);
  names taken = spell_reserved(pool, dialect);
  for (int kind = 0; kind < VAR_KINDS; kind++) {
    for (int i = 0; i < sheet->symbols[kind].count; i++) {
      sheet_symbol each = sheet->symbols[kind].items[i];
      size_t stem = strcspn(each.name, "'");
      bool follows = dialect == DIALECT_LATEX && (kind == VAR_RATE || kind == VAR_ACCELERATION) &&
                     sheet->symbols[kind].count == sheet->symbols[VAR_COORDINATE].count &&
                     *made->names[sheet->symbols[VAR_COORDINATE].items[i].symbol] == '{';
      /* If a coordinate got a superscript to tell it from a name that looks alike, its rates get it too. */
      made->names[each.symbol] = follows ? string_format(pool, "\\%s%s", each.name[stem + 1] ? "ddot" : "dot",
                                                         made->names[sheet->symbols[VAR_COORDINATE].items[i].symbol])
                                         : spell_name(&taken, dialect, each.name);
    }
  }
  const section *parts = &sheet->sections[SECTION_LET];
  for (int i = 0; i < parts->entries.count; i++)
    made->names[parts->entries.items[i].value] =
        spell_name(&taken, dialect, string_format(pool, "%s%d", sheet->prefix, i + 1));
  return made;
}

const char *sheet_spell(speller *speller, section_id id, const sheet_entry *entry) {
  return spell(speller, entry->value, id == SECTION_LET);
}
