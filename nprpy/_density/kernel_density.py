"""The exact kernel density estimate, and its bandwidth by least-squares cross-validation.

Ties send the score to −∞ as h → 0, so the search cannot rely on the global minimum.
"""

import functools
import math
import statistics
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.checks import new_points, variable_names
from nprpy._core.coerce import require_same_times, require_times_like, units_per_day
from nprpy._core.messages import progress, warn
from nprpy._core.printing import format_number, matrix_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, OrNone
from nprpy._density.exact_sums import Lumps, density_sums
from nprpy._density.kde import sums_on_grid
from nprpy._density.surfaces import contour_window, grid_frame, mass_levels, percentages
from nprpy._graphics.estimates import Par, Scores, add_curve, axis_names, plot_estimate
from nprpy._graphics.parameters import with_defaults
from nprpy._graphics.surfaces import contour
from nprpy._numerics.binning.bandwidths import cross_validated
from nprpy._numerics.binning.grids import GAUSSIAN_REACH
from nprpy._numerics.binning.sample import bulk, covering_axis, scan
from nprpy._numerics.sums.settings import (
    SHAPES,
    BandwidthSearch,
    bandwidth_matrix,
    candidates,
    extent,
    geometric_grid,
    relative_weights,
    shape_named,
    typical_spacing,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


# Between two mirrors, in widths of the support. The estimate is flat long before.
_WIDEST = 100
_MOST_DIMENSIONS = 200
_GRID_RATIO, _MOST_CANDIDATES = 1.2, 300
# How many steps of the grid are scored below the chosen bandwidth, to show the curve's shape.
_STEPS_BEYOND = 12
_LEAST_SIDE, _FRAME_POINTS = 121, 512


class KernelDensity(Result):
    """A kernel density estimate, which `predict` evaluates exactly."""

    #: A vector, or a matrix with a row per observation.
    x: Floats
    #: The bandwidth; None if it is a matrix, as it is when one is chosen for each column.
    h: float | OrNone
    H: Floats | OrNone
    kernel: str
    order: int
    lower: float | OrNone
    upper: float | OrNone
    #: The bandwidths that were tried, if there was a choice. With `H`, their geometric means.
    scores: Scores | OrNone
    weights: Floats | OrNone
    _x_names: tuple[str, ...] | None
    _time_unit: int

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"weights": None} | super()._migrated(state, version)

    @property
    def _design(self) -> Floats:
        return self.x.reshape(len(self.x), -1)

    @property
    def _mean_h(self) -> float | None:
        """`h`, or the geometric mean of the bandwidths that were chosen for the columns."""
        return self.h if self.scores is None else self.scores.best

    @functools.cached_property
    def _lumps(self) -> Lumps:
        matrix = self.H if self.h is None else None
        shape = SHAPES[self.kernel]
        return density_sums(
            self._design, shape, self.order, matrix, self.lower, self.upper, self.weights
        )

    def _values(self, points: Floats) -> Floats:
        return self._lumps.density(points, self.h or 1.0)

    @r_call()
    def _predict(self, newdata: Data | None = None, *, log: bool = False) -> Floats:
        """The estimate at some points.

        Parameters
        ----------
        newdata : array_like or data frame, optional
            The points; by default the observations.
        log : bool
            Whether to return its logarithm, which stays accurate where the estimate underflows.
        """
        d = self._design.shape[1]
        require_same_times(self._time_unit, newdata, "newdata")
        points = self._design if newdata is None else new_points(newdata, d, self._x_names)
        if checks.flag(log, "log"):
            return self._lumps.log_density(points, self.h or 1.0)
        return self._values(points)

    @r_call()
    def _fitted(self) -> Floats:
        """The estimate at each observation."""
        return self._values(self._design)

    def _cv_score(self) -> float:
        if self._lumps.columns.shape[1] < 2:
            raise ValueError("cross-validation needs at least 2 observations, but 'x' has 1")
        h = self.h or 1.0
        return float(self._lumps.scaled_cv(h) * np.exp(-self._lumps.log_volume(h)))

    def _corners(self) -> Floats:
        """Those of the box in which the estimate is worth drawing."""
        h = np.sqrt(self.H.diagonal()) if self.H is not None else self.h or 1.0
        margin = min(SHAPES[self.kernel].reach, 3) * h
        box = np.array([self._design.min(axis=0) - margin, self._design.max(axis=0) + margin])
        return np.asarray(box.clip(self._lumps.lower, self._lumps.upper))

    def _surface(self) -> tuple[list[Floats], Floats]:
        """The axes of a grid that resolves an estimate on a plane, and its heights there."""
        h = np.sqrt(self.H.diagonal()) if self.H is not None else np.full(2, self.h)
        axes = []
        for column, width, (low, high) in zip(self._design.T, h, self._corners().T, strict=True):
            axis = covering_axis(column, width / SHAPES[self.kernel].stretch, low, high)
            if len(axis) < _LEAST_SIDE:
                axis = np.interp(np.linspace(0, len(axis) - 1, _LEAST_SIDE), range(len(axis)), axis)
            axes.append(axis)
        if self.kernel == "gaussian" and self.order == 2:  # a sum by boxes is many times faster
            matrix = np.diag(h * h) if self.H is None else self.H
            masses = np.ones(len(self.x)) if self.weights is None else self.weights
            masses = masses / masses.max()
            sums = sums_on_grid(self.x.copy(), masses, matrix, axes, GAUSSIAN_REACH * h)
            volume = math.tau * np.linalg.cholesky(matrix).diagonal().prod()
            return axes, sums / masses.sum() / volume
        mesh = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        return axes, self._values(mesh.reshape(-1, 2)).reshape(mesh.shape[:2])

    def _as_frame(self) -> pd.DataFrame:
        """The estimate on a grid; in more than two dimensions, at the observations."""
        d = self._design.shape[1]
        names = [*axis_names(self._x_names, d), "density"]
        if d == 2:
            return grid_frame(*self._surface(), names)
        at = self._design
        if d == 1:
            low, high = self._corners()[:, 0]
            sd = (self.h or 1.0) / SHAPES[self.kernel].stretch
            even = high - low < _FRAME_POINTS * sd / 2
            axis = np.linspace(low, high, _FRAME_POINTS)
            at = (axis if even else covering_axis(self.x, sd, low, high))[:, None]
        return pd.DataFrame(np.column_stack([at, self._values(at)]), columns=names)

    def _summary(self) -> "KernelDensity":
        return self

    def _update(self, **changes: Any) -> "KernelDensity":
        """Estimate again with other arguments. A bandwidth that was chosen is chosen afresh."""
        given = {name: self[name] for name in ("x", "kernel", "order", "lower", "upper", "weights")}
        if self.scores is None and not {"h", "H"} & changes.keys():
            given |= {"H": self.H} if self.h is None else {"h": self.h}
        fit = kernel_density(**given | changes)
        labels = {"_x_names": self._x_names, "_time_unit": self._time_unit}
        return fit if "x" in changes else fit._replace(**labels)

    @r_call()
    def _plot(
        self, *, cont: Data | None = None, add: bool = False, ax: "Axes | None" = None, **pars: Par
    ) -> None:
        """Draw the estimate as a curve, or as contours in two dimensions.

        Parameters
        ----------
        cont : array_like, optional
            The percentages of the estimate's mass that the contours hold: by default 25, 50, 75
            and 95.
        add : bool
            Whether to draw on the current panel.
        ax : matplotlib axes, optional
        **pars
            Arguments of `plot`, or of `contour`.
        """
        labels = (*axis_names(self._x_names, d := self._design.shape[1]), "Density")
        add = checks.flag(add, "add")
        if d == 2:
            percents = percentages((25, 50, 75, 95) if cont is None else cont)
            axes, heights = self._surface()
            levels = mass_levels(axes, heights, percents / 100)
            own = with_defaults(pars, labels=[f"{percent:g}%" for percent in percents], labcex=0.8)
            if not add:
                xlim, ylim = contour_window(axes, heights, levels.min(initial=heights.max()))
                own = with_defaults(own, xlab=labels[0], ylab=labels[1], xlim=xlim, ylim=ylim)
            contour(axes[0], axes[1], heights, levels=levels, add=add, ax=ax, **own)
        elif cont is not None:
            raise TypeError(f"'cont' is for an estimate in two dimensions, but this has {d}")
        elif add:
            self._lines(ax=ax, **pars)
        else:
            plot_estimate(
                self._values, self._design, None, labels, ax, pars, self._corners(), self._time_unit
            )

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the curve to a plot. The arguments are those of `lines`."""
        add_curve(self._values, self._corners(), ax, pars, self._time_unit)

    def _report(self) -> str:
        n, d = self._design.shape
        lines = [
            f"Kernel density estimate, {self.kernel} kernel" + " of order 4" * (self.order == 4)
        ]
        lines.append(
            f"Observations: {n}"
            + f", in {d} dimensions" * (d > 1)
            + ", weighted" * (self.weights is not None)
        )
        if self.H is not None and self.scores is not None:
            each = ", ".join(format_number(h, 4) for h in np.sqrt(self.H.diagonal()))
            lines.append(f"Bandwidths: {each} (by CV)")
        elif self.h is None:
            assert self.H is not None
            lines.append(f"Bandwidth matrix:\n{matrix_text(self.H, digits=4)}")
        else:
            chosen = self.scores is not None and self.h in self.scores.h
            lines.append(f"Bandwidth: h = {format_number(self.h, 4)}" + " (by CV)" * chosen)
        if ends := [format_number(end) for end in (self.lower, self.upper) if end is not None]:
            lines.append(f"Mirrored at {' and '.join(ends)}")
        return "\n".join(lines)


@r_call()
def kernel_density(
    x: Data,
    h: Data | None = None,
    kernel: str = "gaussian",
    order: int = 2,
    lower: float | None = None,
    upper: float | None = None,
    *,
    H: Data | None = None,
    weights: Data | None = None,
) -> KernelDensity:
    """The kernel density estimate Σ K((x − Xᵢ)/h)/(nh), without the binning of `density`.

    Parameters
    ----------
    x : array_like
        A vector, or a matrix with a row per observation.
    h : float or array_like, optional
        The bandwidth. Given several, the best by cross-validation is used; left out, it is the
        largest local minimiser of the score. Several columns then get one each, in proportion to
        their spreads, and the fit holds their squares on the diagonal of ``H``.
    kernel : {"gaussian", "boxcar", "epanechnikov", "tricube"}
        All but the Gaussian vanish at distance `h`. In several dimensions the kernel is radial,
        and rescaled to integrate to 1.
    order : {2, 4}
        4 is the kernel ½(d + 2 − ‖u‖²)φ(u), which has less bias and can go negative.
    lower, upper : float, optional
        Ends of the support of a vector `x`. The estimate is mirrored in them, and is 0 beyond.
    H : array_like, optional
        A positive definite bandwidth matrix in the place of `h`, which stands for h²I.
    weights : array_like, optional
        The mass of each observation, in the estimate and in the choice of `h`. Only their ratios
        matter, and a zero leaves an observation out.

    Returns
    -------
    KernelDensity
        With ``h``, and ``scores`` (``h`` and ``values``) if there was a choice. `predict`,
        `cv_score`, `plot` and `lines` take it.

    Notes
    -----
    Ties send the score to −∞ as h → 0. So if tied data make the narrowest candidate the best, the
    largest local minimiser among the candidates is used. If the search finds no local minimum,
    the bandwidth comes from `bw_ucv`, which discounts ties and rounding.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 6. Springer.

    Examples
    --------
    >>> from nprpy import data, kernel_density
    >>> kernel_density(data("faithful").waiting)
    Kernel density estimate, gaussian kernel
    Observations: 272
    Bandwidth: h = 2.639 (by CV)
    """
    shape = shape_named(kernel)
    values = checks.numeric_matrix(x, "x", copy=True)
    if not values.size:
        raise ValueError("'x' has no observations")
    if (d := values.shape[1]) > _MOST_DIMENSIONS:
        raise ValueError(f"'x' has {d} columns, and the limit is {_MOST_DIMENSIONS}")
    if weights is not None:
        weights = checks.prior_weights(weights, len(values))
        relative_weights(weights)  # too wide a range should raise now
    used = values if weights is None else values[weights > 0]
    extent(used)
    if (order := checks.integer(order, "order")) not in (2, 4):
        raise ValueError(f"'order' must be 2 or 4, but is {order}")
    if order == 4 and shape.profile is not None:
        raise ValueError(f"'order' 4 needs the gaussian 'kernel', not {shape.name!r}")
    require_times_like(x, lower=lower, upper=upper)
    lower, upper = _support(used, lower, upper)
    matrix = None if H is None else bandwidth_matrix(H, h, d)
    if matrix is not None and d == 1:
        h = math.sqrt(matrix[0, 0])
    given = None if h is None else candidates(h)
    if given is not None and lower is not None and upper is not None:
        checks.number(given.max(), "h", at_most=_WIDEST * (upper - lower))

    bandwidth, scores = None, None
    if given is not None and len(given) == 1:
        bandwidth = float(given[0])
    elif matrix is None and given is None and d > 1:
        spreads = _relative_spreads(used)
        lumps = density_sums((values - used[0]) / spreads, shape, order, weights=weights)
        scores = choose_bandwidth(lumps, None)
        matrix = np.diag(np.square(scores.best * spreads))
    elif matrix is None:
        lumps = density_sums(values, shape, order, None, lower, upper, weights)
        scores = choose_bandwidth(lumps, given)
        bandwidth = scores.best
    return KernelDensity(
        x=values[:, 0] if d == 1 else values,
        h=bandwidth,
        H=matrix,
        kernel=shape.name,
        order=order,
        lower=lower,
        upper=upper,
        scores=scores,
        weights=weights,
        _time_unit=units_per_day(x),
        _x_names=variable_names(x),
    )


def _relative_spreads(x: Floats) -> Floats:
    """The columns' standard deviations without far outliers, over their geometric mean."""
    samples = [scan(column) for column in x.T.copy()]
    logs = np.array([math.log(bulk(s).sd()) if s.low < s.high else np.nan for s in samples])
    if np.isnan(logs).all():
        return np.ones(len(logs))
    return np.asarray(np.exp(np.nan_to_num(logs - np.nanmean(logs))))


