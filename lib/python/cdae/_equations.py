"""The equations of motion."""

import json
import re
from functools import cached_property
from typing import Any

from ._result import Result

MOST_TYPESET_BYTES = 20000  # a notebook's MathJax takes seconds for this much; more is shown by the page


class Equations(Result):
    """Prints as the command's text. Each section, such as `M` or `b`, is an attribute that holds strings."""

    _formats = ("text",)

    def _in(self, language: str, format: str) -> str:
        return self._call.repeat(format, self._written, "--format", language).decode()

    @cached_property
    def _latex(self) -> str:
        return self._in("latex", "text")

    def latex(self) -> str:
        """A whole LaTeX document."""
        return self._latex

    def to_sympy(self) -> dict[str, Any]:
        """Each section as a SymPy expression, a Matrix, or a dict of expressions by their symbols.

        `coordinates`, `speeds` and `multipliers` list the symbols, and `symbols` has all of them by name. `values`
        gives each parameter its number.
        """
        from ._symbolic import sections_of
        return sections_of(json.loads(self._in("python", "json")))

    def _repr_latex_(self) -> str | None:
        formulas = re.findall(r"^\\formula\{(.*)\}$", self.latex().replace("\\allowbreak", ""), re.MULTILINE)
        if sum(map(len, formulas)) > MOST_TYPESET_BYTES:
            return None
        lines = "\\\\[4pt]\n".join("&" + each for each in formulas)
        return "$\\displaystyle\\begin{aligned}" + lines + "\\end{aligned}$"

    def _repr_html_(self) -> str | None:
        return None if self._repr_latex_() else super()._repr_html_()
