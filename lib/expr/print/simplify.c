#include "expr/print/simplify.h"

#include "expr/print/branch.h"
#include "expr/print/factor.h"
#include "expr/print/trig.h"

enum {
  MOST_TERMS = 600,     /* of a form that is multiplied out; a longer one seldom cancels to anything readable */
  MOST_PRODUCTS = 3000, /* of terms, in multiplying two sums; this bounds the time of one step */
  FEW_TERMS = 6,        /* a written sum this short is cheap to search for sums of angles */
  ANGLE_BUDGETS = 4,    /* so that search goes on until this many times the budget is spent */
  SMALL = 24,           /* operations: a multiplied-out form this short may replace the written one at once */
  MOST_RIGHT_ANGLES = 8 /* two full turns; up to there, the rounding in cos(k pi/2) is recognised */
};

/* How many times longer than its written form the square of a speed may become by being multiplied out. */
static const double speed_allowance = 1.7;

simplifier *simplifier_new(pool *pool, graph *graph, algebra *algebra, long budget) {
  simplifier *made = NEW(pool, simplifier, 1);
  *made = (simplifier){graph, algebra, .written.pool = pool, .expanded.pool = pool, .arranged.pool = pool};
  made->walk = (walk){.pool = pool, .mask = ON_ANYTHING, .skip = &made->written};
  made->budget = budget;
  return made;
}

static bool has_budget(const simplifier *simplifier) { return simplifier->algebra->work < simplifier->budget; }

static formula shorter(const algebra *algebra, formula usual, formula other) {
  return formula_size(algebra, other) < formula_size(algebra, usual) ? other : usual;
}

/* Chooses between a node's written form and its rearranged one: the shorter, as a rule. But textbooks multiply out the
 * square of a speed, to use sin^2 + cos^2 = 1, so that one is preferred even if it is somewhat longer. */
static formula preferred(const simplifier *simplifier, node n, formula arranged) {
  const algebra *algebra = simplifier->algebra;
  formula written = map_get(&simplifier->written, n);
  bool is_speed = graph_depends(simplifier->graph, n, ON(VAR_RATE)) && formula_at(algebra, written).squares_waves;
  return formula_size(algebra, arranged) <= (is_speed ? speed_allowance : 1) * formula_size(algebra, written) ? arranged
                                                                                                              : written;
}

/* The shortest form that can be found for a node. The choice is remembered by the multiplied-out form, so that equal
 * expressions always print alike; otherwise sin(a) - sin(b) would not cancel where a equals b. */
static formula shortest(simplifier *simplifier, node n) {
  algebra *algebra = simplifier->algebra;
  formula written = map_get(&simplifier->written, n);
  formula expanded = map_get(&simplifier->expanded, n);
  if (expanded == NO_FORMULA) return written;
  formula best = map_get(&simplifier->arranged, expanded);
  if (best != NO_FORMULA) return best;
  if (!has_budget(simplifier)) return written;
  best = preferred(simplifier, n, factor_arrange(algebra, trig_shorten(algebra, expanded)));
  if (best == written) best = shorter(algebra, written, factor_arrange(algebra, written));
  map_set(&simplifier->arranged, expanded, best);
  return best;
}

static formula multiply_out(algebra *algebra, formula a, formula b) {
  if (a == NO_FORMULA || b == NO_FORMULA || term_count(algebra, a) * term_count(algebra, b) > MOST_PRODUCTS)
    return NO_FORMULA;
  int mark = algebra->open.count;
  for (int i = 0; i < term_count(algebra, a); i++) {
    for (int k = 0; k < term_count(algebra, b); k++) {
      part x = term_at(algebra, a, i);
      part y = term_at(algebra, b, k);
      add_term(algebra, formula_times(algebra, x.of, y.of, 1), x.weight * y.weight);
    }
  }
  return trig_normalize(algebra, close_sum(algebra, mark));
}

/* Returns 0 for what is left of cos(90*deg) or sin(180*deg). As a double, pi/2 is off by cos(pi/2), about 6e-17, so
 * those constants come out as small whole multiples of that. */
