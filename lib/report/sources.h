/* The texts that a model was made from, and the files that they name. */
#ifndef CDAE_REPORT_SOURCES_H
#define CDAE_REPORT_SOURCES_H

#include "base/names.h"
#include "base/place.h"

/* The texts that were given, and then the files that they included. NULL after the last. */
const source *model_text(const cdae_model *model, int index);

/* The path of a file that the model has opened, as written after the folder; NULL after the last. `found` gets its path
 * on the disk, or NULL if it was given in memory or was included again. */
const char *model_opened_file(const cdae_model *model, int index, const char **found);

/* These add every string in quotes to `paths`, as the path that a table would read. That is more than the model has
 * read: a constant may rule a branch out. `text` is given after the model's own, as a flag is. */
void model_named_paths(const cdae_model *model, names *paths);
void text_named_paths(const cdae_model *model, const char *text, names *paths);

/* The model's texts without their comments, blanks and empty lines, and the files that it was given in memory. */
const char *model_bare_text(pool *pool, const cdae_model *model);

#endif
