/* The predefined functions of vectors and matrices. */
#include "expr/build.h"
#include "lang/reader.h"

#define BUILTIN(name)                                                                                                  \
  static value name(reader *reader, __attribute__((unused)) const builtin *self, const value *arguments,               \
                    __attribute__((unused)) int count)

static _Noreturn void wrong_shape(const reader *reader, const builtin *self, value v, const char *wanted) {
  reader_refuse(reader, v.place, "%s needs %s, not %s", self->name, wanted, value_shape(reader, v));
}

static value flat(value v) {
  v.rows = value_count(v);
  v.columns = v.rank = 1;
  return v;
}

BUILTIN(dot) {
  if (arguments[0].rank == 2) wrong_shape(reader, self, arguments[0], "vectors");
  if (arguments[1].rank == 2 || arguments[1].rows != arguments[0].rows)
    wrong_shape(reader, self, arguments[1], value_shape(reader, arguments[0]));
  return value_product(reader, flat(arguments[0]), flat(arguments[1]));
}

BUILTIN(cross) {
  value a = arguments[0];
  value b = arguments[1];
  if (a.rank != 1 || a.rows < 2 || a.rows > 3) wrong_shape(reader, self, a, "vectors of 2 or 3");
  if (b.rank != 1 || b.rows != a.rows) wrong_shape(reader, self, b, value_shape(reader, a));
  triple padded[2] = {0};
  for (int i = 0; i < 2; i++) COPY(padded[i].at, arguments[i].items, a.rows);
  triple made = triple_cross(reader->graph, padded[0], padded[1]);
  return a.rows == 2 ? value_scalar(reader, made.at[2]) : value_vector(reader, made.at, 3);
}

BUILTIN(norm) {
  graph *graph = reader->graph;
  node first = value_at(arguments[0], 0);
  if (value_count(arguments[0]) == 1)
    return value_scalar(reader, expr_mul(graph, expr_unary(graph, OP_SIGN, first), first));
  return value_scalar(reader,
                      expr_unary(graph, OP_NORM, value_product(reader, flat(arguments[0]), flat(arguments[0])).scalar));
}

BUILTIN(sum) {
  value terms = value_new(reader, 1, value_count(arguments[0]), 1);
  for (int i = 0; i < terms.rows; i++) terms.items[i] = value_at(arguments[0], i);
  return value_scalar(reader, expr_sum(reader->graph, terms.items, terms.rows));
}

BUILTIN(transpose) {
  value a = arguments[0];
  if (a.rank < 2) return a;
  value made = value_new(reader, 2, a.columns, a.rows);
  for (int i = 0; i < value_count(a); i++) made.items[i] = value_entry(a, i % a.rows, i / a.rows);
  return made;
}

static value diagonal_matrix(reader *reader, value diagonal, int size) {
  value made = value_new(reader, 2, size, size);
  for (int i = 0; i < size; i++) made.items[i * size + i] = value_at(diagonal, i);
  return made;
}

static int square_size(const reader *reader, const builtin *self, value a) {
  if (a.rank != 2 || a.rows != a.columns) wrong_shape(reader, self, a, "a square matrix");
  return a.rows;
}

BUILTIN(diag) {
  value a = arguments[0];
  if (a.rank < 2) return diagonal_matrix(reader, a, a.rows);
  value made = value_new(reader, 1, square_size(reader, self, a), 1);
  for (int i = 0; i < a.rows; i++) made.items[i] = value_entry(a, i, i);
  return made;
}

BUILTIN(eye) {
  int size = as_whole(reader, arguments[0], "a size");
  if (size < 1) reader_refuse(reader, arguments[0].place, "a size must be at least 1, not %d", size);
  return diagonal_matrix(reader, value_scalar(reader, NODE_ONE), size);
}

/* The determinant of a matrix of up to 3 by 3. For Cramer's rule, its column `replaced` is taken from column `b_column`
 * of b; -1 replaces none. */
static node small_determinant(graph *graph, value a, int replaced, value b, int b_column) {
  matrix3 m = matrix3_identity();
  for (int i = 0; i < a.rows; i++)
    for (int j = 0; j < a.rows; j++)
      m.rows[i].at[j] = j == replaced ? value_entry(b, i, b_column) : value_entry(a, i, j);
  return triple_dot(graph, m.rows[0], triple_cross(graph, m.rows[1], m.rows[2]));
}

/* Gaussian elimination on the rows of [A B], which returns det A. The entries are expressions, so only a run can tell
 * which pivot is too small: each exchange of rows is an `if`. It is made only for an entry that is `pivot_gain` times
 * the pivot (threshold pivoting), since each exchange is a switch that the solver stops at. */
