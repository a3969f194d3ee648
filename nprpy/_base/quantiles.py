"""Quantiles, and the robust summaries made of them."""

import math
from typing import Any

import numpy as np

from nprpy._base.values import flat_floats
from nprpy._core import checks
from nprpy._core.coerce import is_frame
from nprpy._core.named import NamedArray
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._numerics.selection import (
    MAD_CONSTANT,
    interquartile_range,
    median_deviation,
    median_of,
    order_statistics,
    quantiles,
)

_PROBABILITY_SLACK = 100 * 2.0**-52


def observed(x: Data, na_rm: bool, name: str = "x") -> Floats | None:
    """The numbers without NaN, or None if there is a NaN that may not be dropped."""
    if is_frame(x) and x.shape[1] != 1:
        raise TypeError(f"{name!r} must be a vector, not a frame; pick one of its columns")
    values = flat_floats(x, name)
    drop = checks.flag(na_rm, "na_rm")
    if not len(values) or not math.isnan(values.min()):
        return values
    return values[~np.isnan(values)] if drop else None


def total(values: Floats) -> float:
    """The sum of a vector, silently NaN if it holds both infinities."""

    def part(start: int, stop: int) -> float:
        with np.errstate(invalid="ignore"):
            return float(np.add.reduce(values[start:stop]))

    return sum(map_blocks(part, len(values), cost_each=0.3))


def _complete(x: Data, na_rm: bool) -> Floats:
    if (values := observed(x, na_rm)) is None:
        raise ValueError("'x' has missing values; pass na_rm=True to leave them out")
    return values


@r_call("stats::quantile")
def quantile(
    x: Data,
    probs: Data = (0, 0.25, 0.5, 0.75, 1),
    na_rm: bool = False,
    names: bool = True,
    type: int = 7,
    digits: int = 7,
) -> Any:
    """Sample quantiles, as R's ``quantile``.

    Parameters
    ----------
    x : array_like
        Numbers, or an empirical distribution function.
    probs : array_like
        Probabilities from 0 to 1.
    na_rm : bool
        Leave out missing values, which are otherwise an error.
    names : bool
        Label the result with percentages, to `digits` significant digits.
    type : int
        Which of Hyndman and Fan's nine definitions.

    Returns
    -------
    NamedArray
        An ndarray without `names`.

    References
    ----------
    Hyndman, R. J. and Fan, Y. (1996). Sample quantiles in statistical packages. *The American
    Statistician* 50, 361-365.

    Examples
    --------
    >>> from nprpy import quantile
    >>> quantile([1, 2, 3, 10], [0.025, 0.5])
     2.5%   50%
    1.075 2.500
    """
    if hasattr(x.__class__, "_quantile"):
        return x._quantile(probs, na_rm=na_rm, names=names, type=type, digits=digits)
    values = _complete(x, na_rm)
    kind = checks.integer(type, "type", at_least=1, at_most=9)
    shares = flat_floats(probs, "probs").tolist()
    if outside := [p for p in shares if p < -_PROBABILITY_SLACK or p > 1 + _PROBABILITY_SLACK]:
        raise ValueError(f"'probs' must be from 0 to 1, but holds {outside[0]:g}")
    known = [min(max(p, 0.0), 1.0) for p in shares if not math.isnan(p)]
    found = iter(quantiles(values, known, kind) if len(values) else ())
    result = np.array([math.nan if math.isnan(p) else next(found, math.nan) for p in shares])
    if not checks.flag(names, "names"):
        return result
    precision = checks.integer(digits, "digits", at_least=1, at_most=22)
    return NamedArray(result, [_percentage(p, precision) for p in shares])


def _percentage(p: float, digits: int) -> str:
    if math.isnan(p):
        return ""
    return np.format_float_positional(100 * min(max(p, 0.0), 1.0), digits, False, False, "-") + "%"


@r_call("stats::median")
def median(x: Data, na_rm: bool = False) -> float:
    """The median, as R's ``median``. A missing value makes it NaN, unless `na_rm` is true.

    Examples
    --------
    >>> from nprpy import median
    >>> median([1, 10, 2, float("nan")], na_rm=True)
    2.0
    """
    values = observed(x, na_rm)
    return math.nan if values is None or not len(values) else median_of(values)


@r_call("stats::IQR")
def IQR(x: Data, na_rm: bool = False, type: int = 7) -> float:
    """The distance between the quartiles, as R's ``IQR``. The arguments are those of `quantile`.

    Examples
    --------
    >>> from nprpy import IQR
    >>> IQR([1, 2, 3, 10])
    3.0
    """
    values = _complete(x, na_rm)
    kind = checks.integer(type, "type", at_least=1, at_most=9)
    return interquartile_range(values, kind) if len(values) else math.nan


@r_call("stats::mad")
def mad(
    x: Data,
    center: float | None = None,
    constant: float = MAD_CONSTANT,
    na_rm: bool = False,
    low: bool = False,
    high: bool = False,
) -> float:
    """The median absolute deviation, scaled to estimate a normal's σ, as R's ``mad``.

    Parameters
    ----------
    x : array_like
    center : float, optional
        By default, the median.
    constant : float
        The factor on the result.
    na_rm : bool
        Leave out missing values, which otherwise make the result NaN.
    low, high : bool
        Take the lower or the higher of two middle deviations, not their mean.

    Examples
    --------
    >>> from nprpy import mad
    >>> mad([1, 2, 3, 10])
    1.4826
    """
    factor = checks.number(constant, "constant")
    low, high = checks.flag(low, "low"), checks.flag(high, "high")
    if low and high:
        raise ValueError("'low' and 'high' cannot both be true")
    values = observed(x, na_rm)
    if values is None or not len(values):
        return math.nan
    middle = median_of(values) if center is None else checks.number(center, "center")
    if not math.isfinite(middle):
        return math.nan
    if low or high:
        return factor * order_statistics(np.abs(values - middle), [(len(values) - low) // 2])[0]
    return factor * median_deviation(values, middle)


@r_call("stats::fivenum")
def fivenum(x: Data, na_rm: bool = True) -> Floats:
    """Tukey's minimum, lower hinge, median, upper hinge and maximum, as R's ``fivenum``.

    Examples
    --------
    >>> from nprpy import fivenum
    >>> fivenum([1, 2, 3, 10])
    array([ 1. ,  1.5,  2.5,  6.5, 10. ])
    """
    values = observed(x, na_rm)
    if values is None or not len(values):
        return np.full(5, np.nan)
    last = len(values) - 1
    hinge = (last // 2) / 2
    depths = (0, hinge, last / 2, last - hinge, last)
    pairs = order_statistics(values, [f(d) for d in depths for f in (math.floor, math.ceil)])
    return np.array([a / 2 + b / 2 for a, b in zip(pairs[::2], pairs[1::2], strict=True)])
