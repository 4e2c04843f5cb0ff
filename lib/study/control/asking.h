/* What a caller asks of a study in words: tracks, expressions and lists of names. */
#ifndef CDAE_STUDY_ASKING_H
#define CDAE_STUDY_ASKING_H

#include "base/text.h"
#include "model/model.h"

/* How many bytes come before the first of `stops` that is outside brackets and quotes. */
size_t span_outside_brackets(const char *text, const char *stops);

/* The parts between the separators that are outside brackets, trimmed. Empty parts, and NULL, give nothing. */
string_list split_outside_brackets(pool *pool, const char *list, const char *separators);

/* Refuses a line that is not A = B. */
string_list tracks_of(pool *pool, const char *tracks);

/* A constant expression, such as 30*deg, whose tables lie in `folder`. NaN if it is none; `error`, unless NULL, then
 * gets the cause if it could not be read. */
double constant_of(trap *trap, const char *expression, const char *folder, cdae_error *error);

/* The slots of a list of names. Refuses one that is named twice. */
int_list slots_named(pool *pool, const cdae_model *model, const char *list);

/* Where a slot lies in the mechanism's list of its kind; -1 if it is of another kind. */
int input_of_slot(const cdae_model *model, int slot);
int parameter_of_slot(const cdae_model *model, int slot);
int output_of_slot(const cdae_model *model, int slot);

/* The inputs of a list of names, or all of them for NULL. Refuses other names, and a model with none. */
int_list inputs_named(pool *pool, const cdae_model *model, const char *list);

/* "`a`, `b` and `c`" */
const char *input_names(pool *pool, const cdae_model *model, int_list inputs);

#endif
