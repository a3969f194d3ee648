"""`density`: R's binned kernel density estimate."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, overload

import numpy as np
import pandas as pd

from nprpy._base.summaries import summary
from nprpy._core import checks
from nprpy._core.coerce import require_times_like
from nprpy._core.messages import warn
from nprpy._core.printing import Code, call_text
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._formula.update import Arguments
from nprpy._graphics.coordinates import name_of
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._graphics.shapes import abline
from nprpy._numerics.binning.bandwidths import cross_validated, scott, sheather_jones, silverman
from nprpy._numerics.binning.grids import (
    GAUSSIAN_REACH,
    bin_linearly,
    convolve,
    grid_size,
    grid_step,
)
from nprpy._numerics.binning.sample import SHORTCUT_ERROR, ScannedSample, refined_curve, scan

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Kernel(NamedTuple):
    #: Where it ends, in standard deviations.
    reach: float
    #: Its density on a scale on which it ends at 1.
    shape: Callable[[Floats], Floats]
    #: The integral of its square, at unit variance.
    roughness: float


_COSINE, _OPTCOSINE = (1 / 3 - 2 / math.pi**2) ** -0.5, (1 - 8 / math.pi**2) ** -0.5
_KERNELS = {
    "gaussian": _Kernel(
        GAUSSIAN_REACH,
        lambda u: np.exp(-(GAUSSIAN_REACH**2) / 2 * u * u) * (GAUSSIAN_REACH / math.tau**0.5),
        0.5 / math.pi**0.5,
    ),
    "epanechnikov": _Kernel(math.sqrt(5), lambda u: 0.75 * (1 - u * u), 0.6 / math.sqrt(5)),
    "rectangular": _Kernel(math.sqrt(3), lambda u: np.full_like(u, 0.5), math.sqrt(3) / 6),
    "triangular": _Kernel(math.sqrt(6), lambda u: 1 - u, math.sqrt(6) / 9),
    "biweight": _Kernel(math.sqrt(7), lambda u: 15 / 16 * (1 - u * u) ** 2, 5 * math.sqrt(7) / 49),
    "cosine": _Kernel(_COSINE, lambda u: (1 + np.cos(np.pi * u)) / 2, 0.75 / _COSINE),
    "optcosine": _Kernel(
        _OPTCOSINE, lambda u: np.pi / 4 * np.cos(np.pi / 2 * u), math.pi**2 / (16 * _OPTCOSINE)
    ),
}
_RULES: dict[str, Callable[[ScannedSample], float]] = {
    "nrd0": silverman,
    "nrd": scott,
    "ucv": partial(cross_validated, kind="unbiased"),
    "bcv": partial(cross_validated, kind="biased"),
    "SJ": sheather_jones,
    "SJ-ste": sheather_jones,
    "SJ-dpi": partial(sheather_jones, method="dpi"),
}
_KERNEL_NAMES, _RULE_NAMES = tuple(_KERNELS), tuple(_RULES)
_SUM_TOLERANCE = 1.5e-8


class Density(Result):
    """A density estimate on a grid."""

    _r_names: ClassVar = ("x", "y", "bw", "n", "old.coords", "call", "data.name", "has.na")

    x: Floats
    y: Floats
    #: The kernel's standard deviation.
    bw: float
    #: The number of observations that are not missing.
    n: int
    old_coords: bool
    call: str
    data_name: str
    has_na: bool
    _arguments: Arguments | None

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_arguments": None} | super()._migrated(state, version)

    def _update(self, **changes: Any) -> "Density":
        """Estimate again with other arguments. A rule for the bandwidth is applied anew."""
        if self._arguments is None:
            raise ValueError("this estimate was stored without its arguments; estimate it again")
        ousted = {"bw": None} if "width" in changes else {}
        return self._arguments.refit(density, None, None, ousted | changes)

    def _as_frame(self) -> pd.DataFrame:
        return pd.DataFrame({"x": self.x, "y": self.y})

    def _summary(self) -> "Density":
        return self

    def _report(self) -> str:
        return (
            f"\nCall:\n\t{self.call}\n\n"
            f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {self.bw:.4g}\n\n"
            f"{summary({'x': self.x, 'y': self.y})}"
        )

    @r_call("stats::plot.density")
    def _plot(self, *, zero_line: bool = True, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the curve.

        Parameters
        ----------
        zero_line : bool
            Whether to add a faint line at zero.
        ax : matplotlib axes, optional
        **pars
            ``type`` and graphical parameters.
        """
        main, xlab = (
            self.call.replace(".default", "", 1),
            f"N = {self.n}   Bandwidth = {self.bw:.4g}",
        )
        pars = with_defaults(pars, type="l", main=main, xlab=xlab, ylab="Density")
        ax = plot_default(self.x, self.y, ax=ax, **pars)
        if checks.flag(zero_line, "zero_line"):
            abline(h=0, lwd=0.25, col="gray", ax=ax)


