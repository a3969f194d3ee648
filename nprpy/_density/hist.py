"""`hist` and MASS's `truehist`: the counts of a sample in classes, and their plots."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from nprpy._base.transforms import pretty, round_ticks
from nprpy._core import checks, limits
from nprpy._core.coerce import require_times_like
from nprpy._core.messages import warn
from nprpy._core.printing import signif
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints
from nprpy._density.ecdf import index_edges
from nprpy._graphics.coordinates import name_of
from nprpy._graphics.device import (
    InvisibleOnceDrawn,
    all_or_nothing,
    current_panel,
    invisibly,
    style_of,
)
from nprpy._graphics.generics import text
from nprpy._graphics.panel import new_panel
from nprpy._graphics.parameters import AXES, MARKS, WINDOW, Par, mark_pars, with_defaults
from nprpy._graphics.shapes import rect
from nprpy._numerics.binning.sample import ScannedSample, finite_sample, scan

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Breaks: TypeAlias = Data | Callable[[Floats], Data] | None

_MOST_CLASSES = 1_000_000
_SHADING = {"density": None, "angle": 45}


class Histogram(InvisibleOnceDrawn, Result):
    """The counts of a sample in classes."""

    breaks: Floats
    counts: Ints
    #: The counts divided by n and by the classes' widths.
    density: Floats
    mids: Floats
    xname: str
    #: Whether the classes have one width.
    equidist: bool

    def _as_frame(self) -> pd.DataFrame:
        ends = {"lower": self.breaks[:-1], "upper": self.breaks[1:]}
        return pd.DataFrame(ends | {name: self[name] for name in ("mids", "counts", "density")})

    def _report(self) -> str:
        return super()._report() + '\nattr(,"class")\n[1] "histogram"'

    @r_call("graphics::plot.histogram", lacks=_SHADING)
    def _plot(
        self,
        freq: bool | None = None,
        *,
        col: Data = "lightgray",
        border: Data | None = None,
        labels: Data = False,
        add: bool = False,
        ax: "Axes | None" = None,
        **pars: Par,
    ) -> None:
        """Draw the bars.

        Parameters
        ----------
        freq : bool, optional
            Whether heights are counts or densities: by default counts, if the widths are equal.
        col, border : colours
        labels : bool or array_like
            Whether to write the heights above the bars, or what to write.
        add : bool
            Whether to draw on the current panel.
        ax : matplotlib axes, optional
        **pars
            Graphical parameters.
        """
        counted = self.equidist if freq is None else checks.flag(freq, "freq")
        if counted and not self.equidist:
            warn("the AREAS in the plot are wrong -- rather use 'freq=False'")
        heights = self.counts if counted else self.density
        if checks.flag(add, "add"):
            # Scripts repeat their titles when they add a histogram, and R passes over them.
            titles = ("main", "sub", "xlab", "ylab", "xlim", "ylim", "axes")
            ax, pars = current_panel(ax), {k: v for k, v in pars.items() if k not in titles}
        else:
            names = {"main": f"Histogram of {self.xname}", "xlab": self.xname}
            names["ylab"] = "Frequency" if counted else "Density"
            # As in R, a title that is given as None is left out.
            own: dict[str, Par] = with_defaults({}, frame_plot=False, **names) | pars
            ax, pars = new_panel(self.breaks, np.r_[0, heights], ax=ax, **own), mark_pars(pars)
        rect(self.breaks[:-1], 0, self.breaks[1:], heights, col=col, border=border, ax=ax, **pars)
        if labels is not False and labels is not None:
            texts = np.round(heights, 3) if labels is True else labels
            text(self.mids, heights, texts, adj=(0.5, -0.5), xpd=True, ax=ax)

    @r_call("graphics::lines.histogram")
    def _lines(self, freq: bool | None = None, **pars: Par) -> None:
        """Add the bars to the current panel. The arguments are those of the plot."""
        self._plot(freq, add=True, **pars)


@r_call("graphics::hist", lacks=_SHADING | {"warn_unused": True}, aliases={"prob": "probability"})
def hist(
    x: Data,
    breaks: _Breaks = None,
    freq: bool | None = None,
    probability: bool | None = None,
    include_lowest: bool = True,
    right: bool = True,
    fuzz: float = 1e-7,
    *,
    plot: bool = True,
    nclass: int | None = None,
    **pars: Par,
) -> Histogram:
    """Count a sample in classes and draw the histogram, as R's ``hist``.

    Parameters
    ----------
    x : array_like
        Values that are not finite are left out.
    breaks : array_like, int, str or callable
        The breaks; a number of classes, which is rounded off as by `pretty`; a rule for that
        number, ``"Sturges"`` (the default), ``"Scott"`` or ``"FD"``; or a function of the data.
    freq, probability : bool, optional
        Draw counts, or densities. The default is counts if the classes have one width.
    include_lowest : bool
        Whether the open outer end of given breaks is closed.
    right : bool
        Whether classes are (a, b] or [a, b).
    fuzz : float
        How far beyond a break, as a share of a class, a value still counts as on it.
    plot : bool
        Whether to draw.
    nclass : int, optional
        A number of classes, when `breaks` is not given.
    **pars
        ``col``, ``border``, ``labels``, ``add``, ``ax`` and graphical parameters.

    Returns
    -------
    Histogram
        `breaks`, `counts`, `density`, `mids`, `xname` and `equidist`.

    References
    ----------
    Scott (1992), *Multivariate Density Estimation*, chapter 3.

    Examples
    --------
    >>> from nprpy import hist
    >>> hist([1, 2, 2, 5], plot=False).counts.tolist()
    [3, 0, 0, 1]
    """
    sample = scan(checks.numeric_vector(x, "x", allow="any"))
    if not sample.is_finite:
        sample = scan(sample.x[np.isfinite(sample.x)])
    if breaks is not None and nclass is not None:
        warn("'nclass' not used when 'breaks' is specified")
    require_times_like(x, breaks=breaks)
    edges, given = _breaks(nclass if breaks is None else breaks, sample)
    closed = checks.flag(include_lowest, "include_lowest")
    if not closed and not given:
        warn("'include_lowest' ignored as 'breaks' is not a vector")
    widths = edges[1:] - edges[:-1]
    typical = _typical_width(widths, sample) if given or len(widths) < 3 else float(widths[0])
    shift = checks.number(fuzz, "fuzz", at_least=0) * typical
    counts = _count(sample, edges, shift, checks.flag(right, "right"), closed or not given)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        result = Histogram(
            breaks=edges,
            counts=counts,
            density=counts / (sample.n * widths),
            mids=edges[1:] / 2 + edges[:-1] / 2,
            xname=name_of(x, "x"),
            equidist=not given or bool(np.ptp(widths) < 1e-7 * widths.mean()),
        )
    if probability is not None:
        if freq is not None and bool(freq) == bool(probability):
            raise ValueError("'probability' is the opposite of 'freq', but they are equal")
        freq = not checks.flag(probability, "probability")
    if checks.flag(plot, "plot"):
        with all_or_nothing():
            result._plot(freq, **pars)
        invisibly(result)
    elif unused := [*pars, *["freq"] * (freq is not None)]:
        _check_drawing_arguments(pars)
        warn(f"{', '.join(map(repr, unused))} not made use of, since 'plot' is False")
    return result


def _check_drawing_arguments(pars: dict[str, Par]) -> None:
    """Raise if the histogram's plot would not know one of the names."""
    own = ("border", "labels", "add", "ax")
    style_of({name: value for name, value in pars.items() if name not in own}, MARKS, AXES, WINDOW)


