"""Reads the formulas that `cdae equations --format python` prints into SymPy. They are parsed, and never run."""

import ast
from collections.abc import Callable
from typing import Any

import sympy

LISTS = ("coordinates", "speeds", "multipliers", "gains", "second_multipliers")
PLAIN = ("form", "operations", "warnings")
CONSTANTS = {"pi": sympy.pi, "inf": sympy.oo, "nan": sympy.nan}
RELATIONS = {ast.Lt: sympy.Lt, ast.LtE: sympy.Le, ast.Gt: sympy.Gt, ast.GtE: sympy.Ge}

# Those that SymPy does not know by the same name, or by "a" in place of "arc".
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": sympy.Abs, "minimum": sympy.Min, "maximum": sympy.Max, "mod": sympy.Mod, "modulo": sympy.Mod,
    "float64": lambda x: x,
    "clip": lambda x, low, high: sympy.Min(sympy.Max(x, low), high),
    "cbrt": lambda x: sympy.real_root(x, 3),
    "log2": lambda x: sympy.log(x, 2),
    "log10": lambda x: sympy.log(x, 10),
}


class Reader:
    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}
        self.parts: dict[str, Any] = {}  # the named parts of long formulas, which are put back in

    def symbol(self, name: str) -> Any:
        return self.symbols.setdefault(name, sympy.Symbol(name, real=True))

    def read(self, text: str) -> Any:
        return sympy.S.Zero if text == "0" else self.number(ast.parse(text, mode="eval").body)

    def condition(self, node: ast.expr) -> Any:
        match node:
            case ast.Compare(left, [relation], [right]):
                return RELATIONS[type(relation)](self.number(left), self.number(right))
            case ast.BoolOp(joint, parts):
                return (sympy.And if isinstance(joint, ast.And) else sympy.Or)(*map(self.condition, parts))
            case ast.UnaryOp(ast.Not(), part):
                return sympy.Not(self.condition(part))
        return sympy.Ne(self.number(node), 0)

    def sum(self, node: ast.expr) -> Any:
        """In a loop, since a long sum nests deeper than Python may recurse."""
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            terms.append(self.number(node.right) * (1 if isinstance(node.op, ast.Add) else -1))
            node = node.left
        return sympy.Add(self.number(node), *terms)

    def number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as value):
                return sympy.Integer(int(value)) if value == int(value) and abs(value) < 2**53 else sympy.Float(value)
            case ast.Name(name):
                return self.parts[name] if name in self.parts else self.symbol(name)
            case ast.Attribute(attr=name):
                return CONSTANTS[name]
            case ast.UnaryOp(ast.USub(), part):
                return -self.number(part)
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self.sum(node)
            case ast.BinOp(left, ast.Mult(), right):
                return self.number(left) * self.number(right)
            case ast.BinOp(left, ast.Div(), right):
                return self.number(left) / self.number(right)
            case ast.BinOp(left, ast.Pow(), right):
                return self.number(left) ** self.number(right)
            case ast.IfExp(test, value, other):
                return sympy.Piecewise((self.number(value), self.condition(test)), (self.number(other), True))
            case ast.Call(ast.Name("piecewise"), [ast.Subscript(slice=index), order, argument]):
                x = sympy.Dummy(real=True)
                curve = sympy.Function(f"curve{self.number(index) + 1}", real=True)
                return sympy.diff(curve(x), x, self.number(order)).subs(x, self.number(argument))
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments):
                function = FUNCTIONS.get(name) or getattr(sympy, name.replace("arc", "a"))
                return function(*map(self.number, arguments))
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return sympy.Piecewise((1, self.condition(node)), (0, True))
        raise ValueError(f"SymPy has nothing for {ast.unparse(node)}")

    def section(self, key: str, value: Any, width: int) -> Any:
        if key in LISTS:
            return [self.symbol(name) for name in value]
        if key == "sets":
            return [(self.read(each["target"]), self.read(each["value"])) for each in value]
        if isinstance(value, str):
            return self.read(value)
        if isinstance(value, dict):
            return {self.symbol(name): self.read(text) for name, text in value.items()}
        if not value:
            return sympy.zeros(0, width if key == "G" else 1)
        rows = [row if isinstance(row, list) else [row] for row in value]
        return sympy.Matrix(len(rows), len(rows[0]), [self.read(text) for row in rows for text in row])


def resolved(definitions: dict[Any, Any]) -> dict[Any, Any]:
    """One parameter may be defined by another, but never in a circle."""
    while (further := {name: value.xreplace(definitions) for name, value in definitions.items()}) != definitions:
        definitions = further
    return further


def sections_of(report: dict[str, Any]) -> dict[str, Any]:
    reader = Reader()
    report.pop("shifts")  # only the model language needs them
    for name, text in report.pop("let").items():
        reader.parts[name] = reader.read(text)
    width = len(report["coordinates"])
    sections = {key: value if key in PLAIN else reader.section(key, value, width) for key, value in report.items()}
    return {**sections, "symbols": reader.symbols, "values": resolved(sections.get("parameters", {}))}
