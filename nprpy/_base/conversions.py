"""R's ``as.*`` conversions, and its text functions: `paste`, `make_names` and `abbreviate`."""

import itertools
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.values import (
    common_type,
    factor_codes,
    flat,
    labels_of,
    row_labels,
    shape_of,
    spelt,
    widened,
    with_names,
)
from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats

_GOOD_START = re.compile(r"[^\W\d_]|\.(?!\d)")
_NOT_ALLOWED = re.compile(r"[^\w.]")
_RESERVED = frozenset(
    "if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_ "  # noqa: SIM905
    "NA_real_ NA_character_ NA_complex_".split()
)


def _unwrapped(x: Any, values: Array) -> Any:
    """One value for one value."""
    return values.item() if np.isscalar(x) else values


def parse_number(cell: str) -> float:
    """Text as R reads a number: hexadecimal too, but not Python's ``1_000`` or other digits."""
    cell = cell.strip()
    if "_" in cell or not cell.isascii():
        raise ValueError(f"{cell!r} is not a number")
    try:
        return float.fromhex(cell) if "x" in cell or "X" in cell else float(cell)
    except OverflowError:
        return -math.inf if cell.startswith("-") else math.inf


def _parsed(text: Array) -> Array:
    codes, cells = pd.factorize(text)
    numbers = np.full(len(cells) + 1, np.nan)
    unread = []
    for i, cell in enumerate(cells):
        try:
            numbers[i] = parse_number(cell)
        except ValueError:
            unread += [cell] if cell.strip() not in ("", "NA") else []
    if unread:
        warn(f"NAs introduced by coercion: {unread[0]!r} is not a number")
    return numbers[codes]


@overload
def as_numeric(x: float | str) -> float: ...
@overload
def as_numeric(x: Array | list[Any] | pd.Categorical) -> Floats: ...
@overload
def as_numeric(x: Data | Record) -> Any: ...
@r_call("base::as.numeric")
def as_numeric(x: Data | Record) -> Any:
    """A plain vector of doubles, as R's ``as.numeric``.

    Parameters
    ----------
    x : array_like
        A matrix goes column by column. A factor gives its 1-based codes, not its labels. Text that
        is no number gives NaN, with a warning.

    Returns
    -------
    ndarray
        A new array; a float if `x` is one value.

    Examples
    --------
    >>> from nprpy import as_numeric, factor
    >>> as_numeric(factor([30, 10, 30]))
    array([2., 1., 2.])
    """
    if own := getattr(type(x), "_as_numeric", None):
        return own(x)
    column = flat(as_matrix(x) if is_frame(x) and 1 in shape_of(x) else x, "x")
    if isinstance(column, pd.Categorical):
        return factor_codes(column)
    return _unwrapped(x, _parsed(column) if column.dtype == object else column.astype(np.float64))


@overload
def as_integer(x: Array | list[Any] | pd.Categorical) -> Array: ...
@overload
def as_integer(x: Data) -> Any: ...
@r_call("base::as.integer")
def as_integer(x: Data) -> Any:
    """Values truncated to integers, or a factor's 1-based codes, as R's ``as.integer``.

    Returns
    -------
    ndarray
        Of int64, which can serve as subscripts; of doubles if any value is missing.

    Examples
    --------
    >>> from nprpy import as_integer
    >>> as_integer([2.7, -1.5])
    array([ 2, -1])
    """
    whole = np.atleast_1d(as_numeric(x))
    np.trunc(whole, out=whole)
    if (too_large := (whole >= 2.0**63) | (whole <= -(2.0**63))).any():
        warn("NAs introduced by coercion to integer range")
        whole[too_large] = np.nan
    return _unwrapped(x, whole if np.isnan(whole).any() else whole.astype(np.int64))


@overload
def as_character(x: Array | list[Any] | pd.Categorical) -> Array: ...
@overload
def as_character(x: Data) -> Any: ...
@r_call("base::as.character")
def as_character(x: Data) -> Any:
    """Values as text, numbers to 15 digits and missing ones as None, as R's ``as.character``.

    Examples
    --------
    >>> from nprpy import as_character
    >>> as_character([1.0, 1e5, 1 / 3])
    array(['1', '1e+05', '0.333333333333333'], dtype=object)
    """
    return _unwrapped(x, spelt(flat(x, "x")))


@r_call("base::as.vector", lacks={"mode": "any"})
def as_vector(x: Data | Record) -> Any:
    """A new vector without names or shape, and a factor's labels as text, as R's ``as.vector``.

    Examples
    --------
    >>> from nprpy import as_vector, c
    >>> as_vector(c(a=1, b=2))
    array([1., 2.])
    """
    if own := getattr(type(x), "_as_numeric", None):
        return own(x)
    column = flat(x, "x")
    return _unwrapped(x, spelt(column) if isinstance(column, pd.Categorical) else column.copy())


@overload
def as_matrix(x: pd.DataFrame) -> NamedArray: ...
@overload
def as_matrix(x: Data | Record) -> Any: ...
@r_call("base::as.matrix", lacks={"rownames_force": np.nan})
def as_matrix(x: Data | Record) -> Any:
    """A frame, vector or distance object as a matrix, as R's ``as.matrix``.

    Returns
    -------
    ndarray or NamedArray
        A new matrix, under the names that `x` has. A vector becomes one column. A frame with any
        text or factor column becomes text.

    Examples
    --------
    >>> from nprpy import as_matrix, data_frame
    >>> as_matrix(data_frame(a=[1, 2], b=[0.5, 4]))
         a   b
    [1,] 1 0.5
    [2,] 2 4.0
    """
    if own := getattr(type(x), "_as_matrix", None):
        return own(x)
    if is_frame(x) or isinstance(x, Mapping):
        parts = common_type([_as_cells(values, str(key)) for key, values in frame_columns(x)])
        cells = (
            np.column_stack(parts) if parts else np.empty((shape_of(x)[0] if is_frame(x) else 0, 0))
        )
        return NamedArray(cells, row_labels(x), column_names(x))
    cells = np.array(widened(_as_cells(x, "x")), order="C")
    if cells.ndim != 2:
        return with_names(cells.reshape(-1, 1, order="F"), row_labels(x), None)
    return x._with_values(cells) if isinstance(x, NamedArray) else cells


