"""What every command gives."""

from __future__ import annotations

import html
import io
import json
import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._command import Call, Outcome
from ._errors import Error, UnknownName

if TYPE_CHECKING:
    import pandas

FRAME = ('<iframe srcdoc="{}" sandbox="allow-scripts" title="{}" '
         'style="width:100%;height:46rem;border:0;resize:vertical"></iframe>')


class Result:
    """The result of a command. Each key of the command's JSON is an attribute, and `report` is all of it."""

    _formats: tuple[str, ...] = ("text", "json")  # that are written at once

    def __init__(self, call: Call, outcome: Outcome) -> None:
        self._call = call
        self._written = outcome.written
        self.warnings = outcome.warnings

    def _text(self, format: str) -> str:
        if not self._written.get(format):
            self._written[format] = self._call.repeat(format, self._written)
        return self._written[format].decode(errors="replace")

    @cached_property
    def report(self) -> dict[str, Any]:
        """The command's JSON."""
        report: dict[str, Any] = json.loads(self._text("json"))
        return report

    @cached_property
    def stats(self) -> dict[str, Any]:
        """The statistics, as `--stats` writes them."""
        written = self._written.get("stats")
        stats: dict[str, Any] = json.loads(written) if written else self.__getattr__("stats")
        return stats

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "report" or name not in self.report:
            raise AttributeError(f"this {type(self).__name__} has no `{name}`")
        return self.report[name]

    def __getitem__(self, name: str) -> Any:
        if name not in self.report:
            raise UnknownName(f"there is no `{name}` here, but only {', '.join(self.report)}")
        return self.report[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self.report)]

    def __repr__(self) -> str:
        return self._text("text").rstrip("\n")

    def to_pandas(self) -> pandas.DataFrame:
        """The table that the command writes as CSV."""
        import pandas
        return pandas.read_csv(io.StringIO(self._text("csv")), float_precision="round_trip")

    def html(self) -> str:
        """The page, as one file that loads nothing else."""
        return self._text("html")

    def svg(self) -> str:
        """The figure."""
        return self._text("svg")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the page or the figure, by the ending."""
        ending = Path(path).suffix.lower()
        if ending not in (".html", ".svg"):
            raise Error(f"`save` writes .html or .svg, not {os.fspath(path)}\nfor others, use `out` or `to_pandas`")
        Path(path).write_text(self._text(ending[1:]), encoding="utf-8")

    def _repr_html_(self) -> str | None:
        try:
            return FRAME.format(html.escape(self.html()), f"cdae {self._call.command}")
        except Error:
            return None  # a notebook then shows the text


class Drift(Result):
    """`runs` has an entry for each form, tolerance and gain."""

    _formats = ("text", "json", "csv", "html", "svg")


class Fit(Result):
    """`values` and `errors` by name; `to_pandas` gives each measured value beside the fitted one."""

    _formats = ("text", "json", "csv", "html", "svg")

    @property
    def values(self) -> dict[str, float]:
        """The fitted parameters and starts."""
        return {name: each["value"] for name, each in self.report["parameters"].items()}

    @property
    def errors(self) -> dict[str, float | None]:
        """Their standard errors; None on a bound, or where the records do not determine one."""
        return {name: each["error"] for name, each in self.report["parameters"].items()}
