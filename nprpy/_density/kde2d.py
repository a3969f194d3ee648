"""Density estimates on a plane, with a bandwidth for each axis."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nprpy._core import checks, limits
from nprpy._core.coerce import require_times_like
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._density.bkde import sampled_kernel
from nprpy._density.kernels import add_to_plane, gaussian_rows
from nprpy._density.surfaces import grid_frame, grid_text
from nprpy._graphics.parameters import Par
from nprpy._graphics.surfaces import contour
from nprpy._numerics.binning.bandwidths import scott
from nprpy._numerics.binning.grids import accumulate, grid_size, grid_step, interval
from nprpy._numerics.binning.kernels import workspace
from nprpy._numerics.binning.sample import covering_axis, finite_sample, pair_extremes, steps_over

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CHUNK = 512
#: Where KernSmooth cuts its kernel off, in standard deviations.
_BINNED_REACH = 3.4


class Kde2d(Result):
    """A density on a grid, whose rows follow `x`."""

    x: Floats
    y: Floats
    z: Floats

    def _as_frame(self) -> pd.DataFrame:
        return grid_frame([self.x, self.y], self.z, ["x", "y", "z"])

    def _summary(self) -> "Kde2d":
        return self

    def _report(self) -> str:
        return f"Kernel density estimate\n{grid_text([self.x, self.y], self.z, ['x', 'y', 'z'])}"

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the contours. The arguments are those of `contour`."""
        contour(self.x, self.y, self.z, ax=ax, **pars)