@overload
def density(
    x: Data,
    bw: float | str | None = ...,
    adjust: float = ...,
    kernel: str = ...,
    weights: Data | None = ...,
    window: str | None = ...,
    width: float | str | None = ...,
    give_Rkern: Literal[False] = ...,
    subdensity: bool = ...,
    warnWbw: bool | None = ...,
    n: int | None = ...,
    from_: float | None = ...,
    to: float | None = ...,
    cut: float = ...,
    ext: float = ...,
    old_coords: bool = ...,
    na_rm: bool = ...,
) -> Density: ...
@overload
def density(
    x: Data,
    bw: float | str | None = ...,
    adjust: float = ...,
    kernel: str = ...,
    weights: Data | None = ...,
    window: str | None = ...,
    width: float | str | None = ...,
    *,
    give_Rkern: Literal[True],
    subdensity: bool = ...,
    warnWbw: bool | None = ...,
    n: int | None = ...,
    from_: float | None = ...,
    to: float | None = ...,
    cut: float = ...,
    ext: float = ...,
    old_coords: bool = ...,
    na_rm: bool = ...,
) -> float: ...
@r_call("stats::density")
def density(
    x: Data,
    bw: float | str | None = None,
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Data | None = None,
    window: str | None = None,
    width: float | str | None = None,
    give_Rkern: bool = False,
    subdensity: bool = False,
    warnWbw: bool | None = None,
    n: int | None = None,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    ext: float = 4,
    old_coords: bool = False,
    na_rm: bool = False,
) -> Density | float:
    """A kernel density estimate on a grid, as R's ``density``.

    Parameters
    ----------
    x : array_like
        Infinite values count as mass outside the curve.
    bw : float or str
        The kernel's standard deviation, or a rule: ``"nrd0"`` (the default), ``"nrd"``, ``"ucv"``,
        ``"bcv"``, ``"SJ"`` or ``"SJ-dpi"``. Rules take no account of `weights`.
    adjust : float
        A factor on the bandwidth.
    kernel, window : str
        ``"gaussian"``, ``"epanechnikov"``, ``"rectangular"``, ``"triangular"``, ``"biweight"``,
        ``"cosine"`` or ``"optcosine"``. `window` is an older name for `kernel`.
    weights : array_like, optional
        The mass of each observation. They are not normalised.
    width : float or str, optional
        The kernel's whole width, four standard deviations for the Gaussian. `bw` overrides it.
    give_Rkern : bool
        Return only the integral of the squared kernel.
    subdensity, warnWbw : bool
        Whether weights need not sum to 1, and whether to warn that a rule ignores them.
    n, from_, to, cut
        The grid: `n` points, by default 512, to `cut` bandwidths beyond the data.
    ext : float
        How many bandwidths further the data are binned.
    old_coords : bool
        Reproduce R before 4.4, whose estimate is about 0.1% too large.
    na_rm : bool
        Leave out missing values, which are otherwise an error.

    Returns
    -------
    Density
        `x`, `y`, `bw` and `n`.

    Notes
    -----
    The data are binned linearly on 512 points or more, which puts the curve about 2e-4 of its peak
    from the exact sum; `kernel_density` is exact. Where they would put it 10% off, as a far outlier
    does, the bins are made finer, and so is the grid unless `n` is given.
    With infinite values, the weights of the finite ones stay as they are, where R
    shrinks them twice.

    References
    ----------
    Silverman (1986), *Density Estimation for Statistics and Data Analysis*.

    Examples
    --------
    >>> from nprpy import data, density
    >>> fit = density(data("faithful").eruptions, bw="SJ")
    >>> round(float(fit.x[fit.y.argmax()]), 2), round(fit.bw, 2)
    (4.46, 0.14)
    """
    kernel = checks.option(kernel if window is None else window, "kernel", _KERNEL_NAMES)
    reach, shape, roughness = _KERNELS[kernel]
    if checks.flag(give_Rkern, "give_Rkern"):
        return roughness
    sample, masses, count = _observations(x, weights, na_rm, subdensity)
    rule = "nrd0" if bw is None and width is None else width if bw is None else bw
    if isinstance(rule, str):
        h = _by_rule(rule, sample, masses, warnWbw)
    elif bw is None:
        h = checks.number(width, "width", above=0) / (4 if kernel == "gaussian" else 2 * reach)
    else:
        h = checks.number(bw, "bw", above=0)
    h = checks.number(h * checks.number(adjust, "adjust", above=0), "bw", above=0)

    points = grid_size(512 if n is None else n, "n", at_least=1, copies=32)
    if not sample.n and (from_ is None or to is None):
        raise ValueError("'x' has no finite values, so 'from_' and 'to' must be given")
    require_times_like(x, from_=from_, to=to)
    margin = checks.number(cut, "cut") * h
    first = sample.low - margin if from_ is None else checks.number(from_, "from_")
    last = sample.high + margin if to is None else checks.number(to, "to")
    if first > last:
        raise ValueError(f"'from_' must not be above 'to', but they are {first:g} and {last:g}")
    size, extension = (
        max(1 << (points - 1).bit_length(), 512),
        checks.number(ext, "ext", at_least=0),
    )
    low, high = first - extension * h, last + extension * h
    step = grid_step(low, high, size, "from_")

    old_coords = checks.flag(old_coords, "old_coords")
    lag = 2 * (high - low) / (2 * size - 1) if old_coords else step
    support = reach * h
    reached = max(math.ceil(min(support / lag, size)), 1)
    nodes = np.arange(float(size))
    lags = nodes[:reached] * (lag / support)
    half = shape(lags) / (support * (count if masses is None else 1))
    smooth = convolve(bin_linearly(sample.x, masses, low, high, size, "share"), half)
    # Interpolating by position keeps the precision that a distant origin would take.
    offsets = nodes[:points] * ((last - first) / max(points - 1, 1))
    curve = first + offsets, np.interp((offsets + (first - low)) / step, nodes, smooth)
    curve[0][-1] = last if points > 1 else first  # whatever the rounding
    area = 1 if kernel == "gaussian" else (2 * shape(lags).sum() - shape(lags)[0]) * step / support
    if step > h or abs(area - 1) > SHORTCUT_ERROR:
        shares = np.full(sample.n, 1 / count) if masses is None else masses
        curve = refined_curve(curve, sample.x, shares, shape, support, h, n is not None)
    name = name_of(x, "x")
    shown = {
        "x": Code(name),
        "bw": bw if isinstance(bw, str | int | float | None) else Code("bw"),
        "adjust": None if adjust == 1 else adjust,
        "kernel": None if kernel == "gaussian" else kernel,
        "weights": None if weights is None else Code(name_of(weights, "weights")),
        "width": width,
        "n": None if points == 512 else points,
        "from": from_,
        "to": to,
        "cut": None if cut == 3 else cut,
        "old.coords": old_coords or None,
        "na.rm": bool(na_rm) or None,
    }
    given = {"x": x, "bw": bw, "adjust": adjust, "kernel": kernel, "weights": weights}
    given |= {"width": width, "subdensity": subdensity, "warnWbw": warnWbw, "na_rm": na_rm}
    given |= {"n": n, "cut": cut, "ext": ext, "old_coords": old_coords}
    given |= {"from_": None if from_ is None else first, "to": None if to is None else last}
    return Density(
        x=curve[0],
        y=curve[1],
        bw=h,
        n=count,
        old_coords=old_coords,
        call=call_text("density.default", shown),
        data_name=name,
        has_na=False,
        _arguments=Arguments(given),
    )


