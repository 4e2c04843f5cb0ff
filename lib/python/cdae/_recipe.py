"""All that a model is made from, so that it can be built again without the disk."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import _native
from ._errors import Error, error_of


def slashed(path: bytes) -> bytes:
    """The library reads a backslash as a slash."""
    return path.replace(b"\\", b"/")


@dataclass(frozen=True)
class Recipe:
    """Pickles of a model hold these fields by name, so a new one needs a default."""

    name: str  # as a page shows it
    source: bytes  # as an error does: an absolute path, or the name of a text
    text: bytes | None = None  # until the file has been read
    adds: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    files: dict[bytes, bytes] = field(default_factory=dict)

    def path_of(self, name: str) -> bytes:
        """Where the model looks for a file that it names."""
        return slashed(os.path.join(os.path.dirname(self.source), os.fsencode(name)))

    def build(self) -> _native.ModelHandle:
        if any("\0" in each for each in self.sets):
            raise Error("a text holds the character 0")
        steps = [("provide", path, content) for path, content in self.files.items()]
        if not os.path.isabs(self.source):
            steps.append(("text", self.source, self.text or b""))
        elif self.text is None:
            steps.append(("file", self.source, b""))
        else:
            steps += [("provide", self.source, self.text), ("file", self.source, b"")]
        steps += [("text", b"<add>", each.encode()) for each in self.adds]
        steps += [("set", each.encode(), b"") for each in self.sets]
        built = _native.build(*steps)
        if isinstance(built, tuple):
            raise error_of(built)
        return built

    def keeping(self, text: bytes, opened: list[_native.Opened]) -> Recipe:
        """With the files that a build has read. A second `include` of one adds nothing, and a pipe is read once."""
        files = dict(self.files)
        for written, found in opened:
            path = slashed(written)
            if not files.get(path) and (found is None or os.path.isfile(found)):
                files[path] = Path(os.fsdecode(found)).read_bytes() if found else b""
        return replace(self, text=text, files=files)
