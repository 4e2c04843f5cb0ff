/* A sheet as a Python or a MATLAB function. The model's names become local variables, and results go into one record,
 * so neither can hide the other. */
#include "report/equations.h"

#include "base/number.h"
#include "base/real.h"
#include "study/sheet/sheet.h"

typedef struct {
  pool *pool;
  FILE *out;
  const sheet *sheet;
  speller *speller;
  bool python;
  node_map written; /* formulas whose named parts have their lines */
} program;

static PRINTF_LIKE(2, 3) void statement(const program *program, const char *format, ...) {
  text line = {.pool = program->pool};
  va_list arguments;
  va_start(arguments, format);
  text_format_list(&line, format, arguments);
  va_end(arguments);
  fprintf(program->out, program->python ? "    %s\n" : "  %s;\n", line.items);
}

/* Writes first the named parts that it needs. */
static const char *expression(program *program, formula value) {
  const speller *speller = program->speller;
  int_list order = {0};
  formula_walk(program->sheet->algebra, value, &program->written, &order);
  for (int i = 0; i < order.count; i++)
    if (speller->names[order.items[i]] && !formula_is(speller->algebra, order.items[i], FORMULA_SYMBOL))
      statement(program, "%s = %s", speller->names[order.items[i]], spell(program->speller, order.items[i], true));
  return spell(program->speller, value, false);
}

static const char *identifier(const program *program, sheet_symbol symbol) {
  return program->speller->names[symbol.symbol];
}

static const char *element(const program *program, const char *array, int index) {
  return string_format(program->pool, program->python ? "%s[%d]" : "%s(%d)", array, index + !program->python);
}

typedef struct {
  const char *name;
  variable_kind kinds[2];
} argument;

static const argument vectors[] = {{"coordinates", {VAR_COORDINATE, VAR_UNDEFINED}},
                                   {"rates", {VAR_RATE, VAR_UNDEFINED}},
                                   {"multipliers", {VAR_MULTIPLIER, VAR_SECOND_MULTIPLIER}},
                                   {"inputs", {VAR_INPUT, VAR_UNDEFINED}},
                                   {"states", {VAR_STATE, VAR_MOTION}},
                                   {"accelerations", {VAR_ACCELERATION, VAR_UNDEFINED}}};

static symbol_list symbols_of(const program *program, const argument *argument) {
  symbol_list all = {0};
  for (int k = 0; k < 2; k++) {
    const symbol_list *some = &program->sheet->symbols[argument->kinds[k]];
    for (int i = 0; i < some->count; i++) PUSH(program->pool, all, some->items[i]);
  }
  return all;
}

static void write_help(const program *program) {
  const char *margin = program->python ? "    " : "  % ";
  fprintf(program->out, "%s%sThe equations of motion %s, at one state. Written by cdae.\n%s\n", margin,
          program->python ? "\"\"\"" : "", program->sheet->joints ? "M v' + bias = forces" : "M q'' = b, C = 0",
          program->python ? "" : "  %");
  for (int i = 0; i < COUNT_OF(vectors); i++) {
    symbol_list all = symbols_of(program, &vectors[i]);
    text list = {.pool = program->pool};
    for (int k = 0; k < all.count; k++) text_add_listed(&list, identifier(program, all.items[k]), k, all.count);
    if (all.count) fprintf(program->out, "%s%s: %s\n", margin, vectors[i].name, list.items);
  }
  const section *sections = program->sheet->sections;
  if (sections[SECTION_SIDE].present)
    fprintf(program->out, "%sA contact's row has C = 0 only while it is closed; see condition, side and friction.\n",
            margin);
  if (sections[SECTION_DISCRETE].present || sections[SECTION_NOISE].present)
    fprintf(program->out, "%sDiscrete values have their starts, and noise is 0, unless `parameters` gives them.\n",
            margin);
  fprintf(program->out, "%sAn argument that is left out%s is zero, but inputs then follow their laws.\n", margin,
          program->python ? "" : " or empty");
  fprintf(program->out, "%s`parameters` is a %s of those to change, by the names below.\n%s", margin,
          program->python ? "dict" : "struct", program->python ? "    \"\"\"\n" : "");
}

