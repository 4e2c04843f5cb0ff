#include "expr/print/factor.h"

#include <stdlib.h>

enum { MOST_NESTED_TERMS = 200 }; /* nesting takes time in proportion to the square of the terms */

/* A less familiar arrangement is printed only if it is shorter than this share of the best so far. */
static const double share_by_parameters = 0.9, share_nested = 0.85;

/* The greatest product that divides all terms. */
static formula shared_by(algebra *algebra, formula sum) {
  int mark = algebra->open.count;
  formula first = term_at(algebra, sum, 0).of;
  for (int k = 0; k < factor_count(algebra, first); k++) {
    part shared = factor_at(algebra, first, k);
    for (int i = 1; i < term_count(algebra, sum) && shared.weight != 0; i++) {
      double exponent = exponent_of(algebra, term_at(algebra, sum, i).of, shared.of);
      shared.weight =
          shared.weight > 0 ? fmax(0, fmin(shared.weight, exponent)) : fmin(0, fmax(shared.weight, exponent));
    }
    if (shared.weight != 0) add_factor(algebra, shared.of, shared.weight);
  }
  return close_product(algebra, mark, 1);
}

static formula divide_terms(algebra *algebra, formula sum, formula divisor) {
  if (divisor == FORMULA_ONE) return sum;
  int mark = algebra->open.count;
  for (int i = 0; i < term_count(algebra, sum); i++) {
    part term = term_at(algebra, sum, i);
    add_term(algebra, formula_times(algebra, term.of, divisor, -1), term.weight);
  }
  return close_sum(algebra, mark);
}

static formula times_primitive(algebra *algebra, formula factor, formula sum) {
  part rest = formula_primitive(algebra, sum);
  return formula_scale(algebra, rest.weight, formula_times(algebra, factor, rest.of, 1));
}

/* Writes a sum as the factors that all its terms share, times the rest: 2 a x + 4 a y becomes 2 a (x + 2 y). */
static formula factor_common(algebra *algebra, formula sum) {
  if (term_count(algebra, sum) < 2) return sum;
  formula shared = shared_by(algebra, sum);
  return times_primitive(algebra, shared, divide_terms(algebra, sum, shared));
}

typedef enum { BY_MOVING, BY_FIXED, BY_SUMS } grouping;

typedef struct {
  formula key;
  part term;
} keyed;

static int by_key(const void *left, const void *right) {
  const keyed *a = left;
  const keyed *b = right;
  return a->key != b->key ? a->key - b->key : a->term.of - b->term.of;
}

static formula key_of(algebra *algebra, formula term, grouping grouping) {
  int mark = algebra->open.count;
  for (int k = 0; k < factor_count(algebra, term); k++) {
    part each = factor_at(algebra, term, k);
    if (grouping == BY_SUMS ? formula_is(algebra, each.of, FORMULA_SUM)
                            : formula_at(algebra, each.of).moves == (grouping == BY_MOVING))
      add_factor(algebra, each.of, each.weight);
  }
  return close_product(algebra, mark, 1);
}

/* Groups the terms that have the same variables, the same parameters or the same brackets, and factors each group. */
static formula gather(algebra *algebra, formula sum, grouping grouping) {
  int count = term_count(algebra, sum);
  if (count < 2) return sum;
  pool *scratch = pool_child(algebra->pool);
  keyed *terms = NEW(scratch, keyed, count);
  for (int i = 0; i < count; i++)
    terms[i] = (keyed){key_of(algebra, term_at(algebra, sum, i).of, grouping), term_at(algebra, sum, i)};
  qsort(terms, (size_t)count, sizeof *terms, by_key);
  int mark = algebra->open.count;
  for (int i = 0; i < count;) {
    int group = algebra->open.count;
    formula key = terms[i].key;
    for (; i < count && terms[i].key == key; i++) add_term(algebra, terms[i].term.of, terms[i].term.weight);
    if (key != FORMULA_ONE || grouping == BY_MOVING)
      add_term(algebra, factor_common(algebra, close_sum(algebra, group)), 1);
  }
  pool_free(scratch);
  return close_sum(algebra, mark);
}

