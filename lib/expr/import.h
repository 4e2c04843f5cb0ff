/* Takes expressions from one graph into another, which shares its tables, and replaces their variables on the way. */
#ifndef CDAE_EXPR_IMPORT_H
#define CDAE_EXPR_IMPORT_H

#include "expr/walk.h"

/* What a variable becomes. It may build in the second graph, but not import. */
typedef node (*variable_importer)(void *context, variable_kind kind, int index);

/* It remembers its work from call to call. */
typedef struct {
  graph *from, *into;
  variable_importer variable;
  void *context;
  node_map done; /* set a node here to replace it as given */
  walk walk;
} importer;

importer importer_new(pool *pool, graph *from, graph *into, variable_importer variable, void *context);
node import(importer *importer, node root);

#endif
