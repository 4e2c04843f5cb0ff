"""Finds the entries of an array among the names of columns, as `p'` in `p[1]'` and `p[2]'`."""

import difflib
import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import UnknownName

Array: TypeAlias = NDArray[np.float64]
INDEX = re.compile(r"\[-?\d+\]")


class Names:
    """The names of a row's entries."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._found: dict[str, tuple[Any, tuple[int, ...]]] = {}

    @cached_property
    def _members(self) -> dict[str, list[tuple[int, tuple[str, ...]]]]:
        """For each name, and each name less its last indices: the places, with the indices that were taken off."""
        members: dict[str, list[tuple[int, tuple[str, ...]]]] = {}
        for place, name in enumerate(self._names):
            indices: tuple[str, ...] = ()
            members[name] = [(place, indices)]
            for match in reversed(list(INDEX.finditer(name))):
                name, indices = name[:match.start()] + name[match.end():], (match[0], *indices)
                members.setdefault(name, []).append((place, indices))
        return members

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def find(self, name: str) -> tuple[Any, tuple[int, ...]]:
        """An index of the name's entries, and their shape. They lie in one row if they fill no grid."""
        if name in self._found:
            return self._found[name]
        if name not in self._members:
            near = difflib.get_close_matches(str(name), self._members, 1)
            raise UnknownName(f"there is no `{name}` here" + (f"; did you mean `{near[0]}`?" if near else ""))
        places, indices = zip(*self._members[name])
        shape = tuple(len(set(axis)) for axis in zip(*indices))
        if math.prod(shape) != len(places):
            shape = (len(places),)
        is_run = places[-1] - places[0] == len(places) - 1
        self._found[name] = (slice(places[0], places[-1] + 1) if is_run else list(places)), shape
        return self._found[name]

    def pick(self, rows: Array, name: str) -> Any:
        """The name's part of one row, or of each of several; a float where that is one number."""
        index, shape = self.find(name)
        part = rows[..., index].reshape(rows.shape[:-1] + shape)
        return part if part.ndim else float(part)
