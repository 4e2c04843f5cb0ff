#include "expr/print/branch.h"

static formula argument(const algebra *algebra, formula call, int i) { return part_at(algebra, call, i).of; }

static formula call2(algebra *algebra, int function, formula a, formula b) {
  return formula_call(algebra, function, (formula[]){a, b}, 2);
}

static bool is_comparison(const algebra *algebra, formula condition) {
  return formula_at(algebra, condition).tag <= CALL_AT_MOST;
}

/* If f is a number times one call of `function`, returns that call and the number; otherwise a weight of 0. */
static part multiple_of(const algebra *algebra, formula f, int function) {
  bool found = term_count(algebra, f) == 1 && formula_calls(algebra, term_at(algebra, f, 0).of, function);
  return found ? term_at(algebra, f, 0) : (part){NO_FORMULA, 0};
}

/* a/b if that is a number, else 0. */
static double ratio(algebra *algebra, formula a, formula b) {
  part x = formula_primitive(algebra, a);
  part y = formula_primitive(algebra, b);
  return x.of == y.of && a != FORMULA_ZERO ? x.weight / y.weight : 0;
}

static formula opposite(algebra *algebra, formula condition) {
  int function = formula_at(algebra, condition).tag;
  if (function == CALL_NOT) return argument(algebra, condition, 0);
  if (!is_comparison(algebra, condition)) return formula_call(algebra, CALL_NOT, &condition, 1);
  return call2(algebra, function ^ 1, argument(algebra, condition, 0), argument(algebra, condition, 1));
}

static formula extreme(algebra *algebra, int function, formula a, formula b) {
  bool swap = formula_order(algebra, a, b) > 0;
  formula first = swap ? b : a;
  formula second = swap ? a : b;
  if (function == CALL_MAX || !formula_calls(algebra, first, CALL_MAX)) return call2(algebra, function, first, second);
  return formula_call(algebra, CALL_CLAMP,
                      (formula[]){argument(algebra, first, 0), argument(algebra, first, 1), second}, 3);
}

/* if(condition, then, otherwise); or min or max, where the condition compares the two branches. */
static formula choice(algebra *algebra, formula condition, formula then, formula otherwise) {
  if (then == otherwise) return then;
  if (is_comparison(algebra, condition)) {
    int function = formula_at(algebra, condition).tag;
    formula margin = formula_plus(algebra, argument(algebra, condition, 0), -1, argument(algebra, condition, 1));
    double gain = ratio(algebra, formula_plus(algebra, then, -1, otherwise), margin);
    if (function == CALL_LESS || function == CALL_AT_MOST) gain = -gain;
    if (gain != 0) return extreme(algebra, gain > 0 ? CALL_MAX : CALL_MIN, then, otherwise);
  }
  return formula_call(algebra, CALL_IF, (formula[]){condition, then, otherwise}, 3);
}

static bool is_plain_truth(const algebra *algebra, formula f) {
  return formula_calls(algebra, f, CALL_IF) && argument(algebra, f, 1) == FORMULA_ONE &&
         argument(algebra, f, 2) == FORMULA_ZERO;
}

/* If `truth` is 1 where some condition holds and 0 elsewhere, returns that condition; otherwise NO_FORMULA. */
static formula condition_of(algebra *algebra, formula truth) {
  if (!formula_calls(algebra, truth, CALL_IF)) return NO_FORMULA;
  formula condition = argument(algebra, truth, 0);
  formula then = argument(algebra, truth, 1);
  formula otherwise = argument(algebra, truth, 2);
  if (is_plain_truth(algebra, truth)) return condition;
  if (otherwise == FORMULA_ZERO && is_plain_truth(algebra, then))
    return call2(algebra, CALL_AND, condition, argument(algebra, then, 0));
  if (then == FORMULA_ONE && is_plain_truth(algebra, otherwise))
    return call2(algebra, CALL_OR, condition, argument(algebra, otherwise, 0));
  return NO_FORMULA;
}

/* Writes x > 0 as a comparison of two sides, so that x - a > 0 reads x > a. The terms that change during a run and are
 * added go on the left, and all others on the right. */
formula branch_positive(algebra *algebra, formula x) {
  double sign = formula_primitive(algebra, x).weight < 0 ? -1 : 1;
  int mark = algebra->open.count;
  for (int i = 0; i < term_count(algebra, x); i++) {
    part term = term_at(algebra, x, i);
    if (sign * term.weight > 0 && term.of != FORMULA_ONE &&
        formula_at(algebra, term.of).moves == formula_at(algebra, x).moves)
      add_term(algebra, term.of, sign * term.weight);
  }
  formula left = close_sum(algebra, mark);
  formula condition = call2(algebra, sign > 0 ? CALL_GREATER : CALL_LESS, left, formula_plus(algebra, left, -sign, x));
  return formula_call(algebra, CALL_IF, (formula[]){condition, FORMULA_ONE, FORMULA_ZERO}, 3);
}

