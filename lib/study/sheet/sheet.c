#include "study/sheet/sheet.h"

#include "expr/build.h"
#include <stdlib.h>

enum { USUAL_BUDGET = 8000000, MOST_MOTION_ROWS = 12, LONGEST_MOTION_ROW = 70 };

const section_style section_styles[SECTIONS] = {
    [SECTION_SHIFTS] = {"shifts", "What measured data are differentiated by", NULL, ARRAY_NAMED},
    [SECTION_LET] = {"let", "Named parts", NULL, ARRAY_NAMED},
    [SECTION_T] = {"T", "Energies, and the Lagrangian L = T - V", "T", ARRAY_SCALAR},
    [SECTION_V] = {"V", NULL, "V", ARRAY_SCALAR},
    [SECTION_L] = {"L", NULL, "L", ARRAY_SCALAR},
    [SECTION_D] = {"D", "Dissipation", "D", ARRAY_SCALAR},
    [SECTION_Q] = {"Q", "Generalized forces", "\\mathbf{Q}", ARRAY_VECTOR},
    [SECTION_OUTPUTS] = {"outputs", "Outputs", NULL, ARRAY_NAMED},
    [SECTION_INPUTS] = {"inputs", "Laws of the inputs", NULL, ARRAY_NAMED},
    [SECTION_RATES] = {"rates", "States and motions", NULL, ARRAY_NAMED},
    [SECTION_MOMENTUM] = {"momentum", "Momenta, dL/dq'", "\\frac{\\partial L}{\\partial #}", ARRAY_VECTOR},
    [SECTION_MOMENTUM_RATE] = {"momentum_rate", "Their time derivatives",
                               "\\frac{d}{dt}\\frac{\\partial L}{\\partial #}", ARRAY_VECTOR},
    [SECTION_GRADIENT] = {"gradient", "The gradient, dL/dq", "\\frac{\\partial L}{\\partial #}", ARRAY_VECTOR},
    [SECTION_M] = {"M", "The mass matrix of M q'' = b", "\\mathbf{M}", ARRAY_SYMMETRIC},
    [SECTION_B] = {"b", "The right side of M q'' = b", "\\mathbf{b}", ARRAY_VECTOR},
    [SECTION_C] = {"C", "Constraints, C = 0", "\\mathbf{C}", ARRAY_VECTOR},
    [SECTION_G] = {"G", "Their Jacobian, through which b holds the multipliers", "\\mathbf{G}", ARRAY_MATRIX},
    [SECTION_BIAS] = {"bias", "The bias of M v' + bias = forces", "\\mathbf{bias}", ARRAY_VECTOR},
    [SECTION_POSITION] = {"position", "Positions, 3 rows for each point", "\\mathbf{position}", ARRAY_VECTOR},
    [SECTION_ROTATION] = {"rotation", "Rotations of their bodies, 3 rows each", "\\mathbf{rotation}", ARRAY_MATRIX},
    [SECTION_J] = {"J", "Jacobians, 6 rows each: J v is the velocity, and then the angular velocity", "\\mathbf{J}",
                   ARRAY_MATRIX},
    [SECTION_MOTION] = {"motion", "M q'' = b, written out", NULL, ARRAY_NAMED},
    [SECTION_C_RATE] = {"C_rate", "The constraints' time derivative, C'", "\\dot{\\mathbf{C}}", ARRAY_VECTOR},
    [SECTION_R] = {"R", "", "\\mathbf{R}", ARRAY_VECTOR},
    [SECTION_CORRECTION] = {"correction", "What the second multipliers add: dq/dt = q' + correction",
                            "\\mathbf{correction}", ARRAY_VECTOR},
    [SECTION_MASS] = {"mass", "About the start, with q'' = 0: mass δq'' + damping δq' + stiffness δq = forcing δu",
                      "\\mathbf{M}^{0}", ARRAY_SYMMETRIC},
    [SECTION_DAMPING] = {"damping", "Damping", "\\mathbf{D}^{0}", ARRAY_MATRIX},
    [SECTION_STIFFNESS] = {"stiffness", "Stiffness", "\\mathbf{K}^{0}", ARRAY_MATRIX},
    [SECTION_FORCING] = {"forcing", "Forcing, with a column for each input", "\\mathbf{F}^{0}", ARRAY_MATRIX},
    [SECTION_IMBALANCE] = {"imbalance", "The force at the start, which is 0 at an equilibrium", "\\mathbf{b}^{0}",
                           ARRAY_VECTOR},
    [SECTION_CONDITION] = {"condition", NULL, NULL, ARRAY_VECTOR},
    [SECTION_SIDE] = {"side", NULL, NULL, ARRAY_VECTOR},
    [SECTION_BOUNCE] = {"bounce", NULL, NULL, ARRAY_VECTOR},
    [SECTION_FRICTION] = {"friction", NULL, NULL, ARRAY_VECTOR},
    [SECTION_LIMIT] = {"limit", NULL, NULL, ARRAY_VECTOR},
    [SECTION_STATIC_LIMIT] = {"static_limit", NULL, NULL, ARRAY_VECTOR},
    [SECTION_WHEN] = {"when", NULL, NULL, ARRAY_VECTOR},
    [SECTION_PERIOD] = {"period", NULL, NULL, ARRAY_VECTOR},
    [SECTION_SETS] = {"sets", NULL, NULL, ARRAY_NAMED},
    [SECTION_SET_BLOCK] = {"set_block", NULL, NULL, ARRAY_VECTOR},
    [SECTION_PARAMETERS] = {"parameters", "Parameters", NULL, ARRAY_NAMED},
    [SECTION_DISCRETE] = {"discrete", "Discrete values, at the start", NULL, ARRAY_NAMED},
    [SECTION_NOISE] = {"noise", NULL, NULL, ARRAY_NAMED}};

