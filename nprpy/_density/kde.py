"""ks's `kde`: a normal kernel with a full covariance matrix, in any dimension."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._core import checks, limits
from nprpy._core.checks import new_points
from nprpy._core.coerce import column_names, require_same_times, require_times_like, units_per_day
from nprpy._core.named import NamedArray
from nprpy._core.printing import format_number, matrix_text
from nprpy._core.result import Result, lazy_field, read_only
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Array, Data, Floats, OrNone
from nprpy._density.kernels import add_normal_boxes, interpolate
from nprpy._density.plug_in import Hpi, hpi
from nprpy._density.surfaces import grid_frame, grid_text, percentages
from nprpy._graphics.coordinates import name_of
from nprpy._graphics.generics import lines
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.perspective import persp
from nprpy._graphics.series import plot_default
from nprpy._graphics.surfaces import contour, image
from nprpy._numerics.binning.grids import GAUSSIAN_REACH, accumulate, grid_size, grid_step
from nprpy._numerics.binning.sample import covering_axis, steps_over
from nprpy._numerics.selection import quantiles
from nprpy._numerics.sums.radial import normal_sums
from nprpy._numerics.sums.settings import bandwidth_matrix, whiten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GRID_SIZES = {1: 401, 2: 151, 3: 51}
_R_NAMES = (
    *("x", "eval.points", "estimate", "h", "H", "gridtype", "gridded", "binned", "names", "w"),
    *("type", "cont"),
)
_DISPLAYS = ("slice", "image", "persp")
#: The colours of a surface in perspective, from the floor to the peak.
_RELIEF = (
    *("#E2E6BD", "#E9DC9E", "#EDCD81", "#EEBB6C", "#ECA860", "#E7935D"),
    *("#DF7E60", "#D46863", "#C75263", "#B63D5E", "#A32551", "#8E063B"),
)


class Kde(Result):
    """A normal kernel density estimate, on a grid or at given points."""

    x: Floats
    #: The points; or the grid, as a list of its axes unless there is only one.
    eval_points: Any
    estimate: Floats
    #: The kernel's covariance matrix, or in one dimension its variance.
    H: Any
    gridded: bool
    binned: bool
    names: Array
    w: Floats
    type: str

    def _set_state(self, state: dict[str, Any]) -> None:
        super()._set_state(state)
        if isinstance(self.eval_points, list):
            self.eval_points[:] = map(read_only, self.eval_points)

    @property
    def h(self) -> float | OrNone:
        """The kernel's standard deviation, in one dimension."""
        return math.sqrt(self.H) if self.x.ndim == 1 else None

    @property
    def gridtype(self) -> Array | OrNone:
        """The kind of each axis of the grid."""
        return np.full(len(self.names), "linear", dtype=object) if self.gridded else None

    @lazy_field
    def cont(self) -> NamedArray | OrNone:
        """The percentiles, from 99 down to 1, of the grid's values at the data."""
        if not self.gridded:
            return None
        percents = range(99, 0, -1)
        levels = quantiles(self._predict(x=self.x), [percent / 100 for percent in percents])
        return NamedArray(levels, [f"{percent}%" for percent in percents])

    def _names(self) -> tuple[str, ...]:
        absent = ("h",) * (self.x.ndim > 1) + ("gridtype", "cont") * (not self.gridded)
        return tuple(name for name in _R_NAMES if name not in absent)

    def _axes(self) -> list[Floats]:
        if not self.gridded:
            raise ValueError("this needs an estimate on a grid: call kde without 'eval_points'")
        return list(self.eval_points) if self.x.ndim > 1 else [self.eval_points]

    def _points(self, x: Data) -> Floats:
        return new_points(x, len(self.names), tuple(self.names))

    def _report(self) -> str:
        if self.x.ndim == 1:
            bandwidth = f"Bandwidth: h = {format_number(math.sqrt(self.H), 4)}"
        else:
            bandwidth = f"Bandwidth matrix:\n{matrix_text(self.H, digits=4)}"
        if self.gridded:
            values = grid_text(self._axes(), self.estimate, [*self.names, "estimate"])
        else:
            values = grid_text([], self.estimate, ["estimate"]) if self.estimate.size else ""
        return f"Kernel density estimate\nObservations: {len(self.x)}\n{bandwidth}\n{values}"

    def _summary(self) -> "Kde":
        return self

    def _as_frame(self) -> pd.DataFrame:
        names = [*self.names, "estimate"]
        if self.gridded:
            return grid_frame(self._axes(), self.estimate, names)
        return pd.DataFrame(np.column_stack([self.eval_points, self.estimate]), columns=names)

    def _update(self, **changes: Any) -> "Kde":
        """Estimate again. The bandwidth, weights, and points or size of the grid carry over."""
        given: dict[str, Any] = {"eval_points": self.eval_points}
        if self.gridded:
            given = {"gridsize": self.estimate.shape}
        if "x" in changes:
            return kde(**given | ({} if "h" in changes else {"H": self.H}) | changes)
        given |= {"x": self.x, "w": self.w, "H": None if "h" in changes else self.H}
        new = kde(**given | changes)
        return self._replace(**new._state() | {"names": self.names})

    @r_call("ks::predict.kde", lacks={"zero_flag": True}, refuses={"newdata": "write x="})
    def _predict(self, x: Data) -> Floats:
        """The grid's values, interpolated linearly along each axis; 0 outside the grid.

        Parameters
        ----------
        x : array_like
            The points, one to a row.
        """
        axes = self._axes()
        points, values = self._points(x), self.estimate.flatten()
        sizes, ends = np.array(self.estimate.shape), np.array([axis[[0, -1]] for axis in axes])
        if any(np.ptp(steps := np.diff(axis)) > 1e-6 * steps[0] for axis in axes):
            places = [
                np.interp(column, axis, np.linspace(low, high, len(axis)), -np.inf, np.inf)
                for column, axis, (low, high) in zip(points.T, axes, ends, strict=True)
            ]
            points = np.column_stack(places)
        out, scratch_shape = np.empty(len(points)), (len(axes) + 3, 256)
        map_blocks(
            lambda a, b: interpolate(
                values, sizes, ends, points[a:b], np.empty(scratch_shape), out[a:b]
            ),
            len(points),
            cost_each=2 * 2 ** len(axes),
        )
        return out

    @r_call(
        "ks::plot.kde",
        lacks={"drawpoints": False, "abs_cont": ..., "approx_cont": True, "col_fun": ...},
    )
    def _plot(
        self,
        display: str = "slice",
        cont: Data = (25, 50, 75),
        *,
        add: bool = False,
        thin: int = 3,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> Any:
        """Draw the curve, or in two dimensions the surface.

        Parameters
        ----------
        display : {"slice", "image", "persp"}
        cont : array_like
            The percentages of the data that the contours of ``"slice"`` enclose.
        add : bool
            Whether to draw on the current panel.
        thin : int
            ``"persp"`` draws one grid line in so many.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters, and the arguments of `contour`, `image` or `persp`.
        """
        axes, display = self._axes(), checks.option(display, "display", _DISPLAYS)
        if len(axes) > 2:
            raise NotImplementedError("plot() of a kde is implemented in one and two dimensions")
        if not checks.flag(add, "add"):
            pars = with_defaults(
                pars, xlab=self.names[0], ylab=(*self.names, "Density function")[1]
            )
        if len(axes) == 1:
            pars = with_defaults(pars, type="l", ax=ax)
            (lines if add else plot_default)(axes[0], self.estimate, **pars)
            return None
        if display == "persp":
            if add:
                raise TypeError("'add' has no effect on display='persp'")
            stride = min(checks.integer(thin, "thin", at_least=1), min(self.estimate.shape) - 1)
            z = self.estimate[::stride, ::stride]
            heights = (z[1:, 1:] + z[1:, :-1] + z[:-1, 1:] + z[:-1, :-1]).ravel("F")
            cuts = np.linspace(0, heights.max(), len(_RELIEF) + 1)[1:-1]
            colours = np.take(_RELIEF, cuts.searchsorted(heights))
            own = with_defaults(pars, theta=-30, phi=40, d=4, zlab="Density function")
            own = with_defaults(own, col=colours, ticktype="detailed", lwd=0.5)
            return persp(axes[0][::stride], axes[1][::stride], z, ax=ax, **own)
        if display == "image":
            return image(axes[0], axes[1], self.estimate, add=add, ax=ax, **pars)
        percents = percentages(cont)
        own = with_defaults(pars, labels=percents, labcex=1)
        levels = quantiles(self._predict(x=self.x), (1 - percents / 100).tolist())
        return contour(axes[0], axes[1], self.estimate, levels=levels, add=add, ax=ax, **own)


class KdeOfTimes(Kde):
    """A `Kde` of dates or of timestamps, which must not be read at the other kind."""

    _time_unit: int

    def _points(self, x: Data) -> Floats:
        require_same_times(self._time_unit, x, "x")
        return super()._points(x)


@r_call(
    "ks::kde",
    lacks={
        **dict.fromkeys(("bgridsize", "adj_positive"), ...),
        "gridtype": "linear",
        **dict.fromkeys(("positive", "unit_interval", "density", "verbose"), False),
        "approx_cont": True,
    },
)
def kde(
    x: Data,
    H: Data | None = None,
    h: float | None = None,
    gridsize: Data | None = None,
    *,
    xmin: Data | None = None,
    xmax: Data | None = None,
    supp: float = 3.7,
    eval_points: Data | None = None,
    binned: bool = False,
    w: Data | None = None,
    compute_cont: bool = True,
) -> Kde:
    """A kernel density estimate with a bandwidth matrix, as ks's ``kde``.

    Parameters
    ----------
    x : array_like
        Finite numbers, with a row for each observation.
    H : matrix, optional
        The normal kernel's covariance matrix; by default that of `Hpi`.
    h : float, optional
        In one dimension, the kernel's standard deviation; by default that of `hpi`.
    gridsize : int or array_like, optional
        Points on each axis: by default 401, 151, 51 and 21 in one, two, three and more dimensions.
        In one and two, a default that would step over the data gives way, as in `kde2d`.
    xmin, xmax : array_like, optional
        The corners of the grid; by default those of the data, widened by the kernel's support.
    supp : float
        That support, in units of the diagonal of the symmetric root of `H`. On a grid in two or
        three dimensions each kernel is cut off there, as in R.
    eval_points : array_like, optional
        Points at which to give the exact estimate, in place of a grid.
    binned : bool
        Only False.
    w : array_like, optional
        Weights, which are rescaled to sum to n. As in R, they have no part in the bandwidth.
    compute_cont : bool
        It changes nothing, since `cont` is computed when it is first read.

    Returns
    -------
    Kde
        `eval_points`, `estimate` and `cont`, among others.

    Notes
    -----
    The data are never binned. R bins by default in one dimension, and above 500 or 1,000
    observations in more; ``binned=FALSE`` there gives these numbers.

    References
    ----------
    Chacón and Duong (2018), *Multivariate Kernel Smoothing and Its Applications*.

    Examples
    --------
    >>> from nprpy import data, kde
    >>> fit = kde(data("faithful"), H=[[0.06, 0.6], [0.6, 11]], eval_points=[4.4, 80])
    >>> fit.estimate.round(4).tolist()
    [0.037]
    """
    if checks.flag(binned, "binned"):
        raise NotImplementedError("kde(): 'binned' = True is not implemented; see bkde and bkde2D")
    checks.flag(compute_cont, "compute_cont")
    points = checks.numeric_matrix(x, "x", copy=True)
    n, d = points.shape
    if not points.size:
        raise ValueError("'x' is empty")
    if H is None and h is None:
        H, h = (Hpi(points), None) if d > 1 else (None, hpi(points[:, 0]))
    if H is None:
        if d > 1:
            raise TypeError(f"'h' is for one dimension, but 'x' has {d} columns: give 'H'")
        H, h = checks.number(h, "h", above=0, at_least=1e-154, at_most=1e154) ** 2, None
    covariance = bandwidth_matrix(H, h, d)
    weights = np.ones(n) if w is None else checks.prior_weights(w, n, "w")
    weights /= weights.max()
    weights *= n / weights.sum()
    names = column_names(x) or [f"x[, {j + 1}]" if d > 1 else name_of(x, "x") for j in range(d)]

    require_times_like(x, xmin=xmin, xmax=xmax, eval_points=eval_points)
    where: Any
    if eval_points is None:
        radii = checks.number(supp, "supp", above=0) * _root_diagonal(covariance)
        where = _grid_axes(points, radii, gridsize, xmin, xmax)
        for j, sd in enumerate(
            np.sqrt(covariance.diagonal()) if gridsize is None and d < 3 else ()
        ):
            if steps_over(points[:, j], sd, 2 * (where[j][1] - where[j][0])):
                where[j] = covering_axis(points[:, j], sd, where[j][0], where[j][-1])
        sums = sums_on_grid(points, weights, covariance, where, radii)
    else:
        where = checks.require_finite(new_points(eval_points, d, column_names(x)), "eval_points")
        sums = _at_points(points, weights, covariance, where)
        where = where.T.copy() if d == 1 else where.copy()
    for root in np.linalg.cholesky(covariance).diagonal():
        sums /= root * math.sqrt(math.tau)
    fit = Kde(
        x=points[:, 0] if d == 1 else points,
        eval_points=where[0] if d == 1 else where,
        estimate=sums / n,
        H=covariance.item() if d == 1 else covariance,
        gridded=eval_points is None,
        binned=False,
        names=np.array(names, dtype=object),
        w=weights,
        type="kde",
    )
    return KdeOfTimes(**fit._state(), _time_unit=unit) if (unit := units_per_day(x)) else fit


def _root_diagonal(covariance: Floats) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    diagonal: Floats = vectors**2 @ np.sqrt(np.maximum(values, 0))
    return diagonal


def _grid_axes(
    x: Floats, radii: Floats, gridsize: Data | None, xmin: Data | None, xmax: Data | None
) -> list[Floats]:
    d = x.shape[1]

    def per_axis(value: Data | None, name: str, default: Data) -> list[float]:
        values = checks.numeric_vector(default if value is None else value, name)
        if len(values) not in (1, d):
            raise ValueError(f"{name!r} must have one value for each of the {d} columns of 'x'")
        return [float(value) for value in np.resize(values, d)]

    sizes = [grid_size(size) for size in per_axis(gridsize, "gridsize", _GRID_SIZES.get(d, 21))]
    cells = math.prod(sizes, start=1.0)
    limits.require_memory(3 * cells, "the grid", "lower 'gridsize', or give 'eval_points'")
    lows = per_axis(xmin, "xmin", [column.min() for column in x.T] - radii)
    highs = per_axis(xmax, "xmax", [column.max() for column in x.T] + radii)
    for axis in (axes := list(zip(lows, highs, sizes, strict=True))):
        grid_step(*axis, "xmin")
    return [np.linspace(*axis) for axis in axes]


def sums_on_grid(
    x: Floats, weights: Floats, covariance: Floats, axes: list[Floats], radii: Floats
) -> Floats:
    """Σ w·e^(−q/2) on a grid, q being the squared distance under the `covariance`."""
    (n, d), sizes = x.shape, np.array([len(axis) for axis in axes])
    if d not in (2, 3):  # here R does not cut the kernels off
        radii = (GAUSSIAN_REACH + 1) * np.sqrt(covariance.diagonal())
    boxes, padded = np.empty((n, d, 2), np.int64), np.zeros((d, sizes.max()))
    for j, axis in enumerate(axes):
        padded[j, : len(axis)] = axis
        boxes[:, j, 0] = np.maximum(axis.searchsorted(x[:, j] - radii[j], "right") - 1, 0)
        boxes[:, j, 1] = np.maximum(axis.searchsorted(x[:, j] + radii[j], "right"), 1)
    cells = float(np.prod(boxes[:, :, 1] - boxes[:, :, 0], axis=1, dtype=np.float64).mean())
    limits.require_time(10 * n * cells, "the estimate", "lower 'gridsize', or use bkde2D")
    precision = np.ascontiguousarray(np.linalg.inv(covariance))

    def add(a: int, b: int, out: Floats) -> None:
        add_normal_boxes(
            x[a:b], weights[a:b], boxes[a:b], padded, sizes, precision, np.empty(d), out
        )

    return accumulate(add, n, (int(sizes.prod()),), 2 * cells + 50).reshape(sizes)


def _at_points(x: Floats, weights: Floats, covariance: Floats, points: Floats) -> Floats:
    cost = x.size / 3 + len(x)
    limits.require_time(10 * cost * len(points), "the estimate", "use fewer 'eval_points'")
    columns = np.ascontiguousarray(whiten(x, covariance, x[0]).T)
    targets, out = whiten(points, covariance, x[0]), np.zeros(len(points))
    map_blocks(
        lambda a, b: normal_sums(columns, weights, targets[a:b], np.empty(512), out[a:b]),
        len(points),
        cost_each=cost,
    )
    return out
