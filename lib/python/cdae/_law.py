"""Python functions as the laws of inputs."""

from __future__ import annotations

import math
from collections.abc import Callable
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


def entry_of(name: str, size: int, law: Law, state_names: Names) -> Entry:
    """Wraps a law as the native module calls it."""

    def call(t: float, q: bytes, v: bytes, states: bytes) -> bytes:
        answer = law(t, State(state_names, np.frombuffer(q + v + states), len(q) // 8))
        values = np.asarray(answer, float)
        if values.size != size or answer is None:
            raise Error(f"`{name}` has {size} value{'s' * (size > 1)}, but its law has given {answer!r}")
        if not all(map(math.isfinite, values.flat)) and np.isfinite(np.frombuffer(q + v + states)).all():
            raise Error(f"at t = {t:.9g}, the law of `{name}` has given {answer!r}, which is not finite", "solver")
        return values.tobytes()

    return name.encode(), call
