/* A model's equations as documents and as programs. */
#ifndef CDAE_REPORT_EQUATIONS_H
#define CDAE_REPORT_EQUATIONS_H

#include "expr/print/spell.h"
#include "report/typeset.h"

typedef struct sheet sheet;

typedef struct {
  const char *form, *points; /* either may be NULL */
  bool steps, linear, joint_space;
} equations_request;

const sheet *equations_derive(pool *pool, const cdae_model *model, equations_request asked);
const char *equations_warning(const sheet *sheet, int index); /* NULL after the last */

/* The sheet as captions and lines, in the model language or in LaTeX, with at most `most` entries of each section. */
typeset_list equations_lines(pool *pool, const sheet *sheet, dialect dialect, int most);

const char *equations_rest(pool *pool, int count); /* says where the entries are that a page leaves out */

/* A part of equations_lines: the laws of the contacts, and the `when` blocks. */
void equations_add_laws(pool *pool, typeset_list *lines, const sheet *sheet, speller *speller, int most);

void equations_write_text(pool *pool, FILE *out, const sheet *sheet);
void equations_write_latex(pool *pool, FILE *out, const sheet *sheet);
void equations_write_json(pool *pool, FILE *out, const sheet *sheet, dialect dialect);

/* A Python module, or a MATLAB file, whose function is named after `path` if that is not NULL. */
void equations_write_program(pool *pool, FILE *out, const sheet *sheet, dialect dialect, const char *path);

#endif
