#include "expr/print/spell.h"

#include "base/number.h"
#include <stdlib.h>

/* In a pattern, $1 is the first argument, @1 the same in brackets unless it is an atom, and ?1 in brackets if it is a
 * condition. */
typedef struct {
  const char *patterns[DIALECTS];
  binding binding;
} call_style;

#define FUNCTION(name, latex, python)                                                                                  \
  { {name "($1)", latex "($1)", "np." python "($1)", name "($1)"}, BINDS_ATOM }
#define INFIX(model, latex, python, matlab)                                                                            \
  { {"?1 " model " ?2", "?1 " latex " ?2", "?1 " python " ?2", "?1 " matlab " ?2"}, BINDS_CONDITION }

static const call_style styles[CALL_DATA] = {
    [OP_SQRT] = {{"sqrt($1)", "\\sqrt{$1}", "np.sqrt($1)", "sqrt($1)"}, BINDS_ATOM},
    [OP_POW] = {{"@1^@2", "{@1}^{$2}", "@1**@2", "@1^@2"}, BINDS_POWER},
    [OP_SIN] = FUNCTION("sin", "\\sin", "sin"),
    [OP_COS] = FUNCTION("cos", "\\cos", "cos"),
    [OP_TAN] = FUNCTION("tan", "\\tan", "tan"),
    [OP_ASIN] = FUNCTION("asin", "\\arcsin", "arcsin"),
    [OP_ACOS] = FUNCTION("acos", "\\arccos", "arccos"),
    [OP_ATAN] = FUNCTION("atan", "\\arctan", "arctan"),
    /* Adding 0 turns -0 into 0, as op.h does, so that atan2(-0, -1) is pi. */
    [OP_ATAN2] = {{"atan2($1, $2)", "\\operatorname{atan2}($1, $2)", "np.arctan2($1 + 0.0, $2 + 0.0)",
                   "atan2($1 + 0, $2 + 0)"},
                  BINDS_ATOM},
    [OP_SINH] = FUNCTION("sinh", "\\sinh", "sinh"),
    [OP_COSH] = FUNCTION("cosh", "\\cosh", "cosh"),
    [OP_TANH] = FUNCTION("tanh", "\\tanh", "tanh"),
    [OP_ASINH] = FUNCTION("asinh", "\\operatorname{arsinh}", "arcsinh"),
    [OP_ACOSH] = FUNCTION("acosh", "\\operatorname{arcosh}", "arccosh"),
    [OP_ATANH] = FUNCTION("atanh", "\\operatorname{artanh}", "arctanh"),
    [OP_CBRT] = {{"cbrt($1)", "\\sqrt[3]{$1}", "np.cbrt($1)", "nthroot($1, 3)"}, BINDS_ATOM},
    [OP_LOG2] = FUNCTION("log2", "\\log_{2}", "log2"),
    [OP_LOG10] = FUNCTION("log10", "\\log_{10}", "log10"),
    [OP_EXP] = FUNCTION("exp", "\\exp", "exp"),
    [OP_LOG] = FUNCTION("log", "\\ln", "log"),
    [OP_SIGN] = FUNCTION("sign", "\\operatorname{sign}", "sign"),
    [OP_FLOOR] = {{"floor($1)", "\\lfloor $1\\rfloor", "np.floor($1)", "floor($1)"}, BINDS_ATOM},
    [CALL_LESS] = INFIX("<", "<", "<", "<"),
    [CALL_AT_LEAST] = INFIX(">=", "\\ge", ">=", ">="),
    [CALL_GREATER] = INFIX(">", ">", ">", ">"),
    [CALL_AT_MOST] = INFIX("<=", "\\le", "<=", "<="),
    [CALL_AND] = INFIX("and", "\\land", "and", "&&"),
    [CALL_OR] = INFIX("or", "\\lor", "or", "||"),
    [CALL_NOT] = {{"not @1", "\\lnot @1", "not @1", "~@1"}, BINDS_CONDITION},
    [CALL_IF] = {{"if($1, $2, $3)",
                  "\\left\\{\\begin{array}{ll}$2 & \\text{if } $1 \\\\ {}$3 & \\text{else}\\end{array}\\right\\}",
                  "np.float64($2 if $1 else $3)", "pick($1, $2, $3)"},
                 BINDS_ATOM},
    [CALL_ABS] = {{"abs($1)", "\\lvert $1\\rvert", "np.abs($1)", "abs($1)"}, BINDS_ATOM},
    [CALL_MIN] = {{"min($1, $2)", "\\min($1, $2)", "np.minimum($1, $2)", "min($1, $2)"}, BINDS_ATOM},
    [CALL_MAX] = {{"max($1, $2)", "\\max($1, $2)", "np.maximum($1, $2)", "max($1, $2)"}, BINDS_ATOM},
    [CALL_CLAMP] = {{"clamp($1, $2, $3)", "\\operatorname{clamp}($1, $2, $3)", "np.clip($1, $2, $3)",
                     "min(max($1, $2), $3)"},
                    BINDS_ATOM},
    [CALL_MOD] = {{"mod($1, $2)", "\\operatorname{mod}($1, $2)", "modulo($1, $2)", "modulo($1, $2)"}, BINDS_ATOM},
    [CALL_SQUARE] = {{"square($1)", "\\operatorname{square}($1)", "(1 - 2*np.mod(np.floor(2*@1), 2))",
                      "(1 - 2*mod(floor(2*@1), 2))"},
                     BINDS_ATOM},
    [CALL_SAWTOOTH] = {{"sawtooth($1)", "\\operatorname{sawtooth}($1)", "(2*np.mod($1, 1) - 1)", "(2*mod($1, 1) - 1)"},
                       BINDS_ATOM}};

