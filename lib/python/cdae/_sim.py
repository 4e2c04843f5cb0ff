"""A simulation that the caller steps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _keywords, _native
from ._errors import Error, UnknownName, error_of, warn
from ._flags import check_keywords, option_name, text_of
from ._law import Law, without
from ._native import sim_advance, sim_read, sim_write

if TYPE_CHECKING:
    from ._model import Model


class Sim:
    """A state that can be read, changed and advanced. `sim["x"]` reads any column, acceleration or parameter.

    Assigning sets a coordinate, a rate, a state, a parameter or an input. An input also takes a function as its law,
    and None gives the model's own back. A sim belongs to one thread at a time.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        self._handle = _native.sim_new(model._handle)
        self._laws: _native.Laws = [None] * len(model.inputs)
        self._active: dict[str, Law] = {}  # those in force, by name
        self._shapes: dict[str, tuple[int, ...]] = {}
        self._goal = 0.0  # of the last advance
        self._grid = (0.0, 0.0, 0)  # of the steps so far: their origin, length and count
        for name, law in model._laws.items():
            self[name] = law

    def _tell(self, news: _native.News | None) -> None:
        failure, warnings = news or (None, [])
        warn(warnings)
        if failure:
            raise error_of(failure)

    def _shape(self, name: str) -> tuple[int, ...]:
        size = _native.locate(self.model._handle, name)[1]
        if not size:
            news = sim_read(self._handle, self._laws, name, None)
            raise error_of(news[0], UnknownName) if news and news[0] else UnknownName(name)
        names = self.model._names
        self._shapes[name] = names.find(name)[1] if name in names else (size,) * (size > 1)
        return self._shapes[name]

    def __contains__(self, name: str) -> bool:
        return name in self.model._names

    def __getitem__(self, name: str) -> Any:
        if name not in self._shapes and name in self and not _native.locate(self.model._handle, name)[1]:
            places, shape = self.model._names.find(name)  # they lie apart, as the members of a family do
            return np.reshape([self[self.model._slots[place]] for place in places], shape)
        shape = self._shapes[name] if name in self._shapes else self._shape(name)
        values = np.empty(shape)
        if news := sim_read(self._handle, self._laws, name, values):
            self._tell(news)
        return values if shape else values.item()

    def __setitem__(self, name: str, value: ArrayLike | Law | None) -> None:
        shape = self._shapes[name] if name in self._shapes else self._shape(name)
        others = without(self._active, name) if self._active else self._active
        if callable(value):
            self._tell(_native.sim_law(self._handle, self._laws, *self.model._law_entry(name, value)))
            self._active = {**others, name: value}
            return
        values = None if value is None else np.array(value, float, order="C")
        if values is not None and values.ndim > 1 and len(shape) > 1 and values.shape != shape:
            raise Error(f"`{name}` has the shape {shape}, not {values.shape}")
        if news := sim_write(self._handle, self._laws, name, values):
            self._tell(news)
        self._active = others

    def advance(self, t: float) -> None:
        """Goes to the time t, or to a `stop when` before it."""
        if t == self._goal and t == self.t > 0:
            warn([f"the sim is at t = {t:g} already; `advance` takes the time to go to, and `step` a length of time"])
        self._goal = t
        if news := sim_advance(self._handle, self._laws, t):
            self._tell(news)

    def step(self, dt: float) -> None:
        """Goes on by dt. Equal steps end at multiples of dt, so their rounding does not add up."""
        origin, length, count = self._grid
        now = _native.sim_stat(self._handle, "t")
        if dt != length or now != origin + count * dt:
            origin, count = now, 0
        self._grid = (origin, dt, count + 1)
        if news := sim_advance(self._handle, self._laws, origin + (count + 1) * dt):
            self._tell(news)

    @property
    def t(self) -> float:
        """The present time."""
        return float(_native.sim_stat(self._handle, "t"))

    @property
    def stopped(self) -> bool:
        """Whether a `stop when` has ended the run."""
        return bool(_native.sim_stat(self._handle, "stopped"))

    def stat(self, name: str) -> float | str:
        """One of the statistics, such as "steps", "drift" or "engine"; NaN if there is no such."""
        value: float | str = _native.sim_stat(self._handle, name)
        return value

    def configure(self, **options: Unpack[_keywords.Options]) -> None:
        """Changes options of the solver. None gives the default back."""
        check_keywords(options, _keywords.Options.__annotations__)
        texts = {key: None if value is None else text_of(key, value) for key, value in options.items()}
        for key, text in texts.items():
            self._tell(_native.sim_option(self._handle, self._laws, option_name(key), text))

    def reset(self) -> None:
        """Goes back to t = 0. Options, parameters, laws and the starts set before the first advance stay."""
        self._tell(_native.sim_reset(self._handle, self._laws))

    def save(self) -> str:
        """The state, as a text that `restore` reads, in this release and in later ones."""
        text = bytearray()
        self._tell(_native.sim_save(self._handle, self._laws, text))
        return text[:-1].decode()

    def restore(self, saved: str) -> None:
        """Goes on from a saved state. Options and laws stay."""
        self._goal = 0.0
        self._tell(_native.sim_restore(self._handle, self._laws, saved))

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Sim cannot be copied or pickled; its model can, and `save` gives its state")

    def __repr__(self) -> str:
        return f"<cdae.Sim of {self.model.name} at t = {self.t:g}>"
