#include "expr/print/trig.h"

enum {
  MOST_TERMS = 2000, /* high powers of many cosines would otherwise multiply out almost without end */
  MOST_WORK = 500000 /* parts handled in shortening one sum, which bounds its time */
};

static bool is_wave(const algebra *algebra, formula f) {
  return formula_calls(algebra, f, OP_SIN) || formula_calls(algebra, f, OP_COS);
}

static formula angle_of(const algebra *algebra, formula wave) { return part_at(algebra, wave, 0).of; }

/* cos(a) for sin(a), and sin(a) for cos(a). */
static formula other_wave(algebra *algebra, formula wave) {
  formula angle = angle_of(algebra, wave);
  return formula_call(algebra, formula_calls(algebra, wave, OP_SIN) ? OP_COS : OP_SIN, &angle, 1);
}

/* A factor of `term` that is at least squared: `only`, or with NO_FORMULA any cosine. */
static formula squared_in(const algebra *algebra, formula term, formula only) {
  for (int i = 0; i < factor_count(algebra, term); i++) {
    part each = factor_at(algebra, term, i);
    if (each.weight >= 2 && (only == NO_FORMULA ? formula_calls(algebra, each.of, OP_COS) : each.of == only))
      return each.of;
  }
  return NO_FORMULA;
}

static formula replace_squares(algebra *algebra, formula sum, formula only) {
  while (term_count(algebra, sum) < MOST_TERMS) {
    int first = 0;
    int count = term_count(algebra, sum);
    while (first < count && squared_in(algebra, term_at(algebra, sum, first).of, only) == NO_FORMULA) first++;
    if (first == count) break;
    int mark = algebra->open.count;
    for (int i = 0; i < count; i++) {
      part term = term_at(algebra, sum, i);
      formula wave = squared_in(algebra, term.of, only);
      formula rest = wave == NO_FORMULA ? term.of : formula_times(algebra, term.of, wave, -2);
      add_term(algebra, rest, term.weight);
      if (wave != NO_FORMULA)
        add_term(algebra, formula_times(algebra, rest, other_wave(algebra, wave), 2), -term.weight);
    }
    sum = close_sum(algebra, mark);
  }
  return sum;
}

formula trig_normalize(algebra *algebra, formula sum) { return replace_squares(algebra, sum, NO_FORMULA); }

/* Where the sum has this term, with this coefficient or its negative; else -1. */
static int find_term(const algebra *algebra, formula sum, formula term, double coefficient) {
  for (int low = 0, high = term_count(algebra, sum); low < high;) {
    int middle = (low + high) / 2;
    part each = term_at(algebra, sum, middle);
    if (each.of == term) return nearly_equal(fabs(each.weight), fabs(coefficient)) ? middle : -1;
    if (each.of < term)
      low = middle + 1;
    else
      high = middle;
  }
  return -1;
}

/* Two terms of a sum that make one. */
typedef struct {
  int partner; /* -1 if there is none */
  formula joined;
} pairing;

/* X cos a cos b ± X sin a sin b = X cos(a ∓ b), and X sin a cos b ± X cos a sin b = X sin(a ± b) */
static pairing pair_angles(algebra *algebra, formula sum, part term, formula wave, formula cosine) {
  if (exponent_of(algebra, term.of, wave) < 1 || exponent_of(algebra, term.of, cosine) < 1) return (pairing){-1, 0};
  formula rest = formula_times(algebra, term.of, formula_times(algebra, wave, cosine, 1), -1);
  formula others = formula_times(algebra, other_wave(algebra, wave), other_wave(algebra, cosine), 1);
  int partner = find_term(algebra, sum, formula_times(algebra, rest, others, 1), term.weight);
  if (partner < 0) return (pairing){-1, 0};
  int function = formula_at(algebra, wave).tag;
  bool same_sign = (term_at(algebra, sum, partner).weight < 0) == (term.weight < 0);
  double sign = same_sign == (function == OP_SIN) ? 1 : -1;
  formula angle = formula_plus(algebra, angle_of(algebra, wave), sign, angle_of(algebra, cosine));
  return (pairing){partner, formula_times(algebra, rest, formula_wave(algebra, function, angle), 1)};
}

