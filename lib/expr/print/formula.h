/* Expressions as people write them: sums of terms and products of powers, with like terms collected. A formula is an
 * index into an `algebra`. Equal formulas have the same index, and a formula's parts have lower ones. */
#ifndef CDAE_EXPR_FORMULA_H
#define CDAE_EXPR_FORMULA_H

#include "expr/walk.h"

typedef int formula;
enum { NO_FORMULA = -1, FORMULA_ZERO = 0, FORMULA_ONE = 1 }; /* the empty sum, and the empty product */

typedef enum { FORMULA_SUM, FORMULA_PRODUCT, FORMULA_SYMBOL, FORMULA_CALL } formula_kind;

/* The function of a call is an operation of the graph, or one of these. The opposite of a comparison c is c ^ 1. */
enum {
  CALL_LESS = (OP_COUNT + 1) / 2 * 2,
  CALL_AT_LEAST,
  CALL_GREATER,
  CALL_AT_MOST,
  CALL_AND,
  CALL_OR,
  CALL_NOT,
  CALL_IF,
  CALL_ABS,
  CALL_MIN,
  CALL_MAX,
  CALL_CLAMP,
  CALL_MOD,
  CALL_SQUARE,
  CALL_SAWTOOTH,
  CALL_DATA /* this and all higher numbers are the caller's own functions of one argument */
};

/* A term and its coefficient, a factor and its whole exponent, or an argument and 1. */
typedef struct {
  formula of;
  double weight;
} part;
typedef LIST(part) part_list;

typedef struct {
  formula_kind kind;
  int tag;          /* a symbol's node, or a call's function */
  int first, count; /* its parts; those of a sum or a product are sorted */
  int size;         /* operations when written out in full, up to LARGEST_SIZE */
  int depth;
  int lead, next; /* its two earliest symbols, by which the terms of a sum are ordered */
  unsigned hash;
  bool moves;         /* it changes during a run */
  bool waves;         /* it holds a sine or a cosine */
  bool squares_waves; /* it holds a power of a sum with a sine or a cosine in it */
} formula_record;

enum { LARGEST_SIZE = 1 << 28 };

/* A sum inside a sum, or a product inside a product, is merged into it only up to this many parts. That bounds the time
 * of each operation. */
enum { MOST_OPENED = 24 };

typedef struct {
  pool *pool;
  LIST(formula_record) records;
  part_list parts;
  part_list open; /* a stack of the parts of formulas that are being made */
  int_list table; /* open addressing; a formula plus 1, or 0 */
  long work;      /* parts handled so far */
} algebra;

algebra *algebra_new(pool *pool);

/* Symbols that are made earlier come earlier in a sum. */
formula formula_symbol(algebra *algebra, node variable, bool moves);
formula formula_number(algebra *algebra, double value);
formula formula_call(algebra *algebra, int function, const formula *arguments, int count);
formula formula_wave(algebra *algebra, int sine_or_cosine, formula angle); /* with the angle's leading sign taken out */

/* To make a sum or a product: note algebra->open.count, add the parts, and close from that mark. */
void add_term(algebra *algebra, formula term, double coefficient);
formula close_sum(algebra *algebra, int mark);
double add_factor(algebra *algebra, formula factor, double exponent); /* returns the number that it took out */
formula close_product(algebra *algebra, int mark, double coefficient);

formula formula_plus(algebra *algebra, formula a, double factor, formula b);    /* a + factor*b, term by term */
formula formula_scale(algebra *algebra, double factor, formula a);              /* a sum stays in its brackets */
formula formula_times(algebra *algebra, formula a, formula b, double exponent); /* a * b^exponent, likewise */

/* Splits f into a number times a primitive part, which is the same for all multiples of f: -2 x - 4 y is -2 (x + 2
 * y). */
part formula_primitive(algebra *algebra, formula f);

bool nearly_equal(double a, double b);                           /* but for rounding */
int formula_order(const algebra *algebra, formula a, formula b); /* of two terms in a sum, as for qsort */
int formula_own_size(const algebra *algebra, formula f);         /* its operations, without those of its parts */

/* Appends to `order` each formula within `root` that is not yet in `seen`, after its parts, and adds it to `seen`. */
void formula_walk(algebra *algebra, formula root, node_map *seen, int_list *order);

static inline formula_record formula_at(const algebra *algebra, formula f) { return algebra->records.items[f]; }
static inline int formula_size(const algebra *algebra, formula f) { return algebra->records.items[f].size; }
static inline part part_at(const algebra *algebra, formula f, int i) {
  return algebra->parts.items[algebra->records.items[f].first + i];
}
static inline bool formula_is(const algebra *algebra, formula f, formula_kind kind) {
  return algebra->records.items[f].kind == kind;
}
static inline bool formula_calls(const algebra *algebra, formula f, int function) {
  return formula_is(algebra, f, FORMULA_CALL) && algebra->records.items[f].tag == function;
}

/* Any formula is a sum of terms, and a product of factors, if only of one. */
static inline int term_count(const algebra *algebra, formula f) {
  return formula_is(algebra, f, FORMULA_SUM) ? algebra->records.items[f].count : 1;
}
static inline part term_at(const algebra *algebra, formula f, int i) {
  return formula_is(algebra, f, FORMULA_SUM) ? part_at(algebra, f, i) : (part){f, 1};
}
static inline int factor_count(const algebra *algebra, formula f) {
  return formula_is(algebra, f, FORMULA_PRODUCT) ? algebra->records.items[f].count : 1;
}
static inline part factor_at(const algebra *algebra, formula f, int i) {
  return formula_is(algebra, f, FORMULA_PRODUCT) ? part_at(algebra, f, i) : (part){f, 1};
}
static inline double exponent_of(const algebra *algebra, formula product, formula factor) {
  for (int i = 0; i < factor_count(algebra, product); i++)
    if (factor_at(algebra, product, i).of == factor) return factor_at(algebra, product, i).weight;
  return 0;
}

#endif
