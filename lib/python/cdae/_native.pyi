"""The functions of lib/python/*.c."""

from collections.abc import Callable
from typing import Any, NewType, TypeAlias

from numpy.typing import NDArray

ModelHandle = NewType("ModelHandle", object)
SimHandle = NewType("SimHandle", object)
Failure: TypeAlias = tuple[int, str, str, int, int]  # status, message, file, line, column
News: TypeAlias = tuple[Failure | None, list[str]]  # and the new warnings
Entry: TypeAlias = tuple[bytes, Callable[[float, bytes, bytes, bytes], bytes]]  # an input's name, and law(t, q, v, states)
Opened: TypeAlias = tuple[bytes, bytes | None]  # a path as written, and as found; None if it was not read from the disk
Laws: TypeAlias = list[Entry | None]  # by input

version: str

def find(name: bytes, /) -> bytes | Failure | None:
    """The text of a shipped model, or None if the name means a file."""
def build(*steps: tuple[str, bytes, bytes]) -> ModelHandle | Failure:
    """Each step is a call of the builder, "provide", "file", "text" or "set", with a name and bytes."""
def describe(model: ModelHandle, /) -> tuple[bytes, list[str], list[tuple[int, int]], list[Opened]]:
    """The first text; the slots' names; each group's first slot and count; the files that it named."""
def locate(model: ModelHandle, name: str, /) -> tuple[int, int]:
    """The first slot and the count of a name."""
def perform(model: ModelHandle | None, words: tuple[bytes, ...], formats: int, laws: Laws,
            /) -> tuple[list[bytearray], Failure | None, BaseException | None]:
    """Runs a command. The buffers are those of the formats, by their bits, and then rows, statistics and warnings."""
def sim_new(model: ModelHandle, /) -> SimHandle: ...
def sim_option(sim: SimHandle, laws: Laws, name: str, value: str | None, /) -> News | None: ...
def sim_law(sim: SimHandle, laws: Laws, index: int, entry: Entry, /) -> News | None: ...
def sim_write(sim: SimHandle, laws: Laws, name: str, values: NDArray[Any] | None, /) -> News | None: ...
def sim_read(sim: SimHandle, laws: Laws, name: str, values: NDArray[Any] | None, /) -> News | None: ...
def sim_advance(sim: SimHandle, laws: Laws, t: float, /) -> News | None: ...
def sim_reset(sim: SimHandle, laws: Laws, /) -> News | None: ...
def sim_save(sim: SimHandle, laws: Laws, text: bytearray, /) -> News | None: ...
def sim_restore(sim: SimHandle, laws: Laws, text: str, /) -> News | None: ...
def sim_stat(sim: SimHandle, name: str, /) -> Any: ...
