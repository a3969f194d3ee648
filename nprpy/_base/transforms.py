"""Numbers standardised and rounded, and round numbers that cover a range."""

import math
import sys
from typing import Any, overload

import numpy as np
import pandas as pd

from nprpy._base.values import flat_floats, row_labels, shaped_like, with_names
from nprpy._core import checks, printing
from nprpy._core.attributes import Term, with_attributes
from nprpy._core.coerce import column_names, to_floats
from nprpy._core.limits import require_memory
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.types import Array, Data, Floats

_EXACT_POWERS = np.array([float(10**k) for k in range(23)])
_SLACK = 1e-10


@overload
def scale(x: pd.DataFrame, center: Data = ..., scale: Data = ...) -> NamedArray: ...
@overload
def scale(x: Array | list[Any], center: Data = ..., scale: Data = ...) -> Floats: ...
@overload
def scale(x: Data, center: Data = ..., scale: Data = ...) -> Any: ...
@r_call("base::scale")
def scale(x: Data, center: Data = True, scale: Data = True) -> Any:
    """Columns centred and scaled, as R's ``scale``.

    Parameters
    ----------
    x : array_like
        A vector counts as one column. Missing values are skipped.
    center : bool or array_like
        Subtract the means, or one given value per column.
    scale : bool or array_like
        Then divide by √(Σv²/(n − 1)), which is the standard deviation of a centred column, or by
        one given value per column.

    Returns
    -------
    ndarray or NamedArray
        Always a matrix, with the attributes ``"scaled:center"`` and ``"scaled:scale"``. A formula
        applies the same ones to new data.

    Examples
    --------
    >>> from nprpy import attr, scale
    >>> z = scale([1, 3, 5])
    >>> z[:, 0], attr(z, "scaled:scale")
    (array([-1.,  0.,  1.]), array([2.]))
    """
    given = to_floats(x, "x")
    if given.ndim > 2:
        raise ValueError(f"'x' must be a matrix, but has shape {given.shape}")
    given = given if given.ndim == 2 else given.reshape(-1, 1)
    used: dict[str, Any] = {"center": False, "scale": False}
    with np.errstate(all="ignore"):
        if isinstance(center, bool | np.bool_):
            used["center"] = center and _column_means(given)
        else:
            used["center"] = _per_column(center, "center", given)
        cells = given - used["center"]
        if isinstance(scale, bool | np.bool_):
            used["scale"] = scale and _root_mean_squares(cells)
        else:
            used["scale"] = _per_column(scale, "scale", given)
        applied = {key: value for key, value in used.items() if np.ndim(value)}
        if "scale" in applied:
            cells /= applied["scale"]
    names = column_names(x)
    attributes = {
        f"scaled:{key}": with_names(value.copy(), names) for key, value in applied.items()
    }
    term = Term(kind="scale", settings={}, replay=used, data_arguments=1)
    return with_attributes(with_names(cells, row_labels(x), names), attributes, term)


def _per_column(value: Any, name: str, matrix: Floats) -> Floats:
    values = checks.numeric_vector(value, name, allow="any", copy=True)
    if len(values) != matrix.shape[1]:
        raise ValueError(f"{name!r} has {len(values)} values for {matrix.shape[1]} columns")
    return values


def _column_means(matrix: Floats) -> Floats:
    means = np.ones(len(matrix)) @ matrix / len(matrix)
    # Columns with gaps, and those that may be constant, whose mean must then be exact.
    nearly_first = ~(np.abs(matrix[:1] - means) > 1e-6 * np.abs(means)).all(axis=0)
    for j in np.flatnonzero(nearly_first):
        present = matrix[~np.isnan(matrix[:, j]), j]
        origin = present[0] if len(present) and np.isfinite(present[0]) else 0
        means[j] = origin + (present - origin).sum() / np.float64(len(present))
    return np.asarray(means)


def _root_mean_squares(matrix: Floats) -> Floats:
    squares = np.einsum("ij,ij->j", matrix, matrix) / max(len(matrix) - 1, 1)
    for j in np.flatnonzero(np.isnan(squares)):
        present = matrix[~np.isnan(matrix[:, j]), j]
        squares[j] = present @ present / max(len(present) - 1, 1)
    return np.asarray(np.sqrt(squares))