def _as_cells(value: Any, name: str) -> Array:
    column = to_column(value, name)
    return spelt(column) if isinstance(column, pd.Categorical) else column


@overload
def paste(*values: Data | None, sep: str = ..., collapse: str) -> str: ...
@overload
def paste(*values: Data | None, sep: str = ..., collapse: str | None = ...) -> Any: ...
@r_call("base::paste", lacks={"recycle0": False})
def paste(*values: Data | None, sep: str = " ", collapse: str | None = None) -> Any:
    """Join values as text, element by element, as R's ``paste``.

    Parameters
    ----------
    *values : array_like
        Recycled to the longest. Numbers are written to 15 significant digits.
    sep : str
        What stands between the values.
    collapse : str, optional
        Join the results too, with this between them.

    Returns
    -------
    str or ndarray
        One string if there is one result.

    Examples
    --------
    >>> from nprpy import paste
    >>> paste("h =", 0.25)
    'h = 0.25'
    >>> paste("x", [1.0, 2.0], sep="", collapse=" + ")
    'x1 + x2'
    """
    for name, joint in (("sep", sep), ("collapse", "" if collapse is None else collapse)):
        if not isinstance(joint, str):
            raise TypeError(f"{name!r} must be text, but is {joint!r}")
    given = [flat(value, "...") for value in values]
    count = max(map(len, given), default=0)
    parts = [spelt(column, "NA").tolist() or [""] for column in given]
    columns = [part if len(part) == count else itertools.cycle(part) for part in parts]
    texts = np.fromiter(map(sep.join, zip(*columns, strict=False)), object, count)
    if collapse is not None:
        return collapse.join(texts)
    return texts[0] if len(texts) == 1 else texts


@overload
def paste0(*values: Data | None, collapse: str) -> str: ...
@overload
def paste0(*values: Data | None, collapse: str | None = ...) -> Any: ...
@r_call("base::paste0", lacks={"recycle0": False})
def paste0(*values: Data | None, collapse: str | None = None) -> Any:
    """`paste` with nothing between the values, as R's ``paste0``.

    Examples
    --------
    >>> from nprpy import paste0
    >>> paste0("x", [1, 2])
    array(['x1', 'x2'], dtype=object)
    """
    return paste(*values, sep="", collapse=collapse)


def _replacement(found: re.Match[str]) -> str:
    """A dot, except for the marks that are parts of letters in many scripts."""
    return found[0] if unicodedata.category(found[0])[0] == "M" else "."


def _syntactic(name: str) -> str:
    made = _NOT_ALLOWED.sub(_replacement, name if _GOOD_START.match(name) else "X" + name)
    return made + "." if made in _RESERVED else made


def valid_names(names: Sequence[str]) -> list[str]:
    """Syntactic, distinct names. Among equals, one that needed no repair stays as it is."""
    made = list(map(_syntactic, names))
    in_use, claimed = set(made), set()
    suffixes: dict[str, int] = {}
    for i in sorted(range(len(made)), key=lambda i: made[i] != names[i]):
        stem = made[i]
        if stem in claimed:
            while made[i] in in_use:
                suffixes[stem] = suffixes.get(stem, 0) + 1
                made[i] = f"{stem}.{suffixes[stem]}"
            in_use.add(made[i])
        claimed.add(stem)
    return made


@r_call("base::make.names", lacks={"allow_": True})
def make_names(names: Data, unique: bool = False) -> list[str]:
    """Text as valid R names, as R's ``make.names``; with `unique`, repeats are numbered.

    Examples
    --------
    >>> from nprpy import make_names
    >>> make_names(["2nd", "my name", "x", "x"], unique=True)
    ['X2nd', 'my.name', 'x', 'x.1']
    """
    given = labels_of(names, "names")
    return valid_names(given) if checks.flag(unique, "unique") else list(map(_syntactic, given))


def abbreviate(names: Sequence[str], length: int) -> list[str]:
    """R's ``abbreviate``: names cut to `length`, or to as much more as keeps them distinct."""
    short = [_shorten(name, length) for name in names]
    for longer in range(length + 1, max(map(len, names), default=0) + 1):
        counts = Counter(short)
        if len(counts) == len(short):
            break
        pairs = zip(names, short, strict=True)
        short = [_shorten(name, longer) if counts[text] > 1 else text for name, text in pairs]
    return short


def _shorten(name: str, length: int) -> str:
    """Drop vowels, then other small letters, then the rest: from the right, and never initials."""
    if len(name.strip()) <= length:
        return name.strip()
    words = [list(word) for word in name.split()]
    excess = sum(map(len, words)) - length
    is_vowel = "aeiou".__contains__
    stages = (is_vowel, True), (is_vowel, False), (str.islower, False), (str.isprintable, False)
    for droppable, only_last in stages:
        for word in reversed(words):
            for i in range(len(word) - 1, max(len(word) - 2, 0) if only_last else 0, -1):
                if excess > 0 and droppable(word[i]):
                    del word[i]
                    excess -= 1
    return "".join(map("".join, words))
