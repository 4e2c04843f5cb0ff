/* libcdae: a model's equations as text. docs/equations.md is the manual. */
#ifndef CDAE_FORMULAS_H
#define CDAE_FORMULAS_H

#include <cdae/cdae.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Simplified equations, in sections such as "T", "M", "b" and "outputs". Threads may share them, their strings last as
 * long as they do, and their model must outlive them. */
typedef struct cdae_formulas cdae_formulas;

/* The strings are in the model language, or with CDAE_LATEX in LaTeX. The others add the sections of their flags. */
enum { CDAE_LATEX = 1, CDAE_STEPS = 2, CDAE_LINEAR = 4 };

/* `form` is NULL, or adds the sections of that form. */
CDAE_API cdae_formulas *cdae_formulas_new(const cdae_model *model, const char *form, unsigned flags, cdae_error *error);
CDAE_API void cdae_formulas_free(cdae_formulas *formulas);

/* Rows and columns count from 0. NULL outside the section, or where there is none. */
CDAE_API const char *cdae_formulas_get(const cdae_formulas *formulas, const char *section, int row, int column);

/* The left side of a row of "let", "shifts", "outputs", "inputs", "rates", "parameters" or "motion"; else NULL. */
CDAE_API const char *cdae_formulas_name(const cdae_formulas *formulas, const char *section, int row);

CDAE_API long cdae_formulas_operations(const cdae_formulas *formulas, const char *section); /* M, b, C or G; else -1 */

#ifdef __cplusplus
}
#endif

#endif
