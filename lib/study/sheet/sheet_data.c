/* Prints a table or a spline as the call that the user wrote. The graph holds its present piece as the polynomial c0 +
 * u (c1 + u (c2 + u c3)), with u = x - origin. The same polynomial can be expanded about x itself. Then the origin is
 * x, so u = 0, and each cj is f's j-th derivative at x, over j!. Putting those in for the lookups leaves f(x), or the
 * derivative of it that the graph had. */
#include "study/sheet/sheet.h"

#include "base/number.h"

enum { ORDERS = 4 };

formula sheet_look_up(simplifier *simplifier, node lookup) {
  static const double factorials[ORDERS] = {1, 1, 2, 6};
  sheet *sheet = simplifier->context;
  const graph *graph = sheet->graph;
  node_record index = graph_at(graph, graph_at(graph, lookup).a);
  node piece = graph_is_constant(graph, index.a) ? index.b : index.a;
  double start = graph_value(graph, piece == index.a ? index.b : index.a);
  formula x = map_get(&simplifier->written, piece);
  for (int i = 0; i < sheet->model->mechanism->measured.count; i++) {
    const measured_column *column = &sheet->model->mechanism->measured.items[i];
    if (start == column->origins) return x;
    if (start < column->terms || start >= column->terms + (double)column->term_count * column->pieces) continue;
    int order = ((int)start - column->terms) / column->pieces;
    formula call = formula_call(sheet->algebra, CALL_DATA + ORDERS * i + order, &x, 1);
    return formula_scale(sheet->algebra, 1 / factorials[order], call);
  }
  fail(pool_trap(sheet->pool), CDAE_ERROR_MODEL, "the equations look up data that belongs to no table");
}

static bool can_differentiate_by(const sheet *sheet, formula x) {
  const unsigned kinds = ON(VAR_TIME) | ON(VAR_COORDINATE) | ON(VAR_RATE) | ON(VAR_STATE) | ON(VAR_PARAMETER);
  return formula_is(sheet->algebra, x, FORMULA_SYMBOL) &&
         graph_depends(sheet->graph, formula_at(sheet->algebra, x).tag, kinds);
}

/* `diff` differentiates only by a variable. So if the argument x is an expression, f'(x) is printed as diff(f(x + s),
 * s), with a new parameter s = 0, called a shift. */
void sheet_note_shift(sheet *sheet, formula f) {
  int function = formula_is(sheet->algebra, f, FORMULA_CALL) ? formula_at(sheet->algebra, f).tag - CALL_DATA : -1;
  if (function < 0 || function % ORDERS == 0 || can_differentiate_by(sheet, part_at(sheet->algebra, f, 0).of)) return;
  int index = sheet->symbols[VAR_SHIFT].count;
  sheet_add_symbol(sheet, VAR_SHIFT, index, string_format(sheet->pool, "%s0_%d", sheet->prefix, index + 1));
  sheet_add_formula(sheet, SECTION_SHIFTS,
                    (sheet_entry){index, 0, FORMULA_ZERO, LAST(sheet->symbols[VAR_SHIFT]).symbol});
  map_set(&sheet->shifts, f, index);
}

static void add_vector(text *out, const double *numbers, int count) {
  for (int i = 0; i < count; i++) {
    char digits[NUMBER_BYTES];
    number_print(digits, numbers[i]);
    text_format(out, "%s%s", i ? ", " : "[", digits);
  }
  text_add(out, "], ");
}

static void add_in_language(const sheet *sheet, text *out, formula call, const char *argument) {
  int function = formula_at(sheet->algebra, call).tag - CALL_DATA;
  const measured_column *column = &sheet->model->mechanism->measured.items[function / ORDERS];
  int shift = map_get(&sheet->shifts, call);
  const char *by = shift < 0 ? argument : sheet->symbols[VAR_SHIFT].items[shift].name;
  for (int i = 0; i < function % ORDERS; i++) text_add(out, "diff(");
  text_format(out, "%s(", column->function);
  if (column->points) {
    add_vector(out, column->x, column->points);
    add_vector(out, column->y, column->points);
  } else {
    text_format(out, "\"%s\", \"%s\", ", column->file, column->column);
  }
  text_add(out, argument);
  if (shift >= 0) text_format(out, " + %s", by);
  if (column->against) text_format(out, ", against = \"%s\"", column->against);
  text_add(out, ")");
  for (int i = 0; i < function % ORDERS; i++) text_format(out, ", %s)", by);
}

void sheet_spell_data(const speller *speller, text *out, formula call, const char *argument) {
  const sheet *sheet = speller->context;
  const mechanism *mechanism = sheet->model->mechanism;
  int function = formula_at(sheet->algebra, call).tag - CALL_DATA;
  int index = function / ORDERS;
  switch (speller->dialect) {
  case DIALECT_PYTHON: text_format(out, "piecewise(curves[%d], %d, %s)", index, function % ORDERS, argument); break;
  case DIALECT_MATLAB: text_format(out, "piecewise(curves{%d}, %d, %s)", index + 1, function % ORDERS, argument); break;
  case DIALECT_LATEX:
    text_add(out, "\\mathrm{");
    for (const char *at = mechanism->measured.items[index].column; *at; at++)
      if ((unsigned)((*at | 0x20) - 'a') < 26 || (*at >= '0' && *at <= '9')) text_bytes(out, at, 1);
    text_format(out, "}%.*s_{%d}(%s)", function % ORDERS, "'''", index + 1, argument);
    break;
  default: add_in_language(sheet, out, call, argument);
  }
}
