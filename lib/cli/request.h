/* A command, its flags, and one call of it. One table of flags gives the parsing, the help and the suggestions. */
#ifndef CDAE_CLI_REQUEST_H
#define CDAE_CLI_REQUEST_H

#include "base/pool.h"
#include <stdbool.h>

/* A list of flags ends with a NULL name. */
typedef struct {
  const char *name;  /* "--until" */
  const char *value; /* what the help calls its value; NULL if it takes none */
  const char *help;
} flag;

typedef struct request request;

enum { MOST_FLAG_LISTS = 8 };

/* The file commands/NAME.c defines NAME_command; the build lists them. */
typedef struct {
  const char *name, *summary;
  int order; /* in the help */
  bool takes_model;
  const flag *flags[MOST_FLAG_LISTS];
  void (*run)(request *request); /* fails the trap, with the status that decides the exit code */
} command;

typedef struct {
  const flag *flag;
  const char *value;
} given_flag;

typedef struct {
  const char *path;
  bool in_other_case; /* than where it is named */
  bool is_included;   /* it is a text of the model */
} data_file;

struct request {
  pool *pool;
  trap *trap;
  const command *command;
  const char *model; /* as typed */
  const char *title; /* the model as `words` show it */
  LIST(given_flag) flags;
  int word_count;
  char *const *words;            /* the command line for a page, with absolute paths cut to their last part */
  LIST(struct output *) outputs; /* that have been opened */
  LIST(data_file) data_files;    /* see inputs.h */
  const struct host *host;       /* NULL on a command line */
};

extern const flag model_flags[];  /* --set, --add */
extern const flag output_flags[]; /* -o, --json, --quiet */

/* `words` are the whole command line; the flags start at the third. */
request request_parse(pool *pool, const command *command, int count, char *const *words);
void request_help(const command *command);

bool flag_given(const request *request, const char *name);
const char *flag_value(const request *request, const char *name);                         /* the last one, or NULL */
const char *flag_at(const request *request, const char *name, int index);                 /* NULL after the last */
const char *flag_joined(const request *request, const char *name, const char *separator); /* all, or NULL */

/* `fallback` if the flag is absent. Refuses a number below `least`, or equal to it unless `may_equal`. */
double flag_number(const request *request, const char *name, double fallback, double least, bool may_equal);

/* The parts of a list with commas, without the spaces around them. */
typedef LIST(const char *) word_list;
word_list split_list(pool *pool, const char *list);

#endif
