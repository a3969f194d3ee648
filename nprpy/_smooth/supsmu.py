"""Friedman's super smoother."""

import math

import numpy as np

from nprpy._core import checks
from nprpy._core.coerce import units_per_day
from nprpy._core.kernel import kernel
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks, map_tasks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.elementary import binary_unit
from nprpy._numerics.sorting import argsort, sort_with_order
from nprpy._smooth.curve import SmoothCurve

# The three candidate spans. R holds them in single precision.
_SMALL, _MIDDLE, _LARGE = (float(np.float32(span)) for span in (0.05, 0.2, 0.5))


@r_call("stats::supsmu", lacks={"trace": False})
def supsmu(
    x: Data,
    y: Data,
    wt: Data | None = None,
    span: float | str = "cv",
    periodic: bool = False,
    bass: float = 0,
) -> SmoothCurve:
    """Smooth by running lines whose span varies with x, as R's ``supsmu``.

    Parameters
    ----------
    x, y : array_like
        Rows that are not finite are dropped, with a warning.
    wt : array_like, optional
        Case weights.
    span : "cv" or float
        A fixed fraction of the observations; or ``"cv"`` (also 0) to choose it at each x by
        leave-one-out cross-validation.
    periodic : bool
        Whether `x` lies in [0, 1] and has period 1.
    bass : float
        Up to 10, for a smoother curve. It is irrelevant with a fixed `span`.

    Returns
    -------
    SmoothCurve
        The distinct `x`, sorted, and the smooth `y`.

    Notes
    -----
    A window in which every weight is 0 raises; R takes the smooth there to be 0.

    References
    ----------
    Friedman (1984), *A Variable Span Smoother*, Stanford Laboratory for Computational Statistics,
    technical report 5.

    Examples
    --------
    >>> from nprpy import supsmu
    >>> supsmu([1, 2, 2, 3, 4, 5], [3, 5, 5, 7, 9, 11]).y.round(8)
    array([ 3.,  5.,  7.,  9., 11.])
    """
    if isinstance(span, str):
        checks.option(span, "span", ("cv",))
    fixed = 0.0 if isinstance(span, str) else checks.number(span, "span", at_least=0, at_most=1)
    bass = checks.number(bass, "bass", at_least=0, at_most=10)
    unit = units_per_day(x)
    x, y, w, repeats = _sorted_rows(x, y, wt)
    if checks.flag(periodic, "periodic") and not 0 <= x[0] <= x[-1] <= 1:
        raise ValueError("'x' must lie between 0 and 1 when 'periodic' is True")
    if x[0] == x[-1]:
        return SmoothCurve(x=x[:1], y=np.array([np.average(y, weights=w)]), _time_unit=unit)
    lines = _RunningLines(x, w, repeats, bool(periodic))
    smooth = lines.smooth(y, fixed)[0] if fixed else _cross_validated(lines, y, bass)
    if len(repeats):
        distinct = np.ones(len(x), dtype=bool)
        distinct[repeats + 1] = False
        x, smooth = x[distinct], smooth[distinct]
    return SmoothCurve(x=x, y=smooth, _time_unit=unit)


def _sorted_rows(x: Data, y: Data, wt: Data | None) -> tuple[Floats, Floats, Floats, Ints]:
    """The finite rows, in order of x and then y; and those whose x the next row repeats."""
    given = {"x": x, "y": y} if wt is None else {"x": x, "y": y, "wt": wt}
    columns = {name: checks.numeric_vector(v, name, allow="any") for name, v in given.items()}
    n = checks.same_length(**columns)
    if not all(np.isfinite(column).all() for column in columns.values()):
        finite = np.logical_and.reduce([np.isfinite(column) for column in columns.values()])
        columns = {name: column[finite] for name, column in columns.items()}
        if 0 < (count := n - finite.sum()) < n:
            warn(f"{count} observation{'s' * int(count > 1)} with NAs, NaNs and/or Infs deleted")
    if not (n := len(columns["x"])):
        raise ValueError("'x' and 'y' have no finite observations")
    x, order = sort_with_order(columns["x"])
    y, repeats = columns["y"].take(order), (x[1:] == x[:-1]).nonzero()[0]
    if len(repeats):
        is_tied = np.zeros(n, dtype=bool)
        is_tied[repeats] = is_tied[repeats + 1] = True
        tied = is_tied.nonzero()[0]
        by_y = tied[argsort(y[tied])]
        by_both = by_y[argsort(x[by_y])]
        y[tied], order[tied] = y[by_both], order[by_both]
    w = np.ones(n) if wt is None else checks.prior_weights(columns["wt"], n, "wt").take(order)
    return x, y, w, repeats


