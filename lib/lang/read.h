/* Reads texts in the model language into a mechanism, and later texts against the names that they declared. */
#ifndef CDAE_LANG_READ_H
#define CDAE_LANG_READ_H

#include "base/names.h"
#include "expr/walk.h"
#include "mech/mechanism.h"

typedef LIST(source) source_list;

/* A column that a study gives in place of a file's; x is as in a csv_curve. */
typedef struct {
  const char *file, *column;
  double_list x, y;
} named_curve;
typedef LIST(named_curve) named_curve_list;

/* All that a model is made from. */
typedef struct {
  source_list texts;       /* statements, in order */
  source_list assignments; /* NAME=EXPR each, applied after them */
  source_list files;       /* by path: read in place of what is on the disk */
  named_curve_list curves; /* a copy shares them, so they must outlive the model */
} recipe;

recipe recipe_copy(pool *pool, const recipe *original);

/* The path as it is spelt on the disk. Fails if there is no such file. */
const char *find_file(pool *scratch, const char *written, place place);

/* The last of `files` that has this path, or NULL. */
const source *given_file(const source_list *files, const char *path);

typedef struct {
  const char *written; /* as the model names it, after its folder */
  const char *found;   /* as it is spelt on the disk; NULL if it was given, or was included again */
} opened_file;

/* A mechanism, and what each name in its text stands for. It lies in the mechanism's pool, and points into the texts.
 */
typedef struct {
  mechanism *mechanism;
  names names;
  LIST(struct symbol *) symbols; /* by name */
  node_map parameter_values;     /* from each parameter to its value as declared */
  int unnamed_constraints, unnamed_frictions;
  LIST(const source *) included; /* in the order read */
  const char *folder;            /* of the last text: where a later one finds its tables */
  source_list given_files;       /* the recipe's */
  LIST(opened_file) opened;
} scope;

scope *scope_new(pool *pool); /* with only the predefined names */

/* A copy in which more can be read, while other threads use the original. `graph` is a copy of the original's.
 * Its mechanism has its own constraints and tables; UNSHARE any other list before changing it. */
scope *scope_copy(pool *pool, const scope *original, graph *graph);

void read_recipe(scope *scope, const recipe *recipe);

typedef struct {
  node value;
  const char *text;  /* of the expression that it is an entry of */
  const char *entry; /* "", "[2]" or "[2][1]" */
} asked_entry;
typedef LIST(asked_entry) asked_list;

/* The entries of some expressions, or of A - B for equations A = B. `name` is their file in messages. */
asked_list read_expressions(scope *scope, const char *name, const char *const *texts, int count, bool are_equations);

/* The value of a fitted column at x. */
node table_curve_at(graph *graph, const measured_column *curve, bool repeats, node x);

#endif
