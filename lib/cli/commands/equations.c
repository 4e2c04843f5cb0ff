#include "report/equations.h"
#include "cli/output.h"
#include "cli/pages.h"
#include "cli/session.h"
#include "report/page.h"
#include <strings.h>

enum { MOST_ON_PAGE = 400 }; /* entries of one section */

static const flag equations_flags[] = {
    {"--format", "F", "text (default), latex, python or matlab; a file's .tex, .py or .m says it too"},
    {"--form", "F", "add the DAE of a form: index3, index2, index1, baumgarte, projected, baumgarte-projected or ggl"},
    {"--steps", NULL, "add dL/dq', its time derivative and dL/dq"},
    {"--linear", NULL, "add mass, damping and stiffness in symbols, about the start; for a model with no constraint"},
    {"--joint-space", NULL, "print M and the bias of a tree in its joints' coordinates instead"},
    {"--point", "P", "the same, with the position and the Jacobian of a body's point; may repeat"},
    {0}};

static const struct {
  const char *name, *ending;
} dialects[DIALECTS] = {{"text", ".txt"}, {"latex", ".tex"}, {"python", ".py"}, {"matlab", ".m"}};

static dialect dialect_asked(const request *request) {
  const char *name = flag_value(request, "--format");
  for (dialect each = 0; each < DIALECTS; each++)
    if (!name || strcmp(name, dialects[each].name) == 0) return each;
  fail(request->trap, CDAE_ERROR_USAGE, "there is no format `%s`; the choices are text, latex, python and matlab",
       name);
}

static dialect dialect_of(const request *request, const output *output) {
  const char *ending = strrchr(output->name, '.');
  for (dialect each = DIALECT_LATEX; ending && each < DIALECTS; each++)
    if (strcasecmp(ending, dialects[each].ending) == 0) return each;
  return dialect_asked(request);
}

static void write_page(request *request, FILE *out, const sheet *sheet) {
  page page = pages_open(request, out, request->title, "Equations of motion");
  for (int i = 0; equations_warning(sheet, i); i++) page_warning(&page, equations_warning(sheet, i));
  page_equations(&page, equations_lines(request->pool, sheet, DIALECT_LATEX, MOST_ON_PAGE));
  pages_close(request, &page);
}

static void write_output(request *request, const output *output, const sheet *sheet) {
  dialect dialect = dialect_of(request, output);
  if (output->format == FORMAT_HTML)
    write_page(request, output->stream, sheet);
  else if (output->format == FORMAT_JSON)
    equations_write_json(request->pool, output->stream, sheet, dialect);
  else if (dialect == DIALECT_MODEL)
    equations_write_text(request->pool, output->stream, sheet);
  else if (dialect == DIALECT_LATEX)
    equations_write_latex(request->pool, output->stream, sheet);
  else
    equations_write_program(request->pool, output->stream, sheet, dialect, output->name);
}

static void print_equations(request *request) {
  dialect_asked(request);
  const cdae_model *model = session_model(request);
  output_list outputs = outputs_open(request, FORMAT_TEXT | FORMAT_JSON | FORMAT_HTML, FORMAT_TEXT);
  equations_request asked = {.form = flag_value(request, "--form"),
                             .points = flag_joined(request, "--point", ","),
                             .steps = flag_given(request, "--steps"),
                             .linear = flag_given(request, "--linear"),
                             .joint_space = flag_given(request, "--joint-space") || flag_given(request, "--point")};
  const sheet *sheet = equations_derive(request->pool, model, asked);
  for (int i = 0; equations_warning(sheet, i); i++) session_warn(request, equations_warning(sheet, i));
  for (int i = 0; i < outputs.count; i++) write_output(request, outputs.items[i], sheet);
  outputs_commit(request, &outputs);
}

const command equations_command = {"equations",
                                   "print the equations of motion, as text, LaTeX, Python or MATLAB",
                                   30,
                                   true,
                                   {equations_flags, model_flags, output_flags},
                                   print_equations};
