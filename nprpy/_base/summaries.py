"""Quantiles, the robust summaries made of them, and the `summary` generic."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, ParamSpec, Protocol, TypeVar, overload

import numpy as np
import pandas as pd

from nprpy._base.factors import level_counts, level_labels
from nprpy._base.values import flat_floats, missing_in
from nprpy._core import checks
from nprpy._core.coerce import column_names, frame_columns, is_frame, to_column
from nprpy._core.generics import require_method
from nprpy._core.named import NamedArray
from nprpy._core.printing import columns_text, format_numbers, signif, vector_text, zapsmall
from nprpy._core.result import Record
from nprpy._core.signature import r_call
from nprpy._core.types import Column, Data, Floats
from nprpy._numerics.selection import MAD_CONSTANT, sorted_quantile

_PROBABILITY_SLACK = 100 * 2.0**-52
P = ParamSpec("P")
R_co = TypeVar("R_co", covariant=True)
_STATISTICS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
_MEAN = _STATISTICS.index("Mean")
_GAPS = "NA's"


def observed(x: Any, na_rm: bool, name: str = "x") -> Floats | None:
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
    with np.errstate(invalid="ignore"):
        return float(values.sum())


def _quantiles(values: Floats, probs: Sequence[float], kind: int = 7) -> list[float]:
    """Quantiles of values without NaN. Sorting is slower than selection, but compiles nothing."""
    ordered = np.sort(values)
    return [sorted_quantile(ordered, p, kind) if len(ordered) else math.nan for p in probs]


def _complete(x: Any, na_rm: bool) -> Floats:
    if (values := observed(x, na_rm)) is None:
        raise ValueError("'x' has missing values; pass na_rm=True to leave them out")
    return values


@overload
def quantile(
    x: Data | Record,
    probs: Data = ...,
    na_rm: bool = ...,
    names: Literal[True] = ...,
    type: int = ...,
    digits: int = ...,
) -> NamedArray: ...
@overload
def quantile(
    x: Data | Record,
    probs: Data = ...,
    na_rm: bool = ...,
    *,
    names: Literal[False],
    type: int = ...,
    digits: int = ...,
) -> Floats: ...
@overload
def quantile(
    x: Data | Record,
    probs: Data = ...,
    na_rm: bool = ...,
    names: bool = ...,
    type: int = ...,
    digits: int = ...,
) -> NamedArray | Floats: ...
@r_call("stats::quantile")
def quantile(
    x: Data | Record,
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
    if own := getattr(x.__class__, "_quantile", None):
        return own(x, probs, na_rm=na_rm, names=names, type=type, digits=digits)
    values = _complete(x, na_rm)
    kind = checks.integer(type, "type", at_least=1, at_most=9)
    shares = flat_floats(probs, "probs").tolist()
    if outside := [p for p in shares if p < -_PROBABILITY_SLACK or p > 1 + _PROBABILITY_SLACK]:
        raise ValueError(f"'probs' must be from 0 to 1, but holds {outside[0]:g}")
    known = [min(max(p, 0.0), 1.0) for p in shares if not math.isnan(p)]
    found = iter(_quantiles(values, known, kind))
    result = np.array([math.nan if math.isnan(p) else next(found) for p in shares])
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
    return math.nan if values is None else _quantiles(values, [0.5])[0]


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
    low, high = _quantiles(values, (0.25, 0.75), kind)
    return high - low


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
    middle = median(values) if center is None else checks.number(center, "center")
    if not math.isfinite(middle):
        return math.nan
    deviations = np.abs(values - middle)
    if low or high:
        return factor * float(np.sort(deviations)[(len(values) - low) // 2])
    return factor * median(deviations)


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
    halves = np.sort(values) / 2
    with np.errstate(invalid="ignore"):
        return np.array([halves[math.floor(d)] + halves[math.ceil(d)] for d in depths])


class VectorSummary(NamedArray):
    """The summary of one vector, which R prints to fewer digits than it holds."""

    def _cells(self, digits: int, noise_digits: int, rounding: int | None = None) -> list[str]:
        cells = self.values.tolist()
        if self.values.dtype.kind != "f":
            return [str(cell) for cell in cells]
        numbers, gaps = cells[: len(_STATISTICS)], cells[len(_STATISTICS) :]
        if rounding is not None:
            numbers = [signif(value, rounding) for value in numbers]
        # R lets the count of missing values take part in deciding what is noise.
        shown = zapsmall([*numbers, *gaps], noise_digits)[: len(numbers)]
        cells = format_numbers(shown, digits)
        cells[_MEAN] = "NaN" if cells[_MEAN] == "NA" else cells[_MEAN]
        return [*cells, *(f"{count:.0f}" for count in gaps)]

    def _rounded(self, digits: int | None) -> "VectorSummary":
        if digits is None or self.values.dtype.kind != "f":
            return self
        numbers, gaps = np.split(self.values, [len(_STATISTICS)])
        rounded = [signif(value, digits) for value in numbers.tolist()]
        return VectorSummary([*rounded, *gaps], *self.dimnames)

    def _report(self, digits: int = 7) -> str:
        return vector_text(self._cells(max(digits - 3, 3), digits), self.dimnames[0])


class Summarises(Protocol[P, R_co]):
    def _summary(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...


@overload
def summary(object: Summarises[P, R_co], *args: P.args, **kwargs: P.kwargs) -> R_co: ...
@overload
def summary(object: Data, *args: Any, **kwargs: Any) -> NamedArray: ...
@r_call("base::summary")
def summary(object: Any, *args: Any, **kwargs: Any) -> Any:
    """The summary of a fit, vector, factor, matrix or frame, as R's ``summary``.

    For a fit, the further arguments are those of its own method, given on its reference page.
    A curve or table that has no method is summarised as its data frame.

    Parameters
    ----------
    object : fit or array_like
    maxsum : int, optional
        The most counts shown for a factor: 100, or 7 in a frame. The rarest become ``(Other)``.
    digits : int, optional
        Round a vector's statistics, or write a frame's, to so many significant digits.
    quantile_type : int
        The `type` of `quantile` for the quartiles.

    Returns
    -------
    NamedArray
        For data. That of a matrix or frame holds the printed cells, as in R.

    Examples
    --------
    >>> from nprpy import summary
    >>> summary([1, 2, 3, 10])
       Min. 1st Qu.  Median    Mean 3rd Qu.    Max.
       1.00    1.75    2.50    4.00    4.75   10.00
    """
    if hasattr(type(object), "_as_frame") and not hasattr(type(object), "_summary"):
        object = object._as_frame()
    elif isinstance(object, Record) or hasattr(type(object), "_summary"):
        require_method(object, "summary")
        fit: Any = object
        return fit._summary(*args, **kwargs)
    return _summary(object, *args, **kwargs)


@r_call("base::summary.default")
def _summary(
    data: Data, maxsum: int | None = None, digits: int | None = None, *, quantile_type: int = 7
) -> NamedArray:
    most = None if maxsum is None else checks.integer(maxsum, "maxsum", at_least=1)
    digits = None if digits is None else checks.integer(digits, "digits", at_least=1, at_most=22)
    kind = checks.integer(quantile_type, "quantile_type", at_least=1, at_most=9)
    if is_frame(data) or isinstance(data, Mapping):
        columns = [(str(key), to_column(values, str(key))) for key, values in frame_columns(data)]
    elif (column := to_column(data, "object")).ndim == 2:
        names = column_names(data) or [f"V{j + 1}" for j in range(column.shape[1])]
        columns = list(zip(names, np.asarray(column).T, strict=True))
    else:
        return _of_vector(column, most or 100, kind)._rounded(digits)
    parts = [(name, _of_vector(column, most or 7, kind)) for name, column in columns]
    return _side_by_side(parts, digits or 4)


def _of_vector(column: Column, most: int, kind: int) -> VectorSummary:
    missing = missing_in(column)
    gaps = {_GAPS: count} if (count := int(np.count_nonzero(missing))) else {}
    entries: dict[str, Any]
    if isinstance(column, pd.Categorical):
        entries = _commonest_levels(column, most - len(gaps)) | gaps
    elif column.dtype == object:
        entries = {"Length": str(column.size), "Class": "character", "Mode": "character"}
    elif column.dtype == bool:
        counts = {"FALSE": column.size - column.sum(), "TRUE": column.sum()}
        entries = {"Mode": "logical"} | {key: str(n) for key, n in counts.items() if n}
    else:
        values = np.asarray(column[~missing] if gaps else column.ravel(), np.float64)
        statistics = _quantiles(values, (0, 0.25, 0.5, 0.75, 1), kind)
        statistics.insert(_MEAN, total(values) / len(values) if len(values) else math.nan)
        entries = dict(zip(_STATISTICS, statistics, strict=True)) | gaps
    cells = np.array(list(entries.values()))
    return VectorSummary(cells.astype(object) if cells.dtype.kind == "U" else cells, entries)


def _commonest_levels(factor: pd.Categorical, most: int) -> dict[str, int]:
    counts = level_counts(factor)
    labels = level_labels(factor)
    if len(counts) <= most:
        return dict(zip(labels, counts.tolist(), strict=True))
    shown, rest = np.split(np.argsort(-counts, kind="stable"), [max(most - 1, 0)])
    return {labels[i]: int(counts[i]) for i in shown} | {"(Other)": int(counts[rest].sum())}


class FrameSummary(NamedArray):
    """The summaries of several columns, as the cells of text that R prints."""

    def _report(self, digits: int = 7) -> str:
        columns = [[cell or "" for cell in column] for column in self.values.T]
        return columns_text(columns, self.dimnames[0], self.dimnames[1], left=True)


def _side_by_side(parts: list[tuple[str, VectorSummary]], digits: int) -> FrameSummary:
    cells = np.full((max((len(part) for _, part in parts), default=0), len(parts)), None)
    headings = []
    for j, (name, part) in enumerate(parts):
        labels, texts = part.dimnames[0] or (), part._cells(digits, 7, rounding=12)
        label_width = max(map(len, labels), default=0)
        numbers = len(_STATISTICS) if part.values.dtype.kind == "f" else len(texts)
        width = max(map(len, texts[:numbers]), default=0)
        is_text = part.values.dtype == object
        for i, (text, label) in enumerate(zip(texts, labels, strict=True)):
            padded = text.ljust(width) if is_text else text.rjust(width) if i < numbers else text
            cells[i, j] = f"{label.ljust(label_width)}:{padded}  "
        headings.append(" " * max(math.floor(label_width - len(name) / 2), 0) + name)
    return FrameSummary(cells, [""] * len(cells), headings)