def _observations(
    x: Data, weights: Data | None, na_rm: bool, subdensity: bool
) -> tuple[ScannedSample, Floats | None, int]:
    """The finite observations, their weights, and the number that are not missing."""
    sample = scan(checks.numeric_vector(x, "x", allow="any"))
    drop, partial = checks.flag(na_rm, "na_rm"), checks.flag(subdensity, "subdensity")
    masses, count = None, sample.n
    if weights is not None:
        masses = checks.numeric_vector(weights, "weights", allow="any")
        checks.same_length(x=sample.x, weights=masses)
    if math.isnan(sample.low):
        if not drop:
            raise ValueError("'x' has missing values; pass na_rm=True to leave them out")
        present = ~np.isnan(sample.x)
        sample = scan(sample.x[present])
        count = sample.n
        if masses is not None:
            whole, masses = abs(masses.sum() - 1) < _SUM_TOLERANCE, masses[present]
            masses /= (masses.sum() or 1) if whole else 1
    if not count:
        raise ValueError("'x' has no values that are not missing")
    if masses is not None:
        if not (extremes := scan(masses)).is_finite:
            checks.require_finite(masses, "weights")
        checks.number(extremes.low, "weights", at_least=0)
        if not partial and abs(masses.sum() - 1) >= _SUM_TOLERANCE:
            warn("sum(weights) != 1  -- will not get true density")
    if not sample.is_finite:
        finite = np.isfinite(sample.x)
        sample, masses = scan(sample.x[finite]), None if masses is None else masses[finite]
    return sample, masses, count


def _by_rule(rule: str, sample: ScannedSample, masses: Floats | None, warns: bool | None) -> float:
    name = checks.option(rule, "bw", _RULE_NAMES, any_case=True)
    if sample.n < 2:
        raise ValueError("'x' needs at least 2 finite values to select a bandwidth; give 'bw'")
    if masses is not None and (np.ptp(masses) if warns is None else checks.flag(warns, "warnWbw")):
        warn("Selecting bandwidth *not* using 'weights'")
    if not (h := _RULES[name](sample)) > 0:
        raise ValueError(f"the rule {rule!r} gives 'bw' = 0, because 'x' is too tied; try 'nrd0'")
    return h
