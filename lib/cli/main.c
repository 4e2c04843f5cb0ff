/* Chooses the command, and turns a failure into a message and an exit status. */
#include "base/names.h"
#include "cli/heap.h"
#include "cli/request.h"
#include <stdio.h>

#define COMMAND(name) extern const command name##_command;
#include "command_list.h"
#undef COMMAND
#define COMMAND(name) &name##_command,
static const command *const commands[] = {
#include "command_list.h"
    NULL};

typedef struct {
  int count;
  char **words;
} command_line;

static void print_overview(FILE *out) {
  fputs("usage: cdae COMMAND MODEL [flags]\n\nMODEL is a model or a URDF file, - for standard input, or a name from "
        "`cdae models`.\n\n",
        out);
  for (int order = 0; order < 100; order++)
    for (int i = 0; commands[i]; i++)
      if (commands[i]->order == order) fprintf(out, "  %-13s%s\n", commands[i]->name, commands[i]->summary);
  fputs("\n`cdae COMMAND --help` lists a command's flags. Try: cdae run delta_robot\n", out);
}

static const command *find_command(pool *pool, const char *name) {
  suggestion near = {.wanted = name};
  for (int i = 0; commands[i]; i++) {
    if (strcmp(commands[i]->name, name) == 0) return commands[i];
    suggest(&near, commands[i]->name);
  }
  fail(pool_trap(pool), CDAE_ERROR_USAGE, "there is no command `%s`%s\n`cdae --help` lists the commands", name,
       suggestion_text(pool, &near));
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
      request_help(find_command(pool, topic));
    else
      print_overview(stdout);
  } else {
    request request = request_parse(pool, find_command(pool, first), line->count, line->words);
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
