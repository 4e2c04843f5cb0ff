/* A sheet as lines for people. */
#include "report/equations.h"
#include "study/sheet/sheet.h"

enum { MOST_LISTED = 40, WIDEST_MATRIX = 10, WIDEST_MATRIX_ROW = 26, TALLEST_MATRIX = 12 };

typedef struct {
  pool *pool;
  const sheet *sheet;
  speller *speller;
  bool latex;
  int most;
  typeset_list lines;
} layout_job;

static void add_line(layout_job *job, const char *caption, const char *line) {
  PUSH(job->pool, job->lines, (typeset_line){caption, line});
}

static bool is_taken(const sheet *sheet, const char *name) { return model_find(sheet->model, name).count > 0; }

static void add_unknowns(layout_job *job, const char *caption, const char *letter, variable_kind kind) {
  const symbol_list *symbols = &job->sheet->symbols[kind];
  if (symbols->count == 0) return;
  text list = {.pool = job->pool};
  for (int i = 0; i < symbols->count && i < MOST_LISTED; i++)
    text_format(&list, "%s%s",
                !i           ? ""
                : job->latex ? ",\\allowbreak\\ "
                             : ", ",
                spell(job->speller, symbols->items[i].symbol, false));
  if (symbols->count > MOST_LISTED) text_add(&list, job->latex ? ",\\ \\dots" : ", ...");
  if (job->latex)
    add_line(job, caption, string_format(job->pool, "\\mathbf{%s} = (%s)", letter, list.items));
  else
    add_line(job, string_format(job->pool, "%s: %s = [%s]", caption, letter, list.items), NULL);
}

static const char *form_caption(const layout_job *job) {
  static const char *const meanings[FORM_COUNT] = {
      [FORM_INDEX3] = "R is C",
      [FORM_INDEX2] = "R is C'",
      [FORM_INDEX1] = "R is C''",
      [FORM_BAUMGARTE] = "R is C'' + 2 alpha C' + beta^2 C",
      [FORM_PROJECTED] = "R is C''; each step ends on C = 0 and C' = 0",
      [FORM_BAUMGARTE_PROJECTED] = "R is C'' + 2 alpha C' + beta^2 C; each step ends on C = 0 and C' = 0",
      [FORM_GGL] = "R is C' and then C"};
  const cdae_model *model = job->sheet->model;
  bool on_rates = false;
  for (int j = 0; j < model->m; j++) on_rates |= !model_is_holonomic(model, j);
  return string_format(job->pool, "The form %s is M q'' = b with R = 0, where %s%s%s", form_names[job->sheet->form],
                       meanings[job->sheet->form], on_rates ? "; a constraint on rates counts as its own C'" : "",
                       model->mechanism->contacts.count ? "; a contact's row counts only while it is closed" : "");
}

static const char *caption_of(const layout_job *job, section_id id, bool whole) {
  section_style style = section_styles[id];
  if (id == SECTION_R) return form_caption(job);
  if (!style.caption) return NULL;
  const char *caption =
      id == SECTION_M && job->sheet->joints ? "The mass matrix of M v' + bias = forces" : style.caption;
  if (id == SECTION_C && job->sheet->sections[SECTION_SIDE].present)
    caption = "Constraints, C = 0 unless a law below says otherwise";
  if (id >= SECTION_M && id <= SECTION_G) {
    long count = job->sheet->sections[id].operations;
    caption = string_format(job->pool, "%s (%ld operation%s)", caption, count, count == 1 ? "" : "s");
  }
  if (whole || (style.kind != ARRAY_MATRIX && style.kind != ARRAY_SYMMETRIC)) return caption;
  if (job->sheet->sections[id].entries.count == 0) return string_format(job->pool, "%s: zero", caption);
  return string_format(job->pool, "%s; %szeros are left out", caption,
                       style.kind == ARRAY_SYMMETRIC ? "the lower triangle and " : "");
}

