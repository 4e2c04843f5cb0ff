"""Data in memory as the bytes of a CSV file, which the library then reads as it does any other."""

import csv
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ._errors import Error
from ._table import Table

Data: TypeAlias = Any  # a DataFrame or a Series, a dict of arrays, a structured array, or a Table
TIME_NAMES = ("t", "time")


def columns_of_frame(frame: Any) -> list[tuple[str, Any]]:
    """The index comes first, unless it only numbers the rows. Whole numbers with gaps could do either."""
    index = frame.index
    if index.nlevels > 1 or frame.columns.nlevels > 1:
        raise Error("the frame has several levels of labels\nchoose its rows and columns, or flatten it")
    columns = [(str(name), column.to_numpy()) for name, column in frame.items()]
    names = [name.lower() for name, _ in columns]
    if index.name is not None:
        return columns if index.name in frame.columns else [(str(index.name), index.to_numpy()), *columns]
    if set(TIME_NAMES) & set(names):
        return columns
    if index.dtype.kind not in "iu":
        return [("t", index.to_numpy()), *columns]
    if np.any(np.diff(index) != 1):
        raise Error("the frame's index has no name, and could be the time or the rows' numbers\n"
                    "name it with rename_axis, or drop it with reset_index(drop=True)")
    return columns


def columns_of(data: Data) -> list[tuple[str, Any]]:
    if isinstance(data, Table):
        return list(zip(data.columns, data.values.T))
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if hasattr(data, "reset_index"):
        return columns_of_frame(data)
    if isinstance(data, Mapping):
        return [(str(name), column) for name, column in data.items()]
    if isinstance(data, np.ndarray) and data.dtype.names:
        return [(name, data[name]) for name in data.dtype.names]
    raise Error(f'data needs the names of its columns, which a {type(data).__name__} lacks\n'
                'give a DataFrame, or a dict such as {"t": times, "x": values}')


def cells_of(column: Any) -> list[Any]:
    """A missing value is an empty cell, and a span of time is in seconds."""
    values: Any = np.ma.asarray(column)
    if values.dtype.kind == "m":
        values = values / np.timedelta64(1, "s")
    if values.dtype.kind == "M":
        return ["" if text == "NaT" else text for text in np.datetime_as_string(np.ma.getdata(values))]
    if values.dtype.kind == "b":
        values = values.astype(float)
    return ["" if str(cell) in ("nan", "None", "<NA>", "NaT") else cell for cell in values.tolist()]


def csv_of(data: Data, time_first: bool = False) -> tuple[bytes, str]:
    """The file, and the name of its first column. An array of shape (n, 3) named p gives p[1], p[2] and p[3]."""
    names, cells = [], []
    columns = columns_of(data)
    for name, column in sorted(columns, key=lambda each: time_first and each[0].lower() not in TIME_NAMES):
        values = np.ma.asarray(column)
        if values.ndim == 0 or len(values) != len(np.atleast_1d(columns[0][1])):
            raise Error(f"the column `{name}` needs a value for each row, but has the shape {values.shape}")
        for index in np.ndindex(values.shape[1:]):
            names.append(name + "".join(f"[{i + 1}]" for i in index if values.size > len(values)))
            cells.append(cells_of(values[(slice(None), *index)]))
    if not names:
        raise Error("the data has no columns")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([names, *zip(*cells)])
    return b"sep=,\n" + text.getvalue().encode(), names[0]


def bytes_of(content: Any) -> bytes:
    """What stands for a file: its text, another file, or data."""
    if isinstance(content, os.PathLike):
        return Path(content).read_bytes()
    if isinstance(content, str):
        return content.encode()
    return content if isinstance(content, bytes) else csv_of(content)[0]
