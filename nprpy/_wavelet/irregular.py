"""Wavelet regression for unequally spaced data, after Kovac and Silverman."""

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._numerics.sorting import sort_with_order
from nprpy._wavelet.irregular_kernels import ROOM, assign_slots, interpolate_grid, level_variances
from nprpy._wavelet.layout import BOUNDARIES, DETAIL
from nprpy._wavelet.objects import Irregwd
from nprpy._wavelet.transform import wd


class Griddata(Result):
    """The result of `makegrid`."""

    _r_names = ("gridt", "gridy", "G", "Gindex")

    gridt: Floats
    gridy: Floats
    _weights: Floats
    _left: Ints

    @lazy_field
    def G(self) -> Floats:
        """The weight of each grid point's left neighbour."""
        return self._weights

    @lazy_field
    def Gindex(self) -> Ints:
        """That neighbour's rank among the data, from 0."""
        return self._left


@r_call("wavethresh::makegrid")
def makegrid(t: Data, y: Data, gridn: int | None = None) -> Griddata:
    """Interpolate data onto a regular grid in [0, 1], as wavethresh's ``makegrid``.

    Parameters
    ----------
    t, y : array_like
        The data, in any order. `t` is not rescaled, and should span about [0, 1].
    gridn : int, optional
        The number of grid points; by default the first power of two that is at least ``len(t)``.

    Returns
    -------
    Griddata
        The grid ``gridt``, at (i + ½)/`gridn`, and the linear interpolant ``gridy``, which is
        constant beyond the data. ``Gindex`` is the rank, from 0, of each grid point's left
        neighbour, and ``G`` is that neighbour's weight.

    Notes
    -----
    Data outside [0, 1] are off the grid, and give a warning.

    Examples
    --------
    >>> from nprpy import makegrid
    >>> makegrid([0, 0.5, 1], [0, 4, 0]).gridy
    array([1., 3., 3., 1.])
    """
    t, y = checks.numeric_vector(t, "t"), checks.numeric_vector(y, "y")
    n = checks.same_length(t=t, y=y)
    if n < 2:
        raise ValueError(f"'t' needs at least two points, but has {n}")
    size = (
        2 ** (n - 1).bit_length() if gridn is None else checks.integer(gridn, "gridn", at_least=1)
    )
    require_memory(6.0 * size, f"a grid of {size:,} points", "use a smaller 'gridn'")
    times, order = sort_with_order(t)
    if times[0] < 0 or times[-1] > 1:
        warn("the grid covers only [0, 1], and some 't' lie outside; rescale them")
    grid, weights, gridy = np.empty(size), np.empty(size), np.empty(size)
    interpolate_grid(times, y.take(order), grid, left := np.zeros(size, np.int64), weights, gridy)
    return Griddata(gridt=grid, gridy=gridy, _weights=weights, _left=left)


@r_call("wavethresh::irregwd", lacks=("verbose",))
def irregwd(
    gd: Griddata, filter_number: int = 2, family: str = "DaubExPhase", bc: str = "periodic"
) -> Irregwd:
    """The wavelet transform of gridded data with its variances, as wavethresh's ``irregwd``.

    Parameters
    ----------
    gd : Griddata
        From `makegrid`.
    filter_number, family, bc
        As for `wd`.

    Returns
    -------
    Irregwd
        ``wd(gd.gridy)`` with one more field, ``c``: the variance of each entry of ``D`` when the
        original responses are independent with variance 1. `threshold` allows for it.

    References
    ----------
    Kovac, A. and Silverman, B. W. (2000). Extending the scope of wavelet regression methods by
    coefficient-dependent thresholding. *JASA* 95, 172–183.

    Examples
    --------
    >>> from nprpy import irregwd, makegrid
    >>> irregwd(makegrid([0, 1], [3, 5]), filter_number=1).c.round(6)
    array([0.25])
    """
    if not isinstance(gd, Griddata):
        raise TypeError(f"'gd' must be the result of makegrid(), not a {type(gd).__name__}")
    if len(gd.gridy).bit_count() != 1:
        raise ValueError(f"the 'gridn' of 'gd' must be a power of two, but is {len(gd.gridy)}")
    plain = wd(gd.gridy, filter_number, family, bc=bc)
    taps, rule = plain.filter._taps, BOUNDARIES.index(plain.bc)
    n, variances = len(gd.gridy), np.empty(len(plain._details))
    assign_slots(gd._left, gd._weights, slots := np.empty(n, np.int64), shares := np.empty(n))

    def fill(start: int, stop: int) -> None:
        psis = np.empty((1 if plain._is_periodic else 2, n + taps.shape[1]))
        work = np.empty(max(slots.item(-1) + 2, ROOM + n // 2 + 2 * taps.shape[1]))
        level_variances(
            plain._layout, taps, rule, slots, shares, psis, work, variances, start, stop - 1
        )

    map_blocks(fill, plain.nlevels, cost_each=1.0 * n * taps.shape[1])
    return Irregwd(**plain._state(), c=variances)


@r_call("wavethresh::accessc")
def accessc(irregwd_structure: Irregwd, level: int, boundary: bool = False) -> Floats:
    """The variance factors of one level's details, as wavethresh's ``accessc``.

    Parameters
    ----------
    irregwd_structure : Irregwd
    level, boundary
        As for `accessD`.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import accessc, irregwd, makegrid
    >>> accessc(irregwd(makegrid([0, 1], [3, 5]), filter_number=1), 0).round(6)
    array([0.25])
    """
    w = irregwd_structure
    if not isinstance(w, Irregwd):
        raise TypeError(
            f"'irregwd_structure' must come from irregwd(), not be a {type(w).__name__}"
        )
    return w.c[w._span(DETAIL, w._level(level, DETAIL), checks.flag(boundary, "boundary"))].copy()
