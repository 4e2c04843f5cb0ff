#include "support/simulate.h"
#include <stdio.h>

TestSuite(errors, .timeout = 60);

static const char preamble[] =
    "param mass = 1\ncoord x\ncoord p[3]\ninput u = 0\nstate s = 0\nrate s = 1\nconstraint c: p[1] = 0\n";

/* In `marked`, an @ stands before the character that the caret must point at. The texts are ASCII. */
static void expect_error(const char *marked, const char *part) {
  char text[1024];
  (void)snprintf(text, sizeof text, "%s%s", preamble, marked);
  char *mark = strchr(text, '@');
  memmove(mark, mark + 1, strlen(mark));
  int line = 1;
  const char *start = text;
  for (const char *at = text; at < mark; at++)
    if (*at == '\n') line++, start = at + 1;
  char excerpt[512];
  int column = (int)(mark - start) + 1;
  (void)snprintf(excerpt, sizeof excerpt, "\n    %.*s\n    %*s", (int)strcspn(start, "\n"), start, column, "^");

  cdae_error error;
  cr_assert_null(cdae_model_parse(text, &error), "accepted: %s", marked);
  cr_expect(error.status == CDAE_ERROR_MODEL && error.line == line && error.column == column &&
                strstr(error.message, excerpt) && strstr(error.message, part),
            "%s should say `%s`, but gave %d:%d: %s", marked, part, error.line, error.column, error.message);
}

Test(errors, spelling) {
  expect_error("kinetic @mas*x'^2", "did you mean `mass`");
  expect_error("potential @sqt(x)", "did you mean `sqrt`");
  expect_error("potential @sgn(x)", "write sign(x)");
  expect_error("potential @ln(x)", "write log(x)");
  expect_error("potential @cot(x)", "write 1/tan(x)");
  expect_error("@kinetik x'^2", "did you mean `kinetic`");
  expect_error("@k = 3", "`param` or `let`");
  expect_error("potential @k*x\nparam k = 1", "`k` is not declared");
  expect_error("potential @mass(x + 1)", "to multiply");
}

Test(errors, what_would_do_nothing) {
  expect_error("gravity @[0, 0, -9.81]", "potential m*9.81*h");
  expect_error("param R = rotz(0.3)\nforce R@'*[1, 0, 0] on p", "transpose(A)");
  expect_error("param v = [1, 2, 3]\nforce v@'*rotz(x) on p", "needs no transposing");
  expect_error("potential p'@*eye(3)[1]", "leave out one that is meant to transpose");
  expect_error("start p = [1, 2, mass]@'", "needs no transposing");
  expect_error("let back(R, v) = R@'*v\nfor k in 1:2\nforce back(rotz(k), p) on p\nend", "transpose(A)");
}

Test(errors, syntax) {
  expect_error("param k = 0@,5", "write 0.5");
  expect_error("param k = 0@,125", "write 0.125");
  expect_error("param k = 1@,000", "write 1000, or 1.000 if");
  expect_error("param k = 12@,500,000.5*mass", "write 12500000.5");
  expect_error("param k = [1,500, 2@,000]", "write 2000");
  expect_error("potential 2@x", "2*x");
  expect_error("potential mass @x", "to multiply");
  expect_error("potential sin@(x\nparam k = 1", "never closed");
  expect_error("potential x@)", "closes nothing");
  expect_error("let k = p[1@, 2]", "A[i][j]");
  expect_error("stop when 0 < x @< 1", "do not chain");
  expect_error("constraint x @== 1", "one `=`");
  expect_error("potential x\n@+ x^2", "end that line with the operator");
  expect_error("for @k in 1:3\npotential x", "no `end`");
  expect_error("@end", "no `for`");
  expect_error("input w = 1 every 1 @within 0, 1", "`within` comes before `every`");
  expect_error("param k = @1e999", "too large");
}

Test(errors, names) {
  expect_error("param @x = 1", "already declared, on line 2");
  expect_error("coord @t", "reserved");
  expect_error("let @system = 1", "reserved");
  expect_error("let @sweep = 1", "reserved");
  expect_error("for k in 1:2\nlet w = k\nend\npotential @w", "`w` is not declared");
  expect_error("for k in 1:2\ncoord @y\nend", "each pass");
  expect_error("let f(a) = @f(a)", "`f` is not declared");
  expect_error("state @i = 0", "has no equation");
}

Test(errors, shapes) {
  expect_error("potential p@*p", "dot");
  expect_error("kinetic @p'", "must be a scalar");
  expect_error("let k = eye(2)@^2", "`^` of a matrix");
  expect_error("let k = p @+ [1, 2]", "a vector of 3 and a vector of 2");
  expect_error("let k = p@[0]", "from 1 to 3");
  expect_error("let k = p[@1.5]", "whole number");
  expect_error("coord y[@mass]", "`const`");
  expect_error("force @[1, 2] on p", "a vector of 3");
  expect_error("let k = @atan2(x)", "takes 2 arguments, not 1");
}

Test(errors, what_may_appear_where) {
  expect_error("kinetic @u*x'^2", "`motion`");
  expect_error("constraint @x = s", "`motion`");
  expect_error("force 1 on @x + u", "`motion`");
  expect_error("potential @u*x'", "times a rate");
  expect_error("output y = u@'", "an input has no derivative");
  expect_error("force @c on x", "the multiplier `c`");
  expect_error("potential @x''", "the acceleration `x''`");
  expect_error("constraint @x'^2 = 1", "not linear in the rates");
  expect_error("param k = @x", "use `let`");
  expect_error("const k = @mass", "in a `const`");
  expect_error("stop when @x", "needs a condition");
}
