/* Where results go. A file is written beside its place and moved there when whole, so an earlier one is never left
 * half-replaced. */
#ifndef CDAE_CLI_OUTPUT_H
#define CDAE_CLI_OUTPUT_H

#include "cli/draft.h"
#include "cli/request.h"
#include <stdio.h>

typedef enum {
  FORMAT_TEXT = 1,
  FORMAT_CSV = 2,
  FORMAT_JSON = 4,
  FORMAT_HTML = 8,
  FORMAT_SVG = 16,
  FORMAT_MODEL = 32
} format;

typedef struct output {
  format format;
  FILE *stream;
  const char *name;
  draft *draft;     /* NULL for standard output, a pipe or a device */
  bool is_borrowed; /* its stream is standard output or a host's, and stays open */
  FILE *numbers;    /* see host.h */
  bool supersedes;  /* it holds all that the earlier file does, so it replaces that even after a failure */
} output;

typedef LIST(output *) output_list;

/* Fails if `path` is the model, its data or another output. */
void output_claim(const request *request, const char *path);
const output *output_with_target(const request *request, const char *target); /* NULL if none is to go there */

output *output_open(request *request, const char *path, format format);

/* One output for each -o, which must have one of the formats in the mask. Standard output joins them for --json, and
 * with the format `plain` where there is no -o. FORMAT_TEXT in the mask allows any other ending. */
output_list outputs_open(request *request, unsigned formats, format plain);

bool outputs_will_have(const request *request, unsigned formats); /* any of them; before they are opened */

output *output_for_stats(request *request); /* NULL without --stats or a host */

/* From now on, writes to the open `file` at `path` in place of its draft; see draft_take_over. */
bool output_take_over(output *output, int file, const char *path);

void outputs_check(const request *request, const output_list *outputs); /* fails if one could not be written */

/* Puts the outputs in their places. Fails, and replaces nothing, if one could not be written. An output that is never
 * committed leaves no trace. */
void outputs_commit(request *request, const output_list *outputs);

/* Likewise, with the statistics, which may be NULL. If the command has failed or been interrupted, or the statistics
 * cannot be written, an earlier a.csv stays and its successor becomes a.partial.csv. */
void outputs_conclude(request *request, const output_list *outputs, output *stats, bool failed);

#endif
