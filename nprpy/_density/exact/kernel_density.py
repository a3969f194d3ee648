"""The exact kernel density estimate."""

import functools
import math
from typing import TYPE_CHECKING, Any

import numpy as np

from nprpy._core import checks
from nprpy._core.points import new_points, variable_names
from nprpy._core.printing import format_number, matrix_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.times import require_same_times, require_times_like, units_per_day
from nprpy._core.types import Data, Floats
from nprpy._density.exact.choice import choose_bandwidth
from nprpy._density.exact.sums import Lumps, density_sums
from nprpy._graphics.estimates import Par, Scores, add_curve, axis_names, plot_estimate
from nprpy._numerics.sums.bandwidth import bandwidth_matrix, candidates, extent
from nprpy._numerics.sums.shapes import SHAPES, shape_named
from nprpy._numerics.sums.weights import relative_weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Between two mirrors, in widths of the support. The estimate is flat long before.
_WIDEST = 100
_MOST_DIMENSIONS = 200


class KernelDensity(Result):
    """A kernel density estimate, which `predict` evaluates exactly."""

    #: A vector, or a matrix with a row per observation.
    x: Floats
    #: The bandwidth; None if it is a matrix.
    h: float | None
    H: Floats | None
    kernel: str
    order: int
    lower: float | None
    upper: float | None
    #: The bandwidths that were tried, if there was a choice.
    scores: Scores | None
    weights: Floats | None
    _x_names: tuple[str, ...] | None
    _time_unit: int

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"weights": None} | super()._migrated(state, version)

    @property
    def _design(self) -> Floats:
        return self.x.reshape(len(self.x), -1)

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

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the estimate as a curve, or as contours in two dimensions.

        Parameters
        ----------
        ax : matplotlib axes, optional
        **pars
            Arguments of `plot`.
        """
        labels = (*axis_names(self._x_names, self._design.shape[1]), "Density")
        plot_estimate(self._values, self._design, None, labels, ax, pars, self._corners())

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the curve to a plot. The arguments are those of `lines`."""
        add_curve(self._values, self._corners(), ax, pars)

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
        if self.h is None:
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
        largest local minimiser of the score.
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
    largest local minimiser among the candidates is used. If the search finds no local minimum it
    warns, and falls back on the normal reference rule.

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


def _support(x: Floats, lower: Data, upper: Data) -> tuple[float | None, float | None]:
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
