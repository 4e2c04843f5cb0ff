/* The sections of the contacts and of the `when` blocks. */
#include "expr/print/branch.h"
#include "study/sheet/sheet.h"

static void add_number(sheet *sheet, section_id id, int row, double value) {
  sheet_add_formula(sheet, id, (sheet_entry){row, 0, formula_number(sheet->algebra, value), NO_FORMULA});
}

/* As if(COND, 1, 0), unless it is a constant. */
static void add_condition(sheet *sheet, section_id id, int row, node condition) {
  formula truth = simplify(sheet->simplifier, condition);
  if (truth != FORMULA_ZERO && truth != FORMULA_ONE)
    truth = branch_choose(sheet->algebra, truth, FORMULA_ONE, FORMULA_ZERO);
  sheet_add_formula(sheet, id, (sheet_entry){row, 0, truth, NO_FORMULA});
}

/* Each of these sections has an entry for every row of C. */
static void add_contacts(sheet *sheet) {
  const mechanism *mechanism = sheet->model->mechanism;
  static const contact lasting = {.kind = CONTACT_WHILE, .condition = NODE_ONE};
  int *owners = NEW(sheet->pool, int, sheet->model->m); /* plus 1 */
  int *numbers = NEW(sheet->pool, int, mechanism->contacts.count + 1);
  for (int i = 0; i < mechanism->contacts.count; i++)
    for (int k = 0; k < mechanism->contacts.items[i].rows; k++) owners[mechanism->contacts.items[i].row + k] = i + 1;
  for (int place = 0, frictions = 0; place < sheet->model->m; place++) {
    int owner = owners[symbol_index(sheet, VAR_MULTIPLIER, place)];
    const contact *own = owner ? &mechanism->contacts.items[owner - 1] : &lasting;
    if (own->kind == CONTACT_FRICTION && !numbers[owner]) numbers[owner] = ++frictions;
    add_condition(sheet, SECTION_CONDITION, place, own->condition);
    add_number(sheet, SECTION_SIDE, place, own->kind == CONTACT_ONE_SIDED ? own->side : 0);
    sheet_add(sheet, SECTION_BOUNCE, place, 0, own->bounce);
    add_number(sheet, SECTION_FRICTION, place, numbers[owner]);
    sheet_add(sheet, SECTION_LIMIT, place, 0, own->limit);
    sheet_add(sheet, SECTION_STATIC_LIMIT, place, 0, own->static_limit);
  }
}

static formula target_of(sheet *sheet, const reset *set) {
  variable_kind kind = set->kind == VAR_KINDS ? VAR_DERIVED : set->kind;
  node variable = graph_variable(sheet->graph, kind, set->index);
  for (const sheet_symbol *each = sheet->symbols[kind].items; each < END_OF(sheet->symbols[kind]); each++)
    if (each->variable == variable) return each->symbol;
  sheet_add_symbol(sheet, kind, set->index, sheet->model->mechanism->derived_values.items[set->index].label.name);
  return LAST(sheet->symbols[kind]).symbol;
}

void sheet_add_events(sheet *sheet) {
  const mechanism *mechanism = sheet->model->mechanism;
  if (mechanism->contacts.count) add_contacts(sheet);
  for (int i = 0; i < mechanism->whens.count; i++) {
    const when_block *each = &mechanism->whens.items[i];
    add_condition(sheet, SECTION_WHEN, i, each->condition);
    sheet_add(sheet, SECTION_PERIOD, i, 0, each->period);
    for (int k = each->first; k < each->first + each->count; k++) {
      const reset *set = &mechanism->resets.items[k];
      formula value = simplify(sheet->simplifier, set->value);
      sheet_add_formula(sheet, SECTION_SETS, (sheet_entry){k, 0, value, target_of(sheet, set)});
      add_number(sheet, SECTION_SET_BLOCK, k, i + 1);
    }
  }
}
