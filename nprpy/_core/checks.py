"""Argument checks. Each returns the clean value, or raises and names the argument and the cause.

Arrays come back as kernels need them: C-contiguous, writable float64. They may still be the
caller's own memory, so pass ``copy=True`` for one that a result keeps or a kernel overwrites.
"""

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, Literal

import numpy as np

from nprpy._core.attributes import places_of
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column, to_floats
from nprpy._core.messages import suggestion
from nprpy._core.result import Result
from nprpy._core.types import Array, Floats, Ints

#: Which non-finite values an array may hold.
Allow = Literal["none", "nan", "inf", "any"]

_SHORT = 5000
_NUMBERS = (float, int)
_FLAGS = (int, float, np.bool_, np.number)


def numeric_vector(
    value: object, name: str, *, allow: Allow = "none", copy: bool = False
) -> Floats:
    """A vector of numbers. One number, or a matrix with one column or row, counts as a vector."""
    array = to_floats(value, name)
    if array.ndim != 1:
        if array.ndim > 2 or (array.ndim == 2 and 1 not in array.shape):
            raise ValueError(f"{name!r} must be a vector, but has shape {array.shape}")
        array = array.reshape(-1)
    return require_finite(for_kernel(array, copy=copy), name, allow)


def numeric_matrix(
    value: object, name: str, *, allow: Allow = "none", copy: bool = False
) -> Floats:
    """A matrix of numbers with a row per observation. A vector counts as one column."""
    array = to_floats(value, name)
    if array.ndim > 2:
        raise ValueError(f"{name!r} must be a matrix, but has shape {array.shape}")
    if array.ndim < 2:
        array = array.reshape(-1, 1)
    return require_finite(for_kernel(array, copy=copy), name, allow)


def for_kernel(array: Array, *, copy: bool = False) -> Array:
    """The array in the one layout that kernels are compiled for: C-contiguous and writable."""
    return np.array(array, order="C") if copy or not array.flags.carray else array


def all_finite(array: Array) -> bool:
    """Whether no value is missing or infinite."""
    if 0 < array.size <= _SHORT:  # starting a ufunc costs more than two passes, which find any NaN
        least, greatest = array.item(array.argmin()), array.item(array.argmax())
        return math.isfinite(least) and math.isfinite(greatest)
    return bool(np.isfinite(array).all())


def require_finite(array: Floats, name: str, allow: Allow = "none") -> Floats:
    """The array itself, unless it holds non-finite values that `allow` does not admit."""
    if allow == "any" or all_finite(array):
        return array
    for kind, test, label in (("nan", np.isnan, "missing"), ("inf", np.isinf, "infinite")):
        if allow != kind and (found := np.argwhere(test(array))).size:
            where = ", ".join(map(str, found[0]))
            raise ValueError(f"{name!r} has {label} values ({len(found)}), the first at [{where}]")
    return array


def same_length(**arguments: Sized) -> int:
    """The common number of rows of the arguments."""
    first = next(iter(arguments))
    n = len(arguments[first])
    for name, value in arguments.items():
        if (length := len(value)) != n:
            raise ValueError(f"{first!r} and {name!r} have unequal lengths: {n} and {length}")
    return n


def prior_weights(value: object, n: int, name: str = "weights") -> Floats:
    """A private copy of `n` finite, non-negative weights, not all of them zero."""
    weights = numeric_vector(value, name, copy=True)
    if len(weights) != n:
        raise ValueError(f"{name!r} has length {len(weights)}, but there are {n} observations")
    if n and weights.min() < 0:
        raise ValueError(f"{name!r} must not be negative, but holds {weights.min():g}")
    if n and not weights.any():
        raise ValueError(f"{name!r} must not all be zero")
    return weights


def number(
    value: object,
    name: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    allow_inf: bool = False,
) -> float:
    """One number within the given bounds."""
    if isinstance(value, _NUMBERS):
        result = float(value)
    else:
        array = to_floats(value, name)
        if array.size != 1:
            raise ValueError(f"{name!r} must be one number, but has {array.size}")
        result = array.item()
    if math.isnan(result) or (math.isinf(result) and not allow_inf):
        rule = "a finite number"
    elif above is not None and result <= above:
        rule = "positive" if above == 0 else f"above {above:g}"
    elif at_least is not None and result < at_least:
        rule = "zero or more, not negative" if at_least == 0 else f"at least {at_least:g}"
    elif below is not None and result >= below:
        rule = f"below {below:g}"
    elif at_most is not None and result > at_most:
        rule = f"at most {at_most:g}"
    else:
        return result
    raise ValueError(f"{name!r} must be {rule}, but is {result:g}")


def integer(
    value: object,
    name: str,
    *,
    at_least: int | None = None,
    at_most: int | None = None,
    truncate: bool = False,
) -> int:
    """One whole number. With `truncate` a fraction is cut off, where R does that."""
    if type(value) is not int:
        result = number(value, name)
        if not truncate and not result.is_integer():
            raise ValueError(f"{name!r} must be a whole number, but is {result:g}")
        value = int(result)
    return int(number(value, name, at_least=at_least, at_most=at_most))