static double without_right_angle_error(double x) {
  double multiple = fabs(x) / cos(M_PI / 2);
  return multiple < MOST_RIGHT_ANGLES + 1 && nearly_equal(multiple, round(multiple)) ? 0 : x;
}

static formula reciprocal(simplifier *simplifier, node n) {
  algebra *algebra = simplifier->algebra;
  part rest = formula_primitive(algebra, shortest(simplifier, n));
  return formula_scale(algebra, 1 / rest.weight, formula_times(algebra, FORMULA_ONE, rest.of, -1));
}

static formula positive(simplifier *simplifier, node n) {
  algebra *algebra = simplifier->algebra;
  formula x = map_get(&simplifier->written, n);
  part sign = term_count(algebra, x) == 1 ? term_at(algebra, x, 0) : (part){x, 1};
  if (formula_calls(algebra, sign.of, OP_SIGN))
    x = formula_scale(algebra, sign.weight, part_at(algebra, sign.of, 0).of);
  return branch_positive(algebra, x);
}

/* sqrt(x), or abs(r) if x is a perfect square r^2. So the length of l*[cos(a), sin(a)] prints as abs(l). */
static formula square_root(algebra *algebra, formula x) {
  if (x == FORMULA_ZERO) return x;
  part term = term_at(algebra, x, 0);
  bool is_square = term_count(algebra, x) == 1 && term.weight > 0;
  for (int i = 0; i < factor_count(algebra, term.of); i++)
    is_square &= fmod(factor_at(algebra, term.of, i).weight, 2) == 0;
  if (!is_square) return formula_call(algebra, OP_SQRT, &x, 1);
  int mark = algebra->open.count;
  for (int i = 0; i < factor_count(algebra, term.of); i++)
    add_factor(algebra, factor_at(algebra, term.of, i).of, factor_at(algebra, term.of, i).weight / 2);
  formula root = close_product(algebra, mark, 1);
  return formula_scale(algebra, sqrt(term.weight),
                       root == FORMULA_ONE ? root : formula_call(algebra, CALL_ABS, &root, 1));
}

/* The formula of a node that is not a sum, a product or a quotient. */
static formula leaf(simplifier *simplifier, node n) {
  algebra *algebra = simplifier->algebra;
  node_record record = graph_at(simplifier->graph, n);
  switch ((op)record.op) {
  case OP_CONSTANT: return formula_number(algebra, without_right_angle_error(graph_value(simplifier->graph, n)));
  case OP_VARIABLE: return formula_symbol(algebra, n, graph_depends(simplifier->graph, n, ON_CHANGING));
  case OP_INVERSE: return reciprocal(simplifier, record.a);
  case OP_EXCESS: return FORMULA_ZERO;
  case OP_POSITIVE: return positive(simplifier, record.a);
  case OP_GATE:
    return branch_choose(algebra, map_get(&simplifier->written, record.a), shortest(simplifier, record.b),
                         FORMULA_ZERO);
  case OP_WHOLE:
  case OP_SEGMENT: return shortest(simplifier, record.a);
  case OP_LOOKUP: return simplifier->look_up(simplifier, n);
  case OP_SQRT:
  case OP_NORM: return square_root(algebra, shortest(simplifier, record.a));
  case OP_SIN:
  case OP_COS: return formula_wave(algebra, (int)record.op, shortest(simplifier, record.a));
  case OP_SIGN: {
    part rest = formula_primitive(algebra, shortest(simplifier, record.a));
    return formula_scale(algebra, copysign(1, rest.weight), formula_call(algebra, OP_SIGN, &rest.of, 1));
  }
  default: {
    formula arguments[] = {shortest(simplifier, record.a), shortest(simplifier, record.b)};
    return formula_call(algebra, (int)record.op, arguments, op_operands((op)record.op));
  }
  }
}

typedef struct {
  formula written, expanded;
} forms;

static forms forms_of(const simplifier *simplifier, node n) {
  return (forms){map_get(&simplifier->written, n),
                 has_budget(simplifier) ? map_get(&simplifier->expanded, n) : NO_FORMULA};
}

/* Adds sign * f to the open sum. A long sum goes in as one term: scaling it by -1 puts it in brackets. */
static void add_written(algebra *algebra, formula f, double sign) {
  if (term_count(algebra, f) > MOST_OPENED) f = formula_scale(algebra, -1, f), sign = -sign;
  add_term(algebra, f, sign);
}