def _support(
    x: Floats, lower: float | None, upper: float | None
) -> tuple[float | None, float | None]:
    """The finite ends of the support, which must hold the data."""
    if lower is None and upper is None:
        return None, None
    if x.shape[1] > 1:
        raise ValueError("'lower' and 'upper' need a vector 'x', but it has several columns")
    low = -math.inf if lower is None else checks.number(lower, "lower", allow_inf=True)
    high = math.inf if upper is None else checks.number(upper, "upper", allow_inf=True)
    if low >= high:
        raise ValueError(f"'lower' must be below 'upper', but they are {low:g} and {high:g}")
    if x.min() < low:
        raise ValueError(f"'x' has the value {x.min():g}, which is below 'lower', {low:g}")
    if x.max() > high:
        raise ValueError(f"'x' has the value {x.max():g}, which is above 'upper', {high:g}")
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None


def choose_bandwidth(lumps: Lumps, given: Floats | None) -> Scores:
    """The scores of the `given` bandwidths, or of a search, and the best of them."""
    x = lumps.columns.T
    n, d = x.shape
    distinct = np.unique(x, axis=0) if d > 1 else x[np.diff(x[:, 0], prepend=-np.inf) > 0]
    if len(distinct) < 2:
        raise ValueError("'h' cannot be chosen, because all values of 'x' are the same")
    unit = extent(x)  # scores are compared in these units, where they cannot overflow
    search = BandwidthSearch(lambda h: lumps.scaled_cv(h) * _power(unit / h, d))
    if given is None:
        best = _largest_local_minimiser(search, lumps, typical_spacing(distinct), unit)
        tried, values = search.curve()
    else:
        tried, values = given, search.over(given)
        grid, scores = search.curve()
        dips = _dips(scores)
        best = float(grid[scores.argmin()])
        if len(distinct) < n and best == grid[0] and dips:
            best = float(grid[dips[-1]])
    return Scores(h=tried, values=values * _power(1 / unit, d), best=best, criterion="cv")


