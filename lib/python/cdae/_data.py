"""Data in memory as the bytes of a CSV file, which the library then reads as it does any other."""

import csv
import io
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from ._errors import Error
from ._table import Table

Data: TypeAlias = Any  # a DataFrame or a Series, a dict of arrays, a structured array, or a Table
TIME_NAMES = ("t", "time")


def columns_of(data: Data) -> list[tuple[str, Any]]:
    if isinstance(data, Table):
        return list(zip(data.columns, data.values.T))
    if hasattr(data, "to_frame"):
        data = data.to_frame()
    if hasattr(data, "reset_index"):
        columns = [(str(name), column.to_numpy()) for name, column in data.items()]
        is_row_number = data.index.name is None and data.index.dtype.kind in "iu"
        label = "t" if data.index.name is None else str(data.index.name)
        return columns if is_row_number or label in data.columns else [(label, data.index.to_numpy()), *columns]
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
            names.append(name + "".join(f"[{i + 1}]" for i in index))
            cells.append(cells_of(values[(slice(None), *index)]))
    if not names:
        raise Error("the data has no columns")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([names, *zip(*cells)])
    return b"sep=,\n" + text.getvalue().encode(), names[0]
