"""R's operators on vectors: arithmetic in doubles, comparisons, logic with NA, and times.

A logical vector is an array of booleans, or pandas' ``BooleanArray`` if it holds NA.
"""

import operator
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from nprpy._base.factors import collation_key, level_labels
from nprpy._base.values import flat, missing_in
from nprpy._core.coerce import to_column, to_floats, to_times, units_per_day
from nprpy._core.limits import require_memory
from nprpy._core.printing import label
from nprpy._core.types import Array, Floats
from nprpy._formula.variable import to_classes


def _power(base: Floats, exponent: Floats) -> Any:
    result = base**exponent
    if exponent.size == 1 and exponent.item().is_integer():
        return result
    is_whole = np.isfinite(exponent) & (exponent == np.floor(exponent))
    return np.where((base < 0) & ~is_whole, np.nan, result)[()]  # C has values for infinities


def _quotient(left: Floats, right: Floats) -> Any:
    return np.where(np.isinf(left), left / right, left // right)[()]


ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": _power,
    "%%": operator.mod,
    "%": operator.mod,
    "%/%": _quotient,
    "//": _quotient,
}
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, **ORDERINGS}


def paired(left: Any, right: Any) -> tuple[Any, Any]:
    """Operands that pair row by row, so that a vector never broadcasts across a matrix."""
    if left.size > 1 and right.size > 1 and len(left) != len(right):
        raise ValueError(f"the operands have unequal lengths: {len(left)} and {len(right)}")
    if left.ndim + right.ndim == 3 and left.ndim and right.ndim:
        return left.reshape(len(left), -1), right.reshape(len(right), -1)
    return left, right


def logical(truth: Any, gaps: Any) -> Any:
    """Truth values that are NA at `gaps`. Beyond vectors, NA makes them doubles."""
    if not gaps.any():
        return truth
    if np.ndim(truth) == 1:
        return pd.arrays.BooleanArray(truth, np.broadcast_to(gaps, truth.shape).copy())
    return np.where(gaps, np.nan, truth)[()]


def is_logical(value: Any) -> bool:
    return isinstance(value, bool) or getattr(getattr(value, "dtype", None), "kind", "") == "b"


def _coded(value: Any) -> tuple[Array, list[str]]:
    """Codes, with -1 for NA, and how R spells the values that they stand for."""
    if isinstance(value, pd.arrays.BooleanArray):
        return value.to_numpy(dtype=np.int8, na_value=-1), ["FALSE", "TRUE"]
    if isinstance(column := to_column(value, "x"), pd.Categorical):
        return column.codes, level_labels(column)
    codes, distinct = pd.factorize(column.ravel())
    return codes.reshape(column.shape), list(map(label, distinct.tolist()))


def as_text(value: Any) -> Array:
    """Each value as R spells it, and None for NA."""
    codes, words = _coded(value)
    return np.asarray(np.array([*words, None], dtype=object)[codes], dtype=object)


def truth_of(value: Any) -> tuple[Any, Any]:
    """Where a value is true, and where it is NA."""
    numbers = to_floats(value, "a logical operand")
    return np.abs(numbers) > 0, np.isnan(numbers)


def negate(value: Any) -> Any:
    truth, gaps = truth_of(value)
    return logical(~truth, gaps)


def connect(sign: str, left: Any, right: Any) -> Any:
    """``&`` or ``|``. NA gives way to an operand that settles the answer alone."""
    a, b = paired(to_floats(left, "a logical operand"), to_floats(right, "a logical operand"))
    settled = (a == 0) | (b == 0) if sign == "&" else (np.abs(a) > 0) | (np.abs(b) > 0)
    return logical(~settled if sign == "&" else settled, (np.isnan(a) | np.isnan(b)) & ~settled)


def compare(sign: str, left: Any, right: Any, name: str, *, format_1: bool = False) -> Any:
    """A fit of `format_1` goes on ordering by code point, but for ``ordered < "level"``."""
    a, b = to_column(left, name), to_column(right, name)
    factors = [side for side in (a, b) if isinstance(side, pd.Categorical)]
    by_levels = not format_1 or (getattr(a, "ordered", False) and not b.ndim)
    if factors and sign in ORDERINGS and by_levels:
        a, b = (_ranks_in(factors[0], side) for side in (a, b))
    elif "O" in (a.dtype.kind, b.dtype.kind):  # R compares anything with text as text
        for side, other in ((a, b), (b, a)):
            if side.ndim and side.dtype == object and other.dtype.kind in "fiu":
                to_classes(side, name)  # as text, "10" would be below 9
        a, b = _collated(left, right, str if format_1 else collation_key)
    a, b = paired(a, b)
    return logical(COMPARISONS[sign](a, b), missing_in(a) | missing_in(b))


