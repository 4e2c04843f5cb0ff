"""Constrained multibody dynamics from energies, forces and constraints.

    model = cdae.load("delta_robot")
    result = model.run(until=10, set={"m": 0.8})
    result.t, result["p"]

Each command of `cdae` is a method of a Model, with its flags as keywords.
"""

from ._equations import Equations
from ._errors import Error, ModelWarning
from ._law import State
from ._linear import Linear
from ._model import Model, load, models, parse
from ._native import version as __version__
from ._result import Fit, Result
from ._sim import Sim
from ._table import Point, Summary, Sweep, Table

__all__ = ["Equations", "Error", "Fit", "Linear", "Model", "ModelWarning", "Point", "Result", "Sim", "State", "Summary",
           "Sweep", "Table", "__version__", "load", "models", "parse"]