/* The symbol of a section. T, V, L or D is set in script type if the model has a name of that letter too. */
static const char *latex_symbol(const layout_job *job, section_id id, int row) {
  const sheet *sheet = job->sheet;
  text made = {.pool = job->pool};
  bool has_energy = section_styles[id].kind == ARRAY_SCALAR || strchr(section_styles[id].latex, '#');
  for (const char *at = section_styles[id].latex; *at; at++) {
    char letter[2] = {*at};
    if (*at == '#')
      text_add(&made,
               spell(job->speller, sheet->symbols[id == SECTION_GRADIENT ? VAR_COORDINATE : VAR_RATE].items[row].symbol,
                     false));
    else
      text_format(&made, has_energy && strchr("TVLD", *at) && is_taken(sheet, letter) ? "\\mathcal{%s}" : "%s", letter);
  }
  return made.items;
}

static const char *left_side(const layout_job *job, section_id id, const sheet_entry *entry) {
  section_style style = section_styles[id];
  if (style.kind == ARRAY_NAMED)
    return string_format(job->pool, "%s%s",
                         job->latex               ? ""
                         : id == SECTION_DISCRETE ? "discrete "
                         : id == SECTION_LET      ? "let "
                         : id == SECTION_SHIFTS   ? "param "
                                                  : "",
                         spell(job->speller, entry->left, false));
  const char *symbol = job->latex ? latex_symbol(job, id, entry->row) : style.key;
  if (style.kind == ARRAY_SCALAR || (job->latex && strchr(style.latex, '#'))) return symbol;
  if (style.kind == ARRAY_VECTOR)
    return string_format(job->pool, job->latex ? "%s_{%d}" : "%s[%d]", symbol, entry->row + 1);
  return string_format(job->pool, job->latex ? "%s_{%d,%d}" : "%s[%d][%d]", symbol, entry->row + 1, entry->column + 1);
}

/* Whether it fits a line as one array. A column is as wide as its widest entry. */
static bool is_compact(const layout_job *job, section_id id) {
  const section *section = &job->sheet->sections[id];
  array_kind kind = section_styles[id].kind;
  if (!job->latex || (kind != ARRAY_MATRIX && kind != ARRAY_SYMMETRIC)) return false;
  if (section->columns > WIDEST_MATRIX || section->rows > TALLEST_MATRIX) return false;
  long width = 0;
  for (int column = 0; column < section->columns; column++) {
    int widest = 0;
    for (int row = 0; row < section->rows; row++) {
      int size = formula_size(job->sheet->algebra, sheet_value(job->sheet, id, row, column));
      if (size > widest) widest = size;
    }
    width += 1 + widest;
  }
  return width <= WIDEST_MATRIX_ROW;
}

static const char *as_array(const layout_job *job, section_id id) {
  const section *section = &job->sheet->sections[id];
  text made = {.pool = job->pool};
  text_format(&made, "%s = \\begin{bmatrix}", section_styles[id].latex);
  for (int row = 0; row < section->rows; row++)
    for (int column = 0; column < section->columns; column++)
      text_format(&made, "%s%s",
                  column ? " & "
                  : row  ? " \\\\[3pt] "
                         : "",
                  spell(job->speller, sheet_value(job->sheet, id, row, column), false));
  text_add(&made, "\\end{bmatrix}");
  return made.items;
}

const char *equations_rest(pool *pool, int count) {
  return string_format(pool, "and %d more, which cdae equations prints as text, or with -o FILE.tex", count);
}

