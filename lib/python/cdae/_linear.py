"""A linear model."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import Error
from ._names import Array
from ._result import Result


def matrix(key: str, rows: str, columns: str) -> cached_property[Array]:
    """The lists of names give the shape, which an empty matrix in JSON lacks."""

    def get(self: Linear) -> Array:
        if self.report[key] is None:
            cause = "\n`modes` gives no matrices" if self.report["A"] is None else ""
            raise Error(f"this linear model has no `{key}`{cause}")
        return np.array(self.report[key], float).reshape(len(self.report[rows]), len(self.report[columns]))

    return cached_property(get)


class Linear(Result):
    """x' = A x + B u and y = C x + D u, or their like in discrete time if `dt` is not None.

    `states`, `inputs` and `outputs` are the names, and `modes`, `verdict` and `point` are as in the JSON.
    """

    A = matrix("A", "states", "states")
    B = matrix("B", "states", "inputs")
    C = matrix("C", "outputs", "states")
    D = matrix("D", "outputs", "inputs")
    mass = matrix("mass", "coordinates", "coordinates")
    damping = matrix("damping", "coordinates", "coordinates")
    stiffness = matrix("stiffness", "coordinates", "coordinates")
    forcing = matrix("forcing", "coordinates", "inputs")

    @property
    def eigenvalues(self) -> NDArray[np.complex128]:
        """The poles, in continuous time."""
        return np.array([complex(*pair) for pair in self.report["eigenvalues"]])

    def to_scipy(self) -> Any:
        """A scipy.signal.StateSpace."""
        import scipy.signal
        timing = {"dt": self.dt} if self.dt else {}
        return scipy.signal.StateSpace(self.A, self.B, self.C, self.D, **timing)

    def to_control(self) -> Any:
        """A StateSpace of python-control. It allows no dot in a signal's name, so that becomes an underscore."""
        import control
        names = {kind: [name.replace(".", "_") for name in self.report[kind]]
                 for kind in ("states", "inputs", "outputs")}
        return control.ss(self.A, self.B, self.C, self.D, self.dt or 0, **names)