@overload
def signif(x: float, digits: int = ...) -> float: ...
@overload
def signif(x: Array | list[Any], digits: int = ...) -> Floats: ...
@overload
def signif(x: Data, digits: int = ...) -> Any: ...
@r_call("base::signif")
def signif(x: Data, digits: int = 6) -> Any:
    """Numbers rounded to so many significant digits, as R's ``signif``.

    Examples
    --------
    >>> from nprpy import signif
    >>> signif([1234.5, 0.012345], 2)
    array([1.2e+03, 1.2e-02])
    """
    count = min(max(round(checks.number(digits, "digits")), 1), 17)
    values = to_floats(x, "x")
    given = values.ravel()
    with np.errstate(all="ignore"):
        places = count - 1 - np.floor(np.log10(np.abs(given)))
        # R scales by a power of ten and rounds to even. Where no power is exact, text is safer.
        is_exact = (np.abs(places) < len(_EXACT_POWERS)) & (count <= 15)
        power = _EXACT_POWERS[np.where(is_exact, np.abs(places), 0).astype(np.intp)]
        rounded = np.where(
            places >= 0, np.rint(given * power) / power, np.rint(given / power) * power
        )
    rest = ~is_exact & np.isfinite(places)
    rounded[rest] = [printing.signif(value, count) for value in given[rest].tolist()]
    return shaped_like(x, rounded.reshape(values.shape))


@r_call("base::pretty", lacks={"eps_correct": 0, "f_min": 2**-20})
def pretty(
    x: Data,
    n: float = 5,
    min_n: float | None = None,
    shrink_sml: float = 0.75,
    high_u_bias: float = 1.5,
    u5_bias: float | None = None,
) -> Floats:
    """About n + 1 equally spaced round values that cover the range of `x`, as R's ``pretty``.

    Parameters
    ----------
    x : array_like
        Only its smallest and largest finite values matter.
    n : int
        The number of intervals wanted.
    min_n : int, optional
        The fewest intervals allowed; ``n // 3`` by default.
    shrink_sml : float
        The factor on the scale when the range is next to nothing.
    high_u_bias, u5_bias : float
        How much larger steps are favoured, and steps of 5 over steps of 2. The second defaults to
        ``0.5 + 1.5 * high_u_bias``.

    Examples
    --------
    >>> from nprpy import pretty
    >>> pretty([0, 97])
    array([  0.,  20.,  40.,  60.,  80., 100.])
    """
    count = checks.integer(n, "n", at_least=0, truncate=True)
    require_memory(9 * count, f"{count:,} intervals", "lower 'n'")
    fewest = count // 3
    if min_n is not None:
        fewest = checks.integer(min_n, "min_n", at_least=0, at_most=count, truncate=True)
    shrink = checks.number(shrink_sml, "shrink_sml", above=0)
    bias = checks.number(high_u_bias, "high_u_bias", at_least=0)
    five = 0.5 + 1.5 * bias if u5_bias is None else checks.number(u5_bias, "u5_bias", at_least=0)
    values = flat_floats(x, "x")
    values = values if np.isfinite(values).all() else values[np.isfinite(values)]
    if not len(values):
        return np.empty(0)
    low, high = values.item(values.argmin()), values.item(values.argmax())
    return round_ticks(low, high, count, fewest, shrink, bias, five)


def round_ticks(
    low: float,
    high: float,
    count: int,
    fewest: int,
    shrink: float = 0.75,
    bias: float = 1.5,
    five: float = 2.75,
) -> Floats:
    """`pretty` of a finite range, with checked arguments."""
    unit = _round_unit(_target_step(low, high, count, fewest, shrink, bias, five), bias, five)
    first, last = math.floor(low / unit + 1e-7), math.ceil(high / unit - 1e-7)
    first -= first * unit > low + _SLACK * unit
    last += last * unit < high - _SLACK * unit
    if (short := fewest - (last - first)) > 0:
        below = (short + (first >= 0)) // 2
        below = 0 if low == 0 < high else short if low < high == 0 else below
        first, last = first - below, last + short - below
    largest = sys.float_info.max
    ends = max(min(low, first * unit), -largest), min(max(high, last * unit), largest)
    half_step = (ends[1] / 2 - ends[0] / 2) / max(last - first, 1)  # the whole may overflow
    ticks = [2 * (i * half_step + ends[0] / 2) for i in range(last - first)]
    ticks.append(ends[1] if last > first else ends[0])
    return np.array([tick if abs(tick) >= 1e-14 * unit else 0.0 for tick in ticks])


def _target_step(
    low: float, high: float, count: int, fewest: int, shrink: float, bias: float, five: float
) -> float:
    size, parts = max(abs(low), abs(high)), max(count, 1)
    noise = 3 + (3 / (1 + bias) if five >= 1.5 * bias + 0.5 else 4.5 / (1 + five))
    if size and high - low >= noise * sys.float_info.epsilon * parts * size:
        step = (high - low) / parts if math.isfinite(high - low) else high / parts - low / parts
    else:
        step = shrink * (9 + size / 10 if size > 10 else size or 1) / max(fewest, 1)
    return min(max(step, sys.float_info.min), sys.float_info.max / 10)


def _round_unit(target: float, bias: float, five: float) -> float:
    """1, 2, 5 or 10 times a power of ten. Round inputs fall on the limits, so the form matters."""
    unit = base = 10.0 ** math.floor(math.log10(target))
    for multiple, favour in ((2, bias), (5, five), (10, bias)):
        if multiple * base - target < favour * (target - unit):
            unit = multiple * base
    return unit
