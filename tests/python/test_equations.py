"""Equations in SymPy and in a notebook."""

import functools

import pytest
import sympy

import cdae


def test_sympy_derives_the_same_equations():
    sections = cdae.load("cart_pendulum").equations().to_sympy()
    q, v, L = sympy.Matrix(sections["coordinates"]), sympy.Matrix(sections["speeds"]), sympy.Matrix([sections["L"]])
    momentum = L.jacobian(v).T
    assert sympy.expand(momentum.jacobian(v) - sections["M"]).is_zero_matrix
    assert sympy.expand(sections["Q"] + L.jacobian(q).T - momentum.jacobian(q) * v - sections["b"]).is_zero_matrix


def test_values_resolve_parameters_that_others_define():
    sections = cdae.parse("param a = 2\nparam b = 2*a\nparam c = b^2\ncoord x\nkinetic c*x'^2/2").equations().to_sympy()
    assert sections["M"].subs(sections["values"])[0] == 16


FORMULAS = """sqrt(2 + x); x^1.5 + 2^x; sin(x) - cos(x)*tan(x); asin(x/2) + acos(x/3) + atan(x); atan2(x, -1)
sinh(x)/cosh(x^2); tanh(x) + asinh(x) + acosh(2 + x) + atanh(x/2); cbrt(x - 1); log2(x) + log10(x) + log(x) + exp(x)
sign(x - 1)*floor(3*x); abs(x - 1); min(x, 1) + 2*max(x, 1); clamp(x, 0.5, 1); mod(x, 0.25); square(x); sawtooth(x)
step(x - 1); pi*x/3; 1e-20*x + 1e20; if(x > 1 and x <= 2, x, 2); if(x < 0.5 or not x >= 0.2, 3, x)"""
FORMULAS = FORMULAS.replace("\n", ";").split(";")


@pytest.mark.parametrize("x", [0.3, 1.2])
def test_every_function_has_the_value_of_a_run(x):
    model = cdae.parse(f"coord x = {x}\nkinetic x'^2", add=[f"output y{i} = {f}" for i, f in enumerate(FORMULAS)])
    sections, start = model.equations().to_sympy(), model.run(until=0)
    assert len(sections["outputs"]) == len(FORMULAS)
    for name, formula in sections["outputs"].items():
        assert float(formula.subs(sections["symbols"]["x"], x)) == pytest.approx(start[str(name)][0], rel=1e-12)


def test_named_parts_are_put_back_and_tables_are_functions():
    equations = cdae.parse("coord x\nkinetic x'^2/2\noutput y = " + "sin(" * 30 + "x" + ")" * 30).equations()
    sections = equations.to_sympy()
    x, y = sections["symbols"]["x"], sections["symbols"]["y"]
    assert equations.let and sections["outputs"][y] == functools.reduce(lambda inner, _: sympy.sin(inner), range(30), x)
    curved = cdae.parse("coord x\nkinetic x'^2/2\npotential spline([0, 1, 2], [0, 1, 4], 2*x)").equations().to_sympy()
    assert (curved["b"][0] + curved["V"].diff(curved["symbols"]["x"])).doit().simplify() == 0


def test_small_equations_are_latex_and_large_ones_a_page():
    small = cdae.load("pendulum").equations()
    assert small._repr_html_() is None and r"\dot{x}^{2}" in small._repr_latex_()
    assert small.M == [["m", "0"], ["0", "m"]] and "V = m*g*y" in str(small)
    large = cdae.load("chain", set={"N": 60}).equations()
    assert large._repr_latex_() is None and large._repr_html_().startswith("<iframe")
