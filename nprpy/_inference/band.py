"""A band around an estimate, and the multiple of the standard error that gives it its coverage."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy

from nprpy._core.coerce import with_times
from nprpy._core.printing import format_number, html_table, matrix_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.smoother import Smoother
from nprpy._core.types import Floats
from nprpy._graphics.estimates import Par, add_band, plot_band
from nprpy._graphics.parameters import with_defaults
from nprpy._inference.smoother import as_given, axis_labels, frame_at, time_unit
from nprpy._numerics.tube import tube_critical_value

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_METHODS = {"tube": "the tube formula", "sidak": "Šidák's inequality"}
_PRINTED_ROWS = 10


class Band(Result):
    """``fit ± crit * se`` at the points `x`; for a probability, limits that stay within [0, 1]."""

    #: A vector, or a matrix if there are several predictors.
    x: Floats
    fit: Floats
    se: Floats
    crit: float
    lower: Floats
    upper: Floats
    level: float
    #: Where `crit` comes from: "pointwise", "tube", "sidak" or "simulation".
    method: str
    #: "confidence" or "credible".
    kind: str
    #: The observations, if there is one predictor, and the names of the predictors and response.
    _data: tuple[Floats, Floats] | None
    _labels: tuple[str, ...]
    _time_unit: int = 0

    @property
    def simultaneous(self) -> bool:
        """Whether the band holds at all its points together."""
        return self.method != "pointwise"

    def _curves(self) -> Floats:
        """Rows of x, the fit and the two limits. Several predictors are put in the fit's order."""
        single = self.x.ndim == 1
        order = np.argsort(self.x if single else self.fit)
        along = self.x[order] if single else np.arange(1.0, len(order) + 1)
        return np.array([along, self.fit[order], self.lower[order], self.upper[order]])

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the shaded band, the fit and the data.

        With several predictors the points are drawn in order of their fitted values.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Arguments of `plot`. ``col``, ``lty`` and ``lwd`` apply to the fit.
        """
        xlab = self._labels[0] if self.x.ndim == 1 else "Points, in order of the fit"
        plot_band(
            self._curves(),
            self._data,
            ax,
            with_defaults(pars, xlab=xlab, ylab=self._labels[-1]),
            self._time_unit,
        )

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the two limits to a plot, dashed by default. The arguments are those of `lines`."""
        add_band(self._curves(), ax, pars, self._time_unit)

    def _as_frame(self) -> pd.DataFrame:
        limits = {"lower": self.lower, "upper": self.upper}
        table = frame_at(self.x, self._labels[:-1], fit=self.fit, se=self.se, **limits)
        return with_times(table, self._time_unit)

    def _heading(self) -> str:
        scope = "simultaneous" if self.simultaneous else "pointwise"
        source = f", by {_METHODS.get(self.method, self.method)}" if self.simultaneous else ""
        return (
            f"{format_number(100 * self.level)}% {scope} {self.kind} band\n"
            f"Critical value: {format_number(self.crit, 4)}{source}"
        )

    def _repr_html_(self) -> str:
        return html_table(self._as_frame(), self._heading())

    def _report(self) -> str:
        columns = (self.x, self.fit, self.se, self.lower, self.upper)
        table = np.column_stack([column[:_PRINTED_ROWS] for column in columns])
        lines = [
            self._heading(),
            matrix_text(table, None, (*self._labels[:-1], "fit", "se", "lower", "upper"), digits=4),
        ]
        if (more := len(self.fit) - _PRINTED_ROWS) > 0:
            lines.append(f"... and {more} more")
        return "\n".join(lines)


def make_band(
    fit: object,
    smoother: Smoother,
    points: Floats,
    values: Floats,
    se: Floats,
    crit: float,
    *,
    level: float,
    method: str,
    kind: str = "confidence",
    deriv: int = 0,
) -> Band:
    """The band ``values ± crit * se`` of a fit and its smoother, at an m × d matrix of points."""
    *predictors, response = axis_labels(fit, smoother)
    half = crit * se
    return Band(
        x=as_given(points),
        fit=values,
        se=se,
        crit=crit,
        lower=values - half,
        upper=np.add(values, half, out=half),
        level=level,
        method=method,
        kind=kind,
        _data=(smoother.x[:, 0], smoother.y) if points.shape[1] == 1 and not deriv else None,
        _labels=(*predictors, ("", "Slope of ", "Second derivative of ")[deriv] + response),
        _time_unit=time_unit(fit) if points.shape[1] == 1 else 0,
    )


