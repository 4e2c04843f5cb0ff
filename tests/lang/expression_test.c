#include "support/simulate.h"
#include <stdio.h>

TestSuite(expressions, .timeout = 120);

typedef struct {
  const char *text;
  double value;
} example;

/* With `two` as a constant the graph folds each example; as a parameter or a coordinate, a kernel works it out. */
static void expect_values(const example *examples) {
  static const char *const kinds[] = {"const two = 2", "param two = 2", "let two = x"};
  for (; examples->text; examples++) {
    for (int kind = 0; kind < 3; kind++) {
      char text[1024];
      (void)snprintf(text, sizeof text,
                     "coord x = 2\nstart x' = 3\nkinetic x'^2/2\nforce 5 on x\n%s\nlet v = [1, two, 3]\n"
                     "let A = [[1, two], [3, 4]]\nlet f(x, pi) = x - pi*two\noutput y = %s",
                     kinds[kind], examples->text);
      simulation run = simulation_of(text, "engine=interpret");
      double found = value_of(run, "y");
      cr_expect(fabs(found - examples->value) < 1e-13, "with %s, %s is %.17g", kinds[kind], examples->text, found);
      simulation_end(run);
    }
  }
}
#define EXPECT_VALUES(...) expect_values((const example[]){__VA_ARGS__, {0}})

Test(expressions, precedence) {
  EXPECT_VALUES({"-two^2", -4}, {"two^-1", 0.5}, {"1/two", 0.5}, {"two^3^2", 512}, {"two**3", 8}, {"x'^2", 9},
                {"8/two/2", 2}, {"8 - two - 1", 5}, {"1 + two*3", 7}, {"-v[2]^2", -4}, {"two*-3", -6}, {"- -two", 2},
                {"if(1 + two < 4, 1, 0)", 1}, {"if(not two < 1 and two < 1, 1, 0)", 0},
                {"if(two > 1 or two > 3 and two > 4, 1, 0)", 1}, {"if(two <= 2 and two >= 2, 1, 0)", 1},
                {"if(two < 2 or two > 2, 1, 0)", 0});
}

Test(expressions, smooth_functions) {
  const double e = M_E;
  EXPECT_VALUES({"sin(15*two*deg)", 0.5}, {"cos(two*pi/3)", -0.5}, {"tan(pi/two/2)", 1}, {"asin(1/two)", M_PI / 6},
                {"acos(1/two)", M_PI / 3}, {"atan(two - 1)", M_PI / 4}, {"atan2(two, -2)", 0.75 * M_PI},
                {"sinh(log(two))", 0.75}, {"cosh(log(two))", 1.25}, {"tanh(log(two))", 0.6}, {"exp(two)", e * e},
                {"sqrt(8*two)", 4}, {"(4*two)^(1/3)", 2}, {"(-two)^3", -8}, {"f(7, 3)", 1});
}

Test(expressions, inverse_functions_and_their_slopes) {
  EXPECT_VALUES({"floor(log10(500*two))", 3}, {"log2(4*two)", 3}, {"cbrt(-4*two)", -2}, {"pow(two, 0.5)", M_SQRT2},
                {"hypot(3, -2*two)", 5}, {"asinh(1.5/two)", M_LN2}, {"acosh(2.5/two)", M_LN2},
                {"atanh(1.2/two)", M_LN2});
  EXPECT_VALUES({"log10(10^x)'", 3}, {"log2(2^x)'", 3}, {"cbrt(-x^3)'", -3}, {"hypot(x, 1.5)'", 2.4},
                {"asinh(sinh(x))'", 3}, {"acosh(cosh(x))'", 3}, {"atanh(tanh(x/2))'", 1.5});
}

Test(expressions, mod_stays_between_0_and_its_divisor) {
  simulation run = simulation_of("coord x = 0\nstart x' = 1\nkinetic x'^2\nparam d = 0.1\ncoord y\nkinetic y'^2/2\n"
                                 "force mod(t, d) on y\noutput rate = mod(t, d)'\noutput saw = sawtooth(t/d)\n"
                                 "output share = [mod(t, d), -mod(-t, -d), mod(t + 1e3, d), mod(x, d), mod(-t, d)]/d",
                                 "solver=rk");
  for (int k = 0; k <= 300; k++) {
    double shares[5];
    advance_to(run, k / 10.0);
    cr_assert_eq(cdae_sim_get(run.sim, "share", shares, 5), CDAE_OK);
    for (int i = 0; i < 5; i++) cr_assert(shares[i] >= 0 && shares[i] <= 1, "%d at %d: %.17g", i, k, shares[i]);
    cr_assert(shares[0] < 1e-12 && value_of(run, "rate") == 1 && value_of(run, "saw") >= -1);
  }
  EXPECT_NEAR(value_of(run, "y'"), 30 * 0.05, 1e-9);
  simulation_end(run);
}

