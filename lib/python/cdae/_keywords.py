"""The types of the methods' keywords. `cdae COMMAND --help` says what each means."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

from numpy.typing import ArrayLike

from ._data import Data
from ._law import Law

Path: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Iterable[str]
Links: TypeAlias = Texts | Mapping[str, str | ArrayLike]
Bounds: TypeAlias = Texts | Mapping[str, str | Sequence[float | None]]


class Changes(TypedDict, total=False):
    set: Texts | Mapping[str, str | ArrayLike | Law]
    add: Texts
    files: Mapping[str, str | bytes | os.PathLike[str] | Data]


class Command(Changes, total=False):
    out: Path | Iterable[Path]
    quiet: bool


class Check(Command, total=False):
    pass


class Engine(TypedDict, total=False):
    solver: Literal["ida", "rk"]
    formulation: Literal["auto", "absolute"]
    engine: Literal["auto", "native", "interpret"]


class Solver(Engine, total=False):
    rtol: float
    atol: float
    at: Literal["start", "equilibrium"]
    keep_start: bool
    step: float
    max_step: float
    seed: int


class Options(Solver, total=False):
    tol: float
    form: str
    baumgarte: str | Sequence[float]


class Tracks(TypedDict, total=False):
    track: Links
    free: Texts


class Rows(TypedDict, total=False):
    until: float
    every: float
    columns: Texts
    summary: bool
    verify: bool
    stats: Path


class Sim(Changes, Options, total=False):
    pass


class Motion(Command, Options, Rows, total=False):
    after: float


class Run(Motion, total=False):
    sensitivity: Texts


class Inverse(Motion, Tracks, total=False):
    pass


class Equations(Command, total=False):
    format: Literal["text", "latex", "python", "matlab"]
    form: str
    steps: bool
    linear: bool
    joint_space: bool
    point: Texts


class Equilibrium(Command, Tracks, total=False):
    along: Links
    columns: Texts


class Linearize(Command, Tracks, total=False):
    at: Literal["equilibrium", "start"]
    coordinates: Texts
    closed_loop: bool
    sample: float
    modes: int


class Drift(Command, Solver, Rows, total=False):
    tol: float | Iterable[float]
    forms: Texts
    form: Texts
    baumgarte: str | Sequence[Any]


class Sweep(Motion, Tracks, total=False):
    vary: Links
    resume: bool
    runs: int
    threads: int
    lanes: int


class Fit(Command, Options, total=False):
    data: Path | Data | Sequence[Path | Data]
    match: Links
    drive: Links
    from_: Links
    free: Texts
    bounds: Bounds
    against: str
    split: float
    threads: int


class Optimize(Command, Engine, total=False):
    minimize: str
    final: Links
    always: Links
    until: float | str | Sequence[float]
    free: Texts
    bounds: Bounds
    accuracy: float
    tol: float
    every: float
    columns: Texts


class Export(Changes, total=False):
    name: str
    point: Texts
    fmi: Literal[2, 3]
    tol: float
    quiet: bool
