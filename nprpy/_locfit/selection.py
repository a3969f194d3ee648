"""Choosing a bandwidth: the criteria for one fit and as curves, and the tutorial's picture."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from nprpy._base.conversions import paste
from nprpy._core import checks
from nprpy._core.generics import predict
from nprpy._core.named import NamedArray
from nprpy._core.result import Result
from nprpy._core.signature import r_call
from nprpy._core.types import Data, Floats
from nprpy._graphics.colours import rgb
from nprpy._graphics.device import all_or_nothing
from nprpy._graphics.generics import lines, plot, points
from nprpy._graphics.legends import legend
from nprpy._graphics.panel import mtext
from nprpy._graphics.parameters import Par, with_defaults
from nprpy._graphics.series import plot_default
from nprpy._locfit.api import locfit_raw
from nprpy._locfit.batches import read_bandwidths, score_table
from nprpy._locfit.model import read_model
from nprpy._locfit.options import LACKING, Arguments
from nprpy._locfit.prediction import frame_of
from nprpy._locfit.sample import read_data
from nprpy._random.generators import rnorm, runif

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The bandwidths that GCV compares, as multiples of twice the range.
_CANDIDATES = 1.2 ** np.arange(-29.0, 1.0)
_CURVE_POINTS = 1000


class LocfitCriterion(Result):
    """A criterion at several bandwidths; see `gcvplot`."""

    alpha: Floats
    cri: str
    df: Floats
    values: Floats

    def _report(self) -> str:
        return str(self._summary())

    def _as_frame(self) -> pd.DataFrame:
        names = ("nn", "h", "adpen")[: self.alpha.shape[1]]
        return frame_of(self.alpha, names, df=self.df, **{self.cri: self.values})

    @r_call("locfit::summary.gcvplot")
    def _summary(self) -> NamedArray:
        """The degrees of freedom and the criterion, as two columns."""
        return NamedArray(np.column_stack([self.df, self.values]), None, ("df", self.cri))

    @r_call("locfit::plot.gcvplot")
    def _plot(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Draw the criterion against the degrees of freedom, with the arguments of `plot`."""
        plot(self.df, self.values, ax=ax, **with_defaults(pars, xlab="Fitted DF", ylab=self.cri))

    @r_call()
    def _lines(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the criterion to the current panel as a line."""
        lines(self.df, self.values, ax=ax, **pars)

    @r_call()
    def _points(self, *, ax: "Axes | None" = None, **pars: Par) -> None:
        """Add the criterion to the current panel as points."""
        points(self.df, self.values, ax=ax, **pars)


def _one(x: Data, y: Data | None, arguments: Arguments, cv: bool = False) -> tuple[int, Floats]:
    if isinstance(x, Result):
        raise TypeError("'x' must be a formula or data, not a fit; for a fit, use gcv_score(fit)")
    sample, options = read_data(x, y, arguments)
    return sample.x.shape[1], score_table(sample, read_model(sample, options), cv=cv)[0]


def _many(
    x: Data, y: Data | None, arguments: Arguments, cv: bool = False
) -> tuple[int, Floats, Floats]:
    sample, options = read_data(x, y, arguments)
    alphas, model = read_bandwidths(sample, options.get("alpha"), options)
    return sample.x.shape[1], alphas, score_table(sample, model, alphas, cv).T.copy()


def _named(scores: Floats, **further: float | Floats) -> NamedArray:
    return NamedArray([*scores[:3], *further.values()], ("lik", "infl", "vari", *further))


def _gcv(n: int, scores: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(-2 * n * scores[0] / (n - scores[1]) ** 2)


def _cp(n: int, scores: Floats, sig2: float) -> Floats:
    return np.asarray(-2 * scores[0] / checks.number(sig2, "sig2", above=0) - n + 2 * scores[1])


def _aic(scores: Floats, pen: float) -> Floats:
    return np.asarray(-2 * scores[0] + checks.number(pen, "pen") * scores[1])


@r_call("locfit::gcv", lacks=LACKING)
def gcv(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> NamedArray:
    """Generalised cross-validation for a local fit, as R's ``gcv``.

    Parameters
    ----------
    x, y
        A formula and optionally its data, or the predictors and the response.
    **arguments
        Those of `locfit` and `locfit_raw`.

    Returns
    -------
    NamedArray
        The log-likelihood ``lik``, the degrees of freedom ``infl`` and ``vari``, and ``gcv``, which
        is −2n·lik/(n − infl)².

    Examples
    --------
    >>> from nprpy import data, gcv
    >>> round(gcv("dist ~ speed", data("cars"), alpha=0.8)["gcv"], 1)
    254.4
    """
    n, scores = _one(x, y, arguments)
    return _named(scores, gcv=_gcv(n, scores))


@r_call("locfit::aic", lacks=LACKING)
def aic(
    x: Data, y: Data | None = None, *, pen: float = 2, **arguments: Unpack[Arguments]
) -> NamedArray:
    """Akaike's criterion for a local fit, as R's ``aic``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.
    pen : float
        The penalty for a degree of freedom.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, and ``aic``, which is −2·lik + pen·infl.

    Examples
    --------
    >>> from nprpy import aic, data
    >>> round(aic("dist ~ speed", data("cars"), family="gamma")["aic"], 1)
    18.7
    """
    _, scores = _one(x, y, arguments)
    return _named(scores, aic=_aic(scores, pen))


@r_call("locfit::cp", lacks=LACKING)
def cp(
    x: Data, y: Data | None = None, *, sig2: float = 1, **arguments: Unpack[Arguments]
) -> NamedArray:
    """Mallows' Cp for a local regression, as R's ``cp``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.
    sig2 : float
        The variance of the errors.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, ``n``, and ``cp``, which is −2·lik/sig2 − n + 2·infl.

    Examples
    --------
    >>> from nprpy import cp, data
    >>> round(cp("dist ~ speed", data("cars"), sig2=230)["cp"], 1)
    6.1
    """
    n, scores = _one(x, y, arguments)
    return _named(scores, n=n, cp=_cp(n, scores, sig2))


@r_call("locfit::lcv", lacks=LACKING)
def lcv(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> NamedArray:
    """Likelihood cross-validation for a local fit, as R's ``lcv``.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`.

    Returns
    -------
    NamedArray
        ``lik``, ``infl``, ``vari``, and ``cv``: the deviance of the fits that each leave one
        observation out, approximated through its influence.

    Examples
    --------
    >>> from nprpy import data, lcv
    >>> round(lcv("dist ~ speed", data("cars"))["cv"])
    12514
    """
    _, scores = _one(x, y, arguments, cv=True)
    return _named(scores, cv=scores[3])


@r_call("locfit::gcvplot", lacks=LACKING)
def gcvplot(
    x: Data, y: Data | None = None, *, df: int = 2, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`gcv` at several bandwidths, as R's ``gcvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, **arguments
        As for `gcv`, without an `lp` term.
    alpha : array_like
        A vector of spans, or a matrix with a row (nn, h, penalty) for each fit.
    df : {2, 3}
        Which entry of `gcv` to take as the degrees of freedom, counted from 1.

    Returns
    -------
    LocfitCriterion
        `alpha` as a matrix, the criterion's name `cri`, and `df` and `values` for each fit.

    Examples
    --------
    >>> from nprpy import data, gcvplot
    >>> gcvplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round()
    array([600., 559., 559.])
    """
    entry = checks.integer(df, "df", at_least=2, at_most=3) - 1
    n, alphas, scores = _many(x, y, arguments)
    return LocfitCriterion(alpha=alphas, cri="GCV", df=scores[entry], values=_gcv(n, scores))


@r_call("locfit::aicplot", lacks=LACKING)
def aicplot(
    x: Data, y: Data | None = None, *, pen: float = 2, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`aic` at several bandwidths, as R's ``aicplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.
    pen : float
        The penalty for a degree of freedom.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import aicplot, data
    >>> aicplot("dist ~ speed", data("cars"), family="gamma", alpha=[0.5, 1]).df.round(1)
    array([7.5, 3.8])
    """
    _, alphas, scores = _many(x, y, arguments)
    return LocfitCriterion(alpha=alphas, cri="AIC", df=scores[1], values=_aic(scores, pen))


@r_call("locfit::cpplot", lacks=LACKING)
def cpplot(
    x: Data, y: Data | None = None, *, sig2: float | None = None, **arguments: Unpack[Arguments]
) -> LocfitCriterion:
    """`cp` at several bandwidths, as R's ``cpplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.
    sig2 : float, optional
        The variance of the errors; by default the estimate of the least smooth fit.

    Returns
    -------
    LocfitCriterion
        Its `df` is the ``vari`` of each fit.

    Examples
    --------
    >>> from nprpy import cpplot, data
    >>> cpplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round(1)
    array([17.1,  8.6,  8.6])
    """
    n, alphas, scores = _many(x, y, arguments)
    if sig2 is None:
        lk, df1, df2, _ = scores[:, scores[2].argmax()].tolist()
        if not (lk < 0 and n - 2 * df1 + df2 > 0):
            raise ValueError("the least smooth fit interpolates the data, so 'sig2' must be given")
        sig2 = -2 * lk / (n - 2 * df1 + df2)
    return LocfitCriterion(alpha=alphas, cri="CP", df=scores[2], values=_cp(n, scores, sig2))


@r_call("locfit::lcvplot", lacks=LACKING)
def lcvplot(x: Data, y: Data | None = None, **arguments: Unpack[Arguments]) -> LocfitCriterion:
    """`lcv` at several bandwidths, as R's ``lcvplot``. `plot` draws the result.

    Parameters
    ----------
    x, y, alpha, **arguments
        As for `gcvplot`.

    Returns
    -------
    LocfitCriterion

    Examples
    --------
    >>> from nprpy import data, lcvplot
    >>> lcvplot("accel ~ times", data("mcycle"), alpha=[0.2, 0.3, 0.4]).values.round(-2)
    array([74500., 71200., 71800.])
    """
    _, alphas, scores = _many(x, y, arguments, cv=True)
    return LocfitCriterion(alpha=alphas, cri="LCV", df=scores[1], values=scores[3])


def _true_values(f: Callable[[Floats], Data], x: Floats, allow: checks.Allow = "none") -> Floats:
    values = checks.numeric_vector(f(x.copy()), "f(x)", allow=allow)
    if len(values) not in (1, len(x)):
        raise ValueError(f"'f' must return a value for each of {len(x)} points, not {len(values)}")
    return np.broadcast_to(values, x.shape)


@r_call()
@all_or_nothing()
def locfit_simdata(
    f: Callable[[Floats], Data],
    sigma: float,
    n: int,
    h: float,
    deg: int,
    xlo: float,
    xhi: float,
    *,
    label: str = "f(x)",
    ax: "Axes | None" = None,
) -> None:
    """Simulate data and draw two local fits to them, as the tutorial's ``locfit_simdata``.

    The data are grey, `f` is red, the fit with bandwidth `h` is green, and the fit whose bandwidth
    minimises GCV is blue.

    Parameters
    ----------
    f : callable
        The true function, called with all points at once.
    sigma : float
        The standard deviation of the normal errors.
    n : int
        The number of observations, which are uniform between `xlo` and `xhi`.
    h : float
        The bandwidth to compare with the choice of GCV.
    deg : int
        The degree of the local polynomials.
    xlo, xhi : float
    label : str
        The legend's text for `f`, where R shows the expression.
    ax : matplotlib axes, optional

    Notes
    -----
    GCV compares 30 bandwidths, which fall from 2(`xhi` − `xlo`) by factors of 1.2, and takes the
    largest of any that tie. After the same `set_seed` the data are those that R draws.

    References
    ----------
    Schafer, C. and Wasserman, L. *Tutorial on Nonparametric Inference With R*.

    Examples
    --------
    >>> import numpy as np
    >>> from nprpy import locfit_simdata, set_seed
    >>> set_seed(1)
    >>> locfit_simdata(lambda x: np.sin(9 * x), 0.3, 500, 0.4, 1, 0, 1, label="sin(9x)")
    """
    if not callable(f):
        raise TypeError(f"'f' must be a function, such as lambda x: x**2, not {type(f).__name__}")
    sigma = checks.number(sigma, "sigma", at_least=0)
    n = checks.integer(n, "n", at_least=2)
    h = checks.number(h, "h", above=0)
    deg = checks.integer(deg, "deg", at_least=0)
    xlo = checks.number(xlo, "xlo")
    xhi = checks.number(xhi, "xhi", above=xlo)

    x = runif(n, xlo, xhi)
    y = _true_values(f, x) + rnorm(n, sd=sigma)
    widths = _CANDIDATES * 2 * (xhi - xlo)
    scores = gcvplot(x, y, alpha=np.column_stack([np.zeros_like(widths), widths]), deg=deg).values
    best = float(widths[scores == np.fmin.reduce(scores)].max(initial=widths[0]))

    grid = np.linspace(xlo, xhi, _CURVE_POINTS)
    ax = plot_default(x, y, xlab="x", ylab="y", pch=16, cex=0.5, col=rgb(0.7, 0.7, 0.7), ax=ax)
    lines(grid, _true_values(f, grid, allow="any"), col=2, lwd=3, ax=ax)
    for width, colour in ((h, 3), (best, 4)):
        fit = locfit_raw(x, y, alpha=(0, width), deg=deg)
        lines(grid, predict(fit, grid), col=colour, lwd=3, ax=ax)
    labels = [
        label,
        paste("estimate using h =", h),
        paste("estimate using gcv optimal h = ", round(best, 3)),
    ]
    legend(xhi, y.min(), labels, col=(2, 3, 4), lwd=2, bty="n", cex=1.2, xjust=1, yjust=0, ax=ax)
    mtext(paste("degree=", deg, " n=", n, " sigma=", sigma), line=1, adj=0, cex=1.3, ax=ax)
