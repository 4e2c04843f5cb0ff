/* Formulas as text. */
#ifndef CDAE_EXPR_SPELL_H
#define CDAE_EXPR_SPELL_H

#include "base/names.h"
#include "base/text.h"
#include "expr/print/formula.h"

typedef enum { DIALECT_MODEL, DIALECT_LATEX, DIALECT_PYTHON, DIALECT_MATLAB, DIALECTS } dialect;

/* The precedence of a text's outermost operator, which decides whether it needs brackets. */
typedef enum { BINDS_CONDITION, BINDS_SUM, BINDS_PRODUCT, BINDS_POWER, BINDS_ATOM } binding;

typedef struct {
  const char *text;
  binding binding;
} spelling;

/* The caller sets the members down to `context`, and leaves the rest zero. */
typedef struct speller {
  algebra *algebra;
  dialect dialect;
  bool hides_pi;
  formula after_rates; /* symbols from this one on come earlier in a product */
  const char **names;  /* by formula: of each symbol, and of each part that goes by a name; else NULL */
  int name_count;
  void (*add_data)(const struct speller *speller, text *out, formula call, const char *argument); /* CALL_DATA on */
  const void *context;
  node_map seen;
  int_list order;
  LIST(spelling) spellings; /* by `seen` */
} speller;

/* A named formula is written as its name inside others, and in full if `defining`. */
const char *spell(speller *speller, formula f, bool defining);
const char *spell_again(const speller *speller, formula f, bool defining); /* changes nothing */

/* A positive number as top/bottom, times pi or a root where that is exact but for rounding. */
typedef struct {
  double top, bottom;
  int root;     /* 0, or what a square root is taken of */
  int pi_power; /* -1 to 2 */
} fraction;
/* With `alone`, the number is a whole term and no coefficient, and a decimal is preferred: 1.5, but 3*x/2. */
fraction number_recognize(double x, bool with_pi, bool alone);

/* Spells a name of the model, such as θ1, P[2][3]' or arm.pos[1], in a dialect. The result differs from every name in
 * `taken`, and is added to them. */
const char *spell_name(names *taken, dialect dialect, const char *name);
names spell_reserved(pool *pool, dialect dialect); /* the names that a dialect needs for itself */

#endif
