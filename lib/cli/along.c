#include "cli/along.h"

#include "base/text.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/session.h"
#include "report/branch.h"

enum { MOST_WARNINGS = 10 };

typedef struct {
  request *request;
  rows rows;
  branch_view *view; /* NULL if no output is a picture */
  progress *progress;
  double *row; /* by slot, with the value in place of t, and then `system.stable` */
  int slot_count;
  size_t count;
  word_list warnings;
  cdae_error error;
} along;

/* A warning that differs from an earlier one only in its numbers is a repeat. */
static bool says_the_same(const char *a, const char *b) {
  static const char digits[] = "0123456789.e+-";
  for (;; a++, b++) {
    a += strspn(a, digits);
    b += strspn(b, digits);
    if (*a != *b || !*a) return *a == *b;
  }
}

static void pass_on_warnings(along *along, const cdae_point *point) {
  request *request = along->request;
  for (int i = 0; cdae_point_warning(point, i) && along->warnings.count < MOST_WARNINGS; i++) {
    const char *warning = string_format(request->pool, "at %s = %.6g, %s", along->rows.names[0], along->row[0],
                                        cdae_point_warning(point, i));
    bool is_new = true;
    for (int k = 0; k < along->warnings.count; k++) is_new &= !says_the_same(warning, along->warnings.items[k]);
    if (!is_new) continue;
    PUSH(request->pool, along->warnings, warning);
    progress_clear(along->progress);
    session_warn(request, warning);
  }
}

typedef struct {
  along *along;
  const cdae_point *point;
} visit;

static void keep_point(void *argument) {
  const visit *visit = argument;
  pass_on_warnings(visit->along, visit->point);
  if (visit->along->view) branch_view_add(visit->along->view, visit->point, visit->along->row);
}

static int take_point(void *user, double value, const cdae_point *point, int stable) {
  along *along = user;
  COPY(along->row, cdae_point_slots(point), along->slot_count);
  along->row[0] = value;
  along->row[along->slot_count] = stable;
  progress_clear(along->progress);
  return trap_run(along->request->trap, keep_point, &(visit){along, point}) || !rows_add(&along->rows, along->row) ||
         progress_show(along->progress, (double)along->rows.count / (double)along->count);
}

static void write_outcome(json *json, void *user) {
  const along *along = user;
  json_bool(json, "ok", along->error.status == CDAE_OK);
  if (along->error.status) json_string(json, "reason", along->error.message);
  json_open(json, "warnings", '[');
  for (int i = 0; i < along->warnings.count; i++) json_string(json, NULL, along->warnings.items[i]);
  json_close(json, ']');
}

static void write_pictures(const along *along, const output_list *outputs) {
  request *request = along->request;
  const char *failure = along->error.status ? along->error.message : NULL;
  for (int i = 0; i < outputs->count; i++) {
    const output *output = outputs->items[i];
    if (output->format == FORMAT_SVG) branch_write_svg(along->view, output->stream, failure);
    if (output->format != FORMAT_HTML) continue;
    page page = page_open(request->pool, output->stream, request->title,
                          string_format(request->pool, "Equilibrium along %s", along->rows.names[0]));
    if (failure) page_failure(&page, failure);
    for (int k = 0; k < along->warnings.count; k++) page_warning(&page, along->warnings.items[k]);
    branch_write_page(along->view, &page);
    const char *lacking = page_close(&page, request->word_count, request->words);
    if (lacking) session_warn(request, lacking);
  }
}

void along_report(request *request, const cdae_model *model, int_list slots) {
  pool *pool = request->pool;
  const char *asked = flag_value(request, "--along");
  const char *equals = strchr(asked, '=');
  if (!equals || flag_at(request, "--along", 1))
    fail(request->trap, CDAE_ERROR_USAGE, "--along takes one NAME=LO:HI:COUNT, such as load=0:100:21");
  word_list names = split_list(pool, string_copy(pool, asked, equals - asked));
  const char *name = names.count == 1 ? names.items[0] : string_copy(pool, asked, equals - asked);
  double_list values = branch_values(pool, name, equals + 1);
  int total = cdae_model_count(model, CDAE_SLOTS);
  along along = {request, .row = NEW(pool, double, total + 1), .slot_count = total, .count = (size_t)values.count};
  int_list shown = {0};
  for (int i = 0; i < slots.count; i++)
    if (slots.items[i] != cdae_model_find(model, name)) PUSH(pool, shown, slots.items[i]);
  output_list outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON | FORMAT_HTML | FORMAT_SVG, FORMAT_CSV);
  cdae_sim *sim = session_sim(request, model);
  for (int i = 0; i < outputs.count && !along.view; i++)
    if (outputs.items[i]->format & (FORMAT_HTML | FORMAT_SVG))
      along.view = branch_view_new(pool, sim, name, shown, flag_given(request, "--columns"), values);
  PUSH(pool, shown, 0);
  along.rows = rows_start(request, model, shown, outputs);
  along.rows.names[0] = name;
  along.rows.names[shown.count - 1] = "system.stable";
  LAST(shown) = total;
  along.progress = progress_start(request);
  request->trap->error.status = CDAE_OK;
  along.error.status = cdae_sim_branch(sim, name, values.items, along.count, flag_joined(request, "--track", "\n"),
                                       flag_joined(request, "--free", ","), take_point, &along);
  progress_clear(along.progress);
  if (along.error.status) along.error = request->trap->error.status ? request->trap->error : *cdae_sim_error(sim);
  if (along.rows.count) {
    write_pictures(&along, &outputs);
    rows_end(&along.rows, write_outcome, &along);
    outputs_check(request, &outputs);
    outputs_conclude(request, &outputs, NULL, along.error.status != CDAE_OK);
  }
  if (along.error.status) fail_with(request->trap, &along.error);
}
