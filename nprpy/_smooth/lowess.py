"""Cleveland's original robust smoother, and his robustness weights, which `loess` shares."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.checks import xy_pair
from nprpy._core.coerce import units_per_day
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.limits import require_time
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._formula.syntax import is_formula
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.generics import lines, points
from nprpy._graphics.parameters import Par, ParValue
from nprpy._numerics.search import neighbour_distance, window
from nprpy._numerics.sorting import sort_with_order
from nprpy._smooth.curve import SmoothCurve
from nprpy._smooth.exact.curve_fit import read_sample

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROUNDING = 3e-14
# An outlier keeps this weight, which counts only in a neighbourhood of nothing but outliers.
_LEAST_ROBUSTNESS = 1e-30


@r_call("stats::lowess")
def lowess(
    x: Data | Result,
    y: Data | None = None,
    f: float = 2 / 3,
    iter: int = 3,
    delta: float | None = None,
) -> SmoothCurve:
    """Smooth a scatterplot by robust local lines, as R's ``lowess``.

    Parameters
    ----------
    x, y : array_like
        Without `y`, `x` may be two columns, a formula ``"y ~ x"``, or a series at 1, 2, ….
    f : float
        The fraction of the observations in each local fit.
    iter : int
        The number of refits that give less weight to outliers.
    delta : float, optional
        Fits are made about this far apart, and joined by lines. By default 1% of the range of `x`;
        but if that spans a quarter of the observations and costs a tenth of the curve's range,
        fits are also made at the percentiles.

    Returns
    -------
    SmoothCurve
        `x` sorted, ties included, and the smooth `y` there.

    Notes
    -----
    This is not `loess` of degree 1: the two interpolate differently. A missing `y` raises, where R
    returns a mixture of missing and unsmoothed values.

    References
    ----------
    Cleveland (1979), Robust locally weighted regression and smoothing scatterplots, *JASA* 74.

    Examples
    --------
    >>> from nprpy import lowess
    >>> lowess([1, 2, 3, 4, 5, 6], [2, 4, 6, 8, 10, 12]).y.round(8)
    array([ 2.,  4.,  6.,  8., 10., 12.])
    """
    unit = units_per_day(x)
    x, y = _formula_pair(x) if y is None and is_formula(x) else xy_pair(x, y)
    n = len(x)
    if n == 0:
        raise ValueError("'x' has no observations")
    q = min(max(int(min(checks.number(f, "f", above=0), 1) * n + 1e-7), 2), n)
    refits = checks.integer(iter, "iter", at_least=0, truncate=True)
    x, order = sort_with_order(x)
    y = y.take(order)
    step = 0.01 * (x[-1] - x[0]) if delta is None else checks.number(delta, "delta", at_least=0)
    anchors = order[: _find_anchors(x, step, order)]
    fitted = _robust_lines(x, y, q, refits, anchors, 0.001 * (x[-1] - x[0]))
    spanned = anchors[1:] - anchors[:-1]
    if delta is None and spanned.max(initial=0) > max(n / 4, 2):
        # A far x has stretched `delta` over much of the data.
        ranks = np.append(anchors, np.arange(0, n, 1 + n // 100))
        if len(closer := np.unique(x.searchsorted(x[ranks]))) > len(anchors):
            low, high = x[anchors[spanned.argmax() :][:2]]
            better = _robust_lines(x, y, q, refits, closer, 0.001 * (high - low))
            if np.abs(fitted - better).max() > 0.1 * np.ptp(better):
                fitted = better
    return SmoothCurve(x=x, y=fitted, _time_unit=unit)


def _robust_lines(
    x: Floats, y: Floats, q: int, refits: int, anchors: Ints, least_spread: float
) -> Floats:
    """The smooth at sorted `x`, from fits at the `anchors`."""
    n = len(x)
    require_time(
        (refits + 1.0) * (10.0 * len(anchors) * q + 20.0 * n + 2e4),
        f"{refits + 1:,} passes of {len(anchors):,} fits to {q:,} observations",
        "use a larger 'delta' or a smaller 'iter'",
    )
    values, fitted = np.empty(len(anchors)), np.empty(n)
    robust, residuals = np.ones(n), np.empty(n)
    for left in range(refits, -1, -1):
        map_blocks(
            lambda a, b: _fit_lines(x, y, robust, q, least_spread, anchors[a:b], values[a:b]),
            len(anchors),
            cost_each=100 + 0.5 * q,
        )
        mean_size = _join_anchors(x, y, anchors, values, fitted, residuals)
        if not left or (cutoff := outlier_cutoff(residuals, y, robust)) <= 1e-7 * mean_size:
            break
        biweights(residuals, cutoff, robust)
    return fitted


@r_call("graphics::panel.smooth")
@all_or_nothing()
def panel_smooth(
    x: Data,
    y: Data,
    col: ParValue = None,
    bg: ParValue = None,
    pch: ParValue = None,
    cex: ParValue = 1,
    col_smooth: ParValue = 2,
    span: float = 2 / 3,
    iter: int = 3,
    *,
    ax: "Axes | None" = None,
    **pars: Par,
) -> None:
    """Add points and their `lowess` curve to a plot, as R's ``panel.smooth``.

    Parameters
    ----------
    x, y : array_like
        The curve leaves out rows that are not finite.
    col, bg, pch, cex
        For the points.
    col_smooth
        The colour of the curve.
    span, iter
        The `f` and `iter` of `lowess`.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters for the curve.

    Examples
    --------
    >>> from nprpy import data, pairs, panel_smooth
    >>> pairs(data("faithful"), panel=panel_smooth)
    """
    x, y = checks.numeric_vector(x, "x", allow="any"), checks.numeric_vector(y, "y", allow="any")
    checks.same_length(x=x, y=y)
    span, finite = checks.number(span, "span", above=0), np.isfinite(x) & np.isfinite(y)
    marks = {"col": col, "bg": bg, "pch": pch, "cex": cex}
    points(x, y, ax=ax, **{name: value for name, value in marks.items() if value is not None})
    if finite.any():
        lines(lowess(x[finite], y[finite], span, iter), col=col_smooth, ax=ax, **pars)


def _formula_pair(formula: Any) -> tuple[Floats, Floats]:
    sample = read_sample(formula, None, None, None, "na_fail")
    if sample.x.shape[1] != 1:
        raise ValueError(f"the formula {formula!r} must have one predictor")
    return sample.x[:, 0], sample.y


@kernel
def _find_anchors(x: Floats, delta: float, anchors: Ints) -> int:
    """List the observations at which fits are made, about `delta` apart, and count them."""
    n, count, last = len(x), 0, 0
    while last < n:
        anchors[count] = last
        count += 1
        here, beyond = x[last], last + 1
        while beyond < n and x[beyond] <= here + delta:
            beyond += 1
        last = beyond - 1 if x[beyond - 1] > here else beyond
    return count


@kernel(fastmath=REORDER)
def _fit_lines(
    x: Floats, y: Floats, robust: Floats, q: int, least_spread: float, anchors: Ints, out: Floats
) -> None:
    """The local line through the `q` nearest observations, at each anchor.

    It is level where their x spread less than `least_spread`.
    """
    for p in range(len(anchors)):
        z, level = x[anchors[p]], y[anchors[p]]
        radius = neighbour_distance(x, z, q)
        start, stop = window(x, z, 0.999 * radius)
        scale = 1 / radius if radius > 1e-307 else 0.0
        near, response, prior = x[start:stop], y[start:stop], robust[start:stop]
        m0 = m1 = m2 = r0 = r1 = 0.0
        for i in range(len(near)):
            u = (near[i] - z) * scale
            size = abs(u) if abs(u) > 0.001 else 0.0
            rest = 1 - size * u * u
            w = prior[i] * rest * rest * rest
            wu = w * u
            m0, m1, m2 = m0 + w, m1 + wu, m2 + wu * u
            r0, r1 = r0 + w * response[i], r1 + wu * response[i]
        if m0 > 0:
            mean, level = m1 / m0, r0 / m0
            variance = m2 / m0 - mean * mean
            if scale > 0 and variance > (least_spread * scale) ** 2:
                level -= mean * (r1 / m0 - mean * level) / variance
        out[p] = level


@kernel
def _join_anchors(
    x: Floats, y: Floats, anchors: Ints, values: Floats, fitted: Floats, residuals: Floats
) -> float:
    """Interpolate the anchors' values linearly, and return the mean absolute residual."""
    total = 0.0
    for p in range(len(anchors)):
        following = min(p + 1, len(anchors) - 1)
        start, stop = anchors[p], anchors[following] if following > p else len(x)
        width = x[anchors[following]] - x[start] if following > p else 1.0
        left, level, rise = x[start], values[p], values[following] - values[p]
        for i in range(start, stop):
            fitted[i] = level + (x[i] - left) / width * rise
            residuals[i] = y[i] - fitted[i]
            total += abs(residuals[i])
    return total / len(x)


