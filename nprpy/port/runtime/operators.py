"""R's operators, with its recycling, its NA and its coercions."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

import nprpy as r
from nprpy._base.values import recycled, with_names
from nprpy._core.messages import warn
from nprpy._core.named import NamedArray
from nprpy._core.types import Array
from nprpy._formula import operators
from nprpy._formula.operators import ARITHMETIC, COMPARISONS
from nprpy.port.runtime.values import (
    cells,
    is_scalar,
    is_text,
    like,
    logical,
    numbers,
    texts,
    vector,
)

#: Doubles hold whole numbers exactly up to here.
_LARGEST_WHOLE = 2**53


def op(left: Any, sign: str, right: Any) -> Any:
    """``left sign right`` as in R, for its arithmetic, its comparisons, ``&`` and ``|``.

    Examples
    --------
    >>> op(span(1, 4), "+", np.array([10, 20]))
    array([11, 22, 13, 24])
    """
    if sign in COMPARISONS:
        a, b = _comparable(left, right, ordering=sign not in ("==", "!="))
    else:
        a, b = numbers(left), numbers(right)
    a, b = paired(a, b)
    with np.errstate(all="ignore"):
        if sign in ARITHMETIC:
            values = ARITHMETIC[sign](a.astype(float), b.astype(float))
            stays_whole = a.dtype.kind == b.dtype.kind == "i" and sign not in ("/", "^")
            if stays_whole and np.isfinite(values).all() and not is_huge(values):
                values = values.astype(np.int64)
        elif sign in COMPARISONS:
            values = logical(COMPARISONS[sign](a, b), np.isnan(a) | np.isnan(b))
        else:
            # One false operand settles an "and", and one true operand an "or".
            settled = (a == 0) | (b == 0) if sign == "&" else (np.abs(a) > 0) | (np.abs(b) > 0)
            gaps = (np.isnan(a) | np.isnan(b)) & ~settled
            values = logical(~settled if sign == "&" else settled, gaps)
    if is_scalar(left) and is_scalar(right):
        return values.item()
    for source in (left, right):
        if isinstance(source, pd.DataFrame) and sign not in ARITHMETIC:
            source = r.as_matrix(source)
        if isinstance(source, NamedArray | pd.DataFrame) and source.shape == values.shape:
            return like(source, values)
    return values


def is_huge(x: Any) -> bool:
    return bool((np.abs(numbers(x)) > _LARGEST_WHOLE).any())


def paired(a: Array, b: Array) -> tuple[Array, Array]:
    """Both in one shape, the shorter recycled down the columns."""
    if a.shape == b.shape:
        return a, b
    if a.ndim > 1 and b.ndim > 1:
        raise ValueError(f"non-conformable arrays: {a.shape} and {b.shape}")
    if not a.size or not b.size:
        return a.ravel()[:0], b.ravel()[:0]
    longer, shorter = sorted((a, b), key=lambda array: (array.size, array.ndim), reverse=True)
    if shorter.ndim > 1 and shorter.size > 1:
        raise ValueError(f"a vector of {longer.size} values is longer than the matrix beside it")
    if longer.size % shorter.size:
        warn("longer object length is not a multiple of shorter object length")
    filled = recycled(shorter.ravel(), longer.size).reshape(longer.shape, order="F")
    return (longer, filled) if longer is a else (filled, longer)


def _comparable(left: Any, right: Any, *, ordering: bool) -> tuple[Array, Array]:
    """Numbers that compare as the values do: text by collation, an ordered factor by its levels."""
    a, b = cells(left), cells(right)
    factors = [side for side in (a, b) if isinstance(side, pd.Categorical)]
    if not factors and not any(map(is_text, (a, b))):
        return numbers(a), numbers(b)
    if factors and ordering and not factors[0].ordered:
        raise TypeError("only an ordered factor has an order to compare by")
    spelt = texts(a), texts(b)
    distinct: list[Any] = [text for text in dict.fromkeys(spelt[0] + spelt[1]) if text is not None]
    if ordering:
        distinct = texts(r.levels(factors[0]) if factors else r.sort(np.array(distinct, object)))
    ranks: dict[str | None, float] = {text: float(rank) for rank, text in enumerate(distinct)}
    first, second = (
        np.array([ranks.get(text, np.nan) for text in own]).reshape(side.shape, order="F")
        for own, side in zip(spelt, (a, b), strict=True)
    )
    return first, second


def negative(x: Any) -> Any:
    """R's ``-x``, also of a logical."""
    return like(x, -numbers(x))


def not_(x: Any) -> Any:
    """R's ``!x``, which keeps NA."""
    return op(like(x, numbers(x)), "==", 0)


def is_true(condition: Any) -> bool:
    """A condition of ``if`` or ``while``: one value, and not NA."""
    values = numbers(condition)
    if values.size != 1 or np.isnan(values).any():
        raise ValueError("a condition must be one value that is TRUE or FALSE")
    return bool(values.item())


def span(first: Any, last: Any) -> Array:
    """R's ``first:last``, which counts down if `last` is the lesser.

    Examples
    --------
    >>> span(1, 0)
    array([1, 0])
    """
    values = operators.sequence(numbers(first), numbers(last))
    return values.astype(np.int64) if values[0].is_integer() else values


def up_to(n: Any) -> Array:
    """R's ``seq_len``, as integers."""
    return r.seq_len(n).astype(np.int64)


def matmul(left: Any, right: Any) -> Any:
    """R's ``%*%``: a vector becomes the row or the column that fits, and the result is a matrix."""
    a, b = numbers(left).astype(float), numbers(right).astype(float)
    if a.ndim == 1:
        a = a[None, :] if len(a) == len(b) else a[:, None]
    if b.ndim == 1:
        b = b[:, None] if len(b) == a.shape[1] else b[None, :]
    rows, columns = (
        side.dimnames[axis] if isinstance(side, NamedArray) and side.ndim == 2 else None
        for axis, side in enumerate((left, right))
    )
    return with_names(a @ b, rows, columns)


def match(x: Any, table: Any, nomatch: float = math.nan) -> Any:
    """R's ``match``: the position, from 1, of each value's first appearance in `table`."""
    sides = [vector(x), vector(table)]
    if any(is_text(side) or isinstance(side, pd.Categorical) for side in sides):
        sides = [np.array(texts(side), object) for side in sides]
    found = np.nan_to_num(operators.match(*sides), nan=nomatch)
    found = found if np.isnan(found).any() else found.astype(np.int64)
    return found.item() if is_scalar(x) else found


def is_in(x: Any, table: Any) -> Any:
    """R's ``%in%``, for which NA matches NA."""
    return match(x, table, 0) > 0


def maths(function: Callable[..., Any], *values: Any) -> Any:
    """An element-wise function in doubles, with the names and shape of its first full argument."""
    arrays = [numbers(value).astype(float) for value in values]
    with np.errstate(all="ignore"):
        result = function(*(paired(*arrays) if len(arrays) > 1 else arrays))
    if all(map(is_scalar, values)):
        return result.item()
    return next((like(v, result) for v in values if np.shape(v) == result.shape), result)


def case_of(value: Any) -> str | None:
    """The text by which R's ``switch`` chooses."""
    if not is_text(vector(value)):
        raise NotImplementedError("switch() is ported only for text")
    (text,) = texts(value)
    return text
