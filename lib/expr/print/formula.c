#include "expr/print/formula.h"

#include <limits.h>
#include <stdint.h>
#include <stdlib.h>

enum {
  LARGEST_EXPONENT = 64,    /* a product with a higher power stays in brackets, so that exponents cannot overflow */
  MOST_INSERTED = 12,       /* up to this many parts, an insertion sort is faster than qsort */
  LARGEST_WHOLE_RATIO = 100 /* of a sum's coefficients, if the least of them is to be taken out */
};

/* Numbers that differ by less than the first share, about 9 roundings, are equal. A sum that is less than the second
 * share of its terms is 0. */
static const double rounding_share = 2e-15, cancelled_share = 1e-15;

bool nearly_equal(double a, double b) { return a == b || fabs(a - b) < rounding_share * fabs(a); }

static unsigned hash_of(formula_kind kind, int tag, const part *parts, int count) {
  uint64_t hash = (uint64_t)(uint32_t)tag << 2 | kind;
  for (int i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, &parts[i].weight, sizeof bits);
    hash = (hash * 0x632BE59BD9B4E019U ^ bits ^ bits >> 32) + (uint64_t)parts[i].of;
  }
  return (unsigned)((hash ^ hash >> 32) * 0x9E3779B97F4A7C15U >> 32);
}

static bool matches(const algebra *algebra, formula f, const formula_record *wanted, const part *parts) {
  formula_record held = formula_at(algebra, f);
  if (held.hash != wanted->hash || held.kind != wanted->kind || held.tag != wanted->tag || held.count != wanted->count)
    return false;
  for (int i = 0; i < held.count; i++)
    if (part_at(algebra, f, i).of != parts[i].of || part_at(algebra, f, i).weight != parts[i].weight) return false;
  return true;
}

static void rehash(algebra *algebra) {
  int size = algebra->table.count ? 4 * algebra->table.count : 1024;
  RESERVE(algebra->pool, algebra->table, size);
  algebra->table.count = size;
  ZERO(algebra->table.items, size);
  for (formula f = 0; f < algebra->records.count; f++) {
    unsigned at = formula_at(algebra, f).hash;
    while (algebra->table.items[at & (unsigned)(size - 1)]) at++;
    algebra->table.items[at & (unsigned)(size - 1)] = f + 1;
  }
}

int formula_own_size(const algebra *algebra, formula f) {
  formula_record record = formula_at(algebra, f);
  if (record.kind == FORMULA_CALL || record.count == 0) return record.kind == FORMULA_CALL;
  int size = record.count - 1;
  bool divides_one = record.kind == FORMULA_PRODUCT;
  for (int i = 0; i < record.count; i++) {
    part each = part_at(algebra, f, i);
    size += each.of != FORMULA_ONE && !nearly_equal(1, fabs(each.weight));
    divides_one &= each.weight < 0;
  }
  return size + divides_one;
}

static void note_symbol(formula_record *record, int symbol) {
  if (symbol < record->next) record->next = symbol < record->lead ? record->lead : symbol;
  if (symbol < record->lead) record->lead = symbol;
}

static void describe(algebra *algebra, formula f) {
  formula_record *made = &algebra->records.items[f];
  long size = formula_own_size(algebra, f);
  made->lead = made->kind == FORMULA_SYMBOL ? f : INT_MAX;
  made->next = INT_MAX;
  made->waves = formula_calls(algebra, f, OP_SIN) || formula_calls(algebra, f, OP_COS);
  for (int i = 0; i < made->count; i++) {
    part each = part_at(algebra, f, i);
    formula_record inner = formula_at(algebra, each.of);
    size += inner.size;
    if (inner.depth >= made->depth) made->depth = inner.depth + 1;
    made->moves |= inner.moves;
    made->waves |= inner.waves;
    made->squares_waves |= inner.squares_waves || (made->kind == FORMULA_PRODUCT && each.weight > 1 &&
                                                   inner.kind == FORMULA_SUM && inner.waves);
    note_symbol(made, inner.lead);
    note_symbol(made, made->kind == FORMULA_PRODUCT && each.weight > 1 ? inner.lead : inner.next);
  }
  made->size = size < LARGEST_SIZE ? (int)size : LARGEST_SIZE;
}

/* Finds or makes the formula whose parts lie on the `open` stack from `mark` on, and pops them. */
static formula intern(algebra *algebra, formula_kind kind, int tag, int mark) {
  const part *parts = algebra->open.items + mark;
  int count = algebra->open.count - mark;
  formula_record made = {kind, tag, algebra->parts.count, count, .hash = hash_of(kind, tag, parts, count)};
  algebra->open.count = mark;
  if (2 * algebra->records.count >= algebra->table.count) rehash(algebra);
  for (unsigned at = made.hash;; at++) {
    int *cell = &algebra->table.items[at & (unsigned)(algebra->table.count - 1)];
    if (*cell && !matches(algebra, *cell - 1, &made, parts)) continue;
    if (*cell) return *cell - 1;
    for (int i = 0; i < count; i++) PUSH(algebra->pool, algebra->parts, parts[i]);
    PUSH(algebra->pool, algebra->records, made);
    *cell = algebra->records.count;
    describe(algebra, *cell - 1);
    return *cell - 1;
  }
}

