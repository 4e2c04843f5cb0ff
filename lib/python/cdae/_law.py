"""Python functions as the laws of inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ._errors import Error
from ._names import Array, Names

if TYPE_CHECKING:
    from ._native import Entry


class State:
    """What a law may read: `state["x'"]` by name, or the arrays `q`, `v` and `states`."""

    __slots__ = ("_names", "_row", "_count")

    def __init__(self, names: Names, row: Array, count: int) -> None:
        self._names = names
        self._row = row
        self._count = count

    def __getitem__(self, name: str) -> Any:
        return self._names.pick(self._row, name)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    @property
    def q(self) -> Array:
        """The coordinates."""
        return self._row[:self._count]

    @property
    def v(self) -> Array:
        """Their rates; for a body, that of its quaternion."""
        return self._row[self._count:2 * self._count]

    @property
    def states(self) -> Array:
        """The states, and then each motion's value and rate."""
        return self._row[2 * self._count:]


Law: TypeAlias = Callable[[float, State], ArrayLike]


def without(laws: Mapping[str, Law], name: str) -> dict[str, Law]:
    """The laws that stay when `name` is given something else. One for a whole array cannot give up an entry."""
    for other in laws:
        if name.startswith(f"{other}["):
            raise Error(f"`{other}` has one function as its law, so `{name}` cannot be set alone")
    return {other: law for other, law in laws.items() if not f"{other}[".startswith(f"{name}[")}


def entry_of(name: str, size: int, law: Law, state_names: Names) -> Entry:
    """Wraps a law as the native module calls it."""

    def call(t: float, q: bytes, v: bytes, states: bytes) -> bytes:
        try:
            answer = law(t, State(state_names, np.frombuffer(q + v + states), len(q) // 8))
        except TypeError as error:
            error.add_note(f"The law of `{name}` is called as law(t, state).")
            raise
        values = np.asarray(answer, float)
        if values.size != size or answer is None:
            raise Error(f"`{name}` has {size} value{'s' * (size > 1)}, but its law has given {answer!r}")
        return values.tobytes()

    return name.encode(), call
