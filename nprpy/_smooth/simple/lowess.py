"""Cleveland's original robust scatterplot smoother."""

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_time
from nprpy._core.points import xy_pair
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._formula import is_formula, model_frame
from nprpy._numerics.sorting import sort_with_order
from nprpy._smooth.robustness import biweights, outlier_cutoff
from nprpy._smooth.simple.curve import SmoothCurve
from nprpy._smooth.simple.lowess_kernels import find_anchors, fit_lines, join_anchors


@r_call("stats::lowess")
def lowess(
    x: Data, y: Data | None = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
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
        Fits are made about this far apart, and joined by lines. By default 1% of the range of `x`.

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
    x, y = _formula_pair(x) if y is None and is_formula(x) else xy_pair(x, y)
    n = len(x)
    if n == 0:
        raise ValueError("'x' has no observations")
    q = min(max(int(min(checks.number(f, "f", above=0), 1) * n + 1e-7), 2), n)
    refits = checks.integer(iter, "iter", at_least=0, truncate=True)
    x, order = sort_with_order(x)
    y = y.take(order)
    step = 0.01 * (x[-1] - x[0]) if delta is None else checks.number(delta, "delta", at_least=0)
    anchors = order[: find_anchors(x, step, order)]
    require_time(
        (refits + 1.0) * (10.0 * len(anchors) * q + 20.0 * n + 2e4),
        f"{refits + 1:,} passes of {len(anchors):,} fits to {q:,} observations",
        "use a larger 'delta' or a smaller 'iter'",
    )
    values, fitted = np.empty(len(anchors)), np.empty(n)
    robust, residuals = np.ones(n), np.empty(n)
    for left in range(refits, -1, -1):
        map_blocks(
            lambda a, b: fit_lines(x, y, robust, q, anchors[a:b], values[a:b]),
            len(anchors),
            cost_each=100 + 0.5 * q,
        )
        mean_size = join_anchors(x, y, anchors, values, fitted, residuals)
        if not left or (cutoff := outlier_cutoff(residuals, y, robust)) <= 1e-7 * mean_size:
            break
        biweights(residuals, cutoff, robust)
    return SmoothCurve(x=x, y=fitted)


def _formula_pair(formula: str) -> tuple[Floats, Floats]:
    frame = model_frame(formula, na_action="na_fail", private=False)
    if len(frame.predictors) != 1:
        raise ValueError(f"the formula {frame.terms.formula!r} must have one predictor")
    return xy_pair(frame.predictors[0].numbers(), frame.outcome().numbers())
