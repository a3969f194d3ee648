"""`wavelet_regression`: the textbook's estimator, in one call."""

from typing import TYPE_CHECKING

import numpy as np

from nprpy._core import checks
from nprpy._core.printing import format_number, format_numbers
from nprpy._core.result import Result, lazy_field
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.generics import lines
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._numerics.selection import median_deviation
from nprpy._wavelet.access import dof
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
    threshold: float | Floats
    policy: str
    type: str
    wd: Wd

    @lazy_field
    def x(self) -> Floats:
        """The design, 1/n, 2/n, ..., 1."""
        return np.arange(1.0, len(self.y) + 1) / len(self.y)

    @lazy_field
    def y(self) -> Floats:
        """The observations."""
        return self.wd.C[: len(self.fitted_values)]

    def _report(self) -> str:
        cuts = " ".join(format_numbers(np.atleast_1d(self.threshold), 5))
        label = "Threshold" if self.policy == "universal" else "Thresholds, coarsest level first"
        return (
            f"Wavelet regression with {self.type} thresholding, policy {self.policy}\n"
            f"Filter: {self.wd.filter.name}\n"
            f"Noise standard deviation: {format_number(self.sigma, 5)}\n"
            f"{label}: {cuts}\n"
            f"Coefficients kept: {dof(self.wd)} of {len(self.y)}"
        )

    @r_call()
    def _predict(self, newdata: Data | None = None) -> Floats:
        """The estimate.

        Parameters
        ----------
        newdata : array_like, optional
            Points in [0, 1], at which the fitted values are interpolated linearly; by default the
            design. Points outside give NaN.
        """
        if newdata is None:
            return self._fitted()
        points = checks.numeric_vector(newdata, "newdata", allow="any")
        values = np.interp(points, self.x, self.fitted_values)
        return np.where((points >= 0) & (points <= 1), values, np.nan)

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
        pars = with_defaults(pars, xlab="x", ylab="y", pch=20, col="grey60")
        self._lines(ax=plot_default(self.x, self.y, ax=ax, **pars), lwd=2)

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the estimate to a plot, with the graphical parameters."""
        lines(self.x, self.fitted_values, ax=ax, **pars)


@r_call()
def wavelet_regression(
    y: Data,
    policy: str = "universal",
    type: str = "soft",
    filter_number: int = 8,
    family: str = "DaubLeAsymm",
) -> WaveletRegression:
    """Estimate a function from equally spaced data by shrinking its wavelet coefficients.

    Parameters
    ----------
    y : array_like
        The observations at 1/n, 2/n, ..., 1, where n is a power of two.
    policy : {"universal", "sure"}
        One threshold σ̂√(2 ln n), or for each level the one that minimises Stein's unbiased
        estimate of the risk of soft thresholding.
    type : {"soft", "hard"}
        Hard thresholding keeps a coefficient that is at least as large as the threshold.
    filter_number, family
        The wavelet, as for `filter_select`.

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

    References
    ----------
    Wasserman, L. (2006). *All of Nonparametric Statistics*, chapter 9. Springer.

    Examples
    --------
    >>> from nprpy import DJ_EX, set_seed, wavelet_regression
    >>> set_seed(1)
    >>> round(wavelet_regression(DJ_EX(noisy=True).doppler).sigma, 1)
    1.0
    """
    transform = transform_series(y, "y", filter_number, family, "wavelet", "periodic")
    policy = checks.option(policy, "policy", ("universal", "sure"))
    type = checks.option(type, "type", ("soft", "hard"))
    chosen = Chosen(transform, range(transform.nlevels), False, False)
    levels = chosen.groups(transform._details, True)
    sigma = median_deviation(levels[-1]) / _NORMAL_QUARTILE
    if policy == "universal":
        cuts = [sigma * universal(2**transform.nlevels)]
    else:
        cuts = [_sure_from_zero(details, sigma) for details in levels]
    soft = type == "soft"
    # The kernel keeps what exceeds its cut, so for "at least" it gets the next double below.
    applied = cuts if soft else np.nextafter(cuts, 0).tolist()
    shrunk = transform._with(DETAIL, chosen.shrunk(applied, soft))
    return WaveletRegression(
        fitted_values=wr(shrunk),
        sigma=sigma,
        threshold=cuts[0] if policy == "universal" else np.array(cuts),
        policy=policy,
        type=type,
        wd=shrunk,
    )


def _sure_from_zero(details: Floats, sigma: float) -> float:
    """The threshold with the least SURE, where not shrinking at all is a candidate too."""
    if sigma == 0:
        return 0.0
    best, risk = least_risk(np.sort(np.abs(details)), sigma)
    return best if risk < len(details) else 0.0