Test(expressions, rounding) {
  EXPECT_VALUES({"ceil(two)", 2}, {"ceil(two + 0.1)", 3}, {"ceil(0.5 - two)", -1}, {"round(two + 0.4)", 2},
                {"round(two + 0.5)", 3}, {"round(-0.5 - two)", -3}, {"round(two - 2)", 0});
}

Test(expressions, switching_functions) {
  EXPECT_VALUES({"abs(1 - two)", 1}, {"sign(1 - two)", -1}, {"sign(2 - two)", 0}, {"min(two, 1)", 1},
                {"max(two, 1)", 2}, {"clamp(two, 3, 4)", 3}, {"clamp(two, 0, 1)", 1}, {"clamp(two, 0, 4)", 2},
                {"floor(0.5 - two)", -2}, {"mod(-0.5, two)", 1.5}, {"mod(5.5, -two)", -0.5}, {"step(two - 2)", 1},
                {"step(1.9 - two)", 0}, {"square(two)", 1}, {"square(two + 0.5)", -1}, {"square(0.75 - two)", -1},
                {"sawtooth(two)", -1}, {"sawtooth(0.75 - two)", 0.5}, {"if(two > 0, 7, sqrt(-two))", 7},
                {"if(two < 0, log(-two), 7)", 7});
}

Test(expressions, vectors_and_matrices) {
  EXPECT_VALUES({"A[2][1]", 3}, {"sum(A[1])", 3}, {"sum(v[2:3])", 5}, {"(v + 1)[3]", 4}, {"(6/v)[2]", 3},
                {"(v^two)[3]", 9}, {"(v/v)[2]", 1}, {"sqrt(2*A)[1][2]", 2}, {"(A*[1, 1])[2]", 7}, {"(A*A)[1][2]", 10},
                {"dot(v, v)", 14}, {"cross(v, [0, 0, 1])[1]", 2}, {"norm([3, 2*two])", 5}, {"transpose(A)[1][2]", 3},
                {"diag(v)[2][2] + diag(v)[1][2]", 2}, {"sum(eye(3)*v)", 6}, {"det(A)", -2}, {"det(diag(v) + 1)", 17},
                {"solve(A, [5, 11])[2]", 2}, {"solve([[two - 2, 1], [1, 0]], [5, 7])[1]", 7},
                {"solve(diag([1, two, 3, 4, 5]) + 1, [6, 7, 8, 9, 10])[4]", 1});
}

Test(expressions, rotations_are_right_handed) {
  EXPECT_VALUES({"(rot(pi/two)*[1, 0])[2]", 1}, {"(rotx(pi/two)*[0, 1, 0])[3]", 1}, {"(roty(pi/two)*[0, 0, 1])[1]", 1},
                {"(rotz(pi/two)*[1, 0, 0])[2]", 1}, {"angular(rotz(x))[3]", 3}, {"angular(rotz(pi/2)*rotx(x))[2]", 3});
}

Test(expressions, a_prime_may_meet_a_constant_among_things_that_move) {
  simulation run = simulation_of("coord x = 0\nstart x' = 3\nkinetic x'^2\nparam anchor = [1, 2]\n"
                                 "let R[0] = eye(2)\nlet R[1] = rot(x)\nfor k in 0:1\noutput w[k] = R[k]'[2][1]\nend\n"
                                 "output v = ([x, 0]' - anchor')[1]",
                                 "");
  cr_expect(value_of(run, "w[0]") == 0 && value_of(run, "w[1]") == 3 && value_of(run, "v") == 3);
  simulation_end(run);
}

Test(expressions, primes_and_partial_derivatives) {
  EXPECT_VALUES({"x''", 5}, {"(x^3)'", 36}, {"(x^2)''", 2 * 9 + 2 * 2 * 5}, {"(t*x)'", 2}, {"[x, x^2]''[1]", 5},
                {"f(x^2, 0)'", 12}, {"(exp(2*t))'''", 8}, {"diff(x^3*x', x)", 36}, {"diff(x^3*x', x')", 8},
                {"diff(t*x, t)", 2}, {"diff(diff(x^3, x), x)", 12});
}