/* TeX cannot break a line inside a fraction, a root or a group. A part of more bytes than this may not fit a line, so
 * a fraction gets a slash, and these calls get another pattern. */
enum { LONGEST_UNBROKEN = 240 };
static const char *const breakable_patterns[CALL_DATA] = {[OP_SQRT] = "($1)^{1/2}",
                                                          [OP_CBRT] = "($1)^{1/3}",
                                                          [OP_POW] = "($1)^{$2}",
                                                          [CALL_IF] = "($2 \\text{ if } $1 \\text{ else } $3)"};

static const struct {
  const char *times, *power, *pi, *root, *infinity, *nan;
} signs[DIALECTS] = {{"*", "^", "pi", "sqrt", "(1/0)", "(0/0)"},
                     {"\\,", "^", "\\pi", "\\sqrt", "\\infty", "\\mathrm{NaN}"},
                     {"*", "**", "np.pi", "np.sqrt", "np.inf", "np.nan"},
                     {"*", "^", "pi", "sqrt", "Inf", "NaN"}};

static const char *name_of(const speller *speller, formula f) {
  return f < speller->name_count ? speller->names[f] : NULL;
}

static spelling reference(const speller *speller, formula f) {
  if (name_of(speller, f)) return (spelling){name_of(speller, f), BINDS_ATOM};
  return speller->spellings.items[map_get(&speller->seen, f)];
}

/* Adds a text, in brackets if it binds less tightly than `least`. Brackets round a fraction have a fixed larger size,
 * since TeX cannot break a line between \left and \right. */
static void add_bound(const speller *speller, text *out, spelling inner, binding least) {
  bool tall = speller->dialect == DIALECT_LATEX && strstr(inner.text, "\\frac");
  if (inner.binding < least) text_add(out, tall ? "\\Bigl(" : "(");
  text_add(out, inner.text);
  if (inner.binding < least) text_add(out, tall ? "\\Bigr)" : ")");
}

/* One side of a fraction bar. */
typedef struct {
  text text;
  int count;
  binding binding; /* of the last */
} side;

static void add_power(const speller *speller, side *side, spelling base, double exponent) {
  text *out = &side->text;
  bool latex = speller->dialect == DIALECT_LATEX;
  if (side->count++) text_add(out, signs[speller->dialect].times);
  side->binding = exponent == 1 && base.binding != BINDS_POWER ? BINDS_ATOM : BINDS_POWER;
  if (latex && exponent != 1 && base.binding == BINDS_ATOM &&
      (strncmp(base.text, "\\sin(", 5) == 0 || strncmp(base.text, "\\cos(", 5) == 0)) {
    text_format(out, "%.4s^{%.0f}%s", base.text, exponent, base.text + 4);
    return;
  }
  add_bound(speller, out, base, exponent == 1 ? BINDS_POWER : BINDS_ATOM);
  if (exponent != 1) text_format(out, latex ? "%s{%.0f}" : "%s%.0f", signs[speller->dialect].power, exponent);
}