class Bkde2D(Result):
    """A binned density estimate on a grid, whose rows follow `x1`."""

    x1: Floats
    x2: Floats
    fhat: Floats

    def _as_frame(self) -> pd.DataFrame:
        return grid_frame([self.x1, self.x2], self.fhat, self._names())

    def _summary(self) -> "Bkde2D":
        return self

    def _report(self) -> str:
        grid = grid_text([self.x1, self.x2], self.fhat, self._names())
        return f"Binned kernel density estimate\n{grid}"

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the contours. The arguments are those of `contour`."""
        contour(self.x1, self.x2, self.fhat, ax=ax, **pars)


def _pair(value: Data, name: str) -> list[float]:
    """One positive number for both axes, or one for each."""
    values = [value] if type(value) in (int, float) else checks.numeric_vector(value, name).tolist()
    if len(values) not in (1, 2):
        raise ValueError(f"{name!r} must be one number or two, but has {len(values)}")
    return [checks.number(value, name, above=0) for value in (values[0], values[-1])]


def _items(value: object) -> list[Any]:
    """The elements of an argument as they were given, so that times are still times."""
    return list(value) if isinstance(value, Iterable) else [value]


@r_call("MASS::kde2d")
def kde2d(
    x: Data, y: Data, h: Data | None = None, n: Data | None = None, lims: Data | None = None
) -> Kde2d:
    """An exact kernel density estimate on a grid in the plane, as MASS's ``kde2d``.

    Parameters
    ----------
    x, y : array_like
        Finite coordinates.
    h : float or pair, optional
        **Four times** the normal kernels' standard deviations; by default `bandwidth_nrd`.
    n : int or pair, optional
        The number of grid points each way, by default 25. If so few would step over the middle
        half of the data, as with a far outlier, the default is a finer grid that skips the gaps.
    lims : array_like, optional
        The ends of the grid in `x` and then in `y`; by default those of the data.

    Returns
    -------
    Kde2d
        `x`, `y` and `z`, which `contour`, `image` and `persp` draw.

    References
    ----------
    Venables and Ripley (2002), *Modern Applied Statistics with S*, section 5.6.

    Examples
    --------
    >>> from nprpy import data, kde2d
    >>> old = data("faithful")
    >>> kde2d(old.eruptions, old.waiting, n=(30, 20)).z.shape
    (30, 20)
    """
    samples = [finite_sample(v, 2 if h is None else 1, name) for name, v in (("x", x), ("y", y))]
    count = checks.same_length(x=samples[0].x, y=samples[1].x)
    sds = [scott(sample) for sample in samples] if h is None else [v / 4 for v in _pair(h, "h")]
    if not min(sds) > 1e-305:
        raise ValueError("the bandwidths must be positive: give 'h', as 'x' or 'y' is too tied")
    rows, columns = (
        grid_size(size, "n", at_least=1) for size in _pair(25 if n is None else n, "n")
    )
    limits.require_memory(3 * rows * columns + _CHUNK * (rows + columns), "the grid", "lower 'n'")
    limits.require_time(count * rows * columns / 5, "the estimate", "lower 'n', or use bkde2D")
    ends = [end for sample in samples for end in (sample.low, sample.high)]
    if lims is not None:
        if len(ends := checks.numeric_vector(lims, "lims").tolist()) != 4:
            raise ValueError(f"'lims' must be four numbers, but has {len(ends)}")
        require_times_like(x, lims=_items(lims)[:2])
        require_times_like(y, lims=_items(lims)[2:])
    grids = [np.linspace(ends[0], ends[1], rows), np.linspace(ends[2], ends[3], columns)]
    for j, (sample, sd, grid) in enumerate(zip(samples, sds, grids, strict=True)):
        if n is None and steps_over(sample.x, sd, grid[1] - grid[0]):
            grids[j] = covering_axis(sample.x, sd, grid[0], grid[-1])
    return Kde2d(x=grids[0], y=grids[1], z=_exact([sample.x for sample in samples], sds, grids))


def _exact(coordinates: list[Floats], sds: list[float], grids: list[Floats]) -> Floats:
    count, (rows, columns) = len(coordinates[0]), map(len, grids)

    def add(start: int, stop: int, total: Floats) -> None:
        for first in range(start, stop, _CHUNK):
            length = min(_CHUNK, stop - first)
            factors = np.empty((rows, length)), np.empty((columns, length))
            for grid, values, sd, out in zip(grids, coordinates, sds, factors, strict=True):
                gaussian_rows(grid, values[first : first + length], 1 / sd, out)
            total += factors[0] @ factors[1].T

    z = accumulate(add, count, (rows, columns), 1.5 * (rows + columns) + rows * columns / 15)
    return z / (math.tau * count * sds[0]) / sds[1]


@r_call("KernSmooth::bkde2D")
def bkde2D(
    x: Data,
    bandwidth: Data,
    gridsize: Data | None = None,
    range_x: Data | None = None,
    truncate: bool = True,
) -> Bkde2D:
    """A binned kernel density estimate in the plane, as KernSmooth's ``bkde2D``.

    Parameters
    ----------
    x : matrix
        Two columns of finite numbers.
    bandwidth : float or pair
        The normal kernels' standard deviations.
    gridsize : int or pair, optional
        By default 51. If so few would step over the kernel or the middle half of the data, the
        default is the exact estimate on a finer grid that skips the gaps.
    range_x : list of two pairs, optional
        The ends of the grid; by default those of the data, widened by 1.5 bandwidths.
    truncate : bool
        Only True: points outside the grid are dropped, as R does whatever it is told.

    Returns
    -------
    Bkde2D
        `x1`, `x2` and `fhat`.

    References
    ----------
    Wand (1994), Fast computation of multivariate kernel estimators, *Journal of Computational and
    Graphical Statistics* 3, 433-445.

    Examples
    --------
    >>> from nprpy import bkde2D, data
    >>> bkde2D(data("faithful"), bandwidth=(0.3, 4)).fhat.shape
    (51, 51)
    """
    if not checks.flag(truncate, "truncate"):
        raise TypeError("R would ignore 'truncate' = False here; widen 'range_x' instead")
    points = checks.numeric_matrix(x, "x", allow="any")
    if points.shape[1] != 2 or not len(points):
        raise ValueError(f"'x' must have two columns and some rows, but has shape {points.shape}")
    bounds = pair_extremes(flat := points.reshape(-1))
    if not all(map(math.isfinite, bounds)):
        checks.require_finite(points, "x")
    sds = _pair(bandwidth, "bandwidth")
    sizes = [51, 51] if gridsize is None else [grid_size(v) for v in _pair(gridsize, "gridsize")]
    limits.require_memory(3 * sum(sizes) ** 2, "the grid", "lower 'gridsize'")
    if range_x is None:
        ends = [
            (bounds[2 * j] - 1.5 * sd, bounds[2 * j + 1] + 1.5 * sd) for j, sd in enumerate(sds)
        ]
    elif len(pairs := checks.numeric_matrix(range_x, "range_x")) != 2:
        raise ValueError("'range_x' must be a list of two pairs")
    else:
        for given in _items(range_x):
            require_times_like(x, range_x=given)
        ends = [interval(pair, "range_x") for pair in pairs]
    steps = [grid_step(*pair, size) for pair, size in zip(ends, sizes, strict=True)]
    if gridsize is None and any(
        step > _BINNED_REACH * sd or steps_over(column, sd, step)
        for column, sd, step in zip(points.T, sds, steps, strict=True)
    ):
        low, high = np.array(ends).T
        axes = [covering_axis(points[:, j], sds[j], *ends[j]) for j in range(2)]
        kept = points[((points >= low) & (points < high)).all(axis=1)]
        if len(kept):
            fhat = _exact(list(kept.T.copy()), sds, axes) * (len(kept) / len(points))
            return Bkde2D(x1=axes[0], x2=axes[1], fhat=fhat)
    corner = np.array([ends[0][0], ends[1][0]])

    def add(start: int, stop: int, counts: Floats) -> None:
        add_to_plane(flat[2 * start : 2 * stop], corner, np.array(steps), workspace(), counts)

    counts = accumulate(add, len(points), tuple(sizes), 3)
    first, second = (_smoothing_matrix(*axis) for axis in zip(steps, sds, sizes, strict=True))
    x1, x2 = (np.linspace(*pair, size) for pair, size in zip(ends, sizes, strict=True))
    return Bkde2D(x1=x1, x2=x2, fhat=first @ (counts / len(points)) @ second)


def _smoothing_matrix(step: float, sd: float, size: int) -> Floats:
    half, column = sampled_kernel(step, sd, _BINNED_REACH, size - 1, None), np.zeros(size)
    column[: len(half)] = half
    places = np.arange(size)
    return column.take(np.abs(np.subtract.outer(places, places)))
