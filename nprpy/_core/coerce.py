"""Whatever users hold, as plain NumPy: by position, with missing values as NaN or None."""

import datetime
import numbers
import weakref
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.named import NamedArray
from nprpy._core.types import Array, Column, Data, Floats

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_DOUBLE = np.dtype(np.float64)
#: The usual types that NumPy reads as they are, which skip the tests for all the others.
_PLAIN = frozenset({np.ndarray, list, tuple, range, int, float, np.float64, np.int64})
_INDEXED = (pd.Series, pd.Index)
_INDEX_ITEMS: dict[int, tuple[Any, ...]] = {}
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


def is_frame(value: object) -> bool:
    """Whether `value` is a data frame of pandas or polars."""
    if type(value) in _PLAIN:
        return False
    return isinstance(value, pd.DataFrame) or hasattr(type(value), "get_columns")


def index_items(index: pd.Index) -> tuple[Any, ...]:
    """The labels of a frame's columns or of a factor's levels.

    They are remembered while the index lives, because listing Arrow text outlasts a small fit.
    """
    key = id(index)
    if (items := _INDEX_ITEMS.get(key)) is None:
        _INDEX_ITEMS[key] = items = tuple(index.tolist())
        weakref.finalize(index, _INDEX_ITEMS.pop, key, None).atexit = False
    return items


def column_at(frame: pd.DataFrame, position: int) -> Any:
    """A column's values, to be read only. Wrapping each in a Series would outlast a small fit."""
    direct = getattr(frame, "_get_column_array", None)
    return frame.iloc[:, position] if direct is None else direct(position)


def frame_columns(frame: Data) -> list[tuple[Any, Any]]:
    """The name and the unconverted values of each column of a frame or a mapping."""
    if isinstance(frame, pd.DataFrame):
        return [(name, column_at(frame, j)) for j, name in enumerate(index_items(frame.columns))]
    if isinstance(frame, Mapping):
        return list(frame.items())
    return [(name, frame[name]) for name in frame.columns]


def column_names(value: Data) -> tuple[str, ...] | None:
    """The column names of a frame, a mapping or a named matrix; otherwise None."""
    if isinstance(value, np.ndarray):
        return None
    if isinstance(value, Mapping):
        return tuple(map(str, value))
    if isinstance(value, pd.DataFrame):
        return tuple(map(str, index_items(value.columns)))
    if is_frame(value):
        return tuple(map(str, value.columns))
    return value.dimnames[1] if isinstance(value, NamedArray) and value.ndim == 2 else None


def to_column(value: Data, name: str) -> Column:
    """`value` as a factor, or as an ndarray of numbers, booleans or (in object dtype) text.

    Dates become days and other times seconds. Numbers and booleans with gaps become floats with
    NaN, and a gap in text is None. The result may share memory with `value`.
    """
    if type(value) in _PLAIN:
        return _from_array_like(value, name)
    if isinstance(value, _INDEXED):
        value = value.values if isinstance(value.dtype, np.dtype) else value.array
        if type(value) is np.ndarray:
            return _from_ndarray(value, name)
    if isinstance(value, pd.Categorical):
        return value
    if isinstance(value, pd.api.extensions.ExtensionArray):
        return _from_extension(value, name)
    if is_frame(value) or isinstance(value, Mapping | set | frozenset):
        raise TypeError(f"{name!r} must be a vector, not a {type(value).__name__}")
    if isinstance(value, np.ma.MaskedArray):
        return _unmask(value, name)
    if type(value).__module__.startswith("polars") and hasattr(value.dtype, "categories"):
        return _from_polars_factor(value, name)
    return _from_array_like(value, name)


def to_floats(value: Data, name: str) -> Floats:
    """`value` as float64 of any shape, a frame as a matrix. Text and factors raise."""
    if type(value) is np.ndarray and value.dtype == _DOUBLE:
        return value
    if type(value) not in _PLAIN and type(value) is not pd.Series:
        if value is None:
            raise TypeError(f"{name!r} must be numeric, not None")
        if is_frame(value) or isinstance(value, Mapping):
            return _frame_to_floats(value, name)
    column = to_column(value, name)
    if isinstance(column, pd.Categorical):
        raise TypeError(f"{name!r} must be numeric, not a factor")
    if column.dtype.kind == "O":
        raise TypeError(f"{name!r} must be numeric, but holds the text {_first_text(column)!r}")
    return np.asarray(column, _DOUBLE)


def reads_as_number(cell: object) -> bool:
    """Whether a cell of text is a number as Python reads it."""
    try:
        float(str(cell))
    except ValueError:
        return False
    return True