static void add_number(const speller *speller, side *side, double x) {
  char digits[NUMBER_BYTES + 16];
  spelling made = {isnan(x) ? signs[speller->dialect].nan : signs[speller->dialect].infinity, BINDS_ATOM};
  if (isfinite(x)) number_print(digits, x);
  if (isfinite(x)) made.text = digits;
  char *exponent = isfinite(x) && speller->dialect == DIALECT_LATEX ? strchr(digits, 'e') : NULL;
  if (exponent) format_into(exponent, 20, "\\cdot 10^{%ld}", strtol(exponent + 1, NULL, 10));
  if (exponent) made.binding = BINDS_POWER;
  add_power(speller, side, made, 1);
}

static void add_coefficient(const speller *speller, side sides[2], double x, bool alone) {
  fraction number = number_recognize(x, !speller->hides_pi, alone);
  char root[24];
  format_into(root, sizeof root, speller->dialect == DIALECT_LATEX ? "%s{%d}" : "%s(%d)", signs[speller->dialect].root,
              number.root);
  if (number.top != 1) add_number(speller, &sides[0], number.top);
  if (number.bottom != 1) add_number(speller, &sides[1], number.bottom);
  if (number.root) add_power(speller, &sides[0], (spelling){root, BINDS_ATOM}, 1);
  if (number.pi_power)
    add_power(speller, &sides[number.pi_power < 0], (spelling){signs[speller->dialect].pi, BINDS_ATOM},
              abs(number.pi_power));
}

typedef struct {
  part part;
  int rank;
  const algebra *algebra;
} ranked;

static int by_rank(const void *left, const void *right) {
  const ranked *a = left;
  const ranked *b = right;
  return a->rank != b->rank ? a->rank - b->rank : formula_order(a->algebra, a->part.of, b->part.of);
}

/* Orders the factors of a product as a textbook does: (m1 + m2)*g*r*x'^2*sin(a)*(x - y). */
static int factor_rank(const speller *speller, formula f) {
  formula_record record = formula_at(speller->algebra, f);
  formula_kind kind = name_of(speller, f) ? FORMULA_SYMBOL : record.kind;
  if (!record.moves) return kind == FORMULA_SUM ? 0 : kind == FORMULA_SYMBOL ? 1 : 2;
  if (kind == FORMULA_SYMBOL) return f < speller->after_rates ? 4 : 3;
  return kind == FORMULA_CALL ? 5 + (record.tag != OP_SIN) : 7;
}

static const char *side_text(const side *side) { return side->count ? side->text.items : "1"; }

/* Adds a term without its sign. In LaTeX, a coefficient such as 1/2 stands in front as a small fraction, unless the
 * term has a denominator of its own. */
static binding add_product(const speller *speller, pool *scratch, text *out, part term, bool opened) {
  const algebra *algebra = speller->algebra;
  int count = opened ? factor_count(algebra, term.of) : 1;
  ranked *factors = NEW(scratch, ranked, count);
  bool divides = false;
  size_t bytes[2] = {0, 0}; /* above the bar, and below */
  for (int i = 0; i < count; i++) {
    part each = opened ? factor_at(algebra, term.of, i) : (part){term.of, 1};
    factors[i] = (ranked){each, factor_rank(speller, each.of), algebra};
    divides |= each.weight < 0;
    bytes[each.weight < 0] += strlen(reference(speller, each.of).text);
  }
  qsort(factors, (size_t)count, sizeof *factors, by_rank);
  side sides[2] = {{.text.pool = scratch}, {.text.pool = scratch}};
  add_coefficient(speller, sides, fabs(term.weight), count == 0);
  bool latex = speller->dialect == DIALECT_LATEX;
  bool has_bar = latex && bytes[0] <= LONGEST_UNBROKEN && bytes[1] <= LONGEST_UNBROKEN;
  bool in_front = latex && sides[1].count && count && !divides;
  if (in_front) {
    text_format(out, "\\tfrac{%s}{%s}\\,", side_text(&sides[0]), side_text(&sides[1]));
    sides[0] = sides[1] = (side){.text.pool = scratch};
  }
  int totals[2] = {sides[0].count, sides[1].count};
  for (int i = 0; i < count; i++) totals[factors[i].part.weight < 0]++;
  for (int i = 0; i < count; i++) {
    part each = factors[i].part;
    spelling base = reference(speller, each.of);
    bool fills_side = has_bar && totals[1] && fabs(each.weight) == 1 && totals[each.weight < 0] == 1;
    if (fills_side) base.binding = BINDS_ATOM;
    add_power(speller, &sides[each.weight < 0], base, fabs(each.weight));
  }
  if (!sides[1].count) {
    text_add(out, side_text(&sides[0]));
    return in_front || sides[0].count > 1 ? BINDS_PRODUCT : sides[0].count ? sides[0].binding : BINDS_ATOM;
  }
  text_format(out,
              has_bar              ? (count ? "\\frac{%s}{%s}" : "\\tfrac{%s}{%s}")
              : sides[1].count > 1 ? "%s/(%s)"
                                   : "%s/%s",
              side_text(&sides[0]), side_text(&sides[1]));
  return BINDS_PRODUCT;
}

