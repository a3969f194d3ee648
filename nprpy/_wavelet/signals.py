"""Test signals for wavelet methods."""

import math

import numpy as np
import pandas as pd

from nprpy._base.moments import sd
from nprpy._core import checks
from nprpy._core.coerce import to_floats
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.threads import map_blocks
from nprpy._core.types import Data, Floats
from nprpy._graphics.generics import plot
from nprpy._graphics.par import par
from nprpy._random.generators import rnorm, runif

# Where Blocks jumps and Bumps peaks, and by how much.
_PLACES = np.array([0.1, 0.13, 0.15, 0.23, 0.25, 0.4, 0.44, 0.65, 0.76, 0.78, 0.81])
_JUMPS = np.array([4, -5, 3, -4, 5, -4.2, 2.1, 4.3, -3.1, 2.1, -4.2])
_HEIGHTS = np.array([4, 5, 3, 4, 5, 4.2, 2.1, 4.3, 3.1, 5.1, 4.2])
_WIDTHS = np.array([0.005, 0.005, 0.006, 0.01, 0.01, 0.03, 0.01, 0.01, 0.005, 0.008, 0.005])
# The claw is half a standard normal, and a tenth each of five narrow ones.
_CLAW_MEANS, _CLAW_SD = np.array([-1, -0.5, 0, 0.5, 1]), 0.1


class WaveletCurve(Result):
    """The values `y` of a function at the points `x`."""

    x: Floats
    y: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})


class DonohoJohnstone(Result):
    """The result of `DJ_EX`."""

    blocks: Floats
    bumps: Floats
    heavi: Floats
    doppler: Floats

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self._state())


@r_call("wavethresh::DJ.EX")
def DJ_EX(
    n: int = 1024, signal: float = 7, rsnr: float = 7, noisy: bool = False, plotfn: bool = False
) -> DonohoJohnstone:
    """Donoho and Johnstone's four test signals, as wavethresh's ``DJ.EX``.

    Parameters
    ----------
    n : int
        The number of points, at 1/n, 2/n, ..., 1.
    signal : float
        The standard deviation to which each signal is scaled.
    rsnr : float
        The ratio of that to the noise's standard deviation.
    noisy : bool
        Add normal noise, from R's stream.
    plotfn : bool
        Draw the four signals on one page.

    Returns
    -------
    DonohoJohnstone
        With ``blocks``, ``bumps``, ``heavi`` and ``doppler``. A signal that is constant at so few
        points is NaN.

    References
    ----------
    Donoho, D. L. and Johnstone, I. M. (1994). Ideal spatial adaptation by wavelet shrinkage.
    *Biometrika* 81, 425–455.

    Examples
    --------
    >>> from nprpy import DJ_EX, sd
    >>> round(sd(DJ_EX(256).bumps), 6)
    7.0
    """
    n = checks.integer(n, "n", at_least=2)
    require_memory(12.0 * n, f"four signals of {n:,} points", "use a smaller 'n'")
    signal, rsnr = checks.number(signal, "signal", at_least=0), checks.number(rsnr, "rsnr", above=0)
    noisy, plotfn = checks.flag(noisy, "noisy"), checks.flag(plotfn, "plotfn")
    x = np.arange(1, n + 1) / n
    signals = np.array([_blocks(x), _bumps(x), _heavisine(x), _doppler(x, 1.9)])
    for row in signals:
        spread = sd(row)
        row *= signal / spread if spread else np.nan
    if noisy:
        signals += rnorm(4 * n, sd=signal / rsnr).reshape(4, n)
    if plotfn:
        _plot_signals(signals)
    return DonohoJohnstone(**dict(zip(DonohoJohnstone._fields, signals, strict=True)))


def _blocks(x: Floats) -> Floats:
    """A step function, which at a jump is halfway between its levels."""
    levels = np.append(0.0, _JUMPS.cumsum())
    before, after = _PLACES.searchsorted(x, "left"), _PLACES.searchsorted(x, "right")
    return np.asarray((levels[before] + levels[after]) / 2)


def _bumps(x: Floats) -> Floats:
    """wavethresh's variant, whose bumps have bounded support, at increasing `x`."""
    y = np.zeros(len(x))
    for place, height, width in zip(_PLACES, _HEIGHTS, _WIDTHS, strict=True):
        near = slice(*x.searchsorted((place - width, place + width)))
        y[near] += height * (1 - np.abs(x[near] - place) / width) ** 4
    return y


def _heavisine(x: Floats) -> Floats:
    return np.asarray(4 * np.sin(4 * np.pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x))