algebra *algebra_new(pool *pool) {
  algebra *made = NEW(pool, algebra, 1);
  made->pool = pool;
  RESERVE(pool, made->open, 256);
  intern(made, FORMULA_SUM, 0, 0);
  intern(made, FORMULA_PRODUCT, 0, 0);
  return made;
}

static void push(algebra *algebra, formula f, double weight) {
  algebra->work++;
  PUSH(algebra->pool, algebra->open, (part){f, weight});
}

formula formula_symbol(algebra *algebra, node variable, bool moves) {
  formula made = intern(algebra, FORMULA_SYMBOL, variable, algebra->open.count);
  algebra->records.items[made].moves = moves;
  return made;
}

formula formula_number(algebra *algebra, double value) { return formula_scale(algebra, value, FORMULA_ONE); }

formula formula_call(algebra *algebra, int function, const formula *arguments, int count) {
  int mark = algebra->open.count;
  for (int i = 0; i < count; i++) push(algebra, arguments[i], 1);
  return intern(algebra, FORMULA_CALL, function, mark);
}

formula formula_wave(algebra *algebra, int sine_or_cosine, formula angle) {
  if (angle == FORMULA_ZERO) return sine_or_cosine == OP_SIN ? FORMULA_ZERO : FORMULA_ONE;
  double sign = formula_primitive(algebra, angle).weight < 0 ? -1 : 1;
  angle = formula_plus(algebra, FORMULA_ZERO, sign, angle);
  return formula_scale(algebra, sine_or_cosine == OP_SIN ? sign : 1, formula_call(algebra, sine_or_cosine, &angle, 1));
}

/* If f is a product whose only factor is a sum, returns that sum; otherwise NO_FORMULA. */
static formula bracketed(const algebra *algebra, formula f) {
  bool alone = formula_is(algebra, f, FORMULA_PRODUCT) && factor_count(algebra, f) == 1;
  return alone && part_at(algebra, f, 0).weight == 1 ? part_at(algebra, f, 0).of : NO_FORMULA;
}

void add_term(algebra *algebra, formula term, double coefficient) {
  for (int i = 0; i < term_count(algebra, term); i++) {
    part each = term_at(algebra, term, i);
    double weight = coefficient * each.weight;
    formula inner = fabs(weight) == 1 ? bracketed(algebra, each.of) : NO_FORMULA;
    if (inner == NO_FORMULA || term_count(algebra, inner) > MOST_OPENED) inner = each.of;
    for (int k = 0; k < term_count(algebra, inner); k++)
      push(algebra, term_at(algebra, inner, k).of, weight * term_at(algebra, inner, k).weight);
  }
}

static int by_formula(const void *a, const void *b) { return ((const part *)a)->of - ((const part *)b)->of; }

/* Sorts the parts from `mark` on, and adds up the weights of equal ones. A total that is only rounding is dropped, as
 * that of 0.1 + 0.2 - 0.3 is. */
static void collect(algebra *algebra, int mark) {
  part *parts = algebra->open.items + mark;
  int count = algebra->open.count - mark;
  if (count > MOST_INSERTED) qsort(parts, (size_t)count, sizeof *parts, by_formula);
  for (int i = 1; i < count && count <= MOST_INSERTED; i++) {
    part moved = parts[i];
    int to = i;
    for (; to > 0 && parts[to - 1].of > moved.of; to--) parts[to] = parts[to - 1];
    parts[to] = moved;
  }
  algebra->open.count = mark;
  for (int i = 0; i < count;) {
    part total = {parts[i].of, 0};
    double bulk = 0;
    for (; i < count && parts[i].of == total.of; i++) {
      total.weight += parts[i].weight;
      bulk += fabs(parts[i].weight);
    }
    if (nearly_equal(total.weight, round(total.weight))) total.weight = round(total.weight);
    if (total.weight != 0 && !(fabs(total.weight) < cancelled_share * bulk))
      algebra->open.items[algebra->open.count++] = total;
  }
}

formula close_sum(algebra *algebra, int mark) {
  collect(algebra, mark);
  if (algebra->open.count != mark + 1 || LAST(algebra->open).weight != 1) return intern(algebra, FORMULA_SUM, 0, mark);
  formula only = algebra->open.items[--algebra->open.count].of;
  return bracketed(algebra, only) == NO_FORMULA ? only : bracketed(algebra, only);
}