def flag(value: object, name: str) -> bool:
    """True or False; 1 and 0 count, as in R."""
    if isinstance(value, _FLAGS) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name!r} must be True or False, but is {value!r}")


def require_function(value: object, name: str) -> None:
    """Raise `TypeError` unless `value` can be called."""
    if not callable(value):
        raise TypeError(f"{name!r} must be a function, not a {type(value).__name__}")


def entries(value: object, name: str) -> list[Any]:
    """The entries of a list, a tuple, an array or the like. One string is one entry."""
    if isinstance(value, str):
        return [value]
    if not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        raise TypeError(f"{name!r} must be a list, but is {value!r}")
    return list(value)


def option(value: object, name: str, choices: Sequence[str], *, any_case: bool = False) -> str:
    """The choice that `value` spells in full or by a unique prefix, as R's ``match.arg``."""
    if not isinstance(value, str):
        raise TypeError(f"{name!r} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    if value in choices:
        return value
    fold = str.lower if any_case else str
    matches = [choice for choice in choices if fold(choice) == fold(value)]
    matches = matches or [choice for choice in choices if fold(choice).startswith(fold(value))]
    if len(matches) == 1:
        return matches[0]
    listed = ", ".join(map(repr, choices))
    hint = "" if matches else suggestion(value, choices)
    raise ValueError(f"{name!r} must be one of {listed}, not {value!r}.{hint}")


def row_positions(subset: Any, n: int, name: str = "subset") -> Ints:
    """The rows that a mask or 0-based positions pick among `n`. A gap in a mask picks nothing."""
    if str(getattr(subset, "dtype", "")) in ("boolean", "bool[pyarrow]"):
        subset = subset.fillna(False)
    column = to_column(subset, name)
    if column.dtype == bool:
        if column.shape != (n,):
            raise ValueError(f"{name!r} is a mask of length {column.size}, but there are {n} rows")
        return np.flatnonzero(column)
    positions = numeric_vector(column, name)
    if (positions != np.floor(positions)).any():
        raise ValueError(f"{name!r} must be a mask or whole-numbered positions")
    if (positions < 0).any():
        raise ValueError(
            f"{name!r} has negative positions; to leave rows out, pass a mask such as "
            "~np.isin(range(n), rows)"
        )
    if (last := positions.max(initial=-1)) >= n:
        cause = "; sample(n, k) counts from 1, so write sample(range(n), k)" if last == n else ""
        raise ValueError(f"{name!r} has position {last:.0f}, but the rows are 0 to {n - 1}{cause}")
    return positions.astype(np.int64)


def xy_pair(x: Any, y: object, *, copy: bool = False, finite: bool = True) -> tuple[Floats, Floats]:
    """x and y as two vectors. Unless `finite`, both may be missing, and y may be infinite.

    Without `y`, `x` is a table of two columns, a dict or result with both, or the y at 1, 2, ….
    """
    if y is None and isinstance(x, Mapping | Result):
        if "x" not in x or "y" not in x:
            raise ValueError("without 'y', a dict or result in 'x' needs the entries 'x' and 'y'")
        x, y = x["x"], x["y"]
    elif y is None:
        table = to_floats(x, "x")
        if table.ndim == 2 and table.shape[1] > 1:
            x, y = table[:, 0], table[:, 1]
        else:
            y = numeric_vector(table, "x", allow="none" if finite else "any")
            x = places_of(x, len(y))
    x = numeric_vector(x, "x", allow="none" if finite else "nan", copy=copy)
    y = numeric_vector(y, "y", allow="none" if finite else "any", copy=copy)
    same_length(x=x, y=y)
    return x, y


def variable_names(values: object) -> tuple[str, ...] | None:
    """The names of a frame's or matrix's columns, or that of a Series."""
    name = getattr(values, "name", None)
    return column_names(values) or ((name,) if isinstance(name, str) and name else None)


def new_points(newdata: object, d: int, names: tuple[str, ...] | None) -> Floats:
    """`newdata` as an m × `d` matrix. Columns are found by name if it has all of `names`."""
    given = column_names(newdata)
    if names and given and len(set(names)) == d and set(names) <= set(given):
        if is_frame(newdata) or isinstance(newdata, Mapping):
            columns = {str(name): values for name, values in frame_columns(newdata)}
            newdata = {name: columns[name] for name in names}
        else:
            newdata = np.asarray(newdata)[:, [given.index(name) for name in names]]
    array = to_floats(newdata, "newdata")
    if array.ndim == 1 and d > 1 and len(array) == d:
        array = array[None, :]
    points = numeric_matrix(array, "newdata", allow="nan")
    if points.shape[1] != d:
        raise ValueError(f"'newdata' must have {d} columns like 'x', but has {points.shape[1]}")
    return points