static forms sum_of(simplifier *simplifier, forms a, double sign, forms b, bool switches) {
  algebra *algebra = simplifier->algebra;
  formula found = switches ? branch_find_in_sum(algebra, a.written, sign, b.written) : NO_FORMULA;
  if (found != NO_FORMULA) return (forms){found, found};
  int mark = algebra->open.count;
  add_written(algebra, a.written, 1);
  add_written(algebra, b.written, sign);
  formula written = close_sum(algebra, mark);
  /* Joins sines and cosines into sums of angles right away. A chain of rotations then keeps the form cos(a + b + c),
   * even where it is too long to be multiplied out. */
  if (formula_at(algebra, written).waves && term_count(algebra, written) <= FEW_TERMS &&
      algebra->work < ANGLE_BUDGETS * simplifier->budget) {
    formula joined = trig_shorten(algebra, trig_normalize(algebra, written));
    if (term_count(algebra, joined) < term_count(algebra, written))
      written = shorter(algebra, written, factor_arrange(algebra, joined));
  }
  bool known = a.expanded != NO_FORMULA && b.expanded != NO_FORMULA;
  return (forms){written, known ? formula_plus(algebra, a.expanded, sign, b.expanded) : NO_FORMULA};
}

/* Rewrites S sqrt(S)^k as sqrt(S)^(k + 2), which avoids 0/0 where S is 0. NO_FORMULA if the product has no such
 * pair. */
static formula join_roots(algebra *algebra, formula product) {
  formula term = term_count(algebra, product) == 1 ? term_at(algebra, product, 0).of : FORMULA_ONE;
  for (int i = 0; i < factor_count(algebra, term); i++) {
    formula root = factor_at(algebra, term, i).of;
    if (!formula_calls(algebra, root, OP_SQRT)) continue;
    formula square = part_at(algebra, root, 0).of;
    double exponent = exponent_of(algebra, term, square);
    if (exponent != 0)
      return formula_times(algebra, formula_times(algebra, product, square, -exponent), root, 2 * exponent);
  }
  return NO_FORMULA;
}

static forms product_of(simplifier *simplifier, forms a, forms b, bool switches) {
  algebra *algebra = simplifier->algebra;
  formula found = switches ? branch_find_in_product(algebra, a.written, b.written) : NO_FORMULA;
  if (switches && found == NO_FORMULA) found = branch_find_in_product(algebra, b.written, a.written);
  if (found != NO_FORMULA) return (forms){found, found};
  formula written = formula_times(algebra, a.written, b.written, 1);
  found = join_roots(algebra, written);
  return found != NO_FORMULA ? (forms){found, found} : (forms){written, multiply_out(algebra, a.expanded, b.expanded)};
}

/* A gate's condition and value; a bare condition is a gate on 1. */
static node_record as_gate(const graph *graph, node n) {
  return graph_op(graph, n) == OP_GATE ? graph_at(graph, n) : (node_record){.a = n, .b = NODE_ONE, .op = OP_COUNT};
}

/* Recognises gate(c, a) + gate(1 - c, b) as if(c, a, b); otherwise NO_FORMULA. */
static formula choice_of(simplifier *simplifier, node first, node second) {
  node_record then = as_gate(simplifier->graph, first);
  node_record otherwise = as_gate(simplifier->graph, second);
  node_record denial = graph_at(simplifier->graph, otherwise.a);
  if (then.op != OP_GATE && otherwise.op != OP_GATE) return NO_FORMULA;
  if (denial.op != OP_SUB || denial.a != NODE_ONE || denial.b != then.a) return NO_FORMULA;
  formula taken = then.b == NODE_ONE ? FORMULA_ONE : shortest(simplifier, then.b);
  formula other = otherwise.b == NODE_ONE ? FORMULA_ONE : shortest(simplifier, otherwise.b);
  return branch_choose(simplifier->algebra, map_get(&simplifier->written, then.a), taken, other);
}