class _RunningLines:
    """Running-line smoothers of any span on one sorted x."""

    def __init__(self, x: Floats, w: Floats, repeats: Ints, periodic: bool) -> None:
        n = len(x)
        self.period = 1 / binary_unit(x.item(-1) - x.item(0))
        self.x, self.w, self.repeats, self.periodic = x * self.period, w, repeats, periodic
        self.longest_gap = 0
        if not w.item(w.argmin()):
            weighted = np.flatnonzero(np.tile(w, 1 + periodic))
            self.longest_gap = int(np.diff(weighted, prepend=-1, append=n).max()) - 1
        low, high = max(n // 4 - 1, 0), max(3 * (n // 4) - 1, 0)
        if x[low] == x[high]:  # both ranks move outwards until one leaves the tie
            first, last = x.searchsorted(x[low]), x.searchsorted(x[low], "right")
            steps = min(low - first + 1 if first else n, last - high if last < n else n)
            low, high = max(low - steps, 0), min(high + steps, n - 1)
        self.least_spread = (0.001 * (self.x.item(high) - self.x.item(low))) ** 2

    def smooth(self, y: Floats, span: float, *, errors: bool = False) -> tuple[Floats, Floats]:
        """The smooth of `y`, and on request its absolute leave-one-out residuals."""
        x, w, n = self.x, self.w, len(y)
        half = max(int(0.5 * span * n + 0.5), 2)
        size = min(2 * half + 1, n)
        if self.longest_gap >= size:
            raise ValueError(
                f"'wt' is 0 for {size} observations in a row, a whole window; drop them"
            )
        if self.periodic:
            laps, rows = np.divmod(np.arange(-half, n + half), n)
            x, y, w = x[rows] + self.period * laps, y[rows], w[rows]
        values, residuals, sums = np.empty(len(x)), np.empty(len(x)), np.empty((5, size))
        _running_lines(x, y, w, size, half, self.least_spread, sums, values, residuals)
        if errors:
            _left_out_errors(y, w, values, residuals)
        if self.periodic:
            values, residuals = values[half:-half], residuals[half:-half]
        if len(self.repeats):
            _average_ties(self.repeats, self.w, values)
        return values, residuals


def _cross_validated(lines: _RunningLines, y: Floats, bass: float) -> Floats:
    def try_span(span: float) -> tuple[Floats, Floats]:
        values, errors = lines.smooth(y, span, errors=True)
        return values, lines.smooth(errors, _MIDDLE)[0]

    spans = (_LARGE, _MIDDLE, _SMALL)
    smooths, errors = zip(*map_tasks(try_span, spans, cost=30.0 * len(y))[::-1], strict=True)
    small, middle, large = errors
    map_blocks(
        lambda a, b: _best_spans(small[a:b], middle[a:b], large[a:b], bass),
        len(y),
        cost_each=12 if bass else 1,
    )
    chosen = lines.smooth(small, _MIDDLE)[0]
    _blend(smooths[0], smooths[1], smooths[2], chosen)
    return lines.smooth(chosen, _SMALL)[0]


@kernel(inner=True)
def _window_sums(x: Floats, y: Floats, w: Floats, size: int, count: int, sums: Floats) -> None:
    """The sums of w, wu, wu², wy and wuy in the first `count` windows, with u = x − x[size − 1].

    Each is a tail of the first `size` observations plus a head of the next. So nothing is
    subtracted, and a far-off x spoils no window but its own.
    """
    origin = x[size - 1]
    s0 = s1 = s2 = t0 = t1 = 0.0
    for step in range(size):
        j = np.uint64(size - 1 - step)
        u, wy = x[j] - origin, w[j] * y[j]
        s0, s1, s2, t0, t1 = s0 + w[j], s1 + w[j] * u, s2 + w[j] * u * u, t0 + wy, t1 + wy * u
        sums[0, j], sums[1, j], sums[2, j], sums[3, j], sums[4, j] = s0, s1, s2, t0, t1
    s0 = s1 = s2 = t0 = t1 = 0.0
    for step in range(count - 1):
        i, j = np.uint64(size + step), np.uint64(step + 1)
        u, wy = x[i] - origin, w[i] * y[i]
        s0, s1, s2, t0, t1 = s0 + w[i], s1 + w[i] * u, s2 + w[i] * u * u, t0 + wy, t1 + wy * u
        sums[0, j] += s0
        sums[1, j] += s1
        sums[2, j] += s2
        sums[3, j] += t0
        sums[4, j] += t1


@kernel(inner=True, forceinline=True)
def _line_at(sums: Floats, j: int, u: float, least_spread: float) -> tuple[float, float]:
    """The value at `u` of window j's line, and the leverage there of a weight of 1."""
    share = 1 / sums[0, j]
    centre = sums[1, j] * share
    spread = sums[2, j] - centre * sums[1, j]
    pull = (u - centre) / spread if spread > least_spread else 0.0
    value = sums[3, j] * share + pull * (sums[4, j] - centre * sums[3, j])
    return value, share + pull * (u - centre)


@kernel
def _running_lines(
    x: Floats,
    y: Floats,
    w: Floats,
    size: int,
    lead: int,
    least_spread: float,
    sums: Floats,
    values: Floats,
    leverages: Floats,
) -> None:
    """The weighted line through each `size` consecutive observations, at the one `lead` into it.

    The first and last windows also serve the observations beyond. `leverages` are for a weight of
    1. `sums` is 5 × `size`.
    """
    n = len(x)
    for block in range(0, n - size + 1, size):
        origin, count = x[block + size - 1], min(size, n - size + 1 - block)
        _window_sums(x[block:], y[block:], w[block:], size, count, sums)
        at, own, unit = x[block + lead :], values[block + lead :], leverages[block + lead :]
        for j in range(min(count, len(at))):
            own[j], unit[j] = _line_at(sums, j, at[j] - origin, least_spread)
        for i in range(min(lead, n) if block == 0 else 0):
            values[i], leverages[i] = _line_at(sums, block, x[i] - origin, least_spread)
        for j in range(count, len(at) if block + count + size > n else 0):
            own[j], unit[j] = _line_at(sums, count - 1, at[j] - origin, least_spread)


@kernel
def _left_out_errors(y: Floats, w: Floats, values: Floats, leverages: Floats) -> None:
    """Turn the leverages into the absolute leave-one-out residuals."""
    undefined = 0
    for i in range(len(y)):
        left = 1 - w[i] * leverages[i]
        leverages[i] = abs(y[i] - values[i]) / left if left > 0 else -1.0
        undefined += not left > 0
    for i in range(len(y) if undefined else 0):  # apart, so that the first loop is vectorised
        if leverages[i] < 0:
            leverages[i] = leverages[i - 1] if i else 0.0


@kernel
def _average_ties(repeats: Ints, w: Floats, values: Floats) -> None:
    """Replace the values at tied x by their weighted mean. The row after each of `repeats` ties."""
    j = 0
    while j < len(repeats):
        start = last = repeats[j]
        weight, total = w[start], w[start] * values[start]
        while j < len(repeats) and repeats[j] == last:
            j, last = j + 1, last + 1
            weight, total = weight + w[last], total + w[last] * values[last]
        for i in range(start, last + 1 if weight > 0 else 0):
            values[i] = total / weight


@kernel
def _best_spans(small: Floats, middle: Floats, large: Floats, bass: float) -> None:
    """From each span's smoothed residuals, write the best span over those of the first."""
    for i in range(len(small)):
        least, span = small[i], _SMALL
        if middle[i] < least:
            least, span = middle[i], _MIDDLE
        if large[i] < least:
            least, span = large[i], _LARGE
        if bass > 0 and 0 < least < large[i]:
            span += (_LARGE - span) * math.exp((10 - bass) * math.log(max(1e-7, least / large[i])))
        small[i] = span


@kernel
def _blend(small: Floats, middle: Floats, large: Floats, spans: Floats) -> None:
    """Interpolate between the three smooths at `spans`, and write the result over them."""
    for i in range(len(spans)):
        excess = min(max(spans[i], _SMALL), _LARGE) - _MIDDLE
        upward = (large[i] - middle[i]) * (1 / (_LARGE - _MIDDLE))
        downward = (middle[i] - small[i]) * (1 / (_MIDDLE - _SMALL))
        spans[i] = middle[i] + excess * (upward if excess >= 0 else downward)
