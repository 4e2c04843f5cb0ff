#include "cli/rows.h"

#include "report/csv.h"

rows rows_start(request *request, const cdae_model *model, int_list slots, output_list outputs) {
  pool *pool = request->pool;
  rows made = {outputs,
               NEW(pool, json, outputs.count),
               slots,
               NEW(pool, const char *, slots.count),
               NEW(pool, double, slots.count),
               slots.count,
               0};
  for (int i = 0; i < slots.count; i++) made.names[i] = cdae_model_name(model, slots.items[i]);
  return made;
}

const char **rows_widen(pool *pool, rows *rows, int count) {
  rows->names = COPY(NEW(pool, const char *, rows->width + count), rows->names, rows->width);
  rows->width += count;
  rows->values = NEW(pool, double, rows->width);
  return rows->names + rows->width - count;
}

static void write_header(const rows *rows, const output *output, json *writer) {
  if (output->format == FORMAT_CSV) csv_write_header(output->stream, rows->names, rows->width);
  if (output->format != FORMAT_JSON) return;
  writer->out = output->stream;
  json_open(writer, NULL, '{');
  json_open(writer, "columns", '[');
  for (int i = 0; i < rows->width; i++) json_string(writer, NULL, rows->names[i]);
  json_close(writer, ']');
  json_open(writer, "rows", '[');
}

bool rows_add(rows *rows, const double *row) {
  bool sound = true;
  for (int i = 0; i < rows->slots.count; i++) rows->values[i] = row[rows->slots.items[i]];
  for (int i = 0; i < rows->outputs.count; i++) {
    const output *output = rows->outputs.items[i];
    if (rows->count == 0) write_header(rows, output, &rows->writers[i]);
    if (output->format == FORMAT_CSV) csv_write_numbers(output->stream, rows->values, rows->width, '\n');
    if (output->numbers)
      sound &=
          fwrite_unlocked(rows->values, sizeof(double), (size_t)rows->width, output->numbers) == (size_t)rows->width;
    else if (output->format == FORMAT_JSON)
      json_numbers(&rows->writers[i], NULL, rows->values, rows->width);
    sound &= !ferror_unlocked(output->stream);
  }
  rows->count++;
  return sound;
}

void rows_end(rows *rows, void (*finish)(json *json, void *user), void *user) {
  for (int i = 0; i < rows->outputs.count && rows->count; i++) {
    if (rows->outputs.items[i]->format != FORMAT_JSON) continue;
    json_close(&rows->writers[i], ']');
    if (finish) finish(&rows->writers[i], user);
    json_close(&rows->writers[i], '}');
  }
}