/* The factor that saves the most operations if it is taken out, with 1 or -1 as its exponent. NO_FORMULA if no two
 * terms share a factor. */
static part most_shared(algebra *algebra, pool *scratch, formula sum) {
  LIST(keyed) found = {0};
  for (int i = 0; i < term_count(algebra, sum); i++) {
    formula term = term_at(algebra, sum, i).of;
    for (int k = 0; k < factor_count(algebra, term); k++) {
      part each = factor_at(algebra, term, k);
      PUSH(scratch, found, (keyed){2 * each.of + (each.weight < 0), {each.of, each.weight < 0 ? -1 : 1}});
    }
  }
  algebra->work += found.count;
  if (found.count) qsort(found.items, (size_t)found.count, sizeof *found.items, by_key);
  part best = {NO_FORMULA, 0};
  long most = 0;
  for (int i = 0, run = 0; i < found.count; i++) {
    run = i && found.items[i].key == found.items[i - 1].key ? run + 1 : 0;
    long saved = run * (1L + formula_size(algebra, found.items[i].term.of));
    if (saved <= most) continue;
    most = saved;
    best = found.items[i].term;
  }
  return best;
}

/* The terms that have this factor, or those that have not. */
static formula terms_with(algebra *algebra, formula sum, part factor, bool wanted) {
  int mark = algebra->open.count;
  for (int i = 0; i < term_count(algebra, sum); i++) {
    part term = term_at(algebra, sum, i);
    if ((exponent_of(algebra, term.of, factor.of) * factor.weight > 0) == wanted)
      add_term(algebra, term.of, term.weight);
  }
  return close_sum(algebra, mark);
}

/* `factor` times `sum` is a term of bracket number `outer`. */
typedef struct {
  formula factor, sum;
  int outer;
} bracket;

/* Horner's scheme in many variables: the factor that saves the most goes outside, and so on within. */
static formula nest(algebra *algebra, formula sum) {
  pool *scratch = pool_child(algebra->pool);
  LIST(bracket) brackets = {0};
  PUSH(scratch, brackets, (bracket){FORMULA_ONE, sum, 0});
  for (int i = 0; i < brackets.count; i++) {
    while (brackets.count < MOST_NESTED_TERMS) {
      formula left = brackets.items[i].sum;
      part factor = most_shared(algebra, scratch, left);
      formula group = factor.of == NO_FORMULA ? FORMULA_ZERO : terms_with(algebra, left, factor, true);
      if (term_count(algebra, group) < 2) break;
      formula shared = shared_by(algebra, group);
      brackets.items[i].sum = terms_with(algebra, left, factor, false);
      PUSH(scratch, brackets, (bracket){shared, divide_terms(algebra, group, shared), i});
    }
  }
  for (int i = brackets.count - 1; i > 0; i--) {
    bracket inner = brackets.items[i];
    formula term = times_primitive(algebra, inner.factor, gather(algebra, inner.sum, BY_SUMS));
    brackets.items[inner.outer].sum = formula_plus(algebra, brackets.items[inner.outer].sum, 1, term);
  }
  sum = gather(algebra, brackets.items[0].sum, BY_SUMS);
  pool_free(scratch);
  return sum;
}

static formula shorter(const algebra *algebra, formula usual, formula other, double share) {
  return formula_size(algebra, other) < share * formula_size(algebra, usual) ? other : usual;
}

static formula with_common(algebra *algebra, formula sum) {
  return shorter(algebra, sum, factor_common(algebra, sum), 1);
}

formula factor_arrange(algebra *algebra, formula sum) {
  if (term_count(algebra, sum) < 2) return sum;
  formula by_variables = with_common(algebra, gather(algebra, gather(algebra, sum, BY_MOVING), BY_FIXED));
  formula by_parameters = with_common(algebra, gather(algebra, gather(algebra, sum, BY_FIXED), BY_MOVING));
  formula best = shorter(algebra, by_variables, by_parameters, share_by_parameters);
  if (term_count(algebra, sum) > MOST_NESTED_TERMS) return best;
  return shorter(algebra, best, with_common(algebra, nest(algebra, sum)), share_nested);
}