static void add_section(layout_job *job, section_id id) {
  const section *section = &job->sheet->sections[id];
  if (section->rows == 0 || section->columns == 0) return;
  if (is_compact(job, id)) {
    add_line(job, caption_of(job, id, true), as_array(job, id));
    return;
  }
  const char *caption = caption_of(job, id, false);
  int shown = 0;
  int left_out = 0;
  for (int i = 0; i < section->entries.count; i++) {
    const sheet_entry *entry = &section->entries.items[i];
    if (id == SECTION_Q && entry->value == FORMULA_ZERO && section->rows > TALLEST_MATRIX) continue;
    left_out += shown == job->most;
    if (shown == job->most) continue;
    const char *line =
        string_format(job->pool, "%s = %s", left_side(job, id, entry), sheet_spell(job->speller, id, entry));
    add_line(job, shown++ ? NULL : caption, line);
  }
  if (shown == 0) add_line(job, id == SECTION_Q ? "Generalized forces: zero" : caption, NULL);
  if (left_out) add_line(job, equations_rest(job->pool, left_out), NULL);
}

/* Adds a note if the model has a name that is also a section's key, such as the b of M q'' = b. Plain text has no bold
 * type to tell the two apart. */
static void add_namesakes(layout_job *job) {
  LIST(const char *) found = {0};
  for (section_id id = 0; id < SECTION_CONDITION; id++)
    if (job->sheet->sections[id].rows && section_styles[id].kind != ARRAY_NAMED &&
        is_taken(job->sheet, section_styles[id].key))
      PUSH(job->pool, found, section_styles[id].key);
  text list = {.pool = job->pool};
  for (int i = 0; i < found.count; i++) text_add_listed(&list, found.items[i], i, found.count);
  if (found.count)
    add_line(
        job,
        string_format(job->pool, "Within a formula, %s %s the model's own", list.items, found.count > 1 ? "are" : "is"),
        NULL);
}

typeset_list equations_lines(pool *pool, const sheet *sheet, dialect dialect, int most) {
  layout_job job = {pool, sheet, sheet_speller(pool, sheet, dialect), dialect == DIALECT_LATEX, most, {0}};
  add_unknowns(&job, "Coordinates", "q", VAR_COORDINATE);
  if (sheet->joints) add_unknowns(&job, "Speeds", "v", VAR_RATE);
  add_unknowns(&job, "Multipliers", "z", VAR_MULTIPLIER);
  add_unknowns(&job, "Noise, standard normals that are drawn anew at each sample", "n", VAR_DRAW);
  if (!job.latex) add_namesakes(&job);

  add_section(&job, SECTION_DISCRETE);
  for (section_id id = job.latex ? SECTION_LET : SECTION_SHIFTS; id < SECTION_CONDITION; id++) add_section(&job, id);
  equations_add_laws(pool, &job.lines, sheet, job.speller, most);
  return job.lines;
}

typeset_list typeset_model(pool *owner, const cdae_model *model) {
  enum { BUDGET = 1000000, MOST_ENTRIES = 12, LONGEST_LINE = 3000, MOST_BYTES = 60000 };
  pool *scratch = pool_child(owner);
  const sheet *sheet = sheet_new(scratch, model, (sheet_options){.budget = BUDGET});
  typeset_list all = equations_lines(scratch, sheet, DIALECT_LATEX, MOST_ENTRIES);
  typeset_list kept = {0};
  size_t bytes = 0;
  bool is_cut = false;
  for (int i = 0; i < all.count; i++) {
    typeset_line line = all.items[i];
    size_t length = line.latex ? strlen(line.latex) : 0;
    if (length > LONGEST_LINE || bytes + length > MOST_BYTES) {
      const char *sign = strstr(line.latex, " = ");
      bool has_name = sign && sign - line.latex < LONGEST_LINE; /* a law or a condition may have none */
      line.latex = has_name ? string_format(scratch, "%.*s = \\dots", (int)(sign - line.latex), line.latex) : "\\dots";
      length = 0;
      is_cut = true;
    }
    bytes += length;
    PUSH(owner, kept,
         (typeset_line){line.caption ? string_format(owner, "%s", line.caption) : NULL,
                        line.latex ? string_format(owner, "%s", line.latex) : NULL});
  }
  if (is_cut) PUSH(owner, kept, (typeset_line){"cdae equations prints the formulas that are cut short here.", NULL});
  pool_free(scratch);
  return kept;
}
