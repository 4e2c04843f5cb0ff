"""One call of a command, and what it wrote."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import Error, error_of

if TYPE_CHECKING:
    from ._model import Model

FORMATS = ("text", "csv", "json", "html", "svg", "cdae")  # by the bits of lib/cli/output.h


@dataclass
class Outcome:
    written: dict[str, bytearray]  # by format, with "rows" and "stats"
    warnings: list[str]
    error: BaseException | None


def perform(model: Model | None, words: Sequence[str], formats: Collection[str]) -> Outcome:
    if any("\0" in word for word in words):
        raise Error("a text holds the character 0")
    mask = sum(1 << FORMATS.index(each) for each in formats)
    handle, laws = (model._handle, model._law_entries()) if model else (None, [])
    buffers, failure, raised = _native.perform(handle, tuple(map(os.fsencode, ("cdae", *words))), mask, laws)
    written = {name: data for name, data in zip((*FORMATS, "rows", "stats"), buffers) if name in formats or data}
    warnings = [os.fsdecode(bytes(each)) for each in buffers[-1].split(b"\0")[:-1]]
    return Outcome(written, warnings, raised or (error_of(failure) if failure else None))


@dataclass
class Call:
    """Enough to run a command again, for a format that was not asked for at first."""

    model: Model
    command: str
    words: list[str]
    is_repeatable: bool = True

    def perform(self, formats: Collection[str], *more: str) -> Outcome:
        return perform(self.model, [self.command, *self.model._words(), *self.words, *more], formats)

    def repeat(self, format: str, first: dict[str, Any], *more: str) -> bytearray:
        """The library gives the same bits again. A Python law may not, nor a file in a flag, so then we compare."""
        if not self.is_repeatable:
            raise Error(f"this work was cut short, so its {format} cannot be made now\nname a file with `out`")
        may_differ = self.command != "equations" and (self.model._laws or any('"' in word for word in self.words))
        again = self.perform({format, "json"} if may_differ else {format}, *more)
        if again.error and not (isinstance(again.error, Error) and again.written[format]):
            raise again.error
        numbers = "rows" if "rows" in first else "json"
        if may_differ and again.written.get(numbers) != first.get(numbers):
            raise Error(f"a law or a file has changed, so the {format} would show another result\n"
                        "name a file with `out`, which is written during the work")
        if not again.written[format]:
            raise Error(f"this result of `{self.command}` has no {format}")
        return again.written[format]