def _first_text(column: Array) -> object:
    cells = [cell for cell in column.flat if cell is not None]
    return next((cell for cell in cells if not reads_as_number(cell)), cells[0])


def _frame_to_floats(frame: Data, name: str) -> Floats:
    given = frame_columns(frame)
    plain = [type(values) is np.ndarray and values.dtype.kind in "fiub" for _, values in given]
    if isinstance(frame, pd.DataFrame) and all(plain):
        return frame.to_numpy(dtype=np.float64)
    columns = [to_floats(values, f"{name}[{key}]") for key, values in given]
    if len({column.shape[:1] for column in columns}) > 1:
        raise ValueError(f"the columns of {name!r} have unequal lengths")
    return np.column_stack(columns) if columns else np.empty((0, 0))


def _from_array_like(value: Data, name: str) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"the rows of {name!r} have unequal lengths") from None
    if array.dtype.kind == "U" and not isinstance(value, np.ndarray):
        array = np.asarray(value, dtype=object)  # NumPy would spell a NaN among text as "nan"
    return _from_ndarray(array, name)


def _from_extension(array: Any, name: str) -> Column:
    kind = array.dtype.kind
    if kind in "iub" and not array.isna().any():
        return np.asarray(array.to_numpy(dtype=bool if kind == "b" else np.int64))
    if kind in "fiub":
        return np.asarray(array.to_numpy(dtype=np.float64, na_value=np.nan))
    if isinstance(array.dtype, pd.DatetimeTZDtype):
        return _from_ndarray(array.tz_convert(None).to_numpy(), name)
    is_time = isinstance(array.dtype, np.dtype)
    return _from_ndarray(array.to_numpy(dtype=None if is_time else object), name)


def _from_polars_factor(series: Any, name: str) -> Column:
    """An Enum has levels of its own; a polars Categorical is only compressed text."""
    text = _from_ndarray(np.array(series.to_list(), dtype=object), name)
    levels = series.dtype.categories
    return pd.Categorical(text, categories=levels.to_list()) if hasattr(levels, "dtype") else text


def _unmask(masked: Any, name: str) -> Array:
    values = _from_ndarray(np.asarray(masked.data), name)
    if not np.ma.is_masked(masked):
        return values
    gap: Any = None if values.dtype == object else np.nan
    return np.where(np.ma.getmaskarray(masked), gap, values)


def _from_ndarray(array: Array, name: str) -> Array:
    kind = array.dtype.kind
    if kind in "fiub":
        return array
    if kind in "Mm":
        in_days = kind == "M" and np.datetime_data(array.dtype)[0] == "D"
        elapsed = array - np.datetime64(0, "D") if kind == "M" else array
        return np.asarray(elapsed / np.timedelta64(1, "D" if in_days else "s"))
    if kind in "US":
        return array.astype(str).astype(object)
    if kind in "OT":
        return _from_objects(array.astype(object, copy=False), name)
    raise TypeError(f"{name!r} must hold real numbers or text, not {array.dtype}")


def _from_objects(array: Array, name: str) -> Array:
    if pd.api.types.infer_dtype(array.ravel(), skipna=False) == "string":
        return array
    missing = np.asarray(pd.isna(array))
    present = array[~missing]
    kind = pd.api.types.infer_dtype(present)
    if kind == "string":
        return np.where(missing, np.array(None), array)
    if kind == "boolean" and not missing.any():
        return array.astype(bool)
    if kind not in _NUMERIC and any(isinstance(cell, str) for cell in present):
        return np.where(missing, np.array(None), array.astype(str).astype(object))
    if kind == "date" and array.ndim == 1:  # pandas counts a datetime as a date
        stamps = sum(isinstance(cell, datetime.datetime) for cell in present)
        if 0 < stamps < len(present):
            raise TypeError(
                f"{name!r} mixes dates, which count days, with timestamps, which count seconds; "
                "convert it with pandas.to_datetime"
            )
    result = np.full(array.shape, np.nan)
    result[~missing] = present if kind in _NUMERIC else [_number(cell, name) for cell in present]
    return result


def _number(cell: object, name: str) -> float:
    if isinstance(cell, datetime.datetime):
        return (cell if cell.tzinfo else cell.replace(tzinfo=datetime.UTC)).timestamp()
    if isinstance(cell, datetime.date):
        return cell.toordinal() - _EPOCH
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return float(_from_ndarray(np.asarray(cell), name))
    if isinstance(cell, numbers.Real | Decimal | np.bool_):
        return float(cell)
    raise TypeError(f"{name!r} must hold real numbers or text, not a {type(cell).__name__}")
