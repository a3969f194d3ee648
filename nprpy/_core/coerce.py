"""Whatever users hold, as plain NumPy: by position, with missing values as NaN or None.

Dates count days and other times seconds, so a fit to one kind must not be read at the other.
"""

import datetime
import numbers
import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from nprpy._core.named import NamedArray
from nprpy._core.types import Array, Column, Floats

_EPOCH = datetime.date(1970, 1, 1).toordinal()
_DOUBLE = np.dtype(np.float64)
#: The usual types that NumPy reads as they are, which skip the tests for all the others.
_PLAIN = frozenset({np.ndarray, list, tuple, range, int, float, np.float64, np.int64})
_INDEXED = (pd.Series, pd.Index)
_ARROW_TEXT = pd.arrays.ArrowStringArray
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}
_SECONDS_PER_DAY = 86_400
_KINDS = {1: "dates, which count days", _SECONDS_PER_DAY: "timestamps, which count seconds"}
_CELLS_TO_TRY = 100
# A number as spreadsheets show it: −3, (3), 3-, $1,234.50, 1.234,5 €, 12%.
_FORMATTED = re.compile(r"\s*[-+−(]?[$€£]?(\d{1,3}([,.'\s]\d{3})+|\d+)([.,]\d+)?\s?[%€]?[-)]?\s*")


def is_frame(value: object) -> bool:
    """Whether `value` is a data frame of pandas or polars."""
    if type(value) in _PLAIN:
        return False
    return isinstance(value, pd.DataFrame) or hasattr(type(value), "get_columns")


def index_items(index: pd.Index) -> tuple[Any, ...]:
    """The labels of a frame's columns or of a factor's levels."""
    labels: Any = index.array
    # Arrow lists its own text several times as fast as pandas does, which shows in a small fit.
    if type(labels) is _ARROW_TEXT and not (text := labels.__arrow_array__()).null_count:
        return tuple(text.to_pylist())
    return tuple(index.tolist())


def column_at(frame: pd.DataFrame, position: int) -> Any:
    """A column's values, to be read only."""
    # A private method of pandas, because making a Series is slower than a small prediction.
    direct = getattr(frame, "_get_column_array", None)
    return frame.iloc[:, position] if direct is None else direct(position)


def frame_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The name and the unconverted values of each column of a frame or a mapping."""
    if isinstance(frame, pd.DataFrame):
        return [(name, column_at(frame, j)) for j, name in enumerate(index_items(frame.columns))]
    if isinstance(frame, Mapping):
        return list(frame.items())
    return [(name, frame[name]) for name in frame.columns]


def column_names(value: Any) -> tuple[str, ...] | None:
    """The column names of a frame, a mapping or a named matrix; otherwise None."""
    if isinstance(value, np.ndarray):
        return None
    if isinstance(value, NamedArray):
        return value.dimnames[1] if value.ndim == 2 else None
    if isinstance(value, Mapping):
        return tuple(map(str, value))
    if isinstance(value, pd.DataFrame):
        return tuple(map(str, index_items(value.columns)))
    return tuple(map(str, value.columns)) if is_frame(value) else None


def to_column(value: Any, name: str) -> Column:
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


def to_floats(value: Any, name: str) -> Floats:
    """`value` as float64 of any shape, a frame as a matrix. Text and factors raise."""
    if type(value) is NamedArray:
        value = value.values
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
        raise TypeError(
            f"{name!r} must be numeric, but holds the text {least_like_number(column.flat)!r}"
        )
    return np.asarray(column, _DOUBLE)


def reads_as_number(cell: object) -> bool:
    """Whether a cell of text is a number as Python reads it."""
    try:
        float(str(cell))
    except ValueError:
        return False
    return True


def looks_like_number(cell: object) -> bool:
    """Whether a cell is a number in some way of writing it, such as with a decimal comma."""
    return reads_as_number(str(cell).replace(",", ".")) or bool(_FORMATTED.fullmatch(str(cell)))


def least_like_number(cells: Iterable[object]) -> object:
    """The cell to blame for a column's being text: a word before a formatted number or a blank."""
    filled = [cell for cell in cells if cell is not None and str(cell).strip()]
    odd = [cell for cell in filled if not reads_as_number(cell)]
    return next((cell for cell in odd if not looks_like_number(cell)), (odd or filled or [""])[0])


def _frame_to_floats(frame: Any, name: str) -> Floats:
    given = frame_columns(frame)
    plain = [type(values) is np.ndarray and values.dtype.kind in "fiub" for _, values in given]
    if isinstance(frame, pd.DataFrame) and all(plain):
        return frame.to_numpy(dtype=np.float64)
    columns = [to_floats(values, f"{name}[{key}]") for key, values in given]
    if len({column.shape[:1] for column in columns}) > 1:
        raise ValueError(f"the columns of {name!r} have unequal lengths")
    return np.column_stack(columns) if columns else np.empty((0, 0))


def _from_array_like(value: Any, name: str) -> Array:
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


def units_per_day(value: Any) -> int:
    """1 for dates and 86,400 for other times, also in a frame; 0 for anything else, or for both."""
    # Asking a frame for an attribute that it lacks is slow, since it might be a column.
    dtype = None if type(value) is pd.DataFrame else getattr(value, "dtype", None)
    if dtype is _DOUBLE:
        return 0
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


def _may_hold_times(dtype: Any) -> bool:
    if isinstance(dtype, np.dtype):
        return True
    # The dtypes of polars have no kind.
    return bool(dtype.kind == "M") if hasattr(dtype, "kind") else str(dtype).startswith("Date")


def to_times(counts: Floats, unit: int) -> Array:
    """Days or seconds, as `unit` says, as dates or timestamps again."""
    if unit == 1:
        return counts.astype("datetime64[D]")
    return np.rint(counts * 1e6).astype("datetime64[us]")


def with_times(table: pd.DataFrame, unit: int) -> pd.DataFrame:
    """The table, with its first column as timestamps again if it counts times in this `unit`."""
    if unit:
        seconds = table.iloc[:, 0].to_numpy() * (_SECONDS_PER_DAY / unit)
        table.isetitem(0, to_times(seconds, _SECONDS_PER_DAY))
    return table


def common_unit(units: Iterable[int]) -> int:
    """The one value of `units_per_day` that all the times among some columns share, or 0."""
    distinct = set(units) - {0}
    return distinct.pop() if len(distinct) == 1 else 0


def require_same_times(unit: int, value: Any, name: str) -> None:
    """Raise `TypeError` if `value` holds the other kind of time than data of this `unit` did."""
    if unit and (given := units_per_day(value)) not in (0, unit):
        raise TypeError(
            f"{name!r} holds {_KINDS[given]}, but the data were {_KINDS[unit]}; convert both with "
            "pandas.to_datetime"
        )


def require_times_like(data: Any, **places: Any) -> None:
    """`require_same_times` for arguments that are places among `data`, such as a grid's ends."""
    for name, value in places.items():
        if value is not None:
            require_same_times(units_per_day(data), value, name)


def as_operand(value: Any, other: Any, name: str) -> Floats:
    """`value` as numbers to add to `other` or take from it: a duration beside dates counts days."""
    require_same_times(units_per_day(other), value, name)
    kind = getattr(getattr(value, "dtype", None), "kind", None)
    is_duration = kind == "m" or isinstance(value, datetime.timedelta)
    numbers = to_floats(value, name)
    return numbers / _SECONDS_PER_DAY if is_duration and units_per_day(other) == 1 else numbers
