/* The equations as strings. All are written at once, so that reading one cannot fail. */
#include "study/sheet/sheet.h"

struct cdae_formulas {
  trap trap; /* only while they are made */
  pool *pool;
  const cdae_model *model;
  sheet_options options;
  dialect dialect;
  sheet *sheet;
  speller *speller;
};

static void make(void *argument) {
  cdae_formulas *made = argument;
  made->sheet = sheet_new(made->pool, made->model, made->options);
  made->speller = sheet_speller(made->pool, made->sheet, made->dialect);
  spell(made->speller, FORMULA_ZERO, true);
  for (section_id id = 0; id < SECTIONS; id++) {
    const section *section = &made->sheet->sections[id];
    for (int i = 0; i < section->entries.count; i++) {
      sheet_entry each = section->entries.items[i];
      spell(made->speller, each.value, true);
      if (each.left != NO_FORMULA) spell(made->speller, each.left, true);
    }
  }
}

cdae_formulas *cdae_formulas_new(const cdae_model *model, const char *form, unsigned flags, cdae_error *error) {
  if (!model || (flags & ~(unsigned)(CDAE_LATEX | CDAE_STEPS | CDAE_LINEAR | CDAE_JOINT_SPACE))) {
    error_set(error, CDAE_ERROR_USAGE,
              model ? "the flags are CDAE_LATEX, CDAE_STEPS, CDAE_LINEAR and CDAE_JOINT_SPACE" : "the model is NULL");
    return NULL;
  }
  cdae_formulas *made = handle_new(sizeof *made, error);
  if (!made) return NULL;
  made->model = model;
  made->options = (sheet_options){.form = form,
                                  .steps = flags & CDAE_STEPS,
                                  .linear = flags & CDAE_LINEAR,
                                  .joint_space = flags & CDAE_JOINT_SPACE};
  made->dialect = flags & CDAE_LATEX ? DIALECT_LATEX : DIALECT_MODEL;
  return handle_fill(made, make, made, error);
}

void cdae_formulas_free(cdae_formulas *formulas) { handle_free(formulas); }

static section_id section_named(const cdae_formulas *formulas, const char *key) {
  for (section_id id = 0; formulas && key && id < SECTIONS; id++)
    if (strcmp(section_styles[id].key, key) == 0) return id;
  return SECTIONS;
}

const char *cdae_formulas_get(const cdae_formulas *formulas, const char *section, int row, int column) {
  section_id id = section_named(formulas, section);
  formula value = id == SECTIONS ? NO_FORMULA : sheet_value(formulas->sheet, id, row, column);
  return value == NO_FORMULA ? NULL : spell_again(formulas->speller, value, id == SECTION_LET);
}

const char *cdae_formulas_name(const cdae_formulas *formulas, const char *section, int row) {
  section_id id = section_named(formulas, section);
  if (id == SECTIONS || section_styles[id].kind != ARRAY_NAMED ||
      sheet_value(formulas->sheet, id, row, 0) == NO_FORMULA)
    return NULL;
  return spell_again(formulas->speller, formulas->sheet->sections[id].entries.items[row].left, false);
}

const char *cdae_formulas_warning(const cdae_formulas *formulas, int index) {
  return formulas && index >= 0 && index < formulas->sheet->warnings.count ? formulas->sheet->warnings.items[index]
                                                                           : NULL;
}

long cdae_formulas_operations(const cdae_formulas *formulas, const char *section) {
  section_id id = section_named(formulas, section);
  return id >= SECTION_M && id <= SECTION_G ? formulas->sheet->sections[id].operations : -1;
}
