"""Errors and warnings."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._native import Failure

STATUSES = ("ok", "usage", "file", "model", "limit", "start", "solver", "memory", "cancelled")  # as cdae_status


class Error(Exception):
    """Whatever the library refuses, or fails to compute.

    `file`, `line` and `column` give the place in the model, or are None. `status` is "usage", "file", "model", "limit",
    "start", "solver" or "memory". `result` holds what had been computed, such as the rows so far, or is None.
    """

    __module__ = "cdae"  # as a traceback names it

    def __init__(self, message: str, status: str = "usage", file: str = "", line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.file = file or None
        self.line = line or None
        self.column = column or None
        self.result: Any = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}: {self.message}" if self.line else self.message


class UnknownName(Error, KeyError):
    """No column or slot has this name."""


class ModelWarning(UserWarning):
    """A reason to doubt a result."""


def error_of(failure: Failure, kind: type[Error] = Error) -> Error:
    status, message, file, line, column = failure
    return kind(message, STATUSES[status], file, line, column)


def warn(texts: Iterable[str]) -> None:
    """Blames the first line outside this package."""
    for text in texts:
        level, frame = 1, inspect.currentframe()
        while frame and frame.f_globals.get("__package__") == __package__:
            level, frame = level + 1, frame.f_back
        warnings.warn(text, ModelWarning, stacklevel=level)
