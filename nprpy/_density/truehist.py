"""MASS's histogram, whose area is 1."""

import math

import numpy as np

from nprpy._base.transforms import pretty
from nprpy._core import checks, limits
from nprpy._core.signature import r_call
from nprpy._core.types import Data
from nprpy._density.hist import classes_by_rule, hist
from nprpy._graphics.coordinates import name_of
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._numerics.binning.sample import finite_sample


@r_call("MASS::truehist")
def truehist(
    data: Data,
    nbins: int | str = "Scott",
    h: float | None = None,
    x0: float | None = None,
    breaks: Data | None = None,
    prob: bool = True,
    *,
    ymax: float | None = None,
    **pars: Par,
) -> None:
    """Draw a histogram on the scale of a density, as MASS's ``truehist``.

    Parameters
    ----------
    data : array_like
        Values that are not finite are left out.
    nbins : int or {"Scott", "FD"}
        About how many classes to make, or a rule for that.
    h, x0 : float, optional
        The classes' width, which overrides `nbins`, and one of the breaks, by default −h/1000.
    breaks : array_like, optional
        All the breaks, which override the rest.
    prob : bool
        Whether to draw densities, or else counts.
    ymax : float, optional
        The top of the vertical axis.
    **pars
        ``col``, ``xlim``, ``ax`` and graphical parameters.

    Examples
    --------
    >>> from nprpy import data, truehist
    >>> truehist(data("faithful").waiting, h=4, col="wheat")
    """
    values = checks.numeric_vector(data, "data", allow="any")
    sample = finite_sample(values[np.isfinite(values)], 1, "data")
    if breaks is None:
        if h is None:
            if isinstance(nbins, str):
                rules = ("Scott", "Freedman-Diaconis", "FD")
                count = classes_by_rule(checks.option(nbins, "nbins", rules, any_case=True), sample)
            else:
                count = checks.number(nbins, "nbins", at_least=1)
            ticks = pretty(
                [sample.low, sample.high], int(min(count, 1e6)), min_n=max(count // 3, 1)
            )
            h = ticks[1] - ticks[0]
        h = checks.number(h, "h", above=0)
        origin = -h / 1000 if x0 is None else checks.number(x0, "x0")
        limits.require_memory(64 * (sample.high - sample.low) / h, "the histogram", "raise 'h'")
        first = math.floor((sample.low - origin) / h)
        last = max(math.ceil((sample.high - origin) / h), first + 1)
        breaks = origin + h * np.arange(first, last + 1)
    elif len(breaks := checks.numeric_vector(breaks, "breaks")) < 2:
        raise ValueError("'breaks' must have at least two values; a number of classes is 'nbins'")
    if ymax is not None:
        pars = with_defaults(pars, ylim=(0, checks.number(ymax, "ymax", above=0)))
    own = with_defaults(pars, col="cyan", xlab=name_of(data, "data"), ylab="", main="")
    hist(sample.x, breaks, freq=not checks.flag(prob, "prob"), **own)
