"""Finds the entries of an array among the names of columns, as `p'` in `p[1]'` and `p[2]'`."""

import difflib
import itertools
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import UnknownName

Array: TypeAlias = NDArray[np.float64]
INDICES = re.compile(r"((?:\[-?\d+\])+)")


def shortenings(indices: str) -> list[tuple[str, tuple[int, ...]]]:
    """For "[2][3]": ("[2][3]", ()), ("[2]", (3,)) and ("", (2, 3))."""
    numbers = tuple(map(int, indices[1:-1].split("][")))
    return [("".join(f"[{i}]" for i in numbers[:kept]), numbers[kept:]) for kept in range(len(numbers) + 1)]


def plain(name: object) -> str:
    """As the language reads a name, where µ is μ."""
    return unicodedata.normalize("NFKC", str(name))


class Names:
    """The names of a row's entries."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._found: dict[str, tuple[Any, tuple[int, ...]]] = {}

    @cached_property
    def _members(self) -> dict[str, dict[tuple[int, ...], int]]:
        """For each name, and each name less some of its last indices: the places, by the indices taken off."""
        members: dict[str, dict[tuple[int, ...], int]] = {}
        for place, name in enumerate(self._names):
            parts = INDICES.split(plain(name))
            ways = [shortenings(part) if i % 2 else [(part, ())] for i, part in enumerate(parts)]
            for way in itertools.product(*ways):
                texts, indices = zip(*way)
                members.setdefault("".join(texts), {})[sum(indices, ())] = place
        return members

    def __contains__(self, name: object) -> bool:
        return plain(name) in self._members

    def find(self, name: str) -> tuple[Any, tuple[int, ...]]:
        """The places of the name's entries, and their shape. They lie in one row if they fill no grid."""
        if name not in self._found:
            if name not in self:
                near = difflib.get_close_matches(plain(name), self._members, 1)
                raise UnknownName(f"there is no `{name}` here" + (f"; did you mean `{near[0]}`?" if near else ""))
            indices, places = zip(*sorted(self._members[plain(name)].items()))
            shape = tuple(len(set(axis)) for axis in zip(*indices))
            self._found[name] = np.array(places), shape if math.prod(shape) == len(places) else (len(places),)
        return self._found[name]

    def pick(self, rows: Array, name: str) -> Any:
        """A copy of the name's part of one row, or of each of several; a float where that is one number."""
        places, shape = self.find(name)
        part = rows.take(places, -1).reshape(rows.shape[:-1] + shape)
        return part if part.ndim else float(part)