double add_factor(algebra *algebra, formula factor, double exponent) {
  if (factor == FORMULA_ZERO) return pow(0, exponent);
  part whole = term_count(algebra, factor) == 1 ? term_at(algebra, factor, 0) : (part){factor, 1};
  bool opened = factor_count(algebra, whole.of) <= MOST_OPENED;
  for (int i = 0; opened && i < factor_count(algebra, whole.of); i++)
    opened = fabs(factor_at(algebra, whole.of, i).weight) <= LARGEST_EXPONENT;
  if (!opened) push(algebra, whole.of, exponent);
  for (int i = 0; opened && i < factor_count(algebra, whole.of); i++)
    push(algebra, factor_at(algebra, whole.of, i).of, exponent * factor_at(algebra, whole.of, i).weight);
  return exponent == 1 ? whole.weight : pow(whole.weight, exponent);
}

formula close_product(algebra *algebra, int mark, double coefficient) {
  collect(algebra, mark);
  bool alone = algebra->open.count == mark + 1 && LAST(algebra->open).weight == 1 &&
               !formula_is(algebra, LAST(algebra->open).of, FORMULA_SUM);
  formula made = alone ? algebra->open.items[--algebra->open.count].of : intern(algebra, FORMULA_PRODUCT, 0, mark);
  if (coefficient == 1 && bracketed(algebra, made) == NO_FORMULA) return made;
  add_term(algebra, made, coefficient);
  return close_sum(algebra, mark);
}

formula formula_plus(algebra *algebra, formula a, double factor, formula b) {
  int mark = algebra->open.count;
  add_term(algebra, a, 1);
  add_term(algebra, b, factor);
  return close_sum(algebra, mark);
}

formula formula_scale(algebra *algebra, double factor, formula a) {
  int mark = algebra->open.count;
  return close_product(algebra, mark, factor * add_factor(algebra, a, 1));
}

formula formula_times(algebra *algebra, formula a, formula b, double exponent) {
  int mark = algebra->open.count;
  double coefficient = add_factor(algebra, a, 1);
  return close_product(algebra, mark, coefficient * add_factor(algebra, b, exponent));
}

int formula_order(const algebra *algebra, formula a, formula b) {
  formula_record x = formula_at(algebra, a);
  formula_record y = formula_at(algebra, b);
  if (x.lead != y.lead) return x.lead < y.lead ? -1 : 1;
  if (x.next != y.next) return x.next < y.next ? -1 : 1;
  for (int i = 0; i < factor_count(algebra, a) && i < factor_count(algebra, b); i++)
    if (factor_at(algebra, a, i).of != factor_at(algebra, b, i).of)
      return factor_at(algebra, a, i).of - factor_at(algebra, b, i).of;
  if (factor_count(algebra, a) != factor_count(algebra, b)) return factor_count(algebra, b) - factor_count(algebra, a);
  return a - b;
}

/* The least coefficient is taken out if the others are whole multiples of it; the leading term's sign always is. */
part formula_primitive(algebra *algebra, formula f) {
  part outer = term_count(algebra, f) == 1 ? term_at(algebra, f, 0) : (part){f, 1};
  if (bracketed(algebra, outer.of) != NO_FORMULA) outer.of = bracketed(algebra, outer.of);
  int count = term_count(algebra, outer.of);
  if (count < 2) return outer;
  part leading = term_at(algebra, outer.of, 0);
  double least = INFINITY;
  for (int i = 0; i < count; i++) {
    part each = term_at(algebra, outer.of, i);
    if (formula_order(algebra, each.of, leading.of) < 0) leading = each;
    least = fmin(least, fabs(each.weight));
  }
  bool whole = true;
  for (int i = 0; i < count; i++) {
    double ratio = fabs(term_at(algebra, outer.of, i).weight) / least;
    whole &= ratio < LARGEST_WHOLE_RATIO && nearly_equal(ratio, round(ratio));
  }
  double content = copysign(whole ? least : 1, leading.weight);
  return (part){formula_plus(algebra, FORMULA_ZERO, 1 / content, outer.of), outer.weight * content};
}

void formula_walk(algebra *algebra, formula root, node_map *seen, int_list *order) {
  int mark = algebra->open.count; /* the stack holds each formula with how many of its parts are done */
  if (map_get(seen, root) == NO_NODE) push(algebra, root, 0);
  while (algebra->open.count > mark) {
    formula top = LAST(algebra->open).of;
    int done = (int)LAST(algebra->open).weight++;
    if (done == formula_at(algebra, top).count) {
      algebra->open.count--;
      map_set(seen, top, 0);
      PUSH(seen->pool, *order, top);
    } else if (map_get(seen, part_at(algebra, top, done).of) == NO_NODE) {
      push(algebra, part_at(algebra, top, done).of, 0);
    }
  }
}