def _ranks_in(factor: pd.Categorical, side: Any) -> Floats:
    """The place of each value among an ordered factor's levels; NaN if it is none of them."""
    levels = level_labels(factor)
    if not factor.ordered:
        raise TypeError("an unordered factor has no order; use ordered(), or as.character()")
    if isinstance(side, pd.Categorical) and not (side.ordered and level_labels(side) == levels):
        raise TypeError("factors can be put in order only if both are ordered, with equal levels")
    return _places(*_coded(side), levels)


def _places(codes: Array, words: list[str], among: list[str]) -> Floats:
    place = {word: i for i, word in enumerate(among)}
    return np.asarray(np.array([*(place.get(word, np.nan) for word in words), np.nan])[codes])


def _collated(left: Any, right: Any, key: Callable[[str], Any]) -> tuple[Floats, Floats]:
    """Text as numbers that compare as its keys do."""
    a, b = _coded(left), _coded(right)
    words = sorted({*a[1], *b[1]}, key=key)
    return _places(*a, words), _places(*b, words)


def match(x: Any, table: Any) -> Floats:
    """R's ``match``: each value's first place in `table`, from 1. NA matches NA."""
    values, known = to_column(x, "x"), flat(table, "table")
    if "O" not in (values.dtype.kind, known.dtype.kind):
        return _first_places(np.ravel(values), np.asarray(known)).reshape(values.shape)
    codes, words = _coded(x)
    places = _first_places(np.array([*words, None], dtype=object), as_text(table).ravel("F"))
    return np.asarray(places[codes])


def _first_places(values: Array, known: Array) -> Floats:
    codes, _ = pd.factorize(np.concatenate((known, values)), use_na_sentinel=False)
    _, first = np.unique(codes[: len(known)], return_index=True)  # these have the lowest codes
    return np.append(first + 1.0, np.nan).take(codes[len(known) :], mode="clip")


def sequence(first: Any, last: Any) -> Floats:
    """R's ``first:last``."""
    ends = [to_floats(end, "an end of :") for end in (first, last)]
    if any(end.size != 1 or not np.isfinite(end).all() for end in ends):
        raise ValueError("each end of : must be one finite number; inside a call it is a sequence")
    start, stop = (end.item() for end in ends)
    steps = abs(stop - start) + 1e-10
    require_memory(steps, f"a sequence of {steps:.3g} numbers", "bring its ends closer")
    return np.asarray(start + np.copysign(np.arange(int(steps) + 1), stop - start))


def as_date(x: Any) -> Array:
    """R's ``as.Date``, of text or of days since 1970."""
    if _is_text(x):
        return _read(x).to_numpy().astype("datetime64[D]")
    return to_times(np.floor(np.atleast_1d(to_floats(x, "x"))), 1)


def times_as_text(times: Any) -> Array:
    """Times as R's ``as.character`` gives them: by their own clock, and midnight left out."""
    if _zone(times) is not None:
        times = pd.DatetimeIndex(times).tz_localize(None)
    codes, counts = pd.factorize(to_floats(times, "x").ravel())
    stamps = to_times(counts, units_per_day(times)).tolist()
    words = [str(stamp).removesuffix(" 00:00:00") for stamp in stamps]
    return np.asarray(np.array([*words, None], dtype=object)[codes])


def times_beside(value: Any, other: Any) -> Any:
    """`value`, read as times if it is text and `other` holds times."""
    if not _is_text(value) or _is_text(other):
        return value
    if not (unit := units_per_day(other)):
        if re.match(r"\d{4}-\d\d-\d\d", str(next(iter(_cells(value)), ""))):
            raise TypeError(
                "a date is compared with plain numbers, which is also what arithmetic and "
                "functions make of times; compare the times themselves"
            )
        return value
    times = _read(value)
    if unit == 1:
        return times.to_numpy().astype("datetime64[D]")
    return times.tz_localize(_zone(other)) if times.tz is None else times


def _zone(times: Any) -> Any:
    return getattr(getattr(times, "dtype", None), "tz", None)


def _is_text(value: Any) -> bool:
    return to_column(value, "x").dtype.kind == "O"


def _cells(text: Any) -> Array:
    return np.asarray(to_column(text, "x"), dtype=object).ravel()


def _read(text: Any) -> pd.DatetimeIndex:
    cells = _cells(text)
    times = pd.to_datetime(cells, format="ISO8601", errors="coerce")
    for cell in cells[times.isna() & pd.notna(cells) & (cells != "")]:
        raise ValueError(f"{cell!r} is no date such as '2020-01-31' or '2020-01-31 18:30'")
    return times
