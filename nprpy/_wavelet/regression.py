"""`wavelet_regression`: the textbook's estimator, in one call."""

import functools
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from nprpy._core import checks
from nprpy._core.coerce import require_same_times, to_floats, to_times, units_per_day
from nprpy._core.printing import format_number, format_numbers
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats, Ints, OrArray
from nprpy._graphics.axes import on_time_axis
from nprpy._graphics.device import current_panel
from nprpy._graphics.generics import lines
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._numerics.selection import median_deviation
from nprpy._wavelet.access import dof
from nprpy._wavelet.filters import find_filter
from nprpy._wavelet.kernels import least_risk
from nprpy._wavelet.layout import DETAIL
from nprpy._wavelet.policies import universal
from nprpy._wavelet.result import Wd
from nprpy._wavelet.thresholding import Chosen
from nprpy._wavelet.transform import transform_series, wr

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The median of abs(Z), to the textbook's four digits.
_NORMAL_QUARTILE = 0.6745


class WaveletRegression(Result):
    """The result of `wavelet_regression`."""

    _r_names = ("x", "y", "fitted.values", "sigma", "threshold", "policy", "type", "wd")

    fitted_values: Floats
    sigma: float
    threshold: float | OrArray
    policy: str
    type: str
    wd: Wd
    _x: Floats | None
    #: The observation at each place in the series, if there is an `x`.
    _order: Ints | None
    _labels: tuple[str, str]
    _time_unit: int

    @classmethod
    def _migrated(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return {"_x": None, "_order": None, "_labels": ("x", "y"), "_time_unit": 0} | state

    @lazy_field
    def x(self) -> Floats:
        """The design; by default 1/n, 2/n, ..., 1."""
        return np.arange(1.0, len(self.y) + 1) / len(self.y) if self._x is None else self._x

    @lazy_field
    def y(self) -> Floats:
        """The observations."""
        return _unsorted(self.wd.C[: len(self.fitted_values)], self._order)

    @functools.cached_property
    def _curve(self) -> tuple[Floats, Floats]:
        order = slice(None) if self._order is None else self._order
        return self.x[order], self.fitted_values[order]

    def _report(self) -> str:
        cuts = " ".join(format_numbers(np.atleast_1d(self.threshold), 5))
        label = "Threshold" if self.policy == "universal" else "Thresholds, coarsest level first"
        return (
            f"Wavelet regression with {self.type} thresholding, policy {self.policy}\n"
            f"Filter: {self.wd.filter.name}\n"
            f"Noise standard deviation: {format_number(self.sigma, 5)}\n"
            f"{label}: {cuts}\n"
            f"Coefficients kept: {dof(self.wd)} of {2**self.wd.nlevels}"
        )

    @r_call()
    def _predict(self, newdata: Data | None = None) -> Floats:
        """The estimate.

        Parameters
        ----------
        newdata : array_like, optional
            Points at which the fitted values are interpolated linearly; by default the design.
            Points outside the range of `x`, or without one outside [0, 1], give NaN.
        """
        if newdata is None:
            return self._fitted()
        points = checks.numeric_vector(newdata, "newdata", allow="any")
        require_same_times(self._time_unit, newdata, "newdata")
        x, values = self._curve
        inside = (points >= (0 if self._x is None else x[0])) & (points <= x[-1])
        return np.where(inside, np.interp(points, x, values), np.nan)

    @r_call()
    def _summary(self) -> Self:
        """The fit itself, whose printed form is its summary."""
        return self

    def _update(self, **changes: Any) -> "WaveletRegression":
        """A fit to the same data with another `policy`, `type`, `filter_number` or `family`."""
        wavelet = {"filter_number": self.wd.filter.filter_number, "family": self.wd.filter.family}
        settings: dict[str, Any] = {"policy": self.policy, "type": self.type} | wavelet | changes
        fit = wavelet_regression(y=self.y, x=self._x, **settings)
        return fit._replace(_labels=self._labels, _time_unit=self._time_unit)

    def _as_frame(self) -> pd.DataFrame:
        """A row for each observation, in the caller's order."""
        return pd.DataFrame(
            np.column_stack([self.x, self.y, self.fitted_values, self._residuals()]),
            columns=[*self._labels, "fitted", "residuals"],
        )

    @r_call()
    def _fitted(self) -> Floats:
        """The estimate at each observation."""
        return self.fitted_values.copy()

    @r_call()
    def _residuals(self) -> Floats:
        """The observations less the estimate."""
        return self.y - self.fitted_values

    @r_call()
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """The observations, drawn with the graphical parameters, and the estimate over them."""
        pars = with_defaults(pars, xlab=self._labels[0], ylab=self._labels[1], pch=20, col="grey60")
        x = to_times(self.x, self._time_unit) if self._time_unit else self.x
        self._lines(ax=plot_default(x, self.y, ax=ax, **pars), lwd=2)

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the estimate to a plot, with the graphical parameters."""
        ax, (x, y) = current_panel(ax), self._curve
        lines(on_time_axis(ax, x, self._time_unit), y, ax=ax, **pars)


@r_call()
def wavelet_regression(
    y: Data,
    policy: str = "universal",
    type: str = "soft",
    filter_number: int = 8,
    family: str = "DaubLeAsymm",
    *,
    x: Data | None = None,
) -> WaveletRegression:
    """Estimate a function by shrinking its wavelet coefficients.

    Parameters
    ----------
    y : array_like
        The observations, of any number from two up.
    policy : {"universal", "sure"}
        One threshold σ̂√(2 ln n), or for each level the one that minimises Stein's unbiased
        estimate of the risk of soft thresholding.
    type : {"soft", "hard"}
        Hard thresholding keeps a coefficient that is at least as large as the threshold.
    filter_number, family
        The wavelet, as for `filter_select`.
    x : array_like, optional
        Where they were made, in any units, order and spacing; by default 1/n, 2/n, ..., 1.

    Returns
    -------
    WaveletRegression
        With ``sigma``; ``threshold``, on the scale of `wd`'s coefficients, which for ``"sure"``
        has an entry per level; and the shrunk transform ``wd``. It has `predict`, `fitted`,
        `residuals`, `plot` and `lines`.

    Notes
    -----
    σ̂ is the median absolute deviation of the finest details over 0.6745, and every level of
    details is shrunk. `threshold` follows R, which pools the levels from 3 on and leaves the
    coarser ones alone.

    Nothing is interpolated, which would average the noise. The series is `y` in the order of `x`,
    whatever the spacing (Cai and Brown, 1999), and is mirrored at both ends to reach a power of
    two. Tied `x` share the mean of their estimates.

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 9. Springer.

    Cai, T. T. and Brown, L. D. (1999). Wavelet estimation for samples with random uniform design.
    *Statistics and Probability Letters* 42, 313–321.

    Examples
    --------
    >>> from nprpy import DJ_EX, set_seed, wavelet_regression
    >>> set_seed(1)
    >>> round(wavelet_regression(DJ_EX(noisy=True).doppler).sigma, 1)
    1.0
    """
    if isinstance(y, str) or not isinstance(policy, str):
        raise TypeError("'y' must be the observations and 'policy' a name; pass the design as x=")
    # The transform copies and checks a series that reaches it unchanged.
    series = to_floats(y, "y")
    if x is not None or series.ndim != 1 or len(series).bit_count() != 1:
        series = checks.numeric_vector(series, "y")
    if (n := len(series)) < 2:
        raise ValueError(f"'y' needs at least two observations, but has {n}")
    design = order = None
    if x is not None:
        design = checks.numeric_vector(x, "x", copy=True)
        checks.same_length(x=design, y=series)
        order = _series_order(design, series)
        series = series[order]
    wavelet = find_filter(filter_number, family)
    transform = transform_series(_extended(series), "y", wavelet, "wavelet", "periodic")
    policy = checks.option(policy, "policy", ("universal", "sure"))
    type = checks.option(type, "type", ("soft", "hard"))
    chosen = Chosen(transform, range(transform.nlevels), False, False)
    levels = chosen.groups(transform._details, True)
    sigma = median_deviation(levels[-1][: (n + 1) // 2]) / _NORMAL_QUARTILE
    if policy == "universal":
        cuts = [sigma * universal(n)]
    else:
        cuts = [_sure_from_zero(details, sigma) for details in levels]
    soft = type == "soft"
    # The kernel keeps what exceeds its cut, so for "at least" it gets the next double below.
    applied = cuts if soft else np.nextafter(cuts, 0).tolist()
    shrunk = transform._with(DETAIL, chosen.shrunk(applied, soft))
    fitted = wr(shrunk)[:n]
    if design is not None:
        groups = np.append(0, np.diff(design[order]) > 0).cumsum()
        fitted = (np.bincount(groups, fitted) / np.bincount(groups))[groups]
    return WaveletRegression(
        fitted_values=_unsorted(fitted, order),
        sigma=sigma,
        threshold=cuts[0] if policy == "universal" else np.array(cuts),
        policy=policy,
        type=type,
        wd=shrunk,
        _x=design,
        _order=order,
        _labels=(_name(x, "x"), _name(y, "y")),
        _time_unit=0 if x is None else units_per_day(x),
    )


def _name(values: Data | None, default: str) -> str:
    return (checks.variable_names(values) or (default,))[0]


def _series_order(x: Floats, y: Floats) -> Ints:
    """The order of `x`, with ties in a fixed shuffle: left sorted by `y`, they would hide noise."""
    order = x.argsort()
    if not np.diff(ordered := x[order]).all():
        order = np.lexsort((y, x))
        order = order[np.lexsort((np.random.default_rng(0).random(len(x)), ordered))]
    return order


def _unsorted(values: Floats, order: Ints | None) -> Floats:
    if order is None:
        return values
    out = np.empty(len(values))
    out[order] = values
    return out


def _extended(series: Floats) -> Floats:
    """The series, then mirror images of its end and its start, which meet away from the data."""
    if not (extra := 2 ** (len(series) - 1).bit_length() - len(series)):
        return series
    return np.concatenate([series, series[::-1][: extra - extra // 2], series[: extra // 2][::-1]])


def _sure_from_zero(details: Floats, sigma: float) -> float:
    """The threshold with the least SURE, where not shrinking at all is a candidate too."""
    if sigma == 0:
        return 0.0
    best, risk = least_risk(np.sort(np.abs(details)), sigma)
    return best if risk < len(details) else 0.0
