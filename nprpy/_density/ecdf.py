"""`ecdf`, and the counting of values among sorted edges, which `hist` shares."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np
import pandas as pd

from nprpy._base.summaries import VectorSummary, quantile, summary
from nprpy._core import checks
from nprpy._core.coerce import require_same_times, to_floats, units_per_day
from nprpy._core.kernel import kernel
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, Ints
from nprpy._graphics.coordinates import name_of
from nprpy._graphics.device import current_panel
from nprpy._graphics.generics import lines, points
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import Par, mark_pars, with_defaults
from nprpy._graphics.shapes import abline
from nprpy._numerics.binning.grids import accumulate
from nprpy._numerics.search import count_below

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: With fewer values to look up, a plain search is quicker than making a table of the sample.
_WORTH_INDEXING = 100


class Edges(NamedTuple):
    """Sorted edges, with the number of them ahead of each slot. `index_edges` makes one.

    The slots are equal, and leave each value only the edges in its own to search: mostly none.
    """

    values: Floats
    low: float
    #: The number of slots to a unit.
    scale: float
    before: Ints

    def counts(self, x: Floats) -> Floats:
        """How many of `x` have no edge below them, how many have one, and so on."""

        def add(start: int, stop: int, counts: Floats) -> None:
            _count(x[start:stop], self.values, self.low, self.scale, self.before, counts)

        return accumulate(add, len(x), (len(self.values) + 1,), 1.5)

    def shares_up_to(self, x: Floats) -> Floats:
        """The share of the edges that are at most each of `x`; NaN where that is."""
        out = np.empty(len(x))

        def fill(start: int, stop: int) -> None:
            _share(x[start:stop], self.values, self.low, self.scale, self.before, out[start:stop])

        map_blocks(fill, len(x), cost_each=10)
        return out


def index_edges(edges: Floats, low: float, high: float, slots: int) -> Edges:
    """A table of so many `slots` from `low` to `high`. The first and last take what lies beyond."""
    scale = min(slots / (high - low or 1.0), 1e300)
    _index(edges, low, scale, before := np.zeros(slots + 1, np.int64))
    return Edges(edges, low, scale, before)


@kernel(inner=True, inline="always")
def _slot(value: float, low: float, scale: float, before: Ints) -> int:
    place, top = (value - low) * scale, len(before) - 2.0
    place = place if place > 0.0 else 0.0
    return int(place if place < top else top)


@kernel(inner=True, inline="always")
def _edges_below(value: float, slot: int, edges: Floats, before: Ints, inclusive: np.bool_) -> int:
    start, stop = before[np.uint64(slot)], before[np.uint64(slot + 1)]
    if start == stop:
        return int(start)
    return int(start + count_below(edges[start:stop], 0.0, value, inclusive))


@kernel
def _index(edges: Floats, low: float, scale: float, before: Ints) -> None:
    for edge in edges:
        before[_slot(edge, low, scale, before) + 1] += 1
    total = 0
    for j in range(len(before)):
        before[j] = total = total + before[j]


@kernel
def _count(x: Floats, edges: Floats, low: float, scale: float, before: Ints, out: Floats) -> None:
    for i in range(len(x)):
        rank = _edges_below(x[i], _slot(x[i], low, scale, before), edges, before, np.bool_(False))
        out[np.uint64(rank)] += 1.0


@kernel
def _share(x: Floats, edges: Floats, low: float, scale: float, before: Ints, out: Floats) -> None:
    for i in range(len(x)):
        rank = _edges_below(x[i], _slot(x[i], low, scale, before), edges, before, np.bool_(True))
        out[i] = rank / len(edges) if x[i] == x[i] else np.nan


class EcdfSummary(Result):
    """The summary of the distinct values of a sample."""

    count: int
    statistics: dict[str, float]

    def _report(self) -> str:
        table = VectorSummary(list(self.statistics.values()), self.statistics)
        return f"Empirical CDF:\t  {self.count} unique values with summary\n{table}"


class Ecdf(Result):
    """An empirical distribution function. Call it on numbers."""

    call: str
    _sorted: Floats
    _time_unit: int

    @lazy_field
    def _distinct(self) -> Floats:
        return self._sorted[np.r_[True, self._sorted[1:] != self._sorted[:-1]]]

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self._distinct, "y": self(self._distinct)})

    @overload
    def __call__(self, v: float) -> float: ...
    @overload
    def __call__(self, v: Sequence[float] | Array) -> Floats: ...
    @overload
    def __call__(self, v: Data) -> Floats | float: ...
    def __call__(self, v: Data) -> Floats | float:
        """The share of the sample at or below each value; a float for one number."""
        require_same_times(self._time_unit, v, "v")
        values = to_floats(v, "v")
        flat = checks.for_kernel(values.ravel())
        n = len(self._sorted)
        if len(flat) < max(_WORTH_INDEXING, n // 16):
            shares = np.where(np.isnan(flat), np.nan, self._sorted.searchsorted(flat, "right") / n)
        else:  # the slots leave out the tails, which would crowd the rest into few
            low, high = self._sorted.item(n // 50), self._sorted.item(-1 - n // 50)
            shares = index_edges(self._sorted, low, high, n).shares_up_to(flat)
        return shares.reshape(values.shape) if values.ndim else float(shares[0])

    @r_call("stats::knots.stepfun")
    def _knots(self) -> Floats:
        """The sorted distinct values."""
        return self._distinct.copy()

    def _quantile(self, probs: Data, **options: Any) -> Any:
        """The quantiles of the sample."""
        return quantile(self._sorted, probs, **options)

    @r_call("stats::summary.ecdf")
    def _summary(self) -> EcdfSummary:
        """The number of distinct values, and their summary."""
        table = summary(self._distinct)
        statistics = dict(zip(table.dimnames[0] or (), table.values.tolist(), strict=True))
        return EcdfSummary(count=len(self._distinct), statistics=statistics)

    def _report(self) -> str:
        knots = self._distinct
        shown = knots if len(knots) <= 5 else np.r_[knots[:3], knots[-2:]]
        cells = [f"{knot:6.5g}".replace("inf", "Inf") for knot in shown]
        cells[3:3] = [" ..."] * (len(knots) > 5)
        return f"Empirical CDF \nCall: {self.call}\n x[1:{len(knots)}] = {', '.join(cells)}"

    @r_call("stats::plot.ecdf", lacks=("xval", "col_points", "cex_points", "col_hor", "col_vert"))
    def _plot(
        self,
        *,
        verticals: bool = False,
        do_points: bool | None = None,
        col_01line: Data = "gray70",
        add: bool = False,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the steps.

        Parameters
        ----------
        verticals : bool
            Whether to join the steps.
        do_points : bool, optional
            Whether to mark where each begins: by default, if there are fewer than 1,000.
        col_01line : colour
            Of the dashed lines at 0 and 1.
        add : bool
            Whether to draw on the current panel.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        knots = self._distinct[np.isfinite(self._distinct)]
        if not len(knots):
            raise ValueError("the sample has no finite values to plot")
        if checks.flag(add, "add"):
            ax = current_panel(ax)
        else:
            margin = max(0.08 * np.ptp(knots), np.median(np.diff(knots))) if len(knots) > 1 else 1.0
            own = with_defaults(pars, main=self.call, xlab="x", ylab="Fn(x)")
            ax = new_panel((knots[0] - margin, knots[-1] + margin), (0, 1), ax=ax, **own)
            pars = mark_pars(pars)
        left, right = sorted(ax.get_xlim())
        starts, ends = np.r_[min(left, knots[0]), knots], np.r_[knots, max(right, knots[-1])]
        heights = np.asarray(self(np.r_[-np.inf, knots]))
        # Each step is followed by a gap, unless the verticals join it to the next.
        gaps = np.full((len(starts), 0 if checks.flag(verticals, "verticals") else 1), np.nan)
        x, y = np.c_[starts, ends, gaps].ravel(), np.c_[heights, heights, gaps].ravel()
        lines(x, y, ax=ax, **pars)
        if len(knots) < 1000 if do_points is None else checks.flag(do_points, "do_points"):
            points(knots, heights[1:], ax=ax, **with_defaults(pars, pch=19))
        abline(h=(0, 1), col=col_01line, lty=2, ax=ax)

    @r_call("stats::lines.stepfun")
    def _lines(self, **pars: Par) -> None:
        """Add the steps to the current panel. The arguments are those of the plot."""
        self._plot(add=True, **pars)


@r_call("stats::ecdf")
def ecdf(x: Data) -> Ecdf:
    """The empirical distribution function, as R's ``ecdf``.

    Parameters
    ----------
    x : array_like
        Missing values are left out.

    Returns
    -------
    Ecdf
        A function, which also has `knots`, `quantile`, `summary`, `plot` and `lines`.

    Examples
    --------
    >>> from nprpy import ecdf
    >>> ecdf([1, 2, 2, 5])([0, 2, 9]).tolist()
    [0.0, 0.75, 1.0]
    """
    values = checks.numeric_vector(x, "x", allow="any")
    if not np.isfinite(values).all():
        values = values[~np.isnan(values)]
    if not len(values):
        raise ValueError("'x' must have 1 or more values that are not missing")
    return Ecdf(
        call=f"ecdf({name_of(x, 'x')})", _sorted=np.sort(values), _time_unit=units_per_day(x)
    )