static bool divides(const algebra *algebra, formula f) {
  for (int i = 0; term_count(algebra, f) == 1 && i < factor_count(algebra, term_at(algebra, f, 0).of); i++)
    if (factor_at(algebra, term_at(algebra, f, 0).of, i).weight < 0) return true;
  return false;
}

/* Recognises x/|v|, where |v| is a speed; otherwise NO_FORMULA. The model takes it as 0 at rest, where many runs start,
 * so the printed formula must not divide by 0 there. Either the speed cancels, or the quotient becomes if(|v| > 0,
 * x/|v|, 0). */
static formula over_speed(simplifier *simplifier, node x, node inverse) {
  const graph *graph = simplifier->graph;
  algebra *algebra = simplifier->algebra;
  if (graph_op(graph, inverse) != OP_INVERSE || !graph_depends(graph, inverse, ON(VAR_RATE))) return NO_FORMULA;
  node norm = graph_at(graph, inverse).a;
  if (graph_op(graph, norm) != OP_NORM) return NO_FORMULA;
  formula speed = map_get(&simplifier->written, norm);
  if (speed == FORMULA_ZERO) return FORMULA_ZERO;
  formula top = map_get(&simplifier->written, x);
  formula rest = formula_times(algebra, top, map_get(&simplifier->written, graph_at(graph, norm).a), -1);
  if (!divides(algebra, rest)) return formula_times(algebra, rest, speed, 1);
  formula quotient = formula_times(algebra, top, speed, -1);
  return divides(algebra, quotient) ? branch_choose(algebra, branch_positive(algebra, speed), quotient, FORMULA_ZERO)
                                    : quotient;
}

/* Recognises a function that the graph spreads over several nodes, with its operands in either order; otherwise
 * NO_FORMULA. */
static formula recognize(simplifier *simplifier, node_record record) {
  if (record.op != OP_ADD && record.op != OP_MUL) return NO_FORMULA;
  formula (*find)(struct simplifier *, node, node) = record.op == OP_ADD ? choice_of : over_speed;
  formula found = find(simplifier, record.a, record.b);
  return found != NO_FORMULA ? found : find(simplifier, record.b, record.a);
}

static forms translate(simplifier *simplifier, node n) {
  node_record record = graph_at(simplifier->graph, n);
  bool switches = graph_depends(simplifier->graph, n, ON_SWITCH);
  formula found = recognize(simplifier, record);
  if (found != NO_FORMULA) return (forms){found, found};
  switch ((op)record.op) {
  case OP_NEG:
    return sum_of(simplifier, (forms){FORMULA_ZERO, FORMULA_ZERO}, -1, forms_of(simplifier, record.a), false);
  case OP_ADD:
  case OP_SUB:
    return sum_of(simplifier, forms_of(simplifier, record.a), record.op == OP_ADD ? 1 : -1,
                  forms_of(simplifier, record.b), switches);
  case OP_MUL: return product_of(simplifier, forms_of(simplifier, record.a), forms_of(simplifier, record.b), switches);
  case OP_DIV: {
    formula over = reciprocal(simplifier, record.b);
    return product_of(simplifier, forms_of(simplifier, record.a), (forms){over, over}, false);
  }
  default: {
    formula made = leaf(simplifier, n);
    return (forms){made, made};
  }
  }
}

formula simplify(simplifier *simplifier, node root) {
  algebra *algebra = simplifier->algebra;
  walk_from(&simplifier->walk, simplifier->graph, &root, 1);
  for (int i = 0; i < simplifier->walk.order.count; i++) {
    node n = simplifier->walk.order.items[i];
    forms made = translate(simplifier, n);
    if (made.expanded != NO_FORMULA && term_count(algebra, made.expanded) > MOST_TERMS) made.expanded = NO_FORMULA;
    /* A small part takes its multiplied-out form if that is shorter. What cancels in it then stays cancelled, even if
     * the whole expression is later left as written. */
    if (made.expanded != NO_FORMULA && formula_size(algebra, made.expanded) <= SMALL)
      made.written = shorter(algebra, made.written, made.expanded);
    map_set(&simplifier->written, n, made.written);
    map_set(&simplifier->expanded, n, made.expanded);
  }
  return preferred(simplifier, root, shortest(simplifier, root));
}