def outlier_cutoff(residuals: Floats, y: Floats, work: Floats) -> float:
    """Six times the median size; 0 if that is rounding error in `y`, and singles out no outlier.

    `work` is as long as `residuals`, and is overwritten. `y` may be empty.
    """
    np.abs(residuals, work).partition(len(work) // 2)
    return _cutoff(work, y)


@kernel
def _cutoff(sizes: Floats, y: Floats) -> float:
    """`outlier_cutoff`, from sizes that are partitioned about the middle."""
    middle, lower, larger = len(sizes) // 2, 0.0, 0
    for i in range(middle + len(sizes) % 2):
        lower = sizes[i] if sizes[i] > lower else lower
    cutoff = 6 * ((lower + sizes[middle]) / 2)
    for i in range(len(y)):
        larger += not _ROUNDING * abs(y[i]) < cutoff
    return float(cutoff) if 2 * larger < len(sizes) else 0.0


@kernel
def biweights(residuals: Floats, cutoff: float, weights: Floats) -> None:
    """Tukey's biweight of residual / `cutoff`, rounded to 1 and 0 near its ends."""
    for i in range(len(residuals)):
        size = abs(residuals[i])
        t = 1.0 - (size / cutoff) * (size / cutoff)
        weight = t * t if size <= 0.999 * cutoff else 0.0
        weights[i] = weight if size > 0.001 * cutoff else 1.0


@kernel
def reweigh(residuals: Floats, cutoff: float, prior: Floats, robust: Floats) -> None:
    """Fill `robust` with `biweights`, and turn the residuals into the next fit's weights."""
    biweights(residuals, cutoff, robust)
    for i in range(len(robust)):
        residuals[i] = prior[i] * (robust[i] if robust[i] > 0 else _LEAST_ROBUSTNESS)


@kernel(fastmath=REORDER)
def pseudo_values(
    fitted: Floats, robust: Floats, weighted: Floats, cutoff: float, residuals: Floats
) -> None:
    """Turn the residuals into responses whose least-squares fit stands for the robust one."""
    slope = 0.0
    for i in range(len(fitted)):
        size = weighted[i] / cutoff if robust[i] > 0 else 0.0
        slope += math.sqrt(robust[i]) * (1 - 5 * size * size)
    for i in range(len(fitted)):
        residuals[i] = fitted[i] + robust[i] * residuals[i] * (len(fitted) / slope)