void sheet_add_formula(sheet *sheet, section_id id, sheet_entry entry) {
  section *section = &sheet->sections[id];
  array_kind kind = section_styles[id].kind;
  bool is_matrix = kind == ARRAY_MATRIX || kind == ARRAY_SYMMETRIC;
  if (!is_matrix || entry.value != FORMULA_ZERO) PUSH(sheet->pool, section->entries, entry);
  if (is_matrix) return;
  section->present = true;
  section->rows = section->entries.count;
  section->columns = 1;
}

void sheet_add(sheet *sheet, section_id id, int row, int column, node value) {
  sheet_add_formula(sheet, id, (sheet_entry){row, column, simplify(sheet->simplifier, value), NO_FORMULA});
}

static int by_place(const void *left, const void *right) {
  const sheet_entry *a = left;
  const sheet_entry *b = right;
  return a->row != b->row ? a->row - b->row : a->column - b->column;
}

/* A symmetric one is given by its lower triangle. */
void sheet_add_matrix(sheet *sheet, section_id id, int rows, int columns, const entry_list *entries) {
  section *made = &sheet->sections[id];
  *made = (section){true, rows, columns, {0}, 0};
  bool turned = section_styles[id].kind == ARRAY_SYMMETRIC;
  for (int k = 0; k < entries->count; k++) {
    entry each = entries->items[k];
    sheet_add(sheet, id, turned ? each.column : each.row, turned ? each.row : each.column, each.value);
  }
  if (made->entries.count) qsort(made->entries.items, (size_t)made->entries.count, sizeof(sheet_entry), by_place);
}

formula sheet_value(const sheet *sheet, section_id id, int row, int column) {
  const section *section = &sheet->sections[id];
  if (row < 0 || row >= section->rows || column < 0 || column >= section->columns) return NO_FORMULA;
  if (section->entries.count == 0) return FORMULA_ZERO;
  bool turned = section_styles[id].kind == ARRAY_SYMMETRIC && row > column;
  sheet_entry place = {.row = turned ? column : row, .column = turned ? row : column};
  const sheet_entry *found =
      bsearch(&place, section->entries.items, (size_t)section->entries.count, sizeof place, by_place);
  return found ? found->value : FORMULA_ZERO;
}

static void add_vector(sheet *sheet, section_id id, const node *values, int count) {
  sheet->sections[id] = (section){.present = true, .columns = 1};
  for (int i = 0; i < count; i++) sheet_add(sheet, id, i, 0, values[i]);
}