/* X sin^2 - X = -X cos^2 */
static pairing pair_squares(algebra *algebra, formula sum, part term, formula sine) {
  if (exponent_of(algebra, term.of, sine) < 2) return (pairing){-1, 0};
  formula rest = formula_times(algebra, term.of, sine, -2);
  int partner = find_term(algebra, sum, rest, term.weight);
  if (partner < 0 || (term_at(algebra, sum, partner).weight < 0) == (term.weight < 0)) return (pairing){-1, 0};
  return (pairing){partner, formula_scale(algebra, -1, formula_times(algebra, rest, other_wave(algebra, sine), 2))};
}

/* Applies one identity to every pair of terms that it fits: that for the angles of `wave` and `second`, or, if they are
 * the same sine, that for its square. Doing the whole sum at once keeps the terms alike, so that a third angle can be
 * joined next. */
static formula join_pairs(algebra *algebra, formula sum, formula wave, formula second) {
  pool *scratch = pool_child(algebra->pool);
  int count = term_count(algebra, sum);
  bool *used = NEW(scratch, bool, count);
  int mark = algebra->open.count;
  for (int i = 0; i < count; i++) {
    part term = term_at(algebra, sum, i);
    for (int turn = 0; turn < (wave == second ? 1 : 2) && !used[i]; turn++) {
      pairing found = wave == second ? pair_squares(algebra, sum, term, wave)
                                     : pair_angles(algebra, sum, term, turn ? other_wave(algebra, wave) : wave, second);
      if (found.partner < 0 || used[found.partner]) continue;
      used[i] = used[found.partner] = true;
      add_term(algebra, found.joined, term.weight);
    }
  }
  for (int i = 0; i < count; i++)
    if (!used[i]) add_term(algebra, term_at(algebra, sum, i).of, term_at(algebra, sum, i).weight);
  pool_free(scratch);
  return close_sum(algebra, mark);
}

typedef enum { ALL_SQUARES, ANGLES, SOME_SQUARES, RULES } rule;

/* The sum after a rule that starts from this term; the same sum if it does not apply. */
static formula apply_rule(algebra *algebra, rule rule, formula sum, part term) {
  int count = factor_count(algebra, term.of);
  for (int i = 0; i < count; i++) {
    part wave = factor_at(algebra, term.of, i);
    if (!is_wave(algebra, wave.of)) continue;
    bool squared_sine = wave.weight >= 2 && formula_calls(algebra, wave.of, OP_SIN);
    if (rule == SOME_SQUARES && squared_sine && pair_squares(algebra, sum, term, wave.of).partner >= 0)
      return join_pairs(algebra, sum, wave.of, wave.of);
    if (rule == ALL_SQUARES && squared_sine) {
      formula lower = formula_times(algebra, term.of, wave.of, -2);
      formula tried = find_term(algebra, sum, lower, term.weight) < 0 && wave.weight < 4
                          ? sum
                          : replace_squares(algebra, sum, wave.of);
      if (term_count(algebra, tried) < term_count(algebra, sum)) return tried;
    }
    for (int k = 0; k < count && rule == ANGLES; k++) {
      formula cosine = factor_at(algebra, term.of, k).of;
      if (formula_calls(algebra, cosine, OP_COS) && angle_of(algebra, cosine) != angle_of(algebra, wave.of) &&
          pair_angles(algebra, sum, term, wave.of, cosine).partner >= 0)
        return join_pairs(algebra, sum, wave.of, cosine);
    }
  }
  return sum;
}

formula trig_shorten(algebra *algebra, formula sum) {
  long limit = algebra->work + MOST_WORK;
  for (rule rule = 0; rule < RULES; rule++) {
    for (int i = 0; i < term_count(algebra, sum) && algebra->work < limit; i++) {
      formula shorter = apply_rule(algebra, rule, sum, term_at(algebra, sum, i));
      if (term_count(algebra, shorter) >= term_count(algebra, sum)) continue;
      sum = shorter;
      i = -1;
    }
  }
  return sum;
}
