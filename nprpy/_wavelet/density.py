"""Wavelet density estimation.

The scaling function φ is evaluated by the algorithm of Daubechies and Lagarias: φ(z), φ(z + 1), ...
are the row means of a product with one matrix for each binary digit of z. `blocks` holds the
products for every run of a few digits, and `tails` the row means for every run of final digits.
"""

import functools
import math
import time
from typing import ClassVar

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.kernel import REORDER, kernel
from nprpy._core.limits import require_memory
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats, Ints
from nprpy._wavelet.filters import WaveletFilter, find_filter
from nprpy._wavelet.layout import open_layout
from nprpy._wavelet.result import Wd
from nprpy._wavelet.signals import WaveletCurve
from nprpy._wavelet.transform import decompose

# A double has no more binary digits.
_MOST_DIGITS = 53
BLOCK_DIGITS = 5
# A tiny negative x is a hair below a whole number, but its fraction rounds to 1.
_BELOW_ONE = 1 - 2.0**-53


class Resolution(Result):
    """The number `p` = `tau`·2^`J` of scaling functions to a unit of x."""

    p: float
    tau: float
    J: float


class DensityProjection(Result):
    """The result of `denproj`."""

    _r_names: ClassVar = ("coef", "klim", "p", "filter", "n", "res")

    coef: Floats
    klim: Ints
    p: float
    filter: WaveletFilter
    n: int
    res: Resolution

    def _as_frame(self) -> pd.DataFrame:
        """Each scaling function's shift `k` and its coefficient. `denplot` gives the curve."""
        return pd.DataFrame({"k": np.arange(self.klim[0], self.klim[1] + 1), "coef": self.coef})


@r_call("wavethresh::denproj")
def denproj(
    x: Data,
    tau: float = 1,
    J: float | None = None,
    filter_number: int = 10,
    family: str = "DaubLeAsymm",
    covar: bool = False,
    nT: int = 20,
) -> DensityProjection:
    """Project a sample onto scaling functions, as wavethresh's ``denproj``.

    Parameters
    ----------
    x : array_like
        The sample.
    tau, J : float
        The resolution is p = tau·2^J. `J` must be given.
    filter_number, family
        The wavelet, as for `filter_select`.
    covar : bool
        Must be False: the coefficients' covariance is not implemented.
    nT : int
        The number of binary digits of p·x at which φ is evaluated, up to 53.

    Returns
    -------
    DensityProjection
        ``coef`` holds the mean of √p·φ(p·x − k) for each k from ``klim[0]`` to ``klim[1]``.

    References
    ----------
    Herrick, D. R. M., Nason, G. P. and Silverman, B. W. (2001). Some new methods for wavelet
    density estimation. *Sankhyā A* 63, 394–411.

    Examples
    --------
    >>> from nprpy import denproj
    >>> denproj([0.2, 0.7, 1.5, 1.6], J=0, filter_number=1, family="DaubExPhase").coef.round(6)
    array([0.5, 0.5])
    """
    x = checks.numeric_vector(x, "x")
    if not len(x):
        raise ValueError("'x' is empty")
    if checks.flag(covar, "covar"):
        raise NotImplementedError("denproj(): covar=True is not implemented")
    tau, J = checks.number(tau, "tau", above=0), checks.number(J, "J", above=-1000, below=1000)
    wavelet, p = find_filter(filter_number, family), tau * 2**J
    tables = _digit_tables(wavelet.filter_number, wavelet.family, _digit_count(nT))
    low, high = p * x.item(x.argmin()), p * x.item(x.argmax())
    if not max(-low, high) < 2**52:
        raise ValueError("tau·2^J·x is too large to have a fraction; lower 'J', or rescale 'x'")
    size = len(wavelet.H) - 1
    first, last = math.ceil(low) - size, math.floor(high)
    count = last - first + 1
    require_memory(4.0 * count, f"{count:,} coefficients", "lower 'J', or rescale 'x'")

    coef = np.zeros(count)
    # Sorted blocks reach few coefficients each, so they need little memory of their own.
    scaled = p * x
    scaled.sort()

    def block(start: int, stop: int) -> tuple[int, Floats]:
        lowest = math.floor(scaled[start]) - size + 1
        sums = np.zeros(math.floor(scaled[stop - 1]) - lowest + 1)
        add_translates(scaled[start:stop], lowest, *tables, np.empty((2, size)), sums)
        return lowest - first, sums

    for offset, sums in map_blocks(block, len(x), cost_each=30 + size * size):
        coef[offset : offset + len(sums)] += sums
    coef *= math.sqrt(p) / len(x)
    resolution = Resolution(p=p, tau=tau, J=J)
    return DensityProjection(
        coef=coef, klim=np.array([first, last]), p=p, filter=wavelet, n=len(x), res=resolution
    )


@r_call("wavethresh::denwd")
def denwd(coef: DensityProjection) -> Wd:
    """The wavelet transform of a density's projection, as wavethresh's ``denwd``.

    Parameters
    ----------
    coef : DensityProjection
        From `denproj`.

    Returns
    -------
    Wd
        With ``bc="zero"``: the coefficients are zero outside their range. Pass ``boundary=True``
        to `accessD` and `threshold`, and invert it with `denwr`.

    Examples
    --------
    >>> from nprpy import denproj, denwd
    >>> denwd(denproj([0.2, 0.7, 1.5, 1.6], J=3)).bc
    'zero'
    """
    _require_projection(coef)
    layout = open_layout(int(coef.klim[0]), int(coef.klim[1]), len(coef.filter.H))
    smooths, details = decompose(coef.coef, layout, coef.filter, "zero")
    return Wd(
        nlevels=layout.shape[1] - 1,
        filter=coef.filter,
        type="wavelet",
        bc="zero",
        date=time.ctime(),
        _smooths=smooths,
        _details=details,
        _layout=layout,
    )