static void add_constraints(sheet *sheet) {
  const cdae_model *model = sheet->model;
  int *places = NEW(sheet->pool, int, model->m);
  node *values = NEW(sheet->pool, node, model->m);
  for (int place = 0; place < model->m; place++) {
    int j = symbol_index(sheet, VAR_MULTIPLIER, place);
    places[j] = place;
    values[place] = model->mechanism->constraints.items[j].value;
  }
  add_vector(sheet, SECTION_C, values, model->m);
  entry_list jacobian = {0};
  for (int k = 0; k < model->written.jacobian.count; k++) {
    entry each = model->written.jacobian.items[k];
    PUSH(sheet->pool, jacobian, (entry){places[each.row], each.column, each.value});
  }
  sheet_add_matrix(sheet, SECTION_G, model->m, model->n, &jacobian);
}

static void add_dynamics(sheet *sheet) {
  const equations *written = &sheet->model->written;
  sheet_add_matrix(sheet, SECTION_M, written->n, written->n, &written->mass);
  node *b = CLONE(sheet->pool, node, written->force, written->n);
  const node *z = variables_of(sheet->pool, sheet->graph, VAR_MULTIPLIER, 0, written->m);
  entries_multiply(sheet->graph, &written->jacobian, true, z, b);
  add_vector(sheet, SECTION_B, b, written->n);
  add_vector(sheet, SECTION_Q, written->applied, written->n);
}

/* L keeps the terms of T and V, so that the reader finds them again. */
static void add_energies(sheet *sheet) {
  const cdae_model *model = sheet->model;
  sheet_add(sheet, SECTION_V, 0, 0, model->written.potential);
  sheet_add(sheet, SECTION_T, 0, 0, model->written.kinetic);
  formula lagrangian =
      formula_plus(sheet->algebra, sheet_value(sheet, SECTION_T, 0, 0), -1, sheet_value(sheet, SECTION_V, 0, 0));
  sheet_add_formula(sheet, SECTION_L, (sheet_entry){0, 0, lagrangian, NO_FORMULA});
  if (model->mechanism->dissipation.count) sheet_add(sheet, SECTION_D, 0, 0, model->written.dissipation);
}

static void add_steps(sheet *sheet) {
  const equations *written = &sheet->model->written;
  add_vector(sheet, SECTION_MOMENTUM, written->momentum, written->n);
  tangent *in_time = tangent_in_time(sheet->pool, sheet->graph, true);
  for (int i = 0; i < written->n; i++)
    sheet_add(sheet, SECTION_MOMENTUM_RATE, i, 0, tangent_of(in_time, written->momentum[i]));
  node lagrangian = expr_sub(sheet->graph, written->kinetic, written->potential);
  add_vector(sheet, SECTION_GRADIENT,
             expr_gradient(sheet->pool, sheet->graph, &lagrangian, NULL, 1, VAR_COORDINATE, written->n), written->n);
}

static node definition_of(const mechanism *mechanism, graph *graph, variable_kind kind, int i) {
  switch (kind) {
  case VAR_PARAMETER: return mechanism->parameters.items[i].value;
  case VAR_DISCRETE: return mechanism->discretes.items[i].start;
  case VAR_DRAW: return NODE_ZERO; /* its mean */
  case VAR_STATE_RATE: return mechanism->states.items[i].rate;
  case VAR_MOTION_ACCELERATION: return mechanism->motions.items[i].rate;
  case VAR_OUTPUT: return mechanism->outputs.items[i].value;
  default: {
    const input *each = &mechanism->inputs.items[i];
    if (each->low == NO_NODE) return each->law;
    return expr_min(graph, expr_max(graph, each->law, each->low), each->high);
  }
  }
}

static void add_definitions(sheet *sheet, section_id id, variable_kind kind) {
  sheet->sections[id].present = true;
  sheet->sections[id].columns = 1;
  for (int place = 0; place < sheet->symbols[kind].count; place++) {
    sheet_symbol each = sheet->symbols[kind].items[place];
    joint_space *joints = sheet->joints;
    node value = definition_of(sheet->model->mechanism, joints ? joints->text->graph : sheet->graph, kind,
                               symbol_index(sheet, kind, place));
    if (joints) value = joint_space_take(joints, value);
    map_set(&sheet->definitions, each.variable, value);
    formula simple = simplify(sheet->simplifier, value);
    sheet_add_formula(sheet, id, (sheet_entry){sheet->sections[id].rows, 0, simple, each.symbol});
  }
}