def _power(base: float, d: int) -> float:
    return math.prod([base] * d)  # overflows to infinity, where ** would raise


def _dips(scores: Floats) -> list[int]:
    """The positions of the local minima."""
    inner = scores[1:-1]
    return [int(j) + 1 for j in np.flatnonzero((inner <= scores[:-2]) & (inner < scores[2:]))]


def _largest_local_minimiser(
    search: BandwidthSearch, lumps: Lumps, spacing: float, unit: float
) -> float:
    stretch = lumps.shape.stretch * (1.5 if lumps.order == 4 else 1.0)
    width = lumps.upper - lumps.lower
    widest = min(2 * stretch * unit, width)
    grid = geometric_grid(stretch * spacing / 4, widest, _GRID_RATIO, _MOST_CANDIDATES)
    best, scores = 0, np.full(len(grid), np.nan)
    for j in progress(range(len(grid) - 1, -1, -1), "bandwidths"):
        scores[j] = search(float(grid[j]))
        if best and j <= best - _STEPS_BEYOND:
            break
        if not best and j + 2 < len(grid) and scores[j] >= scores[j + 1] < scores[j + 2]:
            best = j + 1
    # Between two mirrors the score levels off, at that of the uniform density.
    if widest == width and scores[-1] <= scores[best or -2]:
        if not best:
            warn("the CV score has no local minimum: it falls as h grows, so the widest h is used")
        return widest
    if best:
        return search.refine(grid, best)
    return min(stretch * _despite_ties(lumps), widest)


def _despite_ties(lumps: Lumps) -> float:
    """A Gaussian bandwidth from `bw_ucv` of each column, which discounts ties and rounding."""
    (d, n), (total, own, _) = lumps.columns.shape, lumps.mass_totals()
    samples = [scan(column) for column in lumps.columns if np.ptp(column)]
    each = [cross_validated(sample, "unbiased", warns=False) for sample in samples]
    # The normal reference rule carries it to d dimensions and to Kish's effective sample size.
    factor = (4 * own / (d + 2) / total**2) ** (1 / (d + 4)) / (4 / 3 / n) ** 0.2
    return float(statistics.geometric_mean(each) * factor)
