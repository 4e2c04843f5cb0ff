"""Results that are rows of numbers."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ._names import Array, Names
from ._result import Result

if TYPE_CHECKING:
    import pandas

MOST_NAMES_SHOWN = 12


class Table(Result):
    """Rows with the columns of the command's CSV. `result["p"]` has the shape (rows, 3) if p is a vector."""

    _formats: tuple[str, ...] = ("json",)

    @cached_property
    def report(self) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(self._text("json"))
        if "rows" in self._written:
            numbers = np.frombuffer(memoryview(self._written["rows"]).toreadonly())
            report["rows"] = numbers.reshape(-1, len(report["columns"]))
        return report

    @property
    def columns(self) -> list[str]:
        """The names of the columns of `values`."""
        return list(self.report["columns"])

    @cached_property
    def values(self) -> Array:
        """All rows, as one read-only array."""
        return np.asarray(self.report["rows"])

    @cached_property
    def _names(self) -> Names:
        return Names(self.columns)

    @property
    def t(self) -> Any:
        """The times."""
        return self["t"]

    def __getitem__(self, name: str) -> Any:
        return self._names.pick(self.values, name)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        names = ", ".join(self.columns[:MOST_NAMES_SHOWN]) + ", ..." * (len(self.columns) > MOST_NAMES_SHOWN)
        cost = f", cost {self.report['cost']:.7g}" if "cost" in self.report else ""
        unfinished = "" if self.report.get("ok", True) else ", unfinished"
        return f"<cdae {self._call.command}: {len(self)} rows of {names}{cost}{unfinished}>"

    def to_pandas(self) -> pandas.DataFrame:
        """The rows, with the columns of the CSV."""
        import pandas
        return pandas.DataFrame(self.values, columns=self.columns, copy=True)


class Optimum(Table):
    """The best motion, with its `cost`, `until`, `parameters` and `starts`."""

    _formats = ("json", "html", "svg")


class Point(Table):
    """One row, so `point["x"]` is a number."""

    def __getitem__(self, name: str) -> Any:
        return self._names.pick(self.values[0], name)

    def __repr__(self) -> str:
        return "\n".join(f"{name:24} {value: .10g}" for name, value in zip(self.columns, self.values[0]))


class Summary(Table):
    """`summary["x"]` is a dict of `last`, `min`, `max`, `mean` and `rms`."""

    _formats = ("json", "csv")

    @property
    def _entries(self) -> dict[str, dict[str, float]]:
        return self.report

    @property
    def _measures(self) -> list[str]:
        return list(next(iter(self._entries.values())))

    @property
    def columns(self) -> list[str]:
        return list(self._entries)

    @cached_property
    def values(self) -> Array:
        return np.array([[each[measure] for each in self._entries.values()] for measure in self._measures], float)

    def __getitem__(self, name: str) -> dict[str, Any]:
        return dict(zip(self._measures, super().__getitem__(name)))

    def __repr__(self) -> str:
        return self._text("csv").rstrip("\n")

    def to_pandas(self) -> pandas.DataFrame:
        return Result.to_pandas(self)


class Sweep(Table):
    """A row for each run. `summary` has each column's mean, spread and percentiles."""

    _reason = "sweep.reason"  # the one column of texts

    @cached_property
    def _place(self) -> int:
        return int(self.report["columns"].index(self._reason))

    @property
    def columns(self) -> list[str]:
        return [name for name in self.report["columns"] if name != self._reason]

    @cached_property
    def values(self) -> Array:
        return np.array([row[:self._place] + row[self._place + 1:] for row in self.report["rows"]], float)

    def __getitem__(self, name: str) -> Any:
        return [row[self._place] for row in self.report["rows"]] if name == self._reason else super().__getitem__(name)

    def to_pandas(self) -> pandas.DataFrame:
        frame = super().to_pandas()
        frame.insert(self._place, self._reason, self[self._reason])
        return frame


class Spread(Summary):
    """A sweep's summary: `spread["x"]` is a dict of `mean`, `sd`, the percentiles and the extremes."""

    @property
    def _entries(self) -> dict[str, dict[str, float]]:
        return dict(self.report["summary"])