def _breaks(breaks: _Breaks, sample: ScannedSample) -> tuple[Floats, bool]:
    """The sorted breaks, and whether the user gave them one by one."""
    if callable(breaks):
        breaks = breaks(sample.x.copy())
    if not (breaks is None or isinstance(breaks, str)):
        breaks = checks.numeric_vector(breaks, "breaks", allow="inf")
        if len(breaks) > 1:
            return np.sort(breaks), True
    if not sample.n:
        raise ValueError("'x' has no finite values, so 'breaks' must be a vector")
    if breaks is None or isinstance(breaks, str):
        classes = classes_by_rule(breaks, sample)
    else:
        classes = checks.number(breaks, "breaks", at_least=1)
    if classes > _MOST_CLASSES:
        warn(f"'breaks' = {classes:g} is too large and set to {_MOST_CLASSES:g}")
    return round_ticks(sample.low, sample.high, int(min(classes, _MOST_CLASSES)), 1), False


def classes_by_rule(rule: str | None, sample: ScannedSample) -> float:
    """The number of classes that a rule suggests."""
    rules = ("Sturges", "Scott", "Freedman-Diaconis", "FD")
    rule = "Sturges" if rule is None else checks.option(rule, "breaks", rules, any_case=True)
    if rule == "Sturges":
        return math.ceil(math.log2(sample.n) + 1)
    if sample.low == sample.high:
        return 1
    width = 0.0
    if rule != "Scott":
        rounded = functools.partial(signif, digits=5)
        width = 2 * sample.quantile_gap(0.25, rounded)
        for share in 0.5 ** np.arange(3, 10):
            width = width or sample.quantile_gap(float(share), rounded) / (1 - 2 * share)
    classes = sample.span() / (width or 3.5 * sample.sd()) * sample.n ** (1 / 3)
    return math.ceil(min(classes, 1e300))


def _typical_width(widths: Floats, sample: ScannedSample) -> float:
    usable = np.sort(widths[widths < np.inf])
    if len(widths) < 3 or not usable.any():
        return sample.high - sample.low
    if len(widths) < 5:
        return float(usable[usable > 0][0])
    return float(usable[len(usable) // 2] + usable[(len(usable) - 1) // 2]) / 2


def _count(sample: ScannedSample, breaks: Floats, shift: float, right: bool, closed: bool) -> Ints:
    # The kernel's classes are (a, b], so an edge that belongs to the class above moves down an ulp.
    lowered = np.nextafter(breaks - shift, -np.inf)
    edges, other, end = (breaks + shift, lowered, 0) if right else (lowered, breaks + shift, -1)
    if closed:
        edges[end] = other[end]
    if sample.n and (sample.low <= edges[0] or sample.high > edges[-1]):
        raise ValueError(
            f"some 'x' not counted: it runs from {sample.low:g} to {sample.high:g}, and 'breaks' "
            f"from {breaks[0]:g} to {breaks[-1]:g}"
        )
    slots = max(min(64 * len(edges), sample.n // 4, 16384), len(edges))
    return (
        index_edges(edges, sample.low, sample.high, slots).counts(sample.x)[1:-1].astype(np.int64)
    )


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