formula branch_choose(algebra *algebra, formula truth, formula then, formula otherwise) {
  formula condition = condition_of(algebra, truth);
  if (condition == NO_FORMULA) condition = call2(algebra, CALL_GREATER, truth, FORMULA_ZERO);
  return choice(algebra, condition, then, otherwise);
}

formula branch_find_in_product(algebra *algebra, formula sign, formula x) {
  part call = multiple_of(algebra, sign, OP_SIGN);
  if (call.weight == 0) return NO_FORMULA;
  formula inner = argument(algebra, call.of, 0);
  double factor = call.weight * ratio(algebra, x, inner);
  return factor == 0 ? NO_FORMULA : formula_scale(algebra, factor, formula_call(algebra, CALL_ABS, &inner, 1));
}

static formula join_choices(algebra *algebra, part a, part b) {
  formula condition = argument(algebra, a.of, 0);
  bool same = argument(algebra, b.of, 0) == condition;
  if (!same && argument(algebra, b.of, 0) != opposite(algebra, condition)) return NO_FORMULA;
  formula branches[2];
  for (int i = 0; i < 2; i++) {
    formula first = formula_scale(algebra, a.weight, argument(algebra, a.of, 1 + i));
    formula second = formula_scale(algebra, b.weight, argument(algebra, b.of, same ? 1 + i : 2 - i));
    branches[i] = formula_plus(algebra, first, 1, second);
  }
  bool swap = branches[1] == FORMULA_ONE && branches[0] != FORMULA_ONE;
  return choice(algebra, swap ? opposite(algebra, condition) : condition, branches[swap], branches[!swap]);
}

/* If `taken` is d floor(x/d), then x - taken is mod(x, d); otherwise NO_FORMULA. */
static formula find_remainder(algebra *algebra, formula x, formula taken) {
  if (term_count(algebra, taken) != 1) return NO_FORMULA;
  formula term = term_at(algebra, taken, 0).of;
  for (int i = 0; i < factor_count(algebra, term); i++) {
    part whole = factor_at(algebra, term, i);
    if (whole.weight != 1 || !formula_calls(algebra, whole.of, OP_FLOOR)) continue;
    formula divisor = formula_times(algebra, taken, whole.of, -1);
    if (nearly_equal(1, ratio(algebra, formula_times(algebra, argument(algebra, whole.of, 0), divisor, 1), x)))
      return call2(algebra, CALL_MOD, x, divisor);
  }
  return NO_FORMULA;
}

/* sawtooth(x) = 2 mod(x, 1) - 1, and square(x) = 1 - 2 mod(floor(2x), 2) */
static formula find_wave(algebra *algebra, formula sum) {
  if (term_count(algebra, sum) != 2) return NO_FORMULA;
  part one = term_at(algebra, sum, 0);
  part mod = term_at(algebra, sum, 1);
  if (one.of != FORMULA_ONE || mod.weight != -2 * one.weight || !formula_calls(algebra, mod.of, CALL_MOD))
    return NO_FORMULA;
  formula x = argument(algebra, mod.of, 0);
  if (argument(algebra, mod.of, 1) == FORMULA_ONE)
    return formula_scale(algebra, -one.weight, formula_call(algebra, CALL_SAWTOOTH, &x, 1));
  if (argument(algebra, mod.of, 1) != formula_number(algebra, 2) || !formula_calls(algebra, x, OP_FLOOR))
    return NO_FORMULA;
  x = formula_plus(algebra, FORMULA_ZERO, 0.5, argument(algebra, x, 0));
  return formula_scale(algebra, one.weight, formula_call(algebra, CALL_SQUARE, &x, 1));
}

formula branch_find_in_sum(algebra *algebra, formula a, double sign, formula b) {
  formula denied = a == FORMULA_ONE && sign < 0 ? condition_of(algebra, b) : NO_FORMULA;
  if (denied != NO_FORMULA)
    return formula_call(algebra, CALL_IF, (formula[]){opposite(algebra, denied), FORMULA_ONE, FORMULA_ZERO}, 3);
  part first = multiple_of(algebra, a, CALL_IF);
  part second = multiple_of(algebra, b, CALL_IF);
  if (first.weight != 0 && second.weight != 0)
    return join_choices(algebra, first, (part){second.of, sign * second.weight});
  formula found = find_remainder(algebra, a, formula_scale(algebra, -sign, b));
  if (found == NO_FORMULA)
    found = find_remainder(algebra, formula_scale(algebra, sign, b), formula_scale(algebra, -1, a));
  return found != NO_FORMULA ? found : find_wave(algebra, formula_plus(algebra, a, sign, b));
}