@r_call("wavethresh::denplot")
def denplot(
    wr: Data, coef: DensityProjection, nT: int = 20, lims: Data | None = None, n: int = 50
) -> WaveletCurve:
    """The values of a wavelet density estimate, as wavethresh's ``denplot``. It draws nothing.

    Parameters
    ----------
    wr : array_like
        The coefficients of the scaling functions, from `denwr` or ``coef.coef``.
    coef : DensityProjection
        From `denproj`.
    nT : int
        As for `denproj`.
    lims : array_like
        The first and the last point. It must be given.
    n : int
        The number of points.

    Returns
    -------
    WaveletCurve
        The points ``x`` and the density ``y``, which may be negative.

    Examples
    --------
    >>> from nprpy import denplot, denproj
    >>> p = denproj([0.2, 0.7, 0.8, 1.6], J=0, filter_number=1, family="DaubExPhase")
    >>> denplot(p.coef, p, lims=[0, 2], n=3).y.round(6)
    array([0.75, 0.25, 0.  ])
    """
    _require_projection(coef)
    weights, ends = checks.numeric_vector(wr, "wr"), checks.numeric_vector(lims, "lims")
    checks.same_length(wr=weights, coef=coef.coef)
    if len(ends) != 2:
        raise ValueError(f"'lims' must be two numbers, but has {len(ends)}")
    n = checks.integer(n, "n", at_least=1)
    require_memory(2.0 * n, f"{n:,} points", "use a smaller 'n'")
    tables = _digit_tables(coef.filter.filter_number, coef.filter.family, _digit_count(nT))
    x = np.linspace(ends[0], ends[1], n)
    y, first, size = coef.p * x, int(coef.klim[0]), len(coef.filter.H) - 1
    map_blocks(
        lambda a, b: sum_translates(y[a:b], first, *tables, np.empty((2, size)), weights),
        n,
        cost_each=30 + size * size,
    )
    y *= math.sqrt(coef.p)
    return WaveletCurve(x=x, y=y)


def _require_projection(coef: object) -> None:
    if not isinstance(coef, DensityProjection):
        raise TypeError(f"'coef' must be the result of denproj(), not a {type(coef).__name__}")


def _digit_count(nT: int) -> int:
    return checks.integer(nT, "nT", at_least=1, at_most=_MOST_DIGITS)


@functools.lru_cache(maxsize=8)
def _digit_tables(number: int, family: str, digits: int) -> tuple[Floats, Floats, int]:
    """The kernels' `blocks`, `tails` and `steps`, which together cover so many digits."""
    h = find_filter(number, family).H
    size = len(h) - 1
    bit, row, column = np.ogrid[:2, :size, :size]
    index = 2 * row - column + bit
    matrices = math.sqrt(2) * np.where((index >= 0) & (index <= size), h[index % len(h)], 0)

    def products(count: int, ends: Floats) -> Floats:
        for _ in range(count):
            ends = (matrices[:, None] @ ends).reshape(-1, *ends.shape[1:])
        return ends

    steps = max((digits - 1) // BLOCK_DIGITS - 1, 0)
    tails = products(digits - BLOCK_DIGITS * steps, np.full((1, size, 1), 1 / size))
    return products(BLOCK_DIGITS, np.eye(size)[None]), tails.reshape(-1, size), steps


@kernel(inline="always")
def _digits(z: float, skipped: int, count: int) -> int:
    """The number below `count` that the binary digits of z spell, after the first `skipped`."""
    shifted = z * (1 << skipped)
    return int((shifted - math.floor(shifted)) * count)


@kernel(inline="always")
def _translates(z: float, blocks: Floats, tails: Floats, steps: int, work: Floats) -> None:
    """Leave φ(z), φ(z + 1), ... in `work`[0], for z in [0, 1)."""
    size = tails.shape[1]
    tail = _digits(z, BLOCK_DIGITS * steps, len(tails))
    for i in range(size):
        work[0, i] = tails[tail, i]
    for step in range(steps - 1, -1, -1):
        block = _digits(z, BLOCK_DIGITS * step, len(blocks))
        for i in range(size):
            work[1, i] = work[0, i]
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += blocks[block, i, j] * work[1, j]
            work[0, i] = total


@kernel(fastmath=REORDER)
def add_translates(
    x: Floats, first: int, blocks: Floats, tails: Floats, steps: int, work: Floats, sums: Floats
) -> None:
    """Add φ(x − k) over all x to `sums`[k − `first`], which must cover every k that x reach."""
    for point in x:
        cell = math.floor(point)
        _translates(min(point - cell, _BELOW_ONE), blocks, tails, steps, work)
        for i in range(tails.shape[1]):
            sums[cell - i - first] += work[0, i]


@kernel(fastmath=REORDER)
def sum_translates(
    x: Floats, first: int, blocks: Floats, tails: Floats, steps: int, work: Floats, coef: Floats
) -> None:
    """Replace each x by Σₖ `coef`[k − `first`]·φ(x − k)."""
    size = tails.shape[1]
    for row in range(len(x)):
        point, total = x[row], 0.0
        if first <= point < first + len(coef) + size:
            cell = math.floor(point)
            _translates(min(point - cell, _BELOW_ONE), blocks, tails, steps, work)
            for i in range(max(cell - first - len(coef) + 1, 0), min(cell - first + 1, size)):
                total += coef[cell - i - first] * work[0, i]
        x[row] = total
