#include "cli/command_table.h"

#include "base/names.h"

#define COMMAND(name) extern const command name##_command;
#include "command_list.h"
#undef COMMAND
#define COMMAND(name) &name##_command,
static const command *const commands[] = {
#include "command_list.h"
    NULL};

const command *command_at(int index) {
  for (int i = 0; commands[i]; i++) {
    int before = 0;
    for (int k = 0; commands[k]; k++)
      before += commands[k]->order < commands[i]->order + (k < i); /* equals go by name */
    if (before == index) return commands[i];
  }
  return NULL;
}

const command *command_named(pool *pool, const char *name) {
  suggestion near = {.wanted = name};
  for (int i = 0; commands[i]; i++) {
    if (strcmp(commands[i]->name, name) == 0) return commands[i];
    suggest(&near, commands[i]->name);
  }
  fail(pool_trap(pool), CDAE_ERROR_USAGE, "there is no command `%s`%s\n`cdae --help` lists the commands", name,
       suggestion_text(pool, &near));
}
