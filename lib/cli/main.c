/* Chooses the command, and turns a failure into a message and an exit status. */
#include "cli/command_table.h"
#include "cli/heap.h"
#include <stdio.h>

typedef struct {
  int count;
  char **words;
} command_line;

static void print_overview(FILE *out) {
  fputs("usage: cdae COMMAND MODEL [flags]\n\nMODEL is a model or a URDF file, - for standard input, or a name from "
        "`cdae models`.\n\n",
        out);
  for (int i = 0; command_at(i); i++) fprintf(out, "  %-13s%s\n", command_at(i)->name, command_at(i)->summary);
  fputs("\n`cdae COMMAND --help` lists a command's flags. Try: cdae run delta_robot\n", out);
}

static bool asks_for_help(const char *word) { return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0; }

static void dispatch(pool *pool, void *argument) {
  const command_line *line = argument;
  const char *first = line->words[1];
  bool wants_help = asks_for_help(first) || strcmp(first, "help") == 0;
  for (int i = 2; i < line->count; i++) /* a cost may be minus a height */
    wants_help |=
        asks_for_help(line->words[i]) && (line->words[i][1] == '-' || strcmp(line->words[i - 1], "--minimize") != 0);
  if (strcmp(first, "--version") == 0) {
    printf("cdae %s\n", cdae_version());
  } else if (wants_help) {
    const char *topic = asks_for_help(first) || strcmp(first, "help") == 0 ? line->words[2] : first;
    if (topic)
      request_help(command_named(pool, topic));
    else
      print_overview(stdout);
  } else {
    request request = request_parse(pool, command_named(pool, first), line->count, line->words);
    request.command->run(&request);
  }
  if (fflush(stdout) != 0 || ferror(stdout)) fail(pool_trap(pool), CDAE_ERROR_SOLVER, "cannot write standard output");
}

int main(int count, char **words) {
  if (count < 2) {
    print_overview(stderr);
    return 2;
  }
  heap_prepare();
  cdae_error error;
  cdae_status status = pool_run(dispatch, &(command_line){count, words}, &error);
  if (status == CDAE_OK) return 0;
  (void)fflush(stdout);
  if (error.line)
    fprintf(stderr, "%s:%d:%d: error: %s\n", error.file, error.line, error.column, error.message);
  else
    fprintf(stderr, "cdae: error: %s\n", error.message);
  return status == CDAE_ERROR_SOLVER || status == CDAE_ERROR_MEMORY || status == CDAE_CANCELLED ? 1 : 2;
}