static void write_arguments(const program *program) {
  for (int i = 0; i < COUNT_OF(vectors); i++) {
    const char *name = vectors[i].name;
    symbol_list all = symbols_of(program, &vectors[i]);
    bool has_laws = vectors[i].kinds[0] == VAR_INPUT;
    if (!program->python && i > 1) fprintf(program->out, "  if nargin < %d, %s = []; end\n", i + 2, name);
    if (has_laws && program->python)
      statement(program, "inputs = None if inputs is None else column(inputs, %d, \"inputs\")", all.count);
    else if (has_laws)
      fprintf(program->out, "  if ~isempty(inputs), inputs = column(inputs, %d, 'inputs'); end\n", all.count);
    else
      statement(program, program->python ? "%s = column(%s, %d, \"%s\")" : "%s = column(%s, %d, '%s')", name, name,
                all.count, name);
    for (int k = 0; k < all.count && !has_laws; k++)
      statement(program, "%s = %s", identifier(program, all.items[k]), element(program, name, k));
  }
}

static void write_parameter(const program *program, const char *name, const char *usual) {
  if (program->python)
    statement(program, "%s = np.float64(given.pop(\"%s\", %s))", name, name, usual);
  else
    statement(program, "[%s, parameters] = given(parameters, '%s', %s)", name, name, usual);
}

static void write_definition(program *program, section_id id, const sheet_entry *entry) {
  const char *name = program->speller->names[entry->left];
  const char *value = expression(program, entry->value);
  const char *chosen = element(program, "inputs", entry->row);
  if (id >= SECTION_PARAMETERS)
    write_parameter(program, name, value);
  else if (id == SECTION_RATES)
    statement(program, "%s = %s", name, value);
  else if (program->python)
    statement(program, "%s = np.float64(%s if inputs is None else %s)", name, value, chosen);
  else
    fprintf(program->out, "  if isempty(inputs), %s = %s; else, %s = %s; end\n", name, value, name, chosen);
}

/* Parameters, inputs and the rates of states, each after those that it uses. Discrete values and noise are given as
 * parameters are. */
static void write_definitions(program *program) {
  static const section_id defined[] = {SECTION_PARAMETERS, SECTION_INPUTS, SECTION_RATES, SECTION_DISCRETE,
                                       SECTION_NOISE};
  const sheet *sheet = program->sheet;
  node_list variables = {0};
  node_map places = {.pool = program->pool};
  for (int k = 0; k < COUNT_OF(defined); k++) {
    for (int i = 0; i < sheet->sections[defined[k]].rows; i++) {
      PUSH(program->pool, variables, formula_at(sheet->algebra, sheet->sections[defined[k]].entries.items[i].left).tag);
      map_set(&places, LAST(variables), i * COUNT_OF(defined) + k);
    }
  }
  walk walk = {.pool = program->pool, .mask = ON_ANYTHING, .definitions = &sheet->definitions};
  walk_from(&walk, sheet->graph, variables.items, variables.count);
  for (int i = 0; variables.count && i < walk.order.count; i++) {
    int place = map_get(&places, walk.order.items[i]);
    if (place < 0) continue;
    section_id id = defined[place % COUNT_OF(defined)];
    write_definition(program, id, &sheet->sections[id].entries.items[place / COUNT_OF(defined)]);
  }
  for (int i = 0; i < sheet->symbols[VAR_GAIN].count; i++)
    write_parameter(program, identifier(program, sheet->symbols[VAR_GAIN].items[i]), "0");
  fputs(program->python
            ? "    if given:\n        raise KeyError(\"the model has no parameter \" + \", \".join(given))\n"
            : "  given_names = fieldnames(parameters);\n"
              "  if ~isempty(given_names), error('the model has no parameter %s', given_names{1}); end\n",
        program->out);
}

static const char *place_of(const program *program, const char *array, int row, int column, bool is_matrix) {
  if (!is_matrix) return element(program, array, row);
  return string_format(program->pool, program->python ? "%s[%d, %d]" : "%s(%d, %d)", array, row + !program->python,
                       column + !program->python);
}

