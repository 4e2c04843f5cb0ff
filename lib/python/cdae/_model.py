"""A model, and the commands as its methods."""

from __future__ import annotations

import dataclasses
import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, Unpack

from . import _keywords, _native
from ._command import Call, perform
from ._data import bytes_of, csv_of
from ._equations import Equations
from ._errors import Error, error_of, warn
from ._flags import check_keywords, texts_of, words_of
from ._law import Law, entry_of, without
from ._linear import Linear
from ._names import Names
from ._recipe import Recipe, slashed
from ._result import Drift, Fit, Result
from ._sim import Sim
from ._table import Optimum, Point, Spread, Summary, Sweep, Table

Kind = TypeVar("Kind", bound=Result)
GROUPS = ("columns", "coordinates", "rates", "states", "multipliers", "inputs", "outputs", "accelerations",
          "parameters", "slots", "discretes")  # as cdae_group
TAKE_LAWS = ("run", "inverse", "check", "drift")  # the others need an input's formula


def split_changes(keywords: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those that change the model, and the others."""
    others = dict(keywords)
    return {key: others.pop(key) for key in _keywords.Changes.__annotations__ if key in others}, others


class Model:
    """Made by `load` or `parse`. It never changes, keeps the files that it has read, pickles, and threads may share it.

    Each command is a method, with its flags as keywords: `max_step=0.1` is `--max-step 0.1`, and `out` is `-o`.
    Every method also takes those of `replace`.
    """

    __module__ = "cdae"  # pickles name it

    def __init__(self, recipe: Recipe, laws: Mapping[str, Law]) -> None:
        self._handle = recipe.build()
        text, self._slots, groups, opened = _native.describe(self._handle)
        self._recipe = recipe.keeping(text, opened)
        self._opened = {slashed(written) for written, _ in opened}
        self._groups = dict(zip(GROUPS, groups))
        self._names = Names(self._slots)
        self._laws = dict(laws)
        self._law_entries()  # refuses a law for what is no input

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self._recipe), "laws": self._laws}

    def __setstate__(self, state: dict[str, Any]) -> None:
        laws = state.pop("laws")
        Model.__init__(self, Recipe(**state), laws)

    def __repr__(self) -> str:
        return f"<cdae.Model {self.name}: {len(self.coordinates)} coordinates, {len(self.inputs)} inputs>"

    @property
    def name(self) -> str:
        """Of its file, or of the shipped model."""
        return os.path.basename(self._recipe.name)

    @property
    def text(self) -> str:
        """As it was written, without what `set` and `add` have changed."""
        return (self._recipe.text or b"").decode()

    @property
    def columns(self) -> list[str]:
        """The names of a run's columns, with one for each entry of an array."""
        return self._group("columns")

    @property
    def coordinates(self) -> list[str]:
        """The names of the coordinates."""
        return self._group("coordinates")

    @property
    def states(self) -> list[str]:
        """The names of the states and the motions."""
        return self._group("states")

    @property
    def inputs(self) -> list[str]:
        """The names of the inputs."""
        return self._group("inputs")

    @property
    def outputs(self) -> list[str]:
        """The names of the outputs."""
        return self._group("outputs")

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters."""
        return self._group("parameters")

    def replace(self, **changes: Unpack[_keywords.Changes]) -> Model:
        """A changed copy.

        `set` maps names to numbers, arrays or expressions; one that begins with `~` is a guess. An input also takes a
        function `law(t, state)`. `add` appends statements. `files` maps the names of files that the model reads to
        their texts, or to a DataFrame or a dict of arrays.
        """
        return changed(self._recipe, self._laws, changes) if changes else self

    def sim(self, **keywords: Unpack[_keywords.Sim]) -> Sim:
        """A simulation to step, with options of the solver as for `run`."""
        changes, options = split_changes(keywords)
        sim = Sim(self.replace(**changes))
        sim.configure(**options)
        return sim

    def run(self, **flags: Unpack[_keywords.Run]) -> Table:
        """Simulates, and gives the motion; or with `summary`, each column's extremes and means."""
        return self._perform("run", Summary if flags.get("summary") else Table, flags)

    def inverse(self, **flags: Unpack[_keywords.Inverse]) -> Table:
        """Finds the inputs that make the model follow each `track`, such as "x = sin(t)"."""
        return self._perform("inverse", Summary if flags.get("summary") else Table, flags)

    def check(self, **flags: Unpack[_keywords.Check]) -> Result:
        """Gives the sizes, the `index`, the `dof` and the consistent `start`."""
        return self._perform("check", Result, flags)

    def equations(self, **flags: Unpack[_keywords.Equations]) -> Equations:
        """Gives the equations of motion, simplified."""
        return self._perform("equations", Equations, flags)

    def equilibrium(self, **flags: Unpack[_keywords.Equilibrium]) -> Table:
        """Finds the rest point nearest the start; or with `along`, a row for each value of a parameter."""
        return self._perform("equilibrium", Point if flags.get("along") is None else Table, flags)

    def linearize(self, **flags: Unpack[_keywords.Linearize]) -> Linear:
        """Gives the state space and the modes about the equilibrium."""
        return self._perform("linearize", Linear, flags)

    def drift(self, **flags: Unpack[_keywords.Drift]) -> Result:
        """Compares the index reductions by their drift, error and work."""
        return self._perform("drift", Drift, flags)

    def sweep(self, **flags: Unpack[_keywords.Sweep]) -> Table:
        """Runs many times. `vary` maps names to lists of values, or to texts such as "20%"."""
        return self._perform("sweep", Spread if flags.get("summary") else Sweep, flags)

    def optimize(self, **flags: Unpack[_keywords.Optimize]) -> Table:
        """Finds the inputs, parameters and starts that `minimize` a cost."""
        return self._perform("optimize", Optimum, flags)

    def fit(self, **flags: Unpack[_keywords.Fit]) -> Fit:
        """Finds what is `free` so as to `match` the `data`: a path, a DataFrame, a dict of arrays, or a list."""
        data = flags.get("data", [])
        records = list(data) if isinstance(data, list | tuple) else [data]
        files, times = {}, set()
        for i, record in enumerate(records):
            if not isinstance(record, str | os.PathLike):
                records[i] = f"record {i + 1}"
                files[records[i]], time = csv_of(record, time_first=True)
                times.add(time)
        more: dict[str, Any] = {"files": {**flags.get("files", {}), **files}} if files else {}
        if len(files) == len(records) and len(times) == 1:
            more["against"] = flags.get("against") or times.pop()  # or whole seconds would look like row numbers
        return self._perform("fit", Fit, {**flags, **more, "data": records})

    def export(self, out: _keywords.Path, **flags: Unpack[_keywords.Export]) -> None:
        """Writes the model as plain C into a folder, or with `fmi` as an FMU."""
        self._perform("export", Result, {**flags, "out": out})

    def _perform(self, command: str, kind: type[Kind], flags: Mapping[str, Any]) -> Kind:
        changes, others = split_changes(flags)
        types = {**getattr(_keywords, command.title()).__annotations__, "out": None}
        files = words_of({key: others.pop(key) for key in ("out", "stats", "resume") if key in others}, types)
        words = words_of(others, types)
        model = changed(self._recipe, self._laws, changes, words) if changes else self
        if model._laws and command not in TAKE_LAWS:
            raise Error(f"`{command}` needs the law of `{next(iter(model._laws))}` as a formula, not a Python function")
        call = Call(model, command, words)
        outcome = call.perform(kind._formats, *files)
        error = outcome.error
        call.is_repeatable = error is None or isinstance(error, Error)
        result = kind(call, outcome)
        if isinstance(error, Error | KeyboardInterrupt):
            setattr(error, "result", result if outcome.written.get("json", b"").endswith(b"\n}\n") else None)
        if not others.get("quiet"):
            warn(outcome.warnings)
        if error:
            raise error
        return result

    def _group(self, key: str) -> list[str]:
        first, count = self._groups[key]
        return self._slots[first:first + count]

    def _words(self) -> list[str]:
        """The model on a command line, as a page shows it."""
        name, changes = self._recipe.name, {"add": self._recipe.adds, "set": self._recipe.sets}
        return ["./" * name.startswith("-") + name, *words_of(changes, _keywords.Changes.__annotations__)]

    @cached_property
    def _state_names(self) -> Names:
        return Names([*self.coordinates, *(name + "'" for name in self.coordinates), *self.states])

    def _law_entry(self, name: str, law: Law) -> tuple[int, _native.Entry]:
        """With the index of its first input."""
        slot, size = _native.locate(self._handle, name)
        first, count = self._groups["inputs"]
        if not first <= slot < first + count:
            raise Error(f"`{name}` is not an input, so it has no law")
        return slot - first, entry_of(name, size, law, self._state_names)

    def _law_entries(self) -> _native.Laws:
        entries = dict(self._law_entry(name, law) for name, law in self._laws.items())
        return [entries.get(index) for index in range(self._groups["inputs"][1])]


def changed(recipe: Recipe, laws: Mapping[str, Law], changes: Mapping[str, Any], words: Sequence[str] = ()) -> Model:
    """`words` are those of a command's other flags, which may read a file too."""
    changes, unknown = split_changes({key: value for key, value in changes.items() if value is not None})
    check_keywords(unknown, _keywords.Changes.__annotations__)
    given = changes.get("set", ())
    sets: list[str] = []
    for each in [{name: value} for name, value in given.items()] if hasattr(given, "items") else texts_of("set", given):
        name, value = (each, None) if isinstance(each, str) else next(iter(each.items()))
        name = re.split("[=~]", name)[0].replace(" ", "")
        laws = without(laws, name)
        if callable(value):
            laws[name] = value
        else:
            sets += texts_of("set", each)
    files = {recipe.path_of(name): bytes_of(content) for name, content in changes.get("files", {}).items()}
    adds = texts_of("add", changes.get("add", ()))
    model = Model(dataclasses.replace(recipe, adds=(*recipe.adds, *adds), sets=(*recipe.sets, *sets),
                                      files={**recipe.files, **files}), laws)
    for name in changes.get("files", {}):
        if recipe.path_of(name) not in model._opened and not any(name == word or f'"{name}"' in word for word in words):
            raise Error(f"nothing reads the file `{name}`\nspell it as the model does, in the call that first names it")
    return model


def load(model: _keywords.Path, **changes: Unpack[_keywords.Changes]) -> Model:
    """Reads a model or a URDF file, or takes a shipped model by its name. The keywords are those of `Model.replace`."""
    path = os.fsencode(model)
    shipped = _native.find(path)
    if isinstance(shipped, tuple):
        raise error_of(shipped)
    if shipped:
        return changed(Recipe(os.fsdecode(path), path + b".cdae", shipped), {}, changes)
    path = path if os.path.isabs(path) else os.path.join(os.getcwdb(), path)
    return changed(Recipe(os.fsdecode(path), path), {}, changes)


def parse(text: str | bytes, **changes: Unpack[_keywords.Changes]) -> Model:
    """Reads a model or a URDF from its text. The keywords are those of `Model.replace`."""
    return changed(Recipe("model", b"<text>", text.encode() if isinstance(text, str) else text), {}, changes)


def models() -> dict[str, str]:
    """The names of the shipped models, and what each is."""
    return {each["name"]: each["summary"] for each in json.loads(perform(None, ["models"], ["json"]).written["json"])}
