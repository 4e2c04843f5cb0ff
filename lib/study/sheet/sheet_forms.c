/* The equations that a form hands to the solver, and the linear ones. */
#include "expr/build.h"
#include "study/sheet/sheet.h"

static void add_row(sheet *sheet, formula value) {
  sheet_add_formula(sheet, SECTION_R, (sheet_entry){sheet->sections[SECTION_R].rows, 0, value, NO_FORMULA});
}

/* C'' + 2 alpha C' + beta^2 C, whose parts stay apart so that they can be seen. */
static formula with_feedback(sheet *sheet, formula change, formula violation_rate, formula violation) {
  algebra *algebra = sheet->algebra;
  const sheet_symbol *gains = sheet->symbols[VAR_GAIN].items;
  change = formula_plus(algebra, change, 2, formula_times(algebra, violation_rate, gains[0].symbol, 1));
  return formula_plus(algebra, change, 1, formula_times(algebra, violation, gains[1].symbol, 2));
}

static void add_second_multipliers(sheet *sheet) {
  const cdae_model *model = sheet->model;
  node *second = NEW(sheet->pool, node, model->m);
  for (int place = 0; place < sheet->symbols[VAR_SECOND_MULTIPLIER].count; place++) {
    int j = symbol_index(sheet, VAR_SECOND_MULTIPLIER, place);
    second[j] = sheet->symbols[VAR_SECOND_MULTIPLIER].items[place].variable;
    add_row(sheet, simplify(sheet->simplifier, model->written.violation[j]));
  }
  node *correction = NEW(sheet->pool, node, model->n);
  entries_multiply(sheet->graph, &model->written.jacobian, true, second, correction);
  for (int i = 0; i < model->n; i++) sheet_add(sheet, SECTION_CORRECTION, i, 0, correction[i]);
}

void sheet_add_form(sheet *sheet) {
  const cdae_model *model = sheet->model;
  const equations *written = &model->written;
  node *changes = CLONE(sheet->pool, node, written->bias, model->m);
  const node *a = variables_of(sheet->pool, sheet->graph, VAR_ACCELERATION, 0, model->n);
  entries_multiply(sheet->graph, &written->jacobian, false, a, changes);
  sheet->sections[SECTION_R] = sheet->sections[SECTION_C_RATE] = (section){.present = true, .columns = 1};
  for (int place = 0; place < model->m; place++) {
    int j = symbol_index(sheet, VAR_MULTIPLIER, place);
    bool nonholonomic = !model_is_holonomic(model, j);
    sheet_add(sheet, SECTION_C_RATE, place, 0, nonholonomic ? changes[j] : written->violation_rate[j]);
    formula violation = simplify(sheet->simplifier, written->violation[j]);
    formula violation_rate = simplify(sheet->simplifier, written->violation_rate[j]);
    formula row = sheet->form == FORM_INDEX3 && !nonholonomic ? violation : violation_rate;
    if (form_is_index1(sheet->form)) row = simplify(sheet->simplifier, changes[j]);
    add_row(sheet, form_feeds_back(sheet->form) ? with_feedback(sheet, row, violation_rate, violation) : row);
  }
  if (sheet->form == FORM_GGL && model->m) add_second_multipliers(sheet);
}

/* Replaces the coordinates, rates and states by their starts. Time, the parameters and the inputs stay symbols. */
static rewriter *to_start(const sheet *sheet) {
  rewriter *made = rewriter_new(sheet->pool, sheet->graph, ON_MOVING);
  for (int i = 0; i < sheet->model->size; i++)
    map_set(&made->done, model_variable(sheet->model, sheet->graph, i), model_start(sheet->model, i).value);
  return made;
}

static void add_derivative(sheet *sheet, section_id id, rewriter *start, const node *force, variable_kind kind,
                           double sign) {
  int n = sheet->model->n;
  int columns = sheet->symbols[kind].count;
  int *places = NEW(sheet->pool, int, columns);
  for (int place = 0; place < columns; place++) places[symbol_index(sheet, kind, place)] = place;
  entry_list entries = expr_jacobian(sheet->pool, sheet->graph, force, n, ON(kind), NULL);
  for (int k = 0; k < entries.count; k++) {
    entry *each = &entries.items[k];
    *each = (entry){each->row, places[each->column], expr_scale(sheet->graph, sign, rewrite(start, each->value))};
  }
  sheet_add_matrix(sheet, id, n, columns, &entries);
}

/* With q'' = 0, as at an equilibrium. Forces may act through the rates of states and motions, so those are written out.
 */
void sheet_add_linear(sheet *sheet) {
  const equations *written = &sheet->model->written;
  rewriter *commanded = rewriter_new(sheet->pool, sheet->graph, ON(VAR_MOTION_ACCELERATION) | ON(VAR_STATE_RATE));
  commanded->definitions = sheet->definitions;
  const node *force = rewrite_all(commanded, sheet->pool, written->force, written->n);
  rewriter *start = to_start(sheet);
  entry_list mass = entries_rewrite(sheet->pool, &written->mass, start);
  sheet_add_matrix(sheet, SECTION_MASS, written->n, written->n, &mass);
  add_derivative(sheet, SECTION_DAMPING, start, force, VAR_RATE, -1);
  add_derivative(sheet, SECTION_STIFFNESS, start, force, VAR_COORDINATE, -1);
  add_derivative(sheet, SECTION_FORCING, start, force, VAR_INPUT, 1);
  node *left_over = rewrite_all(start, sheet->pool, force, written->n);
  for (int i = 0; i < written->n; i++) sheet_add(sheet, SECTION_IMBALANCE, i, 0, left_over[i]);
  int zeros = 0;
  while (zeros < written->n && sheet_value(sheet, SECTION_IMBALANCE, zeros, 0) == FORMULA_ZERO) zeros++;
  if (zeros == written->n) sheet->sections[SECTION_IMBALANCE] = (section){0};
  sheet_check_start(sheet, start, force);
}
