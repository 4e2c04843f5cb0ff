#include "base/text.h"
#include "cli/along.h"
#include "cli/rows.h"
#include "cli/session.h"
#include "cli/tracking.h"
#include <unistd.h>

static const flag along_flags[] = {
    {"--along", "NAME=LO:HI:COUNT", "follow one branch of rest points as a parameter or an input changes"}, {0}};

/* A free parameter is a result, so it joins the columns. */
static int_list shown_slots(request *request, const cdae_model *model) {
  int_list slots = session_columns(request, model);
  for (int i = 0; flag_at(request, "--free", i) && !flag_given(request, "--columns"); i++) {
    word_list names = split_list(request->pool, flag_at(request, "--free", i));
    for (int k = 0; k < names.count; k++) {
      int first = cdae_model_find(model, names.items[k]);
      if (first < cdae_model_first(model, CDAE_PARAMETERS)) continue;
      for (int entry = 0; entry < cdae_model_size(model, names.items[k]); entry++)
        PUSH(request->pool, slots, first + entry);
    }
  }
  return slots;
}

static void print_values(FILE *out, const rows *rows, const double *slots) {
  for (int i = 0; i < rows->slots.count; i++) {
    int padding = 24 - string_width(rows->names[i]);
    fprintf(out, "%s%*s % .10g\n", rows->names[i], padding > 0 ? padding : 0, "", slots[rows->slots.items[i]]);
  }
}

static void write_warnings(json *json, void *user) {
  const cdae_point *point = *(const cdae_point **)user;
  json_open(json, "warnings", '[');
  for (int i = 0; cdae_point_warning(point, i); i++) json_string(json, NULL, cdae_point_warning(point, i));
  json_close(json, ']');
}

static void find_equilibrium(request *request) {
  const cdae_model *model = session_model(request);
  int_list slots = shown_slots(request, model);
  if (flag_given(request, "--along")) {
    along_report(request, model, slots);
    return;
  }
  bool glances = isatty(STDOUT_FILENO) && !flag_given(request, "-o");
  output_list outputs = outputs_open(request, FORMAT_CSV | FORMAT_JSON, glances ? FORMAT_TEXT : FORMAT_CSV);
  const cdae_point *point = session_equilibrium(request, session_sim(request, model));
  rows rows = rows_start(request, model, slots, outputs);
  rows_add(&rows, cdae_point_slots(point));
  rows_end(&rows, write_warnings, (void *)&point);
  for (int i = 0; i < outputs.count; i++)
    if (outputs.items[i]->format == FORMAT_TEXT) print_values(outputs.items[i]->stream, &rows, cdae_point_slots(point));
  outputs_commit(request, &outputs);
}

const command equilibrium_command = {
    "equilibrium", "find the rest point nearest the start, or the inputs that hold a pose", 60,
    true,          {track_flags, along_flags, column_flags, model_flags, output_flags},     find_equilibrium};