static node eliminate(reader *reader, value rows) {
  graph *graph = reader->graph;
  const double pivot_gain = 4;
  node determinant = NODE_ONE;
  reader_spend(reader, 8L * rows.rows * value_count(rows));
  for (int k = 0; k < rows.rows; k++) {
    node *top = rows.items + (long)k * rows.columns;
    for (node *row = top + rows.columns; row < rows.items + value_count(rows); row += rows.columns) {
      if (row[k] == NODE_ZERO) continue;
      node bound = expr_scale(graph, pivot_gain * pivot_gain, expr_mul(graph, top[k], top[k]));
      node swap = expr_less(graph, bound, expr_mul(graph, row[k], row[k]));
      for (int j = k; j < rows.columns; j++) {
        node upper = expr_if(graph, swap, row[j], top[j]);
        row[j] = expr_if(graph, swap, expr_neg(graph, top[j]), row[j]); /* the sign keeps the determinant */
        top[j] = upper;
      }
      node factor = expr_mul(graph, row[k], expr_unary(graph, OP_INVERSE, top[k]));
      for (int j = k + 1; j < rows.columns; j++) row[j] = expr_sub(graph, row[j], expr_mul(graph, factor, top[j]));
    }
    determinant = expr_mul(graph, determinant, top[k]);
  }
  return determinant;
}

BUILTIN(det) {
  value a = arguments[0];
  if (square_size(reader, self, a) <= 3) return value_scalar(reader, small_determinant(reader->graph, a, -1, a, 0));
  value rows = value_like(reader, a);
  COPY(rows.items, a.items, value_count(a));
  return value_scalar(reader, eliminate(reader, rows));
}

BUILTIN(solve) {
  graph *graph = reader->graph;
  value a = arguments[0];
  value b = arguments[1];
  int size = square_size(reader, self, a);
  if (b.rank == 0 || b.rows != size) wrong_shape(reader, self, b, "as many rows on the right as in the matrix");
  value x = value_like(reader, b);
  if (size <= 3) {
    node determinant = small_determinant(graph, a, -1, b, 0);
    for (int i = 0; i < value_count(x); i++)
      x.items[i] = expr_div(graph, small_determinant(graph, a, i / x.columns, b, i % x.columns), determinant);
    return x;
  }
  value rows = value_new(reader, 2, size, size + b.columns);
  for (int i = 0; i < size; i++)
    for (int j = 0; j < rows.columns; j++)
      rows.items[i * rows.columns + j] = j < size ? value_entry(a, i, j) : value_entry(b, i, j - size);
  eliminate(reader, rows);
  for (int at = value_count(x) - 1; at >= 0; at--) {
    int i = at / x.columns;
    node rest = value_entry(rows, i, size + at % x.columns);
    for (int j = i + 1; j < size; j++)
      rest = expr_sub(graph, rest, expr_mul(graph, value_entry(rows, i, j), value_entry(x, j, at % x.columns)));
    x.items[at] = expr_div(graph, rest, value_entry(rows, i, i));
  }
  return x;
}

enum { ABOUT_X, ABOUT_Y, ABOUT_Z, IN_PLANE };

BUILTIN(rotation) {
  node angle = as_scalar(reader, arguments[0], "an angle");
  int size = self->variant == IN_PLANE ? 2 : 3;
  int i = self->variant == IN_PLANE ? 0 : (self->variant + 1) % 3;
  int j = (i + 1) % 3;
  value made = diagonal_matrix(reader, value_scalar(reader, NODE_ONE), size);
  made.items[i * size + i] = made.items[j * size + j] = expr_unary(reader->graph, OP_COS, angle);
  made.items[j * size + i] = expr_unary(reader->graph, OP_SIN, angle);
  made.items[i * size + j] = expr_neg(reader->graph, made.items[j * size + i]);
  return made;
}

/* R' R^T is the skew matrix of the angular velocity. */
BUILTIN(angular) {
  value r = arguments[0];
  if (r.rank != 2 || r.rows != r.columns || r.rows < 2 || r.rows > 3) wrong_shape(reader, self, r, "a rotation matrix");
  value rate = value_rate(reader, r);
  value skew = value_product(reader, rate, transpose(reader, self, arguments, 1));
  if (r.rows == 2) return value_scalar(reader, value_entry(skew, 1, 0));
  return value_vector(reader, (node[]){value_entry(skew, 2, 1), value_entry(skew, 0, 2), value_entry(skew, 1, 0)}, 3);
}

/* By a vector: a gradient, or a Jacobian. */
BUILTIN(diff) {
  if (arguments[0].rank + arguments[1].rank > 2) wrong_shape(reader, self, arguments[1], "fewer indices");
  return value_diff(reader, arguments[0], arguments[1]);
}

const builtin matrix_builtins[] = {{"dot", 2, 2, dot, 0, false},
                                   {"cross", 2, 2, cross, 0, false},
                                   {"norm", 1, 1, norm, 0, false},
                                   {"sum", 1, 1, sum, 0, false},
                                   {"transpose", 1, 1, transpose, 0, false},
                                   {"diag", 1, 1, diag, 0, false},
                                   {"eye", 1, 1, eye, 0, false},
                                   {"det", 1, 1, det, 0, false},
                                   {"solve", 2, 2, solve, 0, false},
                                   {"rot", 1, 1, rotation, IN_PLANE, false},
                                   {"rotx", 1, 1, rotation, ABOUT_X, false},
                                   {"roty", 1, 1, rotation, ABOUT_Y, false},
                                   {"rotz", 1, 1, rotation, ABOUT_Z, false},
                                   {"angular", 1, 1, angular, 0, false},
                                   {"diff", 2, 2, diff, 0, false},
                                   {0}};
