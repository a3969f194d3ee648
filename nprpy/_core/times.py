"""Dates count days and other times seconds, so a fit to one kind must not be read at the other."""

import datetime
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from nprpy._core.coerce import frame_columns, is_frame, to_floats
from nprpy._core.types import Array, Data, Floats

_SECONDS_PER_DAY = 86_400
_KINDS = {1: "dates, which count days", _SECONDS_PER_DAY: "timestamps, which count seconds"}
_CELLS_TO_TRY = 100


def units_per_day(value: Data) -> int:
    """1 for dates and 86,400 for other times, also in a frame; 0 for anything else, or for both."""
    # Asking a frame for an attribute that it lacks is slow, since it might be a column.
    dtype = None if type(value) is pd.DataFrame else getattr(value, "dtype", None)
    if isinstance(dtype, np.dtype) and (kind := dtype.kind) != "O":
        return 0 if kind != "M" else 1 if dtype == "datetime64[D]" else _SECONDS_PER_DAY
    if isinstance(dtype, pd.CategoricalDtype):
        return 0
    if isinstance(value, datetime.date):
        return _SECONDS_PER_DAY if isinstance(value, datetime.datetime) else 1
    if is_frame(value) or isinstance(value, Mapping):
        return common_unit([units_per_day(column) for _, column in frame_columns(value)])
    if isinstance(value, list | tuple) or (dtype is not None and _may_hold_times(dtype)):
        cells = value.flat if isinstance(value, np.ndarray) else value
        for _, cell in zip(range(_CELLS_TO_TRY), cells, strict=False):
            if isinstance(cell, list | tuple | np.ndarray | np.datetime64 | datetime.date):
                if (unit := units_per_day(cell)) == 0 or np.all(cell == cell):  # NaT says nothing
                    return unit
            elif isinstance(cell, str | int | float) and cell == cell:
                break
    return 0


def _may_hold_times(dtype: Data) -> bool:
    if isinstance(dtype, np.dtype):
        return True
    return dtype.kind == "M" if hasattr(dtype, "kind") else str(dtype).startswith("Date")  # polars


def to_times(counts: Floats, unit: int) -> Array:
    """Days or seconds, as `unit` says, as dates or timestamps again."""
    if unit == 1:
        return counts.astype("datetime64[D]")
    return np.rint(counts * 1e6).astype("datetime64[us]")


def common_unit(units: Iterable[int]) -> int:
    """The one value of `units_per_day` that all the times among some columns share, or 0."""
    distinct = set(units) - {0}
    return distinct.pop() if len(distinct) == 1 else 0


def require_same_times(unit: int, value: Data, name: str) -> None:
    """Raise `TypeError` if `value` holds the other kind of time than data of this `unit` did."""
    if unit and (given := units_per_day(value)) not in (0, unit):
        raise TypeError(
            f"{name!r} holds {_KINDS[given]}, but the data were {_KINDS[unit]}; convert both with "
            "pandas.to_datetime"
        )


def require_times_like(data: Data, **places: Data) -> None:
    """`require_same_times` for arguments that are places among `data`, such as a grid's ends."""
    for name, value in places.items():
        if value is not None:
            require_same_times(units_per_day(data), value, name)


def as_operand(value: Data, other: Data, name: str) -> Floats:
    """`value` as numbers to add to `other` or take from it: a duration beside dates counts days."""
    require_same_times(units_per_day(other), value, name)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    is_duration = kind == "m" or isinstance(value, datetime.timedelta)
    numbers = to_floats(value, name)
    return numbers / _SECONDS_PER_DAY if is_duration and units_per_day(other) == 1 else numbers
