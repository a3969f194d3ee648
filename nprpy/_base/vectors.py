"""Making vectors: `c`, `seq` and `rep`."""

import math
from collections.abc import Mapping
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.values import (
    common_type,
    element_names,
    flat,
    recycled,
    shape_of,
    widened,
    with_names,
)
from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Column, Data, Floats

_PLAIN_NUMBERS = {int, float, np.float64}
_STEP_FUZZ = 1e-10


@overload
def c(*values: float) -> Floats: ...
@overload
def c(*values: Data | None, **named: Data | None) -> Any: ...
@r_call("base::c", lacks={"recursive": False, "use_names": True})
def c(*values: Data | None, **named: Data | None) -> Any:
    """Join values into one vector, as R's ``c``.

    Parameters
    ----------
    *values, **named : array_like
        A matrix goes in column by column, and None adds nothing. A keyword names its values.

    Returns
    -------
    ndarray
        Doubles, unless all are booleans or some are text. Factors alone give a factor, and names
        give a `NamedArray`.

    Examples
    --------
    >>> from nprpy import c
    >>> c(1, [2, 3])
    array([1., 2., 3.])
    >>> c(low=1, high=2.5)
     low high
     1.0  2.5
    """
    if not named and _PLAIN_NUMBERS.issuperset(map(type, values)):
        return np.array(values, dtype=np.float64)
    given: list[tuple[str, Data]] = []
    for value in (*values, named):
        pairs = value.items() if isinstance(value, Mapping) else [("", value)]
        given += [(str(key), item) for key, item in pairs if item is not None]
    parts = [_elements(value, key or "...") for key, value in given]
    if not parts:
        return np.empty(0)
    if all(isinstance(part, pd.Categorical) for part in parts):
        return join_factors(parts)
    joined = np.concatenate(common_type(parts))
    if not any(key or element_names(value) for key, value in given):
        return joined
    names = [
        name
        for (key, value), part in zip(given, parts, strict=True)
        for name in _prefixed(key, element_names(value) or [""] * len(part))
    ]
    return with_names(joined, names)


def _elements(value: Any, name: str) -> Column:
    """A list of vectors goes one vector after another, as R's ``unlist`` has it."""
    if isinstance(value, list | tuple) and value and np.ndim(value[0]):
        return flat(c(*value), name)
    return flat(value, name)


def _prefixed(key: str, own: list[str] | tuple[str, ...]) -> list[str]:
    if not key:
        return list(own)
    return [
        f"{key}.{name}" if name else f"{key}{i + 1}" if len(own) > 1 else key
        for i, name in enumerate(own)
    ]


def join_factors(factors: list[Any]) -> pd.Categorical:
    """One factor after another, with the levels in order of first appearance."""
    first = factors[0]
    levels = pd.Index(list(dict.fromkeys(level for f in factors for level in f.categories)))
    codes = [np.append(levels.get_indexer(f.categories), -1)[f.codes] for f in factors]
    ordered = all(f.ordered and f.categories.equals(first.categories) for f in factors)
    return pd.Categorical.from_codes(np.concatenate(codes), levels, ordered=ordered)


@overload
def seq(
    from_: Data | None = ...,
    to: float | None = ...,
    by: float | None = ...,
    length_out: float | None = ...,
    along_with: Data | None = ...,
) -> Floats: ...
@overload
def seq(
    from_: Data | None = ...,
    to: float | None = ...,
    by: float | None = ...,
    *,
    length: float = ...,
    len: float = ...,
    along: Data = ...,
) -> Floats: ...
@r_call(  # type: ignore[misc]  # the aliases
    "base::seq", aliases={"length": "length_out", "len": "length_out", "along": "along_with"}
)
def seq(
    from_: Data | None = None,
    to: float | None = None,
    by: float | None = None,
    length_out: float | None = None,
    along_with: Data | None = None,
) -> Floats:
    """A regular sequence of doubles that includes its end, as R's ``seq``.

    Parameters
    ----------
    from_, to : float, optional
        The ends. Alone, a number n gives 1, …, n, and a longer vector gives 1, …, its length.
    by : float, optional
        The step; 1 or −1 by default.
    length_out : int, optional
        The length, rounded up. ``length=`` means the same.
    along_with : array_like, optional
        Take the length from this.

    Examples
    --------
    >>> from nprpy import seq
    >>> seq(2, 11, by=4)
    array([ 2.,  6., 10.])
    >>> seq(0, 1, length=3)
    array([0. , 0.5, 1. ])
    """
    if along_with is not None:
        length_out = len(flat(along_with, "along_with"))
    if to is None and by is None and length_out is None and from_ is not None:
        if math.prod(shape_of(from_)) != 1:
            return seq_along(from_)
        from_, to = 1, checks.number(from_, "from_")
    first = None if from_ is None else checks.number(from_, "from_")
    last = None if to is None else checks.number(to, "to")
    step = None if by is None else checks.number(by, "by")
    if length_out is None:
        return _stepping(1.0 if first is None else first, 1.0 if last is None else last, step)
    count = math.ceil(checks.number(length_out, "length_out", at_least=0))
    if first is not None and last is not None:
        if step is not None:
            raise TypeError("seq() takes at most three of 'from_', 'to', 'by' and 'length_out'")
        values = _progression(first, (last - first) / max(count - 1, 1), count)
        values[max(count - 1, 1) :] = last
        return values
    step = 1.0 if step is None else step
    if last is not None:
        return _progression(last, -step, count)[::-1].copy()
    return _progression(1.0 if first is None else first, step, count)