def _doppler(x: Floats, half_turns: float) -> Floats:
    return np.sqrt(x * (1 - x)) * np.sin(half_turns * np.pi / (x + 0.05))


def _plot_signals(signals: Floats) -> None:
    before = par(mfrow=(2, 2))
    titles = ("Blocks", "Bumps", "HeaviSine", "Doppler")
    for title, values in zip(titles, signals, strict=True):
        plot(np.arange(1, len(values) + 1) / len(values), values, type="l", ylab=title)
    par(before)


@r_call("wavethresh::doppler")
def doppler(t: Data) -> Floats:
    """The Doppler function √(t(1 − t))·sin(2.1π/(t + 0.05)), as wavethresh's ``doppler``.

    Parameters
    ----------
    t : array_like
        The points. Outside [0, 1] the result is NaN.

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import doppler
    >>> doppler([0.25, 0.5]).round(4) + 0
    array([ 0.    , -0.2703])
    """
    points = to_floats(t, "t")
    if ((points < 0) | (points > 1)).any():
        warn("NaNs produced: 't' has values outside [0, 1]")
    with np.errstate(invalid="ignore", divide="ignore"):
        return _doppler(points, 2.1)


@r_call("wavethresh::example.1")
def example_1() -> WaveletCurve:
    """Nason and Silverman's piecewise polynomial, as wavethresh's ``example.1``.

    Returns
    -------
    WaveletCurve
        512 points ``x`` from 0 to 511/512, and the values ``y``, which jump at ½.

    Examples
    --------
    >>> from nprpy import example_1
    >>> example_1().y[256:258].round(3)
    array([1. , 0.5])
    """
    x = np.arange(512) / 512
    first, second = 4 * x**2 * (3 - 4 * x), 4 * x * (4 * x**2 - 10 * x + 7) / 3 - 1.5
    y = np.select([x <= 0.5, x <= 0.75], [first, second], 16 * x * (x - 1) ** 2 / 3)
    return WaveletCurve(x=x, y=y)


@r_call("wavethresh::simchirp")
def simchirp(n: int = 1024) -> WaveletCurve:
    """The reflected chirp sin(π/x), as wavethresh's ``simchirp``.

    Parameters
    ----------
    n : int
        The number of points. They are 2/n apart from −1 on, and moved by 1e-5 to miss 0.

    Returns
    -------
    WaveletCurve

    Examples
    --------
    >>> from nprpy import simchirp
    >>> simchirp(8).y[[1, 7]].round(3)
    array([ 0.866, -0.866])
    """
    n = checks.integer(n, "n", at_least=1)
    require_memory(3.0 * n, f"a chirp of {n:,} points", "use a smaller 'n'")
    x = 1e-5 + (np.arange(n, dtype=np.float64) * (2 / n) - 1)
    y = np.empty(n)

    def fill(start: int, stop: int) -> None:
        np.sin(np.pi / x[start:stop], out=y[start:stop])

    map_blocks(fill, n, cost_each=10.0)
    return WaveletCurve(x=x, y=y)


@r_call("wavethresh::rclaw")
def rclaw(n: int) -> Floats:
    """Draws from Marron and Wand's claw distribution, as wavethresh's ``rclaw``.

    Parameters
    ----------
    n : int

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import rclaw, set_seed
    >>> set_seed(2)
    >>> rclaw(8)[:3].round(3)
    array([-0.897,  0.018,  1.159])
    """
    n = checks.integer(n, "n", at_least=0)
    z, part = rnorm(n), (10 * runif(n)).astype(np.int64)
    return np.where(part < 5, _CLAW_MEANS.take(part, mode="clip") + _CLAW_SD * z, z)


@r_call("wavethresh::dclaw")
def dclaw(x: Data) -> Floats:
    """The claw's density, ½N(0, 1) + Σ N(k/2, 0.1²)/10 for k = −2..2, as wavethresh's ``dclaw``.

    Parameters
    ----------
    x : array_like

    Returns
    -------
    ndarray

    Examples
    --------
    >>> from nprpy import dclaw
    >>> dclaw([0, 0.25]).round(3)
    array([0.598, 0.228])
    """
    points = to_floats(x, "x")
    with np.errstate(over="ignore"):
        claws = sum(np.exp(-0.5 * ((points - mean) / _CLAW_SD) ** 2) for mean in _CLAW_MEANS)
        total: Floats = np.exp(-0.5 * points**2) / 2 + claws / (10 * _CLAW_SD)
    return total / math.sqrt(2 * math.pi)
