/* A sheet as plain text, a LaTeX document and JSON. */
#include "report/equations.h"

#include "report/json.h"
#include "study/sheet/sheet.h"
#include <limits.h>

enum { MOST_JSON_ENTRIES = 50000000 };

const sheet *equations_derive(pool *pool, const cdae_model *model, equations_request asked) {
  return sheet_new(pool, model,
                   (sheet_options){.form = asked.form,
                                   .steps = asked.steps,
                                   .linear = asked.linear,
                                   .joint_space = asked.joint_space,
                                   .points = asked.points});
}

const char *equations_warning(const sheet *sheet, int index) {
  return index < sheet->warnings.count ? sheet->warnings.items[index] : NULL;
}

void equations_write_text(pool *pool, FILE *out, const sheet *sheet) {
  typeset_list lines = equations_lines(pool, sheet, DIALECT_MODEL, INT_MAX);
  for (int i = 0; i < lines.count; i++) {
    typeset_line line = lines.items[i];
    bool set_apart = i && (line.latex || lines.items[i - 1].latex);
    if (line.caption) fprintf(out, "%s# %s\n", set_apart ? "\n" : "", line.caption);
    if (line.latex) fprintf(out, "%s\n", line.latex);
  }
}

/* Captions are our own texts, and hold none of the model's names. So only δ, ^ and ' need translating. */
static void write_caption(FILE *out, const char *caption) {
  fputs("\\heading{", out);
  for (const char *at = caption; *at; at++) {
    if (strncmp(at, "δ", strlen("δ")) == 0) {
      fputs("$\\delta$", out);
      at += strlen("δ") - 1;
    } else if (*at == '^') {
      fprintf(out, "$^%c$", *++at);
    } else if (*at == '\'') {
      fputs("$'$", out);
    } else {
      fputc(*at, out);
    }
  }
  fputs("}\n", out);
}

/* Formulas are set as paragraphs, which TeX breaks at their signs. */
void equations_write_latex(pool *pool, FILE *out, const sheet *sheet) {
  fputs("\\documentclass{article}\n"
        "\\usepackage{amsmath}\n"
        "\\usepackage[margin=2cm]{geometry}\n"
        "\\newcommand{\\heading}[1]{\\par\\bigskip\\noindent#1\\par\\nopagebreak}\n"
        "\\newcommand{\\formula}[1]{{\\par\\medskip\\raggedright\\leftskip=5em\\parindent=-3em\\lineskip="
        "4pt\\lineskiplimit=4pt\n"
        "  $\\displaystyle#1$\\par}}\n"
        "\\begin{document}\n",
        out);
  typeset_list lines = equations_lines(pool, sheet, DIALECT_LATEX, INT_MAX);
  for (int i = 0; i < lines.count; i++) {
    if (lines.items[i].caption) write_caption(out, lines.items[i].caption);
    if (lines.items[i].latex) fprintf(out, "\\formula{%s}\n", lines.items[i].latex);
  }
  fputs("\\end{document}\n", out);
}

/* Writes each row on one line, since a line for each entry would make a large matrix mostly blanks and zeros. */
static void write_matrix(json *document, const sheet *sheet, speller *speller, section_id id) {
  json in_line = {.out = document->out};
  const section *section = &sheet->sections[id];
  if ((long)section->rows * section->columns > MOST_JSON_ENTRIES)
    fail(pool_trap(sheet->pool), CDAE_ERROR_LIMIT,
         "%s passes the limit of %d entries in JSON\nthe text format leaves out the zeros", section_styles[id].key,
         MOST_JSON_ENTRIES);
  for (int row = 0; row < section->rows; row++) {
    json_open(document, NULL, '[');
    for (int column = 0; column < section->columns; column++) {
      formula value = sheet_value(sheet, id, row, column);
      if (column) fputs(", ", document->out);
      if (value == FORMULA_ZERO)
        fputs("\"0\"", document->out);
      else
        json_string(&in_line, NULL, spell(speller, value, false));
    }
    json_close(document, ']');
  }
}

/* Two blocks may set the same thing, so the targets cannot be the keys of an object. */
static void write_sets(json *json, const section *sets, speller *speller) {
  json_open(json, section_styles[SECTION_SETS].key, '[');
  for (const sheet_entry *each = sets->entries.items; each < END_OF(sets->entries); each++) {
    json_open(json, NULL, '{');
    json_string(json, "target", spell(speller, each->left, false));
    json_string(json, "value", spell(speller, each->value, false));
    json_close(json, '}');
  }
  json_close(json, ']');
}

static void write_section(json *json, const sheet *sheet, speller *speller, section_id id) {
  const section *section = &sheet->sections[id];
  section_style style = section_styles[id];
  if (style.kind == ARRAY_SCALAR) {
    json_string(json, style.key, sheet_spell(speller, id, section->entries.items));
    return;
  }
  bool named = style.kind == ARRAY_NAMED;
  json_open(json, style.key, named ? '{' : '[');
  if (!named && style.kind != ARRAY_VECTOR) write_matrix(json, sheet, speller, id);
  for (int i = 0; i < section->entries.count && (named || style.kind == ARRAY_VECTOR); i++) {
    const sheet_entry *entry = &section->entries.items[i];
    json_string(json, named ? spell(speller, entry->left, false) : NULL, sheet_spell(speller, id, entry));
  }
  json_close(json, named ? '}' : ']');
}

static void write_symbols(json *json, const char *key, speller *speller, const symbol_list *symbols) {
  json_open(json, key, '[');
  for (int i = 0; i < symbols->count; i++) json_string(json, NULL, spell(speller, symbols->items[i].symbol, false));
  json_close(json, ']');
}

void equations_write_json(pool *pool, FILE *out, const sheet *sheet, dialect dialect) {
  speller *speller = sheet_speller(pool, sheet, dialect);
  json json = {.out = out};
  json_open(&json, NULL, '{');
  write_symbols(&json, "coordinates", speller, &sheet->symbols[VAR_COORDINATE]);
  write_symbols(&json, "speeds", speller, &sheet->symbols[VAR_RATE]);
  write_symbols(&json, "multipliers", speller, &sheet->symbols[VAR_MULTIPLIER]);
  if (sheet->form != FORM_COUNT) json_string(&json, "form", form_names[sheet->form]);
  if (form_feeds_back(sheet->form)) write_symbols(&json, "gains", speller, &sheet->symbols[VAR_GAIN]);
  if (sheet->form == FORM_GGL)
    write_symbols(&json, "second_multipliers", speller, &sheet->symbols[VAR_SECOND_MULTIPLIER]);

  for (section_id id = 0; id < SECTIONS; id++) {
    bool is_shown = sheet->sections[id].present || (id < SECTION_CONDITION && section_styles[id].kind == ARRAY_NAMED);
    if (is_shown && id == SECTION_SETS)
      write_sets(&json, &sheet->sections[id], speller);
    else if (is_shown && id != SECTION_MOTION)
      write_section(&json, sheet, speller, id);
  }
  if (sheet->sections[SECTION_MASS].present) {
    json_open(&json, "warnings", '[');
    for (int i = 0; i < sheet->warnings.count; i++) json_string(&json, NULL, sheet->warnings.items[i]);
    json_close(&json, ']');
  }
  json_open(&json, "operations", '{');
  for (section_id id = SECTION_M; id <= SECTION_G; id++)
    if (id == SECTION_M || !sheet->joints)
      json_number(&json, section_styles[id].key, (double)sheet->sections[id].operations);
  json_close(&json, '}');
  json_close(&json, '}');
}