def _stepping(first: float, last: float, step: float | None) -> Floats:
    if step is None:  # R's from:to, which has the slack of single precision
        span = min(abs(last - first), 1e300)
        return _progression(first, math.copysign(1, last - first), int(span + 1 + 2.0**-23))
    if first == last:
        return np.array([first])
    steps = (last - first) / step if step else -1
    if steps < 0:
        raise ValueError(f"'by' is {step:g}, which does not lead from {first:g} to {last:g}")
    values = _progression(first, step, int(min(steps, 1e300) + _STEP_FUZZ) + 1)
    values[-1] = min(values[-1], last) if step > 0 else max(values[-1], last)
    return values


def _progression(first: float, step: float, count: int) -> Floats:
    require_memory(count, f"a sequence of {count:.3g} numbers", "ask for fewer")
    return np.arange(count, dtype=np.float64) * step + first


@r_call("base::seq_len")
def seq_len(length_out: float) -> Floats:
    """1, …, n as doubles, and nothing for n = 0, as R's ``seq_len``. Subscripts need `range`.

    Examples
    --------
    >>> from nprpy import seq_len
    >>> seq_len(3)
    array([1., 2., 3.])
    """
    return _progression(1, 1, checks.integer(length_out, "length_out", at_least=0, truncate=True))


@r_call("base::seq_along")
def seq_along(along_with: Data) -> Floats:
    """1, …, the length of a vector, as R's ``seq_along``. Subscripts need `range`.

    Examples
    --------
    >>> from nprpy import seq_along
    >>> seq_along(["a", "b"])
    array([1., 2.])
    """
    return seq_len(len(flat(along_with, "along_with")))


@r_call("base::numeric")
def numeric(length: float = 0) -> Floats:
    """A vector of `length` zeros, as R's ``numeric``.

    Examples
    --------
    >>> from nprpy import numeric
    >>> numeric(2)
    array([0., 0.])
    """
    return _progression(0, 0, checks.integer(length, "length", at_least=0, truncate=True))


@overload
def rep(
    x: float | str | Array | list[Any],
    times: Data = ...,
    length_out: float | None = ...,
    each: float = ...,
) -> Array: ...
@overload
def rep(x: Data, times: Data = ..., length_out: float | None = ..., each: float = ...) -> Any: ...
@overload
def rep(x: Data, *, length: float = ..., len: float = ..., each: float = ...) -> Any: ...
@r_call("base::rep", aliases={"length": "length_out", "len": "length_out"})  # type: ignore[misc]  # the aliases
def rep(x: Data, times: Data = 1, length_out: float | None = None, each: float = 1) -> Any:
    """Repeat values, as R's ``rep``.

    Parameters
    ----------
    x : array_like
    times : int or array_like
        How often to repeat the whole, or each element.
    length_out : int, optional
        Recycle to this length; it overrides `times`.
    each : int
        Repeat each element so often first.

    Returns
    -------
    ndarray
        Numbers are doubles. A factor or named vector stays one.

    Examples
    --------
    >>> from nprpy import rep
    >>> rep([1, 2], times=2, each=2)
    array([1., 1., 2., 2., 1., 1., 2., 2.])
    """
    column, names = widened(flat(x, "x")), element_names(x)
    if isinstance(column, pd.Categorical):
        codes = _repeated(column.codes, times, length_out, each)
        return pd.Categorical.from_codes(codes, dtype=column.dtype)
    if names is not None:
        names = tuple(_repeated(np.array(names, dtype=object), times, length_out, each))
    return with_names(_repeated(column, times, length_out, each), names)


def _repeated(array: Array, times: Any, length_out: float | None, each: float) -> Array:
    copies = checks.integer(each, "each", at_least=0, truncate=True)
    size = len(array) * copies
    counts = None
    if length_out is not None:
        total = checks.integer(length_out, "length_out", at_least=0, truncate=True)
        if total and not size:
            raise ValueError(f"'length_out' is {total}, but there is nothing to repeat")
    elif isinstance(times, int) or np.size(times) == 1:
        total = size * checks.integer(times, "times", at_least=0, truncate=True)
    else:
        counts = np.trunc(checks.numeric_vector(times, "times"))
        if len(counts) != size or (counts < 0).any():
            raise ValueError(f"'times' must be one count or {size}, none of them negative")
        total = int(counts.sum())
    require_memory(max(total, size), f"{max(total, size):.3g} repeated values", "ask for fewer")
    if copies != 1:
        array = array.repeat(copies)
    return recycled(array, total) if counts is None else array.repeat(counts.astype(np.intp))


def fitted_to(array: Array, count: int, what: str) -> Array:
    """A vector recycled to `count` values, with R's warning if that does not come out even."""
    if len(array) == count:
        return array
    if not len(array):
        raise ValueError(f"{what} is empty, but {count} values are needed")
    if count % len(array):
        warn(f"{what} has {len(array)} values, which do not fit evenly into {count}")
    return recycled(array, count)
