"""Keywords as the words of a command line. The commands check them, so this knows only how each is written."""

import difflib
import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import Error

REPEATED = {"add", "always", "bounds", "data", "drive", "final", "from_", "match", "out", "point", "set", "track",
            "vary"}
RANGES = {"bounds", "until"}  # whose pairs are LO:HI
FORMULAS = {"always", "final", "set", "track"}  # whose lists are arrays of the model language
START = re.compile(r"^start\((.*)\)$")  # as a fit names it


def is_list(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes) and getattr(value, "ndim", 1) > 0


def number_text(key: str, value: Any) -> str:
    """Exact: it reads back to the same double."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.item()
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise Error(f"`{key}` takes a finite number or a text, not {value!r}")
    return repr(float(value)).removesuffix(".0")


def text_of(key: str, value: Any) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if not is_list(value):
        return number_text(key, value)
    if key in RANGES:
        return ":".join("" if end in (None, (-math.inf, math.inf)[min(i, 1)]) else text_of(key, end)
                        for i, end in enumerate(value))
    entries = np.asarray(value).tolist() if hasattr(value, "__array__") else list(value)
    if key not in FORMULAS and any(map(is_list, entries)):
        raise Error(f"`{key}` takes a list of single values, not of lists; name each entry of an array by itself")
    parts = [text_of(key, part) for part in entries]
    if not parts:
        raise Error(f"`{key}` has an empty list")
    return f"[{', '.join(parts)}]" if key in FORMULAS else ",".join(parts)


def texts_of(key: str, value: Any) -> list[str]:
    """One text for each time that the flag is given."""
    if isinstance(value, Mapping):
        pairs = [(START.sub(r"\1", name) if key == "set" else name, text_of(key, each)) for name, each in value.items()]
        return [f"{name}{'' if text.startswith('~') else '='}{text}" for name, text in pairs]
    if not is_list(value):
        return [text_of(key, value)]
    parts = list(value)
    is_several_gains = key == "baumgarte" and all(is_list(part) or "," in str(part) for part in parts)
    return [text_of(key, part) for part in parts] if key in REPEATED or is_several_gains else [text_of(key, parts)]


def option_name(key: str) -> str:
    return key.removesuffix("_").replace("_", "-")


def check_keywords(flags: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    """`types` has the keywords that there are, and tells which take no value."""
    for key, value in flags.items():
        if key not in types:
            near = difflib.get_close_matches(key, types, 1)
            advice = f"did you mean `{near[0]}`?" if near else f'a model\'s own values go in set={{"{key}": ...}}'
            raise Error(f"there is no keyword `{key}` here; {advice}")
        if types[key] is not bool and isinstance(value, bool | np.bool_):
            raise Error(f"`{key}` needs a value, not {value}")


def words_of(flags: Mapping[str, Any], types: Mapping[str, Any]) -> list[str]:
    """None leaves a flag out."""
    check_keywords(flags, types)
    words = []
    for key, value in flags.items():
        flag = "-o" if key == "out" else "--" + option_name(key)
        if types[key] is bool:
            words += [flag] if value else []
        elif value is not None:
            words += [word for text in texts_of(key, value) for word in (flag, text)]
    return words
