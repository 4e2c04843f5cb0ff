/* Where results go. A file is written beside its place and moved there when whole, so an earlier one is never left
 * half-replaced. */
#ifndef CDAE_CLI_OUTPUT_H
#define CDAE_CLI_OUTPUT_H

#include "cli/draft.h"
#include "cli/request.h"
#include <stdio.h>

typedef enum { FORMAT_TEXT = 1, FORMAT_CSV = 2, FORMAT_JSON = 4, FORMAT_HTML = 8, FORMAT_SVG = 16 } format;

typedef struct output {
  format format;
  FILE *stream;
  const char *name;
  draft *draft; /* NULL for standard output, a pipe or a device */
} output;

typedef LIST(output *) output_list;

/* From now on, no output may be a file that the model reads. The model's own file is always refused. */
void outputs_protect(request *request, const cdae_model *model);
void outputs_protect_file(request *request, const char *path);

void output_refuse_source(const request *request, const output *output); /* fails if it is such a file */

output *output_open(request *request, const char *path, format format);

/* One output for each -o, which must have one of the formats in the mask. Standard output joins them for --json, and
 * with the format `plain` where there is no -o. FORMAT_TEXT in the mask allows any other ending. */
output_list outputs_open(request *request, unsigned formats, format plain);

/* Fails, and replaces nothing, if any output of the request could not be written. An output that is never committed
 * leaves no trace. After Ctrl-C, an earlier a.csv stays, and its successor becomes a.partial.csv. */
void output_commit(request *request, output *output);
void outputs_commit(request *request, const output_list *outputs);

#endif