static binding add_sum(const speller *speller, pool *scratch, text *out, formula f) {
  const algebra *algebra = speller->algebra;
  int count = term_count(algebra, f);
  if (count == 0) text_add(out, "0");
  ranked *terms = NEW(scratch, ranked, count);
  for (int i = 0; i < count; i++) terms[i] = (ranked){term_at(algebra, f, i), 0, algebra};
  qsort(terms, (size_t)count, sizeof *terms, by_rank);
  int first = 0; /* a sum starts with a term that is added, if it has one */
  while (first < count && terms[first].part.weight < 0) first++;
  if (first < count) terms[first].rank = -1;
  qsort(terms, (size_t)count, sizeof *terms, by_rank);
  binding last = BINDS_ATOM;
  for (int i = 0; i < count; i++) {
    part term = terms[i].part;
    text_add(out, term.weight < 0 ? (i ? " - " : "-") : (i ? " + " : ""));
    last = add_product(speller, scratch, out, term, !name_of(speller, term.of));
    if (i || term.weight < 0) last = BINDS_SUM;
  }
  return last;
}

static binding add_call(const speller *speller, text *out, formula f) {
  int function = formula_at(speller->algebra, f).tag;
  if (function >= CALL_DATA) {
    speller->add_data(speller, out, f, reference(speller, part_at(speller->algebra, f, 0).of).text);
    return BINDS_ATOM;
  }
  bool is_long = false;
  for (int i = 0;
       speller->dialect == DIALECT_LATEX && breakable_patterns[function] && i < formula_at(speller->algebra, f).count;
       i++)
    is_long |= strlen(reference(speller, part_at(speller->algebra, f, i).of).text) > LONGEST_UNBROKEN;
  for (const char *at = is_long ? breakable_patterns[function] : styles[function].patterns[speller->dialect]; *at;
       at++) {
    if (!strchr("$@?", *at)) {
      text_bytes(out, at, 1);
      continue;
    }
    binding least = *at == '@' ? BINDS_ATOM : *at == '?' ? BINDS_SUM : BINDS_CONDITION;
    add_bound(speller, out, reference(speller, part_at(speller->algebra, f, *++at - '1').of), least);
  }
  return is_long ? BINDS_POWER : styles[function].binding;
}

static spelling spell_one(const speller *speller, formula f) {
  pool *scratch = pool_child(speller->algebra->pool);
  text out = {.pool = scratch};
  binding binding = BINDS_ATOM;
  switch (formula_at(speller->algebra, f).kind) {
  case FORMULA_SYMBOL: text_add(&out, name_of(speller, f)); break;
  case FORMULA_SUM: binding = add_sum(speller, scratch, &out, f); break;
  case FORMULA_PRODUCT: binding = add_product(speller, scratch, &out, (part){f, 1}, true); break;
  case FORMULA_CALL: binding = add_call(speller, &out, f); break;
  }
  spelling made = {string_copy(speller->algebra->pool, out.items, out.count), binding};
  pool_free(scratch);
  return made;
}

const char *spell_again(const speller *speller, formula f, bool defining) {
  return defining ? speller->spellings.items[map_get(&speller->seen, f)].text : reference(speller, f).text;
}

const char *spell(speller *speller, formula f, bool defining) {
  pool *pool = speller->seen.pool = speller->algebra->pool;
  speller->order.count = 0;
  formula_walk(speller->algebra, f, &speller->seen, &speller->order);
  for (int i = 0; i < speller->order.count; i++) {
    spelling made = spell_one(speller, speller->order.items[i]);
    map_set(&speller->seen, speller->order.items[i], speller->spellings.count);
    PUSH(pool, speller->spellings, made);
  }
  return spell_again(speller, f, defining);
}
