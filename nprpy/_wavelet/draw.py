"""`draw`: the graph of a wavelet or of its scaling function."""

import math
from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.limits import require_memory
from nprpy._core.messages import warn
from nprpy._core.signature import r_call
from nprpy._core.types import Floats, OrNone
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._wavelet.filters import WaveletFilter, find_filter
from nprpy._wavelet.layout import DETAIL, FIRST, OFFSET, SMOOTH, standard_layout, total
from nprpy._wavelet.result import Transform
from nprpy._wavelet.signals import WaveletCurve
from nprpy._wavelet.transform import reconstruct

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@r_call(
    "wavethresh::draw",
    lacks={"verbose": False, "dimension": 1, "twodplot": ...},
    aliases={"wd": "filter_number", "wst": "filter_number"},
)
def draw(
    filter_number: int | Transform = 10,
    family: str | None = None,
    resolution: int = 8192,
    *,
    plot_it: bool = True,
    enhance: bool | None = None,
    efactor: float = 0.05,
    scaling_function: bool = False,
    ax: "Axes | None" = None,
    **pars: Par,
) -> WaveletCurve | OrNone:
    """Draw a mother wavelet or its scaling function, as wavethresh's ``draw``.

    Parameters
    ----------
    filter_number, family
        The wavelet, as for `filter_select`; or a transform, whose wavelet is drawn.
    resolution : int
        The number of points, a power of two.
    plot_it : bool
        Draw the curve, or else return it.
    enhance : bool, optional
        Trim the tails, as is the default for a wavelet. A scaling function is never trimmed.
    efactor : float
        The share of the largest value below which the tails are trimmed.
    scaling_function : bool
        Draw φ in place of ψ.
    ax : matplotlib axes, optional
    **pars
        Graphical parameters, such as ``main`` and ``type``.

    Returns
    -------
    WaveletCurve or None
        ``x`` and ``y``, unless they were drawn.

    Examples
    --------
    >>> from nprpy import draw
    >>> draw(1, "DaubExPhase", resolution=4, plot_it=False).y.round(6)
    array([ 1.,  1., -1., -1.])
    """
    if not isinstance(filter_number, Transform):
        wavelet = find_filter(filter_number, "DaubLeAsymm" if family is None else family)
    elif family is None:
        wavelet = filter_number.filter
    else:
        raise TypeError("a transform has its own wavelet: leave out 'family'")
    resolution = checks.integer(resolution, "resolution", at_least=2)
    if resolution.bit_count() != 1:
        raise ValueError(f"'resolution' must be a power of two, but is {resolution}")
    require_memory(6.0 * resolution, f"{resolution:,} points", "use a smaller 'resolution'")
    trim = enhance is None or checks.flag(enhance, "enhance")

    if checks.flag(scaling_function, "scaling_function"):
        if enhance:
            warn("cannot enhance the picture of a scaling function")
        x, y = _scaling_function(wavelet, resolution)
        main, ylab = "Scaling Function", "phi"
    else:
        x, y = _mother_wavelet(wavelet, resolution)
        if trim:
            floor = checks.number(efactor, "efactor", at_least=0, below=1) * np.abs(y).max()
            first, last = np.flatnonzero(np.abs(y) > floor)[[0, -1]]
            x, y = x[first : last + 1], y[first : last + 1]
        main, ylab = "Wavelet Picture" + " (Enhanced)" * trim, "psi"
    if not checks.flag(plot_it, "plot_it"):
        if pars:
            raise TypeError(f"draw() has no use for {next(iter(pars))!r} with plot_it=False")
        return WaveletCurve(x=x, y=y)
    pars = with_defaults(pars, main=main, sub=wavelet.name, xlab="x", ylab=ylab, type="l")
    plot_default(x, y, ax=ax, **pars)
    return None


def _mother_wavelet(wavelet: WaveletFilter, resolution: int) -> tuple[Floats, Floats]:
    """The inverse transform of one unit detail, at the coarsest level that has room for it."""
    half, levels = len(wavelet.H) // 2, resolution.bit_length() - 1
    extent = resolution + 2 * half - 2
    for level in range(levels):
        spacing = resolution >> level
        lowest, highest = half - 1, min(2**level - 1, extent // spacing - half)
        if lowest <= highest:
            break
    else:
        raise ValueError(f"'resolution' = {resolution} is too small for this wavelet")
    index = (lowest + highest) // 2
    layout = standard_layout(levels, 2 * half, "wavelet", "symmetric")
    details = np.zeros(total(layout, DETAIL))
    details[layout[DETAIL, level, OFFSET] - layout[DETAIL, level, FIRST] + index] = spacing**0.5
    rebuilt = reconstruct(np.zeros(total(layout, SMOOTH)), details, layout, wavelet, "symmetric")
    return np.linspace(-index, extent / spacing - index, resolution), rebuilt[:resolution]


def _scaling_function(wavelet: WaveletFilter, resolution: int) -> tuple[Floats, Floats]:
    """The cascade algorithm, stopped where wavethresh stops it."""
    y = weights = math.sqrt(2) * wavelet.H
    iterate = 1
    while 2 ** (iterate + 1) + 2 * len(y) + len(weights) - 2 <= 2 * resolution:
        halves = [np.convolve(y, weights[parity::2]) for parity in (0, 1)]
        y, iterate = np.column_stack(halves).ravel(), iterate + 1
    return np.linspace(0, len(weights) - 1, len(y)), y