static void write_section(program *program, section_id id) {
  const section *section = &program->sheet->sections[id];
  array_kind kind = section_styles[id].kind;
  bool is_matrix = kind == ARRAY_MATRIX || kind == ARRAY_SYMMETRIC;
  const char *array = string_format(program->pool, program->python ? "out[\"%s\"]" : "out.%s", section_styles[id].key);
  if (kind == ARRAY_SCALAR) {
    const char *value = expression(program, section->entries.items[0].value);
    statement(program, program->python ? "%s = np.float64(%s)" : "%s = %s", array, value);
    return;
  }
  if (program->python && !is_matrix)
    statement(program, "%s = np.zeros(%d)", array, section->rows);
  else
    statement(program, program->python ? "%s = np.zeros((%d, %d))" : "%s = zeros(%d, %d)", array, section->rows,
              section->columns);
  for (int i = 0; i < section->entries.count; i++) {
    sheet_entry entry = section->entries.items[i];
    formula value = id == SECTION_INPUTS || id == SECTION_RATES ? entry.left : entry.value;
    const char *place = place_of(program, array, entry.row, entry.column, is_matrix);
    if (value != FORMULA_ZERO) statement(program, "%s = %s", place, expression(program, value));
    if (kind == ARRAY_SYMMETRIC && entry.row != entry.column)
      statement(program, "%s = %s", place_of(program, array, entry.column, entry.row, true), place);
  }
}

/* A row for each piece: its origin, and its terms by rising power. The origins after the first are the knots. */
static void write_curves(const program *program) {
  const mechanism *mechanism = program->sheet->model->mechanism;
  const double *data = program->sheet->graph->data.items;
  fputs(program->python ? "curves = []\n" : "  persistent curves\n  if isempty(curves)\n", program->out);
  for (int i = 0; i < mechanism->measured.count; i++) {
    const measured_column *column = &mechanism->measured.items[i];
    fputs(program->python ? "curves.append(np.array([\n" : "    curves{end + 1} = [\n", program->out);
    for (int piece = 0; piece < column->pieces; piece++) {
      for (int j = -1; j < column->term_count; j++) {
        char digits[NUMBER_BYTES];
        number_print(digits, data[j < 0 ? column->origins + piece : column->terms + j * column->pieces + piece]);
        fprintf(program->out, "%s%s", j >= 0 ? ", " : program->python ? "    [" : "      ", digits);
      }
      fputs(program->python ? "],\n" : "\n", program->out);
    }
    fputs(program->python ? "]))\n" : "    ];\n", program->out);
  }
  fputs(program->python ? "\n\n" : "  end\n", program->out);
}

static const char python_column[] =
    "def column(values: Optional[ArrayLike], count: int, name: str) -> NDArray[np.float64]:\n"
    "    array = np.zeros(count) if values is None else np.asarray(values, dtype=np.float64).ravel()\n"
    "    if array.size != count:\n"
    "        raise ValueError(f\"{name} must have {count} numbers, not {array.size}\")\n"
    "    return array\n\n\n";

static const char python_piecewise[] = "def piecewise(curve: NDArray[np.float64], order: int, x: Any) -> Any:\n"
                                       "    piece = curve[np.searchsorted(curve[1:, 0], x, side=\"right\")]\n"
                                       "    return np.polyval(np.polyder(piece[:0:-1], order), x - piece[0])\n\n\n";

/* The languages' own mod rounds otherwise than a run does: np.mod(1, 0.1) is nearly 0.1 where a run gives 0, and
 * MATLAB's mod(0.3, 0.1) is 0 where a run gives nearly 0.1. So the printed code defines its own. */
static const char python_modulo[] = "def modulo(a: Any, b: Any) -> Any:\n"
                                    "    return np.clip(a - b*np.floor(a/b), np.minimum(b, 0), np.maximum(b, 0))\n\n\n";

static const char matlab_modulo[] = "\nfunction rest = modulo(a, b)\n"
                                    "  rest = min(max(a - b*floor(a/b), min(b, 0)), max(b, 0));\n"
                                    "end\n";

static bool calls_mod(const algebra *algebra) {
  for (formula f = 0; f < algebra->records.count; f++)
    if (formula_calls(algebra, f, CALL_MOD)) return true;
  return false;
}

/* A run takes each switch on time just after t, so that it has its new value at the instant where it changes, however
 * that instant is rounded. Moving t itself changes everything else by rounding only. */