/* Writes out the rows of M q'' = b, but only if all are short, since they add nothing to M and b. */
static void add_motion(sheet *sheet) {
  algebra *algebra = sheet->algebra;
  int n = sheet->model->n;
  for (int i = 0; i < n && n <= MOST_MOTION_ROWS; i++) {
    formula left = FORMULA_ZERO;
    for (int k = 0; k < n; k++) {
      formula acceleration = sheet->symbols[VAR_ACCELERATION].items[k].symbol;
      left =
          formula_plus(algebra, left, 1, formula_times(algebra, sheet_value(sheet, SECTION_M, i, k), acceleration, 1));
    }
    formula right = sheet_value(sheet, SECTION_B, i, 0);
    if (formula_size(algebra, left) + formula_size(algebra, right) > LONGEST_MOTION_ROW) {
      sheet->sections[SECTION_MOTION] = (section){0};
      return;
    }
    sheet_add_formula(sheet, SECTION_MOTION, (sheet_entry){i, 0, right, left});
  }
}

static form form_named(trap *trap, const char *name) {
  options chosen = options_default();
  if (name) options_set(trap, &chosen, "form", name);
  return name ? chosen.form : FORM_COUNT;
}

static void add_sections(sheet *sheet, sheet_options options) {
  add_constraints(sheet);
  add_dynamics(sheet);
  add_energies(sheet);
  add_definitions(sheet, SECTION_RATES, VAR_STATE_RATE);
  add_definitions(sheet, SECTION_RATES, VAR_MOTION_ACCELERATION);
  if (options.linear) sheet_add_linear(sheet);
  if (options.steps) add_steps(sheet);
  if (options.form) sheet_add_form(sheet);
  add_definitions(sheet, SECTION_OUTPUTS, VAR_OUTPUT);
  sheet_add_events(sheet);
  add_motion(sheet);
}

/* Simplifying has a budget of work. The sections that are usually short are added first, so that a long one cannot use
 * it up before them. */
sheet *sheet_new(pool *pool, const cdae_model *model, sheet_options options) {
  if (options.joint_space && (options.form || options.steps || options.linear))
    fail(pool_trap(pool), CDAE_ERROR_USAGE, "the equations in joint space have no form, steps or linear sections");
  if (options.linear) model_refuse_events(model, pool_trap(pool), false, "the linear equations in symbols");
  joint_space *joints = options.joint_space ? joint_space_new(pool, model, options.points) : NULL;
  model = joints ? joints->model : model_absolute(model, pool_trap(pool));
  sheet *made = NEW(pool, sheet, 1);
  *made = (sheet){pool,
                  model,
                  joints ? joints->graph : graph_copy(pool, model->graph),
                  algebra_new(pool),
                  .definitions.pool = pool,
                  .shifts.pool = pool,
                  .joints = joints};
  made->form = form_named(pool_trap(pool), options.form);
  if (options.linear && model->m)
    fail(pool_trap(pool), CDAE_ERROR_USAGE,
         "the linear equations in symbols need a model with no constraint\n`cdae linearize` gives them in numbers for "
         "any model");
  made->simplifier = simplifier_new(pool, made->graph, made->algebra, options.budget ? options.budget : USUAL_BUDGET);
  made->simplifier->look_up = sheet_look_up;
  made->simplifier->context = made;
  sheet_make_symbols(made);
  add_definitions(made, SECTION_PARAMETERS, VAR_PARAMETER);
  if (model->mechanism->discretes.count) add_definitions(made, SECTION_DISCRETE, VAR_DISCRETE);
  if (model->mechanism->draws.count) add_definitions(made, SECTION_NOISE, VAR_DRAW);
  add_definitions(made, SECTION_INPUTS, VAR_INPUT);
  if (joints)
    sheet_add_joint_space(made);
  else
    add_sections(made, options);
  sheet_name_parts(made);
  sheet_count_operations(made);
  return made;
}
