/* `include`, `part` and `use`. Each of them makes the reader run another list of statements, and then return. */
#ifndef CDAE_LANG_PARTS_H
#define CDAE_LANG_PARTS_H

#include "lang/reader.h"

/* A use or an included file, while it is being read. */
typedef struct passage {
  pool *pool;
  int name;  /* of a use, which goes before each name that it declares; NO_NAME for a file */
  int depth; /* counts uses */
  /* Past its own names, a use sees those of `home`, where its part was defined, whose order is below `horizon`. */
  const struct passage *home;
  int horizon;
  /* What the reader returns to. */
  struct passage *caller;
  statement_list statements;
  int resume, loop_depth;
} passage;

/* use.c. `running` is the list that the reader runs, and `at` the present statement. Those that return an int give the
 * statement to run next, in what is then `running`. */
int define_part(reader *reader, const statement_list *running, int at);
int use_part(reader *reader, statement_list *running, int at);
passage *passage_enter(reader *reader, statement_list *running, int resume); /* leaves `running` empty */
int passage_leave(reader *reader, statement_list *running);

/* For a built-in part, after its arguments are evaluated. Declares the name of the `use` at `at`, and enters it with no
 * statements. Returns the file as that use sees it; its strings must last as long as the mechanism. */
const source *use_file(reader *reader, statement_list *running, int at, source file);

/* include.c. If the statement is an `include` of a new file, or a block that holds one, makes that file run next and
 * then the statement again. */
bool include_next(reader *reader, statement_list *running, int at);
void include_note(reader *reader, const source *text);          /* which has been read, and may have come from a file */
const char *standard_file_of(reader *reader, const char *part); /* NULL if the standard library has no such part */

/* sight.c: what a name means inside a use */
int name_in_use(reader *reader, int name, place place);  /* the whole name that declaring it here gives */
const char *name_within(const reader *reader, int name); /* the reverse, for messages */
int name_of_part(reader *reader, int name);              /* parts have names apart from those of values */
const symbol *symbol_seen(const reader *reader, int name, place place); /* NULL if it is unknown or predefined */
void refuse_out_of_sight(reader *reader, int name, place place);        /* returns unless it can say why */
void check_restated_argument(const reader *reader, const symbol *argument, place place);

#endif