static void write_instant(const program *program) {
  const graph *graph = program->sheet->model->graph;
  node n = 0;
  while (n < graph->nodes.count && !(op_is_switch(graph_op(graph, n)) && graph_depends(graph, n, ON(VAR_TIME)))) n++;
  if (n == graph->nodes.count) return;
  fprintf(program->out, "%s As in a run, what jumps at this very time has its new value.\n",
          program->python ? "    #" : "  %");
  statement(program, "t = t + %.17g*%sabs(t) + %g", INSTANT, program->python ? "np." : "", FIRST_INSTANT);
}

static const char matlab_helpers[] = "\nfunction array = column(array, count, name)\n"
                                     "  if isempty(array), array = zeros(count, 1); end\n"
                                     "  if numel(array) ~= count, error('%s must have %d numbers', name, count); end\n"
                                     "  array = double(array(:));\n"
                                     "end\n"
                                     "\nfunction [value, rest] = given(rest, name, value)\n"
                                     "  if isfield(rest, name)\n"
                                     "    value = double(rest.(name));\n"
                                     "    rest = rmfield(rest, name);\n"
                                     "  end\n"
                                     "end\n"
                                     "\nfunction value = pick(condition, value, other)\n"
                                     "  if ~condition, value = other; end\n"
                                     "end\n";

static const char matlab_piecewise[] = "\nfunction y = piecewise(curve, order, x)\n"
                                       "  piece = curve(1 + sum(curve(2:end, 1) <= x), :);\n"
                                       "  terms = piece(end:-1:2);\n"
                                       "  for k = 1:order, terms = polyder(terms); end\n"
                                       "  y = polyval(terms, x - piece(1));\n"
                                       "end\n";

static void write_python_head(const program *program, bool has_data) {
  fputs("from typing import Any, Optional\n\nimport numpy as np\nfrom numpy.typing import ArrayLike, NDArray\n\n\n",
        program->out);
  fputs(python_column, program->out);
  if (calls_mod(program->sheet->algebra)) fputs(python_modulo, program->out);
  if (has_data) fputs(python_piecewise, program->out);
  if (has_data) write_curves(program);
  fputs("def equations(t: float, coordinates: ArrayLike, rates: ArrayLike, multipliers: Optional[ArrayLike] = None,\n"
        "              inputs: Optional[ArrayLike] = None, states: Optional[ArrayLike] = None,\n"
        "              accelerations: Optional[ArrayLike] = None,\n"
        "              parameters: Optional[dict[str, float]] = None) -> dict[str, Any]:\n",
        program->out);
  write_help(program);
  statement(program, "t = np.float64(t)");
  statement(program, "given = dict(parameters or {})");
  statement(program, "out: dict[str, Any] = {}");
}

/* MATLAB calls a function by its file's name. */
static void write_matlab_head(const program *program, bool has_data, const char *path) {
  const char *name = !path ? "" : strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  int length = (int)strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
  names reserved = spell_reserved(program->pool, DIALECT_MATLAB);
  bool usable =
      length && !strchr("0123456789_", *name) && name[length] == '.' && names_find(&reserved, name, length) < 0;
  fprintf(program->out,
          "function out = %s(t, coordinates, rates, multipliers, inputs, states, accelerations, parameters)\n",
          usable ? string_copy(program->pool, name, length) : "equations");
  write_help(program);
  if (has_data) write_curves(program);
  fputs("  if nargin < 8 || isempty(parameters), parameters = struct(); end\n", program->out);
}

void equations_write_program(pool *pool, FILE *out, const sheet *sheet, dialect dialect, const char *path) {
  program program = {pool, out, sheet, sheet_speller(pool, sheet, dialect), dialect == DIALECT_PYTHON, {.pool = pool}};
  bool has_data = sheet->model->mechanism->measured.count > 0;
  if (program.python)
    write_python_head(&program, has_data);
  else
    write_matlab_head(&program, has_data, path);
  write_instant(&program);
  write_arguments(&program);
  write_definitions(&program);
  for (section_id id = SECTION_T; id < SECTION_PARAMETERS; id++)
    if (sheet->sections[id].present && id != SECTION_MOTION) write_section(&program, id);
  fputs(program.python ? "    return out\n" : "end\n", out);
  if (!program.python) fprintf(out, "%s%s", matlab_helpers, has_data ? matlab_piecewise : "");
  if (!program.python && calls_mod(sheet->algebra)) fputs(matlab_modulo, out);
}
