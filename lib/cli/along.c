#include "cli/along.h"

#include "base/text.h"
#include "cli/pages.h"
#include "cli/progress.h"
#include "cli/rows.h"
#include "cli/session.h"
#include "report/branch.h"
#include "report/notices.h"

typedef struct {
  request *request;
  rows rows;
  branch_view *view; /* NULL if no output is a picture */
  progress *progress;
  double *row; /* by slot, with the value in place of t, and then `system.stable` */
  int slot_count;
  double_list values;
  notices warnings;
  cdae_error error;
} along;

static const char *placed(const along *along, const notice *kind, const char *others) {
  return string_format(along->request->pool, "at %s = %.6g%s, %s", along->rows.names[0],
                       along->values.items[kind->first], others, kind->text);
}

static void pass_on_warnings(along *along, const cdae_point *point) {
  int known = along->warnings.count;
  for (int i = 0; cdae_point_warning(point, i); i++)
    notices_add(&along->warnings, cdae_point_warning(point, i), (size_t)along->rows.count);
  for (int i = known; i < along->warnings.count; i++)
    session_warn(along->request, placed(along, &along->warnings.items[i], ""));
}

static string_list counted_warnings(const along *along) {
  pool *pool = along->request->pool;
  string_list made = {0};
  for (const notice *each = along->warnings.items; each < END_OF(along->warnings); each++) {
    const char *others = string_format(pool, " and %zu more of the values, the last being %.6g", each->count - 1,
                                       along->values.items[each->last]);
    PUSH(pool, made, placed(along, each, each->count > 1 ? others : ""));
  }
  if (along->warnings.unlisted) PUSH(pool, made, notices_rest(&along->warnings));
  return made;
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
         progress_show(along->progress, (double)along->rows.count / along->values.count);
}

static void write_outcome(json *json, void *user) {
  const along *along = user;
  json_bool(json, "ok", along->error.status == CDAE_OK);
  if (along->error.status) json_string(json, "reason", along->error.message);
  json_bool(json, "interrupted", along->error.status == CDAE_CANCELLED);
  json_number(json, "planned", along->values.count);
  string_list warnings = counted_warnings(along);
  json_open(json, "warnings", '[');
  for (int i = 0; i < warnings.count; i++) json_string(json, NULL, warnings.items[i]);
  json_close(json, ']');
}

static void write_pictures(const along *along, const output_list *outputs) {
  request *request = along->request;
  branch_outcome outcome = {along->error.status ? &along->error : NULL, counted_warnings(along)};
  for (int i = 0; i < outputs->count; i++) {
    const output *output = outputs->items[i];
    if (output->format == FORMAT_SVG) branch_write_svg(along->view, &outcome, output->stream);
    if (output->format != FORMAT_HTML) continue;
    page page = pages_open(request, output->stream, request->title,
                           string_format(request->pool, "Equilibrium along %s", along->rows.names[0]));
    branch_write_page(along->view, &outcome, &page);
    pages_close(request, &page);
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
  along along = {request, .row = NEW(pool, double, total + 1), .slot_count = total, .values = values,
                 .warnings = {.pool = pool}};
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
  along.error.status =
      cdae_sim_branch(sim, name, values.items, (size_t)values.count, flag_joined(request, "--track", "\n"),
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