# Small samples have larger corners, and their rows are cheap.
_FIRST_ARCS, _FIRST_ARCS_IF_SMALL, _SMALL_SAMPLE = 48, 128, 5000
# In radians. Dividing a smooth arc lengthens it by a small multiple of its cube; one that grows
# more hides a corner, and is divided again.
_LONGEST_ARC = 0.3
_GROWTH, _NEGLIGIBLE = 0.2, 3e-6
# Corners are followed only for so many divisions, and while their number times n is this small.
# Windows of nearest neighbours have one at every observation, too fine to matter to the coverage.
_CORNER_DIVISIONS, _CORNER_BUDGET = 7, 600_000
# A turn that is not resolved after so many divisions, or within so many arcs, is a jump.
_MOST_DIVISIONS, _MOST_ARCS = 14, 2_000_000


def pointwise_value(alpha: float, df: float) -> float:
    """The c with P(|t| > c) = `alpha`."""
    if df == math.inf:
        return -float(scipy.special.ndtri(alpha / 2))
    return -float(scipy.special.stdtrit(df, alpha / 2))


def tube_value(length: float, level: float, df: float) -> float:
    """The c that holds along a path of the given length."""
    crit = tube_critical_value((length, 1.0), 1, level, df)
    return math.inf if math.isnan(crit) else crit  # next to no degrees of freedom


def sidak_value(count: int, level: float, df: float) -> float:
    """The c that holds at `count` points together, however they are correlated."""
    return pointwise_value(-math.expm1(math.log(level) / max(count, 1)), df)


def path_length(variances: Floats, covariances: Floats) -> float:
    """κ₀ through a row of estimates, from their variances and the covariances of neighbours."""
    deviations = np.sqrt(variances)
    with np.errstate(invalid="ignore", divide="ignore"):
        cosines = np.abs(covariances / deviations[1:] / deviations[:-1])
    # Across a point with no estimate, the path is taken to turn as far as it can.
    return float(np.arccos(np.nan_to_num(cosines).clip(max=1)).sum())


def curve_length(smoother: Smoother, noise: Floats) -> float | None:
    """κ₀, the length of the path of σ·ℓ(x) on the unit sphere; None if there is no such path.

    The angle between two of its points is the arc cosine of the correlation of their estimates.
    Arcs are divided until they are short and straight, so effort goes where the fit is flexible.
    """
    if smoother.x.shape[1] != 1 or not smoother.continuous:
        return None
    low, high = smoother.interval()
    starts, stops = np.array([low]), np.array([high])
    parts = np.array([_FIRST_ARCS_IF_SMALL if len(noise) <= _SMALL_SAMPLE else _FIRST_ARCS])
    angles, length = np.array([np.inf]), 0.0
    for division in range(_MOST_DIVISIONS):
        # Each arc's parts + 1 points, in a row. The step from one arc to the next is not used.
        firsts = np.cumsum(parts + 1) - (parts + 1)
        arc = np.repeat(np.arange(len(parts)), parts + 1)
        step = np.arange(len(arc)) - firsts[arc]
        points = np.minimum(starts[arc] + (stops - starts)[arc] * (step / parts[arc]), stops[arc])
        within = step[1:] > 0
        # A band is two-sided, so a row and its negative are the same point.
        cosines = np.abs(smoother.correlations(points[:, None], noise))
        pieces = np.where(within, np.arccos(np.minimum(cosines, 1)), 0.0)
        if np.isnan(pieces).any():
            return None
        sums = np.add.reduceat(pieces, firsts)
        done = (angles <= _LONGEST_ARC) & (sums <= 2 * _LONGEST_ARC)
        corners = done & (sums > angles + _GROWTH * angles**3 + _NEGLIGIBLE)
        if division < _CORNER_DIVISIONS and corners.sum() * len(noise) <= _CORNER_BUDGET:
            done &= ~corners
        # An inscribed path falls short in proportion to the square of its steps.
        length += (sums[done] + (sums - angles)[done] / (parts[done] ** 2 - 1)).sum()
        pending = np.flatnonzero(within & ~done[arc[1:]])
        if not len(pending):
            return float(length)
        starts, stops, angles = points[pending], points[pending + 1], pieces[pending]
        parts = np.maximum(np.ceil(1.3 * angles / _LONGEST_ARC), 2).astype(np.int64)
        if parts.sum() > _MOST_ARCS:
            break
    return None
